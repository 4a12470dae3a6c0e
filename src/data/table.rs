use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Array, Points};
use crate::error::{Result, refuse};

/// Columns of one length and one component each: f64 with NaN for a missing number, or text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<Array>,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Array::len)
    }

    /// Columns x, y and z are the position and the rest are attributes. Every row stays.
    pub fn to_points(&self) -> Result<Points> {
        let axes = self.position_columns()?;
        let coordinate = |row, axis: usize| axes.get(axis).map_or(0.0, |&column| self.columns[column].get(row, 0));
        let others = self.columns.iter().enumerate().filter(|(index, _)| !axes.contains(index));
        Ok(Points {
            position: (0..self.rows()).map(|row| DVec3::from([0, 1, 2].map(|axis| coordinate(row, axis)))).collect(),
            planar: axes.len() == 2,
            attributes: others.map(|(_, column)| column.clone()).collect(),
            ..Points::default()
        })
    }

    fn position_columns(&self) -> Result<Vec<usize>> {
        let named = |axis: &str| self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(axis));
        let axes: Vec<usize> = ["x", "y", "z"].into_iter().map_while(named).collect();
        if axes.len() < 2 {
            let names: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
            refuse!("positions need columns named x, y and, in 3D, z; this table has: {}", names.join(", "));
        }
        if let Some(column) = axes.iter().map(|&axis| &self.columns[axis]).find(|column| column.values.is_text()) {
            refuse!("column \"{}\" holds text; for a position it needs plain numbers, with no units", column.name);
        }
        Ok(axes)
    }
}
