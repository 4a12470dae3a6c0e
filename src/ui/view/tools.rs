//! The selected layer's editor: its tools, what a click does with them, and what it says of the place under the pointer.

use std::rc::Rc;

use glam::{DVec2, DVec3};
use leptos::prelude::*;

use super::navigate::hold_camera;
use crate::analysis::{Editor, Guide, Pointer, Tool};
use crate::error::Result;
use crate::render::Viewpoint;
use crate::scene::Section;
use crate::ui::app::{Change, app};
use crate::ui::report::effective;
use crate::ui::runner::spawn;

/// A plane that is seen more nearly edge on than this cannot be pointed at.
const GRAZING: f64 = 0.05;

/// What is in the user's hand. It is put down when another layer is selected.
#[derive(Clone, Default, PartialEq)]
pub struct Hand {
    layer: Option<String>,
    tool: Option<Tool>,
    stroke: Vec<DVec3>,
}

/// Of the selected layer, if that is visible.
pub fn editor() -> Option<(String, Rc<dyn Editor>)> {
    let (app, id) = (app(), app().selected.get()?);
    app.reports.track();
    let editor = app.runner.evaluation.borrow().computed(&id)?.outcome.editor.clone()?;
    (!app.scene.read().display(&id)?.contains_key("visible")).then_some((id, editor))
}

fn hand() -> Hand {
    let layer = app().selected.get();
    Some(app().hand.get()).filter(|hand| hand.layer == layer).unwrap_or(Hand { layer, ..Hand::default() })
}

pub fn tool() -> Option<Tool> {
    let tools = editor()?.1.tools();
    hand().tool.filter(|tool| tools.contains(tool)).or(tools.first().copied())
}

/// It also ends the shape that is being drawn.
pub fn take(tool: Option<Tool>) {
    app().hand.set(Hand { layer: app().selected.get_untracked(), tool, stroke: Vec::new() });
}

pub fn guide() -> Option<Guide> {
    let ((id, editor), stroke) = (editor()?, hand().stroke);
    let mut guide = editor.guide(&effective(&app().scene.read(), &app().reports.read(), &Section::Params(id)), tool()?);
    guide.marks.extend(&stroke);
    guide.outlines.push(stroke);
    Some(guide)
}

/// What follows the pointer: the explanation of its place, or the next edge of the shape that is being drawn.
pub fn following() -> Guide {
    let Some(picked) = app().picked.get().filter(|_| editor().is_some()) else { return Guide::default() };
    match hand().stroke.last() {
        Some(last) => Guide { outlines: vec![vec![*last, picked.position]], ..Guide::default() },
        None => app().explanation.get(),
    }
}

pub async fn explain(at: Option<DVec3>) -> Result<Guide> {
    match untrack(editor).zip(at) {
        Some(((_, editor), at)) => editor.explain(&app().runner.engine()?.gpu, at).await,
        None => Ok(Guide::default()),
    }
}

/// Where the line of sight through a device pixel meets a plane; or, if it does not, at the depth of `through`.
pub fn on_plane(viewpoint: &Viewpoint, pixel: DVec2, through: DVec3, normal: DVec3) -> DVec3 {
    let [near, far] = [0.5, 1.0].map(|depth| viewpoint.unproject(pixel, depth));
    let met = near.lerp(far, (through - near).dot(normal) / (far - near).dot(normal));
    match ((far - near) * viewpoint.stretch).normalize().dot(normal).abs() > GRAZING && viewpoint.project(met).is_some()
    {
        true => met,
        false => viewpoint.unproject(pixel, viewpoint.depth(through)),
    }
}

pub fn pointer(viewpoint: &Viewpoint, at: DVec3, is_free: bool) -> Pointer {
    let pixel = viewpoint.pixel_size(viewpoint.depth(at)) * viewpoint.viewport.scale / viewpoint.stretch.x;
    Pointer { at, pixel, towards_camera: viewpoint.basis().z_axis, is_free }
}

/// Takes a click at these CSS pixels, if the selected layer has an editor.
pub fn click(at: DVec2, is_free: bool) {
    let (Some((id, editor)), Some(tool), Some(viewpoint)) = (untrack(editor), untrack(tool), app().stage.viewpoint())
    else {
        return;
    };
    spawn(async move {
        let (app, section, up) = (app(), Section::Params(id), if viewpoint.y_up { DVec3::Y } else { DVec3::Z });
        // A pick would be drawn to what is near, and a plan needs none.
        let picked = if viewpoint.is_2d { None } else { app.stage.pick(at).await? };
        let floor = || on_plane(&viewpoint, at * viewpoint.viewport.scale, viewpoint.bounds.min, up);
        let pointer = pointer(&viewpoint, picked.map_or_else(floor, |picked| picked.position), is_free);
        let (mut hand, settings) =
            (untrack(hand), effective(&app.scene.read_untracked(), &app.reports.read_untracked(), &section));
        let changes = editor.click(&settings, tool, &mut hand.stroke, pointer);
        app.hand.set(hand);
        if !changes.is_empty() {
            hold_camera();
        }
        app.edit(Change::Done, |scene| scene.set_shown(&section, changes))
    });
}

/// Puts the layer that the editor offers next in the selected one's place.
pub fn carry_on() {
    let Some((id, (_, analysis, changes))) = untrack(editor).and_then(|(id, editor)| Some((id, editor.sequel()?)))
    else {
        return;
    };
    let next = app().edit(Change::Done, |scene| {
        let next = scene.carry_on(&id, analysis)?;
        scene.remove(&id);
        scene.set_shown(&Section::Params(next.clone()), changes).map(|()| next)
    });
    app().selected.set(app().attempt(next));
}
