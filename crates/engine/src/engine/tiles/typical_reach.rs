//! The typical reach of a scan, from which automatic lengths follow. It is measured at the very points at which a single
//! pass measures it. Those have given ranks along the Hilbert curve, and are found by radix selection.

use std::collections::BTreeMap;

use super::nearest::NearestByTiles;
use super::placed::PlacedScan;
use super::spooled_values::digit_at;
use super::step_context::StepContext;
use super::store::TileStore;
use crate::analysis::cloud::query::{TYPICAL_NEIGHBOURS, median_reach, sampled_places};
use octant_data::error::Result;
use octant_formats::Spool;

/// The keys of each piece in sorted order, each followed by the keys' rows within the piece.
struct SortedKeys {
    spool: Box<dyn Spool>,
    /// Where each piece starts, and how many keys it has.
    pieces: Vec<(u64, usize)>,
}

/// The leading bytes of a key that are known so far, and its rank among the keys that begin so.
struct Selected {
    prefix: u64,
    rank: u64,
}

/// `store` holds all the points of the step.
pub async fn typical_reach(context: &StepContext<'_>, store: &TileStore) -> Result<f64> {
    let gpu = context.whole.gpu;
    let main = context.points.main_patch(gpu, context.job).await?;
    let own_store = (main.present < context.points.present).then(|| context.new_store(&main)).transpose()?;
    let store = own_store.as_ref().unwrap_or(store);

    let keys = SortedKeys::of(context, &main).await?;
    let mut selected = keys.select(sampled_places(main.present, main.stand_in(gpu)?.bulk.is_some()))?;
    let mut positions = Vec::new();
    for index in main.piece_indices(context.job, "Surveying") {
        let index = index?;
        let rows = keys.take_rows(index, &mut selected)?;
        if !rows.is_empty() {
            let piece = main.piece(index)?;
            positions.extend(rows.into_iter().map(|row| piece.position[row as usize]));
        }
    }
    let sample = main.upload(gpu, positions.clone())?;
    let nearest = NearestByTiles { context, queries: store, among: store, k: TYPICAL_NEIGHBOURS };
    let found = nearest.gather(&sample, positions.into_iter().map(|position| (position, f64::INFINITY))).await?;
    median_reach(&context.whole, &store.upload(gpu, found)?.geometry, &sample).await
}

/// The keys that agree with `prefix` in the bits of `mask`, which are leading bits.
fn keys_with(keys: &[u64], prefix: u64, mask: u64) -> std::ops::Range<usize> {
    keys.partition_point(|key| key & mask < prefix)..keys.partition_point(|key| key & mask <= prefix)
}

impl SortedKeys {
    async fn of(context: &StepContext<'_>, placed: &PlacedScan) -> Result<Self> {
        let gpu = context.whole.gpu;
        let mut sorted = Self { spool: context.workspace.spool()?, pieces: Vec::new() };
        for index in placed.piece_indices(context.job, "Surveying") {
            let geometry = placed.upload(gpu, placed.piece(index?)?.position)?;
            let count = geometry.vertex_count() - geometry.absent;
            sorted.pieces.push((sorted.spool.size(), count));
            if count > 0 {
                let piece = geometry.positions().sorted_by_locality(gpu)?;
                let halves = gpu.read(&piece.keys[0]).await?.into_iter().zip(gpu.read(&piece.keys[1]).await?);
                let keys: Vec<u64> = halves.map(|(low, high)| u64::from(high) << 32 | u64::from(low)).collect();
                sorted.spool.append(bytemuck::cast_slice(&keys))?;
                sorted.spool.append(bytemuck::cast_slice(&gpu.read(&piece.order).await?))?;
            }
        }
        Ok(sorted)
    }

    fn keys_of(&self, piece: usize) -> Result<Vec<u64>> {
        let (start, count) = self.pieces[piece];
        let mut keys = vec![0; count];
        self.spool.read_at(start, bytemuck::cast_slice_mut(&mut keys))?;
        Ok(keys)
    }

    /// Finds the whole key for each rank, one byte in each pass.
    fn select(&self, ranks: Vec<u64>) -> Result<Vec<Selected>> {
        let mut selected: Vec<Selected> = ranks.into_iter().map(|rank| Selected { prefix: 0, rank }).collect();
        for shift in (0..u64::BITS).step_by(8).rev() {
            let known = u64::MAX << shift << 8;
            let mut histograms: BTreeMap<u64, [u64; 256]> = selected.iter().map(|key| (key.prefix, [0; 256])).collect();
            for piece in 0..self.pieces.len() {
                let keys = self.keys_of(piece)?;
                for (&prefix, histogram) in &mut histograms {
                    for key in &keys[keys_with(&keys, prefix, known)] {
                        histogram[usize::from((key >> shift) as u8)] += 1;
                    }
                }
            }
            for key in &mut selected {
                let (digit, rank) = digit_at(&histograms[&key.prefix], key.rank);
                *key = Selected { prefix: key.prefix | (digit as u64) << shift, rank };
            }
        }
        Ok(selected)
    }

    /// Takes the selected points that lie in a piece off the list, and returns their rows in it. Equal keys rank by row,
    /// so the pieces must be asked in order.
    fn take_rows(&self, piece: usize, selected: &mut Vec<Selected>) -> Result<Vec<u32>> {
        let keys = self.keys_of(piece)?;
        let rows_start = self.pieces[piece].0 + size_of_val(&keys[..]) as u64;
        let mut rows = Vec::new();
        for Selected { prefix, rank } in std::mem::take(selected) {
            let equal = keys_with(&keys, prefix, u64::MAX);
            if let Some(rank) = rank.checked_sub(equal.len() as u64) {
                selected.push(Selected { prefix, rank });
                continue;
            }
            let mut row = [0; 4];
            self.spool.read_at(rows_start + 4 * (equal.start as u64 + rank), &mut row)?;
            rows.push(u32::from_ne_bytes(row));
        }
        Ok(rows)
    }
}
