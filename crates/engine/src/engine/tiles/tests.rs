//! Tests that tiles give the answer of a single pass. The budget is so small that the scans are cut into many tiles.

use std::collections::HashMap;
use std::io::Cursor;
use std::rc::Rc;

use glam::{DVec3, dvec3};
use serde_json::{Value, json};

use super::Workspace;
use crate::engine::{Loader, Session};
use crate::scene::{FileRef, OpenedSource, Scene, Store};
use octant_data::error::Result;
use octant_data::random::Random;
use octant_data::{Array, Crs, Dataset, Frame, Lattice, Points, Values};
use octant_formats::{File, Spool, Writer};
use octant_gpu::testing::on;
use octant_gpu::{Gpu, Job, Limits};

const SITE: DVec3 = dvec3(512_000.0, 5_400_000.0, 300.0);
const TILE_POINTS: usize = 600;

#[derive(Clone)]
struct Files(HashMap<String, File>);

impl Store for Files {
    fn open(&self, file: &FileRef) -> Result<File> {
        self.0.get(&file.name).cloned().ok_or_else(|| file.missing())
    }
}

fn saved(dataset: &Dataset, name: &str) -> Vec<u8> {
    let mut out = Cursor::new(Vec::new());
    octant_formats::write(dataset, Writer::for_name(name).unwrap(), &mut out).unwrap();
    out.into_inner()
}

/// A LAS file in millimetres, in which every 97th point is withheld.
fn las(positions: Vec<DVec3>, epsg: u32) -> Vec<u8> {
    let column = |value: fn(usize) -> u8| Values::U8((0..positions.len()).map(value).collect());
    let attributes = vec![
        Array::new("classification", 1, column(|row| (row % 5 + row / 2000) as u8)),
        Array::new("withheld", 1, column(|row| u8::from(row % 97 == 0))),
    ];
    let step = if epsg == 4326 { dvec3(1e-8, 1e-8, 1e-3) } else { DVec3::splat(1e-3) };
    let lattice = Lattice { scale: step, offset: positions[1].round() };
    let position = positions.iter().map(|at| ((at - lattice.offset) / step).round() * step + lattice.offset).collect();
    let frame = Frame::of_crs(Some(Crs::from_epsg(epsg)));
    saved(
        &Dataset::Points(Points { position, attributes, frame, lattice: Some(lattice), ..Points::default() }),
        "a.las",
    )
}

/// Hills in no spatial order, with a much denser spot and with points in the air.
fn hills(seed: u32, count: usize) -> Vec<DVec3> {
    let mut random = Random::seeded(seed);
    let place = |row: usize| {
        let at = random.point() * if row.is_multiple_of(4) { 6.0 } else { 100.0 };
        let height = if row.is_multiple_of(101) { 0.2 * at.z } else { 0.001 * at.z };
        SITE + at.with_z(3.0 * (at.x / 9.0).sin() + 2.0 * (at.y / 7.0).cos() + height)
    };
    (0..count).map(place).collect()
}

/// The hills with more coincident points than a tile holds, and with strays that are kilometres away.
fn awkward() -> Vec<DVec3> {
    let mut points = hills(3, 4000);
    points.iter_mut().skip(2).step_by(4).for_each(|point| *point = SITE + dvec3(40.0, 50.0, 9.0));
    points[7] = SITE + dvec3(90_000.0, 0.0, 0.0);
    points[1500] = SITE + dvec3(20.0, -70_000.0, 10.0);
    points[3001].z = -9999.0 * 30.0;
    points
}

fn files(files: Vec<(&str, Vec<u8>)>) -> Files {
    Files(files.into_iter().map(|(name, bytes)| (name.to_owned(), File::from_bytes(name, bytes))).collect())
}

fn layer(id: &str, analysis: &str, points: &str, params: Value) -> Value {
    json!({ "id": id, "analysis": analysis, "inputs": { "points": points }, "params": params })
}

fn distance(id: &str, points: &str, to: &str, is_signed: bool) -> Value {
    json!({ "id": id, "analysis": "distance", "inputs": { "points": points, "to": to }, "params": { "signed": is_signed } })
}

fn workspace() -> Workspace {
    let mut workspace = Workspace::new(20_000, 50, Rc::new(|| Ok(Box::new(Vec::new()) as Box<dyn Spool>)));
    workspace.tile_points = TILE_POINTS;
    workspace
}

