//! Evaluates a scene incrementally. Each result is cached under a hash of everything that it depends on, so only stale
//! layers run again.

mod computed;
mod converted;
mod detail;
#[cfg(test)]
mod detail_tests;
mod evaluation;
mod facts;
#[cfg(test)]
mod frame_tests;
mod frames;
mod loader;
mod prepared;
mod refinement;
mod results;
#[cfg(test)]
mod tests;
#[cfg(not(target_arch = "wasm32"))]
pub mod tiles;
mod undo_cache;
mod view_state;

use std::any::Any;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

pub use computed::Computed;
pub use evaluation::{Evaluation, Node};
use glam::DVec3;
pub use loader::{Backend, DatasetRef, LoadRequest, Loader, SourceInfo, VerifyRequest};
pub use results::Results;
use serde_json::Value;

use self::computed::{LayerInput, note_missing_points};
use self::loader::SourceFeed;
use self::prepared::ReconciledInputs;
use self::undo_cache::UndoCache;
use self::view_state::Refinements;
use super::spatial::part_capacity;
use crate::analysis::{Context, Outcome, Verdict};
use crate::resident::{Resident, Restorer};
use crate::scene::{Layer, Scene, SourceSpec};
use octant_data::Frame;
use octant_data::error::{At, Error, ErrorKind, Result, refuse};
use octant_gpu::{Gpu, Job};

/// The time budget of one layer while a control is dragged.
const DRAFT_SECONDS: f64 = 0.06;

#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    Full,
    /// A slow layer does only a fraction of its work, and warns that the result is a preview.
    Draft,
}

type Inputs = Vec<LayerInput>;

pub struct Session {
    pub gpu: Gpu,
    backend: Rc<dyn Backend>,
    /// Failures are cached too, so that a change elsewhere in the scene does not retry them.
    results: RefCell<HashMap<u64, Result<Rc<Computed>>>>,
    /// The duration of each layer's last run at full quality.
    seconds: RefCell<HashMap<String, f64>>,
    /// The cache keys of the layers that must not run.
    pub paused: RefCell<Vec<u64>>,
    unfinished: Cell<Option<u64>>,
    /// The nodes that the evaluation in progress has finished.
    so_far: RefCell<Evaluation>,
    undo_cache: RefCell<UndoCache>,
    /// Whether the results of earlier scenes are kept, so that undo need not compute them again.
    pub keeps_results_for_undo: bool,
    /// Whether a table whose position is in doubt is refused as a cloud. A scene is not held to this, because it was
    /// made with the table's plot in view, and must open as it was stored.
    pub requires_sure_positions: bool,
    /// A scan with more points opens at a level of detail. With no budget, all its points are read.
    pub point_budget: Option<u64>,
    refinements: RefCell<Refinements>,
}

fn key(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// Returns the layer with `up` set to the view's up axis, if its analysis follows the view and `up` is not set.
fn with_up_of_view<'a>(layer: &'a Layer, scene: &Scene, before: &Evaluation) -> Cow<'a, Layer> {
    if !layer.analysis.presenter.follows_view_up || layer.params.contains_key("up") {
        return Cow::Borrowed(layer);
    }
    let of_inputs = || layer.inputs.iter().any(|(_, input)| before.has_y_up(scene, input));
    let y_up = scene.camera.get("y_up").and_then(Value::as_bool).unwrap_or_else(of_inputs);
    let mut layer = layer.clone();
    layer.params.insert("up".into(), if y_up { "y" } else { "z" }.into());
    Cow::Owned(layer)
}

impl Session {
    pub fn new(gpu: Gpu, backend: Rc<dyn Backend>) -> Self {
        Self {
            gpu,
            backend,
            results: RefCell::default(),
            seconds: RefCell::default(),
            paused: RefCell::default(),
            unfinished: Cell::new(None),
            so_far: RefCell::default(),
            undo_cache: RefCell::default(),
            keeps_results_for_undo: false,
            requires_sure_positions: false,
            point_budget: None,
            refinements: RefCell::default(),
        }
    }

    /// The cache key of the layer that is running, or that was running when the device was lost.
    pub fn unfinished_layer(&self) -> Option<u64> {
        self.unfinished.get()
    }

    /// The sources and layers that are ready, while an evaluation is in progress.
    pub fn so_far(&self) -> Evaluation {
        self.so_far.borrow().clone()
    }

