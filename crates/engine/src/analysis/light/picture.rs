//! Tone mapping from radiosity to colours, and the result as it is drawn and saved.

use std::rc::Rc;

use glam::{Vec3, Vec4};

use super::bounces::LightSolution;
use super::model::Model;
use super::params::{LightComponent, Params, Tone, linear};
use crate::resident::{Attribute, Column, Deferred, Geometry, Meaning};
use octant_data::error::{Result, refuse};
use octant_data::{Array, Dataset};
use octant_gpu::Gpu;

/// Automatic exposure brings the 90th percentile of the brightness to this level, before highlights are compressed.
const BRIGHT: f32 = 0.5;
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

pub struct Picture {
    pub model: Rc<Model>,
    pub solution: Rc<LightSolution>,
    shown: LightComponent,
    /// The exposed radiosity at which each byte value from 1 to 255 begins. Searching it is faster than the tone curve.
    thresholds: Vec<f32>,
    /// The exposure: the factor from radiosity to linear screen values, in which white is 1.
    pub gain: f32,
}

fn triples(name: &str, colours: impl Iterator<Item = Vec3>) -> Array {
    Array::new(name, 3, colours.flat_map(|colour| colour.to_array()).collect::<Vec<_>>().into())
}

impl Picture {
    pub fn new(model: Rc<Model>, solution: Rc<LightSolution>, params: &Params) -> Self {
        let rows = || (0..model.surfels.len()).step_by((model.surfels.len() / 20_000) | 1);
        // The last bounce has its own exposure, because it would otherwise be too faint to see.
        let exposed_for = |row: usize| {
            if params.show == LightComponent::Last {
                solution.albedos[row] * solution.last[row]
            } else {
                solution.radiosity(row)
            }
        };
        let lit = rows().filter(|row| solution.emissions[*row] == Vec3::ZERO).map(|row| exposed_for(row).max_element());
        let mut levels: Vec<f32> = lit.filter(|level| *level > 0.0).collect();
        if levels.is_empty() {
            levels = rows().map(|row| solution.radiosity(row).max_element()).collect();
        }
        let rank = levels.len() * 9 / 10;
        let bright = *levels.select_nth_unstable_by(rank, f32::total_cmp).1;
        let gain = BRIGHT / bright.max(1e-30) * params.exposure.exp2() as f32;
        let threshold = |byte: u8| {
            let on_screen = linear(Vec3::splat((f32::from(byte) - 0.5) / 255.0)).x;
            // The soft tone curve is 1 - exp(-1.25 x).
            if params.tone == Tone::Soft { -(-on_screen).ln_1p() / 1.25 } else { on_screen }
        };
        Self { model, solution, shown: params.show, thresholds: (1..=255).map(threshold).collect(), gain }
    }

    fn rows(&self) -> std::ops::Range<usize> {
        0..self.model.surfels.len()
    }

    fn radiosity_shown(&self, row: usize) -> Vec3 {
        let LightSolution { albedos, emissions, total, direct, last, .. } = &*self.solution;
        match self.shown {
            LightComponent::All | LightComponent::Irradiance => self.solution.radiosity(row),
            LightComponent::Direct => emissions[row] + albedos[row] * direct[row],
            LightComponent::Indirect => albedos[row] * (total[row] - direct[row]),
            LightComponent::Last => albedos[row] * last[row],
        }
    }

    fn bytes(&self, radiosity: Vec3) -> [u8; 3] {
        let byte = |exposed: f32| self.thresholds.partition_point(|threshold| *threshold <= exposed) as u8;
        (radiosity * self.gain).to_array().map(byte)
    }

    fn colour_arrays(&self, radiosities: impl Iterator<Item = Vec3>) -> impl Iterator<Item = Array> {
        let bytes: Vec<[u8; 3]> = radiosities.map(|radiosity| self.bytes(radiosity)).collect();
        ["red", "green", "blue"]
            .into_iter()
            .enumerate()
            .map(move |(part, name)| Array::new(name, 1, bytes.iter().map(|own| own[part]).collect::<Vec<_>>().into()))
    }

