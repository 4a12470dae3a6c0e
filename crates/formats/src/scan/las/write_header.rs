//! Builds the header of a LAS file and the variable-length records around its points.

use std::ops::Range;

use super::compression::LazCompressor;
use super::header;
use super::layout::FIRST_MODERN_FORMAT;
use super::projection::ProjectionRecords;
use super::tally::RecordTally;
use super::vlr::{EXTRA_BYTES, LASZIP, variable_length_record};
use super::write_copc::{INFO, INFO_BYTES};
use super::write_plan::LasWritePlan;
use crate::scan::columns::numbers;
use crate::scan::records::number_at;
use octant_data::error::{Result, refuse};
use octant_data::{Array, LasRecord, Lattice, Points, grouped};

const SECONDS_IN_A_WEEK: f64 = 604_800.0;
const STANDARD_TIME_BIT: u16 = 0x01;
const EXTERNAL_WAVEFORMS_BIT: u16 = 0x04;
const SYNTHETIC_RETURNS_BIT: u16 = 0x08;
/// The header bytes that are copied from the source: the file source id, the project id, the system identifier, and the
/// day of creation.
const INHERITED: [Range<usize>; 4] = [4..6, 8..24, 26..58, 90..94];
/// LAS 1.0 has these two bytes before its points.
const POINT_DATA_SIGNATURE: [u8; 2] = [0xdd, 0xcc];
/// The content of COPC's info record follows the header and the record's own head.
const COPC_INFO_AT: usize = header::LENGTH_IN_1_4 + 54;

/// All of a file but its points. The counts, bounds and offsets are filled in once the points are written.
pub struct LasEnvelope {
    /// The header and the variable-length records.
    pub before_points: Vec<u8>,
    pub after_points: Vec<LasRecord>,
    pub format: u8,
    pub record_length: usize,
    pub lattice: Lattice,
}

impl LasEnvelope {
    pub fn new(
        points: &Points,
        plan: &LasWritePlan,
        lattice: Lattice,
        compressor: Option<&LazCompressor>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let projection = ProjectionRecords::of(points, plan.format, warnings);
        let mut records = Vec::from_iter(plan.is_for_copc.then(|| variable_length_record(INFO, &[0; INFO_BYTES])));
        records.extend(points.las.iter().flat_map(|las| las.records.iter().cloned()));
        records.extend(projection.records);
        if !plan.descriptors.is_empty() {
            records.push(variable_length_record(EXTRA_BYTES, plan.descriptors.as_flattened()));
        }
        if let Some(compressor) = compressor {
            records.push(variable_length_record(LASZIP, &compressor.description()?));
        }
        let (after_points, before_points): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| record.is_extended);

        // Points from LAS keep their source's version. Other points are saved as 1.2 where that version holds
        // everything.
        let minor = match &points.las {
            _ if plan.format >= FIRST_MODERN_FORMAT || !after_points.is_empty() => 4,
            Some(las) => las.header[25],
            None if projection.uses_wkt => 4,
            None => 2,
        };
        let mut bytes = blank_header(minor, &before_points);
        let wkt_bit = if projection.uses_wkt && minor == 4 { header::WKT_BIT } else { 0 };
        put(&mut bytes, 6, &(meaning_bits(points, plan) | wkt_bit).to_le_bytes());
        match &points.las {
            Some(las) => INHERITED.into_iter().for_each(|range| put(&mut bytes, range.start, &las.header[range])),
            None => put(&mut bytes, 26, b"OTHER"),
        }
        bytes[104] = plan.format | if compressor.is_some() { header::COMPRESSED_BIT } else { 0 };
        put(&mut bytes, 105, &(plan.record_length as u16).to_le_bytes());
        put(&mut bytes, 131, bytemuck::bytes_of(&[lattice.scale, lattice.offset]));
        Ok(Self { before_points: bytes, after_points, format: plan.format, record_length: plan.record_length, lattice })
    }

    pub fn set_copc_info(&mut self, info: &[u8]) {
        put(&mut self.before_points, COPC_INFO_AT, info);
    }

    /// Fills in the header. The records that follow the points start at the offset `end_of_points`.
    pub fn complete(&mut self, tally: &RecordTally, end_of_points: u64) -> Result<()> {
        let bytes = &mut self.before_points;
        let min = tally.bounds(&self.lattice).min;
        let max = tally.bounds(&self.lattice).max;
        put(bytes, 179, bytemuck::bytes_of(&[max.x, min.x, max.y, min.y, max.z, min.z]));
        let fits_legacy_count = u32::try_from(tally.counts[0]).is_ok();
        if self.format < FIRST_MODERN_FORMAT && fits_legacy_count {
            put(bytes, 107, bytemuck::cast_slice(&tally.counts.map(|count| count as u32)[..6]));
        }
        if bytes[25] == 4 {
            let first = if self.after_points.is_empty() { 0 } else { end_of_points };
            put(bytes, 235, &first.to_le_bytes());
            put(bytes, 243, &(self.after_points.len() as u32).to_le_bytes());
            put(bytes, 247, bytemuck::bytes_of(&tally.counts));
        } else if !fits_legacy_count {
            refuse!("LAS 1.{} cannot count {} points; save as .copc.laz", bytes[25], grouped(tally.counts[0]));
        }
        Ok(())
    }
}

fn put(bytes: &mut [u8], start: usize, part: &[u8]) {
    bytes[start..start + part.len()].copy_from_slice(part);
}

/// A header that states only its version and sizes, followed by the variable-length records.
fn blank_header(minor: u8, records: &[LasRecord]) -> Vec<u8> {
    let length = match minor {
        ..=2 => header::LENGTH_IN_1_2,
        3 => header::LENGTH_IN_1_3,
        _ => header::LENGTH_IN_1_4,
    };
    let mut bytes = vec![0; length];
    records.iter().for_each(|record| bytes.extend_from_slice(&record.bytes));
    if minor == 0 {
        bytes.extend(POINT_DATA_SIGNATURE);
    }
    let sizes = [bytes.len() as u32, records.len() as u32];
    put(&mut bytes, 0, b"LASF");
    put(&mut bytes, 24, &[1, minor]);
    put(&mut bytes, 58, b"Octant");
    put(&mut bytes, 94, &(length as u16).to_le_bytes());
    put(&mut bytes, 96, bytemuck::bytes_of(&sizes));
    bytes
}

/// The bits of the global encoding that say what times and return numbers mean. They are copied from the source, or
/// else guessed.
fn meaning_bits(points: &Points, plan: &LasWritePlan) -> u16 {
    let is_of_a_week = |times: &Array| numbers(&times.values).all(|time| (0.0..=SECONDS_IN_A_WEEK).contains(&time));
    let waveforms_bit = if plan.is_for_copc { 0 } else { EXTERNAL_WAVEFORMS_BIT };
    match &points.las {
        Some(las) => number_at::<u16>(&las.header, 6) & (STANDARD_TIME_BIT | waveforms_bit | SYNTHETIC_RETURNS_BIT),
        None if plan.array_in("gps_time").is_some_and(is_of_a_week) => 0,
        None => STANDARD_TIME_BIT,
    }
}
