//! Writing results. A file appears whole or not at all.

use std::fs;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::data::Dataset;
use crate::error::{At, Error, Result};
use crate::io::{self, Writer};

/// A finished file under a temporary name. Dropping it leaves nothing behind.
#[must_use]
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
    companion: Option<Box<Staged>>,
}

pub type Sink<'a> = BufWriter<&'a fs::File>;

/// A path that is wrong is the user's to mend; a full disk is not.
pub fn cannot_write(path: &Path, cause: &std::io::Error) -> Error {
    let why =
        if cause.kind() == ErrorKind::NotFound { "there is no such folder".into() } else { cause.kind().to_string() };
    let message = format!("{}: it cannot be written: {why}", path.display());
    match cause.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory | ErrorKind::AlreadyExists => {
            Error::input(message)
        }
        _ => Error::other(message),
    }
}

pub fn refuse_to_overwrite(input: &str, out: &str) -> Result<()> {
    match (fs::canonicalize(input), fs::canonicalize(out)) {
        (Ok(input), Ok(output)) if input == output => {
            Err(Error::input(format!("{out}: it is also an input, and would be lost")))
        }
        _ => Ok(()),
    }
}

pub fn stage(path: &Path, write: impl FnOnce(&mut Sink) -> Result<()>) -> Result<Staged> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made by `File::create`, since a temporary file's own permissions are private.
    let created = tempfile::Builder::new().prefix(".octant").make_in(folder, |path| fs::File::create_new(path));
    let file = created.map_err(|cause| cannot_write(path, &cause))?;
    let mut sink = BufWriter::new(file.as_file());
    write(&mut sink).at(path.display())?;
    sink.flush().map_err(|cause| cannot_write(path, &cause))?;
    drop(sink);
    Ok(Staged { file, path: path.to_owned(), companion: None })
}

pub fn stage_bytes(path: &Path, bytes: &[u8]) -> Result<Staged> {
    stage(path, |sink| sink.write_all(bytes).map_err(Error::other))
}

pub fn stage_dataset(path: &Path, dataset: &Dataset, writer: &Writer) -> Result<Staged> {
    let (name, mut companion) = (path.file_name().unwrap_or_default().to_string_lossy(), None);
    let staged = stage(path, |sink| {
        let losses;
        (losses, companion) = io::write_with_companion(dataset, writer, &name, sink)?;
        losses.iter().for_each(|loss| remark("warning", loss));
        Ok(())
    })?;
    let companion = companion.map(|file| stage_bytes(&path.with_file_name(&file.name), &file.bytes()?)).transpose()?;
    Ok(Staged { companion: companion.map(Box::new), ..staged })
}

impl Staged {
    pub fn commit(self) -> Result<()> {
        self.companion.map_or(Ok(()), |companion| companion.commit())?;
        self.file.persist(&self.path).map(drop).map_err(|cause| cannot_write(&self.path, &cause.error))
    }
}

/// Names from files and links must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { '\u{fffd}' } else { c }).collect()
}

pub fn print(text: impl AsRef<str>) -> Result<()> {
    super::progress::hide();
    match writeln!(std::io::stdout(), "{}", printable(text.as_ref())) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::other(format!("standard output: {cause}"))),
        _ => Ok(()),
    }
}

pub fn remark(label: &str, text: &str) {
    super::progress::hide();
    writeln!(std::io::stderr(), "{label}: {}", printable(text)).ok();
}
