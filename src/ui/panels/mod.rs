//! The page's layout, and everything on it but the canvas.

mod bars;
mod benchmark;
mod columns;
mod controls;
mod dialogs;
mod inspector;
mod legend;
mod outline;
mod recent;
mod status;
mod units;
mod unsupported;
mod welcome;
mod widgets;

use gloo::utils::{document, document_element};
use leptos::ev;
use leptos::prelude::*;
pub use unsupported::unsupported;
use wasm_bindgen::JsCast;
use web_sys::{DataTransfer, DragEvent, Event, HtmlInputElement, KeyboardEvent};

use super::app::app;
use super::browser::property;
use super::{open, view};
use crate::render::Theme;

pub fn page() -> AnyView {
    let app = app();
    let is_empty = Memo::new(move |_| app.scene.read().ids().next().is_none());
    let title = Memo::new(move |_| app.scene.read().heading());
    Effect::new(move || {
        document().set_title(&title.get().map_or("Octant".into(), |title| format!("{title} · Octant")))
    });
    Effect::new(move |_| {
        document_element()
            .set_attribute("data-theme", if app.theme.get() == Theme::Dark { "dark" } else { "light" })
            .unwrap_or(())
    });
    window_event_listener(ev::keydown, on_shortcut);
    let is_dropping = accept_drops();
    view! {
        {view::canvas()}
        {view::handles()}
        <div class="layout" class:empty=is_empty>
            {bars::top(title)}
            {outline::outline()}
            <main id="clear">
                {move || is_empty.get().then(welcome::welcome)}
                {bars::views()}
                {status::missing_files()}
                {status::readout()}
                {legend::legends()}
                <div class="messages">{status::senders_settings()}{status::notices()} {status::ruler()} {status::progress()} {status::hint()} {status::tool_bar()}</div>
            </main>
            {inspector::inspector()}
        </div>
        <div class="drop-veil" class:shown=is_dropping aria-hidden="true">"Drop to open"</div>
        {widgets::file_picker()}
        {dialogs::dialog()}
    }
    .into_any()
}

/// Whether files are being dragged over the page.
fn accept_drops() -> RwSignal<bool> {
    let is_dropping = RwSignal::new(false);
    let has_files =
        |event: &DragEvent| event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0));
    window_event_listener(ev::dragover, move |event| {
        if has_files(&event) {
            event.prevent_default();
            is_dropping.set(true);
        }
    });
    window_event_listener(ev::dragleave, move |event| {
        is_dropping.set(is_dropping.get_untracked() && event.related_target().is_some())
    });
    window_event_listener(ev::drop, move |event| {
        if has_files(&event) {
            event.prevent_default();
            is_dropping.set(false);
            if let Some(transfer) = event.data_transfer() {
                open::transferred(&transfer);
            }
        }
    });
    window_event_listener_untyped("paste", |event| {
        let transfer = property(&event, "clipboardData").dyn_into::<DataTransfer>();
        if !is_typing(&event) && transfer.is_ok_and(|transfer| open::transferred(&transfer)) {
            event.prevent_default();
        }
    });
    is_dropping
}

fn is_typing(event: &Event) -> bool {
    event
        .target()
        .and_then(|target| target.dyn_into::<HtmlInputElement>().ok())
        .is_some_and(|input| input.type_() == "text")
}

fn on_shortcut(event: KeyboardEvent) {
    match event.key().to_lowercase().as_str() {
        _ if is_typing(&event) || !(event.ctrl_key() || event.meta_key()) => return,
        "z" if !event.shift_key() => app().undo(),
        "z" | "y" => app().redo(),
        "o" => widgets::choose_files(),
        _ => return,
    }
    event.prevent_default();
}
