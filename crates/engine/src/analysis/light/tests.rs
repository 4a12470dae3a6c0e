//! Tests of `light` and `visibility`: conservation of light, leaks, materials and far sites, and faults that Verify
//! must notice.

use std::cell::RefCell;
use std::f64::consts::PI;
use std::rc::Rc;

use glam::{DQuat, DVec2, DVec3};
use serde_json::{Value, json};

use super::faces::Faces;
use super::host_pacer::HostPacer;
use super::surfel::{Surfel, SurfelSet};
use super::{Light, sampling, visibility};
use crate::analysis::Analysis;
use crate::analysis::audit::named;
use crate::analysis::trial::Trial;
use crate::analysis::{DynAnalysis, Fact, Finding, Outcome, VerifyInput};
use crate::resident::Resident;
use octant_data::error::Result;
use octant_data::random::Random;
use octant_data::settings::object;
use octant_data::{Array, Dataset, Material, Mesh, Points};
use octant_formats::LoadedSource;
use octant_gpu::testing::{on, on_both};
use octant_gpu::{Gpu, Job, Limits};

const X: DVec3 = DVec3::X;
const Y: DVec3 = DVec3::Y;
const Z: DVec3 = DVec3::Z;

/// A rectangular panel: one corner, the vectors of its two sides, and its exitance.
type Panel = (DVec3, DVec3, DVec3, f64);

fn is_roomy(gpu: &Gpu) -> bool {
    gpu.capacity::<u32>() > 1 << 20
}

fn room(size: DVec3, glow: f64) -> Vec<Panel> {
    let [x, y, z] = DVec3::AXES.map(|axis| axis * size);
    [(x, y, z), (y, z, x), (z, x, y)]
        .into_iter()
        .flat_map(|(a, b, c)| [(DVec3::ZERO, a, b, glow), (c, b, a, glow)])
        .collect()
}

/// Samples the panels with one point for each tile. The points lie at the tiles' centres, or at random if
/// `is_scattered` is set.
fn tiled(panels: &[Panel], across: f64, is_scattered: bool) -> Dataset {
    let mut random = Random::seeded(1);
    let mut position = Vec::new();
    let mut normals = Vec::new();
    let mut areas = Vec::new();
    let mut emissions = Vec::new();
    for (corner, one, other, glow) in panels {
        let counts = (DVec2::new(one.length(), other.length()) * across).round();
        for tile in 0..counts.element_product() as u32 {
            let middle = (DVec2::new(f64::from(tile) % counts.x, (f64::from(tile) / counts.x).floor()) + 0.5) / counts;
            let at = if is_scattered { random.point().truncate() } else { middle };
            position.push(corner + at.x * one + at.y * other);
            normals.extend(one.cross(*other).normalize().to_array());
            areas.push(one.cross(*other).length() / counts.element_product());
            emissions.push(*glow);
        }
    }
    let albedos = Array::new("albedo", 1, vec![0.5; areas.len()].into());
    let attributes = vec![
        Array::new("normal", 3, normals.into()),
        Array::new("area", 1, areas.into()),
        Array::new("emission", 1, emissions.into()),
        albedos,
    ];
    Dataset::Points(Points { attributes, ..Points::new(position) })
}

fn mesh(panels: &[Panel]) -> Mesh {
    let position = panels
        .iter()
        .flat_map(|&(corner, one, other, _)| [corner, corner + one, corner + one + other, corner + other])
        .collect();
    let triangles = (0..panels.len() as u32)
        .flat_map(|panel| [[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| 4 * panel + corner)))
        .collect();
    let material = |(number, panel): (usize, &Panel)| Material {
        name: format!("m{number}"),
        albedo: DVec3::splat(0.5),
        emission: DVec3::splat(panel.3 / PI),
    };
    let per_triangle = vec![Array::new(
        "material",
        1,
        (0..2 * panels.len() as u32).map(|triangle| triangle / 2).collect::<Vec<_>>().into(),
    )];
    Mesh {
        points: Points::new(position),
        triangles,
        per_triangle,
        materials: panels.iter().enumerate().map(material).collect(),
        ..Mesh::default()
    }
}

struct LightRun {
    trial: Trial,
    outcome: Outcome,
    points: Points,
}

async fn saved(gpu: &Gpu, outcome: &Outcome) -> Points {
    let Resident::Geometry(geometry) = &outcome.result else { panic!("it is no geometry") };
    geometry.download(gpu, &Job::default()).await.unwrap().points().unwrap().clone()
}

