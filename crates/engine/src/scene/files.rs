//! Where a source's data comes from, and how its files are found and opened.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::examples;
use octant_data::error::{At, Error, ErrorKind, Result};
use octant_data::settings::{Declared, Settings};
use octant_data::{Bounds, Dataset, Kind, TrueShape, Unit, UnitDoubt};
use octant_formats::{self as io, Companion, File, Folder, LoadedFile, LoadedSource, Options, base_name};
use octant_formats::{NodeId, Pieces, ScanRequest, ScanSelection};

/// A scan with more points stays in its file. The page spreads such a scan over its workers.
const MAX_WHOLE_SCAN_POINTS: usize = if cfg!(target_arch = "wasm32") { 1 << 20 } else { 4 << 20 };
/// The command decodes a compressed scan only once, if its records take at most this many bytes.
const MAX_DECOMPRESSED_BYTES: u64 = if cfg!(target_arch = "wasm32") { 0 } else { 2 << 30 };

/// Everything that determines a source's data. Equal specs load equal data, so a spec serves as a cache key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceSpec {
    pub origin: Origin,
    /// The kind to read an ambiguous file as.
    pub kind: Option<Kind>,
    /// The `io::Options` that differ from their defaults.
    #[serde(with = "octant_data::as_json")]
    pub read: Settings,
    /// The part of a large scan that is needed. The sources of a scene leave this at its default.
    pub scan: ScanRequest,
}

/// An open source.
#[derive(Clone)]
pub struct OpenedSource {
    pub data: LoadedSource,
    pub warnings: Vec<String>,
    /// Names the group of reading options that applies to this source.
    pub reads: &'static str,
    pub unit_doubt: Option<UnitDoubt>,
    /// For LAS, LAZ or tiles: which of their points `data` has.
    pub scan: Option<ScanSelection>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    Example(String),
    /// `companions` are the files that `file` refers to. An unlisted companion is looked for beside `file`.
    File {
        file: FileRef,
        companions: Vec<FileRef>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileRef {
    pub name: String,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    Path(String),
    Url(String),
    Inline(Arc<[u8]>),
    /// The file is known only by its SHA-256, and whoever opens the scene is asked to supply it.
    Hash(String),
    /// The file is inline, but only its chosen sheet is written to a scene file or a link.
    Workbook(Arc<Workbook>),
}

/// A small open workbook. The whole file is kept, so that another sheet can be chosen, but a scene's JSON and its link
/// get only the chosen sheet.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Workbook {
    pub(super) bytes: Vec<u8>,
    pub(super) hash: String,
}

impl Workbook {
    /// The form of the workbook in a scene's JSON. If the chosen sheet cannot be read, only the hash is written.
    pub(super) fn written_place(&self, spec: &SourceSpec) -> Place {
        let file = File::from_bytes("workbook.xlsx", self.bytes.clone());
        let sheet = spec.options().and_then(|options| io::sharing::used_part(&file, &options)).ok().flatten();
        let bytes = sheet.and_then(|sheet| sheet.file.bytes().ok());
        bytes.map_or_else(|| Place::Hash(self.hash.clone()), |bytes| Place::Inline(bytes.into()))
    }
}

/// Finds files that are not inline: on the disk, in a bundle, or among those dropped on the page.
pub trait Store {
    fn open(&self, file: &FileRef) -> Result<File>;

    /// Whether `companion` is a hidden file, or lies outside the folder of the `model` that names it.
    fn is_elsewhere(&self, _model: &FileRef, _companion: &FileRef) -> bool {
        false
    }
}

/// Files by their SHA-256.
pub type FilesByHash = HashMap<String, File>;

impl Store for FilesByHash {
    fn open(&self, file: &FileRef) -> Result<File> {
        let Place::Hash(hash) = &file.place else { return Err(file.missing()) };
        self.get(hash).cloned().ok_or_else(|| file.missing())
    }
}

/// A shell completes the path of a folder of tiles with a slash.
fn without_final_slash(path: &str) -> &str {
    path.trim_end_matches(['/', '\\'])
}

impl FileRef {
    /// Refers to the file at `place`, and names it after the last part of its path or URL.
    pub fn at(place: Place) -> Self {
        let name = match &place {
            Place::Path(path) => base_name(without_final_slash(path)),
            Place::Url(url) => base_name(url.split(['?', '#']).next().unwrap_or(url)),
            Place::Inline(_) | Place::Hash(_) | Place::Workbook(_) => "data",
        };
        Self { name: name.to_owned(), place }
    }

    pub fn base_name(&self) -> &str {
        base_name(&self.name)
    }

    pub fn missing(&self) -> Error {
        Error::new(ErrorKind::MissingFile, format!("{}: the file is not at hand", self.name))
    }

