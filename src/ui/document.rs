//! Mounts the pages of a document, and shares out what a document has only once.
//!
//! The first page gets the title, the address bar and `window.octant`. A shortcut, a drop or a paste goes to the page
//! in which it happens, or else to the page that was used last.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo_events::EventListener;
use gloo_utils::{body, document, document_element, window};
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DataTransfer, DragEvent, Event, HtmlElement, HtmlInputElement, KeyboardEvent, Node};

use super::app::App;
use super::browser::property;
use super::device::open_gpu;
use super::{api, open, panels, preview, recovery, refinement};
use octant_data::error::{Result, refuse};
use octant_engine::scene::{History, Scene, link};
use octant_gpu::Gpu;

/// The pages of the document, in the order in which they were mounted.
#[derive(Default)]
struct Pages {
    all: RefCell<Vec<App>>,
    /// The index of the page that was used last.
    last_used: Cell<usize>,
}

impl Pages {
    /// Adds a page with an empty scene to `parent`. The page lives as long as the document.
    fn mount(&self, parent: HtmlElement, gpu: Gpu) -> App {
        let number = self.all.borrow().len() + 1;
        let owner = Owner::new();
        let app = owner.with(|| App::new(number));
        owner.with(|| mount_to(parent, move || panels::page(app)).forget());
        owner.with(|| refinement::install(app));
        // Dropping the owner would dispose of the page's signals.
        std::mem::forget(owner);
        self.all.borrow_mut().push(app);
        preview::install(app);
        recovery::start(app, gpu);
        app
    }

    /// The page that an event is meant for, which becomes the page that was used last.
    fn receiver(&self, event: &Event) -> App {
        let target = event.target().and_then(|target| target.dyn_into::<Node>().ok());
        let holds_target = |app: &App| app.root.get_untracked().is_some_and(|root| root.contains(target.as_ref()));
        let all = self.all.borrow();
        if let Some(index) = all.iter().rposition(holds_target) {
            self.last_used.set(index);
        }
        all[self.last_used.get()]
    }

    /// Invites a drop on `receiver`, and on no other page.
    fn show_drag_over(&self, receiver: Option<App>) {
        for app in self.all.borrow().iter() {
            app.is_drag_over.set(receiver.is_some_and(|receiver| std::ptr::eq(&*receiver, &**app)));
        }
    }
}

/// Removes the text that `index.html` shows while the program is downloaded.
pub fn remove_loading_notice() {
    if let Some(loading) = document().get_element_by_id("loading") {
        loading.remove();
    }
}

/// Fills the body with the document's main page. Call this only once.
pub fn start(gpu: Gpu) {
    let pages = Rc::new(Pages::default());
    let app = pages.mount(body(), gpu);
    show_title_and_theme(app);
    accept_shortcuts(pages.clone());
    accept_drops(pages.clone());
    accept_pastes(pages.clone());
    follow_address(app);
    api::install(api::caller(app), api::js_function(move |parent, _, _| mount_another(pages.clone(), parent)));
}

/// Each page has a GPU device of its own, so that its memory and its errors stay apart from those of other pages.
async fn mount_another(pages: Rc<Pages>, parent: JsValue) -> Result<JsValue> {
    let Some(parent) = parent.dyn_into::<HtmlElement>().ok().filter(|parent| parent.is_connected()) else {
        refuse!("mount needs an element that is in the document");
    };
    let gpu = open_gpu().await?;
    Ok(api::caller(pages.mount(parent, gpu)))
}

fn show_title_and_theme(app: App) {
    let title = Memo::new(move |_| app.scene.read().heading());
    Effect::new(move || {
        document().set_title(&title.get().map_or("Octant".into(), |title| format!("{title} · Octant")))
    });
    Effect::new(move || {
        document_element().set_attribute("data-theme", app.theme_name()).ok();
    });
}

fn accept_shortcuts(pages: Rc<Pages>) {
    // A button that removes itself leaves the focus on the body, so a key's target does not always tell the page.
    for name in ["pointerdown", "focusin"] {
        let pages = pages.clone();
        window_event_listener_untyped(name, move |event| _ = pages.receiver(&event));
    }
    window_event_listener(ev::keydown, move |event| on_shortcut(pages.receiver(&event), event));
}

fn on_shortcut(app: App, event: KeyboardEvent) {
    match event.key().to_lowercase().as_str() {
        _ if is_typing(&event) || !(event.ctrl_key() || event.meta_key()) => return,
        "z" if !event.shift_key() => app.undo(),
        "z" | "y" => app.redo(),
        "o" => open::show_file_picker(app),
        _ => return,
    }
    event.prevent_default();
}

fn is_typing(event: &Event) -> bool {
    let input = event.target().and_then(|target| target.dyn_into::<HtmlInputElement>().ok());
    input.is_some_and(|input| input.type_() == "text")
}

fn has_files(event: &DragEvent) -> bool {
    event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0))
}

fn accept_drops(pages: Rc<Pages>) {
    window_event_listener(ev::dragover, {
        let pages = pages.clone();
        move |event| {
            if has_files(&event) {
                event.prevent_default();
                pages.show_drag_over(Some(pages.receiver(&event)));
            }
        }
    });
    window_event_listener(ev::dragleave, {
        let pages = pages.clone();
        move |event| {
            if event.related_target().is_none() {
                pages.show_drag_over(None);
            }
        }
    });
    window_event_listener(ev::drop, move |event| {
        if has_files(&event) {
            event.prevent_default();
            pages.show_drag_over(None);
            if let Some(transfer) = event.data_transfer() {
                open::data_transfer(pages.receiver(&event), &transfer);
            }
        }
    });
}

fn accept_pastes(pages: Rc<Pages>) {
    window_event_listener_untyped("paste", move |event| {
        let app = pages.receiver(&event);
        let transfer = property(&event, "clipboardData").dyn_into::<DataTransfer>();
        if !is_typing(&event) && transfer.is_ok_and(|transfer| open::data_transfer(app, &transfer)) {
            event.prevent_default();
        }
    });
}

/// Opens the scene in the address bar, now and whenever the user edits the address or goes back.
fn follow_address(app: App) {
    app.address.attach_to_address_bar();
    open_address(app);
    app.history.set(History::default());
    EventListener::new(&window(), "hashchange", move |_| open_address(app)).forget();
}

fn open_address(app: App) {
    app.address.leave_entry();
    let fragment = window().location().hash().unwrap_or_default();
    let scene = if fragment.len() > 1 { app.ok_or_notify(link::read(&fragment)) } else { Some(Scene::default()) };
    if let Some(scene) = scene.filter(|scene| *scene != *app.scene.read_untracked()) {
        app.address.set_navigation_target(scene.clone());
        open::untrusted_scene(app, scene);
    }
}
