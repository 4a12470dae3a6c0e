//! Exact percentiles, histograms, means and standard deviations of an array. An array on the GPU is sorted for this.

use std::ops::Range;

use futures::future::LocalBoxFuture;
use serde_json::json;

use super::{Bar, Fact, Plot};
use crate::spatial::read_rows;
use octant_data::error::Result;
use octant_data::{grouped, short};
use octant_gpu::shaders::analysis::distribution::{COUNT_UP_TO, MAKE_KEYS, SUM_CHUNKS};
use octant_gpu::{Bind, Buffer, Gpu, shader_struct};

/// The GPU sums this many consecutive values in f32, and the host adds those sums in f64.
const CHUNK: usize = 512;
const BINS: usize = 40;
const PERCENTILES: [u32; 9] = [0, 1, 5, 25, 50, 75, 95, 99, 100];

shader_struct! {
    struct ChunkSums { count: u32, first: f32, offsets: f32, typical_offset: f32 }
}

/// Values that can be looked up by their rank. None of them is missing.
pub trait RankedValues {
    fn count(&self) -> u64;

    /// The mean and the standard deviation.
    fn moments(&self) -> [f64; 2];

    fn at(&self, ranks: Vec<u64>) -> LocalBoxFuture<'_, Result<Vec<f32>>>;

    /// For each limit, the number of values that do not exceed it.
    fn counts_up_to(&self, limits: Vec<f32>) -> LocalBoxFuture<'_, Result<Vec<u64>>>;

    /// The values of these ranks, which must not part equal values.
    fn part(&self, ranks: Range<u64>) -> LocalBoxFuture<'_, Result<Box<dyn RankedValues>>>;
}

struct SortedOnGpu {
    gpu: Gpu,
    sorted: Buffer<f32>,
    moments: [f64; 2],
}

impl SortedOnGpu {
    /// Any missing values come last in `sorted`.
    async fn ranked(gpu: &Gpu, sorted: Buffer<f32>) -> Result<Box<dyn RankedValues>> {
        let chunks = gpu.buffer::<ChunkSums>(sorted.len().div_ceil(CHUNK))?;
        gpu.kernel(&SUM_CHUNKS).bind("sorted", &sorted).bind("chunks", &chunks).run(chunks.len())?;

        let chunks = gpu.read(&chunks).await?.into_iter().filter(|chunk| chunk.count > 0);
        let chunks: Vec<_> = chunks
            .map(|chunk| (f64::from(chunk.count), [chunk.first, chunk.offsets, chunk.typical_offset].map(f64::from)))
            .collect();
        let count: f64 = chunks.iter().map(|(count, _)| count).sum();
        let mean = chunks.iter().map(|(count, [first, offsets, _])| count * first + offsets).sum::<f64>() / count;
        let squares = chunks.iter().map(|(count, [first, offsets, typical])| {
            count * ((first - mean).powi(2) + typical.powi(2)) + 2.0 * (first - mean) * offsets
        });
        let deviation = (squares.sum::<f64>().max(0.0) / count).sqrt();
        Ok(Box::new(Self { gpu: gpu.clone(), sorted: sorted.truncated(count as usize), moments: [mean, deviation] }))
    }
}

impl RankedValues for SortedOnGpu {
    fn count(&self) -> u64 {
        self.sorted.len() as u64
    }

    fn moments(&self) -> [f64; 2] {
        self.moments
    }

    fn at(&self, ranks: Vec<u64>) -> LocalBoxFuture<'_, Result<Vec<f32>>> {
        let rows: Vec<u32> = ranks.into_iter().map(|rank| rank as u32).collect();
        Box::pin(async move { read_rows(&self.gpu, &self.sorted, &rows).await })
    }

    fn counts_up_to(&self, limits: Vec<f32>) -> LocalBoxFuture<'_, Result<Vec<u64>>> {
        Box::pin(async move {
            let limits = self.gpu.upload(&limits)?;
            let counts = self.gpu.buffer::<u32>(limits.len())?;
            let call = self.gpu.kernel(&COUNT_UP_TO).bind("sorted", &self.sorted).bind("values", &limits);
            call.bind("counts", &counts).run(limits.len())?;
            Ok(self.gpu.read(&counts).await?.into_iter().map(u64::from).collect())
        })
    }

    fn part(&self, ranks: Range<u64>) -> LocalBoxFuture<'_, Result<Box<dyn RankedValues>>> {
        Box::pin(async move {
            let sorted = match ranks.start {
                0 => self.sorted.clone().truncated(ranks.end as usize),
                _ => self.gpu.copy_of(&self.sorted, ranks.start as usize..ranks.end as usize)?,
            };
            Self::ranked(&self.gpu, sorted).await
        })
    }
}

/// The distribution of the values that are not missing. If all are missing, its figures are NaN.
pub struct Distribution {
    values: Box<dyn RankedValues>,
    unit: f64,
    pub mean: f64,
    pub deviation: f64,
}

impl Distribution {
    /// Computes the distribution of `values`, which are in units of `unit`.
    pub async fn of(gpu: &Gpu, values: &Buffer<f32>, unit: f64) -> Result<Self> {
        let keys = gpu.buffer::<u32>(values.len())?;
        let unsorted = gpu.buffer::<f32>(values.len())?;
        let call = gpu.kernel(&MAKE_KEYS).bind("values", values).bind("keys", &keys);
        call.bind("sorted", &unsorted).run(values.len())?;
        let sorted = gpu.sort(keys, unsorted.cast(), 32)?.1.cast::<f32>();
        Ok(Self::of_ranked(SortedOnGpu::ranked(gpu, sorted).await?, unit))
    }

