//! The description of a file format, which supplies a reader, a writer, or both.

use std::io::{Seek, Write};

use super::nrrd::NrrdStorage;
use super::{File, Folder, Options};
use octant_data::error::{Error, Result};
use octant_data::{Dataset, Frame, Kind, Points, Unit};

pub struct Reader {
    pub name: &'static str,
    /// The extensions are tried when no format recognises a file's content, so `read` must cope with a file that is
    /// truncated or of another format.
    pub extensions: &'static [&'static str],
    /// Whether the content is surely of this format, from the file and its first few thousand bytes.
    pub recognises: fn(&File, &[u8]) -> bool,
    pub read: fn(&mut ReadContext) -> Result<Dataset>,
    pub companions: fn(&File) -> Result<Vec<Companion>>,
}

pub struct ReadContext<'a> {
    /// The file, unpacked if it was gzipped, and transcoded to UTF-8 if it was UTF-16.
    pub file: &'a File,
    pub folder: &'a dyn Folder,
    pub options: &'a Options,
    /// What was guessed or left out.
    pub warnings: Vec<String>,
}

/// A file that belongs with the main file, under the name that the main file gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Companion {
    pub name: String,
    /// Whether the main file can be read without this companion, as a mesh can be read without its materials.
    pub is_optional: bool,
    pub role: Role,
}

/// What a companion is for, which decides the content that it must have.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// An MTL file.
    Materials,
    Texture,
    /// The picture of a ROS map.
    MapImage,
    /// A glTF buffer of this many bytes.
    Buffer {
        length: u64,
    },
    /// The values of a detached NRRD header.
    Samples(NrrdStorage),
    /// A LAS or LAZ file in a list of tiles.
    Tile,
    /// A `.prj` file.
    Projection,
    WorldFile,
    /// An `.aux.xml` file.
    GdalMetadata,
    /// A `.msk` file.
    Mask,
}

pub fn no_companions(_: &File) -> Result<Vec<Companion>> {
    Ok(Vec::new())
}

/// The points of a dataset that is being written.
pub fn points_of(dataset: &Dataset) -> Result<&Points> {
    dataset.points().ok_or_else(|| Error::input(format!("this format cannot hold a {}", dataset.kind().name())))
}

pub trait Sink: Write + Seek {}

impl<T: Write + Seek> Sink for T {}

pub struct Writer {
    pub name: &'static str,
    /// The first extension is the usual one.
    pub extensions: &'static [&'static str],
    /// The kinds that are written without conversion. Other kinds are first converted to one of these, where possible.
    pub kinds: &'static [Kind],
    pub holds: Capabilities,
    /// Returns warnings on what the format could not hold.
    pub write: fn(&Dataset, &mut dyn Sink) -> Result<Vec<String>>,
}

/// What a format can store. A dataset is adapted to these capabilities before the format's `write` is called.
pub struct Capabilities {
    /// Whether the format can mark points, lines or triangles as hidden. Otherwise hidden items are left out.
    pub hidden_items: bool,
    /// Whether the format stores arrays that do not belong to the points, such as the arrays of an octree's nodes.
    pub extras: bool,
    /// Whether the format stores attributes of text.
    pub text: bool,
    /// Whether the format stores materials in a separate MTL file.
    pub material_library: bool,
    /// The unit in which the heights of a file with this frame would be read. Heights are converted to this unit.
    pub height_unit: fn(&Frame) -> Option<Unit>,
}

impl Capabilities {
    /// Attributes, and a frame with both of its units.
    pub const USUAL: Self = Self {
        hidden_items: true,
        extras: false,
        text: true,
        material_library: false,
        height_unit: Frame::height_unit,
    };
    /// Attributes of numbers, and a frame with both of its units.
    pub const NO_TEXT: Self = Self { text: false, ..Self::USUAL };
    /// Coordinates with one unit along all axes.
    pub const ONE_UNIT: Self = Self { height_unit: Frame::length_unit, ..Self::USUAL };
    /// Coordinates with one unit along all axes, and no attributes.
    pub const BARE_GEOMETRY: Self = Self { hidden_items: false, ..Self::ONE_UNIT };
}
