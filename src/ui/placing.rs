//! Decides what a dropped file is for. Where that could be several things, the user is asked.

use leptos::prelude::*;
use serde_json::Value;

use super::app::{Change, Dialog, app};
use super::report::Report;
use super::wiring;
use crate::analysis::{self, Input};
use crate::data::Kind;
use crate::error::Result;
use crate::scene::{Layer, Recipe, Scene, Section};

/// The name of every table that is pasted, so two that have it need not be versions of one.
pub const PASTED: &str = "pasted.tsv";

/// A file that has been read, and is not in the scene yet.
#[derive(Clone, PartialEq)]
pub struct Arrival {
    pub recipe: Recipe,
    pub report: Report,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    /// It takes the place of this source.
    Replacement(String),
    /// It becomes an input of a layer. With `replaces`, the rows of that setting are dropped.
    Input {
        layer: String,
        input: &'static str,
        replaces: Option<&'static str>,
    },
    /// It is a scan of this mesh, and is compared with it.
    ScanOf(String),
    /// It becomes a source that nothing uses yet.
    Source,
    NewScene,
}

/// A role, and the words on its button.
pub type Choice = (Role, String);

impl Arrival {
    pub fn name(&self) -> &str {
        self.recipe.origin.name()
    }

    /// Puts it in the scene, or asks what it is for.
    pub fn place(self) -> Result<()> {
        let scene = app().scene.get_untracked();
        let (question, choices) = match self.choices_while_waiting(&scene) {
            Some(asked) => asked,
            None => (format!("What is {} for?", self.name()), self.choices(&scene)),
        };
        match &choices[..] {
            [(role, _)] => self.take(role),
            _ => {
                app().dialog.set(Some(Dialog::Role { question, choices, arrival: Box::new(self) }));
                Ok(())
            }
        }
    }

    /// A scene that lacks a file would otherwise take in any other, and lose its camera.
    fn choices_while_waiting(&self, scene: &Scene) -> Option<(String, Vec<Choice>)> {
        let lacks_its_file =
            |recipe: &Recipe| recipe.origin.files().first().is_some_and(|file| app().worker.lacks(file));
        let waiting: Vec<_> = scene.sources.iter().filter(|source| lacks_its_file(&source.recipe)).collect();
        let names: Vec<String> = waiting.iter().map(|source| scene.name(&source.id)).collect();
        let question =
            format!("This scene is waiting for {}, and {} is another file.", names.join(" and "), self.name());
        let stand_ins = (waiting.iter().zip(&names))
            .map(|(source, name)| (Role::Replacement(source.id.clone()), format!("Use it in place of {name}")));
        let choices = stand_ins.chain([(Role::NewScene, "Open it in a new scene".into())]).collect();
        (!waiting.is_empty()).then_some((question, choices))
    }

    fn choices(&self, scene: &Scene) -> Vec<Choice> {
        let by_itself = (Role::Source, "Open it by itself".to_owned());
        let replacement = |id: &str| (Role::Replacement(id.to_owned()), format!("Replace {}", scene.name(id)));
        let namesake = scene.sources.iter().rfind(|source| {
            self.name() != PASTED
                && scene.name(&source.id) == self.name()
                && wiring::kind_of(&source.id) == self.report.kind
        });
        // A table that a layer uses and that is dropped again has been corrected. Two scans may well share a name.
        if let Some(source) =
            namesake.filter(|source| self.report.kind == Some(Kind::Table) && scene.is_in_use(&source.id))
        {
            return vec![replacement(&source.id)];
        }
        let selected = app().selected.get_untracked().unwrap_or_default();
        if scene.source(&selected).is_some() && wiring::is_scan_of(&self.report, &selected) {
            return vec![(Role::ScanOf(selected), String::new())];
        }
        let mut choices = Vec::from_iter(namesake.map(|source| replacement(&source.id)));
        let takes_it = |input: &&Input| matches!(self.report.kind, Some(kind @ (Kind::Points | Kind::Table)) if input.kinds.contains(&kind));
        let has_room = |layer: &&Layer| layer.analysis.inputs.iter().filter(takes_it).any(|input| input.optional);
        if let Some(layer) = scene.layer(&selected).filter(has_room) {
            let inputs: Vec<&Input> = layer.analysis.inputs.iter().filter(takes_it).collect();
            // A layer on a field, a map or a mesh that has no points yet is waiting for these.
            let is_awaited = layer.input(inputs[0].name).is_none() && own_rows(layer, inputs[0]).is_none();
            if is_awaited && choices.is_empty() {
                return input_choices(scene, layer, inputs[0]);
            }
            for choice in inputs.into_iter().flat_map(|input| input_choices(scene, layer, input)) {
                choices.extend((!choices.contains(&choice)).then_some(choice));
            }
        }
        choices.push(by_itself);
        choices
    }

