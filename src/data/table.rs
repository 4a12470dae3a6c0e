use std::borrow::Cow;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::axis_name::{self, ACROSS, DEGREES, UPWARDS};
use super::{Array, Frame, Points, Values};
use crate::error::{Result, refuse, unknown};

/// Columns of one length and one component each: f64 with NaN for a missing number, or text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<Array>,
    /// What the user has said of the position. The headings supply the rest when it becomes points.
    pub frame: Frame,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Array::len)
    }

    /// The columns of [`Table::position_names`] are the position and the rest are attributes. Every row stays.
    pub fn to_points(&self, columns: Option<&str>) -> Result<Points> {
        self.points_at(&self.position_columns(columns)?)
    }

    pub fn points_at(&self, axes: &[usize]) -> Result<Points> {
        let others = self.columns.iter().enumerate().filter(|(index, _)| !axes.contains(index));
        Ok(Points {
            position: self.positions(axes)?,
            planar: axes.len() == 2,
            attributes: others.map(|(_, column)| column.clone()).collect(),
            headings: axes.iter().map(|&axis| (axis, self.columns[axis].name.clone())).collect(),
            ..Points::default()
        })
    }

    pub fn positions(&self, axes: &[usize]) -> Result<Vec<DVec3>> {
        let numbers = axes.iter().map(|&axis| self.coordinates(axis)).collect::<Result<Vec<_>>>()?;
        let coordinate = |row, axis: usize| numbers.get(axis).map_or(0.0, |column| column.get(row, 0));
        Ok((0..self.rows()).map(|row| DVec3::from([0, 1, 2].map(|axis| coordinate(row, axis)))).collect())
    }

    /// By its name, or by its number from 1.
    pub fn column(&self, name: &str) -> Result<usize> {
        let numbered = name.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let index = self.named(name).or(numbered.filter(|index| *index < self.columns.len()));
        match index.ok_or_else(|| unknown("column", name, self.names()))? {
            index if self.columns[index].components == 1 => Ok(index),
            _ => refuse!("\"{name}\" has several values in each row"),
        }
    }

    /// Those in `columns`, which has commas between them; else x, y and z, or the like; else the first two that hold numbers.
    pub fn position_names(&self, columns: Option<&str>) -> Result<Vec<String>> {
        Ok(self.position_columns(columns)?.into_iter().map(|index| self.columns[index].name.clone()).collect())
    }

    fn position_columns(&self, columns: Option<&str>) -> Result<Vec<usize>> {
        match columns.filter(|names| !names.trim().is_empty()) {
            Some(names) => self.chosen_columns(names),
            None => self.likely_columns(),
        }
    }

    fn coordinates(&self, index: usize) -> Result<Cow<'_, Array>> {
        let column = &self.columns[index];
        let Some(numbers) = column.as_numbers() else {
            refuse!("column \"{}\" holds text; for a position it needs plain numbers, with no units", column.name);
        };
        Ok(numbers)
    }

    fn chosen_columns(&self, names: &str) -> Result<Vec<usize>> {
        let axes = names.split(',').map(|name| self.column(name.trim())).collect::<Result<Vec<_>>>()?;
        if !matches!(axes.len(), 2 | 3) {
            refuse!("a position needs two or three columns, with commas between them, not {}", axes.len());
        }
        Ok(axes)
    }

    fn likely_columns(&self) -> Result<Vec<usize>> {
        let find_pair = |[x, y]: &[&str; 2]| Some(vec![self.named(x)?, self.named(y)?]);
        if let Some(mut axes) = ACROSS.iter().find_map(find_pair) {
            axes.extend(self.upward_column(axes[0]));
            return Ok(axes);
        } else if let Some(axes) = DEGREES.iter().find_map(find_pair) {
            return Ok(axes);
        }
        let holds_numbers = |column: &Array| (0..column.len()).any(|row| column.get(row, 0).is_finite());
        let numeric: Vec<usize> = (0..self.columns.len()).filter(|&at| holds_numbers(&self.columns[at])).collect();
        match numeric[..] {
            [0, x, y, ..] if numbers_the_rows(&self.columns[0]) => Ok(vec![x, y]),
            [x, y, ..] => Ok(vec![x, y]),
            _ => refuse!(
                "a position needs two columns of numbers; this table has: {}",
                self.names().collect::<Vec<_>>().join(", ")
            ),
        }
    }

    /// Beside a plain x, a plain "height" is an attribute: that of a sensor above the ground, say.
    fn upward_column(&self, x: usize) -> Option<usize> {
        let is_plain = |index: usize, name| self.columns[index].name.eq_ignore_ascii_case(name);
        let fits = |&index: &usize| {
            is_plain(index, "z")
                || !(self.columns[index].values.is_text() || is_plain(x, "x") && is_plain(index, "height"))
        };
        UPWARDS.iter().filter_map(|name| self.named(name)).find(fits)
    }

    /// Letter case and a unit count only where they tell two columns apart.
    fn named(&self, name: &str) -> Option<usize> {
        (self.names().position(|other| other == name))
            .or_else(|| self.names().position(|other| other.eq_ignore_ascii_case(name)))
            .or_else(|| self.names().position(|other| axis_name::is(other, name)))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }
}

impl Points {
    /// As the table that they were, or else with x, y and z first; and which of its columns are the position.
    pub fn to_table(&self) -> (Table, Vec<usize>) {
        let usual = ["x", "y", "z"].map(String::from).into_iter().enumerate().take(if self.planar { 2 } else { 3 });
        let headings = if self.headings.is_empty() { usual.collect() } else { self.headings.clone() };
        let (mut columns, mut axes, mut others) =
            (Vec::new(), vec![0; headings.len()], self.attributes.iter().cloned());
        let mut order: Vec<usize> = (0..headings.len()).collect();
        order.sort_by_key(|axis| headings[*axis].0);
        order.chunk_by(|one, other| headings[*one].0 == headings[*other].0).for_each(|same| {
            let (place, name) = &headings[same[0]];
            columns.extend(others.by_ref().take(place.saturating_sub(columns.len())));
            same.iter().for_each(|axis| axes[*axis] = columns.len());
            columns.push(Array::new(name, 1, Values::F64(self.position.iter().map(|at| at[same[0]]).collect())));
        });
        columns.extend(others);
        (Table { frame: Frame::default(), columns }, axes)
    }
}

/// By its name, or because it counts up from 0 or 1.
fn numbers_the_rows(column: &Array) -> bool {
    let counts_from = |first: usize| (0..column.len()).all(|row| column.get(row, 0) == (first + row) as f64);
    let is_label = ["rownames", "id", "index", "#"].iter().any(|name| name.eq_ignore_ascii_case(&column.name));
    is_label || column.len() > 1 && (counts_from(0) || counts_from(1))
}
