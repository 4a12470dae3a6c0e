//! Decides which results of earlier scenes stay in the session's cache, so that undo and redo show them at once.

use std::collections::VecDeque;

use octant_gpu::Gpu;

const MAX_SCENES: usize = 8;
/// Earlier results are kept only while the buffers in use take less than this, for each size of GPU.
const MAX_USED_BYTES: [u64; 3] = [128 << 20, 256 << 20, 2 << 30];

/// The scenes that were evaluated last, the oldest first.
#[derive(Default)]
pub struct UndoCache(VecDeque<EvaluatedScene>);

struct EvaluatedScene {
    keys: Vec<u64>,
    source_keys: Vec<u64>,
}

impl UndoCache {
    pub fn add_scene(&mut self, keys: Vec<u64>, source_keys: Vec<u64>) {
        self.0.retain(|scene| scene.keys != keys);
        self.0.push_back(EvaluatedScene { keys, source_keys });
        if self.0.len() > MAX_SCENES {
            self.0.pop_front();
        }
    }

    /// Forgets the scenes that had any other source. A result keeps its source alive, and a user who removes a source
    /// expects its memory back.
    pub fn keep_scenes_within(&mut self, source_keys: &[u64]) {
        self.0.retain(|scene| scene.source_keys.iter().all(|key| source_keys.contains(key)));
    }

    pub fn holds(&self, key: u64) -> bool {
        self.0.iter().any(|scene| scene.keys.contains(&key))
    }

    /// Forgets the oldest scene if the GPU is short of room, and returns whether it did.
    pub fn make_room(&mut self, gpu: &Gpu) -> bool {
        gpu.used_bytes() > gpu.sized(MAX_USED_BYTES) && self.0.pop_front().is_some()
    }
}
