//! Temporary files for data that does not fit in memory. They have no name, or are marked for deletion when they are
//! opened, so the system removes them however the command ends.

use std::fs;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use octant_data::error::{Error, Result};
use octant_formats::Spool;

struct TemporaryFile {
    file: fs::File,
    size: u64,
    folder: PathBuf,
}

/// Makes a spool on the disk of `output`, since the system's own temporary folder is often in memory.
pub fn beside(output: &Path) -> Result<Box<dyn Spool>> {
    let is_stream = fs::metadata(output).is_ok_and(|found| !found.is_file() && !found.is_dir());
    let nearest = output.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let folder = if is_stream { std::env::temp_dir() } else { nearest.to_owned() };
    let file = tempfile::tempfile_in(&folder).map_err(|cause| failure(&folder, &cause))?;
    Ok(Box::new(TemporaryFile { file, size: 0, folder }))
}

fn failure(folder: &Path, cause: &io::Error) -> Error {
    Error::other(format!("a temporary file in {}: {}", folder.display(), cause.kind()))
}

impl Spool for TemporaryFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let written = self.file.seek(SeekFrom::Start(self.size)).and_then(|_| self.file.write_all(bytes));
        self.size += bytes.len() as u64;
        written.map_err(|cause| failure(&self.folder, &cause))
    }

    fn read_at(&self, start: u64, bytes: &mut [u8]) -> Result<()> {
        let mut file = &self.file;
        let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(bytes));
        read.map_err(|cause| failure(&self.folder, &cause))
    }
}
