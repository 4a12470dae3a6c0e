//! Computes which viewpoints see each target, a page of targets at a time, and from that each target's count and depth.

use std::ops::Range;

use glam::IVec4;

use super::problem::CoverageProblem;
use super::viewsheds::{MaskPage, ViewshedCache};
use octant_data::error::Result;
use octant_gpu::shaders::analysis::coverage as kernels;
use octant_gpu::{Bind, Bindings, Buffer, Call, Gpu, Job, LoopWatch, Pacer, shader_struct};

const PAGE_BYTES: usize = 1 << 28;

shader_struct! { struct PlaceRange { first: u32, count: u32, page_first: u32, page_length: u32 } }
shader_struct! { pub struct ViewpointBatch { word: u32, wanted: u32 } }
shader_struct! { struct DepthTrials { firsts: [u32; 2], seconds: [u32; 2], sensor_words: u32, words: u32 } }

pub struct Survey<'a> {
    pub gpu: &'a Gpu,
    pub job: &'a Job,
    pub problem: CoverageProblem<'a>,
    pub results: Buffer<u32>,
    pub shared: Bindings,
    pub pacer: Pacer<'a>,
    /// The most viewpoints in one dispatch.
    pub batch_size: u32,
    pub cache: ViewshedCache,
    pub watch: LoopWatch,
    /// What the watch says, once it has been read at the end of the work.
    pub were_loops_truncated: Option<bool>,
}

pub fn range_bindings(targets: &Range<usize>, page: &Range<usize>) -> Bindings {
    let [first, count, page_first, page_length] =
        [targets.start, targets.len(), page.start, page.len()].map(|number| number as u32);
    Bindings::default().uniform("place_range", &PlaceRange { first, count, page_first, page_length })
}

impl<'a> Survey<'a> {
    /// Runs a kernel with one invocation for each target of a page.
    pub async fn run<'b>(&mut self, page: &Range<usize>, cost: usize, call: impl Fn() -> Call<'b>) -> Result<()> {
        let queue =
            |targets: Range<usize>| call().with(&self.shared).with(&range_bindings(&targets, page)).run(targets.len());
        self.pacer.run(page.clone(), cost, &queue).await
    }

    pub fn pages(&self) -> Vec<Range<usize>> {
        let CoverageProblem { viewpoints, targets, .. } = self.problem;
        let widest = (4 * viewpoints.words()).max(size_of::<IVec4>() * viewpoints.paths.len());
        let length = (self.gpu.capacity::<u8>().min(PAGE_BYTES) / widest / 32).max(1) * 32;
        (0..targets.count).step_by(length).map(|first| first..targets.count.min(first + length)).collect()
    }

    pub async fn trace_batch<'b>(
        &mut self,
        page: &MaskPage,
        word: usize,
        wanted: u32,
        call: impl Fn() -> Call<'b>,
    ) -> Result<()> {
        let few = u32::MAX >> (32 - self.batch_size);
        let groups = (0..32).step_by(self.batch_size as usize).map(|first| wanted & few << first);
        for wanted in groups.filter(|wanted| *wanted != 0) {
            let batch = ViewpointBatch { word: word as u32, wanted };
            let cost = wanted.count_ones() as usize * self.problem.line_cost();
            self.run(&page.targets, cost, || call().uniform("viewpoint_batch", &batch)).await?;
        }
        Ok(())
    }

    /// Writes the count and depth of each target to `results`. `page` must be the page that was traced last.
    pub async fn compute_depths(&mut self, page: &MaskPage, in_space: bool) -> Result<()> {
        let gpu = self.gpu;
        let viewpoints = self.problem.viewpoints;
        let (kernel, count) = match in_space {
            true => (&kernels::depth::DEPTH_IN_SPACE, viewpoints.all.len()),
            false => (&kernels::depth::DEPTH_IN_PLANE, viewpoints.sensors.max(1)),
        };
        let borders = (LoopWatch::TURNS / (count + 2 * viewpoints.words() + 4)).max(1);
        let (firsts, seconds) = if in_space { ((borders / count).max(1), borders) } else { (borders, count) };
        let pieces = |each: usize| {
            (0..count).step_by(each).map(move |first| [first, count.min(first + each)].map(|end| end as u32))
        };
        for firsts in pieces(firsts) {
            for seconds in pieces(seconds).filter(|seconds| seconds[1] > firsts[0]) {
                let trials = DepthTrials {
                    firsts,
                    seconds,
                    sensor_words: viewpoints.sensors.div_ceil(32) as u32,
                    words: viewpoints.words() as u32,
                };
                let tried =
                    (firsts[1] - firsts[0]) as usize * if in_space { (seconds[1] - seconds[0]) as usize } else { 1 };
                let call = || {
                    gpu.kernel(kernel)
                        .constant("HAS_SEGMENTS", (!viewpoints.paths.is_empty()).into())
                        .uniform("trials", &trials)
                };
                self.run(&page.targets, tried * (2 + count / 16), call).await?;
            }
        }
        Ok(())
    }
}
