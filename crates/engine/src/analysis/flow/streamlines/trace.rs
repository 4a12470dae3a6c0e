//! Integrates streamlines on the GPU, by Euler, RK4 or Dormand-Prince steps. A track is one direction of one line.
//!
//! A line's length is not known until it is traced, and reserving `max_steps` for each line would waste most of the
//! memory. So lines advance in slices of steps. Each slice has slots only for the tracks that are still going, and at
//! most as many as all earlier slices together. At the end the segments are gathered into lines of exactly their
//! length.

use glam::{DMat3, DVec3, IVec3, Vec3, Vec4};

use super::params::{Direction, Integrator, Params, StepUnit};
use crate::resident::{Column, ResidentField, Samples};
use crate::spatial::{Part, part_capacity};
use octant_data::Grid;
use octant_data::error::{Error, ErrorKind, Result, refuse};
use octant_gpu::shaders::analysis::flow::gather::GATHER;
use octant_gpu::shaders::analysis::flow::trace::{ADVANCE, BEGIN, FLAG_GOING, RELIST};
use octant_gpu::{Bind, Bindings, Buffer, Gpu, Job, LoopWatch, Slicer, shader_struct};

const TICKS: f64 = (1 << 30) as f64;
/// A seed this many cells beyond the border counts as on the border, since its coordinates may have been rounded to
/// f32.
const BORDER_SLACK: f64 = 1e-5;
const MAX_TRACKS_PER_BATCH: usize = 1 << 19;
/// Mesa's software GPU silently ends an invocation's loops after 65,535 iterations.
const MAX_ATTEMPTS: u64 = 8192;
/// The same limit on a mesh, where each attempt has loops of its own: the attempts, and the loop iterations of each
/// lane.
const SOFTWARE_MESH_LIMITS: (u64, u32) = (96, 3000);
/// Fewer tracks than this do not fill a GPU, and so take as long as this many.
const SATURATING_TRACKS: u64 = 1024;
const FIRST_SLOTS_PER_TRACK: usize = 33;
const FIRST_SLOTS_IN_ALL: usize = 1 << 20;
/// The endings of up to this many tracks are read with each slice, which costs less than one more wait at the end.
const FEW_TRACKS: usize = 1 << 14;
const GATHER_TEAM: usize = 16;

shader_struct! {
    pub struct GridPosition { cell: IVec3, _pad: i32, ticks: IVec3, _end: i32 }
}

shader_struct! {
    struct FlowFrame { to_index: [Vec4; 3], flatten: [Vec4; 3], is_flat: u32, _pad: [u32; 3] }
}

shader_struct! {
    struct TraceParams { step: f32, tolerance: f32, min_speed: f32, max_steps: u32, keep_every: u32, direction: u32, is_in_cells: u32 }
}

shader_struct! {
    struct SliceParams { tracks: u32, attempts: u32, slots: u32, turns: u32 }
}

shader_struct! {
    struct Track {
        cell: IVec3, steps: u32, ticks: IVec3, kept: u32, along: Vec3, speed: f32,
        step: f32, time: f32, recent_time: f32, has_moved: u32, home: u32, stop: u32, _pad: [u32; 2],
    }
}

shader_struct! {
    struct TrackSegment { track: u32, first: u32, count: u32 }
}

shader_struct! {
    struct GatherParams { slots: u32, direction: u32, first_vertex: i32, first_line: u32 }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    StepLimit,
    Left,
    Stagnant,
    Outside,
}

/// How one track ended: its steps times four, plus its `Stop`.
#[repr(transparent)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Ending(u32);

impl Ending {
    pub fn stop(self) -> Stop {
        [Stop::StepLimit, Stop::Left, Stop::Stagnant, Stop::Outside][self.0 as usize % 4]
    }

    pub fn steps(self) -> u32 {
        self.0 / 4
    }

    fn vertices_after_seed(self, keep_every: u32) -> u64 {
        u64::from(self.steps() / keep_every)
    }
}

impl Direction {
    /// Which of a line's vertices is its seed.
    pub fn seed_vertex(self, ends: &[Ending], keep_every: u32) -> u64 {
        if self == Direction::Both { ends[0].vertices_after_seed(keep_every) } else { 0 }
    }
}

