//! Controls, generated from the settings' declarations.

mod lengths;
mod lists;
mod player;
mod records;

use leptos::prelude::*;
use serde_json::Value;
use web_sys::Event;

use super::widgets::{icon, icons};
use crate::data::settings::{Settings, Slider, Spec, Type, joined_rows};
use crate::data::short;
use crate::error::{Result, refuse};
use crate::scene::{Scene, Section};
use crate::ui::app::{Change, app};
use crate::ui::report::fallbacks;

const SLIDER_STEPS: f64 = 200.0;
/// A choice of up to this many options is a row of buttons.
const MOST_SEGMENTS: usize = 3;

/// One setting of the scene, as a control sees it.
#[derive(Clone, Copy)]
struct Setting {
    section: StoredValue<Section>,
    spec: StoredValue<Spec>,
    /// What each setting of its section is when it is not set.
    fallbacks: Memo<Settings>,
    value: Memo<Value>,
    is_set: Memo<bool>,
    refusal: RwSignal<Option<String>>,
}

/// `heading` is for the settings that are declared in no group.
pub fn controls(section: Section, heading: &'static str) -> AnyView {
    let app = app();
    let specs = app.scene.read_untracked().specs(&section);
    let section = StoredValue::new(section);
    let given = Memo::new(move |_| app.scene.read().settings(&section.read_value()).cloned().unwrap_or_default());
    let fallbacks = Memo::new(move |_| fallbacks(&app.scene.read(), &app.reports.read(), &section.read_value()));
    let group = |specs: &[Spec]| {
        let rows: Vec<_> = specs.iter().map(|spec| Setting::new(section, spec, given, fallbacks)).collect();
        let shown: Vec<_> = rows.iter().map(|row| row.shown(given, fallbacks)).collect();
        let rows =
            rows.into_iter().zip(shown.clone()).map(|(row, shown)| move || shown.get().then(|| untrack(|| row.view())));
        let heading = if specs[0].group.is_empty() { heading } else { specs[0].group };
        view! {
            <section class="group" hidden=move || !shown.iter().any(Memo::get)>
                {(!heading.is_empty()).then(|| view! { <h3>{heading}</h3> })}
                {rows.collect_view()}
            </section>
        }
    };
    specs.chunk_by(|a, b| a.group == b.group).map(group).collect_view().into_any()
}

/// Each is a value and its label.
pub fn options(options: Signal<Vec<(String, String)>>, current: Signal<String>) -> AnyView {
    let option = move |(value, label): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || *current.read() == own>{label}</option> }
    };
    (move || options.get().into_iter().map(option).collect_view()).into_any()
}

fn lookup(key: &str, given: Memo<Settings>, fallbacks: Memo<Settings>) -> Value {
    given.read().get(key).or(fallbacks.read().get(key)).cloned().unwrap_or_default()
}

impl Setting {
    fn new(section: StoredValue<Section>, spec: &Spec, given: Memo<Settings>, fallbacks: Memo<Settings>) -> Self {
        let (key, joins) = (spec.key, spec.joins);
        let value = move |_: Option<&Value>| match joins {
            Some(input) => joined_rows(key, input, |key| lookup(key, given, fallbacks)).into(),
            None => lookup(key, given, fallbacks),
        };
        Self {
            section,
            spec: StoredValue::new(spec.clone()),
            fallbacks,
            value: Memo::new(value),
            is_set: Memo::new(move |_| given.read().contains_key(key)),
            refusal: RwSignal::new(None),
        }
    }

    fn shown(self, given: Memo<Settings>, fallbacks: Memo<Settings>) -> Memo<bool> {
        Memo::new(move |_| {
            let spec = self.spec.read_value();
            let has_choice = !matches!(spec.kind, Type::VectorArray | Type::Column(_))
                || self.is_set.get()
                || self.choices().len() > 1;
            has_choice && spec.unmet(|key| lookup(key, given, fallbacks)).is_none()
        })
    }

