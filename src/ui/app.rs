//! The page's state. The scene is the document; the rest follows from it or is gone on reload.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use gloo::utils::window;
use leptos::prelude::*;
use serde_json::Value;

use super::browser::{remember, remembered};
use super::placing::{Arrival, Choice};
use super::report::Report;
use super::runner::Runner;
use super::view::tools::{self, Hand};
use super::view::{Ruler, Stage};
use super::worker::Client;
use super::{address, runner, storage};
use crate::analysis::Guide;
use crate::data::UnitDoubt;
use crate::error::{ColumnQuestion, Error, ErrorKind, Result};
use crate::render::{Legend, Picked, Theme, Viewpoint};
use crate::scene::{History, Recipe, Scene, Section};

const THEME_KEY: &str = "octant.theme";
const REMARK_MS: u32 = 6000;

/// Stands for the one `State`. Views must be `Send`, and can hold this where they could not hold that.
pub struct App;

pub struct State {
    pub scene: RwSignal<Scene>,
    pub history: RwSignal<History>,
    pub selected: RwSignal<Option<String>>,
    pub reports: RwSignal<HashMap<String, Report>>,
    pub legends: RwSignal<Vec<Legend>>,
    /// Of the last frame.
    pub viewpoint: RwSignal<Option<Viewpoint>>,
    pub picked: RwSignal<Option<Picked>>,
    pub ruler: RwSignal<Option<Ruler>>,
    pub hand: RwSignal<Hand>,
    /// Of what is picked.
    pub explanation: RwSignal<Guide>,
    pub activity: RwSignal<Option<(String, f64)>>,
    pub notices: RwSignal<Vec<Notice>>,
    pub dialog: RwSignal<Option<Dialog>>,
    /// The files of a drop that wait while the user is asked about an earlier one.
    pub waiting_files: RefCell<VecDeque<Recipe>>,
    pub theme: RwSignal<Theme>,
    pub runner: Runner,
    pub stage: Stage,
    pub worker: Rc<Client>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Notice {
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tone {
    Remark,
    Warning,
    Error,
}

#[derive(Clone, PartialEq)]
pub enum Dialog {
    Gallery,
    Share,
    Save,
    Help,
    Recent,
    Benchmark,
    /// Asks how to read a table whose numbers could be read two ways.
    Decimal {
        question: String,
        recipe: Recipe,
    },
    /// Asks for another sheet of a workbook.
    Sheet {
        question: String,
        recipe: Recipe,
    },
    /// Asks which columns of a table are its position.
    Columns {
        question: ColumnQuestion,
        recipe: Recipe,
    },
    /// Asks what a dropped file is for.
    Role {
        question: String,
        choices: Vec<Choice>,
        arrival: Box<Arrival>,
    },
    /// Asks for the unit of this source, whose declared one is implausible.
    Unit {
        id: String,
        doubt: UnitDoubt,
    },
    /// Asks before this scene takes the place of the open one.
    Confirm {
        title: String,
        reasons: Vec<String>,
        action: &'static str,
        scene: Scene,
    },
}

/// Whether a change stands alone, or is one of many while a control is dragged.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Done,
    Dragging,
}

pub fn app() -> &'static App {
    &App
}

impl std::ops::Deref for App {
    type Target = State;

    fn deref(&self) -> &State {
        thread_local! {
            static STATE: &'static State = Box::leak(Box::new(State::new()));
        }
        STATE.with(|state| *state)
    }
}

impl State {
    fn new() -> Self {
        let prefers_dark =
            window().match_media("(prefers-color-scheme: dark)").ok().flatten().is_some_and(|query| query.matches());
        let stored = remembered(THEME_KEY);
        Self {
            scene: RwSignal::default(),
            history: RwSignal::default(),
            selected: RwSignal::default(),
            reports: RwSignal::default(),
            legends: RwSignal::default(),
            viewpoint: RwSignal::default(),
            picked: RwSignal::default(),
            ruler: RwSignal::default(),
            hand: RwSignal::default(),
            explanation: RwSignal::default(),
            activity: RwSignal::default(),
            notices: RwSignal::default(),
            dialog: RwSignal::default(),
            waiting_files: RefCell::default(),
            theme: RwSignal::new(stored.unwrap_or(if prefers_dark { Theme::Dark } else { Theme::Light })),
            runner: Runner::default(),
            stage: Stage::default(),
            worker: Rc::default(),
        }
    }

