//! Presents an open file of the operating system as a `File` that the format readers can read at any offset.

use std::cell::RefCell;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::progress;
use octant_formats::{Content, File};

struct OnDisk {
    file: RefCell<fs::File>,
    size: u64,
}

impl Content for OnDisk {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        progress::show("Reading", offset as f64 / self.size as f64);
        let mut file = self.file.borrow_mut();
        #[cfg(unix)]
        if buffer.len() >= PARALLEL_READ_BYTES {
            return read_in_quarters(&file, offset, buffer);
        }
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

/// Reads of at least this size are split among threads, because most of their time goes on page faults.
#[cfg(unix)]
const PARALLEL_READ_BYTES: usize = 4 << 20;

#[cfg(unix)]
fn read_in_quarters(file: &fs::File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    use std::os::unix::fs::FileExt;

    let quarter_size = buffer.len().div_ceil(4);
    std::thread::scope(|scope| {
        let start = |(quarter, position)| {
            std::thread::Builder::new().spawn_scoped(scope, move || file.read_exact_at(quarter, position))
        };
        let readers = buffer
            .chunks_mut(quarter_size)
            .zip((offset..).step_by(quarter_size))
            .map(start)
            .collect::<io::Result<Vec<_>>>()?;
        readers.into_iter().try_for_each(|reader| reader.join().unwrap_or(Err(io::ErrorKind::Other.into())))
    })
}

pub fn wrap(name: &str, file: fs::File) -> io::Result<File> {
    Ok(File {
        name: name.to_owned(),
        content: Rc::new(OnDisk { size: file.metadata()?.len(), file: RefCell::new(file) }),
    })
}

/// A file that is open only during each read, so that thousands of tiles do not use up the handles of the process.
struct ByPath {
    path: PathBuf,
    version: (u64, Option<SystemTime>),
}

fn version_of(file: &fs::File) -> io::Result<(u64, Option<SystemTime>)> {
    file.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

impl Content for ByPath {
    fn size(&self) -> u64 {
        self.version.0
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let file = fs::File::open(&self.path)?;
        if version_of(&file)? != self.version {
            return Err(io::Error::other("the file changed while it was open"));
        }
        OnDisk { file: RefCell::new(file), size: self.size() }.read_at(offset, buffer)
    }
}

pub fn by_path(name: &str, path: &Path) -> io::Result<File> {
    let content = ByPath { path: std::path::absolute(path)?, version: version_of(&fs::File::open(path)?)? };
    Ok(File { name: name.to_owned(), content: Rc::new(content) })
}
