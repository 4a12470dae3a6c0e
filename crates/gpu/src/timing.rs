//! Measures how long work takes: in total by the wall clock, and for each kernel by GPU timestamp queries.

use web_time::Instant;

use super::Gpu;
use super::profiler::{MAX_STAMPED_KERNELS, Profiler};
use octant_data::error::Result;

impl Gpu {
    /// Runs `work` on an idle device, and returns the seconds until everything that it queued is done.
    pub async fn time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
        self.finish_unless_idle().await?;
        self.time_with_queue(work).await
    }

    /// Like `time`, but starts at once, so the seconds include whatever the device was still doing.
    pub async fn time_with_queue<T>(&self, work: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
        let start = Instant::now();
        let result = work.await?;
        self.finish_unless_idle().await?;
        Ok((result, start.elapsed().as_secs_f64()))
    }

    /// Returns the seconds spent in each kernel during `work`. The list is empty if the device has no timestamps or
    /// there were too many calls.
    pub async fn profile<T>(&self, work: impl Future<Output = Result<T>>) -> Result<Vec<(&'static str, f64)>> {
        if !self.raw.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(Vec::new());
        }
        let count = 2 * MAX_STAMPED_KERNELS;
        let queries =
            self.raw.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count });
        self.profiler.replace(Some(Profiler { queries, labels: Vec::new() }));
        let outcome = work.await;
        let profiler = self.profiler.take();
        outcome?;
        let complete = profiler.filter(|profiler| profiler.labels.len() <= MAX_STAMPED_KERNELS as usize);
        let Some(Profiler { queries, labels }) = complete else { return Ok(Vec::new()) };

        let stamps = self.buffer::<[u64; 2]>(labels.len())?;
        let bytes = (labels.len() * size_of::<[u64; 2]>()) as u64;
        let resolved = self.allocate(bytes, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC);
        self.record(|encoder| {
            encoder.resolve_query_set(&queries, 0..2 * labels.len() as u32, &resolved.raw, 0);
            encoder.copy_buffer_to_buffer(&resolved.raw, 0, &stamps.memory.raw, 0, bytes);
        });
        let mut totals: Vec<(&str, f64)> = Vec::new();
        for (label, [start, end]) in labels.into_iter().zip(self.read(&stamps).await?) {
            let seconds = end.saturating_sub(start) as f64 * f64::from(self.queue.get_timestamp_period()) * 1e-9;
            match totals.iter_mut().find(|(known, _)| *known == label) {
                Some((_, total)) => *total += seconds,
                None => totals.push((label, seconds)),
            }
        }
        Ok(totals)
    }
}
