//! From each point of a cloud to the nearest of another, or to a mesh.

use std::rc::Rc;

use glam::{DVec3, Vec3, Vec4};
use serde_json::json;

use super::enquiry::{Enquiry, Lists};
use super::reference::Sample;
use super::{OF_POINTS, POINTS, length_spec, normals, points, present, tidy};
use crate::analysis::audit::{Audit, named};
use crate::analysis::distribution::Distribution;
use crate::analysis::mesh::closure::Closure;
use crate::analysis::mesh::deviation;
use crate::analysis::{Analysis, Context, Coordinates, Evidence, Fact, Habits, Input, Outcome, Verdict};
use crate::data::settings::{Declared, Spec, Type, object, settings};
use crate::data::{Array, Kind, grouped, short};
use crate::error::{At, Error, Result};
use crate::gpu::shaders::analysis::cloud::side::TAKE_SIDES;
use crate::gpu::{Bind, Buffer, shader_struct};
use crate::resident::{Attribute, Geometry, Ledger, Part, Resident, Subject, take_rows};
use crate::spatial::Cloud;

const TO: Input = Input {
    name: "to",
    label: "To",
    help: "The mesh or cloud to compare with.",
    kinds: &[Kind::Points, Kind::Table, Kind::Mesh],
    optional: false,
};

pub static ANALYSIS: Analysis = Analysis {
    name: "distance",
    title: "Compare",
    help: "The distance from each point to the surface of a mesh, or to the nearest point of another cloud.",
    inputs: &[Input { label: "From", ..POINTS }, TO],
    specs: Params::specs,
    run: |context| Box::pin(run(context)),
    verify: Some(verify),
    coordinates: Coordinates::DistancesOnly,
    habits: Habits { flag_for_a_mesh: Some("signed"), ..Habits::NONE },
    ..OF_POINTS
};

settings! {
    struct Params {
        /// Negative inside a closed surface, and behind an open one. A cloud with no normals has them estimated.
        signed: bool = false, Spec::new("Signed", Type::Flag);
        /// The share of the points within this distance is reported. Automatic: a thousandth of the size of `to`.
        tolerance: Option<f64> = None, length_spec("Tolerance");
    }
}

shader_struct! {
    struct Frames { scale: Vec3, first: u32, shift: Vec3, _pad: u32, nearest_scale: Vec3, _end: u32 }
}

async fn run(context: &Context<'_>) -> Result<Outcome> {
    let (gpu, geometry, params) = (context.gpu, points(context, "points")?, Params::read(context.settings)?);
    let (is_mesh, mut warnings) = (context.input("to").is_some_and(|to| to.kind() == Kind::Mesh), Vec::new());
    let closure = if is_mesh && params.signed { Some(Closure::of(context, "to").await?) } else { None };
    let (distances, nearest, unit) = match is_mesh {
        true => deviation::measure(context, geometry, closure).await?,
        false => to_cloud(context, geometry, params.signed, &mut warnings).await?,
    };
    let spread = Distribution::of(gpu, &distances, unit).await?;
    let sideless = present(geometry) as u64 - spread.count();
    warnings.extend(
        (sideless > 0)
            .then(|| format!("{} points have no distance, since their nearest has no normal", grouped(sideless))),
    );
    warnings.extend(oddity(context, &spread));
    let size = context.input("to").and_then(Resident::bounds).map_or(0.0, |bounds| bounds.size().max_element());
    let automatic = tidy(if size > 0.0 { size / 1000.0 } else { 1.0 });
    let tolerance = params.tolerance.unwrap_or(automatic);
    let share = spread.share_within(tolerance).await?;
    let percent = format!("{}%", short(100.0 * share, 5));
    let note = Some(format!("{percent} within {}", context.shape.length_text(tolerance, 4)));
    let mut facts = vec![
        Fact::length("tolerance", "Tolerance", tolerance, context.shape),
        Fact::new("within", "Within it", share.into(), percent),
    ];
    facts.extend(spread.facts("Distance", context.shape.symbol(1)).await?);
    facts.push(Fact::length("rms", "Root mean square", spread.mean.hypot(spread.deviation), context.shape));
    facts.extend(closure.map(|closure| Fact::new("mesh", "Negative is", json!(closure), closure.meaning())));
    facts.push(Fact::count("points", "Points", spread.count()));
    let distance =
        Attribute::spread(gpu, "distance", &geometry.parts, &distances, unit)?.in_unit(context.shape.symbol(1));
    let result = geometry.with(
        vec![distance],
        vec![Ledger::whole_numbers(if is_mesh { "triangle" } else { "nearest" }, &nearest, Subject::Point)],
    );
    let automatic = object(json!({ "tolerance": automatic, "$closure": closure }));
    Ok(Outcome { facts, warnings, automatic, note, ..Outcome::of(result) })
}

