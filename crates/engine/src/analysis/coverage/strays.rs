//! Finds the few lines that lie far from the rest of a drawing, such as a block left at the origin of a survey's
//! coordinates. They are walls like any other, but the map, its precision and its rooms are sized without them.

use std::borrow::Cow;
use std::f64::consts::PI;

use glam::DVec2;

use super::segment::Wall;
use octant_data::Bounds;

/// A plan has at least one room.
const MIN_PLAN_SEGMENTS: usize = 4;
/// A segment that turns less than this from the previous segment is a chord of the same curve.
const MAX_CHORD_TURN: f64 = PI / 9.0;
/// The number of segments that the centre of a drawing is estimated from.
const SAMPLES: f64 = 1024.0;

/// The conditions under which the outermost segments count as strays.
struct Rule {
    /// The minimum distance that the strays reach beyond the remaining segments, as a multiple of the longest side of
    /// the remaining segments' bounds.
    min_gap: f64,
    /// The strays weigh at most `max_weight`, or `max_fraction` of the whole drawing.
    max_weight: f64,
    max_fraction: f64,
    /// The largest angle that the strays may subtend together, seen from the remaining segments. This keeps the walls
    /// of a hall from counting as strays of a column inside the hall.
    max_angle: f64,
}

/// The rules for weights by line count. They find a few loose lines nearby, and a larger group or a construction line
/// that is too far away to share a map with the plan.
const BY_NUMBER: [Rule; 2] = [
    Rule { min_gap: 2.0, max_weight: 3.0, max_fraction: 0.0, max_angle: PI / 4.0 },
    Rule { min_gap: 10.0, max_weight: 3.0, max_fraction: 0.1, max_angle: 1.1 * PI },
];

/// The rules for weights by length. They find a small, distant symbol, which may have more lines than the plan, and any
/// very distant group that is shorter in total than the plan.
const BY_LENGTH: [Rule; 2] = [
    Rule { min_gap: 10.0, max_weight: 0.0, max_fraction: 0.2, max_angle: 1.1 * PI },
    Rule { min_gap: 1000.0, max_weight: 0.0, max_fraction: 0.49, max_angle: 1.1 * PI },
];

struct WeightedSegment {
    ends: Wall,
    weight: f64,
    /// How far the segment reaches from the centre of the drawing.
    reach: f64,
}

pub fn bounds(segments: &[Wall]) -> Option<Bounds> {
    Bounds::around(segments.as_flattened().iter().map(|end| end.extend(0.0)))
}

/// The segments that are not strays, if the group with the most lines is the plan.
pub fn main_group(segments: &[Wall]) -> Cow<'_, [Wall]> {
    let plan =
        without_strays(segments, &line_weights(segments), &BY_NUMBER).map_or(Cow::Borrowed(segments), Cow::Owned);
    without_strays(&plan, &length_weights(&plan), &BY_LENGTH).map_or(plan, Cow::Owned)
}

/// The weight of each segment. A line weighs 1, and a curve weighs 1 more for each quarter turn, however many chords it
/// has.
pub fn line_weights(segments: &[Wall]) -> Vec<f64> {
    let weight = |(index, &[start, end]): (usize, &Wall)| match segments[..index].last() {
        Some(&[before, joint]) if joint == start => {
            let along = (joint - before).dot(end - start);
            let across = (joint - before).perp_dot(end - start).abs();
            // Most joints are corners, which need no arctangent.
            let turn = if across > along { PI } else { across.atan2(along) };
            if turn < MAX_CHORD_TURN { turn / (PI / 2.0) } else { 1.0 }
        }
        _ => 1.0,
    };
    segments.iter().enumerate().map(weight).collect()
}

/// The lengths, with the three longest cut to the fourth, so that a construction line does not outweigh the plan.
fn length_weights(segments: &[Wall]) -> Vec<f64> {
    let lengths: Vec<f64> = segments.iter().map(|[start, end]| start.distance(*end)).collect();
    let Some(rank) = lengths.len().checked_sub(MIN_PLAN_SEGMENTS) else { return lengths };
    let limit = *lengths.clone().select_nth_unstable_by(rank, f64::total_cmp).1;
    lengths.into_iter().map(|length| length.min(limit)).collect()
}

