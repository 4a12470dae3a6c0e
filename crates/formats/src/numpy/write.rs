//! Writes any dataset as an uncompressed NPZ, in the forms that `read` reads back.

use std::collections::HashSet;

use glam::{DMat3, DVec3};
use zip::ZipWriter;

use super::conventions::{CELL_PREFIX, TRIANGLE_PREFIX, UNIT_KEY, Z_UNIT_KEY, grid_shape};
use super::npy::NpyBody;
use crate::archive;
use crate::format::Sink;
use crate::io_error::write_error;
use crate::text::{quoted, unique_name};
use crate::values::tabulate;
use octant_data::error::Result;
use octant_data::{
    Array, CellField, Cells, Crs, Dataset, Field, Frame, Grid, Material, Mesh, Plan, Points, Site, Values,
};

/// The reserved keys are these keys, the keys with a reserved prefix, and some more for each kind of dataset.
const GRID_KEYS: [&str; 7] = ["dims", "origin", "spacing", "direction", "axes", "active_vectors", "kind"];
const POINT_KEYS: [&str; 2] = ["triangles", "offsets"];
const RESERVED_PREFIXES: [&str; 5] = ["crs/", "lattice/", "materials/", "cells/", "coordinates/"];

pub fn write_npz(dataset: &Dataset, out: &mut dyn Sink) -> Result<Vec<String>> {
    let reserved: [&[&str]; 2] = match dataset {
        Dataset::Field(_) | Dataset::Terrain(_) => [&GRID_KEYS, &["segments"]],
        Dataset::Plan(_) => [&GRID_KEYS, &["segments", "layers"]],
        Dataset::Cells(_) => [&["active_vectors"], &[]],
        Dataset::Table(_) => [&[], &[]],
        Dataset::Points(_) | Dataset::Mesh(_) | Dataset::Lines(_) => [&POINT_KEYS, &[]],
    };
    let mut npz = NpzWriter::new(out, &reserved.concat());
    match dataset {
        Dataset::Field(field) => npz.field(field)?,
        Dataset::Cells(field) => npz.cells(field)?,
        Dataset::Terrain(map) if map.is_map() => {
            npz.text("kind", "map")?;
            npz.grid(map.raster.grid)?;
            let shape = grid_shape(map.raster.grid.dims).split_off(1);
            npz.field_arrays(map.raster.arrays(), &[shape, Vec::new()], None)?;
        }
        Dataset::Terrain(terrain) => {
            npz.text("kind", "terrain")?;
            npz.field(&terrain.raster)?;
        }
        Dataset::Plan(plan) => npz.plan(plan)?,
        Dataset::Points(points) => npz.points(points)?,
        Dataset::Mesh(mesh) => npz.mesh(mesh)?,
        Dataset::Lines(lines) => {
            npz.points(&lines.points)?;
            let offsets = NpyBody::Numbers { code: "i8", bytes: bytemuck::cast_slice(&lines.offsets) };
            npz.entry("offsets", &[lines.offsets.len()], offsets)?;
            npz.columns(&lines.per_line)?;
        }
        Dataset::Table(table) => npz.columns(&table.columns)?,
    }
    npz.finish(dataset.frame())
}

