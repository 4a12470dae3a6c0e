//! Keeps the results in step with the scene, one evaluation at a time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::channel::oneshot;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::app::app;
use super::browser::{remember, remembered};
use super::{address, recovery, report, storage};
use crate::engine::{Engine, Evaluation, Quality};
use crate::error::{Error, ErrorKind, Result};
use crate::gpu::{Gpu, Job, Limits};
use crate::render::Drawable;
use crate::scene::Scene;

/// Spare buffers are kept this long after the last change, since more changes tend to follow.
const TRIM_AFTER_MS: u32 = 3000;

#[derive(Default)]
pub struct Runner {
    engine: RefCell<Option<Rc<Engine>>>,
    pub evaluation: RefCell<Evaluation>,
    pub is_dragging: Cell<bool>,
    is_stale: Cell<bool>,
    /// The evaluation under way, and of what.
    current: RefCell<Option<(Job, Scene, Quality)>>,
    is_running: Cell<bool>,
    /// Those that the Cancel button stops.
    jobs: RefCell<Vec<(u64, Job)>>,
    next_job: Cell<u64>,
    tasks: Cell<usize>,
    waiting_for_idle: RefCell<Vec<oneshot::Sender<()>>>,
    waiting_for_results: RefCell<Vec<oneshot::Sender<()>>>,
    trim: RefCell<Option<Timeout>>,
}

impl Runner {
    pub fn engine(&self) -> Result<Rc<Engine>> {
        self.engine.borrow().clone().ok_or_else(|| Error::other("there is no GPU at the moment; reload the page"))
    }
}

/// Runs something that `idle` waits for, and tells the user if it fails.
pub fn spawn(task: impl Future<Output = Result<()>> + 'static) {
    let runner = &app().runner;
    runner.tasks.update(|tasks| tasks + 1);
    spawn_local(async move {
        app().attempt(task.await);
        runner.tasks.update(|tasks| tasks - 1);
        if runner.tasks.get() == 0 {
            runner.waiting_for_idle.take().into_iter().for_each(|waiter| waiter.send(()).unwrap_or(()));
            let trim = || runner.engine().map(|engine| engine.gpu.trim()).unwrap_or(());
            runner.trim.replace(Some(Timeout::new(TRIM_AFTER_MS, trim)));
        }
    });
}

/// Resolves when all is computed and drawn.
pub async fn idle() {
    let runner = &app().runner;
    if runner.tasks.get() > 0 {
        let (sender, done) = oneshot::channel();
        runner.waiting_for_idle.borrow_mut().push(sender);
        done.await.ok();
    }
}

/// Resolves when the results are those of the scene as it now stands.
pub async fn up_to_date() {
    let runner = &app().runner;
    if runner.is_running.get() {
        let (sender, done) = oneshot::channel();
        runner.waiting_for_results.borrow_mut().push(sender);
        done.await.ok();
    }
}

/// Runs work whose progress the page shows, and that Cancel stops.
pub async fn with_progress<T>(work: impl AsyncFnOnce(&Job) -> T) -> T {
    let runner = &app().runner;
    let job = Job::reporting_to(|activity, done| app().activity.set(Some((activity.to_owned(), done))));
    let number = runner.next_job.replace(runner.next_job.get() + 1);
    runner.jobs.borrow_mut().push((number, job.clone()));
    let outcome = work(&job).await;
    runner.jobs.borrow_mut().retain(|(other, _)| *other != number);
    if runner.jobs.borrow().is_empty() {
        app().activity.set(None);
    }
    outcome
}

pub fn cancel() {
    app().runner.jobs.borrow().iter().for_each(|(_, job)| job.cancel());
    app().worker.interrupt();
}

/// Starts over on whatever failed.
pub fn retry() {
    if let Ok(engine) = app().runner.engine() {
        engine.forget_failures(|_| true);
    }
    refresh();
}

/// Call when the scene has changed.
pub fn refresh() {
    let runner = &app().runner;
    runner.is_stale.set(true);
    // A draft is short, and is let finish so that something follows the drag.
    if let Some((job, scene, Quality::Full)) = &*runner.current.borrow()
        && !scene.computes_like(&app().scene.read_untracked())
    {
        job.cancel();
    }
    if !runner.is_running.replace(true) {
        spawn(async move {
            while runner.is_stale.take() {
                app().attempt(with_progress(evaluate).await);
            }
            runner.is_running.set(false);
            runner.waiting_for_results.take().into_iter().for_each(|waiter| waiter.send(()).unwrap_or(()));
            Ok(())
        });
    }
}

