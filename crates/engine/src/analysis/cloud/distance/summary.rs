//! The facts and the warnings of Compare.

use crate::analysis::automatic::tidy;
use crate::analysis::cloud::strays::NoDataRows;
use crate::analysis::distribution::Distribution;
use crate::analysis::{Context, Fact};
use crate::resident::Resident;
use octant_data::error::Result;
use octant_data::{Bounds, grouped, short};

/// `size` is the longest side of what the points are compared with.
pub fn automatic_tolerance(size: f64) -> f64 {
    tidy(if size > 0.0 { size / 1000.0 } else { 1.0 })
}

pub struct DistanceSummary<'a> {
    /// The distances of the points that are not at a no-data code.
    pub distances: &'a Distribution,
    pub point_count: u64,
    pub no_data_count: u64,
    pub tolerance: f64,
    /// For signed distances to a mesh, the fact that says what a negative distance means.
    pub closure: Option<Fact>,
}

impl DistanceSummary<'_> {
    /// Returns the facts, and the note for the legend.
    pub async fn report(self, context: &Context<'_>, warnings: &mut Vec<String>) -> Result<(Vec<Fact>, String)> {
        let Self { distances, point_count, no_data_count, tolerance, closure } = self;
        warnings.extend(NoDataRows::warning_for(no_data_count));
        let unsigned_count = point_count - no_data_count - distances.count();
        warnings.extend((unsigned_count > 0).then(|| {
            format!("{} points have no distance, since their nearest has no normal", grouped(unsigned_count))
        }));
        warnings.extend(plausibility_warning(context, distances));
        let fraction = distances.fraction_within(tolerance).await?;
        let percent = format!("{}%", short(100.0 * fraction, 5));
        let note = format!("{percent} within {}", context.shape.length_text(tolerance, 4));
        let mut facts = vec![
            Fact::length("tolerance", "Tolerance", tolerance, context.shape),
            Fact::new("within", "Within it", fraction.into(), percent),
        ];
        facts.extend(distances.facts("Distance", context.shape.symbol(1)).await?);
        facts.push(Fact::length("rms", "Root mean square", distances.mean.hypot(distances.deviation), context.shape));
        facts.extend(closure);
        facts.push(Fact::count("points", "Points", distances.count()));
        Ok((facts, note))
    }
}

/// The bounds of an input, without its strays.
fn bulk_of(context: &Context<'_>, name: &str) -> Option<Bounds> {
    match context.input(name)? {
        Resident::Geometry(geometry) => geometry.bulk.or(geometry.bounds),
        field => field.bounds(),
    }
}

/// Returns a warning if the result is correct but probably not what the user meant.
fn plausibility_warning(context: &Context<'_>, distances: &Distribution) -> Option<String> {
    let [one, other] = [bulk_of(context, "points")?, bulk_of(context, "to")?];
    let [one, other, both] = [one, other, one.union(other)].map(|bounds| bounds.size().length());
    if (distances.mean, distances.deviation) == (0.0, 0.0) {
        Some(
            "every point is also in the other; to see what thinning lost, compare the whole cloud to the thinned one"
                .into(),
        )
    } else {
        (one > 0.0 && both > 10.0 * (one + other))
            .then(|| "the two lie far apart; are they in the same coordinates?".into())
    }
}
