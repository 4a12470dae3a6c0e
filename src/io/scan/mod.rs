//! Placeholder.

use super::format::{Reader, Writer};

pub const READERS: &[Reader] = &[];
pub const WRITERS: &[Writer] = &[];
