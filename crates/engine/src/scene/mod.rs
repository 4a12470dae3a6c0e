//! The scene: the single document that describes sources, layers and the view. The panel edits it, and links, scene
//! files, undo steps and scripts all hold one.
//!
//! Each module uses only the modules before it:
//!
//! 1. The model: `files` and `document`.
//! 2. Edits: `edit`, `history`, `rescale` and `replace`.
//! 3. Encodings: `read`, `write`, `schema` and `link`.
//! 4. Files that arrive: `download`, `ranges` and `adopt`.
//! 5. Files that leave: `credentials`, `manifest`, `strip`, `share` and `bundle`.

mod adopt;
pub mod bundle;
mod credentials;
mod document;
pub mod download;
mod edit;
mod files;
mod history;
pub mod link;
mod manifest;
#[cfg(test)]
mod manual;
pub mod ranges;
mod read;
mod replace;
mod rescale;
#[cfg(not(target_arch = "wasm32"))]
pub mod schema;
mod share;
#[cfg(test)]
mod share_tests;
mod strip;
#[cfg(test)]
mod tests;
mod write;

pub use adopt::{adopt_companion, adopt_dropped};
pub use document::{Layer, Scene, Source, VERSION};
pub use edit::Section;
pub use files::{FileRef, FilesByHash, OpenedSource, Origin, Place, SourceSpec, Store, companions_of};
pub use history::History;
pub use manifest::{Delivery, Manifest, ManifestEntry};
pub use rescale::{SourceFrames, unit_rescaling};
pub use share::{LinkCache, SharedScene};
