//! Removes outliers tile by tile. The statistical method takes two passes, since its limit depends on every point.

use crate::analysis::cloud::input::limit_k_to;
use crate::analysis::cloud::outliers::{Method, Params, automatic_radius, limit_of_means, mean_distances};
use crate::analysis::cloud::query::{NeighbourQuery, NeighbourRange};
use crate::engine::tiles::nearest::NearestByTiles;
use crate::engine::tiles::spooled_values::ValueSpool;
use crate::engine::tiles::step_context::{StepContext, StepOutcome};
use crate::engine::tiles::store::{Cloud, TileStore};
use crate::engine::tiles::typical_reach::typical_reach;
use octant_data::error::Result;
use octant_data::settings::Declared;
use octant_data::{Array, Values};

pub async fn run(context: &StepContext<'_>) -> Result<StepOutcome> {
    let params = Params::read(context.whole.settings)?;
    let store = context.new_store(context.points)?;
    if params.method == Method::Statistical {
        return statistical(context, &store, &params).await;
    }
    let radius = match params.radius {
        Some(radius) => radius,
        None => automatic_radius(typical_reach(context, &store).await?),
    };
    by_radius(context, &store, radius, params.min_count).await
}

async fn statistical(context: &StepContext<'_>, store: &TileStore, params: &Params) -> Result<StepOutcome> {
    let whole = &context.whole;
    let points = context.points;
    let mut warnings = Vec::new();
    let k = limit_k_to(params.k + 1, points.present, &mut warnings);
    let unit = points.stand_in(whole.gpu)?.positions().scale().max_element();
    let measure = async |cloud: &Cloud, _: &Cloud| {
        let query = NeighbourQuery::new(whole, &cloud.geometry, None, NeighbourRange::Nearest(k)).await?;
        let mut means = whole.gpu.read(&mean_distances(whole.gpu, &query, k).await?).await?;
        means.iter_mut().for_each(|mean| *mean *= (query.unit / unit) as f32);
        Ok(vec![Array::new("mean distance", 1, Values::F32(means))])
    };
    let means = NearestByTiles { context, queries: store, among: store, k }.run(measure).await?;

    let mut all = ValueSpool::new(context.workspace)?;
    for index in points.piece_indices(context.job, "Summing up") {
        all.add(&means.read(index?)?.attributes[0], &[])?;
    }
    let (limit, facts) = limit_of_means(all.distribution(unit)?, params, whole.shape).await?;
    let stored_limit = f64::from((limit / unit) as f32);
    let mut kept = context.new_results()?;
    for index in points.piece_indices(context.job, "Selecting") {
        let index = index?;
        let own = &means.read(index)?.attributes[0];
        let rows = (0..own.len()).filter(|&row| own.get(row, 0) <= stored_limit);
        kept.add(&rows.map(|row| points.scan.starts[index] + row as u64).collect::<Vec<_>>(), &[])?;
    }
    let mut outcome = StepOutcome::of_selection(context, kept);
    outcome.facts.extend(facts);
    outcome.warnings.extend(warnings);
    Ok(outcome)
}

/// The counts of the batches around a tile add up, so a margin of any size can be counted.
async fn by_radius(context: &StepContext<'_>, store: &TileStore, radius: f64, min_count: u32) -> Result<StepOutcome> {
    let whole = &context.whole;
    let workspace = context.workspace;
    let mut kept = context.new_results()?;
    for tile in context.each_of(store.partition.tiles(&|count, _| count <= workspace.tile_points)) {
        let (cells, bounds) = tile?;
        let mut own = Vec::new();
        store.read(&cells.collect::<Vec<_>>(), None, &mut own)?;
        let own = store.upload(whole.gpu, own)?;
        let region = store.placed.within_reach_of(bounds, radius);
        let around = store.partition.cells_in(region);
        let mut left = &around[..];
        // Each point counts itself too.
        let mut counts = vec![0u32; own.entries.len()];
        while !left.is_empty() && counts.iter().any(|&count| count <= min_count) {
            let mut batch = Vec::new();
            store.read_batch(&mut left, Some(region), workspace.batch_points(), &mut batch)?;
            if batch.is_empty() {
                continue;
            }
            let among = store.upload(whole.gpu, batch)?.geometry;
            let query = NeighbourQuery::new(whole, &among, Some(&own.geometry), NeighbourRange::Within(radius)).await?;
            for (count, more) in counts.iter_mut().zip(whole.gpu.read(&query.counts(radius).await?).await?) {
                *count = count.saturating_add(more);
            }
        }
        let staying = own.entries.iter().zip(counts).filter(|(_, count)| *count > min_count);
        kept.add(&staying.map(|(entry, _)| entry.row).collect::<Vec<_>>(), &[])?;
    }
    Ok(StepOutcome::of_selection(context, kept))
}
