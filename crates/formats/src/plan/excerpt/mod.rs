//! Copies a DXF or SVG drawing for a link or a bundle. The copy holds what the reader uses, and the text that a DXF
//! shows. Everything else is left out, so content of a kind that is unknown here cannot leak.
//!
//! Hidden lines stay, because a scene can name a hidden layer, and refers to segments by number.

mod dxf;
mod dxf_usage;
mod svg;
mod svg_usage;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use encoding_rs::WINDOWS_1252;

use super::{dxf_binary, dxf_text};
use crate::excerpt::Excerpt;
use crate::file::extension;
use crate::text::quoted;
use crate::{EmptyFolder, File, Options, detect, encoding, inflate};
use octant_data::error::{Result, refuse};
use octant_data::{Array, Dataset, Plan, Values, hidden};

const HEAD_BYTES: usize = 4096;

enum DrawingFormat {
    Dxf,
    Svg,
}

impl DrawingFormat {
    fn of(file: &File) -> Option<Self> {
        let start = match inflate::is_gzip(file).ok()? {
            true => inflate::gunzip_head(file, 4096).ok()?,
            false => File::from_bytes(&file.name, file.head(HEAD_BYTES).ok()?),
        };
        let head = encoding::as_utf8(&start).unwrap_or(start).head(HEAD_BYTES).ok()?;
        match extension(&file.name).as_str() {
            _ if super::dxf::recognises(file, &head) => Some(Self::Dxf),
            _ if super::svg::recognises(file, &head) => Some(Self::Svg),
            "dxf" => Some(Self::Dxf),
            "svg" | "svgz" => Some(Self::Svg),
            _ => None,
        }
    }

    fn strip(&self, text: &str) -> Result<String> {
        match self {
            Self::Dxf => dxf::stripped(text),
            Self::Svg => svg::stripped(text),
        }
    }
}

pub fn is_drawing(file: &File) -> bool {
    DrawingFormat::of(file).is_some()
}

/// None if the file is not a drawing, or has neither hidden layers nor anything to leave out. Fails if the drawing
/// cannot be read, since it is then unknown what is used.
pub fn used_content(file: &File, options: &Options) -> Result<Option<Excerpt>> {
    let Some(format) = DrawingFormat::of(file) else { return Ok(None) };
    let original = read(file, options)?;
    let layers = describe_hidden_layers(&original);
    let chosen = encoding::chosen(options.encoding.as_deref())?;
    let unpacked = inflate::gunzip(file)?;
    let is_binary = unpacked.head(dxf_binary::SIGNATURE.len())? == dxf_binary::SIGNATURE;
    let bytes = match is_binary {
        true => dxf_binary::to_text(&unpacked.bytes()?)?,
        false => encoding::to_utf8(&unpacked, chosen)?.bytes()?,
    };
    let text = match (chosen, &format) {
        (Some(chosen), _) if is_binary => encoding::decode_as(&bytes, chosen),
        (None, DrawingFormat::Dxf) => dxf_text::decoded(&bytes),
        _ => encoding::decode(&bytes),
    };
    let copy = format.strip(&text)?;
    if !is_binary && without_spaces(&copy).eq(without_spaces(&text)) {
        let Some(contents) = layers else { return Ok(None) };
        return Ok(Some(Excerpt { file: file.clone(), contents }));
    }

    let mut candidates = Vec::new();
    // A guessed encoding may be wrong. The user can correct it only if the copy keeps the original's bytes, and
    // Windows-1252 takes every byte to a letter and back.
    if chosen.is_none()
        && str::from_utf8(&bytes).is_err()
        && let Ok(copy) = format.strip(&WINDOWS_1252.decode_without_bom_handling(&bytes).0)
    {
        candidates.push(WINDOWS_1252.encode(&copy).0.into_owned());
    }
    // A byte-order mark overrides the option `encoding`.
    candidates.push(if chosen.is_some() { format!("\u{feff}{copy}") } else { copy }.into_bytes());
    let reads_the_same = |bytes: &Vec<u8>| {
        read(&File::from_bytes(&file.name, bytes.clone()), options).is_ok_and(|copy| copy == original)
    };
    let Some(bytes) = candidates.into_iter().find(reads_the_same) else {
        refuse!("its hidden text and metadata cannot be left out without changing the plan; convert it to DXF first");
    };
    let layers = layers.map_or(String::new(), |layers| format!(", but {layers}"));
    let text = if matches!(format, DrawingFormat::Svg) { "text" } else { "hidden text" };
    let contents = format!("without its {text}, images and metadata{layers}");
    Ok(Some(Excerpt::new(bytes, contents)))
}

fn without_spaces(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|byte| !byte.is_ascii_whitespace())
}

fn read(file: &File, options: &Options) -> Result<Dataset> {
    Ok(detect::read(file, &EmptyFolder, options)?.dataset)
}

/// Such as `with the lines of the hidden layer "Safe"`. None unless the drawing has such lines.
fn describe_hidden_layers(drawing: &Dataset) -> Option<String> {
    let (attributes, layers, noun): (&[Array], &[String], &str) = match drawing {
        Dataset::Plan(plan) => (&plan.attributes[..], &plan.layers[..], "lines"),
        Dataset::Points(points) => (&points.attributes[..], &[][..], "points"),
        _ => return None,
    };
    let values = |name: &str| attributes.iter().find(|array| array.name == name).map(|array| &array.values);
    let Values::U8(flags) = values(hidden::ATTRIBUTE)? else { return None };
    let rows = (0..flags.len()).filter(|&row| flags[row] & (hidden::LAYER_OFF | hidden::LAYER_FROZEN) != 0);
    let names: BTreeSet<&String> = match values(Plan::LAYER)? {
        Values::U32(numbers) => rows.filter_map(|row| layers.get(numbers[row] as usize)).collect(),
        Values::Text(names) => rows.map(|row| &names[row]).collect(),
        _ => return None,
    };
    let plural = if names.len() > 1 { "s" } else { "" };
    let listed = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    (!names.is_empty()).then(|| format!("with the {noun} of the hidden layer{plural} {listed}"))
}
