//! The page's link to one worker. The worker is started when it is first needed, and again after it has stopped.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use futures::channel::oneshot;
use gloo_events::{EventListener, EventListenerOptions};
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};

use super::protocol::{Blobs, Envelope, WorkerEvent, WorkerResponse, decode_event, encode};
use crate::ui::browser::{WorkerTask, js_error, start_worker};
use crate::ui::notices::Notices;
use octant_data::error::{Error, Result};
use octant_gpu::Job;

pub struct Connection {
    /// The connection itself, for the listeners of each new worker.
    this: Weak<Self>,
    notices: Notices,
    running: RefCell<Option<RunningWorker>>,
    /// The requests that have no response yet, by id.
    waiting: RefCell<HashMap<u32, PendingRequest>>,
    next_id: Cell<u32>,
}

struct RunningWorker {
    worker: Worker,
    /// The messages that wait for the worker to start. This is `None` once the worker is ready.
    queue: Option<Vec<(JsValue, Array)>>,
    _listeners: [EventListener; 2],
}

struct PendingRequest {
    sender: oneshot::Sender<Result<(WorkerResponse, Blobs)>>,
    job: Job,
}

impl RunningWorker {
    fn start(connection: Weak<Connection>) -> Result<Self> {
        let worker = start_worker(WorkerTask::ServePage)?;
        let on_message = EventListener::new(&worker, "message", {
            let connection = connection.clone();
            move |event| {
                let Some(connection) = connection.upgrade() else { return };
                connection.receive(&event.unchecked_ref::<MessageEvent>().data());
            }
        });
        let on_error = EventListener::new_with_options(
            &worker,
            "error",
            EventListenerOptions::enable_prevent_default(),
            move |event| {
                event.prevent_default();
                let Some(connection) = connection.upgrade() else { return };
                connection.terminate(&Error::other(
                    "the worker that reads and saves files stopped; it may have run out of memory, or failed to load. If that goes on, reload the page",
                ));
            },
        );
        Ok(Self { worker, queue: Some(Vec::new()), _listeners: [on_message, on_error] })
    }

    fn post(&mut self, message: JsValue, transfer: Array) -> Result<()> {
        match &mut self.queue {
            Some(queue) => queue.push((message, transfer)),
            None => self.worker.post_message_with_transfer(&message, &transfer).map_err(js_error)?,
        }
        Ok(())
    }
}

pub fn version_mismatch() -> Error {
    Error::other("the worker is of another version than the page; reload it")
}

impl Connection {
    pub fn new(notices: Notices) -> Rc<Self> {
        Rc::new_cyclic(|this| Self {
            this: this.clone(),
            notices,
            running: RefCell::default(),
            waiting: RefCell::default(),
            next_id: Cell::default(),
        })
    }

    pub fn is_running(&self) -> bool {
        self.running.borrow().is_some()
    }

    pub fn is_busy(&self) -> bool {
        !self.waiting.borrow().is_empty()
    }

    pub fn start(&self) -> Result<()> {
        if !self.is_running() {
            self.running.replace(Some(RunningWorker::start(self.this.clone())?));
        }
        Ok(())
    }

    /// Posts a request, and returns its id.
    pub fn send(&self, envelope: &Envelope, blobs: &Blobs) -> Result<u32> {
        let id = self.next_id.replace(self.next_id.get().wrapping_add(1));
        let (message, transfer) = encode(id, envelope, blobs)?;
        self.start()?;
        self.running.borrow_mut().as_mut().map_or(Ok(()), |running| running.post(message, transfer))?;
        Ok(id)
    }

    pub async fn call(&self, envelope: Envelope, blobs: Blobs, job: &Job) -> Result<(WorkerResponse, Blobs)> {
        let (sender, response) = oneshot::channel();
        let id = self.send(&envelope, &blobs)?;
        drop(envelope);
        self.waiting.borrow_mut().insert(id, PendingRequest { sender, job: job.clone() });
        response.await.map_err(|_| Error::cancelled())?
    }

    fn receive(&self, message: &JsValue) {
        let (id, event, blobs) = decode_event(message);
        match event.unwrap_or_else(|_| WorkerEvent::Finished(Err(version_mismatch()))) {
            WorkerEvent::Ready => {
                if let Some(running) = &mut *self.running.borrow_mut() {
                    let mut queued = running.queue.take().into_iter().flatten();
                    self.notices
                        .ok_or_notify(queued.try_for_each(|(message, transfer)| running.post(message, transfer)));
                }
            }
            WorkerEvent::Progress(done) => {
                if let Some(pending) = self.waiting.borrow().get(&id) {
                    pending.job.progress("Reading", done).ok();
                }
            }
            WorkerEvent::Downloading { bytes, total } => {
                if let Some(pending) = self.waiting.borrow().get(&id) {
                    let done = if total > 0.0 { bytes / total } else { 0.0 };
                    pending.job.progress(&format!("Downloading, {:.1} MB", bytes / 1e6), done).ok();
                }
            }
            WorkerEvent::Finished(response) => {
                if let Some(pending) = self.waiting.borrow_mut().remove(&id) {
                    pending.sender.send(response.map(|response| (response, blobs))).ok();
                }
            }
        }
    }

    /// Stops the worker, and fails every pending request with `cause`.
    pub fn terminate(&self, cause: &Error) {
        if let Some(running) = self.running.take() {
            running.worker.terminate();
        }
        self.waiting.take().into_values().for_each(|pending| pending.sender.send(Err(cause.clone())).unwrap_or(()));
    }

    /// Cancels the pending requests. A busy worker reads no messages, so it has to be terminated.
    pub fn interrupt(&self) {
        if self.is_busy() {
            self.terminate(&Error::cancelled());
        }
    }
}
