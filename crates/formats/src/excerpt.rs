//! The parts of files that may be shared. The readers describe these parts, and `sharing` decides what is sent.

use crate::File;

/// A copy of a file with only the part that is used.
#[derive(Clone)]
pub struct Excerpt {
    pub file: File,
    /// A description of the excerpt, for the list of what is sent.
    pub contents: String,
}

impl Excerpt {
    pub fn new(bytes: Vec<u8>, contents: impl Into<String>) -> Self {
        Self { file: File::from_bytes("", bytes), contents: contents.into() }
    }
}

/// Where a file holds the values that a header asks for.
pub struct DataExtent {
    /// How many bytes come before the values.
    pub skipped: u64,
    /// Where the values end.
    pub end: u64,
    /// Whether the bytes are used without decoding. Any file can be read as raw bytes, whereas few files decode as
    /// text, hex or gzip.
    pub is_raw: bool,
}
