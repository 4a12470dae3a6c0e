//! Tests of the point cloud formats.

use std::io::Cursor;

use crc32c::crc32c;
use glam::{DVec3, dvec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::format::{ReadContext, points_of};
use crate::{EmptyFolder, File, Options};
use octant_data::error::Result;
use octant_data::{Array, Crs, Dataset, Frame, LasMetadata, LasRecord, Lattice, Points, Unit, Values};

const UTM: DVec3 = dvec3(512_345.0, 5_432_109.0, 250.0);

fn read(extension: &str, bytes: &[u8]) -> Result<(Points, Vec<String>)> {
    let reader = READERS.iter().find(|reader| reader.extensions.contains(&extension)).unwrap();
    let file = File::from_bytes("cloud", bytes.to_vec());
    let options = Options::default();
    let mut reading = ReadContext { file: &file, folder: &EmptyFolder, options: &options, warnings: Vec::new() };
    Ok((points_of(&(reader.read)(&mut reading)?)?.clone(), reading.warnings))
}

fn refusal(extension: &str, bytes: &[u8]) -> String {
    read(extension, bytes).unwrap_err().to_string()
}

fn write(extension: &str, points: &Points) -> (Vec<u8>, Vec<String>) {
    let writer = WRITERS.iter().find(|writer| writer.extensions[0] == extension).unwrap();
    let mut out = Cursor::new(Vec::new());
    let warnings = (writer.write)(&Dataset::Points(points.clone()), &mut out).unwrap();
    (out.into_inner(), warnings)
}

fn values<'a>(points: &'a Points, name: &str) -> &'a Values {
    &points.attributes.iter().find(|array| array.name == name).expect(name).values
}

fn survey(count: usize) -> Points {
    let place =
        |index| UTM + (dvec3(0.618_034, 0.414_214, 0.732_051) * index as f64).fract() * dvec3(2000., 1500., 100.);
    let mut attributes = vec![
        Array::new("classification", 1, Values::U8((0..count).map(|index| (index % 19) as u8).collect())),
        Array::new("withheld", 1, Values::U8((0..count).map(|index| (index % 2) as u8).collect())),
        Array::new("gps_time", 1, Values::F64((0..count).map(|index| 3e8 + index as f64 / 7.0).collect())),
        Array::new("normal", 3, Values::F32((0..3 * count).map(|index| index as f32).collect())),
    ];
    for (name, step) in columns::COLOURS.into_iter().zip([300, 500, 700]) {
        attributes.push(Array::new(name, 1, Values::U16((0..count).map(|index| (index * step) as u16).collect())));
    }
    Points { position: (0..count).map(place).collect(), attributes, ..Points::default() }
}

/// Returns a survey whose system is a bare EPSG code, which makes the writer choose one of the older point formats.
fn legacy_survey(count: usize) -> Points {
    Points { frame: Frame::of_crs(Some(Crs::from_epsg(32633))), ..survey(count) }
}

