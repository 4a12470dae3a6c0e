//! Measures distances from a scan: piece by piece to a mesh or a cloud on the GPU, or tile by tile to another scan.

use super::normals;
use super::pointwise::has_a_position;
use crate::analysis::cloud::distance::summary::{DistanceSummary, automatic_tolerance};
use crate::analysis::cloud::distance::{ESTIMATED_SIGNS, Params};
use crate::analysis::cloud::normals::Normals;
use crate::analysis::cloud::strays::NoDataRows;
use crate::analysis::{Analysis, Context, Fact};
use crate::engine::tiles::nearest::NearestByTiles;
use crate::engine::tiles::placed::PlacedScan;
use crate::engine::tiles::row_results::RowResults;
use crate::engine::tiles::spooled_values::ValueSpool;
use crate::engine::tiles::step_context::{StepContext, StepOutcome};
use crate::engine::tiles::store::{Cloud, TileStore, normals_of};
use crate::resident::Resident;
use octant_data::Values;
use octant_data::error::{At, Result, refuse};
use octant_data::settings::{Declared, Settings};

/// The distances, and what the summary must know of the second input.
struct Measured {
    results: RowResults,
    automatic_tolerance: f64,
    closure: Option<Fact>,
    has_estimated_signs: bool,
}

pub async fn run(context: &StepContext<'_>) -> Result<StepOutcome> {
    let gpu = context.whole.gpu;
    let params = Params::read(context.whole.settings)?;
    let points = context.points;
    let measured = match context.second {
        Some(to) => to_scan(context, to, params.signed).await?,
        None => to_resident(context).await?,
    };
    let has_strays = points.stand_in(gpu)?.bulk.is_some();
    let mut distances = ValueSpool::new(context.workspace)?;
    let mut no_data_count = 0;
    for index in points.piece_indices(context.job, "Summing up") {
        let index = index?;
        let mut no_data = Vec::new();
        if has_strays && let Some(piece) = Some(points.piece(index)?).filter(has_a_position) {
            no_data = NoDataRows::of(gpu, &*points.upload(gpu, piece.position)?).await?.0;
        }
        no_data_count += no_data.len() as u64;
        distances.add(&measured.results.read(index)?.attributes[0], &no_data)?;
    }
    let summary = DistanceSummary {
        distances: &distances.distribution(1.0)?,
        point_count: points.present,
        no_data_count,
        tolerance: params.tolerance.unwrap_or(measured.automatic_tolerance),
        closure: measured.closure,
    };
    let mut warnings = Vec::from_iter(measured.has_estimated_signs.then(|| ESTIMATED_SIGNS.to_owned()));
    let (facts, _) = summary.report(&context.whole, &mut warnings).await?;
    Ok(StepOutcome { results: measured.results, facts, warnings, automatic: Settings::new() })
}

async fn to_resident(context: &StepContext<'_>) -> Result<Measured> {
    let points = context.points;
    let results = context.new_results()?;
    let mut measured = Measured { results, automatic_tolerance: 0.0, closure: None, has_estimated_signs: false };
    for index in points.piece_indices(context.job, context.analysis.title) {
        let index = index?;
        let piece = points.piece(index)?;
        if !has_a_position(&piece) {
            continue;
        }
        let geometry = points.upload(context.whole.gpu, piece.position)?;
        let (outcome, amendment) = context.run_on(&[&geometry], context.whole.settings).await?;
        let rows: Vec<u64> = (points.scan.starts[index]..points.scan.starts[index + 1]).collect();
        measured.results.add(&rows, &amendment.attributes)?;
        measured.automatic_tolerance = outcome.automatic["tolerance"].as_f64().unwrap_or_default();
        measured.closure = outcome.facts.into_iter().find(|fact| fact.key == "mesh");
        measured.has_estimated_signs = outcome.warnings.iter().any(|warning| warning == ESTIMATED_SIGNS);
    }
    Ok(measured)
}

async fn to_scan(context: &StepContext<'_>, to: &PlacedScan, is_signed: bool) -> Result<Measured> {
    let gpu = context.whole.gpu;
    if to.present == 0 {
        refuse!("to: there are no points");
    }
    let size = to.main_patch(gpu, context.job).await?.stand_in(gpu)?.bulk_bounds().size().max_element();
    let has_estimated_signs = is_signed && normals_of(&to.scan.input_piece(0)?).is_none();
    let to = if has_estimated_signs { with_normals(context, to).await.at("to")? } else { to.clone() };
    let among = TileStore::new(&to, is_signed, context.workspace, context.job)?;
    let queries = context.new_store(context.points)?;
    let measure = async |queries: &Cloud, among: &Cloud| {
        let (_, mut amendment) = context.run_on(&[&queries.geometry, &among.geometry], context.whole.settings).await?;
        for array in &mut amendment.attributes {
            if let Values::I32(nearest) = &array.values {
                let rows =
                    nearest.iter().map(|&index| among.entries.get(index as usize).map_or(-1, |it| it.row as i64));
                array.values = match i32::try_from(to.scan.count()) {
                    Ok(_) => Values::I32(rows.map(|row| row as i32).collect()),
                    Err(_) => Values::I64(rows.collect()),
                };
            }
        }
        Ok(amendment.attributes)
    };
    let results = NearestByTiles { context, queries: &queries, among: &among, k: 1 }.run(measure).await?;
    Ok(Measured { results, automatic_tolerance: automatic_tolerance(size), closure: None, has_estimated_signs })
}

async fn with_normals(context: &StepContext<'_>, to: &PlacedScan) -> Result<PlacedScan> {
    let inputs = vec![("points", Resident::Geometry(to.stand_in(context.whole.gpu)?))];
    let whole = Context { inputs, settings: &Settings::new(), ..context.whole };
    let normals =
        normals::run(&StepContext { analysis: Normals::DYN, whole, points: to, second: None, ..*context }).await?;
    let mut oriented = to.clone();
    oriented.scan = to.scan.followed_by(normals.results);
    Ok(oriented)
}
