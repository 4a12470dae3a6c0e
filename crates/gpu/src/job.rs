//! Splits long work into short time slices, with progress reports and cancellation.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use web_time::Instant;

use super::Gpu;
use octant_data::error::{Error, Result};

/// Receives the name of the current activity, and its progress from 0 to 1.
type Listener = dyn Fn(&str, f64);

/// A handle shared by the work and by whoever may cancel it.
#[derive(Clone, Default)]
pub struct Job {
    cancelled: Rc<Cell<bool>>,
    listener: Option<Rc<Listener>>,
    /// The results that the work has found so far, each with its label.
    interim: Rc<RefCell<Vec<(String, String)>>>,
}

impl Job {
    pub fn reporting_to(listener: impl Fn(&str, f64) + 'static) -> Self {
        Self { listener: Some(Rc::new(listener)), ..Self::default() }
    }

    /// The same job without progress reports, for a small step whose own progress would mislead.
    pub fn silent(&self) -> Self {
        Self { listener: None, ..self.clone() }
    }

    /// Notes a result that is known before the work ends. The page shows it beside the progress bar.
    pub fn add_interim_result(&self, label: String, text: String) {
        self.interim.borrow_mut().push((label, text));
    }

    pub fn interim_results(&self) -> Vec<(String, String)> {
        self.interim.borrow().clone()
    }

    pub fn cancel(&self) {
        self.cancelled.set(true);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.get()
    }

    /// Reports progress, and fails once the job is cancelled. Call this between slices.
    pub fn progress(&self, activity: &str, done: f64) -> Result<()> {
        if let Some(listener) = &self.listener {
            listener(activity, done.clamp(0.0, 1.0));
        }
        if self.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }
}

/// Sizes slices so that each takes tens of milliseconds, on a phone as on a workstation.
pub struct Slicer<'a> {
    gpu: &'a Gpu,
    work: &'static str,
    began: Instant,
}

impl<'a> Slicer<'a> {
    const SLICE_SECONDS: f64 = 0.04;
    const MAX_GROWTH: f64 = 8.0;

    /// Creates a slicer. `initial_amount` is an amount of `work` that even the slowest device finishes in one slice.
    pub fn new(gpu: &'a Gpu, work: &'static str, initial_amount: u64) -> Self {
        gpu.slice_sizes.borrow_mut().entry(work).or_insert(initial_amount as f64);
        Self { gpu, work, began: Instant::now() }
    }

    /// Starts a slice, and says how much work it may hold.
    pub fn begin(&mut self) -> u64 {
        self.began = Instant::now();
        self.gpu.slice_sizes.borrow()[self.work] as u64
    }

    /// Call this once the GPU has finished the slice, with the amount of work that the slice held.
    pub fn end(&self, done: u64) {
        self.adapt(done, self.began.elapsed().as_secs_f64().max(1e-4));
    }

    pub(super) fn adapt(&self, done: u64, seconds: f64) {
        // A wait that ends late would otherwise count as work, and the slices would shrink without end.
        let allowed = Self::SLICE_SECONDS + self.gpu.wait_lateness.get();
        let fitting = done as f64 * (allowed / seconds).min(Self::MAX_GROWTH);
        self.gpu.slice_sizes.borrow_mut().entry(self.work).and_modify(|pace| {
            // A short slice is mostly latency, and shows only that the device is at least this fast. A long slice may
            // have compiled a shader or waited for a frame, so the pace falls gradually.
            *pace = if seconds < allowed { pace.max(fitting) } else { fitting.max(*pace / 2.0).min(*pace) };
        });
    }
}

/// Queues work in slices, and waits only once a slice is full.
pub struct Pacer<'a> {
    gpu: &'a Gpu,
    job: &'a Job,
    slicer: Slicer<'a>,
    activity: &'static str,
    budget: u64,
    /// The work that was queued since the last wait.
    queued: u64,
    done: u64,
    total: u64,
}

impl<'a> Pacer<'a> {
    /// Fewer items in a dispatch would leave lanes idle even on a slow device.
    const MIN_ITEMS: usize = 4096;

    /// Creates a pacer. Work is counted in steps of some tens of operations. `total` is used only for the progress bar.
    pub fn new(gpu: &'a Gpu, job: &'a Job, activity: &'static str, total: u64) -> Self {
        let mut slicer = Slicer::new(gpu, activity, 1 << 21);
        Self { gpu, job, budget: slicer.begin(), slicer, activity, queued: 0, done: 0, total }
    }

    /// Passes all the items to `queue`, one range at a time. Ranges begin at multiples of 256 from the first item.
    pub async fn run(
        &mut self,
        items: Range<usize>,
        cost: usize,
        queue: &dyn Fn(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let mut first = items.start;
        let cost = cost.max(1) as u64;
        while first < items.end {
            let fitting = (self.budget.saturating_sub(self.queued) / cost).min(1 << 30) as usize;
            let end = items.end.min(first + fitting.max(Self::MIN_ITEMS).next_multiple_of(256));
            queue(first..end)?;
            self.queued += (end - first) as u64 * cost;
            first = end;
            if self.queued + cost >= self.budget {
                self.gpu.finish().await?;
                self.slicer.end(self.queued);
                self.done += std::mem::take(&mut self.queued);
                self.job.progress(self.activity, self.done as f64 / self.total.max(1) as f64)?;
                self.budget = self.slicer.begin();
            }
        }
        Ok(())
    }
}