    fn set(self, value: Result<Value>, change: Change) {
        let (section, Spec { key, reframes, .. }) = (self.section.get_value(), self.spec.get_value());
        let edit = |scene: &mut Scene, value| {
            scene.camera.retain(|key, _| !reframes || key == "orthographic");
            scene.set_shown(&section, vec![(key, value)])
        };
        let outcome = value.and_then(|value| app().edit(change, |scene| edit(scene, value)));
        self.refusal.try_set(outcome.err().map(|error| error.message));
    }

    fn choices(self) -> Vec<(String, String)> {
        let (scene, reports) = (app().scene.read(), app().reports.read());
        let names = |id: &str, only_vectors: bool| {
            let quantities = reports.get(id).into_iter().flat_map(|report| &report.quantities);
            quantities
                .filter(|(_, is_vector)| *is_vector || !only_vectors)
                .map(|(name, _)| (name.clone(), name.clone()))
                .collect::<Vec<_>>()
        };
        match (self.spec.read_value().kind, &*self.section.read_value()) {
            (Type::Choice(options), _) => {
                options.iter().map(|&(name, label)| (name.to_owned(), label.to_owned())).collect()
            }
            // The boundary of a mesh can also be coloured by its height, which is no array of the field.
            (Type::Attribute, Section::Params(_)) if self.fallbacks.read().contains_key("$field_arrays") => {
                let listed = self.fallbacks.read()["$field_arrays"].as_array().cloned().unwrap_or_default();
                listed.iter().filter_map(Value::as_str).map(|name| (name.to_owned(), name.to_owned())).collect()
            }
            (kind @ (Type::VectorArray | Type::Attribute), Section::Params(id)) => scene
                .layer(id)
                .and_then(|layer| layer.inputs.first())
                .map_or(Vec::new(), |(_, input)| names(input, kind == Type::VectorArray)),
            (Type::Column(fact) | Type::Columns(fact), _) => {
                let listed = self.fallbacks.read().get(fact).and_then(Value::as_array).cloned().unwrap_or_default();
                let names = listed.iter().filter_map(Value::as_str).map(|name| (name.to_owned(), name.to_owned()));
                [(String::new(), "None".to_owned())].into_iter().chain(names).collect()
            }
            (Type::Attribute, Section::Display(id)) => {
                [names(id, false), vec![(String::new(), "One colour".to_owned())]].concat()
            }
            _ => Vec::new(),
        }
    }

    fn text(self) -> String {
        self.value.read().as_str().unwrap_or_default().to_owned()
    }

    fn view(self) -> AnyView {
        let Spec { label, help, kind, default, slider, pace, .. } = self.spec.get_value();
        let input = match kind {
            Type::Flag => self.checkbox(label),
            Type::Choice(options) if options.len() <= MOST_SEGMENTS => self.segments(label, options),
            Type::Choice(_) | Type::VectorArray | Type::Attribute | Type::Column(_) => self.select(label),
            Type::Columns(_) => self.columns(),
            Type::Numbers | Type::Counts => self.list(label),
            Type::Places(start) => self.places(start),
            Type::Names(fact) => self.names(fact),
            Type::Records(headings) => self.records(headings),
            Type::Count if pace.is_some() => (self.player(), self.number(label.to_owned(), None)).into_any(),
            Type::Number | Type::Count => {
                (slider.map(|slider| self.slider(label, slider)), self.number(label.to_owned(), None)).into_any()
            }
            Type::Point | Type::Direction => self.numbers(label, &["x", "y", "z"]),
            Type::Interval => self.numbers(label, &["from", "to"]),
            Type::Text | Type::Crs => self.words(label),
            Type::Unit => self.unit_select(label),
            Type::Colour => self.colour(label),
        };
        // Coordinates of a survey need the panel's whole width.
        let is_long = move || {
            matches!(kind, Type::Places(_) | Type::Names(_))
                || !matches!(kind, Type::Numbers | Type::Counts)
                    && self.value.read().as_array().is_some_and(|parts| {
                        parts.iter().filter_map(Value::as_f64).any(|part| short(part, 7).len() > 6)
                    })
        };
        let can_be_automatic = default.is_null();
        let reset = view! {
            <button class="reset quiet" aria-label=format!("Make {label} automatic") title="Back to automatic" hidden=move || !(can_be_automatic && self.is_set.get()) on:click=move |_| self.set(Ok(Value::Null), Change::Done)>
                {icon(icons::RESET)}
            </button>
        };
        view! {
            <div class="control" class:long=is_long class:automatic=move || can_be_automatic && !self.is_set.get() title=help>
                <span class="label">{label}{move || self.unit_label(&self.spec.read_value()).map(|unit| view! { " " <small>{unit}</small> })}{reset}</span>
                <div class="inputs">{input}</div>
                {move || self.refusal.get().map(|refusal| view! { <p class="refusal" role="alert">{refusal}</p> })}
            </div>
        }
        .into_any()
    }

