//! Thins by voxel, tile by tile. A margin of one voxel completes the voxels on a tile's border.

use crate::analysis::cloud::thin::{CloudSize, Method, Params, kept_at, thin_as_asked};
use crate::engine::tiles::row_results::RowResults;
use crate::engine::tiles::step_context::{StepContext, StepOutcome};
use crate::engine::tiles::store::{Entry, TileStore};
use crate::engine::tiles::typical_reach::typical_reach;
use octant_data::error::Result;
use octant_data::settings::Declared;

pub async fn run(context: &StepContext<'_>) -> Result<StepOutcome> {
    let gpu = context.whole.gpu;
    let params = Params::read(context.whole.settings)?;
    let points = context.points;
    let store = context.new_store(points)?;
    let thin = async |size: f64| thin_at(context, &store, size).await.map(|kept| (kept.count(), kept));
    let kept = match params.spacing {
        Some(spacing) => thin(spacing).await?.1,
        None => {
            let main = points.main_patch(gpu, context.job).await?;
            let cloud = CloudSize {
                count: points.present,
                extent: points.stand_in(gpu)?.positions().bounds.size().max_element(),
                main_extent: main.stand_in(gpu)?.bulk_bounds().size().max_element(),
                typical_reach: typical_reach(context, &store).await?,
            };
            thin_as_asked(&params, &cloud, thin).await?.1
        }
    };
    let mut outcome = StepOutcome::of_selection(context, kept);
    outcome.warnings.extend(params.warning());
    Ok(outcome)
}

async fn thin_at(context: &StepContext<'_>, store: &TileStore, size: f64) -> Result<RowResults> {
    let gpu = context.whole.gpu;
    let workspace = context.workspace;
    let mut results = context.new_results()?;
    for tile in context.each_of(store.partition.tiles(&|count, _| count <= workspace.tile_points)) {
        let (cells, bounds) = tile?;
        let region = store.placed.within_reach_of(bounds, size);
        let around = store.partition.cells_in(region);
        let mut left = &around[..];
        // A point that loses among some of the points loses among all, so only the winners are carried on.
        let mut winners: Vec<Entry> = Vec::new();
        while !left.is_empty() {
            store.read_batch(&mut left, Some(region), workspace.batch_points(), &mut winners)?;
            if winners.is_empty() {
                continue;
            }
            // Ties go to the first row.
            winners.sort_by_key(|entry| entry.row);
            let cloud = store.upload(gpu, winners)?;
            let kept = gpu.read(&kept_at(&context.whole, &cloud.geometry, Method::Voxel, size).await?).await?;
            winners = kept.into_iter().map(|index| cloud.entries[index as usize]).collect();
        }
        let own = winners.iter().filter(|entry| cells.contains(&(entry.cell as usize)));
        results.add(&own.map(|entry| entry.row).collect::<Vec<_>>(), &[])?;
    }
    Ok(results)
}
