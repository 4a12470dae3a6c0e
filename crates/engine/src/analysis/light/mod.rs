//! Diffuse global illumination of point models, by hierarchical radiosity (Hanrahan, Salzman and Aupperle, 1991) over
//! an octree of discs. The visibility map between the octree's nodes follows the idea of Goradia, Kanakanti, Chandran
//! and Datta (2007).
//!
//! The inputs become a `model` of discs. These discs and the `lights` go into a `tree`. A dual traversal of the
//! tree gives the visibility `map`, the `bounces` gather light over the map's links, and `picture` turns the light into
//! colours. Each stage is cached, and is computed again only when something that it depends on has changed.

mod bounces;
mod clusters;
mod discs;
mod editing;
mod faces;
mod host_pacer;
mod inputs;
mod lights;
mod map;
mod model;
mod params;
mod picture;
mod points;
mod reference;
mod sampling;
mod shared;
mod sites;
mod surfel;
#[cfg(test)]
mod tests;
mod tree;
pub mod visibility;

use std::rc::Rc;

use glam::{DVec3, Vec3};
use serde_json::json;

use self::bounces::LightSolution;
use self::editing::LampEditor;
use self::lights::Lights;
use self::model::Model;
use self::params::{MaterialColour, Params, named_colour, srgb};
use self::picture::Picture;
use self::reference::light::Evidence;
use self::shared::{CachedMap, INPUTS, SURFACE_PRESENTER, automatic, backdrops, visibility_map};
use self::surfel::Surfel;
use super::{
    Analysis, Context, Fact, Illustration, Info, Outcome, Output, Presenter, Verdict, VerifyInput, ViewAdditions,
};
use crate::render::colour;
use crate::resident::{Deferred, Geometry, Intermediates, Presentation};
use octant_data::error::{At, Result, unknown};
use octant_data::settings::{Spec, object};
use octant_data::{Array, Dataset, Kind, Points};
use octant_gpu::Gpu;

const BAKED: Output = Output {
    name: "baked",
    title: "Baked mesh",
    help: "The first input, if it is a mesh, with the light as its vertices' colours.",
};
/// The lowest effort of a draft, while a control is dragged.
const MIN_EFFORT: f64 = 0.12;
/// Verify checks bounces one by one until it has this many irradiance values, and checks the remaining bounces as a
/// sum.
const CHECKED_IRRADIANCES: usize = 4_000_000;
const MAX_CHECKED_BOUNCES: usize = 24;
const MAX_CHECKED_SITES: usize = 4;

pub struct Light;

impl Analysis for Light {
    type Params = Params;
    type Evidence = Evidence;

    const INFO: Info = Info {
        name: "light",
        title: "Light",
        help: "Diffuse light with all its bounces: soft shadows, and colours that bleed.",
        inputs: INPUTS,
        outputs: &[BAKED],
        has_draft: true,
        ..Info::DEFAULT
    };

    const PRESENTER: Presenter = Presenter { max_points: Some([3000, 25_000, 125_000]), ..SURFACE_PRESENTER };

    fn specs() -> Vec<Spec> {
        Params::of_light()
    }

    fn work(params: &Params) -> f64 {
        params.work()
    }

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, Evidence)> {
        illuminate(context, params).await
    }

    fn verify(input: &VerifyInput, params: Params, evidence: Evidence) -> Result<Verdict> {
        reference::light::verify(input, params, evidence)
    }
}

/// The colour of each material, as the file has it.
fn material_colours(model: &Model) -> Vec<MaterialColour> {
    let colour = |(material, name): (usize, &String)| {
        let albedo = model.summary.material_albedos.get(material).copied().flatten();
        MaterialColour { name: name.clone(), colour: albedo.map(|albedo| colour::hex(srgb(albedo))) }
    };
    model.names.iter().enumerate().map(colour).collect()
}

