//! Opens what the user brings: dropped, chosen or pasted files, scenes from other people, and the gallery's examples.

use futures::future::join;
use gloo_utils::window;
use leptos::prelude::*;
use web_sys::{Blob, DataTransfer, FileList, Url};

use super::app::{App, Change};
use super::dialog::{Dialog, IncomingFile};
use super::folders;
use super::placing::{self, PASTED_TABLE_NAME};
use super::preview;
use super::report::Report;
use super::warm_up::PipelineUse;
use super::worker::{Attachment, DropContents, blob_from_bytes};
use octant_data::Kind;
use octant_data::error::{ErrorKind, Result};
use octant_engine::examples::GalleryScene;
use octant_engine::scene::{FileRef, Origin, Place, Scene, Source, SourceSpec};
use octant_formats::base_name;
use octant_gpu::Job;

/// A smaller scan is hashed in less time than the workers that would read it take to start.
const MIN_EARLY_SCAN_BYTES: f64 = 16e6;

pub fn example(app: App, exhibit: &GalleryScene) {
    if let Some(scene) = app.ok_or_notify(Scene::parse(exhibit.scene.as_bytes())) {
        app.stage.compile_ahead(PipelineUse::Example(exhibit.name));
        app.replace_scene(scene);
    }
}

/// Opens a scene that someone else may have made. Asks first if the scene fetches from other sites or is very heavy.
pub fn untrusted_scene(app: App, scene: Scene) {
    let cautions = scene.cautions();
    let location = window().location();
    let base = location.href().unwrap_or_default();
    let origin = location.origin().unwrap_or_default();
    let is_foreign = |url: &&&str| Url::new_with_base(url, &base).map_or(true, |url| url.origin() != origin);
    let mut reasons: Vec<String> =
        cautions.urls.iter().filter(is_foreign).map(|url| format!("It fetches {url}")).collect();
    reasons.extend(
        cautions.is_heavy.then(|| "It asks for very heavy work, which may keep your GPU busy for long.".to_owned()),
    );
    if reasons.is_empty() {
        return app.replace_scene(scene);
    }
    app.dialog.set(Some(Dialog::Confirm { title: "Open this scene?".into(), reasons, action: "Open", scene }));
}

pub fn show_file_picker(app: App) {
    if let Some(picker) = app.file_picker.get_untracked() {
        picker.click();
    }
}

/// Opens the files that the user chose in the file picker.
pub fn file_list(app: App, list: Option<FileList>) {
    let files = list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)));
    let files = files.map(|file| (file.name(), file.into())).collect();
    app.tasks.spawn_with_progress(async move |job| open_files(app, files, job).await);
}

/// Opens dropped or pasted files, folders or spreadsheet cells. Returns false if the transfer holds none of these.
pub fn data_transfer(app: App, transfer: &DataTransfer) -> bool {
    // A spreadsheet also offers a picture of its cells, so text takes priority over files.
    let cells =
        transfer.get_data("text/plain").ok().filter(|text| text.trim().contains('\n') && !text.starts_with("file:"));
    if let Some(text) = cells {
        app.tasks.spawn_with_progress(async move |job| {
            let table = (PASTED_TABLE_NAME.into(), blob_from_bytes(text.as_bytes())?);
            open_files(app, vec![table], job).await
        });
    } else if transfer.files().is_some_and(|files| files.length() > 0) {
        let listing = folders::files(transfer);
        app.tasks.spawn_with_progress(async move |job| {
            let files = listing.await?.into_iter().map(|(path, file)| (path, file.into())).collect();
            open_files(app, files, job).await
        });
    } else {
        return false;
    }
    true
}