    /// Changes the scene, so that it can be undone. If `edit` fails, nothing changes.
    pub fn edit<T>(&self, change: Change, edit: impl FnOnce(&mut Scene) -> Result<T>) -> Result<T> {
        let before = self.scene.get_untracked();
        let mut after = before.clone();
        let outcome = edit(&mut after)?;
        if after != before {
            if before.ids().next().is_none() {
                address::begin_work(&after);
            }
            self.history.write().record(&before, change == Change::Dragging);
            self.runner.is_dragging.set(change == Change::Dragging);
            self.show(after);
        }
        Ok(outcome)
    }

    pub fn set(&self, section: &Section, key: &str, value: Value, change: Change) -> Result<()> {
        self.edit(change, |scene| scene.set(section, [(key.to_owned(), value)]))
    }

    /// The full result now replaces any draft.
    pub fn end_drag(&self) {
        self.history.write().end_gesture();
        if self.runner.is_dragging.replace(false) {
            runner::refresh();
        }
    }

    pub fn replace(&self, scene: Scene) {
        let last = scene.ids().last().map(str::to_owned);
        // `edit` does this for an empty page.
        if self.scene.read_untracked().ids().next().is_some() {
            address::begin_work(&scene);
        }
        self.attempt(self.edit(Change::Done, |open| {
            *open = scene;
            Ok(())
        }));
        runner::retry();
        self.selected.set(last);
        self.dialog.set(None);
    }

    pub fn undo(&self) {
        self.travel(History::undo);
    }

    pub fn redo(&self) {
        self.travel(History::redo);
    }

    fn travel(&self, step: fn(&mut History, &Scene) -> Option<Scene>) {
        let scene = step(&mut self.history.write(), &self.scene.read_untracked());
        if let Some(scene) = scene {
            // The shape that was being drawn may have lost its last corner.
            tools::take(untrack(tools::tool));
            self.show(scene);
        }
    }

    fn show(&self, scene: Scene) {
        let first_file =
            |scene: &Scene| scene.sources.first().map(|source| source.recipe.origin.files().first().copied().cloned());
        if first_file(&scene) != first_file(&self.scene.read_untracked()) {
            address::flush();
            storage::begin_record();
        }
        if !self
            .selected
            .read_untracked()
            .as_deref()
            .is_some_and(|selected| scene.references().iter().any(|id| id == selected))
        {
            self.selected.set(scene.ids().last().map(str::to_owned));
        }
        self.scene.set(scene);
        self.picked.set(None);
        self.ruler.set(None);
        address::update();
        runner::refresh();
    }

    pub fn set_theme(&self, theme: Theme) {
        self.theme.set(theme);
        remember(THEME_KEY, theme);
        self.stage.redraw();
    }

    /// Tells the user if it failed.
    pub fn attempt<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.complain(&error)).ok()
    }

    /// Stays until it is dismissed. A lost device has its own notice.
    pub fn complain(&self, error: &Error) {
        if !matches!(error.kind, ErrorKind::Cancelled | ErrorKind::DeviceLost) {
            self.post(Notice { text: error.message.clone(), tone: Tone::Error });
        }
    }

    /// Unlike a remark, it stays until it is dismissed.
    pub fn warn(&self, text: String) {
        self.post(Notice { text, tone: Tone::Warning });
    }

    pub fn remark(&self, text: impl Into<String>) {
        let notice = Notice { text: text.into(), tone: Tone::Remark };
        self.post(notice.clone());
        Timeout::new(REMARK_MS, move || app().dismiss(&notice)).forget();
    }

    fn post(&self, notice: Notice) {
        self.dismiss(&notice);
        self.notices.write().push(notice);
    }

    pub fn dismiss(&self, notice: &Notice) {
        self.notices.write().retain(|other| other != notice);
    }
}
