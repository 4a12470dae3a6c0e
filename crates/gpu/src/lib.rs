//! The device, and everything needed to run a kernel on it without touching a bind group.
//!
//! ```text
//! gpu.kernel(&shaders::gpu::scan::SCAN_BLOCKS).uniform("span", &span).bind("values", &values).run(count)?;
//! ```
//!
//! Commands are queued in order, and are submitted when a result is read or awaited. Errors are reported at that point
//! too.

#[cfg(target_arch = "wasm32")]
mod ahead;
mod bindings;
mod buffer;
mod compact;
mod device;
mod draw;
mod drawing;
pub mod entry;
mod faults;
mod gauge;
mod job;
mod kernel;
pub mod layout;
mod loops;
mod pending;
mod pipelines;
#[cfg(target_arch = "wasm32")]
mod polling;
mod pool;
// Cargo runs no tests of a build script.
#[cfg(test)]
#[path = "../build/portability.rs"]
mod portability;
mod profiler;
mod queue;
mod readback;
mod recipe;
mod reduce;
mod rewrite;
mod scan;
mod sort;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
#[cfg(test)]
mod tests;
mod texture;
mod timing;

/// Every entry point under `shaders/`, listed by the build script.
pub mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

pub use bindings::{Bind, Bindings};
pub use buffer::Buffer;
pub use compact::NONE;
pub use device::{Gpu, Limits};
pub use draw::Canvas;
pub use drawing::{DrawCost, Drawing};
pub use job::{Job, Pacer, Slicer};
pub use kernel::Call;
pub use layout::shader_struct;
pub use loops::LoopWatch;
pub use recipe::{DrawMode, Recipe, Target};
pub use reduce::{Extremes, MISSING, Strided};
pub use rewrite::Rewrite;
pub use sort::WideKeys;
pub use texture::Texture;