    /// Evaluates every source and layer. A failure blocks only the layers that depend on the failed node.
    pub async fn evaluate(&self, scene: &Scene, job: &Job, quality: Quality) -> Evaluation {
        let mut evaluation = Evaluation::default();
        for source in &scene.sources {
            let id = source.id.clone();
            let key = key(&source.spec);
            evaluation.nodes.push(Node { id, key, result: self.source(&source.spec, job).await });
        }
        let mut source_specs: Vec<SourceSpec> = scene.sources.iter().map(|source| source.spec.clone()).collect();
        let mut coarse_keys = Vec::new();
        for layer in &scene.layers {
            self.so_far.replace(evaluation.clone());
            let inputs = self.inputs(scene, layer, &evaluation, job, &mut source_specs).await;
            let layer = &with_up_of_view(layer, scene, &evaluation);
            let mut node = self.layer(layer, inputs, &evaluation, job, quality).await;
            let fine = self.at_full_density(scene, layer, &node, &evaluation, job, quality, &mut source_specs).await;
            coarse_keys.extend(fine.map(|fine| std::mem::replace(&mut node, fine).key));
            evaluation.nodes.push(node.clone());
            for (name, output) in node.result.iter().flat_map(|computed| &computed.outputs) {
                let id = format!("{}.{name}", layer.id);
                let key = key((node.key, name));
                evaluation.nodes.push(Node { id, key, result: Ok(output.clone()) });
            }
        }
        self.so_far.take();
        if !job.is_cancelled() {
            let source_keys: Vec<u64> = source_specs.iter().map(key).collect();
            let node_keys = evaluation.nodes.iter().map(|node| node.key).chain(coarse_keys);
            let keys: Vec<u64> = node_keys.chain(source_keys.clone()).collect();
            self.drop_results_other_than(keys, source_keys, quality);
            self.seconds.borrow_mut().retain(|id, _| scene.layer(id).is_some());
            self.backend.keep_only(self.specs_to_hold(&source_specs));
        }
        evaluation
    }

    /// Drops the results that the scene does not use, but for those that undo may soon need and that there is room for.
    fn drop_results_other_than(&self, keys: Vec<u64>, source_keys: Vec<u64>, quality: Quality) {
        let mut undo_cache = self.undo_cache.borrow_mut();
        undo_cache.keep_scenes_within(&source_keys);
        if self.keeps_results_for_undo && quality == Quality::Full {
            undo_cache.add_scene(keys.clone(), source_keys);
        }
        loop {
            let mut results = self.results.borrow_mut();
            results.retain(|key, result| keys.contains(key) || result.is_ok() && undo_cache.holds(*key));
            if !undo_cache.make_room(&self.gpu) {
                return;
            }
        }
    }

    /// Files a source that was read under another spec. Both specs must give the same data.
    pub fn add_source(&self, spec: &SourceSpec, computed: Rc<Computed>) {
        self.results.borrow_mut().insert(key(spec), Ok(computed));
    }

    /// Removes the cached failures that satisfy `matching`, so that they are tried again.
    pub fn forget_failures(&self, matching: impl Fn(&Error) -> bool) {
        self.results.borrow_mut().retain(|_, result| !result.as_ref().is_err_and(&matching));
    }

    /// Forgets every result and every file that was read, for when files have changed on the disk.
    pub fn forget_all(&self) {
        self.results.borrow_mut().clear();
        self.backend.keep_only(Vec::new());
    }

    async fn cached(&self, key: u64, compute: impl Future<Output = Result<Computed>>) -> Result<Rc<Computed>> {
        if let Some(known) = self.results.borrow().get(&key) {
            return known.clone();
        }
        let result = compute.await.map(Rc::new);
        self.results.borrow_mut().insert(key, result.clone());
        result
    }

    /// Reads a source, which need not be in a scene yet.
    pub async fn source(&self, spec: &SourceSpec, job: &Job) -> Result<Rc<Computed>> {
        let request =
            LoadRequest { spec: self.within_budget(spec), capacity: part_capacity(&self.gpu), conversion: None };
        let read = async {
            let (outcome, seconds) = self.gpu.time_with_queue(self.upload(request, job)).await?;
            log::info!("read {} in {seconds:.3} s", spec.origin.name());
            Ok(Computed::new(outcome, seconds, ReconciledInputs::default(), 1.0))
        };
        self.cached(key(spec), read).await
    }

    async fn upload(&self, request: LoadRequest, job: &Job) -> Result<Outcome> {
        job.progress("Reading", 0.0)?;
        let SourceInfo { mut outline, facts, warnings, automatic } =
            self.backend.open(request.clone(), job.clone()).await?;
        if !self.requires_sure_positions {
            outline.presentation.position_doubt = None;
        }
        let feed = Rc::new(SourceFeed { backend: self.backend.clone(), request });
        let result = Resident::upload(&self.gpu, job, outline, feed).await?;
        Ok(Outcome { facts, warnings, automatic, ..Outcome::of(result) })
    }

