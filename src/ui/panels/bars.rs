//! The bar along the top, and the one that turns the view.

use leptos::prelude::*;
use serde_json::json;

use super::widgets::{button, choose_files, icon, icon_button, icons, logo};
use crate::render::Theme;
use crate::scene::Section;
use crate::ui::app::{Change, Dialog, app};
use crate::ui::report::effective;
use crate::ui::view::{StandardView, look};

pub fn top(title: Memo<Option<String>>) -> AnyView {
    let app = app();
    let show = move |dialog: Dialog| move || app.dialog.set(Some(dialog.clone()));
    let other_theme =
        move || app.set_theme(if app.theme.get_untracked() == Theme::Dark { Theme::Light } else { Theme::Dark });
    view! {
        <header class="top">
            {logo()}
            {button("quiet", icons::OPEN, "Open", choose_files)}
            {button("quiet", icons::GALLERY, "Examples", show(Dialog::Gallery))}
            {button("quiet", icons::RESET, "Recent", show(Dialog::Recent))}
            <span class="rule"></span>
            <button class="quiet" aria-label="Undo" title="Undo (Ctrl+Z)" disabled=move || !app.history.read().can_undo() on:click=move |_| app.undo()>
                {icon(icons::UNDO)}
            </button>
            <button class="quiet" aria-label="Redo" title="Redo (Ctrl+Shift+Z)" disabled=move || !app.history.read().can_redo() on:click=move |_| app.redo()>
                {icon(icons::REDO)}
            </button>
            <span class="title">{title}</span>
            {icon_button(icons::HELP, "Help", show(Dialog::Help))}
            {icon_button(icons::THEME, "Switch between light and dark", other_theme)}
            {button("needs-scene", icons::SAVE, "Save", show(Dialog::Save))}
            {button("primary needs-scene", icons::SHARE, "Share", show(Dialog::Share))}
        </header>
    }
    .into_any()
}

pub fn views() -> AnyView {
    let views = [
        (StandardView::Fit, "Fit", "Bring everything into view (F)"),
        (StandardView::Front, "Front", "From the front (1)"),
        (StandardView::Side, "Side", "From the side (2)"),
        (StandardView::Top, "Top", "From above (3)"),
        (StandardView::Corner, "3D", "From a corner (4)"),
    ];
    let views = views.map(
        |(view, label, help)| view! { <button class="quiet" title=help on:click=move |_| look(view)>{label}</button> },
    );
    view! {
        <div class="views card needs-scene" role="toolbar" aria-label="View">
            {views.collect_view()}
            <span class="rule"></span>
            {toggle(Section::Camera, "y_up", "Y up")}
            {toggle(Section::Camera, "orthographic", "Ortho")}
            {toggle(Section::View, "axes", "Axes")}
            {toggle(Section::View, "legend", "Legend")}
        </div>
    }
    .into_any()
}

fn toggle(section: Section, key: &'static str, label: &'static str) -> AnyView {
    let app = app();
    let help =
        app.scene.read_untracked().specs(&section).into_iter().find(|spec| spec.key == key).map(|spec| spec.help);
    let section = StoredValue::new(section);
    let is_on = Memo::new(move |_| {
        // Only the view knows what an automatic one came to.
        let value = effective(&app.scene.read(), &Default::default(), &section.read_value())[key].as_bool();
        value.or_else(|| json!(app.viewpoint.get()?.camera())[key].as_bool()).unwrap_or(false)
    });
    let flip = move |_| {
        app.attempt(app.set(&section.get_value(), key, (!is_on.get_untracked()).into(), Change::Done)).unwrap_or(())
    };
    view! { <button class="quiet" title=help aria-pressed=move || is_on.get().to_string() on:click=flip>{label}</button> }.into_any()
}