async fn attempt(gpu: &Gpu, analysis: &'static DynAnalysis, inputs: Vec<Dataset>, settings: Value) -> Result<LightRun> {
    let trial = Trial::new(gpu, analysis, inputs.into_iter().map(Rc::new).collect(), json!({})).await?;
    again(gpu, trial, settings).await
}

async fn again(gpu: &Gpu, trial: Trial, settings: Value) -> Result<LightRun> {
    let trial = Trial { settings: object(settings), ..trial };
    let outcome = trial.compute(gpu, &Job::default()).await?;
    Ok(LightRun { points: saved(gpu, &outcome).await, trial, outcome })
}

impl LightRun {
    async fn verified(mut self, gpu: &Gpu) -> Self {
        let verdict = self.trial.verify(gpu, &Job::default(), &mut self.outcome).await.unwrap();
        assert!(verdict.agrees(), "{:?}: {}, {:?}", verdict.finding, verdict.headline, Fact::figures(&verdict.facts));
        self
    }

    /// The mean of an attribute's first component, over the points that satisfy `is_counted`.
    fn mean(&self, name: &str, is_counted: impl Fn(DVec3) -> bool) -> f64 {
        let array = self.points.attributes.iter().find(|array| array.name == name).unwrap();
        let values: Vec<f64> = (0..array.len())
            .filter(|row| is_counted(self.points.position[*row]))
            .map(|row| array.get(row, 0))
            .collect();
        values.iter().sum::<f64>() / values.len() as f64
    }

    fn fact(&self, key: &str) -> Value {
        Fact::figures(&self.outcome.facts)[key].clone()
    }
}

#[test]
fn a_glowing_room_keeps_its_light() {
    on_both(async |gpu| {
        let (across, slack) = if is_roomy(&gpu) { (16.0, 0.05) } else { (5.0, 0.15) };
        let run = attempt(&gpu, Light::DYN, vec![tiled(&room(DVec3::ONE, 1.0), across, false)], json!({}))
            .await
            .unwrap()
            .verified(&gpu)
            .await;
        assert!((run.mean("radiosity", |_| true) / 2.0 - 1.0).abs() < slack, "{}", run.mean("radiosity", |_| true));
        let twice = again(&gpu, run.trial, json!({ "bounces": 2, "glow": 4 })).await.unwrap().verified(&gpu).await;
        assert!((twice.mean("irradiance", |_| true) / 6.0 - 1.0).abs() < slack);
        assert_eq!(twice.fact("map_seconds"), Fact::figures(&run.outcome.facts)["map_seconds"], "the map is kept");
    });
}

#[test]
fn a_wall_does_not_leak_however_it_is_sampled() {
    on_both(async |gpu| {
        let mut panels = room(DVec3::new(2.0, 1.0, 1.0), 0.0);
        panels[2].3 = 1.0;
        panels.push((1.1 * X, Y, Z, 0.0));
        let turn = DQuat::from_rotation_z(0.4) * DQuat::from_rotation_x(0.3);
        panels.iter_mut().for_each(|panel| *panel = (turn * panel.0, turn * panel.1, turn * panel.2, panel.3));
        let inputs = [
            (tiled(&panels, 14.0, false), 0.004),
            (tiled(&panels, 14.0, true), 0.02),
            (Dataset::Mesh(mesh(&panels)), 0.004),
        ];
        for (input, max_leak) in inputs.into_iter().filter(|_| is_roomy(&gpu)) {
            let run =
                attempt(&gpu, Light::DYN, vec![input], json!({ "samples": 2500 })).await.unwrap().verified(&gpu).await;
            let leak = run.mean("irradiance", |at| at.dot(turn * X) > 1.11)
                / run.mean("irradiance", |at| at.dot(turn * X) < 1.09);
            assert!(leak < max_leak, "{leak}");
        }
    });
}

#[test]
fn links_between_nodes_agree_with_the_pairs() {
    on_both(async |gpu| {
        let across = if is_roomy(&gpu) { 32.0 } else { 8.0 };
        let lamp = (DVec3::new(0.4, 0.4, 0.2), 0.25 * Y, 0.25 * X, 50.0);
        let far_apart = tiled(&[(DVec3::ZERO, X, Y, 0.0), (6.0 * Z + X, Y, X + 0.5 * Z, 0.0), lamp], across, false);
        let run = attempt(&gpu, Light::DYN, vec![far_apart], json!({ "bounces": 2 })).await.unwrap();
        let lit = |at: DVec3| at.z > 5.0;
        let floor = run.mean("radiosity", |at| at.z == 0.0);
        let ceiling = run.mean("irradiance", lit);
        // The expected irradiance treats the floor as one small source. The lamp hides part of the floor, which lowers
        // the ratio.
        assert!((0.3..1.0).contains(&(ceiling / (floor / (PI * 40.0)))), "{ceiling} {floor}");
        run.verified(&gpu).await;
    });
}

