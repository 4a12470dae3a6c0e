//! A list of LAS and LAZ tiles, which stands for their folder. The tiles are the list's companions, so scenes, links and
//! bundles carry a folder as they carry a model with its textures.
//!
//! The list is text: the line `Octant tiles`, and then one path on each line, relative to the list.

use crate::encoding;
use crate::file::{File, extension};
use crate::format::{Companion, Role};
use octant_data::error::{Result, refuse};

const FIRST_LINE: &str = "Octant tiles";

pub fn has_signature(head: &[u8]) -> bool {
    head.strip_prefix(FIRST_LINE.as_bytes()).is_some_and(|rest| matches!(rest.first(), Some(b'\n' | b'\r')))
}

pub fn is_tile_list(file: &File) -> bool {
    file.head(FIRST_LINE.len() + 1).is_ok_and(|head| has_signature(&head))
}

/// Whether a file in a folder is one of its tiles.
pub fn is_tile(name: &str) -> bool {
    matches!(extension(name).as_str(), "las" | "laz") && !crate::file::base_name(name).starts_with('.')
}

/// The list for a folder that holds files of these names. The list takes the folder's place, beside the folder.
pub fn list_of_folder(folder_name: &str, file_names: &[&str]) -> Vec<u8> {
    let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
    let mut names: Vec<&str> = file_names.iter().copied().filter(|name| is_tile(name)).collect();
    let stems: std::collections::HashSet<String> = names.iter().map(|name| stem(name)).collect();
    names.extend(file_names.iter().filter(|name| extension(name) == "prj" && stems.contains(&stem(name))));
    names.sort_unstable();
    let lines = names.iter().fold(format!("{FIRST_LINE}\n"), |text, name| text + folder_name + "/" + name + "\n");
    lines.into_bytes()
}

/// The tiles and their `.prj` files.
pub(super) fn companions(list: &File) -> Result<Vec<Companion>> {
    let bytes = list.read_all()?;
    let text = encoding::decode(&bytes);
    let companion = |name: &str| {
        let is_projection = extension(name) == "prj";
        let role = if is_projection { Role::Projection } else { Role::Tile };
        Companion { name: name.to_owned(), is_optional: is_projection, role }
    };
    let companions: Vec<Companion> = text.lines().skip(1).filter(|line| !line.is_empty()).map(companion).collect();
    if companions.iter().all(|companion| companion.role != Role::Tile) {
        refuse!("it holds no .las or .laz file");
    }
    Ok(companions)
}