#[derive(Clone)]
pub struct TracedLines {
    pub parts: Vec<Part>,
    pub times: Vec<Column>,
    pub offsets: Vec<u64>,
    /// One ending for each track of each line, the backward track first.
    pub endings: Vec<Ending>,
}

impl Default for TracedLines {
    fn default() -> Self {
        Self { parts: Vec::new(), times: Vec::new(), offsets: vec![0], endings: Vec::new() }
    }
}

/// The track segments and vertices that one slice of tracing wrote.
struct SliceOutput {
    runs: Buffer<TrackSegment>,
    slots: Buffer<Vec4>,
}

pub struct Tracer<'a> {
    gpu: &'a Gpu,
    job: &'a Job,
    grid: &'a Grid,
    params: &'a Params,
    samples: &'a Samples,
    is_on_cells: bool,
    first_slots: usize,
    shared: Bindings,
    /// The shader's unit of time, in the data's units.
    time_scale: f64,
}

impl<'a> Tracer<'a> {
    pub fn new(
        gpu: &'a Gpu,
        job: &'a Job,
        field: &'a ResidentField,
        samples: &'a Samples,
        params: &'a Params,
    ) -> Result<Self> {
        let grid = &field.grid;
        let edge = field.grid.shortest_edge();
        let time_scale = edge / samples.scale;
        let step = params.step.unwrap_or_default()
            / match params.step_unit {
                StepUnit::Cell => 1.0,
                StepUnit::Length => edge,
                StepUnit::Time => time_scale,
            };
        if !(1e-30..1e30).contains(&step) {
            refuse!("step: it is {step:e} times the size that this field calls for, too far out to compute");
        }
        let tracing = TraceParams {
            step: step as f32,
            tolerance: params.tolerance as f32,
            min_speed: (params.min_speed.unwrap_or_default() / samples.scale).min(2.0) as f32,
            max_steps: params.max_steps.unwrap_or(1),
            keep_every: params.keep_every,
            direction: params.direction as u32,
            is_in_cells: (params.step_unit == StepUnit::Cell).into(),
        };
        let shared = Bindings::default().uniform("tracing", &tracing).uniform("flow", &flow(grid));
        Ok(Self {
            gpu,
            job,
            grid,
            params,
            samples,
            is_on_cells: field.locator.is_some(),
            first_slots: FIRST_SLOTS_IN_ALL,
            shared,
            time_scale,
        })
    }

    /// Allocates the vertex slots in one go, so that they need not grow slice by slice. This suits lines that fit in
    /// one part whatever their lengths.
    pub fn at_once(self) -> Self {
        Self { first_slots: part_capacity(self.gpu), ..self }
    }

    pub async fn trace(&self, seeds: &[DVec3]) -> Result<TracedLines> {
        let mut traced = TracedLines::default();
        let batch = self.gpu.capacity::<Track>().min(MAX_TRACKS_PER_BATCH) / self.params.direction.tracks_per_line();
        let fraction = 1.0 / seeds.len().div_ceil(batch) as f64;
        for (index, seeds) in seeds.chunks(batch).enumerate() {
            let report = |done: f64| self.job.progress("Tracing", (index as f64 + done) * fraction);
            self.trace_batch(&self.upload(seeds)?, &mut traced, report).await?;
        }
        Ok(traced)
    }

    pub fn upload(&self, seeds: &[DVec3]) -> Result<Buffer<GridPosition>> {
        let to_index = self.grid.axes.inverse();
        let last = self.grid.index_bounds().max;
        // A flat axis is as thick as its spacing.
        let slack = DVec3::select(last.cmpeq(DVec3::ZERO), DVec3::splat(0.5), BORDER_SLACK + 1e-7 * last);
        // This code uses scalars, because a build that is optimised for size calls a function for each vector
        // operation.
        let rows = to_index.transpose().to_cols_array_2d();
        let origin = self.grid.origin;
        let mut places = vec![GridPosition::default(); seeds.len()];
        for (axis, [x, y, z]) in rows.into_iter().enumerate() {
            let last = last[axis];
            let slack = slack[axis];
            for (place, seed) in places.iter_mut().zip(seeds) {
                let index = x * (seed.x - origin.x) + y * (seed.y - origin.y) + z * (seed.z - origin.z);
                if index >= -slack && index <= last + slack && place.cell.x >= 0 {
                    let ticks = (index.clamp(0.0, last) * TICKS + 0.5) as i64;
                    place.cell[axis] = (ticks >> 30) as i32;
                    place.ticks[axis] = (ticks & ((1 << 30) - 1)) as i32;
                } else {
                    place.cell = IVec3::NEG_ONE;
                    place.ticks = IVec3::ZERO;
                }
            }
        }
        self.gpu.upload(&places)
    }

