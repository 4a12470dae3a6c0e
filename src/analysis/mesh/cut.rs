//! The curves along which two meshes cut each other.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3, Vec4};

use super::reference::Surface;
use super::{MESH, OF_MESH, bvh};
use crate::analysis::audit::Audit;
use crate::analysis::{Analysis, Context, Evidence, Fact, Input, Outcome, Verdict};
use crate::data::grouped;
use crate::data::short;
use crate::error::{At, Error, ErrorKind, Result};
use crate::gpu::Bind;
use crate::gpu::shaders::analysis::mesh::cut::CUT_TRIANGLES;
use crate::resident::Geometry;
use crate::spatial::bvh::Bvh;

pub static ANALYSIS: Analysis = Analysis {
    name: "intersect",
    title: "Intersect",
    help: "The curves along which two meshes cut each other.",
    inputs: &[MESH, Input { name: "with", label: "With", help: "The other mesh.", ..MESH }],
    run: |context| Box::pin(run(context)),
    verify: Some(verify),
    ..OF_MESH
};

const USUAL_SEGMENTS: usize = 1 << 16;

/// A point's bits, which is what two segments that join share.
type Joint = [u32; 3];

async fn segments(context: &Context<'_>, bvh: &Bvh, other: &Bvh) -> Result<Vec<[Joint; 2]>> {
    let (gpu, transfer) = (context.gpu, bvh.frame.transfer(other.frame.placement(), other.frame.bounds).at("with")?);
    let (most, mut room) = (gpu.capacity::<[Vec4; 2]>(), USUAL_SEGMENTS);
    loop {
        let (ends, count) = (gpu.buffer::<Vec4>(2 * room.min(most))?, gpu.zeros::<u32>(1)?);
        for tree in &other.trees {
            let call = || {
                let call = gpu.kernel(&CUT_TRIANGLES).uniform("transfer", &transfer).bind("others", &tree.corners);
                call.bind("segments", &ends).bind("segment_count", &count)
            };
            bvh.walk((gpu, context.job), "Cutting", tree.triangle_count(), call).await?;
        }
        room = gpu.last(&count).await? as usize;
        if room > most {
            let [room, most] = [room, most].map(|count| grouped(count as u64));
            return Err(Error::new(
                ErrorKind::OutOfMemory,
                format!("they cut in {room} segments, and this GPU holds {most}"),
            ));
        }
        if 2 * room <= ends.len() {
            let joints: Vec<Joint> = gpu
                .read_range(&ends, 0..2 * room)
                .await?
                .iter()
                .map(|end| (end.truncate() + 0.0).to_array().map(f32::to_bits))
                .collect();
            return Ok(joints.as_chunks().0.to_vec());
        }
    }
}

/// The same segments give the same curves, in whatever order they come. A closed one ends where it begins.
fn curves(mut segments: Vec<[Joint; 2]>) -> Vec<Vec<Joint>> {
    segments.iter_mut().for_each(|ends| ends.sort_unstable());
    segments.sort_unstable();
    segments.dedup();
    let mut onward = BTreeMap::<Joint, Vec<Joint>>::new();
    for [a, b] in segments {
        onward.entry(a).or_default().push(b);
        onward.entry(b).or_default().push(a);
    }
    let loose_ends = onward.iter().filter(|(_, next)| next.len() % 2 == 1).map(|(joint, _)| *joint);
    let (starts, mut curves): (Vec<Joint>, _) = (loose_ends.chain(onward.keys().copied()).collect(), Vec::new());
    for start in starts {
        while !onward[&start].is_empty() {
            let step = |from: &Joint| {
                let to = onward.get_mut(from)?.pop()?;
                onward.get_mut(&to)?.retain(|back| back != from);
                Some(to)
            };
            curves.push(std::iter::successors(Some(start), step).collect());
        }
    }
    curves
}

async fn run(context: &Context<'_>) -> Result<Outcome> {
    let (one, other) = (bvh(context, "mesh").await?, bvh(context, "with").await?);
    // In the smaller one's frame, which has the finer digits.
    let (bvh, other) = if one.frame.unit <= other.frame.unit { (one, other) } else { (other, one) };
    let place = |joint: Joint| bvh.frame.centre + bvh.frame.unit * Vec3::from(joint.map(f32::from_bits)).as_dvec3();
    let curves = curves(segments(context, &bvh, &other).await?);
    let curves: Vec<Vec<DVec3>> = curves.into_iter().map(|curve| curve.into_iter().map(place).collect()).collect();
    let length =
        curves.iter().flat_map(|curve| curve.windows(2)).fold(0.0, |sum, ends| sum + ends[0].distance(ends[1]));
    Ok(Outcome {
        facts: vec![
            Fact::count("curves", "Curves", curves.len() as u64),
            Fact::count(
                "closed",
                "Closed ones",
                curves.iter().filter(|curve| curve.first() == curve.last()).count() as u64,
            ),
            Fact::new("length", "Length", length.into(), context.shape.length_text(length, 6)),
        ],
        note: curves.is_empty().then(|| "they do not meet".into()),
        ..Outcome::of(Geometry::polylines(context.gpu, &curves)?)
    })
}

/// That the curves lie on both meshes. It does not look for curves that are missing.
fn verify(evidence: &Evidence) -> Result<Verdict> {
    let other = Surface::new(evidence.second.as_ref().ok_or_else(|| Error::other("there is no second mesh"))?, None)?;
    let (one, mut audit) = (Surface::new(&evidence.input, Some(other.bounds))?, Audit::default());
    let points = evidence.sample.points().map_or(&[][..], |points| &points.position);
    let affordable = one.affordable_queries().min(other.affordable_queries()).min(1024);
    for &point in points.iter().step_by(points.len().div_ceil(affordable).max(1)) {
        let error = one.distance(point).max(other.distance(point));
        audit.measured(error, error <= 4.0 * one.rounding);
    }
    Ok(audit.verdict("off a surface"))
}
