//! Exact k-nearest-neighbour and fixed-radius searches among points, in an implicit four-wide BVH.
//!
//! The points are sorted along the Hilbert curve and cut into equal runs, with a tight box around each run, as in a
//! packed Hilbert R-tree (Kamel and Faloutsos, 1993). Octree cells would make worse leaves: their sizes vary, which
//! idles a GPU's lanes, and any number of duplicate points share one cell.

use std::ops::Range;

use glam::{DVec3, Vec3, Vec4};

use super::batches::Batches;
use super::{Part, Positions, read_rows, take_rows};
use octant_data::error::Result;
use octant_gpu::shaders::spatial::search::{begin, build, nearest};
use octant_gpu::{Bind, Bindings, Buffer, Call, Gpu, Job, shader_struct};

pub const MAX_NEIGHBOURS: u32 = 128;
const LEAF: usize = 8;
/// Twice the size of a `SearchState`, which leaves as much room again for the results of a batch.
const WALK_BYTES: usize = 2 * size_of::<SearchState>();

shader_struct! {
    struct SearchFrame { scale: Vec3, first: u32, shift: Vec3, count: u32 }
}

shader_struct! {
    struct TreeTiers { count: u32, room: u32, points: u32 }
}

shader_struct! {
    struct Boxes { low_x: Vec4, low_y: Vec4, low_z: Vec4, high_x: Vec4, high_y: Vec4, high_z: Vec4 }
}

shader_struct! {
    struct QueryRange { first: u32, count: u32, is_own: u32, is_resumed: u32 }
}

shader_struct! {
    struct SearchState { position: Vec3, leaf: u32, trail: [u32; 2], tally: u32, _pad: u32 }
}

shader_struct! {
    pub struct Radius { length: f32, epsilon: f32 }
}

/// The points of a cloud that have a position, in Hilbert order and in a search's coordinates.
#[derive(Clone)]
pub struct SearchPoints {
    coordinates: [Buffer<Vec4>; 3],
    /// Each point's index in its cloud.
    pub order: Buffer<u32>,
    is_own: bool,
}

pub struct Search {
    pub points: SearchPoints,
    /// A position is `centre + unit * coordinates`.
    pub centre: DVec3,
    pub unit: f64,
    tiers: TreeTiers,
    boxes: Buffer<Boxes>,
}

/// A run of consecutive queries.
pub struct QueryBatch {
    pub first: usize,
    pub count: usize,
    /// The bindings that the libraries in `spatial/search/` read, and the searched points' `order`.
    pub bindings: Bindings,
}

impl SearchPoints {
    fn new(gpu: &Gpu, cloud: Positions<'_>, centre: DVec3, unit: f64, is_own: bool) -> Result<Self> {
        let order = cloud.sorted_by_locality(gpu)?.order;
        let array = || gpu.buffer::<Vec4>(order.len().next_multiple_of(LEAF) / 4);
        let coordinates = [array()?, array()?, array()?];
        let [x, y, z] = coordinates.clone().map(Buffer::cast::<f32>);
        let [scale, shift] = [cloud.scale(), cloud.placement.translation - centre].map(|size| (size / unit).as_vec3());
        for (first, part) in Part::numbered(cloud.parts) {
            let frame = SearchFrame { scale, first: first as u32, shift, count: order.len() as u32 };
            let call = gpu.kernel(&build::PLACE_POINTS).uniform("frame", &frame).bind("vertices", &part.vertices);
            call.bind("order", &order).bind("placed_x", &x).bind("placed_y", &y).bind("placed_z", &z).run(x.len())?;
        }
        Ok(Self { coordinates, order, is_own })
    }

    pub fn count(&self) -> usize {
        self.order.len()
    }

    /// Renumbers points that were taken from a larger cloud, in which they have the indices `rows`. Results are then
    /// written to those rows.
    pub fn renumber(&mut self, gpu: &Gpu, rows: &[u32]) -> Result<()> {
        self.order = take_rows(gpu, &[gpu.upload(rows)?], 1, &self.order, 0..self.count())?;
        Ok(())
    }