async fn open_files(app: App, files: Vec<(String, Blob)>, job: &Job) -> Result<()> {
    let files = attach_companions(app, files, job).await?;
    let missing: Vec<FileRef> =
        app.scene.read_untracked().files().filter(|file| app.worker.is_missing(file)).cloned().collect();
    app.stage.compile_ahead(PipelineUse::Scene);
    let (DropContents { scene, mut origins, skipped, unused, errors }, is_read) = classify(app, &files, job).await?;
    errors.iter().for_each(|error| app.notices.error(error));
    origins.iter().flat_map(Origin::files).for_each(|file| app.storage.mark_unstored(file));
    if !skipped.is_empty() {
        app.notices.info(format!("Not in a format that is read, and left out: {}", skipped.join(", ")));
    }
    report_unused(app, &unused);
    if let Some(text) = scene {
        let mut scene = Scene::parse(text.as_bytes())?;
        for origin in &origins {
            substitute_origin(&mut scene, origin, |file| matches!(file.place, Place::Path(_)));
        }
        scene.files().for_each(|file| app.storage.mark_unstored(file));
        untrusted_scene(app, scene);
        app.runner.retry();
        return Ok(());
    }
    // The worker's client now holds the files that the scene was missing, so they need no new source.
    let is_awaited = |file: &&FileRef| missing.iter().any(|missing| missing.place == file.place);
    origins.retain(|origin| match origin.is_tile_list() {
        true => !origin.files().iter().any(is_awaited),
        false => !is_awaited(&origin.files()[0]),
    });
    // Evaluating the scene drops every result that it does not use, and so would drop a scan that has been read.
    if !is_read || app.scene.read_untracked().files().any(|file| origins.iter().all(|new| new.files()[0] == file)) {
        app.runner.retry();
    }
    app.dialog.set(None);
    app.file_queue.specs.borrow_mut().extend(origins.into_iter().map(SourceSpec::of));
    drain_queue(app, job).await;
    Ok(())
}

/// Classifies the files of a drop. That includes hashing them, so a lone large scan is read and drawn meanwhile.
/// Returns whether one was read.
async fn classify(app: App, files: &[(String, Blob)], job: &Job) -> Result<(DropContents, bool)> {
    let is_scan = |path: &str| [".las", ".laz"].iter().any(|ending| path.to_lowercase().ends_with(ending));
    let classifying = app.worker.classify(files, job);
    let (path, blob) = match files {
        [(path, blob)] if is_scan(path) && blob.size() >= MIN_EARLY_SCAN_BYTES => (path, blob),
        _ => return Ok((classifying.await?, false)),
    };
    let engine = app.runner.engine()?;
    let provisional = app.worker.provisional_spec(base_name(path), blob.clone())?;
    app.stage.compile_ahead(PipelineUse::Scan);
    let reading = async {
        let scan = engine.source(&provisional, job).await?;
        preview::show_whole(app, &scan).await.map(|()| scan)
    };
    let (contents, computed) = join(classifying, reading).await;
    let contents = contents?;
    job.progress("Reading", 1.0)?;
    // A scan that failed is read again under its own spec, which reports the error.
    let (Ok(computed), [origin]) = (computed, &contents.origins[..]) else { return Ok((contents, false)) };
    let spec = SourceSpec::of(origin.clone());
    engine.add_source(&spec, computed);
    app.worker.rename(engine.within_budget(&provisional), engine.within_budget(&spec));
    Ok((contents, true))
}

/// Adds the queued files one by one, and stops when a dialog opens to ask about one of them.
async fn drain_queue(app: App, job: &Job) {
    let queue = &app.file_queue;
    if queue.is_draining.replace(true) {
        return;
    }
    let next = || app.dialog.read_untracked().is_none().then(|| queue.specs.borrow_mut().pop_front()).flatten();
    while let Some(spec) = next() {
        app.ok_or_notify(add_source(app, spec, job).await);
    }
    queue.is_draining.set(false);
}

/// Continues with the remaining files of a drop. Call this when a dialog has closed.
pub fn resume_queue(app: App) {
    if !app.file_queue.specs.borrow().is_empty() {
        app.tasks.spawn_with_progress(async move |job| {
            drain_queue(app, job).await;
            Ok(())
        });
    }
}

fn report_unused(app: App, names: &[String]) {
    if !names.is_empty() {
        app.notices.info(format!("Not used by the model, and left out: {}", names.join(", ")));
    }
}

