//! What the browser keeps, so that a reload or a crash loses nothing. `public/store.js` holds it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use serde::Deserialize;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use super::app::app;
use super::browser::thrown;
use super::runner::spawn;
use crate::error::{Error, Result};
use crate::scene::{FileRef, Place, Scene, link};

/// Copying a larger file would take longer than finding it again.
const MOST_BYTES: f64 = 1e9;

#[wasm_bindgen(js_namespace = octantStore)]
extern "C" {
    #[wasm_bindgen(catch, js_name = list)]
    async fn list_in(shelf: &str) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = remove)]
    async fn remove_from(shelf: &str, key: &str) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = file)]
    async fn stored_file(key: &str) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = keepFile)]
    async fn keep_file(key: &str, name: &str, blob: &Blob) -> std::result::Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = keepScene)]
    async fn keep_link(work: u32, name: &str, link: &str) -> std::result::Result<JsValue, JsValue>;
}

pub const SCENES: &str = "scenes";
pub const FILES: &str = "files";

/// A scene or a file.
#[derive(Clone, Deserialize)]
pub struct Stored {
    pub key: String,
    pub name: String,
    pub link: String,
    pub bytes: f64,
    pub when: String,
}

thread_local! {
    /// Files that are stored, or were tried or removed.
    static SETTLED: RefCell<HashSet<String>> = RefCell::default();
    /// The number of the record in Recent that the scene is written to.
    static WORK: Cell<u32> = const { Cell::new(0) };
    static HAS_COMPLAINED: Cell<bool> = const { Cell::new(false) };
}

pub async fn list(shelf: &str) -> Result<Vec<Stored>> {
    serde_json::from_str(&list_in(shelf).await.map_err(thrown)?.as_string().unwrap_or_default()).map_err(Error::other)
}

pub async fn remove(shelf: &str, key: &str) -> Result<()> {
    remove_from(shelf, key).await.map(drop).map_err(thrown)
}

/// Fetches the scene's files that the page lacks, and stores those that the browser lacks.
pub async fn exchange_files(scene: &Scene) {
    for file in scene.files() {
        let Place::Hash(hash) = &file.place else { continue };
        let at_hand = app().worker.shelf.borrow().get(hash).cloned();
        match at_hand {
            Some(blob) if SETTLED.with_borrow_mut(|settled| settled.insert(hash.clone())) => {
                spawn(store(hash.clone(), file.base_name().to_owned(), blob))
            }
            Some(_) => {}
            // If this fails, the user is asked for the file.
            None => {
                if let Ok(blob) = stored_file(hash).await.and_then(JsCast::dyn_into::<Blob>) {
                    SETTLED.with_borrow_mut(|settled| settled.insert(hash.clone()));
                    app().worker.shelf.borrow_mut().insert(hash.clone(), blob);
                }
            }
        }
    }
}

async fn store(hash: String, name: String, blob: Blob) -> Result<()> {
    let unkept = |cause: &str| format!("{name} is not kept for a reload, since {cause}.");
    if blob.size() > MOST_BYTES {
        app().remark(unkept("it is over 1 GB"));
        return Ok(());
    }
    keep_file(&hash, &name, &blob)
        .await
        .map(drop)
        .map_err(|cause| Error::other(unkept(&thrown(cause).message) + " Recent lists what is kept."))
}

/// What was stored so far stays as it is.
pub fn begin_record() {
    WORK.set(WORK.get() + 1);
}

/// A file that is dropped is stored, even if it was removed from Recent before.
pub fn store_again(file: &FileRef) {
    if let Place::Hash(hash) = &file.place {
        SETTLED.with_borrow_mut(|settled| settled.remove(hash));
    }
}

pub fn keep_scene(scene: &Scene) {
    let Some(name) = scene.heading() else { return };
    let link = link::to("", scene);
    let work = WORK.get();
    spawn(async move {
        match keep_link(work, &name, &link).await {
            Err(cause) if !HAS_COMPLAINED.replace(true) => {
                Err(Error::other(format!("This scene is kept in the address bar alone, since {}.", thrown(cause))))
            }
            _ => Ok(()),
        }
    });
}
