//! Tests of evaluating and drawing whole scenes: caching, failures, drafts, cancellation, picking and the gallery.

use glam::{DVec2, UVec2};
use serde_json::{Value, json};

use super::*;
use crate::examples::GALLERY;
use crate::render::{Camera, Coverage, Detail, Drawable, Picture, Renderer, Theme, ViewOptions, Viewport};
use crate::scene::{FileRef, Section, Store};
use octant_data::settings::Declared;
use octant_formats::File;
use octant_gpu::Limits;
use octant_gpu::testing::{TINY, on, open};

struct NoFiles;

impl Store for NoFiles {
    fn open(&self, file: &FileRef) -> Result<File> {
        Err(file.missing())
    }
}

pub(super) fn engine(gpu: Gpu) -> Session {
    Session::new(gpu, Rc::new(Loader::new(NoFiles)))
}

/// Builds a scene with glyphs in a vortex, streamlines that are seeded at the glyphs, and a slice.
fn chain() -> Scene {
    let layers = json!([
        { "id": "arrows", "analysis": "glyphs", "inputs": { "field": "f" }, "params": { "across": 6 } },
        { "id": "lines", "analysis": "streamlines", "inputs": { "field": "f", "seeds": "arrows" }, "params": { "max_steps": 40 } },
        { "id": "cut", "analysis": "slice", "inputs": { "field": "f" }, "params": { "centre": [0, 0, 0.1], "across": 40 } },
    ]);
    Scene::from_json(&json!({ "version": 1, "sources": [{ "id": "f", "example": "vortex" }], "layers": layers }))
        .unwrap()
}

fn set(scene: &mut Scene, section: Section, key: &str, value: Value) {
    scene.set(&section, [(key.to_owned(), value)]).unwrap();
}

fn fact(evaluation: &Evaluation, scene: &Scene, id: &str, key: &str) -> Value {
    evaluation.summary(scene)["layers"][id][key].clone()
}

#[test]
fn only_what_is_stale_runs_again() {
    on(Limits::DEFAULT, async |gpu| {
        let engine = engine(gpu.clone());
        let job = Job::default();
        let mut scene = chain();
        let mut before = engine.evaluate(&scene, &job, Quality::Full).await;
        let changes = [
            (Section::Display("lines".into()), "width", &[][..]),
            (Section::Params("lines".into()), "max_steps", &["lines"]),
            (Section::Params("arrows".into()), "across", &["arrows", "lines"]),
        ];
        for (section, key, stale) in changes {
            set(&mut scene, section, key, json!(5));
            let after = engine.evaluate(&scene, &job, Quality::Full).await;
            let rerun = scene.ids().filter(|id| !Rc::ptr_eq(before.computed(id).unwrap(), after.computed(id).unwrap()));
            assert_eq!(rerun.collect::<Vec<_>>(), stale);
            before = after;
        }
        assert_eq!(fact(&before, &scene, "lines", "lines"), 25);
        drop(before);
        engine.evaluate(&Scene::default(), &job, Quality::Full).await;
        assert_eq!(gpu.used_bytes(), 0);
    });
}

#[test]
fn a_failure_stops_only_what_depends_on_it() {
    on(Limits::DEFAULT, async |gpu| {
        let mut scene = chain();
        set(&mut scene, Section::Params("arrows".into()), "array", json!("wind"));
        let evaluation = engine(gpu).evaluate(&scene, &Job::default(), Quality::Full).await;
        let kinds: Vec<_> =
            evaluation.nodes.iter().map(|node| node.result.as_ref().err().map(|error| error.kind)).collect();
        assert_eq!(kinds, [None, Some(ErrorKind::Input), Some(ErrorKind::Blocked), None]);
        assert!(evaluation.check(&scene).unwrap_err().message.starts_with("layer \"arrows\": array: unknown"));
    });
}