    /// Collects a layer's inputs. A source that must be read again as another kind is added to `source_specs`.
    async fn inputs(
        &self,
        scene: &Scene,
        layer: &Layer,
        before: &Evaluation,
        job: &Job,
        source_specs: &mut Vec<SourceSpec>,
    ) -> Result<Inputs> {
        let mut inputs = Vec::new();
        for input in layer.analysis.inputs {
            let Some(id) = layer.input(input.name) else { continue };
            let waiting = || match scene.output(id).filter(|(owner, _)| before.computed(&owner.id).is_some()) {
                Some((owner, output)) => Error::input(format!(
                    "{}: {} gives no {} with its settings",
                    input.name,
                    scene.name(&owner.id),
                    output.name
                )),
                None => Error::new(ErrorKind::Blocked, format!("waiting for {}", scene.name(id))),
            };
            let mut computed = before.computed(id).ok_or_else(waiting)?.clone();
            let resident = &computed.outcome.result;
            let kind = input.rereads_as(resident.kind(), resident.roles().second_kind);
            if let Some(source) = scene.source(id).filter(|_| kind.is_some()) {
                let spec = SourceSpec { kind, ..source.spec.clone() };
                source_specs.push(spec.clone());
                computed = self.source(&spec, job).await?;
            }
            let resident = &computed.outcome.result;
            if !input.kinds.contains(&resident.kind()) {
                let kinds: Vec<_> = input.kinds.iter().map(|kind| kind.name()).collect();
                let found = resident.kind();
                refuse!(
                    "{}: expected {}, but {} holds {}",
                    input.name,
                    kinds.join(" or "),
                    scene.name(id),
                    found.name()
                );
            }
            inputs.push(LayerInput { input: input.name, name: scene.name(id), computed });
        }
        Ok(inputs)
    }

    async fn layer(
        &self,
        layer: &Layer,
        inputs: Result<Inputs>,
        before: &Evaluation,
        job: &Job,
        quality: Quality,
    ) -> Node {
        let keys: Vec<_> = layer.inputs.iter().map(|(name, id)| (name, before.node(id).map(|node| node.key))).collect();
        let full_key = key((layer.analysis.name, serde_json::to_string(&layer.params).ok(), keys));
        let is_cached = self.results.borrow().contains_key(&full_key);
        let slow_seconds =
            self.seconds.borrow().get(&layer.id).copied().filter(|seconds| *seconds > 2.0 * DRAFT_SECONDS);
        let (key, effort) = match slow_seconds {
            Some(seconds) if quality == Quality::Draft && layer.analysis.has_draft && !is_cached => {
                (key((full_key, "draft")), (DRAFT_SECONDS / seconds).max(1e-3))
            }
            _ => (full_key, 1.0),
        };
        let run = async |inputs: Inputs| {
            let mut computed = self.run_analysis(layer, &inputs, job, effort, quality).await?;
            if effort == 1.0 {
                self.seconds.borrow_mut().insert(layer.id.clone(), computed.seconds);
            }
            if let Some(conclude) = layer.analysis.conclude {
                let mut verdict = self.verify(layer, &computed, job).await?;
                conclude(&mut computed.outcome, &mut verdict)?;
                computed.verdict = verdict.into();
            }
            Ok(computed)
        };
        if self.paused.borrow().contains(&full_key) {
            let advice = "paused, because the GPU was lost while this layer ran. Ask for less work, or resume it";
            return Node { id: layer.id.clone(), key: full_key, result: Err(Error::new(ErrorKind::Paused, advice)) };
        }
        let result = match inputs {
            Ok(inputs) => {
                // Once the device is lost, every later layer fails too, so only the first failing layer is blamed.
                let culprit = self.unfinished.get();
                self.unfinished.set(culprit.or(Some(full_key)));
                let result = self.cached(key, run(inputs)).await;
                if !result.as_ref().is_err_and(|error| error.kind == ErrorKind::DeviceLost) {
                    self.unfinished.set(culprit);
                }
                result
            }
            Err(error) => Err(error),
        };
        Node { id: layer.id.clone(), key, result }
    }

