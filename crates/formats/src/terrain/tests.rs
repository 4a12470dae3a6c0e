//! Tests of the terrain formats.

use std::collections::BTreeMap;
use std::io::Cursor;

use glam::{DAffine2, DVec2, DVec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use tiff::tags::{Tag, Type};

use super::tiff_directory::GDAL_METADATA;
use super::{READERS, raster, write};
use crate::format::ReadContext;
use crate::tests::FilesByHash;
use crate::{File, Options};
use octant_data::error::Result;
use octant_data::{Array, Crs, Dataset, Frame, Kind, Plan, Terrain, TrueShape, Unit, Values};

const ASC: &str = "# survey\r\nNCOLS 3\r\nnrows 2\r\nxllcorner 500000\r\nyllcenter 4000000\r\ndx 2\r\ndy 4\r\n\
                   NODATA_value -1\r\n\r\n1 2,5 3\r\n-1 5 6\r\n";

fn read_with(name: &str, bytes: &[u8], sidecars: &[(&str, &[u8])]) -> Result<(Terrain, Vec<String>)> {
    let file = File::from_bytes(name, bytes.to_vec());
    let folder = FilesByHash(sidecars.iter().map(|&(name, bytes)| (name.to_owned(), bytes.to_vec())).collect());
    let options = Options::default();
    let reader = READERS.iter().find(|reader| name.ends_with(reader.extensions[0])).unwrap();
    let mut reading = ReadContext { file: &file, folder: &folder, options: &options, warnings: Vec::new() };
    let Dataset::Terrain(terrain) = (reader.read)(&mut reading)? else { panic!("not a terrain") };
    Ok((terrain, reading.warnings))
}

fn read(name: &str, bytes: &[u8]) -> Terrain {
    read_with(name, bytes, &[]).unwrap().0
}

fn refusal(name: &str, bytes: &[u8]) -> String {
    read_with(name, bytes, &[]).unwrap_err().to_string()
}

fn written(terrain: &Terrain) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    assert_eq!(write::geotiff(&Dataset::Terrain(terrain.clone()), &mut bytes), Ok(Vec::new()));
    bytes.into_inner()
}

/// Returns the values as text, so that NaN compares equal to NaN.
fn listed(array: &Array) -> String {
    (0..array.len()).map(|cell| array.get(cell, 0).to_string()).collect::<Vec<_>>().join(" ")
}

/// Builds a big-endian BigTIFF of 3 x 2 signed 16-bit cells. The given tags override the defaults.
fn tiff(blocks: &[&[u8]], tags: &[(Tag, &[f64])], texts: &[(Tag, &str)]) -> Vec<u8> {
    with_image(b"MM\0+\0\x08\0\0\0\0\0\0\0\0\0\0".to_vec(), blocks, tags, texts)
}

/// Adds an image to a TIFF, ahead of the file's existing images.
fn with_image(mut bytes: Vec<u8>, blocks: &[&[u8]], tags: &[(Tag, &[f64])], texts: &[(Tag, &str)]) -> Vec<u8> {
    let next_directory = bytes[8..16].to_vec();
    let mut put = |data: &[u8]| {
        bytes.extend(data);
        (bytes.len() - data.len()) as u64
    };
    let starts: Vec<f64> = blocks.iter().map(|block| put(block) as f64).collect();
    let lengths: Vec<f64> = blocks.iter().map(|block| block.len() as f64).collect();
    let is_tiled = tags.iter().any(|(tag, _)| *tag == Tag::TileWidth);
    let defaults: [(Tag, &[f64]); 7] = [
        (Tag::ImageWidth, &[3.0]),
        (Tag::ImageLength, &[2.0]),
        (Tag::BitsPerSample, &[16.0]),
        (Tag::PhotometricInterpretation, &[1.0]),
        (Tag::SampleFormat, &[2.0]),
        (if is_tiled { Tag::TileOffsets } else { Tag::StripOffsets }, &starts),
        (if is_tiled { Tag::TileByteCounts } else { Tag::StripByteCounts }, &lengths),
    ];
    let mut entries = BTreeMap::new();
    for &(tag, numbers) in defaults.iter().chain(tags) {
        let each = |bytes_of: fn(f64) -> Vec<u8>| numbers.iter().copied().flat_map(bytes_of).collect::<Vec<u8>>();
        let (kind, data) = match tag {
            Tag::ModelPixelScaleTag | Tag::ModelTiepointTag => (Type::DOUBLE, each(|it| it.to_be_bytes().into())),
            _ if numbers.iter().all(|&it| it < 65536.0) => (Type::SHORT, each(|it| (it as u16).to_be_bytes().into())),
            _ => (Type::LONG8, each(|it| (it as u64).to_be_bytes().into())),
        };
        entries.insert(tag.to_u16(), (kind.to_u16(), numbers.len(), data));
    }
    entries.extend(texts.iter().map(|&(tag, text)| (tag.to_u16(), (2, text.len(), text.into()))));
    let mut directory = (entries.len() as u64).to_be_bytes().to_vec();
    for (tag, (kind, count, mut data)) in entries {
        if data.len() > 8 {
            data = put(&data).to_be_bytes().to_vec();
        }
        data.resize(8, 0);
        directory.extend([&tag.to_be_bytes()[..], &kind.to_be_bytes(), &(count as u64).to_be_bytes(), &data].concat());
    }
    directory.extend(next_directory);
    let start = put(&directory);
    bytes[8..16].copy_from_slice(&start.to_be_bytes());
    bytes
}

