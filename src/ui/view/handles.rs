//! The selected layer's guide: outlines, and handles to drag. They are elements, so they take focus and keys too.

use glam::{DMat3, DVec2, DVec3};
use leptos::prelude::*;
use serde_json::{Value, json};
use web_sys::{KeyboardEvent, PointerEvent};

use super::navigate::{arrow, capture, hold_camera, position};
use super::tools;
use crate::analysis::{Guide, Handle, Motion};
use crate::data::settings::Settings;
use crate::data::{Bounds, short};
use crate::render::Viewpoint;
use crate::scene::Section;
use crate::ui::app::{Change, app};
use crate::ui::report::effective;

const PIXELS_PER_KEY: f64 = 8.0;
const PIXELS_FROM_THE_EDGE: f64 = 14.0;
/// A direction within about three degrees of an axis snaps to it.
const SNAP: f64 = 0.9986;

/// A handle as it was when it was taken hold of.
#[derive(Clone)]
struct Grip {
    section: Section,
    handle: Handle,
    settings: Settings,
    viewpoint: Viewpoint,
    pointer: DVec2,
}

impl Grip {
    fn take(handle: Handle, pointer: DVec2) -> Option<Self> {
        let app = app();
        let section = Section::Params(app.selected.get_untracked()?);
        let settings = effective(&app.scene.read_untracked(), &app.reports.read_untracked(), &section);
        // The view would otherwise fit itself to what is left, and move under the pointer.
        let is_covering =
            matches!(&section, Section::Params(id) if app.scene.read_untracked().layer(id)?.analysis.covers_input);
        if is_covering || matches!(handle.motion, Motion::Edit { .. }) {
            hold_camera();
        }
        Some(Self { section, handle, settings, viewpoint: app.stage.viewpoint()?, pointer })
    }

    fn drag_to(&self, pointer: DVec2, is_free: bool, change: Change) {
        let changes = self.changes((pointer - self.pointer) * self.viewpoint.viewport.scale, is_free);
        // A radius or a direction that is dragged through zero is refused, and stays as it was.
        app().edit(change, |scene| scene.set_shown(&self.section, changes)).ok();
    }

    fn changes(&self, pixels: DVec2, is_free: bool) -> Vec<(&'static str, Value)> {
        let (viewpoint, at) = (&self.viewpoint, self.handle.at);
        let (basis, pixel) = (viewpoint.basis(), viewpoint.pixel_size(viewpoint.depth(at)));
        let on_screen = basis * DVec3::new(pixels.x, -pixels.y, 0.0) * pixel;
        let (shift, grain) = (on_screen / viewpoint.stretch, pixel / viewpoint.stretch);
        let point = |key: &str| serde_json::from_value::<DVec3>(self.settings.get(key)?.clone()).ok();
        let along = |axis: DVec3| {
            // Seen end on, it follows the pointer up and down instead.
            let (way, length) = (axis * viewpoint.stretch).normalize_and_length();
            let seen = way.reject_from_normalized(basis.z_axis);
            on_screen.dot(if seen.length() > 0.2 { seen / seen.length_squared() } else { basis.y_axis }) / length
        };
        let shifted = |key: &'static str, shift: DVec3| {
            let point = point(key)?;
            // What has not moved keeps its digits: a plane may lie exactly in a flat field.
            let tidy = |axis: usize| {
                if shift[axis].abs() < 1e-6 * grain[axis] {
                    point[axis]
                } else {
                    rounded(point[axis] + shift[axis], grain[axis])
                }
            };
            let moved = DVec3::from([0, 1, 2].map(tidy));
            let bounds =
                self.settings.get("$bounds").and_then(|bounds| serde_json::from_value::<Bounds>(bounds.clone()).ok());
            Some((key, json!(bounds.map_or(moved, |bounds| moved.clamp(bounds.min, bounds.max)))))
        };
        match self.handle.motion {
            Motion::Move(keys) => keys.iter().filter_map(|key| shifted(key, shift)).collect(),
            Motion::Slide(key, axis) => shifted(key, along(axis) * axis).into_iter().collect(),
            Motion::Item { key, index, logarithmic } => {
                let (mut list, to) = (self.settings.get(key).cloned().unwrap_or_default(), at + shift);
                for (axis, part) in list.get_mut(index).and_then(Value::as_array_mut).into_iter().flatten().enumerate()
                {
                    let number = if logarithmic[axis] { 10f64.powf(to[axis]) } else { to[axis] };
                    *part = rounded(number, grain[axis] * if logarithmic[axis] { number } else { 1.0 }).into();
                }
                vec![(key, list)]
            }
            Motion::Edit { grip, normal, .. } => {
                let to = tools::on_plane(viewpoint, viewpoint.project(at).unwrap_or_default() + pixels, at, normal);
                let pointer = tools::pointer(viewpoint, to, is_free);
                untrack(tools::editor).map_or(Vec::new(), |(_, editor)| editor.drag(&self.settings, grip, pointer))
            }
            Motion::Face { corners, corner, axis, turn } => {
                let ([low, high], own) = (corners.map(|key| point(key).unwrap_or_default()), DVec3::AXES[axis]);
                let (turned, room) = (DMat3::from_rotation_z(turn) * own, (high[axis] - low[axis] - pixel).max(0.0));
                let moved = if corner == 0 { along(turned).min(room) } else { along(turned).max(-room) };
                // The centre that it is turned about moves too, and the other faces must not follow.
                let mut shifts = [moved / 2.0 * (turned - own); 2];
                shifts[corner] += moved * own;
                corners.into_iter().zip(shifts).filter_map(|(key, shift)| shifted(key, shift)).collect()
            }
            Motion::Turn(key, pivot) => {
                let direction = (at + shift - pivot).normalize_or_zero();
                let snapped = if direction.abs().max_element() > SNAP {
                    direction.round() + 0.0
                } else {
                    direction.map(|part| rounded(part, 0.01))
                };
                vec![(key, json!(snapped))]
            }
            Motion::Resize(key, pivot) => vec![(key, json!(rounded((at + shift).distance(pivot), pixel)))],
        }
    }
}

