//! The MTL files that an OBJ file names.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use super::rows_of;
use crate::data::{Material, grouped};
use crate::error::{ErrorKind, Result};
use crate::io::File;
use crate::io::format::{Companion, Reading};
use crate::io::mesh::assemble::grey_material;
use crate::io::mesh::rows::Words;
use crate::io::text::{self, quoted};

/// Libraries are named at the top, and looking further would read a large file twice.
const SEARCHED_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Library {
    /// By name in lower case, then as spelled: an exact match wins, and any other case will do.
    materials: HashMap<String, Vec<Material>>,
    has_textures: bool,
}

pub fn companions(file: &File) -> Result<Vec<Companion>> {
    let mut names = Vec::new();
    for mut row in Words::rows_of(&file.head(SEARCHED_BYTES)?) {
        if row.keyword(&mut [0; 16]) == b"mtllib" {
            names.extend(library_names(row));
        }
    }
    Ok(distinct(&names).map(|name| Companion { name: name.clone(), is_optional: true }).collect())
}

fn distinct(names: &[String]) -> impl Iterator<Item = &String> {
    let mut seen = HashSet::new();
    names.iter().filter(move |&name| seen.insert(name))
}

/// Spaces part names only after ".mtl", since exporters do not quote a name that has one.
pub fn library_names(words: Words) -> Vec<String> {
    let (row, mut start) = (words.name().replace('"', "").replace('\\', "/"), 0);
    let lower = row.to_ascii_lowercase();
    let ends = lower.match_indices(".mtl ").map(|(at, found)| at + found.len()).chain([row.len()]);
    let names = ends.map(|end| row[std::mem::replace(&mut start, end)..end].trim().trim_start_matches("./").to_owned());
    names.filter(|name| !name.is_empty()).collect()
}

/// The materials of these names. One that cannot be found is grey.
pub fn read(names: Vec<String>, libraries: &[String], reading: &mut Reading) -> Result<Vec<Material>> {
    let (mut library, mut has_failed) = (Library::default(), false);
    for name in distinct(libraries) {
        match reading.folder.open(name).and_then(|file| library.add(&file)) {
            Ok(()) => {}
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => {
                has_failed = true;
                reading
                    .warnings
                    .push(format!("the materials in {} are grey, as it was not read ({error})", quoted(name)));
            }
        }
    }
    if library.has_textures {
        reading.warnings.push("textures are not read; each material has its plain colour".to_owned());
    }
    let missing: Vec<&String> = names.iter().filter(|name| !name.is_empty() && library.find(name).is_none()).collect();
    if let Some(first) = missing.first().filter(|_| !has_failed) {
        let (count, first) = (grouped(missing.len() as u64), quoted(first));
        reading.warnings.push(format!("materials that no MTL file defines are grey: {count}, starting with {first}"));
    }
    Ok(names.into_iter().map(|name| library.find(&name).cloned().unwrap_or_else(|| grey_material(name))).collect())
}

impl Library {
    fn find(&self, name: &str) -> Option<&Material> {
        let alike = self.materials.get(&name.to_lowercase())?;
        alike.iter().find(|material| material.name == name).or(alike.first())
    }

    fn add(&mut self, file: &File) -> Result<()> {
        let (mut rows, mut found) = (rows_of(&text::as_utf8(file)?), Vec::new());
        while let Some(words) = rows.next()? {
            self.read_row(words, &mut found).map_err(|error| rows.locate(error))?;
        }
        for material in found {
            self.materials.entry(material.name.to_lowercase()).or_default().push(material);
        }
        Ok(())
    }

    fn read_row(&mut self, mut words: Words, found: &mut Vec<Material>) -> Result<()> {
        match (words.keyword(&mut [0; 16]), found.last_mut()) {
            (b"newmtl", _) => found.push(grey_material(words.name())),
            (b"kd", Some(material)) => material.albedo = colour(words)?,
            (b"ke", Some(material)) => material.emission = colour(words)?,
            (keyword, _) => self.has_textures |= keyword.starts_with(b"map_"),
        }
        Ok(())
    }
}

/// One number is a grey.
fn colour(mut words: Words) -> Result<DVec3> {
    let what = "a colour in RGB";
    let colour = if words.count() == 1 { DVec3::splat(words.number(what)?) } else { words.point(what)? };
    Ok(if colour.is_finite() { colour.max(DVec3::ZERO) } else { DVec3::ZERO })
}