fn shorts(numbers: &[i16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

/// Returns TIFF files that store the heights 1 to 6 in different ways.
fn codings() -> Vec<Vec<u8>> {
    let mut encoder = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let lzw = encoder.encode(&shorts(&[1, 1, 1, 4, 1, 1])).unwrap();
    let zstd = compress_to_vec(&shorts(&[1, 1, 1, 4, 1, 1])[..], CompressionLevel::Fastest);
    let halves = shorts(&[0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600]);
    let tiles = [shorts(&[1, 2, 4, 5]), shorts(&[3, 0, 6, 0])];
    vec![
        tiff(&[&shorts(&[1, 2, 3]), &shorts(&[4, 5, 6])], &[(Tag::RowsPerStrip, &[1.0])], &[]),
        tiff(&[&tiles[0], &tiles[1]], &[(Tag::TileWidth, &[2.0]), (Tag::TileLength, &[2.0])], &[]),
        tiff(&[&shorts(&[1, 9, 2, 9, 3, 9, 4, 9, 5, 9, 6, 9])], &[(Tag::SamplesPerPixel, &[2.0])], &[]),
        tiff(&[&lzw], &[(Tag::Compression, &[5.0]), (Tag::Predictor, &[2.0])], &[]),
        tiff(&[&[2, 0, 1, 0, 128, 8, 2, 0, 3, 0, 4, 0, 5, 0, 6]], &[(Tag::Compression, &[32773.0])], &[]),
        tiff(&[&[0x12, 0x30, 0x45, 0x60]], &[(Tag::BitsPerSample, &[4.0]), (Tag::SampleFormat, &[1.0])], &[]),
        tiff(&[&zstd], &[(Tag::Compression, &[50000.0]), (Tag::Predictor, &[2.0])], &[]),
        tiff(&[&halves], &[(Tag::SampleFormat, &[3.0])], &[]),
    ]
}

#[test]
fn every_coding_gives_the_same_heights() {
    for bytes in codings() {
        assert_eq!(listed(read("a.tif", &bytes).heights()), "1 2 3 4 5 6");
    }
}

#[test]
fn colours_are_a_plan_in_the_place_of_the_terrain() {
    let placed_bytes: [(Tag, &[f64]); 4] = [
        (Tag::BitsPerSample, &[8.0]),
        (Tag::SampleFormat, &[1.0]),
        (Tag::ModelPixelScaleTag, &[2.0, 2.0, 0.0]),
        (Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 1000.0, 2000.0, 0.0]),
    ];
    let file = |pixels: &[u8], tags: &[(Tag, &[f64])], texts: &[(Tag, &str)]| {
        tiff(&[pixels], &[&placed_bytes[..], tags].concat(), texts)
    };
    let colours = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0; 3], [255; 3], [9; 3]];
    let with_alpha = colours.map(|[red, green, blue]| [red, green, blue, if red == 9 { 0 } else { 255 }]);
    let level = |at: usize| colours.get(at % 256).map_or(0.0, |colour| 257.0 * f64::from(colour[at / 256]));
    let palette: Vec<f64> = (0..3 * 256).map(level).collect();
    let rgb: (Tag, &[f64]) = (Tag::PhotometricInterpretation, &[2.0]);
    let three_bands: (Tag, &[f64]) = (Tag::SamplesPerPixel, &[3.0]);
    let no_data = [(Tag::GdalNodata, "9")];
    let terrain = read("a.tif", &file(colours.as_flattened(), &[three_bands], &[]));
    assert_eq!(listed(terrain.heights()), "255 0 0 0 255 9");
    for bytes in [
        file(colours.as_flattened(), &[rgb, three_bands], &no_data),
        file(with_alpha.as_flattened(), &[rgb, (Tag::SamplesPerPixel, &[4.0]), (Tag::ExtraSamples, &[2.0])], &[]),
        file(&[0, 1, 2, 3, 4, 9], &[(Tag::PhotometricInterpretation, &[3.0]), (Tag::ColorMap, &palette)], &no_data),
    ] {
        let loaded = crate::tests::load("a.tif", bytes).unwrap();
        let Dataset::Plan(Plan { image: Some(image), .. }) = loaded.dataset else { panic!("not an image") };
        assert_eq!(listed(&image.point_arrays[0]), "179 105 226 255 0 0");
        assert_eq!(image.grid, terrain.raster.grid);
        assert!(loaded.warnings.is_empty());
    }
}

