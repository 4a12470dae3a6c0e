//! The description of each shader entry point that the build script generates.

pub struct Entry {
    pub label: &'static str,
    pub source: &'static Source,
    pub name: &'static str,
    pub stage: Stage,
    /// The resources that this entry point uses.
    pub slots: &'static [Slot],
    /// The shader's `override` constants that this entry point does not use.
    pub unused_overrides: &'static [&'static str],
}

/// WGSL with its imports resolved.
pub struct Source {
    pub plain: &'static str,
    /// A faster variant with the same results that uses subgroup operations, if the shader has such a variant.
    pub with_subgroups: Option<&'static str>,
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
    /// A float texture that is read with `textureLoad` only.
    Texture(wgpu::TextureViewDimension),
    /// A 3D texture that a kernel writes.
    Target(wgpu::TextureFormat),
}
