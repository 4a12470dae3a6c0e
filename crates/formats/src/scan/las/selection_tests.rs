//! Tests of reading tiles as one cloud, and of choosing points by region, by level and for a view.

use std::cell::RefCell;
use std::io::Cursor;
use std::ops::Range;
use std::rc::Rc;

use glam::{DVec3, dvec3};

use super::write::write;
use super::write_file::Storage;
use super::write_octree::OctreeLimits;
use super::{Pieces, Region, ScanRequest, ScanSelection, tile_list};
use crate::scan::records::number_at;
use crate::spool::Scratch;
use crate::tests::{FilesByHash, load, numbers, saved};
use crate::{Content, EmptyFolder, File, Options};
use octant_data::error::Result;
use octant_data::random::Random;
use octant_data::{Array, Bounds, Crs, Dataset, Frame, Lattice, Points, Values};

const CORNER: DVec3 = dvec3(512_000.0, 5_400_000.0, 0.0);

/// Random points on 100 m by 100 m of flat ground, in steps of 1/64 m. `intensity` is the number of the row.
fn site(rows: Range<u16>, east: f64) -> Points {
    let mut random = Random::seeded(7);
    let place = |_| CORNER + DVec3::X * east + (random.point().abs() * dvec3(6400.0, 6400.0, 64.0)).floor() / 64.0;
    Points {
        attributes: vec![Array::new("intensity", 1, Values::U16(rows.clone().collect()))],
        frame: Frame::of_crs(Some(Crs::from_epsg(32633))),
        lattice: Some(Lattice { scale: DVec3::splat(1.0 / 64.0), offset: CORNER + DVec3::X * east }),
        ..Points::new(rows.map(place).collect())
    }
}

fn bytes_of(name: &str, points: &Points) -> Vec<u8> {
    saved(name, &Dataset::Points(points.clone())).unwrap().0
}

fn copc(points: &Points) -> Vec<u8> {
    let mut out = Cursor::new(Vec::new());
    let limits = OctreeLimits { leaf_points: 60, grid_bits: 3 };
    write(points, Storage::Copc(limits), Scratch::IN_MEMORY, &mut out).unwrap();
    out.into_inner()
}

fn column(points: &Points, name: &str) -> Vec<f64> {
    numbers(points.attributes.iter().find(|array| array.name == name).expect(name))
}

fn sorted_rows(points: &Points) -> Vec<usize> {
    let mut rows: Vec<usize> = column(points, "intensity").into_iter().map(|row| row as usize).collect();
    rows.sort_unstable();
    rows
}

fn folder(files: Vec<(&str, Vec<u8>)>) -> (File, FilesByHash) {
    let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
    let list = File::from_bytes("site", tile_list::list_of_folder("site", &names));
    (list, FilesByHash(files.into_iter().map(|(name, bytes)| (format!("site/{name}"), bytes)).collect()))
}

fn select(file: &File, options: Options, request: ScanRequest) -> Result<ScanSelection> {
    ScanSelection::new(file, &EmptyFolder, &options, &request)
}

/// Content that notes which bytes are read.
struct Watched {
    file: File,
    reads: Rc<RefCell<Vec<Range<u64>>>>,
}

impl Content for Watched {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        self.reads.borrow_mut().push(offset..offset + buffer.len() as u64);
        self.file.content.read_at(offset, buffer)
    }
}

fn watched(bytes: Vec<u8>) -> (File, Rc<RefCell<Vec<Range<u64>>>>) {
    let reads = Rc::default();
    let content = Rc::new(Watched { file: File::from_bytes("a", bytes), reads: Rc::clone(&reads) });
    (File { name: "a".into(), content }, reads)
}