#[test]
fn a_jpeg_tile_may_reach_past_the_raster() {
    let tags: [(Tag, &[f64]); 6] = [
        (Tag::ImageWidth, &[9.0]),
        (Tag::BitsPerSample, &[8.0]),
        (Tag::SampleFormat, &[1.0]),
        (Tag::Compression, &[7.0]),
        (Tag::TileWidth, &[16.0]),
        (Tag::TileLength, &[8.0]),
    ];
    let terrain = read("a.tif", &tiff(&[&crate::plan::tests::jpeg(1)], &tags, &[]));
    assert_eq!(listed(terrain.heights()), ["64 64 64 64 64 64 64 64 128"; 2].join(" "));
}

#[test]
fn samples_are_read_as_stored_whatever_picture_they_make() {
    let cells = shorts(&[1, 2, 3, 4, 5, 6]);
    // These photometric interpretations are white-is-zero, palette and mask. None of them may change the heights.
    for photometric in [0.0, 3.0, 4.0] {
        let bytes = tiff(&[&cells], &[(Tag::PhotometricInterpretation, &[photometric])], &[]);
        assert_eq!(listed(read("a.tif", &bytes).heights()), "1 2 3 4 5 6");
    }
    let twelve_bits: &[u8] = &[0, 0x10, 2, 0, 0x30, 0, 0x40, 5, 0xff, 0xf0];
    let bytes = tiff(&[twelve_bits], &[(Tag::BitsPerSample, &[12.0]), (Tag::SampleFormat, &[1.0])], &[]);
    assert_eq!(listed(read("a.tif", &bytes).heights()), "1 2 3 4 5 4095");
}

#[test]
fn the_checksum_of_a_deflated_strip_is_verified() {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut encoder, &shorts(&[1, 2, 3, 4, 5, 6])).unwrap();
    let mut strip = encoder.finish().unwrap();
    *strip.last_mut().unwrap() ^= 1;
    assert!(refusal("a.tif", &tiff(&[&strip], &[(Tag::Compression, &[8.0])], &[])).contains("damaged"));
}

#[test]
fn no_data_sparse_strips_and_scale_apply() {
    let metadata =
        r#"<Item name="S" sample="0" role="scale">0.5</Item><Item name="O" sample="0" role="offset">9</Item>"#;
    let texts = [(Tag::GdalNodata, "-7"), (GDAL_METADATA, metadata)];
    let bytes = tiff(&[&shorts(&[1, -7, 4]), &[]], &[(Tag::RowsPerStrip, &[1.0])], &texts);
    assert_eq!(listed(read("a.tif", &bytes).heights()), "9.5 NaN 11 NaN NaN NaN");
}

