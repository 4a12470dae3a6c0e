//! Distances for stray points that lie too far out for a search, such as points with a no-data height. A search pulls
//! such points inwards so that their squared distances fit f32, and the host then restores their true distances.
//! Strays whose position is a no-data code are left out of summaries.

use glam::DVec3;

use super::choose;
use super::lists::NeighbourLists;
use crate::analysis::Context;
use crate::analysis::distribution::Distribution;
use crate::analysis::mesh::closure::Closure;
use crate::analysis::mesh::deviation;
use crate::resident::{Attribute, Geometry, NO_DATA, Resident, Shape};
use crate::spatial::{Part, Search, Vertex, read_rows};
use octant_data::error::Result;
use octant_data::{Bounds, grouped};
use octant_gpu::{Buffer, Gpu, MISSING, NONE};

/// Pulling strays inwards changes no distance shorter than this, in the search's unit.
const SUSPECT_DISTANCE: f32 = 1e8;
/// Strays are pulled in to this multiple of a mesh's size. From that distance, the mesh is effectively a point.
const MESH_RANGE: f64 = 1e10;

/// The usual codes for a missing height, apart from those beyond `NO_DATA`.
const NO_DATA_HEIGHTS: [f64; 5] = [-9999.0, -32_767.0, -32_768.0, -99_999.0, -999_999.0];

/// The strays whose position is plainly a no-data code: a huge coordinate, a height such as -9999, or 0, 0, 0.
pub struct NoDataRows(pub Vec<u32>);