    /// Traces as many seeds as one binding has room for, and adds their lines to `traced`.
    pub async fn trace_batch(
        &self,
        seeds: &Buffer<GridPosition>,
        traced: &mut TracedLines,
        report: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let (outputs, endings) = self.advance(seeds, &report).await?;
        let first_line = traced.offsets.len() - 1;
        let base = traced.offsets[first_line];
        let keep_every = self.params.keep_every;
        let mut total = 0;
        let mut seed_vertices = Vec::with_capacity(seeds.len());
        for ends in endings.chunks(self.params.direction.tracks_per_line()) {
            seed_vertices.push((total + self.params.direction.seed_vertex(ends, keep_every)) as i32);
            if ends[0].stop() != Stop::Outside {
                total += 1 + ends.iter().map(|end| end.vertices_after_seed(keep_every)).sum::<u64>();
            }
            traced.offsets.push(base + total);
        }
        if base + total > i32::MAX as u64 {
            return Err(Error::new(ErrorKind::OutOfMemory, "the lines have over 2 billion vertices; raise keep_every"));
        }
        traced.endings.extend(endings);

        let seed_vertices = self.gpu.upload(&seed_vertices)?;
        let stride = part_capacity(self.gpu) - 1;
        for start in (0..total as usize).step_by(stride) {
            if start > 0 && (start / stride).is_multiple_of(4) {
                self.gpu.finish().await?;
                report(1.0)?;
            }
            let repeated = usize::from(start > 0);
            let count = (total as usize - start).min(stride) + repeated;
            let vertices = self.gpu.buffer(count)?;
            let times = self.gpu.buffer(count)?;
            for SliceOutput { runs, slots } in &outputs {
                let gathering = GatherParams {
                    slots: (slots.len() / runs.len()) as u32,
                    direction: self.params.direction as u32,
                    first_vertex: (start - repeated) as i32,
                    first_line: first_line as u32,
                };
                let from =
                    self.gpu.kernel(&GATHER).uniform("gathering", &gathering).bind("runs", runs).bind("slots", slots);
                let to = from.bind("seed_vertices", &seed_vertices).bind("vertices", &vertices).bind("times", &times);
                to.run(runs.len() * GATHER_TEAM)?;
            }
            traced.parts.push(Part { repeated, ..Part::of(vertices) });
            traced.times.push(Column { values: times, stride: 1, base: 0.0, scale: self.time_scale });
        }
        Ok(())
    }

