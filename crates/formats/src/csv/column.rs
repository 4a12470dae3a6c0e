//! Collects the cells of one column, and decides from all of them whether a numeric column is text after all.

use super::{angle, cell};
use crate::long_integers::{self, FIRST_INEXACT};
use crate::options::Decimal;
use crate::text::quoted;
use crate::values::{push, tabulate};
use octant_data::axis_name::{self, Axis};
use octant_data::error::Result;
use octant_data::{Length, Unit, Values};

/// Columns with these headings are customarily written with three digits, so leading zeros do not make them
/// identifiers.
const BEARINGS: [&str; 3] = ["azimuth", "bearing", "heading"];
const DESCRIPTIONS: [&str; 4] = ["description", "desc", "raw description", "full description"];

/// The type that the first rows suggest for a column.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnType {
    Numbers,
    Text,
    /// The column has no value in the sample.
    Blank,
}

pub enum CsvColumn {
    /// A column that has had only missing values so far, with their count.
    Blank(usize, Decimal),
    Numbers(NumericColumn),
    Text(Vec<String>),
}

/// The quantity that a column's heading names, which allows further notations in its cells.
#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Plain,
    /// A longitude or a latitude, which may have minutes, seconds and a hemisphere.
    Degrees(Axis),
    /// A length in this unit. A cell may name its own unit.
    Length(Unit),
}

impl Quantity {
    pub fn of(heading: &str) -> Self {
        let degrees = angle::axis_of(heading).map(Quantity::Degrees);
        degrees.or(axis_name::length_unit(heading).map(Quantity::Length)).unwrap_or(Quantity::Plain)
    }

    #[inline]
    fn number(self, cell: &str, mark: Decimal) -> Option<f64> {
        let number = cell::number(cell, mark);
        match self {
            Quantity::Plain => number,
            Quantity::Degrees(axis) if number.is_none() || !cell.is_ascii() => match angle::parse(cell) {
                // A hemisphere letter of the other axis, such as N in a longitude, is a mistake.
                Some(angle) => angle.axis.is_none_or(|own| own == axis).then_some(angle.degrees),
                None => number,
            },
            Quantity::Degrees(_) => number,
            Quantity::Length(wanted) => number.or_else(|| {
                let (digits, unit) = cell::split_length(cell)?;
                Some(Length { value: cell::number(digits, mark)?, unit }.in_unit(wanted))
            }),
        }
    }
}

pub struct NumericColumn {
    pub values: Vec<f64>,
    pub mark: Decimal,
    quantity: Quantity,
    /// The number of cells that were text. `first_text` is the message about the first such cell.
    texts: usize,
    pub first_text: Option<String>,
    has_leading_zeros: bool,
    has_long_integers: bool,
    /// The exact integers behind the `values` that an f64 may have rounded, in order.
    exact: Vec<i128>,
}

impl CsvColumn {
    pub fn new(kind: ColumnType, mark: Decimal, heading: &str) -> Self {
        let quantity = Quantity::of(heading);
        match kind {
            ColumnType::Numbers | ColumnType::Blank if quantity != Quantity::Plain => {
                CsvColumn::Numbers(NumericColumn { quantity, ..NumericColumn::new(Vec::new(), mark) })
            }
            ColumnType::Blank => CsvColumn::Blank(0, mark),
            ColumnType::Numbers => CsvColumn::Numbers(NumericColumn::new(Vec::new(), mark)),
            ColumnType::Text => CsvColumn::Text(Vec::new()),
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            CsvColumn::Blank(count, _) => *count,
            CsvColumn::Numbers(numbers) => numbers.values.len(),
            CsvColumn::Text(strings) => strings.len(),
        }
    }

    pub fn numbers(&self) -> Option<&NumericColumn> {
        if let CsvColumn::Numbers(numbers) = self { Some(numbers) } else { None }
    }

