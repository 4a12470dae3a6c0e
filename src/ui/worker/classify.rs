//! Classifies the files of a drop: opens zips, tells a scene from data, and pairs each file with its companions.

use std::collections::BTreeMap;

use web_sys::Blob;

use super::blobs::{BlobStore, blob_from_file};
use super::protocol::{Blobs, DropContents};
use octant_data::error::{Result, refuse};
use octant_engine::scene::{FileRef, FilesByHash, Origin, Place, adopt_companion, adopt_dropped, bundle};
use octant_formats::{self as io, Companion, File, Folder, sharing, tile_list};

struct DroppedFile {
    file: File,
    /// The browser's handle, unless the file came out of a zip.
    blob: Option<Blob>,
    companions: Vec<Companion>,
}

/// The files of a drop, as a folder in which `referrer` looks up its companions.
struct DropFolder<'a> {
    dropped: &'a [DroppedFile],
    referrer: &'a DroppedFile,
}

impl Folder for DropFolder<'_> {
    fn open(&self, name: &str) -> Result<File> {
        let Some(found) = find_companion(self.dropped, self.referrer, name) else { refuse!("{name} was not dropped") };
        Ok(found.file.clone())
    }
}

/// Splits a path into its folder, with the final slash, and its file name.
fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.len() - io::base_name(path).len())
}

/// Files that the result refers to by hash are added to `new_blobs`.
pub fn classify(store: &BlobStore, names: &[String], hashes: &[Option<String>], new_blobs: &mut Blobs) -> DropContents {
    let mut contents = DropContents::default();
    let mut dropped: Vec<DroppedFile> = Vec::new();
    for (number, name) in names.iter().enumerate() {
        let Some(blob) = store.blobs.borrow().get(&number.to_string()).cloned() else { continue };
        let file = store.hashed_file(name, blob.clone(), hashes.get(number).cloned().flatten());
        let outcome = read_scene(&file, &mut contents, new_blobs)
            .and_then(|is_scene| if is_scene { Ok(()) } else { add_data_file(file, blob, &mut dropped) });
        contents.errors.extend(outcome.err());
    }
    contents.errors.extend(add_tile_lists(&mut dropped).err());
    for number in 0..dropped.len() {
        let entry = &dropped[number];
        let textures =
            io::texture_companions(&entry.file, &entry.companions, &DropFolder { dropped: &dropped, referrer: entry });
        dropped[number].companions.extend(textures);
    }
    let needed: Vec<&DroppedFile> = dropped
        .iter()
        .flat_map(|entry| entry.companions.iter().filter_map(|wanted| find_companion(&dropped, entry, &wanted.name)))
        .collect();
    let named: Vec<String> = dropped.iter().flat_map(|entry| sharing::named_files(&entry.file)).collect();
    for entry in dropped.iter().filter(|entry| !needed.iter().any(|other| std::ptr::eq(*other, *entry))) {
        // A folder or a zip also holds read-mes and the like. A lone file is always tried, to get its error.
        if dropped.len() > 1 && !io::is_known(&entry.file) {
            contents.skipped.push(split_path(&entry.file.name).1.to_owned());
            continue;
        }
        if is_unused_texture(&dropped, entry, &named) {
            contents.unused.push(split_path(&entry.file.name).1.to_owned());
            continue;
        }
        match origin(&dropped, entry, new_blobs) {
            Ok(origin) => contents.origins.push(origin),
            Err(error) => contents.errors.push(error),
        }
    }
    contents
}

/// Whether a file that no model needs still belongs to a model. Opening it would put it in the link. `named` holds
/// every file that the drop's models and materials name.
fn is_unused_texture(dropped: &[DroppedFile], entry: &DroppedFile, named: &[String]) -> bool {
    let (folder, name) = split_path(&entry.file.name);
    let is_named = named.iter().any(|path| split_path(path).1.eq_ignore_ascii_case(name));
    // A model's folder or zip also holds previews and maps that nothing names. A picture with a world file is data.
    let is_packed = entry.blob.is_none() || !folder.is_empty();
    let is_placed = entry.companions.iter().any(|wanted| find_companion(dropped, entry, &wanted.name).is_some());
    is_named || is_packed && !named.is_empty() && !is_placed && sharing::is_picture(&entry.file)
}

