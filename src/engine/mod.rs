//! Evaluates a scene. A result is filed under a hash of all that it depends on, so only what is stale runs again.

mod evaluation;
mod facts;
#[cfg(test)]
mod tests;
mod workshop;

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

pub use evaluation::{Computed, Evaluation, Node};
pub use workshop::{Backend, Opened, Order, Question, Workshop};

use self::workshop::Supply;

use crate::analysis::{Context, Input, Outcome, Verdict};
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
        for layer in &scene.layers {
            let node = self.layer(scene, layer, &evaluation, job, quality).await;
            evaluation.nodes.push(node);
        }
        if !job.is_cancelled() {
            self.results.borrow_mut().retain(|key, _| evaluation.nodes.iter().any(|node| node.key == *key));
            self.seconds.borrow_mut().retain(|id, _| scene.layer(id).is_some());
            self.backend.keep_only(scene.sources.iter().map(|source| source.recipe.clone()).collect());
        }
        evaluation
    }

    /// Lets the failures that `matching` picks be tried again.
    pub fn forget_failures(&self, matching: impl Fn(&Error) -> bool) {
        self.results.borrow_mut().retain(|_, result| !result.as_ref().is_err_and(&matching));
    }

    async fn cached(
        &self,
        key: u64,
        compute: impl Future<Output = Result<(Outcome, f64)>>,
        effort: f64,
    ) -> Result<Rc<Computed>> {
        if let Some(known) = self.results.borrow().get(&key) {
            return known.clone();
        }
        let result = compute.await.map(|(outcome, seconds)| Rc::new(Computed::new(outcome, seconds, effort)));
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
            Ok(Outcome { result, facts, warnings, automatic: [("$reads".into(), reads.into())].into_iter().collect() })
        };
        self.cached(key(recipe), self.gpu.time(open), 1.0).await
    }

    async fn layer(&self, scene: &Scene, layer: &Layer, before: &Evaluation, job: &Job, quality: Quality) -> Node {
        let inputs: Vec<_> =
            layer.inputs.iter().map(|(name, id)| (name, before.node(id).map(|node| node.key))).collect();
        let full = key((layer.analysis.name, serde_json::to_string(&layer.params).ok(), inputs));
        let is_known = self.results.borrow().contains_key(&full);
        let slow = self.seconds.borrow().get(&layer.id).copied().filter(|seconds| *seconds > 2.0 * DRAFT_SECONDS);
        let (key, effort) = match slow {
            Some(seconds) if quality == Quality::Draft && !is_known => {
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
            Ok(timed)
        };
        let given = layer.analysis.inputs.iter().filter_map(|input| Some((input, layer.input(input.name)?)));
        let result = match given.map(|(input, id)| resolve(input, &scene.name(id), before.computed(id))).collect() {
            Ok(inputs) => self.cached(key, run(inputs), effort).await,
            Err(error) => Err(error),
        };
        Node { id: layer.id.clone(), key, result }
    }

    /// Has a sample of a layer's result recomputed in f64. The verdict stays with the result.
    pub async fn verify(&self, scene: &Scene, layer: &Layer, computed: &Computed, job: &Job) -> Result<Verdict> {
        if let Some(verdict) = computed.verdict.get() {
            return Ok(verdict.clone());
        }
        let source = layer.inputs.first().and_then(|(_, id)| scene.source(id));
        let (Resident::Geometry(geometry), Some(source)) = (&computed.outcome.result, source) else {
            refuse!("only geometry that is computed from a source can be verified");
        };
        let sample = geometry.sample(&self.gpu, job).await?;
        job.progress("Verifying", 0.0)?;
        let (analysis, settings) = (layer.analysis.name.to_owned(), computed.effective(&layer.params));
        let verdict =
            self.backend.verify(Question { analysis, input: source.recipe.clone(), settings, sample }).await?;
        Ok(computed.verdict.get_or_init(|| verdict).clone())
    }
}

fn resolve(input: &Input, name: &str, computed: Option<&Rc<Computed>>) -> Result<(&'static str, Resident)> {
    let waiting = || Error::new(ErrorKind::Blocked, format!("waiting for {name}"));
    let resident = &computed.ok_or_else(waiting)?.outcome.result;
    if !input.kinds.contains(&resident.kind()) {
        let kinds: Vec<&str> = input.kinds.iter().map(|kind| kind.name()).collect();
        refuse!("{}: expected {}, but {name} holds {}", input.name, kinds.join(" or "), resident.kind().name());
    }
    Ok((input.name, resident.clone()))
}
