//! Writes LAS and LAZ.

use std::io::SeekFrom;
use std::ops::Range;

use glam::DVec3;

use super::compression::Compressor;
use super::header::{self, Key};
use super::layout::{DESCRIPTOR_BYTES, EXTRA_TYPES, FIRST_MODERN_FORMAT};
use super::plan::{Extra, Plan, choose_lattice, steps};
use crate::data::{Bounds, Crs, Lattice, Points, Values, grouped};
use crate::error::Result;
use crate::io::file::write_error;
use crate::io::format::Sink;
use crate::io::scan::columns::numbers;
use crate::io::scan::records::number_at;
use crate::io::values::{Scalar, as_bytes};

const BATCH_POINTS: usize = 16_384;
const SECONDS_IN_A_WEEK: f64 = 604_800.0;
const STANDARD_TIME_BIT: u16 = 0x01;
const SYNTHETIC_RETURNS_BIT: u16 = 0x08;
/// Of a header: the file source id, the project id, the system identifier, and the day of creation.
const INHERITED: [Range<usize>; 4] = [4..6, 8..24, 26..58, 90..94];
const FIRST_EXTENDED_RECORD_AT: u64 = 235;

type Record = (Key, Vec<u8>);

pub fn write(points: &Points, is_compressed: bool, out: &mut dyn Sink) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let plan = Plan::new(points, &mut warnings);
    let bounds = points.bounds().unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO });
    let lattice = choose_lattice(points, bounds, &mut warnings);
    let unplaced = points.position.len() - placed(points).count();
    if unplaced > 0 {
        warnings.push(format!("points with no position are left out: {}", grouped(unplaced as u64)));
    }
    let compressor = is_compressed.then(|| Compressor::new(plan.format, plan.record_length)).transpose()?;

    let mut records = points.frame.crs.as_ref().map_or(Vec::new(), |crs| crs_records(crs, plan.format, &mut warnings));
    if !plan.extras.is_empty() {
        records.push((header::EXTRA_BYTES, plan.extras.iter().flat_map(descriptor).collect()));
    }
    if let Some(compressor) = &compressor {
        records.push((header::LASZIP, compressor.description()?));
    }
    let opening = opening(points, &plan, &lattice, bounds, &records);
    out.write_all(&opening).map_err(write_error)?;

    match compressor {
        Some(compressor) => write_compressed(points, &plan, &lattice, compressor, out)?,
        None => {
            encode(points, &plan, &lattice, BATCH_POINTS, &mut |records| out.write_all(records).map_err(write_error))?
        }
    }
    if inherited_records(points, true).next().is_some() {
        point_to_end(out, FIRST_EXTENDED_RECORD_AT)?;
        inherited_records(points, true).try_for_each(|record| out.write_all(record)).map_err(write_error)?;
    }
    Ok(warnings)
}

fn write_compressed(
    points: &Points,
    plan: &Plan,
    lattice: &Lattice,
    mut compressor: Compressor,
    out: &mut dyn Sink,
) -> Result<()> {
    let table_pointer = out.stream_position().map_err(write_error)?;
    out.write_all(&[0; 8]).map_err(write_error)?;
    encode(points, plan, lattice, compressor.chunk_size(), &mut |records| {
        out.write_all(&compressor.chunk(records)?).map_err(write_error)
    })?;
    point_to_end(out, table_pointer)?;
    out.write_all(&compressor.table()?).map_err(write_error)
}

/// Notes, at an earlier place in the file, where the next byte will stand.
fn point_to_end(out: &mut dyn Sink, pointer: u64) -> Result<()> {
    let end = out.stream_position().map_err(write_error)?;
    out.seek(SeekFrom::Start(pointer)).and_then(|_| out.write_all(&end.to_le_bytes())).map_err(write_error)?;
    out.seek(SeekFrom::Start(end)).map(drop).map_err(write_error)
}