    /// Whether the scene holds the file's content.
    pub(super) fn is_inline(&self) -> bool {
        matches!(self.place, Place::Inline(_) | Place::Workbook(_))
    }

    pub fn open(&self, store: &dyn Store) -> Result<File> {
        match &self.place {
            Place::Inline(bytes) => Ok(File::from_bytes(&self.name, bytes.to_vec())),
            Place::Workbook(workbook) => Ok(File::from_bytes(&self.name, workbook.bytes.clone())),
            _ => store.open(self),
        }
    }

    fn sibling(&self, name: &str) -> Option<Self> {
        let beside = |path: &str| {
            let folder = if name.starts_with('/') { "" } else { &path[..path.len() - base_name(path).len()] };
            format!("{folder}{name}")
        };
        let place = match &self.place {
            Place::Path(path) => Place::Path(beside(without_final_slash(path))),
            Place::Url(url) if !name.starts_with('/') => Place::Url(beside(url.split(['?', '#']).next()?)),
            _ => return None,
        };
        Some(Self { name: name.to_owned(), place })
    }
}

impl Origin {
    pub fn name(&self) -> &str {
        match self {
            Origin::Example(name) => name,
            Origin::File { file, .. } => &file.name,
        }
    }

    pub fn files(&self) -> Vec<&FileRef> {
        match self {
            Origin::Example(_) => Vec::new(),
            Origin::File { file, companions } => [file].into_iter().chain(companions).collect(),
        }
    }

    /// The first file is the source's own, and the rest are its companions.
    pub(super) fn of_files(mut files: Vec<FileRef>) -> Self {
        Origin::File { file: files.remove(0), companions: files }
    }

    /// The names of the other files that the source's file refers to, whether or not they are available.
    pub fn companion_names(&self, store: &dyn Store) -> Vec<String> {
        let Origin::File { file, companions } = self else { return Vec::new() };
        let named =
            file.open(store).and_then(|main| companions_of(&main, &CompanionFolder { file, companions, store }));
        named.unwrap_or_default().into_iter().map(|companion| companion.name).collect()
    }

    /// Opens the companion that the source's file calls `name`.
    pub fn open_companion(&self, name: &str, store: &dyn Store) -> Result<File> {
        let Origin::File { file, companions } = self else { return Err(Error::input("an example has no files")) };
        CompanionFolder { file, companions, store }.open(name)
    }

    /// Whether this is a folder of tiles that has been taken into a scene.
    pub fn is_tile_list(&self) -> bool {
        let Origin::File { file: FileRef { place: Place::Inline(bytes), .. }, .. } = self else { return false };
        io::tile_list::has_signature(bytes)
    }

    pub(super) fn has_paths(&self) -> bool {
        self.files().iter().any(|file| matches!(file.place, Place::Path(_)))
    }
}

pub(super) struct CompanionFolder<'a> {
    pub file: &'a FileRef,
    pub companions: &'a [FileRef],
    pub store: &'a dyn Store,
}

impl CompanionFolder<'_> {
    /// Whether the file `name` lies outside the model's folder and is not listed in the scene.
    pub fn is_elsewhere(&self, name: &str) -> bool {
        let is_listed = self.companions.iter().any(|companion| companion.name == name);
        !is_listed && self.file.sibling(name).is_some_and(|companion| self.store.is_elsewhere(self.file, &companion))
    }
}

impl Folder for CompanionFolder<'_> {
    fn open(&self, name: &str) -> Result<File> {
        let listed = self.companions.iter().find(|companion| companion.name == name).cloned();
        let Some(companion) = listed.or_else(|| self.file.sibling(name)) else {
            return Err(Error::input(format!("it keeps its data in {name}; open the two files together")));
        };
        companion.open(self.store)
    }
}

impl SourceSpec {
    pub fn of(origin: Origin) -> Self {
        Self { origin, kind: None, read: Settings::new(), scan: ScanRequest::default() }
    }

    pub fn options(&self) -> Result<Options> {
        Options::read(&TrueShape::in_unit(Unit::METRE).settings_in(&Options::specs(), &self.read)?)
    }

