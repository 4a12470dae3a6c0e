//! Tests of the plan formats.

use std::f64::consts::{PI, TAU};
use std::io::Cursor;

use glam::{DVec2, DVec3};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::{READERS, WRITERS};
use crate::format::ReadContext;
use crate::{File, Folder, Options};
use octant_data::error::Result;
use octant_data::{Array, Crs, Dataset, Frame, Plan, Points, Unit, Values};

const PGM: &[u8] = b"P5\n# a comment\n3 2\n255\n\x00\xcd\xfe\xfe\xfe\x0a";
const MAP: &str = "image: 'a map.pgm' # saved\nresolution: 0.5\norigin:\n- -1\n- 2\n- 0\nnegate: 0\n\
                   occupied_thresh: 0.65\nfree_thresh: 0.196\n";
const FEATURES: &str = r#"{"type":"FeatureCollection","crs":{"type":"name","properties":{"name":"EPSG:32616"}},
"features":[{"type":"Feature","id":7,"properties":{"layer":"=Küche \"1\"","height":2.5,"tags":{"a":1}},"geometry":
{"type":"Polygon","coordinates":[[[512345.001,5432109],[512348.001,5432109],[512348.001,5432113]]]}},
{"type":"Feature","id":8,"properties":{"height":NaN},"geometry":{"type":"GeometryCollection","geometries":[
{"type":"MultiLineString","coordinates":[[[0,0,1],[1,0,1]]]},{"type":"Point","coordinates":[1,2]}]}},
{"type":"Feature","properties":null, // "none
"geometry":null}]}"#;
const DRAWING: &str = r##"<?xml version="1.0"?><svg width="100mm" height="50mm" viewBox="0 0 200 100">
<defs><symbol id="door" viewBox="0 0 1 1"><line x2="1" stroke="red"/></symbol></defs><text>hall</text>
<g id="walls" transform="translate(10 20) scale(2)"><rect width="3" height="4"/>
<rect width="9" height="9" display="none"/></g>
<g id="doors"><use href="#door" x="50" y="10" width="20" height="10"/></g></svg>"##;
const CURVES: &str = r#"<svg><path d="M0 0a5 5 0 0 1 10 0q1 1 2 0t2 0c1 1 2 2 3 3s1 2 3 4z"/><circle r="2"/></svg>"#;
const SPLINE: &str = "0 SPLINE 71 2 40 0 40 0 40 0 40 1 40 1 40 1 41 1 41 0.7071067811865476 41 1 \
                      10 1 20 0 10 1 20 1 10 0 20 1";
const BLOCKS: &str = "0 BLOCK 2 Post 10 1 20 0 0 LINE 8 0 10 1 20 0 11 2 21 0 0 ENDBLK \
                      0 BLOCK 2 Row 0 INSERT 2 POST 41 2 50 90 70 2 44 10 0 ENDBLK";

struct MapFolder;

impl Folder for MapFolder {
    fn open(&self, name: &str) -> Result<File> {
        Ok(File::from_bytes(name, if name == "a map.pgm" { PGM.to_vec() } else { Vec::new() }))
    }
}

pub fn read_with(extension: &str, bytes: &[u8], options: &Options) -> Result<(Dataset, String)> {
    let file = File::from_bytes("test", bytes.to_vec());
    let reader = READERS.iter().find(|reader| reader.extensions.contains(&extension)).unwrap();
    let mut reading = ReadContext { file: &file, folder: &MapFolder, options, warnings: Vec::new() };
    Ok(((reader.read)(&mut reading)?, reading.warnings.join("\n")))
}

pub fn read(extension: &str, bytes: impl AsRef<[u8]>) -> Result<(Dataset, String)> {
    read_with(extension, bytes.as_ref(), &Options::default())
}

pub fn plan(extension: &str, bytes: impl AsRef<[u8]>) -> (Plan, String) {
    let (Dataset::Plan(plan), warnings) = read(extension, bytes).unwrap() else { panic!("not a plan") };
    (plan, warnings)
}

pub fn refusal(extension: &str, bytes: impl AsRef<[u8]>) -> String {
    read(extension, bytes).unwrap_err().to_string()
}

pub fn write(extension: &str, dataset: &Dataset) -> Result<(String, String)> {
    let mut out = Cursor::new(Vec::new());
    let warnings = (WRITERS.iter().find(|writer| writer.extensions[0] == extension).unwrap().write)(dataset, &mut out)?;
    Ok((String::from_utf8(out.into_inner()).unwrap(), warnings.join("\n")))
}

pub fn dxf(blocks: &str, entities: &str) -> String {
    let words = format!(
        "999 made-up 0 SECTION 2 HEADER 9 $INSUNITS 70 4 0 ENDSEC 0 SECTION 2 BLOCKS {blocks} 0 ENDSEC \
         0 SECTION 2 ENTITIES {entities} 0 ENDSEC 0 EOF"
    );
    words.split_whitespace().collect::<Vec<_>>().join("\r\n")
}

