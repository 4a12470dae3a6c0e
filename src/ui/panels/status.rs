//! What floats over the view: progress, notices, the values under the pointer, and a request for files.

use glam::DVec3;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use super::widgets::{button, choose_files, facts, icon, icon_button, icons};
use crate::analysis::{Fact, Tool};
use crate::data::short;
use crate::error::ErrorKind;
use crate::render::Picked;
use crate::scene::Section;
use crate::ui::app::{Change, Notice, Tone, app};
use crate::ui::runner;
use crate::ui::view::{selected_guide, tools};

pub fn progress() -> AnyView {
    let activity = app().activity;
    let is_busy = Memo::new(move |_| activity.read().is_some());
    let card = move || {
        view! {
            <div class="progress card" role="status">
                <span>{move || activity.get().map(|(name, _)| name)}</span>
                <progress aria-label="Progress" value=move || activity.get().map(|(_, done)| done).filter(|done| *done > 0.0)></progress>
                <button on:click=|_| runner::cancel()>"Cancel"</button>
            </div>
        }
    };
    (move || is_busy.get().then(card)).into_any()
}

pub fn ruler() -> AnyView {
    let (app, length) = (app(), StoredValue::new(String::new()));
    let ends = Memo::new(move |_| app.ruler.read().as_ref().map(|ruler| ruler.ends.len()));
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        if let Some(ruler) = app.ruler.get_untracked() {
            app.attempt(ruler.apply(&length.get_value()));
        }
    };
    let card = move |ends| {
        let step = match ends {
            0 => "Click one end of something whose length you know.".into_any(),
            1 => "Now click its other end.".into_any(),
            _ => view! {
                "Its real length"
                <input type="text" class="number" placeholder="4.2 m, 14 ft" aria-label="Real length" on:input=move |event| length.set_value(event_target_value(&event)) />
                <button class="primary">"Set scale"</button>
            }
            .into_any(),
        };
        view! {
            <form class="notice ruler card" on:submit=on_submit>
                {icon(icons::RULER)}{step}
                <button type="button" on:click=move |_| app.ruler.set(None)>"Cancel"</button>
            </form>
        }
    };
    (move || ends.get().map(card)).into_any()
}

/// What a click on the data would do.
pub fn hint() -> AnyView {
    let hint =
        Memo::new(|_| tools::tool().map(|tool| tool.hint).or_else(|| selected_guide().clicks.map(|(_, hint)| hint)));
    (move || hint.get().map(|hint| view! { <p class="notice hint card">{icon(icons::POINTER)}{hint}</p> })).into_any()
}

pub fn tool_bar() -> AnyView {
    let (offered, in_hand) =
        (Memo::new(|_| tools::editor().map(|(_, editor)| editor.tools())), Memo::new(|_| tools::tool()));
    let button = move |tool: Tool| {
        view! { <button class="quiet" title=tool.hint aria-pressed=move || (in_hand.get() == Some(tool)).to_string() on:click=move |_| tools::take(Some(tool))>{tool.label}</button> }
    };
    let bar = move |tools: Vec<Tool>| view! { <div class="tools card" role="toolbar" aria-label="Tools">{tools.into_iter().map(button).collect_view()}</div> };
    (move || offered.get().map(bar)).into_any()
}

pub fn notices() -> AnyView {
    let notice = |notice: Notice| {
        let (Notice { text, tone }, is_trouble) = (notice.clone(), notice.tone != Tone::Remark);
        view! {
            <div class="notice card" class:error=tone == Tone::Error class:warning=tone == Tone::Warning role=if is_trouble { "alert" } else { "status" }>
                {icon(if is_trouble { icons::ALERT } else { icons::CHECK })}
                <span>{text}</span>
                {icon_button(icons::CLOSE, "Dismiss", move || app().dismiss(&notice))}
            </div>
        }
    };
    (move || app().notices.get().into_iter().map(notice).collect_view()).into_any()
}

/// Offers the settings of a link's sender, where this GPU would choose others.
pub fn senders_settings() -> AnyView {
    let differing = Memo::new(|_| {
        let reports = app().reports.read();
        let settings = |id: &String| Some((id.clone(), reports.get(id)?.senders_settings.clone()));
        let layers = app()
            .scene
            .read()
            .layers
            .iter()
            .filter(|layer| !layer.sender.is_empty())
            .map(|layer| layer.id.clone())
            .collect::<Vec<_>>();
        layers.iter().filter_map(settings).filter(|(_, settings)| !settings.is_empty()).collect::<Vec<_>>()
    });
    let answer = move |takes_them: bool| {
        app().attempt(app().edit(Change::Done, |scene| {
            for (id, settings) in differing.get_untracked() {
                scene.layer_mut(&id).into_iter().for_each(|layer| layer.sender.clear());
                scene.set(&Section::Params(id), settings.into_iter().filter(|_| takes_them))?;
            }
            Ok(())
        }));
    };
    let card = move || {
        let names: Vec<String> = differing.read().iter().map(|(id, _)| app().scene.read_untracked().name(id)).collect();
        view! {
            <div class="notice card warning" role="alert">
                {icon(icons::ALERT)}
                <span>"On this GPU, "{names.join(" and ")}" has other automatic settings than the sender had, so the numbers may differ."</span>
                <button on:click=move |_| answer(true)>"Use the sender's settings"</button>
                {icon_button(icons::CLOSE, "Keep these settings", move || answer(false))}
            </div>
        }
    };
    (move || (!differing.read().is_empty()).then(card)).into_any()
}

pub fn readout() -> AnyView {
    let card = |Picked { name, position, is_in_plot, values }| {
        let row = |label: &str, text: String| Fact::new("", label, Default::default(), text);
        // A position far from the origin needs more digits.
        let size = app().viewpoint.get_untracked().map_or(1.0, |viewpoint| viewpoint.bounds.size().length());
        let digits = 5 + (DVec3::abs(position).max_element() / size).log10().clamp(0.0, 11.0).ceil() as usize;
        let position = position.to_array().map(|part| short(part, digits)).join(", ");
        let rows = (!is_in_plot)
            .then(|| row("position", position))
            .into_iter()
            .chain(values.into_iter().map(|(name, value): (String, String)| row(&name, value)))
            .collect();
        view! { <div class="readout card"><h3>{name}</h3>{facts(rows)}</div> }
    };
    (move || app().picked.get().map(card)).into_any()
}

pub fn missing_files() -> AnyView {
    let app = app();
    let names = Memo::new(move |_| {
        let (scene, reports) = (app.scene.read(), app.reports.read());
        let is_missing = |id: &str| {
            reports
                .get(id)
                .and_then(|report| report.error.as_ref())
                .is_some_and(|error| error.kind == ErrorKind::MissingFile)
        };
        let origins = scene.sources.iter().filter(|source| is_missing(&source.id)).map(|source| &source.recipe.origin);
        origins
            .flat_map(|origin| origin.files())
            .filter(|file| app.worker.lacks(file))
            .map(|file| file.base_name().to_owned())
            .collect::<Vec<_>>()
    });
    let card = move || {
        view! {
            <div class="wanted card" role="alert">
                {icon(icons::DROP)}
                <h2>"Drop "{names.get().join(" and ")}" here"</h2>
                <p class="muted">"This scene was made with data that is too large for a link. It stays on your computer."</p>
                {button("primary", icons::OPEN, "Choose file", choose_files)}
            </div>
        }
    };
    (move || (!names.read().is_empty()).then(card)).into_any()
}