#[test]
fn tiles_that_differ_open_as_one_cloud_and_lose_nothing() {
    let mut west = site(0..3, 0.0);
    west.attributes.push(Array::new("scan_angle_rank", 1, Values::I8(vec![-7; 3])));
    west.attributes.extend(["red", "green", "blue"].map(|name| Array::new(name, 1, Values::U16(vec![300; 3]))));
    west.attributes.push(Array::new("tree", 1, Values::U8(vec![1, 2, 3])));
    let mut east = site(3..5, 100.0);
    east.lattice = Some(Lattice { scale: DVec3::splat(1.0 / 256.0), offset: CORNER + 50.0 });
    east.attributes.push(Array::new("gps_time", 1, Values::F64(vec![1e8, 2e8])));
    east.attributes.push(Array::new("tree", 1, Values::I16(vec![-4, 500])));
    east.attributes.push(Array::new("echo", 1, Values::U16(vec![8, 9])));
    let (list, beside) =
        folder(vec![("b.laz", bytes_of("b.laz", &east)), ("a.las", bytes_of("a.las", &west)), ("notes.txt", vec![])]);

    let pieces = Pieces::open(&list, &beside).unwrap().unwrap();
    let all = pieces.whole().unwrap();
    assert_eq!(pieces.decode(&pieces.records(2..4).unwrap()).unwrap().position, all.position[2..4]);
    let copy = load("all.las", bytes_of("all.las", &all)).unwrap().dataset;
    for points in [&all, copy.points().unwrap()] {
        assert_eq!(points.position, [&west.position[..], &east.position].concat());
        assert_eq!(column(points, "red"), [300.0, 300.0, 300.0, 0.0, 0.0]);
        assert_eq!(column(points, "gps_time"), [0.0, 0.0, 0.0, 1e8, 2e8]);
        assert_eq!(column(points, "scan_angle_rank")[..3], [-7.0; 3]);
        assert_eq!(column(points, "tree"), [1.0, 2.0, 3.0, -4.0, 500.0]);
        let echo = column(points, "echo");
        assert!(echo[..3].iter().all(|value| value.is_nan()) && echo[3..] == [8.0, 9.0]);
    }
}

#[test]
fn like_tiles_keep_their_records_and_tiles_in_other_systems_are_refused() {
    let tile = bytes_of("a.las", &site(0..9, 0.0));
    let records = &tile[number_at::<u32>(&tile, 96) as usize..];
    let (list, beside) = folder(vec![("a.las", tile.clone()), ("b.las", tile.clone())]);
    let all = crate::read(&list, &beside, None, &Options::default()).unwrap().dataset;
    assert!(saved("all.las", &all).unwrap().0.ends_with(&records.repeat(2)));

    let other_zone = Points { frame: Frame::of_crs(Some(Crs::from_epsg(32634))), ..site(0..9, 0.0) };
    let (list, beside) = folder(vec![("a.las", tile.clone()), ("b.las", bytes_of("b.las", &other_zone))]);
    let error = Pieces::open(&list, &beside).err().unwrap().to_string();
    assert!(["a.las", "32633", "b.las", "32634"].iter().all(|word| error.contains(word)), "{error}");
    let (list, beside) = folder(vec![("a.las", tile.clone()), ("b.las", tile[..tile.len() - 1].to_vec())]);
    assert!(Pieces::open(&list, &beside).err().unwrap().message.starts_with("b.las: "));
}

