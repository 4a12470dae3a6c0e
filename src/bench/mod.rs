//! Benchmarks. Each times a whole analysis, from inputs on the GPU to a result ready to draw, and checks that result.

mod flow;

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use serde::Serialize;

use crate::analysis::{Analysis, Context, Evidence, Outcome};
use crate::data::Dataset;
use crate::data::settings::Settings;
use crate::error::{Error, Result, unknown};
use crate::gpu::{Gpu, Job};
use crate::io::Stock;
use crate::resident::Resident;

pub struct Benchmark {
    pub name: &'static str,
    pub work: &'static str,
    pub prepare: for<'a> fn(&'a Gpu) -> LocalBoxFuture<'a, Result<Trial>>,
}

pub const ALL: &[Benchmark] = &[flow::STREAMLINES, flow::GLYPHS];

pub struct Trial {
    analysis: &'static Analysis,
    /// What the first input was uploaded from.
    dataset: Rc<Dataset>,
    inputs: Vec<(&'static str, Resident)>,
    settings: Settings,
    /// A fact of the result, and the least that it must be for all the work to have been done.
    must_reach: (&'static str, u64),
}

#[derive(Serialize)]
pub struct Measurement {
    pub name: &'static str,
    pub work: &'static str,
    pub median_ms: f64,
    pub runs_ms: Vec<f64>,
    /// From one more run, by the GPU's timestamps.
    pub kernels_ms: Settings,
    pub result: Settings,
    pub verify: Settings,
}

pub fn named(name: &str) -> Result<&'static Benchmark> {
    let found = ALL.iter().find(|benchmark| benchmark.name == name);
    found.ok_or_else(|| unknown("benchmark", name, ALL.iter().map(|benchmark| benchmark.name)))
}

impl Benchmark {
    pub async fn measure(&self, gpu: &Gpu, job: &Job, runs: usize) -> Result<Measurement> {
        job.progress(self.name, 0.0)?;
        let trial = (self.prepare)(gpu).await?;
        let context =
            Context { gpu, job: &Job::default(), inputs: trial.inputs.clone(), settings: &trial.settings, effort: 1.0 };
        let run = || (trial.analysis.run)(&context);
        // The first runs upload, compile, and learn how large a slice this device takes.
        let warm_ups = runs.min(2);
        let (mut runs_ms, mut last) = (Vec::new(), None);
        for index in 0..warm_ups + runs {
            job.progress(self.name, index as f64 / (warm_ups + runs) as f64)?;
            drop(last.take());
            let (outcome, seconds) = gpu.time(run()).await?;
            runs_ms.extend((index >= warm_ups).then_some(1e3 * seconds));
            last = Some(outcome);
        }
        let outcome = last.ok_or_else(|| Error::input("a benchmark needs at least one run"))?;
        let verify = trial.check(gpu, job, &outcome).await.map_err(|error| error.at(self.name))?;
        let result = outcome.facts.iter().map(|fact| (fact.key.clone(), fact.value.clone())).collect();
        drop(outcome);
        let kernels = gpu.profile(run()).await?;
        let mut sorted = runs_ms.clone();
        sorted.sort_by(f64::total_cmp);
        Ok(Measurement {
            name: self.name,
            work: self.work,
            median_ms: sorted[sorted.len() / 2],
            kernels_ms: kernels
                .into_iter()
                .map(|(label, seconds)| (label.to_owned(), (1e3 * seconds).into()))
                .collect(),
            runs_ms,
            result,
            verify,
        })
    }
}

impl Trial {
    async fn check(&self, gpu: &Gpu, job: &Job, outcome: &Outcome) -> Result<Settings> {
        let (key, least) = self.must_reach;
        let reached =
            outcome.facts.iter().find(|fact| fact.key == key).and_then(|fact| fact.value.as_u64()).unwrap_or(0);
        let Resident::Geometry(geometry) = &outcome.result else { return Err(Error::other("it made no geometry")) };
        if reached < least {
            return Err(Error::other(format!("only {reached} of {least} {key} were made")));
        }
        let settings = outcome.automatic.clone().into_iter().chain(self.settings.clone()).collect();
        let evidence =
            Evidence { input: Stock::Whole(self.dataset.clone()), settings, sample: geometry.sample(gpu, job).await? };
        match (self.analysis.verify)(&evidence)? {
            verdict if verdict.passed => Ok(verdict.facts.into_iter().map(|fact| (fact.key, fact.value)).collect()),
            verdict => Err(Error::other(format!("the result is wrong: {:?}", verdict.facts))),
        }
    }
}
