//! What the analyses of point clouds share: their input, and their usual kinds of settings.

use std::rc::Rc;

use crate::analysis::{Context, Info, Input, Presenter};
use crate::resident::{Geometry, Resident, Shape};
use octant_data::Kind;
use octant_data::error::{Result, refuse};
use octant_data::settings::{Slider, Spec, Type};

pub const POINTS: Input =
    Input { name: "points", label: "Points", help: "The cloud.", kinds: &[Kind::Points, Kind::Table], optional: false };

/// The defaults for an analysis whose only input is a point cloud.
pub const POINTS_INFO: Info = Info { inputs: &[POINTS], ..Info::DEFAULT };

/// The defaults for an analysis whose result is drawn in place of its input cloud. Glyphs are not offered as a cloud.
pub const POINTS_PRESENTER: Presenter = Presenter {
    suits: |input| matches!(input, Resident::Geometry(geometry) if !matches!(geometry.shape, Shape::Glyphs(_))),
    covers_input: true,
    ..Presenter::DEFAULT
};

/// The named input as a point cloud with at least one point. A table must say which columns are its position.
pub fn points<'a>(context: &'a Context, name: &str) -> Result<&'a Rc<Geometry>> {
    let geometry = rows(context, name)?;
    match &geometry.presentation.position_doubt {
        Some(doubt) => refuse!("{name}: {doubt}"),
        None => Ok(geometry),
    }
}

/// Like [`points`], for an analysis that does not measure in space, and so can take any scatter plot.
pub fn rows<'a>(context: &'a Context, name: &str) -> Result<&'a Rc<Geometry>> {
    match context.input(name) {
        Some(Resident::Geometry(geometry)) if geometry.shape.is_cloud() => match present(geometry) {
            0 => refuse!("{name}: there are no points"),
            _ => Ok(geometry),
        },
        _ => refuse!("{name}: expected a cloud of points; save glyphs to a file and open that"),
    }
}

/// How many points have a position.
pub fn present(geometry: &Geometry) -> usize {
    geometry.vertex_count() - geometry.absent
}

/// Limits `k` to the number of points, with a warning if that lowers it.
pub fn limit_k(k: u32, geometry: &Geometry, warnings: &mut Vec<String>) -> u32 {
    limit_k_to(k, present(geometry) as u64, warnings)
}

/// Like `limit_k`, for a cloud of `count` points.
pub fn limit_k_to(k: u32, count: u64, warnings: &mut Vec<String>) -> u32 {
    warnings.extend((count < k.into()).then(|| format!("there are only {count} points, so each uses them all")));
    count.min(k.into()) as u32
}

pub fn count_spec(label: &'static str, min: u32, max: u32) -> Spec {
    Spec::new(label, Type::Count).range(min.into(), max.into()).slider(Slider::Logarithmic(min.into(), 64.0))
}

pub fn length_spec(label: &'static str) -> Spec {
    Spec::length(label).positive().slider(Slider::Relative(0.1, 10.0))
}