    pub fn of_ranked(values: Box<dyn RankedValues>, unit: f64) -> Self {
        let [mean, deviation] = values.moments().map(|moment| moment * unit);
        Self { values, unit, mean, deviation }
    }

    /// The distribution of the values up to `limit`. There must be at least one such value.
    pub async fn up_to(self, limit: f64) -> Result<Self> {
        let count = self.values.counts_up_to(vec![(limit / self.unit).min(1e37) as f32]).await?[0];
        Ok(Self::of_ranked(self.values.part(0..count).await?, self.unit))
    }

    /// The distribution of the positive values, or of all values if none is positive.
    pub async fn positive(self) -> Result<Self> {
        let first = self.values.counts_up_to(vec![0.0]).await?[0];
        if first == 0 || first == self.count() {
            return Ok(self);
        }
        Ok(Self::of_ranked(self.values.part(first..self.count()).await?, self.unit))
    }

    pub fn count(&self) -> u64 {
        self.values.count()
    }

    /// Returns percentiles, each interpolated linearly between the two nearest values, as in NumPy.
    pub async fn percentiles<const N: usize>(&self, percents: [u32; N]) -> Result<[f64; N]> {
        let Some(last) = self.count().checked_sub(1) else { return Ok([f64::NAN; N]) };
        let places = percents.map(|percent| f64::from(percent) * last as f64 / 100.0);
        let ranks = places.map(|place| [place as u64, place.ceil() as u64]);
        let pairs = self.values.at(ranks.as_flattened().to_vec()).await?;
        Ok(std::array::from_fn(|i| {
            let [below, above] = [pairs[2 * i], pairs[2 * i + 1]].map(f64::from);
            (below + (above - below) * places[i].fract()) * self.unit
        }))
    }

    /// The fraction of the values that lie from `-limit` to `limit`.
    pub async fn fraction_within(&self, limit: f64) -> Result<f64> {
        let limit = ((limit / self.unit) as f32).clamp(1e-30, 1e37);
        let counts = self.values.counts_up_to(vec![(-limit).next_down(), limit]).await?;
        Ok((counts[1] - counts[0]) as f64 / self.count() as f64)
    }

    /// A histogram under this label, the mean and the percentiles.
    pub async fn facts(&self, label: &str, unit: Option<String>) -> Result<Vec<Fact>> {
        if self.count() == 0 {
            return Ok(Vec::new());
        }
        let values = self.percentiles(PERCENTILES).await?;
        let [min, first, fifth, _, median, _, ninety_fifth, ninety_ninth, max] = values;
        let all = PERCENTILES.iter().zip(values).map(|(percent, value)| (percent.to_string(), value)).collect();
        let listed = [fifth, ninety_fifth, ninety_ninth].map(|value| short(value, 3)).join(", ");
        let label = unit.as_ref().map_or(label.to_owned(), |unit| format!("{label} ({unit})"));
        let histogram = self.histogram(&label, [min, first, ninety_ninth, max]).await?;
        let figures = [
            Fact::number("median", "Median", median),
            Fact::number("mean", "Mean", self.mean),
            Fact::number("deviation", "Standard deviation", self.deviation),
            Fact::new("percentiles", "5%, 95%, 99%", all, listed),
            Fact::number("least", "Least", min),
            Fact::number("greatest", "Greatest", max),
        ];
        Ok([histogram].into_iter().chain(figures.map(|figure| figure.in_unit(unit.clone()))).collect())
    }

    /// Builds the histogram. A long tail would squeeze all other values into one bin, so such a tail is counted in the
    /// first or last bin.
    async fn histogram(&self, label: &str, [min, low, high, max]: [f64; 4]) -> Result<Fact> {
        let is_long = [low - min, max - high].map(|tail| high > low && tail > (high - low) / 2.0);
        let [low, high] = [if is_long[0] { low } else { min }, if is_long[1] { high } else { max }];
        let mut edges: Vec<f64> = (0..=BINS).map(|bin| low + (high - low) * bin as f64 / BINS as f64).collect();
        edges[0] = min;
        edges[BINS] = max;
        let limits: Vec<f32> = edges[1..].iter().map(|edge| (edge / self.unit) as f32).collect();
        let mut counts = self.values.counts_up_to(limits).await?;
        (1..BINS).rev().for_each(|bin| counts[bin] -= counts[bin - 1]);
        let bar = |(ends, &count): (&[f64], &u64)| Bar {
            label: format!("{} to {}", short(ends[0], 3), short(ends[1], 3)),
            size: count as f64,
            text: grouped(count),
        };
        let end = |value, sign, is_long| format!("{}{}", if is_long { sign } else { "" }, short(value, 3));
        let ends = [end(low, "≤ ", is_long[0]), end(high, "≥ ", is_long[1])];
        let plot = Some(Plot::Histogram(edges.windows(2).zip(&counts).map(bar).collect(), ends));
        Ok(Fact { plot, ..Fact::new("histogram", label, json!({ "edges": edges, "counts": counts }), "") })
    }
}
