//! Sets a plan's scale from two clicks and the real distance between them.

use glam::{DVec2, DVec3};
use leptos::prelude::*;

use crate::data::settings::Spec;
use crate::data::{Length, Unit};
use crate::error::{Result, refuse};
use crate::scene::Section;
use crate::ui::app::{Change, app};

#[derive(Clone, PartialEq)]
pub struct Ruler {
    /// Of the plan's source.
    pub id: String,
    pub ends: Vec<DVec3>,
}

/// Takes a click at these CSS pixels as an end of the ruler, if one is wanted.
pub fn click(at: DVec2) {
    let Some(viewpoint) = app().stage.viewpoint() else { return };
    // Where the line of sight meets the plan, which lies at z = 0.
    let [near, far] = [0.5, 1.0].map(|depth| viewpoint.unproject(at * viewpoint.viewport.scale, depth));
    let point = near.lerp(far, near.z / (near.z - far.z));
    if let Some(ruler) = app().ruler.write().as_mut().filter(|_| point.is_finite()) {
        ruler.ends.truncate(ruler.ends.len() % 2);
        ruler.ends.push(point);
    }
}

impl Ruler {
    pub fn on(id: String) -> Self {
        Self { id, ends: Vec::new() }
    }

    /// `text` is the real length, in metres unless it names a unit.
    pub fn apply(&self, text: &str) -> Result<()> {
        let typed = Spec::length("").positive().parse(text)?;
        let with_unit = || Some(Length::parse(typed.as_str()?)?.in_unit(Unit::METRE));
        let metres = typed.as_f64().or_else(with_unit).unwrap_or_default();
        let metres_per_unit = match self.ends[..] {
            [from, to] if from != to => metres / from.distance(to),
            _ => refuse!("click two different points first"),
        };
        let is_image = app().reports.read_untracked().get(&self.id).is_some_and(|report| report.reads() == "image");
        app().edit(Change::Done, |scene| {
            let change = if is_image {
                let now = scene.source(&self.id).map(|source| source.recipe.options()).transpose()?;
                scene.camera.clear();
                ("pixel_size", (now.and_then(|options| options.pixel_size).unwrap_or(1.0) * metres_per_unit).into())
            } else {
                ("unit", Unit::measured(metres_per_unit).map(|unit| unit.to_string()).into())
            };
            scene.set_shown(&Section::Read(self.id.clone()), vec![change])
        })?;
        app().ruler.set(None);
        Ok(())
    }
}
