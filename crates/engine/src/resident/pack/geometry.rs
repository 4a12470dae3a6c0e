//! Packs points, lines and meshes for upload, in parts that each fit a binding.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use glam::{DAffine3, DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::feed::{Portion, out_of_step};
use super::kept_pieces::KeptPieces;
use super::quantity::{MATERIAL_COLOUR, Quantity, QuantityReader, ValueOwner};
use super::roles::Roles;
use super::spread::{Outskirts, PointSpread, PointSurvey};
use super::survey::{Fences, PieceSurvey, SourceSurvey, SurveyTask, pieces_of};
use super::texture::{self, TexelPacker, TextureOutline};
use crate::spatial::{MAX_COORDINATE, Vertex};
use octant_data::error::Result;
use octant_data::random::sample_indices;
use octant_data::{Array, Bounds, Dataset, Kind, Material, Mesh, Points, WithheldFlag};
use octant_formats::LoadedSource;
use octant_gpu::MISSING;

/// About this many of a source's points are drawn while it loads.
const PREVIEW_POINTS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum GeometryForm {
    Points,
    Lines,
    Mesh,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GeometryOutline {
    pub form: GeometryForm,
    pub placement: DAffine3,
    pub bounds: Option<Bounds>,
    pub bulk: Option<Bounds>,
    pub is_single_precision: bool,
    pub patch_rounding: Option<f64>,
    pub absent: usize,
    pub parts: Vec<PartSize>,
    pub quantities: Vec<Quantity>,
    pub main_quantity: Option<usize>,
    pub materials: Vec<Material>,
    pub textures: TextureOutline,
    pub roles: Roles,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PartSize {
    pub vertices: usize,
    pub repeated: usize,
    pub indices: usize,
}

enum Selection {
    /// A run of consecutive points, of which the first `repeated` are also in the previous part.
    Run { points: Range<usize>, repeated: usize },
    /// The corners of these triangles, unshared, so that each corner can take its triangle's values.
    Corners { triangles: Range<usize> },
    /// Some triangles, and the points that they share.
    Patch { points: Vec<u32>, indices: Vec<u32> },
}

/// What spares the packer from reading a scan that stays in its file more often than it must.
#[derive(Default)]
pub struct ScanAids {
    /// The scan's survey, if it was made elsewhere.
    pub survey: Option<SourceSurvey>,
    pub kept: Rc<KeptPieces>,
}

pub struct GeometryPacker {
    pub source: LoadedSource,
    kept: Rc<KeptPieces>,
    selections: Vec<Selection>,
    readers: Vec<QuantityReader>,
    texels: TexelPacker,
    pub spread: PointSpread,
    is_planar: bool,
    withheld: Option<WithheldFlag>,
    /// For a mesh with vertices that no triangle uses, whether each vertex is used.
    is_used: Option<Vec<bool>>,
}

impl GeometryPacker {
    pub fn new(source: LoadedSource, capacity: usize, aids: ScanAids) -> Result<Self> {
        let mut packer = Self::unsurveyed(source, capacity, aids.kept)?;
        let SourceSurvey { spread, values } = aids.survey.map_or_else(|| packer.survey_all(), Ok)?;
        packer.spread = spread;
        packer.readers.iter_mut().zip(values).for_each(|(reader, stats)| reader.stats = stats);
        Ok(packer)
    }

    /// A packer that can only survey.
    pub fn unsurveyed(source: LoadedSource, capacity: usize, kept: Rc<KeptPieces>) -> Result<Self> {
        let mut packer = Self {
            source,
            kept,
            selections: Vec::new(),
            readers: Vec::new(),
            texels: TexelPacker::default(),
            spread: PointSpread::default(),
            is_planar: false,
            withheld: None,
            is_used: None,
        };
        packer.is_used = packer.mesh().and_then(used_vertices);
        if packer.source.kind() == Kind::Points {
            packer.withheld = packer.with_points(0..0, |points, _| WithheldFlag::of(points))?;
        }
        let count = packer.source.point_count();
        packer.selections = match packer.dataset() {
            Some(Dataset::Mesh(mesh)) => patches(mesh, capacity),
            Some(Dataset::Lines(_)) => runs(count, capacity, 1),
            _ => runs(count, capacity, 0),
        };
        let elements = packer.element_arrays();
        let materials = packer.mesh().map_or(&[][..], |mesh| &mesh.materials);
        let (readers, is_planar) = packer.with_points(0..0, |points, _| {
            let mut readers = QuantityReader::all(&points.attributes, ValueOwner::Point, &[]);
            readers.extend(QuantityReader::all(elements, ValueOwner::Element, materials));
            readers.extend(
                (!points.planar && readers.iter().all(|reader| reader.name != "z")).then(QuantityReader::height),
            );
            (readers, points.planar)
        })?;
        Ok(Self { readers, is_planar, ..packer })
    }

    fn survey_all(&self) -> Result<SourceSurvey> {
        let count = self.source.point_count();
        let pieces = if self.dataset().is_some() { Vec::from_iter(Some(0..count)) } else { pieces_of(count) };
        let is_cloud = !matches!(self.dataset(), Some(Dataset::Mesh(_) | Dataset::Lines(_)));
        let run = |task| -> LocalBoxFuture<_> { Box::pin(ready(self.survey(task))) };
        // No task waits, but a stream of futures still pauses now and then to let other work run.
        let mut gathering = std::pin::pin!(SourceSurvey::gather(pieces, is_cloud, &run));
        loop {
            if let Some(survey) = gathering.as_mut().now_or_never() {
                return survey;
            }
        }
    }

    /// Does one task of a survey. A source that is held in memory is surveyed as one piece.
    pub fn survey(&self, SurveyTask { rows, fences }: SurveyTask) -> Result<PieceSurvey> {
        self.with_points(rows, |points, _| {
            // Unused vertices are never uploaded, so they must not affect the frame, the bounds or the range of heights.
            let used = self.is_used.as_ref().map(|is_used| {
                let positions = points.position.iter().zip(is_used);
                Points::new(positions.filter(|(_, is_used)| **is_used).map(|(position, _)| *position).collect())
            });
            let placed = used.as_ref().unwrap_or(points);
            let visible = self.withheld.map(|flag| flag.visible_positions(points)).transpose()?;
            let positions = visible.as_deref().unwrap_or(&placed.position);
            if let Some(fences) = fences {
                return Ok(survey_outskirts(positions, fences));
            }
            let elements = self.element_arrays();
            let stats = |reader: &QuantityReader| match reader.owner {
                ValueOwner::Point if reader.is_height() => reader.survey(placed, &[], placed.position.len()),
                ValueOwner::Point => reader.survey(points, &points.attributes, points.position.len()),
                ValueOwner::Element => reader.survey(points, elements, elements.first().map_or(0, Array::len)),
            };
            let total = used.as_ref().map_or(self.source.point_count(), |used| used.position.len());
            let previewed =
                if self.dataset().is_some() { 0 } else { positions.len().div_ceil(total / PREVIEW_POINTS + 1) };
            Ok(PieceSurvey::First {
                points: PointSurvey::of(positions, total),
                values: self.readers.iter().map(stats).collect(),
                preview: sample_indices(positions.len(), previewed).map(|row| positions[row]).collect(),
            })
        })?
    }

    fn dataset(&self) -> Option<&Dataset> {
        if let LoadedSource::Whole(dataset) = &self.source { Some(dataset) } else { None }
    }

    fn mesh(&self) -> Option<&Mesh> {
        if let Dataset::Mesh(mesh) = self.dataset()? { Some(mesh) } else { None }
    }

    fn element_arrays(&self) -> &[Array] {
        self.dataset().map_or(&[], Dataset::element_arrays)
    }

    /// Calls `read` with a run of points that includes `wanted`, and with the index of the run's first point.
    fn with_points<T>(&self, wanted: Range<usize>, read: impl FnOnce(&Points, usize) -> T) -> Result<T> {
        match &self.source {
            LoadedSource::Points(pieces) => self.kept.read(pieces, wanted).map(|(points, first)| read(&points, first)),
            _ => Ok(read(self.dataset().and_then(Dataset::points).ok_or_else(out_of_step)?, 0)),
        }
    }

    fn is_withheld(&self, points: &Points, point: usize) -> bool {
        self.withheld.is_some_and(|flag| flag.is_set(points, point))
    }

    pub fn is_planar(&self) -> bool {
        self.is_planar
    }

    pub fn outline(&self, kind: Kind) -> GeometryOutline {
        let form = match self.dataset() {
            Some(Dataset::Mesh(_)) => GeometryForm::Mesh,
            Some(Dataset::Lines(_)) => GeometryForm::Lines,
            _ => GeometryForm::Points,
        };
        let quantities: Vec<Quantity> = self.readers.iter().map(QuantityReader::quantity).collect();
        let is_scan = form == GeometryForm::Points && self.source.point_count() > 1000;
        let textures = self.mesh().map(TextureOutline::of).unwrap_or_default();
        let main_quantity = match kind {
            _ if !textures.images.is_empty() => quantities.iter().position(|quantity| quantity.name == MATERIAL_COLOUR),
            Kind::Field => (!quantities.is_empty()).then_some(0),
            Kind::Table => quantities.iter().position(|quantity| quantity.meaning.has_few_categories()),
            _ => self
                .readers
                .iter()
                .position(QuantityReader::has_colours)
                .or(quantities.iter().position(|quantity| is_scan && quantity.name == "z")),
        };
        let PointSpread { centre, scale, bounds, bulk, is_single_precision, absent, patch_rounding } = self.spread;
        let placement = DAffine3::from_translation(centre) * DAffine3::from_scale(scale);
        GeometryOutline {
            form,
            placement,
            bounds,
            bulk,
            is_single_precision,
            patch_rounding,
            absent,
            parts: self.selections.iter().map(Selection::size).collect(),
            quantities,
            main_quantity,
            materials: self.mesh().map_or(Vec::new(), |mesh| mesh.materials.clone()),
            textures,
            roles: Roles::default(),
        }
    }

    /// The point at a vertex of a part, and the triangle or line that it belongs to.
    fn locate(&self, selection: &Selection, vertex: usize) -> (usize, usize) {
        match (selection, self.dataset()) {
            (Selection::Run { points, .. }, Some(Dataset::Lines(lines))) => {
                let point = points.start + vertex;
                (point, lines.offsets.partition_point(|&start| start <= point as u64).saturating_sub(1))
            }
            (Selection::Run { points, .. }, _) => (points.start + vertex, 0),
            (Selection::Corners { triangles }, _) => {
                let triangle = triangles.start + vertex / 3;
                (self.mesh().map_or(0, |mesh| mesh.triangles[triangle][vertex % 3] as usize), triangle)
            }
            (Selection::Patch { points, .. }, _) => (points[vertex] as usize, 0),
        }
    }

    /// Calls `visit` for each vertex, with the loaded points, the vertex's index among them, and its triangle or line.
    fn for_vertices(
        &self,
        part: usize,
        vertices: Range<usize>,
        mut visit: impl FnMut(&Points, usize, usize),
    ) -> Result<()> {
        let selection = self
            .selections
            .get(part)
            .filter(|selection| vertices.end <= selection.size().vertices)
            .ok_or_else(out_of_step)?;
        let start = if let Selection::Run { points, .. } = selection { points.start } else { 0 };
        self.with_points(start + vertices.start..start + vertices.end, |points, first| {
            vertices
                .map(|vertex| self.locate(selection, vertex))
                .for_each(|(point, element)| visit(points, point - first, element));
        })
    }

    pub fn pack(&self, portion: Portion) -> Result<Vec<u8>> {
        match portion {
            Portion::Vertices { part, vertices } => {
                let PointSpread { centre, scale, .. } = self.spread;
                let mut packed = Vec::with_capacity(vertices.len());
                // This uses scalars, because a build that is optimised for size calls a function for each vector
                // operation.
                let local = |offset: f64, scale: f64| (offset / scale).clamp(-MAX_COORDINATE, MAX_COORDINATE) as f32;
                self.for_vertices(part, vertices, |points, point, element| {
                    let DVec3 { x, y, z } = points.position[point];
                    packed.push(
                        if x.is_finite() && y.is_finite() && z.is_finite() && !self.is_withheld(points, point) {
                            let position = Vec3::new(
                                local(x - centre.x, scale.x),
                                local(y - centre.y, scale.y),
                                local(z - centre.z, scale.z),
                            );
                            Vertex { position, line: element as u32 }
                        } else {
                            Vertex { line: Vertex::ABSENT, ..Vertex::default() }
                        },
                    );
                })?;
                Ok(bytemuck::pod_collect_to_vec(&packed))
            }
            Portion::Values { quantity, part, vertices } => {
                let reader = self.readers.get(quantity).ok_or_else(out_of_step)?;
                let mut packed = Vec::new();
                let quantity = reader.quantity();
                let elements = self.element_arrays();
                self.for_vertices(part, vertices, |points, point, element| {
                    let start = packed.len();
                    match reader.owner {
                        ValueOwner::Point => reader.pack(&quantity, points, &points.attributes, point, &mut packed),
                        ValueOwner::Element => reader.pack(&quantity, points, elements, element, &mut packed),
                    }
                    // Withheld points are skipped, because their values would stretch the legend.
                    if self.is_withheld(points, point) {
                        packed[start..].fill(MISSING);
                    }
                })?;
                Ok(bytemuck::pod_collect_to_vec(&packed))
            }
            Portion::ExactValues { quantity, part, vertices } => {
                let reader = self.readers.get(quantity).ok_or_else(out_of_step)?;
                let span = vertices.first().zip(vertices.last());
                let span = span.map_or(0..0, |(&first, &last)| first as usize..last as usize + 1);
                let mut numbers = span.start as u32..;
                let mut wanted = vertices.iter().copied().peekable();
                let mut packed = Vec::with_capacity(vertices.len());
                self.for_vertices(part, span, |points, point, element| {
                    if numbers.next().is_some_and(|number| wanted.next_if_eq(&number).is_some()) {
                        packed.push(match reader.owner {
                            ValueOwner::Point => reader.exact(points, &points.attributes, point),
                            ValueOwner::Element => reader.exact(points, self.element_arrays(), element),
                        });
                    }
                })?;
                Ok(bytemuck::pod_collect_to_vec(&packed))
            }
            Portion::Indices { part, indices: wanted } => match self.selections.get(part) {
                Some(Selection::Patch { indices, .. }) => {
                    indices.get(wanted).map(bytemuck::pod_collect_to_vec).ok_or_else(out_of_step)
                }
                _ => Ok(wanted.flat_map(|index| (index as u32).to_le_bytes()).collect()),
            },
            // A mesh with materials has an array on its triangles, and so is sent corner by corner.
            Portion::TextureCorners { part, vertices } => match (self.mesh(), self.selections.get(part)) {
                (Some(mesh), Some(Selection::Corners { triangles })) if vertices.end <= 3 * triangles.len() => {
                    let first = 3 * triangles.start;
                    Ok(texture::pack_corners(mesh, first + vertices.start..first + vertices.end))
                }
                _ => Err(out_of_step()),
            },
            Portion::Mipmaps { image, texels } => self.texels.pack(self.mesh().ok_or_else(out_of_step)?, image, texels),
            Portion::Texels { .. } => Err(out_of_step()),
        }
    }
}

impl Selection {
    fn size(&self) -> PartSize {
        let (vertices, repeated, indices) = match self {
            Selection::Run { points, repeated } => (points.len(), *repeated, 0),
            Selection::Corners { triangles } => (3 * triangles.len(), 0, 3 * triangles.len()),
            Selection::Patch { points, indices } => (points.len(), 0, indices.len()),
        };
        PartSize { vertices, repeated, indices }
    }
}

fn survey_outskirts(positions: &[DVec3], fences: Fences) -> PieceSurvey {
    let positions = positions.iter().copied();
    let mut outskirts = Outskirts::default();
    positions.clone().filter(|at| !fences.inner.contains(*at)).for_each(|at| outskirts.add(at));
    let bulk = fences.outer.and_then(|fence| Bounds::around(positions.filter(|at| fence.contains(*at))));
    PieceSurvey::Second { bulk, outskirts }
}

/// Whether a triangle uses each vertex. It is `None` if all the vertices are used, or if there are no triangles.
fn used_vertices(mesh: &Mesh) -> Option<Vec<bool>> {
    let mut is_used = vec![false; mesh.points.position.len()];
    for &corner in mesh.triangles.as_flattened() {
        *is_used.get_mut(corner as usize)? = true;
    }
    (!mesh.triangles.is_empty() && is_used.contains(&false)).then_some(is_used)
}

fn runs(count: usize, capacity: usize, overlap: usize) -> Vec<Selection> {
    let run = |start: usize| {
        let repeated = overlap.min(start);
        Selection::Run { points: start - repeated..count.min(start + capacity - overlap), repeated }
    };
    (0..count).step_by(capacity - overlap).map(run).collect()
}

fn patches(mesh: &Mesh, capacity: usize) -> Vec<Selection> {
    let count = mesh.triangles.len();
    let per_part = capacity / 3;
    let patch = |triangles: Range<usize>| {
        if !mesh.per_triangle.is_empty() {
            return Selection::Corners { triangles };
        }
        let mut points = Vec::new();
        let mut numbers = HashMap::new();
        let renumber = |&point: &u32| {
            *numbers.entry(point).or_insert_with(|| {
                points.push(point);
                points.len() as u32 - 1
            })
        };
        let indices = mesh.triangles[triangles].as_flattened().iter().map(renumber).collect();
        Selection::Patch { points, indices }
    };
    (0..count).step_by(per_part).map(|first| patch(first..count.min(first + per_part))).collect()
}
