//! Verify for filtering. Every point is checked against its own value in the file.

use std::cmp::Ordering;

use serde_json::Value;

use super::params::{Evidence, Params};
use crate::analysis::audit::named;
use crate::analysis::cloud::patches::PatchFrames;
use crate::analysis::cloud::reference::{Sample, SelectionAudit};
use crate::analysis::{Verdict, VerifyInput};
use crate::render::class_names;
use octant_data::error::{Error, Result};
use octant_data::{Points, Values};

/// An attribute's value. Integers stay integers, because f64 cannot hold every 64-bit integer.
#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Real(f64),
}

impl Number {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().map(Number::Integer).or_else(|| text.parse().ok().map(Number::Real))
    }

    fn real(self) -> f64 {
        match self {
            Number::Integer(integer) => integer as f64,
            Number::Real(real) => real,
        }
    }

    fn is_at_most(self, other: Self) -> bool {
        let whole = |number: Self| match number {
            Number::Integer(integer) => integer,
            Number::Real(real) => real as i128,
        };
        match self.real().partial_cmp(&other.real()) {
            Some(Ordering::Equal) => whole(self) <= whole(other),
            order => order == Some(Ordering::Less),
        }
    }
}

/// Reads the filtered attribute from the source.
struct Reader<'a> {
    value_at: Box<dyn Fn(usize) -> Number + 'a>,
    /// Whether the attribute was saved as f32, so that a limit of 0.3 means the f32 number nearest to 0.3.
    is_single: bool,
    /// The relative error by which a value may miss a limit and still count as meeting it.
    slack: f64,
}

impl<'a> Reader<'a> {
    /// `name` is the attribute's name on the GPU. Heights were multiplied by `z_scale` on their way to true shape.
    fn new(points: &'a Points, name: &str, z_scale: f64) -> Result<Self> {
        let whole = named(&points.attributes, name);
        let component =
            name.rsplit_once(' ').and_then(|(name, part)| named(&points.attributes, name).ok().zip(part.parse().ok()));
        let (array, component) = match (whole, component) {
            (Ok(array), _) if array.components == 1 => (array, 0),
            (Ok(array), _) => {
                let value_at = Box::new(|row| Number::Real(array.magnitude(row)));
                return Ok(Self { value_at, is_single: false, slack: 0.0 });
            }
            (_, Some(component)) => component,
            _ if name == "z" => {
                let height = move |row: usize| points.position[row].z / z_scale;
                let mut heights = (0..points.position.len()).map(height).filter(|height| height.is_finite());
                let is_single = heights.all(|height| f64::from(height as f32) == height);
                return Ok(Self { value_at: Box::new(move |row| Number::Real(height(row))), is_single, slack: 1e-12 });
            }
            (Err(error), _) => return Err(error),
        };
        let value_at = move |row: usize| match &array.values {
            Values::U64(integers) => Number::Integer(integers[row * array.components + component].into()),
            Values::I64(integers) => Number::Integer(integers[row * array.components + component].into()),
            Values::Text(cells) => Number::parse(&cells[row]).unwrap_or(Number::Real(f64::NAN)),
            _ => Number::Real(array.get(row, component)),
        };
        Ok(Self { value_at: Box::new(value_at), is_single: matches!(array.values, Values::F32(_)), slack: 0.0 })
    }

    fn is_between(&self, value: Number, [low, high]: [Number; 2]) -> bool {
        let is_on = |limit: Number| {
            let limit = limit.real();
            let is_its_f32 = self.is_single && f64::from(limit as f32) == value.real();
            is_its_f32 || (value.real() - limit).abs() < self.slack * limit.abs()
        };
        (low.is_at_most(value) || is_on(low)) && (value.is_at_most(high) || is_on(high))
    }
}

pub fn verify(input: &VerifyInput, params: Params, evidence: Evidence) -> Result<Verdict> {
    let sample = Sample::among_first(input, PatchFrames::default())?;
    let dataset = input.input.whole()?;
    let points = dataset.points().ok_or_else(|| Error::other("there are no points to verify"))?;
    let name = params.by.as_deref().unwrap_or_default();
    let words = params.words();
    let rows = sample.kept()?.into_iter().enumerate().filter(|(row, _)| sample.among()[*row].is_finite());
    let mut audit = SelectionAudit::default();
    let values = named(&points.attributes, name).ok().map(|array| &array.values);
    if let Some(Values::Text(texts)) = values.filter(|values| !values.is_long_integer_text()) {
        for (row, is_kept) in rows {
            audit.add(is_kept != params.invert, words.is_empty() || words.contains(&&*texts[row]), false);
        }
        return Ok(audit.verdict());
    }

    let reader = Reader::new(points, name, input.shape.scale.z)?;
    // The automatic limits only describe the values, so only typed limits apply.
    let [min, max] = evidence.typed_limits;
    let limit = |typed: Value, open: f64| Number::parse(&typed.to_string()).unwrap_or(Number::Real(open));
    let limits = [limit(min, f64::NEG_INFINITY), limit(max, f64::INFINITY)];
    let class = |word: &str| class_names().position(|name| name.eq_ignore_ascii_case(word));
    let listed: Vec<Number> = words
        .iter()
        .filter_map(|word| Number::parse(word).or_else(|| Some(Number::Integer(class(word)? as i128))))
        .collect();
    let rounding = evidence.rounding;
    for (row, is_kept) in rows {
        let value = (reader.value_at)(row);
        let is_listed = words.is_empty() || listed.iter().any(|&number| reader.is_between(value, [number; 2]));
        let is_wanted = value.real().is_finite() && is_listed && reader.is_between(value, limits);
        let is_close = |limit: &Number| (value.real() - limit.real()).abs() < rounding * value.real().abs();
        audit.add(is_kept != params.invert, is_wanted, limits.iter().chain(&listed).any(is_close));
    }
    Ok(audit.verdict())
}