/// The scene, whose sources are named after the files' stems, and its LAS files as scans.
fn scene_of(files: &Files, layers: &[Value]) -> (Scene, HashMap<String, OpenedSource>) {
    let source = |name: &String| json!({ "id": name.split('.').next(), "path": name });
    let sources: Vec<Value> = files.0.keys().map(source).collect();
    let scene = Scene::from_json(&json!({ "version": 1, "sources": sources, "layers": layers })).unwrap();
    let mut scans = HashMap::new();
    for source in &scene.sources {
        scans.extend(source.spec.open_scan(files).unwrap().map(|scan| (source.id.clone(), scan)));
    }
    (scene, scans)
}

/// Summaries must agree but for their times, and for the sums that a single pass takes in f32. The data's lengths are
/// metres, so a figure near 0 may have the error of a figure of 1.
#[track_caller]
fn assert_same_summary(tiled: &Value, whole: &Value, place: &str, tolerance: f64) {
    match (tiled, whole) {
        (Value::Object(tiled), Value::Object(whole)) => {
            assert!(tiled.keys().eq(whole.keys()), "{place}: {tiled:?} and {whole:?}");
            for key in whole.keys().filter(|key| *key != "seconds") {
                assert_same_summary(&tiled[key], &whole[key], &format!("{place}/{key}"), tolerance);
            }
        }
        (Value::Array(tiled), Value::Array(whole)) if tiled.len() == whole.len() => {
            tiled.iter().zip(whole).for_each(|(tiled, whole)| assert_same_summary(tiled, whole, place, tolerance));
        }
        _ if whole.is_f64() => {
            let [tiled, whole] = [tiled, whole].map(|number| number.as_f64().unwrap());
            assert!((tiled - whole).abs() <= tolerance * whole.abs().max(1.0), "{place}: {tiled} and {whole}");
        }
        _ => assert_eq!(tiled, whole, "{place}"),
    }
}

/// Runs the layers both ways, and compares their summaries. Returns each layer's points from tiles and from a single pass.
async fn both_ways(gpu: &Gpu, files: &Files, layers: &[Value], tolerance: f64) -> HashMap<String, [Dataset; 2]> {
    let (scene, scans) = scene_of(files, layers);
    let session = || Rc::new(Session::new(gpu.clone(), Rc::new(Loader::new(files.clone()))));
    let whole = session().compute(scene.clone(), Job::default()).await.unwrap();
    let workspace = workspace();
    let tiled = session().compute_in_tiles(&scene, &scans, &workspace, &Job::default()).await.unwrap();
    assert_same_summary(&tiled.evaluation.summary(&scene), &whole.summary(), "", tolerance);
    let mut results = HashMap::new();
    for layer in &scene.layers {
        let read_back = |bytes| {
            let file = File::from_bytes("a.las", bytes);
            octant_formats::read(&file, &octant_formats::EmptyFolder, None, &Default::default()).unwrap().dataset
        };
        let mut out = Cursor::new(Vec::new());
        let writer = Writer::for_name("a.las").unwrap();
        writer.write_pieces(&tiled.scans[&layer.id], workspace.scratch(), &mut out).unwrap();
        let in_one_pass = saved(&whole.dataset(&layer.id).await.unwrap(), "a.las");
        results.insert(layer.id.clone(), [out.into_inner(), in_one_pass].map(read_back));
    }
    results
}

async fn assert_identical(gpu: &Gpu, files: &Files, layers: &[Value]) {
    let mut layers = both_ways(gpu, files, layers, 1e-6).await;
    layers.retain(|_, [tiled, whole]| saved(tiled, "a.las") != saved(whole, "a.las"));
    assert!(layers.is_empty(), "these differ: {:?}", layers.keys());
}

fn selections(points: &str) -> Vec<Value> {
    vec![
        layer("statistical", "outliers", points, json!({ "deviations": 1 })),
        layer("radius", "outliers", points, json!({ "method": "radius", "min_count": 12 })),
        layer("voxels", "thin", points, json!({})),
        layer("slab", "section", points, json!({})),
    ]
}

#[test]
fn selections_are_those_of_a_single_pass() {
    on(Limits::DEFAULT, async |gpu| {
        let mut layers = selections("scan");
        layers.extend([
            layer("few", "thin", "scan", json!({ "most": 300 })),
            layer("coarse", "thin", "scan", json!({ "spacing": 60 })),
            layer("wide", "outliers", "scan", json!({ "method": "radius", "radius": 45, "min_count": 1500 })),
            layer("box", "crop", "scan", json!({ "low": SITE + dvec3(20.0, 3.0, -9.0), "turn": 20 })),
            layer("classes", "filter", "scan", json!({ "values": "2, 5" })),
            layer("none", "filter", "scan", json!({ "by": "z", "least": 1000 })),
        ]);
        assert_identical(&gpu, &files(vec![("scan.las", las(hills(1, 4000), 32633))]), &layers).await;
    });
}

