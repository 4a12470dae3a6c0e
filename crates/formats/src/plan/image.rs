//! Plans that are images: a picture with a scale or a world file, or a ROS occupancy map.
//!
//! A map's YAML is a flat list of a few keys, and is recognised from its first bytes. A YAML crate would need the whole
//! document to be valid, and would add a full parser to the page's download.

use std::collections::HashMap;

use glam::{DVec2, DVec3};

use crate::encoding::decode;
use crate::format::{Companion, ReadContext, Role};
use crate::picture::{Picture, SIGNATURE_BYTES, is_jpeg, is_png};
use crate::scanner::{parse, parse_all};
use crate::terrain::AuxXml;
use crate::text::{quoted, text_lines};
use crate::{File, Options, inflate, picture_plan, sidecar};
use octant_data::error::{At, Error, Result, refuse};
use octant_data::{Array, Dataset, Field, Frame, Plan, Unit, Values};

const FREE: u8 = 0;
const UNKNOWN: u8 = 1;
const OCCUPIED: u8 = 2;
const MAX_MAP_FILE_BYTES: u64 = 1 << 20;

/// The extensions that GDAL tries for the world file of an image with this content.
fn world_file_extensions(file: &File) -> Result<&'static [&'static str]> {
    Ok(match &file.head(SIGNATURE_BYTES)? {
        head if is_png(head) => &["pgw", "pngw", "wld"],
        head if is_jpeg(head) => &["jgw", "jpgw", "jpegw", "wld"],
        _ => &[],
    })
}

/// The sidecars that may place a PNG or JPEG image on a map.
pub fn picture_companions(file: &File) -> Result<Vec<Companion>> {
    let mut companions = sidecar::world_files(file, world_file_extensions(file)?);
    companions.extend([sidecar::prj(file), AuxXml::companion(file)]);
    Ok(companions)
}

pub fn read_picture(input: &mut ReadContext) -> Result<Dataset> {
    if input.options.pixel_size.is_none()
        && let Some(plan) = read_georeferenced(input)?
    {
        return Ok(Dataset::Plan(plan));
    }
    picture_plan::at_origin(&Picture::read(input.file)?, input).map(Dataset::Plan)
}

/// None unless a world file or GDAL's metadata places the image.
fn read_georeferenced(input: &mut ReadContext) -> Result<Option<Plan>> {
    let extensions = world_file_extensions(input.file)?;
    if extensions.is_empty() {
        return Ok(None);
    }
    let aux = AuxXml::beside(input)?;
    let of_world_file = sidecar::read_world_file(input.file, input.folder, extensions)?;
    let Some(centres) = aux.centres.or(of_world_file) else { return Ok(None) };
    let frame = match aux.crs {
        Some(crs) => Frame::of_crs(Some(crs)),
        None => sidecar::read_prj(input.file, input.folder, &mut input.warnings)?,
    };
    let picture = Picture::read_as_stored(&input.file.read_all()?)?;
    picture_plan::on_map(&picture, centres, frame).map(Some)
}

/// Whether the option `pixel_size` applies to the plan. It does not if a ROS map or a sidecar gave the scale.
pub fn is_scaled_by_pixel_size(plan: &Plan, options: &Options) -> bool {
    let Some(Field { grid, point_arrays, .. }) = &plan.image else { return false };
    let is_in_pixels = grid.axes.x_axis == DVec3::X && grid.origin.x == 0.5 && plan.frame == Frame::default();
    point_arrays.len() == 1 && (options.pixel_size.is_some() || is_in_pixels)
}

pub fn recognises_map(_: &File, head: &[u8]) -> bool {
    let keys = MapKeys::parse(&decode(head));
    keys.text("image").is_ok() && keys.text("resolution").is_ok()
}

pub fn map_companions(file: &File) -> Result<Vec<Companion>> {
    Ok(vec![Companion {
        name: MapKeys::read(file)?.text("image")?.to_owned(),
        is_optional: false,
        role: Role::MapImage,
    }])
}

