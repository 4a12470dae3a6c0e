//! A scan in the coordinates of a layer, from which any of its points can be uploaded.
//!
//! Every upload has the placement and the bounds of the whole scan. The GPU therefore rounds each coordinate, and lays
//! each grid, exactly as in a single pass.

use std::cell::OnceCell;
use std::rc::Rc;

use glam::DVec3;

use super::scan::Scan;
use crate::resident::{Body, Deferred, Geometry, Resident};
use crate::spatial::{MAX_COORDINATE, Part, Vertex, part_capacity};
use octant_data::error::{Error, Result};
use octant_data::random::scrambled;
use octant_data::{Bounds, Conversion, Dataset, Points, far_patches};
use octant_formats::PieceSource;
use octant_gpu::{Gpu, Job};

/// About how many points are sampled, to choose the tiles and to find far patches.
const SAMPLE_POINTS: u64 = 1 << 18;

type Convert = dyn Fn(&mut Points);

/// A position before it is scaled to true shape, and its row.
pub type SampledPoint = (DVec3, u64);

#[derive(Clone)]
pub struct PlacedScan {
    pub scan: Scan,
    convert: Option<Rc<Convert>>,
    /// The whole scan as the GPU would hold it before scaling, but with no vertices.
    frame: Rc<Geometry>,
    /// The factors that bring positions into true shape.
    pub scale: DVec3,
    /// How many points have a position.
    pub present: u64,
    sample: OnceCell<Rc<[SampledPoint]>>,
}

pub fn geometry_of(resident: Resident) -> Result<Rc<Geometry>> {
    match resident {
        Resident::Geometry(geometry) => Ok(geometry),
        Resident::Field(_) => Err(Error::other("a field is not a scan")),
    }
}

fn no_points() -> Rc<Deferred> {
    Rc::new(Dataset::Points(Points::default()).into())
}

impl PlacedScan {
    pub async fn new(gpu: &Gpu, job: &Job, scan: &Scan, conversion: Option<&Conversion>) -> Result<Self> {
        let mut outline = scan.source_outline(conversion)?;
        let mut absent = 0;
        if let Body::Geometry(geometry) = &mut outline.body {
            absent = std::mem::take(&mut geometry.absent) as u64;
            geometry.parts.clear();
        }
        let frame = geometry_of(Resident::upload(gpu, job, outline, no_points()).await?)?;
        let mut convert: Option<Rc<Convert>> = None;
        if let Some(conversion) = conversion {
            let converter = conversion.prepare()?;
            let target = conversion.target();
            convert = Some(Rc::new(move |points| converter.convert_points(points, &target)));
        }
        let present = scan.count().saturating_sub(absent);
        let mut placed =
            Self { scan: scan.clone(), convert, frame, scale: DVec3::ONE, present, sample: OnceCell::new() };
        if scan.is_selection() {
            let exact = placed.survey(job)?;
            let rounded = |corner| placed.frame.placement.transform_point3(placed.vertex(corner).position.as_dvec3());
            let rounded = exact.map(|exact| Bounds { min: rounded(exact.min), max: rounded(exact.max) });
            let [bounds, bulk] = placed.frame.bounds_of_selection(rounded);
            placed.frame = Rc::new(Geometry { bounds, bulk, ..Geometry::clone(&placed.frame) });
        }
        Ok(placed)
    }

    /// Counts the points that have a position, and returns the box around them.
    fn survey(&mut self, job: &Job) -> Result<Option<Bounds>> {
        let mut bounds = None;
        let mut present = 0;
        let sample = self.sample_while(job, &mut |points| {
            bounds = points.bounds().into_iter().chain(bounds).reduce(Bounds::union);
            present += points.position.iter().filter(|position| position.is_finite()).count() as u64;
        })?;
        self.sample = sample.into();
        self.present = present;
        Ok(bounds)
    }

    /// A random sample of the points that have a position.
    pub fn sample(&self, job: &Job) -> Result<Rc<[SampledPoint]>> {
        if let Some(known) = self.sample.get() {
            return Ok(known.clone());
        }
        let sample = self.sample_while(job, &mut |_| {})?;
        Ok(self.sample.get_or_init(|| sample).clone())
    }

    fn sample_while(&self, job: &Job, visit: &mut dyn FnMut(&Points)) -> Result<Rc<[SampledPoint]>> {
        let threshold = u64::MAX / self.scan.count().div_ceil(SAMPLE_POINTS).max(1);
        let mut sample = Vec::new();
        for index in self.piece_indices(job, "Surveying") {
            let index = index?;
            let points = self.piece(index)?;
            visit(&points);
            let numbered = points.position.into_iter().zip(self.scan.starts[index]..);
            sample.extend(numbered.filter(|(position, row)| scrambled(*row) <= threshold && position.is_finite()));
        }
        Ok(sample.into())
    }

