//! One column's cells as they are read, and whether all of them together make it text after all.

use super::layout::ColumnType;
use super::{angle, cell};
use crate::data::axis_name::{self, Axis};
use crate::error::Result;
use crate::io::options::Decimal;
use crate::io::text::quoted;
use crate::io::values::{push, tabulate};

/// By custom these are written with three digits.
const BEARINGS: [&str; 3] = ["azimuth", "bearing", "heading"];
const DESCRIPTIONS: [&str; 4] = ["description", "desc", "raw description", "full description"];

pub enum Column {
    /// So far it has had only this many missing values.
    Blank(usize, Decimal),
    Numbers(Numbers),
    Text(Vec<String>),
}

pub struct Numbers {
    pub values: Vec<f64>,
    pub mark: Decimal,
    /// Set for longitudes and latitudes, which may have minutes, seconds and a hemisphere.
    degrees_along: Option<Axis>,
    /// How many cells were text, and what is wrong with the first.
    texts: usize,
    pub first_text: Option<String>,
    has_leading_zeros: bool,
}

impl Column {
    pub fn new(kind: ColumnType, mark: Decimal, heading: &str) -> Self {
        let degrees_along = angle::axis_of(heading);
        match kind {
            ColumnType::Numbers | ColumnType::Blank if degrees_along.is_some() => {
                Column::Numbers(Numbers { degrees_along, ..Numbers::new(Vec::new(), mark) })
            }
            ColumnType::Blank => Column::Blank(0, mark),
            ColumnType::Numbers => Column::Numbers(Numbers::new(Vec::new(), mark)),
            ColumnType::Text => Column::Text(Vec::new()),
        }
    }

    pub fn numbers(&self) -> Option<&Numbers> {
        if let Column::Numbers(numbers) = self { Some(numbers) } else { None }
    }

    /// `place` is the cell's, for a message.
    pub fn add(&mut self, cell: &str, place: impl Fn() -> String) -> Result<()> {
        match self {
            Column::Numbers(numbers) => numbers.add(cell, place),
            Column::Text(strings) => push(strings, cell.to_owned()),
            Column::Blank(count, _) if cell::is_missing(cell) => {
                *count += 1;
                Ok(())
            }
            &mut Column::Blank(count, mark) => {
                *self = match cell::number(cell, mark) {
                    Some(_) => Column::Numbers(Numbers::new(tabulate(count, |_| f64::NAN)?, mark)),
                    None => Column::Text(tabulate(count, |_| String::new())?),
                };
                self.add(cell, place)
            }
        }
    }
}

impl Numbers {
    fn new(values: Vec<f64>, mark: Decimal) -> Self {
        Self { values, mark, degrees_along: None, texts: 0, first_text: None, has_leading_zeros: false }
    }

    fn add(&mut self, cell: &str, place: impl Fn() -> String) -> Result<()> {
        let number = match self.degrees_along {
            Some(axis) if cell.contains(['N', 'S', 'E', 'W']) && cell.parse::<f64>().is_err() => degrees(cell, axis),
            Some(axis) => cell::number(cell, self.mark).or_else(|| degrees(cell, axis)),
            None => cell::number(cell, self.mark),
        };
        if number.is_none() && !cell::is_missing(cell) {
            self.texts += 1;
            let example = if self.mark == Decimal::Comma { "-1,5" } else { "-1.5" };
            self.first_text.get_or_insert_with(|| {
                format!("{}: {} is not a number like the others (such as {example})", place(), quoted(cell))
            });
        }
        self.has_leading_zeros |= cell::has_leading_zero(cell) && cell.bytes().all(|byte| byte.is_ascii_digit());
        push(&mut self.values, number.unwrap_or(f64::NAN))
    }

    /// Among labels, one text is enough: a survey's point numbers go on with CP1.
    pub fn are_text(&self, name: &str) -> bool {
        self.texts > 0
            && (axis_name::is_of_labels(name)
                || DESCRIPTIONS.iter().any(|description| axis_name::is(name, description))
                || self.texts > self.values.iter().filter(|value| !value.is_nan()).count())
    }

    /// Whether they are codes such as 00123, rather than quantities.
    pub fn are_identifiers(&self, name: &str) -> bool {
        self.has_leading_zeros
            && self.values.iter().all(|value| value.is_nan() || *value >= 0.0 && value.fract() == 0.0)
            && axis_name::role(name).is_none()
            && !BEARINGS.iter().any(|bearing| axis_name::is(name, bearing))
    }
}

/// None if the cell's hemisphere belongs to the other axis.
fn degrees(cell: &str, axis: Axis) -> Option<f64> {
    match angle::parse(cell) {
        Some(angle) => angle.axis.is_none_or(|own| own == axis).then_some(angle.degrees),
        // The E is that of an exponent, after a decimal comma.
        None => cell::number(cell, Decimal::Comma),
    }
}
