//! Half-space depth (Tukey, 1975) at each node of a regular grid over the rows.

use std::rc::Rc;

use glam::{DMat3, DVec3, IVec3, UVec3};
use serde_json::json;

use super::budget::TimeBudget;
use super::cache::DepthCache;
use super::figure::Figure;
use super::inputs::{POINTS, ROWS_INFO, ROWS_PRESENTER, plot};
use super::params::Params;
use super::plot::PlotData;
use super::reference::{self, Claim, sample};
use super::results::caches;
use super::sweep::Sweep;
use super::wide_depth;
use crate::analysis::flow::isosurface;
use crate::analysis::{Analysis, Context, Fact, Illustration, Info, Outcome, Presenter, Verdict, VerifyInput};
use crate::resident::{Resident, ResidentField};
use octant_data::error::{Result, refuse};
use octant_data::settings::{Settings, Spec};
use octant_data::{Array, Dataset, Field, Frame, Grid, Kind};

pub struct DepthMap;

impl Analysis for DepthMap {
    type Params = Params;
    type Evidence = ();

    const INFO: Info = Info {
        name: "depth_map",
        title: "Depth map",
        help: "The depth at every node of a grid: a picture for two columns, and a volume for three.",
        inputs: &[POINTS],
        ..ROWS_INFO
    };

    const PRESENTER: Presenter = ROWS_PRESENTER;

    fn specs() -> Vec<Spec> {
        Params::map_specs()
    }

    fn work(params: &Params) -> f64 {
        params.work()
    }

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, ())> {
        Ok((run(context, params).await?, ()))
    }

    fn verify(input: &VerifyInput, params: Params, (): ()) -> Result<Verdict> {
        reference::verify(input, &params)
    }
}

const MAX_NODES: usize = 1 << 24;

async fn run(context: &Context<'_>, mut params: Params) -> Result<Outcome> {
    let (rough, _) = plot(context, &params).await?;
    let default = match (rough.is_3d, context.gpu.sized([true, true, false])) {
        (false, true) => 65,
        (false, false) => 257,
        (true, true) => 9,
        (true, false) => (4e6 / rough.groups[0].rows.len() as f64).cbrt().clamp(13.0, 49.0) as u32 | 1,
    };
    let across = *params.across.get_or_insert(default);
    // Build the plot again, so that its lattice includes the grid's nodes.
    let (plot, intermediates) = plot(context, &params).await?;
    let cache = &caches(context, &intermediates, &plot)?[0];
    let mut automatic = plot.automatic();
    automatic.insert("across".into(), default.into());

    // The map leaves far rows out.
    let lattice = plot.far_rows.as_ref().map_or(plot.lattice, |far_rows| far_rows.fine);
    let extent = match &plot.far_rows {
        Some(far_rows) => (far_rows.near.size() / lattice.step).round().as_ivec3(),
        None => cache.sites.bounds[1],
    };
    let dims = UVec3::select(extent.cmpgt(IVec3::ZERO), UVec3::splat(across), UVec3::ONE);
    if dims.as_u64vec3().element_product() > MAX_NODES as u64 {
        refuse!("across: a volume may have at most 256 samples along each axis");
    }
    let step = (extent.as_dvec3() / f64::from(across - 1)).max(DVec3::ONE);
    let grid = Grid::new(dims.as_u64vec3().into(), lattice.origin, DMat3::from_diagonal(step * lattice.step))?;
    let places: Vec<IVec3> =
        (0..grid.point_count()).map(|node| (grid.coordinates(node).as_dvec3() * step).round().as_ivec3()).collect();
    let depths = depths(context, &plot, cache, &places, params.max_seconds)
        .await
        .map_err(|error| error.with_automatic(automatic.clone()))?;

    let claims = |is_inside: bool| {
        let nodes =
            (0..places.len()).step_by((places.len() / 4000) | 1).filter(|node| (depths[*node] > 0) == is_inside);
        nodes
            .map(|node| Claim {
                group: 0,
                place: places[node].as_dvec3(),
                is_wide: plot.far_rows.is_some(),
                depths: [depths[node]; 2],
            })
            .collect()
    };
    let claims = Some(sample([true, false].map(claims)).into());
    let deepest = depths.iter().copied().fold(0, u32::max);
    let facts = vec![
        Fact::count("nodes", "Nodes", depths.len() as u64),
        Fact::count("deepest_node", "Deepest node", deepest.into()),
    ];
    let field = Field {
        grid,
        point_arrays: vec![Array::new("depth", 1, depths.into())],
        cell_arrays: Vec::new(),
        active_vectors: None,
        frame: Frame::default(),
    };
    let result = Resident::Field(Rc::new(ResidentField::holding(
        Rc::new(Dataset::Field(field)),
        plot.presentation(Kind::Field),
    )?));
    let mut outcome =
        Outcome { facts, warnings: plot.warnings.clone(), automatic, claims, ..Outcome::of(result.clone()) };
    Figure { gpu: context.gpu, plot: &plot, params: &params, outcome: &mut outcome }.grey_rows()?;
    if dims.min_element() > 1 {
        let inner = Context { inputs: vec![("field", result)], settings: &Settings::new(), ..*context };
        outcome.view.illustrations.push(Illustration::new("Depth", isosurface::run(&inner).await?.result, json!({})));
    }
    Ok(outcome)
}

async fn depths(
    context: &Context<'_>,
    plot: &PlotData,
    cache: &DepthCache,
    places: &[IVec3],
    seconds: f64,
) -> Result<Vec<u32>> {
    let sites = &cache.sites;
    let mut nodes: Vec<usize> = (0..places.len()).collect();
    let paced = |work| TimeBudget::new(context.gpu, context.job, seconds, work);
    if plot.far_rows.is_some() {
        let rows = plot.wide_places_of(&plot.groups[0]);
        let queries: Vec<DVec3> = places.iter().map(IVec3::as_dvec3).collect();
        return wide_depth::depths(&paced(sites.work(Some(queries.len()))), &rows, Some(&queries), plot.is_3d).await;
    }
    // In 3D most nodes are outside the hull, where the depth is 0.
    if sites.is_3d && nodes.len() > sites.places.len() {
        cache.compute_regions(&paced(sites.work(None)), [1]).await?;
        let planes = cache.region(1).map_or(Vec::new(), |hull| hull.planes.clone());
        nodes.retain(|node| {
            planes
                .iter()
                .all(|(normal, offset)| normal.dot(places[*node].as_dvec3()) <= offset + normal.abs().element_sum())
        });
    }
    let queries: Vec<IVec3> = nodes.iter().map(|node| places[*node]).collect();
    let found = Sweep::depths(&paced(sites.work(Some(queries.len()))), sites, Some(&queries)).await?;
    let mut depths = vec![0; places.len()];
    nodes.iter().zip(found).for_each(|(node, depth)| depths[*node] = depth);
    Ok(depths)
}
