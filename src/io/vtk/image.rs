//! VTI: a uniform grid in VTK XML, in one piece or several.

use super::xml::{self, Element};
use super::xml_array::Decoder;
use super::{Attributes, Extent, field, unread_dataset};
use crate::data::{Field, Grid, Site};
use crate::error::{At, Result, refuse};
use crate::io::text::quoted;
use crate::io::values::{append, product, rearrange, tabulate};
use crate::io::{File, grid};

pub fn read(file: &File) -> Result<Field> {
    let root = xml::parse(file)?;
    let Some(image) = root.named("ImageData").next() else {
        return Err(unread_dataset(root.require("type")?, "ImageData"));
    };
    let decoder = Decoder::new(file, &root)?;
    let mut pieces = Vec::new();
    for piece in image.named("Piece") {
        let extent = Extent::new(piece.numbers("Extent", None).map_err(|error| decoder.locate(piece, error))?);
        if !extent.dims(Site::Point).contains(&0) {
            pieces.push((extent, piece));
        }
    }
    // Not WholeExtent, which in one part of a parallel run is more than the file holds.
    let Some(whole) = pieces.iter().map(|&(extent, _)| extent).reduce(Extent::union) else {
        refuse!("<ImageData> has no <Piece> with points in it");
    };
    let grid = read_grid(image, whole).map_err(|error| decoder.locate(image, error))?;
    let attributes = |site, group| {
        let read = |&(extent, piece): &(Extent, _)| {
            Ok((extent, decoder.attributes(piece, group, product(&extent.dims(site))?)?))
        };
        join(pieces.iter().map(read).collect::<Result<_>>()?, whole, site)
    };
    field(grid, attributes(Site::Point, "PointData")?, attributes(Site::Cell, "CellData")?)
}

fn read_grid(image: &Element, extent: Extent) -> Result<Grid> {
    let (origin, spacing) = (image.numbers("Origin", Some([0.0; 3]))?, image.numbers("Spacing", Some([1.0; 3]))?);
    let direction = image.numbers("Direction", Some(grid::UNTURNED))?;
    grid::oriented(extent.dims(Site::Point), extent.first(), origin.into(), spacing.into(), direction)
}

/// Puts the pieces' arrays end to end, then into the order of the whole grid.
fn join(pieces: Vec<(Extent, Attributes)>, whole: Extent, site: Site) -> Result<Attributes> {
    let (extents, pieces): (Vec<Extent>, Vec<Attributes>) = pieces.into_iter().unzip();
    let mut pieces = pieces.into_iter();
    let mut joined = pieces.next().unwrap_or_default();
    for mut piece in pieces {
        for array in &mut joined.arrays {
            let same = piece.arrays.iter().position(|a| a.name == array.name && a.components == array.components);
            let Some(same) = same else { refuse!("{} is missing from one of the pieces", quoted(&array.name)) };
            append(&mut array.values, piece.arrays.remove(same).values).at(quoted(&array.name))?;
        }
        if let Some(extra) = piece.arrays.first() {
            refuse!("{} is missing from the first piece", quoted(&extra.name));
        }
    }
    if let Some(held) = joined.arrays.first().map(|array| array.len()).filter(|_| extents.len() > 1) {
        let Some(sources) = sources(&extents, whole, site, held)? else {
            refuse!("the pieces leave part of the grid without values");
        };
        for array in &mut joined.arrays {
            let width = array.components;
            rearrange(&mut array.values, sources.len() * width, |i| sources[i / width] * width + i % width)?;
        }
    }
    Ok(joined)
}

/// For each point or cell of the grid, which of the pieces' `held` tuples it gets; nothing if there are gaps.
fn sources(extents: &[Extent], whole: Extent, site: Site, held: usize) -> Result<Option<Vec<usize>>> {
    let [nx, ny, nz] = whole.dims(site);
    if nx * ny * nz > held as u64 {
        return Ok(None);
    }
    let (mut sources, mut source) = (tabulate((nx * ny * nz) as usize, |_| usize::MAX)?, 0);
    for extent in extents {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let start = extent.low[axis].abs_diff(whole.low[axis]);
            start..start + extent.dims(site)[axis]
        });
        for (z, y) in zs.flat_map(|z| ys.clone().map(move |y| (z, y))) {
            for x in xs.clone() {
                // The cells of a flat piece on the far face lie outside the grid.
                if x < nx && y < ny && z < nz {
                    sources[((z * ny + y) * nx + x) as usize] = source;
                }
                source += 1;
            }
        }
    }
    Ok((!sources.contains(&usize::MAX)).then_some(sources))
}
