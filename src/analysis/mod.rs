//! An analysis turns datasets into a dataset. Each is a folder here, its shaders, and a line in `ALL`.

pub mod cloud;
mod distribution;
mod fact;
pub mod flow;
mod guide;
mod verdict;

pub use fact::{Bar, Fact, Plot};
use futures::future::LocalBoxFuture;
pub use guide::{Guide, Handle, Motion};
pub use verdict::{Evidence, Verdict};

use crate::data::Kind;
use crate::data::settings::{Settings, Spec};
use crate::error::{Error, Result, unknown};
use crate::gpu::{Gpu, Job};
use crate::resident::Resident;

pub const ALL: &[&Analysis] = &[
    &flow::streamlines::ANALYSIS,
    &flow::glyphs::ANALYSIS,
    &flow::slice::ANALYSIS,
    &cloud::outliers::ANALYSIS,
    &cloud::thin::ANALYSIS,
    &cloud::clip::CROP,
    &cloud::clip::SECTION,
    &cloud::filter::ANALYSIS,
    &cloud::normals::ANALYSIS,
    &cloud::density::ANALYSIS,
    &cloud::distance::ANALYSIS,
    &cloud::measure::ANALYSIS,
    &cloud::neighbours::NEAREST,
    &cloud::neighbours::WITHIN,
    &cloud::octree::ANALYSIS,
];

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
    /// Recomputes a sample of the result in f64, with no GPU. None if the result is itself computed that way.
    pub verify: Option<Verifier>,
    /// Whether it heeds `Context::effort`.
    pub has_draft: bool,
    /// Whether its result stands where its first input does, which is therefore hidden when it is added.
    pub covers_input: bool,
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
    pub illustrations: Vec<Illustration>,
    /// A remark for the legend.
    pub note: Option<String>,
}

/// Something drawn with a result, and neither saved nor passed on.
pub struct Illustration {
    pub name: String,
    pub note: Option<String>,
    pub resident: Resident,
    /// As a layer's display settings.
    pub display: Settings,
}

impl Analysis {
    /// What an analysis has unless it says otherwise.
    const PLAIN: Self = Self {
        name: "",
        title: "",
        help: "",
        inputs: &[],
        specs: Vec::new,
        suits: |_| true,
        work: |_| 0.0,
        run: |_| Box::pin(async { Err(Error::other("this analysis does nothing")) }),
        guide: |_| Guide::default(),
        verify: None,
        has_draft: false,
        covers_input: false,
    };
}

impl Input {
    /// Where points are wanted and a mesh is not, a mesh's file is read as its vertices.
    pub fn takes_as_points(&self, kind: Kind) -> bool {
        kind == Kind::Mesh && !self.kinds.contains(&kind) && self.kinds.contains(&Kind::Points)
    }

    pub fn accepts(&self, kind: Kind, is_source: bool) -> bool {
        self.kinds.contains(&kind) || (is_source && self.takes_as_points(kind))
    }
}

impl Outcome {
    pub fn of(result: impl Into<Resident>) -> Self {
        let (facts, warnings, automatic, illustrations, note) = Default::default();
        Self { result: result.into(), facts, warnings, automatic, illustrations, note }
    }
}

impl Context<'_> {
    pub fn input(&self, name: &str) -> Option<&Resident> {
        self.inputs.iter().find(|(known, _)| *known == name).map(|(_, input)| input)
    }
}

/// The analysis's `verify`. It is copied out at compile time, so that the worker does not link what runs on the GPU.
pub fn verifier(name: &str) -> Result<Verifier> {
    const VERIFIERS: [(&str, Option<Verifier>); ALL.len()] = {
        let (mut verifiers, mut index) = ([("", None); ALL.len()], 0);
        while index < ALL.len() {
            verifiers[index] = (ALL[index].name, ALL[index].verify);
            index += 1;
        }
        verifiers
    };
    let found = VERIFIERS.into_iter().find(|(known, _)| *known == name);
    found.and_then(|(_, verify)| verify).ok_or_else(|| Error::other(format!("{name} cannot be verified")))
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
