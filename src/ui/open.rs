//! Bringing things in: dropped files, scenes from others, and the gallery.

use std::cell::Cell;

use gloo::utils::window;
use leptos::prelude::*;
use web_sys::{Blob, DataTransfer, FileList, Url};

use super::app::{Change, Dialog, app};
use super::placing::{Arrival, PASTED};
use super::report::Report;
use super::runner::{self, spawn, with_progress};
use super::worker::{Sorted, blob_of};
use super::{folders, storage};
use crate::error::{ErrorKind, Result};
use crate::examples::Exhibit;
use crate::gpu::Job;
use crate::io::base_name;
use crate::scene::{FileRef, Origin, Place, Recipe, Scene, Source};

pub fn example(exhibit: &Exhibit) {
    if let Some(scene) = app().attempt(Scene::parse(exhibit.scene.as_bytes())) {
        app().replace(scene);
    }
}

/// Opens a scene that someone else may have made, asking first if it would reach out or work very hard.
pub fn untrusted(scene: Scene) {
    let (cautions, location) = (scene.cautions(), window().location());
    let (here, origin) = (location.href().unwrap_or_default(), location.origin().unwrap_or_default());
    let is_foreign = |url: &&&str| Url::new_with_base(url, &here).map_or(true, |url| url.origin() != origin);
    let mut reasons: Vec<String> =
        cautions.urls.iter().filter(is_foreign).map(|url| format!("It fetches {url}")).collect();
    reasons.extend(
        cautions.is_heavy.then(|| "It asks for very heavy work, which may keep your GPU busy for long.".to_owned()),
    );
    if reasons.is_empty() {
        return app().replace(scene);
    }
    app().dialog.set(Some(Dialog::Confirm { title: "Open this scene?".into(), reasons, action: "Open", scene }));
}

pub fn chosen(list: Option<FileList>) {
    let files = list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)));
    let files = files.map(|file| (file.name(), file.into())).collect();
    spawn(with_progress(async |job| take_in(files, job).await));
}

/// Takes what was dropped or pasted: files, folders, or cells of a spreadsheet. Says whether it was any of those.
pub fn transferred(transfer: &DataTransfer) -> bool {
    // A spreadsheet also offers a picture of its cells, so the text comes first.
    let cells =
        transfer.get_data("text/plain").ok().filter(|text| text.trim().contains('\n') && !text.starts_with("file:"));
    if let Some(text) = cells {
        spawn(with_progress(async move |job| take_in(vec![(PASTED.into(), blob_of(text.as_bytes())?)], job).await));
    } else if transfer.files().is_some_and(|files| files.length() > 0) {
        let found = folders::files(transfer);
        spawn(with_progress(async |job| {
            take_in(found.await?.into_iter().map(|(path, file)| (path, file.into())).collect(), job).await
        }));
    } else {
        return false;
    }
    true
}

async fn take_in(files: Vec<(String, Blob)>, job: &Job) -> Result<()> {
    let app = app();
    let files = attach_companions(files, job).await?;
    let wanted: Vec<FileRef> =
        app.scene.read_untracked().files().filter(|file| app.worker.lacks(file)).cloned().collect();
    let Sorted { scene, mut origins, skipped, errors } = app.worker.sort(files, job).await?;
    errors.iter().for_each(|error| app.complain(error));
    origins.iter().flat_map(Origin::files).for_each(storage::store_again);
    if !skipped.is_empty() {
        app.remark(format!("Not in a format that is read, and left out: {}", skipped.join(", ")));
    }
    if let Some(text) = scene {
        let mut scene = Scene::parse(text.as_bytes())?;
        for origin in &origins {
            supply(&mut scene, origin, |file| matches!(file.place, Place::Path(_)));
        }
        scene.files().for_each(storage::store_again);
        untrusted(scene);
        runner::retry();
        return Ok(());
    }
    // Files that the scene was waiting for are now on the worker's shelf, and make no new source.
    origins.retain(|origin| !wanted.iter().any(|file| origin.files()[0].place == file.place));
    runner::retry();
    app.dialog.set(None);
    app.waiting_files.borrow_mut().extend(origins.into_iter().map(Recipe::of));
    add_waiting(job).await;
    Ok(())
}

