//! Exact k-nearest-neighbour and fixed-radius queries, as the analyses of points use them.
//!
//! This wraps `spatial::Search`, so that an analysis need not treat far patches (`patches.rs`) or far strays
//! (`strays.rs`) itself.

use std::rc::Rc;

use super::input::present;
use super::lists::NeighbourLists;
use super::patches::Patches;
use super::rounding::Rounding;
use super::strays;
use crate::analysis::Context;
use crate::resident::{Geometry, Shape};
use crate::spatial::{MAX_COORDINATE, Part, Positions, QueryBatch, Search, SearchPoints, take_rows};
use octant_data::error::{ErrorKind, Result};
use octant_data::power_of_two_near;
use octant_gpu::shaders::analysis::cloud::{neighbours::LIST_NEIGHBOURS, within::COUNT_WITHIN};
use octant_gpu::{Bind, Buffer, Gpu, Job, MISSING, NONE};

/// A point and its eight neighbours.
pub const TYPICAL_NEIGHBOURS: u32 = 9;

/// A neighbour search and its query points.
pub struct NeighbourQuery<'a> {
    gpu: &'a Gpu,
    job: &'a Job,
    /// The points whose neighbours are wanted.
    pub query_points: &'a Rc<Geometry>,
    /// The points that are searched.
    among: &'a Rc<Geometry>,
    /// The unit of length of the coordinates and distances in all the searches.
    pub unit: f64,
    /// The far patches that have searches of their own.
    pub patches: Patches,
    /// A search of the whole cloud, unless patches hold all the queries, followed by a search of each patch. The
    /// results of a later search overwrite the results of an earlier search.
    scopes: Vec<SearchScope>,
}

/// A search among some of the points, and the queries that it answers.
struct SearchScope {
    among: Rc<Geometry>,
    search: Rc<Search>,
    queries: SearchPoints,
}

/// Which neighbours a result depends on.
#[derive(Clone, Copy)]
pub enum NeighbourRange {
    Nearest(u32),
    Within(f64),
}

impl<'a> NeighbourQuery<'a> {
    /// Prepares to search `among`. Without `queries`, the searched points are their own query points.
    pub async fn new(
        context: &Context<'a>,
        among: &'a Rc<Geometry>,
        queries: Option<&'a Rc<Geometry>>,
        reach: NeighbourRange,
    ) -> Result<Self> {
        let gpu = context.gpu;
        let query_points = queries.unwrap_or(among);
        let patches = match queries {
            Some(queries) => Patches::shared_by(context, &[among, queries]).await?,
            None => Patches::of(context, among).await?,
        };
        let patches = match reach {
            NeighbourRange::Nearest(k) => patches.holding(k as usize, 0.0),
            NeighbourRange::Within(radius) => patches.holding(1, radius),
        };
        let mut query = Self { gpu, job: context.job, query_points, among, unit: 1.0, patches, scopes: Vec::new() };
        if query.patches.0.is_empty() {
            let (search, queries) = match queries {
                Some(queries) => among.search_for(gpu, queries)?,
                None => among.search(gpu).map(|search| (search.clone(), search.points.clone()))?,
            };
            query.unit = search.unit;
            query.scopes.push(SearchScope { among: among.clone(), search, queries });
        } else {
            query.search_each_patch(queries)?;
        }
        Ok(query)
    }

    fn search_each_patch(&mut self, queries: Option<&Rc<Geometry>>) -> Result<()> {
        let gpu = self.gpu;
        // The unit is chosen for the patches, provided that the coordinates of the whole clouds stay within the range
        // of f32.
        let patch_size = self.patches.members().map(|member| member.geometry.bulk_bounds().size().max_element());
        let extent = |cloud: Positions| cloud.bounds.size().min(MAX_COORDINATE * cloud.scale()).max_element();
        let extent = extent(self.among.positions()).max(extent(self.query_points.positions()));
        self.unit = power_of_two_near(patch_size.fold(extent / (16.0 * MAX_COORDINATE), f64::max));

        let asking = usize::from(queries.is_some());
        if self.patches.covered(asking) < present(self.query_points) {
            let search = Rc::new(Search::build(gpu, self.among.positions(), self.unit)?);
            let queries =
                queries.map_or(Ok(search.points.clone()), |queries| search.place(gpu, queries.positions()))?;
            self.scopes.push(SearchScope { among: self.among.clone(), search, queries });
        }
        for patch in &self.patches.0 {
            let (Some(among), Some(query_points)) = (&patch.members[0], &patch.members[asking]) else { continue };
            let mut search = Search::build(gpu, among.geometry.positions(), self.unit)?;
            let mut placed =
                queries.map_or(Ok(search.points.clone()), |_| search.place(gpu, query_points.geometry.positions()))?;
            search.points.renumber(gpu, &among.rows)?;
            placed.renumber(gpu, &query_points.rows)?;
            self.scopes.push(SearchScope { among: among.geometry.clone(), search: Rc::new(search), queries: placed });
        }
        Ok(())
    }

    /// Each search, with the points that it searches.
    pub fn searches(&self) -> impl Iterator<Item = (&Search, &Geometry)> {
        self.scopes.iter().map(|scope| (&*scope.search, &*scope.among))
    }

    /// Hands each query's `k` nearest points to `consume`, which must put its results in the rows of the queries.
    pub async fn nearest(&self, k: u32, consume: impl Fn(&QueryBatch) -> Result<()>) -> Result<()> {
        for scope in &self.scopes {
            scope.search.nearest(self.gpu, self.job, &scope.queries, k, &consume).await?;
        }
        Ok(())
    }

