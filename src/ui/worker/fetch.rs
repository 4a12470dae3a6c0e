//! Downloads a source that is a URL.
//!
//! The request is asynchronous, because a synchronous one reports no progress, and so a stalled download could not be
//! told from a slow one.

use std::cell::Cell;
use std::rc::Rc;

use futures::channel::oneshot;
use futures::future::{Either, select};
use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use wasm_bindgen::JsCast;
use web_sys::{Blob, XmlHttpRequest, XmlHttpRequestResponseType};

use crate::ui::browser::{js_error, property};
use octant_data::error::{Error, Result};
use octant_engine::scene::download;

/// Downloads a whole file. `on_progress` gets the bytes so far, and the total, which is 0 if the server does not say.
pub async fn fetch(url: &str, on_progress: impl Fn(f64, f64) + 'static) -> Result<Blob> {
    let unreachable_error = || {
        Error::input(format!(
            "{url}: it cannot be fetched: the server is out of reach, or does not allow other sites (CORS)"
        ))
    };
    let request = XmlHttpRequest::new().map_err(js_error)?;
    request.open_with_async("GET", url, true).map_err(|_| unreachable_error())?;
    request.set_response_type(XmlHttpRequestResponseType::Blob);

    // Idle time is counted in ticks, so that time which the worker spends on other work is not held against the server.
    let idle_seconds = Rc::new(Cell::new(0_u32));
    let has_begun = Rc::new(Cell::new(false));
    let _on_progress = EventListener::new(&request, "progress", {
        let idle_seconds = idle_seconds.clone();
        move |event| {
            idle_seconds.set(0);
            let [loaded, total] = ["loaded", "total"].map(|name| property(event, name).as_f64().unwrap_or(0.0));
            on_progress(loaded, total);
        }
    });
    let _on_headers = EventListener::new(&request, "readystatechange", {
        let has_begun = has_begun.clone();
        let request = request.clone();
        move |_| has_begun.set(has_begun.get() || request.ready_state() == XmlHttpRequest::HEADERS_RECEIVED)
    });
    let (sender, mut ended) = oneshot::channel::<()>();
    let _on_end = EventListener::once(&request, "loadend", move |_| sender.send(()).unwrap_or(()));
    request.send().map_err(|_| unreachable_error())?;
    while let Either::Right(_) = select(&mut ended, TimeoutFuture::new(1000)).await {
        idle_seconds.set(idle_seconds.get() + 1);
        if idle_seconds.get() > download::STALL_SECONDS {
            request.abort().ok();
            return Err(download::stalled(url));
        }
    }

    // The browser reports a body that is shorter than was announced as a network error, whose status is 0.
    match request.status().map_err(js_error)? {
        0 if has_begun.get() => return Err(download::cut_short(url)),
        0 => return Err(unreachable_error()),
        status => download::check_status(url, status)?,
    }
    request.response().and_then(JsCast::dyn_into).map_err(js_error)
}