/// Attaches each file that an open source refers to, such as a model's materials, to that source. Returns the rest.
async fn attach_companions(app: App, mut files: Vec<(String, Blob)>, job: &Job) -> Result<Vec<(String, Blob)>> {
    let mut left_out = Vec::new();
    for Source { id, spec, .. } in app.scene.get_untracked().sources {
        let Ok(computed) = app.runner.engine()?.source(&spec, job).await else { continue };
        let report = Report::of(&computed);
        let is_dropped =
            |name: &str| files.iter().any(|(path, _)| base_name(path).eq_ignore_ascii_case(base_name(name)));
        // A report lists only the textures that were found, so the worker must say whether a picture is a texture.
        let may_have_texture = report.kind == Some(Kind::Mesh) && files.iter().any(|(path, _)| is_picture(path));
        // Another survey of the same ground has tiles of the same names.
        if spec.origin.is_tile_list()
            || is_dropped(spec.origin.name())
            || !(may_have_texture || report.companions().iter().any(|name| is_dropped(name)))
        {
            continue;
        }
        let Attachment { origin, used, unused } = app.worker.attach(&spec.origin, &files, job).await?;
        files.retain(|(path, _)| !used.contains(path));
        left_out.extend(unused);
        if used.is_empty() {
            continue;
        }
        origin.files().into_iter().for_each(|file| app.storage.mark_unstored(file));
        app.edit(Change::Done, |scene| {
            if let Some(source) = scene.sources.iter_mut().find(|source| source.id == id) {
                source.spec.origin = origin;
            }
            Ok(())
        })?;
        let names: Vec<&str> = used.iter().map(|path| base_name(path)).collect();
        app.notices.info(format!("{} now uses {}.", spec.origin.name(), names.join(", ")));
    }
    // A file that one source has no use for may have been taken by a later source.
    let (unused, rest): (Vec<_>, Vec<_>) = files.into_iter().partition(|(path, _)| left_out.contains(path));
    report_unused(app, &Vec::from_iter(unused.into_iter().map(|(path, _)| path)));
    Ok(rest)
}

fn is_picture(path: &str) -> bool {
    [".png", ".jpg", ".jpeg"].iter().any(|ending| path.to_lowercase().ends_with(ending))
}

/// Gives `origin` to each source whose file has the same name and is replaceable. Returns whether any source changed.
fn substitute_origin(scene: &mut Scene, origin: &Origin, is_replaceable: impl Fn(&FileRef) -> bool) -> bool {
    let mut has_changed = false;
    for source in &mut scene.sources {
        if source
            .spec
            .origin
            .files()
            .first()
            .is_some_and(|file| is_replaceable(file) && file.base_name() == origin.name())
        {
            source.spec.origin = origin.clone();
            has_changed = true;
        }
    }
    has_changed
}

/// Adds a file with the reading option that the user has just chosen.
pub fn with_option(app: App, mut spec: SourceSpec, key: &str, value: &str) {
    spec.read.insert(key.into(), value.into());
    app.tasks.spawn_with_progress(async move |job| add_source(app, spec, job).await);
}

async fn add_source(app: App, spec: SourceSpec, job: &Job) -> Result<()> {
    // The file is read first, so that a bad file leaves the scene as it was.
    let engine = app.runner.engine()?;
    let computed = match engine.source(&spec, job).await {
        Ok(computed) => computed,
        Err(error) => {
            app.dialog.set(Some(match error.kind {
                ErrorKind::NeedsDecimal => Dialog::Decimal { question: error.to_string(), spec },
                ErrorKind::NeedsSheet => Dialog::Sheet { question: error.to_string(), spec },
                _ => match error.question.clone() {
                    Some(question) => Dialog::Columns { question: *question, spec },
                    None => return Err(error),
                },
            }));
            return Ok(());
        }
    };

    let mut scene = app.scene.get_untracked();
    if substitute_origin(&mut scene, &spec.origin, |file| matches!(file.place, Place::Path(_))) {
        app.replace_scene(scene);
    } else if substitute_origin(&mut scene, &spec.origin, |file| app.worker.is_missing(file)) {
        let reasons = vec![format!(
            "This {} is not the one that the scene was made with, so the results may differ.",
            spec.origin.name()
        )];
        app.dialog.set(Some(Dialog::Confirm {
            title: "Use a different file?".into(),
            reasons,
            action: "Use it",
            scene,
        }));
    } else {
        placing::place(app, IncomingFile { spec, report: Report::of(&computed) }, job).await?;
    }
    Ok(())
}
