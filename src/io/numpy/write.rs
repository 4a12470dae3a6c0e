//! Writes any dataset as an uncompressed NPZ, in the forms that `read` takes back.

use std::collections::HashSet;
use std::io::{Seek, Write};

use glam::DMat3;
use zip::ZipWriter;

use super::npy::Body;
use super::{CELL_PREFIX, grid_shape};
use crate::data::{Array, Dataset, Field, Points, Site, Values};
use crate::error::Result;
use crate::io::archive;
use crate::io::file::write_error;
use crate::io::text::{quoted, unique_name};
use crate::io::values::tabulate;

pub fn write_npz(dataset: &Dataset, out: &mut (impl Write + Seek)) -> Result<Vec<String>> {
    let reserved: &[&str] = match dataset {
        Dataset::Field(_) => &["position", "dims", "origin", "spacing", "direction", "axes", "active_vectors"],
        Dataset::Table(_) => &["position"],
        _ => &["position", "triangles", "offsets"],
    };
    let taken = reserved.iter().map(|&key| key.to_owned()).collect();
    let mut npz = Npz { zip: ZipWriter::new(out), taken, warnings: Vec::new() };
    match dataset {
        Dataset::Field(field) => npz.field(field)?,
        Dataset::Points(points) => npz.points(points)?,
        Dataset::Mesh(mesh) => {
            npz.points(&mesh.points)?;
            let corners = Body::Numbers { code: "u4", bytes: bytemuck::cast_slice(&mesh.triangles) };
            npz.entry("triangles", &[mesh.triangles.len(), 3], corners)?;
        }
        Dataset::Lines(lines) => {
            npz.points(&lines.points)?;
            let offsets = Body::Numbers { code: "i8", bytes: bytemuck::cast_slice(&lines.offsets) };
            npz.entry("offsets", &[lines.offsets.len()], offsets)?;
            npz.columns(&lines.per_line)?;
        }
        Dataset::Table(table) => npz.columns(&table.columns)?,
    }
    npz.zip.finish().and_then(|out| Ok(out.flush()?)).map_err(write_error)?;
    Ok(npz.warnings)
}

struct Npz<W: Write + Seek> {
    zip: ZipWriter<W>,
    taken: HashSet<String>,
    warnings: Vec<String>,
}

impl<W: Write + Seek> Npz<W> {
    fn points(&mut self, points: &Points) -> Result<()> {
        let count = points.position.len();
        if points.planar {
            self.floats("position", &[count, 2], &tabulate(2 * count, |index| points.position[index / 2][index % 2])?)?;
        } else {
            self.floats("position", &[count, 3], bytemuck::cast_slice(&points.position))?;
        }
        self.columns(&points.attributes)
    }

    fn field(&mut self, field: &Field) -> Result<()> {
        let (grid, spacing) = (field.grid, field.grid.spacing());
        let [x, y, z] = [0, 1, 2].map(|axis| grid.axes.col(axis) / spacing[axis]);
        self.entry("dims", &[3], Body::of(&Values::I64(grid.dims.to_array().map(i64::from).to_vec())))?;
        self.floats("origin", &[3], &grid.origin.to_array())?;
        self.floats("spacing", &[3], &spacing.to_array())?;
        self.floats("direction", &[3, 3], &DMat3::from_cols(x, y, z).transpose().to_cols_array())?;
        // Splitting a slanted step into a length and a direction can round it.
        if DMat3::from_cols(x * spacing.x, y * spacing.y, z * spacing.z) != grid.axes {
            self.floats("axes", &[3, 3], &grid.axes.transpose().to_cols_array())?;
        }
        let mut active_key = None;
        for (site, array) in field.arrays() {
            let dims = if site == Site::Cell { grid.cell_dims() } else { grid.dims };
            let needs_prefix = site == Site::Cell && (dims == grid.dims || self.taken.contains(&array.name));
            let name = format!("{}{}", if needs_prefix { CELL_PREFIX } else { "" }, array.name);
            let key = self.array(&name, grid_shape(dims), array)?;
            if field.active_vectors.as_ref().is_some_and(|(at, name)| *at == site && *name == array.name) {
                active_key.get_or_insert(key);
            }
        }
        active_key.map_or(Ok(()), |key| self.entry("active_vectors", &[], Body::of(&Values::Text(vec![key]))))
    }

    fn columns(&mut self, arrays: &[Array]) -> Result<()> {
        arrays.iter().try_for_each(|array| self.array(&array.name, vec![array.len()], array).map(drop))
    }

    /// Returns the key that it got.
    fn array(&mut self, name: &str, mut shape: Vec<usize>, array: &Array) -> Result<String> {
        let storable: String = name.chars().take(1000).map(|c| if c == '\0' || c == '\\' { '_' } else { c }).collect();
        let key = unique_name(&storable, |key| self.taken.insert(key.to_owned()));
        if key != name {
            self.warnings.push(format!("the array {} is saved as {}", quoted(&array.name), quoted(&key)));
        }
        shape.extend((array.components > 1).then_some(array.components));
        self.entry(&key, &shape, Body::of(&array.values))?;
        Ok(key)
    }

    fn floats(&mut self, key: &str, shape: &[usize], numbers: &[f64]) -> Result<()> {
        self.entry(key, shape, Body::Numbers { code: "f8", bytes: bytemuck::cast_slice(numbers) })
    }

    fn entry(&mut self, key: &str, shape: &[usize], body: Body) -> Result<()> {
        self.zip.start_file(format!("{key}.npy"), archive::stored(body.size())).map_err(write_error)?;
        body.write(shape, &mut self.zip).map_err(write_error)
    }
}
