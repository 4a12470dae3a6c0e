//! An open dataset. It is held in memory, or stays in its file if it is large and its format allows partial reads.

use std::rc::Rc;

use glam::DVec3;

use super::{LargeField, Pieces};
use octant_data::error::{Result, refuse};
use octant_data::{Conversion, Dataset, Frame, Kind, Points};

#[derive(Clone)]
pub enum LoadedSource {
    Whole(Rc<Dataset>),
    Field(Rc<LargeField>),
    Points(Rc<Pieces>),
}

impl LoadedSource {
    pub fn empty() -> Self {
        LoadedSource::Whole(Rc::new(Dataset::Points(Points::default())))
    }

    pub fn kind(&self) -> Kind {
        match self {
            LoadedSource::Whole(dataset) => dataset.kind(),
            LoadedSource::Field(_) => Kind::Field,
            LoadedSource::Points(_) => Kind::Points,
        }
    }

    /// The number of points in a point cloud, a mesh or lines. It is 0 for other kinds.
    pub fn point_count(&self) -> usize {
        match self {
            LoadedSource::Whole(dataset) => dataset.points().map_or(0, |points| points.position.len()),
            LoadedSource::Points(pieces) => pieces.count(),
            LoadedSource::Field(_) => 0,
        }
    }

    /// The source as Verify sees it, in which withheld points have no position.
    pub fn with_withheld_hidden(self) -> Self {
        match self {
            LoadedSource::Whole(dataset) => LoadedSource::Whole(dataset.with_withheld_hidden()),
            LoadedSource::Points(pieces) => LoadedSource::Points(Rc::new(pieces.changed(Points::hide_withheld))),
            LoadedSource::Field(_) => self,
        }
    }

    /// The source without the points, lines or triangles that a ghost array hides.
    pub fn without_hidden(&self) -> Result<LoadedSource> {
        let visible = if let LoadedSource::Whole(dataset) = self { dataset.without_hidden()? } else { None };
        Ok(visible.map_or_else(|| self.clone(), |visible| LoadedSource::Whole(Rc::new(visible))))
    }

    /// Converts points, lines or a mesh to another frame.
    pub fn converted(&self, conversion: &Conversion) -> Result<Self> {
        let converter = conversion.prepare()?;
        let frame = conversion.target();
        if let LoadedSource::Points(pieces) = self {
            let convert = move |points: &mut Points| converter.convert_points(points, &frame);
            return Ok(LoadedSource::Points(Rc::new(pieces.changed(convert))));
        }
        let mut dataset = Rc::unwrap_or_clone(self.whole()?);
        if dataset.points().is_none() {
            refuse!("a {} cannot be brought into another frame", self.kind().name());
        }
        converter.convert_dataset(&mut dataset, &frame);
        Ok(LoadedSource::Whole(Rc::new(dataset)))
    }

    pub fn scaled(self, scale: DVec3) -> Result<Self> {
        match self {
            _ if scale == DVec3::ONE => Ok(self),
            LoadedSource::Points(pieces) => {
                Ok(LoadedSource::Points(Rc::new(pieces.changed(move |points| points.map_positions(|at| at * scale)))))
            }
            _ => {
                let mut dataset = Rc::unwrap_or_clone(self.whole()?);
                dataset.scale(scale);
                Ok(LoadedSource::Whole(Rc::new(dataset)))
            }
        }
    }

    pub fn frame(&self) -> &Frame {
        match self {
            LoadedSource::Whole(dataset) => dataset.frame(),
            LoadedSource::Field(field) => &field.frame,
            LoadedSource::Points(pieces) => &pieces.frame,
        }
    }

    pub fn whole(&self) -> Result<Rc<Dataset>> {
        match self {
            LoadedSource::Whole(dataset) => Ok(dataset.clone()),
            LoadedSource::Points(pieces) => Ok(Rc::new(Dataset::Points(pieces.whole()?))),
            LoadedSource::Field(_) => refuse!("the field is too large to hold whole"),
        }
    }
}
