//! Exact order statistics of more values than fit in memory, by radix selection in two passes over a spool.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use futures::future::{LocalBoxFuture, ready};

use super::workspace::Workspace;
use crate::analysis::distribution::{Distribution, RankedValues};
use octant_data::Array;
use octant_data::error::Result;
use octant_formats::Spool;

const DIGITS: usize = 1 << 16;
const SIGN: u32 = 1 << 31;

/// An integer that sorts as the float does. Both zeros get the same key.
fn key_of(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

fn value_of(key: u32) -> f32 {
    f32::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}

/// Collects the values of a distribution.
pub struct ValueSpool(Box<dyn Spool>);

impl ValueSpool {
    pub fn new(workspace: &Workspace) -> Result<Self> {
        workspace.spool().map(Self)
    }

    /// Adds the values that are not missing, apart from those in the rows `left_out`, which are in rising order.
    pub fn add(&mut self, array: &Array, left_out: &[u32]) -> Result<()> {
        let rows = (0..array.len()).filter(|&row| left_out.binary_search(&(row as u32)).is_err());
        let values = rows.map(|row| array.get(row, 0)).filter(|value| !value.is_nan());
        let keys: Vec<u32> = values.map(|value| key_of(value.clamp(-1e37, 1e37) as f32)).collect();
        self.0.append(bytemuck::cast_slice(&keys))
    }

    pub fn distribution(self, unit: f64) -> Result<Distribution> {
        Ok(Distribution::of_ranked(SpooledValues::ranked(self.0.into(), 0..=u32::MAX)?, unit))
    }
}

struct SpooledValues {
    spool: Rc<dyn Spool>,
    /// Only the values with these keys count.
    keys: RangeInclusive<u32>,
    /// How many keys there are with each value of the high 16 bits.
    histogram: Vec<u64>,
    moments: [f64; 2],
}

/// The digit of the key that has this rank, and its rank among the keys with that digit.
pub fn digit_at(histogram: &[u64], mut rank: u64) -> (usize, u64) {
    let mut digit = 0;
    while rank >= histogram[digit] {
        rank -= histogram[digit];
        digit += 1;
    }
    (digit, rank)
}

impl SpooledValues {
    fn ranked(spool: Rc<dyn Spool>, keys: RangeInclusive<u32>) -> Result<Box<dyn RankedValues>> {
        let values = Self { spool, keys, histogram: Vec::new(), moments: [f64::NAN; 2] };
        let mut histogram = vec![0; DIGITS];
        let mut sum = 0.0;
        values.visit(|key| {
            histogram[key as usize / DIGITS] += 1;
            sum += f64::from(value_of(key));
        })?;
        let count = histogram.iter().sum::<u64>() as f64;
        let mean = sum / count;
        let mut squares = 0.0;
        values.visit(|key| squares += (f64::from(value_of(key)) - mean).powi(2))?;
        Ok(Box::new(Self { histogram, moments: [mean, (squares / count).sqrt()], ..values }))
    }

    fn visit(&self, mut visit: impl FnMut(u32)) -> Result<()> {
        self.spool.read_blocks(size_of::<u32>(), &mut |block| {
            let keys = block.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes));
            keys.filter(|key| self.keys.contains(key)).for_each(&mut visit);
            Ok(())
        })
    }

    fn keys_at(&self, ranks: &[u64]) -> Result<Vec<u32>> {
        let places: Vec<(usize, u64)> = ranks.iter().map(|&rank| digit_at(&self.histogram, rank)).collect();
        let mut low_histograms = vec![Vec::new(); DIGITS];
        places.iter().for_each(|&(high, _)| low_histograms[high].resize(DIGITS, 0));
        self.visit(|key| {
            if let Some(count) = low_histograms[key as usize / DIGITS].get_mut(key as usize % DIGITS) {
                *count += 1;
            }
        })?;
        let key = |(high, rank): (usize, u64)| (high * DIGITS + digit_at(&low_histograms[high], rank).0) as u32;
        Ok(places.into_iter().map(key).collect())
    }

    fn count_up_to_each(&self, limits: &[f32]) -> Result<Vec<u64>> {
        let mut sorted: Vec<u32> = limits.iter().map(|&limit| key_of(limit)).collect();
        sorted.sort_unstable();
        let slot_of = |key: u32| sorted.partition_point(|&limit| limit < key);
        let mut counts = vec![0; limits.len() + 1];
        self.visit(|key| counts[slot_of(key)] += 1)?;
        Ok(limits.iter().map(|&limit| counts[..=slot_of(key_of(limit))].iter().sum()).collect())
    }
}

impl RankedValues for SpooledValues {
    fn count(&self) -> u64 {
        self.histogram.iter().sum()
    }

    fn moments(&self) -> [f64; 2] {
        self.moments
    }

    fn at(&self, ranks: Vec<u64>) -> LocalBoxFuture<'_, Result<Vec<f32>>> {
        Box::pin(ready(self.keys_at(&ranks).map(|keys| keys.into_iter().map(value_of).collect())))
    }

    fn counts_up_to(&self, limits: Vec<f32>) -> LocalBoxFuture<'_, Result<Vec<u64>>> {
        Box::pin(ready(self.count_up_to_each(&limits)))
    }

    fn part(&self, ranks: Range<u64>) -> LocalBoxFuture<'_, Result<Box<dyn RankedValues>>> {
        let ends = self.keys_at(&[ranks.start, ranks.end - 1]);
        Box::pin(ready(ends.and_then(|ends| Self::ranked(self.spool.clone(), ends[0]..=ends[1]))))
    }
}
