//! What the build script records of each entry point.

pub struct Entry {
    pub label: &'static str,
    /// WGSL with its imports resolved.
    pub source: &'static str,
    pub name: &'static str,
    pub stage: Stage,
    /// The resources that this entry point uses.
    pub slots: &'static [Slot],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Compute { workgroup: u32 },
    Vertex,
    Fragment,
}

pub struct Slot {
    pub name: &'static str,
    pub group: u32,
    pub binding: u32,
    pub kind: SlotKind,
}

#[derive(Clone, Copy)]
pub enum SlotKind {
    Uniform {
        size: usize,
    },
    Storage {
        stride: usize,
        writable: bool,
    },
    /// Of floats, read with `textureLoad` only.
    Texture(wgpu::TextureViewDimension),
}