#[test]
fn strays_and_a_heap_of_coincident_points_change_nothing() {
    on(Limits::DEFAULT, async |gpu| {
        let mut layers = selections("scan");
        layers.push(distance("away", "scan", "other", false));
        let files = files(vec![("scan.las", las(awkward(), 32633)), ("other.las", las(hills(2, 2500), 32633))]);
        assert_identical(&gpu, &files, &layers).await;
    });
}

#[test]
fn a_chain_with_normals_and_signed_distances_is_that_of_a_single_pass() {
    on(Limits::DEFAULT, async |gpu| {
        // The later survey overlaps only half of the earlier one.
        let later = hills(2, 2500).into_iter().map(|point| point + dvec3(50.0, 0.0, 0.3)).collect();
        let corner = |x: f64, y: f64| format!("v {} {} {}\n", SITE.x + x, SITE.y + y, SITE.z + 0.01 * x);
        let plane = [corner(0.0, 0.0), corner(90.0, 0.0), corner(0.0, 90.0), "f 1 2 3\n".into()].concat();
        let files = files(vec![
            ("scan.las", las(hills(1, 3000), 32633)),
            ("later.las", las(later, 32633)),
            ("plane.obj", plane.into_bytes()),
        ]);
        let layers = [
            layer("clean", "outliers", "scan", json!({})),
            layer("faced", "normals", "clean", json!({})),
            layer("seen", "normals", "scan", json!({ "k": 5, "orient": "viewpoint", "viewpoint": SITE })),
            distance("change", "later", "faced", true),
            distance("estimated", "scan", "later", true),
            distance("to_mesh", "clean", "plane", true),
            layer("raised", "filter", "change", json!({ "by": "distance", "least": 0.25 })),
        ];
        assert_identical(&gpu, &files, &layers).await;
    });
}

#[test]
fn degrees_and_a_second_frame_are_reconciled_as_in_a_single_pass() {
    on(Limits::DEFAULT, async |gpu| {
        let utm = Frame::of_crs(Some(Crs::from_epsg(32633)));
        let to_degrees = octant_data::Conversion::to_degrees(&utm).prepare().unwrap();
        let in_degrees = hills(1, 2500).into_iter().map(|point| to_degrees.convert(point)).collect();
        let files = files(vec![("scan.las", las(in_degrees, 4326)), ("other.las", las(hills(2, 2000), 32633))]);
        let mut layers = selections("scan");
        layers.push(distance("away", "scan", "other", false));
        assert_identical(&gpu, &files, &layers).await;
    });
}

#[test]
fn far_sites_keep_their_precision() {
    on(Limits::DEFAULT, async |gpu| {
        let mut points = hills(1, 4000);
        points.iter_mut().step_by(3).for_each(|point| point.x += 400_000.0);
        let mut layers = selections("scan");
        layers.push(distance("away", "scan", "voxels", false));
        let files = files(vec![("scan.las", las(points, 32633))]);
        // Each tile of a far site has a frame of its own, so the last digits differ.
        for (id, datasets) in both_ways(&gpu, &files, &layers, 1e-4).await {
            let [tiled, whole] = datasets.each_ref().map(|dataset| dataset.points().unwrap());
            assert!(tiled.position == whole.position, "{id} differs");
            let distances = |points: &Points| points.attributes.iter().find(|array| array.name == "distance").cloned();
            if let Some((tiled, whole)) = distances(tiled).zip(distances(whole)) {
                let errors = (0..whole.len()).map(|row| (tiled.get(row, 0) - whole.get(row, 0)).abs());
                assert!(errors.fold(0.0, f64::max) < 1e-4);
            }
        }
    });
}

#[test]
fn work_that_is_not_local_is_refused() {
    let files = files(vec![("scan.las", las(hills(1, 10), 32633))]);
    for (analysis, params) in
        [("octree", json!({})), ("thin", json!({ "method": "spacing" })), ("normals", json!({ "orient": "surface" }))]
    {
        let (scene, _) = scene_of(&files, &[layer("step", analysis, "scan", params)]);
        assert!(super::require_local(&scene).is_err_and(|error| super::is_not_local(&error)));
    }
}
