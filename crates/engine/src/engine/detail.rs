//! Scans that exceed the budget of points. Such a source is only a level of detail. A layer that keeps only a
//! region of it reads that region again, at full density.

use std::rc::Rc;

use glam::DVec3;

use super::computed::{Computed, LayerInput};
use super::evaluation::{Evaluation, Node};
use super::prepared::ReconciledInputs;
use super::{Quality, Session, key};
use crate::analysis::Outcome;
use crate::resident::{Geometry, Resident};
use crate::scene::{Layer, Origin, Scene, SourceSpec};
use octant_data::error::Result;
use octant_formats::{Region, ScanRequest};
use octant_gpu::{Gpu, Job};

impl Computed {
    fn vertex_count(&self) -> usize {
        if let Resident::Geometry(geometry) = &self.outcome.result { geometry.vertex_count() } else { 0 }
    }
}

/// Other points of a scan, with the bounds and the presentation of its level of detail, so that neither the camera nor
/// an automatic setting changes.
pub(super) fn in_place_of(points: &Resident, overview: &Resident) -> Resident {
    let (Resident::Geometry(own), Resident::Geometry(overview)) = (points, overview) else { return points.clone() };
    Resident::from(Geometry {
        presentation: overview.presentation.clone(),
        bounds: overview.bounds,
        bulk: overview.bulk,
        main_attribute: overview.main_attribute,
        ..Geometry::clone(own)
    })
}

/// The region, in the source's coordinates, outside which the layer ignores its first input.
fn region_of(layer: &Layer, coarse: &Computed) -> Option<Region> {
    let slabs = (layer.analysis.region)(&coarse.working_settings)?;
    let scale = coarse.frames.scale.unwrap_or(DVec3::ONE);
    Some(Region(slabs.into_iter().map(|(normal, limits)| (normal * scale, limits)).collect()))
}

impl Session {
    /// How many points of one scan the page asks this GPU to hold. A browser does not tell how much memory a GPU has.
    pub fn point_budget_of(gpu: &Gpu) -> u64 {
        gpu.sized([25_000_000, 25_000_000, 120_000_000])
    }

    /// The spec under which the backend holds a source.
    pub fn within_budget(&self, spec: &SourceSpec) -> SourceSpec {
        let mut spec = spec.clone();
        spec.scan.budget = self.point_budget.filter(|_| matches!(spec.origin, Origin::File { .. }));
        spec
    }

    /// Runs a layer again on its region of a source that is only a level of detail. `None` if the `coarse` result stands.
    /// The spec of the region is added to `source_specs`.
    #[allow(clippy::too_many_arguments, reason = "they are the state of one evaluation")]
    pub(super) async fn at_full_density(
        &self,
        scene: &Scene,
        layer: &Layer,
        coarse: &Node,
        before: &Evaluation,
        job: &Job,
        quality: Quality,
        source_specs: &mut Vec<SourceSpec>,
    ) -> Option<Node> {
        let result = coarse.result.as_ref().ok()?;
        result.level_of_detail()?;
        let input = layer.analysis.inputs.first()?.name;
        let source = scene.source(layer.input(input)?)?;
        let overview = before.computed(&source.id)?;
        let region = region_of(layer, result)?;
        let has_room = source.spec.read.contains_key("max_points")
            || 2 * result.vertex_count() as u64 <= ScanRequest::MAX_REGION_POINTS;
        if !has_room || region.encloses(overview.outcome.result.bounds()?) {
            return None;
        }
        let spec = SourceSpec { scan: ScanRequest { region, ..ScanRequest::default() }, ..source.spec.clone() };
        // While the region is dragged, the level of detail is its preview.
        if quality == Quality::Draft && !self.results.borrow().contains_key(&key(&spec)) {
            return None;
        }
        source_specs.push(spec.clone());
        let read = self.source(&spec, job).await;
        if read.as_ref().is_ok_and(|read| read.vertex_count() == 0) {
            return None;
        }
        let inputs: Result<Vec<LayerInput>> = read.map(|read| {
            let Outcome { result, facts, automatic, .. } = &read.outcome;
            let points = in_place_of(result, &overview.outcome.result);
            let outcome = Outcome { facts: facts.clone(), automatic: automatic.clone(), ..Outcome::of(points) };
            let computed = Rc::new(Computed::new(outcome, read.seconds, ReconciledInputs::default(), 1.0));
            vec![LayerInput { input, name: scene.name(&source.id), computed }]
        });
        // The layer's cache key comes from the keys of its inputs.
        let mut keys = Evaluation::default();
        keys.nodes.push(Node { id: source.id.clone(), key: key(&spec), result: Ok(overview.clone()) });
        // The settings that chose the region must also be the settings that are applied to it.
        let mut fixed = Layer { params: result.effective(&layer.params), ..layer.clone() };
        fixed.params.retain(|key, _| !key.starts_with('$'));
        let fine = self.layer(&fixed, inputs, &keys, job, quality).await;
        let is_worse =
            |fine: &Rc<Computed>| fine.level_of_detail().is_some() && fine.vertex_count() < result.vertex_count();
        (!fine.result.as_ref().is_ok_and(is_worse)).then_some(fine)
    }
}
