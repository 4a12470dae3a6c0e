//! Taking things out: images, scenes, bundles and data.

use std::rc::Rc;

use glam::UVec2;
use leptos::prelude::*;

use super::app::app;
use super::browser::download;
use super::runner::{spawn, up_to_date, with_progress};
use super::worker::{Saving, blob_of};
use crate::analysis::Outcome;
use crate::data::Dataset;
use crate::engine::{Computed, Parcel};
use crate::error::{Error, Result, unknown};
use crate::gpu::Job;
use crate::resident::Resident;

/// The scene's title or its first source's name, as part of a file name.
fn stem() -> String {
    let scene = app().scene.read_untracked();
    let name = scene.title.clone().or(scene.sources.first().map(|source| source.id.clone())).unwrap_or_default();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(8).collect();
    if words.is_empty() { "scene".into() } else { words.join("-").to_lowercase() }
}

fn save(name: String, prepare: impl AsyncFnOnce(&Job) -> Result<Saving> + 'static) {
    app().dialog.set(None);
    let write = async move |job: &Job| {
        let (blob, losses) = app().worker.save(prepare(job).await?, job).await?;
        losses.into_iter().for_each(|loss| app().warn(format!("Saved {name}. Note: {loss}")));
        download(&name, &blob)
    };
    spawn(async {
        up_to_date().await;
        with_progress(write).await
    });
}

pub fn image(size: UVec2) {
    save(format!("{}.png", stem()), async move |job| {
        Ok(Saving::Image { size, rgb: app().stage.image(job, size).await? })
    });
}

pub fn chart() {
    save(format!("{}.svg", stem()), async |job| Ok(Saving::Chart(app().stage.chart(job).await?)));
}

pub fn scene() {
    app().dialog.set(None);
    let text = app().scene.read_untracked().to_text();
    app().attempt(blob_of(text.as_bytes()).and_then(|blob| download(&format!("{}.json", stem()), &blob)));
}

pub fn bundle() {
    save(format!("{}.octant", stem()), async |_| Ok(Saving::Bundle { scene: app().scene.read_untracked().to_text() }));
}

pub fn data(id: String, extension: &str) {
    let file_name = format!("{id}.{extension}");
    save(file_name.clone(), async move |job| {
        if let Some(recipe) = app().scene.read_untracked().source(&id).map(|source| source.recipe.clone()) {
            return Ok(Saving::Source { recipe, file_name });
        }
        let output = app().scene.read_untracked().layer(&id).and_then(|layer| layer.analysis.habits.saves_output);
        let id = output.map_or(id.clone(), |output| format!("{id}.{output}"));
        let parcel = match &computed(&id)?.outcome {
            Outcome { saved: Some(saved), .. } => Parcel::Whole(saved.clone()),
            Outcome { result, .. } => app().runner.engine()?.parcel(result, job).await?,
        };
        Ok(Saving::Layer { parcel, file_name })
    });
}

fn computed(id: &str) -> Result<Rc<Computed>> {
    let node = app().runner.evaluation.borrow().node(id).cloned();
    node.ok_or_else(|| unknown("layer", id, app().scene.read_untracked().ids()))?.result
}

/// A source or layer that is geometry or a map, read back from the GPU.
pub async fn geometry(id: &str, job: &Job) -> Result<Rc<Dataset>> {
    let computed = computed(id)?;
    if let Some(saved) = computed.outcome.saved.clone().filter(|saved| saved.points().is_some()) {
        return Ok(saved);
    }
    match &computed.outcome.result {
        Resident::Geometry(geometry) => geometry.download(&app().runner.engine()?.gpu, job).await,
        Resident::Field(field) if field.map().is_some() || field.parent.is_some() => field.source().await,
        Resident::Field(_) => Err(Error::input(format!("\"{id}\" is a field, whose arrays stay in its file"))),
    }
}
