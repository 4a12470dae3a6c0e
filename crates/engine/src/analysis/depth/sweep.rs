//! Runs the angular sweep of `sweep.wgsl` over every pencil, in time slices.
//!
//! A pencil is the set of lines through one site, or of planes through two sites. A window is a range of angles in a
//! pencil. Windows are processed depth first, so few are ever waiting.

use std::ops::Range;

use glam::{IVec3, IVec4, UVec2, UVec4};

use super::budget::TimeBudget;
use super::sites::Sites;
use octant_data::error::{Error, ErrorKind, Result};
use octant_gpu::shaders::analysis::depth::sweep::SWEEP;
use octant_gpu::{Bind, Buffer, LoopWatch, NONE, Slicer, shader_struct};

const LANES: usize = 128;
const MAX_CHILDREN: usize = 9;
const MAX_WINDOWS: usize = 1 << 19;
/// This is three quarters of the number of spokes that are sorted at once, since a child window may overshoot by one
/// gap.
const FITTING_SPOKES: u64 = 192;

shader_struct! {
    struct SweepParams { first: u32, count: u32, partners: u32, first_pivot: u32, are_own: u32, total_weight: u32, fitting_weight: u32, site_count: u32 }
}

/// A half-space, given by two or three sites with the outside to their left. `w` is the index of its level among the
/// wanted levels.
pub type Border = UVec4;

pub struct Sweep<'a> {
    budget: &'a TimeBudget<'a>,
    sites: &'a Sites,
    /// The query points, or `None` when the sweep is about the sites themselves.
    queries: Option<Buffer<IVec4>>,
    pencils: Range<u64>,
    /// The number of pencils whose windows are still waiting.
    open_pencils: usize,
    waiting: Vec<(Buffer<UVec4>, usize)>,
    depths: Buffer<u32>,
    wanted: Buffer<UVec2>,
    pub borders: Buffer<Border>,
    pub border_count: usize,
    /// The expected borders per window: the highest average of any slice so far, or an initial guess.
    borders_each: f64,
    /// Whether the device cut a loop short, which ends the sweep. Only the wide arithmetic has such long loops.
    was_cut: bool,
}

impl<'a> Sweep<'a> {
    fn new(budget: &'a TimeBudget<'a>, sites: &'a Sites, queries: Option<Buffer<IVec4>>) -> Result<Self> {
        let gpu = budget.gpu;
        let pivots = queries.as_ref().map_or(sites.places.len(), Buffer::len);
        Ok(Self {
            budget,
            sites,
            pencils: 0..pivots as u64 * sites.partners(queries.is_none()) as u64,
            queries,
            open_pencils: 0,
            waiting: Vec::new(),
            depths: gpu.filled(pivots, sites.rows())?,
            wanted: gpu.buffer(0)?,
            borders: gpu.buffer(0)?,
            border_count: 0,
            borders_each: 0.0,
            was_cut: false,
        })
    }

    /// The depth of each query if there are queries, and otherwise of each site.
    pub async fn depths(budget: &'a TimeBudget<'a>, sites: &'a Sites, queries: Option<&[IVec3]>) -> Result<Vec<u32>> {
        Self::depths_unless_cut(budget, sites, queries).await?.ok_or_else(LoopWatch::refusal)
    }

    /// Like `depths`, but returns `None` if the device cut a loop short.
    pub async fn depths_unless_cut(
        budget: &'a TimeBudget<'a>,
        sites: &'a Sites,
        queries: Option<&[IVec3]>,
    ) -> Result<Option<Vec<u32>>> {
        let gpu = budget.gpu;
        let mut depths = Vec::new();
        let pieces = queries.map_or(vec![None], |all| all.chunks(gpu.capacity::<IVec4>()).map(Some).collect());
        for piece in pieces {
            let pivots = piece.map(|piece| gpu.upload(&piece.iter().map(|place| place.extend(0)).collect::<Vec<_>>()));
            let mut sweep = Self::new(budget, sites, pivots.transpose()?)?;
            while sweep.advance().await? {}
            if sweep.was_cut {
                return Ok(None);
            }
            depths.extend(gpu.read(&sweep.depths).await?);
        }
        Ok(Some(depths))
    }

    /// A sweep that collects the borders of these ascending levels. The caller must drain them whenever `is_half_full`.
    pub fn for_borders(budget: &'a TimeBudget<'a>, sites: &'a Sites, levels: &[u32]) -> Result<Self> {
        let next = |rows: u32| {
            let place = levels.partition_point(|level| *level <= rows);
            UVec2::new(levels.get(place).copied().unwrap_or(NONE), place as u32)
        };
        let gpu = budget.gpu;
        let sweep = Self::new(budget, sites, None)?;
        let likely = (8 * levels.len() as u64 * sweep.pencils.end).clamp(1 << 15, 1 << 23) as usize;
        Ok(Self {
            wanted: gpu.upload(&(0..=sites.rows()).map(next).collect::<Vec<_>>())?,
            borders: gpu.buffer(likely.min(gpu.capacity::<Border>()))?,
            borders_each: levels.len().min(100) as f64,
            ..sweep
        })
    }

