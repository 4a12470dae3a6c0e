//! Finds and reads a scene's files on the disk.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::fetch::fetch;
use super::file_content::{by_path, wrap};
use super::guard::Inputs;
use super::tile_folder;
use octant_data::error::{Error, Result, refuse};
use octant_engine::scene::{FileRef, FilesByHash, Place, Scene, Store};
use octant_formats::{File, sharing, tile_list};

#[derive(Clone, Default)]
pub struct Disk {
    /// The folder that relative paths start from.
    pub folder: PathBuf,
    /// The folder to search for a file that is named by its hash and is not in `by_hash`.
    pub search: PathBuf,
    pub by_hash: FilesByHash,
    /// Every file that is opened is recorded here, so that no output replaces it.
    pub inputs: Inputs,
}

impl Store for Disk {
    fn open(&self, file: &FileRef) -> Result<File> {
        match &file.place {
            Place::Path(path) => self.open_path(&self.folder.join(path)),
            Place::Url(url) => fetch(url),
            Place::Hash(hash) => self.by_hash.get(hash).cloned().map_or_else(|| self.find(file, hash), Ok),
            Place::Inline(_) | Place::Workbook(_) => Err(file.missing()),
        }
    }

    fn is_elsewhere(&self, model: &FileRef, companion: &FileRef) -> bool {
        let (Place::Path(model), Place::Path(companion)) = (&model.place, &companion.place) else { return false };
        let Ok(companion) = fs::canonicalize(self.folder.join(companion)) else { return true };
        let model = Path::new(".").join(&self.folder).join(model);
        // If the model is a symbolic link, the folder of its target also counts as the model's folder.
        let folders = [
            model.parent().and_then(|folder| fs::canonicalize(folder).ok()),
            fs::canonicalize(&model).ok().and_then(|target| Some(target.parent()?.to_owned())),
            // A folder of tiles is its own model.
            fs::canonicalize(&model).ok(),
        ];
        let is_visible = |path: &Path| path.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."));
        !folders.iter().flatten().any(|folder| companion.strip_prefix(folder).is_ok_and(is_visible))
    }
}

impl Disk {
    pub fn open_path(&self, path: &Path) -> Result<File> {
        self.inputs.record(path);
        let file = open(path)?;
        // An OBJ file names its MTL files, which name their maps.
        for named in self.record_named_files(path, &file) {
            if let Ok(file) = open(&named) {
                self.record_named_files(&named, &file);
            }
        }
        Ok(file)
    }

    /// A file that a model names is part of the model, even if Octant has no use for that file.
    fn record_named_files(&self, path: &Path, file: &File) -> Vec<PathBuf> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let paths: Vec<PathBuf> = sharing::named_files(file).iter().map(|name| folder.join(name)).collect();
        paths.iter().for_each(|path| self.inputs.record(path));
        paths
    }

    /// Refuses outputs that would replace a file which the scene names, before any such file is read.
    pub fn check_outputs(&self, scene: &Scene, outputs: &[PathBuf]) -> Result<()> {
        for file in scene.files() {
            if let Place::Path(path) = &file.place {
                self.inputs.record(&self.folder.join(path));
            }
        }
        self.inputs.check_outputs(outputs)
    }

    fn find(&self, file: &FileRef, hash: &str) -> Result<File> {
        let path = self.search.join(file.base_name());
        if !path.is_file() {
            refuse!("{}: the scene needs this file; name the folder that holds it with --files", path.display());
        }
        let found = self.open_path(&path)?;
        if found.sha256()? != hash {
            refuse!("{}: it is not the file that the scene was made with (its SHA-256 differs)", found.name);
        }
        Ok(found)
    }
}

fn open(path: &Path) -> Result<File> {
    let name = path.display().to_string();
    let unreadable = |cause: io::Error| Error::input(format!("{name}: it cannot be read: {}", describe(&cause)));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if metadata.is_dir() {
        let list = tile_folder::open(path, &name).map_err(unreadable)?;
        return list.ok_or_else(|| Error::input(format!("{name}: it is not a file, nor a folder of LAS or LAZ tiles")));
    }
    if !metadata.is_file() {
        refuse!("{name}: it is not a file");
    }
    if tile_list::is_tile(&name) {
        return by_path(&name, path).map_err(unreadable);
    }
    fs::File::open(path).and_then(|file| wrap(&name, file)).map_err(unreadable)
}

fn describe(cause: &io::Error) -> String {
    if cause.kind() == io::ErrorKind::NotFound { "there is no such file".into() } else { cause.kind().to_string() }
}
