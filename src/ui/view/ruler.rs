//! Sets an image's scale from two clicks and the real distance between them.

use glam::{DVec2, DVec3};
use leptos::prelude::*;

use crate::data::settings::{Declared, Spec, Type};
use crate::error::{Result, refuse};
use crate::io::Options;
use crate::scene::Section;
use crate::ui::app::{Change, app};

#[derive(Clone, PartialEq)]
pub struct Ruler {
    /// Of the image.
    pub id: String,
    pub ends: Vec<DVec3>,
}

/// Takes a click at these CSS pixels as an end of the ruler, if one is wanted.
pub fn click(at: DVec2) {
    let Some(viewpoint) = app().stage.viewpoint() else { return };
    // Where the line of sight meets the image, which lies at z = 0.
    let [near, far] = [0.5, 1.0].map(|depth| viewpoint.unproject(at * viewpoint.viewport.scale, depth));
    let point = near.lerp(far, near.z / (near.z - far.z));
    if let Some(ruler) = app().ruler.write().as_mut().filter(|_| point.is_finite()) {
        ruler.ends.truncate(ruler.ends.len() % 2);
        ruler.ends.push(point);
    }
}

impl Ruler {
    pub fn apply(&self, metres: &str) -> Result<()> {
        let metres = Spec::new("", Type::Number).positive().parse(metres)?.as_f64().unwrap_or_default();
        let length = match self.ends[..] {
            [from, to] if from != to => from.distance(to),
            _ => refuse!("click two different points first"),
        };
        let section = Section::Read(self.id.clone());
        app().edit(Change::Done, |scene| {
            let now = Options::read(&scene.settings(&section).cloned().unwrap_or_default())?.pixel_size.unwrap_or(1.0);
            scene.camera.clear();
            scene.set(&section, [("pixel_size".to_owned(), (now * metres / length).into())])
        })?;
        app().ruler.set(None);
        Ok(())
    }
}