/// To a tenth of `step` or so, in few decimal digits.
pub(super) fn rounded(value: f64, step: f64) -> f64 {
    let digits = (value.abs().log10().floor() - step.log10().floor() + 2.0).clamp(1.0, 17.0);
    short(value, digits as usize).parse().unwrap_or(value)
}

pub fn selected_guide() -> Guide {
    let (app, scene) = (app(), app().scene.read());
    if let Some(ruler) = app.ruler.get() {
        return Guide { outlines: vec![ruler.ends.clone()], marks: ruler.ends, ..Guide::default() };
    }
    if let Some(guide) = tools::guide() {
        return guide;
    }
    let is_visible =
        |id: &String| scene.display(id).is_some_and(|display| display.get("visible") != Some(&false.into()));
    let Some(layer) = app.selected.get().filter(is_visible).and_then(|id| scene.layer(&id)) else {
        return Guide::default();
    };
    let reports = app.reports.read();
    let Some(report) = reports.get(&layer.id).filter(|report| report.kind.is_some()) else { return Guide::default() };
    layer.analysis.guide_in(&report.shape, &effective(&scene, &reports, &Section::Params(layer.id.clone())))
}

/// In CSS pixels.
fn on_screen(viewpoint: &Viewpoint, point: DVec3) -> Option<DVec2> {
    Some(viewpoint.project(point)? / viewpoint.viewport.scale)
}

fn first_in_view(viewpoint: &Viewpoint, from: DVec3, to: DVec3) -> Option<DVec3> {
    let ([low, high], margin) = (viewpoint.viewport.clear, PIXELS_FROM_THE_EDGE * viewpoint.viewport.scale);
    let is_clear = |pixel: DVec2| pixel.cmpge(low + margin).all() && pixel.cmple(high - margin).all();
    (0..256).map(|step| from.lerp(to, f64::from(step) / 256.0)).find(|at| viewpoint.project(*at).is_some_and(is_clear))
}

fn path(guide: &Guide, viewpoint: &Viewpoint) -> String {
    let basis = viewpoint.basis();
    let ring = guide.ball.map(|(centre, radius)| {
        let around = |step: i32| DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 96.0).extend(0.0);
        (0..=96).map(|step| centre + radius * (basis * around(step))).collect()
    });
    polylines(guide.outlines.iter().chain(&ring), viewpoint)
}

