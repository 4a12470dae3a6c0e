//! Gives a TIFF's bands their place and meaning, by the GeoTIFF standard and GDAL's two tags.

use std::collections::HashSet;

use glam::{DAffine2, DVec2};
use quick_xml::escape::unescape;

use super::raster::{self, HEIGHT, Meaning};
use super::tiff_directory::{Directory, tag};
use super::tiff_pixels::Layout;
use crate::data::{Array, Crs, Dataset, GeoKeys, Terrain, Values};
use crate::error::{At, Error, Result, refuse};
use crate::io::File;
use crate::io::format::{Companion, Reading};
use crate::io::scanner::{parse, parse_all};
use crate::io::text::{self, quoted, unique_name};

const COLOURS: [&str; 3] = ["red", "green", "blue"];
const RGB: u64 = 2;
const USUAL_NO_DATA: [f64; 5] = [-9999.0, -32767.0, -32768.0, -99999.0, f32::MIN as f64];

/// A world file, for a TIFF that does not place itself.
pub fn companions(file: &File) -> Result<Vec<Companion>> {
    let main = Directory::of_main_image(file, &mut Vec::new());
    let is_unplaced = matches!(main.and_then(|main| placement(&main, &mut Vec::new())), Ok(None));
    Ok(Vec::from_iter(is_unplaced.then(|| raster::companion(file, "tfw"))))
}

pub fn read(reading: &mut Reading) -> Result<Dataset> {
    let directory = Directory::of_main_image(reading.file, &mut reading.warnings)?;
    let layout = Layout::of(&directory)?;
    let keys = GeoKeys {
        directory: directory.numbers(tag::GEO_KEYS)?.into_iter().map(|number| number as u16).collect(),
        doubles: directory.numbers(tag::GEO_DOUBLES)?,
        ascii: directory.ascii(tag::GEO_ASCII)?,
    };
    let bands = describe_bands(&directory, &keys, layout.bands, &mut reading.warnings)?;
    let to_centre = DVec2::splat(if keys.pixel_is_point() { 0.0 } else { 0.5 });
    let mut crs = keys.name_a_system().then(|| Crs::from_geo_keys(keys));

    let centres = match placement(&directory, &mut reading.warnings)? {
        Some(placement) => Some(placement * DAffine2::from_translation(to_centre)),
        None => world_file(reading)?,
    };
    let centres = centres.unwrap_or_else(|| {
        reading.warnings.push(
            "it is not placed on a map grid, so each cell is 1 wide; `gdalwarp` places it if it has control points"
                .into(),
        );
        crs.iter_mut().for_each(|crs| crs.is_geographic = false);
        DAffine2::from_cols_array(&[1.0, 0.0, 0.0, -1.0, 0.5, layout.rows as f64 - 0.5])
    });
    let grid = raster::grid([layout.columns as u64, layout.rows as u64], centres).at("placement")?;

    let mut arrays = Vec::new();
    for (index, (band, mut values)) in bands.into_iter().zip(layout.read_bands(&directory)?).enumerate() {
        if index == 0 || band.meaning != Meaning::PLAIN {
            values = band.meaning.apply(values)?;
        }
        // As in GDAL, a block that is left out is no data if the file has such a value, and otherwise 0.
        for cells in band.meaning.no_data.iter().flat_map(|_| layout.absent_cells(index)) {
            match &mut values {
                Values::F32(numbers) => numbers[cells].fill(f32::NAN),
                Values::F64(numbers) => numbers[cells].fill(f64::NAN),
                _ => {}
            }
        }
        arrays.push(Array::new(band.name, 1, values));
    }
    let terrain = raster::terrain(grid, arrays, crs);
    reading.warnings.extend(undeclared_no_data(&terrain));
    Ok(Dataset::Terrain(terrain))
}

/// From raster space to the map.
fn placement(directory: &Directory, warnings: &mut Vec<String>) -> Result<Option<DAffine2>> {
    let (scale, tie) = (directory.numbers(tag::PIXEL_SCALE)?, directory.numbers(tag::TIE_POINTS)?);
    if let (&[width, height, ..], &[column, row, _, x, y, ..]) = (&scale[..], &tie[..])
        && width * height != 0.0
    {
        if height < 0.0 {
            warnings.push("its pixel height is negative; as in GDAL, the first row is still taken as north".into());
        }
        let height = height.abs();
        return Ok(Some(DAffine2::from_cols_array(&[width, 0.0, 0.0, -height, x - column * width, y + row * height])));
    }
    let matrix = directory.numbers(tag::TRANSFORMATION)?;
    let placement = (matrix.len() == 16).then(|| DAffine2::from_cols_array(&[0, 4, 1, 5, 3, 7].map(|at| matrix[at])));
    // The identity is what GDAL's users write for no placement.
    Ok(placement.filter(|&placement| placement != DAffine2::IDENTITY))
}