fn inherited_records(points: &Points, are_extended: bool) -> impl Iterator<Item = &[u8]> {
    let all = points.las.iter().flat_map(|las| &las.records);
    all.filter(move |record| record.is_extended == are_extended).map(|record| &record.bytes[..])
}

fn placed(points: &Points) -> impl Iterator<Item = usize> {
    (0..points.position.len()).filter(|&index| points.position[index].is_finite())
}

fn put(bytes: &mut [u8], start: usize, part: &[u8]) {
    bytes[start..start + part.len()].copy_from_slice(part);
}

fn standard<'a>(plan: &Plan<'a>, name: &str) -> Option<&'a Values> {
    plan.standard.iter().find(|standard| standard.field.name == name).map(|standard| standard.values)
}

fn encode(
    points: &Points,
    plan: &Plan,
    lattice: &Lattice,
    batch: usize,
    emit: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut blank = vec![0; plan.record_length];
    if standard(plan, "return_number").or(standard(plan, "number_of_returns")).is_none() {
        // Return 1 of 1: other programs take return 0 for a fault.
        blank[14] = if plan.format < FIRST_MODERN_FORMAT { 0b001_001 } else { 0b0001_0001 };
    }
    let mut records = Vec::new();
    for index in placed(points) {
        let start = records.len();
        records.extend_from_slice(&blank);
        let record = &mut records[start..];
        put(record, 0, bytemuck::bytes_of(&steps(lattice, points.position[index]).round().as_ivec3()));
        for standard in &plan.standard {
            let (field, value) = (&standard.field, standard.values.number(index) * standard.factor);
            match (field.scalar, field.bits) {
                (_, Some((shift, _))) => record[field.start] |= (value as u8) << shift,
                (Scalar::F64, _) => put(record, field.start, &value.to_le_bytes()),
                _ => put(record, field.start, &(value.round() as i32).to_le_bytes()[..field.size()]),
            }
        }
        for Extra { field, array, first_component } in &plan.extras {
            let from = (index * array.components + first_component) * field.scalar.size() as usize;
            put(record, field.start, &as_bytes(&array.values)[from..from + field.size()]);
        }
        if records.len() == batch * plan.record_length {
            emit(&records)?;
            records.clear();
        }
    }
    if records.is_empty() { Ok(()) } else { emit(&records) }
}

fn descriptor(Extra { field, .. }: &Extra) -> [u8; DESCRIPTOR_BYTES] {
    let mut bytes = [0; DESCRIPTOR_BYTES];
    let scalar = EXTRA_TYPES.iter().take_while(|&&scalar| scalar != field.scalar).count();
    bytes[2] = (1 + scalar + EXTRA_TYPES.len() * (field.components - 1)) as u8;
    put(&mut bytes, 4, field.name.as_bytes());
    bytes
}

fn crs_records(crs: &Crs, format: u8, warnings: &mut Vec<String>) -> Vec<Record> {
    let terminated = |text: &str| if text.is_empty() { Vec::new() } else { [text.as_bytes(), &[0]].concat() };
    let mut records = vec![(header::WKT, terminated(crs.wkt.as_deref().unwrap_or_default()))];
    let needs_keys = crs.wkt.is_none() || format < FIRST_MODERN_FORMAT && crs.geo_keys.is_some();
    if let Some(keys) = crs.to_geo_keys().filter(|_| needs_keys) {
        records.push((header::GEO_DIRECTORY, bytemuck::cast_slice(&keys.directory).to_vec()));
        records.push((header::GEO_DOUBLES, bytemuck::cast_slice(&keys.doubles).to_vec()));
        records.push((header::GEO_ASCII, terminated(&keys.ascii)));
    }
    records.retain(|(_, bytes)| !bytes.is_empty());
    if records.is_empty() || records.iter().any(|(_, bytes)| bytes.len() > u16::MAX.into()) {
        warnings.push("the coordinate reference system has no form that LAS holds, so it is left out".to_owned());
        records.clear();
    }
    records
}

