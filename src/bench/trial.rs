//! The benchmark of a whole analysis, which Verify checks.

use std::rc::Rc;

use super::{Checked, Measurement, Stopwatch, require};
use crate::analysis::{Analysis, Context, Evidence, Fact, Outcome, verifier};
use crate::data::Dataset;
use crate::data::settings::Settings;
use crate::error::{Error, Result};
use crate::gpu::Job;
use crate::io::Stock;
use crate::resident::Resident;

pub struct Trial {
    pub analysis: &'static Analysis,
    /// What the first input was uploaded from.
    pub dataset: Rc<Dataset>,
    pub inputs: Vec<(&'static str, Resident)>,
    pub settings: Settings,
    /// A fact of the result, and the least that it must be for all the work to have been done.
    pub must_reach: (&'static str, u64),
}

fn figures(facts: &[Fact]) -> Settings {
    facts.iter().map(|fact| (fact.key.clone(), fact.value.clone())).collect()
}

impl Trial {
    pub async fn measure(self, watch: &Stopwatch<'_>) -> Result<Measurement> {
        let (gpu, inputs, settings) = (watch.gpu, self.inputs.clone(), &self.settings);
        let context = Context { gpu, job: &Job::default(), inputs, settings, effort: 1.0 };
        let work = async |()| (self.analysis.run)(&context).await;
        // So that each run builds its trees.
        let forget = || {
            for (_, input) in &self.inputs {
                if let Resident::Geometry(geometry) = input {
                    geometry.memo.clear();
                }
            }
            Ok(())
        };
        watch.measure(forget, work, async |outcome| self.check(watch, outcome).await).await
    }

    async fn check(&self, watch: &Stopwatch<'_>, outcome: Outcome) -> Result<Checked> {
        let ((key, least), result) = (self.must_reach, figures(&outcome.facts));
        let reached = result.get(key).and_then(|value| value.as_u64()).unwrap_or(0);
        require(reached >= least, format!("only {reached} of {least} {key} were made"))?;
        let Resident::Geometry(geometry) = &outcome.result else { return Err(Error::other("it made no geometry")) };
        let settings = outcome.automatic.clone().into_iter().chain(self.settings.clone()).collect();
        let sample = geometry.sample(watch.gpu, watch.job).await?;
        let input = Stock::Whole(self.dataset.clone());
        let verdict = verifier(self.analysis.name)?(&Evidence { input, second: None, settings, sample })?;
        require(verdict.passed, format!("{:?}", verdict.facts))?;
        Ok(Checked { result, verify: figures(&verdict.facts) })
    }
}
