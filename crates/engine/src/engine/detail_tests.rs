//! Tests of scans that exceed the budget of points: what their layers say, regions at full density, and the view.

use std::io::Cursor;

use glam::{DVec2, DVec3, dvec3};
use serde_json::{Value, json};

use super::*;
use crate::render::{Camera, Picture, Theme, ViewOptions, Viewport};
use crate::scene::FilesByHash;
use octant_data::random::Random;
use octant_data::settings::{Declared, object};
use octant_data::{Bounds, Dataset, Lattice, Points};
use octant_formats::{File, Writer};
use octant_gpu::Limits;
use octant_gpu::testing::on;

const CORNER: DVec3 = dvec3(512_000.0, 5_400_000.0, 0.0);

/// Random points on 128 m by 128 m of ground, in steps of 1/64 m.
fn site(count: usize) -> Points {
    let mut random = Random::seeded(3);
    let place = |_| CORNER + (random.point() * dvec3(8192.0, 8192.0, 32.0)).floor() / 64.0;
    let lattice = Some(Lattice { scale: DVec3::splat(1.0 / 64.0), offset: CORNER });
    Points { lattice, ..Points::new((0..count).map(place).collect()) }
}

fn session(
    gpu: &Gpu,
    name: &str,
    points: &Points,
    budget: u64,
    layers: Value,
) -> (Session, Rc<Loader<FilesByHash>>, Scene) {
    let mut bytes = Cursor::new(Vec::new());
    octant_formats::write(&Dataset::Points(points.clone()), Writer::for_name(name).unwrap(), &mut bytes).unwrap();
    let hash = "0".repeat(64);
    let loader = Rc::new(Loader::new(FilesByHash::from([(hash.clone(), File::from_bytes(name, bytes.into_inner()))])));
    let mut session = Session::new(gpu.clone(), loader.clone());
    session.point_budget = Some(budget);
    let sources = json!([{ "id": "scan", "name": name, "sha256": hash }]);
    (session, loader, Scene::from_json(&json!({ "version": 1, "sources": sources, "layers": layers })).unwrap())
}

#[test]
fn crop_and_section_of_a_level_of_detail_have_every_point_and_other_layers_say_what_they_saw() {
    on(Limits::DEFAULT, async |gpu| {
        let points = site(4000);
        let region = Bounds { min: CORNER + dvec3(10.01, 20.01, -1.0), max: CORNER + dvec3(50.01, 60.01, 9.0) };
        let middle = CORNER + 64.005;
        let layers = json!([
            { "id": "crop", "analysis": "crop", "inputs": { "points": "scan" }, "params": { "low": region.min, "high": region.max } },
            { "id": "cut", "analysis": "section", "inputs": { "points": "scan" },
              "params": { "centre": middle, "normal": [1, 0, 0], "thickness": 8 } },
            { "id": "all", "analysis": "crop", "inputs": { "points": "scan" } },
            { "id": "later", "analysis": "crop", "inputs": { "points": "all" } },
        ]);
        let (session, _, scene) = session(&gpu, "a.las", &points, 1000, layers);
        let job = Job::default();
        let evaluation = session.evaluate(&scene, &job, Quality::Full).await;
        let summary = evaluation.summary(&scene);
        let detail = json!({ "points": 1000, "total": 4000, "level": null, "step": 4 });
        assert_eq!(summary["sources"]["scan"]["level_of_detail"], detail);
        for layer in [&summary["layers"]["all"], &summary["layers"]["later"]] {
            assert_eq!((&layer["kept"], &layer["level_of_detail"]), (&json!(1000), &detail));
            assert!(layer["warnings"][0].as_str().unwrap().contains("only a level of detail"));
        }
        let in_box = |at: &DVec3| region.contains(*at);
        let in_slab = |at: &DVec3| (at.x - middle.x).abs() <= 4.0;
        for (id, is_kept) in [("crop", &in_box as &dyn Fn(&DVec3) -> bool), ("cut", &in_slab)] {
            let computed = evaluation.computed(id).unwrap();
            let kept = computed.outcome.dataset(&gpu, &job).await.unwrap();
            assert_eq!(
                kept.points().unwrap().position,
                Vec::from_iter(points.position.iter().copied().filter(is_kept))
            );
            assert!(computed.outcome.warnings.is_empty() && computed.level_of_detail().is_none());
        }
        let again = session.evaluate(&scene, &job, Quality::Draft).await;
        assert!(Rc::ptr_eq(again.computed("crop").unwrap(), evaluation.computed("crop").unwrap()));
    });
}

#[test]
fn the_view_of_copc_gets_every_point_that_a_close_camera_sees() {
    on(Limits::DEFAULT, async |gpu| {
        let points = site(70_000);
        let (session, loader, scene) = session(&gpu, "a.copc.laz", &points, 20_000, json!([]));
        let job = Job::default();
        let evaluation = session.evaluate(&scene, &job, Quality::Full).await;
        assert_eq!(evaluation.summary(&scene)["sources"]["scan"]["level_of_detail"]["level"], 0);
        let drawables = evaluation.drawables(&scene, &gpu, &job).await.unwrap();
        let camera =
            Camera::read(&object(json!({ "target": CORNER + dvec3(20.0, 20.0, 0.0), "distance": 30 }))).unwrap();
        let options = ViewOptions::read(&scene.view).unwrap();
        let size = DVec2::splat(400.0);
        let viewpoint =
            Picture { drawables: &drawables, camera, options, theme: Theme::Light }.viewpoint(Viewport::image(size));

        let source = session.next_to_refine(&scene, &evaluation, &viewpoint).unwrap();
        let choice = loader.nodes_in_view(&session.within_budget(&source), &viewpoint, session.view_budget());
        assert!(session.refine(&source, viewpoint, choice, &job).await.unwrap());
        assert!(session.next_to_refine(&scene, &evaluation, &viewpoint).is_none());

        let refined = session.with_refinements(&evaluation, drawables, &job).await.unwrap();
        let shown = refined[0].item.resident.feed().unwrap().whole().await.unwrap();
        let shown = &shown.points().unwrap().position;
        let is_seen =
            |at: &&DVec3| viewpoint.project(**at).is_some_and(|pixel| pixel.min(size - pixel).min_element() >= 0.0);
        let seen = points.position.iter().filter(is_seen).count();
        assert!(seen > 500 && shown.len() < 40_000, "{seen}, {}", shown.len());
        assert_eq!(shown.iter().filter(is_seen).count(), seen);
    });
}
