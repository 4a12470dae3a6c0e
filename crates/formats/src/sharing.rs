//! Decides which bytes of a file, and of the files that it names, may go into a link or a bundle.
//!
//! A model may come from anyone, and can name any file on the user's machine as its materials or its data. So a
//! companion is shared only if its content fits its role. From a workbook or a zip, only the part that is read is
//! shared. A drawing is shared as what is read, an MTL file as the materials in use, and other files without their
//! comments and metadata.

use std::io::Cursor;

use super::encoding;
use super::excerpt::DataExtent;
pub use super::excerpt::Excerpt;
use super::file::extension;
use super::format::Role;
pub use super::mesh::{named_files, stand_in_model};
use super::{Companion, File, Folder, Options};
use super::{archive, detect, inflate, mesh, metadata, picture, plan, sidecar, terrain, text, unzip, workbook};
use octant_data::error::{At, ErrorKind, Result, refuse};

const SNIFFED_BYTES: usize = 64 << 10;
/// A glTF buffer may be padded to a multiple of four bytes, and an editor may add a line ending.
const MAX_PADDING: u64 = 3;
/// Extensions that mark a file as a plain array of numbers.
const RAW_EXTENSIONS: [&str; 8] = ["raw", "bin", "img", "vol", "dat", "glbin", "glbuf", "zraw"];
/// The signatures of PDF, of zip (which includes Office files), of older Office files and of SQLite.
const DOCUMENT_SIGNATURES: [&[u8]; 4] = [b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"SQLite format"];

/// A file that may be sent.
#[derive(Clone)]
pub struct Shareable {
    /// The file's name in the scene.
    pub name: String,
    pub original: File,
    /// What is sent in place of the original, if only a part of the original may be shared.
    pub excerpt: Option<Excerpt>,
}

impl Shareable {
    /// A source's own file, as it is read with these options.
    pub fn source(name: &str, file: &File, options: &Options) -> Result<Self> {
        Ok(Self { name: name.to_owned(), original: file.clone(), excerpt: used_part(file, options).at(name)? })
    }

    /// A file that `model` names. Fails, with the reason, if the file is not what the companion's role needs.
    pub fn companion(companion: &Companion, file: &File, model: &File) -> Result<Self> {
        let excerpt = match &companion.role {
            Role::Samples(storage) => array_data(&companion.name, file, storage.extent(file)?)?,
            Role::Materials => mesh::material_statements(file, model)?,
            role => check_role(role, &companion.name, file)?,
        };
        Ok(Self { name: companion.name.clone(), original: file.clone(), excerpt })
    }

    pub fn to_send(&self) -> File {
        match &self.excerpt {
            Some(excerpt) => File { name: self.name.clone(), ..excerpt.file.clone() },
            None => self.original.clone(),
        }
    }
}

/// The zip or the compound file (the container of XLS) that a file is, or holds inside gzip.
fn as_container(file: &File) -> Result<Option<File>> {
    let head = if inflate::is_gzip(file)? { inflate::gunzip_head(file, 4)? } else { file.clone() };
    let is_container = archive::is_zip(&head) || workbook::is_compound_file(&head);
    is_container.then(|| inflate::gunzip(file)).transpose()
}

/// Whether the file may hold more than is read from it, as a workbook or a plain zip does.
pub fn is_container(file: &File) -> bool {
    match as_container(file) {
        Ok(Some(inner)) => workbook::is_workbook(&inner) || detect::is_plain_zip(&inner).unwrap_or(true),
        _ => archive::is_zip(file),
    }
}

pub fn is_picture(file: &File) -> bool {
    file.head(256).is_ok_and(|head| picture::is_picture(&head))
}

pub fn is_workbook(file: &File) -> bool {
    as_container(file).is_ok_and(|inner| inner.as_ref().is_some_and(workbook::is_workbook))
}

/// The part of a workbook, a zip, a drawing or any other file that is read with these options. None if the file
/// travels whole.
pub fn used_part(file: &File, options: &Options) -> Result<Option<Excerpt>> {
    match as_container(file)? {
        Some(inner) if workbook::is_workbook(&inner) => workbook::chosen_sheet(&inner, options).map(Some),
        Some(zip) if detect::is_plain_zip(&zip)? => used_entries(&zip, options),
        Some(_) => Ok(None),
        None if plan::excerpt::is_drawing(file) => plan::excerpt::used_content(file, options),
        None => metadata::stripped(file, options),
    }
}