#[test]
fn the_summary_names_a_parameter_that_has_no_effect() {
    on(Limits::DEFAULT, async |gpu| {
        let engine = engine(gpu);
        let mut scene = chain();
        let changes = [
            ("tube_radius", json!(0.01), json!(["tube_radius has no effect unless shape is tubes"])),
            ("shape", json!("tubes"), json!([])),
            ("radius", json!(0.5), json!(["radius has no effect when seeds are given"])),
        ];
        for (key, value, warnings) in changes {
            set(&mut scene, Section::Params("lines".into()), key, value);
            let evaluation = engine.evaluate(&scene, &Job::default(), Quality::Full).await;
            assert_eq!(fact(&evaluation, &scene, "lines", "warnings"), warnings);
        }
    });
}

#[test]
fn a_slow_layer_drafts_says_so_and_is_then_done_in_full() {
    on(Limits::DEFAULT, async |gpu| {
        let engine = engine(gpu);
        let job = Job::default();
        let scene = chain();
        engine.seconds.borrow_mut().insert("lines".into(), 4.0 * DRAFT_SECONDS);
        let draft = engine.evaluate(&scene, &job, Quality::Draft).await;
        assert_eq!(fact(&draft, &scene, "lines", "lines"), 9);
        assert_eq!(fact(&draft, &scene, "lines", "warnings"), json!(["this is a coarse preview while you drag"]));
        assert_eq!(fact(&engine.evaluate(&scene, &job, Quality::Full).await, &scene, "lines", "lines"), 36);
    });
}

#[test]
fn cancelled_work_waits_to_be_asked_for_again() {
    on(Limits::DEFAULT, async |gpu| {
        let engine = engine(gpu);
        let cancelled = Job::default();
        let scene = chain();
        cancelled.cancel();
        for job in [&cancelled, &Job::default()] {
            assert_eq!(
                engine.evaluate(&scene, job, Quality::Full).await.check(&scene).unwrap_err().kind,
                ErrorKind::Cancelled
            );
        }
        engine.forget_failures(|_| true);
        assert!(engine.evaluate(&scene, &Job::default(), Quality::Full).await.check(&scene).is_ok());
    });
}

#[test]
fn every_layer_of_the_gallery_verifies_and_euler_is_far_worse_than_rk4() {
    let is_expected = |warning: &String| warning.contains("is software") || warning.contains("400 lines is spent");
    on(Limits::DEFAULT, async |gpu| {
        let engine = engine(gpu);
        let job = Job::default();
        let mut errors = HashMap::new();
        for exhibit in GALLERY {
            let mut scene = Scene::parse(exhibit.scene.as_bytes()).unwrap();
            // Other analyses size themselves for a software GPU, but light would still take minutes there.
            for layer in scene.layers.iter_mut().filter(|layer| layer.analysis.name == "light") {
                layer.params.insert("samples".into(), 1500.into());
            }
            let evaluation = engine.evaluate(&scene, &job, Quality::Full).await;
            evaluation.check(&scene).unwrap();
            for layer in scene.layers.iter().filter(|layer| layer.analysis.verify.is_some()) {
                let computed = evaluation.computed(&layer.id).unwrap();
                let verdict = engine.verify(layer, computed, &job).await.unwrap();
                assert!(
                    verdict.agrees() && computed.outcome.warnings.iter().all(is_expected),
                    "{}: {:?}",
                    exhibit.name,
                    verdict.facts
                );
                errors.insert(layer.id.clone(), fact(&evaluation, &scene, &layer.id, "verify")["error_worst"].as_f64());
            }
        }
        assert!(errors["rk4"] < Some(0.05) && errors["euler"] > Some(10.0), "{errors:?}");
    });
}

/// Stands in for a font by drawing every label as a solid block.
fn blocks(text: &str, size: f64) -> Coverage {
    let size = UVec2::new(text.len() as u32 * 5, size as u32);
    Coverage { size, pixels: vec![255; size.element_product() as usize] }
}

