//! The pool that dropped buffers return to, because allocating costs more than most kernels.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Spare buffers may take this many bytes, or half as much again as the peak use if that is larger, so that repeated
/// work allocates nothing. Not all of its buffers are in use at once, so together they exceed the peak.
pub const SPARE_BYTES: u64 = 1 << 30;
/// The limit on a modest GPU, whatever the peak use. iOS ends a tab at about 1.5 GB, GPU buffers included.
pub const MODEST_SPARE_BYTES: u64 = 128 << 20;

pub struct Allocation {
    pub raw: wgpu::Buffer,
    pub pool: Rc<RefCell<Pool>>,
    pub generation: u32,
}

#[derive(Default)]
pub struct Pool {
    pub spare: Vec<wgpu::Buffer>,
    /// Buffers that have left the pool. Recorded commands may still refer to them, so they are destroyed after the next
    /// submission.
    pub retired: Vec<wgpu::Buffer>,
    pub spare_volumes: Vec<wgpu::Texture>,
    pub retired_textures: Vec<wgpu::Texture>,
    pub generation: u32,
    pub used_bytes: u64,
    /// The peak of `used_bytes` since the last trim.
    pub peak_bytes: u64,
    pub recent_peak_bytes: u64,
    pub is_modest: Rc<Cell<bool>>,
}

impl Pool {
    fn max_spare_bytes(&self) -> u64 {
        if self.is_modest.get() { MODEST_SPARE_BYTES } else { (self.peak_bytes / 2 * 3).max(SPARE_BYTES) }
    }

    pub(super) fn destroy_retired(&mut self) {
        self.retired.drain(..).for_each(|buffer| buffer.destroy());
        self.retired_textures.drain(..).for_each(|texture| texture.destroy());
    }

    /// Stops the reuse of every buffer made so far, because any of them may be invalid after an error.
    pub(super) fn invalidate(&mut self) {
        self.generation += 1;
        self.retire_spares();
    }

    pub fn retire_spares(&mut self) {
        self.retired.append(&mut self.spare);
        self.retired_textures.append(&mut self.spare_volumes);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let pool = &mut *self.pool.borrow_mut();
        pool.used_bytes -= self.raw.size();
        let is_kept = self.generation == pool.generation && self.raw.size() <= pool.max_spare_bytes();
        if is_kept { &mut pool.spare } else { &mut pool.retired }.push(self.raw.clone());
        while pool.spare.iter().map(wgpu::Buffer::size).sum::<u64>() > pool.max_spare_bytes() {
            pool.retired.push(pool.spare.remove(0));
        }
    }
}
