//! An analysis turns datasets into a dataset. Each is a folder here, its shaders, and a line in `ALL`.

pub mod flow;
mod guide;
mod verdict;

use futures::future::LocalBoxFuture;
pub use guide::{Guide, Handle, Motion};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use verdict::{Evidence, Verdict};

use crate::data::settings::{Settings, Spec};
use crate::data::{Kind, grouped, short};
use crate::error::{Result, unknown};
use crate::gpu::{Gpu, Job};
use crate::resident::Resident;

pub const ALL: &[&Analysis] = &[&flow::streamlines::ANALYSIS, &flow::glyphs::ANALYSIS, &flow::slice::ANALYSIS];

pub struct Analysis {
    pub name: &'static str,
    pub title: &'static str,
    /// What it shows, in a sentence.
    pub help: &'static str,
    /// The first is the one that it is offered for.
    pub inputs: &'static [Input],
    pub specs: fn() -> Vec<Spec>,
    /// Whether it can do anything with this as its first input.
    pub suits: fn(&Resident) -> bool,
    /// Field samples, or the like, that it may take: a link that asks for very many is opened only on request.
    pub work: fn(&Settings) -> f64,
    pub run: for<'a> fn(&'a Context<'a>) -> LocalBoxFuture<'a, Result<Outcome>>,
    /// What can be dragged, from the settings with their automatic values filled in.
    pub guide: fn(&Settings) -> Guide,
    /// Recomputes a sample of the result in f64, with no GPU.
    pub verify: Verifier,
}

type Verifier = fn(&Evidence) -> Result<Verdict>;

pub struct Input {
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub kinds: &'static [Kind],
    pub optional: bool,
}

pub struct Context<'a> {
    pub gpu: &'a Gpu,
    pub job: &'a Job,
    /// Checked against the analysis's `inputs`.
    pub inputs: Vec<(&'static str, Resident)>,
    pub settings: &'a Settings,
    /// Below 1 while a control is dragged: the share of the full work that there is time for.
    pub effort: f64,
}

pub struct Outcome {
    pub result: Resident,
    pub facts: Vec<Fact>,
    pub warnings: Vec<String>,
    /// What each automatic setting comes to for these inputs, whether or not it was overridden.
    pub automatic: Settings,
}

/// A number for the summary, and how the page words it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub key: String,
    pub label: String,
    #[serde(with = "crate::data::as_json")]
    pub value: Value,
    pub text: String,
}

impl Fact {
    pub fn count(key: &str, label: &str, count: u64) -> Self {
        Self { key: key.into(), label: label.into(), value: count.into(), text: grouped(count) }
    }

    pub fn measure(key: &str, label: &str, value: f64, unit: &str) -> Self {
        let text = format!("{} {unit}", short(value, 2)).trim_end().to_owned();
        Self { key: key.into(), label: label.into(), value: value.into(), text }
    }
}

impl Context<'_> {
    pub fn input(&self, name: &str) -> Option<&Resident> {
        self.inputs.iter().find(|(known, _)| *known == name).map(|(_, input)| input)
    }
}

/// The analysis's `verify`. It is copied out at compile time, so that the worker does not link what runs on the GPU.
pub fn verifier(name: &str) -> Result<Verifier> {
    const VERIFIERS: [(&str, Verifier); ALL.len()] = {
        let (mut verifiers, mut index) = ([("", ALL[0].verify); ALL.len()], 0);
        while index < ALL.len() {
            verifiers[index] = (ALL[index].name, ALL[index].verify);
            index += 1;
        }
        verifiers
    };
    let found = VERIFIERS.into_iter().find(|(known, _)| *known == name);
    found.map(|(_, verify)| verify).ok_or_else(|| unknown("analysis", name, VERIFIERS.map(|(known, _)| known)))
}

pub fn named(name: &str) -> Result<&'static Analysis> {
    let found = ALL.iter().copied().find(|analysis| analysis.name == name);
    found.ok_or_else(|| unknown("analysis", name, ALL.iter().map(|analysis| analysis.name)))
}

impl PartialEq for Analysis {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Analysis {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