/// The albedo and the emission of every disc.
fn colours(model: &Model, lights: &Lights, params: &Params) -> Result<[Vec<Vec3>; 2]> {
    let own = material_colours(model);
    let mut painted = vec![None; model.names.len()];
    for paint in params.materials.iter().flatten().filter(|paint| !own.contains(paint)) {
        if !model.names.contains(&paint.name) {
            return Err(unknown("material", &paint.name, model.names.iter().map(String::as_str))).at("materials");
        }
        painted
            .iter_mut()
            .zip(&model.names)
            .filter(|(_, name)| **name == paint.name)
            .for_each(|(colour, _)| *colour = paint.colour.as_deref().map(named_colour));
    }
    let plain = named_colour(&params.albedo);
    let albedo = |surfel: &Surfel| {
        surfel
            .material
            .and_then(|material| painted[material as usize])
            .or(surfel.albedo)
            .unwrap_or(plain)
            .clamp(Vec3::ZERO, Vec3::ONE)
    };
    let emissions: Vec<Vec3> = model
        .surfels
        .iter()
        .map(|surfel| surfel.emission * params.glow as f32)
        .chain(lights.emissions(model, params))
        .collect();
    let albedos = model.surfels.iter().map(albedo).chain(std::iter::repeat(Vec3::ZERO)).take(emissions.len()).collect();
    Ok([albedos, emissions])
}

/// The light on a model, or on one site of a model.
struct LitSite {
    model: Rc<Model>,
    cached: Rc<CachedMap>,
    solution: Rc<LightSolution>,
}

impl LitSite {
    async fn solve(
        context: &Context<'_>,
        model: &Rc<Model>,
        intermediates: &Intermediates,
        lights: &Lights,
        params: &Params,
    ) -> Result<Self> {
        let Context { gpu, job, .. } = *context;
        let quality = (params.quality * context.effort.max(MIN_EFFORT)).max(0.1);
        let cached = visibility_map(context, model, intermediates, lights, params, quality).await?;
        let key = (
            Rc::as_ptr(&cached),
            Params { show: params::LightComponent::All, exposure: 0.0, tone: params::Tone::Soft, ..params.clone() },
        );
        let solve = async {
            let [albedos, emissions] = colours(model, lights, params)?;
            let solution = LightSolution::find(gpu, job, &cached.map, albedos, emissions, params.bounces).await?;
            Ok((Rc::new(solution), cached.clone()))
        };
        let solution = intermediates.keyed(key, solve).await?.0.clone();
        Ok(Self { model: model.clone(), cached, solution })
    }
}

async fn illuminate(context: &Context<'_>, mut params: Params) -> Result<(Outcome, Evidence)> {
    let gpu = context.gpu;
    let (model, intermediates) = Model::of(context, &params).await?;
    let glows = model.summary.glows;
    let (default_lamps, default_sky) = if glows { (Vec::new(), 0.0) } else { lights::defaults(&model) };
    let default_sky = if params.lamps.as_ref().is_some_and(|lamps| !lamps.is_empty()) { 0.0 } else { default_sky };
    let mut automatic = automatic(context, &model);
    automatic.extend(object(json!({
        "lamps": default_lamps, "sky": default_sky, "materials": material_colours(&model),
        "$glows": glows, "$has_materials": !model.names.is_empty(),
    })));
    params.lamps.get_or_insert(default_lamps);
    params.sky.get_or_insert(default_sky);

    let lights = Lights::new(&model, &params)?;
    let mut lit_sites = Vec::new();
    if model.sites.is_empty() {
        lit_sites.push(LitSite::solve(context, &model, &intermediates, &lights, &params).await?);
    }
    for site in &model.sites {
        lit_sites.push(LitSite::solve(context, &site.model, &site.intermediates, &lights, &params).await?);
    }
    let solution = match &lit_sites[..] {
        [only] => only.solution.clone(),
        all => {
            Rc::new(LightSolution::joined(&model.sites, &all.iter().map(|site| &*site.solution).collect::<Vec<_>>()))
        }
    };
    let links: usize = lit_sites.iter().map(|site| site.cached.map.links()).sum();
    let map_seconds: f64 = lit_sites.iter().map(|site| site.cached.seconds).sum();
    lit_sites.truncate(model.large_sites().len().min(MAX_CHECKED_SITES));
    let picture = Rc::new(Picture::new(model.clone(), solution.clone(), &params));
    let evidence = Evidence { bounces: solution.bounces, has_converged: solution.has_converged, up: model.up() };

    let mut warnings = model.warnings.clone();
    if solution.total.iter().all(|light| *light == Vec3::ZERO) {
        warnings.push("no light reaches any point; add, brighten or move a lamp, or try `flip`".into());
    } else if params.show == params::LightComponent::Indirect && solution.bounces == 1 {
        warnings.push("there is no indirect light after one bounce".into());
    } else if !solution.has_converged && params.bounces.is_none() {
        warnings.push(format!(
            "the light has not settled after {} bounces: a closed room that is this white keeps nearly all of it",
            solution.bounces
        ));
    }
    let facts = vec![
        Fact::count("points", "Points", model.surfels.len() as u64),
        Fact::count("bounces", "Bounces", solution.bounces.into()),
        Fact::count("links", "Links", links as u64),
        Fact::new("map_seconds", "Octree and visibility", map_seconds.into(), format!("{:.0} ms", 1e3 * map_seconds)),
        Fact::new(
            "bounce_seconds",
            "Each bounce",
            solution.seconds_per_bounce.into(),
            format!("{:.1} ms", 1e3 * solution.seconds_per_bounce),
        ),
    ];
    let mut outcome = Outcome {
        facts,
        warnings,
        automatic,
        claims: Some(Deferred::new(Rc::new((gpu.clone(), lit_sites, lights.clone())), |(gpu, sites, lights)| {
            Box::pin(claims(gpu, sites, lights))
        })),
        view: ViewAdditions {
            backdrops: backdrops(),
            editor: Some(Rc::new(LampEditor { centre: model.centre, size: model.size(), up: model.up() })),
            ..ViewAdditions::default()
        },
        ..Outcome::of(picture.geometry(gpu)?)
    };
    let outline = |[centre, across, along]: &[DVec3; 3]| {
        [across + along, across - along, -across - along, along - across, across + along].map(|corner| centre + corner)
    };
    let outlines = Geometry::polylines(gpu, &lights.lamps.iter().map(outline).collect::<Vec<_>>())?;
    outcome.view.illustrations.push(Illustration::new("Lamps", outlines, json!({ "colour": "#f2b134", "width": 1.5 })));
    if model.datasets[0].kind() == Kind::Mesh {
        let source = Deferred::new(picture, |picture| Box::pin(async { picture.baked() }));
        let presentation = Presentation { kind: Kind::Mesh, ..model.presentation.clone() };
        outcome.outputs.push((
            BAKED.name,
            Outcome::of(Geometry { source: Some(Rc::new(source)), presentation, ..Geometry::triangle_soup(gpu, &[])? }),
        ));
    }
    Ok((outcome, evidence))
}