fn polylines<'a>(lines: impl IntoIterator<Item = &'a Vec<DVec3>>, viewpoint: &Viewpoint) -> String {
    let mut path = String::new();
    for outline in lines {
        let mut pen_is_down = false;
        for pixel in outline.iter().map(|point| on_screen(viewpoint, *point)) {
            path.extend(
                pixel.map(|pixel| format!("{}{:.1} {:.1}", if pen_is_down { 'L' } else { 'M' }, pixel.x, pixel.y)),
            );
            pen_is_down = pixel.is_some();
        }
    }
    path
}

pub fn handles() -> AnyView {
    let guide = Memo::new(|_| selected_guide());
    let count = Memo::new(move |_| guide.read().handles.len());
    let outline = move || app().viewpoint.get().map(|viewpoint| path(&guide.read(), &viewpoint)).unwrap_or_default();
    let following = Memo::new(|_| tools::following());
    let of_following = move |lines: fn(&Guide) -> &Vec<Vec<DVec3>>| {
        move || {
            app().viewpoint.get().map(|viewpoint| polylines(lines(&following.read()), &viewpoint)).unwrap_or_default()
        }
    };
    let marks = move || {
        let viewpoint = app().viewpoint.get();
        let pixels = guide.read().marks.clone().into_iter().filter_map(|mark| on_screen(viewpoint.as_ref()?, mark));
        pixels.map(|at| format!("M{:.1} {:.1}a6 6 0 1 0 .01 0", at.x, at.y - 6.0)).collect::<String>()
    };
    view! {
        <div class="guide">
            <svg aria-hidden="true">
                <path d=outline />
                <path class="marks" d=marks />
                <path class="areas" d=of_following(|guide| &guide.areas) />
                <path class="rays" d=of_following(|guide| &guide.rays) />
                <path d=of_following(|guide| &guide.outlines) />
            </svg>
            {move || (0..count.get()).map(|index| handle(guide, index)).collect_view()}
        </div>
    }
    .into_any()
}

fn handle(guide: Memo<Guide>, index: usize) -> AnyView {
    let grip = StoredValue::new(None::<Grip>);
    let handle = Memo::new(move |_| {
        let guide = guide.read();
        let mut handle = guide.handles.get(index)?.clone();
        // A ball is resized at its outline.
        if let (Motion::Resize(..), Some((centre, radius))) = (handle.motion, guide.ball) {
            handle.at = centre + radius * app().viewpoint.get()?.basis().x_axis;
        }
        if let Some(tether) = handle.tether {
            handle.at = first_in_view(&app().viewpoint.get()?, handle.at, tether).unwrap_or(handle.at);
        }
        Some(handle)
    });
    let place = move || match app()
        .viewpoint
        .get()
        .zip(handle.get())
        .and_then(|(viewpoint, handle)| on_screen(&viewpoint, handle.at))
    {
        Some(pixel) => format!("{:.1}px {:.1}px", pixel.x, pixel.y),
        None => "-100px -100px".to_owned(),
    };
    let label = move || handle.get().map(|handle| handle.label);
    let is_main = move || {
        handle.get().is_some_and(|handle| {
            matches!(
                handle.motion,
                Motion::Move(_) | Motion::Slide(..) | Motion::Item { .. } | Motion::Edit { is_lesser: false, .. }
            )
        })
    };
    let on_down = move |event: PointerEvent| {
        capture(&event);
        grip.set_value(handle.get_untracked().and_then(|handle| Grip::take(handle, position(&event))));
    };
    let on_move = move |event: PointerEvent| {
        if let Some(grip) = grip.get_value() {
            grip.drag_to(position(&event), event.alt_key(), Change::Dragging);
        }
    };
    let on_up = move |_| {
        grip.set_value(None);
        app().end_drag();
    };
    let on_key = move |event: KeyboardEvent| {
        if let (Some(way), Some(grip)) =
            (arrow(&event), handle.get_untracked().and_then(|handle| Grip::take(handle, DVec2::ZERO)))
        {
            event.prevent_default();
            grip.drag_to(way * if event.shift_key() { 1.0 } else { PIXELS_PER_KEY }, true, Change::Done);
        }
    };
    view! {
        <button
            class="handle"
            class:main=is_main
            class:turning=move || handle.get().is_some_and(|handle| matches!(handle.motion, Motion::Turn(..)))
            style:translate=place
            aria-label=label
            title=label
            on:pointerdown=on_down
            on:pointermove=on_move
            on:pointerup=on_up
            on:pointercancel=on_up
            on:keydown=on_key
        ></button>
    }
    .into_any()
}
