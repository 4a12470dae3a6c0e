//! Reads a COPC file on a web server by HTTP range requests (RFC 9110, section 14). The page and the command each supply
//! the function that makes one request.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::rc::Rc;

use super::download;
use octant_data::error::{Error, Result};
use octant_formats::{Content, File, is_copc};

/// The first request asks for this many bytes, and no later request for fewer. A header or a page of the hierarchy is
/// often followed by the next one that is needed.
pub const MIN_REQUEST_BYTES: u64 = 64 << 10;
/// The page cannot watch the progress of such a request, so the whole reply must come within the time for a stall.
const MAX_REQUEST_BYTES: u64 = if cfg!(target_arch = "wasm32") { 2 << 20 } else { 16 << 20 };
const MAX_HELD_BYTES: usize = 48 << 20;
pub const PARTIAL_CONTENT: u16 = 206;

pub struct RangeReply {
    pub status: u16,
    /// `None` also if the server hides this header from other sites.
    pub content_range: Option<String>,
    pub last_modified: Option<String>,
    /// If the status is not 206, the start of the body is enough.
    pub body: Vec<u8>,
}

pub type RangeFetcher = Box<dyn Fn(Range<u64>) -> Result<RangeReply>>;

/// Whether the URL's name is that of a file which may be COPC.
pub fn may_be_copc(url: &str) -> bool {
    let path = url.split(['?', '#']).next().unwrap_or(url).to_ascii_lowercase();
    path.ends_with(".laz") || path.ends_with(".copc")
}

/// The value of the `Range` header for these bytes.
pub fn range_header(bytes: &Range<u64>) -> String {
    format!("bytes={}-{}", bytes.start, bytes.end - 1)
}

impl RangeReply {
    /// The first byte and the size of the whole file, as the reply states them.
    fn stated_range(&self) -> Option<(u64, u64)> {
        let (first, rest) = self.content_range.as_ref()?.trim().strip_prefix("bytes ")?.split_once('-')?;
        Some((first.parse().ok()?, rest.split_once('/')?.1.parse().ok()?))
    }
}

/// Opens a URL, given the reply to a request for its first [`MIN_REQUEST_BYTES`]. `ask_size` is called if that reply
/// does not show the file's size. `None` if the file has to be downloaded whole: it is not COPC, or the server ignores
/// ranges.
pub fn open(url: &str, first: RangeReply, ask_size: &dyn Fn() -> Option<u64>, fetch: RangeFetcher) -> Option<File> {
    if first.status != PARTIAL_CONTENT || !is_copc(&first.body) {
        return None;
    }
    let (start, size) = first.stated_range().or_else(|| Some((0, ask_size()?)))?;
    if start != 0 || first.body.len() as u64 != size.min(MIN_REQUEST_BYTES) {
        return None;
    }
    let held = RefCell::new(VecDeque::from([(0, first.body)]));
    let content = RemoteContent { url: url.to_owned(), size, last_modified: first.last_modified, fetch, held };
    Some(File { name: url.to_owned(), content: Rc::new(content) })
}

struct RemoteContent {
    url: String,
    size: u64,
    last_modified: Option<String>,
    fetch: RangeFetcher,
    /// The latest replies, each with the offset of its first byte.
    held: RefCell<VecDeque<(u64, Vec<u8>)>>,
}

impl RemoteContent {
    /// Copies what one held reply has from `offset` on, and returns how many bytes that is.
    fn copy_held(&self, offset: u64, buffer: &mut [u8]) -> usize {
        for (start, bytes) in self.held.borrow().iter().rev() {
            if (*start..start + bytes.len() as u64).contains(&offset) {
                let rest = &bytes[(offset - start) as usize..];
                let length = rest.len().min(buffer.len());
                buffer[..length].copy_from_slice(&rest[..length]);
                return length;
            }
        }
        0
    }

