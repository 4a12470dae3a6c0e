//! Times all rays against all triangles on the GPU, with a kernel specialised for each test and setup.

use glam::Vec4;

use super::setup::{CHECKED_RAYS, DISTINCT_RAYS, Params, SETUPS, TESTS, names, per_second, rays};
use crate::analysis::Context;
use crate::spatial::Vertex;
use crate::spatial::bvh::Bvh;
use crate::spatial::crossing::{ATTRIBUTES, CULL, PRECOMPUTED, SEGMENT, SHARED_ORIGIN, Test};
use octant_data::Bounds;
use octant_data::error::Result;
use octant_gpu::shaders::analysis::mesh::pairs::TEST_ALL_PAIRS;
use octant_gpu::{Bind, Buffer, Gpu};

const WORKGROUP: usize = 128;
const TRIANGLES_EACH: usize = 32 * WORKGROUP;
/// The maximum number of rays in a run. With more, a ray's tally could overflow.
const MAX_RAYS: usize = 1 << 24;
const WARM_UP_RUNS: f64 = 25.0;

/// One test in one setup, with its rays.
struct GpuTrial<'a> {
    gpu: &'a Gpu,
    bvh: &'a Bvh,
    test: Test,
    options: u8,
    rays: Buffer<Vec4>,
}

impl<'a> GpuTrial<'a> {
    fn new(gpu: &'a Gpu, bvh: &'a Bvh, bounds: Bounds, test: Test, options: u8) -> Result<Self> {
        let rays: Vec<Vec4> = rays(bounds, options).as_flattened().iter().map(|vector| vector.extend(0.0)).collect();
        Ok(Self { gpu, bvh, test, options, rays: gpu.upload(&rays)? })
    }

    /// Returns the rays' tallies, and the seconds that the run took.
    async fn run(&self, count: usize) -> Result<(Buffer<[u32; 2]>, f64)> {
        self.run_on(self.bvh.trees.iter().map(|tree| tree.corners.clone()), count).await
    }

    /// Compiles the kernel, so that no timed run includes compiling.
    async fn compile(&self) -> Result<()> {
        let one_triangle = self.bvh.trees.iter().take(1).map(|tree| tree.corners.clone().truncated(3));
        self.run_on(one_triangle, WORKGROUP).await.map(drop)
    }

    async fn run_on(
        &self,
        soups: impl Iterator<Item = Buffer<Vertex>>,
        count: usize,
    ) -> Result<(Buffer<[u32; 2]>, f64)> {
        let gpu = self.gpu;
        let tallies = self.gpu.zeros::<[u32; 2]>(DISTINCT_RAYS)?;
        let names = [
            ("ATTRIBUTES", ATTRIBUTES),
            ("CULL", CULL),
            ("SEGMENT", SEGMENT),
            ("PRECOMPUTED", PRECOMPUTED),
            ("SHARED_ORIGIN", SHARED_ORIGIN),
        ];
        // SwiftShader takes seconds to compile the clearing of a large tile.
        let tile = if gpu.is_software() { 8 } else { WORKGROUP as u32 };
        let work = async {
            for corners in soups {
                let call = gpu.kernel(&TEST_ALL_PAIRS).constant("TEST", self.test as u32).constant("TILE", tile);
                (names.iter().fold(call, |call, (name, bit)| call.constant(name, (self.options & bit != 0).into())))
                    .uniform("ray_groups", &((count / WORKGROUP) as u32))
                    .bind("rays", &self.rays)
                    .bind("corners", &corners)
                    .bind("tallies", &tallies.clone().cast::<u32>())
                    .run(count * (corners.len() / 3).div_ceil(TRIANGLES_EACH))?;
            }
            Ok(())
        };
        let ((), seconds) = gpu.time(work).await?;
        Ok((tallies, seconds.max(1e-5)))
    }
}

/// Returns the number of rays in a run, the tests per second of each test and setup, and the tallies of each run.
pub async fn all(
    context: &Context<'_>,
    bvh: &Bvh,
    bounds: Bounds,
    params: &Params,
) -> Result<(usize, Vec<f64>, Vec<Vec<[u32; 2]>>)> {
    let gpu = context.gpu;
    let mut count = WORKGROUP;
    let warm_up = GpuTrial::new(gpu, bvh, bounds, Test::Moller, 0)?;
    warm_up.compile().await?;
    // The GPU is warmed up first, because an idle GPU's clock takes a while to rise.
    let mut busy = 0.0;
    while busy < WARM_UP_RUNS * params.seconds {
        context.job.progress("Warming up", 0.0)?;
        let seconds = warm_up.run(count).await?.1;
        busy += seconds.max(params.seconds / 4.0);
        count = if seconds < 0.7 * params.seconds { MAX_RAYS.min(2 * count) } else { count };
    }

    let mut rates = Vec::new();
    let mut all_tallies = Vec::new();
    for (test, (.., options)) in TESTS.into_iter().flat_map(|test| SETUPS.map(|setup| (test, setup))) {
        let trial = GpuTrial::new(gpu, bvh, bounds, test, options)?;
        let mut times = Vec::new();
        trial.compile().await?;
        for _ in 0..params.runs {
            context.job.progress("Racing", rates.len() as f64 / (TESTS.len() * SETUPS.len()) as f64)?;
            let (tallies, seconds) = trial.run(count).await?;
            all_tallies.push(gpu.read_range(&tallies, 0..CHECKED_RAYS).await?);
            times.push(seconds);
        }
        times.sort_by(f64::total_cmp);
        let rate = count as f64 * bvh.triangle_count() as f64 / times[times.len() / 2];
        if options == 0 {
            context.job.add_interim_result(names(test).1.to_owned(), format!("{} tests/s", per_second(rate)));
        }
        rates.push(rate);
    }
    Ok((count, rates, all_tallies))
}
