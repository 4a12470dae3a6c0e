//! Values at a geometry's vertices. A field's arrays are interpolated only when they are shown or saved.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use glam::DVec3;

use super::{Part, ResidentField};
use crate::error::Result;
use crate::gpu::{Buffer, Extremes, Gpu, Job, MISSING, Strided};

/// One attribute of one part, divided by `scale`. A vector takes four floats: x, y, z and its length.
pub struct Column {
    pub values: Buffer<f32>,
    pub stride: u32,
    pub scale: f64,
}

pub struct Attribute {
    pub name: String,
    pub is_vector: bool,
    origin: Origin,
    extremes: RefCell<[Option<Option<Extremes>>; 4]>,
}

enum Origin {
    Stored(Rc<[Column]>),
    Probed { field: Rc<ResidentField>, channel: usize, columns: RefCell<Option<Rc<[Column]>>> },
}

impl Column {
    /// One number for each vertex, or three for a vector; NaN where there is none.
    pub async fn read(&self, gpu: &Gpu, vertices: Range<usize>) -> Result<Vec<f64>> {
        let stride = self.stride as usize;
        let stored = gpu.read_range(&self.values, vertices.start * stride..vertices.end * stride).await?;
        let unscaled = |&value: &f32| if value == MISSING { f64::NAN } else { f64::from(value) * self.scale };
        Ok(stored.chunks(stride).flat_map(|item| &item[..stride.min(3)]).map(unscaled).collect())
    }
}

impl Attribute {
    fn new(name: &str, is_vector: bool, origin: Origin) -> Self {
        Self { name: name.to_owned(), is_vector, origin, extremes: RefCell::default() }
    }

    pub fn stored(name: &str, is_vector: bool, columns: Vec<Column>) -> Self {
        Self::new(name, is_vector, Origin::Stored(columns.into()))
    }

    pub fn probed(field: &Rc<ResidentField>, channel: usize) -> Self {
        let origin = Origin::Probed { field: field.clone(), channel, columns: RefCell::default() };
        Self::new(&field.channels[channel].name, field.channels[channel].is_vector, origin)
    }

    /// The length of a field's vectors.
    pub fn speed(field: &Rc<ResidentField>, channel: usize) -> Self {
        Self { name: "speed".into(), is_vector: false, ..Self::probed(field, channel) }
    }

    /// One column for each of `parts`, which are those of its geometry. They are kept for drawing.
    pub async fn columns(&self, gpu: &Gpu, job: &Job, parts: &[Part]) -> Result<Rc<[Column]>> {
        let made = self.columns_once(gpu, job, parts).await?;
        if let Origin::Probed { columns, .. } = &self.origin {
            columns.replace(Some(made.clone()));
        }
        Ok(made)
    }

    /// The same, without keeping what had to be interpolated.
    pub(super) async fn columns_once(&self, gpu: &Gpu, job: &Job, parts: &[Part]) -> Result<Rc<[Column]>> {
        match &self.origin {
            Origin::Stored(columns) => Ok(columns.clone()),
            Origin::Probed { field, channel, columns } => {
                if let Some(columns) = columns.borrow().clone() {
                    return Ok(columns);
                }
                let samples = field.samples(gpu, job, *channel).await?;
                parts.iter().map(|part| samples.probe(gpu, &part.vertices, self.is_vector)).collect()
            }
        }
    }

    /// Of one of the floats of each vertex, as stored.
    pub async fn extremes(&self, gpu: &Gpu, columns: &[Column], offset: u32) -> Result<Option<Extremes>> {
        if let Some(known) = self.extremes.borrow()[offset as usize] {
            return Ok(known);
        }
        let mut found = Vec::new();
        for column in columns {
            found.extend(gpu.extremes(&column.values, Strided { stride: column.stride, offset }).await?);
        }
        Ok(*self.extremes.borrow_mut()[offset as usize].insert(found.into_iter().reduce(Extremes::union)))
    }

    /// The value at one vertex of one part, which stands at `position`. None if that would upload a whole channel.
    pub async fn at(&self, gpu: &Gpu, part: usize, vertex: usize, position: DVec3) -> Result<Option<Vec<f64>>> {
        match &self.origin {
            Origin::Stored(columns) => columns[part].read(gpu, vertex..vertex + 1).await.map(Some),
            Origin::Probed { field, channel, .. } => field.value_at(gpu, *channel, position, self.is_vector).await,
        }
    }
}
