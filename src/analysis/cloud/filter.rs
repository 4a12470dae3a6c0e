//! The points whose attribute has certain values.

use serde_json::json;

use super::reference::Sample;
use super::{OF_POINTS, choose, points};
use crate::analysis::audit::{Audit, named};
use crate::analysis::{Analysis, Context, Evidence, Fact, Outcome, Verdict};
use crate::data::settings::{Declared, Slider, Spec, Type, object, settings};
use crate::data::{Points, Values};
use crate::error::{At, Error, Result, refuse, unknown};
use crate::render::{class_name, class_names, occurring_classes};
use crate::resident::{Attribute, Geometry, Meaning};

pub static ANALYSIS: Analysis = Analysis {
    name: "filter",
    title: "Filter",
    help: "The points whose class, height or any other attribute has certain values.",
    specs: Params::specs,
    run: |context| Box::pin(run(context)),
    verify: Some(verify),
    ..OF_POINTS
};

const MOST_VALUES: usize = 256;

fn limit(label: &'static str) -> Spec {
    Spec::new(label, Type::Number).slider(Slider::Over("$range")).when("$ordered", &["yes"])
}

settings! {
    struct Params {
        /// The attribute. A vector is taken by its length. Automatic: `classification`, else the one that gives the colours, else `z`, the height.
        by: Option<String> = None, Spec::new("By", Type::Attribute);
        /// The lowest value that is kept. Automatic: the lowest there is.
        least: Option<f64> = None, limit("From");
        /// The highest value that is kept. Automatic: the highest there is.
        most: Option<f64> = None, limit("To");
        /// Keep only these values, separated by commas: numbers, texts, or LAS classes by name, as in "ground, building".
        values: Option<String> = None, Spec::new("Only", Type::Text);
        /// Keep the other points instead, those with no value among them.
        invert: bool = false, Spec::new("Keep the rest", Type::Flag);
    }
}

impl Params {
    fn words(&self) -> Vec<&str> {
        self.values.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|word| !word.is_empty()).collect()
    }

    /// Of the numbers that are kept. A text is its number among the categories.
    fn intervals(&self, meaning: &Meaning) -> Result<Vec<[f64; 2]>> {
        let (least, most) = (self.least.unwrap_or(f64::NEG_INFINITY), self.most.unwrap_or(f64::INFINITY));
        let names: Vec<String> = match meaning {
            Meaning::Category(_) if self.least.or(self.most).is_some() => {
                refuse!("least and most: the attribute holds texts; list them under values")
            }
            Meaning::Category(names) => names.clone(),
            Meaning::Class => class_names().map(str::to_lowercase).collect(),
            _ => Vec::new(),
        };
        let number = |word: &str| {
            let (wanted, typed) = match meaning {
                Meaning::Category(_) => (word.to_owned(), None),
                _ => (word.to_lowercase(), word.parse().ok().filter(|number: &f64| number.is_finite())),
            };
            match typed.or(names.iter().position(|name| *name == wanted).map(|number| number as f64)) {
                Some(number) => Ok(number),
                None if names.is_empty() => refuse!("expected numbers, found \"{word}\""),
                None => Err(unknown("value", word, names.iter().map(String::as_str))),
            }
        };
        match &self.words()[..] {
            _ if least > most => refuse!("least: {least} is above most, {most}"),
            [] => Ok(vec![[least, most]]),
            words if words.len() > MOST_VALUES => refuse!("values: at most {MOST_VALUES} can be listed"),
            words => {
                let interval = |word: &&str| number(word).map(|number| [number.max(least), number.min(most)]);
                words.iter().map(interval).collect::<Result<_>>().at("values")
            }
        }
    }
}

fn automatic_attribute(geometry: &Geometry) -> Option<&Attribute> {
    let (all, main) = (geometry.attributes.iter(), geometry.main_attribute.map(|main| &geometry.attributes[main]));
    let classes = all.clone().filter(|attribute| attribute.meaning == Meaning::Class);
    classes.chain(main).chain(geometry.attribute("z")).chain(all).find(|attribute| attribute.meaning != Meaning::Colour)
}

