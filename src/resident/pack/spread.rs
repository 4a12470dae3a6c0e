//! Where a source's points lie, and so what their f32 coordinates are best measured from.

use glam::DVec3;

use crate::data::{Bounds, power_of_two_near};

const SAMPLES: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Spread {
    pub bounds: Option<Bounds>,
    /// How many points have no position.
    pub absent: usize,
    pub centre: DVec3,
    /// A power of two for each axis.
    pub scale: DVec3,
}

/// Takes in the points piece by piece.
pub struct Survey {
    spread: Spread,
    every: usize,
    sample: Vec<DVec3>,
}

impl Survey {
    pub fn of(count: usize) -> Self {
        Self { spread: Spread::default(), every: count.div_ceil(SAMPLES).max(1), sample: Vec::new() }
    }

    pub fn take_in(&mut self, positions: &[DVec3]) {
        let spread = &mut self.spread;
        spread.bounds =
            Bounds::around(positions.iter().copied()).into_iter().chain(spread.bounds).reduce(Bounds::union);
        spread.absent += positions.iter().filter(|position| !position.is_finite()).count();
        self.sample.extend(positions.iter().step_by(self.every).filter(|position| position.is_finite()));
    }

    pub fn finish(mut self) -> Spread {
        let Some(bounds) = self.spread.bounds else { return Spread { scale: DVec3::ONE, ..self.spread } };
        let (size, mut centre) = (bounds.size(), bounds.centre());
        for axis in 0..3 {
            self.sample.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
            let tenth = |tenths: usize| self.sample.get(self.sample.len() * tenths / 10).map(|point| point[axis]);
            // A stray point at 0, beside a survey in UTM, would otherwise cost all the others their millimetres.
            if let [Some(low), Some(middle), Some(high)] = [1, 5, 9].map(tenth)
                && high - low < size[axis] / 16.0
            {
                centre[axis] = middle;
            }
        }
        let scale = size.map(|side| power_of_two_near(if side > 0.0 { side } else { size.max_element() }));
        Spread { centre, scale, ..self.spread }
    }
}
