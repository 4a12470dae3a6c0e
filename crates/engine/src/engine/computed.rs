//! The result of one source or layer, with its settings and its summary.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use serde_json::json;

use super::facts::{LEVEL_OF_DETAIL, is_region};
use super::prepared::{ConvertedCopy, ReconciledInputs};
use crate::analysis::{Fact, Outcome, Verdict};
use crate::resident::Resident;
use crate::scene::Layer;
use octant_data::settings::{Settings, Spec, object};
use octant_data::{Bounds, Frame, Kind, TrueShape, grouped};

pub struct Computed {
    pub outcome: Outcome,
    pub seconds: f64,
    /// A layer's inputs, in their common frame.
    pub frames: ReconciledInputs,
    /// The layer's settings in true shape, with the automatic values filled in. Verify uses these settings.
    pub working_settings: Settings,
    pub copies: RefCell<Vec<ConvertedCopy>>,
    pub verdict: OnceCell<Verdict>,
    pub outputs: Vec<(&'static str, Rc<Computed>)>,
}

impl Computed {
    /// Wraps the outcome of a run. `effort` is below 1 for a draft.
    pub(super) fn new(mut outcome: Outcome, seconds: f64, frames: ReconciledInputs, effort: f64) -> Self {
        if effort < 1.0 {
            outcome.warnings.insert(0, "this is a coarse preview while you drag".into());
        }
        let output = |(name, outcome)| (name, Rc::new(Self::new(outcome, seconds, frames.clone(), 1.0)));
        let outputs = std::mem::take(&mut outcome.outputs).into_iter().map(output).collect();
        Self {
            outcome,
            seconds,
            frames,
            working_settings: Settings::new(),
            verdict: OnceCell::new(),
            outputs,
            copies: RefCell::default(),
        }
    }

    /// Says which points were read, if this source, or a source of this layer, is only a level of detail.
    pub fn level_of_detail(&self) -> Option<&Fact> {
        self.outcome.facts.iter().find(|fact| fact.key == LEVEL_OF_DETAIL)
    }

    pub fn is_source(&self) -> bool {
        self.frames.inputs.is_empty()
    }

    /// The frame and the unit in which the layer's settings and figures are given.
    pub fn shape(&self) -> &TrueShape {
        if self.is_source() { &self.outcome.result.presentation().true_shape } else { &self.frames.shape }
    }

    /// Returns `params` with the automatic values filled in.
    pub fn effective(&self, params: &Settings) -> Settings {
        self.outcome.automatic.clone().into_iter().chain(params.clone()).collect()
    }

    /// Returns every setting of a layer, and the facts that the settings' conditions test.
    pub fn values(&self, layer: &Layer, specs: &[Spec]) -> Settings {
        let defaults = specs.iter().map(|spec| (spec.key.to_owned(), spec.default.clone()));
        defaults.chain(self.effective(&layer.params)).chain(layer.input_facts()).collect()
    }

    /// Returns this GPU's values for the automatic settings that depend on the GPU.
    pub fn sized_by_gpu(&self, layer: &Layer) -> Settings {
        let mut specs = (layer.analysis.specs)();
        if specs.iter().all(|spec| !spec.is_sized_by_gpu) {
            return Settings::new();
        }
        let values = self.values(layer, &specs);
        let value_of = |key: &str| values.get(key).cloned().unwrap_or_default();
        specs.retain(|spec| {
            spec.is_sized_by_gpu && !layer.params.contains_key(spec.key) && spec.unmet(value_of).is_none()
        });
        specs
            .iter()
            .filter_map(|spec| Some((spec.key.to_owned(), self.outcome.automatic.get(spec.key)?.clone())))
            .collect()
    }

    /// Returns the values that the sender of a link had for the GPU-dependent settings, where they differ from this
    /// GPU's values.
    pub fn senders_settings(&self, layer: &Layer) -> Settings {
        let own = self.sized_by_gpu(layer);
        layer.sender.clone().into_iter().filter(|(key, value)| own.get(key).is_some_and(|own| own != value)).collect()
    }