#[test]
fn a_region_gives_exactly_its_points_and_a_budget_every_nth_of_them() {
    let points = site(0..3000, 0.0);
    let east = site(3000..3100, 100.0);
    let region = Bounds { min: CORNER + dvec3(20.0, 30.0, 0.0), max: CORNER + dvec3(110.0, 55.0, 1.0) };
    let corners = Some(vec![region.min.x, region.min.y, region.max.x, region.max.y]);
    let all = [&points.position[..], &east.position].concat();
    let inside: Vec<usize> = (0..all.len()).filter(|&row| region.contains(all[row])).collect();
    let mut wrong_bounds = bytes_of("a.las", &points);
    wrong_bounds[179..227].fill(0);
    for (first, second) in [
        (wrong_bounds, bytes_of("b.laz", &east)),
        (bytes_of("a.laz", &points), bytes_of("b.las", &east)),
        (copc(&points), copc(&east)),
    ] {
        let (list, beside) = folder(vec![("a.laz", first), ("b.laz", second)]);
        let open = |max_points| {
            let options = Options { region: corners.clone(), max_points, ..Options::default() };
            ScanSelection::new(&list, &beside, &options, &ScanRequest::default()).unwrap()
        };
        let whole = open(None);
        assert_eq!((sorted_rows(&whole.pieces.whole().unwrap()), whole.detail), (inside.clone(), None));
        let thinned = open(Some(100));
        assert!(thinned.pieces.count() <= 100 && thinned.warnings.concat().contains("level of detail"));
        let kept = sorted_rows(&thinned.pieces.whole().unwrap());
        let mut in_parts = Vec::new();
        for range in thinned.pieces.split(7) {
            in_parts.extend(sorted_rows(&thinned.pieces.piece(range).unwrap()));
        }
        in_parts.sort_unstable();
        assert_eq!(in_parts, kept);
        if thinned.detail.unwrap().level.is_none() {
            assert_eq!(kept, Vec::from_iter(inside.iter().copied().step_by(inside.len().div_ceil(100))));
        }
    }
}

/// The number of points on each level, from a hierarchy whose entries fill the end of the file.
fn level_counts(file: &[u8]) -> Vec<usize> {
    let mut counts = Vec::new();
    for entry in file[number_at::<u64>(file, 235) as usize + 60..].chunks_exact(32) {
        let level = number_at::<i32>(entry, 0) as usize;
        counts.resize(counts.len().max(level + 1), 0);
        counts[level] += number_at::<i32>(entry, 28).max(0) as usize;
    }
    counts
}

#[test]
fn copc_opens_whole_within_the_budget_and_else_at_the_levels_that_fit() {
    let bytes = copc(&site(0..3000, 0.0));
    let counts = level_counts(&bytes);
    let (file, reads) = watched(bytes);
    let within = |budget| select(&file, Options::default(), ScanRequest { budget: Some(budget), ..Default::default() });
    let whole = within(3000).unwrap();
    assert_eq!((whole.pieces.count(), whole.detail), (3000, None));

    let two_levels = counts[0] + counts[1];
    let coarse = within((two_levels + counts[2] - 1) as u64).unwrap();
    assert_eq!((coarse.pieces.count(), coarse.detail.unwrap().level), (two_levels, Some(1)));
    reads.take();
    let points = coarse.pieces.whole().unwrap();
    let read = reads.take();
    assert!(read.len() == 1 && read[0].end - read[0].start < file.size(), "{read:?}");
    let by_level = select(&file, Options { level: Some(1), ..Options::default() }, ScanRequest::default()).unwrap();
    assert_eq!(by_level.pieces.whole().unwrap(), points);

    // A strip fits a budget that the whole file exceeds, so it comes at full density.
    let strip = Region(vec![(DVec3::X, [CORNER.x + 3.0, CORNER.x + 4.0])]);
    let request = ScanRequest { budget: Some(2000), region: strip.clone(), ..Default::default() };
    let section = select(&file, Options::default(), request).unwrap();
    let in_strip = |points: Points| points.position.into_iter().filter(|&at| strip.contains(at)).collect::<Vec<_>>();
    assert_eq!(section.detail, None);
    // The nodes that the strip touches exceed this budget, but its own points do not.
    let budget = Some(section.pieces.count() as u64 / 2);
    let request = ScanRequest { budget, region: strip.clone(), ..Default::default() };
    let clipped = select(&file, Options::default(), request).unwrap();
    assert_eq!(clipped.pieces.whole().unwrap().position, in_strip(section.pieces.whole().unwrap()));
    assert_eq!(in_strip(section.pieces.whole().unwrap()), in_strip(whole.pieces.whole().unwrap()));
}

