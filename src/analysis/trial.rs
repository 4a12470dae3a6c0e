//! One analysis on datasets that this process holds, with no scene or engine: for benchmarks and tests.

use std::rc::Rc;

use serde_json::Value;

use super::{Analysis, Context, Evidence, Outcome, Verdict, verifier};
use crate::data::Dataset;
use crate::data::settings::{Settings, object};
use crate::error::Result;
use crate::gpu::{Gpu, Job};
use crate::io::Stock;
use crate::resident::Resident;

pub struct Trial {
    pub analysis: &'static Analysis,
    /// In the order of the analysis's inputs, each with what it holds in full precision.
    pub inputs: Vec<(Resident, Rc<Dataset>)>,
    pub settings: Settings,
}

impl Trial {
    pub async fn new(
        gpu: &Gpu,
        analysis: &'static Analysis,
        datasets: Vec<Rc<Dataset>>,
        settings: Value,
    ) -> Result<Self> {
        let mut inputs = Vec::new();
        for dataset in datasets {
            inputs.push((Resident::holding(gpu, dataset.clone()).await?, dataset));
        }
        Ok(Self { analysis, inputs, settings: object(settings) })
    }

    pub async fn compute(&self, gpu: &Gpu, job: &Job) -> Result<Outcome> {
        let inputs =
            self.analysis.inputs.iter().zip(&self.inputs).map(|(input, (resident, _))| (input.name, resident.clone()));
        (self.analysis.run)(&Context { gpu, job, inputs: inputs.collect(), settings: &self.settings, effort: 1.0 })
            .await
    }

    pub async fn evidence(&self, gpu: &Gpu, job: &Job, outcome: &Outcome) -> Result<Evidence> {
        let mut stocks = self.inputs.iter().map(|(_, dataset)| Stock::Whole(dataset.clone()).with_withheld_hidden());
        let input = stocks.next().unwrap_or_else(Stock::empty);
        let settings = outcome.automatic.clone().into_iter().chain(self.settings.clone()).collect();
        let centres = self.inputs.iter().filter_map(|(resident, _)| resident.centre()).collect();
        Ok(Evidence { input, second: stocks.next(), centres, settings, sample: outcome.sample(gpu, job).await? })
    }

    pub async fn verify(&self, gpu: &Gpu, job: &Job, outcome: &mut Outcome) -> Result<Verdict> {
        let mut verdict = verifier(self.analysis.name)?(&self.evidence(gpu, job, outcome).await?)?;
        self.analysis.conclude.map(|conclude| conclude(outcome, &mut verdict)).transpose()?;
        Ok(verdict)
    }
}