    /// Reads the points at these indices of the sorted order, in the search's coordinates.
    pub async fn coordinates_at(&self, gpu: &Gpu, places: &[u32]) -> Result<Vec<DVec3>> {
        let mut coordinates = vec![DVec3::ZERO; places.len()];
        for (axis, buffer) in self.coordinates.iter().enumerate() {
            let values = read_rows(gpu, &buffer.clone().cast::<f32>(), places).await?;
            coordinates.iter_mut().zip(values).for_each(|(point, value)| point[axis] = value.into());
        }
        Ok(coordinates)
    }

    /// The bindings that `point_at` reads, and `order`.
    pub fn bindings(&self) -> Bindings {
        let [xs, ys, zs] = &self.coordinates;
        Bindings::default().bind("xs", xs).bind("ys", ys).bind("zs", zs).bind("order", &self.order)
    }
}

impl Search {
    /// Coordinates beyond this range are compressed, so distances that reach so far come out too short.
    pub const LINEAR_RANGE: f64 = (1_u64 << 53) as f64;

    /// Prepares queries that lie among or near the searched points.
    pub fn place(&self, gpu: &Gpu, queries: Positions<'_>) -> Result<SearchPoints> {
        SearchPoints::new(gpu, queries, self.centre, self.unit, false)
    }

    /// Builds the tree, with coordinates in `unit`. `Geometry::search` gives a cached tree.
    pub fn build(gpu: &Gpu, cloud: Positions<'_>, unit: f64) -> Result<Self> {
        let centre = cloud.placement.translation;
        let points = SearchPoints::new(gpu, cloud, centre, unit, true)?;
        let nodes_in = |tier: u32| points.count().div_ceil(LEAF).div_ceil(4 << (2 * tier));
        let count = 1 + (0..).take_while(|&tier| nodes_in(tier) > 1).count() as u32;
        let tiers = TreeTiers { count, room: (4 * nodes_in(0)).div_ceil(3) as u32, points: points.count() as u32 };
        let boxes = gpu.buffer::<Boxes>((tiers.room + 2 * count) as usize)?;
        let shared = points.bindings().uniform("tiers", &tiers).bind("box_floats", &boxes.clone().cast::<f32>());
        for tier in 0..count {
            gpu.kernel(&build::BOUND_TIER).with(&shared).uniform("tier", &tier).run(4 * nodes_in(tier))?;
        }
        Ok(Self { points, centre, unit, tiers, boxes })
    }

    /// A radius for a kernel that allows for rounding. `epsilon` is the relative rounding of a coordinate.
    pub fn radius(&self, length: f64, epsilon: f64) -> Radius {
        Radius { length: (length / self.unit).clamp(1e-18, 2e17) as f32, epsilon: epsilon as f32 }
    }

    /// For each query, in the queries' original order, finds the nearest point's index in the sorted order.
    pub async fn nearest_places(&self, gpu: &Gpu, job: &Job, queries: &SearchPoints) -> Result<Vec<u32>> {
        let mut batches = Batches::new(gpu, job, "Finding neighbours", queries.count(), 2, WALK_BYTES);
        let mut found = Vec::new();
        while let Some(range) = batches.advance()? {
            let points = gpu.buffer::<[u32; 4]>(range.len())?;
            let lists = Bindings::default().uniform("k", &1_u32).bind("found_points", &points);
            let lists = lists.bind("found_squares", &gpu.buffer::<Vec4>(range.len())?);
            let call = || gpu.kernel(&nearest::FIND_NEAREST).constant("FOURS", 1).with(&lists);
            self.walk_batch(gpu, queries, &batches, range, call).await?;
            // A list of one neighbour is padded with three blanks in front.
            found.extend(gpu.read(&points).await?.iter().map(|list| list[3]));
        }
        let mut places = vec![0; queries.count()];
        for (query, place) in gpu.read(&queries.order).await?.into_iter().zip(found) {
            places[query as usize] = place;
        }
        Ok(places)
    }

