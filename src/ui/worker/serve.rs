//! The worker's side of the protocol: runs each request from the page, and posts the response.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::Cursor;
use std::rc::Rc;

use futures::FutureExt;
use gloo_events::EventListener;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use super::attach::attach;
use super::blobs::{BlobStore, blob_from_bytes};
use super::classify::classify;
use super::fetch::fetch;
use super::hash::sha256_of_whole;
use super::protocol::{Blobs, Envelope, SaveRequest, WorkerEvent, WorkerRequest, WorkerResponse, decode, encode_event};
use super::ranges;
use crate::ui::browser::report_panics;
use octant_data::error::{Error, Result};
use octant_engine::engine::{Backend, Loader};
use octant_engine::scene::{Scene, bundle};
use octant_formats::{self as io, LoadedSource, Writer, png};
use octant_gpu::Job;

thread_local! {
    /// The id of the request that is running. Each worker has its own memory, and serves one page.
    static CURRENT_REQUEST: Cell<u32> = const { Cell::new(0) };
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(event: &WorkerEvent, blobs: &Blobs) {
    if let Ok((message, transfer)) = encode_event(CURRENT_REQUEST.get(), event, blobs) {
        scope().post_message_with_transfer(&message, &transfer).ok();
    }
}

/// Answers the page's requests from now on. `worker-start.js` calls this.
#[wasm_bindgen]
pub fn serve_page() {
    report_panics();
    let on_progress = |done| post(&WorkerEvent::Progress(done), &Blobs::new());
    let loader = Rc::new(Loader::new(BlobStore::new(on_progress)));
    let listener = EventListener::new(&scope(), "message", move |event| {
        let message = event.unchecked_ref::<MessageEvent>().data();
        let loader = loader.clone();
        spawn_local(async move { handle(&loader, &message).await });
    });
    listener.forget();
    post(&WorkerEvent::Ready, &Blobs::new());
}

/// Runs a request and replies. A request waits only for downloads, and other requests run meanwhile.
async fn handle(loader: &Loader<BlobStore>, message: &JsValue) {
    let mut downloads = HashMap::new();
    // The store holds these only weakly, and a source holds them only once it is open.
    let mut remote_files = Vec::new();
    loop {
        let (id, envelope, blobs) = decode::<Envelope>(message);
        if let (Ok(Envelope { request: WorkerRequest::Hash { is_read_whole: true, .. }, .. }), Some(blob)) =
            (&envelope, blobs.values().next())
            && let Some(hash) = sha256_of_whole(blob).await
        {
            CURRENT_REQUEST.set(id);
            return post(&WorkerEvent::Finished(Ok(WorkerResponse::Hash(Some(hash)))), &Blobs::new());
        }
        CURRENT_REQUEST.set(id);
        let request = envelope.map(|Envelope { request, surveys, room_for_pieces }| {
            loader.surveys.replace(surveys);
            loader.room_for_pieces.set(room_for_pieces);
            request
        });
        loader.store.blobs.replace(blobs);
        loader.store.downloads.replace(downloads);
        let mut new_blobs = Blobs::new();
        let response = request
            .and_then(|request| run(loader, request, &mut new_blobs).now_or_never().unwrap_or(Err(Error::cancelled())));
        downloads = loader.store.downloads.take();
        let Some(url) = loader.store.pending_url.take() else {
            return post(&WorkerEvent::Finished(response), &new_blobs);
        };
        if response.is_ok() {
            // A reader succeeded without the file, so its incomplete result must not stay in the cache.
            loader.keep_only(Vec::new());
        }
        let on_progress = move |bytes, total| {
            CURRENT_REQUEST.set(id);
            post(&WorkerEvent::Downloading { bytes, total }, &Blobs::new());
        };
        on_progress(0.0, 0.0);
        let fetched = match ranges::open(&url).await {
            Ok(Some(file)) => {
                loader.store.remote.borrow_mut().insert(url, Rc::downgrade(&file.content));
                remote_files.push(file);
                continue;
            }
            Ok(None) => fetch(&url, on_progress).await,
            Err(error) => Err(error),
        };
        downloads.insert(url, fetched);
    }
}

async fn run(loader: &Loader<BlobStore>, request: WorkerRequest, new_blobs: &mut Blobs) -> Result<WorkerResponse> {
    Ok(match request {
        WorkerRequest::Classify(names, hashes) => {
            WorkerResponse::Classified(classify(&loader.store, &names, &hashes, new_blobs))
        }
        WorkerRequest::Hash { name, .. } => {
            let blob = loader.store.blobs.borrow().values().next().cloned();
            WorkerResponse::Hash(blob.and_then(|blob| loader.store.file(&name, blob).sha256().ok()))
        }
        WorkerRequest::ScanSize(spec) => {
            let size = loader.scan_size(&spec)?;
            // Each worker of the pool would download such a file for itself.
            let has_download = spec.origin.files().iter().any(|file| loader.store.needs_download(file));
            WorkerResponse::ScanSize(size.filter(|_| !has_download))
        }
        WorkerRequest::NodesInView(spec, viewpoint, budget) => {
            WorkerResponse::Nodes(loader.nodes_in_view(&spec, &viewpoint, budget)?)
        }
        WorkerRequest::Glimpse(spec) => WorkerResponse::Glimpse(loader.glimpse(&spec)?),
        WorkerRequest::Survey(request, task) => WorkerResponse::Survey(loader.survey(&request, task)?),
        WorkerRequest::Attach(origin, names) => {
            WorkerResponse::Attached(attach(&loader.store, &origin, &names, new_blobs)?)
        }
        WorkerRequest::Open(request) => WorkerResponse::SourceInfo(loader.open(request, Job::default()).await?),
        WorkerRequest::Portion(request, portion) => WorkerResponse::Portion(loader.portion(request, portion).await?),
        WorkerRequest::Shown(request) => WorkerResponse::Shown(loader.shown(request).await?),
        WorkerRequest::KeepOnly(specs) => {
            loader.keep_only(specs);
            WorkerResponse::Done
        }
        WorkerRequest::Verify(request) => WorkerResponse::Verdict(loader.verify(request).await?),
        WorkerRequest::Formats(kind) => {
            let mut writers: Vec<_> = io::writers().filter(|writer| writer.accepts(kind)).collect();
            writers.sort_by_key(|writer| !writer.kinds.contains(&kind));
            WorkerResponse::Formats(
                writers.iter().map(|writer| (writer.name.into(), writer.extensions[0].into())).collect(),
            )
        }
        WorkerRequest::Save(request) => {
            let mut out = Cursor::new(Vec::new());
            let losses = save(loader, request, &mut out)?;
            new_blobs.insert(String::new(), blob_from_bytes(out.get_ref())?);
            WorkerResponse::Saved(losses)
        }
    })
}

fn save(loader: &Loader<BlobStore>, request: SaveRequest, out: &mut Cursor<Vec<u8>>) -> Result<Vec<String>> {
    match request {
        SaveRequest::Image { size, rgb } => *out.get_mut() = png::encode(size.x, size.y, &rgb)?,
        SaveRequest::Chart(chart) => return io::write_chart(&chart, out),
        SaveRequest::Bundle { scene } => {
            return Ok(bundle::write(&Scene::parse(scene.as_bytes())?, &loader.store, out)?.withheld);
        }
        SaveRequest::Source { spec, file_name } => {
            let dataset = match loader.hold(&spec)?.data {
                LoadedSource::Whole(dataset) if spec.options()?.columns.is_none() => dataset,
                scan @ LoadedSource::Points(_) => scan.whole()?,
                _ => Rc::new(spec.read(&loader.store)?.dataset),
            };
            return io::write(&dataset, Writer::for_name(&file_name)?, out);
        }
        SaveRequest::Layer { dataset_ref, file_name } => {
            return io::write(&*loader.unpack(dataset_ref)?.whole()?, Writer::for_name(&file_name)?, out);
        }
    }
    Ok(Vec::new())
}
