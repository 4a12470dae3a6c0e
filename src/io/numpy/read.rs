//! Makes a dataset of NumPy arrays, going by their names and shapes.

use glam::{DMat3, DVec3};

use super::npy::{Header, Tensor, shape_text};
use super::{CELL_PREFIX, grid_shape};
use crate::data::{Array, Dataset, Field, Grid, Lines, Mesh, Points, Site, Table, Values};
use crate::error::{At, Error, Result, refuse};
use crate::io::archive::Archive;
use crate::io::binary::Room;
use crate::io::text::quoted;
use crate::io::values::tabulate;
use crate::io::{File, grid};

pub fn read_npy(file: &File) -> Result<Points> {
    let mut reader = file.reader_at(0);
    let header = Header::read(&mut reader, Room::Plain(file.size()))?;
    check_point_shape(&header.shape)?;
    let (start, room) = (reader.position, Room::Plain(reader.remaining()));
    points(header.tensor(&mut reader, room).at(format!("byte {start}"))?)
}

pub fn read_npz(file: &File, warnings: &mut Vec<String>) -> Result<Dataset> {
    let mut arrays = Arrays(Vec::new());
    for entry in &Archive::list(file)?.entries {
        let Some(name) = entry.name.strip_suffix(".npy") else { continue };
        let read = entry.read(|stream, room| {
            let header = Header::read(stream, room)?;
            match header.dtype() {
                Err(error) if matches!(name, "position" | "triangles" | "offsets") => return Err(error),
                Err(error) => warnings.push(format!("{} is left out: {error}", quoted(name))),
                Ok(_) => arrays.0.push((name.to_owned(), header.tensor(stream, room)?)),
            }
            Ok(())
        });
        read.at(quoted(name))?;
    }
    if let Some(position) = arrays.take("position") {
        geometry(points(position).at("\"position\"")?, arrays, warnings)
    } else if arrays.0.iter().any(|(_, tensor)| tensor.shape.len() > 2) && arrays.place_of("dims").is_some() {
        field(arrays, warnings).map(Dataset::Field)
    } else if matches!(&arrays.0[..], [(_, only)] if only.shape.len() == 2) {
        points(arrays.0.remove(0).1).map(Dataset::Points)
    } else {
        table(arrays).map(Dataset::Table)
    }
}

/// In the archive's order.
struct Arrays(Vec<(String, Tensor)>);

impl Arrays {
    fn place_of(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|(key, _)| key == name)
    }

    fn take(&mut self, name: &str) -> Option<Tensor> {
        self.place_of(name).map(|index| self.0.remove(index).1)
    }

    fn take_numbers<const N: usize>(&mut self, name: &str) -> Result<Option<[f64; N]>> {
        let Some(Tensor { shape, values }) = self.take(name) else { return Ok(None) };
        if values.len() != N || values.is_text() {
            refuse!("\"{name}\": expected {N} numbers, found shape {}", shape_text(&shape));
        }
        Ok(Some(std::array::from_fn(|index| values.number(index))))
    }
}

impl Tensor {
    /// Whether it has a value, or several, for each item of an array of this shape.
    fn covers(&self, items: &[usize]) -> bool {
        self.shape.strip_prefix(items).is_some_and(|rest| !rest.contains(&0))
    }

    fn into_array(self, name: &str, item_axes: usize) -> Array {
        Array::new(name, self.shape[item_axes..].iter().product(), self.values)
    }

    /// Refuses any value that is not a whole number below `limit`.
    fn check_indices(&self, limit: usize) -> Result<()> {
        let is_index = |value: f64| value.fract() == 0.0 && (0.0..limit as f64).contains(&value);
        match (0..self.values.len()).find(|&at| !is_index(self.values.number(at))) {
            Some(at) => refuse!("value {at} is {}, not a whole number from 0 to below {limit}", self.values.number(at)),
            None => Ok(()),
        }
    }

    fn misfit(&self, name: &str, what: &str) -> String {
        format!("{} is left out: its shape {} does not fit {what}", quoted(name), shape_text(&self.shape))
    }
}

fn check_point_shape(shape: &[impl Copy + ToString + TryInto<u8>]) -> Result<()> {
    let advice = match shape {
        [_, width] if matches!((*width).try_into(), Ok(2 | 3)) => return Ok(()),
        [height, _] if matches!((*height).try_into(), Ok(2 | 3)) => "save its transpose",
        [_, _, _, ..] => "for a field, save an .npz that also has dims, origin and spacing",
        _ => "save an .npz with position and an array for each attribute",
    };
    refuse!("points have shape (n, 2) or (n, 3), and this array has {}; {advice}", shape_text(shape))
}

fn points(Tensor { shape, values }: Tensor) -> Result<Points> {
    check_point_shape(&shape)?;
    let (count, width) = (shape[0], shape[1]);
    let copy = |values: Values| {
        let coordinate = |row: usize, axis| if axis < width { values.number(row * width + axis) } else { 0.0 };
        tabulate(count, |row| DVec3::from([0, 1, 2].map(|axis| coordinate(row, axis))))
    };
    let position = match values {
        Values::Text(_) => refuse!("positions must be numbers, and these are text"),
        Values::F64(numbers) if width == 3 => {
            bytemuck::try_cast_vec(numbers).or_else(|(_, numbers)| copy(Values::F64(numbers)))?
        }
        values => copy(values)?,
    };
    Ok(Points { position, planar: width == 2, attributes: Vec::new() })
}

