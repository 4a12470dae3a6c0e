//! Fills the buffers of a geometry's parts from its source, portion by portion.

use std::ops::Range;

use bytemuck::Pod;
use futures::{StreamExt, TryStreamExt, stream};

use super::pack::{Feed, ITEMS_PER_PORTION, Portion};
use octant_data::error::Result;
use octant_gpu::{Buffer, Gpu, Job};

/// The browser holds a copy of each write until the GPU has taken it, so the uploader waits after this many bytes.
const MAX_QUEUED_BYTES: usize = 16 << 20;

/// Fetches one buffer for each part.
pub struct PartUploader<'a> {
    pub gpu: &'a Gpu,
    pub job: &'a Job,
    pub feed: &'a dyn Feed,
}

impl PartUploader<'_> {
    /// A buffer for each of `counts`, with that many items of `width` values. `portion` names some items of a part.
    pub async fn fetch<T: Pod>(
        &self,
        counts: &[usize],
        width: usize,
        portion: &dyn Fn(usize, Range<usize>) -> Portion,
    ) -> Result<Vec<Buffer<T>>> {
        let buffers = counts.iter().map(|count| self.gpu.buffer::<u8>(count * width * size_of::<T>()));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        self.fill(&buffers, width * size_of::<T>(), portion).await?;
        Ok(buffers.into_iter().map(Buffer::cast).collect())
    }

    async fn fill(
        &self,
        buffers: &[Buffer<u8>],
        item_bytes: usize,
        portion: &dyn Fn(usize, Range<usize>) -> Portion,
    ) -> Result<()> {
        let mut places = Vec::new();
        for (part, buffer) in buffers.iter().enumerate() {
            let count = buffer.len() / item_bytes;
            let firsts = (0..count).step_by(ITEMS_PER_PORTION);
            places.extend(firsts.map(|first| (part, first..count.min(first + ITEMS_PER_PORTION))));
        }
        let requests = stream::iter(&places).map(|(part, items)| self.feed.portion(portion(*part, items.clone())));
        let mut replies = requests.buffered(self.feed.portions_at_once());
        let mut queued = 0;
        for (done, (part, items)) in places.iter().enumerate() {
            self.job.progress("Uploading", done as f64 / places.len() as f64)?;
            let bytes = replies.try_next().await?.unwrap_or_default();
            self.gpu.write(&buffers[*part], items.start * item_bytes, &bytes);
            queued += bytes.len();
            if queued >= MAX_QUEUED_BYTES {
                self.gpu.finish().await?;
                queued = 0;
            }
        }
        self.gpu.finish().await
    }
}
