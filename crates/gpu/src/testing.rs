//! Test helpers that open a GPU device at default or tiny limits.

use super::{Gpu, Limits};

/// Limits so small that ordinary test data crosses every boundary between bindings, dispatch rows and texture layers.
pub const TINY: Limits = Limits {
    binding_bytes: 32 << 10,
    workgroups_per_dimension: 7,
    texture_2d: 256,
    texture_3d: 32,
    texture_bytes: 16 << 10,
    draw_cost: 1 << 18,
    subgroups: true,
};

pub fn open(limits: Limits) -> Gpu {
    pollster::block_on(Gpu::open(&Gpu::instance(), limits))
        .expect("tests need a GPU; scripts/test fetches a software one")
}

pub fn on(limits: Limits, test: impl AsyncFn(Gpu)) {
    let gpu = open(limits);
    pollster::block_on(test(gpu.clone()));
    pollster::block_on(gpu.finish()).unwrap();
}

/// Runs a test at WebGPU's default limits and again at the tiny limits, with subgroups where the device has them.
pub fn on_both(test: impl AsyncFn(Gpu)) {
    on(Limits::DEFAULT, &test);
    on(TINY, &test);
}
