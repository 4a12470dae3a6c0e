//! Play, pause and reset, for a setting that counts steps.

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde_json::Value;

use super::super::widgets::{icon_button, icons};
use super::Setting;
use crate::scene::Section;
use crate::ui::app::{Change, app};
use crate::ui::report::effective;
use crate::ui::runner;
use crate::ui::view::hold_camera;

impl Setting {
    /// Playing is one drag of the setting, so it is undone as one. It ends with the control, or at any other change of it.
    pub(super) fn player(self) -> AnyView {
        // Each playing has its own number, so that one which was paused never goes on beside the next.
        let (playing, played) = (RwSignal::new(None::<u32>), StoredValue::new(0));
        let play = move || {
            *played.write_value() += 1;
            let own = Some(played.get_value());
            playing.set(own);
            hold_camera();
            spawn_local(async move {
                let mut reached = self.value.try_get_untracked();
                while playing.try_get_untracked() == Some(own)
                    && self.value.try_get_untracked() == reached
                    && self.advance()
                {
                    reached = self.value.try_get_untracked();
                    runner::idle().await;
                }
                playing.try_update(|playing| playing.take_if(|number| Some(*number) == own));
                app().end_drag();
            });
        };
        let reset = move || {
            playing.set(None);
            self.set(Ok(Value::Null), Change::Done);
        };
        let switch = move || match playing.get() {
            Some(_) => icon_button(icons::PAUSE, "Pause", move || playing.set(None)),
            None => icon_button(icons::PLAY, "Play", play),
        };
        (switch, icon_button(icons::RESET, "Reset", reset)).into_any()
    }

    /// Says whether it could.
    fn advance(self) -> bool {
        let (section, reports) = (self.section.get_value(), app().reports.read_untracked());
        let has_failed =
            matches!(&section, Section::Params(id) if reports.get(id).is_some_and(|report| report.error.is_some()));
        let (settings, spec) = (effective(&app().scene.read_untracked(), &reports, &section), self.spec.get_value());
        drop(reports);
        let number = |key: Option<&str>| settings.get(key?)?.as_u64();
        if let Some((steps, pace)) = number(Some(spec.key)).zip(number(spec.pace)).filter(|_| !has_failed) {
            self.set(Ok((steps + pace).into()), Change::Dragging);
        }
        !has_failed && self.refusal.get_untracked().is_none()
    }
}