    pub fn take(&self, role: &Role) -> Result<()> {
        let app = app();
        if *role == Role::NewScene {
            app.replace(Scene::default());
        }
        let (source, layer) = app.edit(Change::Done, |scene| self.enter(scene, role))?;
        match (role, &layer) {
            (Role::Replacement(_), _) => app.remark(format!("{} has replaced the earlier file.", self.name())),
            (_, Some(layer)) => {
                let layer = app.scene.read_untracked().name(layer);
                app.remark(format!("{layer} now takes its points from {}.", self.name()));
            }
            _ => {}
        }
        app.dialog.set(self.report.unit_doubt().map(|doubt| Dialog::Unit { id: source.clone(), doubt }));
        if !matches!(role, Role::Replacement(_)) {
            app.selected.set(layer.or(Some(source)));
        }
        Ok(())
    }

    /// Returns the id of its source, and of the layer that takes it.
    fn enter(&self, scene: &mut Scene, role: &Role) -> Result<(String, Option<String>)> {
        if let Role::Replacement(id) = role
            && let Some(source) = scene.sources.iter_mut().find(|source| source.id == *id)
        {
            // What was said of how to read the earlier file holds for a new version of it.
            let is_new_version = source.recipe.origin.name() == self.name();
            let earlier = std::mem::replace(&mut source.recipe, self.recipe.clone());
            if is_new_version {
                source.recipe.kind = earlier.kind;
                source.recipe.read = earlier.read.into_iter().chain(self.recipe.read.clone()).collect();
            }
            return Ok((id.clone(), None));
        }
        let id = scene.add_source(self.recipe.clone())?;
        match role {
            Role::Input { layer, input, replaces } => {
                scene.connect(layer, input, Some(&id));
                scene.set(&Section::Params(layer.clone()), replaces.map(|key| (key.to_owned(), Value::Null)))?;
                Ok((id, Some(layer.clone())))
            }
            Role::ScanOf(mesh) => {
                let layer = scene.add_layer(analysis::named("distance")?, &id)?;
                wiring::connect_second(scene, &layer, "to", mesh)?;
                Ok((id, Some(layer)))
            }
            _ => {
                wiring::hide_other_plots(scene, &id, self.report.plot_axes.as_deref());
                scene.camera.clear();
                Ok((id, None))
            }
        }
    }
}

/// The key of the setting whose rows join those of an input, and how many it has, if it has any.
fn own_rows(layer: &Layer, input: &Input) -> Option<(&'static str, usize)> {
    let spec = (layer.analysis.specs)().into_iter().find(|spec| spec.joins == Some(input.name))?;
    Some((spec.key, layer.params.get(spec.key)?.as_array()?.len())).filter(|(_, count)| *count > 0)
}

fn input_choices(scene: &Scene, layer: &Layer, input: &Input) -> Vec<Choice> {
    let role = |replaces| Role::Input { layer: layer.id.clone(), input: input.name, replaces };
    let label = input.label;
    match (layer.input(input.name), own_rows(layer, input)) {
        (Some(from), _) if scene.source(from).is_some() => {
            vec![(Role::Replacement(from.to_owned()), format!("Replace {}", scene.name(from)))]
        }
        (Some(from), _) => vec![(role(None), format!("Use it as {label}, in place of {}", scene.name(from)))],
        (None, Some((key, count))) => vec![
            (role(Some(key)), format!("Use it as {label}, in place of the {count} there")),
            (role(None), format!("Add it to the {label}")),
        ],
        (None, None) => vec![(role(None), format!("Use it as {label}"))],
    }
}