impl NoDataRows {
    pub async fn of(gpu: &Gpu, points: &Geometry) -> Result<Self> {
        let Some(bulk) = points.bulk else { return Ok(Self(Vec::new())) };
        let near = bulk.padded(1.0);
        let slabs = [0, 1, 2].map(|axis| (DVec3::AXES[axis], [near.min[axis], near.max[axis]]));
        let rows = gpu.read(&gpu.compact(choose::inside(gpu, points, &slabs, true)?).await?).await?;
        let huge = NO_DATA.max(1e6 * bulk.min.abs().max(bulk.max.abs()).max_element());
        let is_code = |position: DVec3| {
            let rounding = f64::from(f32::EPSILON) * (position - points.placement.translation).abs();
            let is_height_code = |code: &f64| (position.z - code).abs() <= rounding.z && *code < near.min.z;
            position.abs().max_element() > huge
                || position.abs().cmple(rounding).all()
                || NO_DATA_HEIGHTS.iter().any(is_height_code)
        };
        let positions = points.positions_at(gpu, &rows).await?;
        Ok(Self(rows.into_iter().zip(positions).filter(|(_, at)| is_code(*at)).map(|(row, _)| row).collect()))
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    /// The distribution of the other rows' values, which are in units of `unit`.
    pub async fn distribution(&self, gpu: &Gpu, values: &Buffer<f32>, unit: f64) -> Result<Distribution> {
        if self.0.is_empty() {
            return Distribution::of(gpu, values, unit).await;
        }
        let mut others = gpu.read(values).await?;
        self.0.iter().for_each(|&row| others[row as usize] = MISSING);
        Distribution::of(gpu, &gpu.upload(&others)?, unit).await
    }

    /// Fits the colour range of a scalar, stored in units of `unit`, to the `distribution` of the other rows.
    pub async fn fit_legend(&self, attribute: &Attribute, others: &Distribution, unit: f64) -> Result<()> {
        if !self.0.is_empty() && others.count() > 0 {
            let range = others.percentiles([1, 99]).await?.map(|value| (value / unit) as f32);
            attribute.legend_values[0].get_or_init(|| range.to_vec());
        }
        Ok(())
    }

    pub fn warning(&self) -> Option<String> {
        Self::warning_for(self.count())
    }

    pub fn warning_for(count: u64) -> Option<String> {
        match count {
            0 => None,
            1 => Some("1 point has a no-data code for a position; the summary leaves it out".into()),
            count => Some(format!(
                "{} points have a no-data code for a position; the summary leaves them out",
                grouped(count)
            )),
        }
    }
}

/// Converts a distance to the GPU's unit and precision. The result stays below `MISSING`.
fn stored(distance: f64, unit: f64) -> f32 {
    (distance / unit).clamp(-1e37, 1e37) as f32
}

/// Corrects the distances in lists of `k` neighbours, if either cloud reaches beyond the search's linear range.
pub async fn restore_lists(
    gpu: &Gpu,
    search: &Search,
    [query_points, among]: [&Geometry; 2],
    k: usize,
    lists: &mut NeighbourLists,
) -> Result<()> {
    let bounds = query_points.positions().bounds.union(among.positions().bounds);
    let farthest = (bounds.max - search.centre).max(search.centre - bounds.min).max_element();
    if farthest <= Search::LINEAR_RANGE * search.unit {
        return Ok(());
    }
    let mut reaches = gpu.read(&lists.reaches).await?;
    let mut first = 0;
    for (indices, distances) in lists.indices.iter().zip(&mut lists.distances) {
        let rows = first..first + indices.len() / k;
        let far_rows = rows.clone().filter(|&row| (SUSPECT_DISTANCE..MISSING).contains(&reaches[row]));
        let slots: Vec<u32> =
            far_rows.flat_map(|row| (row - first) * k..(row - first + 1) * k).map(|slot| slot as u32).collect();
        let named = read_rows(gpu, indices, &slots).await?;
        let (slots, named): (Vec<u32>, Vec<u32>) = slots.into_iter().zip(named).filter(|(_, row)| *row != NONE).unzip();
        if !slots.is_empty() {
            let own_rows: Vec<u32> = slots.iter().map(|slot| first as u32 + slot / k as u32).collect();
            let own = query_points.positions_at(gpu, &own_rows).await?;
            let others = among.positions_at(gpu, &named).await?;
            let mut values = gpu.read(distances).await?;
            for (pair, &slot) in slots.iter().enumerate() {
                let distance = stored(own[pair].distance(others[pair]), search.unit);
                values[slot as usize] = distance;
                reaches[own_rows[pair] as usize] = distance;
            }
            *distances = gpu.upload(&values)?;
        }
        first = rows.end;
    }
    lists.reaches = gpu.upload(&reaches)?;
    Ok(())
}

/// Each point's distance to the mesh `to`, its nearest triangle, and the distances' unit.
pub async fn measure_to_mesh(
    context: &Context<'_>,
    points: &Geometry,
    closure: Option<Closure>,
) -> Result<(Buffer<f32>, Buffer<u32>, f64)> {
    let gpu = context.gpu;
    let cloud = points.positions();
    let mesh = context.input("to").and_then(Resident::bounds).unwrap_or(cloud.bounds);
    let range = MESH_RANGE * mesh.size().max_element();
    let near = Bounds { min: mesh.min - range, max: mesh.max + range };
    if near.union(cloud.bounds) == near || near.union(points.bulk_bounds()) != near {
        return deviation::measure(context, points, closure).await;
    }

    let mut parts = Vec::new();
    let mut strays: Vec<(usize, DVec3)> = Vec::new();
    for (first, part) in Part::numbered(cloud.parts) {
        let mut vertices = gpu.read(&part.vertices).await?;
        for (row, vertex) in vertices.iter_mut().enumerate().filter(|(_, vertex)| vertex.line != Vertex::ABSENT) {
            let position = cloud.placement.transform_point3(vertex.position.as_dvec3());
            if !near.contains(position) {
                vertex.position = cloud.local(position.clamp(near.min, near.max)).as_vec3();
                strays.push((first + row, position));
            }
        }
        parts.push(Part::of(gpu.upload(&vertices)?));
    }
    let bounds = near.intersection(cloud.bounds);
    let drawn_in = Geometry { bounds, absent: cloud.absent, ..Geometry::new(Shape::cloud(), cloud.placement, parts) };
    let (distances, triangles, unit) = deviation::measure(context, &drawn_in, closure).await?;

    // The distances are converted to a larger unit, in case the strays' distances would overflow in the mesh's unit.
    let wider_unit = unit.max(cloud.scale().max_element());
    let mut values = gpu.read(&distances).await?;
    for value in values.iter_mut().filter(|value| **value != MISSING) {
        *value = stored(f64::from(*value) * unit, wider_unit);
    }
    for (row, position) in strays {
        values[row] = stored(position.distance(mesh.centre()), wider_unit).copysign(values[row]);
    }
    Ok((gpu.upload(&values)?, triangles, wider_unit))
}
