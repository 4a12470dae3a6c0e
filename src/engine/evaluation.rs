//! What came of a scene, and what can be made of that: a summary, a picture, a dataset to save.

use std::cell::OnceCell;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::analysis::{Fact, Illustration, Outcome, Verdict};
use crate::data::Kind;
use crate::data::settings::{Declared, Settings, object};
use crate::error::Result;
use crate::gpu::{Gpu, Job};
use crate::render::{Display, Drawable, Item};
use crate::resident::Resident;
use crate::scene::{Layer, Scene};

pub struct Computed {
    pub outcome: Outcome,
    pub seconds: f64,
    /// What a layer was computed from.
    pub inputs: Vec<Resident>,
    pub verdict: OnceCell<Verdict>,
}

#[derive(Clone)]
pub struct Node {
    pub id: String,
    pub key: u64,
    pub result: Result<Rc<Computed>>,
}

/// Sources, then layers, as in the scene.
#[derive(Clone, Default)]
pub struct Evaluation {
    pub nodes: Vec<Node>,
}

impl Computed {
    pub(super) fn new((mut outcome, seconds): (Outcome, f64), inputs: Vec<Resident>, effort: f64) -> Self {
        if effort < 1.0 {
            outcome.warnings.insert(0, "this is a coarse preview while you drag".into());
        }
        Self { outcome, seconds, inputs, verdict: OnceCell::new() }
    }

    /// `params` with the automatic ones filled in.
    pub fn effective(&self, params: &Settings) -> Settings {
        self.outcome.automatic.clone().into_iter().chain(params.clone()).collect()
    }

    fn summary(&self) -> Settings {
        let numbers =
            |facts: &[Fact]| facts.iter().map(|fact| (fact.key.clone(), fact.value.clone())).collect::<Settings>();
        let mut summary = object(json!({ "seconds": self.seconds, "warnings": self.outcome.warnings }));
        summary.extend(numbers(&self.outcome.facts));
        if let Some(verdict) = self.verdict.get() {
            let mut figures = object(json!({ "passed": verdict.passed }));
            figures.extend(numbers(&verdict.facts));
            summary.insert("verify".into(), figures.into());
        }
        summary
    }
}

impl Evaluation {
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.id == id)
    }

    pub fn computed(&self, id: &str) -> Option<&Rc<Computed>> {
        self.node(id)?.result.as_ref().ok()
    }

    /// The first failure, which is never one that merely follows from another.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn check(&self, scene: &Scene) -> Result<()> {
        match self.nodes.iter().find_map(|node| Some((&node.id, node.result.clone().err()?))) {
            Some((id, error)) if scene.layer(id).is_some() => Err(error.at(format!("layer \"{id}\""))),
            // A source's errors name its file.
            Some((_, error)) => Err(error),
            None => Ok(()),
        }
    }

    pub fn summary(&self, scene: &Scene) -> Value {
        let entries = |of_layers: bool| {
            let nodes = self.nodes.iter().filter(|node| scene.layer(&node.id).is_some() == of_layers);
            let entry = |node: &Node| match &node.result {
                Ok(computed) => computed.summary().into(),
                Err(error) => json!({ "error": error.message }),
            };
            nodes.map(|node| (node.id.clone(), entry(node))).collect::<Value>()
        };
        json!({ "sources": entries(false), "layers": entries(true) })
    }

    /// Everything that is visible and did not fail, ready to draw.
    pub async fn drawables(&self, scene: &Scene, gpu: &Gpu, job: &Job) -> Result<Vec<Drawable>> {
        let is_surface = |layer: &Layer| {
            self.computed(&layer.id).is_some_and(|computed| computed.outcome.result.kind() == Kind::Mesh)
        };
        let beside_surface =
            scene.layers.iter().any(|layer| is_surface(layer) && !layer.display.contains_key("visible"));
        let mut drawables = Vec::new();
        for Node { id, result, .. } in &self.nodes {
            let (Ok(computed), Some(display)) = (result, scene.display(id)) else { continue };
            let verdict = computed.verdict.get().filter(|_| scene.layer(id).is_some_and(|layer| layer.verify));
            let item = Item {
                id: id.clone(),
                name: scene.name(id),
                resident: computed.outcome.result.clone(),
                display: Display::read(display)?,
                beside_surface,
                is_pickable: true,
                in_use: scene.is_in_use(id),
                note: verdict.map(|verdict| verdict.headline.clone()).or(computed.outcome.note.clone()),
            };
            if !item.display.visible {
                continue;
            }
            drawables.push(Drawable::prepare(gpu, job, item.clone()).await?);
            for Illustration { name, note, resident, display } in &computed.outcome.illustrations {
                let (name, resident, display) = (name.clone(), resident.clone(), Display::read(display)?);
                let (id, is_pickable) = (format!("{id}/{name}"), resident.kind() != Kind::Lines);
                let item = Item { id, name, resident, display, is_pickable, note: note.clone(), ..item.clone() };
                drawables.push(Drawable::prepare(gpu, job, item).await?);
            }
        }
        Ok(drawables)
    }
}
