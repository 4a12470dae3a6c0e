//! Typed storage buffers. A dropped buffer returns to a pool, because allocating costs more than most kernels.

use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use bytemuck::Pod;

use super::Gpu;
use super::pool::Allocation;
use octant_data::error::{Error, ErrorKind, Result};

const STORAGE: wgpu::BufferUsages =
    wgpu::BufferUsages::STORAGE.union(wgpu::BufferUsages::COPY_SRC).union(wgpu::BufferUsages::COPY_DST);

/// An array of `len` values of `T` that fits one binding. Clones share the same memory.
#[derive(Clone)]
pub struct Buffer<T> {
    pub(super) memory: Rc<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The first `len` values.
    pub fn truncated(self, len: usize) -> Self {
        Self { len: len.min(self.len), ..self }
    }

    /// Reinterprets the same bytes as values of another type.
    pub fn cast<U>(self) -> Buffer<U> {
        Buffer { memory: self.memory, len: self.len * size_of::<T>() / size_of::<U>(), element: PhantomData }
    }
}

/// Rounds a size up by at most an eighth, so that a slightly different request finds a spare buffer.
fn size_class(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(256))
}

impl Gpu {
    /// How many values of `T` one binding holds.
    pub fn capacity<T>(&self) -> usize {
        self.limits.binding_bytes as usize / size_of::<T>()
    }

    /// A buffer with arbitrary contents, for a kernel to fill.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        if bytes > self.limits.binding_bytes {
            let limit = self.limits.binding_bytes;
            let message = format!("a buffer of {bytes} bytes is needed, and this GPU allows {limit}");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        Ok(Buffer { memory: Rc::new(self.allocate(bytes, STORAGE)), len, element: PhantomData })
    }

    /// Like `buffer`, for memory that is given back soon. It takes a spare buffer of any size that is large enough, so
    /// that work with scratch of many sizes does not allocate for each.
    pub fn scratch<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        let fitting =
            |spare: &wgpu::Buffer| Some(spare.size()).filter(|size| *size >= bytes && spare.usage() == STORAGE);
        let smallest = self.pool.borrow().spare.iter().filter_map(fitting).min();
        match smallest.filter(|_| bytes <= self.limits.binding_bytes) {
            Some(size) => Ok(Buffer { memory: Rc::new(self.allocate(size, STORAGE)), len, element: PhantomData }),
            None => self.buffer(len),
        }
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.buffer(values.len())?;
        self.write(&buffer, 0, bytemuck::cast_slice(values));
        Ok(buffer)
    }

    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.buffer(len)?;
        self.record(|encoder| encoder.clear_buffer(&buffer.memory.raw, 0, Some((len * size_of::<T>()) as u64)));
        Ok(buffer)
    }

    /// Copies the values in `range` into `to`, starting at index `first`.
    pub fn copy<T>(&self, from: &Buffer<T>, range: Range<usize>, to: &Buffer<T>, first: usize) {
        let [source, target, bytes] = [range.start, first, range.len()].map(|count| (count * size_of::<T>()) as u64);
        self.record(|encoder| encoder.copy_buffer_to_buffer(&from.memory.raw, source, &to.memory.raw, target, bytes));
    }

    /// A new buffer with the values in `range`.
    pub fn copy_of<T: Pod>(&self, from: &Buffer<T>, range: Range<usize>) -> Result<Buffer<T>> {
        let to = self.buffer(range.len())?;
        self.copy(from, range, &to, 0);
        Ok(to)
    }

    /// Overwrites the values starting at index `first`.
    pub fn write<T>(&self, buffer: &Buffer<T>, first: usize, bytes: &[u8]) {
        self.submit_before_writing();
        self.queue.write_buffer(&buffer.memory.raw, (first * size_of::<T>()) as u64, bytes);
    }

    pub(super) fn allocate(&self, bytes: u64, usage: wgpu::BufferUsages) -> Allocation {
        let size = size_class(bytes);
        let mut pool = self.pool.borrow_mut();
        let raw = match pool.spare.iter().rposition(|spare| spare.size() == size && spare.usage() == usage) {
            Some(index) => pool.spare.remove(index),
            None => {
                log::trace!("allocating {size} bytes");
                self.raw.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
            }
        };
        pool.used_bytes += size;
        pool.peak_bytes = pool.peak_bytes.max(pool.used_bytes);
        pool.recent_peak_bytes = pool.recent_peak_bytes.max(pool.used_bytes);
        Allocation { raw, pool: self.pool.clone(), generation: pool.generation }
    }

    /// Gives the pool's spare buffers back to the system.
    pub fn trim(&self) {
        self.pool.borrow_mut().retire_spares();
        self.pool.borrow_mut().peak_bytes = 0;
        self.submit();
    }

    /// Bytes in buffers that are in use.
    pub fn used_bytes(&self) -> u64 {
        self.pool.borrow().used_bytes
    }

    /// Runs `work` and returns its peak memory use, not counting the bytes that were in use before.
    pub async fn peak_bytes<T>(&self, work: impl Future<Output = T>) -> (T, u64) {
        let held = self.used_bytes();
        self.pool.borrow_mut().recent_peak_bytes = held;
        (work.await, self.pool.borrow().recent_peak_bytes - held)
    }
}