    /// Runs a layer's analysis in true shape, and puts the outcome back into the coordinates of its inputs.
    async fn run_analysis(
        &self,
        layer: &Layer,
        inputs: &[LayerInput],
        job: &Job,
        effort: f64,
        quality: Quality,
    ) -> Result<Computed> {
        let gpu = &self.gpu;
        let specs = (layer.analysis.specs)();
        let frames = self.reconcile(layer.analysis, inputs, job).await?;
        let settings = frames.shape.settings_in(&specs, &layer.params)?;
        let changed = frames.inputs.iter().filter(|input| !input.working.is(&input.stored));
        let context = Context {
            gpu,
            job,
            inputs: frames.inputs.iter().map(|input| (input.input, input.working.clone())).collect(),
            stored: &changed.map(|input| (input.input, input.stored.clone())).collect::<Vec<_>>(),
            shape: &frames.shape,
            settings: &settings,
            effort,
        };
        job.progress(layer.analysis.title, 0.0)?;
        #[cfg(target_arch = "wasm32")]
        gpu.compiled().await;
        let run = (layer.analysis.run)(&context);
        // In a drag, waiting for the last frame would cost more than an exact time is worth.
        let (mut outcome, seconds) =
            if quality == Quality::Draft { gpu.time_with_queue(run).await? } else { gpu.time(run).await? };
        log::info!("computed {} in {seconds:.3} s", layer.id);
        let working_settings = outcome.automatic.clone().into_iter().chain(settings).collect();
        if frames.shape.frame != Frame::default() {
            let inputs = frames.inputs.iter().map(|input| (input.working.clone(), input.stored.clone())).collect();
            outcome.restore(&Restorer { gpu, shape: &frames.shape, stretch: frames.stretch, inputs }, &specs).await?;
        }
        outcome.facts.extend_from_slice(&frames.facts);
        outcome.warnings.extend_from_slice(&frames.warnings);
        note_missing_points(&mut outcome, inputs);
        Ok(Computed { working_settings, ..Computed::new(outcome, seconds, frames, effort) })
    }

    /// Recomputes a sample of a layer's result in f64 and compares the two. The verdict is cached with the result.
    pub async fn verify(&self, layer: &Layer, computed: &Computed, job: &Job) -> Result<Verdict> {
        if let Some(verdict) = computed.verdict.get() {
            return Ok(verdict.clone());
        }
        if layer.analysis.verify.is_none() {
            let verdict = Verdict::could_not_check(format!("{} has no reference", layer.analysis.name));
            return Ok(computed.verdict.get_or_init(|| verdict).clone());
        }
        let sample = computed.outcome.sample(&self.gpu, job).await?;
        let mut inputs = Vec::new();
        let frames = &computed.frames;
        for input in &frames.inputs {
            inputs.push(self.dataset_ref(&input.converted, job).await?);
        }
        job.progress("Verifying", 0.0)?;
        let request = VerifyRequest {
            analysis: layer.analysis.name.to_owned(),
            inputs,
            centres: frames.inputs.iter().filter_map(|input| input.working.centre()).collect(),
            settings: computed.working_settings.clone(),
            sample,
            evidence: computed.outcome.evidence.clone(),
            shape: frames.shape.clone(),
            scale: frames.scale.unwrap_or(DVec3::ONE),
        };
        let verdict = self.backend.verify(request).await?;
        log::info!("verified {}: {:?}", layer.id, verdict.finding);
        Ok(computed.verdict.get_or_init(|| verdict).clone())
    }

    /// Verifies the layers that ask for it, or with `all` every layer that has a reference.
    pub async fn verify_layers(&self, scene: &Scene, evaluation: &Evaluation, all: bool, job: &Job) -> Result<()> {
        for (layer, computed) in evaluation.layers_to_verify(scene, all) {
            self.verify(layer, computed, job).await.at(&layer.id)?;
        }
        Ok(())
    }

    pub async fn dataset_ref(&self, resident: &Resident, job: &Job) -> Result<DatasetRef> {
        let feed = resident.feed().and_then(|feed| (&**feed as &dyn Any).downcast_ref::<SourceFeed>());
        match (resident, feed.map(|feed| feed.request.clone())) {
            (Resident::Geometry(geometry), Some(request)) if geometry.lineage.is_some() => {
                Ok(DatasetRef::Source(request, Some(geometry.amendment(&self.gpu, job).await?)))
            }
            (_, Some(request)) => Ok(DatasetRef::Source(request, None)),
            (Resident::Geometry(geometry), None) => geometry.download(&self.gpu, job).await.map(DatasetRef::Whole),
            (Resident::Field(field), None) => field.source().await.map(DatasetRef::Whole),
        }
    }
}
