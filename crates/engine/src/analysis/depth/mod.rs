//! Half-space depth (Tukey, 1975), its contours, and the bagplot (Rousseeuw, Ruts and Tukey, 1999). The results are
//! exact for the numbers as they were typed.
//!
//! `plot` puts the chosen columns on an integer `lattice`. `sweep` rotates a line or a plane about each row on the GPU,
//! which gives the row's depth or the half-spaces that bound the depth regions. `polygons` and `carving` intersect
//! those half-spaces. `far_rows` keeps a value such as 1e20 from making the lattice too coarse for the other rows.

mod bagplot;
mod budget;
mod cache;
mod carving;
mod exact_depth;
mod far_rows;
mod fence_check;
mod figure;
mod host_sweep;
mod inputs;
mod lattice;
pub mod map;
mod params;
mod pieces;
mod plot;
mod polygons;
mod polyhedron;
mod reference;
mod region;
mod results;
mod sheet;
mod sites;
mod summary;
mod sweep;
#[cfg(test)]
mod tests;
mod wide_depth;
mod wide_sites;

use std::rc::Rc;

pub use params::MAX_SECONDS;
use serde_json::json;

use self::figure::Figure;
use self::inputs::{QUERIES, ROWS_INFO, ROWS_PRESENTER, plot, rows};
use self::params::Params;
use self::plot::PlotData;
use self::reference::Claim;
use self::results::DepthResults;
use self::sheet::PlottedTable;
use super::{Analysis, Context, Info, Outcome, Output, Presenter, Verdict, VerifyInput, ViewAdditions};
use octant_data::error::Result;
use octant_data::settings::{Spec, object};
use octant_data::{Array, Dataset, short};

const REGIONS: Output = Output { name: "regions", title: "Regions", help: "The contours, as polygons or polyhedra." };
const BAG_PARTS: Output =
    Output { name: "parts", title: "Parts", help: "The deepest region, the bag, the loop and the fence." };

pub struct Depth;

impl Analysis for Depth {
    type Params = Params;
    type Evidence = ();

    const INFO: Info = Info {
        name: "depth",
        title: "Depth",
        help: "How deep each row lies among the others, and the contours of equal depth.",
        outputs: &[REGIONS, BAG_PARTS],
        ..ROWS_INFO
    };

    const PRESENTER: Presenter = ROWS_PRESENTER;

    fn specs() -> Vec<Spec> {
        Params::depth_specs()
    }

    fn work(params: &Params) -> f64 {
        params.work()
    }

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, ())> {
        Ok((run(context, params, false).await?, ()))
    }

    fn verify(input: &VerifyInput, params: Params, (): ()) -> Result<Verdict> {
        reference::verify(input, &params)
    }
}

pub struct Bagplot;

impl Analysis for Bagplot {
    type Params = Params;
    type Evidence = ();

    const INFO: Info = Info {
        name: "bagplot",
        title: "Bagplot",
        help: "A boxplot for two or three columns: the median, the bag that holds half of the rows, and the outliers.",
        outputs: &[BAG_PARTS],
        ..ROWS_INFO
    };

    const PRESENTER: Presenter = ROWS_PRESENTER;

    fn specs() -> Vec<Spec> {
        Params::bagplot_specs()
    }

    fn work(params: &Params) -> f64 {
        params.work()
    }

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, ())> {
        Ok((run(context, params, true).await?, ()))
    }

    fn verify(input: &VerifyInput, params: Params, (): ()) -> Result<Verdict> {
        reference::verify(input, &params)
    }
}

async fn run(context: &Context<'_>, mut params: Params, is_bagplot: bool) -> Result<Outcome> {
    params.bagplot |= is_bagplot;
    if is_bagplot && params.group.is_none() && context.input(QUERIES.name).is_none() {
        params.group = Some(PlottedTable::of(&rows(context).await?.0)?.likely_group());
    }
    let (plot, intermediates) = plot(context, &params).await?;
    let results = DepthResults::new(context, &intermediates, &plot, &params)
        .await
        .map_err(|error| error.with_automatic(plot.automatic()))?;

    let gpu = context.gpu;
    let first = &results.groups[0];
    let mut arrays = vec![Array::new("depth", 1, results.depths.clone().into())];
    arrays.extend(results.outliers.clone().map(|outliers| Array::new("outlier", 1, outliers.into())));
    let deepest = results.depths.iter().copied().fold(2, i32::max);
    let mut automatic = plot.automatic();
    automatic.extend(object(json!({
        "k": first.k,
        "contours": first.default_contours,
        "whiskers": figure::has_whiskers(&plot),
        "$depths": [1, first.deepest.as_ref().map_or(deepest, |(depth, _)| *depth as i32).max(2)],
    })));
    let mut outcome = Outcome {
        facts: summary::facts(&plot, &results),
        warnings: summary::warnings(&plot, &results),
        automatic,
        saved: Some(Rc::new(Dataset::Points(plot.queries.as_ref().unwrap_or(&plot.rows).saved(arrays)?))),
        claims: Some(claims(&plot, &results).into()),
        view: ViewAdditions {
            note: (params.bagplot && plot.group_column.is_some())
                .then(|| format!("bags hold {}%; large dots are medians", short(100.0 * params.share, 3))),
            ..ViewAdditions::default()
        },
        ..Outcome::of(figure::rows(gpu, &plot, &results, &params)?)
    };
    let mut figure = Figure { gpu, plot: &plot, params: &params, outcome: &mut outcome };
    plot.queries.as_ref().map(|_| figure.grey_rows()).transpose()?;
    figure.contours(&results)?;
    figure.bagplots(&results)?;
    Ok(outcome)
}

/// The claims that Verify checks, about depths, regions and outliers.
fn claims(plot: &PlotData, results: &DepthResults) -> Dataset {
    const PROBES_EACH: usize = 32;
    let mut of_depths = Vec::new();
    let mut of_regions = Vec::new();
    for (group, result) in results.groups.iter().enumerate() {
        let (sheet, rows) = match &plot.queries {
            Some(queries) => (queries, &(0..queries.places.len() as u32).collect()),
            None => (&plot.rows, &plot.groups[group].rows),
        };
        for row in rows.iter().map(|row| *row as usize) {
            let wide = sheet.wide.get(row).copied().flatten();
            of_depths.extend(sheet.places[row].map(|place| Claim {
                group,
                place: wide.unwrap_or(place.as_dvec3()),
                is_wide: wide.is_some(),
                depths: [results.depths[row] as u32; 2],
            }));
        }
        let mut regions: Vec<_> =
            result.contours.iter().filter_map(|(level, region)| Some((*level, region.as_ref()?))).collect();
        regions.extend(result.bagplot.iter().flat_map(|bag| [(bag.level, &bag.outer), (bag.max_depth, &bag.deepest)]));
        for seed in (0..PROBES_EACH).map(|probe| probe * 7919).take_while(|_| !regions.is_empty()) {
            let (level, region) = regions[seed % regions.len()];
            of_regions.extend(Claim::about(region, group, level, seed));
        }
        of_regions.extend(result.bagplot.as_ref().and_then(|bag| Claim::about_median(bag, group)));
    }
    let mut sample = reference::sample([of_depths, of_regions]);
    if let Some(points) = sample.points_mut() {
        points.extras = fence_check::claims(plot, results);
    }
    sample
}
