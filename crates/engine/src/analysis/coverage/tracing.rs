//! Starts a survey and traces its sight lines, by the method that suits the obstacles.

use std::ops::Range;

use futures::future::try_join;
use glam::IVec4;

use super::problem::CoverageProblem;
use super::site::Occluders;
use super::survey::Survey;
use super::targets::TargetShape;
use super::viewsheds::{MaskPage, ViewshedCache};
use super::{fan, terrain, triangles};
use octant_data::error::Result;
use octant_gpu::entry::Entry;
use octant_gpu::shaders::analysis::coverage as kernels;
use octant_gpu::{Bind, Bindings, Gpu, Job, LoopWatch, Pacer, shader_struct};

shader_struct! { struct PathPiece { ends: IVec4, sensor: u32, is_first: u32, first: u32, end: u32 } }

impl<'a> CoverageProblem<'a> {
    /// Runs `work`. If the device cut a loop short, runs it again with fewer viewpoints in each dispatch.
    pub async fn survey<T>(
        self,
        gpu: &'a Gpu,
        job: &'a Job,
        work: impl AsyncFn(&mut Survey<'a>) -> Result<T>,
    ) -> Result<T> {
        for batch_size in [32, 4, 1] {
            let watch = LoopWatch::new(gpu)?;
            let mut survey = self.begin(gpu, job, &watch, batch_size).await?;
            let found = work(&mut survey).await?;
            let were_truncated = match survey.were_loops_truncated {
                Some(known) => known,
                None => watch.were_truncated(gpu).await?,
            };
            if !were_truncated {
                survey.cache.keep(self);
                return Ok(found);
            }
        }
        Err(LoopWatch::refusal())
    }

    async fn begin(self, gpu: &'a Gpu, job: &'a Job, watch: &LoopWatch, batch_size: u32) -> Result<Survey<'a>> {
        let Self { site, viewpoints, targets, borders: (borders, drawn) } = self;
        let results = gpu.buffer(targets.count)?;
        let cache = ViewshedCache::of(self);
        let shared = targets.bindings().with(&site.bindings).with(&watch.bindings());
        let shared = shared.bind("viewpoints", &viewpoints.buffer).bind("results", &results);
        let activity = match site.occluders {
            Occluders::Walls(_) => "Looking past walls",
            Occluders::Pixels(_) => "Looking across the image",
            Occluders::Terrain(..) => "Looking over the ground",
            Occluders::Triangles(_) => "Looking around",
        };
        let pacer = Pacer::new(
            gpu,
            job,
            activity,
            targets.count as u64 * (viewpoints.all.len() * (self.line_cost() + 2)) as u64,
        );
        let watch = watch.clone();
        let mut survey = Survey {
            gpu,
            job,
            problem: self,
            results,
            shared,
            pacer,
            batch_size,
            cache,
            watch,
            were_loops_truncated: None,
        };

        let all = 0..targets.count;
        let border_buffer = gpu.upload(borders)?;
        let region = Bindings::default()
            .uniform("drawn_borders", &(drawn as u32))
            .uniform("all_borders", &(borders.len() as u32));
        let region = region.bind("borders", &border_buffer);
        survey.run(&all, 1 + borders.len() / 4, || gpu.kernel(&kernels::tally::BEGIN_RESULTS).with(&region)).await?;
        match (&site.occluders, &targets.form) {
            (Occluders::Pixels(_), TargetShape::Cells(_)) => {
                survey.run(&all, 1, || gpu.kernel(&kernels::image::LEAVE_OUT_WALLS)).await?
            }
            (Occluders::Terrain(..), _) => {
                survey.run(&all, 1, || gpu.kernel(&kernels::terrain::LEAVE_OUT_HOLES)).await?
            }
            (Occluders::Walls(walls), _) if !walls.is_empty() => {
                let wedges = fan::build(&mut survey, walls.len()).await?;
                survey.shared = survey.shared.with(&wedges);
            }
            _ => {}
        }
        Ok(survey)
    }
}

impl Survey<'_> {
    /// Awaits the read that ends the work, and checks the loops in the same wait for the GPU.
    pub async fn end_with<T>(&mut self, read: impl Future<Output = Result<T>>) -> Result<T> {
        let (value, were_truncated) = try_join(read, self.watch.were_truncated(self.gpu)).await?;
        self.were_loops_truncated = Some(were_truncated);
        Ok(value)
    }

    pub async fn trace(&mut self, targets: Range<usize>) -> Result<MaskPage> {
        let gpu = self.gpu;
        let CoverageProblem { site, viewpoints, .. } = self.problem;
        let masks = gpu.zeros(viewpoints.words() * targets.len())?;
        let cones = gpu.buffer(viewpoints.paths.len() * targets.len())?;
        let page = MaskPage { targets, masks, cones };
        self.shared = std::mem::take(&mut self.shared).bind("masks", &page.masks).bind("cones", &page.cones);
        match &site.occluders {
            Occluders::Terrain(..) => terrain::trace(self, &page).await?,
            Occluders::Pixels(_) => self.trace_all(&page, &kernels::image::SEE_ACROSS_IMAGE).await?,
            Occluders::Walls(walls) if !walls.is_empty() => {
                self.trace_all(&page, &kernels::fan::SEE_PAST_WALLS).await?
            }
            Occluders::Walls(_) => triangles::trace(self, &page, None).await?,
            Occluders::Triangles(bvh) => triangles::trace(self, &page, bvh.as_deref()).await?,
        }
        let walls = if let Occluders::Walls(walls) = &site.occluders { walls.len() } else { 0 };
        for path in &viewpoints.paths {
            let sensor = path.sensor as u32;
            for (index, ends) in path.edges.iter().enumerate() {
                let piece =
                    PathPiece { ends: *ends, sensor, is_first: (index == 0).into(), first: 0, end: walls as u32 };
                self.run(&page.targets, 4 + 2 * walls, || {
                    gpu.kernel(&kernels::segments::SEE_FROM_EDGE).uniform("piece", &piece)
                })
                .await?;
            }
            if !path.samples.is_empty() {
                let piece = PathPiece {
                    sensor,
                    first: path.samples.start as u32,
                    end: path.samples.end as u32,
                    ..PathPiece::default()
                };
                self.run(&page.targets, path.samples.len(), || {
                    gpu.kernel(&kernels::segments::JOIN_SAMPLES).uniform("piece", &piece)
                })
                .await?;
            }
        }
        Ok(page)
    }

    async fn trace_all(&mut self, page: &MaskPage, kernel: &'static Entry) -> Result<()> {
        let gpu = self.gpu;
        let viewpoints = self.problem.viewpoints;
        for word in 0..viewpoints.words() {
            self.trace_batch(page, word, viewpoints.of_word(word, |_, viewpoint| viewpoint.casts_rays()), || {
                gpu.kernel(kernel)
            })
            .await?;
        }
        Ok(())
    }
}