    /// Runs slices until every track has stopped.
    async fn advance(
        &self,
        seeds: &Buffer<GridPosition>,
        report: &impl Fn(f64) -> Result<()>,
    ) -> Result<(Vec<SliceOutput>, Vec<Ending>)> {
        let gpu = self.gpu;
        let params = self.params;
        let watch = LoopWatch::new(self.gpu)?;
        let count = seeds.len() * params.direction.tracks_per_line();
        let tracks = gpu.buffer::<Track>(count)?;
        let live = gpu.buffer::<u32>(count)?;
        // The extra place at the end takes the number of tracks that are still going.
        let endings = gpu.buffer::<Ending>(count + 1)?;
        let mut known_endings = None;
        let state = self
            .shared
            .clone()
            .with(&watch.bindings())
            .bind("seeds", seeds)
            .bind("tracks", &tracks)
            .bind("live", &live)
            .bind("endings", &endings);
        let by_length = u32::from(params.step_unit != StepUnit::Time);
        let kernel = |entry| {
            self.samples
                .kernel(gpu, entry)
                .constant("BY_LENGTH", by_length)
                .constant("METHOD", params.integrator as u32)
        };
        kernel(&BEGIN).with(&state).run(count)?;

        let mut slicer = Slicer::new(
            gpu,
            if self.is_on_cells { "cells" } else { ["euler", "rk4", "rk45"][params.integrator as usize] },
            if self.is_on_cells { 1 << 16 } else { 1 << 19 },
        );
        let mut outputs = Vec::new();
        let mut going = count;
        let mut attempted = 0;
        while going > 0 {
            let through = (attempted as f64 / f64::from(params.max_steps.unwrap_or(1))).min(0.99);
            report(1.0 - going as f64 / count as f64 * (1.0 - through))?;
            let width = (going as u64).max(SATURATING_TRACKS);
            let slice = self.plan(going, attempted, slicer.begin() / width);
            let output = SliceOutput { runs: gpu.buffer(going)?, slots: gpu.buffer(going * slice.slots as usize)? };
            let goes_on = gpu.buffer::<u32>(going)?;
            let bindings = state.clone().uniform("slice", &slice).bind("goes_on", &goes_on);
            let bindings = bindings.bind("runs", &output.runs).bind("slots", &output.slots);
            kernel(&ADVANCE).with(&bindings).run(going)?;
            gpu.kernel(&FLAG_GOING).with(&bindings).run(going)?;
            gpu.scan(&goes_on)?;
            gpu.kernel(&RELIST).with(&bindings).run(going)?;
            going = if count <= FEW_TRACKS {
                gpu.copy(&goes_on.cast(), going - 1..going, &endings, count);
                let read = known_endings.insert(gpu.read(&endings).await?);
                read.pop().map_or(0, |Ending(going)| going as usize)
            } else {
                gpu.last(&goes_on).await? as usize
            };
            slicer.end(width * u64::from(slice.attempts));
            attempted += u64::from(slice.attempts);
            outputs.push(output);
        }
        if gpu.is_software() {
            watch.require_complete(gpu).await?;
        }
        match known_endings {
            Some(endings) => Ok((outputs, endings)),
            None => Ok((outputs, gpu.read_range(&endings, 0..count).await?)),
        }
    }

    /// Plans a slice with as many step attempts as there is time and memory for.
    fn plan(&self, tracks: usize, attempted: u64, in_time: u64) -> SliceParams {
        let keep_every = u64::from(self.params.keep_every);
        let max_steps = u64::from(self.params.max_steps.unwrap_or(1));
        let slots = FIRST_SLOTS_PER_TRACK.max(self.first_slots / tracks).max((attempted / keep_every) as usize + 1);
        // One slot is for the seed.
        let in_memory = (slots.min(self.gpu.capacity::<Vec4>() / tracks) as u64 - 1) * keep_every;
        let (max_attempts, turns) =
            if self.is_on_cells && self.gpu.is_software() { SOFTWARE_MESH_LIMITS } else { (MAX_ATTEMPTS, u32::MAX) };
        let left = if self.params.integrator == Integrator::Rk45 || turns < u32::MAX {
            max_steps + 64
        } else {
            max_steps.saturating_sub(attempted)
        };
        let attempts = in_time.min(in_memory).min(left).clamp(1, max_attempts);
        SliceParams {
            tracks: tracks as u32,
            attempts: attempts as u32,
            slots: attempts.div_ceil(keep_every) as u32 + 1,
            turns,
        }
    }
}

fn flow(grid: &Grid) -> FlowFrame {
    let is_extended = DVec3::select(grid.dims.cmpgt(glam::UVec3::ONE), DVec3::ONE, DVec3::ZERO);
    let to_index = DMat3::from_diagonal(is_extended) * grid.axes.inverse();
    let columns = |matrix: DMat3| [0, 1, 2].map(|column| matrix.col(column).as_vec3().extend(0.0));
    FlowFrame {
        to_index: columns(to_index * grid.shortest_edge()),
        flatten: columns(grid.axes * to_index),
        is_flat: u32::from(is_extended != DVec3::ONE),
        ..FlowFrame::default()
    }
}
