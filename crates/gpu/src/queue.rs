//! The single command encoder that all work is recorded into, its submission, and waiting for the GPU.

use futures::channel::oneshot;

use super::Gpu;
use super::pending::{UNIFORM_BYTES, padded};
use octant_data::error::{Error, Result};

/// Kernels are submitted when this many have been recorded since the last wait, and whenever their number has doubled,
/// so that the GPU works while the host records. Recording is slower in a browser, where a submission costs as much as
/// two kernels.
const FIRST_KERNELS_SENT: u32 = if cfg!(target_arch = "wasm32") { 4 } else { 16 };

impl Gpu {
    pub fn record<T>(&self, commands: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut pending = self.pending.borrow_mut();
        pending.pass = None;
        commands(pending.encoder.get_or_insert_with(|| self.raw.create_command_encoder(&Default::default())))
    }

    /// Records a dispatch. A kernel that is timed gets a compute pass of its own.
    pub(super) fn record_kernel(
        &self,
        timestamp_writes: Option<wgpu::ComputePassTimestampWrites>,
        commands: impl FnOnce(&mut wgpu::ComputePass),
    ) {
        let is_timed = timestamp_writes.is_some();
        let open = self.pending.borrow_mut().pass.take().filter(|_| !is_timed);
        let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
        let mut pass =
            open.unwrap_or_else(|| self.record(|encoder| encoder.begin_compute_pass(&descriptor).forget_lifetime()));
        commands(&mut pass);
        let mut pending = self.pending.borrow_mut();
        pending.pass = Some(pass).filter(|_| !is_timed);
        pending.kernels_since_wait += 1;
        if pending.kernels_since_wait >= FIRST_KERNELS_SENT && pending.kernels_since_wait.is_power_of_two() {
            drop(pending);
            self.submit();
        }
    }

    /// Submits now unless all these uniforms fit beside the pending uniforms, because a command and its uniforms must
    /// be submitted together.
    pub(super) fn make_room<'a>(&self, uniforms: impl Iterator<Item = &'a [u8]>) {
        if self.pending.borrow().uniforms.len() + uniforms.map(padded).sum::<usize>() > UNIFORM_BYTES {
            self.submit();
        }
    }

    pub fn submit(&self) {
        let mut pending = self.pending.borrow_mut();
        pending.pass = None;
        if !pending.uniforms.is_empty() {
            self.queue.write_buffer(&pending.uniform_buffer, 0, &pending.uniforms);
            pending.uniforms.clear();
        }
        pending.sent += u64::from(pending.encoder.is_some());
        self.queue.submit(pending.encoder.take().map(wgpu::CommandEncoder::finish));
        self.pool.borrow_mut().destroy_retired();
    }

    /// Queue writes overtake recorded commands, so the recorded commands are submitted first.
    pub(super) fn submit_before_writing(&self) {
        if self.pending.borrow().encoder.is_some() {
            self.submit();
        }
        self.pending.borrow_mut().sent += 1;
    }

    /// Like `finish`, but does not wait if an earlier wait has covered all the work. In a browser even a wait for an
    /// idle GPU can take milliseconds, since the answer queues behind the drawing of the page.
    pub(super) async fn finish_unless_idle(&self) -> Result<()> {
        let is_idle = {
            let pending = self.pending.borrow();
            pending.encoder.is_none() && pending.done == pending.sent
        };
        if is_idle { self.faults.require_alive() } else { self.finish().await }
    }

    /// Lets the page draw and answer the user, between the stages of long work on the host.
    pub async fn yield_to_page(&self) -> Result<()> {
        if cfg!(target_arch = "wasm32") { self.finish().await } else { Ok(()) }
    }

    /// Waits until all queued work is done, and reports any error that occurred meanwhile.
    pub async fn finish(&self) -> Result<()> {
        self.submit();
        let (sender, done) = oneshot::channel();
        self.queue.on_submitted_work_done(move || sender.send(()).unwrap_or(()));
        self.wait_for(done).await
    }

    pub(super) async fn wait_for<T>(&self, signal: oneshot::Receiver<T>) -> Result<T> {
        let outcome = self.check_and_wait(signal);
        #[cfg(target_arch = "wasm32")]
        let outcome = async {
            let (outcome, lateness) = super::polling::poll_until(&self.queue, outcome).await;
            self.wait_lateness.set(lateness);
            outcome
        };
        outcome.await
    }

    async fn check_and_wait<T>(&self, signal: oneshot::Receiver<T>) -> Result<T> {
        self.pending.borrow_mut().kernels_since_wait = 0;
        let sent = self.pending.borrow().sent;
        // A browser polls the device by itself, and its thread must not be blocked.
        let wait =
            if cfg!(target_arch = "wasm32") { wgpu::PollType::Poll } else { wgpu::PollType::wait_indefinitely() };
        let polled = self.raw.poll(wait);
        if let Err(error) = self.faults.check(&self.raw).await {
            self.pool.borrow_mut().invalidate();
            return Err(error);
        }
        polled.map_err(|cause| Error::other(format!("the GPU did not answer: {cause}")))?;
        let signalled = signal.await.map_err(|_| Error::other("the GPU dropped its work"))?;
        let mut pending = self.pending.borrow_mut();
        pending.done = pending.done.max(sent);
        Ok(signalled)
    }

    /// Resolves when the device is lost. It does not keep the device alive.
    pub fn lost(&self) -> impl Future<Output = Error> + use<> {
        self.faults.lost()
    }
}
