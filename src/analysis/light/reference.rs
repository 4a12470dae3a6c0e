//! Verify: the sum pair by pair, with a sight line for each pair, in f64 on the CPU.

use std::f64::consts::PI;

use glam::DVec3;

use crate::analysis::audit::{Audit, named, picks};
use crate::analysis::{Counts, Evidence, Fact, Finding, Verdict};
use crate::data::{Array, Bounds, Dataset, Points, short};
use crate::error::{Error, Result};
use crate::resident::Disc;

/// In sight lines.
const BUDGET: usize = 6_000_000;
/// As in `sight.wgsl`.
const OWN_SURFACE: f64 = 0.25;
/// At a quality of 1.
const ALLOWED: f64 = 0.04;

/// Discs, with rows of numbers about each.
pub fn claims(discs: &[Disc], more: Vec<Array>) -> Dataset {
    let numbers = Array::new("disc", size_of::<Disc>() / 4, bytemuck::cast_slice::<_, f32>(discs).to_vec().into());
    Dataset::Points(Points { extras: [numbers].into_iter().chain(more).collect(), ..Points::default() })
}

#[derive(Clone, Copy)]
struct Plate {
    position: DVec3,
    radius: f64,
    normal: DVec3,
    area: f64,
    cuts: [DVec3; 2],
}

/// Boxes in boxes, halved at the median.
enum Blockers {
    Few(Vec<Plate>),
    Halves(Box<[(Bounds, Blockers); 2]>),
}

fn triple(array: &Array, row: usize, first: usize) -> DVec3 {
    DVec3::from([0, 1, 2].map(|part| array.get(row, first + part)))
}

fn read(evidence: &Evidence) -> Result<(Vec<Plate>, Blockers, &[Array])> {
    let arrays = &evidence.sample.points().ok_or_else(|| Error::other("there are no points to verify"))?.extras;
    let discs = named(arrays, "disc")?;
    let plate = |row| Plate {
        position: triple(discs, row, 0),
        radius: discs.get(row, 3),
        normal: triple(discs, row, 4),
        area: discs.get(row, 7),
        cuts: [8, 12].map(|first| triple(discs, row, first)),
    };
    let plates: Vec<Plate> = (0..discs.len()).map(plate).collect();
    let blockers = Blockers::new(&mut plates.iter().copied().filter(|plate| plate.radius > 0.0).collect::<Vec<_>>()).1;
    Ok((plates, blockers, arrays))
}

impl Blockers {
    fn new(plates: &mut [Plate]) -> (Bounds, Self) {
        let reach = |plate: &Plate| {
            plate.radius * (1.0 - plate.normal * plate.normal).map(|square| square.max(0.0).sqrt() + 1e-6)
        };
        let bounds = Bounds::around(
            plates.iter().flat_map(|plate| [plate.position - reach(plate), plate.position + reach(plate)]),
        );
        let bounds = bounds.unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO });
        if plates.len() <= 4 {
            return (bounds, Self::Few(plates.to_vec()));
        }
        let (axis, middle) = (bounds.size().max_position(), plates.len() / 2);
        plates.select_nth_unstable_by(middle, |one, other| one.position[axis].total_cmp(&other.position[axis]));
        let (low, high) = plates.split_at_mut(middle);
        (bounds, Self::Halves(Box::new([Self::new(low), Self::new(high)])))
    }

    fn lie_between(&self, start: &Plate, end: &Plate) -> bool {
        let way = end.position - start.position;
        match self {
            Self::Few(plates) => plates.iter().any(|plate| {
                let share = plate.normal.dot(plate.position - start.position) / plate.normal.dot(way);
                let offset = start.position + share * way - plate.position;
                let is_over = |own: &Plate| {
                    own.normal == DVec3::ZERO
                        || own.normal.dot(plate.position - own.position)
                            > OWN_SURFACE * plate.radius * own.normal.dot(plate.normal).abs().max(0.01)
                };
                share > 0.0
                    && share < 1.0
                    && offset.length() < plate.radius
                    && plate.cuts.iter().all(|cut| cut.dot(offset) <= 1.0)
                    && is_over(start)
                    && is_over(end)
            }),
            Self::Halves(halves) => halves.iter().any(|(bounds, half)| {
                let [one, other] = [bounds.min, bounds.max].map(|corner| (corner - start.position) / way);
                one.min(other).max_element().max(0.0) <= one.max(other).min_element().min(1.0)
                    && half.lie_between(start, end)
            }),
        }
    }
}