#[test]
fn a_bare_cloud_is_lit_and_does_not_shade_itself() {
    on_both(async |gpu| {
        let on_ball = |index: u32| {
            let z = 1.0 - f64::from(2 * index + 1) / 600.0;
            (DVec2::from_angle(2.399_963 * f64::from(index)) * (1.0 - z * z).sqrt()).extend(z)
        };
        let run =
            attempt(&gpu, Light::DYN, vec![Dataset::Points(Points::new((0..600).map(on_ball).collect()))], json!({}))
                .await;
        if !is_roomy(&gpu) {
            return assert!(run.err().unwrap().message.contains("thin them first"));
        }
        let run = run.unwrap().verified(&gpu).await;
        assert!(run.mean("irradiance", |at| at.z > 0.5) > 3.0 * run.mean("irradiance", |at| at.z < -0.8));
        let sky = again(&gpu, run.trial, json!({ "lamps": [], "sky": 2, "sky_colour": "#ffffff" })).await.unwrap();
        assert!((sky.mean("irradiance", |at| at.z > 0.98) / 2.0 - 1.0).abs() < 0.04);
    });
}

fn sampled(faces: &Faces, sample_area: f64) -> Vec<Surfel> {
    let set = RefCell::new(SurfelSet::default());
    on(Limits::DEFAULT, async |gpu| {
        let mut own = SurfelSet::default();
        sampling::sample(faces, sample_area, &mut own, &mut HostPacer::new(&gpu, &Job::default())).await.unwrap();
        set.replace(own);
    });
    set.take().surfels
}

#[test]
fn a_face_that_is_given_twice_is_sampled_once() {
    let mut twice = mesh(&[(DVec3::ZERO, X, Y, 0.0); 3]);
    twice.triangles.splice(4.., [[9, 10, 11], [9, 11, 8]]);
    let faces = Faces::of(&twice);
    let surfels = sampled(&faces, 0.01);
    assert_eq!((faces.area, surfels.len()), (1.0, 100));
    assert!(surfels.iter().map(|surfel| surfel.position).sum::<DVec3>().distance(50.0 * (X + Y)) < 1e-9);
}

#[test]
fn materials_are_painted_and_light_is_baked() {
    on_both(async |gpu| {
        let scene = Dataset::Mesh(mesh(&[(DVec3::ZERO, X, Y, 0.0), (0.5 * Z + X, Y, X, 3.0)]));
        let run = attempt(
            &gpu,
            Light::DYN,
            vec![scene],
            json!({ "samples": 200, "materials": [{ "name": "m0", "colour": "#ff0000" }] }),
        )
        .await
        .unwrap();
        assert_eq!(run.mean("albedo", |at| at.z == 0.0), 1.0);
        let baked = saved(&gpu, &run.outcome.outputs[0].1).await;
        let [red, green] =
            ["red", "green"].map(|name| baked.attributes.iter().find(|array| array.name == name).unwrap());
        assert!(red.get(1, 0) > red.get(0, 0) + 20.0 && green.get(1, 0) == 0.0);
        let refusal =
            again(&gpu, run.trial, json!({ "samples": 200, "materials": [{ "name": "oak" }] })).await.err().unwrap();
        assert!(refusal.message.contains("oak"));
    });
}

#[test]
fn a_viewpoint_sees_past_a_screen() {
    on_both(async |gpu| {
        let scene = tiled(
            &[(DVec3::ZERO, X, Y, 0.0), (0.5 * Z, 0.5 * X, Y, 0.0), (Z + 0.4 * (X + Y), 0.2 * Y, 0.2 * X, 0.0)],
            10.0,
            false,
        );
        let mut run = attempt(&gpu, visibility::Visibility::DYN, vec![scene], json!({ "from": [0.5, 0.5, 0.9] }))
            .await
            .unwrap()
            .verified(&gpu)
            .await;
        assert_eq!(
            [run.mean("seen", |at| at.z == 0.0 && at.x < 0.45), run.mean("seen", |at| at.z == 0.0 && at.x > 0.55)],
            [0.0, 1.0]
        );
        assert_eq!(saved(&gpu, &run.outcome.outputs[0].1).await.position.len(), run.fact("seen"));
        for by in ["exact", "map"] {
            let settings = json!({ "from": [0.45, 0.45, 1.0], "by": by });
            run = again(&gpu, run.trial, settings).await.unwrap();
            if by == "map" {
                // The map blurs the screen's shadow over 5 of these 154 points, which could hide a fault.
                let verdict = run.trial.verify(&gpu, &Job::default(), &mut run.outcome).await.unwrap();
                assert!(matches!(verdict.finding, Finding::CouldNotCheck(_)), "{}", verdict.headline);
            } else {
                run = run.verified(&gpu).await;
            }
            assert_eq!(
                [run.mean("seen", |at| at.z == 0.0 && at.x < 0.4), run.mean("seen", |at| at.z == 0.0 && at.x > 0.7)],
                [0.0, 1.0]
            );
        }
    });
}

