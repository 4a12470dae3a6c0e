//! Thin wrappers of browser APIs: workers, downloads, animation frames, text and local storage.

use futures::channel::oneshot;
use futures::future::select;
use glam::UVec2;
use gloo_storage::{LocalStorage, Storage};
use gloo_timers::callback::Timeout;
use gloo_timers::future::TimeoutFuture;
use gloo_utils::{document, window};
use js_sys::Reflect;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, HtmlAnchorElement, OffscreenCanvas, OffscreenCanvasRenderingContext2d, Url};

use octant_data::error::{Error, Result};
use octant_engine::render::Coverage;

/// The longest wait for an animation frame. A hidden tab gets no frames, but a script may still be waiting for the page
/// to draw.
const FRAME_TIMEOUT_MS: u32 = 250;

/// Sends panic messages to the console.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
}

#[wasm_bindgen]
extern "C" {
    /// `public/tables.js` defines this. It must be the first to listen to the worker.
    #[wasm_bindgen(js_name = takeTablesFrom)]
    fn take_tables_from(worker: &web_sys::Worker);
}

/// The address of a file of this build, whose name has the build's hash.
pub fn built_file(stem: &str, extension: &str) -> String {
    format!("{stem}-{}.{extension}", attribute("build", "content"))
}

pub enum WorkerTask {
    ServePage,
    Benchmark,
}

/// Starts a worker, and passes it the page's compiled WebAssembly module.
pub fn start_worker(task: WorkerTask) -> Result<web_sys::Worker> {
    let worker = web_sys::Worker::new(&built_file("worker-start", "js")).map_err(js_error)?;
    take_tables_from(&worker);
    let message = object(&[
        ("bindings", attribute("bindings", "href").into()),
        ("program", wasm_bindgen::module()),
        ("isBenchmark", matches!(task, WorkerTask::Benchmark).into()),
    ]);
    worker.post_message(&message).map_err(js_error)?;
    Ok(worker)
}

/// An attribute of an element in the head of the document, where the build describes itself.
fn attribute(id: &str, name: &str) -> String {
    document().get_element_by_id(id).and_then(|element| element.get_attribute(name)).unwrap_or_default()
}

pub fn has_webgpu() -> bool {
    property(&window().navigator(), "gpu").is_truthy()
}

/// A property of a JavaScript object, or `undefined`.
pub fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn object(entries: &[(&str, JsValue)]) -> js_sys::Object {
    let object = js_sys::Object::new();
    for (name, value) in entries {
        Reflect::set(&object, &(*name).into(), value).ok();
    }
    object
}

/// Converts a thrown JavaScript value to an error with the same message.
pub fn js_error(value: JsValue) -> Error {
    Error::other(
        property(&value, "message").as_string().or(value.as_string()).unwrap_or_else(|| "the browser refused".into()),
    )
}

/// Resolves at the next animation frame after this call, even if it is awaited later.
pub fn next_frame() -> impl Future<Output = ()> {
    let (sender, frame) = oneshot::channel();
    let request = gloo_render::request_animation_frame(move |_| sender.send(()).unwrap_or(()));
    let timeout = TimeoutFuture::new(FRAME_TIMEOUT_MS);
    async move {
        select(frame, timeout).await;
        drop(request);
    }
}

pub fn download(name: &str, blob: &Blob) -> Result<()> {
    let url = Url::create_object_url_with_blob(blob).map_err(js_error)?;
    let anchor: HtmlAnchorElement = document().create_element("a").map_err(js_error)?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    Timeout::new(60_000, move || Url::revoke_object_url(&url).unwrap_or(())).forget();
    Ok(())
}

/// Rasterises a label for the view in the page's own font.
pub fn rasterise_text(text: &str, size: f64) -> Coverage {
    let rasterise = || -> Result<Coverage, JsValue> {
        let canvas = OffscreenCanvas::new(1, 1)?;
        let context = canvas.get_context_with_context_options("2d", &object(&[("willReadFrequently", true.into())]))?;
        let context: OffscreenCanvasRenderingContext2d = context.ok_or(JsValue::NULL)?.unchecked_into();
        let font = format!("{size}px Inter, system-ui, sans-serif");
        context.set_font(&font);
        let extent = UVec2::new(context.measure_text(text)?.width().ceil() as u32 + 2, (1.3 * size).ceil() as u32);
        // Resizing a canvas resets its font.
        canvas.set_width(extent.x);
        canvas.set_height(extent.y);
        context.set_font(&font);
        context.fill_text(text, 1.0, size.round())?;
        let image = context.get_image_data(0.0, 0.0, extent.x.into(), extent.y.into())?;
        Ok(Coverage { size: extent, pixels: image.data().iter().skip(3).step_by(4).copied().collect() })
    };
    rasterise().unwrap_or(Coverage { size: UVec2::ONE, pixels: vec![0] })
}

/// Whether local storage is available. A browser can refuse storage, as it does in some frames, and gloo would then
/// throw.
fn has_storage() -> bool {
    matches!(window().local_storage(), Ok(Some(_)))
}

pub fn load_preference<T: serde::de::DeserializeOwned>(key: &str) -> Option<T> {
    has_storage().then(|| LocalStorage::get(key).ok()).flatten()
}

/// Writes to local storage. A failure is ignored, since losing a preference does no harm.
pub fn save_preference(key: &str, value: impl serde::Serialize) {
    has_storage().then(|| LocalStorage::set(key, value).ok());
}