    /// Lists the `k` nearest neighbours of each query point.
    pub async fn lists(&self, k: u32) -> Result<NeighbourLists> {
        let mut lists = list_neighbours(self.gpu, self.job, &self.scopes, &self.query_points.positions(), k).await?;
        let whole = &self.scopes[0].search;
        strays::restore_lists(self.gpu, whole, [self.query_points, self.among], k as usize, &mut lists).await?;
        Ok(lists)
    }

    /// Counts the points within `radius` of each query point.
    pub async fn counts(&self, radius: f64) -> Result<Buffer<u32>> {
        let counts = self.query_points.positions().results(self.gpu, NONE)?;
        for SearchScope { among, search, queries } in &self.scopes {
            let rounding = Rounding::of(among, radius, 2);
            let radius = search.radius(radius + rounding.absolute.length(), rounding.relative);
            let call = || {
                self.gpu.kernel(&COUNT_WITHIN).constant("TALLIES", 1).uniform("radius", &radius).bind("counts", &counts)
            };
            search.walk(self.gpu, self.job, "Counting neighbours", queries, call).await?;
        }
        Ok(counts)
    }
}

async fn list_neighbours(
    gpu: &Gpu,
    job: &Job,
    scopes: &[SearchScope],
    cloud: &Positions<'_>,
    k: u32,
) -> Result<NeighbourLists> {
    let count = cloud.count();
    let width = k as usize;
    let rows_each = gpu.capacity::<u32>() / width;
    let mut lists =
        NeighbourLists { indices: Vec::new(), distances: Vec::new(), reaches: cloud.results(gpu, MISSING)? };
    for first in (0..count).step_by(rows_each) {
        let words = rows_each.min(count - first) * width;
        lists.indices.push(if cloud.absent > 0 { gpu.filled(words, NONE) } else { gpu.buffer(words) }?);
        lists.distances.push(if cloud.absent > 0 { gpu.filled(words, MISSING) } else { gpu.buffer(words) }?);
    }
    let list = |batch: &QueryBatch| {
        for (page, (indices, distances)) in lists.indices.iter().zip(&lists.distances).enumerate() {
            (gpu.kernel(&LIST_NEIGHBOURS).with(&batch.bindings).uniform("first_row", &((page * rows_each) as u32)))
                .bind("indices", indices)
                .bind("distances", distances)
                .bind("reaches", &lists.reaches)
                .run(batch.count * width)?;
        }
        Ok(())
    };
    for SearchScope { search, queries, .. } in scopes {
        search.nearest(gpu, job, queries, k, list).await.map_err(|error| match error.kind {
            ErrorKind::OutOfMemory => error.at("the lists do not fit on the GPU; lower k, or thin the cloud"),
            _ => error,
        })?;
    }
    Ok(lists)
}

/// The typical distance from a point to its eighth neighbour: the median over a sample, ignoring clusters of
/// duplicates.
pub async fn typical_reach(context: &Context<'_>, geometry: &Geometry) -> Result<f64> {
    struct TypicalReach(f64);

    if let Some(known) = geometry.cache.intermediates.get::<TypicalReach>() {
        return Ok(known.0);
    }
    let gpu = context.gpu;
    let patches = Patches::of(context, geometry).await?;
    let main = patches.main(geometry);
    if !std::ptr::eq(main, geometry) {
        return Box::pin(typical_reach(context, main)).await;
    }
    let places = sampled_places(present(geometry) as u64, geometry.bulk.is_some());
    let places: Vec<u32> = places.into_iter().map(|place| place as u32).collect();
    let order = [geometry.search(gpu)?.points.order.clone()];
    let rows = take_rows(gpu, &order, 1, &gpu.upload(&places)?, 0..places.len())?;
    let parts = vec![Part::of(geometry.vertices_at(gpu, &rows, 0..places.len())?)];
    let sample = Geometry {
        bounds: geometry.bounds,
        bulk: geometry.bulk,
        ..Geometry::new(Shape::cloud(), geometry.placement, parts)
    };
    Ok(geometry.cache.intermediates.keep(TypicalReach(median_reach(context, geometry, &sample).await?)).0)
}

/// The points that `typical_reach` samples, by their places in the order of a search among `count` points.
pub fn sampled_places(count: u64, has_strays: bool) -> Vec<u64> {
    const SAMPLES: u64 = 512;
    let mut places: Vec<u64> = (0..count).step_by(count.div_ceil(SAMPLES) as usize).collect();
    if has_strays {
        // The bulk comes first in the search's order, and may be a tiny part of a scan that is mostly null returns.
        places.extend(0..count.min(64));
    }
    places
}

/// The median distance from the points of `sample` to the last of their `TYPICAL_NEIGHBOURS` nearest points.
pub async fn median_reach(context: &Context<'_>, geometry: &Geometry, sample: &Geometry) -> Result<f64> {
    let gpu = context.gpu;
    let (search, queries) = geometry.search_for(gpu, sample)?;
    let unit = search.unit;
    let scope = SearchScope { among: Rc::new(geometry.clone()), search, queries };
    let lists = list_neighbours(gpu, context.job, &[scope], &sample.positions(), TYPICAL_NEIGHBOURS).await?;
    let mut reaches = gpu.read(&lists.reaches).await?;
    reaches.retain(|reach| *reach > 0.0);
    reaches.sort_by(f32::total_cmp);
    let median = reaches.get(reaches.len() / 2).map_or(0.01, |reach| f64::from(*reach));
    Ok(median * unit)
}