/// Writes a scan from its pieces. A zip holds one array after another, so the arrays are first gathered in spools.
#[cfg(not(target_arch = "wasm32"))]
pub fn write_pieces(
    pieces: &dyn crate::spool::PieceSource,
    scratch: crate::spool::Scratch,
    out: &mut dyn Sink,
) -> Result<Vec<String>> {
    use std::io::Write;

    let mut spools = Vec::new();
    let mut form = Points::default();
    let mut count = 0;
    for index in 0..pieces.piece_count() {
        let piece = pieces.piece(index)?;
        count += piece.position.len();
        let attributes = piece.attributes.iter().map(|array| crate::values::as_bytes(&array.values));
        for (column, bytes) in [bytemuck::cast_slice(&piece.position)].into_iter().chain(attributes).enumerate() {
            if column == spools.len() {
                spools.push((scratch.new_spool)()?);
            }
            spools[column].append(bytes)?;
        }
        let attributes = piece.attributes.iter().map(|array| array.select(&[])).collect::<Result<_>>()?;
        form = Points { position: Vec::new(), attributes, ..piece };
    }
    let mut npz = NpzWriter::new(out, &POINT_KEYS);
    let position = Array::new("position", 3, Values::F64(Vec::new()));
    for (column, (array, spool)) in [&position].into_iter().chain(&form.attributes).zip(spools).enumerate() {
        let key = if column == 0 { array.name.clone() } else { npz.free_key(&array.name, array) };
        let shape: Vec<usize> = [count].into_iter().chain((array.components > 1).then_some(array.components)).collect();
        npz.zip.start_file(format!("{key}.npy"), archive::stored(spool.size())).map_err(write_error)?;
        NpyBody::of(&array.values).write(&shape, &mut npz.zip).map_err(write_error)?;
        spool.read_blocks(1, &mut |block| npz.zip.write_all(block).map_err(write_error))?;
        if column == 0 {
            npz.lattice(&form)?;
        }
    }
    npz.finish(&form.frame)
}

struct NpzWriter<'a> {
    zip: ZipWriter<&'a mut dyn Sink>,
    taken: HashSet<String>,
    warnings: Vec<String>,
}

impl<'out> NpzWriter<'out> {
    fn new(out: &'out mut dyn Sink, reserved: &[&str]) -> Self {
        let taken = reserved.iter().chain(&["position", UNIT_KEY, Z_UNIT_KEY]).map(|&key| key.to_owned()).collect();
        Self { zip: ZipWriter::new(out), taken, warnings: Vec::new() }
    }

    fn finish(mut self, frame: &Frame) -> Result<Vec<String>> {
        self.frame(frame)?;
        self.zip.finish().and_then(|out| Ok(out.flush()?)).map_err(write_error)?;
        Ok(self.warnings)
    }

    fn lattice(&mut self, points: &Points) -> Result<()> {
        let Some(lattice) = points.lattice else { return Ok(()) };
        self.floats("lattice/scale", &[3], &lattice.scale.to_array())?;
        self.floats("lattice/offset", &[3], &lattice.offset.to_array())
    }

    fn points(&mut self, points: &Points) -> Result<()> {
        let count = points.position.len();
        if points.planar {
            self.floats("position", &[count, 2], &tabulate(2 * count, |index| points.position[index / 2][index % 2])?)?;
        } else {
            self.floats("position", &[count, 3], bytemuck::cast_slice(&points.position))?;
        }
        self.lattice(points)?;
        self.columns(&points.extras)?;
        for array in &points.attributes {
            let is_short_list = array.components == 1 && points.lists.contains(&array.name);
            self.array(&array.name, if is_short_list { vec![count, 1] } else { vec![count] }, array)?;
        }
        Ok(())
    }

    fn mesh(&mut self, mesh: &Mesh) -> Result<()> {
        let count = mesh.triangles.len();
        self.points(&mesh.points)?;
        self.entry(
            "triangles",
            &[count, 3],
            NpyBody::Numbers { code: "u4", bytes: bytemuck::cast_slice(&mesh.triangles) },
        )?;
        for array in &mesh.per_triangle {
            let needs_prefix = count == mesh.points.position.len() || self.taken.contains(&array.name);
            let prefix = if needs_prefix { TRIANGLE_PREFIX } else { "" };
            self.array(&format!("{prefix}{}", array.name), vec![count], array)?;
        }
        if mesh.materials.is_empty() {
            return Ok(());
        }
        let colours =
            |of: fn(&Material) -> DVec3| mesh.materials.iter().flat_map(|m| of(m).to_array()).collect::<Vec<_>>();
        self.list(
            "materials/name",
            Values::Text(mesh.materials.iter().map(|material| material.name.clone()).collect()),
        )?;
        self.floats("materials/albedo", &[mesh.materials.len(), 3], &colours(|material| material.albedo))?;
        self.floats("materials/emission", &[mesh.materials.len(), 3], &colours(|material| material.emission))
    }

