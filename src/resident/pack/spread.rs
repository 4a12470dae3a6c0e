//! Where a source's points lie, and so what their f32 coordinates are best measured from.

use glam::DVec3;

use crate::data::{Bounds, power_of_two_near, short};

const SAMPLES: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Spread {
    pub bounds: Option<Bounds>,
    /// How many points have no position.
    pub absent: usize,
    pub centre: DVec3,
    /// A power of two for each axis.
    pub scale: DVec3,
    /// Of a sample: the size of the box around its middle four fifths, the usual distance from one of its points to the
    /// next, and what f32 moves its farther points by.
    bulk: f64,
    gap: f64,
    rounding: f64,
}

impl Spread {
    /// Of what would puzzle someone who looks at a scan or measures in it.
    pub fn warning(&self) -> Option<String> {
        if self.gap > 0.0 && self.rounding > 1e-3 * self.gap {
            let rounding = short(self.rounding, 1);
            return Some(format!(
                "its points lie in patches so far apart that the GPU holds them only to about {rounding}; open each by itself"
            ));
        }
        let is_dwarfed = self.gap > 0.0 && self.bulk > 0.0 && self.bounds?.size().max_element() > 300.0 * self.bulk;
        is_dwarfed.then(|| {
            "a few points lie very far from the rest, which makes its picture small; remove the outliers first".into()
        })
    }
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
        let (size, mut centre, mut bulk) = (bounds.size(), bounds.centre(), 0.0_f64);
        for axis in 0..3 {
            self.sample.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
            let tenth = |tenths: usize| self.sample.get(self.sample.len() * tenths / 10).map(|point| point[axis]);
            // A stray point at 0, beside a survey in UTM, would otherwise cost all the others their millimetres.
            if let [Some(low), Some(middle), Some(high)] = [1, 5, 9].map(tenth) {
                centre[axis] = if high - low < size[axis] / 16.0 { middle } else { centre[axis] };
                bulk = bulk.max(high - low);
            }
        }
        let scale = size.map(|side| power_of_two_near(if side > 0.0 { side } else { size.max_element() }));
        let to_next = |own: DVec3| {
            self.sample.iter().map(|other| other.distance(own)).filter(|gap| *gap > 0.0).fold(f64::INFINITY, f64::min)
        };
        let rounding =
            f64::from(f32::EPSILON) / 2.0 * self.percentile(90, |point| (point - centre).abs().max_element());
        Spread { centre, scale, bulk, gap: self.percentile(50, to_next), rounding, ..self.spread }
    }

    /// Of a figure of the sampled points, or 0 if they are too few to tell.
    fn percentile(&self, percent: usize, figure: impl Fn(DVec3) -> f64) -> f64 {
        let mut figures: Vec<f64> = self.sample.iter().map(|point| figure(*point)).collect();
        figures.sort_by(f64::total_cmp);
        if figures.len() < 100 { 0.0 } else { figures[figures.len() * percent / 100] }
    }
}
