//! Draws resident datasets, straight from the buffers that the compute kernels wrote. The renderer knows no analysis.

mod axes;
mod camera;
mod chart;
mod classes;
mod cloud;
pub mod colour;
mod colouring;
mod display;
mod drawable;
mod histogram;
mod labels;
mod legend;
mod legend_overlay;
mod overlay;
mod paint;
mod pick;
mod picture;
mod shapes;
mod steps;
#[cfg(test)]
mod texture_tests;
mod translucency;
mod value_range;

pub use camera::{Camera, Viewpoint, Viewport};
pub use classes::{class_names, name as class_name};
pub use cloud::Detail;
pub use colour::{ColourMap, Theme, category_colour};
pub use display::{Display, ViewOptions};
pub use drawable::{Drawable, Item};
pub use histogram::classes as occurring_classes;
pub use legend::{Key, Legend};
pub use overlay::Coverage;
pub use pick::Picked;
pub use picture::{Picture, Renderer};
