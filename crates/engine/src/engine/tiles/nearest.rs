//! Runs a computation that depends on each point's k nearest neighbours, tile by tile and exactly.
//!
//! A tile is read with a margin. A point is settled if no cell that was not read whole is nearer than its k-th neighbour.
//! The other points, which are mostly isolated, wait until there are enough of them. Their true neighbours are then
//! gathered from all the cells within their reach, a batch at a time, and the computation runs on those.

use std::ops::Range;
use std::rc::Rc;

use glam::DVec3;

use super::partition::distance_to;
use super::row_results::RowResults;
use super::step_context::StepContext;
use super::store::{Cloud, Entry, TileStore};
use crate::analysis::cloud::query::{NeighbourQuery, NeighbourRange};
use crate::resident::Geometry;
use octant_data::error::Result;
use octant_data::{Array, Bounds};
use octant_gpu::NONE;

/// The margin, in units of the usual spacing times the root of k. On a surface that is about seven times the usual reach.
const MARGIN: f64 = 4.0;

pub struct NearestByTiles<'a> {
    pub context: &'a StepContext<'a>,
    pub queries: &'a TileStore,
    /// The points that are searched, which may be the same store as `queries`. There must be at least `k`.
    pub among: &'a TileStore,
    pub k: u32,
}

/// A point whose neighbours may lie beyond its tile's margin, and a distance within which they lie.
struct Unsettled {
    entry: Entry,
    reach: f64,
}

