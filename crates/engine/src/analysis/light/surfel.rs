//! Surfels (Pfister et al., 2000): the oriented, coloured surface samples that points and meshes both become.

use glam::{DVec3, Vec3};

use super::params::linear;
use octant_data::Array;

#[derive(Clone, Copy)]
pub struct Surfel {
    pub position: DVec3,
    pub normal: Vec3,
    pub area: f64,
    /// The albedo, or `None` for the default colour.
    pub albedo: Option<Vec3>,
    pub emission: Vec3,
    pub material: Option<u32>,
    /// The lines along which a mesh's borders clip the disc. None if the cuts are to be estimated.
    pub cuts: Option<[Vec3; 2]>,
}

#[derive(Default)]
pub struct SurfelSet {
    pub surfels: Vec<Surfel>,
    /// For each surfel of a mesh: its triangle, and the weights of the triangle's corners.
    pub origins: Vec<(u32, Vec3)>,
}

/// What every run needs to know of the surfels, wherever the lamps are.
pub struct SurfelSummary {
    pub glows: bool,
    /// Each surfel's fraction of the area that emits light.
    pub importances: Vec<f32>,
    /// The albedo of each material, up to the last material that a surfel has.
    pub material_albedos: Vec<Option<Vec3>>,
}

impl SurfelSummary {
    pub fn of(surfels: &[Surfel]) -> Self {
        let mut emitters = Vec::new();
        let mut material_albedos = Vec::new();
        for (row, surfel) in surfels.iter().enumerate() {
            if surfel.emission != Vec3::ZERO {
                emitters.push((row, surfel.area));
            }
            if let Some((material, albedo)) = surfel.material.zip(surfel.albedo) {
                material_albedos.resize(material_albedos.len().max(material as usize + 1), None);
                material_albedos[material as usize] = Some(albedo);
            }
        }
        let emitting_area = emitters.iter().map(|(_, area)| area).sum::<f64>().max(f64::MIN_POSITIVE);
        let mut importances = vec![0.0; surfels.len()];
        emitters.iter().for_each(|(row, area)| importances[*row] = (area / emitting_area) as f32);
        Self { glows: !emitters.is_empty(), importances, material_albedos }
    }
}

pub fn array<'a>(arrays: &'a [Array], name: &str) -> Option<&'a Array> {
    arrays.iter().rfind(|array| array.name.eq_ignore_ascii_case(name) && !array.values.is_text())
}

/// The linear colours in the arrays red, green and blue. None if there are no such arrays or every colour is black,
/// which is what a scan without colour often stores.
pub fn colours(arrays: &[Array]) -> Option<Vec<Vec3>> {
    let [red, green, blue] = [array(arrays, "red")?, array(arrays, "green")?, array(arrays, "blue")?];
    let stored: Vec<Vec3> =
        (0..red.len()).map(|row| Vec3::from([red, green, blue].map(|part| part.get(row, 0) as f32))).collect();
    let max = stored.iter().fold(0.0, |max: f32, colour| max.max(colour.max_element()));
    let full = [1.0, 255.0].into_iter().find(|full| max <= *full).unwrap_or(65_535.0);
    (max > 0.0).then(|| stored.into_iter().map(|colour| linear(colour / full)).collect())
}
