use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Array, Points};
use crate::error::{Result, refuse, unknown};

/// ParaView writes the second.
const POSITION_NAMES: [&[&str]; 6] = [
    &["x", "y", "z"],
    &["Points:0", "Points:1", "Points:2"],
    &["easting", "northing"],
    &["longitude", "latitude"],
    &["long", "lat"],
    &["lon", "lat"],
];

/// Columns of one length and one component each: f64 with NaN for a missing number, or text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<Array>,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Array::len)
    }

    /// The columns of [`Table::position_names`] are the position and the rest are attributes. Every row stays.
    pub fn to_points(&self, columns: Option<&str>) -> Result<Points> {
        let axes = self.position_columns(columns)?;
        let coordinate = |row, axis: usize| axes.get(axis).map_or(0.0, |&column| self.columns[column].get(row, 0));
        let others = self.columns.iter().enumerate().filter(|(index, _)| !axes.contains(index));
        Ok(Points {
            position: (0..self.rows()).map(|row| DVec3::from([0, 1, 2].map(|axis| coordinate(row, axis)))).collect(),
            planar: axes.len() == 2,
            attributes: others.map(|(_, column)| column.clone()).collect(),
            ..Points::default()
        })
    }

    /// Those in `columns`, which has commas between them; else x, y and z; else the first two that hold numbers.
    pub fn position_names(&self, columns: Option<&str>) -> Result<Vec<String>> {
        Ok(self.position_columns(columns)?.into_iter().map(|index| self.columns[index].name.clone()).collect())
    }

    fn position_columns(&self, columns: Option<&str>) -> Result<Vec<usize>> {
        let axes = match columns.filter(|names| !names.trim().is_empty()) {
            Some(names) => self.chosen_columns(names)?,
            None => self.likely_columns()?,
        };
        if let Some(column) = axes.iter().map(|&axis| &self.columns[axis]).find(|column| column.values.is_text()) {
            refuse!("column \"{}\" holds text; for a position it needs plain numbers, with no units", column.name);
        }
        Ok(axes)
    }

    fn chosen_columns(&self, names: &str) -> Result<Vec<usize>> {
        let find = |name| self.named(name).ok_or_else(|| unknown("column", name, self.names()));
        let axes = names.split(',').map(str::trim).map(find).collect::<Result<Vec<_>>>()?;
        if !matches!(axes.len(), 2 | 3) {
            refuse!("a position needs two or three columns, with commas between them, not {}", axes.len());
        }
        Ok(axes)
    }

    fn likely_columns(&self) -> Result<Vec<usize>> {
        let present = |names: &[&str]| names.iter().map_while(|name| self.named(name)).collect::<Vec<_>>();
        if let Some(axes) = POSITION_NAMES.into_iter().map(present).find(|axes| axes.len() >= 2) {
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

    /// Letter case counts only where it tells two columns apart.
    fn named(&self, name: &str) -> Option<usize> {
        let exact = self.names().position(|other| other == name);
        exact.or_else(|| self.names().position(|other| other.eq_ignore_ascii_case(name)))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }
}

/// By its name, or because it counts up from 0 or 1.
fn numbers_the_rows(column: &Array) -> bool {
    let counts_from = |first: usize| (0..column.len()).all(|row| column.get(row, 0) == (first + row) as f64);
    let is_label = ["rownames", "id", "index", "#"].iter().any(|name| name.eq_ignore_ascii_case(&column.name));
    is_label || column.len() > 1 && (counts_from(0) || counts_from(1))
}
