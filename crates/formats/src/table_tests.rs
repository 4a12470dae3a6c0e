//! Tests of tables that are converted to other formats: their position, their integers and their units must survive.

use glam::{DVec3, dvec3};

use crate::tests::{load, load_with, saved};
use crate::{LoadedFile, Options};
use octant_data::error::{ErrorKind, Result};
use octant_data::{Crs, Dataset, Frame, Points, Unit, Values};

fn points_in(loaded: LoadedFile) -> Points {
    match loaded.dataset {
        Dataset::Table(table) => table.to_points(None).unwrap(),
        other => other.points().unwrap().clone(),
    }
}

fn converted(name: &str, bytes: impl AsRef<[u8]>, to: &str) -> Result<(Points, Vec<String>)> {
    let (bytes, warnings) = saved(to, &load(name, bytes)?.dataset)?;
    Ok((points_in(load(to, bytes)?), warnings))
}

#[test]
fn latitude_and_longitude_are_not_swapped() {
    let header = "GPST  latitude(deg) longitude(deg)  height(m)  Q";
    for (name, text) in [
        ("a.pos", format!("% program : RTKPOST\n%  {header}\n2020/01/01 00:00:00.000  35.1608  139.6138  66.8  1\n")),
        ("a.pos", format!("%  {header}\n2086 259200.000  35.1608  139.6138  66.8  1\n")),
        ("a.log", "when lat lon alt\n2020-01-01 00:00:00 35.1608 139.6138 66.8\n".to_owned()),
        ("a.csv", "Name;Breite;Länge;Höhe\nA;35,1608;139,6138;66,8\n".to_owned()),
    ] {
        let points = points_in(load(name, &text).unwrap());
        assert_eq!(points.position, [dvec3(139.6138, 35.1608, 66.8)], "{text}");
        assert!(points.frame.is_geographic(), "{text}");
    }
}

#[test]
fn headings_in_a_code_page_give_the_position() {
    for (encoding, header) in [
        (encoding_rs::GBK, "点号,北坐标,东坐标,高程"),
        (encoding_rs::WINDOWS_1250, "Nr,Szerokość geograficzna,Długość geograficzna,Wysokość"),
    ] {
        let text = format!("{header}\n1,52.1,21,100\n");
        assert_eq!(points_in(load("a.csv", encoding.encode(&text).0).unwrap()).position, [dvec3(21.0, 52.1, 100.0)]);
    }
}

#[test]
fn a_position_in_doubt_is_a_question_but_can_be_plotted() {
    for text in ["a,b,c\n5,2,3\n4,5,6\n", "Breite,Länge\n48.5,9.1\n48.6,9.2\n"] {
        assert!(!points_in(load("a.csv", text).unwrap()).frame.is_geographic());
        let error = converted("a.csv", text, "a.ply").unwrap_err();
        assert!(error.kind == ErrorKind::Ambiguous && error.message.contains("--read-columns"), "{error}");
    }
    assert_eq!(converted("a.csv", "id,a,b\n7,2,3\n", "a.ply").unwrap().0.position, [dvec3(2.0, 3.0, 0.0)]);
    let error = load("a.txt", "# lat lon height\n35 9 39.1 139 36 49.8 66.8\n").err().unwrap();
    assert!(error.message.contains("--read-columns"), "{error}");
}

#[test]
fn long_integers_are_exact() {
    for (cells, wanted) in [
        (["1700000000123456789", "5"], Values::I64(vec![1_700_000_000_123_456_789, 5])),
        (["-9007199254740993", "9007199254740992"], Values::I64(vec![-(1 << 53) - 1, 1 << 53])),
        (["0", "18446744073709551615"], Values::U64(vec![0, u64::MAX])),
    ] {
        for heading in ["id", "timestamp"] {
            let text = format!("x,y,z,{heading}\n1,2,3,{}\n2,3,4,{}\n", cells[0], cells[1]);
            for to in ["a.csv", "a.xyz", "a.las", "a.npz", "a.vtp"] {
                let (points, _) = converted("a.csv", &text, to).unwrap();
                assert_eq!(
                    points.attributes.iter().find(|array| array.name == heading).unwrap().values,
                    wanted,
                    "{to}"
                );
            }
        }
    }
    for cell in ["09007199254740993", "18446744073709551616"] {
        let points = points_in(load("a.csv", format!("id,x,y\n{cell},1,2\n")).unwrap());
        assert_eq!(points.attributes[0].values, Values::Text(vec![cell.to_owned()]));
    }
    assert_eq!(points_in(load("a.csv", "key,a,b\n9007199254740993,1,2\n").unwrap()).position, [dvec3(1.0, 2.0, 0.0)]);
}

