//! Writes points as LAS, LAZ or COPC.

use std::borrow::Cow;

use glam::DVec3;

use super::lattice::{choose_lattice, steps, without_no_data};
use super::layout::FIRST_MODERN_FORMAT;
use super::write_file::{LasFileWriter, Storage};
use super::write_octree::OctreeLimits;
use super::write_plan::LasWritePlan;
use crate::format::{Capabilities, Sink, Writer, points_of};
use crate::parallel::map_in_order;
use crate::spool::Scratch;
use octant_data::error::Result;
use octant_data::{Bounds, Kind, Lattice, Points, grouped};

const BATCH_POINTS: usize = 16_384;

pub const LAS_WRITER: Writer = Writer {
    name: "LAS",
    extensions: &["las"],
    kinds: &[Kind::Points],
    holds: Capabilities::NO_TEXT,
    write: |dataset, out| write(points_of(dataset)?, Storage::Las, Scratch::IN_MEMORY, out),
};

pub const LAZ_WRITER: Writer = Writer {
    name: "LAZ",
    extensions: &["laz"],
    write: |dataset, out| write(points_of(dataset)?, Storage::Laz, Scratch::IN_MEMORY, out),
    ..LAS_WRITER
};

pub const COPC_WRITER: Writer = Writer {
    name: "COPC",
    extensions: &["copc.laz"],
    write: |dataset, out| write(points_of(dataset)?, Storage::Copc(OctreeLimits::USUAL), Scratch::IN_MEMORY, out),
    ..LAS_WRITER
};

pub fn write(points: &Points, storage: Storage, scratch: Scratch, out: &mut dyn Sink) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let mut bounds = points.bounds().unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO });
    let points = without_no_data(points, bounds);
    if let Cow::Owned(placed) = &points {
        bounds = placed.bounds().unwrap_or(bounds);
    }
    let points = &*points;
    let plan = LasWritePlan::new(points, matches!(storage, Storage::Copc(_)), &mut warnings);
    let lattice = choose_lattice(points, bounds, &mut warnings)?;
    let unplaced = points.position.iter().filter(|point| !point.is_finite()).count();
    if unplaced > 0 {
        warnings.push(format!("points with no position are left out: {}", grouped(unplaced as u64)));
    }
    let mut file = LasFileWriter::begin(points, &plan, lattice, storage, scratch, out, &mut warnings)?;
    encode(&points.position, &plan, &lattice, &mut |records| file.add(&records, out))?;
    file.finish(out, &mut warnings)?;
    Ok(warnings)
}

/// Passes the records of the points that have a position to `emit`, in order and in batches.
pub fn encode(
    positions: &[DVec3],
    plan: &LasWritePlan,
    lattice: &Lattice,
    emit: &mut dyn FnMut(Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut blank = vec![0; plan.record_length];
    // Points without return numbers become return 1 of 1, since other programs treat return 0 as a fault.
    if plan.array_in("return_number").is_none() {
        blank[14] |= 1;
    }
    if plan.array_in("number_of_returns").is_none() {
        blank[14] |= if plan.format < FIRST_MODERN_FORMAT { 1 << 3 } else { 1 << 4 };
    }
    let encode_batch = |first: usize| {
        let rows = first..positions.len().min(first + BATCH_POINTS);
        let mut records = Vec::with_capacity(rows.len() * blank.len());
        for row in rows.filter(|&row| positions[row].is_finite()) {
            let start = records.len();
            records.extend_from_slice(&blank);
            let record = &mut records[start..];
            record[..12].copy_from_slice(bytemuck::bytes_of(&steps(lattice, positions[row]).round().as_ivec3()));
            for column in plan.standard.iter().chain(&plan.extras) {
                column.encode(row, record);
            }
        }
        Ok(records)
    };
    map_in_order(&mut (0..positions.len()).step_by(BATCH_POINTS).map(Ok), &encode_batch, emit)
}
