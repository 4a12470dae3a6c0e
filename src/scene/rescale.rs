//! Keeps what was placed on an image where it is when the size of the image's pixels changes.

use glam::DVec3;

use super::Scene;
use crate::data::Rescaling;
use crate::error::Result;

impl Scene {
    pub(super) fn pixel_size(&self, id: &str) -> Option<f64> {
        self.source(id)?.recipe.options().ok()?.pixel_size
    }

    /// `before` is the pixel size that the source had. Lengths that were set before it had one are in pixels, and scale
    /// with the image. Those that were set since are in metres, and stay.
    pub(super) fn follow_pixel_size(&mut self, id: &str, before: Option<f64>) -> Result<()> {
        let now = self.pixel_size(id);
        let factor = now.unwrap_or(1.0) / before.unwrap_or(1.0);
        let lengths = if before.is_some() && now.is_some() { 1.0 } else { factor };
        let rescaling = Rescaling { coordinates: DVec3::new(factor, factor, 1.0), lengths, shape: None };
        let placed_on_it =
            self.layers.iter_mut().filter(|layer| layer.inputs.first().is_some_and(|(_, from)| from == id));
        for layer in placed_on_it.filter(|_| now != before) {
            layer.params = rescaling.apply(&(layer.analysis.specs)(), &layer.params)?;
        }
        Ok(())
    }
}
