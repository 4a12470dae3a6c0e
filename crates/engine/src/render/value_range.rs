//! Measures the values of an attribute on the GPU, for its automatic colours and its legend.

use super::histogram;
use crate::resident::{Attribute, Column, Geometry, Meaning};
use octant_data::Kind;
use octant_data::error::Result;
use octant_gpu::Gpu;

/// The values of one float of an attribute, in the user's units.
#[derive(Clone)]
pub struct ValueRange {
    name: String,
    offset: u32,
    /// The range without its long tails.
    pub(super) shown: [f64; 2],
    pub(super) all: [f64; 2],
    pub(super) min_positive: f64,
    /// The classes that occur.
    pub(super) classes: Vec<u8>,
}

impl ValueRange {
    pub(super) fn is_of(&self, attribute: &Attribute, offset: u32) -> bool {
        self.name == attribute.name && self.offset == offset
    }

    pub(super) async fn measure(
        gpu: &Gpu,
        geometry: &Geometry,
        attribute: &Attribute,
        columns: &[Column],
        offset: u32,
        is_direction: bool,
    ) -> Result<Self> {
        let (base, scale) = columns.first().map_or((0.0, 1.0), |column| (column.base, column.scale));
        let name = &attribute.name;
        let meaning = &attribute.meaning;
        let is_scan = geometry.shape.is_cloud() && geometry.presentation.kind == Kind::Points;
        let all = attribute.extremes(gpu, columns, offset).await?.unwrap_or_default();
        let kept = &attribute.legend_values[offset as usize];
        let legend_values = match (kept.get(), meaning) {
            (Some(known), _) => known.clone(),
            (_, Meaning::Class) => histogram::classes(gpu, columns).await?,
            // Null returns may be most of the rows, so no percentile would leave them out.
            (_, Meaning::Scalar) if is_scan && name == "z" && geometry.bulk.is_some() => {
                let bulk = geometry.bulk_bounds();
                [bulk.min.z, bulk.max.z].map(|height| ((height - base) / scale) as f32).into()
            }
            // Towers and treetops are few, but users look for them, so less of the tail is cut from heights.
            (_, Meaning::Scalar | Meaning::Vector) if is_scan && !is_direction => {
                histogram::bulk(gpu, columns, offset, all, if name == "z" { 0.001 } else { 0.01 }).await?
            }
            // Without cutting the tail, a small fast jet would leave the rest of a room in one colour.
            (_, Meaning::Scalar) if name == "speed" && geometry.shape.timing().is_some() => {
                histogram::bulk(gpu, columns, offset, all, 0.03).await?
            }
            _ => vec![all.min, all.max],
        };
        let (shown, classes) = match kept.get_or_init(|| legend_values)[..] {
            [min, max] if *meaning != Meaning::Class => ([min, max], Vec::new()),
            ref classes => ([all.min, all.max], classes.iter().map(|class| *class as u8).collect()),
        };
        let unpacked = |value: f32| base + f64::from(value) * scale;
        Ok(Self {
            name: name.clone(),
            offset,
            shown: shown.map(unpacked),
            all: [all.min, all.max].map(unpacked),
            min_positive: unpacked(all.min_positive),
            classes,
        })
    }
}
