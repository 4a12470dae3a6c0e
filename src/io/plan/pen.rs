//! Collects the lines and curves of a drawing as segments, layer by layer.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, DVec3};

use crate::data::{Array, Bounds, Plan, Values, grouped};
use crate::error::{Result, refuse};
use crate::io::values::push;

const MOST_SEGMENTS: usize = 20_000_000;
/// How far a chord may stray from its curve, as a share of the curve's size.
const TOLERANCE: f64 = 1e-3;
/// The fewest that meet the tolerance and put a vertex at each quarter of a circle.
const CHORDS_PER_TURN: f64 = 72.0;
const MOST_HALVINGS: u32 = 8;
const MOST_KINDS_LISTED: usize = 12;

#[derive(Default)]
pub struct Pen {
    /// From the coordinates that are drawn in to those of the plan.
    pub transform: DAffine3,
    layer: String,
    /// Given out with a layer's first segment, so that no layer is empty.
    layer_number: Option<u32>,
    layer_numbers: HashMap<String, u32>,
    layers: Vec<String>,
    segments: Vec<[DVec2; 2]>,
    segment_layers: Vec<u32>,
    at: DVec3,
    has_heights: bool,
    has_curves: bool,
    passed_over: BTreeMap<String, u64>,
}

impl Pen {
    pub fn set_layer(&mut self, name: &str) {
        if self.layer != name {
            name.clone_into(&mut self.layer);
            self.layer_number = None;
        }
    }

    pub fn pass_over(&mut self, kind: &str) {
        *self.passed_over.entry(kind.chars().filter(|letter| !letter.is_control()).take(40).collect()).or_default() +=
            1;
    }

    pub fn is_blank(&self) -> bool {
        self.segments.is_empty()
    }

    pub fn move_to(&mut self, point: DVec3) {
        self.at = point;
    }

    pub fn line_to(&mut self, point: DVec3) -> Result<()> {
        let ends = [self.at, point].map(|end| self.transform.transform_point3(end));
        if !ends.iter().all(|end| end.is_finite()) {
            refuse!("a coordinate is not a finite number");
        }
        if self.segments.len() == MOST_SEGMENTS {
            refuse!("it has more than {} segments; save a part of it", grouped(MOST_SEGMENTS as u64));
        }
        let layer = *self.layer_number.get_or_insert_with(|| {
            *self.layer_numbers.entry(self.layer.clone()).or_insert_with(|| {
                self.layers.push(self.layer.clone());
                self.layers.len() as u32 - 1
            })
        });
        self.at = point;
        self.has_heights |= ends.iter().any(|end| end.z.abs() > 1e-9);
        push(&mut self.segment_layers, layer)?;
        push(&mut self.segments, ends.map(DVec3::truncate))
    }

    /// Follows `arc` from its start, where the pen stands, and lands exactly on `end`.
    pub fn arc_to(&mut self, arc: &Arc, end: DVec3) -> Result<()> {
        self.has_curves = true;
        let chords = (arc.sweep.abs() / TAU * CHORDS_PER_TURN - 1e-9).ceil().min(CHORDS_PER_TURN);
        for chord in 1..chords as u32 {
            self.line_to(arc.at(f64::from(chord) / chords))?;
        }
        self.line_to(end)
    }

    pub fn arc(&mut self, arc: &Arc) -> Result<()> {
        self.move_to(arc.at(0.0));
        self.arc_to(arc, arc.at(if arc.sweep == TAU { 0.0 } else { 1.0 }))
    }

    /// A cubic Bézier curve from where the pen stands.
    pub fn cubic_to(&mut self, [b, c, d]: [DVec3; 3]) -> Result<()> {
        let a = self.at;
        let at = |t: f64| {
            let s = 1.0 - t;
            a * (s * s * s) + (b * s + c * t) * (3.0 * s * t) + d * (t * t * t)
        };
        self.curve(&at, &[a, b, c, d])
    }

    /// Follows `at` from 0, where the pen stands, to 1. The control points give the curve's size.
    pub fn curve(&mut self, at: &dyn Fn(f64) -> DVec3, controls: &[DVec3]) -> Result<()> {
        self.has_curves = true;
        let size = Bounds::around(controls.iter().copied()).map_or(0.0, |bounds| bounds.size().max_element());
        if size == 0.0 {
            return Ok(());
        }
        // Three probes can miss the furthest point, so they are held to less than the tolerance.
        self.halve(at, [0.0, 1.0], 0.8 * TOLERANCE * size, MOST_HALVINGS)
    }

    fn halve(&mut self, at: &dyn Fn(f64) -> DVec3, [from, to]: [f64; 2], allowed: f64, halvings: u32) -> Result<()> {
        let end = at(to);
        let chord = end - self.at;
        let strays = |share: f64| {
            let probe = at(from + share * (to - from)) - self.at;
            let along = (probe.dot(chord) / chord.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
            probe.distance(chord * along) > allowed
        };
        if halvings == 0 || ![0.5, 0.25, 0.75].into_iter().any(strays) {
            return self.line_to(end);
        }
        self.halve(at, [from, from.midpoint(to)], allowed, halvings - 1)?;
        self.halve(at, [from.midpoint(to), to], allowed, halvings - 1)
    }

    /// `advice` says how to turn what was passed over into lines.
    pub fn omissions(&self, advice: &str) -> Option<String> {
        let counts = self.passed_over.iter().map(|(kind, &count)| format!("{} {kind}", grouped(count)));
        let listed = counts.take(MOST_KINDS_LISTED).collect::<Vec<_>>().join(", ");
        let more = if self.passed_over.len() > MOST_KINDS_LISTED { " and more" } else { "" };
        (!listed.is_empty()).then(|| format!("passed over {listed}{more}; {advice}"))
    }

    pub fn finish(self, advice: &str, warnings: &mut Vec<String>) -> Result<Plan> {
        let omissions = self.omissions(advice);
        if self.is_blank() {
            refuse!("it has no lines{}", omissions.map(|omissions| format!(": {omissions}")).unwrap_or_default());
        }
        warnings.extend(omissions);
        if self.has_curves {
            warnings.push(format!("curves became segments, to within {}% of each one's size", TOLERANCE * 100.0));
        }
        if self.has_heights {
            warnings.push(super::HEIGHTS_LEFT_OUT.to_owned());
        }
        let attributes = vec![Array::new(Plan::LAYER, 1, Values::U32(self.segment_layers))];
        Ok(Plan { segments: self.segments, attributes, layers: self.layers, ..Plan::default() })
    }
}

/// A part of an ellipse. Angles are in radians, from the first half axis towards the second.
pub struct Arc {
    pub centre: DVec3,
    pub half_axes: [DVec3; 2],
    pub start: f64,
    pub sweep: f64,
}

impl Arc {
    pub fn upright(centre: DVec3, radii: DVec2, start: f64, sweep: f64) -> Self {
        Self { centre, half_axes: [DVec3::X * radii.x, DVec3::Y * radii.y], start, sweep }
    }

    fn at(&self, share: f64) -> DVec3 {
        let (sin, cos) = (self.start + share * self.sweep).sin_cos();
        self.centre + self.half_axes[0] * cos + self.half_axes[1] * sin
    }
}
