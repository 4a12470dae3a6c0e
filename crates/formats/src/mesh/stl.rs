//! Reads text and binary STL, and writes binary STL. Each triangle has its own three corners, which are not welded.
//!
//! `stl_io` takes a binary file whose title starts with "solid " for text, and drops the bytes that hold colours.

use std::io::{BufWriter, Read, Write};
use std::ops::Range;

use glam::{DVec3, Vec3};

use super::assemble::{add_face, mesh_or_points, warn_of_lost};
use super::colour::CHANNELS;
use super::rows::{TextRows, Words};
use crate::binary::Available;
use crate::encoding;
use crate::file::File;
use crate::format::{ReadContext, Sink};
use crate::io_error::{read_error, write_error};
use crate::text::{self, quoted};
use crate::values::{push, reserve, tabulate};
use octant_data::error::{At, Result, refuse};
use octant_data::{Array, Dataset, Mesh, Triangulator, Values, grouped, short};

const HEAD_BYTES: usize = 1024;
const TITLE_BYTES: usize = 80;
const HEADER_BYTES: u64 = 84;
const FACET_BYTES: u64 = 50;
/// Magics writes this key in the title, and then the red, green, blue and alpha of the whole model.
const COLOUR_KEY: &[u8] = b"COLOR=";
const COLOUR_ENTRY_BYTES: usize = COLOUR_KEY.len() + 4;
const COLOUR_FLAG: u16 = 1 << 15;
/// Rounding that moves a corner further than this, in the file's units, gets a warning. In metres it is half a
/// millimetre.
const HARMLESS_ROUNDING: f64 = 5e-4;

pub fn recognises(file: &File, head: &[u8]) -> bool {
    let mut keywords = Words::rows_of(head).filter_map(|mut row| row.next());
    let mut opens_with = |keyword: &[u8]| keywords.next().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
    has_binary_size(file, head) || opens_with(b"solid") && opens_with(b"facet")
}

fn stated_count(head: &[u8]) -> Option<u64> {
    Some(u32::from_le_bytes(*head.get(TITLE_BYTES..)?.first_chunk()?).into())
}

fn has_binary_size(file: &File, head: &[u8]) -> bool {
    stated_count(head).is_some_and(|count| count > 0 && file.size() == HEADER_BYTES + FACET_BYTES * count)
}

/// The title of a binary file may start with "solid" too.
fn is_binary(file: &File, head: &[u8]) -> bool {
    has_binary_size(file, head) || text::is_binary(head)
}

/// The parts of a binary file's title that are not read. None for a text file.
pub fn unused_title(file: &File) -> Result<Option<Vec<Range<u64>>>> {
    let head = file.head(HEAD_BYTES)?;
    let title = &head[..head.len().min(TITLE_BYTES)];
    let colour = title.windows(COLOUR_ENTRY_BYTES).position(|text| text.starts_with(COLOUR_KEY));
    let used = colour.map_or(0..0, |start| start as u64..(start + COLOUR_ENTRY_BYTES) as u64);
    Ok(is_binary(file, &head).then(|| vec![0..used.start, used.end..TITLE_BYTES as u64]))
}

pub fn read(input: &mut ReadContext) -> Result<Dataset> {
    let file = input.file;
    let warnings = &mut input.warnings;
    let head = file.head(HEAD_BYTES)?;
    let mesh = if is_binary(file, &head) {
        read_binary(file, &head, warnings)?
    } else {
        let mut rows = TextRows::new(file, 0);
        read_text(&mut rows).map_err(|error| rows.locate(error))?
    };
    if mesh.triangles.is_empty() {
        refuse!("it holds no triangles");
    }
    mesh_or_points(mesh, warnings)
}

fn read_binary(file: &File, head: &[u8], warnings: &mut Vec<String>) -> Result<Mesh> {
    let Some(mut count) = stated_count(head) else { refuse!("byte {}: the file ends inside its header", head.len()) };
    let mut reader = file.reader_at(HEADER_BYTES);
    if count == 0 && reader.remaining() > 0 && reader.remaining().is_multiple_of(FACET_BYTES) {
        count = reader.remaining() / FACET_BYTES;
        warnings.push(format!("the header counts no triangles; the {} that follow are read", grouped(count)));
    }
    Available::Plain(reader.remaining())
        .check(count * FACET_BYTES)
        .at(format!("{} triangles from byte 84", grouped(count)))?;
    let mut mesh = Mesh::default();
    let mut normals = Vec::new();
    let mut extras = Vec::new();
    reserve(&mut mesh.points.position, 3 * count)?;
    reserve(&mut normals, count)?;
    reserve(&mut extras, count)?;
    let mut facet = [0; FACET_BYTES as usize];
    for _ in 0..count {
        reader.read_exact(&mut facet).map_err(read_error)?;
        let vector =
            |index: usize| Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(facet.as_chunks().0[3 * index + axis])));
        normals.push(vector(0).to_array());
        mesh.points.position.extend([1, 2, 3].map(|corner| vector(corner).as_dvec3()));
        extras.push(u16::from_le_bytes([facet[48], facet[49]]));
    }
    if reader.remaining() >= FACET_BYTES {
        warnings.push(format!("{} bytes after the last counted triangle are left out", grouped(reader.remaining())));
    }
    mesh.triangles = tabulate(count as usize, |triangle| [0, 1, 2].map(|corner| 3 * triangle as u32 + corner))?;
    mesh.per_triangle.extend(normal_array(normals));
    mesh.per_triangle.extend(extra_arrays(extras, &head[..TITLE_BYTES])?);
    Ok(mesh)
}

