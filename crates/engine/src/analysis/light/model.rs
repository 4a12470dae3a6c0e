//! The model that is lit: the discs of all the inputs, in an f32 frame for each site. It does not depend on the lamps,
//! and is cached on the first input.

use std::f64::consts::PI;
use std::rc::Rc;

use glam::{DAffine3, DVec3, Vec3};

use super::discs::shape_discs;
use super::inputs::{JoinedInputs, SurfaceInput};
use super::params::Params;
use super::sites;
use super::surfel::{Surfel, SurfelSummary};
use crate::analysis::Context;
use crate::resident::{Disc, Discs, Geometry, Intermediates, Presentation, Resident, Shape};
use crate::spatial::{Part, Vertex, part_capacity};
use octant_data::error::{Result, refuse};
use octant_data::{Array, Bounds, Dataset, Kind, Points, grouped, power_of_two_near};
use octant_gpu::Gpu;

/// Coordinates are limited to this many model units, so that the fourth power of a distance stays within f32.
const MAX_COORDINATE: f64 = 1e8;

pub struct Model {
    pub surfels: Vec<Surfel>,
    pub summary: SurfelSummary,
    /// The names of the materials.
    pub names: Vec<String>,
    /// The triangle and barycentric weights of each surfel of the first input.
    pub origins: Vec<(u32, Vec3)>,
    pub datasets: Vec<Rc<Dataset>>,
    /// The box around the main site, which `centre` and `unit` are fitted to.
    pub bounds: Bounds,
    /// The box around all the discs.
    pub extent: Bounds,
    /// The sites, the main site first, if the model has parts that lie far apart.
    pub sites: Vec<Site>,
    /// The second input's base and longest side, before it is moved or scaled.
    pub second: Option<(DVec3, f64)>,
    /// A position is `centre + unit * coordinates`.
    pub centre: DVec3,
    pub unit: f64,
    pub presentation: Presentation,
    pub part: Part,
    pub discs: Discs,
    pub warnings: Vec<String>,
}

/// Whether most of the surface faces its own centre.
fn is_room(surfels: &[Surfel], middle: DVec3) -> bool {
    let outwards = surfels
        .iter()
        .map(|surfel| surfel.area * (surfel.position - middle).normalize_or_zero().dot(surfel.normal.as_dvec3()));
    outwards.sum::<f64>() < -0.25 * surfels.iter().map(|surfel| surfel.area).sum::<f64>()
}

impl Model {
    /// The model is cached on the first input.
    pub async fn of(context: &Context<'_>, params: &Params) -> Result<(Rc<Self>, Intermediates)> {
        let mut inputs = Vec::new();
        for (name, input) in &context.inputs {
            let Resident::Geometry(geometry) = input else { refuse!("{name}: expected points or a mesh") };
            let dataset = geometry.fetched(context.gpu, context.job).await?;
            inputs.push(SurfaceInput { name, geometry: geometry.clone(), dataset });
        }
        let Some(intermediates) = inputs.first().map(|first| first.geometry.cache.intermediates.clone()) else {
            refuse!("surface: there is none")
        };
        // The model holds the datasets, so no other datasets can reuse the addresses in the key.
        let addresses: Vec<_> = inputs.iter().map(|input| Rc::as_ptr(&input.dataset)).collect();
        let key = (addresses, params.samples, params.flip, params.second_at, params.second_size);
        Ok((intermediates.keyed(key, Self::new(context, &inputs, params)).await?, intermediates))
    }

    async fn new(context: &Context<'_>, inputs: &[SurfaceInput], params: &Params) -> Result<Self> {
        let presentation =
            Presentation { y_up: inputs[0].geometry.presentation.y_up, ..Presentation::of(Kind::Points) };
        let JoinedInputs { surfels, names, origins, second, warnings, may_have_sites } =
            JoinedInputs::new(context, inputs, params).await?;
        let max = (context.gpu.capacity::<Disc>() / 8 * 7).min(part_capacity(context.gpu));
        if surfels.len() > max {
            refuse!(
                "there are {} points, and this GPU lights {}; thin them first",
                grouped(surfels.len() as u64),
                grouped(max as u64)
            );
        }
        let mut sites = Vec::new();
        for rows in if may_have_sites { sites::find(&surfels) } else { Vec::new() } {
            let own = rows.iter().map(|row| surfels[*row as usize]).collect();
            let origins = rows.iter().filter_map(|row| origins.get(*row as usize)).copied().collect();
            let model = Self { names: names.clone(), origins, ..Self::of_one_site(context, own, &presentation).await? };
            sites.push(Site { rows, model: Rc::new(model), intermediates: Intermediates::default() });
        }
        let model = match sites.is_empty() {
            true => Self::of_one_site(context, surfels, &presentation).await?,
            false => Self::of_sites(context, surfels, sites).await?,
        };
        let datasets = inputs.iter().map(|input| input.dataset.clone()).collect();
        Ok(Self { names, origins, datasets, second, warnings, ..model })
    }

    /// Builds a model of the discs in a frame that is fitted to them. The fields that describe the inputs are not
    /// filled in yet.
    async fn of_one_site(context: &Context<'_>, surfels: Vec<Surfel>, presentation: &Presentation) -> Result<Self> {
        let Some(bounds) = Bounds::around(surfels.iter().map(|surfel| surfel.position)) else {
            refuse!("surface: it has no area")
        };
        let widest = surfels.iter().fold(0.0, |max: f64, surfel| max.max(surfel.area));
        let centre = bounds.centre();
        let unit = power_of_two_near(bounds.size().max_element().max((widest / PI).sqrt()));
        let presentation = Presentation { is_room: is_room(&surfels, centre), ..presentation.clone() };
        let (part, discs) = shape_discs(context, &surfels, centre, unit).await?;
        Ok(Self {
            summary: SurfelSummary::of(&surfels),
            surfels,
            names: Vec::new(),
            origins: Vec::new(),
            datasets: Vec::new(),
            bounds,
            extent: bounds,
            sites: Vec::new(),
            second: None,
            centre,
            unit,
            presentation,
            part,
            discs,
            warnings: Vec::new(),
        })
    }

