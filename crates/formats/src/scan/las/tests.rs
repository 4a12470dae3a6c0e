//! Tests of saving as LAS and LAZ: a source's records must survive, and other attributes must go in the right fields.

use std::rc::Rc;

use glam::DVec3;

use super::header;
use super::layout::{end_of, standard_fields};
use super::vlr::{EXTRA_BYTES, variable_length_record};
use super::*;
use crate::scan::records::number_at;
use crate::tests::{FilesByHash, load, numbers, saved};
use crate::{Amendment, LoadedSource, Numbers, Options};
use octant_data::random::scrambled;
use octant_data::{Array, Crs, Frame, Points, Unit, Values};

const COUNT: usize = 40;
/// The extra bytes of a record hold a scaled i16, a deprecated triple of u16, and five bytes with no descriptor.
const EXTRA_LENGTH: usize = 2 + 6 + 5;

fn descriptor(kind: u8, name: &str, description: &str) -> Vec<u8> {
    let mut bytes = vec![0; 192];
    bytes[2] = kind;
    bytes[4..4 + name.len()].copy_from_slice(name.as_bytes());
    bytes[160..160 + description.len()].copy_from_slice(description.as_bytes());
    bytes
}

fn scaled_descriptor() -> Vec<u8> {
    let mut bytes = descriptor(4, "amplitude", "in decibels");
    bytes[3] = 0x19;
    bytes[40..48].copy_from_slice(&(-1i64).to_le_bytes());
    bytes[112..120].copy_from_slice(&0.01f64.to_le_bytes());
    bytes[136..144].copy_from_slice(&7.3f64.to_le_bytes());
    bytes
}

/// Builds a LAS file of random records with 8-bit colours. The first record has no amplitude.
fn source(minor: u8, format: u8) -> Vec<u8> {
    let standard_length = end_of(&standard_fields(format));
    let length = standard_length + EXTRA_LENGTH;
    let mut records: Vec<u8> = (0..COUNT * length).map(|index| scrambled(index as u64) as u8).collect();
    records[standard_length..standard_length + 2].fill(0xff);
    if let Some(red) = layout::colours_start(format) {
        records.chunks_exact_mut(length).for_each(|record| [1, 3, 5].iter().for_each(|high| record[red + high] = 0));
    }
    let header_length = [227, 227, 227, 235, 375][usize::from(minor)];
    let mut bytes = vec![0; header_length];
    let descriptors = [scaled_descriptor(), descriptor(23, "echo", "three widths")].concat();
    bytes.extend(variable_length_record(EXTRA_BYTES, &descriptors).bytes);
    let sizes = [bytes.len() as u32, 1];
    let mut put = |start: usize, part: &[u8]| bytes[start..start + part.len()].copy_from_slice(part);
    put(0, b"LASF");
    put(24, &[1, minor]);
    put(94, &(header_length as u16).to_le_bytes());
    put(96, bytemuck::bytes_of(&sizes));
    put(104, &[format, length as u8, 0, COUNT as u8]);
    put(131, bytemuck::bytes_of(&[0.001, 0.01, 0.000_25, 5e5, 4_123_456.789, -10.0_f64]));
    [bytes, records].concat()
}

fn records(file: &[u8]) -> Vec<&[u8]> {
    file[number_at::<u32>(file, 96) as usize..].chunks(number_at::<u16>(file, 105).into()).collect()
}

fn converted(bytes: &[u8], name: &str) -> Vec<u8> {
    let (bytes, warnings) = saved(name, &load("in.las", bytes).unwrap().dataset).unwrap();
    assert_eq!(warnings, [""; 0]);
    bytes
}

fn points_in(bytes: &[u8]) -> Points {
    load("in.las", bytes).unwrap().dataset.points().unwrap().clone()
}

fn attribute<'a>(points: &'a Points, name: &str) -> &'a Array {
    points.attributes.iter().find(|array| array.name == name).expect(name)
}

