//! Presents the browser's blobs as files that the readers can read. Only a worker may read a blob synchronously.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read};
use std::rc::{Rc, Weak};

use js_sys::{Array, Uint8Array};
use web_sys::{Blob, FileReaderSync};

use super::protocol::Blobs;
use crate::ui::browser::js_error;
use octant_data::error::{Error, Result};
use octant_engine::scene::{FileRef, Place, Store, download};
use octant_formats::{Content, File};

const CHUNK_BYTES: u64 = 16 << 20;

struct BlobContent {
    blob: Blob,
    sha256: Option<String>,
    on_progress: fn(f64),
}

impl Content for BlobContent {
    fn size(&self) -> u64 {
        self.blob.size() as u64
    }

    fn known_sha256(&self) -> Option<String> {
        self.sha256.clone()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        (self.on_progress)(offset as f64 / self.blob.size());
        let slice = self.blob.slice_with_f64_and_f64(offset as f64, (offset + buffer.len() as u64) as f64);
        match slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice)) {
            Ok(bytes) if bytes.byte_length() as usize == buffer.len() => Uint8Array::new(&bytes).copy_to(buffer),
            _ => return Err(io::Error::other("it was moved or changed since it was opened, or is a folder")),
        }
        Ok(())
    }
}

pub struct BlobStore {
    pub blobs: RefCell<Blobs>,
    /// The replies for the URLs that the current request has asked for so far.
    pub downloads: RefCell<HashMap<String, Result<Blob>>>,
    /// The URLs that are read by range requests, for as long as a source uses them.
    pub remote: RefCell<HashMap<String, Weak<dyn Content>>>,
    /// A URL that the request needs and that is not downloaded yet. Readers cannot wait, so the request is cancelled,
    /// and is run again once the download has finished.
    pub pending_url: RefCell<Option<String>>,
    pub on_progress: fn(f64),
}

impl BlobStore {
    pub fn new(on_progress: fn(f64)) -> Self {
        Self {
            blobs: RefCell::default(),
            downloads: RefCell::default(),
            remote: RefCell::default(),
            pending_url: RefCell::default(),
            on_progress,
        }
    }

    fn remote_content(&self, url: &str) -> Option<Rc<dyn Content>> {
        self.remote.borrow().get(url)?.upgrade()
    }

    /// Whether the file is at a URL that is not read by range requests.
    pub fn needs_download(&self, file: &FileRef) -> bool {
        matches!(&file.place, Place::Url(url) if self.remote_content(url).is_none())
    }

    fn downloaded(&self, name: &str, url: &str) -> Result<File> {
        if let Some(content) = self.remote_content(url) {
            return Ok(File { name: name.to_owned(), content });
        }
        let Some(reply) = self.downloads.borrow().get(url).cloned() else {
            self.pending_url.borrow_mut().get_or_insert_with(|| url.to_owned());
            return Err(Error::cancelled());
        };
        let file = self.file(name, reply?);
        download::check_content(url, &file)?;
        Ok(file)
    }

    pub fn file(&self, name: &str, blob: Blob) -> File {
        self.hashed_file(name, blob, None)
    }

    pub fn hashed_file(&self, name: &str, blob: Blob, sha256: Option<String>) -> File {
        File { name: name.to_owned(), content: Rc::new(BlobContent { blob, sha256, on_progress: self.on_progress }) }
    }
}

impl Store for BlobStore {
    fn open(&self, file: &FileRef) -> Result<File> {
        let blob = match &file.place {
            Place::Hash(hash) => self.blobs.borrow().get(hash).cloned(),
            Place::Url(url) => return self.downloaded(&file.name, url),
            Place::Path(_) | Place::Inline(_) | Place::Workbook(_) => None,
        };
        blob.map(|blob| self.file(&file.name, blob)).ok_or_else(|| file.missing())
    }
}

pub fn blob_from_bytes(bytes: &[u8]) -> Result<Blob> {
    Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).map_err(js_error)
}

/// Copies a file into a blob in chunks, so that the whole file is never in WebAssembly memory.
pub fn blob_from_file(file: &File) -> Result<Blob> {
    let mut reader = file.reader();
    let chunks = Array::new();
    let mut chunk = Vec::new();
    while reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(Error::input)? > 0 {
        chunks.push(&blob_from_bytes(&chunk)?.into());
        chunk.clear();
    }
    Blob::new_with_blob_sequence(&chunks).map_err(js_error)
}
