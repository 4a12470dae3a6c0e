//! Stores scenes and files in the browser, so that a reload or a crash loses nothing.
//!
//! The database is IndexedDB, which `public/store.js` wraps.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use super::browser::js_error;
use super::notices::Notices;
use super::tasks::Tasks;
use super::worker::Client;
use octant_data::error::{Error, Result};
use octant_engine::scene::{FileRef, Place, Scene, link};

/// Copying a larger file would take longer than asking the user for it again.
const MAX_FILE_BYTES: f64 = 1e9;
/// A larger file is stored in the background after it has been drawn, since copying it would slow down reading it.
const MAX_PROMPT_BYTES: f64 = 32e6;

#[wasm_bindgen(js_namespace = octantStore)]
extern "C" {
    #[wasm_bindgen(catch, js_name = list)]
    async fn list_records(store: &str) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = remove)]
    async fn remove_record(store: &str, key: &str) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = file)]
    async fn get_file(key: &str) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = keepFile)]
    async fn put_file(key: &str, name: &str, blob: &Blob) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = keepScene)]
    async fn put_scene(record: u32, name: &str, link: &str) -> std::result::Result<JsValue, JsValue>;
}

/// The name of the object store for scenes.
pub const SCENES: &str = "scenes";
/// The name of the object store for files.
pub const FILES: &str = "files";

/// A stored scene or file.
#[derive(Clone, Deserialize)]
pub struct Record {
    pub key: String,
    pub name: String,
    pub link: String,
    pub bytes: f64,
    pub when: String,
}

/// The records of an object store, newest first.
pub async fn list(store: &str) -> Result<Vec<Record>> {
    let json = list_records(store).await.map_err(js_error)?;
    serde_json::from_str(&json.as_string().unwrap_or_default()).map_err(Error::other)
}

pub async fn remove(store: &str, key: &str) -> Result<()> {
    remove_record(store, key).await.map(drop).map_err(js_error)
}

/// Stores the work of one page.
pub struct Storage {
    notices: Notices,
    tasks: Rc<Tasks>,
    worker: Rc<Client>,
    /// The hashes of files that are not to be stored again: they were stored, failed to be, or were removed since.
    handled_files: RefCell<HashSet<String>>,
    /// The number of the record in Recent that the scene is written to.
    record_number: Cell<u32>,
    has_reported_failure: Cell<bool>,
}

impl Storage {
    pub fn new(notices: Notices, tasks: Rc<Tasks>, worker: Rc<Client>) -> Rc<Self> {
        Rc::new(Self {
            notices,
            tasks,
            worker,
            handled_files: RefCell::default(),
            // A random start keeps the pages of one document from overwriting each other's records.
            record_number: Cell::new((js_sys::Math::random() * 1e9) as u32),
            has_reported_failure: Cell::default(),
        })
    }

    /// Loads the scene's files that the page does not have, and stores the files that the browser does not have.
    pub async fn sync_files(&self, scene: &Scene) {
        for file in scene.files() {
            let Place::Hash(hash) = &file.place else { continue };
            if let Some(blob) = self.worker.file(hash) {
                let is_new = self.handled_files.borrow_mut().insert(hash.clone());
                if is_new {
                    self.store(hash.clone(), file.base_name().to_owned(), blob);
                }
                continue;
            }
            // If loading fails, the user is asked for the file.
            if let Ok(blob) = get_file(hash).await.and_then(JsCast::dyn_into::<Blob>) {
                self.handled_files.borrow_mut().insert(hash.clone());
                self.worker.add_file(hash.clone(), blob);
            }
        }
    }

    fn store(&self, hash: String, name: String, blob: Blob) {
        let notices = self.notices;
        let is_large = (MAX_PROMPT_BYTES..=MAX_FILE_BYTES).contains(&blob.size());
        let storing = store_file(notices, hash, name, blob);
        if !is_large {
            return self.tasks.spawn(storing);
        }
        let tasks = self.tasks.clone();
        spawn_local(async move {
            tasks.idle().await;
            notices.ok_or_notify(storing.await);
        });
    }

    /// Has the next `sync_files` store a file that was dropped again, even if the user removed it from Recent.
    pub fn mark_unstored(&self, file: &FileRef) {
        if let Place::Hash(hash) = &file.place {
            self.handled_files.borrow_mut().remove(hash);
        }
    }

    /// Starts a new record in Recent. Earlier records stay as they are.
    pub fn begin_record(&self) {
        self.record_number.update(|number| number + 1);
    }

    /// Writes the scene to the current record. Only the first failure is reported.
    pub fn store_scene(self: &Rc<Self>, scene: &Scene) {
        let Some(name) = scene.heading() else { return };
        // The record never leaves this browser, so nothing is stripped from it.
        let link = format!("#{}", link::fragment(scene));
        let record = self.record_number.get();
        let storage = self.clone();
        self.tasks.spawn(async move {
            match put_scene(record, &name, &link).await {
                Err(cause) if !storage.has_reported_failure.replace(true) => {
                    let cause = js_error(cause);
                    Err(Error::other(format!("This scene is kept in the address bar alone, since {cause}.")))
                }
                _ => Ok(()),
            }
        });
    }
}

async fn store_file(notices: Notices, hash: String, name: String, blob: Blob) -> Result<()> {
    let not_stored = |cause: &str| format!("{name} is not kept for a reload, since {cause}.");
    if blob.size() > MAX_FILE_BYTES {
        notices.info(not_stored("it is over 1 GB"));
        return Ok(());
    }
    match put_file(&hash, &name, &blob).await {
        Ok(_) => Ok(()),
        Err(cause) => Err(Error::other(not_stored(&js_error(cause).message) + " Recent lists what is kept.")),
    }
}
