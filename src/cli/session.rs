//! A scene, computed.

use std::path::PathBuf;
use std::rc::Rc;

use glam::UVec2;
use serde_json::Value;

use super::disk::Disk;
use super::guard::Inputs;
use super::output::{Outputs, remark};
use super::{device, lettering, progress};
use crate::analysis::{Finding, Verdict};
use crate::data::settings::Declared;
use crate::data::{Dataset, Kind};
use crate::engine::{Computed, Engine, Evaluation, Quality, Workshop};
use crate::error::{Error, Result};
use crate::gpu::Job;
use crate::io::{Chart, png};
use crate::render::{Camera, Drawable, Picture, Renderer, Theme, ViewOptions};
use crate::scene::{Layer, Scene};

const NOTHING_TO_VERIFY: &str = "the scene has no analysis with a reference to compare against";

pub struct Session {
    scene: Scene,
    engine: Engine,
    job: Job,
    evaluation: Evaluation,
    verify_all: bool,
    inputs: Inputs,
}

impl Session {
    /// Verifies the layers that ask for it, or all of them. `outputs` are the files that will be saved afterwards.
    pub async fn compute(scene: Scene, disk: Disk, verify_all: bool, outputs: &[PathBuf]) -> Result<Self> {
        disk.check_outputs(&scene, outputs)?;
        let inputs = disk.inputs.clone();
        // Bad files are refused before a GPU is looked for.
        let workshop = Rc::new(Workshop::new(disk));
        scene.sources.iter().try_for_each(|source| workshop.hold(&source.recipe).map(drop))?;
        // Reading has now found the companions.
        inputs.check_outputs(outputs)?;
        let (engine, job) = (Engine::new(device::open().await?, workshop.clone()), progress::job());
        let evaluation = engine.evaluate(&scene, &job, Quality::Full).await;
        evaluation.check(&scene)?;
        for id in scene.ids() {
            let Some(computed) = evaluation.computed(id) else { continue };
            let place = scene.layer(id).map_or(String::new(), |_| format!("{id}: "));
            let idle = scene.layer(id).into_iter().flat_map(|layer| computed.remarks_on_params(layer));
            for warning in idle.chain(warnings_that_apply(&scene, &workshop, id, computed)?) {
                remark("warning", &format!("{place}{warning}"));
            }
        }
        engine.verify_layers(&scene, &evaluation, verify_all, &job).await?;
        Ok(Self { scene, engine, job, evaluation, verify_all, inputs })
    }

    pub fn outputs(&self) -> Outputs {
        Outputs::new(&self.inputs)
    }

    pub fn summary(&self) -> Value {
        let mut summary = self.evaluation.summary(&self.scene);
        summary["device"] = self.engine.gpu.name().into();
        if self.verify_all && self.verdicts().next().is_none() {
            summary["verify"] = Verdict::could_not_check(NOTHING_TO_VERIFY).summary().into();
        }
        summary
    }

    pub fn verdicts(&self) -> impl Iterator<Item = (&str, &Verdict)> {
        self.scene.ids().filter_map(|id| Some((id, self.evaluation.computed(id)?.verdict.get()?)))
    }

    /// A result that was to be verified is saved only if Verify agrees with it.
    pub fn require_verified(&self) -> Result<()> {
        if self.verify_all && self.verdicts().next().is_none() {
            return Err(Error::other(format!("could not check: {NOTHING_TO_VERIFY}")));
        }
        if let Some((id, verdict)) = self.verdicts().find(|(_, verdict)| verdict.finding == Finding::Disagrees) {
            let figures: Vec<_> = verdict.facts.iter().map(|fact| format!("{}: {}", fact.label, fact.text)).collect();
            let figures = figures.join("; ");
            return Err(Error::other(format!("layer \"{id}\" does not agree with the f64 reference ({figures})")));
        }
        for (id, verdict) in self.verdicts() {
            if let Finding::CouldNotCheck(reason) = &verdict.finding {
                return Err(Error::other(format!("could not check layer \"{id}\": {reason}")));
            }
        }
        Ok(())
    }

    /// The layers, and the further outputs that they gave.
    pub fn results(&self) -> impl Iterator<Item = &str> {
        self.evaluation.nodes.iter().map(|node| node.id.as_str()).filter(|id| self.scene.source(id).is_none())
    }

    /// Whether it is a plot or a map, whose SVG is the whole picture.
    pub fn is_figure(&self, id: &str) -> bool {
        let outcome = self.evaluation.computed(id).map(|computed| &computed.outcome);
        outcome.is_some_and(|outcome| outcome.result.presentation().is_plot || outcome.editor.is_some())
    }

    pub async fn dataset(&self, id: &str) -> Result<Rc<Dataset>> {
        match self.evaluation.computed(id) {
            Some(computed) => computed.outcome.dataset(&self.engine.gpu, &self.job).await,
            None => Err(Error::input(format!("there is no {id} with these settings; --help says which give it"))),
        }
    }

    pub async fn png(&self, size: UVec2, theme: Theme) -> Result<Vec<u8>> {
        let (drawables, renderer) =
            (self.drawables().await?, Renderer::new(&self.engine.gpu, Box::new(lettering::lettering()?)));
        png::encode(size.x, size.y, &renderer.image(&self.job, &self.picture(&drawables, theme)?, size).await?)
    }

    pub async fn chart(&self) -> Result<Chart> {
        self.picture(&self.drawables().await?, Theme::Light)?.chart(&self.engine.gpu, &self.job).await
    }

    async fn drawables(&self) -> Result<Vec<Drawable>> {
        let mut evaluation = self.evaluation.clone();
        self.engine.align(&self.scene, &mut evaluation, &self.job).await;
        let drawables = evaluation.drawables(&self.scene, &self.engine.gpu, &self.job).await?;
        for drawable in &drawables {
            drawable.warnings.iter().for_each(|warning| remark("warning", &format!("{}: {warning}", drawable.item.id)));
        }
        Ok(drawables)
    }

    fn picture<'a>(&self, drawables: &'a [Drawable], theme: Theme) -> Result<Picture<'a>> {
        let (camera, options) = (Camera::read(&self.scene.camera)?, ViewOptions::read(&self.scene.view)?);
        Ok(Picture { drawables, camera, options, theme })
    }
}

/// A table is warned of when it is read, and again when its rows are given a position. A layer that chooses its own
/// columns has no use for that position, so then only the warnings from reading apply.
fn warnings_that_apply(scene: &Scene, workshop: &Workshop<Disk>, id: &str, computed: &Computed) -> Result<Vec<String>> {
    let chooses_columns =
        |layer: &Layer| layer.params.contains_key("columns") && layer.inputs.iter().any(|(_, from)| from == id);
    let source = scene.source(id).filter(|_| scene.layers.iter().any(chooses_columns));
    Ok(match source.map(|source| workshop.hold(&source.recipe)).transpose()? {
        Some(held) if held.stock.kind() == Kind::Table => held.warnings,
        _ => computed.outcome.warnings.clone(),
    })
}