    fn plan(&mut self, plan: &Plan) -> Result<()> {
        self.floats("segments", &[plan.segments.len(), 2, 2], bytemuck::cast_slice(&plan.segments))?;
        self.columns(&plan.attributes)?;
        if !plan.layers.is_empty() {
            self.list("layers", Values::Text(plan.layers.clone()))?;
        }
        plan.image.as_ref().map_or(Ok(()), |image| self.field(image))
    }

    fn frame(&mut self, frame: &Frame) -> Result<()> {
        for (key, unit) in [(UNIT_KEY, frame.unit), (Z_UNIT_KEY, frame.z_unit)] {
            unit.map_or(Ok(()), |unit| self.floats(key, &[], &[unit.metres()]))?;
        }
        self.crs(frame.crs.as_ref())
    }

    fn crs(&mut self, crs: Option<&Crs>) -> Result<()> {
        let Some(crs) = crs else { return Ok(()) };
        self.entry("crs/is_geographic", &[], NpyBody::Numbers { code: "b1", bytes: &[crs.is_geographic.into()] })?;
        if let Some(code) = crs.epsg {
            self.entry("crs/epsg", &[], NpyBody::of(&Values::U32(vec![code])))?;
        }
        if let Some(wkt) = &crs.wkt {
            self.text("crs/wkt", wkt)?;
        }
        let Some(keys) = &crs.geo_keys else { return Ok(()) };
        self.list("crs/geo_keys", Values::U16(keys.directory.clone()))?;
        self.list("crs/geo_doubles", Values::F64(keys.doubles.clone()))?;
        self.text("crs/geo_ascii", &keys.ascii)
    }

    fn cells(&mut self, field: &CellField) -> Result<()> {
        let structured = |dims: Vec<usize>| [dims.clone(), dims.iter().map(|&size| size.max(2) - 1).collect()];
        let shapes = match &field.cells {
            Cells::Rectilinear { coordinates } => {
                for (axis, along) in ['x', 'y', 'z'].into_iter().zip(coordinates) {
                    self.floats(&format!("coordinates/{axis}"), &[along.len()], along)?;
                }
                structured(coordinates.iter().rev().map(Vec::len).collect())
            }
            Cells::Curvilinear { dims, position } => {
                self.floats("position", &[grid_shape(*dims), vec![3]].concat(), bytemuck::cast_slice(position))?;
                structured(grid_shape(*dims))
            }
            Cells::Unstructured(cells) => {
                self.floats("position", &[cells.position.len(), 3], bytemuck::cast_slice(&cells.position))?;
                self.entry("cells/types", &[cells.types.len()], NpyBody::Numbers { code: "u1", bytes: &cells.types })?;
                let offsets = NpyBody::Numbers { code: "i8", bytes: bytemuck::cast_slice(&cells.offsets) };
                self.entry("cells/offsets", &[cells.offsets.len()], offsets)?;
                let corners = NpyBody::Numbers { code: "u4", bytes: bytemuck::cast_slice(&cells.connectivity) };
                self.entry("cells/connectivity", &[cells.connectivity.len()], corners)?;
                if !cells.polyhedra.is_empty() {
                    self.list("cells/polyhedra", Values::U32(face_stream(&cells.polyhedra)))?;
                }
                [vec![cells.position.len()], vec![cells.types.len()]]
            }
        };
        self.field_arrays(field.arrays(), &shapes, field.active_vectors.as_ref())
    }

    fn field(&mut self, field: &Field) -> Result<()> {
        self.grid(field.grid)?;
        self.field_arrays(
            field.arrays(),
            &[field.grid.dims, field.grid.cell_dims()].map(grid_shape),
            field.active_vectors.as_ref(),
        )
    }