/// The header and the variable-length records: version 1.2 where that holds everything, else 1.4.
fn opening(points: &Points, plan: &Plan, lattice: &Lattice, bounds: Bounds, records: &[Record]) -> Vec<u8> {
    let has = |wanted| records.iter().any(|(key, _)| *key == wanted);
    let is_modern = plan.format >= FIRST_MODERN_FORMAT;
    let uses_wkt = !has(header::GEO_DIRECTORY) && (is_modern || has(header::WKT));
    let [before, after] = [false, true].map(|are_extended| inherited_records(points, are_extended).count());
    let (minor, length) = if is_modern || uses_wkt || after > 0 { (4, header::LONGEST) } else { (2, header::SHORTEST) };
    let mut bytes = vec![0; length];
    inherited_records(points, false).for_each(|record| bytes.extend_from_slice(record));
    for ((user, number), content) in records {
        let mut head = [0; 54];
        put(&mut head, 2, user.as_bytes());
        put(&mut head, 18, bytemuck::bytes_of(&[*number, content.len() as u16]));
        bytes.extend(head.iter().chain(content));
    }

    let encoding = meaning_bits(points, plan) | if uses_wkt { header::WKT_BIT } else { 0 };
    let sizes = [bytes.len() as u32, (before + records.len()) as u32];
    put(&mut bytes, 0, b"LASF");
    put(&mut bytes, 6, &encoding.to_le_bytes());
    put(&mut bytes, 24, &[1, minor]);
    match &points.las {
        Some(las) => INHERITED.into_iter().for_each(|range| put(&mut bytes, range.start, &las.header[range])),
        None => put(&mut bytes, 26, b"OTHER"),
    }
    put(&mut bytes, 58, b"Octant");
    put(&mut bytes, 94, &(length as u16).to_le_bytes());
    put(&mut bytes, 96, bytemuck::bytes_of(&sizes));
    bytes[104] = plan.format | if has(header::LASZIP) { header::COMPRESSED_BIT } else { 0 };
    put(&mut bytes, 105, &(plan.record_length as u16).to_le_bytes());

    let stored = |corner| steps(lattice, corner).round() * lattice.scale + lattice.offset;
    let (min, max) = (stored(bounds.min), stored(bounds.max));
    put(&mut bytes, 131, bytemuck::bytes_of(&[lattice.scale, lattice.offset]));
    put(&mut bytes, 179, bytemuck::bytes_of(&[max.x, min.x, max.y, min.y, max.z, min.z]));

    let counts = counts(points, plan);
    if !is_modern {
        put(&mut bytes, 107, bytemuck::cast_slice(&counts.map(|count| count as u32)[..6]));
    }
    if minor == 4 {
        put(&mut bytes, 243, &(after as u32).to_le_bytes());
        put(&mut bytes, 247, bytemuck::bytes_of(&counts));
    }
    bytes
}

/// The bits of the global encoding that say what times and return numbers mean: the source's, or else a guess.
fn meaning_bits(points: &Points, plan: &Plan) -> u16 {
    let is_of_a_week = |times| numbers(times).all(|time| (0.0..=SECONDS_IN_A_WEEK).contains(&time));
    match &points.las {
        Some(las) => number_at::<u16>(&las.header, 6) & (STANDARD_TIME_BIT | SYNTHETIC_RETURNS_BIT),
        None if standard(plan, "gps_time").is_some_and(is_of_a_week) => 0,
        None => STANDARD_TIME_BIT,
    }
}

/// All the points, then those of each return from 1 to 15.
fn counts(points: &Points, plan: &Plan) -> [u64; 16] {
    let (mut counts, returns) = ([0; 16], standard(plan, "return_number"));
    for index in placed(points) {
        counts[returns.map_or(1, |returns| returns.number(index) as usize)] += 1;
    }
    counts[0] = counts.iter().sum();
    counts
}
