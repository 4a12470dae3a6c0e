//! Finds out whether the device ended a kernel's loops early, as `gpu/loops.wgsl` reports it.

use super::{Bind, Bindings, Buffer, Gpu};
use octant_data::error::{Error, Result};

#[derive(Clone)]
pub struct LoopWatch(Buffer<u32>);

impl LoopWatch {
    /// The number of loop iterations that an invocation can rely on, with a safety margin.
    pub const TURNS: usize = 40_000;

    pub fn new(gpu: &Gpu) -> Result<Self> {
        gpu.zeros(2).map(Self)
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::default().bind("cut_short", &self.0)
    }

    pub async fn were_truncated(&self, gpu: &Gpu) -> Result<bool> {
        Ok(gpu.read(&self.0).await?[0] != 0)
    }

    pub async fn require_complete(&self, gpu: &Gpu) -> Result<()> {
        if self.were_truncated(gpu).await? { Err(Self::refusal()) } else { Ok(()) }
    }

    pub fn refusal() -> Error {
        Error::other("this software GPU ends long loops early, and these inputs need longer ones; use a real GPU")
    }
}