    pub fn geometry(self: &Rc<Self>, gpu: &Gpu) -> Result<Geometry> {
        let packed = |row: usize| {
            let [red, green, blue] = self.bytes(self.radiosity_shown(row));
            u32::from_le_bytes([red, green, blue, 0]) as f32
        };
        let geometry = self.model.geometry().coloured(gpu, "colour", Meaning::Colour, packed)?;
        let mut geometry =
            geometry.coloured(gpu, "illuminance", Meaning::Scalar, |row| self.solution.total[row].dot(LUMINANCE))?;
        for (name, is_radiosity) in [("irradiance", false), ("radiosity", true)] {
            let colours = self
                .rows()
                .map(|row| if is_radiosity { self.solution.radiosity(row) } else { self.solution.total[row] });
            let values =
                gpu.upload(&colours.map(|colour| colour.extend(colour.length())).collect::<Vec<Vec4>>())?.cast();
            geometry.attributes.push(Attribute::stored(
                name,
                Meaning::Vector,
                vec![Column { values, stride: 4, base: 0.0, scale: 1.0 }],
            ));
        }
        let source = Deferred::new(self.clone(), |picture| Box::pin(async { Ok(picture.points()) }));
        Ok(Geometry {
            source: Some(Rc::new(source)),
            main_attribute: Some(usize::from(self.shown == LightComponent::Irradiance)),
            ..geometry
        })
    }

    fn points(&self) -> Dataset {
        let mut points = self.model.points(|_| true);
        let solution = &self.solution;
        points.attributes.extend(self.colour_arrays(self.rows().map(|row| self.radiosity_shown(row))));
        points.attributes.extend([
            triples("albedo", self.rows().map(|row| solution.albedos[row])),
            triples("emission", self.rows().map(|row| solution.emissions[row])),
            triples("irradiance", self.rows().map(|row| solution.total[row])),
            triples("radiosity", self.rows().map(|row| solution.radiosity(row))),
        ]);
        Dataset::Points(points)
    }

    /// Bakes the light into the mesh's vertices. A vertex takes a mean of the samples on its triangles, weighted by
    /// nearness. A vertex with no samples takes its neighbours' values.
    pub fn baked(&self) -> Result<Dataset> {
        let Dataset::Mesh(mesh) = &*self.model.datasets[0] else { refuse!("the surface is no mesh") };
        let mut sums = vec![(Vec4::ZERO, Vec3::ZERO); mesh.points.position.len()];
        for (row, (triangle, weights)) in self.model.origins.iter().enumerate() {
            for (corner, weight) in mesh.triangles[*triangle as usize].into_iter().zip(weights.powf(4.0).to_array()) {
                let sum = &mut sums[corner as usize];
                *sum =
                    (sum.0 + weight * self.radiosity_shown(row).extend(1.0), sum.1 + weight * self.solution.total[row]);
            }
        }
        let mean = |(radiosity, irradiance): (Vec4, Vec3)| {
            (radiosity.w > 0.0).then(|| (radiosity / radiosity.w, irradiance / radiosity.w))
        };
        let mut known: Vec<_> = sums.iter().copied().map(mean).collect();
        let mut open = mesh.triangles.clone();
        let mut has_spread = true;
        while has_spread {
            open.retain(|corners| corners.iter().any(|corner| known[*corner as usize].is_none()));
            for corners in open.iter().map(|corners| corners.map(|corner| corner as usize)) {
                for (radiosity, irradiance) in corners.into_iter().filter_map(|corner| known[corner]) {
                    corners
                        .into_iter()
                        .for_each(|corner| sums[corner] = (sums[corner].0 + radiosity, sums[corner].1 + irradiance));
                }
            }
            has_spread = false;
            for corner in open.as_flattened().iter().map(|corner| *corner as usize) {
                has_spread |= known[corner].is_none() && sums[corner].0.w > 0.0;
                known[corner] = known[corner].or(mean(sums[corner]));
            }
        }
        let mut baked = mesh.clone();
        let found = || known.iter().map(|own| own.unwrap_or_default());
        let is_replaced = |array: &Array| ["red", "green", "blue", "irradiance"].contains(&array.name.as_str());
        baked.points.attributes.retain(|array| !is_replaced(array));
        baked.per_triangle.retain(|array| !is_replaced(array) && array.name != "material");
        baked.materials.clear();
        baked.points.attributes.extend(self.colour_arrays(found().map(|own| own.0.truncate())));
        baked.points.attributes.push(triples("irradiance", found().map(|own| own.1)));
        Ok(Dataset::Mesh(baked))
    }
}