    pub fn is_half_full(&self) -> bool {
        2 * self.border_count > self.borders.len()
    }

    /// Runs one slice. Returns false if no work is left.
    pub async fn advance(&mut self) -> Result<bool> {
        let gpu = self.budget.gpu;
        let sites = self.sites;
        self.budget.report()?;
        if self.waiting.is_empty() && self.open_pencils > 0 {
            self.budget.advance(std::mem::take(&mut self.open_pencils) as f64 * sites.window_work() as f64)?;
        }
        let remaining =
            self.waiting.last().map_or(self.pencils.end - self.pencils.start, |(_, remaining)| *remaining as u64);
        if remaining == 0 {
            return Ok(false);
        }
        let mut slicer = Slicer::new(gpu, if sites.is_3d { "pencils of planes" } else { "pencils of lines" }, 1 << 18);
        let fitting = (slicer.begin() / sites.window_work() as u64)
            .min(((self.borders.len() - self.border_count).max(1) as f64 * 0.9 / self.borders_each) as u64);
        let count =
            fitting.clamp(1, remaining).min(MAX_WINDOWS.min(gpu.capacity::<UVec4>() / MAX_CHILDREN) as u64) as usize;
        let Some((children, border_count)) = self.run(count).await? else {
            self.was_cut = true;
            return Ok(false);
        };
        slicer.end(count as u64 * sites.window_work() as u64);

        self.borders_each = self.borders_each.max((border_count - self.border_count) as f64 / count as f64);
        if border_count > self.borders.len() {
            // The borders overflowed, so the slice is repeated in smaller slices.
            let too_many = Error::new(ErrorKind::OutOfMemory, "this GPU's buffers are too small for so many contours");
            return if count > 1 { Ok(true) } else { Err(too_many) };
        }
        self.border_count = border_count;
        match self.waiting.last_mut() {
            Some((_, remaining)) => *remaining -= count,
            None => {
                self.pencils.start += count as u64;
                self.open_pencils = count;
            }
        }
        let child_count = children.len();
        self.waiting.push((children, child_count));
        self.waiting.retain(|(_, remaining)| *remaining > 0);
        Ok(true)
    }

    /// Runs the next `count` windows. Returns their child windows, and the new total of borders, or `None` if a loop
    /// was cut short.
    async fn run(&self, count: usize) -> Result<Option<(Buffer<UVec4>, usize)>> {
        let gpu = self.budget.gpu;
        let sites = self.sites;
        let are_own = self.queries.is_none();
        let mut sweeping = SweepParams {
            count: count as u32,
            are_own: are_own.into(),
            total_weight: sites.total_weight,
            fitting_weight: (FITTING_SPOKES * u64::from(sites.total_weight) / sites.places.len() as u64).min(1 << 30)
                as u32,
            site_count: sites.places.len() as u32,
            ..SweepParams::default()
        };
        let windows = if let Some((windows, remaining)) = self.waiting.last() {
            sweeping.first = (remaining - count) as u32;
            windows.clone()
        } else {
            let partners = sites.partners(are_own) as u64;
            sweeping.partners = partners as u32;
            sweeping.first_pivot = (self.pencils.start / partners) as u32;
            sweeping.first = (self.pencils.start % partners) as u32;
            gpu.buffer(0)?
        };
        let children = gpu.buffer::<UVec4>(MAX_CHILDREN * count)?;
        let counts = gpu.upload(&[0, self.border_count as u32, 0])?;
        (gpu.kernel(&SWEEP)
            .constant("IS_3D", sites.is_3d.into())
            .constant("IS_WIDE", sites.has_far_digits().into())
            .constant("BORDERS", (!self.wanted.is_empty()).into()))
        .uniform("sweeping", &sweeping)
        .bind("sites", &sites.buffer)
        .bind("pivots", self.queries.as_ref().unwrap_or(&sites.buffer))
        .bind("windows", &windows)
        .bind("children", &children)
        .bind("counts", &counts)
        .bind("depths", &self.depths)
        .bind("wanted", &self.wanted)
        .bind("borders", &self.borders)
        .run(count * LANES)?;
        let counts = gpu.read(&counts).await?;
        Ok((counts[2] == 0).then(|| (children.truncated(counts[0] as usize), counts[1] as usize)))
    }
}
