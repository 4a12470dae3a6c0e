//! Tests of writing COPC. The files are parsed here, by the specification, with none of the reader's code.

use std::collections::{BTreeMap, HashSet};
use std::io::Cursor;

use glam::{DVec3, UVec3, dvec3};

use super::write::write;
use super::write_file::Storage;
use super::write_octree::OctreeLimits;
use crate::scan::records::number_at;
use crate::spool::Scratch;
use crate::tests::{load, saved};
use octant_data::random::Random;
use octant_data::{Array, Crs, Dataset, Frame, Points, Values};

const SMALL_NODES: OctreeLimits = OctreeLimits { leaf_points: 6, grid_bits: 1 };

/// A sloping site with a dense spot and a heap of coincident points. The attribute `row` numbers the points.
fn site(count: usize) -> Points {
    let mut random = Random::seeded(5);
    let place = |row: usize| {
        let spread = [100.0, 5.0, 5.0, 100.0, 5.0, 0.0][row % 6];
        let at = random.point() * spread;
        dvec3(512_000.0 + at.x, 5_400_000.0 + at.y, 0.1 * at.x + 0.01 * at.z)
    };
    let attributes = vec![
        Array::new("row", 1, Values::U32((0..count as u32).collect())),
        Array::new("gps_time", 1, Values::F64((0..count).map(|row| 10.0 + row as f64).collect())),
        Array::new("scan_angle_rank", 1, Values::I8((0..count).map(|row| (row % 90) as i8 - 45).collect())),
    ];
    let frame = Frame::of_crs(Some(Crs::from_epsg(32633)));
    Points { position: (0..count).map(place).collect(), attributes, frame, ..Points::default() }
}

fn copc(points: &Points, memory: u64) -> Vec<u8> {
    let mut out = Cursor::new(Vec::new());
    write(points, Storage::Copc(SMALL_NODES), Scratch { memory, ..Scratch::IN_MEMORY }, &mut out).unwrap();
    out.into_inner()
}

fn points_in(bytes: &[u8]) -> Points {
    load("a.laz", bytes).unwrap().dataset.points().unwrap().clone()
}

fn column<'a>(points: &'a Points, name: &str) -> &'a Array {
    points.attributes.iter().find(|array| array.name == name).expect(name)
}

/// Collects the key and the count of each node under the offset of its chunk. Returns the number of pages.
fn read_pages(file: &[u8], offset: u64, size: usize, nodes: &mut BTreeMap<u64, ([u32; 4], usize)>) -> usize {
    let mut pages = 1;
    for entry in file[offset as usize..][..size].chunks_exact(32) {
        let target = number_at::<u64>(entry, 16);
        match number_at::<i32>(entry, 28) {
            -1 => pages += read_pages(file, target, number_at::<u32>(entry, 24) as usize, nodes),
            count => assert!(nodes.insert(target, (number_at(entry, 0), count as usize)).is_none()),
        }
    }
    pages
}

#[test]
fn copc_holds_every_point_once_in_a_node_that_contains_it() {
    let original = site(3000);
    let file = copc(&original, u64::MAX);
    assert!(file == copc(&original, 500), "a small memory changes the file");
    assert_eq!((&file[377..381], file[25], file[104]), (&b"copc"[..], 4, 0x86));
    let [x, y, z, half, spacing] = number_at::<[f64; 5]>(&file, 429);
    assert_eq!((spacing, number_at::<[f64; 2]>(&file, 485)), (half, [10.0, 3009.0]));
    let mut nodes = BTreeMap::new();
    assert!(read_pages(&file, number_at(&file, 469), number_at::<u64>(&file, 477) as usize, &mut nodes) > 1);

    let back = points_in(&file);
    assert_eq!(back.frame.crs.as_ref().and_then(|crs| crs.epsg), Some(32633));
    let keys: HashSet<[u32; 4]> = nodes.values().map(|(key, _)| *key).collect();
    let mut places = 0..back.position.len();
    let mut rows = HashSet::new();
    for &([level, i, j, k], count) in nodes.values() {
        assert!(level == 0 || keys.contains(&[level - 1, i / 2, j / 2, k / 2]));
        let side = 2.0 * half / f64::from(1 << level);
        let corner = dvec3(x, y, z) - half + UVec3::new(i, j, k).as_dvec3() * side;
        let has_children = keys.iter().any(|key| [key[0], key[1] / 2, key[2] / 2, key[3] / 2] == [level + 1, i, j, k]);
        assert!(count > 0 && (!has_children || count <= 8));
        for place in places.by_ref().take(count) {
            let inside = back.position[place] - corner;
            assert!(inside.min_element() > -1e-8 && inside.max_element() < side + 1e-8);
            let row = column(&back, "row").get(place, 0) as usize;
            assert!(rows.insert(row) && back.position[place].distance(original.position[row]) < 1e-4);
            let degrees = column(&back, "scan_angle").get(place, 0) * 0.006;
            assert_eq!(degrees.round(), column(&original, "scan_angle_rank").get(row, 0));
        }
    }
    assert_eq!(rows.len(), original.position.len());
}

#[test]
fn copc_is_chosen_by_its_double_extension_and_holds_one_point_or_none() {
    for count in [0, 1] {
        let (file, warnings) = saved("A.Copc.LAZ", &Dataset::Points(Points::new(vec![DVec3::ONE; count]))).unwrap();
        assert_eq!((&file[377..381], warnings.len()), (&b"copc"[..], 0));
        assert_eq!(number_at::<u64>(&file, 247), count as u64);
        assert!(count == 0 || points_in(&file).position == [DVec3::ONE]);
    }
    assert_ne!(&saved("copc.laz", &Dataset::Points(site(3))).unwrap().0[377..381], b"copc");
}
