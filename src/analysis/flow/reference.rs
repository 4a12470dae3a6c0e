//! A field read in f64, straight from the file's arrays. It shares nothing with the shaders.

use glam::{DAffine3, DVec3, UVec3};

use crate::analysis::{Evidence, Fact, Verdict};
use crate::data::{ChannelSource, Dataset, Grid, short};
use crate::error::{Error, Result};

pub struct Reference<'a> {
    pub grid: Grid,
    to_index: DAffine3,
    channel: ChannelSource<'a>,
}

impl<'a> Reference<'a> {
    pub fn new(channel: ChannelSource<'a>) -> Self {
        Self { grid: *channel.grid, to_index: DAffine3::from_mat3(channel.grid.axes.inverse()), channel }
    }

    pub fn index(&self, position: DVec3) -> DVec3 {
        self.to_index.transform_vector3(position - self.grid.origin)
    }

    /// The trilinear value; beyond the border, the border's. Not finite in a blank cell.
    pub fn value(&self, position: DVec3) -> DVec3 {
        if !position.is_finite() {
            return DVec3::NAN;
        }
        let (dims, last) = (self.grid.dims, self.grid.dims - 1);
        let index = self.index(position).clamp(DVec3::ZERO, last.as_dvec3());
        let (low, t) = (index.floor().as_uvec3(), index - index.floor());
        let term = |corner: u32| {
            let side = UVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
            let at = (low + side).min(last);
            let weight = DVec3::select(side.cmpeq(UVec3::ONE), t, 1.0 - t).element_product();
            weight * self.channel.at(((at.z * dims.y + at.y) * dims.x + at.x) as usize)
        };
        (0..8).map(term).sum()
    }
}

/// Verifies a result whose vertices carry the values of a channel.
pub fn verify_values(evidence: &Evidence) -> Result<Verdict> {
    /// Of the channel's greatest size. f32 rounds both the values and the weights.
    const ALLOWED: f64 = 1e-5;
    let Dataset::Points(sample) = &evidence.sample else { return Err(Error::other("Verify was not given points")) };
    let values = sample.attributes.first().ok_or_else(|| Error::other("Verify was given no values"))?;
    let reference = Reference::new(evidence.channel(Some(&values.name))?);
    let [least, most] = reference.channel.describe().range;
    let size = least.abs().max(most.abs()).max(f64::MIN_POSITIVE);
    // A position exactly on a cell's face can round into the blank cell next door.
    let nudges =
        reference.grid.index_bounds().corners().map(|corner| corner.map(|c| if c > 0.0 { 1e-6 } else { -1e-6 }));
    let error = |(vertex, &position): (usize, &DVec3)| {
        let found = DVec3::from([0, 1, 2].map(|c| if c < values.components { values.get(vertex, c) } else { 0.0 }));
        let gap = |wanted: DVec3| match (found.is_finite(), wanted.is_finite()) {
            (true, true) => found.distance(wanted) / size,
            (false, false) => 0.0,
            _ => 1.0,
        };
        match gap(reference.value(position)) {
            1.0 => nudges
                .iter()
                .map(|nudge| gap(reference.value(position + reference.grid.axes * *nudge)))
                .fold(1.0, f64::min),
            gap => gap,
        }
    };
    let worst = sample.position.iter().enumerate().map(error).fold(0.0, f64::max);
    Ok(Verdict {
        passed: worst <= ALLOWED,
        headline: format!("relative error {}", short(worst, 2)),
        facts: vec![
            Fact::count("points", "Points checked", sample.position.len() as u64),
            Fact::measure("error", "Worst error, of the top value", worst, ""),
        ],
    })
}