impl NearestByTiles<'_> {
    fn is_own_search(&self) -> bool {
        std::ptr::eq(self.queries, self.among)
    }

    /// `compute` takes the query points and the searched points, and gives arrays with a row for each query point.
    pub async fn run(&self, compute: impl AsyncFn(&Cloud, &Cloud) -> Result<Vec<Array>>) -> Result<RowResults> {
        let workspace = self.context.workspace;
        let among = &self.among.partition;
        let fits = |count, bounds| {
            let searched = || among.cells_in(bounds).into_iter().map(|cell| among.count_in(cell)).sum::<usize>();
            count <= workspace.tile_points && (self.is_own_search() || searched() <= workspace.batch_points())
        };
        let mut results = self.context.new_results()?;
        let mut unsettled = Vec::new();
        let group = (workspace.tile_points / (self.k as usize + 1)).max(1);
        for tile in self.context.each_of(self.queries.partition.tiles(&fits)) {
            let (cells, bounds) = tile?;
            self.run_tile(cells, bounds, &compute, &mut results, &mut unsettled).await?;
            while unsettled.len() >= group {
                let points = unsettled.split_off(unsettled.len() - group);
                self.run_unsettled(points, &compute, &mut results).await?;
            }
        }
        if !unsettled.is_empty() {
            self.run_unsettled(unsettled, &compute, &mut results).await?;
        }
        Ok(results)
    }

    /// The points to search for a tile, and the region in which they are complete. There is no region if the margin has
    /// too many points, as beside a much denser part of the scan.
    fn read_around(&self, cells: &[usize], bounds: Bounds) -> Result<(Vec<Entry>, Option<Bounds>)> {
        let partition = &self.among.partition;
        let mut spacings: Vec<f64> =
            partition.cells_in(bounds).into_iter().map(|cell| partition.spacing_in(cell)).collect();
        spacings.sort_by(f64::total_cmp);
        let margin =
            spacings.get(spacings.len() / 2).map_or(0.0, |spacing| MARGIN * f64::from(self.k).sqrt() * spacing);
        let region = Bounds { min: bounds.min - margin, max: bounds.max + margin };
        let mut left = &partition.cells_in(region)[..];
        let mut entries = Vec::new();
        self.among.read_batch(&mut left, Some(region), self.context.workspace.batch_points(), &mut entries)?;
        if left.is_empty() {
            return Ok((entries, Some(region)));
        }
        entries.clear();
        if self.is_own_search() {
            self.among.read(cells, None, &mut entries)?;
        }
        Ok((entries, None))
    }

    async fn run_tile(
        &self,
        cells: Range<usize>,
        bounds: Bounds,
        compute: &impl AsyncFn(&Cloud, &Cloud) -> Result<Vec<Array>>,
        results: &mut RowResults,
        unsettled: &mut Vec<Unsettled>,
    ) -> Result<()> {
        let whole = &self.context.whole;
        let gpu = whole.gpu;
        let listed: Vec<usize> = cells.clone().collect();
        let (searched, region) = self.read_around(&listed, bounds)?;
        let mut own = Vec::new();
        let has_too_few = searched.len() < self.k as usize;
        if has_too_few || !self.is_own_search() {
            self.queries.read(&listed, None, &mut own)?;
        }
        if has_too_few {
            unsettled.extend(own.into_iter().map(|entry| Unsettled { entry, reach: f64::INFINITY }));
            return Ok(());
        }
        let among = self.among.upload(gpu, searched)?;
        let separate = (!self.is_own_search()).then(|| self.queries.upload(gpu, own)).transpose()?;
        let (search, placed) = match &separate {
            Some(queries) => among.geometry.search_for(gpu, &queries.geometry)?,
            None => among.geometry.search(gpu).map(|search| (search.clone(), search.points.clone()))?,
        };
        let reaches = search.reaches(gpu, whole.job, &placed, self.k).await?;
        let queries = separate.as_ref().unwrap_or(&among);
        let read_whole = if self.is_own_search() { cells.clone() } else { 0..0 };
        let mut settled = Vec::new();
        for ((index, &entry), reach) in (0..).zip(&queries.entries).zip(reaches) {
            if !cells.contains(&(entry.cell as usize)) {
                continue;
            }
            match self.is_settled(&entry, reach, region, &read_whole) {
                true => settled.push(index),
                false => unsettled.push(Unsettled { entry, reach }),
            }
        }
        add_rows(results, queries, &compute(queries, &among).await?, &settled)
    }

    /// A reach that the GPU found, with room for its rounding.
    fn widened(&self, position: DVec3, reach: f64) -> f64 {
        reach + self.queries.placed.rounding(position, reach) + self.among.placed.rounding(position, reach)
    }

    fn is_settled(&self, entry: &Entry, reach: f64, region: Option<Bounds>, read_whole: &Range<usize>) -> bool {
        // Nothing is nearer than a coincident point. In a far patch, points may only seem to coincide.
        let is_in_heap = || self.queries.partition.spacing_in(entry.cell as usize) == 0.0;
        if reach == 0.0 && (!self.among.placed.has_patches() || is_in_heap()) {
            return true;
        }
        let position = entry.position * self.queries.placed.scale;
        let reach = self.widened(position, reach);
        let is_in_region = |min, max| region.is_some_and(|region| region.contains(min) && region.contains(max));
        if is_in_region(position - reach, position + reach) {
            return true;
        }
        let may_hold_unread = |bounds: &Bounds| {
            distance_to(bounds, position) <= reach
                && !is_in_region(bounds.min.max(position - reach), bounds.max.min(position + reach))
        };
        let mut is_settled = true;
        self.among.partition.visit_cells(&may_hold_unread, &mut |cell| is_settled &= read_whole.contains(&cell));
        is_settled
    }

    async fn run_unsettled(
        &self,
        mut points: Vec<Unsettled>,
        compute: &impl AsyncFn(&Cloud, &Cloud) -> Result<Vec<Array>>,
        results: &mut RowResults,
    ) -> Result<()> {
        let gpu = self.context.whole.gpu;
        points.sort_unstable_by_key(|point| point.entry.row);
        let queries = self.queries.upload(gpu, points.iter().map(|point| point.entry).collect())?;
        let reaches = points.iter().map(|point| (point.entry.position, point.reach));
        let mut found = self.gather(&queries.geometry, reaches).await?;
        if !self.is_own_search() {
            let all: Vec<u32> = (0..points.len() as u32).collect();
            return add_rows(results, &queries, &compute(&queries, &self.among.upload(gpu, found)?).await?, &all);
        }
        found.extend(&queries.entries);
        found.sort_unstable_by_key(|entry| entry.row);
        found.dedup_by_key(|entry| entry.row);
        let place_of = |query: &Entry| found.partition_point(|entry| entry.row < query.row) as u32;
        let wanted: Vec<u32> = queries.entries.iter().map(place_of).collect();
        let cloud = self.among.upload(gpu, found)?;
        add_rows(results, &cloud, &compute(&cloud, &cloud).await?, &wanted)
    }

    /// The k nearest points of all the `queries`. `reaches` has each one's position, and any known limit on its reach.
    pub async fn gather(
        &self,
        queries: &Rc<Geometry>,
        reaches: impl Iterator<Item = (DVec3, f64)>,
    ) -> Result<Vec<Entry>> {
        let whole = &self.context.whole;
        let partition = &self.among.partition;
        let mut is_needed = vec![false; partition.cell_count()];
        for (position, reach) in reaches {
            let position = position * self.queries.placed.scale;
            let reach = self.widened(position, reach.min(partition.reach_for(position, self.k as usize)));
            partition.visit_cells(&|bounds| distance_to(bounds, position) <= reach, &mut |cell| is_needed[cell] = true);
        }
        let needed: Vec<usize> = (0..is_needed.len()).filter(|&cell| is_needed[cell]).collect();
        let mut left = &needed[..];
        let mut found = Vec::new();
        while !left.is_empty() {
            self.among.read_batch(&mut left, None, self.context.workspace.tile_points, &mut found)?;
            let cloud = self.among.upload(whole.gpu, found)?;
            let range = NeighbourRange::Nearest(self.k);
            let query = NeighbourQuery::new(whole, &cloud.geometry, Some(queries), range).await?;
            let mut is_listed = vec![false; cloud.entries.len()];
            for page in query.lists(self.k).await?.indices {
                for index in whole.gpu.read(&page).await?.into_iter().filter(|&index| index != NONE) {
                    is_listed[index as usize] = true;
                }
            }
            found = cloud
                .entries
                .iter()
                .zip(is_listed)
                .filter_map(|(entry, is_listed)| is_listed.then_some(*entry))
                .collect();
        }
        Ok(found)
    }
}

fn add_rows(results: &mut RowResults, queries: &Cloud, arrays: &[Array], wanted: &[u32]) -> Result<()> {
    let rows: Vec<u64> = wanted.iter().map(|&index| queries.entries[index as usize].row).collect();
    results.add(&rows, &arrays.iter().map(|array| array.select(wanted)).collect::<Result<Vec<_>>>()?)
}