#[test]
fn records_of_every_format_survive_las_and_laz_byte_for_byte() {
    for (minor, format) in
        [(0, 1), (1, 0), (2, 2), (2, 3), (3, 4), (3, 5), (4, 1)].into_iter().chain((6..=10).map(|format| (4, format)))
    {
        let original = source(minor, format);
        for copy in [converted(&original, "a.las"), converted(&converted(&original, "a.laz"), "a.las")] {
            assert_eq!(records(&copy), records(&original), "format {format}");
            assert_eq!((copy[25], copy[104], &copy[131..179]), (minor, format, &original[131..179]));
            let descriptors = points_in(&copy).las.unwrap().extra_descriptors.clone();
            let components = (0..3).flat_map(|index| descriptor(3, &format!("echo [{index}]"), "three widths"));
            assert_eq!(descriptors, [scaled_descriptor(), components.collect()].concat());
        }
    }
}

#[test]
fn copc_keeps_every_attribute_of_every_format() {
    for (format, written) in [6, 6, 7, 7, 6, 7, 6, 7, 8, 6, 8].into_iter().enumerate() {
        let original = source(4, format as u8);
        let copy = converted(&original, "a.copc.laz");
        assert_eq!(header::point_format(&copy), written);
        let before = points_in(&original);
        let after = points_in(&copy);
        assert_eq!(after.position, before.position);
        for array in before.attributes.iter().filter(|array| array.name != "scan_angle_rank") {
            assert_eq!(format!("{:?}", attribute(&after, &array.name)), format!("{array:?}"), "format {format}");
        }
    }
}

#[test]
fn a_selection_keeps_its_records_and_new_attributes_follow_them() {
    let original = source(4, 8);
    let file = File::from_bytes("in.las", original.clone());
    let in_pieces = LoadedSource::Points(Rc::new(Pieces::open(&file, &FilesByHash::default()).unwrap().unwrap()));
    for source in [LoadedSource::Whole(Rc::new(Dataset::Points(points_in(&original)))), in_pieces] {
        let normal = Array::new("normal", 3, Values::F32(vec![0.0, 0.6, 0.8, 1.0, 0.0, 0.0]));
        let kept = Some(Numbers(vec![0, 17]));
        let amendment = Amendment { kept, attributes: vec![normal.clone()], ..Amendment::default() };
        let (copy, _) = saved("a.las", &amendment.apply(&source).unwrap()).unwrap();
        for (record, row) in records(&copy).into_iter().zip([0, 17]) {
            assert_eq!(&record[..record.len() - 12], records(&original)[row]);
        }
        let back = points_in(&copy);
        assert_eq!(attribute(&back, "normal"), &normal);
        assert_eq!(["echo", "ExtraBytes"].map(|name| attribute(&back, name).components), [3, 5]);
    }
}

#[test]
fn a_laz_is_read_by_its_chunks() {
    let points = Points::new((0..120_000).map(|index| DVec3::new(f64::from(index), 1.0, 2.0)).collect());
    let (bytes, _) = saved("a.laz", &Dataset::Points(points.clone())).unwrap();
    let pieces = Pieces::open(&File::from_bytes("a.laz", bytes), &FilesByHash::default()).unwrap().unwrap();
    assert_eq!(pieces.split(60_000), [0..100_000, 100_000..120_000]);
    assert_eq!(pieces.stated_bounds(), points.bounds());
    for range in [49_990..100_010, 7..9, 120_000..120_000] {
        let piece = pieces.piece(range.clone()).unwrap();
        assert_eq!(piece.position, points.position[range.clone()]);
        assert_eq!(pieces.decode(&pieces.records(range).unwrap()).unwrap(), piece);
    }
}

#[test]
fn an_attribute_that_no_longer_fits_its_field_gets_a_new_one() {
    let mut points = points_in(&source(2, 1));
    points.attributes.retain(|array| array.name != "amplitude");
    let amplitude = Array::new("amplitude", 1, Values::F32(vec![1e9; COUNT]));
    points.attributes.push(amplitude.clone());
    let (copy, _) = saved("a.las", &Dataset::Points(points)).unwrap();
    assert_eq!(attribute(&points_in(&copy), "amplitude"), &amplitude);
}