    /// For each query, in the queries' original order, the distance to the last of its `k` nearest points. There must
    /// be that many points, and every query must have a position.
    #[cfg(not(target_arch = "wasm32"))]
    pub async fn reaches(&self, gpu: &Gpu, job: &Job, queries: &SearchPoints, k: u32) -> Result<Vec<f64>> {
        let mut last_fours = Vec::new();
        let keep = |squares: &Buffer<Vec4>, batch: &QueryBatch| {
            last_fours.push(gpu.copy_of(squares, squares.len() - batch.count..squares.len())?);
            Ok(())
        };
        self.nearest_with_squares(gpu, job, queries, k, keep).await?;
        let mut order = gpu.read(&queries.order).await?.into_iter();
        let mut reaches = vec![0.0; queries.count()];
        for fours in last_fours {
            for (four, query) in gpu.read(&fours).await?.into_iter().zip(&mut order) {
                reaches[query as usize] = f64::from(four.w).sqrt() * self.unit;
            }
        }
        Ok(reaches)
    }

    /// Finds each query's `k` nearest points, and hands them to `consume` batch by batch.
    pub async fn nearest(
        &self,
        gpu: &Gpu,
        job: &Job,
        queries: &SearchPoints,
        k: u32,
        mut consume: impl FnMut(&QueryBatch) -> Result<()>,
    ) -> Result<()> {
        self.nearest_with_squares(gpu, job, queries, k, |_, batch| consume(batch)).await
    }

    /// Like `nearest`, and also hands over the squared distances, as `spatial/search/found.wgsl` lays them out.
    async fn nearest_with_squares(
        &self,
        gpu: &Gpu,
        job: &Job,
        queries: &SearchPoints,
        k: u32,
        mut consume: impl FnMut(&Buffer<Vec4>, &QueryBatch) -> Result<()>,
    ) -> Result<()> {
        let fours = k.div_ceil(4) as usize;
        let bytes_each = (fours * size_of::<Vec4>()).max(WALK_BYTES);
        let mut batches = Batches::new(gpu, job, "Finding neighbours", queries.count(), 1 + fours, bytes_each);
        while let Some(range) = batches.advance()? {
            let count = range.len();
            let squares = gpu.buffer::<Vec4>(fours * count)?;
            let points = gpu.buffer::<[u32; 4]>(fours * count)?;
            let lists =
                Bindings::default().uniform("k", &k).bind("found_squares", &squares).bind("found_points", &points);
            let call = || gpu.kernel(&nearest::FIND_NEAREST).constant("FOURS", fours as u32).with(&lists);
            let batch = self.walk_batch(gpu, queries, &batches, range, call).await?;
            consume(&squares, &QueryBatch { bindings: batch.bindings.with(&lists), ..batch })?;
        }
        Ok(())
    }

    /// Runs a kernel that traverses with `spatial/search/walk.wgsl`, until every query is done.
    pub async fn walk<'a>(
        &self,
        gpu: &Gpu,
        job: &Job,
        activity: &'static str,
        queries: &SearchPoints,
        call: impl Fn() -> Call<'a>,
    ) -> Result<()> {
        let mut batches = Batches::new(gpu, job, activity, queries.count(), 2, WALK_BYTES);
        while let Some(range) = batches.advance()? {
            self.walk_batch(gpu, queries, &batches, range, &call).await?;
        }
        Ok(())
    }

    async fn walk_batch<'a>(
        &self,
        gpu: &Gpu,
        queries: &SearchPoints,
        batches: &Batches<'_>,
        range: Range<usize>,
        call: impl Fn() -> Call<'a>,
    ) -> Result<QueryBatch> {
        let first = range.start;
        let count = range.len();
        let walks = gpu.buffer::<SearchState>(range.len())?;
        let span =
            QueryRange { first: first as u32, count: count as u32, is_own: queries.is_own.into(), is_resumed: 0 };
        let tree = self.points.bindings().uniform("tiers", &self.tiers).bind("boxes", &self.boxes);
        let bindings = tree.uniform("span", &span).bind("query_order", &queries.order);
        let shared = bindings.clone().bind("walks", &walks);
        gpu.kernel(&begin::BEGIN_WALKS).with(&shared).with(&queries.bindings()).run(count)?;
        batches
            .finish(|is_resumed| {
                call().with(&shared).uniform("span", &QueryRange { is_resumed: is_resumed.into(), ..span })
            })
            .await?;
        Ok(QueryBatch { first, count, bindings })
    }
}
