//! Selects points by the value of an attribute: within a range, or in a list of values.

mod exact;
mod params;
mod verify;

use serde_json::json;

use self::params::{Evidence, Params};
use super::choose;
use super::input::{self, POINTS_INFO, POINTS_PRESENTER};
use crate::analysis::{Analysis, Context, Fact, Info, Outcome, Presenter, Verdict, VerifyInput};
use crate::render::{class_name, occurring_classes};
use crate::resident::{Attribute, Geometry, Meaning};
use octant_data::error::{Result, refuse, unknown};
use octant_data::settings::object;

fn automatic_attribute(geometry: &Geometry) -> Option<&Attribute> {
    let all = geometry.attributes.iter();
    let main = geometry.main_attribute.map(|main| &geometry.attributes[main]);
    let classes = all.clone().filter(|attribute| attribute.meaning == Meaning::Class);
    classes.chain(main).chain(geometry.attribute("z")).chain(all).find(|attribute| attribute.meaning != Meaning::Colour)
}

/// Lists the classes that occur in the input.
pub fn classes_fact(classes: Vec<u8>) -> Fact {
    let names: Vec<String> = classes.iter().map(|class| class_name(*class)).collect();
    Fact::new("classes", "Of the classes", classes.into(), names.join(", "))
}

/// Keeps the points whose attribute has the wanted values.
pub struct Filter;

impl Analysis for Filter {
    type Params = Params;
    type Evidence = Evidence;

    const INFO: Info = Info {
        name: "filter",
        title: "Filter",
        help: "The points whose class, height or any other attribute has certain values.",
        ..POINTS_INFO
    };

    const PRESENTER: Presenter = POINTS_PRESENTER;

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, Evidence)> {
        let gpu = context.gpu;
        let geometry = input::rows(context, "points")?;
        let Some(automatic) = automatic_attribute(geometry) else { refuse!("the points have no attributes") };
        let name = params.by.as_ref().unwrap_or(&automatic.name);
        let names = geometry.attributes.iter().map(|attribute| attribute.name.as_str());
        let attribute = geometry.attribute(name).ok_or_else(|| unknown("attribute", name, names).at("by"))?;
        if attribute.meaning == Meaning::Colour {
            refuse!("by: a colour is not one number; filter by red, green or blue");
        }
        let columns = attribute.columns(gpu, context.job, &geometry.parts).await?;
        let limits = ["least", "most"].map(|key| context.settings.get(key).cloned().unwrap_or_default());
        let intervals = params.intervals(&attribute.meaning, &limits)?;
        let flags = exact::flags(context, geometry, attribute, &columns, &intervals, params.invert).await?;

        let found = attribute.extremes(gpu, &columns, columns[0].stride - 1).await?.unwrap_or_default();
        let [min, max] = [found.min, found.max].map(|end| columns[0].base + f64::from(end) * columns[0].scale);
        let automatic = object(json!({
            "by": automatic.name,
            "least": min,
            "most": max,
            "$range": [min, max],
            "$ordered": if matches!(attribute.meaning, Meaning::Category(_)) { "no" } else { "yes" },
        }));
        let rounding = if attribute.source_precision().is_some() { 0.0 } else { 2.0 * f64::from(f32::EPSILON) };
        let mut outcome = Outcome { automatic, ..choose::keep(gpu, geometry, flags).await? };
        if attribute.meaning == Meaning::Class {
            let classes: Vec<u8> =
                occurring_classes(gpu, &columns).await?.into_iter().map(|class| class as u8).collect();
            outcome.facts.push(classes_fact(classes));
        }
        Ok((outcome, Evidence { typed_limits: limits, rounding }))
    }

    fn verify(input: &VerifyInput, params: Params, evidence: Evidence) -> Result<Verdict> {
        verify::verify(input, params, evidence)
    }
}