#[test]
fn las_and_laz_keep_positions_attributes_and_the_crs() {
    let wkt = Crs::from_wkt(r#"PROJCS["UTM 33N",GEOGCS["WGS 84"],AUTHORITY["EPSG","32633"]]"#);
    for points in [
        legacy_survey(300),
        Points { frame: Frame::of_crs(Some(wkt)), ..survey(300) },
        survey(1),
        survey(0),
        survey(50_001),
    ] {
        for extension in ["las", "laz"] {
            let (bytes, warnings) = write(extension, &points);
            let (back, more_warnings) = read(extension, &bytes).unwrap();
            assert_eq!((warnings, more_warnings), (vec![], vec![]));
            assert_eq!(back.position.len(), points.position.len());
            assert!(back.position.iter().zip(&points.position).all(|(a, b)| a.abs_diff_eq(*b, 5e-5)));
            assert_eq!(back.frame.crs.as_ref().map(|crs| crs.epsg), points.frame.crs.as_ref().map(|crs| crs.epsg));
            for array in points.attributes.iter().filter(|array| array.len() > 1) {
                assert_eq!(values(&back, &array.name), &array.values);
            }
        }
    }
}

#[test]
fn a_lattice_is_kept_only_while_the_points_lie_on_it() {
    let lattice = Some(Lattice { scale: DVec3::splat(0.25), offset: UTM });
    for (step, is_kept) in [(0.75, true), (0.8, false)] {
        let points = Points { lattice, ..Points::new(vec![UTM, UTM + step]) };
        let back = read("las", &write("las", &points).0).unwrap().0;
        assert_eq!(back.lattice == lattice, is_kept);
        assert!(back.position[1].abs_diff_eq(UTM + step, 1e-6));
    }
}

#[test]
fn las_keeps_its_source_s_header_and_records_through_a_selection() {
    let record = |user: &[u8], number: u16, is_extended| {
        let mut bytes = vec![0; if is_extended { 60 } else { 54 }];
        bytes[2..2 + user.len()].copy_from_slice(user);
        bytes[18..22].copy_from_slice(bytemuck::bytes_of(&[number, 3]));
        bytes.extend(b"abc");
        LasRecord { is_extended, bytes }
    };
    let mut header = vec![0; 227];
    // The writer would take the times of `survey` for standard GPS time, but this header says that they are not.
    header[4..9].copy_from_slice(&[77, 1, 0, 0, 9]);
    let kept = vec![record(b"Vendor", 5, false), record(b"Vendor", 6, true)];
    let records = [kept.clone(), vec![record(b"copc", 1000, true)]].concat();
    let las = Some(LasMetadata { header, records, ..LasMetadata::default() }.into());
    for (points, extension) in [(legacy_survey(9), "las"), (legacy_survey(9), "laz"), (survey(9), "laz")] {
        let source = read(extension, &write(extension, &Points { las: las.clone(), ..points }).0).unwrap().0;
        let attributes = vec![Array::new("curvature", 1, Values::F32(vec![0.5; 4]))];
        let some = Points { position: source.position[..4].to_vec(), attributes, ..source };
        let (back, warnings) = read(extension, &write(extension, &some).0).unwrap();
        assert_eq!((&back.position, values(&back, "curvature")), (&some.position, &some.attributes[0].values));
        let LasMetadata { header, records, .. } = &**back.las.as_ref().unwrap();
        assert_eq!((&header[4..6], header[6] & 1, header[8], records, warnings), (&[77, 1][..], 0, 9, &kept, vec![]));
    }
}

#[test]
fn las_warns_of_what_it_cannot_hold() {
    let mut points = Points::new(vec![DVec3::ZERO, DVec3::NAN, DVec3::X * 1e7]);
    points.attributes.push(Array::new("intensity", 1, Values::F64(vec![-5.0, 0.0, 0.5])));
    points.attributes.push(Array::new("label", 1, Values::Text(vec!["a".into(); 3])));
    let (bytes, warnings) = write("las", &points);
    assert_eq!(warnings.len(), 4, "{warnings:?}");
    assert_eq!(values(&read("las", &bytes).unwrap().0, "intensity_2"), &Values::F64(vec![-5.0, 0.5]));
}

#[test]
fn pieces_agree_with_the_whole_on_the_depth_of_colours() {
    for (last, expected) in [(255, Values::U8(vec![7])), (256, Values::U16(vec![7]))] {
        let mut points = Points::new(vec![UTM; 3]);
        points.attributes.push(Array::new("red", 1, Values::U16(vec![1, 7, last])));
        for extension in ["las", "laz"] {
            let bytes = write(extension, &points).0;
            let stored = Pieces::open(&File::from_bytes("cloud", bytes.clone()), &EmptyFolder).unwrap().unwrap();
            let pieces = stored.with_colour_depth().unwrap();
            assert_eq!(pieces.piece(0..pieces.count()).unwrap(), read(extension, &bytes).unwrap().0);
            assert_eq!(values(&pieces.piece(1..2).unwrap(), "red"), &expected);
            assert_eq!(pieces.piece(3..3).unwrap().attributes.len(), pieces.piece(0..3).unwrap().attributes.len());
            assert!(pieces.piece(2..4).is_err());
            let mut some = stored.piece(1..2).unwrap();
            stored.settle_colour_depth(&mut some).unwrap();
            assert_eq!(values(&some, "red"), &expected);
        }
    }
}

#[test]
fn extra_bytes_are_scaled_and_have_gaps() {
    let mut points = Points::new(vec![UTM; 2]);
    points.attributes.push(Array::new("amplitude", 1, Values::I16(vec![10, -1])));
    let mut bytes = write("las", &points).0;
    let descriptor = &mut bytes[375 + 54..];
    descriptor[3] = 0x09;
    descriptor[40..48].copy_from_slice(&(-1i64).to_le_bytes());
    descriptor[112..120].copy_from_slice(&0.25f64.to_le_bytes());
    let back = read("las", &bytes).unwrap().0;
    assert!(values(&back, "amplitude").number(0) == 2.5 && values(&back, "amplitude").number(1).is_nan());
}

#[test]
fn a_count_beyond_the_data_is_refused() {
    for extension in ["las", "laz"] {
        let mut bytes = write(extension, &survey(16)).0;
        bytes[247..255].copy_from_slice(&(1u64 << 40).to_le_bytes());
        assert!(refusal(extension, &bytes).contains("1,099,511,627,776 points"));
    }
}

#[test]
fn erased_bytes_in_a_laz_are_refused() {
    let mut bytes = write("laz", &legacy_survey(2000)).0;
    let points_start = records::number_at::<u32>(&bytes, 96) as usize;
    bytes[points_start + 300..][..3000].fill(0xff);
    assert!(refusal("laz", &bytes).contains("damaged"));
}

fn pcd(encoding: &str, data: &[u8]) -> Vec<u8> {
    let header =
        "# .PCD v0.7\nFIELDS x y z rgb pair\nSIZE 4 4 4 4 1\nTYPE F F F F U\nCOUNT 1 1 1 1 2\nWIDTH 2\nHEIGHT 1\n";
    [format!("{header}POINTS 2\nDATA {encoding}\n").as_bytes(), data].concat()
}

fn pcd_files() -> [Vec<u8>; 3] {
    let nan = f32::NAN;
    let colour = f32::from_bits(0x0a_141e);
    let floats = |numbers: &[f32]| bytemuck::cast_slice::<_, u8>(numbers).to_vec();
    let rows = [floats(&[nan, nan, nan, colour]), vec![7, 7], floats(&[1.0, 2.0, 3.0, colour]), vec![7, 7]];
    // The LZF stream has 28 literal bytes, a copy of the colour, a literal 7, and an overlapping copy of three bytes.
    let packed = [vec![27], floats(&[nan, 1.0, nan, 2.0, nan, 3.0, colour]), vec![0x40, 3, 0, 7, 0x20, 0]].concat();
    [
        pcd("ascii", b"nan nan nan 0 7 7\r\n\r\n1 2 3 660510 7 7"),
        pcd("binary", &rows.concat()),
        pcd("binary_compressed", &[&[35, 0, 0, 0, 36, 0, 0, 0], &packed[..]].concat()),
    ]
}

#[test]
fn pcd_reads_alike_in_each_encoding() {
    for bytes in pcd_files() {
        let points = read("pcd", &bytes).unwrap().0;
        assert_eq!((&points.position[..], points.dropped), (&[dvec3(1.0, 2.0, 3.0)][..], 1));
        assert_eq!(columns::COLOURS.map(|name| values(&points, name).number(0)), [10.0, 20.0, 30.0]);
        assert_eq!(values(&points, "pair"), &Values::U8(vec![7, 7]));
        assert!(read("pcd", &bytes[..bytes.len() - 2]).is_err());
    }
}

/// Two scans. The first has a missing return, and the second is rotated a quarter turn about z and translated.
const PTX: &str = "1\n2\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n\
                   0 0 0 0.5\n1 2 3 0.25 10 20 30\n\
                   1\r\n1\r\n100 0 5\r\n0 1 0\r\n-1 0 0\r\n0 0 1\r\n0 1 0 0\r\n-1 0 0 0\r\n0 0 1 0\r\n100 0 5 1\r\n\
                   1 2 3 0.75 40 50 60\r\n";

#[test]
fn ptx_places_its_scans_and_drops_missing_returns() {
    let Dataset::Points(points) = crate::tests::load("scan.txt", PTX).unwrap().dataset else { panic!("not points") };
    assert_eq!(points.position, [dvec3(1.0, 2.0, 3.0), dvec3(98.0, 1.0, 8.0)]);
    assert_eq!((points.dropped, points.frame.unit), (1, Some(Unit::METRE)));
    assert_eq!(values(&points, "intensity"), &Values::F32(vec![0.25, 0.75]));
    assert_eq!(values(&points, "green"), &Values::U8(vec![20, 50]));
    assert_eq!(values(&points, "scan"), &Values::U32(vec![0, 1]));
    assert!(refusal("ptx", &PTX.as_bytes()[..PTX.len() - 21]).contains("cut short"));
}

/// The scanner is registered at the origin. A user coordinate system then rotates the scan a quarter turn about z and
/// translates it.
#[test]
fn ptx_follows_its_matrix_and_takes_colours_as_fractions() {
    let header = "2\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n558312.218127 5 0 1\n";
    let scan = format!("{header}0 0 0 0.5 0 0 0\n1 2 3 0.25 1.0 0.2 0.0 1 0 0\n");
    let points = read("ptx", scan.as_bytes()).unwrap().0;
    assert_eq!(points.position, [dvec3(558_312.218_127 - 2.0, 6.0, 3.0)]);
    assert_eq!(columns::COLOURS.map(|name| values(&points, name).number(0)), [255.0, 51.0, 0.0]);
    assert_eq!(values(&points, "normal"), &Values::F32(vec![0.0, 1.0, 0.0]));
}

/// A Cartesian scan of bit-packed integers, turned and moved, and a spherical one with an invalid point.
fn e57_payload() -> Vec<u8> {
    let mut payload = vec![0; 48];
    let mut section = |streams: &[&[u8]]| {
        let start = payload.len() as u64;
        let length = (6 + streams.iter().map(|stream| 2 + stream.len()).sum::<usize>()).next_multiple_of(4);
        payload.extend(bytemuck::bytes_of(&[1, 32 + length as u64, start + 32, 0]));
        payload.extend(bytemuck::bytes_of(&[1, length as u16 - 1, streams.len() as u16]));
        payload.extend(streams.iter().flat_map(|stream| (stream.len() as u16).to_le_bytes()));
        payload.extend(streams.concat());
        payload.resize(payload.len().next_multiple_of(4), 0);
        format!(r#"<points type="CompressedVector" fileOffset="{start}" recordCount="2"><prototype type="Structure">"#)
    };
    let cartesian = section(&[&[0b111_100], &[], &[], &[255, 51]]);
    let spherical = section(&[bytemuck::bytes_of(&[2f32, 9.0]), &[], bytemuck::bytes_of(&[0.5f64, 0.0]), &[0b10_00]]);
    let xml = format!(
        r#"<e57Root><formatName type="String"/><guid type="String"/><versionMajor type="Integer">1</versionMajor>
        <coordinateMetadata type="String"><![CDATA[EPSG:32633]]></coordinateMetadata>
        <data3D><vectorChild type="Structure"><pose>
        <rotation><w type="Float"/><x type="Float"/><y type="Float"/><z type="Float">1</z></rotation>
        <translation><x type="Float">100</x><y type="Float"/><z type="Float"/></translation></pose>{cartesian}
        <cartesianX type="ScaledInteger" minimum="-2" maximum="5" scale="0.5"/>
        <cartesianY type="Integer" minimum="3" maximum="3"/><cartesianZ type="Integer" minimum="4" maximum="4"/>
        <colorRed type="Integer" minimum="0" maximum="255"/></prototype></points></vectorChild>
        <vectorChild type="Structure">{spherical}
        <sphericalRange type="Float" precision="single"/><sphericalAzimuth type="Integer" minimum="0" maximum="0"/>
        <sphericalElevation type="Float"/><sphericalInvalidState type="Integer" minimum="0" maximum="2"/>
        </prototype></points></vectorChild></data3D></e57Root>"#
    );
    let file_size = (payload.len() + xml.len()).div_ceil(1020) * 1024;
    let sizes = [1, file_size as u64, payload.len() as u64, xml.len() as u64, 1024];
    payload[..48].copy_from_slice(&[b"ASTM-E57", bytemuck::bytes_of(&sizes)].concat());
    payload.extend(xml.bytes());
    payload
}

fn paged(payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for chunk in payload.chunks(1020) {
        let page = [chunk, &vec![0; 1020 - chunk.len()]].concat();
        bytes.extend(page.iter().chain(&crc32c(&page).to_be_bytes()));
    }
    bytes
}

#[test]
fn e57_places_and_joins_its_scans() {
    assert_eq!(crc32c(&[0; 32]), 0x8a91_36aa);
    let mut bytes = paged(&e57_payload());
    let points = read("e57", &bytes).unwrap().0;
    let expected = [dvec3(99.0, -3.0, 4.0), dvec3(97.5, -3.0, 4.0), 2.0 * dvec3(0.5f64.cos(), 0.0, 0.5f64.sin())];
    assert_eq!((&points.position[..], points.dropped), (&expected[..], 1));
    assert_eq!(values(&points, "scan"), &Values::U32(vec![0, 0, 1]));
    assert!(values(&points, "red").number(1) == 0.2 && values(&points, "red").number(2).is_nan());
    assert_eq!(points.frame.unit, Some(Unit::METRE));
    assert_eq!(points.frame.crs.unwrap().epsg, Some(32633));
    bytes[100] ^= 1;
    assert!(refusal("e57", &bytes).contains("checksum"));
}

/// The sample file, with one piece of its XML replaced.
fn edited_e57(from: &str, to: &str) -> Vec<u8> {
    let mut payload = e57_payload();
    let xml_start = records::number_at::<u64>(&payload, 24) as usize;
    let xml = String::from_utf8(payload.split_off(xml_start)).unwrap().replace(from, to);
    payload[32..40].copy_from_slice(&(xml.len() as u64).to_le_bytes());
    payload.extend(xml.bytes());
    paged(&payload)
}

#[test]
fn e57_fields_keep_their_names_and_may_all_be_constant() {
    let timed = read("e57", &edited_e57("colorRed", "timeStamp")).unwrap().0;
    assert_eq!(values(&timed, "timeStamp").number(1), 51.0);
    let varying = r#"minimum="-2" maximum="5" scale="0.5"/>
        <cartesianY type="Integer" minimum="3" maximum="3"/><cartesianZ type="Integer" minimum="4" maximum="4"/>
        <colorRed type="Integer" minimum="0" maximum="255"/>"#;
    let constant = varying.replace("-2", "5").replace("255", "0");
    assert_eq!(read("e57", &edited_e57(varying, &constant)).unwrap().0.position[..2], [dvec3(97.5, -3.0, 4.0); 2]);
}

/// A file of one scan, whose streams are dealt out to packets a few bytes at a time.
fn e57_of_streams(count: usize, prototype: &str, streams: &[Vec<u8>]) -> Vec<u8> {
    const STEP: usize = 37;
    let mut payload = vec![0; 48];
    payload.extend(bytemuck::bytes_of(&[1u64, 0, 80, 0]));
    for packet in 0..streams.iter().map(|stream| stream.len().div_ceil(STEP)).max().unwrap() {
        let parts: Vec<&[u8]> = streams.iter().map(|stream| stream.chunks(STEP).nth(packet).unwrap_or(&[])).collect();
        let length = (6 + parts.iter().map(|part| 2 + part.len()).sum::<usize>()).next_multiple_of(4);
        payload.extend(bytemuck::bytes_of(&[1, length as u16 - 1, parts.len() as u16]));
        payload.extend(parts.iter().flat_map(|part| (part.len() as u16).to_le_bytes()));
        payload.extend(parts.concat());
        payload.resize(payload.len().next_multiple_of(4), 0);
    }
    let xml = format!(
        r#"<e57Root><formatName type="String"/><guid type="String"/><versionMajor type="Integer">1</versionMajor>
        <data3D><vectorChild type="Structure"><points type="CompressedVector" fileOffset="48" recordCount="{count}">
        <prototype type="Structure">{prototype}</prototype></points></vectorChild></data3D></e57Root>"#
    );
    let file_size = (payload.len() + xml.len()).div_ceil(1020) * 1024;
    let xml_offset = payload.len() / 1020 * 1024 + payload.len() % 1020;
    let sizes = [1, file_size as u64, xml_offset as u64, xml.len() as u64, 1024];
    payload[..48].copy_from_slice(&[b"ASTM-E57", bytemuck::bytes_of(&sizes)].concat());
    payload.extend(xml.bytes());
    paged(&payload)
}

#[test]
fn e57_fields_may_be_text_or_nested_and_may_straddle_packets() {
    let stored = |index: usize, width: usize| (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - width);
    let packed = |width: usize| {
        let mut bytes = vec![0; (100 * width).div_ceil(8)];
        for bit in 0..100 * width {
            bytes[bit / 8] |= ((stored(bit / width, width) >> (bit % width) & 1) as u8) << (bit % 8);
        }
        bytes
    };
    let labels: Vec<String> = (0..100).map(|index| "é".repeat(index % 70)).collect();
    let prefixed = |label: &String| match label.len() as u64 {
        length @ ..128 => [&[2 * length as u8], label.as_bytes()].concat(),
        length => [&(2 * length + 1).to_le_bytes(), label.as_bytes()].concat(),
    };
    let prototype = r#"<cartesianX type="ScaledInteger" minimum="-5" maximum="524282" scale="0.25" offset="7"/>
        <label type="String"/><cartesianY type="Integer" minimum="0" maximum="2047"/>
        <cartesianZ type="Integer" minimum="4" maximum="4"/><pulse type="Structure"><echoes type="Vector">
        <id type="Integer" minimum="0" maximum="2305843009213693951"/></echoes></pulse>"#;
    let streams = [packed(19), labels.iter().flat_map(prefixed).collect(), packed(11), Vec::new(), packed(61)];
    let (points, warnings) = read("e57", &e57_of_streams(100, prototype, &streams)).unwrap();
    let position = |index| dvec3((stored(index, 19) as f64 - 5.0) * 0.25 + 7.0, stored(index, 11) as f64, 4.0);
    assert_eq!(points.position, (0..100).map(position).collect::<Vec<_>>());
    assert_eq!(values(&points, "id"), &Values::I64((0..100).map(|index| stored(index, 61) as i64).collect()));
    assert_eq!((values(&points, "label"), warnings), (&Values::Text(labels), Vec::new()));
}

#[test]
fn e57_is_checked_before_it_is_unpacked() {
    let counted = edited_e57(r#"recordCount="2""#, r#"recordCount="9000000000""#);
    assert!(refusal("e57", &counted).contains("fewer than its 9,000,000,000 points"));
    assert!(refusal("e57", &edited_e57("<data3D>", &"<a>".repeat(100_000))).contains("nest"));
    let whole = paged(&e57_payload());
    assert!(refusal("e57", &whole[..1500]).contains("cut short"));
    assert!(read("e57", &[&whole[..], b"\n"].concat()).is_ok());
}

#[test]
fn point_lists_read_alike_however_they_are_saved() {
    for text in [
        "1.5 2 3 10 20 30\n4 5.25 6 40 50 60\n",
        "2\r\n  1,5  2 3 10 20 30\r\n\r\n4 5,25 6 40 50 60",
        "Site 4, day 2\nX;Y;Z;R;G;B\n1,5;2;3;10;20;30;\n;;;;;\n4;5,25;6;40;50;60;\n",
        "//X,Y,Z,Red,Green,Blue\n2\n1.5, 2, 3, 10, 20, 30\n# a note\n4, 5.25, 6, 40, 50, 60\n",
        "\"1,5\",\"2\",\"3\",10,20,30\r4,\"5,25\",6,40,50,60\r",
        "r\tg\tb\tnorthing\teasting\tZ (m)\n10\t20\t30\t2\t1.5\t3\n1\t1\t1\t\t1\t1\n40\t50\t60\t5.25\t4\t6\n",
    ] {
        let points = read("xyz", text.as_bytes()).unwrap().0;
        assert_eq!(points.position, [dvec3(1.5, 2.0, 3.0), dvec3(4.0, 5.25, 6.0)], "{text}");
        assert_eq!(values(&points, "green"), &Values::U8(vec![20, 50]), "{text}");
    }
}

#[test]
fn a_short_pts_warns_on_a_whole_row_and_fails_within_one() {
    let text = b"3\n1 2 3 -900 7 8 9\n4 5 6 12 7 8 9\n";
    let (points, warnings) = read("pts", text).unwrap();
    assert_eq!(values(&points, "intensity"), &Values::F64(vec![-900.0, 12.0]));
    assert_eq!(warnings, ["it states 3 points and holds 2; it may be cut short"]);
    assert!(refusal("pts", &text[..text.len() - 5]).starts_with("line 3: the row has 5 of its 7 values"));
}

#[test]
fn a_bad_cell_in_the_first_row_shifts_no_column() {
    assert!(refusal("xyz", b"ca.1,2,3,4\n1,2,3,4\n1,2,3,4\n").starts_with("line 1: value 1 is \"ca.1\""));
    assert_eq!(read("xyz", b"#DIV/0!,2,3\n1,2,3\n").unwrap().0.dropped, 1);
}

#[test]
fn xyz_keeps_every_digit_and_text() {
    let mut points = survey(3);
    points.attributes.push(Array::new("my label", 1, Values::Text(["a \"b\"", "", "c,d"].map(String::from).to_vec())));
    let back = read("xyz", &write("xyz", &points).0).unwrap().0;
    assert_eq!(back.position, points.position);
    for name in ["gps_time", "blue", "my label"] {
        assert_eq!(values(&back, name), values(&points, name));
    }
}

static SAMPLES: std::sync::LazyLock<Vec<(&str, Vec<u8>)>> = std::sync::LazyLock::new(|| {
    let mut samples = vec![("e57", e57_payload()), ("e57", e57_payload()), ("ptx", PTX.into())];
    samples.extend(pcd_files().map(|bytes| ("pcd", bytes)));
    for extension in ["las", "laz", "xyz"] {
        samples.extend([survey(8), legacy_survey(8)].map(|points| (extension, write(extension, &points).0)));
    }
    samples
});

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_files_never_panic(
        sample in 0..SAMPLES.len(),
        edits in prop::collection::vec((0.0..1.0, prop_oneof![any::<u8>(), Just(0), Just(255), b'0'..=b'9'], 1..5usize), 0..4),
        kept in prop::option::weighted(0.2, 0.0..1.0),
    ) {
        let (extension, mut bytes) = SAMPLES[sample].clone();
        let at = { let length = bytes.len() as f64; move |fraction: f64| (fraction * length) as usize };
        for (fraction, byte, run) in edits {
            bytes.iter_mut().skip(at(fraction)).take(run).for_each(|old| *old = byte);
        }
        bytes.truncate(kept.map_or(usize::MAX, at));
        // The damage goes under the checksums, or the checksums would catch all of it.
        let bytes = if extension == "e57" { paged(&bytes) } else { bytes };
        if let Err(error) = read(extension, &bytes) {
            prop_assert!(error.is_bad_input());
        }
    }
}
