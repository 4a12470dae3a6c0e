//! Brings the GPU back when it is lost, without running the fatal work again.
//!
//! Chrome denies a page its GPU after two resets in two minutes, and every page after three.

use std::cell::Cell;

use leptos::prelude::*;
use web_time::{Duration, Instant};

use super::app::app;
use super::browser::{remember, remembered};
use super::runner;
use crate::error::{Error, Result};

const PAUSED_KEY: &str = "octant.paused";
const MOST_REMEMBERED: usize = 200;
const CHROMES_PATIENCE: Duration = Duration::from_secs(120);
const MOST_LOSSES_IN_A_ROW: u32 = 3;

thread_local! {
    /// The time of the latest loss, and how many have followed each other closely.
    static LOSSES: Cell<Option<(Instant, u32)>> = const { Cell::new(None) };
}

/// The keys of the layers that were running when the GPU was lost. They outlast a reload.
pub fn remembered_pauses() -> Vec<u64> {
    remembered(PAUSED_KEY).unwrap_or_default()
}

fn remember_pauses(keys: &[u64]) {
    remember(PAUSED_KEY, &keys[keys.len().saturating_sub(MOST_REMEMBERED)..]);
}

/// Lets a paused layer run.
pub fn resume(id: &str) {
    let key = app().runner.evaluation.borrow().node(id).map(|node| node.key);
    if let (Some(key), Ok(engine)) = (key, app().runner.engine()) {
        engine.paused.borrow_mut().retain(|paused| *paused != key);
        remember_pauses(&engine.paused.borrow());
        runner::refresh();
    }
}

/// Everything on the GPU follows from the scene and its files, so a new device loses nothing.
pub async fn recover(cause: Error) -> Result<()> {
    let app = app();
    let recent = LOSSES.get().filter(|(time, _)| time.elapsed() < CHROMES_PATIENCE);
    let losses = 1 + recent.map_or(0, |(_, count)| count);
    LOSSES.set(Some((Instant::now(), losses)));

    let engine = app.runner.engine()?;
    let mut suspects = Vec::from_iter(engine.unfinished_layer());
    // A second loss with no layer running came from drawing one of them.
    if suspects.is_empty() && losses > 1 {
        let (scene, evaluation) = (app.scene.read_untracked(), app.runner.evaluation.borrow());
        suspects.extend(scene.layers.iter().filter_map(|layer| Some(evaluation.node(&layer.id)?.key)));
    }
    let paused = [engine.paused.take(), suspects.clone()].concat();
    remember_pauses(&paused);
    runner::stop();

    let advice = "Your scene is safe in the address bar: reload the page to go on";
    if losses > MOST_LOSSES_IN_A_ROW {
        return Err(Error::other(format!("{cause}, again and again. {advice}")));
    }
    let gpu = runner::open_gpu().await.map_err(|error| Error::other(format!("{cause}, and then {error}. {advice}")))?;
    runner::start(gpu, paused);
    match suspects.is_empty() {
        true => app.remark("The GPU was lost and has been started again. Your scene is unchanged."),
        false => app.warn("The GPU was lost and has been started again. The work that it was doing is paused.".into()),
    }
    Ok(())
}
