//! Draws a sample of a large scan while the scan is being read, if the view has nothing else to show.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::DVec3;
use gloo_timers::future::TimeoutFuture;
use wasm_bindgen_futures::spawn_local;

use super::app::App;
use super::warm_up::PipelineUse;
use octant_data::error::Result;
use octant_data::settings::{Declared, Settings};
use octant_data::{Dataset, Points};
use octant_engine::render::{Display, Drawable, Item};
use octant_engine::resident::Resident;
use octant_gpu::Job;

/// The pause between two pictures, which leaves most of the time to the loading itself.
const PAUSE_MS: u32 = 200;

#[derive(Default)]
struct Preview {
    positions: RefCell<Vec<DVec3>>,
    is_drawing: Cell<bool>,
}

pub fn install(app: App) {
    let preview = Rc::new(Preview::default());
    app.worker.set_preview_listener(Box::new(move |positions| add(app, &preview, positions)));
}

fn add(app: App, preview: &Rc<Preview>, positions: Vec<DVec3>) {
    app.stage.compile_ahead(PipelineUse::Scan);
    if positions.is_empty() || app.stage.has_results() {
        return;
    }
    if preview.positions.borrow().is_empty() {
        let preview = preview.clone();
        // The results replace the preview, unless reading fails or is cancelled.
        spawn_local(async move {
            app.tasks.idle().await;
            preview.positions.take();
            app.stage.end_preview();
        });
    }
    preview.positions.borrow_mut().extend(positions);
    if !preview.is_drawing.replace(true) {
        let preview = preview.clone();
        spawn_local(async move {
            // If the GPU fails, the loading fails too, and tells the user.
            draw_while_growing(app, &preview).await.ok();
            preview.is_drawing.set(false);
        });
    }
}

async fn draw_while_growing(app: App, preview: &Preview) -> Result<()> {
    let gpu = app.runner.engine()?.gpu.clone();
    gpu.compiled().await;
    let mut drawn = 0;
    while preview.positions.borrow().len() > drawn && !app.stage.has_results() {
        let points = Points::new(preview.positions.borrow().clone());
        drawn = points.position.len();
        let resident = Resident::holding(&gpu, Rc::new(Dataset::Points(points))).await?;
        let item = Item::alone(resident, Display::read(&Settings::new())?);
        let drawable = Drawable::prepare(&gpu, &Job::default(), item).await?;
        if !preview.positions.borrow().is_empty() {
            app.stage.show_preview(drawable);
        }
        TimeoutFuture::new(PAUSE_MS).await;
    }
    Ok(())
}
