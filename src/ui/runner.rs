//! Evaluates the scene whenever it changes, one evaluation at a time, and publishes the results to the page.

use std::cell::{Cell, Ref, RefCell};
use std::pin::pin;
use std::rc::Rc;

use futures::future::{pending, select};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;

use super::address::Address;
use super::notices::Notices;
use super::report::{self, Reports};
use super::stage::Stage;
use super::storage::Storage;
use super::tasks::{Tasks, Waiters};
use super::warm_up::PipelineUse;
use octant_data::error::{Error, ErrorKind, Result};
use octant_engine::engine::{Backend, Evaluation, Quality, Session};
use octant_engine::render::{Drawable, Legend};
use octant_engine::scene::{Layer, Scene};
use octant_gpu::{Gpu, Job};

/// How long a layer may run before the rest of a new scene is shown without it, for each size of GPU.
const SLOW_LAYER_MS: [u32; 3] = [4000, 500, 300];
const PANEL_DELAY_MS: u32 = 150;

/// The latest finished evaluation, and what the panels show of it.
#[derive(Default)]
pub struct Results {
    pub evaluation: Rc<RefCell<Evaluation>>,
    pub reports: RwSignal<Reports>,
    pub legends: RwSignal<Vec<Legend>>,
}

pub struct Runner {
    scene: RwSignal<Scene>,
    results: Results,
    notices: Notices,
    tasks: Rc<Tasks>,
    storage: Rc<Storage>,
    address: Rc<Address>,
    stage: Rc<Stage>,
    /// The engine, or `None` while a lost GPU is being replaced.
    engine: RefCell<Option<Rc<Session>>>,
    /// Whether a control is being dragged. Evaluations are drafts during a drag.
    pub is_dragging: Cell<bool>,
    /// Whether the scene needs another evaluation.
    is_stale: Cell<bool>,
    is_running: Cell<bool>,
    /// The job, scene and quality of the evaluation in progress.
    in_progress: RefCell<Option<(Job, Scene, Quality)>>,
    result_waiters: Waiters,
    /// The reports and legends of the latest draft, until the panels show them.
    unshown_reports: RefCell<Option<(Reports, Vec<Legend>)>>,
}

impl Runner {
    pub fn new(
        scene: RwSignal<Scene>,
        results: Results,
        notices: Notices,
        tasks: Rc<Tasks>,
        storage: Rc<Storage>,
        address: Rc<Address>,
        stage: Rc<Stage>,
    ) -> Rc<Self> {
        Rc::new(Self {
            scene,
            results,
            notices,
            tasks,
            storage,
            address,
            stage,
            engine: RefCell::default(),
            is_dragging: Cell::default(),
            is_stale: Cell::default(),
            is_running: Cell::default(),
            in_progress: RefCell::default(),
            result_waiters: Waiters::default(),
            unshown_reports: RefCell::default(),
        })
    }

    /// Starts computing and drawing on `gpu`. `paused` holds the keys of the layers that must not run.
    pub fn start(self: &Rc<Self>, gpu: Gpu, backend: Rc<dyn Backend>, paused: Vec<u64>) {
        self.notices.ok_or_notify(self.stage.attach(&gpu));
        self.tasks.trim_when_idle(Some(gpu.clone()));
        let mut engine = Session::new(gpu, backend);
        engine.keeps_results_for_undo = true;
        engine.point_budget = Some(Session::point_budget_of(&engine.gpu));
        engine.paused.replace(paused);
        self.engine.replace(Some(Rc::new(engine)));
        self.refresh();
    }

    /// Releases the GPU and everything on it.
    pub fn stop(&self) {
        self.tasks.cancel_jobs();
        self.tasks.trim_when_idle(None);
        self.engine.take();
        self.results.evaluation.take();
        self.stage.detach();
    }

    pub fn engine(&self) -> Result<Rc<Session>> {
        self.engine.borrow().clone().ok_or_else(|| Error::other("there is no GPU at the moment; reload the page"))
    }

