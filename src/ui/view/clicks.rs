//! Sets a layer's two points by clicks on the data.

use glam::{DVec2, DVec3};
use leptos::prelude::*;
use serde_json::{Value, json};

use super::handles::{rounded, selected_guide};
use crate::scene::Section;
use crate::ui::app::{Change, app};
use crate::ui::runner::spawn;

/// Takes a click at these CSS pixels, if the selected layer wants one. A third click begins again.
pub fn click(at: DVec2) {
    let (Some(([first, second], _)), Some(id)) = (untrack(selected_guide).clicks, app().selected.get_untracked())
    else {
        return;
    };
    spawn(async move {
        let (app, section) = (app(), Section::Params(id));
        let (Some(picked), Some(viewpoint)) = (app.stage.pick(at).await?, app.stage.viewpoint()) else { return Ok(()) };
        // Digits past these are the GPU's rounding.
        let point =
            json!(DVec3::map(picked.position, |part| rounded(part, 5e-6 * viewpoint.bounds.size().max_element())));
        app.edit(Change::Done, |scene| {
            let is_set = |key| scene.settings(&section).is_some_and(|settings| settings.contains_key(key));
            let changes = match is_set(first) && !is_set(second) {
                _ if first == second => vec![(first.to_owned(), point)],
                true => vec![(second.to_owned(), point)],
                false => vec![(first.to_owned(), point), (second.to_owned(), Value::Null)],
            };
            scene.set(&section, changes)
        })
    });
}
