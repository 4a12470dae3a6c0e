//! End-to-end tests of the command on a scan that exceeds its memory budget.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use octant_data::random::Random;
use serde_json::json;
use tempfile::TempDir;

const BUDGET: &str = "--memory 600kB";

fn octant(folder: &Path, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_octant")).current_dir(folder).args(arguments.split(' ')).output().unwrap()
}

/// Returns what was written to standard error.
#[track_caller]
fn succeed(folder: &Path, arguments: &str) -> String {
    let output = octant(folder, arguments);
    let remarks = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{arguments}: {remarks}");
    remarks
}

/// A folder with `scan.las`, which has 8,000 points in no spatial order.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut random = Random::seeded(1);
    let mut table = "x,y,z,classification\n".to_owned();
    for row in 0..8000 {
        let at = 100.0 * random.point();
        writeln!(table, "{},{},{},{}", 5e5 + at.x, 5e6 + at.y, (at.x / 9.0).sin() + at.z / 500.0, row % 3).unwrap();
    }
    fs::write(folder.path().join("scan.csv"), table).unwrap();
    succeed(folder.path(), "convert scan.csv scan.las");
    folder
}

#[test]
fn a_small_budget_changes_no_byte_of_an_output() {
    let folder = folder();
    let folder = folder.path();
    let layers = [
        json!({ "id": "clean", "analysis": "outliers", "inputs": { "points": "scan" } }),
        json!({ "id": "thin", "analysis": "thin", "inputs": { "points": "clean" } }),
        json!({ "id": "lost", "analysis": "distance", "inputs": { "points": "scan", "to": "thin" } }),
    ];
    let scene = json!({ "version": 1, "sources": [{ "id": "scan", "path": "scan.las" }], "layers": layers });
    fs::write(folder.join("scene.json"), scene.to_string()).unwrap();
    for (command, output) in [
        ("convert scan.las {}.laz", "{}.laz"),
        ("convert scan.las {}.copc.laz", "{}.copc.laz"),
        ("convert scan.las {}.npz", "{}.npz"),
        ("normals --points scan.las --out {}.laz", "{}.laz"),
        ("filter --points scan.las --values 2 --out {}.ply", "{}.ply"),
        ("run scene.json --out {}", "{}/lost.npz"),
    ] {
        assert!(!succeed(folder, &command.replace("{}", "whole")).contains("tile by tile"));
        assert!(succeed(folder, &format!("{} {BUDGET}", command.replace("{}", "tiled"))).contains("memory budget"));
        let [whole, tiled] = ["whole", "tiled"].map(|name| fs::read(folder.join(output.replace("{}", name))).unwrap());
        assert!(whole == tiled, "{command}");
    }
    // These are the table, the scan and the scene, and five outputs of each kind.
    assert_eq!(fs::read_dir(folder).unwrap().count(), 3 + 2 * 5);
}

#[test]
fn what_needs_the_whole_scan_is_refused_with_a_way_out() {
    let folder = folder();
    for (command, cause) in [
        ("octree --points scan.las --out a.npz", "crop or thin it first, or raise --memory"),
        ("thin --points scan.las --method spacing --out a.laz", "thin by voxel"),
        ("normals --points scan.las --orient surface --out a.laz", "set orient to up or viewpoint"),
        ("normals --points scan.las --out a.ply", "save as .las, .laz, .copc.laz or .npz"),
        ("convert scan.las a.ply", "save as .las, .laz, .copc.laz or .npz"),
        ("outliers --points scan.las --verify --out a.laz", "could not check"),
        ("thin --points scan.las --out scan.las", "scan.las"),
    ] {
        let output = octant(folder.path(), &format!("{command} {BUDGET}"));
        let message = String::from_utf8_lossy(&output.stderr);
        let status = if command.contains("--verify") { 1 } else { 2 };
        assert!(output.status.code() == Some(status) && message.contains(cause), "{command}: {message}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2, "{command} left something behind");
    }
}