    /// Opens LAS, LAZ or tiles, and leaves their points in the files however few they are. `None` for other data.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open_scan(&self, store: &dyn Store) -> Result<Option<OpenedSource>> {
        let Origin::File { file, companions } = &self.origin else { return Ok(None) };
        let opened = file.open(store)?;
        let options = self.options()?;
        let scan = ScanSelection::open(&opened, &CompanionFolder { file, companions, store }, &options, &self.scan)?;
        let is_wanted = self.kind.is_none_or(|kind| kind == Kind::Points);
        let Some(mut scan) = scan.filter(|scan| is_wanted && scan.pieces.has_short_chunks()) else { return Ok(None) };
        options.correct(&mut scan.pieces.frame)?;
        let data = LoadedSource::Points(Rc::new(scan.pieces.clone()));
        let warnings = scan.warnings.iter().map(|warning| format!("{}: {warning}", opened.name)).collect();
        Ok(Some(OpenedSource { data, warnings, reads: "scan", unit_doubt: None, scan: Some(scan) }))
    }

    pub fn read(&self, store: &dyn Store) -> Result<LoadedFile> {
        match &self.origin {
            Origin::Example(name) => {
                LoadedFile { dataset: examples::generate(name)?, warnings: Vec::new(), reads: "", unit_doubt: None }
                    .corrected(&self.options()?)
            }
            Origin::File { file, companions } => {
                io::read(&file.open(store)?, &CompanionFolder { file, companions, store }, self.kind, &self.options()?)
            }
        }
    }

    /// Opens the source. Large data is left in its file and read on demand, if the format allows that.
    pub fn hold(&self, store: &dyn Store) -> Result<OpenedSource> {
        let Origin::File { file, companions } = &self.origin else { return self.read(store).map(OpenedSource::whole) };
        let opened = file.open(store)?;
        let beside = CompanionFolder { file, companions, store };
        let options = self.options()?;
        let allows = |kind| self.kind.is_none_or(|wanted| wanted == kind);
        let large = match io::open_large(&opened, &beside)? {
            Some(mut field) if allows(Kind::Field) => {
                options.correct(&mut field.frame).at(&opened.name)?;
                let warnings = field.warnings.clone();
                let data = LoadedSource::Field(Rc::new(field));
                Some(OpenedSource { data, warnings, reads: "", unit_doubt: None, scan: None })
            }
            None if allows(Kind::Points) => {
                let scan = ScanSelection::open(&opened, &beside, &options, &self.scan).at(&opened.name)?;
                scan.map(|scan| OpenedSource::of_scan(scan, &options, &opened.name)).transpose().at(&opened.name)?
            }
            _ => None,
        };
        match (large, self.kind) {
            (Some(source), _) => Ok(source),
            (None, Some(kind)) => io::read(&opened, &beside, Some(kind), &options).map(OpenedSource::whole),
            // A table's position is chosen when it is packed.
            (None, None) => io::read_as_stored(&opened, &beside, &options).map(OpenedSource::whole),
        }
    }
}

fn stays_in_file(scan: &Pieces) -> bool {
    let bytes = scan.count() as u64 * scan.record_length() as u64;
    // Each of the page's workers would have to clip the scan anew.
    let is_quick_to_open = scan.has_short_chunks() && !(cfg!(target_arch = "wasm32") && scan.is_clipped());
    is_quick_to_open
        && scan.count() > MAX_WHOLE_SCAN_POINTS
        && (!scan.is_compressed() || bytes > MAX_DECOMPRESSED_BYTES)
}

impl OpenedSource {
    pub fn whole(LoadedFile { dataset, warnings, reads, unit_doubt }: LoadedFile) -> Self {
        Self { data: LoadedSource::Whole(Rc::new(dataset)), warnings, reads, unit_doubt, scan: None }
    }

    fn of_scan(mut scan: ScanSelection, options: &Options, name: &str) -> Result<Self> {
        options.correct(&mut scan.pieces.frame)?;
        let data = match stays_in_file(&scan.pieces) {
            true => LoadedSource::Points(Rc::new(scan.pieces.clone())),
            false => LoadedSource::Whole(Rc::new(Dataset::Points(scan.pieces.whole()?))),
        };
        let warnings = scan.warnings.iter().map(|warning| format!("{name}: {warning}")).collect();
        Ok(Self { data, warnings, reads: "scan", unit_doubt: None, scan: Some(scan) })
    }

    /// The bounds that a scan's headers state, if the source is a level of detail of all of the scan.
    pub fn bounds_of_unread_points(&self, spec: &SourceSpec) -> Option<Bounds> {
        let is_everywhere = spec.scan.region.is_everywhere() && !spec.read.contains_key("region");
        self.scan.as_ref().filter(|scan| is_everywhere && scan.detail.is_some())?.pieces.stated_bounds()
    }

    /// These nodes of a COPC source, for the view.
    pub fn refined(&self, nodes: &[NodeId]) -> Result<Self> {
        let cache = self.scan.as_ref().and_then(|scan| scan.nodes.as_ref());
        let mut points = cache.ok_or_else(|| Error::input("the file changed while it was open"))?.points(nodes)?;
        points.frame = self.data.frame().clone();
        Ok(Self { data: LoadedSource::Whole(Rc::new(Dataset::Points(points))), scan: None, ..self.clone() })
    }
}

/// The files that `main` names, its textures included.
pub fn companions_of(main: &File, folder: &dyn Folder) -> Result<Vec<Companion>> {
    let mut companions = io::companions(main)?;
    companions.extend(io::texture_companions(main, &companions, folder));
    Ok(companions)
}
