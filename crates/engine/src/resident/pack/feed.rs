//! The interface through which the GPU side asks a source for portions of its data.

use std::ops::Range;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use octant_data::Dataset;
use octant_data::error::{Error, Result};
use octant_gpu::Buffer;

pub const ITEMS_PER_PORTION: usize = 1 << 19;

/// Returns a channel's values at a range of a field's points, laid out as in a `Column` and in the channel's scale.
pub type FieldValues = dyn Fn(usize, Range<usize>) -> Result<Buffer<f32>>;

/// Where a resident source gets its data.
pub trait Feed: std::any::Any {
    fn portion(&self, portion: Portion) -> LocalBoxFuture<'_, Result<Vec<u8>>>;

    /// How many portions it pays to ask for at one time.
    fn portions_at_once(&self) -> usize {
        1
    }

    /// The dataset in full precision, with every array.
    fn whole(&self) -> LocalBoxFuture<'_, Result<Rc<Dataset>>>;

    /// The values of a field that was computed on the GPU, and so has no portions to upload.
    fn on_gpu(&self) -> Option<&FieldValues> {
        None
    }
}

#[derive(Serialize, Deserialize)]
pub enum Portion {
    /// Texels of a channel, divided by `scale`.
    Texels {
        channel: usize,
        scale: f64,
        points: Range<usize>,
    },
    Vertices {
        part: usize,
        vertices: Range<usize>,
    },
    Indices {
        part: usize,
        indices: Range<usize>,
    },
    Values {
        quantity: usize,
        part: usize,
        vertices: Range<usize>,
    },
    /// An `ExactValue` for each of these vertices, whose indices must be ascending.
    ExactValues {
        quantity: usize,
        part: usize,
        vertices: Vec<u32>,
    },
    TextureCorners {
        part: usize,
        vertices: Range<usize>,
    },
    /// A range of an image's texels, with the mipmap levels laid end to end.
    Mipmaps {
        image: SizedImage,
        texels: Range<usize>,
    },
}

impl Portion {
    /// For a cloud in parts of `capacity` points, the rows whose vertices or values the portion holds.
    pub fn rows(&self, capacity: usize) -> Option<Range<usize>> {
        let (Portion::Vertices { part, vertices } | Portion::Values { part, vertices, .. }) = self else { return None };
        Some(part * capacity + vertices.start..part * capacity + vertices.end)
    }
}

/// An image at the size of its largest mipmap level.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SizedImage {
    pub number: usize,
    pub size: UVec2,
}

/// The error for a request that no longer matches the source.
pub(super) fn out_of_step() -> Error {
    Error::input("the file changed while it was open")
}
