//! Starts a page's GPU, and replaces the GPU when it is lost, without running the fatal work again. Also
//! renews the GPU's gauge.
//!
//! Chrome denies a page its GPU after two resets in two minutes, and denies every page after three.

use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_time::{Duration, Instant};

use super::app::App;
use super::browser::{load_preference, save_preference};
use super::device::{gauge, open_gpu};
use octant_data::error::{Error, Result};
use octant_gpu::Gpu;

/// The preference that holds the keys of the layers that were running when a GPU was lost. It outlasts a reload.
const PAUSED_KEY: &str = "octant.paused";
const MAX_SAVED_PAUSES: usize = 200;
/// The period within which Chrome counts GPU resets.
const LOSS_WINDOW: Duration = Duration::from_secs(120);
const MAX_CONSECUTIVE_LOSSES: u32 = 3;

/// Starts the page on its first GPU. Layers that were paused on an earlier visit stay paused.
pub fn start(app: App, gpu: Gpu) {
    run_until_lost(app, gpu, load_preference(PAUSED_KEY).unwrap_or_default());
}

/// Lets a paused layer run.
pub fn resume(app: App, id: &str) {
    let key = app.runner.evaluation().node(id).map(|node| node.key);
    if let (Some(key), Ok(engine)) = (key, app.runner.engine()) {
        engine.paused.borrow_mut().retain(|paused| *paused != key);
        save_pauses(&engine.paused.borrow());
        app.runner.refresh();
    }
}

/// Measures the GPU's speed again. If its class has changed, so have the automatic settings, and the scene is computed
/// anew.
pub async fn renew_gauge(app: App) -> Result<()> {
    app.runner.up_to_date().await;
    let engine = app.runner.engine()?;
    let gpu = engine.gpu.clone();
    let was_modest = gpu.is_modest.get();
    gauge(&gpu).await?;
    if gpu.is_modest.get() != was_modest {
        app.runner.stop();
        app.runner.start(gpu, app.worker.clone(), engine.paused.take());
    }
    Ok(())
}

fn save_pauses(keys: &[u64]) {
    save_preference(PAUSED_KEY, &keys[keys.len().saturating_sub(MAX_SAVED_PAUSES)..]);
}

fn run_until_lost(app: App, gpu: Gpu, paused: Vec<u64>) {
    let lost = gpu.lost();
    app.runner.start(gpu, app.worker.clone(), paused);
    spawn_local(async move {
        let cause = lost.await;
        app.tasks.spawn(recover(app, cause));
    });
}

/// Moves to a new device after the GPU was lost. Everything on the GPU is derived from the scene and its files, so no
/// work is lost.
async fn recover(app: App, cause: Error) -> Result<()> {
    let recent = app.gpu_losses.get().filter(|(time, _)| time.elapsed() < LOSS_WINDOW);
    let losses = 1 + recent.map_or(0, |(_, count)| count);
    app.gpu_losses.set(Some((Instant::now(), losses)));

    let engine = app.runner.engine()?;
    let mut suspects = Vec::from_iter(engine.unfinished_layer());
    // If the GPU is lost again while no layer is running, drawing one of the layers must be the cause.
    if suspects.is_empty() && losses > 1 {
        let scene = app.scene.read_untracked();
        let evaluation = app.runner.evaluation();
        suspects.extend(scene.layers.iter().filter_map(|layer| Some(evaluation.node(&layer.id)?.key)));
    }
    let paused = [engine.paused.take(), suspects.clone()].concat();
    save_pauses(&paused);
    app.runner.stop();

    let advice = "Your scene is safe in the address bar: reload the page to go on";
    if losses > MAX_CONSECUTIVE_LOSSES {
        return Err(Error::other(format!("{cause}, again and again. {advice}")));
    }
    let gpu = open_gpu().await.map_err(|error| Error::other(format!("{cause}, and then {error}. {advice}")))?;
    run_until_lost(app, gpu, paused);
    if suspects.is_empty() {
        app.notices.info("The GPU was lost and has been started again. Your scene is unchanged.");
    } else {
        app.notices.warn("The GPU was lost and has been started again. The work that it was doing is paused.");
    }
    Ok(())
}
