//! The changes that analyses made to a source's points: a selection and new attributes. They are applied to the source
//! itself, so the saved points have the coordinates and attributes of their file, and not the GPU's f32 copies.

use serde::{Deserialize, Serialize};

use super::LoadedSource;
use super::values::{append, reserve, tabulate};
use octant_data::error::{Error, Result};
use octant_data::{Array, Dataset, Mesh, Points, Values, bulk};

/// How many points are read at a time from a scan that stays in its file.
const PIECE: usize = 1 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Amendment {
    /// The indices of the points that are kept, in ascending order. None if all points are kept.
    pub kept: Option<Numbers>,
    /// Attributes of the kept points. Each replaces any attribute of the same name, unless that attribute is a column
    /// of a table.
    pub attributes: Vec<Array>,
    pub extras: Vec<Array>,
    pub lists: Vec<String>,
    /// For a mesh, whose vertices the GPU numbers in its own way: the row of `attributes` for each corner of each
    /// triangle.
    pub corners: Option<Numbers>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Numbers(#[serde(with = "bulk")] pub Vec<u32>);

impl Amendment {
    /// Keeps only these `rows`, which index the points that the amendment keeps so far.
    pub fn narrow(&mut self, rows: Vec<u32>) -> Result<()> {
        self.attributes = self.attributes.iter().map(|array| array.select(&rows)).collect::<Result<_>>()?;
        self.kept = Some(Numbers(match &self.kept {
            Some(Numbers(kept)) => tabulate(rows.len(), |row| kept[rows[row] as usize])?,
            None => rows,
        }));
        Ok(())
    }

    pub fn add(&mut self, array: Array) {
        self.attributes.retain(|other| other.name != array.name);
        self.attributes.push(array);
    }

    pub fn apply(self, source: &LoadedSource) -> Result<Dataset> {
        let changed = || Error::input("the file changed while it was open");
        if let Some(Numbers(corners)) = &self.corners {
            let Dataset::Mesh(mesh) = &*source.whole()? else { return Err(changed()) };
            return self.apply_to_mesh(mesh.clone(), corners).map(Dataset::Mesh);
        }
        let count = source.point_count();
        let kept = self.kept.map_or_else(|| tabulate(count, |point| point as u32), |Numbers(kept)| Ok(kept))?;
        if kept.last().is_some_and(|&last| last as usize >= count) {
            return Err(changed());
        }
        let mut points = match source {
            LoadedSource::Points(pieces) => {
                let mut points = pieces.piece(0..0)?;
                reserve(&mut points.position, kept.len() as u64)?;
                for rows in kept.chunk_by(|a, b| *a as usize / PIECE == *b as usize / PIECE) {
                    let piece = pieces.piece(rows[0] as usize..rows[rows.len() - 1] as usize + 1)?;
                    let more = selected(&piece, &tabulate(rows.len(), |row| rows[row] - rows[0])?)?;
                    points.position.extend(more.position);
                    let mut pairs = points.attributes.iter_mut().zip(more.attributes);
                    pairs.try_for_each(|(array, more)| append(&mut array.values, more.values))?;
                }
                pieces.settle_colour_depth(&mut points)?;
                points
            }
            _ => selected(source.whole()?.points().ok_or_else(changed)?, &kept)?,
        };
        // A table stores a vector as one column for each component.
        let replaces = |new: &Array, old: &Array| match old.name.strip_prefix(&new.name) {
            Some(part) => part.is_empty() || (new.components > 1 && ["_x", "_y", "_z"].contains(&part)),
            None => false,
        };
        points.free_attribute_names(|old| self.attributes.iter().any(|new| replaces(new, old)));
        points.attributes.extend(self.attributes);
        Ok(Dataset::Points(Points { extras: self.extras, lists: self.lists, ..points }))
    }

    /// Applies the amendment to a mesh. A vertex that belongs to no triangle gets NaN.
    fn apply_to_mesh(&self, mut mesh: Mesh, corners: &[u32]) -> Result<Mesh> {
        for array @ Array { name, components, .. } in &self.attributes {
            let mut values = tabulate(mesh.points.position.len() * components, |_| f32::NAN)?;
            for (&point, &row) in mesh.triangles.as_flattened().iter().zip(corners) {
                (0..*components)
                    .for_each(|part| values[point as usize * components + part] = array.get(row as usize, part) as f32);
            }
            mesh.points.attributes.retain(|other| other.name != *name);
            mesh.points.attributes.push(Array::new(name, *components, Values::F32(values)));
        }
        Ok(mesh)
    }
}

fn selected(points: &Points, rows: &[u32]) -> Result<Points> {
    Ok(Points {
        position: tabulate(rows.len(), |row| points.position[rows[row] as usize])?,
        attributes: points.attributes.iter().map(|array| array.select(rows)).collect::<Result<_>>()?,
        extras: Vec::new(),
        lists: Vec::new(),
        frame: points.frame.clone(),
        las: points.las.clone(),
        headings: points.headings.clone(),
        ..*points
    })
}