#[test]
fn tiles_and_parts_leave_no_seams_in_a_picture() {
    let scene = chain();
    let job = Job::default();
    let draw = async |gpu: Gpu| {
        let drawables = engine(gpu.clone())
            .evaluate(&scene, &job, Quality::Full)
            .await
            .drawables(&scene, &gpu, &job)
            .await
            .unwrap();
        let picture = Picture {
            drawables: &drawables,
            camera: Camera::default(),
            options: ViewOptions::default(),
            theme: Theme::Light,
        };
        Renderer::new(&gpu, Box::new(blocks)).image(&job, &picture, UVec2::new(601, 403)).await.unwrap()
    };
    let [whole, tiled] =
        [Limits::DEFAULT, Limits { texture_3d: 64, ..TINY }].map(|limits| pollster::block_on(draw(open(limits))));
    let drawn = whole.iter().filter(|channel| **channel < 250).count();
    let different = whole.iter().zip(&tiled).filter(|(a, b)| a.abs_diff(**b) > 24).count();
    assert!(drawn > whole.len() / 20 && different < drawn / 200, "{different} of {drawn}");
}

#[test]
fn drawing_in_slices_changes_no_pixel_and_no_pick_and_can_be_cancelled() {
    let sources = json!([{ "id": "f", "example": "vortex", "display": { "surface": "peaks" } }]);
    let params = json!({ "shape": "tubes", "tube_radius": 0.1, "count": 12, "max_steps": 20 });
    let layers = json!([{ "id": "tubes", "analysis": "streamlines", "inputs": { "field": "f" }, "params": params }]);
    let scene = Scene::from_json(&json!({ "version": 1, "sources": sources, "layers": layers })).unwrap();
    let size = UVec2::new(80, 60);
    let viewport = Viewport::image(size.as_dvec2());
    let draw = async |gpu: Gpu| {
        let job = Job::default();
        let evaluation = engine(gpu.clone()).evaluate(&scene, &job, Quality::Full).await;
        let drawables = evaluation.drawables(&scene, &gpu, &job).await.unwrap();
        let renderer = Renderer::new(&gpu, Box::new(blocks));
        let format = wgpu::TextureFormat::Rgba8Unorm;
        let window = gpu.attachment(size, format, 1);
        let cancelled = Job::default();
        cancelled.cancel();
        let mut seen = Vec::new();
        let mut were_cancelled = Vec::new();
        // The field's faces hide the tubes, so each is drawn alone.
        for drawables in drawables.chunks(1) {
            let options = ViewOptions { axes: false, legend: false };
            let picture = Picture { drawables, camera: Camera::default(), options, theme: Theme::Light };
            let image = renderer.image(&job, &picture, size).await.unwrap();
            let covered: Vec<_> = (0..).zip(image.chunks(3)).filter(|(_, rgb)| **rgb != [255; 3]).collect();
            assert!(covered.len() > 100);
            let (middle, _) = covered[covered.len() / 2];
            let pixel = UVec2::new(middle % size.x, middle / size.x).as_dvec2();
            seen.push((picture.pick(&gpu, viewport, pixel).await.unwrap(), image));
            let texture = || Ok(window.view.texture().clone());
            let frame = renderer.frame(&cancelled, &picture, viewport, Detail::Full, format, texture).await;
            were_cancelled.push(frame.is_err());
        }
        (seen, were_cancelled)
    };
    let (whole, were_cancelled) = pollster::block_on(draw(open(Limits::DEFAULT)));
    assert_eq!(were_cancelled, [false; 2]);
    let (sliced, were_cancelled) = pollster::block_on(draw(open(Limits { draw_cost: 2000, ..Limits::DEFAULT })));
    assert_eq!(were_cancelled, [true; 2]);
    assert!(whole[1].0.is_some() && whole == sliced);
}