fn float_tiff(cells: [f32; 6], no_data: &str) -> Vec<u8> {
    let tags: [(Tag, &[f64]); 2] = [(Tag::BitsPerSample, &[32.0]), (Tag::SampleFormat, &[3.0])];
    tiff(&[cells.map(f32::to_be_bytes).as_flattened()], &tags, &[(Tag::GdalNodata, no_data)])
}

#[test]
fn a_declared_no_data_value_is_compared_as_it_is_stored() {
    for (stored, declared) in [
        (-3.4e38, "-3.4e+38"),
        (f32::MIN, "-3.40282e+38"),
        (f32::MIN, "-1.79769e+308"),
        (1.701_411_7e38, "1.70141e+38"),
        (-2_147_483_648.0, "-2.14748e+09"),
        (-99.9, "-99.9"),
        (f32::NAN, "-nan"),
    ] {
        let (terrain, warnings) = read_with("a.tif", &float_tiff([1., stored, 3., 4., 5., 6.], declared), &[]).unwrap();
        assert_eq!(listed(terrain.heights()), "1 NaN 3 4 5 6", "{declared}");
        assert!(!warnings.concat().contains("no data"), "{declared}");
    }
    let text = ASC.replace("value -1", "value -99.9").replace("-1 5", "-99.90000153 5");
    assert_eq!(listed(read("a.asc", text.as_bytes()).heights()), "1 2.5 3 NaN 5 6");
}

#[test]
fn a_customary_value_is_no_data_only_far_from_all_other_heights() {
    let heights = |cells| listed(read("a.tif", &float_tiff(cells, "")).heights());
    assert_eq!(heights([-9999.0, -32768.0, -3.4e38, f32::MAX, -6000.0, 6.0]), "NaN NaN NaN NaN -6000 6");
    assert_eq!(heights([-9999.0; 6]), "NaN NaN NaN NaN NaN NaN");
    assert_eq!(heights([-9999.0, -9950.0, -9000.0, -999.0, 5.0, 6.0]), "-9999 -9950 -9000 -999 5 6");
    assert_eq!(heights([-9999.0, -10900.0, -32768.0, 4.0, 5.0, 6.0]), "-9999 -10900 NaN 4 5 6");
}

#[test]
fn every_kind_of_mask_applies() {
    let cells = shorts(&[1, 2, 3, 4, 5, 6]);
    let bits: &[u8] = &[0b1010_0000, 0b0110_0000];
    let tags: [(Tag, &[f64]); 3] =
        [(Tag::BitsPerSample, &[1.0]), (Tag::SampleFormat, &[1.0]), (Tag::NewSubfileType, &[4.0])];
    let internal = read("a.tif", &with_image(tiff(&[bits], &tags, &[]), &[&cells], &[], &[]));
    let mask_file = tiff(&[bits], &tags[..2], &[]);
    let (beside, _) = read_with("a.tif", &tiff(&[&cells], &[], &[]), &[("a.tif.msk", &mask_file)]).unwrap();
    let with_alpha = shorts(&[1, 255, 2, 0, 3, 9, 4, 0, 5, 255, 6, 255]);
    let alpha_tags: [(Tag, &[f64]); 2] = [(Tag::SamplesPerPixel, &[2.0]), (Tag::ExtraSamples, &[2.0])];
    for terrain in [internal, beside, read("a.tif", &tiff(&[&with_alpha], &alpha_tags, &[]))] {
        assert_eq!(listed(terrain.heights()), "1 NaN 3 NaN 5 6");
    }
}

