//! The error for work that cannot be done tile by tile.

use octant_data::error::{Error, ErrorKind};

const CAUSE: &str = "needs the whole scan in memory";

/// Its kind is `OutOfMemory`, since more memory is one way out. `remedy` names another.
pub fn needs_whole_scan(work: &str, remedy: &str) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("{work} {CAUSE}; {remedy}"))
}

/// Whether the error is from [`needs_whole_scan`], and not from a GPU that is too small for a tile.
pub fn is_not_local(error: &Error) -> bool {
    error.kind == ErrorKind::OutOfMemory && error.message.contains(CAUSE)
}
