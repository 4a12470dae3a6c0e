//! Writes the scene to the address bar and to the Recent list shortly after each change.
//!
//! Each piece of work has its own entry in the browser's history, and its own record in Recent. Only the page that is
//! attached to the document writes to the address bar.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use gloo_utils::window;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use super::storage::Storage;
use octant_engine::engine::Evaluation;
use octant_engine::scene::{LinkCache, Scene, SharedScene};

/// Browsers refuse a page that rewrites its address on every frame.
const DEBOUNCE_MS: u32 = 200;

pub struct Address {
    scene: RwSignal<Scene>,
    evaluation: Rc<RefCell<Evaluation>>,
    storage: Rc<Storage>,
    link_cache: RefCell<LinkCache>,
    owns_address_bar: Cell<bool>,
    pending_write: RefCell<Option<Timeout>>,
    /// Whether the next write adds an entry to the browser's history, instead of replacing the current entry.
    adds_entry: Cell<bool>,
    /// The scene of the history entry that the browser has navigated to. Opening this scene adds no entry.
    navigation_target: RefCell<Option<Scene>>,
}

impl Address {
    pub fn new(scene: RwSignal<Scene>, evaluation: Rc<RefCell<Evaluation>>, storage: Rc<Storage>) -> Rc<Self> {
        Rc::new(Self {
            scene,
            evaluation,
            storage,
            link_cache: RefCell::default(),
            owns_address_bar: Cell::default(),
            pending_write: RefCell::default(),
            adds_entry: Cell::default(),
            navigation_target: RefCell::default(),
        })
    }

    pub fn attach_to_address_bar(&self) {
        self.owns_address_bar.set(true);
    }

    pub fn current_link(&self) -> String {
        let base = window().location().href().unwrap_or_default();
        if *self.scene.read_untracked() == Scene::default() {
            return base.split('#').next().unwrap_or_default().to_owned();
        }
        self.shared_scene().link(&base)
    }

    /// The scene as its link carries it. It includes the automatic settings that another GPU might choose differently.
    pub fn shared_scene(&self) -> SharedScene {
        let mut scene = self.scene.get_untracked();
        for layer in &mut scene.layers {
            if let Some(computed) = self.evaluation.borrow().computed(&layer.id) {
                layer.sender = computed.sized_by_gpu(layer);
            }
        }
        self.link_cache.borrow_mut().share(&scene, &|source| self.evaluation.borrow().material_names(source))
    }

    /// Starts a new history entry and a new record in Recent. Call this before `next` replaces other work.
    pub fn begin_entry(&self, next: &Scene) {
        let is_navigation = self.navigation_target.take().is_some_and(|target| target == *next);
        self.flush();
        self.adds_entry.set(!is_navigation);
        self.storage.begin_record();
    }

    /// Call this when the scene has changed.
    pub fn schedule_write(self: &Rc<Self>) {
        let address = self.clone();
        self.pending_write.replace(Some(Timeout::new(DEBOUNCE_MS, move || address.write())));
    }

    /// Performs a pending write at once.
    pub fn flush(&self) {
        if self.pending_write.take().is_some() {
            self.write();
        }
    }

    /// Call this when the browser has moved to another history entry. A pending write must not overwrite that entry,
    /// so it goes to Recent only.
    pub fn leave_entry(&self) {
        if self.pending_write.take().is_some() {
            self.storage.store_scene(&self.scene.read_untracked());
        }
    }

    pub fn set_navigation_target(&self, scene: Scene) {
        self.navigation_target.replace(Some(scene));
    }

    fn write(&self) {
        self.storage.store_scene(&self.scene.read_untracked());
        if !self.owns_address_bar.get() {
            return;
        }
        let Ok(history) = window().history() else { return };
        let link = self.current_link();
        if self.adds_entry.take() && window().location().href().is_ok_and(|address| address != link) {
            history.push_state_with_url(&JsValue::NULL, "", Some(&link)).ok();
        } else {
            history.replace_state_with_url(&JsValue::NULL, "", Some(&link)).ok();
        }
    }
}