#[test]
fn an_aux_xml_gives_the_system_the_placement_and_the_meaning_of_the_heights() {
    let aux = br#"<PAMDataset><SRS>EPSG:32612</SRS><GeoTransform> 1.0e+02, 2, 0, 50, 0, -4</GeoTransform>
        <PAMRasterBand band="1"><NoDataValue>5.0E+00</NoDataValue><UnitType>ft</UnitType><Scale>2</Scale>
        </PAMRasterBand></PAMDataset>"#;
    let grid = ASC.replace("2,5", "2").replace("-1 5", "4 5").into_bytes();
    for (name, bytes) in [("a.tif", tiff(&[&shorts(&[1, 2, 3, 4, 5, 6])], &[], &[])), ("a.asc", grid)] {
        let sidecar = format!("{name}.aux.xml");
        let (terrain, warnings) = read_with(name, &bytes, &[(&sidecar, aux)]).unwrap();
        assert_eq!((listed(terrain.heights()), warnings), ("2 4 6 8 NaN 12".into(), vec![]));
        assert_eq!(terrain.raster.grid.origin, DVec3::new(101.0, 48.0, 0.0));
        assert_eq!(terrain.frame.crs.as_ref().unwrap().epsg, Some(32612));
        assert_eq!(read("a.tif", &written(&terrain)).frame.z_unit, Some(Unit::FOOT));
        let companions = crate::companions(&File::from_bytes(name, bytes)).unwrap();
        assert!([&sidecar, "a.prj"].iter().all(|name| companions.iter().any(|one| one.name == *name)));
    }
}

#[test]
fn units_that_the_system_does_not_state_survive_saving() {
    for crs in [None, Some(Crs::from_epsg(32612))] {
        let frame = Frame { unit: Some(Unit::FOOT), z_unit: Some(Unit::CENTIMETRE), ..Frame::of_crs(crs) };
        let back = read("a.tif", &written(&Terrain { frame, ..read("a.asc", ASC.as_bytes()) })).frame;
        assert_eq!((back.unit, back.z_unit), (Some(Unit::FOOT), Some(Unit::CENTIMETRE)));
    }
}

#[test]
fn an_arcinfo_prj_gives_the_system_and_the_units() {
    let prj = b"Projection    UTM\r\nZone 17\r\nDatum NAD83\r\nZunits FEET\r\nUnits METERS\r\nParameters\r\n";
    for (name, bytes) in [("a.tif", tiff(&[&shorts(&[0; 6])], &[], &[])), ("a.asc", ASC.into())] {
        let frame = read_with(name, &bytes, &[("a.prj", prj)]).unwrap().0.frame;
        assert_eq!((frame.unit, frame.z_unit), (Some(Unit::METRE), Some(Unit::FOOT)));
        assert_eq!(frame.crs.unwrap().epsg, Some(26917));
    }
}

#[test]
fn a_tiff_is_placed_from_its_north_west_centre() {
    let cells = shorts(&[1, 2, 3, 4, 5, 6]);
    for (pixel, origin) in [(1.0, DVec3::new(101.0, 48.0, 0.0)), (2.0, DVec3::new(100.0, 50.0, 0.0))] {
        let tags: [(Tag, &[f64]); 3] = [
            (Tag::ModelPixelScaleTag, &[2.0, 4.0, 0.0]),
            (Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 100.0, 50.0, 0.0]),
            (Tag::GeoKeyDirectoryTag, &[1.0, 1.0, 0.0, 2.0, 1025.0, 0.0, 1.0, pixel, 3072.0, 0.0, 1.0, 32612.0]),
        ];
        let terrain = read("a.tif", &tiff(&[&cells], &tags, &[]));
        assert_eq!((terrain.raster.grid.origin, terrain.frame.crs.as_ref().unwrap().epsg), (origin, Some(32612)));
        assert_eq!(read("a.tif", &written(&terrain)), terrain);
    }
    let (south_up, _) = read_with("a.tif", &tiff(&[&cells], &[], &[]), &[("a.tfw", b"2\n0\n0\n4\n100\n50\n")]).unwrap();
    assert_eq!(listed(south_up.heights()), "4 5 6 1 2 3");
    assert_eq!(south_up.raster.grid.origin, DVec3::new(100.0, 54.0, 0.0));
}

#[test]
fn control_points_place_a_raster_if_they_lie_on_a_grid() {
    let with_last_x = |x: f64| {
        let ties = [
            [0., 0., 0., 100., 50., 0.],
            [3., 0., 0., 112., 59., 0.],
            [0., 2., 0., 106., 42., 0.],
            [3., 2., 0., x, 51., 0.],
        ];
        read_with("a.tif", &tiff(&[&shorts(&[0; 6])], &[(Tag::ModelTiepointTag, ties.as_flattened())], &[]), &[])
            .unwrap()
    };
    let (turned, warnings) = with_last_x(118.0);
    let last_centre = turned.raster.grid.to_world(DVec3::new(2.0, 1.0, 0.0));
    assert!(last_centre.distance(DVec3::new(114.5, 51.5, 0.0)) < 1e-9 && warnings.is_empty(), "{last_centre}");
    assert!(with_last_x(130.0).1[0].contains("not placed"));
}