pub fn read_map(input: &mut ReadContext) -> Result<Dataset> {
    let keys = MapKeys::read(input.file)?;
    let name = keys.text("image")?;
    let resolution = keys.number("resolution")?;
    let free = keys.number("free_thresh")?;
    let occupied = keys.number("occupied_thresh")?;
    if resolution <= 0.0 {
        refuse!("its resolution is {resolution}, and must be above 0");
    }
    let origin = keys.text("origin")?.replace(['[', ']', ','], " ");
    let [x, y, yaw] = parse_all(&origin, "a number").at("origin")?[..] else {
        refuse!("its origin must be three numbers: [x, y, yaw]")
    };
    let is_negated = match &*keys.text("negate").unwrap_or("0").to_lowercase() {
        "0" | "false" => false,
        "1" | "true" => true,
        other => refuse!("negate is {}, and must be 0 or 1", quoted(other)),
    };
    let is_raw = match &*keys.text("mode").unwrap_or("trinary").to_lowercase() {
        "trinary" | "scale" => false,
        "raw" => true,
        other => refuse!("mode is {}, and must be trinary, scale or raw", quoted(other)),
    };
    let picture = inflate::gunzip(&input.folder.open(name)?).and_then(|file| Picture::read(&file)).at(name)?;
    // How likely a cell is to be occupied, if that is known.
    let chance = |[red, green, blue, alpha]: [u8; 4]| {
        let grey = (f64::from(red) + f64::from(green) + f64::from(blue)) / 3.0;
        let chance = if is_raw { grey / 100.0 } else { (if is_negated { grey } else { 255.0 - grey }) / 255.0 };
        (alpha == u8::MAX && chance <= 1.0).then_some(chance)
    };
    let occupancy = picture.map(|pixel| match chance(pixel) {
        Some(chance) if chance > occupied => OCCUPIED,
        Some(chance) if chance < free => FREE,
        _ => UNKNOWN,
    })?;
    // 50 is the grey in which ROS saves unknown cells.
    let darkness = picture.map(|pixel| chance(pixel).map_or(50, |chance| (chance * 255.0).round() as u8))?;
    let mut image = picture_plan::placed(&picture, darkness, resolution, DVec2::new(x, y), yaw)?;
    image.point_arrays.push(Array::new("occupancy", 1, Values::U8(occupancy)));
    Ok(Dataset::Plan(Plan { image: Some(image), frame: Frame::in_unit(Some(Unit::METRE)), ..Plan::default() }))
}

/// A map's YAML with only the keys that are read. None if the file is not a map, or if the copy would read differently.
pub fn used_map_keys(bytes: &[u8]) -> Option<Vec<u8>> {
    let keys = MapKeys::parse(&decode(bytes));
    keys.text("image").ok()?;
    let mut copy = String::new();
    for key in ["image", "mode", "resolution", "origin", "negate", "occupied_thresh", "free_thresh"] {
        let Ok(value) = keys.text(key) else { continue };
        let written = match key {
            "origin" => {
                let numbers = value.replace(['[', ']', ','], " ");
                format!("[{}]", numbers.split_whitespace().collect::<Vec<_>>().join(", "))
            }
            _ if scalar(value) == value => value.to_owned(),
            _ if !value.contains('"') => format!("\"{value}\""),
            _ if !value.contains('\'') => format!("'{value}'"),
            _ => return None,
        };
        copy += &format!("{key}: {written}\n");
    }
    Some(copy.into_bytes())
}

/// The subset of YAML that a map needs: keys with a value or a list, on one line or several.
struct MapKeys(HashMap<String, String>);

impl MapKeys {
    fn read(file: &File) -> Result<Self> {
        Ok(Self::parse(&decode(&file.window(0..MAX_MAP_FILE_BYTES).read_all()?)))
    }

    fn parse(text: &str) -> Self {
        let mut entries = Vec::<(String, String)>::new();
        for line in text_lines(text).map(str::trim).filter(|line| !line.starts_with('#') && *line != "...") {
            if let Some((key, value)) = line.split_once(':') {
                entries.push((scalar(key).to_lowercase(), scalar(value).to_owned()));
            } else if let Some((_, value)) = entries.last_mut() {
                value.extend([" ", scalar(line.strip_prefix("- ").unwrap_or(line))]);
            }
        }
        Self(entries.into_iter().collect())
    }

    fn text(&self, key: &str) -> Result<&str> {
        let value = self.0.get(key).map(|value| value.trim()).filter(|value| !value.is_empty());
        value.ok_or_else(|| Error::input(format!("a ROS map needs \"{key}\", and this file has none")))
    }

    fn number(&self, key: &str) -> Result<f64> {
        let text = self.text(key)?;
        let number = parse::<f64>(text).filter(|number| number.is_finite());
        number.ok_or_else(|| Error::input(format!("{key} is {}, not a number", quoted(text))))
    }
}

/// A YAML scalar without its quotes or its comment.
fn scalar(text: &str) -> &str {
    let inside = ['"', '\''].iter().find_map(|&quote| text.trim().strip_prefix(quote)?.split(quote).next());
    inside
        .unwrap_or_else(|| [" #", "\t#"].iter().fold(text, |text, mark| text.split(mark).next().unwrap_or(text)).trim())
}
