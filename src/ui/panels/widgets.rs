//! Pieces that several panels use.

use gloo::utils::document;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, HtmlInputElement};

use crate::analysis::{Bar, Fact, Plot};
use crate::ui::open;

/// Strokes on a 24 by 24 grid.
pub mod icons {
    pub const OPEN: &str = "M3 18V6h6l2 2h9v3M3 18l3-7h16l-3 7z";
    pub const GALLERY: &str = "M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z";
    pub const UNDO: &str = "M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3";
    pub const REDO: &str = "m16 5 4 4-4 4M20 9H10a5 5 0 0 0 0 10h3";
    pub const SAVE: &str = "M12 4v11M7 10l5 5 5-5M5 20h14";
    pub const SHARE: &str = "M9 15l6-6M11 6l1-1a4.2 4.2 0 0 1 7 7l-1 1M13 18l-1 1a4.2 4.2 0 0 1-7-7l1-1";
    pub const THEME: &str = "M20 14A8 8 0 1 1 10 4a6.5 6.5 0 0 0 10 10z";
    pub const HELP: &str = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3q-1 .5-1 1.7M12 17v.01";
    pub const SHOWN: &str = "M2 12q4-7 10-7t10 7q-4 7-10 7T2 12M12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6";
    pub const HIDDEN: &str = "M3 10q4 6 9 6t9-6M12 16v3M6.5 14 5 17M17.5 14l1.5 3";
    pub const CLOSE: &str = "M6 6l12 12M18 6 6 18";
    pub const RESET: &str = "M5 5v5h5M5 10a7.5 7.5 0 1 1 0 4";
    pub const PLAY: &str = "M8 5v14l11-7z";
    pub const PAUSE: &str = "M8 5v14M16 5v14";
    pub const PLUS: &str = "M12 5v14M5 12h14";
    pub const CHECK: &str = "m5 13 4 4L19 7";
    pub const ALERT: &str = "M12 4 2.5 20h19zM12 10v4M12 17v.01";
    pub const DROP: &str = "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5";
    pub const FIELD: &str = "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9";
    pub const POINTS: &str = "M6 7v.01M13 5v.01M18 10v.01M10 12v.01M5 16v.01M15 17v.01M10 19v.01";
    pub const MESH: &str = "M4 19 9 5l11 4-3 10zM9 5l8 14";
    pub const TABLE: &str = "M4 5h16v14H4zM4 10h16M10 5v14";
    pub const TERRAIN: &str = "m2 19 7-13 5 8 2-3 6 8z";
    pub const PLAN: &str = "M10 20H4V4h16v16h-6M4 12h7M15 4v8h5";
    pub const RULER: &str = "M3 8h18v8H3zM8 8v4M12 8v3M16 8v4";
    pub const POINTER: &str = "m6 4 13 8-6 1.5L10 19z";
    pub const LINES: &str = "M3 7c6-5 12 5 18 0M3 12c6-5 12 5 18 0M3 17c6-5 12 5 18 0";
}

pub fn icon(path: &'static str) -> AnyView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=path /></svg> }.into_any()
}

pub fn logo() -> AnyView {
    view! { <span class="logo"><img src="icon.svg" alt="" />"Octant"</span> }.into_any()
}

/// A button with an icon alone.
pub fn icon_button(path: &'static str, label: impl Into<String>, action: impl Fn() + 'static) -> AnyView {
    let label = label.into();
    view! { <button class="quiet" aria-label=label.clone() title=label on:click=move |_| action()>{icon(path)}</button> }.into_any()
}

pub fn button(class: &'static str, path: &'static str, label: &'static str, action: impl Fn() + 'static) -> AnyView {
    view! { <button class=class aria-label=label on:click=move |_| action()>{icon(path)}<span>{label}</span></button> }
        .into_any()
}

pub fn facts(facts: Vec<Fact>) -> AnyView {
    let row = |Fact { label, text, plot: drawn, .. }| {
        let is_plotted = drawn.is_some() || text.contains(": ") && text.len() > 60;
        view! { <div class:plotted=is_plotted><dt>{label}</dt><dd>{text}{drawn.map(plot)}</dd></div> }
    };
    view! { <dl class="facts">{facts.into_iter().map(row).collect_view()}</dl> }.into_any()
}

fn plot(plot: Plot) -> AnyView {
    let (class, bars, ends) = match plot {
        Plot::Rows(bars) => ("rows", bars, None),
        Plot::Histogram(bars, ends) => ("histogram", bars, Some(ends)),
        Plot::Curve(values, ends) => return curve(&values, ends),
        Plot::Gains(columns, rows) => return gains(columns, rows),
    };
    let longest = bars.iter().map(|bar| bar.size).fold(f64::MIN_POSITIVE, f64::max);
    let bar = |Bar { label, size, text }| {
        // One among millions is still seen.
        let size = format!("max({}px, {:.1}%)", u8::from(size > 0.0), 100.0 * size / longest);
        let title = format!("{label}: {text}");
        view! { <li title=title style=("--size", size)><span>{label}</span><i></i><span>{text}</span></li> }
    };
    let scale = ends.map(|[low, high]| view! { <p class="scale"><span>{low}</span><span>{high}</span></p> });
    view! { <ol class=class>{bars.into_iter().map(bar).collect_view()}</ol>{scale} }.into_any()
}

fn curve(values: &[f64], [first, last]: [String; 2]) -> AnyView {
    let reach = values.iter().fold(f64::MIN_POSITIVE, |reach, value| reach.max(value.abs()));
    let point = |(index, value): (usize, &f64)| {
        format!("{:.1},{:.1} ", 100.0 * index as f64 / (values.len() - 1) as f64, -48.0 * value / reach)
    };
    let points: String = values.iter().enumerate().map(point).collect();
    view! {
        <svg class="curve" viewBox="0 -50 100 100" preserveAspectRatio="none" aria-hidden="true">
            <path d="M0 0H100" /><polyline points=points />
        </svg>
        <p class="scale"><span>{first}</span><span>{format!("within ±{}", crate::data::short(reach, 2))}</span><span>{last}</span></p>
    }
    .into_any()
}

fn gains(columns: Vec<String>, rows: Vec<(String, Vec<f64>)>) -> AnyView {
    let heading = |label: String| view! { <th title=label.clone()>{label.chars().take(3).collect::<String>()}</th> };
    let cell = |gain: f64| {
        let tint =
            format!("var(--{}) {:.0}%", if gain < 0.0 { "error" } else { "accent" }, gain.abs().min(100.0) / 2.0);
        view! { <td style=("--tint", tint)>{format!("{:+}", gain.round() + 0.0)}</td> }
    };
    let row = |(label, gains): (String, Vec<f64>)| view! { <tr><th>{label}</th>{gains.into_iter().map(cell).collect_view()}</tr> };
    view! { <table class="gains"><tr><td></td>{columns.into_iter().map(heading).collect_view()}</tr>{rows.into_iter().map(row).collect_view()}</table> }.into_any()
}

pub fn callout(class: &'static str, path: &'static str, text: String) -> AnyView {
    view! { <p class=format!("callout {class}")>{icon(path)}<span>{text}</span></p> }.into_any()
}

pub fn file_picker() -> AnyView {
    let on_change = |event| {
        let input: HtmlInputElement = event_target(&event);
        open::chosen(input.files());
        input.set_value("");
    };
    view! { <input id="picker" type="file" multiple hidden on:change=on_change /> }.into_any()
}

pub fn choose_files() {
    if let Some(picker) = document().get_element_by_id("picker") {
        picker.unchecked_ref::<HtmlElement>().click();
    }
}
