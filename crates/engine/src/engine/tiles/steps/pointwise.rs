//! Crop, Section and Filter judge each point by itself, so they run on the pieces of a scan as those come.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::analysis::cloud::clip::SectionParams;
use crate::analysis::cloud::filter::classes_fact;
use crate::engine::tiles::placed::geometry_of;
use crate::engine::tiles::row_results::RowResults;
use crate::engine::tiles::step_context::{StepContext, StepOutcome};
use crate::resident::Resident;
use octant_data::error::Result;
use octant_data::settings::Settings;
use octant_data::{Dataset, Points};
use octant_formats::Amendment;

pub fn has_a_position(points: &Points) -> bool {
    points.position.iter().any(|position| position.is_finite())
}

fn add_kept(results: &mut RowResults, first_row: u64, amendment: Amendment) -> Result<()> {
    let kept = amendment.kept.into_iter().flat_map(|kept| kept.0);
    results.add(&kept.map(|row| first_row + u64::from(row)).collect::<Vec<_>>(), &[])
}

pub async fn clip(context: &StepContext<'_>) -> Result<StepOutcome> {
    let gpu = context.whole.gpu;
    let points = context.points;
    let mut automatic = Settings::new();
    if context.analysis.name == "section" {
        automatic = SectionParams::automatic(points.main_patch(gpu, context.job).await?.stand_in(gpu)?.bulk_bounds());
        automatic.retain(|key, _| !key.starts_with('$'));
    }
    let settings = context.settings_with(&automatic);
    let mut results = context.new_results()?;
    for index in points.piece_indices(context.job, context.analysis.title) {
        let index = index?;
        let piece = points.piece(index)?;
        if has_a_position(&piece) {
            let (_, amendment) = context.run_on(&[&points.upload(gpu, piece.position)?], &settings).await?;
            add_kept(&mut results, points.scan.starts[index], amendment)?;
        }
    }
    Ok(StepOutcome::of_selection(context, results))
}

pub async fn filter(context: &StepContext<'_>) -> Result<StepOutcome> {
    let points = context.points;
    let settings = context.whole.settings;
    let name = settings.get("by").and_then(|name| name.as_str()).unwrap_or("classification");
    let mut results = context.new_results()?;
    let mut classes = BTreeSet::new();
    let mut automatic = Settings::new();
    for index in points.piece_indices(context.job, context.analysis.title) {
        let index = index?;
        let mut piece = points.scan.input_piece(index)?;
        if !has_a_position(&piece) {
            continue;
        }
        // Uploading surveys every attribute, so those that are surely not needed are left out.
        if name == "z" || piece.attributes.iter().any(|array| array.name == name) {
            piece.attributes.retain(|array| array.name == name);
        }
        let geometry = geometry_of(Resident::holding(context.whole.gpu, Rc::new(Dataset::Points(piece))).await?)?;
        let (outcome, amendment) = context.run_on(&[&geometry], settings).await?;
        add_kept(&mut results, points.scan.starts[index], amendment)?;
        let listed = outcome.facts.iter().filter(|fact| fact.key == "classes").filter_map(|fact| fact.value.as_array());
        classes.extend(listed.flatten().filter_map(|class| class.as_u64()).map(|class| class as u8));
        automatic = outcome.automatic;
    }
    let mut outcome = StepOutcome { automatic, ..StepOutcome::of_selection(context, results) };
    outcome.facts.extend((!classes.is_empty()).then(|| classes_fact(classes.into_iter().collect())));
    Ok(outcome)
}
