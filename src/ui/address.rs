//! Keeps the address bar and the scene the same. Each piece of work has its own entry in the browser's history, and
//! its own record in Recent.

use std::cell::{Cell, RefCell};

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gloo::utils::window;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use super::app::app;
use super::{open, storage};
use crate::scene::{History, Scene, link};

/// Browsers refuse a page that rewrites its address on every frame.
const SETTLE_MS: u32 = 200;

thread_local! {
    static PENDING: RefCell<Option<Timeout>> = const { RefCell::new(None) };
    /// Whether the next address is of other work than the present one.
    static ADDS_ENTRY: Cell<bool> = const { Cell::new(false) };
    /// The scene that the browser's present entry led to. Opening that adds no entry.
    static ARRIVED_AT: RefCell<Option<Scene>> = const { RefCell::new(None) };
}

/// The link says what this GPU chose for the settings that another might choose differently.
pub fn current_link() -> String {
    let base = window().location().href().unwrap_or_default();
    let mut scene = app().scene.get_untracked();
    if scene == Scene::default() {
        return base.split('#').next().unwrap_or_default().to_owned();
    }
    for layer in &mut scene.layers {
        if let Some(computed) = app().runner.evaluation.borrow().computed(&layer.id) {
            layer.sender = computed.sized_by_gpu(layer);
        }
    }
    link::to(&base, &scene)
}

/// Call before `next` takes the place of other work.
pub fn begin_work(next: &Scene) {
    let is_arrival = ARRIVED_AT.take().is_some_and(|arrived| arrived == *next);
    flush();
    ADDS_ENTRY.set(!is_arrival);
    storage::begin_record();
}

/// Call when the scene has changed.
pub fn update() {
    PENDING.set(Some(Timeout::new(SETTLE_MS, write)));
}

fn write() {
    storage::keep_scene(&app().scene.read_untracked());
    let (Ok(history), link) = (window().history(), current_link()) else { return };
    if ADDS_ENTRY.take() && window().location().href().is_ok_and(|address| address != link) {
        history.push_state_with_url(&JsValue::NULL, "", Some(&link)).ok();
    } else {
        history.replace_state_with_url(&JsValue::NULL, "", Some(&link)).ok();
    }
}

/// Writes a change that is still waiting.
pub fn flush() {
    if PENDING.take().is_some() {
        write();
    }
}

/// Opens the scene in the address, now and whenever the user changes it or goes back.
pub fn follow() {
    read();
    app().history.set(History::default());
    EventListener::new(&window(), "hashchange", |_| read()).forget();
}

fn read() {
    // The browser has moved on to another entry, which a change that is still waiting must not overwrite.
    if PENDING.take().is_some() {
        storage::keep_scene(&app().scene.read_untracked());
    }
    let fragment = window().location().hash().unwrap_or_default();
    let scene = if fragment.len() > 1 { app().attempt(link::read(&fragment)) } else { Some(Scene::default()) };
    if let Some(scene) = scene.filter(|scene| *scene != *app().scene.read_untracked()) {
        ARRIVED_AT.set(Some(scene.clone()));
        open::untrusted(scene);
    }
}
