//! A dataset as it is kept while open: whole, or, where it is large and its format allows, still in its file.

use std::rc::Rc;

use super::{LargeField, Pieces};
use crate::data::{Dataset, Kind, Points};
use crate::error::{Result, refuse};

#[derive(Clone)]
pub enum Stock {
    Whole(Rc<Dataset>),
    Field(Rc<LargeField>),
    Points(Rc<Pieces>),
}

impl Stock {
    pub fn empty() -> Self {
        Stock::Whole(Rc::new(Dataset::Points(Points::default())))
    }

    pub fn kind(&self) -> Kind {
        match self {
            Stock::Whole(dataset) => dataset.kind(),
            Stock::Field(_) => Kind::Field,
            Stock::Points(_) => Kind::Points,
        }
    }

    /// Of points, a mesh or lines.
    pub fn point_count(&self) -> usize {
        match self {
            Stock::Whole(dataset) => dataset.points().map_or(0, |points| points.position.len()),
            Stock::Points(pieces) => pieces.count(),
            Stock::Field(_) => 0,
        }
    }

    /// As Verify sees it: withheld points have no position.
    pub fn with_withheld_hidden(self) -> Self {
        match self {
            Stock::Whole(dataset) => Stock::Whole(dataset.with_withheld_hidden()),
            Stock::Points(pieces) => Stock::Points(Rc::new(pieces.with_withheld_hidden())),
            Stock::Field(_) => self,
        }
    }

    /// Without the points, lines or triangles that a ghost array hides.
    pub fn without_hidden(&self) -> Result<Stock> {
        let visible = if let Stock::Whole(dataset) = self { dataset.without_hidden()? } else { None };
        Ok(visible.map_or_else(|| self.clone(), |visible| Stock::Whole(Rc::new(visible))))
    }

    pub fn whole(&self) -> Result<Rc<Dataset>> {
        match self {
            Stock::Whole(dataset) => Ok(dataset.clone()),
            Stock::Points(pieces) => Ok(Rc::new(Dataset::Points(pieces.piece(0..pieces.count())?))),
            Stock::Field(_) => refuse!("the field is too large to hold whole"),
        }
    }
}
