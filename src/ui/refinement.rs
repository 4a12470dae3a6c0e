//! Refines the view of a large COPC scan where the camera looks.
//!
//! Once the camera rests, the worker chooses the nodes in view by their screen-space error, and reads those that it does
//! not hold yet. This repeats in a few rounds of growing size, and each round is drawn.

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;

use super::app::App;
use octant_data::error::Result;
use octant_engine::render::Viewpoint;
use octant_engine::scene::SourceSpec;

/// The camera is at rest once it has not moved for this long.
const REST_MS: u32 = 150;

pub fn install(app: App) {
    let is_running = Rc::new(Cell::new(false));
    Effect::new(move || {
        app.stage.drawn_viewpoint.track();
        if untrack(|| next_to_refine(app)).is_some() && !is_running.replace(true) {
            let is_running = is_running.clone();
            app.tasks.spawn(async move {
                while let Some((source, viewpoint)) = next_to_refine(app) {
                    TimeoutFuture::new(REST_MS).await;
                    if app.stage.drawn_viewpoint.get_untracked() == Some(viewpoint) {
                        app.ok_or_notify(refine(app, &source, viewpoint).await);
                    }
                }
                is_running.set(false);
                Ok(())
            });
        }
    });
}

fn next_to_refine(app: App) -> Option<(SourceSpec, Viewpoint)> {
    let viewpoint = app.stage.drawn_viewpoint.get_untracked()?;
    let engine = app.runner.engine().ok()?;
    let source = engine.next_to_refine(&app.scene.read_untracked(), &app.runner.evaluation(), &viewpoint)?;
    Some((source, viewpoint))
}

async fn refine(app: App, source: &SourceSpec, viewpoint: Viewpoint) -> Result<()> {
    let engine = app.runner.engine()?;
    let choice = app.worker.nodes_in_view(engine.within_budget(source), viewpoint, engine.view_budget()).await;
    if app.tasks.with_progress(async |job| engine.refine(source, viewpoint, choice, job).await).await? {
        app.runner.refresh();
        app.runner.up_to_date().await;
    }
    Ok(())
}
