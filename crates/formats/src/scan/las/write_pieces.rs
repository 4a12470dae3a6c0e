//! Writes LAS, LAZ or COPC from pieces of a scan. The fields and the lattice are settled before the first record.

use super::lattice::{choose_lattice, holds};
use super::write::encode;
use super::write_file::{LasFileWriter, Storage};
use super::write_octree::OctreeLimits;
use super::write_plan::LasWritePlan;
use crate::format::Sink;
use crate::spool::{PieceSource, Scratch};
use octant_data::error::{Result, refuse};
use octant_data::{Bounds, Lattice, Points};

pub fn las(pieces: &dyn PieceSource, scratch: Scratch, out: &mut dyn Sink) -> Result<Vec<String>> {
    write(pieces, Storage::Las, scratch, out)
}

pub fn laz(pieces: &dyn PieceSource, scratch: Scratch, out: &mut dyn Sink) -> Result<Vec<String>> {
    write(pieces, Storage::Laz, scratch, out)
}

pub fn copc(pieces: &dyn PieceSource, scratch: Scratch, out: &mut dyn Sink) -> Result<Vec<String>> {
    write(pieces, Storage::Copc(OctreeLimits::USUAL), scratch, out)
}

fn write(pieces: &dyn PieceSource, storage: Storage, scratch: Scratch, out: &mut dyn Sink) -> Result<Vec<String>> {
    let is_for_copc = matches!(storage, Storage::Copc(_));
    let mut warnings = Vec::new();
    let mut index = 0;
    let mut first = pieces.piece(0)?;
    while first.position.is_empty() && index + 1 < pieces.piece_count() {
        index += 1;
        first = pieces.piece(index)?;
    }
    let (lattice, renewed) = settle(pieces, &first, is_for_copc, &mut warnings)?;
    let plan = LasWritePlan::renewing(&first, is_for_copc, &renewed, &mut warnings);
    let mut file = LasFileWriter::begin(&first, &plan, lattice, storage, scratch, out, &mut warnings)?;
    encode(&first.position, &plan, &lattice, &mut |records| file.add(&records, out))?;
    let fields = (plan.format, plan.record_length, plan.descriptors);
    drop(first);
    for index in index + 1..pieces.piece_count() {
        let piece = pieces.piece(index)?;
        if piece.position.is_empty() {
            continue;
        }
        let plan = LasWritePlan::renewing(&piece, is_for_copc, &renewed, &mut Vec::new());
        if (plan.format, plan.record_length, &plan.descriptors) != (fields.0, fields.1, &fields.2) {
            refuse!("parts of the scan need different LAS fields; save as .npz, or raise --memory");
        }
        encode(&piece.position, &plan, &lattice, &mut |records| file.add(&records, out))?;
    }
    file.finish(out, &mut warnings)?;
    Ok(warnings)
}

/// The lattice, and the names of the source's extra fields that no longer hold their attribute. This reads all the
/// pieces only if the first cannot speak for them.
fn settle(
    pieces: &dyn PieceSource,
    first: &Points,
    is_for_copc: bool,
    warnings: &mut Vec<String>,
) -> Result<(Lattice, Vec<String>)> {
    let plan = LasWritePlan::new(first, is_for_copc, &mut Vec::new());
    let converts_values = plan.extras.iter().any(|column| column.converts_values());
    if let Some(lattice) = first.lattice.filter(|_| pieces.is_as_stored() && !converts_values) {
        return Ok((lattice, plan.renewed));
    }
    let mut renewed = Vec::new();
    let mut lattice = first.lattice;
    let mut bounds = None;
    for index in 0..pieces.piece_count() {
        let piece = pieces.piece(index)?;
        renewed.extend(LasWritePlan::new(&piece, is_for_copc, &mut Vec::new()).renewed);
        renewed.sort();
        renewed.dedup();
        lattice = lattice.filter(|lattice| holds(lattice, &piece.position));
        bounds = piece.bounds().into_iter().chain(bounds).reduce(Bounds::union);
    }
    let off_lattice = Points { frame: first.frame.clone(), ..Points::new(first.position.clone()) };
    let bounds = bounds.unwrap_or(Bounds { min: Default::default(), max: Default::default() });
    Ok((lattice.map_or_else(|| choose_lattice(&off_lattice, bounds, warnings), Ok)?, renewed))
}
