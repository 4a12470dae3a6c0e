//! Evaluates a scene of local steps, some of whose sources are scans that stay in their files.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use glam::DVec3;

use super::placed::PlacedScan;
use super::scan::Scan;
use super::step_context::{StepContext, StepOutcome};
use super::steps;
use super::workspace::Workspace;
use crate::analysis::{Context, Outcome};
use crate::engine::computed::LayerInput;
use crate::engine::computed::note_missing_points;
use crate::engine::facts::{facts, level_of_detail};
use crate::engine::frames::choose_frame;
use crate::engine::prepared::{PreparedInput, ReconciledInputs};
use crate::engine::{Computed, Evaluation, Node, Session};
use crate::resident::Resident;
use crate::scene::{Layer, OpenedSource, Scene, Source};
use octant_data::Conversion;
use octant_data::error::{At, Result, refuse};
use octant_gpu::Job;

#[derive(Default)]
pub struct TiledResults {
    /// The facts and warnings of every source and layer. In place of a scan, it holds a geometry with no vertices.
    pub evaluation: Evaluation,
    /// The points of the scans and of the layers, by id.
    pub scans: HashMap<String, Scan>,
    /// The scans that have been surveyed in their own frame, by id.
    surveyed: HashMap<String, PlacedScan>,
}

/// Refuses a scene that cannot be computed tile by tile, as far as its settings show that.
pub fn require_local(scene: &Scene) -> Result<()> {
    scene.layers.iter().try_for_each(steps::require_local)
}

impl Session {
    /// `sources` has, by id, the large sources and every source that is a layer's first input. Other sources are
    /// uploaded whole.
    pub async fn compute_in_tiles(
        &self,
        scene: &Scene,
        sources: &HashMap<String, OpenedSource>,
        workspace: &Workspace,
        job: &Job,
    ) -> Result<TiledResults> {
        require_local(scene)?;
        let workspace = &workspace.fitted_to(&self.gpu);
        let mut results = TiledResults::default();
        for source in &scene.sources {
            let computed = match sources.get(&source.id) {
                Some(scan) => {
                    let surveyed = self.survey_source(source, scan, workspace, job, &mut results).await;
                    Rc::new(surveyed.at(source.spec.origin.name())?)
                }
                None => self.source(&source.spec, job).await?,
            };
            results.evaluation.nodes.push(Node { id: source.id.clone(), key: 0, result: Ok(computed) });
        }
        for layer in &scene.layers {
            let computed = self.run_in_tiles(scene, layer, workspace, job, &mut results).await;
            let computed = computed.at(format!("layer \"{}\"", layer.id))?;
            results.evaluation.nodes.push(Node { id: layer.id.clone(), key: 0, result: Ok(Rc::new(computed)) });
        }
        Ok(results)
    }

    async fn survey_source(
        &self,
        Source { id, spec, .. }: &Source,
        source: &OpenedSource,
        workspace: &Workspace,
        job: &Job,
        results: &mut TiledResults,
    ) -> Result<Computed> {
        let start = Instant::now();
        let scan = Scan::for_many_passes(source.data.clone(), source.bounds_of_unread_points(spec), workspace)?;
        results.scans.insert(id.clone(), scan);
        let stand_in = self.placed(id, None, job, results).await?.stand_in(&self.gpu)?;
        let mut facts = facts(&source.data, &stand_in.presentation);
        facts.extend(source.scan.as_ref().and_then(level_of_detail));
        let outcome = Outcome { facts, warnings: source.warnings.clone(), ..Outcome::of(Resident::Geometry(stand_in)) };
        Ok(Computed::new(outcome, start.elapsed().as_secs_f64(), ReconciledInputs::default(), 1.0))
    }

