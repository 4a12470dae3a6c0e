//! Selects some of a cloud's points by position or by value: a kernel flags the points, and stream compaction keeps
//! them.

use std::rc::Rc;

use glam::{DVec3, Vec2, Vec3};

use super::input::present;
use crate::analysis::{Fact, Outcome};
use crate::resident::{Column, Geometry};
use crate::spatial::Part;
use octant_data::error::Result;
use octant_data::{grouped, short};
use octant_gpu::shaders::analysis::cloud::choose::{IN_ANY_INTERVAL, INSIDE_SLABS};
use octant_gpu::{Bind, Buffer, Call, Gpu, shader_struct};

shader_struct! {
    struct Choice { first: u32, is_inverted: u32 }
}

shader_struct! {
    struct Slab { across: Vec3, low: f32, high: f32, _pad: [u32; 3] }
}

/// The space between two parallel planes: their normal, and the minimum and maximum dot product with that normal.
pub type SlabBounds = (DVec3, [f64; 2]);

/// Converts a limit in the same way as the values were converted, so that a value exactly on the limit stays within it.
fn to_stored(limit: f64, base: f64, scale: f64) -> f32 {
    ((limit - base) / scale).clamp(-1e38, 1e38) as f32
}

fn flags<'a>(gpu: &Gpu, geometry: &Geometry, invert: bool, call: impl Fn(usize) -> Call<'a>) -> Result<Buffer<u32>> {
    let flags = geometry.positions().array(gpu)?;
    for (index, (first, part)) in Part::numbered(&geometry.parts).enumerate() {
        let choice = Choice { first: first as u32, is_inverted: invert.into() };
        let call = call(index).uniform("choice", &choice).bind("vertices", &part.vertices);
        call.bind("flags", &flags).run(part.vertices.len())?;
    }
    Ok(flags)
}

/// Flags the points that lie inside all the slabs, or with `invert` the other points.
pub fn inside(gpu: &Gpu, geometry: &Geometry, slabs: &[SlabBounds], invert: bool) -> Result<Buffer<u32>> {
    let cloud = geometry.positions();
    let slab = |&(direction, limits): &SlabBounds| {
        let across = direction * cloud.scale();
        let base = direction.dot(cloud.placement.translation);
        let scale = across.abs().max_element();
        let [low, high] = limits.map(|limit| to_stored(limit, base, scale));
        Slab { across: (across / scale).as_vec3(), low, high, ..Slab::default() }
    };
    let slabs = gpu.upload(&slabs.iter().map(slab).collect::<Vec<_>>())?;
    flags(gpu, geometry, invert, |_| gpu.kernel(&INSIDE_SLABS).bind("slabs", &slabs))
}

/// Flags the points whose value lies in any of the intervals. There must be a column for each part, and at least one
/// interval.
pub fn by_value(
    gpu: &Gpu,
    geometry: &Geometry,
    columns: &[Column],
    intervals: &[[f64; 2]],
    invert: bool,
) -> Result<Buffer<u32>> {
    let interval = |ends: &[f64; 2]| Vec2::from(ends.map(|end| to_stored(end, columns[0].base, columns[0].scale)));
    by_stored_value(gpu, geometry, columns, &intervals.iter().map(interval).collect::<Vec<_>>(), invert)
}

/// Flags the points whose value f32 cannot tell from one of the limits.
pub fn tied_with(gpu: &Gpu, geometry: &Geometry, columns: &[Column], limits: &[f64]) -> Result<Buffer<u32>> {
    // A GPU may take subnormal numbers for 0.
    let margin = 2.0 * f32::MIN_POSITIVE;
    let around = |&limit: &f64| to_stored(limit, columns[0].base, columns[0].scale) + Vec2::new(-margin, margin);
    by_stored_value(gpu, geometry, columns, &limits.iter().map(around).collect::<Vec<_>>(), false)
}

fn by_stored_value(
    gpu: &Gpu,
    geometry: &Geometry,
    columns: &[Column],
    intervals: &[Vec2],
    invert: bool,
) -> Result<Buffer<u32>> {
    let intervals = gpu.upload(intervals)?;
    let call =
        |part: usize| gpu.kernel(&IN_ANY_INTERVAL).bind("values", &columns[part].values).bind("intervals", &intervals);
    flags(gpu, geometry, invert, call)
}

/// An outcome that holds the flagged points and reports their number.
pub async fn keep(gpu: &Gpu, geometry: &Rc<Geometry>, flags: Buffer<u32>) -> Result<Outcome> {
    keep_listed(gpu, geometry, gpu.compact(flags).await?).await
}

/// Like `keep`, for a list of rows.
pub async fn keep_listed(gpu: &Gpu, geometry: &Rc<Geometry>, kept: Buffer<u32>) -> Result<Outcome> {
    let (facts, warnings) = summary(kept.len() as u64, present(geometry) as u64);
    Ok(Outcome { facts, warnings, ..Outcome::of(geometry.select(gpu, kept).await?) })
}

/// The facts and the warnings of a selection that keeps `count` of `all` points.
pub fn summary(count: u64, all: u64) -> (Vec<Fact>, Vec<String>) {
    let with_percentage = |key, label, count: u64| {
        let percent = 100.0 * count as f64 / all as f64;
        // More digits are shown near 100%, so that a selection of nearly all points is never rounded to 100%.
        let digits = 2 + (100.0 / (100.0 - percent)).log10().clamp(0.0, 9.0) as usize;
        Fact::new(key, label, count.into(), format!("{} ({}%)", grouped(count), short(percent, digits)))
    };
    let facts = vec![with_percentage("kept", "Kept", count), with_percentage("removed", "Removed", all - count)];
    (facts, Vec::from_iter((count == 0).then(|| "no point is left".to_owned())))
}
