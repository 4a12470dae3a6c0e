//! Draws the guide over the canvas: outlines as SVG, and handles as buttons, so that they can take focus and keys.

use glam::{DVec2, DVec3};
use leptos::prelude::*;
use web_sys::{KeyboardEvent, PointerEvent};

use super::drag::Drag;
use super::guide::{pointer_guide, selected_guide};
use super::input::{arrow_direction, capture_pointer, pointer_position};
use crate::ui::app::{App, Change};
use octant_engine::analysis::{Guide, Motion};
use octant_engine::render::Viewpoint;

const PIXELS_PER_KEY: f64 = 8.0;
const EDGE_MARGIN_PIXELS: f64 = 14.0;

/// Projects a point onto the canvas, in CSS pixels.
fn on_screen(viewpoint: &Viewpoint, point: DVec3) -> Option<DVec2> {
    Some(viewpoint.project(point)? / viewpoint.viewport.scale)
}

/// The first point on the segment from `from` to `to` that is in view and that no panel covers.
fn first_in_view(viewpoint: &Viewpoint, from: DVec3, to: DVec3) -> Option<DVec3> {
    let [low, high] = viewpoint.viewport.clear;
    let margin = EDGE_MARGIN_PIXELS * viewpoint.viewport.scale;
    let is_clear = |pixel: DVec2| pixel.cmpge(low + margin).all() && pixel.cmple(high - margin).all();
    (0..256).map(|step| from.lerp(to, f64::from(step) / 256.0)).find(|at| viewpoint.project(*at).is_some_and(is_clear))
}

/// The SVG path data for a guide's outlines, and for the silhouette of its ball.
fn outline_path(guide: &Guide, viewpoint: &Viewpoint) -> String {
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

pub fn handles(app: App) -> AnyView {
    let guide = Memo::new(move |_| selected_guide(app));
    let count = Memo::new(move |_| guide.read().handles.len());
    let outline = Memo::new(move |_| {
        app.stage.drawn_viewpoint.get().map(|viewpoint| outline_path(&guide.read(), &viewpoint)).unwrap_or_default()
    });
    let at_pointer = Memo::new(move |_| pointer_guide(app));
    let pointer_path = move |lines: fn(&Guide) -> &Vec<Vec<DVec3>>| {
        move || {
            app.stage
                .drawn_viewpoint
                .get()
                .map(|viewpoint| polylines(lines(&at_pointer.read()), &viewpoint))
                .unwrap_or_default()
        }
    };
    let marks = move || {
        let viewpoint = app.stage.drawn_viewpoint.get();
        let pixels = guide.read().marks.clone().into_iter().filter_map(|mark| on_screen(viewpoint.as_ref()?, mark));
        pixels.map(|at| format!("M{:.1} {:.1}a6 6 0 1 0 .01 0", at.x, at.y - 6.0)).collect::<String>()
    };
    view! {
        <div class="guide">
            <svg aria-hidden="true">
                <path class="halo" d=outline />
                <path d=outline />
                <path class="marks" d=marks />
                <path class="areas" d=pointer_path(|guide| &guide.areas) />
                <path class="rays" d=pointer_path(|guide| &guide.rays) />
                <path d=pointer_path(|guide| &guide.outlines) />
            </svg>
            {move || (0..count.get()).map(|index| handle(app, guide, index)).collect_view()}
        </div>
    }
    .into_any()
}

fn handle(app: App, guide: Memo<Guide>, index: usize) -> AnyView {
    let drag = StoredValue::new(None::<Drag>);
    let handle = Memo::new(move |_| {
        let guide = guide.read();
        let mut handle = guide.handles.get(index)?.clone();
        // A ball is resized at its outline.
        if let (Motion::Resize(..), Some((centre, radius))) = (handle.motion, guide.ball) {
            handle.at = centre + radius * app.stage.drawn_viewpoint.get()?.basis().x_axis;
        }
        if let Some(tether) = handle.tether {
            handle.at = first_in_view(&app.stage.drawn_viewpoint.get()?, handle.at, tether).unwrap_or(handle.at);
        }
        Some(handle)
    });
    let place = move || match app
        .stage
        .drawn_viewpoint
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
                Motion::Move(_) | Motion::Slide(..) | Motion::Item { .. } | Motion::Edit { is_minor: false, .. }
            )
        })
    };
    let on_down = move |event: PointerEvent| {
        capture_pointer(&event);
        app.stage.hold_layout(true);
        drag.set_value(
            handle.get_untracked().and_then(|handle| Drag::start(app, handle, pointer_position(app, &event))),
        );
    };
    let on_move = move |event: PointerEvent| {
        if let Some(drag) = drag.get_value() {
            drag.move_to(pointer_position(app, &event), event.alt_key(), Change::Dragging);
        }
    };
    let on_up = move |_| {
        drag.set_value(None);
        app.stage.hold_layout(false);
        app.end_drag();
    };
    let on_key = move |event: KeyboardEvent| {
        if let (Some(direction), Some(drag)) =
            (arrow_direction(&event), handle.get_untracked().and_then(|handle| Drag::start(app, handle, DVec2::ZERO)))
        {
            event.prevent_default();
            drag.move_to(direction * if event.shift_key() { 1.0 } else { PIXELS_PER_KEY }, true, Change::Done);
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
