//! Removes from a glTF or GLB file its `extras`, its credits, the names that are not read, the embedded images that
//! colour no face, and the metadata of the other embedded images.

use std::collections::HashSet;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::edits::{self, Edit};
use super::pictures;
use crate::File;
use crate::encoding::open_data_uri;
use crate::mesh::{as_integer, colour_images, unpack_gltf};
use octant_data::error::Result;

/// The size of a GLB's header, and of the headers of its two chunks.
const GLB_OVERHEAD: u64 = 28;

pub fn edits(file: &File) -> Result<Vec<Edit>> {
    let (original, binary) = unpack_gltf(file)?;
    if !original.is_object() {
        return Ok(Vec::new());
    }
    let mut json = original.clone();
    remove_remarks(&mut json, "");
    if original["asset"].is_object() {
        json["asset"] = json!({ "version": original["asset"].get("version").unwrap_or(&"2.0".into()) });
    }
    let used = colour_images(&original);
    let images = json.get_mut("images").and_then(Value::as_array_mut).into_iter().flatten();
    for (image, index) in images.zip(0..) {
        if !used.contains(&index) {
            *image = json!({});
        } else if let Some(embedded) = image["uri"].as_str().filter(|uri| uri.starts_with("data:"))
            && let Ok(picture) = open_data_uri(embedded)
            && let Some(copy) = pictures::stripped(&picture)?
        {
            image["uri"] = format!("data:application/octet-stream;base64,{}", STANDARD.encode(copy)).into();
        }
    }
    let chunk_edits = binary.as_ref().map_or(Ok(Vec::new()), |chunk| image_edits(&original, &used, chunk))?;
    if json == original && chunk_edits.is_empty() {
        return Ok(Vec::new());
    }
    let mut text = json.to_string().into_bytes();
    let Some(chunk) = binary else { return Ok(vec![Edit::replacing(0..file.size(), text)]) };
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: u64| (number as u32).to_le_bytes();
    let size = GLB_OVERHEAD + text.len() as u64 + chunk.size();
    let mut copy = [*b"glTF", word(2), word(size), word(text.len() as u64), *b"JSON"].concat();
    copy.extend(text);
    copy.extend([word(chunk.size()), *b"BIN\0"].concat());
    copy.extend(edits::apply(&chunk, chunk_edits).bytes()?);
    Ok(vec![Edit::replacing(0..file.size(), copy)])
}

/// `owner` is the key under which the value, or the list that holds it, stands.
fn remove_remarks(value: &mut Value, owner: &str) {
    match value {
        // The keys of these objects are the names of attributes.
        _ if matches!(owner, "attributes" | "targets") => {}
        Value::Array(items) => items.iter_mut().for_each(|item| remove_remarks(item, owner)),
        Value::Object(entries) => entries.retain(|key, inner| {
            remove_remarks(inner, key);
            key != "extras" && !key.contains("_xmp") && (key != "name" || owner == "materials")
        }),
        _ => {}
    }
}

/// Edits of a GLB's binary chunk that keep every offset in it.
fn image_edits(json: &Value, used: &HashSet<u64>, chunk: &File) -> Result<Vec<Edit>> {
    let range_of = |image: &Value| -> Option<Range<u64>> {
        let view = &json["bufferViews"][as_integer(&image["bufferView"])? as usize];
        let start = as_integer(&view["byteOffset"]).unwrap_or(0);
        let end = start.checked_add(as_integer(&view["byteLength"])?)?;
        let is_in_chunk = json["buffers"][as_integer(&view["buffer"])? as usize]["uri"].is_null();
        (is_in_chunk && end <= chunk.size()).then_some(start..end)
    };
    let images = json["images"].as_array().into_iter().flatten().zip(0..);
    let mut views: Vec<(Range<u64>, bool)> =
        images.filter_map(|(image, index)| Some((range_of(image)?, used.contains(&index)))).collect();
    // Where images share a view, an image that is used decides.
    views.sort_by_key(|(range, is_used)| (range.start, !is_used));
    let mut edits = Vec::new();
    let mut end = 0;
    for (range, is_used) in views {
        if range.start < end {
            continue;
        }
        end = range.end;
        let picture = chunk.window(range.clone());
        let Some(mut copy) = (if is_used { pictures::stripped(&picture)? } else { Some(Vec::new()) }) else { continue };
        copy.resize(picture.size() as usize, 0);
        if copy != picture.bytes()? {
            edits.push(Edit::replacing(range, copy));
        }
    }
    Ok(edits)
}
