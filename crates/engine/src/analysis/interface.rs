//! The trait that every analysis implements, and its type-erased form, in which a scene can hold any analysis and name it
//! at run time.

use futures::future::LocalBoxFuture;
use glam::DVec3;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Context, Coordinates, Info, Input, Outcome, Output, Presenter, Verdict, Verification, VerifyInput};
use octant_data::Kind;
use octant_data::error::{Error, Result};
use octant_data::settings::{Declared, Settings, Spec, filled_in};

/// An analysis computes a dataset from datasets on the GPU, and checks a sample of its result against a reference in
/// f64.
///
/// `cloud/density.rs` is a short example.
#[allow(async_fn_in_trait, reason = "the GPU is used from one thread, so no future needs to be `Send`")]
pub trait Analysis: Sized + 'static {
    /// The parameters. They are declared with `settings!`, which also generates the panel, the flags, the schema and
    /// the manual's table.
    type Params: Declared;

    /// What `verify` must know of a run besides its inputs, its parameters and a sample of its result. Use `()` if
    /// nothing more is needed. The page sends the evidence to a worker as JSON, which has no infinity or NaN.
    type Evidence: Serialize + DeserializeOwned;

    const INFO: Info;

    const PRESENTER: Presenter = Presenter::DEFAULT;

    /// The form in which scenes and the engine hold this analysis.
    const DYN: &'static DynAnalysis = &DynAnalysis::of::<Self>();

    /// The settings that the analysis takes. Analyses that share one `Params` type each take a subset of its settings.
    fn specs() -> Vec<Spec> {
        Self::Params::specs()
    }

    /// An estimate of the work, in field samples or the like. A link that asks for very much is opened only on request.
    fn work(_params: &Self::Params) -> f64 {
        0.0
    }

    /// The slabs outside which the points of the first input do not matter, each as a normal and two limits along it. If
    /// that input is only a level of detail, the engine reads this region at full density. `params` have their automatic
    /// values filled in.
    fn region(_params: &Self::Params) -> Option<Slabs> {
        None
    }

    /// Computes the result. Inputs and lengths are in true shape. A parameter that is `None` is automatic.
    async fn run(context: &Context<'_>, params: Self::Params) -> Result<(Outcome, Self::Evidence)>;

    /// Recomputes a sample of the result in f64, with no GPU and no code in common with `run`. `params` have their
    /// automatic values filled in.
    fn verify(_input: &VerifyInput, _params: Self::Params, _evidence: Self::Evidence) -> Result<Verdict> {
        Ok(Verdict::could_not_check(format!("{} has no reference", Self::INFO.name)))
    }

    /// For `Verification::Always`: adds what Verify found to the outcome.
    fn conclude(_outcome: &mut Outcome, _evidence: Self::Evidence, _verdict: &mut Verdict) -> Result<()> {
        Ok(())
    }
}

/// A type-erased analysis. Its fields mirror `Info`, and its functions mirror `Analysis` with the parameters and the
/// evidence as JSON.
pub struct DynAnalysis {
    pub name: &'static str,
    pub title: &'static str,
    pub help: &'static str,
    pub inputs: &'static [Input],
    pub outputs: &'static [Output],
    pub coordinates: Coordinates,
    pub result_on: Option<&'static str>,
    pub has_draft: bool,
    pub specs: fn() -> Vec<Spec>,
    pub work: fn(&Settings) -> f64,
    pub region: fn(&Settings) -> Option<Slabs>,
    pub run: for<'a> fn(&'a Context<'a>) -> LocalBoxFuture<'a, Result<Outcome>>,
    /// The verifier, or `None` for `Verification::Never`.
    pub verify: Option<Verifier>,
    /// The analysis's `Analysis::conclude`, which is set only for `Verification::Always`.
    pub conclude: Option<Conclusion>,
    pub presenter: Presenter,
}

pub type Slabs = Vec<(DVec3, [f64; 2])>;
pub type Verifier = fn(&VerifyInput) -> Result<Verdict>;
pub type Conclusion = fn(&mut Outcome, &mut Verdict) -> Result<()>;

impl DynAnalysis {
    pub(super) const fn of<A: Analysis>() -> Self {
        Self {
            name: A::INFO.name,
            title: A::INFO.title,
            help: A::INFO.help,
            inputs: A::INFO.inputs,
            outputs: A::INFO.outputs,
            coordinates: A::INFO.coordinates,
            result_on: A::INFO.result_on,
            has_draft: A::INFO.has_draft,
            specs: A::specs,
            work: |settings| A::Params::read(settings).map_or(0.0, |params| A::work(&params)),
            region: |settings| A::region(&filled_in(settings).ok()?),
            run: |context| {
                Box::pin(async {
                    let (outcome, evidence) = A::run(context, A::Params::read(context.settings)?).await?;
                    Ok(Outcome { evidence: serde_json::to_value(evidence).map_err(Error::other)?, ..outcome })
                })
            },
            verify: match A::INFO.verification {
                Verification::Never => None,
                _ => Some(|input| {
                    let evidence = A::Evidence::deserialize(&input.evidence).map_err(Error::other)?;
                    A::verify(input, input.params()?, evidence)
                }),
            },
            conclude: match A::INFO.verification {
                Verification::Always => Some(|outcome, verdict| {
                    let evidence = A::Evidence::deserialize(&outcome.evidence).map_err(Error::other)?;
                    A::conclude(outcome, evidence, verdict)
                }),
                _ => None,
            },
            presenter: A::PRESENTER,
        }
    }

    /// Whether the analysis is a step in a chain, which takes points and gives points that replace them.
    pub fn passes_points_on(&self) -> bool {
        self.presenter.covers_input && self.inputs[0].kinds.contains(&Kind::Points)
    }
}

impl PartialEq for DynAnalysis {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for DynAnalysis {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
