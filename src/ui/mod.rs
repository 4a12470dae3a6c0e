//! The web page and its worker.
//!
//! A page's state is reached through an [`App`] handle, which is passed to every function and view that needs it, so
//! one document can hold several pages. The modules form layers, and each uses only the layers before it:
//!
//! 1. Helpers without state: `browser`, `device`, `tables`, `folders`, `arrays`, `report`, `dialog` and `warm_up`.
//! 2. The parts of a page, each with private state: `notices`, `tasks`, `worker`, `storage`, `address`, `stage` and
//!    `runner`.
//! 3. `app`, which joins the parts and edits the scene.
//! 4. The user's actions: `recovery`, `refinement`, `preview`, `wiring`, `replacing`, `placing`, `open` and `save`.
//! 5. The views: `view` and `panels`.
//! 6. A page's script API, and the document that mounts pages and passes events to them: `api` and `document`.

mod address;
mod api;
mod app;
mod arrays;
mod browser;
mod device;
mod dialog;
mod document;
mod folders;
mod notices;
mod open;
mod panels;
mod placing;
mod preview;
mod recovery;
mod refinement;
mod replacing;
mod report;
mod runner;
mod save;
mod stage;
mod storage;
mod tables;
mod tasks;
mod view;
mod warm_up;
mod wiring;
mod worker;

use leptos::prelude::mount_to_body;
use wasm_bindgen_futures::spawn_local;

/// Fills the document with one page, or with an explanation if the browser has no usable GPU.
pub fn page_main() {
    browser::report_panics();
    spawn_local(async {
        let opened = match browser::has_webgpu() {
            true => device::open_gpu().await.map_err(|error| error.to_string()),
            false => Err("this browser has no WebGPU".to_owned()),
        };
        document::remove_loading_notice();
        match opened {
            Ok(gpu) => document::start(gpu),
            Err(cause) => {
                api::install_failure(cause.clone());
                mount_to_body(move || panels::unsupported(&cause));
            }
        }
    });
}
