//! Values at a geometry's vertices. A source's values are fetched, and a field's values are interpolated, only when
//! they are shown or saved.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use glam::DVec3;

use super::ResidentField;
use super::column::{Column, unpacked};
use super::pack::{ExactValue, Feed, Meaning, Portion, Precision, Quantity};
use super::part_uploader::PartUploader;
use crate::spatial::{Part, part_capacity, read_rows, take_rows};
use octant_data::error::{Error, Result};
use octant_gpu::{Buffer, Extremes, Gpu, Job, Strided};

/// The maximum number of rows that one request for exact values spans.
const EXACT_SPAN: usize = 1 << 16;

#[derive(Clone)]
pub struct Attribute {
    pub name: String,
    /// The unit's symbol, for a length, an area or a similar quantity that an analysis measured.
    pub unit: Option<String>,
    pub meaning: Meaning,
    origin: AttributeOrigin,
    /// Clones share the columns, so a parent's values are fetched once for all the geometries derived from it.
    kept: Rc<RefCell<Option<Rc<[Column]>>>>,
    extremes: RefCell<[Option<Option<Extremes>>; 4]>,
    /// For each float of a vertex, the stored values that a legend shows. The renderer finds them once.
    pub legend_values: [OnceCell<Vec<f32>>; 4],
}

#[derive(Clone)]
enum AttributeOrigin {
    Stored(Rc<[Column]>),
    Probed {
        field: Rc<ResidentField>,
        channel: usize,
    },
    Fed {
        feed: Rc<dyn Feed>,
        index: usize,
        base: f64,
        scale: f64,
        precision: Precision,
    },
    /// The values of a parent's attribute at the rows `kept`, or at all rows.
    Inherited {
        parent: Rc<Attribute>,
        parent_parts: Rc<[Part]>,
        kept: Option<Buffer<u32>>,
    },
}

impl Attribute {
    fn new(name: &str, meaning: Meaning, origin: AttributeOrigin) -> Self {
        Self {
            name: name.to_owned(),
            unit: None,
            meaning,
            origin,
            kept: Rc::default(),
            extremes: RefCell::default(),
            legend_values: Default::default(),
        }
    }

    pub fn scalar(name: &str, columns: Vec<Column>) -> Self {
        Self::stored(name, Meaning::Scalar, columns)
    }

    pub fn stored(name: &str, meaning: Meaning, columns: Vec<Column>) -> Self {
        Self::new(name, meaning, AttributeOrigin::Stored(columns.into()))
    }

    /// Makes an attribute from one buffer that has a value, in units of `scale`, for each vertex of all the parts.
    pub fn spread(gpu: &Gpu, name: &str, parts: &[Part], values: &Buffer<f32>, scale: f64) -> Result<Self> {
        let column = |(first, part): (usize, &Part)| {
            let own = first..first + part.vertices.len();
            let values = if parts.len() == 1 { values.clone() } else { gpu.copy_of(values, own)? };
            Ok(Column { values, stride: 1, base: 0.0, scale })
        };
        Ok(Self::scalar(name, Part::numbered(parts).map(column).collect::<Result<_>>()?))
    }

    /// This attribute for a geometry that is derived from the attribute's own geometry, whose parts are `parent_parts`.
    pub(super) fn inherited(&self, parent_parts: Rc<[Part]>, kept: Option<Buffer<u32>>) -> Self {
        let origin = AttributeOrigin::Inherited { parent: Rc::new(self.clone()), parent_parts, kept };
        Self::new(&self.name, self.meaning.clone(), origin).in_unit(self.unit.clone())
    }

    pub fn in_unit(self, unit: Option<String>) -> Self {
        Self { unit, ..self }
    }

    pub(super) fn is_inherited(&self) -> bool {
        matches!(self.origin, AttributeOrigin::Inherited { .. })
    }

    pub fn probed(field: &Rc<ResidentField>, channel: usize) -> Self {
        let meaning = if field.channels[channel].is_vector { Meaning::Vector } else { Meaning::Scalar };
        Self::new(&field.channels[channel].name, meaning, AttributeOrigin::Probed { field: field.clone(), channel })
    }

    /// The length of a field's vectors.
    pub fn speed(field: &Rc<ResidentField>, channel: usize) -> Self {
        Self { name: "speed".into(), meaning: Meaning::Scalar, ..Self::probed(field, channel) }
    }

    pub(super) fn fed(feed: &Rc<dyn Feed>, index: usize, quantity: Quantity) -> Self {
        let Quantity { name, meaning, base, scale, precision } = quantity;
        Self::new(&name, meaning, AttributeOrigin::Fed { feed: feed.clone(), index, base, scale, precision })
    }

    pub fn is_vector(&self) -> bool {
        self.meaning == Meaning::Vector
    }

    pub(super) fn stride(&self) -> usize {
        if self.is_vector() { 4 } else { 1 }
    }

    /// One column for each of `parts`, which must be the parts of the attribute's geometry. The columns are cached for
    /// drawing.
    pub async fn columns(&self, gpu: &Gpu, job: &Job, parts: &[Part]) -> Result<Rc<[Column]>> {
        let made = self.columns_once(gpu, job, parts).await?;
        self.kept.replace(Some(made.clone()));
        Ok(made)
    }

