//! Opens a folder as the list of the LAS and LAZ tiles that lie directly in it.

use std::fs;
use std::io;
use std::path::Path;

use octant_formats::{File, base_name, tile_list};

/// `None` if the folder has no tiles.
pub fn open(path: &Path, name: &str) -> io::Result<Option<File>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if !entry.path().is_dir() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let folder_name = base_name(name.trim_end_matches(['/', '\\']));
    let has_tiles = names.iter().any(|name| tile_list::is_tile(name));
    Ok(has_tiles.then(|| File::from_bytes(name, tile_list::list_of_folder(folder_name, &names))))
}
