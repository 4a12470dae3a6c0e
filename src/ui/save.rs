//! Saves images, figures, scenes, bundles and data as downloads.

use std::rc::Rc;

use glam::UVec2;
use leptos::prelude::*;

use super::app::App;
use super::browser::download;
use super::worker::{SaveRequest, blob_from_bytes};
use octant_data::Dataset;
use octant_data::error::{Error, Result, unknown};
use octant_engine::analysis::Outcome;
use octant_engine::engine::{Computed, DatasetRef};
use octant_engine::resident::Resident;
use octant_gpu::Job;

/// The scene's title or its first source's name, as part of a file name.
fn file_stem(app: App) -> String {
    let scene = app.scene.read_untracked();
    let name = scene.title.clone().or(scene.sources.first().map(|source| source.id.clone())).unwrap_or_default();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(8).collect();
    if words.is_empty() { "scene".into() } else { words.join("-").to_lowercase() }
}

/// Waits for the results, has the worker encode the request that `prepare` makes, and downloads the file.
fn save(app: App, name: String, prepare: impl AsyncFnOnce(&Job) -> Result<SaveRequest> + 'static) {
    app.dialog.set(None);
    let write = async move |job: &Job| {
        let (blob, losses) = app.worker.save(prepare(job).await?, job).await?;
        losses.into_iter().for_each(|loss| app.notices.warn(format!("Saved {name}. Note: {loss}")));
        download(&name, &blob)
    };
    app.tasks.spawn(async move {
        app.runner.up_to_date().await;
        app.tasks.with_progress(write).await
    });
}

pub fn image(app: App, size: UVec2) {
    save(app, format!("{}.png", file_stem(app)), async move |job| {
        Ok(SaveRequest::Image { size, rgb: app.stage.image(job, size).await? })
    });
}

pub fn chart(app: App) {
    save(app, format!("{}.svg", file_stem(app)), async move |job| Ok(SaveRequest::Chart(app.stage.chart(job).await?)));
}

pub fn scene(app: App) {
    app.dialog.set(None);
    let text = app.scene.read_untracked().to_text();
    app.ok_or_notify(
        blob_from_bytes(text.as_bytes()).and_then(|blob| download(&format!("{}.json", file_stem(app)), &blob)),
    );
}

pub fn bundle(app: App) {
    save(app, format!("{}.octant", file_stem(app)), async move |_| {
        Ok(SaveRequest::Bundle { scene: app.scene.read_untracked().to_text() })
    });
}

/// Saves a source or layer in the format that `extension` names.
pub fn data(app: App, id: String, extension: &str) {
    let file_name = format!("{id}.{extension}");
    save(app, file_name.clone(), async move |job| {
        if let Some(detail) = computed(app, &id).ok().as_deref().and_then(Computed::level_of_detail) {
            app.notices.warn(format!(
                "{file_name} comes from only a level of detail, {}. Crop the scan, or use the octant command, to get \
                 every point.",
                detail.text
            ));
        }
        if let Some(spec) = app.scene.read_untracked().source(&id).map(|source| source.spec.clone()) {
            return Ok(SaveRequest::Source { spec: app.runner.engine()?.within_budget(&spec), file_name });
        }
        let output = app.scene.read_untracked().layer(&id).and_then(|layer| layer.analysis.presenter.saves_output);
        let id = output.map_or(id.clone(), |output| format!("{id}.{output}"));
        let dataset_ref = match &computed(app, &id)?.outcome {
            Outcome { saved: Some(saved), .. } => DatasetRef::Whole(saved.clone()),
            Outcome { result, .. } => app.runner.engine()?.dataset_ref(result, job).await?,
        };
        Ok(SaveRequest::Layer { dataset_ref, file_name })
    });
}

fn computed(app: App, id: &str) -> Result<Rc<Computed>> {
    let node = app.runner.evaluation().node(id).cloned();
    node.ok_or_else(|| unknown("layer", id, app.scene.read_untracked().ids()))?.result
}

/// Reads a source or layer back from the GPU. The result must be geometry or a map.
pub async fn geometry(app: App, id: &str, job: &Job) -> Result<Rc<Dataset>> {
    let computed = computed(app, id)?;
    if let Some(saved) = computed.outcome.saved.clone().filter(|saved| saved.points().is_some()) {
        return Ok(saved);
    }
    match &computed.outcome.result {
        Resident::Geometry(geometry) => geometry.download(&app.runner.engine()?.gpu, job).await,
        Resident::Field(field) if field.map().is_some() || field.parent.is_some() => field.source().await,
        Resident::Field(_) => Err(Error::input(format!("\"{id}\" is a field, whose arrays stay in its file"))),
    }
}