#[test]
fn what_cannot_be_read_is_named() {
    let cells = shorts(&[0; 6]);
    assert!(refusal("a.tif", &tiff(&[&cells], &[(Tag::Compression, &[34887.0])], &[])).contains("LERC"));
    assert!(refusal("a.tif", &tiff(&[&cells], &[(Tag::ImageWidth, &[1e8])], &[])).contains("cannot hold"));
    assert!(refusal("a.asc", ASC.replace("nrows 2", "nrows 2000000").as_bytes()).contains("cannot fit"));
    assert!(refusal("a.asc", ASC.replace("nrows 2", "nrows 1").as_bytes()).starts_with("line 11: there are more"));
    assert!(refusal("N44W072.hgt", &cells).contains("cut short"));
}

#[test]
fn a_text_grid_is_read_with_its_projection() {
    assert!(super::asc::recognises(ASC.as_bytes()) && !super::asc::recognises(b"1 2 3\n4 5 6\n"));
    let wkt = r#"PROJCS["WGS_1984_UTM_Zone_12N",GEOGCS["GCS_WGS_1984"]]"#;
    let (terrain, _) = read_with("a.asc", ASC.as_bytes(), &[("a.prj", wkt.as_bytes())]).unwrap();
    assert_eq!(listed(terrain.heights()), "1 2.5 3 NaN 5 6");
    assert_eq!(terrain.bounds().min, DVec3::new(500_001.0, 4_000_000.0, 1.0));
    assert_eq!(terrain.bounds().max, DVec3::new(500_005.0, 4_000_004.0, 6.0));
    assert_eq!(terrain.frame.crs.unwrap().epsg, Some(32612));

    let degrees = b"ncols 2 nrows 1 xllcorner 7 yllcorner 46 cellsize 0.001 2100 2140";
    let (terrain, warnings) = read_with("a.asc", degrees, &[]).unwrap();
    assert!(terrain.frame.crs.unwrap().is_geographic && warnings[0].contains("degrees"));
}

#[test]
fn a_tile_is_placed_by_its_name() {
    let mut bytes = shorts(&[-32768, 300]);
    bytes.resize(2 * 1201 * 1201, 0);
    let terrain = read("tiles/s45e006.SRTMGL3.hgt", &bytes);
    assert_eq!(terrain.raster.grid.origin, DVec3::new(6.0, -44.0, 0.0));
    assert!(terrain.heights().get(0, 0).is_nan() && terrain.heights().get(1, 0) == 300.0);
    let shape = TrueShape::new(terrain.frame.clone(), Kind::Terrain, Some(terrain.bounds()));
    assert!(shape.scale.truncate().abs_diff_eq(DVec2::new(79_529.0, 111_122.0), 10.0));
}

#[test]
fn a_turned_raster_with_bands_survives_saving() {
    let grid = raster::grid([2, 2], DAffine2::from_cols_array(&[2.0, 0.5, 0.5, -2.0, 500_000.125, 4e6])).unwrap();
    let heights = Array::new("height", 1, Values::F64(vec![0.1, f64::NAN, 0.3, 0.4]));
    let bands = vec![heights, Array::new("<a & b>", 1, Values::I32(vec![1, -2, 3, i32::MAX]))];
    let wkt = r#"PROJCS["Site",GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]]]"#;
    let copy = read("a.tif", &written(&raster::terrain(grid, bands, Frame::of_crs(Some(Crs::from_wkt(wkt))))));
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
    let (terrain, _) = read_with("a.asc", ASC.as_bytes(), &[("a.prj", br#"PROJCS["Site",ID["A",1]]"#)]).unwrap();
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
        let outcome = read_with(name, &bytes, &[]).and_then(|(terrain, _)| terrain.to_mesh());
        prop_assert!(outcome.err().is_none_or(|error| error.is_bad_input()));
        Ok(())
    });
    outcome.unwrap();
}
