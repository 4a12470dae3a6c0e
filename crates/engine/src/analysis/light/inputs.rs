//! Places the inputs, and joins their surfels into one set. All meshes are sampled at one density.

use std::rc::Rc;

use glam::{DVec3, Vec3};

use super::faces::Faces;
use super::host_pacer::HostPacer;
use super::params::Params;
use super::surfel::{Surfel, SurfelSet};
use super::{points, sampling};
use crate::analysis::Context;
use crate::analysis::mesh::patches::MeshPatches;
use crate::resident::Geometry;
use octant_data::error::{At, Result, refuse};
use octant_data::{Bounds, Dataset};

/// A long triangle is a spike to a stray vertex if its area is under this fraction of the square of its longest edge.
const SPIKE_AREA: f64 = 1e-3;

pub struct SurfaceInput {
    pub name: &'static str,
    pub geometry: Rc<Geometry>,
    pub dataset: Rc<Dataset>,
}

/// The surfels of all the inputs. The fields that `Model` also has mean the same there.
pub struct JoinedInputs {
    pub surfels: Vec<Surfel>,
    pub names: Vec<String>,
    pub origins: Vec<(u32, Vec3)>,
    pub second: Option<(DVec3, f64)>,
    pub warnings: Vec<String>,
    /// Whether parts may lie far apart, so that the surfels must be searched for sites.
    pub may_have_sites: bool,
}

/// An input whose positions become `position * scale + shift`.
struct PlacedInput<'a> {
    scale: f64,
    shift: DVec3,
    /// The box around the input once it is placed.
    bounds: Bounds,
    /// The input's base and longest side, before it is placed.
    base_and_size: (DVec3, f64),
    faces: Option<Faces<'a>>,
    has_far_parts: bool,
}

pub fn default_samples(context: &Context) -> u32 {
    context.gpu.sized([6000, 40_000, 125_000])
}

/// The triangles to light, or `None` for all. A spike would take most of the samples, and link the sites.
fn lit_triangles(patches: &MeshPatches) -> Option<Vec<usize>> {
    let is_spike = |[a, b, c]: &[DVec3; 3]| {
        let longest = a.distance_squared(*b).max(b.distance_squared(*c)).max(c.distance_squared(*a));
        (b - a).cross(c - a).length() / 2.0 < SPIKE_AREA * longest
    };
    let mut numbers = Vec::new();
    for patch in &patches.0 {
        let triangles = patch.group.numbers.iter().zip(&patch.triangles);
        let lit = triangles.filter(|(_, corners)| !patch.group.is_long || !is_spike(corners));
        numbers.extend(lit.map(|(number, _)| *number as usize));
    }
    numbers.sort_unstable();
    (!patches.0.is_empty()).then_some(numbers)
}

impl<'a> PlacedInput<'a> {
    async fn new(context: &Context<'_>, input: &'a SurfaceInput, up: DVec3, params: &Params) -> Result<Self> {
        let SurfaceInput { name, geometry, dataset } = input;
        let Some(bounds) = geometry.bounds else { refuse!("{name}: there are no points") };
        let base = bounds.centre() - up * bounds.size() / 2.0;
        let size = bounds.size().max_element();
        let mut shift = DVec3::ZERO;
        let mut scale = 1.0;
        if *name == "second" {
            scale = params.second_size.filter(|_| size > 0.0).map_or(1.0, |wanted| wanted / size);
            shift = params.second_at.unwrap_or(base) - base * scale;
        }
        let mut has_far_parts = geometry.patch_rounding.is_some() || geometry.bulk.is_some();
        let faces = match &**dataset {
            Dataset::Mesh(mesh) if geometry.parts.is_empty() => Some(Faces::of(mesh)),
            Dataset::Mesh(mesh) => {
                let patches = MeshPatches::of(context, name).await?;
                has_far_parts |= !patches.0.is_empty();
                Some(lit_triangles(&patches).map_or_else(|| Faces::of(mesh), |numbers| Faces::among(mesh, numbers)))
            }
            _ => None,
        };
        let bounds = Bounds { min: bounds.min * scale + shift, max: bounds.max * scale + shift };
        Ok(Self { scale, shift, bounds, base_and_size: (base, size), faces, has_far_parts })
    }

    /// Moves the input's surfels into place. Its materials are numbered from `first_material`.
    fn place(&self, surfels: &mut [Surfel], first_material: u32) {
        if self.scale == 1.0 && self.shift == DVec3::ZERO && first_material == 0 {
            return;
        }
        for surfel in surfels {
            surfel.position = surfel.position * self.scale + self.shift;
            surfel.area *= self.scale * self.scale;
            surfel.material = surfel.material.map(|material| material + first_material);
            surfel.cuts = surfel.cuts.map(|cuts| cuts.map(|cut| cut / self.scale as f32));
        }
    }
}

impl JoinedInputs {
    pub async fn new(context: &Context<'_>, inputs: &[SurfaceInput], params: &Params) -> Result<Self> {
        let mut pacer = HostPacer::new(context.gpu, context.job);
        let up = inputs[0].geometry.presentation.up();
        let mut placed = Vec::new();
        for input in inputs {
            let own = PlacedInput::new(context, input, up, params).await?;
            pacer.handled(own.faces.as_ref().map_or(0, |faces| faces.numbers.len())).await?;
            placed.push(own);
        }
        let area: f64 = placed.iter().filter_map(|own| Some(own.faces.as_ref()?.area * own.scale * own.scale)).sum();
        let samples = params.samples.unwrap_or(default_samples(context));
        let sample_area = area / f64::from(samples);

        let mut set = SurfelSet::default();
        // Rounding adds a few samples. The limit keeps a count that will be refused from failing here first.
        let expected = if area > 0.0 { (samples as usize).min(1 << 21) } else { 0 };
        set.surfels.reserve(expected + expected / 16);
        let mut names = Vec::new();
        let mut first_origins = 0;
        let mut warnings = Vec::new();
        for (index, (input, own)) in inputs.iter().zip(&placed).enumerate() {
            let first = set.surfels.len();
            if let Some(faces) = &own.faces {
                sampling::sample(faces, sample_area / own.scale / own.scale, &mut set, &mut pacer).await?;
            } else if let Some(cloud) = input.dataset.points() {
                points::add_surfels(context, &input.geometry, cloud, &mut set.surfels, &mut warnings)
                    .await
                    .at(input.name)?;
            }
            own.place(&mut set.surfels[first..], names.len() as u32);
            let materials = own.faces.iter().flat_map(|faces| &faces.mesh.materials);
            names.extend(materials.map(|material| material.name.clone()));
            if index == 0 {
                first_origins = set.origins.len();
                if params.flip {
                    set.surfels.iter_mut().for_each(|surfel| surfel.normal = -surfel.normal);
                }
            }
            pacer.handled(set.surfels.len() - first).await?;
        }
        let SurfelSet { surfels, mut origins } = set;
        origins.truncate(first_origins);
        let second = inputs.iter().position(|input| input.name == "second").map(|index| placed[index].base_and_size);
        let is_apart = |own: &PlacedInput| own.bounds.intersection(placed[0].bounds).is_none();
        let may_have_sites = placed.iter().any(|own| own.has_far_parts || is_apart(own));
        Ok(Self { surfels, names, origins, second, warnings, may_have_sites })
    }
}