    /// All the discs in the frame of the main site.
    async fn of_sites(context: &Context<'_>, surfels: Vec<Surfel>, sites: Vec<Site>) -> Result<Self> {
        let gpu = context.gpu;
        let (discs, neighbours) = joined_discs(gpu, &sites).await?;
        let main = sites[0].model.clone();
        Ok(Self {
            summary: SurfelSummary::of(&surfels),
            surfels,
            names: Vec::new(),
            origins: Vec::new(),
            datasets: Vec::new(),
            bounds: main.bounds,
            extent: sites.iter().map(|site| site.model.bounds).fold(main.bounds, Bounds::union),
            sites,
            second: None,
            centre: main.centre,
            unit: main.unit,
            presentation: main.presentation.clone(),
            part: Part::of(gpu.upload(&discs.iter().map(|disc| Vertex::at(disc.position)).collect::<Vec<_>>())?),
            discs: Discs { discs: gpu.upload(&discs)?, neighbours: gpu.upload(&neighbours)? },
            warnings: Vec::new(),
        })
    }

    /// The main site and any other sites that are more than strays. A model without sites is its own main site.
    pub fn large_sites(&self) -> Vec<&Self> {
        let large = self.sites.iter().filter(|site| site.rows.len() > sites::MAX_STRAYS).map(|site| &*site.model);
        if self.sites.is_empty() { vec![self] } else { large.collect() }
    }

    /// Whether the discs outside the main site are so few (5% at most) that the tree and the view are fitted to the
    /// main site alone.
    pub fn has_only_strays(&self) -> bool {
        self.sites.first().is_some_and(|main| 20 * main.rows.len() >= 19 * self.surfels.len())
    }

    pub fn up(&self) -> DVec3 {
        self.presentation.up()
    }

    pub fn size(&self) -> f64 {
        self.bounds.size().length().max(self.unit / 2.0)
    }

    pub fn local(&self, position: DVec3) -> Vec3 {
        let local = (position - self.centre) / self.unit;
        (local / (local.abs().max_element() / MAX_COORDINATE).max(1.0)).as_vec3()
    }

    /// The discs as geometry, with no attributes yet.
    pub fn geometry(&self) -> Geometry {
        let placement = DAffine3::from_translation(self.centre) * DAffine3::from_scale(DVec3::splat(self.unit));
        let shape = Shape::Cloud { discs: Some(self.discs.clone()) };
        let plain = Geometry::new(shape, placement, vec![self.part.clone()]);
        let bulk = self.has_only_strays().then_some(self.bounds);
        // Later steps then read the positions of far sites in f64.
        let patch_rounding = self.sites.first().map(|_| f64::from(f32::EPSILON) * self.extent.size().max_element());
        Geometry { presentation: self.presentation.clone(), bounds: Some(self.extent), bulk, patch_rounding, ..plain }
    }

    /// The chosen surfels as points, with their normals and areas.
    pub fn points(&self, is_chosen: impl Fn(usize) -> bool) -> Points {
        let chosen = || self.surfels.iter().enumerate().filter(|(row, _)| is_chosen(*row)).map(|(_, surfel)| surfel);
        let normals =
            Array::new("normal", 3, chosen().flat_map(|surfel| surfel.normal.to_array()).collect::<Vec<_>>().into());
        let attributes =
            vec![normals, Array::new("area", 1, chosen().map(|surfel| surfel.area).collect::<Vec<_>>().into())];
        Points {
            attributes,
            is_y_up_by_convention: self.presentation.y_up,
            ..Points::new(chosen().map(|surfel| surfel.position).collect())
        }
    }
}

pub struct Site {
    /// The rows of the site's discs in the whole model, in ascending order.
    pub rows: Vec<u32>,
    pub model: Rc<Model>,
    /// The cache of the site's visibility map and light.
    pub intermediates: Intermediates,
}

/// The discs of all the sites in the frame of the first, where they are drawn.
pub async fn joined_discs(gpu: &Gpu, sites: &[Site]) -> Result<(Vec<Disc>, Vec<u32>)> {
    let main = &sites[0].model;
    let count: usize = sites.iter().map(|site| site.rows.len()).sum();
    let mut discs = vec![Disc::default(); count];
    let mut neighbours = vec![0; Discs::NEIGHBOURS * count];
    for Site { rows, model, .. } in sites {
        let scale = (model.unit / main.unit).clamp(1e-12, 1e12) as f32;
        let own_discs = gpu.read(&model.discs.discs).await?;
        let own_neighbours = gpu.read(&model.discs.neighbours).await?;
        for (own, (&row, disc)) in rows.iter().zip(own_discs).enumerate() {
            discs[row as usize] = Disc {
                position: main.local(model.surfels[own].position),
                radius: disc.radius * scale,
                area: disc.area * scale * scale,
                cut: disc.cut / scale,
                second_cut: disc.second_cut / scale,
                ..disc
            };
            for rank in 0..Discs::NEIGHBOURS {
                let neighbour = own_neighbours[Discs::NEIGHBOURS * own + rank];
                neighbours[Discs::NEIGHBOURS * row as usize + rank] = rows[neighbour as usize];
            }
        }
    }
    Ok((discs, neighbours))
}