#[test]
fn long_integers_with_gaps_are_exact() {
    let wanted = Values::Text(["1700000000123456789", "", "-5"].map(String::from).to_vec());
    assert!(wanted.is_long_integer_text());
    for (name, gap) in [("a.csv", ""), ("a.csv", "NA"), ("a.xyz", "nan")] {
        let text = format!("x,y,z,time_ns\n1,2,3,1700000000123456789\n2,3,4,{gap}\n3,4,5,-5\n");
        let loaded = load(name, &text).unwrap();
        assert!(loaded.warnings.is_empty(), "{:?}", loaded.warnings);
        assert_eq!(points_in(loaded).attributes[0].values, wanted, "{name}");
        assert_eq!(converted(name, &text, "a.csv").unwrap().0.attributes[0].values, wanted);
        assert_eq!(converted(name, &text, "a.ply").unwrap().0.attributes[0].get(2, 0), -5.0);
    }
}

#[test]
fn a_stray_height_costs_no_other_point_its_precision_in_las() {
    let scan: Vec<DVec3> = (0..50).map(|step| dvec3(5e5, 54e5, 300.0) + f64::from(step) * 0.123_456).collect();
    let with_stray = |z| Dataset::Points(Points::new([&[dvec3(5e5, 54e5, z)], &scan[..]].concat()));
    for code in [-3.4e38, 1e20] {
        let (bytes, warnings) = saved("a.las", &with_stray(code)).unwrap();
        let back = points_in(load("a.las", bytes).unwrap()).position;
        assert_eq!(warnings, ["points with no position are left out: 1"]);
        assert!(back.len() == scan.len() && back.iter().zip(&scan).all(|(back, own)| back.distance(*own) < 1e-4));
    }
    assert!(saved("a.las", &with_stray(1e10)).unwrap_err().message.contains("z runs from 300 to"));
    let huge = scan.iter().map(|point| (*point - scan[0]) * 1e20).collect();
    let (bytes, _) = saved("a.las", &Dataset::Points(Points::new(huge))).unwrap();
    assert_eq!(points_in(load("a.las", bytes).unwrap()).position.len(), scan.len());
}

#[test]
fn a_saved_table_keeps_its_unit() {
    for (unit, planar, header) in [("mm", true, "x (mm),y (mm)\n"), ("ft", false, "x (ft),y (ft),z (ft)\n")] {
        let frame = Frame::in_unit(Unit::named(unit));
        let points = Points { frame, planar, ..Points::new(vec![DVec3::X]) };
        let (bytes, warnings) = saved("a.csv", &Dataset::Points(points)).unwrap();
        assert!(bytes.starts_with(header.as_bytes()) && warnings.is_empty());
        let back = points_in(load("a.csv", bytes).unwrap());
        assert_eq!((back.frame.unit, back.position), (Unit::named(unit), vec![DVec3::X]));
    }
    let points = Points { frame: Frame::of_crs(Some(Crs::from_epsg(2263))), ..Points::new(vec![DVec3::ONE]) };
    let (bytes, _) = saved("a.csv", &Dataset::Points(points)).unwrap();
    assert_eq!(points_in(load("a.csv", bytes).unwrap()).frame.unit, Some(Unit::US_SURVEY_FOOT));
}

#[test]
fn a_lost_unit_is_named_with_the_flags_that_restore_it() {
    let frame = Frame::of_crs(Some(Crs::from_epsg(2263)));
    let (bytes, warnings) =
        saved("a.xyz", &Dataset::Points(Points { frame, ..Points::new(vec![DVec3::ONE]) })).unwrap();
    assert!(bytes.starts_with(b"1 1 1\n"));
    assert!(warnings[0].contains("US survey foot; read the file back with --read-crs EPSG:2263 --read-unit ftUS"));
    let options = Options { crs: Some("EPSG:2263".into()), unit: Some("ftUS".into()), ..Options::default() };
    assert_eq!(points_in(load_with("a.xyz", bytes, options).unwrap()).frame.unit, Some(Unit::US_SURVEY_FOOT));
}
