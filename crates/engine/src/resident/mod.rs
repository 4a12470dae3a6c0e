//! Datasets as they live on the GPU. Analyses write them, and the renderer draws the same buffers.

mod amend;
mod attribute;
mod cache;
mod cached;
mod cell_field;
mod column;
mod dataset;
mod deferred;
mod discs;
mod download;
mod field;
mod from_host;
mod geometry;
mod intermediates;
mod lineage;
mod locator;
mod pack;
mod part_uploader;
mod rescale;
mod saved_array;
mod shape;
mod slot;
mod textures;
mod tubes;
mod upload;

pub use attribute::Attribute;
pub use column::Column;
pub use dataset::Resident;
pub use deferred::Deferred;
pub use discs::{Disc, Discs};
pub use field::{ResidentField, Samples};
pub use geometry::{Geometry, Lineage};
pub use intermediates::Intermediates;
pub use locator::Locator;
pub use pack::{
    Body, ExactValue, Feed, FieldValues, ITEMS_PER_PORTION, KeptPieces, MATERIAL_COLOUR, Meaning, NO_DATA, Outline,
    Packer, PieceSurvey, Portion, Precision, Presentation, Roles, ScanAids, SourceSurvey, SurveyTask, pieces_of,
};
pub use rescale::Restorer;
pub use saved_array::{RowOwner, SavedArray};
pub use shape::{Glyphs, ParticleTiming, Shape, Tubes};
pub use textures::ResidentTextures;
