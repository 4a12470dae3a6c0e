//! Pictures of a field: streamlines, glyphs, slices and isosurfaces.

pub mod glyphs;
pub mod isosurface;
mod plane;
mod reference;
pub mod slice;
pub mod streamlines;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use glam::DVec3;

use super::{Context, Input};
use crate::data::{Channel, Grid, Kind, grouped};
use crate::error::{Result, refuse};
use crate::resident::{Resident, ResidentField};

const FIELD: Input =
    Input { name: "field", label: "Field", help: "A field on a uniform grid.", kinds: &[Kind::Field], optional: false };

fn field<'a>(context: &'a Context) -> Result<&'a Rc<ResidentField>> {
    match context.input(FIELD.name) {
        Some(Resident::Field(field)) => Ok(field),
        _ => refuse!("field: its grid is not uniform; resample it first (in ParaView, Resample To Image)"),
    }
}

fn has_vectors(input: &Resident) -> bool {
    matches!(input, Resident::Field(field) if field.vectors(None).is_ok())
}

/// What the user should know about how a channel is read.
fn channel_warnings(channel: &Channel) -> Vec<String> {
    let name = &channel.name;
    let averaged = channel.from_cells.then(|| format!("\"{name}\" is cell data, and was averaged to the points"));
    let blank = (channel.blank > 0).then(|| {
        format!(
            "\"{name}\" has no finite value at {} points; the cells around them count as outside",
            grouped(channel.blank)
        )
    });
    averaged.into_iter().chain(blank).collect()
}

/// The unit normal of the grid's faces across its thinnest side.
fn thinnest_normal(grid: &Grid) -> DVec3 {
    let thickness = grid.index_bounds().size() * grid.spacing();
    // Of equal sides the last wins, so that a cube is cut level.
    let axis = (0..3).rev().min_by(|&a, &b| thickness[a].total_cmp(&thickness[b])).unwrap_or(2);
    grid.axes.inverse().row(axis).normalize() + 0.0
}

/// Two unit vectors across `normal`, which lie along the user's axes whenever it does.
fn across(normal: DVec3) -> [DVec3; 2] {
    let normal = unit(normal);
    let first = DVec3::AXES[normal.abs().min_position()].reject_from_normalized(normal).normalize();
    [first, normal.cross(first)]
}

/// Normalises a direction of any size.
fn unit(direction: DVec3) -> DVec3 {
    (direction / direction.abs().max_element()).normalize_or(DVec3::Z)
}
