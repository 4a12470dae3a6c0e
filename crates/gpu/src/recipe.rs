//! Everything that determines a pipeline, and its form as one line of text.
//!
//! The line is the pipeline's label, so a run of the page can record which pipelines it needed, and a later run can
//! compile those ahead.

use std::fmt;

use super::entry::Entry;
use super::rewrite::Rewrite;

/// Values for a shader's `override` constants. Each combination is its own pipeline.
pub type Constants = Vec<(&'static str, u32)>;

/// The render target of a draw call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    pub format: wgpu::TextureFormat,
    pub samples: u32,
    pub mode: DrawMode,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DrawMode {
    Triangles,
    /// Each vertex is one pixel.
    Dots,
    /// Triangles that are blended over the image with no depth test.
    Overlay,
    /// Triangles that are blended over the image, but hidden by nearer surfaces.
    Translucent,
}

impl Target {
    /// The format of the depth buffer. Depth is reversed, so 1 is nearest.
    pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
}

const DRAW_MODES: [(DrawMode, &str); 4] = [
    (DrawMode::Triangles, "triangles"),
    (DrawMode::Dots, "dots"),
    (DrawMode::Overlay, "overlay"),
    (DrawMode::Translucent, "translucent"),
];

#[derive(Clone)]
pub enum Recipe {
    /// Written as the entry point, each constant as `NAME=1`, and a rewrite's variant as `#4`.
    Compute { entry: &'static Entry, constants: Constants, rewrite: Option<Rewrite> },
    /// Written as the two entry points and the mode. The format and the samples are left out, since they belong to the
    /// screen.
    Render { stages: [&'static Entry; 2], target: Target },
}

impl Recipe {
    /// Reads a label. `screen` gives the format and the samples of a draw, and `rewrite` turns a variant into its
    /// rewrite. Returns `None` if the label names no entry point of this build.
    pub fn parse(label: &'static str, screen: Target, rewrite: fn(u32) -> Rewrite) -> Option<Self> {
        let named = |label: &str| super::shaders::ENTRIES.iter().copied().find(|entry| entry.label == label);
        let mut words = label.split(' ').peekable();
        let entry = named(words.next()?)?;
        if let Some(fragment) = words.next_if(|word| word.contains(':')) {
            let name = words.next()?;
            let (mode, _) = DRAW_MODES.into_iter().find(|(_, known)| *known == name)?;
            return Some(Recipe::Render { stages: [entry, named(fragment)?], target: Target { mode, ..screen } });
        }
        let mut constants = Constants::new();
        let mut variant = None;
        for word in words {
            match word.split_once('=') {
                Some((name, value)) => constants.push((name, value.parse().ok()?)),
                None => variant = Some(word.strip_prefix('#')?.parse().ok()?),
            }
        }
        Some(Recipe::Compute { entry, constants, rewrite: variant.map(rewrite) })
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Recipe::Compute { entry, constants, rewrite } => {
                out.write_str(entry.label)?;
                constants.iter().try_for_each(|(name, value)| write!(out, " {name}={value}"))?;
                rewrite.iter().try_for_each(|rewrite| write!(out, " #{}", rewrite.variant))
            }
            Recipe::Render { stages: [vertex, fragment], target } => {
                let mode = DRAW_MODES.into_iter().find(|(mode, _)| *mode == target.mode).map_or("", |(_, name)| name);
                write!(out, "{} {} {mode}", vertex.label, fragment.label)
            }
        }
    }
}
