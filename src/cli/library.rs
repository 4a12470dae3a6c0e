//! All that Rust programs may rely on.

use std::rc::Rc;

use super::disk::Disk;
use super::guard::Inputs;
use super::output::save_dataset;
use crate::data::Dataset;
use crate::engine::{Engine, Evaluation, Quality, Workshop};
use crate::error::{self, unknown};
use crate::gpu::{Gpu, Job, Limits};
use crate::io::Writer;
use crate::scene::Scene;

/// What went wrong, in the words that the command would use.
#[derive(Debug)]
pub struct Error(String);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// A computed scene. Its results stay on the GPU until they are asked for.
pub struct Results {
    scene: Scene,
    engine: Engine,
    evaluation: Evaluation,
    inputs: Inputs,
}

fn wait<T>(work: impl Future<Output = error::Result<T>>) -> Result<T, Error> {
    pollster::block_on(work).map_err(|error| Error(error.message))
}

/// Computes the text of a scene file. Its paths start at the current folder, and its URLs are fetched.
pub fn compute(scene: &str) -> Result<Results, Error> {
    wait(async {
        let scene = Scene::parse(scene.as_bytes())?;
        let disk = Disk::default();
        let inputs = disk.inputs.clone();
        let engine = Engine::new(Gpu::open(&Gpu::instance(), Limits::LARGEST).await?, Rc::new(Workshop::new(disk)));
        let evaluation = engine.evaluate(&scene, &Job::default(), Quality::Full).await;
        evaluation.check(&scene)?;
        engine.verify_layers(&scene, &evaluation, false, &Job::default()).await?;
        Ok(Results { scene, engine, evaluation, inputs })
    })
}

impl Results {
    /// Each layer's figures, warnings and verdict, as the JSON of `summary.json`.
    pub fn summary(&self) -> String {
        self.evaluation.summary(&self.scene).to_string()
    }

    /// A layer's `position`, or one of its arrays at those places, row after row.
    pub fn array(&self, layer: &str, name: &str) -> Result<Vec<f64>, Error> {
        wait(async {
            let dataset = self.dataset(layer).await?;
            let arrays = match (&*dataset, dataset.points()) {
                (_, Some(points)) if name == "position" => return Ok(bytemuck::cast_slice(&points.position).to_vec()),
                (_, Some(points)) => &points.attributes[..],
                (Dataset::Field(field), _) => &field.point_arrays,
                (Dataset::Cells(field), _) => &field.point_arrays,
                (Dataset::Terrain(terrain), _) => &terrain.raster.point_arrays,
                (Dataset::Table(table), _) => &table.columns,
                _ => &[],
            };
            let found = arrays
                .iter()
                .rfind(|array| array.name == name)
                .ok_or_else(|| unknown("array", name, arrays.iter().map(|array| array.name.as_str())))?;
            Ok((0..found.values.len()).map(|index| found.values.number(index)).collect())
        })
    }

    /// Saves a layer in the format that the path's extension names. A file that the scene has read is never replaced.
    pub fn save(&self, layer: &str, path: impl AsRef<std::path::Path>) -> Result<(), Error> {
        wait(async {
            let writer = Writer::for_name(&path.as_ref().to_string_lossy())?;
            save_dataset(&self.inputs, path.as_ref(), &*self.dataset(layer).await?, writer)
        })
    }

    async fn dataset(&self, layer: &str) -> error::Result<Rc<Dataset>> {
        let computed = self.evaluation.computed(layer).ok_or_else(|| unknown("layer", layer, self.scene.ids()))?;
        computed.outcome.dataset(&self.engine.gpu, &Job::default()).await
    }
}
