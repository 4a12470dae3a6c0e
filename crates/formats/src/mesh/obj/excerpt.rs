//! Copies the materials that a model uses out of an MTL file, for a link or a bundle.

use std::collections::HashSet;

use super::materials::{MAX_LIBRARY_BYTES, used_materials};
use crate::excerpt::Excerpt;
use crate::file::extension;
use crate::mesh::rows::{Words, number};
use crate::text::{before_comment, before_spaced_comment};
use crate::{File, encoding};
use octant_data::error::{Result, refuse};

/// The statements that take words, besides the `map_` statements. All other statements take only numbers.
const STATEMENTS_WITH_WORDS: [&[u8]; 11] =
    [b"newmtl", b"bump", b"disp", b"decal", b"refl", b"norm", b"ka", b"kd", b"ks", b"tf", b"d"];

/// The statements of the materials in `library` that some face of `model` has. None if the library holds nothing else.
/// Fails unless the library defines materials.
pub fn material_statements(library: &File, model: &File) -> Result<Option<Excerpt>> {
    if library.size() > MAX_LIBRARY_BYTES {
        refuse!("it is too large to be an MTL file");
    }
    let bytes = encoding::as_utf8(library)?.bytes()?;
    let defined: HashSet<String> = Words::rows_of(&bytes).filter_map(defined_name).collect();
    // The excerpt of a library that no face uses is empty, and may be shared again.
    if bytes.is_empty() {
        return Ok(None);
    }
    if defined.is_empty() {
        refuse!("it is not an MTL file, since it defines no material");
    }
    let wanted = wanted_names(&defined, model)?;
    let mut statements = Vec::new();
    let mut is_in_wanted = false;
    let mut has_other_lines = false;
    for line in bytes.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.trim_ascii().is_empty()) {
        if let Some(name) = defined_name(Words(line)) {
            is_in_wanted = wanted.contains(&name);
        }
        if is_in_wanted && is_statement(Words(line)) {
            let statement = if takes_name(Words(line)) { before_spaced_comment(line) } else { before_comment(line) };
            has_other_lines |= statement.len() < line.len();
            statements.extend_from_slice(statement.trim_ascii_end());
            statements.push(b'\n');
        } else {
            has_other_lines = true;
        }
    }
    Ok(has_other_lines.then(|| Excerpt::new(statements, "only the materials in use")))
}

/// An OBJ file that takes the place of a model which is not at hand, in choosing what is shared of its `companions`. It
/// names the MTL files among them, and has a face for each of the `used` materials, or for all materials if it is not
/// known which are used. None if there is no MTL file.
pub fn stand_in_model(companions: &[File], used: Option<&[String]>) -> Result<Option<File>> {
    let mut text = String::new();
    let mut defined = Vec::new();
    for file in companions {
        let bytes = encoding::as_utf8(file).unwrap_or_else(|_| file.clone()).bytes()?;
        let names = Vec::from_iter(Words::rows_of(&bytes).filter_map(material_name));
        if !names.is_empty() || extension(&file.name) == "mtl" {
            text += &format!("mtllib {}\n", file.name);
            defined.extend(names);
        }
    }
    if text.is_empty() {
        return Ok(None);
    }
    text += "v 0 0 0\n";
    text.extend(used.unwrap_or(&defined).iter().map(|name| format!("usemtl {name}\nf 1 1 1\n")));
    Ok(Some(File::from_bytes("model.obj", text.into_bytes())))
}

fn material_name(mut row: Words) -> Option<String> {
    (row.keyword(&mut [0; 16]) == b"newmtl").then(|| row.name())
}

/// The name in a `newmtl` row. It is in lower case, because a face finds its material in any letter case.
fn defined_name(row: Words) -> Option<String> {
    material_name(row).map(|name| name.to_lowercase())
}

/// Whether the reader takes the name of a material or of a texture from the row. Such a name may hold a `#`.
fn takes_name(mut row: Words) -> bool {
    let mut buffer = [0; 16];
    let keyword = row.keyword(&mut buffer);
    keyword == b"newmtl" || keyword.starts_with(b"map_")
}

fn is_statement(mut row: Words) -> bool {
    let mut buffer = [0; 16];
    let keyword = row.keyword(&mut buffer);
    let takes_words = keyword.starts_with(b"map_") || STATEMENTS_WITH_WORDS.contains(&keyword);
    takes_words || !row.is_empty() && row.all(|word| number::<f64>(word, "a number").is_ok())
}

/// The names among `defined` that the faces of `model` may refer to.
fn wanted_names(defined: &HashSet<String>, model: &File) -> Result<HashSet<String>> {
    let lower_case = |names: &HashSet<String>| names.iter().map(|name| name.to_lowercase()).collect::<HashSet<_>>();
    let has_all = |used: &HashSet<String>| used.len() == defined.len() && lower_case(used) == *defined;
    let mut wanted = lower_case(&used_materials(model, &has_all)?);
    // Such a name may match only under the option `encoding`, which is not known here.
    if wanted.iter().any(|name| !name.is_ascii() && !defined.contains(name)) {
        wanted.extend(defined.iter().filter(|name| !name.is_ascii()).cloned());
    }
    Ok(wanted)
}
