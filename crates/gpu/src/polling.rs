//! Shortens waits in Firefox, which notices finished GPU work only at a submission, or on a timer of 100 ms (Mozilla
//! bug 1870699). Empty submissions are made for as long as a wait lasts.

use std::pin::pin;
use std::sync::LazyLock;

use futures::future::{Either, select};
use gloo_timers::future::TimeoutFuture;
use js_sys::Reflect;
use web_time::Instant;

const POLL_MS: u32 = 1;
/// In a hidden tab, timers fire once a second, and Firefox's own timer ends a wait after about this long at most.
const MAX_LATE_SECONDS: f64 = 0.12;

static IS_FIREFOX: LazyLock<bool> = LazyLock::new(|| {
    let navigator = Reflect::get(&js_sys::global(), &"navigator".into());
    let agent = navigator.and_then(|navigator| Reflect::get(&navigator, &"userAgent".into()));
    agent.ok().and_then(|agent| agent.as_string()).is_some_and(|agent| agent.contains("Firefox/"))
});

/// Awaits `signal`. Also returns the seconds by which the signal may have come later than the end of the work.
pub async fn poll_until<T>(queue: &wgpu::Queue, signal: impl Future<Output = T>) -> (T, f64) {
    let mut signal = pin!(signal);
    if !*IS_FIREFOX {
        return (signal.await, 0.0);
    }
    loop {
        queue.submit([]);
        let polled = Instant::now();
        if let Either::Left((value, _)) = select(signal.as_mut(), TimeoutFuture::new(POLL_MS)).await {
            return (value, polled.elapsed().as_secs_f64().min(MAX_LATE_SECONDS));
        }
    }
}
