//! Writes DXF of release 12, which every CAD program reads and which needs no handles.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use glam::DVec3;

use super::dxf::UNITS;
use super::figure::{Figure, Out, buffered, lost_warning};
use crate::data::Dataset;
use crate::error::Result;
use crate::io::format::Sink;

pub fn write(dataset: &Dataset, sink: &mut dyn Sink) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let figure = Figure::without_image(dataset, &mut warnings)?;
    warnings.extend(figure.unplaced_warning());
    warnings.extend(lost_warning("DXF", figure.other_attributes().chain(figure.vertex_attributes())));
    if figure.points().frame.crs.is_some() {
        warnings.push("DXF cannot hold the CRS; the coordinates are unchanged".to_owned());
    }
    let unit = figure.metres_per_unit.and_then(|metres| {
        let unit = UNITS.iter().find(|(_, known)| (known / metres - 1.0).abs() < 1e-6);
        warnings.extend(unit.is_none().then(|| format!("DXF cannot say that a unit is {metres} m")));
        unit.map(|&(code, _)| code)
    });
    let layers = figure.layers();
    let names = legal_names(layers.unwrap_or_default(), &mut warnings);
    buffered(sink, |out| {
        out.write_all(b"0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC1009\n")?;
        writeln!(out, "9\n$INSUNITS\n70\n{}", unit.unwrap_or(0))?;
        if let Some(bounds) = figure.points().bounds() {
            for (name, corner) in [("$EXTMIN", bounds.min), ("$EXTMAX", bounds.max)] {
                writeln!(out, "9\n{name}")?;
                write_point(out, 10, corner)?;
            }
        }
        writeln!(out, "0\nENDSEC\n0\nSECTION\n2\nTABLES\n0\nTABLE\n2\nLAYER\n70\n{}", names.len())?;
        for name in names.values() {
            writeln!(out, "0\nLAYER\n2\n{name}\n70\n0\n62\n7\n6\nCONTINUOUS")?;
        }
        out.write_all(b"0\nENDTAB\n0\nENDSEC\n0\nSECTION\n2\nENTITIES\n")?;
        let mut positions = Vec::new();
        for (item, points) in figure.items().enumerate() {
            positions.clear();
            positions.extend(figure.positions(points));
            let layer = layers.map_or("0", |layers| &names[layers[item].as_str()]);
            write_entity(out, &positions, layer, figure.points().planar)?;
        }
        out.write_all(b"0\nENDSEC\n0\nEOF\n")
    })?;
    Ok(warnings)
}

/// For each layer, a name that the release allows and that differs from the others in more than case.
fn legal_names<'a>(layers: &'a [String], warnings: &mut Vec<String>) -> BTreeMap<&'a str, String> {
    let (mut names, mut taken, mut is_renamed) = (BTreeMap::new(), HashSet::new(), false);
    let is_legal = |letter: char| letter.is_alphanumeric() && letter.len_utf16() == 1 || "$-_".contains(letter);
    for layer in layers {
        names.entry(layer.as_str()).or_insert_with(|| {
            let mut name: String = layer.chars().take(200).map(|it| if is_legal(it) { it } else { '_' }).collect();
            if name.is_empty() {
                name.push('0');
            }
            while !taken.insert(name.to_uppercase()) {
                name = format!("{name}_{}", taken.len());
            }
            is_renamed |= name != *layer && !layer.is_empty();
            let escaped = |it: char| if it.is_ascii() { it.to_string() } else { format!("\\U+{:04X}", u32::from(it)) };
            name.chars().map(escaped).collect()
        });
    }
    if is_renamed {
        warnings.push("some layers were renamed, as this DXF allows only letters, digits, $, - and _".to_owned());
    }
    names
}

fn write_entity(out: &mut Out, positions: &[DVec3], layer: &str, is_planar: bool) -> io::Result<()> {
    match *positions {
        [] => Ok(()),
        [point] => {
            writeln!(out, "0\nPOINT\n8\n{layer}")?;
            write_point(out, 10, point)
        }
        [from, to] => {
            writeln!(out, "0\nLINE\n8\n{layer}")?;
            write_point(out, 10, from)?;
            write_point(out, 11, to)
        }
        [first, .., last] => {
            let is_closed = first == last;
            let (line_flags, vertex_flags) = if is_planar { (0, 0) } else { (8, 32) };
            writeln!(out, "0\nPOLYLINE\n8\n{layer}\n66\n1\n70\n{}", line_flags + u8::from(is_closed))?;
            write_point(out, 10, DVec3::ZERO)?;
            for &vertex in &positions[..positions.len() - usize::from(is_closed)] {
                writeln!(out, "0\nVERTEX\n8\n{layer}\n70\n{vertex_flags}")?;
                write_point(out, 10, vertex)?;
            }
            writeln!(out, "0\nSEQEND\n8\n{layer}")
        }
    }
}

fn write_point(out: &mut Out, code: u8, DVec3 { x, y, z }: DVec3) -> io::Result<()> {
    writeln!(out, "{code}\n{x:?}\n{}\n{y:?}\n{}\n{z:?}", code + 10, code + 20)
}