fn normal_array(normals: Vec<[f32; 3]>) -> Option<Array> {
    normals
        .iter()
        .any(|normal| *normal != [0.0; 3])
        .then(|| Array::new("normal", 3, Values::F32(normals.into_flattened())))
}

/// Decodes the spare 16 bits of each facet. Magics and VisCAM keep colours there, with opposite flags and opposite
/// channel orders.
fn extra_arrays(extras: Vec<u16>, title: &[u8]) -> Result<Vec<Array>> {
    let magics = title.windows(COLOUR_ENTRY_BYTES).find_map(|text| text.strip_prefix(COLOUR_KEY));
    if magics.is_none() && extras.iter().all(|extra| extra & COLOUR_FLAG == 0) {
        let is_used = extras.iter().any(|&extra| extra != 0);
        return Ok(is_used.then(|| Array::new("attribute", 1, Values::U16(extras))).into_iter().collect());
    }
    let array = |channel: usize| {
        let widened = |bits: u16| ((bits & 31) * 255 / 31) as u8;
        let bytes = tabulate(extras.len(), |facet| match (magics, extras[facet] & COLOUR_FLAG != 0) {
            (Some(whole), true) => whole[channel],
            (Some(_), false) => widened(extras[facet] >> (5 * channel)),
            (None, true) => widened(extras[facet] >> (10 - 5 * channel)),
            (None, false) => 200,
        })?;
        Ok(Array::new(CHANNELS[channel], 1, Values::U8(bytes)))
    };
    (0..3).map(array).collect()
}

fn read_text(rows: &mut TextRows) -> Result<Mesh> {
    let mut mesh = Mesh::default();
    let mut normals = Vec::new();
    let mut solids = Vec::new();
    let mut corners = Vec::new();
    let mut normal = DVec3::ZERO;
    let mut solid = 0;
    let mut has_ended = false;
    let mut triangulator = Triangulator::default();
    while let Some(mut words) = rows.next()? {
        while !words.is_empty() {
            match words.keyword(&mut [0; 16]) {
                b"vertex" => {
                    push(&mut corners, mesh.points.position.len() as u32)?;
                    push(&mut mesh.points.position, words.point("a coordinate")?)?;
                }
                b"facet" => {
                    normal = DVec3::ZERO;
                    has_ended = false;
                }
                b"normal" if words.is_empty() => {}
                b"normal" => normal = words.point("a normal")?,
                b"outer" | b"loop" | b"endloop" => {}
                b"endfacet" if corners.len() < 3 => refuse!("a facet has {} corners, not three", corners.len()),
                b"endfacet" => {
                    let triangulation = triangulator.triangulate_in(&corners, &mesh.points.position);
                    add_face(&mut mesh.triangles, triangulation, &corners)?;
                    corners.clear();
                    while solids.len() < mesh.triangles.len() {
                        push(&mut normals, normal.as_vec3().to_array())?;
                        push(&mut solids, solid)?;
                    }
                }
                b"color" => break,
                word if word.starts_with(b"solid") => break,
                word if word.starts_with(b"endsolid") || word == b"end" => {
                    solid += 1;
                    has_ended = true;
                    break;
                }
                word => refuse!("expected solid, facet or vertex, found {}", quoted(&encoding::decode(word))),
            }
        }
    }
    if !has_ended || !corners.is_empty() {
        refuse!("the file ends before \"endsolid\"; it is cut short");
    }
    mesh.per_triangle.extend(normal_array(normals));
    if solids.first() != solids.last() {
        mesh.per_triangle.push(Array::new("solid", 1, Values::U32(solids)));
    }
    Ok(mesh)
}

pub fn write(dataset: &Dataset, sink: &mut dyn Sink) -> Result<Vec<String>> {
    let Dataset::Mesh(mesh) = dataset else { refuse!("STL holds only meshes") };
    let arrays = mesh.points.attributes.iter().chain(mesh.per_triangle.iter().filter(|array| array.name != "normal"));
    let mut warnings = warn_of_lost("STL", arrays, mesh.points.frame.crs.as_ref());
    let mut out = BufWriter::with_capacity(1 << 20, sink);
    write!(out, "{:TITLE_BYTES$}", "Binary STL from Octant").map_err(write_error)?;
    out.write_all(&(mesh.triangles.len() as u32).to_le_bytes()).map_err(write_error)?;
    let mut worst = 0f64;
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|corner| mesh.points.position[corner as usize]);
        let vectors = [(b - a).cross(c - a).normalize_or_zero(), a, b, c];
        worst = [a, b, c].iter().fold(worst, |worst, corner| worst.max(corner.distance(corner.as_vec3().as_dvec3())));
        let bytes = vectors.map(|vector| vector.as_vec3().to_array().map(f32::to_le_bytes));
        out.write_all(bytemuck::bytes_of(&bytes)).and_then(|()| out.write_all(&[0, 0])).map_err(write_error)?;
    }
    if worst.is_infinite() {
        refuse!("a corner lies beyond 3.4e38, which STL's single precision cannot hold; save as .ply or .obj");
    }
    out.flush().map_err(write_error)?;
    let extent =
        mesh.points.position.iter().fold(0f64, |extent, point| extent.max(point.distance(mesh.points.position[0])));
    if worst > HARMLESS_ROUNDING.min(1e-6 * extent) {
        let moved = short(worst, 2);
        warnings.push(format!("STL has single precision, which moves corners by up to {moved}; PLY and OBJ move none"));
    }
    Ok(warnings)
}