    fn checkbox(self, label: &'static str) -> AnyView {
        let on_change = move |event| self.set(Ok(event_target_checked(&event).into()), Change::Done);
        view! { <input type="checkbox" aria-label=label prop:checked=move || *self.value.read() == true on:change=on_change /> }.into_any()
    }

    fn segments(self, label: &'static str, options: &'static [(&'static str, &'static str)]) -> AnyView {
        let segment = move |&(name, label): &(&'static str, &'static str)| {
            let choose = move |_| self.set(Ok(name.into()), Change::Done);
            view! { <button aria-pressed=move || (self.text() == name).to_string() on:click=choose>{label}</button> }
        };
        view! { <div class="segments" role="group" aria-label=label>{options.iter().map(segment).collect_view()}</div> }
            .into_any()
    }

    fn select(self, label: &'static str) -> AnyView {
        let (choices, current) = (Memo::new(move |_| self.choices()), Memo::new(move |_| self.text()));
        let on_change = move |event| self.set(Ok(event_target_value(&event).into()), Change::Done);
        view! { <select aria-label=label on:change=on_change>{options(choices.into(), current.into())}</select> }
            .into_any()
    }

    fn words(self, label: &'static str) -> AnyView {
        let on_change = move |event| {
            self.set(Ok(Some(event_target_value(&event)).filter(|text| !text.trim().is_empty()).into()), Change::Done)
        };
        view! { <input type="text" placeholder="automatic" aria-label=label prop:value=move || self.text() on:change=on_change /> }.into_any()
    }

    fn colour(self, label: &'static str) -> AnyView {
        let on_input = move |event| self.set(Ok(event_target_value(&event).into()), Change::Dragging);
        view! { <input type="color" aria-label=label prop:value=move || self.text() on:input=on_input on:change=|_| app().end_drag() /> }.into_any()
    }

    fn numbers(self, label: &'static str, parts: &[&str]) -> AnyView {
        (0..)
            .zip(parts)
            .map(|(index, part)| self.number(format!("{label} {part}"), Some(index)))
            .collect_view()
            .into_any()
    }