/// The weighted median of the segments' ends, from a systematic sample. `total` is the sum of the weights.
fn weighted_centre(segments: &[Wall], weights: &[f64], total: f64) -> DVec2 {
    let mut xs = Vec::new();
    let mut ys = Vec::new();
    let mut passed = 0.0;
    for (ends, weight) in segments.iter().zip(weights) {
        passed += weight;
        while (xs.len() as f64) < 2.0 * SAMPLES * (passed / total) {
            xs.extend(ends.map(|end| end.x));
            ys.extend(ends.map(|end| end.y));
        }
    }
    let middle = xs.len() / 2;
    DVec2::from([xs, ys].map(|mut values| *values.select_nth_unstable_by(middle, f64::total_cmp).1))
}

/// The segments that remain after the largest outer group that meets one of the rules is taken away. Returns `None` if
/// no group does.
fn without_strays(segments: &[Wall], weights: &[f64], rules: &[Rule]) -> Option<Vec<Wall>> {
    let total: f64 = weights.iter().sum();
    if segments.len() <= MIN_PLAN_SEGMENTS || !total.is_normal() {
        return None;
    }
    let centre = weighted_centre(segments, weights, total);
    let reach_of = |[start, end]: &Wall| (start - centre).abs().max((end - centre).abs()).max_element();
    let reaches: Vec<f64> = segments.iter().map(reach_of).collect();
    // Strays reach over twice as far as the plan. So there are none if the outer half of the reach holds more weight than
    // any rule allows, which spares an ordinary drawing the sort.
    let max_weight = rules.iter().map(|rule| rule.max_weight.max(rule.max_fraction * total)).fold(0.0, f64::max);
    let max_reach = reaches.iter().copied().fold(0.0, f64::max);
    let outer = reaches.iter().zip(weights).map(|(reach, weight)| if 2.0 * reach > max_reach { *weight } else { 0.0 });
    if max_weight < total / 2.0 && outer.sum::<f64>() > max_weight + 1e-9 * total {
        return None;
    }
    let weighted = |at: usize| WeightedSegment { ends: segments[at], weight: weights[at], reach: reaches[at] };
    let mut sorted: Vec<WeightedSegment> = (0..segments.len()).map(weighted).collect();
    sorted.sort_unstable_by(|a, b| a.reach.total_cmp(&b.reach));
    let mut outwards: Vec<Wall> = sorted.iter().map(|segment| segment.ends).collect();

    let mut plan: Option<Bounds> = None;
    let mut outer_weight = total;
    for (next, segment) in sorted.iter().enumerate() {
        // The margin covers the rounding of the sums.
        let is_light = |rule: &&Rule| outer_weight <= rule.max_weight.max(rule.max_fraction * total) + 1e-9 * total;
        let is_met = |rule: &Rule| plan.is_some_and(|plan| lie_apart(&outwards[next..], plan, rule));
        if next >= MIN_PLAN_SEGMENTS && rules.iter().filter(is_light).any(is_met) {
            outwards.truncate(next);
            return Some(outwards);
        }
        plan = plan.into_iter().chain(bounds(&[segment.ends])).reduce(Bounds::union);
        outer_weight -= segment.weight;
    }
    None
}

/// `outer` is sorted outwards.
fn lie_apart(outer: &[Wall], plan: Bounds, rule: &Rule) -> bool {
    let size = plan.size().truncate();
    let centre = plan.centre().truncate();
    let gap = |end: DVec2| ((end - centre).abs() - size / 2.0).max_element() / size.max_element();
    let angle = |&[start, end]: &Wall| {
        let starts_in_plan = gap(start).min(gap(end)) <= 0.0;
        if starts_in_plan { 0.0 } else { (start - centre).angle_to(end - centre).abs() }
    };
    size.min_element() > 0.01 * size.max_element()
        && outer[0].iter().any(|end| gap(*end) > rule.min_gap)
        && outer.iter().map(angle).sum::<f64>() < rule.max_angle
}
