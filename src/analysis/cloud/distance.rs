//! From each point of one cloud to the nearest of another.

use std::rc::Rc;

use glam::{DVec3, Vec3, Vec4};

use super::neighbours::{Enquiry, Lists};
use super::reference::{Audit, Sample, named};
use super::{OF_POINTS, POINTS, normals, points, present};
use crate::analysis::distribution::Distribution;
use crate::analysis::{Analysis, Context, Evidence, Fact, Input, Outcome, Verdict};
use crate::data::settings::{Declared, Spec, Type, settings};
use crate::data::{Array, Kind, grouped, short};
use crate::error::{At, Error, Result, refuse};
use crate::gpu::shaders::analysis::cloud::side::TAKE_SIDES;
use crate::gpu::{Bind, Buffer, shader_struct};
use crate::resident::{Attribute, Geometry, Ledger, Part, Resident, take_rows};
use crate::spatial::Cloud;

const TO: Input = Input {
    name: "to",
    label: "To",
    help: "The cloud to compare with.",
    // A mesh is refused rather than taken as its vertices, whose distance is not that of its surface.
    kinds: &[Kind::Points, Kind::Table, Kind::Mesh],
    optional: false,
};

pub static ANALYSIS: Analysis = Analysis {
    name: "distance",
    title: "Compare",
    help: "The distance from each point to the nearest point of another cloud.",
    inputs: &[Input { label: "From", ..POINTS }, TO],
    specs: Params::specs,
    run: |context| Box::pin(run(context)),
    verify: Some(verify),
    ..OF_POINTS
};

settings! {
    struct Params {
        /// Negative behind the nearest point's normal, which is inside a closed surface. Normals are estimated if `to` has none.
        signed: bool = false, Spec::new("Signed", Type::Flag);
        /// Also report the share of the points that are within this distance.
        tolerance: Option<f64> = None, Spec::new("Tolerance", Type::Number).positive();
    }
}

shader_struct! {
    struct Frames { scale: Vec3, first: u32, shift: Vec3, _pad: u32, nearest_scale: Vec3, _end: u32 }
}

async fn run(context: &Context<'_>) -> Result<Outcome> {
    let (gpu, geometry, params) = (context.gpu, points(context, "points")?, Params::read(context.settings)?);
    if context.input("to").is_some_and(|to| to.kind() == Kind::Mesh) {
        refuse!(
            "to: this is a mesh, and only the distance to points is measured; read it as points to use its vertices"
        );
    }
    let (to, mut warnings) = (points(context, "to")?, Vec::new());
    let enquiry = Enquiry::new(context, to, Some(geometry))?;
    let (Lists { indices, reaches: distances, .. }, unit) = (enquiry.lists(1).await?, enquiry.search.unit);
    if params.signed {
        let to = with_normals(context, to, &mut warnings).await?;
        take_sides(context, geometry, &to, &indices[0], &distances, unit).await?;
    }
    let spread = Distribution::of(gpu, &distances, unit).await?;
    let sideless = present(geometry) as u64 - spread.count();
    warnings.extend(
        (sideless > 0)
            .then(|| format!("{} points have no distance, since their nearest has no normal", grouped(sideless))),
    );
    let mut facts = vec![Fact::count("points", "Points", spread.count())];
    facts.extend(spread.facts("Distance").await?);
    facts.push(Fact::number("rms", "Root mean square", spread.mean.hypot(spread.deviation)));
    if let Some(tolerance) = params.tolerance {
        let share = spread.share_within(tolerance).await?;
        facts.insert(1, Fact::new("within", "Within tolerance", share.into(), format!("{}%", short(100.0 * share, 5))));
    }
    let distance = Attribute::spread(gpu, "distance", &geometry.parts, &distances, unit)?;
    let result = geometry.with(vec![distance], vec![Ledger::whole_numbers("nearest", &indices[0], true)]);
    Ok(Outcome { facts, warnings, ..Outcome::of(result) })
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
    let (sample, mut audit) = (Sample::new(evidence, to, Some(&evidence.input))?, Audit::default());
    let (distances, nearest, is_signed) =
        (sample.array("distance")?, sample.array("nearest")?, evidence.params::<Params>()?.signed);
    let whole = is_signed.then(|| to.whole()).transpose()?;
    let normals = whole.as_ref().and_then(|dataset| named(&dataset.points()?.attributes, "normal").ok());
    for (item, _, query) in sample.queries() {
        let (found, row) = (distances.get(item, 0), nearest.get(item, 0) as usize);
        let offset = query - sample.among.get(row).copied().unwrap_or(DVec3::INFINITY);
        let normal = |normals: &Array| DVec3::from([0, 1, 2].map(|axis| normals.get(row, axis))).normalize();
        let height = normals
            .filter(|normals| normals.components == 3 && row < normals.len())
            .map(|normals| offset.dot(normal(normals)));
        let is_on_its_side = match height {
            Some(height) if height.is_nan() => continue,
            Some(height) => height.abs() <= sample.rounding || (height < 0.0) == (found < 0.0),
            None => is_signed || found >= 0.0,
        };
        let wanted = sample.nearest(query, 1).first().map_or(f64::NAN, |(distance, _)| *distance);
        let errors = [found.abs(), offset.length()].map(|distance| (distance - wanted).abs());
        audit.measured(errors[0], errors.iter().all(|error| *error <= sample.rounding) && is_on_its_side);
    }
    Ok(audit.verdict("in distance"))
}
