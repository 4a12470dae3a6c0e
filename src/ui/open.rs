//! Bringing things in: dropped files, scenes from others, and the gallery.

use gloo::utils::window;
use leptos::prelude::*;
use web_sys::{Blob, DataTransfer, FileList, Url};

use super::app::{Change, Dialog, app};
use super::folders;
use super::report::Report;
use super::runner::{self, spawn, with_progress};
use super::wiring::connect_second;
use super::worker::{Sorted, blob_of};
use crate::analysis;
use crate::data::Kind;
use crate::error::{ErrorKind, Result};
use crate::examples::Exhibit;
use crate::gpu::Job;
use crate::resident::Resident;
use crate::scene::{FileRef, Origin, Place, Recipe, Scene};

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
        spawn(with_progress(async move |job| {
            take_in(vec![("pasted.tsv".into(), blob_of(text.as_bytes())?)], job).await
        }));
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
    let wanted: Vec<FileRef> =
        app.scene.read_untracked().files().filter(|file| app.worker.lacks(file)).cloned().collect();
    let Sorted { scene, mut origins, skipped, errors } = app.worker.sort(files, job).await?;
    errors.iter().for_each(|error| app.complain(error));
    if !skipped.is_empty() {
        app.remark(format!("Not in a format that is read, and left out: {}", skipped.join(", ")));
    }
    if let Some(text) = scene {
        let mut scene = Scene::parse(text.as_bytes())?;
        for origin in &origins {
            supply(&mut scene, origin, |file| matches!(file.place, Place::Path(_)));
        }
        untrusted(scene);
        runner::retry();
        return Ok(());
    }
    // Files that the scene was waiting for are now on the worker's shelf, and make no new source.
    origins.retain(|origin| !wanted.iter().any(|file| origin.files()[0].place == file.place));
    runner::retry();
    for origin in origins {
        app.attempt(add(Recipe::of(origin), job).await);
    }
    Ok(())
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
        let name = recipe.origin.name().to_owned();
        let (id, fed) = app.edit(Change::Done, |scene| add_source(scene, recipe, &computed.outcome.result))?;
        if let Some(layer) = &fed {
            app.remark(format!("{} now takes its points from {name}.", app.scene.read_untracked().name(layer)));
        }
        let doubt = Report::of(&computed).unit_doubt();
        app.dialog.set(doubt.map(|doubt| Dialog::Unit { id: id.clone(), doubt }));
        app.selected.set(fed.or(Some(id)));
    }
    Ok(())
}

/// Points that are dropped while a layer with room for them is selected are meant for it, and a scan that is dropped on
/// its mesh is compared with that. Returns the layer too.
fn add_source(scene: &mut Scene, recipe: Recipe, opened: &Resident) -> Result<(String, Option<String>)> {
    let (id, kind) = (scene.add_source(recipe)?, opened.kind());
    if let Some(design) = design_of(scene, opened) {
        let layer = scene.add_layer(analysis::named("distance")?, &id)?;
        connect_second(scene, &layer, "to", &design)?;
        return Ok((id, Some(layer)));
    }
    let selected = app()
        .selected
        .get_untracked()
        .and_then(|selected| scene.layer(&selected))
        .filter(|_| matches!(kind, Kind::Points | Kind::Table));
    let vacancy = selected.and_then(|layer| {
        let input = layer
            .analysis
            .inputs
            .iter()
            .find(|input| input.kinds.contains(&kind) && layer.input(input.name).is_none())?;
        Some((layer.id.clone(), input.name))
    });
    match &vacancy {
        Some((layer, input)) => scene.connect(layer, input, Some(&id)),
        None => scene.camera.clear(),
    }
    Ok((id, vacancy.map(|(layer, _)| layer)))
}

/// The selected source, if it is a mesh and this is a scan that mostly lies within its bounds.
fn design_of(scene: &Scene, scan: &Resident) -> Option<String> {
    let id = app().selected.get_untracked().filter(|id| scan.kind() == Kind::Points && scene.source(id).is_some())?;
    let mesh = app().runner.evaluation.borrow().computed(&id)?.outcome.result.clone();
    let (own, other) = (mesh.bounds()?, scan.bounds()?);
    let [own, other, both] = [own, other, own.union(other)].map(|bounds| bounds.size().length());
    let is_mesh = mesh.kind() == Kind::Mesh || mesh.roles().second_kind == Some(Kind::Mesh);
    (is_mesh && both < 1.5 * own && other > 0.1 * own).then_some(id)
}