/// A result that is right, and most likely not what was meant.
fn oddity(context: &Context<'_>, distances: &Distribution) -> Option<String> {
    let [one, other] = [context.input("points")?.bounds()?, context.input("to")?.bounds()?];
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

/// Each point's distance, its nearest point, and the distances' unit.
async fn to_cloud(
    context: &Context<'_>,
    from: &Rc<Geometry>,
    is_signed: bool,
    warnings: &mut Vec<String>,
) -> Result<(Buffer<f32>, Buffer<u32>, f64)> {
    let to = points(context, "to")?;
    let enquiry = Enquiry::new(context, to, Some(from))?;
    let (Lists { indices, reaches: distances, .. }, unit) = (enquiry.lists(1).await?, enquiry.search.unit);
    if is_signed {
        take_sides(context, from, &*with_normals(context, to, warnings).await?, &indices[0], &distances, unit).await?;
    }
    Ok((distances, indices[0].clone(), unit))
}

async fn with_normals(context: &Context<'_>, to: &Rc<Geometry>, warnings: &mut Vec<String>) -> Result<Rc<Geometry>> {
    if to.attribute("normal").is_some_and(Attribute::is_vector) {
        return Ok(to.clone());
    }
    warnings.push("the other cloud has no normals, so the signs come from estimated ones".into());
    match normals::estimate(context, to, normals::Params::default()).await.at("to")?.result {
        Resident::Geometry(geometry) => Ok(geometry),
        Resident::Field(_) => Err(Error::other("normals are no field")),
    }
}

async fn take_sides(
    context: &Context<'_>,
    from: &Geometry,
    to: &Geometry,
    nearest: &Buffer<u32>,
    distances: &Buffer<f32>,
    unit: f64,
) -> Result<()> {
    let (gpu, normal) = (context.gpu, to.attribute("normal").ok_or_else(|| Error::other("there are no normals"))?);
    let normals: Vec<_> =
        normal.columns(gpu, context.job, &to.parts).await?.iter().map(|column| column.values.clone()).collect();
    let [scale, shift, nearest_scale] =
        [Cloud::of(from).scale(), from.placement.translation - to.placement.translation, Cloud::of(to).scale()]
            .map(|size| (size / unit).as_vec3());
    for (first, part) in Part::numbered(&from.parts) {
        let rows = first..first + part.vertices.len();
        let (vertices, normals) =
            (to.vertices_at(gpu, nearest, rows.clone())?, take_rows(gpu, &normals, 4, nearest, rows)?);
        let frames = Frames { scale, first: first as u32, shift, nearest_scale, ..Frames::default() };
        (gpu.kernel(&TAKE_SIDES).uniform("frames", &frames).bind("vertices", &part.vertices))
            .bind("nearest", &vertices)
            .bind("normals", &normals.cast::<Vec4>())
            .bind("distances", distances)
            .run(part.vertices.len())?;
    }
    Ok(())
}

/// Signs are checked against the normals that `to` has.
fn verify(evidence: &Evidence) -> Result<Verdict> {
    let to = evidence.second.as_ref().ok_or_else(|| Error::other("there is no cloud to compare with"))?;
    if to.kind() == Kind::Mesh {
        return deviation::verify(evidence, to, evidence.params::<Params>()?.signed);
    }
    let (sample, mut audit) = (Sample::new(evidence, to, Some(&evidence.input))?, Audit::default());
    let (distances, nearest, is_signed) =
        (sample.rows.array("distance")?, sample.rows.array("nearest")?, evidence.params::<Params>()?.signed);
    let whole = is_signed.then(|| to.whole()).transpose()?;
    let normals = whole.as_ref().and_then(|dataset| named(&dataset.points()?.attributes, "normal").ok());
    for (item, _, query) in sample.queries() {
        let (found, row) = (distances.get(item, 0), nearest.get(item, 0) as usize);
        let offset = query - sample.among().get(row).copied().unwrap_or(DVec3::INFINITY);
        let normal = |normals: &Array| DVec3::from([0, 1, 2].map(|axis| normals.get(row, axis))).normalize();
        let height = normals
            .filter(|normals| normals.components == 3 && row < normals.len())
            .map(|normals| offset.dot(normal(normals)));
        let rounding = sample.rounding(query, offset.length().min(f64::MAX));
        let is_on_its_side = match height {
            Some(height) if height.is_nan() => continue,
            Some(height) => height.abs() <= rounding || (height < 0.0) == (found < 0.0),
            None => is_signed || found >= 0.0,
        };
        let wanted = sample.nearest(query, 1).first().map_or(f64::NAN, |(distance, _)| *distance);
        let errors = [found.abs(), offset.length()].map(|distance| (distance - wanted).abs());
        audit.measured(errors[0], errors.iter().all(|error| *error <= rounding) && is_on_its_side);
    }
    Ok(audit.verdict("in distance"))
}