    /// Returns warnings about parameters that have no effect, and about automatic parameters that differ from the
    /// sender's. The page shows both in its panel, but the user of a command or a script would not notice them.
    pub fn remarks_on_params(&self, layer: &Layer) -> Vec<String> {
        let specs = (layer.analysis.specs)();
        let values = self.values(layer, &specs);
        let warning = |spec: &Spec| {
            let (key, wanted) = spec.unmet(|key| values.get(key).cloned().unwrap_or_default())?;
            let when = match key.strip_prefix('$') {
                Some(input) if layer.input(input).is_some() => format!("when {input} are given"),
                Some(_) => "on this input".to_owned(),
                None => format!("unless {key} is {}", wanted.join(" or ")),
            };
            Some(format!("{} has no effect {when}", spec.key))
        };
        let ineffective = specs.iter().filter(|spec| layer.params.contains_key(spec.key)).filter_map(warning);
        let differing = self.senders_settings(layer).into_iter().map(|(key, senders)| {
            format!(
                "{key} is {} on this GPU, and was {senders} for the sender; set it to get the sender's numbers",
                values[&key]
            )
        });
        ineffective.chain(differing).collect()
    }

    pub fn summary(&self, layer: Option<&Layer>) -> Settings {
        let mut warnings = self.outcome.warnings.clone();
        warnings.extend(layer.into_iter().flat_map(|layer| self.remarks_on_params(layer)));
        let mut summary = object(json!({ "seconds": self.seconds, "warnings": warnings }));
        summary.extend(Fact::figures(&self.outcome.facts));
        if let [Some(length), Some(area), Some(volume)] = [1, 2, 3].map(|power| self.shape().symbol(power)) {
            summary.insert("units".into(), json!({ "length": length, "area": area, "volume": volume }));
        }
        if let Some(verdict) = self.verdict.get() {
            summary.insert("verify".into(), verdict.summary().into());
        }
        summary
    }
}

/// An input of a layer, before any conversion.
pub struct LayerInput {
    pub input: &'static str,
    /// The display name of the source or layer that supplies the input.
    pub name: String,
    pub computed: Rc<Computed>,
}

impl LayerInput {
    pub fn resident(&self) -> &Resident {
        &self.computed.outcome.result
    }

    pub fn frame(&self) -> &Frame {
        &self.resident().presentation().true_shape.frame
    }

    /// Returns `None` for a raster or a plan, which cannot be moved.
    pub fn movable_bounds(&self) -> Option<Bounds> {
        let can_move = matches!(self.resident().kind(), Kind::Points | Kind::Table | Kind::Lines | Kind::Mesh);
        self.resident().bounds().filter(|_| can_move)
    }

    /// Whether the input is measured finely enough for an error of one metre to matter.
    pub fn is_survey(&self) -> bool {
        matches!(self.resident().kind(), Kind::Points | Kind::Mesh) && !self.resident().presentation().is_2d
    }
}

/// Adds to a layer's outcome, and to its extra outputs, what they must say about the points that the inputs lacked.
pub(super) fn note_missing_points(outcome: &mut Outcome, inputs: &[LayerInput]) {
    if inputs.iter().any(|input| is_region(&input.computed.outcome.automatic)) {
        // The points that lie far from the region were never read, so they cannot be counted.
        outcome.facts.retain(|fact| fact.key != "removed");
        for fact in outcome.facts.iter_mut().filter(|fact| fact.key == "kept") {
            fact.text = grouped(fact.value.as_u64().unwrap_or(0));
        }
    }
    let mut details = Vec::new();
    for input in inputs {
        let Some(detail) = input.computed.level_of_detail() else { continue };
        outcome.warnings.push(format!("it saw only a level of detail of {}: {}", input.name, detail.text));
        details.push(detail.clone());
    }
    outcome.facts.extend(details.into_iter().next());
    outcome.outputs.iter_mut().for_each(|(_, output)| note_missing_points(output, inputs));
}