#[test]
fn a_pick_reads_the_values_where_the_pointer_is() {
    on(Limits::DEFAULT, async |gpu| {
        let mut scene = chain();
        let job = Job::default();
        scene.remove("lines");
        scene.remove("arrows");
        let drawables = engine(gpu.clone())
            .evaluate(&scene, &job, Quality::Full)
            .await
            .drawables(&scene, &gpu, &job)
            .await
            .unwrap();
        let picture = Picture {
            drawables: &drawables,
            camera: Camera::read(&scene.camera).unwrap(),
            options: ViewOptions::default(),
            theme: Theme::Dark,
        };
        let viewport = Viewport::image(DVec2::new(1600.0, 1200.0));
        let point = glam::DVec3::new(0.5, 0.0, 0.1);
        let picked =
            picture.pick(&gpu, viewport, picture.viewpoint(viewport).project(point).unwrap()).await.unwrap().unwrap();
        assert!(picked.name == "cut" && picked.position.distance(point) < 0.01, "{picked:?}");
        let across: f64 = picked.values[0].1.split(", ").nth(1).unwrap().parse().unwrap();
        assert!((across - (1.0 - (-1.0_f64).exp())).abs() < 0.01, "{picked:?}");
        assert_eq!(picture.pick(&gpu, viewport, DVec2::splat(3.0)).await.unwrap(), None);
    });
}

#[test]
fn hiding_a_model_leaves_what_was_made_of_it_upright() {
    on(Limits::DEFAULT, async |gpu| {
        let text = "v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n";
        let job = Job::default();
        let scene = Scene::from_json(&json!({
            "version": 1,
            "sources": [{ "id": "a", "name": "a.obj", "text": text, "display": { "visible": false } }],
            "layers": [{ "id": "b", "analysis": "measure", "inputs": { "points": "a" }, "params": { "from": [0, 0, 0], "to": [0, 1, 1] } }],
        }))
        .unwrap();
        let evaluation = engine(gpu.clone()).evaluate(&scene, &job, Quality::Full).await;
        let drawables = evaluation.drawables(&scene, &gpu, &job).await.unwrap();
        assert_eq!(drawables.iter().map(|drawable| &drawable.item.id).collect::<Vec<_>>(), ["b"]);
        let camera = Camera::default();
        let options = ViewOptions::default();
        let picture = Picture { drawables: &drawables, camera, options, theme: Theme::Light };
        assert!(picture.viewpoint(Viewport::image(DVec2::splat(100.0))).y_up);
    });
}

fn inline(name: &str, text: &str, display: Value) -> Scene {
    Scene::from_json(
        &json!({ "version": 1, "sources": [{ "id": "a", "name": name, "text": text, "display": display }] }),
    )
    .unwrap()
}

#[test]
fn a_source_in_many_parts_is_drawn_and_picked_as_in_one() {
    let side = 60;
    let height = |point: usize| (point % side) as f64 * (point / side) as f64 / 200.0;
    let vertices: String = (0..side * side)
        .map(|point| format!("v {} {} {}\n", 5e5 + (point % side) as f64, point / side, height(point)))
        .collect();
    let squares = (1..side * (side - 1)).filter(|corner| corner % side != 0);
    let faces: String =
        squares.map(|corner| format!("f {corner} {} {} {}\n", corner + 1, corner + side + 1, corner + side)).collect();
    let rows: String = (0..side * side)
        .map(|point| format!("{},{},{},{}\n", point % side, point / side, height(point), 3e8 + height(point)))
        .collect();
    let heights: String = (0..side * side).map(|point| format!("{} ", height(point))).collect();
    let scenes = [
        (inline("a.obj", &(vertices + &faces), json!({ "colour_by": "z" })), "z"),
        (inline("a.csv", &format!("x,y,z,time\n{rows}"), json!({ "colour_by": "time", "width": 12 })), "time"),
        (
            inline(
                "a.asc",
                &format!("ncols 60\nnrows 60\nxllcorner 5e5\nyllcorner 0\ncellsize 1\n{heights}"),
                json!({}),
            ),
            "height",
        ),
    ];
    for (scene, quantity) in scenes {
        let look = async |gpu: Gpu| {
            let job = Job::default();
            let evaluation = engine(gpu.clone()).evaluate(&scene, &job, Quality::Full).await;
            evaluation.check(&scene).unwrap();
            let drawables = evaluation.drawables(&scene, &gpu, &job).await.unwrap();
            let options = ViewOptions { axes: false, legend: false };
            let picture = Picture { drawables: &drawables, camera: Camera::default(), options, theme: Theme::Light };
            let picked = picture
                .pick(&gpu, Viewport::image(DVec2::splat(400.0)), DVec2::new(200.0, 220.0))
                .await
                .unwrap()
                .unwrap();
            let value: f64 = picked.values.iter().find(|(name, _)| name == quantity).unwrap().1.parse().unwrap();
            assert!((value % 1e8 - picked.position.z).abs() < 0.4, "{picked:?}");
            Renderer::new(&gpu, Box::new(blocks)).image(&job, &picture, UVec2::splat(250)).await.unwrap()
        };
        let [whole, parts] = [Limits::DEFAULT, TINY].map(|limits| pollster::block_on(look(open(limits))));
        let yellow = whole.chunks(3).filter(|rgb| rgb[0] > 120 && rgb[0] > rgb[2].saturating_add(25)).count();
        assert!(yellow > 50 && whole == parts, "{quantity}: {yellow}");
    }
}

