//! The canvas, and what the user does on it.

mod handles;
mod navigate;
mod ruler;
mod stage;

pub use handles::handles;
pub use navigate::{StandardView, canvas, look};
pub use ruler::Ruler;
pub use stage::Stage;
