use std::io::Cursor;

use glam::{DAffine2, DVec2, DVec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::tiff_directory::tag;
use super::{READERS, raster, write};
use crate::data::{Array, Crs, Dataset, Terrain, Values};
use crate::error::{Error, Result};
use crate::io::format::Reading;
use crate::io::{File, Folder, Options};

const ASC: &str = "# survey\r\nNCOLS 3\r\nnrows 2\r\nxllcorner 500000\r\nyllcenter 4000000\r\ndx 2\r\ndy 4\r\n\
                   NODATA_value -1\r\n\r\n1 2,5 3\r\n-1 5 6\r\n";

/// Holds one companion, of any name.
struct Beside(Option<&'static str>);

impl Folder for Beside {
    fn open(&self, name: &str) -> Result<File> {
        self.0.map(|text| File::from_bytes(name, text.into())).ok_or_else(|| Error::input("missing"))
    }
}

fn read_with(name: &str, bytes: &[u8], beside: Option<&'static str>) -> Result<(Terrain, Vec<String>)> {
    let (file, folder, options) = (File::from_bytes(name, bytes.to_vec()), Beside(beside), Options::default());
    let reader = READERS.iter().find(|reader| name.ends_with(reader.extensions[0])).unwrap();
    let mut reading = Reading { file: &file, folder: &folder, options: &options, warnings: Vec::new() };
    let Dataset::Terrain(terrain) = (reader.read)(&mut reading)? else { panic!("not a terrain") };
    Ok((terrain, reading.warnings))
}

fn read(name: &str, bytes: &[u8]) -> Terrain {
    read_with(name, bytes, None).unwrap().0
}

fn refusal(name: &str, bytes: &[u8]) -> String {
    read_with(name, bytes, None).unwrap_err().to_string()
}

fn written(terrain: &Terrain) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    assert_eq!(write::geotiff(&Dataset::Terrain(terrain.clone()), &mut bytes), Ok(Vec::new()));
    bytes.into_inner()
}

/// As text, in which NaN equals NaN.
fn listed(array: &Array) -> String {
    (0..array.len()).map(|cell| array.get(cell, 0).to_string()).collect::<Vec<_>>().join(" ")
}

/// A big-endian BigTIFF of 3 x 2 signed 16-bit cells. Earlier tags override later ones.
fn tiff(blocks: &[&[u8]], tags: &[(u16, &[f64])], texts: &[(u16, &str)]) -> Vec<u8> {
    let mut bytes = b"MM\0+\0\x08\0\0\0\0\0\0\0\0\0\0".to_vec();
    let mut put = |data: &[u8]| {
        bytes.extend(data);
        (bytes.len() - data.len()) as u64
    };
    let starts: Vec<f64> = blocks.iter().map(|block| put(block) as f64).collect();
    let lengths: Vec<f64> = blocks.iter().map(|block| block.len() as f64).collect();
    let defaults: [(u16, &[f64]); 6] = [
        (tag::WIDTH, &[3.0]),
        (tag::HEIGHT, &[2.0]),
        (tag::BITS_PER_SAMPLE, &[16.0]),
        (tag::SAMPLE_FORMAT, &[2.0]),
        (tag::STRIP_OFFSETS, &starts),
        (tag::STRIP_BYTE_COUNTS, &lengths),
    ];
    let doubles = |numbers: &[f64]| numbers.iter().flat_map(|number| number.to_be_bytes()).collect::<Vec<u8>>();
    let numbers = tags.iter().chain(&defaults).map(|&(tag, numbers)| (tag, 12u16, numbers.len(), doubles(numbers)));
    let mut directory = ((tags.len() + defaults.len() + texts.len()) as u64).to_be_bytes().to_vec();
    for (tag, kind, count, mut data) in
        numbers.chain(texts.iter().map(|&(tag, text)| (tag, 2, text.len(), text.into())))
    {
        if data.len() > 8 {
            data = put(&data).to_be_bytes().to_vec();
        }
        data.resize(8, 0);
        directory.extend([&tag.to_be_bytes()[..], &kind.to_be_bytes(), &(count as u64).to_be_bytes(), &data].concat());
    }
    directory.extend([0; 8]);
    let start = put(&directory);
    bytes[8..16].copy_from_slice(&start.to_be_bytes());
    bytes
}

fn shorts(numbers: &[i16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

/// Each holds the heights 1 to 6.
fn codings() -> Vec<Vec<u8>> {
    let mut encoder = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let lzw = encoder.encode(&shorts(&[1, 1, 1, 4, 1, 1])).unwrap();
    let halves = shorts(&[0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600]);
    let tiles = [shorts(&[1, 2, 4, 5]), shorts(&[3, 0, 6, 0])];
    vec![
        tiff(&[&shorts(&[1, 2, 3]), &shorts(&[4, 5, 6])], &[(tag::ROWS_PER_STRIP, &[1.0])], &[]),
        tiff(&[&tiles[0], &tiles[1]], &[(tag::TILE_WIDTH, &[2.0]), (tag::TILE_HEIGHT, &[2.0])], &[]),
        tiff(&[&shorts(&[1, 9, 2, 9, 3, 9, 4, 9, 5, 9, 6, 9])], &[(tag::SAMPLES_PER_PIXEL, &[2.0])], &[]),
        tiff(&[&lzw], &[(tag::COMPRESSION, &[5.0]), (tag::PREDICTOR, &[2.0])], &[]),
        tiff(&[&[2, 0, 1, 0, 128, 8, 2, 0, 3, 0, 4, 0, 5, 0, 6]], &[(tag::COMPRESSION, &[32773.0])], &[]),
        tiff(&[&[0x12, 0x30, 0x45, 0x60]], &[(tag::BITS_PER_SAMPLE, &[4.0]), (tag::SAMPLE_FORMAT, &[1.0])], &[]),
        tiff(&[&halves], &[(tag::SAMPLE_FORMAT, &[3.0])], &[]),
    ]
}

#[test]
fn every_coding_gives_the_same_heights() {
    for bytes in codings() {
        assert_eq!(listed(read("a.tif", &bytes).heights()), "1 2 3 4 5 6");
    }
}

#[test]
fn no_data_sparse_strips_and_scale_apply() {
    let metadata =
        r#"<Item name="S" sample="0" role="scale">0.5</Item><Item name="O" sample="0" role="offset">9</Item>"#;
    let texts = [(tag::GDAL_NO_DATA, "-7"), (tag::GDAL_METADATA, metadata)];
    let bytes = tiff(&[&shorts(&[1, -7, 4]), &[]], &[(tag::ROWS_PER_STRIP, &[1.0])], &texts);
    assert_eq!(listed(read("a.tif", &bytes).heights()), "9.5 NaN 11 NaN NaN NaN");
}

#[test]
fn a_tiff_is_placed_from_its_north_west_centre() {
    let cells = shorts(&[1, 2, 3, 4, 5, 6]);
    for (pixel, origin) in [(1.0, DVec3::new(101.0, 48.0, 0.0)), (2.0, DVec3::new(100.0, 50.0, 0.0))] {
        let tags: [(u16, &[f64]); 3] = [
            (tag::PIXEL_SCALE, &[2.0, 4.0, 0.0]),
            (tag::TIE_POINTS, &[0.0, 0.0, 0.0, 100.0, 50.0, 0.0]),
            (tag::GEO_KEYS, &[1.0, 1.0, 0.0, 2.0, 1025.0, 0.0, 1.0, pixel, 3072.0, 0.0, 1.0, 32612.0]),
        ];
        let terrain = read("a.tif", &tiff(&[&cells], &tags, &[]));
        assert_eq!((terrain.raster.grid.origin, terrain.frame.crs.as_ref().unwrap().epsg), (origin, Some(32612)));
        assert_eq!(read("a.tif", &written(&terrain)), terrain);
    }
    let (south_up, _) = read_with("a.tif", &tiff(&[&cells], &[], &[]), Some("2\n0\n0\n4\n100\n50\n")).unwrap();
    assert_eq!(listed(south_up.heights()), "4 5 6 1 2 3");
    assert_eq!(south_up.raster.grid.origin, DVec3::new(100.0, 54.0, 0.0));
}

#[test]
fn what_cannot_be_read_is_named() {
    let cells = shorts(&[0; 6]);
    assert!(refusal("a.tif", &tiff(&[&cells], &[(tag::COMPRESSION, &[50000.0])], &[])).contains("ZSTD"));
    assert!(refusal("a.tif", &tiff(&[&cells], &[(tag::WIDTH, &[1e8])], &[])).contains("cannot hold"));
    assert!(refusal("a.asc", ASC.replace("nrows 2", "nrows 2000000").as_bytes()).contains("cannot fit"));
    assert!(refusal("a.asc", ASC.replace("nrows 2", "nrows 1").as_bytes()).starts_with("line 11: there are more"));
    assert!(refusal("N44W072.hgt", &cells).contains("cut short"));
}

#[test]
fn a_text_grid_is_read_with_its_projection() {
    assert!(super::asc::recognises(ASC.as_bytes()) && !super::asc::recognises(b"1 2 3\n4 5 6\n"));
    let wkt = r#"PROJCS["WGS_1984_UTM_Zone_12N",GEOGCS["GCS_WGS_1984"]]"#;
    let (terrain, _) = read_with("a.asc", ASC.as_bytes(), Some(wkt)).unwrap();
    assert_eq!(listed(terrain.heights()), "1 2.5 3 NaN 5 6");
    assert_eq!(terrain.bounds().min, DVec3::new(500_001.0, 4_000_000.0, 1.0));
    assert_eq!(terrain.bounds().max, DVec3::new(500_005.0, 4_000_004.0, 6.0));
    assert_eq!(terrain.frame.crs.unwrap().epsg, Some(32612));

    let degrees = b"ncols 2 nrows 1 xllcorner 7 yllcorner 46 cellsize 0.001 2100 2140";
    let (terrain, warnings) = read_with("a.asc", degrees, None).unwrap();
    assert!(terrain.frame.crs.unwrap().is_geographic && warnings[0].contains("degrees"));
}

#[test]
fn a_tile_is_placed_by_its_name() {
    let mut bytes = shorts(&[-32768, 300]);
    bytes.resize(2 * 1201 * 1201, 0);
    let terrain = read("tiles/s45e006.SRTMGL3.hgt", &bytes);
    assert_eq!(terrain.raster.grid.origin, DVec3::new(6.0, -44.0, 0.0));
    assert!(terrain.heights().get(0, 0).is_nan() && terrain.heights().get(1, 0) == 300.0);
    assert!(terrain.metres_per_unit().abs_diff_eq(DVec2::new(79_529.0, 111_122.0), 10.0));
}

#[test]
fn a_turned_raster_with_bands_survives_saving() {
    let grid = raster::grid([2, 2], DAffine2::from_cols_array(&[2.0, 0.5, 0.5, -2.0, 500_000.125, 4e6])).unwrap();
    let heights = Array::new("height", 1, Values::F64(vec![0.1, f64::NAN, 0.3, 0.4]));
    let bands = vec![heights, Array::new("<a & b>", 1, Values::I32(vec![1, -2, 3, i32::MAX]))];
    let wkt = r#"PROJCS["Site",GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]]]"#;
    let copy = read("a.tif", &written(&raster::terrain(grid, bands, Some(Crs::from_wkt(wkt)))));
    assert_eq!((copy.raster.grid, listed(copy.heights())), (grid, "0.1 NaN 0.3 0.4".into()));
    let band = &copy.raster.point_arrays[1];
    assert_eq!((band.name.as_str(), listed(band)), ("<a & b>", "1 -2 3 2147483647".into()));
    assert_eq!(copy.frame.crs.as_ref().map(|crs| (crs.epsg, crs.wkt.as_deref())), Some((None, Some(wkt))));

    let mesh = copy.to_mesh().unwrap();
    assert_eq!(mesh.triangles, [[0, 1, 2]]);
    assert_eq!(mesh.points.position[1], DVec3::new(500_000.625, 3_999_998.0, 0.3));
    assert_eq!(listed(&mesh.points.attributes[0]), "1 3 2147483647");
}

#[test]
fn the_horizontal_system_is_found() {
    let named = |crs: Crs| (crs.epsg, crs.is_geographic);
    let compound = r#"COMPD_CS["a (b]",PROJCS["c",GEOGCS["d",AUTHORITY["EPSG","4269"]],AUTHORITY["EPSG","2992"]],
        VERT_CS["e",AUTHORITY["EPSG","5703"]]]"#;
    assert_eq!(named(Crs::from_wkt(compound)), (Some(2992), false));
    assert_eq!(named(Crs::from_wkt(r#"GEODCRS["a",CS[ellipsoidal,2],ID["EPSG",6318]]"#)), (Some(6318), true));
    for (code, is_geographic) in [(4326, true), (7844, true), (4087, false), (32612, false)] {
        assert_eq!(named(Crs::from_geo_keys(Crs::from_epsg(code).to_geo_keys().unwrap())), (Some(code), is_geographic));
    }
}

#[test]
fn damaged_files_never_panic() {
    let mut files: Vec<_> = codings().into_iter().map(|bytes| ("a.tif", bytes)).collect();
    let (terrain, _) = read_with("a.asc", ASC.as_bytes(), Some(r#"PROJCS["Site",ID["A",1]]"#)).unwrap();
    files.extend([("a.tif", written(&terrain)), ("a.asc", ASC.into())]);
    let config = Config { cases: 3000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let changes = prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4);
    let damage = (prop::sample::select(files), changes, prop::option::weighted(0.2, any::<prop::sample::Index>()));
    let outcome = runner.run(&damage, |((name, mut bytes), changes, cut)| {
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(bytes.len(), |cut| cut.index(bytes.len())));
        let outcome = read_with(name, &bytes, None).and_then(|(terrain, _)| terrain.to_mesh());
        prop_assert!(outcome.err().is_none_or(|error| error.is_bad_input()));
        Ok(())
    });
    outcome.unwrap();
}
