//! The workers that share out the reading and hashing of large files. They run only while there is such work.
//!
//! The workers share no memory, so the host need send no special headers. Each opens the file for itself, and always
//! gets the same pieces of it, so that it can keep what it has decoded.

use std::cell::Cell;
use std::rc::Rc;

use futures::future::try_join_all;
use gloo_timers::future::TimeoutFuture;
use gloo_utils::window;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use super::connection::{Connection, version_mismatch};
use super::protocol::{Blobs, Envelope, WorkerRequest, WorkerResponse};
use crate::ui::browser::property;
use crate::ui::notices::Notices;
use octant_data::error::{Error, Result};
use octant_engine::resident::ITEMS_PER_PORTION;
use octant_gpu::Job;

const MAX_READERS: f64 = 14.0;
const HASHERS: usize = 4;
/// The main worker hashes a smaller file in less time than a worker takes to start.
const MIN_HASHED_BYTES: f64 = 8e6;
/// Ending a worker is the only way to get its memory back.
const IDLE_MS: u32 = 2000;
/// The memory of a device whose browser does not tell, as on iOS.
const ASSUMED_GIGABYTES: f64 = 2.0;
/// The fraction of the device's memory that decoded points may take, and also a file that is hashed in one piece.
const MEMORY_FRACTION: f64 = 1.0 / 8.0;
/// One worker's memory ends at 4 GB, and it has other uses.
const MAX_KEPT_BYTES: f64 = 1e9;

pub struct Pool {
    readers: Vec<Rc<Connection>>,
    hashers: Vec<Rc<Connection>>,
    spare_bytes: f64,
    /// Counts the uses of the readers, to tell when they have been idle.
    uses: Cell<u64>,
}

impl Pool {
    pub fn new(notices: Notices) -> Rc<Self> {
        let number = |name| property(&window().navigator(), name).as_f64();
        let gigabytes = number("deviceMemory").unwrap_or(ASSUMED_GIGABYTES);
        let cores = number("hardwareConcurrency").unwrap_or(2.0);
        let readers = (cores - 2.0).min(3.0 * gigabytes).clamp(2.0, MAX_READERS) as usize;
        let connections = |count| (0..count).map(|_| Connection::new(notices)).collect();
        Rc::new(Self {
            readers: connections(readers),
            hashers: connections(HASHERS),
            spare_bytes: 1e9 * gigabytes * MEMORY_FRACTION,
            uses: Cell::default(),
        })
    }

    pub fn size(&self) -> usize {
        self.readers.len()
    }

    /// The bytes of decoded points that a worker may keep when it reads a scan alone.
    pub fn room_for_pieces(&self) -> usize {
        self.spare_bytes.min(MAX_KEPT_BYTES) as usize
    }

    pub fn room_in_each_reader(&self) -> usize {
        (self.spare_bytes / self.size() as f64).min(MAX_KEPT_BYTES) as usize
    }

    /// Starts the readers ahead of their first requests.
    pub fn start(self: &Rc<Self>) -> Result<()> {
        self.end_when_idle();
        self.readers.iter().try_for_each(|reader| reader.start())
    }

    /// Sends a request to the reader of the piece that holds this row.
    pub async fn call(
        self: &Rc<Self>,
        row: usize,
        envelope: Envelope,
        blobs: Blobs,
    ) -> Result<(WorkerResponse, Blobs)> {
        self.end_when_idle();
        self.readers[row / ITEMS_PER_PORTION % self.size()].call(envelope, blobs, &Job::default()).await
    }

    fn end_when_idle(self: &Rc<Self>) {
        let is_watched = self.uses.replace(self.uses.get() + 1) > 0;
        if is_watched {
            return;
        }
        let pool = self.clone();
        spawn_local(async move {
            loop {
                let is_busy = pool.readers.iter().any(|reader| reader.is_busy());
                let uses = pool.uses.get();
                TimeoutFuture::new(IDLE_MS).await;
                if !is_busy && pool.uses.get() == uses {
                    break;
                }
            }
            pool.uses.set(0);
            pool.readers.iter().for_each(|reader| reader.terminate(&Error::cancelled()));
        });
    }

    /// The SHA-256 hash of each large file. A zip's own hash is not needed.
    pub async fn hash_large_files(&self, files: &[(String, Blob)], job: &Job) -> Result<Vec<Option<String>>> {
        let is_large = |(name, blob): &(String, Blob)| blob.size() >= MIN_HASHED_BYTES && !name.ends_with(".zip");
        let large: Vec<usize> = (0..files.len()).filter(|index| is_large(&files[*index])).collect();
        let max_whole_bytes = self.spare_bytes / large.len().min(HASHERS) as f64;
        let hash_some = async |(lane, hasher): (usize, &Rc<Connection>)| {
            let mut hashes = Vec::new();
            for &index in large.iter().skip(lane).step_by(HASHERS) {
                let (name, blob) = files[index].clone();
                let request = WorkerRequest::Hash { name, is_read_whole: blob.size() <= max_whole_bytes };
                let envelope = Envelope { request, surveys: Vec::new(), room_for_pieces: 0 };
                let (WorkerResponse::Hash(hash), _) =
                    hasher.call(envelope, [(String::new(), blob)].into(), job).await?
                else {
                    return Err(version_mismatch());
                };
                hashes.push((index, hash));
            }
            if !hasher.is_busy() {
                hasher.terminate(&Error::cancelled());
            }
            Ok(hashes)
        };
        let mut hashes = vec![None; files.len()];
        for (index, hash) in try_join_all(self.hashers.iter().enumerate().map(hash_some)).await?.concat() {
            hashes[index] = hash;
        }
        Ok(hashes)
    }

    pub fn interrupt(&self) {
        self.readers.iter().chain(&self.hashers).for_each(|worker| worker.interrupt());
    }
}
