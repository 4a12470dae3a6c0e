//! The results of evaluating a scene, and the summary and drawables that are derived from them.

use std::any::Any;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::computed::Computed;
use super::loader::SourceFeed;
use crate::analysis::{Backdrop, Illustration, Verdict};
use crate::render::{Display, Drawable, Item};
use crate::resident::{Resident, Shape};
use crate::scene::{Layer, Scene, Source};
use octant_data::Kind;
use octant_data::error::Result;
use octant_data::settings::Declared;
use octant_gpu::{Gpu, Job};

#[derive(Clone)]
pub struct Node {
    pub id: String,
    pub key: u64,
    pub result: Result<Rc<Computed>>,
}

/// An evaluated scene, with one node for each source and then each layer, in scene order. Each layer is followed by its
/// extra outputs.
#[derive(Clone, Default)]
pub struct Evaluation {
    pub nodes: Vec<Node>,
    /// The results that are drawn in a frame other than their own, by id. `Session::align` fills this map.
    pub(super) aligned: HashMap<String, Resident>,
}

impl Evaluation {
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.id == id)
    }

    pub fn computed(&self, id: &str) -> Option<&Rc<Computed>> {
        self.node(id)?.result.as_ref().ok()
    }

    /// The names of the materials of a source's faces. None unless this very source has been read as a mesh.
    pub fn material_names(&self, source: &Source) -> Option<Vec<String>> {
        let Resident::Geometry(geometry) = &self.computed(&source.id)?.outcome.result else { return None };
        let feed = (&**geometry.source.as_ref()? as &dyn Any).downcast_ref::<SourceFeed>()?;
        let is_current = feed.request.spec == source.spec && matches!(geometry.shape, Shape::Mesh { .. });
        is_current.then(|| geometry.shape.materials().iter().map(|material| material.name.clone()).collect())
    }

    /// Returns the first failure. Nodes are in dependency order, so this is a root cause and not a blocked layer.
    pub fn check(&self, scene: &Scene) -> Result<()> {
        match self.nodes.iter().find_map(|node| Some((&node.id, node.result.clone().err()?))) {
            Some((id, error)) if scene.layer(id).is_some() => Err(error.at(format!("layer \"{id}\""))),
            // A source's errors already name its file, so they need no prefix.
            Some((_, error)) => Err(error),
            None => Ok(()),
        }
    }

    /// Returns the computed layers that have no verdict yet and ask for Verify. With `all`, every layer that has a
    /// reference counts as asking.
    pub fn layers_to_verify<'a>(
        &'a self,
        scene: &'a Scene,
        all: bool,
    ) -> impl Iterator<Item = (&'a Layer, &'a Rc<Computed>)> {
        let wanted = scene.layers.iter().filter(move |layer| layer.verify || all && layer.analysis.verify.is_some());
        let computed = wanted.filter_map(|layer| Some((layer, self.computed(&layer.id)?)));
        computed.filter(|(_, computed)| computed.verdict.get().is_none())
    }

    pub fn summary(&self, scene: &Scene) -> Value {
        let entries = |of_layers: bool| {
            let is_listed = |id: &str| if of_layers { scene.layer(id).is_some() } else { scene.source(id).is_some() };
            let nodes = self.nodes.iter().filter(|node| is_listed(&node.id));
            let entry = |node: &Node| match &node.result {
                Ok(computed) => computed.summary(scene.layer(&node.id)).into(),
                Err(error) => json!({ "error": error.message }),
            };
            nodes.map(|node| (node.id.clone(), entry(node))).collect::<Value>()
        };
        json!({ "sources": entries(false), "layers": entries(true) })
    }

    /// Returns how the visible layers want their input `id` to be drawn behind them.
    fn backdrop(&self, scene: &Scene, id: &str) -> Option<Backdrop> {
        scene.layers.iter().filter(|layer| !layer.display.contains_key("visible")).find_map(|layer| {
            let asked = &self.computed(&layer.id)?.outcome.view.backdrops;
            asked.iter().find(|(input, _)| layer.input(input) == Some(id)).map(|(_, backdrop)| *backdrop)
        })
    }

    /// Whether y is up in this source or layer. A 3D result inherits the up axis of its inputs, so that hiding the
    /// inputs does not rotate the view.
    pub(super) fn has_y_up(&self, scene: &Scene, id: &str) -> bool {
        let Some(own) = self.computed(id).map(|computed| computed.outcome.result.presentation()) else { return false };
        let layer = scene.layer(id).filter(|_| !own.is_2d && !own.is_plot);
        own.y_up || layer.is_some_and(|layer| layer.inputs.iter().any(|(_, input)| self.has_y_up(scene, input)))
    }

    /// Prepares every visible result that did not fail for drawing.
    pub async fn drawables(&self, scene: &Scene, gpu: &Gpu, job: &Job) -> Result<Vec<Drawable>> {
        self.drawables_like(&[], scene, gpu, job).await
    }

    /// Like `drawables`, but a result keeps the automatic colour range that it has in `earlier`. During a drag this
    /// keeps the colours steady, and saves two waits for the GPU.
    pub async fn drawables_like(
        &self,
        earlier: &[Drawable],
        scene: &Scene,
        gpu: &Gpu,
        job: &Job,
    ) -> Result<Vec<Drawable>> {
        let range_of = |id: &str| earlier.iter().find(|drawable| drawable.item.id == id)?.value_range.clone();
        let is_surface = |layer: &Layer| {
            self.computed(&layer.id).is_some_and(|computed| computed.outcome.result.kind() == Kind::Mesh)
        };
        let beside_surface =
            scene.layers.iter().any(|layer| is_surface(layer) && !layer.display.contains_key("visible"));
        let is_plot = |layer: &Layer| {
            self.computed(&layer.id).is_some_and(|computed| computed.outcome.result.presentation().is_plot)
        };
        let has_plot = scene.layers.iter().any(|layer| is_plot(layer) && !layer.display.contains_key("visible"));
        let mut drawables = Vec::new();
        for Node { id, result, .. } in &self.nodes {
            let (Ok(computed), Some(display)) = (result, scene.display(id)) else { continue };
            let verdict = computed.verdict.get().filter(|_| scene.layer(id).is_some_and(|layer| layer.verify));
            let backdrop = self.backdrop(scene, id);
            let item = Item {
                id: id.clone(),
                name: scene.name(id),
                resident: self.aligned.get(id).unwrap_or(&computed.outcome.result).clone(),
                display: Display::read(display)?,
                beside_surface,
                is_faint: backdrop == Some(Backdrop::Faint),
                is_illustration: false,
                y_up: self.has_y_up(scene, id),
                held_range: range_of(id),
                labels: computed.outcome.view.labels.clone(),
                in_use: scene.is_in_use(id),
                note: verdict.map(Verdict::legend_note).or(computed.outcome.view.note.clone()),
            };
            // A plot draws its table's rows in its own coordinates, so the table itself is not drawn.
            if !item.display.visible
                || has_plot
                    && item.in_use
                    && item.resident.kind() == Kind::Table
                    && !item.resident.presentation().is_plot
            {
                continue;
            }
            // When a layer redraws its input's points, only the input's illustrations remain, such as an octree's
            // cells.
            if backdrop != Some(Backdrop::Hidden) {
                drawables.push(Drawable::prepare(gpu, job, item.clone()).await?);
            }
            for Illustration { name, note, resident, display } in &computed.outcome.view.illustrations {
                // The preview surfaces of a volume are hidden once a layer uses the volume.
                if item.in_use && (item.resident.kind(), resident.kind()) == (Kind::Field, Kind::Mesh) {
                    continue;
                }
                let display = Display::read(display)?;
                let id = format!("{id}/{name}");
                let item = Item {
                    held_range: range_of(&id),
                    id,
                    name: name.clone(),
                    resident: resident.clone(),
                    display,
                    is_illustration: true,
                    note: note.clone(),
                    labels: Vec::new(),
                    ..item.clone()
                };
                drawables.push(Drawable::prepare(gpu, job, item).await?);
            }
        }
        Ok(drawables)
    }
}