fn geometry(mut points: Points, mut arrays: Arrays, warnings: &mut Vec<String>) -> Result<Dataset> {
    let count = points.position.len();
    let triangles = arrays.take("triangles").map(|tensor| triangles(&tensor, count)).transpose().at("\"triangles\"")?;
    let offsets_place = arrays.place_of("offsets").filter(|_| triangles.is_none());
    let offsets = offsets_place.map(|place| offsets(&arrays.0.remove(place).1, count)).transpose().at("\"offsets\"")?;
    let mut per_line = Vec::new();
    for (place, (name, tensor)) in arrays.0.into_iter().enumerate() {
        let fits_lines = offsets.as_ref().is_some_and(|offsets| tensor.covers(&[offsets.len() - 1]));
        // With as many lines as points, the arrays after `offsets` are the lines'.
        if fits_lines && (!tensor.covers(&[count]) || Some(place) >= offsets_place) {
            per_line.push(tensor.into_array(&name, 1));
        } else if tensor.covers(&[count]) {
            points.attributes.push(tensor.into_array(&name, 1));
        } else {
            warnings.push(tensor.misfit(&name, &format!("{count} points")));
        }
    }
    Ok(match (triangles, offsets) {
        (Some(triangles), _) => Dataset::Mesh(Mesh { points, triangles }),
        (None, Some(offsets)) => Dataset::Lines(Lines { points, offsets, per_line }),
        (None, None) => Dataset::Points(points),
    })
}

fn triangles(tensor: &Tensor, points: usize) -> Result<Vec<[u32; 3]>> {
    let [count, 3] = tensor.shape[..] else { refuse!("expected shape (m, 3), found {}", shape_text(&tensor.shape)) };
    tensor.check_indices(points.min(u32::MAX as usize))?;
    tabulate(count, |triangle| [0, 1, 2].map(|corner| tensor.values.number(3 * triangle + corner) as u32))
}

fn offsets(tensor: &Tensor, points: usize) -> Result<Vec<u64>> {
    let [count] = tensor.shape[..] else { refuse!("expected shape (lines + 1,), found {}", shape_text(&tensor.shape)) };
    tensor.check_indices(points + 1)?;
    let offsets = tabulate(count, |line| tensor.values.number(line) as u64)?;
    if offsets.first() != Some(&0) || offsets.last() != Some(&(points as u64)) || !offsets.is_sorted() {
        refuse!("they must rise from 0 to the number of points, {points}");
    }
    Ok(offsets)
}

fn field(mut arrays: Arrays, warnings: &mut Vec<String>) -> Result<Field> {
    let grid = field_grid(&mut arrays)?;
    let active = arrays.take("active_vectors").map(|tensor| tensor.values);
    let mut field = Field { grid, point_arrays: Vec::new(), cell_arrays: Vec::new(), active_vectors: None };
    let [point_shape, cell_shape] = [grid.dims, grid.cell_dims()].map(grid_shape);
    for (key, tensor) in arrays.0 {
        let (site, name, list) = match (key.strip_prefix(CELL_PREFIX), tensor.covers(&cell_shape)) {
            (Some(name), true) => (Site::Cell, name, &mut field.cell_arrays),
            _ if tensor.covers(&point_shape) => (Site::Point, key.as_str(), &mut field.point_arrays),
            (None, true) => (Site::Cell, key.as_str(), &mut field.cell_arrays),
            _ => {
                warnings.push(tensor.misfit(&key, "the grid"));
                continue;
            }
        };
        list.push(tensor.into_array(name, 3));
        if matches!(&active, Some(Values::Text(keys)) if keys.contains(&key)) {
            field.active_vectors = Some((site, name.to_owned()));
        }
    }
    if field.arrays().next().is_none() {
        refuse!("no array has the grid's shape, (nz, ny, nx) = {}", shape_text(&point_shape));
    }
    Ok(field)
}

fn field_grid(arrays: &mut Arrays) -> Result<Grid> {
    let dims = arrays.take_numbers("dims")?.filter(|dims| dims.iter().all(|size| size.fract() == 0.0));
    let dims = dims.ok_or_else(|| Error::input("\"dims\": expected whole numbers"))?.map(|size| size as u64);
    let origin = arrays.take_numbers("origin")?.map_or(DVec3::ZERO, DVec3::from_array);
    let spacing = arrays.take_numbers("spacing")?.map_or(DVec3::ONE, DVec3::from_array);
    let direction = arrays.take_numbers("direction")?.unwrap_or(grid::UNTURNED);
    match arrays.take_numbers("axes")? {
        Some(axes) => Grid::new(dims, origin, DMat3::from_cols_array(&axes).transpose()),
        None => grid::oriented(dims, DVec3::ZERO, origin, spacing, direction),
    }
}

fn table(arrays: Arrays) -> Result<Table> {
    let Some((_, first)) = arrays.0.first() else { refuse!("this zip holds no NumPy arrays that can be read") };
    if first.shape.len() != 1 || arrays.0.iter().any(|(_, tensor)| tensor.shape != first.shape) {
        let shown = |(name, tensor): &(String, Tensor)| format!("{} {}", quoted(name), shape_text(&tensor.shape));
        let found: Vec<String> = arrays.0.iter().take(8).map(shown).collect();
        refuse!(
            "expected \"position\" for points, \"dims\" for a field, or columns of one length; found {}",
            found.join(", ")
        );
    }
    let column = |(name, tensor): (String, Tensor)| match tensor.values {
        values @ (Values::F64(_) | Values::Text(_)) => Ok(Array::new(name, 1, values)),
        values => Ok(Array::new(name, 1, Values::F64(tabulate(values.len(), |row| values.number(row))?))),
    };
    Ok(Table { columns: arrays.0.into_iter().map(column).collect::<Result<_>>()? })
}
