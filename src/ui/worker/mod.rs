//! The web worker, which does the page's long CPU work: reading, saving and verifying.
//!
//! A worker runs the page's own program, which the page passes to it already compiled, so it needs no further download.
//! `client`, `pool` and `connection` run in the page, `protocol` on both sides, and the other modules in the worker.

mod attach;
mod bench;
mod blobs;
mod classify;
mod client;
mod connection;
mod fetch;
mod hash;
mod pool;
mod protocol;
mod ranges;
mod serve;

pub use blobs::blob_from_bytes;
pub use client::Client;
pub use protocol::{Attachment, DropContents, SaveRequest};