/// Verify's finding once `fault` has changed the numbers of one of the claims.
fn finding_with(analysis: &DynAnalysis, evidence: &mut VerifyInput, name: &str, fault: impl Fn(&mut [f64])) -> Finding {
    let right = evidence.sample.clone();
    let Dataset::Points(claims) = &mut evidence.sample else { panic!("the claims are no points") };
    let array = claims.extras.iter_mut().find(|array| array.name == name).unwrap();
    let mut values: Vec<f64> = (0..array.values.len()).map(|index| array.values.number(index)).collect();
    fault(&mut values);
    *array = Array::new(name, array.components, values.into());
    let finding = analysis.verify.unwrap()(evidence).unwrap().finding;
    evidence.sample = right;
    finding
}

#[test]
fn verify_catches_a_lost_bounce_and_a_tenth_of_an_albedo_or_a_lamp() {
    on(Limits::DEFAULT, async |gpu| {
        let lamp = |x: f64, brightness: f64| json!({ "x": x, "y": 0.5, "z": 0.7, "size": 0.1, "brightness": brightness, "aim": [x, 0.5, 0] });
        let scene = tiled(&room(DVec3::new(3.0, 1.0, 1.0), 0.0), 4.0, false);
        let settings = json!({ "lamps": [lamp(0.5, 40.0), lamp(2.5, 8.0)] });
        let run = attempt(&gpu, Light::DYN, vec![scene], settings).await.unwrap();
        let mut evidence = run.trial.evidence(&gpu, &Job::default(), &run.outcome).await.unwrap();
        assert_eq!(finding_with(Light::DYN, &mut evidence, "albedo", |_| {}), Finding::Agrees);

        let darker = |albedos: &mut [f64]| albedos.iter_mut().for_each(|albedo| *albedo *= 0.9);
        assert_eq!(finding_with(Light::DYN, &mut evidence, "albedo", darker), Finding::Disagrees);
        // With no input to compare the albedo with, the bounces alone must show that another albedo was used.
        evidence.input = LoadedSource::empty();
        assert_eq!(finding_with(Light::DYN, &mut evidence, "albedo", darker), Finding::Disagrees);

        let bounces = named(&evidence.sample.points().unwrap().extras, "first_bounces").unwrap().values.clone();
        let without_the_fifth = |totals: &mut [f64]| {
            let first = 4 * totals.len();
            totals.iter_mut().enumerate().for_each(|(index, total)| *total -= bounces.number(first + index));
        };
        assert_eq!(finding_with(Light::DYN, &mut evidence, "irradiance", without_the_fifth), Finding::Disagrees);

        // The weaker lamp gives a sixth of the light, so this is under 2% of the whole.
        evidence.settings["lamps"][1]["brightness"] = json!(8.8);
        assert_eq!(finding_with(Light::DYN, &mut evidence, "albedo", |_| {}), Finding::Disagrees);

        // At a low quality the visibility map could explain the same error, but that does not count as agreement.
        evidence.settings.insert("quality".into(), json!(0.1));
        assert!(matches!(finding_with(Light::DYN, &mut evidence, "albedo", |_| {}), Finding::CouldNotCheck(_)));

        let mut early =
            again(&gpu, run.trial, json!({ "lamps": [lamp(0.5, 40.0), lamp(2.5, 8.0)], "bounces": 3 })).await.unwrap();
        early.trial.settings.remove("bounces");
        early.outcome.evidence["has_converged"] = json!(true);
        let verdict = early.trial.verify(&gpu, &Job::default(), &mut early.outcome).await.unwrap();
        assert_eq!(verdict.finding, Finding::Disagrees, "it stopped before it had converged");
    });
}