    /// The latest finished evaluation. Do not hold the borrow across an `await`.
    pub fn evaluation(&self) -> Ref<'_, Evaluation> {
        self.results.evaluation.borrow()
    }

    /// Resolves when the results belong to the current scene.
    pub async fn up_to_date(&self) {
        if self.is_running.get() {
            self.result_waiters.wait().await;
        }
    }

    /// Evaluates the scene again, including the sources and layers that failed.
    pub fn retry(self: &Rc<Self>) {
        if let Ok(engine) = self.engine() {
            engine.forget_failures(|_| true);
        }
        self.refresh();
    }

    /// Call this when the scene has changed.
    pub fn refresh(self: &Rc<Self>) {
        self.is_stale.set(true);
        // Only a full evaluation is cancelled. A draft is short, and finishes so that the picture follows the drag.
        if let Some((job, scene, Quality::Full)) = &*self.in_progress.borrow()
            && !scene.computes_like(&self.scene.read_untracked())
        {
            job.cancel();
        }
        if !self.is_running.replace(true) {
            self.tasks.spawn(self.clone().run_while_stale());
        }
    }

    /// Checks a layer against its f64 reference.
    pub fn verify(self: &Rc<Self>, id: String) {
        let runner = self.clone();
        self.tasks.spawn(async move {
            runner.up_to_date().await;
            let engine = runner.engine()?;
            let scene = runner.scene.get_untracked();
            let computed = runner.evaluation().computed(&id).cloned();
            if let (Some(layer), Some(computed)) = (scene.layer(&id), computed) {
                runner.tasks.with_progress(async |job| engine.verify(layer, &computed, job).await).await?;
                runner.refresh();
            }
            Ok(())
        });
    }

    async fn run_while_stale(self: Rc<Self>) -> Result<()> {
        while self.is_stale.take() {
            let outcome = self.tasks.with_progress(async |job| self.evaluate(job).await).await;
            self.notices.ok_or_notify(outcome);
        }
        self.is_running.set(false);
        self.result_waiters.wake_all();
        Ok(())
    }

    async fn evaluate(self: &Rc<Self>, job: &Job) -> Result<()> {
        let Ok(engine) = self.engine() else { return Ok(()) };
        let scene = self.scene.get_untracked();
        let quality = if self.is_dragging.get() { Quality::Draft } else { Quality::Full };
        self.in_progress.replace(Some((job.clone(), scene.clone(), quality)));
        self.storage.sync_files(&scene).await;
        if !scene.sources.is_empty() {
            self.stage.compile_ahead(PipelineUse::Scene);
        }
        scene.layers.iter().for_each(|layer| self.stage.compile_ahead(PipelineUse::Layer(layer.analysis.name)));
        let mut evaluation = {
            let evaluating = pin!(engine.evaluate(&scene, job, quality));
            let showing = pin!(self.show_what_is_ready(&engine, &scene, job));
            select(evaluating, showing).await.factor_first().0
        };
        engine.align(&scene, &mut evaluation, job).await;
        self.in_progress.take();
        if job.is_cancelled() && self.is_stale.get() {
            engine.forget_failures(|error| error.kind == ErrorKind::Cancelled);
            return Ok(());
        }
        // Publishing has its own job, so that the layers that finished before Cancel are still shown.
        self.tasks.with_progress(async |job| self.publish(&engine, &scene, &evaluation, quality, job).await).await?;
        if quality == Quality::Full {
            self.verify_automatically(&engine, &scene, &evaluation, job).await?;
        }
        Ok(())
    }

    /// Verifies the next layer that asks for a check of every change. The next evaluation publishes the verdict.
    async fn verify_automatically(
        &self,
        engine: &Session,
        scene: &Scene,
        evaluation: &Evaluation,
        job: &Job,
    ) -> Result<()> {
        for (layer, computed) in evaluation.layers_to_verify(scene, false) {
            if !self.is_stale.get() {
                engine.verify(layer, computed, job).await?;
                self.is_stale.set(true);
            }
        }
        Ok(())
    }

    /// If a newly opened scene has a slow layer, shows the sources and layers before it. This happens only once, since
    /// drawing would distort the times that layers measure. The future never resolves.
    async fn show_what_is_ready(&self, engine: &Session, scene: &Scene, job: &Job) -> Evaluation {
        let is_new = scene.sources.iter().all(|source| self.evaluation().node(&source.id).is_none());
        let mut ready = Evaluation::default();
        while is_new && ready.nodes.is_empty() {
            engine.gpu.compiled().await;
            TimeoutFuture::new(engine.gpu.sized(SLOW_LAYER_MS)).await;
            ready = engine.so_far();
        }
        if is_new && !job.is_cancelled() {
            let job = job.silent();
            engine.align(scene, &mut ready, &job).await;
            // Errors are reported when the whole scene is published.
            if let Ok(drawables) = ready.drawables(scene, &engine.gpu, &job).await {
                self.stage.show(drawables);
            }
        }
        pending().await
    }

    /// Updates the panels. In a drag they lag a little, since laying them out again would cost each frame too much.
    fn update_panels(self: &Rc<Self>, quality: Quality, scene: &Scene, drawables: &[Drawable]) {
        let reports = report::gather(scene, &self.evaluation(), drawables, &self.results.reports.read_untracked());
        let legends = drawables.iter().filter_map(Drawable::legend).collect();
        let is_due = self.unshown_reports.replace(Some((reports, legends))).is_some();
        if quality == Quality::Full {
            self.show_reports();
        } else if !is_due {
            let runner = self.clone();
            self.tasks.spawn(async move {
                TimeoutFuture::new(PANEL_DELAY_MS).await;
                runner.show_reports();
                Ok(())
            });
        }
    }

    fn show_reports(&self) {
        if let Some((reports, legends)) = self.unshown_reports.take() {
            self.results.reports.set(reports);
            self.results.legends.set(legends);
        }
    }

    async fn publish(
        self: &Rc<Self>,
        engine: &Rc<Session>,
        scene: &Scene,
        evaluation: &Evaluation,
        quality: Quality,
        job: &Job,
    ) -> Result<()> {
        let earlier = if quality == Quality::Draft { self.stage.drawables() } else { Rc::default() };
        engine.gpu.compiled().await;
        let prepare = async {
            let drawables = evaluation.drawables_like(&earlier, scene, &engine.gpu, job).await?;
            engine.with_refinements(evaluation, drawables, job).await
        };
        let (drawables, outcome) = match prepare.await {
            Ok(drawables) => (drawables, Ok(())),
            Err(error) => (Vec::new(), Err(error)),
        };
        // Results from a GPU that has been lost meanwhile are discarded.
        if self.engine().is_ok_and(|current| Rc::ptr_eq(&current, engine)) {
            self.results.evaluation.replace(evaluation.clone());
            self.update_panels(quality, scene, &drawables);
            self.stage.show(drawables);
            // The link includes the values that this GPU chose for some settings, and they are known only now.
            let is_sized_by_gpu = |layer: &Layer| {
                evaluation.computed(&layer.id).is_some_and(|computed| !computed.sized_by_gpu(layer).is_empty())
            };
            // So are the materials that a large model uses. The link leaves out the others.
            let has_materials = |source| evaluation.material_names(source).is_some_and(|names| !names.is_empty());
            if scene.layers.iter().any(is_sized_by_gpu) || scene.sources.iter().any(has_materials) {
                self.address.schedule_write();
            }
        }
        outcome
    }
}
