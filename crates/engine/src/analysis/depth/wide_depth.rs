//! Half-space depth among far rows, with every row at its true distance.
//!
//! It is the ordinary sweep. Only the predicates that involve a far row use wide arithmetic, so a few far rows add little
//! to its cost.

use glam::{DVec3, IVec3};

use super::budget::TimeBudget;
use super::host_sweep;
use super::sites::Sites;
use super::sweep::Sweep;
use super::wide_sites::FarDigits;
use octant_data::error::Result;

/// The depth of each query, or else of each row. The positions are the wide positions of `far_rows`.
pub async fn depths(
    budget: &TimeBudget<'_>,
    rows: &[DVec3],
    queries: Option<&[DVec3]>,
    is_3d: bool,
) -> Result<Vec<u32>> {
    match on_gpu(budget, rows, queries, is_3d).await? {
        Some(depths) => Ok(depths),
        None => host_sweep::depths(budget, rows, queries.unwrap_or(rows), is_3d).await,
    }
}

/// Returns `None` if the device cut the sweep's loops short.
pub async fn on_gpu(
    budget: &TimeBudget<'_>,
    rows: &[DVec3],
    queries: Option<&[DVec3]>,
    is_3d: bool,
) -> Result<Option<Vec<u32>>> {
    let mut far = FarDigits::default();
    let mut encoded = |all: &[DVec3]| all.iter().map(|position| far.encode(*position)).collect::<Vec<IVec3>>();
    let rows = encoded(rows);
    let queries = queries.map(encoded);
    let sites = Sites::with_far_digits(budget.gpu, &rows, &far.entries(), is_3d)?;
    let depths = Sweep::depths_unless_cut(budget, &sites, queries.as_deref()).await?;
    Ok(depths.map(|depths| match queries {
        Some(_) => depths,
        None => sites.of_row.iter().map(|site| depths[*site as usize]).collect(),
    }))
}