/// Gathers once, from the radiosity before the last bounce.
pub fn verify_light(evidence: &Evidence) -> Result<Verdict> {
    let (plates, blockers, arrays) = read(evidence)?;
    let (sent, found) = (named(arrays, "sent")?, named(arrays, "irradiance")?);
    let (mut wrong, mut whole, mut checked) = (0.0, 0.0, 0);
    for row in picks(found.len(), (BUDGET / plates.len()).clamp(12, 400)) {
        let own = &plates[row];
        let gathered = |(number, other): (usize, &Plate)| {
            let (way, apart) = (other.position - own.position).normalize_and_length();
            let cosines =
                if apart > 0.0 { own.normal.dot(way).max(0.0) * (-other.normal.dot(way)).max(0.0) } else { 0.0 };
            let light = triple(sent, number, 0) * other.area * cosines / (PI * apart * apart + other.area);
            if light.max_element() > 0.0 && !blockers.lie_between(own, other) { light } else { DVec3::ZERO }
        };
        let wanted: DVec3 = plates.iter().enumerate().map(gathered).sum();
        (wrong, whole, checked) =
            (wrong + (triple(found, row, 0) - wanted).abs().element_sum(), whole + wanted.element_sum(), checked + 1);
    }
    let (error, allowed) = (wrong / whole.max(f64::MIN_POSITIVE), ALLOWED / evidence.fact::<f64>("$quality")?.min(1.0));
    let facts = vec![
        Fact::count("checked", "Points checked", checked),
        Fact::new("mean_error", "Mean error of the irradiance", error.into(), format!("{}%", short(100.0 * error, 2))),
        Fact::new("allowed", "Allowed at this quality", allowed.into(), format!("{}%", short(100.0 * allowed, 2))),
    ];
    let counts = Counts { checked, wrong: if error <= allowed { 0 } else { checked }, excused: 0 };
    Ok(Verdict::new(counts, format!("{}% from the pair-by-pair sum", short(100.0 * error, 2)), facts))
}

pub fn verify_visibility(evidence: &Evidence) -> Result<Verdict> {
    let ((plates, blockers, arrays), mut audit) = (read(evidence)?, Audit::default());
    let ((position, normal), seen): ((DVec3, DVec3), _) = (evidence.fact("$outlook")?, named(arrays, "seen")?);
    let sees = |row: usize, nudge: DVec3| {
        let (eye, other) = (Plate { position: position + nudge, normal, ..plates[0] }, &plates[row]);
        let way = (other.position - eye.position).normalize_or_zero();
        way.dot(other.normal) < -1e-5 && way.dot(normal) >= 1e-5 * normal.length() && !blockers.lie_between(&eye, other)
    };
    let nudges = || DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|axis| 1e-5 * axis).chain([DVec3::ZERO]);
    picks(plates.len(), 20_000)
        .for_each(|row| audit.judged(nudges().any(|nudge| sees(row, nudge) == (seen.get(row, 0) >= 0.5))));
    let mut verdict = audit.verdict("");
    // The map is meant to give up what is too small to matter.
    let [checked, wrong] = [0, 1].map(|fact| verdict.facts[fact].value.as_f64().unwrap_or(0.0));
    if checked > 0.0 && wrong <= checked * if evidence.fact("$by_map")? { 0.1 } else { 2e-4 } {
        verdict.finding = Finding::Agrees;
    }
    Ok(verdict)
}