/// Reads the file if it is a scene or a bundle, and returns whether it was.
fn read_scene(file: &File, contents: &mut DropContents, new_blobs: &mut Blobs) -> Result<bool> {
    if !bundle::is_scene(file) {
        return Ok(false);
    }
    if contents.scene.is_some() {
        refuse!("{}: only one scene can be opened at a time", file.name);
    }
    let (scene, files) = bundle::read(file)?;
    for (hash, file) in files {
        new_blobs.insert(hash, blob_from_file(&file)?);
    }
    contents.scene = Some(scene.to_text());
    Ok(true)
}

fn add_data_file(file: File, blob: Blob, dropped: &mut Vec<DroppedFile>) -> Result<()> {
    let files = match io::unzipped(&file)? {
        Some(entries) if entries.is_empty() => refuse!("{}: the zip is empty", file.name),
        // The tiles of a zip are those of a folder of its name.
        Some(entries) if entries.iter().filter(|entry| tile_list::is_tile(&entry.name)).count() > 1 => {
            let folder = file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem);
            entries
                .into_iter()
                .map(|entry| (File { name: format!("{folder}/{}", entry.name), ..entry }, None))
                .collect()
        }
        Some(entries) => entries.into_iter().map(|entry| (entry, None)).collect(),
        None => vec![(file, Some(blob))],
    };
    for (file, blob) in files {
        dropped.push(DroppedFile { companions: io::companions(&file)?, file, blob });
    }
    Ok(())
}

/// Adds a list for each folder with several LAS or LAZ files. They become its companions, and so open as one cloud.
fn add_tile_lists(dropped: &mut Vec<DroppedFile>) -> Result<()> {
    let mut folders: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (folder, name) in dropped.iter().map(|entry| split_path(&entry.file.name)) {
        folders.entry(folder.trim_end_matches(['/', '\\'])).or_default().push(name);
    }
    let mut lists = Vec::new();
    for (folder, names) in folders {
        if !folder.is_empty() && names.iter().filter(|name| tile_list::is_tile(name)).count() > 1 {
            let file = File::from_bytes(folder, tile_list::list_of_folder(io::base_name(folder), &names));
            lists.push(DroppedFile { companions: io::companions(&file)?, file, blob: None });
        }
    }
    dropped.extend(lists);
    Ok(())
}

/// Finds a companion by name, ignoring case. Among several matches, a file in the referrer's folder is preferred.
fn find_companion<'a>(dropped: &'a [DroppedFile], referrer: &DroppedFile, name: &str) -> Option<&'a DroppedFile> {
    let named = dropped.iter().filter(|other| {
        !std::ptr::eq(*other, referrer) && split_path(&other.file.name).1.eq_ignore_ascii_case(split_path(name).1)
    });
    named.max_by_key(|other| {
        (other.file.name.starts_with(split_path(&referrer.file.name).0), other.file.name.ends_with(name))
    })
}

fn origin(dropped: &[DroppedFile], entry: &DroppedFile, new_blobs: &mut Blobs) -> Result<Origin> {
    let mut keep = |file: FileRef, from: &DroppedFile| -> Result<FileRef> {
        if let Place::Hash(hash) = &file.place {
            new_blobs.insert(hash.clone(), from.blob.clone().map_or_else(|| blob_from_file(&from.file), Ok)?);
        }
        Ok(file)
    };
    let name = split_path(&entry.file.name).1.to_owned();
    let file = keep(adopt_dropped(name, entry.file.clone(), &mut FilesByHash::new())?, entry)?;
    let mut companions = Vec::new();
    for wanted in &entry.companions {
        let Some(found) = find_companion(dropped, entry, &wanted.name) else { continue };
        if let Some(companion) = adopt_companion(wanted, found.file.clone(), &entry.file, &mut FilesByHash::new())? {
            companions.push(keep(companion, found)?);
        }
    }
    Ok(Origin::File { file, companions })
}
