//! Extrapolates the time of all the sweeps from their first second, and stops if it exceeds the allowed time.

use std::cell::Cell;

use web_time::Instant;

use octant_data::error::{Error, ErrorKind, Result};
use octant_data::short;
use octant_gpu::{Gpu, Job};

pub struct TimeBudget<'a> {
    pub gpu: &'a Gpu,
    job: &'a Job,
    allowed_seconds: f64,
    planned: f64,
    done: Cell<f64>,
    /// When the first slice ended, and its work. That slice includes compiling the kernel, so it is left out of the
    /// estimate.
    first: Cell<Option<(Instant, f64)>>,
}

impl<'a> TimeBudget<'a> {
    /// Starts a budget. `planned` is the total work, in the units of `Sites::work`.
    pub fn new(gpu: &'a Gpu, job: &'a Job, allowed_seconds: f64, planned: f64) -> Self {
        Self { gpu, job, allowed_seconds, planned, done: Cell::new(0.0), first: Cell::new(None) }
    }

    /// A new budget with the same allowance, for work that goes at another pace.
    pub fn restarted(&self, planned: f64) -> Self {
        Self::new(self.gpu, self.job, self.allowed_seconds, planned)
    }

    pub fn report(&self) -> Result<()> {
        self.job.progress("Counting depths", self.done.get() / self.planned)
    }

    pub fn advance(&self, work: f64) -> Result<()> {
        self.done.update(|done| done + work);
        let Some((began, before)) = self.first.get() else {
            self.first.set(Some((Instant::now(), work)));
            return Ok(());
        };
        let seconds = began.elapsed().as_secs_f64();
        let left = seconds * (self.planned - self.done.get()) / (self.done.get() - before);
        if seconds < self.allowed_seconds.min(1.0) || left <= self.allowed_seconds {
            return Ok(());
        }
        let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
        let (unit, name) = units.into_iter().find(|(unit, _)| left >= 2.0 * unit).unwrap_or((1.0, "seconds"));
        let message = format!(
            "the exact answer will take about {} {name} on this GPU; raise max_seconds to allow that",
            short(left / unit, 2)
        );
        Err(Error::new(ErrorKind::NeedsTime, message))
    }
}