    fn grid(&mut self, grid: Grid) -> Result<()> {
        let spacing = grid.spacing();
        let [x, y, z] = [0, 1, 2].map(|axis| grid.axes.col(axis) / spacing[axis]);
        self.list("dims", Values::I64(grid.dims.to_array().map(i64::from).to_vec()))?;
        self.floats("origin", &[3], &grid.origin.to_array())?;
        self.floats("spacing", &[3], &spacing.to_array())?;
        self.floats("direction", &[3, 3], &DMat3::from_cols(x, y, z).transpose().to_cols_array())?;
        // Splitting a slanted step into a length and a direction can round it.
        if DMat3::from_cols(x * spacing.x, y * spacing.y, z * spacing.z) != grid.axes {
            self.floats("axes", &[3, 3], &grid.axes.transpose().to_cols_array())?;
        }
        Ok(())
    }

    fn field_arrays<'a>(
        &mut self,
        arrays: impl Iterator<Item = (Site, &'a Array)>,
        [point_shape, cell_shape]: &[Vec<usize>; 2],
        active: Option<&(Site, String)>,
    ) -> Result<()> {
        let mut active_key = None;
        for (site, array) in arrays {
            let shape = if site == Site::Cell { cell_shape } else { point_shape };
            let needs_prefix = site == Site::Cell && (shape == point_shape || self.taken.contains(&array.name));
            let name = format!("{}{}", if needs_prefix { CELL_PREFIX } else { "" }, array.name);
            let key = self.array(&name, shape.clone(), array)?;
            if active.is_some_and(|(at, name)| *at == site && *name == array.name) {
                active_key.get_or_insert(key);
            }
        }
        active_key.map_or(Ok(()), |key| self.text("active_vectors", &key))
    }

    fn columns(&mut self, arrays: &[Array]) -> Result<()> {
        arrays.iter().try_for_each(|array| self.array(&array.name, vec![array.len()], array).map(drop))
    }

    /// Returns the key under which the array was saved.
    fn array(&mut self, name: &str, mut shape: Vec<usize>, array: &Array) -> Result<String> {
        let key = self.free_key(name, array);
        shape.extend((array.components > 1).then_some(array.components));
        self.entry(&key, &shape, NpyBody::of(&array.values))?;
        Ok(key)
    }

    fn free_key(&mut self, name: &str, array: &Array) -> String {
        let is_reserved = RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let is_unfit = |letter| letter == '\0' || letter == '\\' || letter == '/' && is_reserved;
        let storable: String = name.chars().take(1000).map(|c| if is_unfit(c) { '_' } else { c }).collect();
        let key = unique_name(&storable, |key| self.taken.insert(key.to_owned()));
        if key != name {
            self.warnings.push(format!("the array {} is saved as {}", quoted(&array.name), quoted(&key)));
        }
        key
    }

    fn text(&mut self, key: &str, text: &str) -> Result<()> {
        self.entry(key, &[], NpyBody::of(&Values::Text(vec![text.to_owned()])))
    }

    fn list(&mut self, key: &str, values: Values) -> Result<()> {
        self.entry(key, &[values.len()], NpyBody::of(&values))
    }

    fn floats(&mut self, key: &str, shape: &[usize], numbers: &[f64]) -> Result<()> {
        self.entry(key, shape, NpyBody::Numbers { code: "f8", bytes: bytemuck::cast_slice(numbers) })
    }

    fn entry(&mut self, key: &str, shape: &[usize], body: NpyBody) -> Result<()> {
        self.zip.start_file(format!("{key}.npy"), archive::stored(body.size())).map_err(write_error)?;
        body.write(shape, &mut self.zip).map_err(write_error)
    }
}

fn face_stream(polyhedra: &[(u32, Vec<Vec<u32>>)]) -> Vec<u32> {
    let mut stream = Vec::new();
    for (cell, faces) in polyhedra {
        stream.extend([*cell, faces.len() as u32]);
        for face in faces {
            stream.push(face.len() as u32);
            stream.extend(face);
        }
    }
    stream
}