    fn fetch_from(&self, offset: u64, wanted: u64) -> Result<()> {
        let url = &self.url;
        let end = self.size.min(offset + wanted.clamp(MIN_REQUEST_BYTES, MAX_REQUEST_BYTES));
        let reply = (self.fetch)(offset..end)?;
        if reply.status != PARTIAL_CONTENT {
            download::check_status(url, reply.status)?;
            download::check_content(url, &File::from_bytes(url, reply.body))?;
            return Err(download::broken(url, "the server no longer sends parts of the file"));
        }
        let stated = reply.stated_range().unwrap_or((offset, self.size));
        if stated.1 != self.size || reply.last_modified != self.last_modified {
            return Err(download::broken(url, "the file changed on the server while it was open; open it again"));
        }
        if stated.0 != offset || reply.body.len() as u64 != end - offset {
            return Err(download::broken(url, "the server sent other bytes than were asked for"));
        }
        let mut held = self.held.borrow_mut();
        held.push_back((offset, reply.body));
        let mut bytes: usize = held.iter().map(|(_, bytes)| bytes.len()).sum();
        while bytes > MAX_HELD_BYTES {
            bytes -= held.pop_front().map_or(bytes, |(_, oldest)| oldest.len());
        }
        Ok(())
    }
}

impl Content for RemoteContent {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut done = 0;
        while done < buffer.len() {
            let position = offset + done as u64;
            match self.copy_held(position, &mut buffer[done..]) {
                0 => self.fetch_from(position, (buffer.len() - done) as u64).map_err(io::Error::other::<Error>)?,
                copied => done += copied,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const SIZE: u64 = 400_000;

    fn reply(bytes: Range<u64>) -> RangeReply {
        let mut file: Vec<u8> = (0..SIZE).map(|index| (index % 251) as u8).collect();
        for (start, part) in [(0, &b"LASF"[..]), (24, &[1]), (377, b"copc\0"), (393, &[1, 0])] {
            file[start..start + part.len()].copy_from_slice(part);
        }
        let content_range = Some(format!("bytes {}-{}/{SIZE}", bytes.start, bytes.end - 1));
        let body = file[bytes.start as usize..bytes.end as usize].to_vec();
        RangeReply { status: PARTIAL_CONTENT, content_range, last_modified: None, body }
    }

    fn opened(serve: impl Fn(Range<u64>) -> RangeReply + 'static) -> File {
        open("a.laz", reply(0..MIN_REQUEST_BYTES), &|| None, Box::new(move |bytes| Ok(serve(bytes)))).unwrap()
    }

    #[test]
    fn bytes_that_are_held_are_not_fetched_again() {
        let requests = Rc::new(Cell::new(0));
        let counter = requests.clone();
        let file = opened(move |bytes| {
            counter.update(|count| count + 1);
            reply(bytes)
        });
        for (bytes, expected) in [(9..99, 0), (60_000..200_000, 1), (399_000..SIZE, 2), (100..150_000, 2)] {
            let mut buffer = vec![0; (bytes.end - bytes.start) as usize];
            file.content.read_at(bytes.start, &mut buffer).unwrap();
            assert_eq!((buffer == reply(bytes).body, requests.get()), (true, expected));
        }
    }

    #[test]
    fn a_reply_that_is_not_the_range_is_refused() {
        type Fault = fn(RangeReply) -> RangeReply;
        let faults: [(Fault, &str); 6] = [
            (|reply| RangeReply { status: 403, ..reply }, "403"),
            (|reply| RangeReply { status: 200, body: b"<html>Sign in".to_vec(), ..reply }, "web page"),
            (|reply| RangeReply { status: 200, ..reply }, "no longer"),
            (|reply| RangeReply { content_range: Some("bytes 65536-9/500000".into()), ..reply }, "changed"),
            (|reply| RangeReply { content_range: Some("bytes 0-9/400000".into()), ..reply }, "other bytes"),
            (|reply| RangeReply { body: vec![0; 9], ..reply }, "other bytes"),
        ];
        for (fault, cause) in faults {
            let error = opened(move |bytes| fault(reply(bytes))).bytes().unwrap_err();
            assert!(error.is_bad_input() && error.message.contains(cause), "{error}");
        }
    }
}
