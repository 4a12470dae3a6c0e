//! A file as the readers see it, whether it lies on a disk, in memory or in a browser's Blob.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::rc::Rc;

use sha2::{Digest, Sha256};

use super::binary::{self, Available};
use super::io_error::read_error;
use octant_data::error::{At, Result, refuse};

/// Each read of a Blob is costly, so no read is shorter than this unless the file ends first.
const MIN_READ_BYTES: usize = 256 << 10;
const MAX_READ_BYTES: usize = 16 << 20;

/// Bytes that can be read in any order, without holding all of them in memory.
pub trait Content {
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset`; the caller stays within `size`.
    /// An `Error` inside the failure, such as a cancellation, keeps its kind on the way out.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// The SHA-256 hash in lower-case hex, if it is known without reading the content.
    fn known_sha256(&self) -> Option<String> {
        None
    }
}

#[derive(Clone)]
pub struct File {
    /// The name that messages use. Its extension is only a hint, and the content decides the format.
    pub name: String,
    pub content: Rc<dyn Content>,
}

/// Finds the files that another file names, such as the data of a detached header.
pub trait Folder {
    fn open(&self, name: &str) -> Result<File>;
}

impl File {
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> File {
        File { name: name.into(), content: Rc::new(MemoryContent(bytes)) }
    }

    /// A buffered reader. Large reads bypass the buffer.
    pub fn reader(&self) -> impl BufRead + Seek + use<> {
        self.reader_at(0)
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.head(usize::MAX).at(&self.name)
    }

    /// The SHA-256 hash of the content, in lower-case hex.
    pub fn sha256(&self) -> Result<String> {
        if let Some(known) = self.content.known_sha256() {
            return Ok(known);
        }
        let mut hash = Sha256::new();
        self.for_each_block(|block| {
            hash.update(block);
            Ok(())
        })
        .at(&self.name)?;
        Ok(format!("{:x}", hash.finalize()))
    }

    pub(super) fn size(&self) -> u64 {
        self.content.size()
    }

    pub(super) fn reader_at(&self, position: u64) -> FileReader {
        FileReader { content: self.content.clone(), size: self.size(), position, buffer: Vec::new(), buffer_start: 0 }
    }

    /// The first `length` bytes, or all if there are fewer.
    pub(super) fn head(&self, length: usize) -> Result<Vec<u8>> {
        let length = self.size().min(length as u64);
        binary::read_bytes(&mut self.window(0..length).reader(), Available::Plain(length), length)
    }

    /// The content of a file that is parsed in memory. An empty file is refused.
    pub(super) fn read_all(&self) -> Result<Vec<u8>> {
        if self.size() == 0 {
            refuse!("the file is empty");
        }
        self.head(usize::MAX)
    }

    /// A byte range of this file, clamped to the file's size. Nothing is copied.
    pub(super) fn window(&self, range: Range<u64>) -> File {
        let end = range.end.min(self.size());
        let window = ContentRange { whole: self.content.clone(), range: range.start.min(end)..end };
        File { name: self.name.clone(), content: Rc::new(window) }
    }

    pub(super) fn for_each_block(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut reader = self.reader();
        loop {
            let block = reader.fill_buf().map_err(read_error)?;
            let length = block.len();
            if length == 0 {
                return Ok(());
            }
            visit(block)?;
            reader.consume(length);
        }
    }
}

/// The last part of a path or a URL.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The extension in lower case, without its dot. Empty if the name has no extension.
pub fn extension(name: &str) -> String {
    base_name(name).rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_ascii_lowercase())
}

struct MemoryContent(Vec<u8>);

impl Content for MemoryContent {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut rest = usize::try_from(offset).ok().and_then(|offset| self.0.get(offset..)).unwrap_or_default();
        rest.read_exact(buffer)
    }
}

struct ContentRange {
    whole: Rc<dyn Content>,
    range: Range<u64>,
}

impl Content for ContentRange {
    fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.whole.read_at(self.range.start + offset, buffer)
    }
}

/// A buffered reader of a [`File`]. Unlike `BufReader`, it keeps its buffer across a seek.
pub struct FileReader {
    content: Rc<dyn Content>,
    size: u64,
    pub position: u64,
    buffer: Vec<u8>,
    buffer_start: u64,
}

impl FileReader {
    pub fn remaining(&self) -> u64 {
        self.size.saturating_sub(self.position)
    }

    #[inline]
    fn buffered(&self) -> &[u8] {
        let offset = self.position.checked_sub(self.buffer_start).and_then(|offset| usize::try_from(offset).ok());
        offset.and_then(|offset| self.buffer.get(offset..)).unwrap_or_default()
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.buffer.resize(self.remaining().min(MIN_READ_BYTES as u64) as usize, 0);
        self.buffer_start = self.position;
        self.content.read_at(self.position, &mut self.buffer).inspect_err(|_| self.buffer.clear())
    }
}

impl Read for FileReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut length = self.remaining().min(out.len().min(MAX_READ_BYTES) as u64) as usize;
        if length >= MIN_READ_BYTES && self.buffered().is_empty() {
            self.content.read_at(self.position, &mut out[..length])?;
        } else if length > 0 {
            length = self.fill_buf()?.read(out)?;
        }
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for FileReader {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.buffered().is_empty() && self.remaining() > 0 {
            self.refill()?;
        }
        Ok(self.buffered())
    }

    #[inline]
    fn consume(&mut self, length: usize) {
        self.position += length as u64;
    }
}

impl Seek for FileReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