    /// The scan `id`, converted but not yet scaled.
    async fn placed(
        &self,
        id: &str,
        conversion: Option<&Conversion>,
        job: &Job,
        results: &mut TiledResults,
    ) -> Result<PlacedScan> {
        if let Some(known) = results.surveyed.get(id).filter(|_| conversion.is_none()) {
            return Ok(known.clone());
        }
        let placed = PlacedScan::new(&self.gpu, job, &results.scans[id], conversion).await?;
        if conversion.is_none() {
            results.surveyed.insert(id.to_owned(), placed.clone());
        }
        Ok(placed)
    }

    /// A layer's inputs, with a stand-in for each scan.
    async fn inputs_in_tiles(
        &self,
        scene: &Scene,
        layer: &Layer,
        job: &Job,
        results: &mut TiledResults,
    ) -> Result<Vec<LayerInput>> {
        let mut inputs = Vec::new();
        for &(input, ref id) in &layer.inputs {
            if results.scans.contains_key(id) {
                let stand_in = self.placed(id, None, job, results).await?.stand_in(&self.gpu)?;
                let facts = results.evaluation.computed(id).map_or(Vec::new(), |known| known.outcome.facts.clone());
                let outcome = Outcome { facts, ..Outcome::of(Resident::Geometry(stand_in)) };
                let computed = Computed::new(outcome, 0.0, ReconciledInputs::default(), 1.0);
                inputs.push(LayerInput { input, name: scene.name(id), computed: Rc::new(computed) });
            } else {
                let alone = Layer { inputs: vec![(input, id.clone())], ..layer.clone() };
                inputs.extend(self.inputs(scene, &alone, &results.evaluation, job, &mut Vec::new()).await?);
            }
        }
        Ok(inputs)
    }

    async fn run_in_tiles(
        &self,
        scene: &Scene,
        layer: &Layer,
        workspace: &Workspace,
        job: &Job,
        results: &mut TiledResults,
    ) -> Result<Computed> {
        let gpu = &self.gpu;
        let start = Instant::now();
        let inputs = self.inputs_in_tiles(scene, layer, job, results).await?;
        let Some(leading) = inputs.first() else { refuse!("points: it has no input") };
        let (mut frames, conversions) = choose_frame(layer.analysis, leading, &inputs)?;
        let scale = frames.scale.unwrap_or(DVec3::ONE);
        let mut scans = Vec::new();
        for ((given, (_, id)), conversion) in inputs.iter().zip(&layer.inputs).zip(conversions) {
            let [converted, working] = if results.scans.contains_key(id) {
                let mut placed = self.placed(id, conversion.as_ref(), job, results).await.at(&given.name)?;
                let converted = placed.stand_in(gpu)?;
                placed.scale = scale;
                let working = placed.stand_in(gpu)?;
                scans.push(placed);
                [converted, working].map(Resident::Geometry)
            } else {
                self.prepare(&given.computed, conversion, scale, job).await.at(&given.name)?
            };
            frames.inputs.push(PreparedInput {
                input: given.input,
                stored: given.resident().clone(),
                converted,
                working,
            });
        }
        let Some(points) = scans.first().filter(|points| points.present > 0) else {
            refuse!("points: there are no points");
        };
        let whole = Context {
            gpu,
            job: &job.silent(),
            inputs: frames.inputs.iter().map(|input| (input.input, input.working.clone())).collect(),
            stored: &[],
            shape: &frames.shape,
            settings: &frames.shape.settings_in(&(layer.analysis.specs)(), &layer.params)?,
            effort: 1.0,
        };
        let context = StepContext { analysis: layer.analysis, whole, job, workspace, points, second: scans.get(1) };
        let StepOutcome { results: rows, mut facts, mut warnings, automatic } = steps::run(&context).await?;
        drop(context);
        results.scans.insert(layer.id.clone(), points.scan.followed_by(rows));
        facts.extend_from_slice(&frames.facts);
        warnings.extend_from_slice(&frames.warnings);
        let mut outcome = Outcome { facts, warnings, automatic, ..Outcome::of(leading.resident().clone()) };
        note_missing_points(&mut outcome, &inputs);
        Ok(Computed::new(outcome, start.elapsed().as_secs_f64(), frames, 1.0))
    }
}