/// Stops at a file that the user has to be asked about.
async fn add_waiting(job: &Job) {
    thread_local! {
        static IS_ADDING: Cell<bool> = const { Cell::new(false) };
    }
    if IS_ADDING.replace(true) {
        return;
    }
    let next =
        || app().dialog.read_untracked().is_none().then(|| app().waiting_files.borrow_mut().pop_front()).flatten();
    while let Some(recipe) = next() {
        app().attempt(add(recipe, job).await);
    }
    IS_ADDING.set(false);
}

/// Call when a dialog has closed.
pub fn go_on_with_drop() {
    if !app().waiting_files.borrow().is_empty() {
        spawn(with_progress(async |job| {
            add_waiting(job).await;
            Ok(())
        }));
    }
}

/// A file that an open source names, such as a model's materials, joins that source. Returns the other files.
async fn attach_companions(mut files: Vec<(String, Blob)>, job: &Job) -> Result<Vec<(String, Blob)>> {
    let app = app();
    let is_named = |path: &str, name: &str| base_name(path).eq_ignore_ascii_case(base_name(name));
    for Source { id, mut recipe, .. } in app.scene.get_untracked().sources {
        if files.iter().any(|(path, _)| is_named(path, recipe.origin.name())) {
            continue;
        }
        // Materials that have just joined may name textures in turn.
        while let Some(report) = app.runner.engine()?.source(&recipe, job).await.ok().map(|read| Report::of(&read)) {
            let dropped = |name: String| Some((files.iter().position(|(path, _)| is_named(path, &name))?, name));
            let Some((index, name)) = report.companions().into_iter().find_map(dropped) else { break };
            let sorted = app.worker.sort(vec![files.remove(index)], job).await?;
            let file = sorted.origins.first().map(|origin| FileRef { name: name.clone(), ..origin.files()[0].clone() });
            let Origin::File { companions, .. } = &mut recipe.origin else { break };
            companions.retain(|companion| companion.name != name);
            companions.extend(file);
            app.edit(Change::Done, |scene| {
                scene
                    .sources
                    .iter_mut()
                    .filter(|source| source.id == id)
                    .for_each(|source| source.recipe = recipe.clone());
                Ok(())
            })?;
            app.remark(format!("{} now uses {}.", recipe.origin.name(), base_name(&name)));
        }
    }
    Ok(files)
}

/// Puts `origin` in place of each source whose file has its name and `is_open` to that. Says if there was one.
fn supply(scene: &mut Scene, origin: &Origin, is_open: impl Fn(&FileRef) -> bool) -> bool {
    let mut supplied = false;
    for source in &mut scene.sources {
        if source.recipe.origin.files().first().is_some_and(|file| is_open(file) && file.base_name() == origin.name()) {
            source.recipe.origin = origin.clone();
            supplied = true;
        }
    }
    supplied
}

/// Adds a file, now that the user has said how to read it.
pub fn with_option(mut recipe: Recipe, key: &str, value: &str) {
    recipe.read.insert(key.into(), value.into());
    spawn(with_progress(async |job| add(recipe, job).await));
}

async fn add(recipe: Recipe, job: &Job) -> Result<()> {
    let app = app();
    // It is read first, so that a bad file leaves the scene as it was.
    let engine = app.runner.engine()?;
    let computed = match engine.source(&recipe, job).await {
        Ok(computed) => computed,
        Err(error) => {
            app.dialog.set(Some(match error.kind {
                ErrorKind::NeedsDecimal => Dialog::Decimal { question: error.message, recipe },
                ErrorKind::NeedsSheet => Dialog::Sheet { question: error.message, recipe },
                _ => match error.question {
                    Some(question) => Dialog::Columns { question: *question, recipe },
                    None => return Err(error),
                },
            }));
            return Ok(());
        }
    };

    let mut scene = app.scene.get_untracked();
    if supply(&mut scene, &recipe.origin, |file| matches!(file.place, Place::Path(_))) {
        app.replace(scene);
    } else if supply(&mut scene, &recipe.origin, |file| app.worker.lacks(file)) {
        let reasons = vec![format!(
            "This {} is not the one that the scene was made with, so the results may differ.",
            recipe.origin.name()
        )];
        app.dialog.set(Some(Dialog::Confirm {
            title: "Use a different file?".into(),
            reasons,
            action: "Use it",
            scene,
        }));
    } else {
        Arrival { recipe, report: Report::of(&computed) }.place()?;
    }
    Ok(())
}
