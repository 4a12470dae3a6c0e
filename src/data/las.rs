//! What a LAS file says beside its points, carried along so that saving as LAS or LAZ gives it back.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LasMetadata {
    /// The file's header as it was. Its counts, sizes and bounds may no longer hold.
    #[serde(with = "super::bulk")]
    pub header: Vec<u8>,
    /// Those that do not depend on how the points are stored.
    pub records: Vec<LasRecord>,
}

/// A variable-length record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LasRecord {
    /// It stood after the points.
    pub is_extended: bool,
    /// Its own header, then its content.
    #[serde(with = "super::bulk")]
    pub bytes: Vec<u8>,
}