#[test]
fn a_further_output_feeds_a_layer_and_goes_with_its_own() {
    on(Limits::DEFAULT, async |gpu| {
        let layers = json!([
            { "id": "cast", "analysis": "raycast", "inputs": { "mesh": "wheel" }, "params": { "across": 30 } },
            { "id": "gap", "analysis": "distance", "inputs": { "points": "cast.hits", "to": "wheel" } },
        ]);
        let sources = json!([{ "id": "wheel", "example": "wheel" }]);
        let mut scene = Scene::from_json(&json!({ "version": 1, "sources": sources, "layers": layers })).unwrap();
        let evaluation = engine(gpu).evaluate(&scene, &Job::default(), Quality::Full).await;
        assert_eq!(fact(&evaluation, &scene, "gap", "points"), fact(&evaluation, &scene, "cast", "hits"));
        assert_eq!(fact(&evaluation, &scene, "gap", "within"), 1.0);
        scene.remove("cast");
        assert_eq!(scene.layers, []);
    });
}

#[test]
fn the_nearer_of_two_translucent_sheets_is_on_top_whichever_comes_first() {
    on(Limits::DEFAULT, async |gpu| {
        for heights in [[0.0, 0.5], [0.5, 0.0]] {
            let sheet = |(z, colour): (f64, &str)| {
                let text = format!("v -1 -1 {z}\nv 1 -1 {z}\nv 0 1 {z}\nf 1 2 3\n");
                json!({ "id": &colour[1..], "name": "a.obj", "text": text, "display": { "colour": colour, "opacity": 0.5 } })
            };
            let sources: Value = heights.into_iter().zip(["#ff0000", "#0000ff"]).map(sheet).collect();
            let scene = Scene::from_json(&json!({ "version": 1, "sources": sources })).unwrap();
            let job = Job::default();
            let evaluation = engine(gpu.clone()).evaluate(&scene, &job, Quality::Full).await;
            let drawables = evaluation.drawables(&scene, &gpu, &job).await.unwrap();
            let camera = Camera {
                azimuth: Some(0.0),
                elevation: Some(90.0),
                y_up: Some(false),
                orthographic: true,
                ..Camera::default()
            };
            let options = ViewOptions { axes: false, legend: false };
            let picture = Picture { drawables: &drawables, camera, options, theme: Theme::Light };
            let image = Renderer::new(&gpu, Box::new(blocks)).image(&job, &picture, UVec2::splat(41)).await.unwrap();
            let [red, green, blue] = [0, 1, 2].map(|part| i32::from(image[image.len() / 2 - 1 + part]));
            // The pixel blends half of the near sheet, a quarter of the far sheet and a quarter of the white
            // background.
            let lead = if heights[0] > heights[1] { red - blue } else { blue - red };
            assert!((lead - 63).abs() < 6 && (green - 64).abs() < 3, "{red} {green} {blue}");
        }
    });
}