#[test]
fn withheld_points_are_hidden_in_pieces_of_both_flag_layouts() {
    for (format, bit) in [(1, 0x80), (6, 0x04)] {
        let bytes = source(4, format);
        let pieces = Pieces::open(&File::from_bytes("a", bytes.clone()), &FilesByHash::default()).unwrap().unwrap();
        let hidden = pieces.changed(Points::hide_withheld).piece(0..COUNT).unwrap().position;
        for (record, position) in records(&bytes).into_iter().zip(hidden) {
            assert_eq!(position.is_nan(), record[15] & bit != 0);
        }
        assert!(pieces.piece(0..COUNT).unwrap().position.iter().all(|position| position.is_finite()));
    }
}

#[test]
fn the_usual_names_fill_the_standard_fields() {
    let given = [
        ("Intensity", [0.0, 0.2]),
        ("scalar_Classification", [2.0, 40.0]),
        ("ReturnNumber", [1.0, 2.0]),
        ("GpsTime", [1e8, 2e8]),
        ("ScanAngleRank", [-1.5, 30.0]),
        ("Withheld_flag", [0.0, 1.0]),
        ("Red", [200.0, 255.0]),
        ("Green", [0.0, 1.0]),
        ("Blue", [2.0, 3.0]),
    ];
    let attributes = given.map(|(name, values)| Array::new(name, 1, Values::F64(values.to_vec()))).to_vec();
    let points = Points { attributes, ..Points::new(vec![DVec3::ZERO; 2]) };
    let (bytes, warnings) = saved("a.las", &Dataset::Points(points)).unwrap();
    let back = points_in(&bytes);
    for (name, expected) in [
        ("intensity", [0.0, 13107.0]),
        ("classification", [2.0, 40.0]),
        ("return_number", [1.0, 2.0]),
        ("number_of_returns", [1.0, 2.0]),
        ("gps_time", [1e8, 2e8]),
        ("scan_angle", [-250.0, 5000.0]),
        ("withheld", [0.0, 1.0]),
        ("red", [51400.0, 65535.0]),
        ("green", [0.0, 257.0]),
    ] {
        assert_eq!(numbers(attribute(&back, name)), expected, "{name}");
    }
    assert!(warnings.is_empty() && back.las.unwrap().extra_descriptors.is_empty());
}