/// From column and row to the centre of that cell.
fn world_file(reading: &Reading) -> Result<Option<DAffine2>> {
    let companion = raster::companion(reading.file, "tfw");
    let Some(text) = raster::companion_text(reading, &companion)? else { return Ok(None) };
    let numbers = parse_all(&text.replace(',', "."), "a number").at(&companion.name)?;
    let Some(numbers) = numbers.first_chunk() else {
        refuse!("{}: a world file has 6 numbers and this one has {}", companion.name, numbers.len());
    };
    Ok(Some(DAffine2::from_cols_array(numbers)))
}

#[derive(Clone)]
struct Band {
    name: String,
    meaning: Meaning,
}

fn describe_bands(
    directory: &Directory,
    keys: &GeoKeys,
    count: usize,
    warnings: &mut Vec<String>,
) -> Result<Vec<Band>> {
    let no_data = directory.ascii(tag::GDAL_NO_DATA)?;
    let no_data = (!no_data.trim().is_empty()).then(|| number(&no_data, "no-data value")).transpose()?;
    let mut bands = vec![Band { name: String::new(), meaning: Meaning { no_data, ..Meaning::PLAIN } }; count];

    let metadata = directory.bytes(tag::GDAL_METADATA)?;
    for (index, role, value) in text::decode(&metadata).split("<Item ").skip(1).filter_map(band_item) {
        match (bands.get_mut(index), role) {
            (Some(band), "scale") => band.meaning.scale = number(value, role)?,
            (Some(band), "offset") => band.meaning.offset = number(value, role)?,
            // GDAL escapes a value and then the whole document.
            (Some(band), "description") => band.name = unescaped(&unescaped(value)),
            (_, "unittype") if index == 0 && ["ft", "foot", "feet"].iter().any(|unit| value.contains(unit)) => {
                warnings.push("its heights are in feet, and are not converted".into());
            }
            _ => {}
        }
    }
    if let ([band], true) = (&mut bands[..], keys.name_a_vertical_system())
        && let &[_, _, scale] = &directory.numbers(tag::PIXEL_SCALE)?[..]
        && let &[_, _, stored, _, _, height] = &directory.numbers(tag::TIE_POINTS)?[..]
        && scale != 0.0
        && !band.meaning.is_scaled()
    {
        (band.meaning.scale, band.meaning.offset) = (scale, height - stored * scale);
    }

    let is_picture = directory.integer(tag::PHOTOMETRIC)? == Some(RGB);
    if is_picture {
        warnings.push("it is a colour picture, and its red is taken as the height; for a plan, save it as PNG".into());
    }
    let mut taken = HashSet::new();
    for (index, band) in bands.iter_mut().enumerate() {
        let name = match COLOURS.get(index) {
            _ if index == 0 => HEIGHT,
            _ if !band.name.is_empty() && !taken.contains(&band.name) => &band.name,
            Some(colour) if is_picture => colour,
            _ => &format!("band {}", index + 1),
        };
        band.name = unique_name(name, |name| taken.insert(name.to_owned()));
    }
    Ok(bands)
}

/// The band, role and value of `name="SCALE" sample="0" role="scale">0.1</Item>`.
fn band_item(item: &str) -> Option<(usize, &str, &str)> {
    let (attributes, rest) = item.split_once('>')?;
    let attribute = |name: &str| attributes.split_once(name)?.1.split(['"', '\'']).nth(1);
    Some((attribute("sample=")?.parse().ok()?, attribute("role=")?, rest.split('<').next()?))
}

fn unescaped(text: &str) -> String {
    unescape(text).unwrap_or(text.into()).into_owned()
}

fn number(text: &str, what: &str) -> Result<f64> {
    parse(&text.trim().replace(',', "."))
        .ok_or_else(|| Error::input(format!("GDAL's tags: the {what} is {}, not a number", quoted(text))))
}

fn undeclared_no_data(terrain: &Terrain) -> Option<String> {
    let lowest = terrain.bounds().min.z;
    USUAL_NO_DATA.contains(&lowest).then(|| {
        let lowest = crate::data::short(lowest, 9);
        format!("its lowest height is {lowest}; if that means no data, say so with `gdal_translate -a_nodata {lowest}`")
    })
}
