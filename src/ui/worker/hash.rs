//! Hashes a large file in a worker.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["crypto", "subtle"])]
    async fn digest(algorithm: &str, bytes: &JsValue) -> Result<JsValue, JsValue>;
}

/// The file's SHA-256 in lower-case hex, by the browser's own code. That is several times faster than WebAssembly, but
/// needs the whole file in memory. Returns `None` if the browser cannot hold or read the file.
pub async fn sha256_of_whole(blob: &Blob) -> Option<String> {
    let bytes = JsFuture::from(blob.array_buffer()).await.ok()?;
    let hash = digest("SHA-256", &bytes).await.ok()?;
    Some(Uint8Array::new(&hash).to_vec().iter().map(|byte| format!("{byte:02x}")).collect())
}