#[test]
fn surface_cells_serve_as_a_mesh_and_polydata_with_vectors_as_a_field() {
    let square = "POINTS 4 float\n0 0 0 1 0 0 1 1 0 0 1 0\n";
    let vtk = |body: String| format!("# vtk DataFile Version 3.0\nsquare\nASCII\nDATASET {body}\n");
    let vectors = "POINT_DATA 4\nVECTORS v float\n1 0 0 1 0 0 1 0 0 1 0 0";
    let cells = vtk(format!("UNSTRUCTURED_GRID\n{square}CELLS 1 5\n4 0 1 2 3\nCELL_TYPES 1\n9\n{vectors}"));
    let polydata = vtk(format!("POLYDATA\n{square}POLYGONS 1 5\n4 0 1 2 3\n{vectors}"));
    on(Limits::DEFAULT, async |gpu| {
        for text in [&cells, &polydata] {
            let sources = json!([
                { "id": "square", "name": "square.vtk", "text": text },
                { "id": "probe", "name": "probe.csv", "text": "x,y,z\n0.5,0.25,2\n" },
            ]);
            let layers = json!([
                { "id": "gap", "analysis": "distance", "inputs": { "points": "probe", "to": "square" } },
                { "id": "lines", "analysis": "streamlines", "inputs": { "field": "square" }, "params": { "count": 3 } },
            ]);
            let scene = Scene::from_json(&json!({ "version": 1, "sources": sources, "layers": layers })).unwrap();
            let evaluation = engine(gpu.clone()).evaluate(&scene, &Job::default(), Quality::Full).await;
            evaluation.check(&scene).unwrap();
            assert!((fact(&evaluation, &scene, "gap", "mean").as_f64().unwrap() - 2.0).abs() < 1e-6);
            assert_eq!(fact(&evaluation, &scene, "lines", "lines"), 3);
        }
    });
}

#[test]
fn undo_finds_earlier_results_until_their_source_is_removed() {
    on(Limits::DEFAULT, async |gpu| {
        let mut engine = engine(gpu);
        engine.keeps_results_for_undo = true;
        let job = Job::default();
        let cut = async |scene: &Scene, quality| {
            Rc::downgrade(engine.evaluate(scene, &job, quality).await.computed("cut").unwrap())
        };
        let moved = |height: f64| {
            let mut scene = chain();
            set(&mut scene, Section::Params("cut".into()), "centre", json!([0, 0, height]));
            scene
        };
        let first = cut(&chain(), Quality::Full).await;
        let in_drag = cut(&moved(0.15), Quality::Draft).await;
        let second = cut(&moved(0.2), Quality::Full).await;
        assert!(in_drag.upgrade().is_none());
        assert!(cut(&chain(), Quality::Full).await.ptr_eq(&first));
        assert!(cut(&moved(0.2), Quality::Full).await.ptr_eq(&second));
        engine.evaluate(&Scene::default(), &job, Quality::Full).await;
        assert!(first.upgrade().is_none() && second.upgrade().is_none());
    });
}

#[test]
fn colours_keep_their_range_during_a_drag() {
    on(Limits::DEFAULT, async |gpu| {
        let engine = engine(gpu.clone());
        let job = Job::default();
        let drawn = async |scene: &Scene, earlier: &[Drawable]| {
            let evaluation = engine.evaluate(scene, &job, Quality::Full).await;
            evaluation.drawables_like(earlier, scene, &gpu, &job).await.unwrap()
        };
        let range = |drawables: &[Drawable]| {
            drawables.iter().find(|drawable| drawable.item.id == "lines").unwrap().automatic()["range"].clone()
        };
        let mut scene = chain();
        let before = drawn(&scene, &[]).await;
        set(&mut scene, Section::Params("arrows".into()), "across", json!(3));
        assert_eq!(range(&drawn(&scene, &before).await), range(&before));
        assert_ne!(range(&drawn(&scene, &[]).await), range(&before));
    });
}