/// Returns the values of an attribute of small integers, or an empty list if the plan lacks the attribute.
pub fn codes(plan: &Plan, name: &str) -> Vec<u8> {
    let array = plan.attributes.iter().find(|array| array.name == name);
    array.map_or(Vec::new(), |array| (0..array.len()).map(|item| array.get(item, 0) as u8).collect())
}

fn png() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 3, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&[0, 0, 0, 255, 0, 0, 0, 0, 255, 0, 0, 255]).unwrap();
    bytes
}

/// Builds a JPEG of 16 by 8 pixels, with a grey level of 64 in the left half and 128 in the right half.
pub fn jpeg(orientation: u8) -> Vec<u8> {
    let segment = |marker, body: &[u8]| [&[0xff, marker, 0, body.len() as u8 + 2], body].concat();
    let one_code = |class, symbol| segment(0xc4, &[&[class, 1][..], &[0; 15], &[symbol]].concat());
    let exif = [b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0", &[orientation, 0, 0][..]].concat();
    let parts = [
        vec![0xff, 0xd8],
        segment(0xe1, &exif),
        segment(0xdb, &[&[0][..], &[16; 64]].concat()),
        segment(0xc0, &[8, 0, 8, 0, 16, 1, 1, 0x11, 0]),
        one_code(0, 6),
        one_code(0x10, 0),
        segment(0xda, &[1, 1, 0, 0, 63, 0]),
        vec![0b0011_1110, 0b0100_0000, 0xff, 0xd9],
    ];
    parts.concat()
}

#[track_caller]
pub fn assert_shape(plan: &Plan, length: f64, [left, bottom, right, top]: [f64; 4]) {
    let found: f64 = plan.segments.iter().map(|[from, to]| from.distance(*to)).sum();
    let bounds = plan.bounds().unwrap();
    assert!((found - length).abs() <= 1e-3 * length, "length {found}");
    assert!(bounds.min.abs_diff_eq(DVec3::new(left, bottom, 0.0), 1e-9), "{bounds:?}");
    assert!(bounds.max.abs_diff_eq(DVec3::new(right, top, 0.0), 1e-9), "{bounds:?}");
}

#[test]
fn dxf_entities_have_their_shapes() {
    let cases = [
        ("0 LWPOLYLINE 70 1 10 0 20 0 42 1 10 2 20 0", PI + 2.0, [0.0, -1.0, 2.0, 0.0]),
        ("0 POLYLINE 0 VERTEX 10 0 20 0 42 -1 0 VERTEX 10 2 20 0 0 SEQEND", PI, [0.0, 0.0, 2.0, 1.0]),
        ("0 circle 10 5 20 0 40 1,5 210 0 220 0 230 -1", 1.5 * TAU, [-6.5, -1.5, -3.5, 1.5]),
        ("0 ARC 40 1 50 270 51 90", PI, [0.0, -1.0, 1.0, 1.0]),
        ("0 ELLIPSE 11 0 21 2 40 0.5 41 0 42 6.283185", 9.688448, [-1.0, -2.0, 1.0, 2.0]),
        (SPLINE, PI / 2.0, [0.0, 0.0, 1.0, 1.0]),
        ("0 SPLINE 11 0 21 0 11 1 21 0 11 3 21 0", 3.0, [0.0, 0.0, 3.0, 0.0]),
    ];
    for (entity, length, bounds) in cases {
        assert_shape(&plan("dxf", dxf("", entity)).0, length, bounds);
    }
}

#[test]
fn dxf_blocks_nest_repeat_and_inherit_layers() {
    let (plan, warnings) = plan("dxf", dxf(BLOCKS, "0 INSERT 8 K\\U+00FCche 2 Row 10 5 0 TEXT"));
    assert_shape(&plan, 4.0, [5.0, 0.0, 5.0, 12.0]);
    assert_eq!((plan.layers, plan.frame.unit.map(Unit::metres)), (vec!["Küche".to_owned()], Some(1e-3)));
    assert!(warnings.contains("passed over 1 TEXT;"), "{warnings}");
}

#[test]
fn svg_is_placed_with_y_up() {
    let (plan, warnings) = plan("svg", DRAWING);
    assert_shape(&plan, 110.0, [10.0, 62.0, 65.0, 90.0]);
    assert_eq!(codes(&plan, "hidden_flags"), [0, 0, 0, 0, 0, 1, 1, 1, 1]);
    assert_eq!(plan.layers, ["walls", "doors"]);
    assert!((plan.frame.unit.map(Unit::metres).unwrap() - 5e-4).abs() < 1e-12);
    assert!(warnings.contains("passed over 1 <text>;"), "{warnings}");
}

#[test]
fn svg_curves_have_their_shapes() {
    let cases = [
        (r#"<path d="M0 0a1 1 0 0 1 10 0z"/>"#, 5.0 * PI + 10.0, [0.0, 0.0, 10.0, 5.0]),
        (r#"<path d="M1 0A1 1 0 0 1 0 1"/>"#, PI / 2.0, [0.0, -1.0, 1.0, 0.0]),
        (r#"<path d="M1 0A1 1 0 1 0 0 1"/>"#, 1.5 * PI, [-1.0, -1.0, 1.0, 1.0]),
        (r#"<path d="M0 0q1 1 2 0t2 0"/>"#, 4.591174, [0.0, -0.5, 4.0, 0.5]),
        (r#"<rect width="4" height="2" rx="1"/>"#, TAU + 4.0, [0.0, -2.0, 4.0, 0.0]),
    ];
    for (shape, length, bounds) in cases {
        assert_shape(&plan("svg", format!("<svg>{shape}</svg>")).0, length, bounds);
    }
}

#[test]
fn geojson_keeps_properties_and_crs() {
    let (plan, warnings) = plan("geojson", FEATURES);
    assert_shape(&plan, 13.0, [0.0, 0.0, 512348.001, 5432113.0]);
    let [_, height, tags, id] = &plan.attributes[..] else { panic!("{:?}", plan.attributes) };
    assert_eq!(plan.layers, ["=Küche \"1\"", ""]);
    assert!(height.get(2, 0) == 2.5 && height.get(3, 0).is_nan());
    assert!(matches!(&tags.values, Values::Text(text) if text[0] == r#"{"a":1}"#));
    assert_eq!((&id.values, plan.frame.crs.unwrap().epsg), (&Values::I64(vec![7, 7, 7, 8]), Some(32616)));
    assert!(["no geometry: 1", "plan: 1", "heights"].iter().all(|part| warnings.contains(part)), "{warnings}");
    let (degrees, _) = self::plan("geojson", r#"{"type":"LineString","coordinates":[[8,47],[9,48]]}"#);
    assert!(degrees.frame.crs.unwrap().is_geographic);
}

#[test]
fn images_have_darkness_and_a_scale() {
    let options = Options { pixel_size: Some(0.25), ..Options::default() };
    let (Dataset::Plan(scaled), _) = read_with("png", &png(), &options).unwrap() else { panic!() };
    assert_shape(&scaled, 0.0, [0.0, 0.0, 0.75, 0.25]);
    assert_eq!(scaled.image.unwrap().point_arrays[0].values, Values::U8(vec![255, 0, 179]));
    for bytes in [&b"P2 2 1 1000 0 1000"[..], b"P5 2 1 1000\n\0\0\x03\xe8"] {
        assert_eq!(plan("pgm", bytes).0.image.unwrap().point_arrays[0].values, Values::U8(vec![255, 0]));
    }
    for (orientation, dims, first) in [(1, [16, 8, 1], 191.0), (6, [8, 16, 1], 191.0), (8, [8, 16, 1], 127.0)] {
        let image = plan("jpg", jpeg(orientation)).0.image.unwrap();
        assert_eq!((image.grid.dims.to_array(), image.point_arrays[0].get(0, 0)), (dims, first));
    }
}

#[test]
fn a_ros_map_classes_its_cells() {
    let (map, _) = plan("yaml", MAP);
    assert_shape(&map, 0.0, [-1.0, 2.0, 0.5, 3.0]);
    let image = map.image.as_ref().unwrap();
    assert_eq!(image.grid.origin, DVec3::new(-0.75, 2.75, 0.0));
    assert_eq!(image.point_arrays[1].values, Values::U8(vec![2, 1, 0, 0, 0, 2]));
    let turned = MAP.replace("\n- -1\n- 2\n- 0", &format!(" [0, 0, {}]", PI / 2.0));
    assert_shape(&plan("yaml", turned).0, 0.0, [-1.0, 0.0, 0.0, 1.5]);
    assert!(write("svg", &Dataset::Plan(map)).unwrap().0.contains("data:image/png;base64,iVBOR"));
}

#[test]
fn plans_survive_saving() {
    let (original, _) = plan("geojson", FEATURES);
    let lines = original.to_lines();
    assert_eq!(lines.offsets, [0, 4, 6]);
    // The plans are compared as text, because NaN is not equal to itself.
    assert_eq!(format!("{:?}", Plan::from_lines(&lines)), format!("{original:?}"));
    let dataset = Dataset::Plan(original.clone());
    assert_eq!(format!("{:?}", plan("geojson", write("geojson", &dataset).unwrap().0).0), format!("{original:?}"));
    let (text, warnings) = write("dxf", &dataset).unwrap();
    let (copy, _) = plan("dxf", text);
    assert_eq!((copy.segments, copy.layers), (original.segments, vec!["_Küche__1_".to_owned(), "0".to_owned()]));
    assert!(["height, tags, id", "CRS", "renamed"].iter().all(|part| warnings.contains(part)), "{warnings}");
    let (figure, _) = write("svg", &dataset).unwrap();
    assert!(figure.contains(">2000000</text>"), "{figure}");
    assert!(plan("svg", figure).0.layers.contains(&original.layers[0]));
}

#[test]
fn points_survive_saving() {
    let position = vec![DVec3::new(512345.001, 5432109.002, 250.003), DVec2::ONE.extend(0.0)];
    let attributes = vec![Array::new("normal", 2, Values::F64(vec![0.5, 1.0, 2.0, 3.0]))];
    let points =
        Points { attributes, frame: Frame::of_crs(Some(Crs::from_epsg(32633))), ..Points::new(position.clone()) };
    let dataset = Dataset::Points(points);
    assert_eq!(read("geojson", write("geojson", &dataset).unwrap().0).unwrap().0, dataset);
    let (copy, _) = read("dxf", write("dxf", &dataset).unwrap().0).unwrap();
    assert!(matches!(copy, Dataset::Points(copy) if copy.position == position));
}

#[test]
fn what_is_not_read_is_named() {
    let doubling = (0..60).map(|at| format!(r##"<g id="g{}"><use href="#g{at}"/><use href="#g{at}"/></g>"##, at + 1));
    let cases = [
        (refusal("dxf", "AutoCAD Binary DXF\r\n"), "cut short"),
        (refusal("dxf", "AC1032\0"), "save it as DXF"),
        (refusal("dxf", dxf("0 BLOCK 2 A 0 INSERT 2 A 0 ENDBLK", "0 INSERT 2 A")), "holds itself"),
        (refusal("dxf", dxf(BLOCKS, "0 INSERT 2 Row 70 32000 71 32000")), "expand"),
        (refusal("dxf", dxf("", "0 LINE 10 x")), "line 26: expected a number"),
        (refusal("svg", r##"<svg><g id="a"><use href="#a"/></g></svg>"##), "uses itself"),
        (refusal("svg", format!("<svg>{}</svg>", doubling.collect::<String>())), "expand"),
        (refusal("svg", "<svg><image/></svg>"), "1 <image>"),
        (refusal("geojson", r#"{"type":"Topology"}"#), "TopoJSON"),
        (refusal("pgm", "P5 16000 16000 255 abc"), "cut short"),
        (refusal("yaml", MAP.replace("a map", "empty")), "empty.pgm: the file is empty"),
    ];
    for (message, part) in cases {
        assert!(message.contains(part), "{message}");
    }
}

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let entities = format!(
        "0 INSERT 2 Row {SPLINE} 0 LWPOLYLINE 70 1 10 0 42 1 10 2 0 SPLINE 70 1 11 0 11 1 \
         0 HATCH 92 1 72 1 11 5 72 2 40 1 92 2 10 0 42 1 10 3 0 MLINE 11 0 13 1 74 2 41 1 41 0 11 5 74 1 41 1"
    );
    let texts =
        [("dxf", &*dxf(BLOCKS, &entities)), ("svg", DRAWING), ("svg", CURVES), ("geojson", FEATURES), ("yaml", MAP)]
            .map(|(extension, text)| (extension, text.as_bytes().to_vec()));
    texts.into_iter().chain([("png", png()), ("jpg", jpeg(6)), ("pgm", PGM.to_vec())]).collect()
}

#[test]
fn files_are_recognised_and_refused_when_cut_short() {
    for (extension, bytes) in samples() {
        let file = File::from_bytes("test", bytes.clone());
        let recognised = READERS.iter().filter(|reader| (reader.recognises)(&file, &bytes));
        assert_eq!(recognised.map(|reader| reader.extensions[0]).collect::<Vec<_>>(), [extension]);
        for length in 0..bytes.len() * 9 / 10 {
            assert!(read(extension, &bytes[..length]).is_err(), "{extension} cut to {length}");
        }
    }
}

#[test]
fn damaged_files_cause_no_panic() {
    let samples = samples();
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"0123456789-.e \n"[..])];
    let damage = (0..samples.len(), prop::collection::vec((any::<Index>(), byte), 1..4), any::<Index>(), 0..8);
    let config = Config { cases: 3000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&damage, |(sample, changes, cut, one_in_eight)| {
        let (extension, mut bytes) = samples[sample].clone();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        if one_in_eight == 0 {
            bytes.truncate(cut.index(bytes.len()));
        }
        if let Ok((dataset, _)) = read(extension, bytes) {
            WRITERS.iter().for_each(|writer| drop(write(writer.extensions[0], &dataset)));
        }
        Ok(())
    });
    result.unwrap();
}
