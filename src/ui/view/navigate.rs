//! Orbit, pan and zoom, by mouse, touch and keys.

use glam::DVec2;
use leptos::prelude::*;
use serde_json::json;
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};

use super::{clicks, ruler, selected_guide, tools};
use crate::data::settings::{Settings, object};
use crate::render::Viewpoint;
use crate::scene::Section;
use crate::ui::address;
use crate::ui::app::app;
use crate::ui::browser::property;

const DEGREES_PER_PIXEL: f64 = 0.35;
const CLICK_SLACK: f64 = 4.0;
const PIXELS_PER_KEY: f64 = 24.0;
const ZOOM_PER_KEY: f64 = 1.2;
const ZOOM_PER_PIXEL: f64 = 0.0015;

#[derive(Clone, Copy, PartialEq)]
pub enum StandardView {
    /// From where the camera is now.
    Fit,
    Front,
    Side,
    Top,
    Corner,
}

pub fn look(view: StandardView) {
    let mut camera = object(json!({ "target": null, "distance": null }));
    let angles = match view {
        StandardView::Fit => None,
        StandardView::Front => Some((0, 0)),
        StandardView::Side => Some((90, 0)),
        StandardView::Top => Some((0, 90)),
        StandardView::Corner => Some((32, 24)),
    };
    camera.extend(
        angles
            .into_iter()
            .flat_map(|(azimuth, elevation)| object(json!({ "azimuth": azimuth, "elevation": elevation }))),
    );
    set_camera(camera);
}

/// Looking around recomputes nothing, and is not undone.
fn set_camera(camera: Settings) {
    let app = app();
    let outcome = app.scene.write().set(&Section::Camera, camera);
    app.attempt(outcome);
    app.stage.hover(None);
    app.stage.redraw();
    address::update();
}

fn move_camera(motion: impl FnOnce(Viewpoint) -> Viewpoint) {
    if let Some(viewpoint) = app().stage.viewpoint() {
        set_camera(object(json!(motion(viewpoint).camera())));
    }
}

/// Keeps the camera where it is, whatever is shown.
pub fn hold_camera() {
    move_camera(|view| view);
}

/// In CSS pixels.
pub fn position(event: &MouseEvent) -> DVec2 {
    // web-sys rounds these to whole pixels.
    DVec2::from(["clientX", "clientY"].map(|axis| property(event, axis).as_f64().unwrap_or(0.0)))
}

pub fn capture(event: &PointerEvent) {
    if let Some(target) = event.current_target() {
        target.unchecked_ref::<Element>().set_pointer_capture(event.pointer_id()).ok();
    }
}

pub fn arrow(event: &KeyboardEvent) -> Option<DVec2> {
    match event.key().as_str() {
        "ArrowLeft" => Some(DVec2::NEG_X),
        "ArrowRight" => Some(DVec2::X),
        "ArrowUp" => Some(DVec2::NEG_Y),
        "ArrowDown" => Some(DVec2::Y),
        _ => None,
    }
}

fn drag(pixels: DVec2, pans: bool) {
    move_camera(|view| {
        if pans || view.is_2d {
            view.panned(pixels * view.viewport.scale)
        } else {
            view.orbited(pixels * DEGREES_PER_PIXEL)
        }
    });
}

/// One of two fingers has moved: their middle pans, and their distance zooms.
fn pinch(from: DVec2, to: DVec2, other: DVec2) {
    let factor = to.distance(other).max(1.0) / from.distance(other).max(1.0);
    move_camera(|view| {
        let scale = view.viewport.scale;
        view.panned((to - from) / 2.0 * scale).zoomed(factor, Some(to.midpoint(other) * scale))
    });
}

fn on_wheel(event: WheelEvent) {
    event.prevent_default();
    let per_unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 30.0 };
    // A pinch on a touchpad arrives as a wheel with Ctrl, in much smaller steps.
    let pixels = event.delta_y() * per_unit * if event.ctrl_key() { 6.0 } else { 1.0 };
    let factor = (-pixels.clamp(-400.0, 400.0) * ZOOM_PER_PIXEL).exp();
    move_camera(|view| view.zoomed(factor, Some(position(&event) * view.viewport.scale)));
}

fn on_key(event: KeyboardEvent) {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return;
    }
    match (arrow(&event), event.key().as_str()) {
        (Some(way), _) => drag(way * PIXELS_PER_KEY, event.shift_key()),
        (_, "+" | "=") => move_camera(|view| view.zoomed(ZOOM_PER_KEY, None)),
        (_, "-" | "_") => move_camera(|view| view.zoomed(ZOOM_PER_KEY.recip(), None)),
        (_, "Escape") => tools::take(untrack(tools::tool)),
        (_, "f" | "F") => look(StandardView::Fit),
        (_, "1") => look(StandardView::Front),
        (_, "2") => look(StandardView::Side),
        (_, "3") => look(StandardView::Top),
        (_, "4") => look(StandardView::Corner),
        _ => return,
    }
    event.prevent_default();
}

pub fn canvas() -> AnyView {
    let pointers = StoredValue::new(Vec::<(i32, DVec2)>::new());
    let pressed_at = StoredValue::new(DVec2::ZERO);
    let on_click = move |event: MouseEvent| {
        if position(&event).distance(pressed_at.get_value()) < CLICK_SLACK {
            ruler::click(pressed_at.get_value());
            clicks::click(pressed_at.get_value());
            if app().ruler.read_untracked().is_none() {
                tools::click(pressed_at.get_value(), event.alt_key());
            }
        }
    };
    let on_down = move |event: PointerEvent| {
        capture(&event);
        pressed_at.set_value(position(&event));
        pointers.write_value().push((event.pointer_id(), position(&event)));
        // A finger has no hover, so a tap asks for the values.
        if event.pointer_type() == "touch" {
            app().stage.hover(Some(position(&event)));
        }
    };
    let on_move = move |event: PointerEvent| {
        let (to, mut pointers) = (position(&event), pointers.write_value());
        let Some(moved) = pointers.iter().position(|(id, _)| *id == event.pointer_id()) else {
            return app().stage.hover(Some(to));
        };
        let from = std::mem::replace(&mut pointers[moved].1, to);
        match pointers.len() {
            _ if from == to => {}
            1 => drag(to - from, event.shift_key() || event.buttons() > 1),
            2 => pinch(from, to, pointers[1 - moved].1),
            _ => {}
        }
    };
    let on_up = move |event: PointerEvent| pointers.write_value().retain(|(id, _)| *id != event.pointer_id());
    let on_leave = |event: PointerEvent| {
        if event.pointer_type() != "touch" {
            app().stage.hover(None);
        }
    };
    view! {
        <canvas
            id="canvas"
            tabindex="0"
            role="application"
            aria-label="3D view. Arrow keys orbit, with Shift they pan, plus and minus zoom, F fits."
            on:pointerdown=on_down
            on:pointermove=on_move
            on:pointerup=on_up
            on:pointercancel=on_up
            on:pointerleave=on_leave
            on:click=on_click
            class:measuring=move || app().ruler.read().is_some() || selected_guide().clicks.is_some() || tools::tool().is_some()
            on:wheel=on_wheel
            on:keydown=on_key
            on:dblclick=|_| if untrack(tools::tool).is_none() { look(StandardView::Fit) }
            on:contextmenu=|event| event.prevent_default()
        ></canvas>
    }
    .into_any()
}