async fn run(context: &Context<'_>) -> Result<Outcome> {
    let (gpu, geometry, params) = (context.gpu, points(context, "points")?, Params::read(context.settings)?);
    let Some(automatic) = automatic_attribute(geometry) else { refuse!("the points have no attributes") };
    let name = params.by.as_ref().unwrap_or(&automatic.name);
    let names = geometry.attributes.iter().map(|attribute| attribute.name.as_str());
    let attribute = geometry.attribute(name).ok_or_else(|| unknown("attribute", name, names).at("by"))?;
    if attribute.meaning == Meaning::Colour {
        refuse!("by: a colour is not one number; filter by red, green or blue");
    }
    let columns = attribute.columns(gpu, context.job, &geometry.parts).await?;
    let flags = choose::by_value(gpu, geometry, &columns, &params.intervals(&attribute.meaning)?, params.invert)?;

    let found = attribute.extremes(gpu, &columns, columns[0].stride - 1).await?.unwrap_or_default();
    let [least, most] = [found.least, found.greatest].map(|end| columns[0].base + f64::from(end) * columns[0].scale);
    let automatic = object(json!({
        "by": automatic.name,
        "least": least,
        "most": most,
        "$range": [least, most],
        "$ordered": if matches!(attribute.meaning, Meaning::Category(_)) { "no" } else { "yes" },
        // Limits are met to within this, since the GPU holds f32.
        "$rounding": 1.2e-7 * columns[0].scale * f64::from(found.least.abs().max(found.greatest.abs())),
    }));
    let mut outcome = Outcome { automatic, ..choose::keep(gpu, geometry, flags).await? };
    if attribute.meaning == Meaning::Class {
        let classes: Vec<u8> = occurring_classes(gpu, &columns).await?.into_iter().map(|class| class as u8).collect();
        let names: Vec<String> = classes.iter().map(|class| class_name(*class)).collect();
        outcome.facts.push(Fact::new("classes", "Of the classes", classes.into(), names.join(", ")));
    }
    Ok(outcome)
}

/// One number of a point, under the name that the GPU's attribute has.
fn reader<'a>(points: &'a Points, name: &str) -> Result<Box<dyn Fn(usize) -> f64 + 'a>> {
    let component =
        name.rsplit_once(' ').and_then(|(name, part)| named(&points.attributes, name).ok().zip(part.parse().ok()));
    Ok(match (named(&points.attributes, name), component) {
        (Ok(array), _) if array.components == 1 => Box::new(|row| array.get(row, 0)),
        (Ok(array), _) => Box::new(|row| array.magnitude(row)),
        (_, Some((array, part))) => Box::new(move |row| array.get(row, part)),
        _ if name == "z" => Box::new(|row| points.position[row].z),
        (Err(error), _) => return Err(error),
    })
}

/// Every point is checked.
fn verify(evidence: &Evidence) -> Result<Verdict> {
    let (sample, params, dataset) =
        (Sample::among_first(evidence)?, evidence.params::<Params>()?, evidence.input.whole()?);
    let points = dataset.points().ok_or_else(|| Error::other("there are no points to verify"))?;
    let (name, words, mut audit) = (params.by.as_deref().unwrap_or_default(), params.words(), Audit::default());
    let rows = sample.kept()?.into_iter().enumerate().filter(|(row, _)| sample.among()[*row].is_finite());
    if let Ok(Values::Text(texts)) = named(&points.attributes, name).map(|array| &array.values) {
        rows.for_each(|(row, is_kept)| {
            audit.judged((words.is_empty() || words.contains(&&*texts[row])) == (is_kept != params.invert))
        });
        return Ok(audit.verdict(""));
    }
    let (value_at, intervals) = (reader(points, name)?, params.intervals(&Meaning::Class)?);
    let rounding = evidence.fact("$rounding")?;
    for (row, is_kept) in rows {
        let is_in =
            |slack: f64| intervals.iter().any(|[low, high]| (low - slack..=high + slack).contains(&value_at(row)));
        audit.judged(if is_kept != params.invert { is_in(rounding) } else { !is_in(0.0) });
    }
    Ok(audit.verdict(""))
}
