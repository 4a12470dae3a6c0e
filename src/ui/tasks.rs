//! Tracks a page's asynchronous work, to show its progress, to cancel it, and to tell when the page is idle.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::channel::oneshot;
use gloo_timers::callback::Timeout;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::notices::Notices;
use octant_data::error::Result;
use octant_gpu::{Gpu, Job};

/// Spare GPU buffers are kept this long after the last task, since more changes tend to follow.
const TRIM_AFTER_MS: u32 = 3000;
const PROGRESS_DELAY_MS: u32 = 100;

/// Futures that wait for the same event.
#[derive(Default)]
pub struct Waiters(RefCell<Vec<oneshot::Sender<()>>>);

impl Waiters {
    /// Resolves at the next call of `wake_all`.
    pub async fn wait(&self) {
        let (sender, receiver) = oneshot::channel();
        self.0.borrow_mut().push(sender);
        receiver.await.ok();
    }

    pub fn wake_all(&self) {
        for sender in self.0.take() {
            sender.send(()).ok();
        }
    }
}

pub struct Tasks {
    /// The name of the work in progress, and the fraction of it that is done.
    pub progress: RwSignal<Option<(String, f64)>>,
    /// The results that the work in progress has found so far, each with its label.
    pub interim_results: RwSignal<Vec<(String, String)>>,
    unshown_progress: RefCell<Option<(String, f64)>>,
    is_progress_due: Cell<bool>,
    notices: Notices,
    /// The number of spawned tasks that have not finished.
    running: Cell<usize>,
    idle_waiters: Waiters,
    /// The jobs that the Cancel button stops, each with a serial number.
    jobs: RefCell<Vec<(u64, Job)>>,
    next_job_number: Cell<u64>,
    gpu_to_trim: RefCell<Option<Gpu>>,
    trim_timer: RefCell<Option<Timeout>>,
}

impl Tasks {
    pub fn new(notices: Notices) -> Rc<Self> {
        Rc::new(Self {
            progress: RwSignal::default(),
            interim_results: RwSignal::default(),
            unshown_progress: RefCell::default(),
            is_progress_due: Cell::default(),
            notices,
            running: Cell::default(),
            idle_waiters: Waiters::default(),
            jobs: RefCell::default(),
            next_job_number: Cell::default(),
            gpu_to_trim: RefCell::default(),
            trim_timer: RefCell::default(),
        })
    }

    /// Runs a task that `idle` waits for. If the task fails, the user sees the error.
    pub fn spawn(self: &Rc<Self>, task: impl Future<Output = Result<()>> + 'static) {
        self.running.update(|count| count + 1);
        let tasks = self.clone();
        spawn_local(async move {
            tasks.notices.ok_or_notify(task.await);
            tasks.running.update(|count| count - 1);
            if tasks.running.get() == 0 {
                tasks.idle_waiters.wake_all();
                tasks.schedule_trim();
            }
        });
    }

    /// Spawns a task that shows its progress and can be cancelled.
    pub fn spawn_with_progress(self: &Rc<Self>, work: impl AsyncFnOnce(&Job) -> Result<()> + 'static) {
        let tasks = self.clone();
        self.spawn(async move { tasks.with_progress(work).await });
    }

    /// Runs work that shows its progress and can be cancelled.
    pub async fn with_progress<T>(self: &Rc<Self>, work: impl AsyncFnOnce(&Job) -> T) -> T {
        let tasks = self.clone();
        let job = Job::reporting_to(move |activity, fraction| tasks.report(activity, fraction));
        let number = self.next_job_number.get();
        self.next_job_number.set(number + 1);
        self.jobs.borrow_mut().push((number, job.clone()));
        let outcome = work(&job).await;
        self.jobs.borrow_mut().retain(|(other, _)| *other != number);
        if self.jobs.borrow().is_empty() {
            self.unshown_progress.take();
            if self.progress.read_untracked().is_some() {
                self.progress.set(None);
                self.interim_results.set(Vec::new());
            }
        }
        outcome
    }

    /// Shows progress after a short delay, so that quick work and frequent reports do not keep the browser busy with
    /// the layout of the page.
    fn report(self: &Rc<Self>, activity: &str, fraction: f64) {
        self.unshown_progress.replace(Some((activity.to_owned(), fraction)));
        if self.is_progress_due.replace(true) {
            return;
        }
        let tasks = self.clone();
        spawn_local(async move {
            TimeoutFuture::new(PROGRESS_DELAY_MS).await;
            tasks.is_progress_due.set(false);
            let jobs = tasks.jobs.borrow().clone();
            if let Some(latest) = tasks.unshown_progress.take().filter(|_| !jobs.is_empty()) {
                tasks.progress.set(Some(latest));
                tasks.interim_results.set(jobs.iter().flat_map(|(_, job)| job.interim_results()).collect());
            }
        });
    }

    pub fn cancel_jobs(&self) {
        self.jobs.borrow().iter().for_each(|(_, job)| job.cancel());
    }

    /// Resolves when everything is computed and drawn.
    pub async fn idle(&self) {
        if self.running.get() > 0 {
            self.idle_waiters.wait().await;
        }
    }

    /// Sets the GPU whose spare buffers are freed a while after the page has become idle.
    pub fn trim_when_idle(&self, gpu: Option<Gpu>) {
        self.gpu_to_trim.replace(gpu);
    }

    fn schedule_trim(self: &Rc<Self>) {
        let tasks = self.clone();
        let trim = move || {
            if let Some(gpu) = &*tasks.gpu_to_trim.borrow() {
                gpu.trim();
            }
        };
        self.trim_timer.replace(Some(Timeout::new(TRIM_AFTER_MS, trim)));
    }
}
