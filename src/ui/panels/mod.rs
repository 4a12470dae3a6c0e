//! The page's root component, and all the panels around and over the canvas.

mod bars;
mod benchmark;
mod columns;
mod controls;
mod dialogs;
mod facts;
mod help;
mod icons;
mod inspector;
mod legend;
mod outline;
mod questions;
mod recent;
mod saving;
mod share;
mod status;
mod units;
mod unsupported;
mod welcome;
mod widgets;

use leptos::prelude::*;
pub use unsupported::unsupported;
use web_sys::HtmlInputElement;

use super::app::App;
use super::{open, view};

/// The whole page. It fills its parent. Its ids serve the tests; the code reaches elements through node references.
pub fn page(app: App) -> AnyView {
    let is_empty = Memo::new(move |_| app.scene.read().ids().next().is_none());
    let is_welcoming = Memo::new(move |_| is_empty.get() && !app.stage.is_previewing.get());
    view! {
        <div class="octant" node_ref=app.root data-theme=move || app.theme_name()>
            {view::canvas(app)}
            {view::handles(app)}
            <div class="layout" class:empty=is_empty>
                {bars::top_bar(app)}
                {outline::outline(app)}
                <main id=app.element_id("clear") class="clear" node_ref=app.stage.clear_area>
                    {move || is_welcoming.get().then(|| welcome::welcome(app))}
                    {bars::view_bar(app)}
                    {status::missing_files(app)}
                    {status::readout(app)}
                    {legend::legends(app)}
                    <div class="messages">{status::senders_settings(app)}{status::notices(app)} {status::ruler(app)} {status::progress(app)} {status::hint(app)} {status::tool_bar(app)}</div>
                </main>
                {inspector::inspector(app)}
            </div>
            <div class="drop-veil" class:shown=app.is_drag_over aria-hidden="true">"Drop to open"</div>
            {file_picker(app)}
            {dialogs::dialog(app)}
        </div>
    }
    .into_any()
}

/// The hidden input that `open::show_file_picker` clicks.
fn file_picker(app: App) -> AnyView {
    let on_change = move |event| {
        let input: HtmlInputElement = event_target(&event);
        open::file_list(app, input.files());
        input.set_value("");
    };
    view! { <input id=app.element_id("picker") type="file" multiple hidden node_ref=app.file_picker on:change=on_change /> }.into_any()
}
