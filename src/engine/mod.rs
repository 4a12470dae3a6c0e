//! Evaluates a scene. A result is filed under a hash of all that it depends on, so only what is stale runs again.

mod evaluation;
mod facts;
#[cfg(test)]
mod tests;
mod workshop;

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

pub use evaluation::{Computed, Evaluation, Node};
pub use workshop::{Backend, Opened, Order, Parcel, Question, Workshop};

use self::workshop::Supply;

use crate::analysis::{Context, Outcome, Verdict};
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::gpu::{Gpu, Job};
use crate::resident::{Resident, part_capacity};
use crate::scene::{Layer, Recipe, Scene};

/// What a layer may take while a control is dragged.
const DRAFT_SECONDS: f64 = 0.06;

#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    Full,
    /// A slow layer does a share of its work, and says so.
    Draft,
}

type Inputs = Vec<(&'static str, Resident)>;

pub struct Engine {
    pub gpu: Gpu,
    backend: Rc<dyn Backend>,
    /// Failures too, so that a change elsewhere does not start them over.
    results: RefCell<HashMap<u64, Result<Rc<Computed>>>>,
    /// How long each layer last took in full.
    seconds: RefCell<HashMap<String, f64>>,
}

fn key(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

impl Engine {
    pub fn new(gpu: Gpu, backend: Rc<dyn Backend>) -> Self {
        Self { gpu, backend, results: RefCell::default(), seconds: RefCell::default() }
    }

    /// A source or layer that fails does not stop those that do not depend on it.
    pub async fn evaluate(&self, scene: &Scene, job: &Job, quality: Quality) -> Evaluation {
        let mut evaluation = Evaluation::default();
        for source in &scene.sources {
            let (id, key) = (source.id.clone(), key(&source.recipe));
            evaluation.nodes.push(Node { id, key, result: self.source(&source.recipe, job).await });
        }
        let mut recipes: Vec<Recipe> = scene.sources.iter().map(|source| source.recipe.clone()).collect();
        for layer in &scene.layers {
            let inputs = self.inputs(scene, layer, &evaluation, job, &mut recipes).await;
            let node = self.layer(layer, inputs, &evaluation, job, quality).await;
            evaluation.nodes.push(node.clone());
            for (name, output) in node.result.iter().flat_map(|computed| &computed.outputs) {
                let (id, key) = (format!("{}.{name}", layer.id), key((node.key, name)));
                evaluation.nodes.push(Node { id, key, result: Ok(output.clone()) });
            }
        }
        if !job.is_cancelled() {
            let keys: Vec<u64> = evaluation.nodes.iter().map(|node| node.key).chain(recipes.iter().map(key)).collect();
            self.results.borrow_mut().retain(|key, _| keys.contains(key));
            self.seconds.borrow_mut().retain(|id, _| scene.layer(id).is_some());
            self.backend.keep_only(recipes);
        }
        evaluation
    }

    /// Lets the failures that `matching` picks be tried again.
    pub fn forget_failures(&self, matching: impl Fn(&Error) -> bool) {
        self.results.borrow_mut().retain(|_, result| !result.as_ref().is_err_and(&matching));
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
    pub async fn source(&self, recipe: &Recipe, job: &Job) -> Result<Rc<Computed>> {
        let open = async {
            job.progress("Reading", 0.0)?;
            let order = Order { recipe: recipe.clone(), capacity: part_capacity(&self.gpu) };
            let Opened { outline, facts, warnings, reads } = self.backend.open(order.clone(), job.clone()).await?;
            let result =
                Resident::upload(&self.gpu, job, outline, Rc::new(Supply { backend: self.backend.clone(), order }))
                    .await?;
            let automatic = [("$reads".into(), reads.into())].into_iter().collect();
            Ok(Outcome { facts, warnings, automatic, ..Outcome::of(result) })
        };
        self.cached(key(recipe), async { Ok(Computed::new(self.gpu.time(open).await?, Vec::new(), 1.0)) }).await
    }

    /// Adds to `recipes` any source that it has to read a second way.
    async fn inputs(
        &self,
        scene: &Scene,
        layer: &Layer,
        before: &Evaluation,
        job: &Job,
        recipes: &mut Vec<Recipe>,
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
            let mut resident = before.computed(id).ok_or_else(waiting)?.outcome.result.clone();
            let kind = input.rereads_as(resident.kind(), resident.roles().second_kind);
            if let Some(source) = scene.source(id).filter(|_| kind.is_some()) {
                let recipe = Recipe { kind, ..source.recipe.clone() };
                recipes.push(recipe.clone());
                resident = self.source(&recipe, job).await?.outcome.result.clone();
            }
            if !input.kinds.contains(&resident.kind()) {
                let (kinds, found): (Vec<_>, _) =
                    (input.kinds.iter().map(|kind| kind.name()).collect(), resident.kind());
                refuse!(
                    "{}: expected {}, but {} holds {}",
                    input.name,
                    kinds.join(" or "),
                    scene.name(id),
                    found.name()
                );
            }
            inputs.push((input.name, resident));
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
        let full = key((layer.analysis.name, serde_json::to_string(&layer.params).ok(), keys));
        let is_known = self.results.borrow().contains_key(&full);
        let slow = self.seconds.borrow().get(&layer.id).copied().filter(|seconds| *seconds > 2.0 * DRAFT_SECONDS);
        let (key, effort) = match slow {
            Some(seconds) if quality == Quality::Draft && layer.analysis.has_draft && !is_known => {
                (key((full, "draft")), (DRAFT_SECONDS / seconds).max(1e-3))
            }
            _ => (full, 1.0),
        };
        let run = async |inputs| {
            let context = Context { gpu: &self.gpu, job, inputs, settings: &layer.params, effort };
            let work = async {
                job.progress(layer.analysis.title, 0.0)?;
                (layer.analysis.run)(&context).await
            };
            let timed = self.gpu.time(work).await?;
            if effort == 1.0 {
                self.seconds.borrow_mut().insert(layer.id.clone(), timed.1);
            }
            let mut computed =
                Computed::new(timed, context.inputs.into_iter().map(|(_, input)| input).collect(), effort);
            if let Some(conclude) = layer.analysis.conclude {
                let mut verdict = self.verify(layer, &computed, job).await?;
                conclude(&mut computed.outcome, &mut verdict)?;
                computed.verdict = verdict.into();
            }
            Ok(computed)
        };
        let result = match inputs {
            Ok(inputs) => self.cached(key, run(inputs)).await,
            Err(error) => Err(error),
        };
        Node { id: layer.id.clone(), key, result }
    }

    /// Has a sample of a layer's result recomputed in f64. The verdict stays with the result.
    pub async fn verify(&self, layer: &Layer, computed: &Computed, job: &Job) -> Result<Verdict> {
        if let Some(verdict) = computed.verdict.get() {
            return Ok(verdict.clone());
        }
        let (sample, mut inputs) = (computed.outcome.sample(&self.gpu, job).await?, Vec::new());
        for input in &computed.inputs {
            inputs.push(self.parcel(input, job).await?);
        }
        job.progress("Verifying", 0.0)?;
        let (analysis, settings) = (layer.analysis.name.to_owned(), computed.effective(&layer.params));
        let centres = computed.inputs.iter().filter_map(Resident::centre).collect();
        let verdict = self.backend.verify(Question { analysis, inputs, centres, settings, sample }).await?;
        Ok(computed.verdict.get_or_init(|| verdict).clone())
    }

    /// Verifies the layers that ask for it, or all that can be.
    #[cfg(not(target_arch = "wasm32"))]
    pub async fn verify_layers(&self, scene: &Scene, evaluation: &Evaluation, all: bool, job: &Job) -> Result<()> {
        use crate::error::At;
        for layer in scene.layers.iter().filter(|layer| (layer.verify || all) && layer.analysis.verify.is_some()) {
            if let Some(computed) = evaluation.computed(&layer.id) {
                self.verify(layer, computed, job).await.at(&layer.id)?;
            }
        }
        Ok(())
    }

    pub async fn parcel(&self, resident: &Resident, job: &Job) -> Result<Parcel> {
        let supply = resident.feed().and_then(|feed| (&**feed as &dyn Any).downcast_ref::<Supply>());
        match (resident, supply.map(|supply| supply.order.clone())) {
            (Resident::Geometry(geometry), Some(order)) if geometry.lineage.is_some() => {
                Ok(Parcel::Source(order, Some(geometry.amendment(&self.gpu, job).await?)))
            }
            (_, Some(order)) => Ok(Parcel::Source(order, None)),
            (Resident::Geometry(geometry), None) => geometry.download(&self.gpu, job).await.map(Parcel::Whole),
            (Resident::Field(field), None) => field.source().await.map(Parcel::Whole),
        }
    }
}