#[test]
fn a_prj_names_the_system_of_a_file_that_has_none() {
    let file = File::from_bytes("tile.las", source(2, 1));
    assert_eq!(companions(&file).unwrap()[0].name, "tile.prj");
    let shelf = FilesByHash(vec![("tile.prj".into(), br#"PROJCS["UTM",AUTHORITY["EPSG","32633"]]"#.to_vec())]);
    let dataset = crate::read(&file, &shelf, None, &Options::default()).unwrap().dataset;
    let (copy, _) = saved("a.las", &dataset).unwrap();
    assert_eq!((points_in(&copy).frame.crs.unwrap().epsg, copy[25]), (Some(32633), 2));
    assert_eq!(number_at::<u16>(&copy, 6) & header::WKT_BIT, 0);
    assert!(companions(&File::from_bytes("a.las", copy)).unwrap().is_empty());
}

#[test]
fn units_that_the_system_does_not_state_survive_saving() {
    let wkt = Crs::from_wkt(r#"PROJCS["UTM",UNIT["metre",1],AUTHORITY["EPSG","32633"]]"#);
    for crs in [None, Some(Crs::from_epsg(32633)), Some(wkt)] {
        let frame = Frame { unit: Some(Unit::METRE), z_unit: Some(Unit::FOOT), ..Frame::of_crs(crs) };
        for points in [Points::new(vec![DVec3::ZERO]), points_in(&source(4, 6))] {
            let (bytes, _) = saved("a.las", &Dataset::Points(Points { frame: frame.clone(), ..points })).unwrap();
            let back = points_in(&bytes).frame;
            assert_eq!((back.unit, back.z_unit), (frame.unit, frame.z_unit));
        }
    }
}

/// Builds a LAS file of point format 6, with one extra field that holds the given bytes.
fn with_field(descriptor: &[u8], stored: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = source(4, 6)[..375].to_vec();
    bytes.extend(variable_length_record(EXTRA_BYTES, descriptor).bytes);
    let start = bytes.len() as u32;
    bytes[96..100].copy_from_slice(&start.to_le_bytes());
    bytes[105] = 30 + stored[0].len() as u8;
    bytes[107] = stored.len() as u8;
    stored.iter().for_each(|number| bytes.extend([&[0; 30][..], number].concat()));
    bytes
}

#[test]
fn wide_fields_with_a_scale_keep_their_last_bits() {
    let integers = [u64::MAX - 2, (1 << 60) + 1, 100].map(|number| number.to_le_bytes().to_vec());
    let doubles = [1e-30, -0.0, 100.0_f64].map(|number| number.to_le_bytes().to_vec());
    let floats = [1e-30, f32::NAN, 100.0].map(|number| number.to_le_bytes().to_vec());
    for (kind, stored) in [(7, integers), (10, doubles), (9, floats)] {
        let mut descriptor = scaled_descriptor();
        descriptor[2] = kind;
        let original = with_field(&descriptor, &stored);
        assert_eq!(attribute(&points_in(&original), "amplitude").get(2, 0), 8.3);
        let copy = converted(&original, "a.las");
        assert_eq!(records(&copy), records(&original), "type {kind}");
        assert_eq!(points_in(&copy).las.unwrap().extra_descriptors, descriptor);
    }
}

#[test]
fn a_nan_stays_apart_from_the_no_data_value() {
    let doubles = [-9999.0, f64::NAN, -0.0, 2.5].map(|number| number.to_le_bytes().to_vec());
    let floats = [-9999.0, f32::from_bits(0xffa0_0001), -0.0, 2.5].map(|number| number.to_le_bytes().to_vec());
    for (kind, stored) in [(10, doubles), (9, floats)] {
        let mut descriptor = descriptor(kind, "tree", "");
        descriptor[3] = 0x01;
        descriptor[40..48].copy_from_slice(&(-9999.0_f64).to_le_bytes());
        let original = with_field(&descriptor, &stored);
        let values = numbers(attribute(&points_in(&original), "tree"));
        assert!(values[0].is_nan() && values[1].is_nan() && values[2..] == [0.0, 2.5]);
        assert_eq!(records(&converted(&original, "a.las")), records(&original), "type {kind}");
    }
}

#[test]
fn the_newer_point_formats_state_their_system_in_wkt() {
    let of_code = |code| Frame::of_crs(Some(Crs::from_epsg(code)));
    let mut with_keys = points_in(&source(2, 1));
    with_keys.frame = Frame { z_unit: Some(Unit::FOOT), ..of_code(26917) };
    let of_keys = points_in(&saved("a.las", &Dataset::Points(with_keys)).unwrap().0).frame;
    assert!(of_keys.crs.as_ref().unwrap().geo_keys.is_some());
    for frame in [of_code(2263), of_code(9391), of_code(4326), of_keys, Frame::in_unit(Some(Unit::FOOT))] {
        let points = Points { frame: frame.clone(), ..points_in(&source(4, 6)) };
        let (bytes, warnings) = saved("a.las", &Dataset::Points(points)).unwrap();
        let back = points_in(&bytes);
        assert!(warnings.is_empty() && number_at::<u16>(&bytes, 6) & header::WKT_BIT != 0);
        let [record] = &back.las.as_ref().unwrap().projection_records[..] else { panic!("not one record") };
        assert_eq!(number_at::<u16>(&record.bytes, 18), 2112);
        let stated = |frame: &Frame| (frame.crs.as_ref().and_then(|crs| crs.epsg), frame.unit, frame.z_unit);
        assert_eq!(stated(&back.frame), stated(&frame));
    }
}
