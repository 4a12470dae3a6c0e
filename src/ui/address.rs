//! Keeps the address bar and the scene the same.

use std::cell::RefCell;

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
}

pub fn current_link() -> String {
    let (base, scene) = (window().location().href().unwrap_or_default(), app().scene.read_untracked());
    if *scene == Scene::default() {
        base.split('#').next().unwrap_or_default().to_owned()
    } else {
        link::to(&base, &scene)
    }
}

/// Call when the scene has changed.
pub fn update() {
    PENDING.set(Some(Timeout::new(SETTLE_MS, write)));
}

fn write() {
    storage::keep_scene(&app().scene.read_untracked());
    if let Ok(history) = window().history() {
        history.replace_state_with_url(&JsValue::NULL, "", Some(&current_link())).ok();
    }
}

/// Writes a change that is still waiting.
pub fn flush() {
    if PENDING.take().is_some() {
        write();
    }
}

/// Opens the scene in the address, now and whenever the user changes it.
pub fn follow() {
    read();
    app().history.set(History::default());
    EventListener::new(&window(), "hashchange", |_| read()).forget();
}

fn read() {
    let fragment = window().location().hash().unwrap_or_default();
    if let Some(scene) = (fragment.len() > 1).then(|| app().attempt(link::read(&fragment))).flatten() {
        open::untrusted(scene);
    }
}
