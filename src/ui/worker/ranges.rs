//! Makes the range requests for COPC at a URL.
//!
//! The readers cannot wait for a promise, so the requests are synchronous, which a worker may do. Only the first is not,
//! since a server that ignores ranges answers it with the whole file, and must be interrupted.

use std::ops::Range;

use futures::channel::oneshot;
use futures::future::{Either, select};
use gloo_events::EventListener;
use js_sys::Uint8Array;
use wasm_bindgen::JsValue;
use web_sys::{XmlHttpRequest, XmlHttpRequestResponseType};

use crate::ui::browser::{js_error, property};
use octant_data::error::Result;
use octant_engine::scene::download;
use octant_engine::scene::ranges::{self, MIN_REQUEST_BYTES, PARTIAL_CONTENT, RangeReply};
use octant_formats::File;

/// No range is this long, so more than this comes only from a server that has stopped honouring ranges.
const MAX_BODY_BYTES: u32 = 16 << 20;

/// `None` if the file has to be downloaded whole. That download also reports why a server cannot be reached.
pub async fn open(url: &str) -> Result<Option<File>> {
    let is_candidate = ranges::may_be_copc(url);
    let Some(Ok(request)) = is_candidate.then(|| prepare("GET", url, Some(0..MIN_REQUEST_BYTES), true)) else {
        return Ok(None);
    };
    // Aborting inside the listener would call the listener again while it runs, which throws.
    let (refusal_sender, refused) = oneshot::channel::<()>();
    let _on_headers = EventListener::new(&request, "readystatechange", {
        let request = request.clone();
        let mut sender = Some(refusal_sender);
        move |_| {
            let has_headers = request.ready_state() == XmlHttpRequest::HEADERS_RECEIVED;
            if let Some(sender) = sender.take_if(|_| has_headers && request.status() != Ok(PARTIAL_CONTENT)) {
                sender.send(()).ok();
            }
        }
    });
    let (timeout_sender, mut timed_out) = oneshot::channel::<()>();
    let _on_timeout = EventListener::once(&request, "timeout", move |_| timeout_sender.send(()).unwrap_or(()));
    let (end_sender, ended) = oneshot::channel::<()>();
    let _on_end = EventListener::once(&request, "loadend", move |_| end_sender.send(()).unwrap_or(()));
    request.send().map_err(js_error)?;
    if let Either::Left(_) = select(refused, ended).await {
        request.abort().ok();
        return Ok(None);
    }
    if timed_out.try_recv() == Ok(Some(())) {
        return Err(download::stalled(url));
    }
    let own_url = url.to_owned();
    let fetch = Box::new(move |bytes| fetch_range(&own_url, bytes));
    Ok(ranges::open(url, reply_to(&request), &|| size_of_file(url), fetch))
}

fn prepare(
    method: &str,
    url: &str,
    bytes: Option<Range<u64>>,
    is_async: bool,
) -> std::result::Result<XmlHttpRequest, JsValue> {
    let request = XmlHttpRequest::new()?;
    request.open_with_async(method, url, is_async)?;
    request.set_response_type(XmlHttpRequestResponseType::Arraybuffer);
    request.set_timeout(1000 * download::STALL_SECONDS);
    if let Some(bytes) = bytes {
        request.set_request_header("Range", &ranges::range_header(&bytes))?;
    }
    Ok(request)
}

fn fetch_range(url: &str, bytes: Range<u64>) -> Result<RangeReply> {
    let request = prepare("GET", url, Some(bytes), false).map_err(js_error)?;
    match request.send() {
        Ok(()) => Ok(reply_to(&request)),
        Err(cause) if property(&cause, "name") == "TimeoutError" => Err(download::stalled(url)),
        Err(_) => Err(download::cut_short(url)),
    }
}

/// Many servers hide `Content-Range` from other sites, but `Content-Length` is never hidden.
fn size_of_file(url: &str) -> Option<u64> {
    let request = prepare("HEAD", url, None, false).ok()?;
    request.send().ok()?;
    header(&request, "content-length").filter(|_| request.status() == Ok(200))?.parse().ok()
}

/// Asking for a hidden header by its name would log an error.
fn header(request: &XmlHttpRequest, name: &str) -> Option<String> {
    let headers = request.get_all_response_headers().ok()?;
    let (_, value) = headers.lines().filter_map(|line| line.split_once(':')).find(|(own, _)| *own == name)?;
    Some(value.trim().to_owned())
}

fn reply_to(request: &XmlHttpRequest) -> RangeReply {
    let body = request.response().ok().filter(JsValue::is_object).map(|buffer| Uint8Array::new(&buffer));
    RangeReply {
        status: request.status().unwrap_or(0),
        content_range: header(request, "content-range"),
        last_modified: header(request, "last-modified"),
        body: body.map_or(Vec::new(), |body| body.subarray(0, body.length().min(MAX_BODY_BYTES)).to_vec()),
    }
}
