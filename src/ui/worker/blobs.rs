//! The browser's files, as the readers see them. A worker may read them synchronously.

use std::cell::RefCell;
use std::io::{self, Read};
use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsCast;
use web_sys::{Blob, FileReaderSync, XmlHttpRequest, XmlHttpRequestResponseType};

use super::Blobs;
use crate::error::{Error, Result, refuse};
use crate::io::{Content, File};
use crate::scene::{FileRef, Place, Store};
use crate::ui::browser::thrown;

const PIECE: u64 = 16 << 20;

struct InBlob {
    blob: Blob,
    on_progress: fn(f64),
}

impl Content for InBlob {
    fn size(&self) -> u64 {
        self.blob.size() as u64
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
    pub on_progress: fn(f64),
}

impl BlobStore {
    pub fn file(&self, name: &str, blob: Blob) -> File {
        File { name: name.to_owned(), content: Rc::new(InBlob { blob, on_progress: self.on_progress }) }
    }
}

impl Store for BlobStore {
    fn open(&self, file: &FileRef) -> Result<File> {
        let blob = match &file.place {
            Place::Hash(hash) => self.blobs.borrow().get(hash).cloned(),
            Place::Url(url) => Some(fetch(url)?),
            Place::Path(_) | Place::Inline(_) => None,
        };
        blob.map(|blob| self.file(&file.name, blob)).ok_or_else(|| file.missing())
    }
}

fn fetch(url: &str) -> Result<Blob> {
    let request = XmlHttpRequest::new().map_err(thrown)?;
    let send = || {
        request.open_with_async("GET", url, false)?;
        request.set_response_type(XmlHttpRequestResponseType::Blob);
        request.send()?;
        request.status()
    };
    match send() {
        Ok(200..300) => request.response().and_then(JsCast::dyn_into).map_err(thrown),
        Ok(status) => refuse!("{url}: it cannot be fetched: the server answered {status}"),
        Err(_) => {
            refuse!("{url}: it cannot be fetched: the server is out of reach, or does not allow other sites (CORS)")
        }
    }
}

pub fn blob_of(bytes: &[u8]) -> Result<Blob> {
    Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).map_err(thrown)
}

/// A copy that the browser holds, made piece by piece.
pub fn blob_from(file: &File) -> Result<Blob> {
    let (mut reader, pieces, mut piece) = (file.reader(), Array::new(), Vec::new());
    while reader.by_ref().take(PIECE).read_to_end(&mut piece).map_err(Error::input)? > 0 {
        pieces.push(&blob_of(&piece)?.into());
        piece.clear();
    }
    Blob::new_with_blob_sequence(&pieces).map_err(thrown)
}