    /// A box for the number, or for one `part` of a list. Emptying it restores its default.
    fn number(self, label: String, part: Option<usize>) -> AnyView {
        let shown = move || {
            let value = self.value.read();
            if let Some(with_unit) = value.as_str() {
                return with_unit.to_owned();
            }
            let number = part.map_or(&*value, |part| &value[part]).as_f64();
            let number = number.map(|number| self.in_shown_unit(&self.spec.read_value(), number));
            // An automatic value needs only the digits that tell it from its neighbours.
            let digits = |number: f64| {
                if self.is_set.get() { 15 } else { (number.abs().log10().max(0.0) as usize + 2).clamp(3, 15) }
            };
            number.map_or(String::new(), |number| short(number, digits(number)))
        };
        let on_change = move |event: Event| {
            let (text, spec) = (event_target_value(&event), self.spec.get_value());
            let value = match (part, self.value.get_untracked()) {
                (Some(part), current) if text.trim().is_empty() => self.with_automatic_part(current, part),
                _ if text.trim().is_empty() => Ok(Value::Null),
                (Some(part), current) => Spec::new("", Type::Number).parse(&text).and_then(|number| {
                    // With nothing to start from, the other parts begin the same.
                    let mut parts = current.as_array().cloned().unwrap_or(vec![number.clone(); 3]);
                    parts[part] = number;
                    spec.check(&parts.into())
                }),
                _ => self.parse_typed(&spec, &text),
            };
            self.set(value, Change::Done);
        };
        view! { <input type="text" class="number" spellcheck="false" autocomplete="off" aria-label=label prop:value=shown on:change=on_change /> }.into_any()
    }

    /// The list with one part back at its automatic value. Once all are, the whole is automatic again.
    fn with_automatic_part(self, mut list: Value, part: usize) -> Result<Value> {
        let spec = self.spec.get_value();
        let automatic = self.fallbacks.read_untracked().get(spec.key).cloned().unwrap_or_default();
        let Some((own, usual)) = list.get_mut(part).zip(automatic.get(part)) else {
            refuse!("this needs a number; the button beside the label clears them all");
        };
        *own = usual.clone();
        if list == automatic { Ok(Value::Null) } else { spec.check(&list) }
    }

    fn slider(self, label: &'static str, slider: Slider) -> AnyView {
        let is_linear = matches!(slider, Slider::Linear(..) | Slider::Over(_));
        let warp = move |value: f64| if is_linear { value } else { value.ln() };
        let ends = move |fallbacks: &Settings| {
            let known = |key: &str| fallbacks.get(key).cloned().unwrap_or_default();
            let ends = match slider {
                Slider::Linear(low, high) | Slider::Logarithmic(low, high) => [low, high],
                Slider::Relative(low, high) => {
                    [low, high].map(|end| end * known(self.spec.read_value().key).as_f64().unwrap_or(1.0))
                }
                Slider::Over(fact) => [0, 1].map(|end| known(fact)[end].as_f64().unwrap_or(end as f64)),
            };
            ends.map(warp)
        };
        // A count has a step for each value, so that a key always moves it.
        let is_whole = is_linear && self.spec.read_value().kind == Type::Count;
        let steps = move |[low, high]: [f64; 2]| if is_whole { (high - low).max(1.0) } else { SLIDER_STEPS };
        let place = move || {
            let [low, high] = ends(&self.fallbacks.read());
            self.as_number()
                .map_or(0.0, |value| steps([low, high]) * (warp(value) - low) / (high - low))
                .clamp(0.0, steps([low, high]))
        };
        let on_input = move |event: Event| {
            let [low, high] = ends(&self.fallbacks.read_untracked());
            let warped = low + (high - low) * event_target_value(&event).parse().unwrap_or(0.0) / steps([low, high]);
            let (value, spec) = (if is_linear { warped } else { warped.exp() }, self.spec.get_value());
            // A narrow range far from 0 needs more digits.
            let digits =
                3 + if is_linear { (value.abs() / (high - low)).log10().ceil().clamp(0.0, 12.0) as usize } else { 0 };
            self.set(
                spec.parse(&short(
                    if spec.kind == Type::Count { value.round() } else { value },
                    if is_whole { 15 } else { digits },
                )),
                Change::Dragging,
            );
        };
        view! {
            <input type="range" min="0" max=move || steps(ends(&self.fallbacks.read())) aria-label=format!("{label} slider") prop:value=place on:input=on_input on:change=|_| app().end_drag() on:pointerup=|_| app().end_drag() />
        }
        .into_any()
    }
}