/// Gives each node of level 1 a page of its own, after the root page. Returns where those pages start.
fn split_into_pages(file: &mut Vec<u8>) -> u64 {
    let start = number_at::<u64>(file, 235) as usize + 60;
    let entries = file.split_off(start);
    let key = |entry: &[u8]| number_at::<[i32; 4]>(entry, 0);
    let nodes = || entries.chunks_exact(32).filter(|entry| number_at::<i32>(entry, 28) >= 0);
    let tops: Vec<&[u8]> = nodes().filter(|entry| key(entry)[0] == 1).collect();
    let root_length = 32 * (1 + tops.len());
    file.extend(nodes().filter(|entry| key(entry)[0] == 0).flatten());
    let mut pages: Vec<u8> = Vec::new();
    for top in tops {
        let is_below = |entry: &&[u8]| {
            let [level, cell @ ..] = key(entry);
            level > 0 && cell.map(|coordinate| coordinate >> (level - 1)) == key(top)[1..]
        };
        let page: Vec<u8> = nodes().filter(is_below).flatten().copied().collect();
        file.extend(&top[..16]);
        file.extend(((start + root_length + pages.len()) as u64).to_le_bytes());
        file.extend([page.len() as i32, -1].map(i32::to_le_bytes).concat());
        pages.extend(page);
    }
    file.extend(pages);
    let length = (file.len() - start) as u64;
    file[start - 40..start - 32].copy_from_slice(&length.to_le_bytes());
    file[469..485].copy_from_slice(bytemuck::bytes_of(&[start as u64, root_length as u64]));
    (start + root_length) as u64
}

#[test]
fn only_the_pages_of_a_region_are_read_and_a_damaged_page_is_refused() {
    let points = site(0..3000, 0.0);
    let mut bytes = copc(&points);
    let pages = split_into_pages(&mut bytes);
    let options = Options { region: Some(vec![0.0, 0.0, CORNER.x + 9.0, CORNER.y + 9.0]), ..Options::default() };
    let (file, reads) = watched(bytes.clone());
    let corner = select(&file, options.clone(), ScanRequest::default()).unwrap();
    let is_inside = |row: &usize| (points.position[*row] - CORNER).max_element() <= 9.0;
    assert_eq!(sorted_rows(&corner.pieces.whole().unwrap()), Vec::from_iter((0..3000).filter(is_inside)));
    assert_eq!(reads.take().iter().filter(|read| read.start >= pages).count(), 1);

    // The first page of level 1 now is the root page again.
    let root = number_at::<[u64; 2]>(&bytes, 469);
    let pointer = root[0] as usize + 32;
    bytes[pointer + 16..pointer + 28].copy_from_slice(&bytemuck::bytes_of(&root)[..12]);
    let options = Options { level: Some(9), ..Options::default() };
    let error = select(&File::from_bytes("a", bytes), options, ScanRequest::default()).err().unwrap();
    assert!(error.message.contains("COPC hierarchy"), "{error}");
}

#[test]
fn a_view_gets_every_point_where_it_looks_and_reads_each_node_once() {
    let points = site(0..3000, 0.0);
    let (file, reads) = watched(copc(&points));
    let overview = select(&file, Options { max_points: Some(100), ..Options::default() }, ScanRequest::default());
    let overview = overview.unwrap();
    let cache = overview.nodes.unwrap();
    assert!(cache.choose(&|_| Some(1000.0), 3000).unwrap().nodes.is_empty());

    let seen = Bounds { min: CORNER, max: CORNER + 20.0 };
    let close = |bounds: Bounds| bounds.intersection(seen).map(|_| 0.001);
    let choice = cache.choose(&close, 3000).unwrap();
    let rows = sorted_rows(&cache.points(&choice.nodes).unwrap());
    let mut needed = sorted_rows(&overview.pieces.whole().unwrap());
    needed.extend((0..3000).filter(|&row| seen.contains(points.position[row])));
    assert!(needed.iter().all(|row| rows.contains(row)) && rows.len() < 1500 && !choice.has_more);

    reads.take();
    let fewer = cache.points(&cache.choose(&close, 150).unwrap().nodes).unwrap().position.len();
    assert!((1..=150).contains(&(fewer - overview.pieces.count())) && reads.take().is_empty());
}
