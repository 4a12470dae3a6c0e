//! The commands that are recorded but not yet submitted, and their uniforms.

pub const UNIFORM_BYTES: usize = 1 << 18;
pub const UNIFORM_ALIGNMENT: usize = 256;
/// Commands that are recorded but not yet sent, and the uniforms that they read.
pub struct Pending {
    /// Consecutive kernels share a pass, since a pass costs the host more than a dispatch.
    pub pass: Option<wgpu::ComputePass<'static>>,
    pub encoder: Option<wgpu::CommandEncoder>,
    pub kernels_since_wait: u32,
    /// How many batches of commands and writes have been sent, and how many of those are known to be done.
    pub sent: u64,
    pub done: u64,
    pub uniforms: Vec<u8>,
    pub uniform_buffer: wgpu::Buffer,
}

impl Pending {
    pub fn new(device: &wgpu::Device) -> Self {
        let uniform_buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("uniforms"),
            size: UNIFORM_BYTES as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self {
            pass: None,
            encoder: None,
            kernels_since_wait: 0,
            sent: 0,
            done: 0,
            uniforms: Vec::new(),
            uniform_buffer,
        }
    }

    /// Appends a uniform's bytes, and returns their offset in the next submission's uniforms.
    pub(super) fn add_uniform(&mut self, bytes: &[u8]) -> u64 {
        let offset = self.uniforms.len();
        self.uniforms.extend_from_slice(bytes);
        self.uniforms.resize(offset + padded(bytes), 0);
        offset as u64
    }
}

pub fn padded(uniform: &[u8]) -> usize {
    uniform.len().next_multiple_of(UNIFORM_ALIGNMENT)
}