    /// Like `columns`, but does not cache the result.
    pub(super) async fn columns_once(&self, gpu: &Gpu, job: &Job, parts: &[Part]) -> Result<Rc<[Column]>> {
        if let Some(columns) = self.kept.borrow().clone() {
            return Ok(columns);
        }
        match &self.origin {
            AttributeOrigin::Stored(columns) => Ok(columns.clone()),
            AttributeOrigin::Probed { field, channel } => {
                let samples = field.samples(gpu, job, *channel).await?;
                parts.iter().map(|part| samples.probe(gpu, &part.vertices, self.is_vector())).collect()
            }
            &AttributeOrigin::Fed { ref feed, index, base, scale, .. } => {
                let counts: Vec<usize> = parts.iter().map(|part| part.vertices.len()).collect();
                let portion = |part, vertices| Portion::Values { quantity: index, part, vertices };
                let all = PartUploader { gpu, job, feed: &**feed }.fetch(&counts, self.stride(), &portion).await?;
                Ok(all.into_iter().map(|values| Column { values, stride: self.stride() as u32, base, scale }).collect())
            }
            AttributeOrigin::Inherited { parent, parent_parts, kept } => {
                let columns = Box::pin(parent.columns(gpu, job, parent_parts)).await?;
                let (Some(kept), Some(like)) = (kept, columns.first()) else { return Ok(columns) };
                let pieces: Vec<_> = columns.iter().map(|column| column.values.clone()).collect();
                let column = |(first, part): (usize, &Part)| {
                    let values = take_rows(gpu, &pieces, self.stride(), kept, first..first + part.vertices.len())?;
                    Ok(Column { values, ..*like })
                };
                Part::numbered(parts).map(column).collect()
            }
        }
    }

    /// The precision of the source's values. It is `None` for an attribute that was computed on the GPU, since the GPU
    /// then holds the exact values.
    pub fn source_precision(&self) -> Option<Precision> {
        match &self.origin {
            AttributeOrigin::Fed { precision, .. } => Some(*precision),
            AttributeOrigin::Inherited { parent, .. } => parent.source_precision(),
            AttributeOrigin::Stored(_) | AttributeOrigin::Probed { .. } => None,
        }
    }

    /// Asks the source for the unrounded values at `rows`, which must be ascending. `parts` must be the parts of the
    /// attribute's geometry.
    pub async fn exact_values(&self, gpu: &Gpu, job: &Job, parts: &[Part], rows: &[u32]) -> Result<Vec<ExactValue>> {
        match &self.origin {
            AttributeOrigin::Fed { feed, index, .. } => {
                let mut values: Vec<ExactValue> = Vec::with_capacity(rows.len());
                for (part, (first, own)) in Part::numbered(parts).enumerate() {
                    let ends = [first, first + own.vertices.len()];
                    let [start, end] = ends.map(|end| rows.partition_point(|&row| (row as usize) < end));
                    for near in rows[start..end].chunk_by(|a, b| *a as usize / EXACT_SPAN == *b as usize / EXACT_SPAN) {
                        job.progress("Reading exact values", values.len() as f64 / rows.len() as f64)?;
                        let vertices = near.iter().map(|row| row - first as u32).collect();
                        let bytes = feed.portion(Portion::ExactValues { quantity: *index, part, vertices }).await?;
                        values.extend(bytemuck::pod_collect_to_vec::<u8, ExactValue>(&bytes));
                    }
                }
                Ok(values)
            }
            AttributeOrigin::Inherited { parent, parent_parts, kept } => {
                let parent_rows = match kept {
                    Some(kept) => read_rows(gpu, kept, rows).await?,
                    None => rows.to_vec(),
                };
                Box::pin(parent.exact_values(gpu, job, parent_parts, &parent_rows)).await
            }
            AttributeOrigin::Stored(_) | AttributeOrigin::Probed { .. } => {
                Err(Error::other("a computed attribute has no source"))
            }
        }
    }

    /// The extremes of the stored float at `offset` in each vertex.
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

    /// The value at one vertex of one part, which lies at `position`. Returns `None` if reading it would upload a whole
    /// channel.
    pub async fn at(&self, gpu: &Gpu, part: usize, vertex: usize, position: DVec3) -> Result<Option<Vec<f64>>> {
        match &self.origin {
            AttributeOrigin::Stored(columns) => columns[part].read(gpu, vertex..vertex + 1).await.map(Some),
            AttributeOrigin::Probed { field, channel } => {
                field.value_at(gpu, *channel, position, self.is_vector()).await
            }
            &AttributeOrigin::Fed { ref feed, index, base, scale, .. } => {
                let bytes =
                    feed.portion(Portion::Values { quantity: index, part, vertices: vertex..vertex + 1 }).await?;
                Ok(Some(unpacked(&bytemuck::pod_collect_to_vec(&bytes), self.stride(), base, scale)))
            }
            AttributeOrigin::Inherited { parent, parent_parts, kept } => {
                let mut part = part;
                let mut vertex = vertex;
                if let Some(kept) = kept {
                    let place = part * part_capacity(gpu) + vertex;
                    let number = gpu.read_range(kept, place..place + 1).await?[0] as usize;
                    let firsts =
                        Part::numbered(parent_parts).map(|(first, _)| first).take_while(|first| *first <= number);
                    (part, vertex) = firsts.enumerate().last().map_or((0, 0), |(part, first)| (part, number - first));
                }
                Box::pin(parent.at(gpu, part, vertex, position)).await
            }
        }
    }
}