    /// Adds a cell to the column. `place` gives the cell's location, for a message.
    pub fn add(&mut self, cell: &str, place: impl Fn() -> String) -> Result<()> {
        match self {
            CsvColumn::Numbers(numbers) => numbers.add(cell, place),
            CsvColumn::Text(strings) => push(strings, cell.to_owned()),
            CsvColumn::Blank(count, _) if cell::is_missing(cell) => {
                *count += 1;
                Ok(())
            }
            &mut CsvColumn::Blank(count, mark) => {
                *self = match cell::number(cell, mark) {
                    Some(_) => CsvColumn::Numbers(NumericColumn::new(tabulate(count, |_| f64::NAN)?, mark)),
                    None => CsvColumn::Text(tabulate(count, |_| String::new())?),
                };
                self.add(cell, place)
            }
        }
    }
}

impl NumericColumn {
    fn new(values: Vec<f64>, mark: Decimal) -> Self {
        Self {
            values,
            mark,
            quantity: Quantity::Plain,
            texts: 0,
            first_text: None,
            has_leading_zeros: false,
            has_long_integers: false,
            exact: Vec::new(),
        }
    }

    fn add(&mut self, cell: &str, place: impl Fn() -> String) -> Result<()> {
        let number = self.quantity.number(cell, self.mark);
        if number.is_none() && !cell::is_missing(cell) {
            self.texts += 1;
            let example = if self.mark == Decimal::Comma { "-1,5" } else { "-1.5" };
            self.first_text.get_or_insert_with(|| {
                format!("{}: {} is not a number like the others (such as {example})", place(), quoted(cell))
            });
        }
        if cell::is_long_integer(cell) {
            self.has_long_integers = true;
            if let Some(exact) = cell.parse().ok().filter(|_| number.is_some_and(|it| it.abs() >= FIRST_INEXACT)) {
                push(&mut self.exact, exact)?;
            }
        }
        self.has_leading_zeros |= cell::has_leading_zero(cell) && cell.bytes().all(|byte| byte.is_ascii_digit());
        push(&mut self.values, number.unwrap_or(f64::NAN))
    }

    /// The column as 64-bit integers, if it has long integers and all of its cells are integers that fit.
    fn integers(&self) -> Result<Option<Values>> {
        let is_long = |value: &&f64| value.abs() >= FIRST_INEXACT;
        if !self.has_long_integers || self.values.iter().filter(is_long).count() != self.exact.len() {
            return Ok(None);
        }
        let mut exact = self.exact.iter().copied();
        long_integers::collect(self.values.iter().map(move |value| {
            if is_long(&value) { exact.next() } else { (value.fract() == 0.0).then_some((*value as i64).into()) }
        }))
    }

    pub fn into_values(self) -> Result<Values> {
        Ok(self.integers()?.unwrap_or(Values::F64(self.values)))
    }

    /// Whether the column is text. In a column of labels one text cell is enough, as when a survey's point numbers
    /// continue with CP1.
    pub fn are_text(&self, name: &str) -> bool {
        self.texts > 0
            && (axis_name::is_label_heading(name)
                || DESCRIPTIONS.iter().any(|description| axis_name::is(name, description))
                || self.texts > self.values.iter().filter(|value| !value.is_nan()).count())
    }

    /// Whether only text can hold the values: codes such as 00123, or long integers that have gaps or exceed 64 bits.
    pub fn are_identifiers(&self, name: &str) -> bool {
        let would_be_rounded = self.has_long_integers
            && self.values.iter().any(|value| value.abs() >= FIRST_INEXACT)
            && !matches!(self.integers(), Ok(Some(_)));
        (self.has_leading_zeros || would_be_rounded)
            && self.values.iter().all(|value| value.is_nan() || value.fract() == 0.0)
            && (would_be_rounded || !self.values.iter().any(|value| *value < 0.0))
            && axis_name::role(name).is_none()
            && !BEARINGS.iter().any(|bearing| axis_name::is(name, bearing))
    }
}