    /// The points that automatic settings should suit: the largest far patch if it has most of the points, or else all.
    pub async fn main_patch(&self, gpu: &Gpu, job: &Job) -> Result<Self> {
        if self.frame.patch_rounding.is_none() {
            return Ok(self.clone());
        }
        let sample: Vec<DVec3> = self.sample(job)?.iter().map(|(position, _)| *position).collect();
        let patches = far_patches(&sample, &[self.frame.placement.translation]);
        let rest = sample.len() - patches.iter().map(|patch| patch.rows.len()).sum::<usize>();
        let largest = patches.iter().max_by_key(|patch| patch.rows.len());
        let Some(main) = largest.filter(|patch| patch.rows.len() > rest) else { return Ok(self.clone()) };
        let region = Bounds { min: main.bounds.min - main.gap / 2.0, max: main.bounds.max + main.gap / 2.0 };
        let convert = self.convert.clone();
        let isolate = move |points: &mut Points| {
            convert.iter().for_each(|convert| convert(points));
            points.position.iter_mut().filter(|at| !region.contains(**at)).for_each(|at| *at = DVec3::NAN);
        };
        let mut patch = Self { convert: Some(Rc::new(isolate)), ..self.clone() };
        let corners = patch.survey(job)?.map_or(Vec::new(), |bounds| vec![bounds.min, bounds.max]);
        let own = geometry_of(Resident::holding(gpu, Rc::new(Dataset::Points(Points::new(corners)))).await?)?;
        let Geometry { placement, bounds, .. } = *own;
        let frame = Geometry { placement, bounds, bulk: None, patch_rounding: None, ..Geometry::clone(&self.frame) };
        Ok(Self { frame: Rc::new(frame), ..patch })
    }

    /// The index of each piece in turn, with a report of the progress.
    pub fn piece_indices<'a>(&self, job: &'a Job, activity: &'a str) -> impl Iterator<Item = Result<usize>> + use<'a> {
        let count = self.scan.piece_count();
        (0..count).map(move |index| job.progress(activity, index as f64 / count as f64).map(|()| index))
    }

    /// A piece in the layer's frame, before it is scaled to true shape.
    pub fn piece(&self, index: usize) -> Result<Points> {
        let mut points = self.scan.input_piece(index)?;
        self.convert.iter().for_each(|convert| convert(&mut points));
        Ok(points)
    }

    /// The whole scan in true shape, with its bounds and its placement but no vertices.
    pub fn stand_in(&self, gpu: &Gpu) -> Result<Rc<Geometry>> {
        geometry_of(Resident::Geometry(self.frame.clone()).in_true_shape(gpu, self.scale))
    }

    /// Whether the scan has far patches, within which one f32 frame rounds coarsely.
    pub fn has_patches(&self) -> bool {
        self.frame.patch_rounding.is_some()
    }

    /// More than rounding to f32 can change a distance of `length` near a position in true shape.
    pub fn rounding(&self, position: DVec3, length: f64) -> f64 {
        let offset = position - self.frame.placement.translation * self.scale;
        8.0 * f64::from(f32::EPSILON) * (offset.abs().max_element() + length)
    }

    /// A box in true shape that holds all the points which the GPU may find within `length` of `bounds`.
    pub fn within_reach_of(&self, bounds: Bounds, length: f64) -> Bounds {
        // Analyses widen a length by up to a thousandth on each axis, for the rounding in a file.
        let margin = |corner: DVec3| 1.01 * length + self.rounding(corner, length);
        let margin = margin(bounds.min).max(margin(bounds.max));
        Bounds { min: bounds.min - margin, max: bounds.max + margin }
    }

    fn vertex(&self, position: DVec3) -> Vertex {
        let limit = DVec3::splat(MAX_COORDINATE);
        match position.is_finite() {
            true => Vertex::at(self.frame.positions().local(position).clamp(-limit, limit).as_vec3()),
            false => Vertex { line: Vertex::ABSENT, ..Vertex::default() },
        }
    }

    /// Uploads points of this scan, and gives them in true shape.
    pub fn upload(&self, gpu: &Gpu, positions: Vec<DVec3>) -> Result<Rc<Geometry>> {
        let part = |positions: &[DVec3]| {
            let vertices: Vec<Vertex> = positions.iter().map(|&position| self.vertex(position)).collect();
            gpu.upload(&vertices).map(Part::of)
        };
        let geometry = Geometry {
            parts: positions.chunks(part_capacity(gpu)).map(part).collect::<Result<_>>()?,
            absent: positions.iter().filter(|position| !position.is_finite()).count(),
            attributes: Vec::new(),
            main_attribute: None,
            source: Some(Rc::new(Deferred::from(Dataset::Points(Points::new(positions))))),
            cache: Rc::default(),
            ..Geometry::clone(&self.frame)
        };
        geometry_of(Resident::from(geometry).in_true_shape(gpu, self.scale))
    }
}
