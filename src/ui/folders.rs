//! The files of a drop, those inside its folders too.

use js_sys::{Array, Promise};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, File, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry};

use super::browser::thrown;
use crate::error::{Result, refuse};

const MOST_FILES: usize = 2000;

/// Each file with its path in the drop. Call during the event: a browser empties the transfer after it.
pub fn files(transfer: &DataTransfer) -> impl Future<Output = Result<Vec<(String, File)>>> + use<> {
    let (mut files, mut folders, items) = (Vec::new(), Vec::new(), transfer.items());
    for item in (0..items.length()).filter_map(|index| items.get(index)) {
        match item.webkit_get_as_entry().ok().flatten() {
            Some(entry) if entry.is_directory() => folders.push(entry),
            _ => files.extend(item.get_as_file().ok().flatten().map(|file| (file.name(), file))),
        }
    }
    async move {
        while let Some(folder) = folders.pop() {
            for entry in
                children(folder.unchecked_ref()).await?.into_iter().filter(|entry| !entry.name().starts_with('.'))
            {
                if entry.is_directory() {
                    folders.push(entry);
                } else {
                    let file: &FileSystemFileEntry = entry.unchecked_ref();
                    let opened =
                        Promise::new(&mut |resolve, reject| file.file_with_callback_and_callback(&resolve, &reject));
                    files.push((entry.full_path(), JsFuture::from(opened).await.map_err(thrown)?.unchecked_into()));
                }
                if files.len() + folders.len() > MOST_FILES {
                    refuse!("{}: it holds over {MOST_FILES} files; drop only those that you need", folder.name());
                }
            }
        }
        Ok(files)
    }
}

async fn children(folder: &FileSystemDirectoryEntry) -> Result<Vec<FileSystemEntry>> {
    let (reader, mut children) = (folder.create_reader(), Vec::new());
    // They come in batches, until an empty one.
    loop {
        let batch = Promise::new(&mut |resolve, reject| {
            if let Err(error) = reader.read_entries_with_callback_and_callback(&resolve, &reject) {
                reject.call1(&reject, &error).ok();
            }
        });
        let batch = Array::from(&JsFuture::from(batch).await.map_err(thrown)?);
        if batch.length() == 0 {
            return Ok(children);
        }
        children.extend(batch.iter().map(JsCast::unchecked_into));
    }
}
