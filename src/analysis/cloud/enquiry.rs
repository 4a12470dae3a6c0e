//! Asks a search for each point's neighbours, or for how many it has.

use std::rc::Rc;

use super::present;
use crate::analysis::Context;
use crate::error::{ErrorKind, Result};
use crate::gpu::shaders::analysis::cloud::{neighbours::LIST_NEIGHBOURS, within::COUNT_WITHIN};
use crate::gpu::{Bind, Buffer, Gpu, Job, MISSING, NONE};
use crate::resident::{Geometry, Part, take_rows};
use crate::spatial::{Batch, Cloud, Placed, Search};

/// A search, and the points that ask it.
pub struct Enquiry<'a> {
    gpu: &'a Gpu,
    job: &'a Job,
    pub search: Rc<Search>,
    pub askers: &'a Rc<Geometry>,
    placed: Placed,
}

/// In the askers' order and the search's unit.
pub struct Lists {
    pub indices: Vec<Buffer<u32>>,
    pub distances: Vec<Buffer<f32>>,
    /// The distance to the last of each list.
    pub reaches: Buffer<f32>,
}

impl<'a> Enquiry<'a> {
    pub fn new(context: &Context<'a>, among: &'a Rc<Geometry>, queries: Option<&'a Rc<Geometry>>) -> Result<Self> {
        let (search, placed) = match queries {
            Some(queries) => Search::between(context.gpu, among, &Cloud::of(queries))?,
            None => Search::of(context.gpu, among).map(|search| (search.clone(), search.points.clone()))?,
        };
        Ok(Self { gpu: context.gpu, job: context.job, search, askers: queries.unwrap_or(among), placed })
    }

    pub async fn lists(&self, k: u32) -> Result<Lists> {
        list_neighbours((self.gpu, self.job), &self.search, &Cloud::of(self.askers), &self.placed, k).await
    }

    pub async fn counts(&self, radius: f64) -> Result<Buffer<u32>> {
        let (counts, bound) = (Cloud::of(self.askers).results(self.gpu, NONE)?, self.search.bound(radius));
        let call =
            || self.gpu.kernel(&COUNT_WITHIN).constant("TALLIES", 1).uniform("bound", &bound).bind("counts", &counts);
        self.search.walk((self.gpu, self.job), "Counting neighbours", &self.placed, call).await?;
        Ok(counts)
    }
}

async fn list_neighbours(
    (gpu, job): (&Gpu, &Job),
    search: &Search,
    cloud: &Cloud<'_>,
    placed: &Placed,
    k: u32,
) -> Result<Lists> {
    let (count, width) = (cloud.count(), k as usize);
    let rows_each = gpu.capacity::<u32>() / width;
    let mut lists = Lists { indices: Vec::new(), distances: Vec::new(), reaches: cloud.results(gpu, MISSING)? };
    for first in (0..count).step_by(rows_each) {
        let words = rows_each.min(count - first) * width;
        lists.indices.push(if cloud.absent > 0 { gpu.filled(words, NONE) } else { gpu.buffer(words) }?);
        lists.distances.push(if cloud.absent > 0 { gpu.filled(words, MISSING) } else { gpu.buffer(words) }?);
    }
    let list = |batch: &Batch| {
        for (page, (indices, distances)) in lists.indices.iter().zip(&lists.distances).enumerate() {
            (gpu.kernel(&LIST_NEIGHBOURS).with(&batch.bindings).uniform("first_row", &((page * rows_each) as u32)))
                .bind("indices", indices)
                .bind("distances", distances)
                .bind("reaches", &lists.reaches)
                .run(batch.count * width)?;
        }
        Ok(())
    };
    search.nearest((gpu, job), placed, k, list).await.map_err(|error| match error.kind {
        ErrorKind::OutOfMemory => error.at("the lists do not fit on the GPU; lower k, or thin the cloud"),
        _ => error,
    })?;
    Ok(lists)
}

/// How far a point usually is from its eighth neighbour: the median over a sample, without the heaps of duplicates.
pub async fn usual_reach(context: &Context<'_>, geometry: &Geometry) -> Result<f64> {
    struct UsualReach(f64);
    const SAMPLES: usize = 512;

    if let Some(known) = geometry.memo.get::<UsualReach>() {
        return Ok(known.0);
    }
    let (gpu, cloud, count) = (context.gpu, Cloud::of(geometry), present(geometry));
    let places: Vec<u32> = (0..count as u32).step_by(count.div_ceil(SAMPLES)).collect();
    let order = [Search::of(gpu, geometry)?.points.order.clone()];
    let rows = take_rows(gpu, &order, 1, &gpu.upload(&places)?, 0..places.len())?;
    let parts = [Part::of(geometry.vertices_at(gpu, &rows, 0..places.len())?)];
    let sample = Cloud { parts: &parts, absent: 0, ..cloud };
    let (search, placed) = Search::between(gpu, geometry, &sample)?;
    let mut reaches =
        gpu.read(&list_neighbours((gpu, context.job), &search, &sample, &placed, 9).await?.reaches).await?;
    reaches.retain(|reach| *reach > 0.0);
    reaches.sort_by(f32::total_cmp);
    let median = reaches.get(reaches.len() / 2).map_or(0.01, |reach| f64::from(*reach));
    Ok(geometry.memo.keep(UsualReach(median * search.unit)).0)
}