async fn evaluate(job: &Job) -> Result<()> {
    let runner = &app().runner;
    let Ok(engine) = runner.engine() else { return Ok(()) };
    let scene = app().scene.get_untracked();
    let quality = if runner.is_dragging.get() { Quality::Draft } else { Quality::Full };
    runner.current.replace(Some((job.clone(), scene.clone(), quality)));
    storage::exchange_files(&scene).await;
    let mut evaluation = engine.evaluate(&scene, job, quality).await;
    engine.align(&scene, &mut evaluation, job).await;
    runner.current.take();
    if job.is_cancelled() && runner.is_stale.get() {
        engine.forget_failures(|error| error.kind == ErrorKind::Cancelled);
        return Ok(());
    }
    // After Cancel, what was finished is still shown.
    with_progress(async |job| publish(&engine, &scene, &evaluation, job).await).await?;
    for layer in
        scene.layers.iter().filter(|layer| layer.verify && layer.analysis.verify.is_some() && quality == Quality::Full)
    {
        let unverified = evaluation.computed(&layer.id).filter(|computed| computed.verdict.get().is_none());
        if let (Some(computed), false) = (unverified, runner.is_stale.get()) {
            engine.verify(layer, computed, job).await?;
            runner.is_stale.set(true);
        }
    }
    Ok(())
}

async fn publish(engine: &Rc<Engine>, scene: &Scene, evaluation: &Evaluation, job: &Job) -> Result<()> {
    let app = app();
    let (drawables, outcome) = match evaluation.drawables(scene, &engine.gpu, job).await {
        Ok(drawables) => (drawables, Ok(())),
        Err(error) => (Vec::new(), Err(error)),
    };
    if app.runner.engine().is_ok_and(|current| Rc::ptr_eq(&current, engine)) {
        app.reports.update(|reports| *reports = report::gather(scene, evaluation, &drawables, reports));
        app.legends.set(drawables.iter().filter_map(Drawable::legend).collect());
        app.runner.evaluation.replace(evaluation.clone());
        app.stage.show(drawables);
        // The link names what this GPU chose for some settings, which is known only now.
        if scene
            .layers
            .iter()
            .any(|layer| evaluation.computed(&layer.id).is_some_and(|it| !it.sized_by_gpu(layer).is_empty()))
        {
            address::update();
        }
    }
    outcome
}

pub fn verify(id: String) {
    spawn(async move {
        up_to_date().await;
        let (engine, scene) = (app().runner.engine()?, app().scene.get_untracked());
        let computed = app().runner.evaluation.borrow().computed(&id).cloned();
        if let (Some(layer), Some(computed)) = (scene.layer(&id), computed) {
            with_progress(async |job| engine.verify(layer, &computed, job).await).await?;
            refresh();
        }
        Ok(())
    });
}

/// Its speed is measured once in a browser, so that automatic settings stay as they were.
pub async fn open_gpu() -> Result<Gpu> {
    const RETRY_MS: u32 = 500;
    let open = async || Gpu::open(&Gpu::instance(), Limits::LARGEST).await;
    let gpu = match open().await {
        Ok(gpu) => gpu,
        // Just after it has started, Chromium may answer that it has no adapter.
        Err(_) => {
            gloo::timers::future::TimeoutFuture::new(RETRY_MS).await;
            open().await?
        }
    };
    let key = format!("octant.modest.{}", gpu.name());
    let is_modest = match remembered(&key) {
        Some(known) => known,
        None => gpu.seems_modest().await?,
    };
    remember(&key, is_modest);
    gpu.is_modest.set(is_modest);
    Ok(gpu)
}

/// `paused` are the keys of the layers that are not to run.
pub fn start(gpu: Gpu, paused: Vec<u64>) {
    let app = app();
    let lost = gpu.lost();
    app.attempt(app.stage.attach(&gpu));
    let engine = Engine::new(gpu, app.worker.clone());
    engine.paused.replace(paused);
    app.runner.engine.replace(Some(Rc::new(engine)));
    refresh();
    spawn_local(async {
        let cause = lost.await;
        spawn(recovery::recover(cause));
    });
}

/// Lets go of the GPU and of all that is on it.
pub fn stop() {
    let runner = &app().runner;
    runner.jobs.borrow().iter().for_each(|(_, job)| job.cancel());
    runner.engine.take();
    runner.evaluation.take();
    app().stage.detach();
}