#[test]
fn verify_catches_wrong_visibility() {
    on(Limits::DEFAULT, async |gpu| {
        let flip_every =
            |step: usize| move |seen: &mut [f64]| seen.iter_mut().step_by(step).for_each(|seen| *seen = 1.0 - *seen);
        for (by, step, is_caught) in [("exact", 1000, true), ("map", 10, true), ("map", 30, false)] {
            let scene = tiled(&room(DVec3::ONE, 0.0), 5.0, false);
            let settings = json!({ "from": [0.5, 0.5, 0.0], "by": by });
            let run =
                attempt(&gpu, visibility::Visibility::DYN, vec![scene], settings).await.unwrap().verified(&gpu).await;
            let mut evidence = run.trial.evidence(&gpu, &Job::default(), &run.outcome).await.unwrap();
            let finding = finding_with(visibility::Visibility::DYN, &mut evidence, "seen", flip_every(step));
            assert!(finding != Finding::Agrees && (finding == Finding::Disagrees) == is_caught, "{by}: {finding:?}");
        }
    });
}

#[test]
fn verify_catches_light_that_was_solved_with_another_material() {
    on(Limits::DEFAULT, async |gpu| {
        let mut scene = mesh(&[(DVec3::ZERO, X, Y, 0.0), (0.5 * Z + X, Y, X, 3.0)]);
        let run = attempt(&gpu, Light::DYN, vec![Dataset::Mesh(scene.clone())], json!({ "samples": 100 })).await;
        let run = run.unwrap().verified(&gpu).await;
        let mut evidence = run.trial.evidence(&gpu, &Job::default(), &run.outcome).await.unwrap();
        evidence.settings.remove("materials");
        scene.materials[0].albedo *= 1.1;
        evidence.input = LoadedSource::Whole(Rc::new(Dataset::Mesh(scene)));
        assert_eq!(finding_with(Light::DYN, &mut evidence, "albedo", |_| {}), Finding::Disagrees);
    });
}

#[test]
fn far_sites_and_strays_are_lit_as_if_opened_alone() {
    on(Limits::DEFAULT, async |gpu| {
        let utm = DVec3::new(512_345.678, 5_432_109.876, 250.0);
        let room_at = |corner: DVec3| {
            room(DVec3::ONE, 1.0).into_iter().map(move |(at, one, other, glow)| (corner + at, one, other, glow))
        };
        let stray = (DVec3::ZERO, 0.01 * X, 0.01 * Y, 0.0);
        let panels: Vec<Panel> = room_at(utm).chain(room_at(utm + 300_000.3 * X)).chain([stray]).collect();
        let scene = Dataset::Mesh(mesh(&panels));
        let run = attempt(&gpu, Light::DYN, vec![scene.clone()], json!({ "samples": 1200 })).await.unwrap();
        let run = run.verified(&gpu).await;
        // A closed room that emits 1 and reflects half has a radiosity of 2.
        for corner in [utm, utm + 300_000.3 * X] {
            let radiosity = run.mean("radiosity", |at| at.distance(corner) < 2.0);
            assert!((radiosity / 2.0 - 1.0).abs() < 0.05, "{radiosity}");
        }
        assert!(run.outcome.warnings.is_empty());
        let refusal = attempt(&gpu, visibility::Visibility::DYN, vec![scene], json!({ "samples": 1200 })).await;
        assert!(refusal.err().unwrap().message.contains("too far apart"));

        // The automatic lamp and sky ignore a stray, which would otherwise put the lamp thousands of kilometres up.
        let floor = (utm, X, Y, 0.0);
        let mut means = Vec::new();
        for panels in [vec![floor], vec![floor, stray]] {
            let scene = Dataset::Mesh(mesh(&panels));
            let run = attempt(&gpu, Light::DYN, vec![scene.clone()], json!({ "samples": 400 })).await.unwrap();
            means.push(run.verified(&gpu).await.mean("irradiance", |at| at.distance(utm) < 2.0));
            let settings = json!({ "samples": 400, "from": utm + Z });
            let seen = attempt(&gpu, visibility::Visibility::DYN, vec![scene], settings).await.unwrap();
            assert_eq!(seen.mean("seen", |at| at.distance(utm) < 2.0), 1.0);
        }
        assert!((means[1] / means[0] - 1.0).abs() < 0.02, "{means:?}");
    });
}

#[test]
fn a_flipped_triangle_faces_as_its_neighbours_do() {
    let mut walls = mesh(&room(DVec3::ONE, 0.0));
    walls.triangles[3].swap(1, 2);
    let surfels = sampled(&Faces::of(&walls), 0.01);
    assert!(surfels.iter().all(|surfel| surfel.normal.as_dvec3().dot(0.5 - surfel.position) > 0.49));
}
