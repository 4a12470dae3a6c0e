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
use octant_engine::engine::Computed;
use octant_engine::render::{Display, Drawable, Item};
use octant_engine::resident::Resident;
use octant_gpu::{Gpu, Job};

/// The pause between two pictures, which leaves most of the time to the loading itself.
const PAUSE_MS: u32 = 250;

#[derive(Default)]
struct Preview {
    /// Stands for the scan that is shown. Other scans are left out, since they may be in other frames.
    scan: Cell<Option<u64>>,
    positions: RefCell<Vec<DVec3>>,
    is_drawing: Cell<bool>,
}

pub fn install(app: App) {
    let preview = Rc::new(Preview::default());
    app.worker.set_preview_listener(Box::new(move |scan, positions| add(app, &preview, scan, positions)));
}

/// Shows all of a scan that has been read, but is not in the scene yet. The scan keeps what is prepared for drawing it.
pub async fn show_whole(app: App, scan: &Computed) -> Result<()> {
    let gpu = app.runner.engine()?.gpu.clone();
    app.stage.show_preview(drawable(&gpu, scan.outcome.result.clone()).await?);
    Ok(())
}

fn add(app: App, preview: &Rc<Preview>, scan: u64, positions: Vec<DVec3>) {
    app.stage.compile_ahead(PipelineUse::Scan);
    if app.stage.has_results() || preview.scan.get().is_some_and(|shown| shown != scan) {
        return;
    }
    if preview.scan.replace(Some(scan)).is_none() {
        let preview = preview.clone();
        spawn_local(async move {
            app.tasks.idle().await;
            preview.scan.take();
            preview.positions.take();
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
        let sample = drawable(&gpu, resident).await?;
        if preview.scan.get().is_some() {
            app.stage.show_preview(sample);
        }
        TimeoutFuture::new(PAUSE_MS).await;
    }
    Ok(())
}

async fn drawable(gpu: &Gpu, resident: Resident) -> Result<Drawable> {
    gpu.compiled().await;
    Drawable::prepare(gpu, &Job::default(), Item::alone(resident, Display::read(&Settings::new())?)).await
}