/// For Verify: the arrays of each site in turn.
async fn claims(gpu: &Gpu, sites: &[LitSite], lights: &Lights) -> Result<Dataset> {
    let mut extras = Vec::new();
    for site in sites {
        extras.extend(site_claims(gpu, site, lights).await?);
    }
    Ok(Dataset::Points(Points { extras, ..Points::default() }))
}

/// The sample for Verify of one site. It holds the site's discs followed by the lights' discs. For the site's discs, it
/// also holds the positions in f64, the colours and the light received.
async fn site_claims(gpu: &Gpu, LitSite { model, cached, solution }: &LitSite, lights: &Lights) -> Result<Vec<Array>> {
    let map = &cached.map;
    let mut discs = gpu.read(&model.discs.discs).await?;
    discs.extend(lights.discs(model).into_iter().map(|(disc, _)| disc));
    let count = model.surfels.len();
    let recorded = (CHECKED_IRRADIANCES / count).clamp(2, MAX_CHECKED_BOUNCES) as u32;
    let first_bounces = solution.first_bounces(gpu, map, recorded.min(solution.bounces)).await?;
    let first_bounces: Vec<Vec3> = first_bounces.iter().flat_map(|bounce| &bounce[..count]).copied().collect();
    let emissions: Vec<Vec3> = model.surfels.iter().map(|surfel| surfel.emission).collect();
    let arrays = [
        ("albedo", &solution.albedos[..count]),
        ("emission", &emissions),
        ("irradiance", &solution.total[..count]),
        ("last_bounce", &solution.last[..count]),
        ("first_bounces", &first_bounces),
    ];
    let array =
        |(name, colours): (&str, &[Vec3])| Array::new(name, 3, bytemuck::cast_slice::<_, f32>(colours).to_vec().into());
    let mut arrays = Vec::from(arrays.map(array));
    let triangles: Vec<u32> = model.origins.iter().map(|(triangle, _)| *triangle).collect();
    arrays.push(Array::new("triangle", 1, triangles.into()));
    let exact = model.surfels.iter().flat_map(|surfel| ((surfel.position - model.centre) / model.unit).to_array());
    arrays.push(Array::new("position", 3, exact.collect::<Vec<f64>>().into()));
    arrays.insert(0, reference::disc_array(&discs));
    Ok(arrays)
}
