//! Ambient occlusion: how much of the sky over each vertex the mesh itself hides.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};
use serde_json::json;

use super::closure::Closure;
use super::reference::Surface;
use super::{OF_MESH, bvh, mesh};
use crate::analysis::audit::{Audit, named};
use crate::analysis::{Analysis, Context, Evidence, Fact, Outcome, Verdict};
use crate::data::settings::{Declared, Slider, Spec, Type, object, settings};
use crate::error::{Error, Result};
use crate::gpu::shaders::analysis::mesh::occlusion::{COUNT_BLOCKED, PLACE_VERTICES, SPREAD_RAYS};
use crate::gpu::{Bind, Bindings, shader_struct};
use crate::resident::{Attribute, Column, Vertex};
use crate::spatial::Batches;
use crate::spatial::bvh::{Casting, Rays, Transfer};

pub static ANALYSIS: Analysis = Analysis {
    name: "occlusion",
    title: "Occlusion",
    help: "How much of the sky over each vertex is hidden: hollows and creases turn dark.",
    specs: Params::specs,
    run: |context| Box::pin(run(context)),
    verify: Some(verify),
    has_draft: true,
    covers_input: true,
    ..OF_MESH
};

settings! {
    struct Params {
        /// From each vertex, spread over the side that it faces by the cosine.
        rays: u32 = 128, Spec::new("Rays", Type::Count).range(1.0, 2048.0).slider(Slider::Logarithmic(8.0, 2048.0));
        /// What lies further away hides nothing. Automatic: the whole mesh counts.
        radius: Option<f64> = None, Spec::length("Radius").positive().slider(Slider::Relative(0.005, 1.0));
        /// Look from the other side: from within a closed mesh, or from the back of an open one.
        flip: bool = false, Spec::new("Other side", Type::Flag);
    }
}

shader_struct! {
    struct Sky { first_vertex: u32, rays_each: u32, side: f32 }
}

async fn run(context: &Context<'_>) -> Result<Outcome> {
    let (gpu, job, params) = (context.gpu, context.job, Params::read(context.settings)?);
    let (mesh, bvh, closure) =
        (mesh(context, "mesh")?, bvh(context, "mesh").await?, Closure::of(context, "mesh").await?);
    let (side, each) = (
        if params.flip { -closure.outward() } else { closure.outward() },
        (f64::from(params.rays) * context.effort).ceil() as usize,
    );
    let (frame, mut columns) = (bvh.frame, Vec::new());
    let casting = Casting { any: true, max_t: params.radius.unwrap_or(f64::INFINITY) / frame.unit, ..Casting::NEAREST };
    for part in &mesh.parts {
        let (placed, values) = (gpu.buffer::<Vertex>(part.vertices.len())?, gpu.buffer(part.vertices.len())?);
        let call = gpu.kernel(&PLACE_VERTICES).uniform("to_frame", &frame.matrix_from(mesh.placement));
        call.bind("vertices", &part.vertices).bind("placed", &placed).run(placed.len())?;
        let normals = bvh.normals_at((gpu, job), &[placed.clone(), placed.clone()]).await?;
        let shared = Bindings::default().bind("placed", &placed).bind("facing", &normals).bind("shares", &values);
        let mut batches = Batches::new((gpu, job), "Shading vertices", placed.len(), 1, each * size_of::<Vertex>());
        while let Some(range) = batches.advance()? {
            let (origins, directions) = (gpu.buffer(each * range.len())?, gpu.buffer(each * range.len())?);
            let shared =
                shared.clone().uniform("sky", &Sky { first_vertex: range.start as u32, rays_each: each as u32, side });
            gpu.kernel(&SPREAD_RAYS)
                .with(&shared)
                .bind("origins", &origins)
                .bind("directions", &directions)
                .run(origins.len())?;
            let rays =
                Rays { origins: &origins, transfer: Transfer::NONE, directions: &directions, are_scattered: false };
            let hits = bvh.cast((gpu, &job.silent()), &rays, casting).await?;
            gpu.kernel(&COUNT_BLOCKED).with(&shared).bind("found", &hits).run(range.len())?;
        }
        columns.push(Column { values, stride: 1, base: 0.0, scale: 1.0 });
    }
    Ok(Outcome {
        facts: vec![Fact::count("rays", "Rays cast", (each * mesh.vertex_count()) as u64)],
        warnings: closure.warning("and are taken as they are").into_iter().collect(),
        automatic: object(json!({ "radius": frame.bounds.size().length(), "$side": side })),
        ..Outcome::of(mesh.with(vec![Attribute::scalar("occlusion", columns)], Vec::new()))
    })
}

/// With other rays than the GPU's, so the two agree only as two samples do.
fn verify(evidence: &Evidence) -> Result<Verdict> {
    const RINGS: usize = 8;
    const SPOKES: usize = 16;

    let (surface, params, mut audit) =
        (Surface::new(&evidence.input, None)?, evidence.params::<Params>()?, Audit::default());
    let sample = evidence.sample.points().ok_or_else(|| Error::other("there are no vertices to verify"))?;
    let (shares, side) = (named(&sample.attributes, "occlusion")?, evidence.fact::<f64>("$side")?);
    for (item, &vertex) in
        sample.position.iter().enumerate().take((surface.affordable_queries() / (RINGS * SPOKES)).max(4))
    {
        let at_vertex = |&[a, b, c]: &[DVec3; 3]| {
            let [a, b, c] = [[a, b, c], [b, c, a], [c, a, b]]
                .into_iter()
                .find(|[first, ..]| first.distance(vertex) <= surface.rounding)?;
            Some((b - a).cross(c - a).try_normalize()? * (b - a).angle_between(c - a))
        };
        let Some(normal) = (side * surface.triangles.iter().filter_map(at_vertex).sum::<DVec3>()).try_normalize()
        else {
            continue;
        };
        let (across, along) = normal.any_orthonormal_pair();
        let is_blocked = |ray: &usize| {
            let area = (*ray as f64 + 0.5) / (RINGS * SPOKES) as f64;
            let flat = area.sqrt()
                * DVec2::from_angle(TAU * (ray % SPOKES * 7) as f64 / SPOKES as f64 + (ray / SPOKES) as f64);
            let direction = flat.x * across + flat.y * along + (1.0 - area).sqrt() * normal;
            let mut meetings = surface.meetings(vertex + 8.0 * surface.rounding * normal, direction);
            meetings.any(|hit| {
                hit.place.min_element() > 0.0
                    && hit.place.y + hit.place.z <= 1.0
                    && hit.place.x <= params.radius.unwrap_or(f64::INFINITY)
            })
        };
        let error = (shares.get(item, 0)
            - (0..RINGS * SPOKES).filter(is_blocked).count() as f64 / (RINGS * SPOKES) as f64)
            .abs();
        audit.measured(error, error <= 0.08 + 1.0 / f64::from(params.rays).sqrt());
    }
    Ok(audit.verdict("of the sky"))
}
