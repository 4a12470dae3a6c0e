//! The worker's side.

use std::cell::Cell;
use std::io::Cursor;
use std::rc::Rc;

use futures::FutureExt;
use gloo::events::EventListener;
use wasm_bindgen::JsCast;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use super::blobs::{BlobStore, blob_from, blob_of};
use super::{Answer, Blobs, Errand, Reply, Saving, Sorted, pack, unpack};
use crate::engine::{Backend, Workshop};
use crate::error::{Error, Result, refuse};
use crate::gpu::Job;
use crate::io::{self, File, png};
use crate::scene::{FileRef, Origin, Place, Scene, Shelf, adopt, bundle};
use crate::ui::browser::report_panics;

thread_local! {
    static CURRENT_ERRAND: Cell<u32> = const { Cell::new(0) };
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn reply(reply: &Reply, blobs: &Blobs) {
    if let Ok((message, transfer)) = pack(CURRENT_ERRAND.get(), reply, blobs) {
        scope().post_message_with_transfer(&message, &transfer).ok();
    }
}

pub fn main() {
    report_panics();
    let on_progress = |done| reply(&Reply::Progress(done), &Blobs::new());
    let workshop = Rc::new(Workshop::new(BlobStore { blobs: Default::default(), on_progress }));
    let listener = EventListener::new(&scope(), "message", move |event| {
        let (id, errand, blobs) = unpack(&event.unchecked_ref::<MessageEvent>().data());
        CURRENT_ERRAND.set(id);
        workshop.store.blobs.replace(blobs);
        let mut made = Blobs::new();
        // Nothing here ever waits.
        let answer = errand
            .and_then(|errand| run(&workshop, errand, &mut made).now_or_never().unwrap_or(Err(Error::cancelled())));
        reply(&Reply::Finished(answer), &made);
    });
    listener.forget();
    reply(&Reply::Ready, &Blobs::new());
}

async fn run(workshop: &Rc<Workshop<BlobStore>>, errand: Errand, made: &mut Blobs) -> Result<Answer> {
    Ok(match errand {
        Errand::Sort(names) => Answer::Sorted(sort(&workshop.store, &names, made)),
        Errand::Open(recipe) => Answer::Opened(workshop.open(recipe, Job::default()).await?),
        Errand::Texels { recipe, channel, scale, points } => {
            Answer::Texels(workshop.clone().texels(recipe, channel, scale, points).await?)
        }
        Errand::Verify(question) => Answer::Verdict(workshop.verify(question).await?),
        Errand::KeepOnly(recipes) => {
            workshop.keep_only(recipes);
            Answer::Done
        }
        Errand::Save(saving) => {
            let mut out = Cursor::new(Vec::new());
            let losses = save(workshop, saving, &mut out)?;
            made.insert(String::new(), blob_of(out.get_ref())?);
            Answer::Saved(losses)
        }
    })
}

fn save(workshop: &Workshop<BlobStore>, saving: Saving, out: &mut Cursor<Vec<u8>>) -> Result<Vec<String>> {
    match saving {
        Saving::Image { size, rgb } => *out.get_mut() = png::encode(size.x, size.y, &rgb)?,
        Saving::Bundle { scene } => bundle::write(&Scene::parse(scene.as_bytes())?, &workshop.store, out)?,
        Saving::Source { recipe, format } => return io::write(&*workshop.dataset(&recipe)?, format, out),
        Saving::Dataset { dataset, format } => return io::write(&dataset, format, out),
    }
    Ok(Vec::new())
}

/// A dropped data file, and the names of those that it needs.
struct Dropped {
    file: FileRef,
    needs: Vec<String>,
}

/// Tells scenes from data, and pairs each file with its companions. Files that go by their hash are put in `made`.
fn sort(store: &BlobStore, names: &[String], made: &mut Blobs) -> Sorted {
    let (mut sorted, mut dropped) = (Sorted::default(), Vec::new());
    for (number, name) in names.iter().enumerate() {
        let Some(blob) = store.blobs.borrow().get(&number.to_string()).cloned() else { continue };
        let file = store.file(name, blob.clone());
        let outcome = if bundle::is_scene(&file) {
            take_scene(&file, &mut sorted, made)
        } else {
            io::companions(&file).and_then(|needs| {
                let file = adopt(name.clone(), file, &mut Shelf::new())?;
                if let Place::Hash(hash) = &file.place {
                    made.insert(hash.clone(), blob);
                }
                dropped.push(Dropped { file, needs });
                Ok(())
            })
        };
        sorted.errors.extend(outcome.err());
    }
    let find = |name: &String| {
        let wanted = FileRef::at(Place::Path(name.clone()));
        let found = dropped.iter().find(|other| other.file.name == wanted.name)?;
        Some(FileRef { name: name.clone(), place: found.file.place.clone() })
    };
    let with_companions = |one: &Dropped| (one.file.clone(), one.needs.iter().filter_map(find).collect::<Vec<_>>());
    let groups: Vec<_> = dropped.iter().map(with_companions).collect();
    let is_companion = |file: &FileRef| {
        groups.iter().any(|(main, companions)| {
            main != file && companions.iter().any(|companion| companion.base_name() == file.name)
        })
    };
    let mains = groups.iter().filter(|(file, _)| !is_companion(file)).cloned();
    sorted.origins = mains.map(|(file, companions)| Origin::File { file, companions }).collect();
    sorted
}

fn take_scene(file: &File, sorted: &mut Sorted, made: &mut Blobs) -> Result<()> {
    if sorted.scene.is_some() {
        refuse!("{}: only one scene can be opened at a time", file.name);
    }
    let (scene, shelf) = bundle::read(file)?;
    for (hash, file) in shelf {
        made.insert(hash, blob_from(&file)?);
    }
    sorted.scene = Some(scene.to_text());
    Ok(())
}
