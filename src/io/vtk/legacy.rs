//! Legacy `.vtk` files: a preamble, the geometry, then the attributes.

use glam::DVec3;

use super::attributes::Sections;
use super::{Extent, field, unread_dataset};
use crate::data::{Field, Grid, Site};
use crate::error::{Result, refuse};
use crate::io::scanner::Scanner;
use crate::io::text::quoted;
use crate::io::{File, grid};

pub fn recognises(head: &[u8]) -> bool {
    head.trim_ascii_start().get(..14).is_some_and(|start| start.eq_ignore_ascii_case(b"# vtk DataFile"))
}

pub fn read(file: &File, warnings: &mut Vec<String>) -> Result<Field> {
    let mut scanner = Scanner::new(file);
    read_dataset(&mut scanner, warnings).map_err(|error| scanner.locate(error))
}

fn read_dataset(scanner: &mut Scanner, warnings: &mut Vec<String>) -> Result<Field> {
    let is_binary = read_preamble(scanner)?;
    let mut sections = Sections { scanner, is_binary };
    let dataset = match sections.scanner.expect("DATASET")? {
        word if word.eq_ignore_ascii_case("DATASET") => sections.scanner.expect("the dataset's type")?,
        word if word.eq_ignore_ascii_case("FIELD") => word,
        word => refuse!("expected DATASET, found {}", quoted(&word)),
    };
    if !dataset.eq_ignore_ascii_case("STRUCTURED_POINTS") {
        return Err(unread_dataset(&dataset, "STRUCTURED_POINTS"));
    }
    let grid = read_structured_points(&mut sections)?;
    let [points, cells] = sections.attributes(grid.point_count() as u64, grid.cell_count() as u64, warnings)?;
    field(grid, points, cells)
}

/// Tells whether the arrays are binary.
fn read_preamble(scanner: &mut Scanner) -> Result<bool> {
    let _hash = scanner.word()?;
    let _version = scanner.line()?;
    let _title = scanner.line()?;
    match scanner.expect("ASCII or BINARY")?.to_ascii_uppercase().as_str() {
        "ASCII" => Ok(false),
        "BINARY" => Ok(true),
        other => refuse!("expected ASCII or BINARY after the title line, found {}", quoted(other)),
    }
}

fn read_structured_points(sections: &mut Sections) -> Result<Grid> {
    let (mut dims, mut first, mut direction) = (None, DVec3::ZERO, grid::UNTURNED);
    let (mut origin, mut spacing) = (DVec3::ZERO, DVec3::ONE);
    while let Some(keyword) = sections.geometry_keyword()? {
        let scanner = &mut *sections.scanner;
        match keyword.as_str() {
            "DIMENSIONS" => dims = Some(scanner.numbers("a dimension")?),
            "EXTENT" => {
                let extent = Extent::new(scanner.numbers("an index")?);
                (dims, first) = (Some(extent.dims(Site::Point)), extent.first());
            }
            "SPACING" | "ASPECT_RATIO" => spacing = DVec3::from_array(scanner.numbers("a spacing")?),
            "ORIGIN" => origin = DVec3::from_array(scanner.numbers("a coordinate")?),
            "DIRECTION" => direction = scanner.numbers("an entry of the direction matrix")?,
            _ => refuse!("expected DIMENSIONS, SPACING, ORIGIN, POINT_DATA or CELL_DATA, found {}", quoted(&keyword)),
        }
    }
    let Some(dims) = dims else { refuse!("the dataset has no DIMENSIONS") };
    grid::oriented(dims, first, origin, spacing, direction)
}
