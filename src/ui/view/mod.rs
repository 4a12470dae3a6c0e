//! The canvas, and what the user does on it.

mod clicks;
mod handles;
mod navigate;
mod ruler;
mod stage;
pub mod tools;

pub use handles::{handles, selected_guide};
pub use navigate::{StandardView, canvas, hold_camera, look};
pub use ruler::Ruler;
pub use stage::Stage;