/// A zip of the dataset in `zip` and its companions. None if `zip` holds nothing else.
fn used_entries(zip: &File, options: &Options) -> Result<Option<Excerpt>> {
    let files = unzip::data_entries(zip)?;
    let main = unzip::choose(&files)?.0;
    let inner = unzip::unnested(main)?;
    let folder = unzip::ZipFolder { files: &files, main };
    let mut used = vec![Shareable::source(&main.name, main, options)?];
    let mut companions = detect::companions(&inner)?;
    companions.extend(super::texture_companions(&inner, &companions, &folder));
    for companion in companions {
        let checked = folder.open(&companion.name).and_then(|file| Shareable::companion(&companion, &file, &inner));
        match checked {
            Ok(entry) if used.iter().all(|other| other.original.name != entry.original.name) => used.push(entry),
            Err(error) if !companion.is_optional || error.kind == ErrorKind::Cancelled => {
                return Err(error.at(&companion.name));
            }
            _ => {}
        }
    }
    if used.len() == archive::Archive::list(zip)?.entries.len() && used.iter().all(|entry| entry.excerpt.is_none()) {
        return Ok(None);
    }
    let entries: Vec<File> =
        used.iter().map(|entry| File { name: entry.original.name.clone(), ..entry.to_send() }).collect();
    let mut bytes = Cursor::new(Vec::new());
    archive::pack(&entries, &mut bytes)?;
    let describe = |entry: &Shareable| match &entry.excerpt {
        Some(excerpt) => format!("{} ({})", entry.original.name, excerpt.contents),
        None => entry.original.name.clone(),
    };
    let contents = format!("only {}", used.iter().map(describe).collect::<Vec<_>>().join(", "));
    Ok(Some(Excerpt::new(bytes.into_inner(), contents)))
}

fn check_role(role: &Role, name: &str, file: &File) -> Result<Option<Excerpt>> {
    let head_text = || Ok(encoding::decode(&encoding::as_utf8(file)?.head(SNIFFED_BYTES)?).into_owned());
    let is_number = |word: &str| word.replace(',', ".").parse::<f64>().is_ok();
    let (fits, expected) = match role {
        Role::Buffer { length } => {
            return array_data(name, file, DataExtent { skipped: 0, end: *length, is_raw: true });
        }
        Role::Materials | Role::Samples(_) => return Ok(None),
        Role::Texture | Role::MapImage => (picture::is_picture(&inflate::gunzip(file)?.head(256)?), "an image"),
        Role::Projection => (head_text().map(|text| sidecar::is_projection(&text))?, "a coordinate system"),
        Role::Tile => (crate::scan::is_las(&file.head(32)?), "LAS or LAZ"),
        Role::WorldFile => (head_text().map(|text| text.split_whitespace().all(is_number))?, "a world file"),
        Role::GdalMetadata => (head_text().map(|text: String| text.contains("<PAMDataset"))?, "GDAL's metadata"),
        Role::Mask => (terrain::is_tiff(&file.head(4)?), "a TIFF mask"),
    };
    if !fits {
        refuse!("it is not {expected}");
    }
    match role {
        Role::Projection | Role::WorldFile => Ok(None),
        _ => metadata::stripped(&File { name: name.to_owned(), ..file.clone() }, &Options::default()),
    }
}

/// Raw numbers have no signature, so the evidence is the file's size, its name, and the absence of another format's
/// signature.
fn array_data(name: &str, file: &File, extent: DataExtent) -> Result<Option<Excerpt>> {
    let Some(surplus) = file.size().checked_sub(extent.end) else {
        refuse!("it is too short to be the data that is described");
    };
    let head = file.head(SNIFFED_BYTES)?;
    let is_named_raw = RAW_EXTENSIONS.contains(&extension(name).as_str());
    let is_text = !text::is_binary(&head) && (std::str::from_utf8(&head).is_ok() || head.contains(&b' '));
    let is_document = picture::is_picture(&head) || DOCUMENT_SIGNATURES.iter().any(|start| head.starts_with(start));
    if extent.is_raw && !is_named_raw && (is_text || is_document) {
        refuse!("it is text, a picture or a document, and not binary data; if it is data, end its name with .raw");
    }
    // A short header or tail is usual in scanners' files. If little of a file is used, it is not the data file.
    let unused = extent.skipped + surplus;
    if unused > MAX_PADDING && (!is_named_raw || unused > file.size() / 2) {
        refuse!("it is larger than the data that is described; convert the dataset to a single file and share that");
    }
    if surplus <= MAX_PADDING {
        return Ok(None);
    }
    Ok(Some(Excerpt { file: file.window(0..extent.end), contents: "only as far as its data goes".into() }))
}
