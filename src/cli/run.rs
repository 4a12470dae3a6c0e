//! One run of a scene by the command. Warnings are reported as they arise, and nothing that failed Verify is saved.

use std::path::PathBuf;
use std::rc::Rc;

use glam::UVec2;
use serde_json::Value;

use super::disk::Disk;
use super::guard::Inputs;
use super::output::{Outputs, remark};
use super::{device, lettering, progress};
use octant_data::error::{Error, Result};
use octant_data::settings::Declared;
use octant_data::{Dataset, Kind};
use octant_engine::analysis::Verdict;
use octant_engine::engine::{Computed, Loader, Results, Session};
use octant_engine::render::{Camera, Drawable, Picture, Renderer, Theme, ViewOptions};
use octant_engine::scene::{Layer, Scene};
use octant_formats::{Chart, png};

pub struct SceneRun {
    pub results: Results,
    verify_all: bool,
    inputs: Inputs,
}

#[derive(PartialEq)]
enum SceneOrigin {
    Stored,
    Flags,
}

impl SceneRun {
    /// Verifies the layers that ask for it, or all of them. `outputs` are the files that will be saved afterwards.
    pub async fn compute(scene: Scene, disk: Disk, verify_all: bool, outputs: &[PathBuf]) -> Result<Self> {
        Self::run(scene, SceneOrigin::Stored, disk, verify_all, outputs).await
    }

    /// Like `compute`, for the scene that an analysis's flags describe.
    pub async fn of_flags(scene: Scene, disk: Disk, verify_all: bool, outputs: &[PathBuf]) -> Result<Self> {
        Self::run(scene, SceneOrigin::Flags, disk, verify_all, outputs).await
    }

    async fn run(scene: Scene, origin: SceneOrigin, disk: Disk, verify_all: bool, outputs: &[PathBuf]) -> Result<Self> {
        disk.check_outputs(&scene, outputs)?;
        let inputs = disk.inputs.clone();
        // Bad files are refused before a GPU is looked for.
        let loader = Rc::new(Loader::new(disk));
        scene.sources.iter().try_for_each(|source| loader.hold(&source.spec).map(drop))?;
        // Reading has now found the companions.
        inputs.check_outputs(outputs)?;
        let mut session = Session::new(device::open().await?, loader.clone());
        session.requires_sure_positions = origin == SceneOrigin::Flags;
        let results = Rc::new(session).compute(scene, progress::job()).await?;
        let scene = results.scene();
        for id in scene.ids() {
            let Some(computed) = results.computed(id) else { continue };
            let prefix = scene.layer(id).map_or(String::new(), |_| format!("{id}: "));
            let remarks = scene.layer(id).into_iter().flat_map(|layer| computed.remarks_on_params(layer));
            for warning in remarks.chain(warnings_that_apply(scene, &loader, id, computed)?) {
                remark("warning", &format!("{prefix}{warning}"));
            }
        }
        results.verify(verify_all).await?;
        Ok(Self { results, verify_all, inputs })
    }

    pub fn outputs(&self) -> Outputs {
        Outputs::new(&self.inputs)
    }

    pub fn summary(&self) -> Value {
        let mut summary = self.results.summary();
        summary["device"] = self.results.gpu().name().into();
        if self.verify_all && self.results.require_verdict().is_err() {
            summary["verify"] = Verdict::could_not_check(Results::NOTHING_TO_VERIFY).summary().into();
        }
        summary
    }

    /// A result that was to be verified is saved only if Verify agrees with it.
    pub fn require_verified(&self) -> Result<()> {
        if self.verify_all {
            self.results.require_verdict()?;
        }
        self.results.require_agreement()
    }

    /// Whether the layer is a plot or a map, whose SVG is the whole picture.
    pub fn is_figure(&self, id: &str) -> bool {
        let outcome = self.results.computed(id).map(|computed| &computed.outcome);
        outcome.is_some_and(|outcome| outcome.result.presentation().is_plot || outcome.view.editor.is_some())
    }

    pub async fn dataset(&self, id: &str) -> Result<Rc<Dataset>> {
        if self.results.computed(id).is_none() {
            return Err(Error::input(format!("there is no {id} with these settings; --help says which give it")));
        }
        self.results.dataset(id).await
    }

    pub async fn png(&self, size: UVec2, theme: Theme) -> Result<Vec<u8>> {
        let drawables = self.drawables().await?;
        let renderer = Renderer::new(self.results.gpu(), Box::new(lettering::lettering()?));
        let pixels = renderer.image(self.results.job(), &self.picture(&drawables, theme)?, size).await?;
        png::encode(size.x, size.y, &pixels)
    }

    pub async fn chart(&self) -> Result<Chart> {
        self.picture(&self.drawables().await?, Theme::Light)?.chart(self.results.gpu(), self.results.job()).await
    }

    async fn drawables(&self) -> Result<Vec<Drawable>> {
        let drawables = self.results.drawables().await?;
        for drawable in &drawables {
            drawable.warnings.iter().for_each(|warning| remark("warning", &format!("{}: {warning}", drawable.item.id)));
        }
        Ok(drawables)
    }

    fn picture<'a>(&self, drawables: &'a [Drawable], theme: Theme) -> Result<Picture<'a>> {
        let camera = Camera::read(&self.results.scene().camera)?;
        let options = ViewOptions::read(&self.results.scene().view)?;
        Ok(Picture { drawables, camera, options, theme })
    }
}

/// A table gets warnings when it is read, and again when its rows are given a position. A layer that chooses its own
/// columns does not use that position, so then only the warnings from reading apply.
fn warnings_that_apply(scene: &Scene, loader: &Loader<Disk>, id: &str, computed: &Computed) -> Result<Vec<String>> {
    let chooses_columns =
        |layer: &Layer| layer.params.contains_key("columns") && layer.inputs.iter().any(|(_, from)| from == id);
    let source = scene.source(id).filter(|_| scene.layers.iter().any(chooses_columns));
    Ok(match source.map(|source| loader.hold(&source.spec)).transpose()? {
        Some(opened) if opened.data.kind() == Kind::Table => opened.warnings,
        _ => computed.outcome.warnings.clone(),
    })
}
