//! What a step on tiles is given, and what it gives back.

use std::ops::Range;
use std::rc::Rc;

use super::placed::{PlacedScan, geometry_of};
use super::row_results::RowResults;
use super::store::TileStore;
use super::workspace::Workspace;
use crate::analysis::cloud::choose;
use crate::analysis::{Context, DynAnalysis, Fact, Outcome};
use crate::resident::{Geometry, Resident};
use octant_data::Bounds;
use octant_data::error::Result;
use octant_data::settings::Settings;
use octant_formats::Amendment;
use octant_gpu::Job;

pub struct StepContext<'a> {
    pub analysis: &'static DynAnalysis,
    /// The context of a single pass, in which stand-ins take the place of the scans. Its job reports no progress.
    pub whole: Context<'a>,
    pub job: &'a Job,
    pub workspace: &'a Workspace,
    pub points: &'a PlacedScan,
    /// The second input, if it is a scan and not on the GPU.
    pub second: Option<&'a PlacedScan>,
}

pub struct StepOutcome {
    pub results: RowResults,
    pub facts: Vec<Fact>,
    pub warnings: Vec<String>,
    /// The automatic settings on which the effect of other settings depends.
    pub automatic: Settings,
}

impl StepContext<'_> {
    pub fn new_results(&self) -> Result<RowResults> {
        RowResults::new(self.points.scan.starts.clone(), self.workspace)
    }

    pub fn new_store(&self, placed: &PlacedScan) -> Result<TileStore> {
        TileStore::new(placed, false, self.workspace, self.job)
    }

    /// Each tile's cells and box in turn, with a report of the progress.
    pub fn each_of(&self, tiles: Vec<(Range<usize>, Bounds)>) -> impl Iterator<Item = Result<(Range<usize>, Bounds)>> {
        let count = tiles.len();
        tiles.into_iter().enumerate().map(move |(index, tile)| {
            // Tiles differ in size, so the pool would collect buffers that are never used again.
            self.whole.gpu.trim();
            self.job.progress(self.analysis.title, index as f64 / count as f64).map(|()| tile)
        })
    }

    /// Runs the analysis with these clouds in place of its first inputs. Returns its outcome, and its changes to the
    /// first cloud.
    pub async fn run_on(&self, clouds: &[&Rc<Geometry>], settings: &Settings) -> Result<(Outcome, Amendment)> {
        let mut inputs = self.whole.inputs.clone();
        for ((_, input), &cloud) in inputs.iter_mut().zip(clouds) {
            *input = Resident::Geometry(cloud.clone());
        }
        let outcome = (self.analysis.run)(&Context { inputs, settings, ..self.whole }).await?;
        let amendment = geometry_of(outcome.result.clone())?.amendment(self.whole.gpu, self.whole.job).await?;
        Ok((outcome, amendment))
    }

    /// The layer's settings, with these values for the settings that the user has not set.
    pub fn settings_with(&self, automatic: &Settings) -> Settings {
        automatic.clone().into_iter().chain(self.whole.settings.clone()).collect()
    }
}

impl StepOutcome {
    /// The outcome of a step that keeps the rows in `results`.
    pub fn of_selection(context: &StepContext, results: RowResults) -> Self {
        let (facts, warnings) = choose::summary(results.count(), context.points.present);
        Self { results, facts, warnings, automatic: Settings::new() }
    }
}
