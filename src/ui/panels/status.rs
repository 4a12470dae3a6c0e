//! The cards that float over the view: progress, notices, the values under the pointer, and a request for files.

use glam::DVec3;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use super::facts::facts;
use super::icons;
use super::widgets::{button, icon, icon_button};
use crate::ui::app::{App, Change};
use crate::ui::notices::{Notice, Severity};
use crate::ui::open;
use crate::ui::view::ruler::set_scale;
use crate::ui::view::selected_guide;
use octant_data::error::ErrorKind;
use octant_data::short;
use octant_engine::analysis::{Fact, Tool};
use octant_engine::render::Picked;
use octant_engine::scene::{Origin, Section};

pub fn progress(app: App) -> AnyView {
    let activity = app.tasks.progress;
    let is_busy = Memo::new(move |_| activity.read().is_some());
    let card = move || {
        view! {
            <div class="progress card" role="status">
                <span>{move || activity.get().map(|(name, _)| name)}</span>
                <progress aria-label="Progress" value=move || activity.get().map(|(_, done)| done).filter(|done| *done > 0.0)></progress>
                <button on:click=move |_| app.cancel()>"Cancel"</button>
            </div>
        }
    };
    let results = Memo::new(move |_| app.tasks.interim_results.get());
    let results_card = move || {
        let row = |(label, text)| view! { <div><dt>{label}</dt><dd>{text}</dd></div> };
        let rows: Vec<(String, String)> = results.get();
        (!rows.is_empty())
            .then(|| view! { <dl class="facts interim card">{rows.into_iter().map(row).collect_view()}</dl> })
    };
    (results_card, move || is_busy.get().then(card)).into_any()
}

/// Leads the user through measuring a known length, to set a plan's scale.
pub fn ruler(app: App) -> AnyView {
    let length = StoredValue::new(String::new());
    let ends = Memo::new(move |_| app.ruler.read().as_ref().map(|ruler| ruler.ends.len()));
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        if let Some(ruler) = app.ruler.get_untracked() {
            app.ok_or_notify(set_scale(app, &ruler, &length.get_value()));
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

/// Tells the user what a click on the data would do.
pub fn hint(app: App) -> AnyView {
    let hint = Memo::new(move |_| {
        app.active_tool().map(|tool| tool.hint).or_else(|| selected_guide(app).clicks.map(|(_, hint)| hint))
    });
    (move || hint.get().map(|hint| view! { <p class="notice hint card">{icon(icons::POINTER)}{hint}</p> })).into_any()
}

pub fn tool_bar(app: App) -> AnyView {
    let offered = Memo::new(move |_| app.editor().map(|(_, editor)| editor.tools()));
    let active = Memo::new(move |_| app.active_tool());
    let button = move |tool: Tool| {
        view! { <button class="quiet" title=tool.hint aria-pressed=move || (active.get() == Some(tool)).to_string() on:click=move |_| app.select_tool(Some(tool))>{tool.label}</button> }
    };
    let bar = move |tools: Vec<Tool>| view! { <div class="tools card" role="toolbar" aria-label="Tools">{tools.into_iter().map(button).collect_view()}</div> };
    (move || offered.get().map(bar)).into_any()
}

pub fn notices(app: App) -> AnyView {
    let notice = move |notice: Notice| {
        let Notice { text, severity } = notice.clone();
        let is_alert = severity != Severity::Info;
        view! {
            <div class="notice card" class:error=severity == Severity::Error class:warning=severity == Severity::Warning role=if is_alert { "alert" } else { "status" }>
                {icon(if is_alert { icons::ALERT } else { icons::CHECK })}
                <span>{text}</span>
                {icon_button(icons::CLOSE, "Dismiss", move || app.notices.dismiss(&notice))}
            </div>
        }
    };
    (move || app.notices.all().into_iter().map(notice).collect_view()).into_any()
}

/// Offers the settings of a link's sender, where this GPU would choose different values.
pub fn senders_settings(app: App) -> AnyView {
    let differing = Memo::new(move |_| {
        let reports = app.reports.read();
        let settings = |id: &String| Some((id.clone(), reports.get(id)?.senders_settings.clone()));
        let layers = app
            .scene
            .read()
            .layers
            .iter()
            .filter(|layer| !layer.sender.is_empty())
            .map(|layer| layer.id.clone())
            .collect::<Vec<_>>();
        layers.iter().filter_map(settings).filter(|(_, settings)| !settings.is_empty()).collect::<Vec<_>>()
    });
    let answer = move |is_accepted: bool| {
        app.ok_or_notify(app.edit(Change::Done, |scene| {
            for (id, settings) in differing.get_untracked() {
                scene.layer_mut(&id).into_iter().for_each(|layer| layer.sender.clear());
                scene.set(&Section::Params(id), settings.into_iter().filter(|_| is_accepted))?;
            }
            Ok(())
        }));
    };
    let card = move || {
        let names: Vec<String> = differing.read().iter().map(|(id, _)| app.scene.read_untracked().name(id)).collect();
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

/// The position and the values under the pointer.
pub fn readout(app: App) -> AnyView {
    let card = move |Picked { name, position, is_in_plot, values }| {
        let row = |label: &str, text: String| Fact::new("", label, Default::default(), text);
        // A position far from the origin needs more digits.
        let size = app.stage.drawn_viewpoint.get_untracked().map_or(1.0, |viewpoint| viewpoint.bounds.size().length());
        let digits = 5 + (DVec3::abs(position).max_element() / size).log10().clamp(0.0, 11.0).ceil() as usize;
        let position = position.to_array().map(|part| short(part, digits)).join(", ");
        let rows = (!is_in_plot)
            .then(|| row("position", position))
            .into_iter()
            .chain(values.into_iter().map(|(name, value): (String, String)| row(&name, value)))
            .collect();
        view! { <div class="readout card"><h3>{name}</h3>{facts(rows)}</div> }
    };
    (move || app.hover.picked.get().map(card)).into_any()
}

/// Asks for the files that the scene refers to and the page does not have.
pub fn missing_files(app: App) -> AnyView {
    let names = Memo::new(move |_| {
        let scene = app.scene.read();
        let reports = app.reports.read();
        let is_missing = |id: &str| {
            reports
                .get(id)
                .and_then(|report| report.error.as_ref())
                .is_some_and(|error| error.kind == ErrorKind::MissingFile)
        };
        let origins = scene.sources.iter().filter(|source| is_missing(&source.id)).map(|source| &source.spec.origin);
        let wanted = |origin: &Origin| -> Vec<String> {
            if origin.is_tile_list() {
                return vec![format!("the folder {}", origin.name())];
            }
            let missing = origin.files().into_iter().filter(|file| app.worker.is_missing(file));
            missing.map(|file| file.base_name().to_owned()).collect()
        };
        origins.flat_map(wanted).collect::<Vec<_>>()
    });
    let card = move || {
        view! {
            <div class="wanted card" role="alert">
                {icon(icons::DROP)}
                <h2>"Drop "{names.get().join(" and ")}" here"</h2>
                <p class="muted">"This scene was made with data that is too large for a link. It stays on your computer."</p>
                {button("primary", icons::OPEN, "Choose file", move || open::show_file_picker(app))}
            </div>
        }
    };
    (move || (!names.read().is_empty()).then(card)).into_any()
}
