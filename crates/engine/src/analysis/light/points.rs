//! Turns a point cloud into surfels, and estimates any normals and areas that the cloud lacks.

use std::rc::Rc;

use glam::Vec3;

use super::surfel::{Surfel, array, colours};
use crate::analysis::cloud::{density::Density, normals::Normals};
use crate::analysis::{Analysis, Context, DynAnalysis};
use crate::resident::{Geometry, Resident};
use octant_data::error::{Error, Result, refuse};
use octant_data::settings::Settings;
use octant_data::{Array, Points, grouped};

/// An array with one component gives the same value for all three.
fn triple(array: &Array, row: usize) -> Vec3 {
    Vec3::from([0, 1, 2].map(|part| array.get(row, part.min(array.components - 1)) as f32))
}

async fn estimate(context: &Context<'_>, analysis: &DynAnalysis, points: &Rc<Geometry>, name: &str) -> Result<Array> {
    let inner = Context {
        inputs: vec![("points", Resident::Geometry(points.clone()))],
        settings: &Settings::new(),
        effort: 1.0,
        ..*context
    };
    let Resident::Geometry(found) = (analysis.run)(&inner).await?.result else {
        return Err(Error::other("it gave no points"));
    };
    let attribute = found.attribute(name).ok_or_else(|| Error::other(format!("it gave no {name}")))?;
    let mut values = Vec::new();
    for (column, part) in attribute.columns(context.gpu, context.job, &found.parts).await?.iter().zip(&found.parts) {
        values.extend(column.read(context.gpu, 0..part.vertices.len()).await?);
    }
    Ok(Array::new(name, if attribute.is_vector() { 3 } else { 1 }, values.into()))
}

/// Appends the surfels of a point cloud to `surfels`.
pub async fn add_surfels(
    context: &Context<'_>,
    geometry: &Rc<Geometry>,
    points: &Points,
    surfels: &mut Vec<Surfel>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let arrays = &points.attributes;
    // A table or a PLY file has a separate column for each component.
    let joined = |name: &str, others: [&str; 3]| {
        let spellings = [["_0", "_1", "_2"], ["_x", "_y", "_z"], ["_r", "_g", "_b"]]
            .map(|ends| ends.map(|end| format!("{name}{end}")));
        let parts = spellings
            .into_iter()
            .chain([others.map(String::from)])
            .find_map(|names| Some([array(arrays, &names[0])?, array(arrays, &names[1])?, array(arrays, &names[2])?]));
        let together = |parts: [&Array; 3]| {
            Array::new(
                name,
                3,
                (0..parts[0].len()).flat_map(|row| parts.map(|part| part.get(row, 0))).collect::<Vec<_>>().into(),
            )
        };
        array(arrays, name).cloned().or(parts.map(together))
    };
    let normals = match joined("normal", ["nx", "ny", "nz"])
        .filter(|normals| normals.components == 3 && (0..normals.len()).any(|row| normals.magnitude(row) > 0.0))
    {
        Some(normals) => normals,
        None => estimate(context, Normals::DYN, geometry, "normal").await?,
    };
    let areas = match array(arrays, "area") {
        Some(areas) => areas.clone(),
        None => capped(estimate(context, Density::DYN, geometry, "area").await?),
    };
    let albedos = joined("albedo", [""; 3]);
    let emissions = joined("emission", [""; 3]);
    let colours = colours(arrays);
    surfels.reserve(points.position.len());
    let mut left_out = 0;
    for (row, position) in points.position.iter().enumerate() {
        let (Some(normal), true) = (triple(&normals, row).try_normalize(), position.is_finite()) else {
            left_out += 1;
            continue;
        };
        let albedo =
            albedos.as_ref().map(|albedos| triple(albedos, row)).or(colours.as_ref().map(|colours| colours[row]));
        let area = areas.get(row, 0);
        let emission = emissions.as_ref().map_or(Vec3::ZERO, |emissions| triple(emissions, row));
        if !(0.0..f64::INFINITY).contains(&area) || !emission.is_finite() || emission.min_element() < 0.0 {
            refuse!("row {}: its area and its emission must be numbers of at least 0", row + 1);
        } else if albedo.is_some_and(|albedo| albedo.clamp(Vec3::ZERO, Vec3::ONE) != albedo || albedo.is_nan()) {
            refuse!("row {}: its albedo must be from 0 to 1", row + 1);
        }
        surfels.push(Surfel { position: *position, normal, area, albedo, emission, material: None, cuts: None });
    }
    warnings.extend(
        (left_out > 0).then(|| format!("{} points have no position or no normal, and are left out", grouped(left_out))),
    );
    Ok(())
}

/// Caps the estimated areas. An outlier's Voronoi cell is huge, and would become a large disc in mid-air.
fn capped(areas: Array) -> Array {
    let mut sizes: Vec<f64> = (0..areas.len()).map(|row| areas.get(row, 0)).filter(|area| area.is_finite()).collect();
    let high = sizes.len() * 95 / 100;
    let max = if sizes.is_empty() { 0.0 } else { 4.0 * *sizes.select_nth_unstable_by(high, f64::total_cmp).1 };
    Array::new("area", 1, (0..areas.len()).map(|row| areas.get(row, 0).min(max)).collect::<Vec<_>>().into())
}
