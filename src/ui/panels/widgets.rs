//! Small elements that several panels use.

use leptos::prelude::*;

use crate::ui::browser::built_file;

pub fn icon(path: &'static str) -> AnyView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=path /></svg> }.into_any()
}

pub fn logo() -> AnyView {
    view! { <span class="logo"><img src=built_file("icon", "svg") alt="" />"Octant"</span> }.into_any()
}

/// A button that shows only an icon.
pub fn icon_button(path: &'static str, label: impl Into<String>, action: impl Fn() + 'static) -> AnyView {
    let label = label.into();
    view! { <button class="quiet" aria-label=label.clone() title=label on:click=move |_| action()>{icon(path)}</button> }.into_any()
}

pub fn button(class: &'static str, path: &'static str, label: &'static str, action: impl Fn() + 'static) -> AnyView {
    view! { <button class=class aria-label=label on:click=move |_| action()>{icon(path)}<span>{label}</span></button> }
        .into_any()
}

/// A line of text with an icon, coloured by `class`.
pub fn callout(class: &'static str, path: &'static str, text: String) -> AnyView {
    view! { <p class=format!("callout {class}")>{icon(path)}<span>{text}</span></p> }.into_any()
}

/// The options of a `<select>`, from pairs of a value and a label.
pub fn options(options: Signal<Vec<(String, String)>>, current: Signal<String>) -> AnyView {
    let option = move |(value, label): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || *current.read() == own>{label}</option> }
    };
    (move || options.get().into_iter().map(option).collect_view()).into_any()
}
