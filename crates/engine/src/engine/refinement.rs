//! The finer points that the view draws in place of a COPC source's level of detail. They follow the camera, so they are
//! no part of the scene, and no layer sees them.

use super::detail::in_place_of;
use super::evaluation::Evaluation;
use super::facts::can_refine;
use super::view_state::Refinement;
use super::{LoadRequest, Session, key};
use crate::render::{Drawable, Viewpoint};
use crate::scene::{Scene, SourceSpec};
use crate::spatial::part_capacity;
use octant_data::error::Result;
use octant_formats::{NodeChoice, NodeId};
use octant_gpu::Job;

impl Session {
    /// How many points the view may add to one source. A screen has room for few more.
    pub fn view_budget(&self) -> u64 {
        self.gpu.sized([1_000_000, 2_000_000, 4_000_000])
    }

    /// A source in view whose nodes have yet to be chosen for this viewpoint.
    pub fn next_to_refine(&self, scene: &Scene, evaluation: &Evaluation, viewpoint: &Viewpoint) -> Option<SourceSpec> {
        let refinements = self.refinements.borrow();
        let source = scene.sources.iter().find(|source| {
            let Some(node) = evaluation.node(&source.id) else { return false };
            node.result.as_ref().is_ok_and(|computed| can_refine(&computed.outcome.automatic))
                && node.key == key(&source.spec)
                && !source.display.contains_key("visible")
                && !evaluation.aligned.contains_key(&source.id)
                && refinements.get(&node.key).is_none_or(|refinement| refinement.settled.as_ref() != Some(viewpoint))
        });
        source.map(|source| source.spec.clone())
    }

    /// Reads the nodes that were chosen for a viewpoint, and returns whether they differ from those that are shown. After
    /// a failure nothing more is tried for this viewpoint.
    pub async fn refine(
        &self,
        source: &SourceSpec,
        viewpoint: Viewpoint,
        choice: Result<NodeChoice>,
        job: &Job,
    ) -> Result<bool> {
        let has_more = choice.as_ref().is_ok_and(|choice| choice.has_more);
        let has_changed = async { self.show_nodes(source, choice?.nodes, job).await }.await;
        let mut refinements = self.refinements.borrow_mut();
        let refinement = refinements.entry(key(source)).or_default();
        refinement.incoming = None;
        refinement.settled = (!has_more || has_changed != Ok(true)).then_some(viewpoint);
        has_changed
    }

    async fn show_nodes(&self, source: &SourceSpec, nodes: Vec<NodeId>, job: &Job) -> Result<bool> {
        let mut spec = self.within_budget(source);
        spec.scan.nodes = nodes;
        {
            let mut refinements = self.refinements.borrow_mut();
            let refinement = refinements.entry(key(source)).or_default();
            if spec.scan.nodes.is_empty() {
                return Ok(refinement.shown.take().is_some());
            }
            if refinement.shown.as_ref().is_some_and(|(shown, _)| *shown == spec) {
                return Ok(false);
            }
            refinement.incoming = Some(spec.clone());
        }
        let request = LoadRequest { spec: spec.clone(), capacity: part_capacity(&self.gpu), conversion: None };
        let points = self.upload(request, job).await?.result;
        self.refinements.borrow_mut().entry(key(source)).or_default().shown = Some((spec, points));
        Ok(true)
    }

    /// Puts each source's refinement in the place of the source.
    pub async fn with_refinements(
        &self,
        evaluation: &Evaluation,
        mut drawables: Vec<Drawable>,
        job: &Job,
    ) -> Result<Vec<Drawable>> {
        for drawable in &mut drawables {
            let id = &drawable.item.id;
            let Some(node) = evaluation.node(id).filter(|_| !evaluation.aligned.contains_key(id)) else { continue };
            let shown = self.refinements.borrow().get(&node.key).and_then(|refinement| refinement.shown.clone());
            if let Some((_, points)) = shown {
                let points = in_place_of(&points, &drawable.item.resident);
                *drawable = drawable.with_points(&self.gpu, job, points).await?;
            }
        }
        Ok(drawables)
    }

    /// The specs that the backend must hold for these sources. The refinements of all other sources are dropped.
    pub(super) fn specs_to_hold(&self, sources: &[SourceSpec]) -> Vec<SourceSpec> {
        let mut refinements = self.refinements.borrow_mut();
        refinements.retain(|own, _| sources.iter().any(|spec| key(spec) == *own));
        let mut specs: Vec<SourceSpec> = sources.iter().map(|spec| self.within_budget(spec)).collect();
        for Refinement { shown, incoming, .. } in refinements.values() {
            specs.extend(shown.iter().map(|(spec, _)| spec).chain(incoming).cloned());
        }
        specs
    }
}
