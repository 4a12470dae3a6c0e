//! Reads GeoTIFF: places a TIFF's bands on the map and interprets them, by the GeoTIFF standard and GDAL's two tags.
//! Measurements become a terrain, and colours become the image of a plan.

use std::collections::HashSet;

use glam::{DAffine2, DMat2, DVec2};
use tiff::tags::Tag;

use super::band::{BandMetadata, blank_undeclared_no_data};
use super::gdal_metadata::{self, AuxXml};
use super::raster::{self, HEIGHT};
use super::tiff_directory::{GDAL_METADATA, TiffDirectory, TiffImages};
use super::tiff_mask::{self, TiffMasks};
use super::tiff_picture::TiffColours;
use super::tiff_pixels::TiffTileLayout;
use crate::encoding;
use crate::format::{Companion, ReadContext};
use crate::picture_plan;
use crate::text::unique_name;
use crate::{File, sidecar};
use octant_data::error::{At, Result};
use octant_data::{Array, Crs, Dataset, Frame, GeoKeys, Values};

/// The two kinds of extra sample that are alpha: associated and unassociated.
const ALPHA_SAMPLES: [f64; 2] = [1.0, 2.0];
const WORLD_FILE_EXTENSIONS: &[&str] = &["tfw", "tifw", "wld"];

/// An `.aux.xml`, and the sidecars that supply what the TIFF itself lacks.
pub fn companions(file: &File) -> Result<Vec<Companion>> {
    let Ok(images) = TiffImages::of(file) else { return Ok(Vec::new()) };
    let mut companions = Vec::new();
    if matches!(placement(&images.main, &mut Vec::new()), Ok(None)) {
        companions.extend(sidecar::world_files(file, WORLD_FILE_EXTENSIONS));
    }
    if geo_keys(&images.main).is_ok_and(|keys| !names_a_horizontal_system(&keys)) {
        companions.push(sidecar::prj(file));
    }
    if images.mask.is_none() {
        companions.push(tiff_mask::companion(file));
    }
    companions.push(AuxXml::companion(file));
    Ok(companions)
}

pub fn read(input: &mut ReadContext) -> Result<Dataset> {
    let images = TiffImages::of(input.file)?;
    if images.has_more {
        let warning = "only its first image is read; `gdal_translate GTIFF_DIR:2:FILE` takes out the second";
        input.warnings.push(warning.into());
    }
    let layout = TiffTileLayout::of(&images.main)?;
    let keys = geo_keys(&images.main)?;
    let aux = AuxXml::beside(input)?;
    let bands = describe_bands(&images.main, &keys, &aux, layout.bands)?;

    let to_centre = DAffine2::from_translation(DVec2::splat(if keys.pixel_is_point() { 0.0 } else { 0.5 }));
    let own_centres = placement(&images.main, &mut input.warnings)?.map(|placement| placement * to_centre);
    let centres = match aux.centres.or(own_centres) {
        Some(centres) => Some(centres),
        None => sidecar::read_world_file(input.file, input.folder, WORLD_FILE_EXTENSIONS)?,
    };
    let mut frame = read_frame(input, keys, aux.crs)?;
    if let Some(colours) = TiffColours::of(&images.main, &bands)? {
        let stored = layout.read_bands(&images.main)?;
        let masks = TiffMasks::read(input, images.mask.as_ref(), &layout, &bands, &stored)?;
        let picture = colours.picture(&layout, &bands, &stored, &masks)?;
        return Ok(Dataset::Plan(match centres.filter(|_| input.options.pixel_size.is_none()) {
            Some(centres) => picture_plan::on_map(&picture, centres, frame)?,
            None => picture_plan::at_origin(&picture, input)?,
        }));
    }
    frame.z_unit = bands[0].unit.or(frame.z_unit);
    let centres = centres.unwrap_or_else(|| {
        input.warnings.push(
            "it is not placed on a map grid, so each cell is 1 wide; `gdalwarp` places it if it has control points"
                .into(),
        );
        frame.crs.iter_mut().for_each(|crs| crs.is_geographic = false);
        DAffine2::from_cols_array(&[1.0, 0.0, 0.0, -1.0, 0.5, layout.rows as f64 - 0.5])
    });
    let grid = raster::grid([layout.columns as u64, layout.rows as u64], centres).at("placement")?;

    let names = band_names(&bands);
    let values = read_values(input, &images, &layout, &bands)?;
    let arrays = names.into_iter().zip(values).map(|(name, values)| Array::new(name, 1, values)).collect();
    Ok(Dataset::Terrain(raster::terrain(grid, arrays, frame)))
}

fn geo_keys(directory: &TiffDirectory) -> Result<GeoKeys> {
    Ok(GeoKeys {
        directory: directory.numbers(Tag::GeoKeyDirectoryTag)?.into_iter().map(|number| number as u16).collect(),
        doubles: directory.numbers(Tag::GeoDoubleParamsTag)?,
        ascii: directory.ascii(Tag::GeoAsciiParamsTag)?,
    })
}

/// Some programs write keys that give no more than a unit, and put the system in a `.prj`.
fn names_a_horizontal_system(keys: &GeoKeys) -> bool {
    keys.name_a_system() && Crs::from_geo_keys(keys.clone()).is_georeferenced()
}

fn read_frame(input: &mut ReadContext, keys: GeoKeys, aux_crs: Option<Crs>) -> Result<Frame> {
    let is_named = names_a_horizontal_system(&keys);
    let own = Frame::of_crs(keys.name_a_system().then(|| Crs::from_geo_keys(keys)));
    let mut frame = match aux_crs {
        Some(crs) => Frame::of_crs(Some(crs)),
        None if is_named => return Ok(own),
        None => sidecar::read_prj(input.file, input.folder, &mut input.warnings)?,
    };
    frame.z_unit = frame.z_unit.or(own.z_unit);
    Ok(if frame.crs.is_some() { frame } else { own })
}

/// The heights are always floats. Any other band keeps its type unless it is scaled or can lack data.
fn read_values(
    input: &mut ReadContext,
    images: &TiffImages,
    layout: &TiffTileLayout,
    bands: &[BandMetadata],
) -> Result<Vec<Values>> {
    let stored = layout.read_bands(&images.main)?;
    let masks = TiffMasks::read(input, images.mask.as_ref(), layout, bands, &stored)?;
    let mut all = Vec::new();
    for (index, (band, stored)) in bands.iter().zip(stored).enumerate() {
        let is_plain = band.no_data.is_none() && !band.is_scaled() && masks.is_empty();
        if index > 0 && (is_plain || band.is_alpha) {
            all.push(stored);
            continue;
        }
        let mut floats = band.to_floats(stored)?;
        // As in GDAL, a block that is left out is no data if the file has such a value, and otherwise 0.
        for cells in band.no_data.iter().flat_map(|_| layout.absent_cells(index)) {
            match &mut floats {
                Values::F32(numbers) => numbers[cells].fill(f32::NAN),
                Values::F64(numbers) => numbers[cells].fill(f64::NAN),
                _ => {}
            }
        }
        masks.apply(index, &mut floats);
        if index == 0 {
            input.warnings.extend(blank_undeclared_no_data(&mut floats));
        }
        all.push(band.apply_scale(floats)?);
    }
    Ok(all)
}

/// The transform from raster space to the map.
fn placement(directory: &TiffDirectory, warnings: &mut Vec<String>) -> Result<Option<DAffine2>> {
    let scale = directory.numbers(Tag::ModelPixelScaleTag)?;
    let tie = directory.numbers(Tag::ModelTiepointTag)?;
    if let (&[width, height, ..], &[column, row, _, x, y, ..]) = (&scale[..], &tie[..])
        && width * height != 0.0
    {
        if height < 0.0 {
            warnings.push("its pixel height is negative; as in GDAL, the first row is still taken as north".into());
        }
        let height = height.abs();
        return Ok(Some(DAffine2::from_cols_array(&[width, 0.0, 0.0, -height, x - column * width, y + row * height])));
    }
    let matrix = directory.numbers(Tag::ModelTransformationTag)?;
    let placement = (matrix.len() == 16).then(|| DAffine2::from_cols_array(&[0, 4, 1, 5, 3, 7].map(|at| matrix[at])));
    let placement = placement.or_else(|| through_control_points(tie.as_chunks().0));
    // GDAL's users write the identity transform for a raster that has no placement.
    Ok(placement.filter(|&placement| placement != DAffine2::IDENTITY))
}

/// The affine transform that fits the control points by least squares. As in GDAL, it is accepted only if it misses no
/// point by more than a quarter of a cell.
fn through_control_points(ties: &[[f64; 6]]) -> Option<DAffine2> {
    const TOLERANCE: f64 = 0.25;
    let pairs = || ties.iter().map(|&[column, row, _, x, y, _]| [DVec2::new(column, row), DVec2::new(x, y)]);
    let [mean_cell, mean_place] = [0, 1].map(|side| pairs().map(|pair| pair[side]).sum::<DVec2>() / ties.len() as f64);
    let outer_product = |left: DVec2, right: DVec2| DMat2::from_cols(left * right.x, left * right.y);
    let spread: DMat2 = pairs().map(|[cell, _]| outer_product(cell - mean_cell, cell - mean_cell)).sum();
    let covariance: DMat2 = pairs().map(|[cell, place]| outer_product(place - mean_place, cell - mean_cell)).sum();
    // Collinear control points do not determine the transform.
    let spans_plane = spread.determinant() > 1e-9 * spread.x_axis.x * spread.y_axis.y;
    let axes = spans_plane.then(|| covariance * spread.inverse())?;
    let placement = DAffine2::from_mat2_translation(axes, mean_place - axes * mean_cell);
    let to_cell = placement.inverse();
    pairs().all(|[cell, place]| to_cell.transform_point2(place).distance(cell) <= TOLERANCE).then_some(placement)
}

fn describe_bands(directory: &TiffDirectory, keys: &GeoKeys, aux: &AuxXml, count: usize) -> Result<Vec<BandMetadata>> {
    let no_data = directory.ascii(Tag::GdalNodata)?;
    let no_data = (!no_data.trim().is_empty()).then(|| gdal_metadata::number(&no_data, "no-data value")).transpose()?;
    let mut bands = vec![BandMetadata { no_data, ..BandMetadata::default() }; count];
    // The extra samples are the last bands.
    for (band, kind) in bands.iter_mut().rev().zip(directory.numbers(Tag::ExtraSamples)?.iter().rev()) {
        band.is_alpha = ALPHA_SAMPLES.contains(kind);
    }
    gdal_metadata::read_tag(&encoding::decode(&directory.bytes(GDAL_METADATA)?), &mut bands)?;
    if let ([band], true) = (&mut bands[..], keys.name_a_vertical_system())
        && let &[_, _, scale] = &directory.numbers(Tag::ModelPixelScaleTag)?[..]
        && let &[_, _, stored, _, _, height] = &directory.numbers(Tag::ModelTiepointTag)?[..]
        && scale != 0.0
        && !band.is_scaled()
    {
        band.scale = Some(scale);
        band.offset = Some(height - stored * scale);
    }
    Ok(bands.into_iter().enumerate().map(|(index, band)| aux.band(index).or(band)).collect())
}

fn band_names(bands: &[BandMetadata]) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut names = Vec::new();
    for (index, band) in bands.iter().enumerate() {
        let name = match &band.name {
            _ if index == 0 => HEIGHT,
            Some(name) if !taken.contains(name) => name,
            _ => &format!("band {}", index + 1),
        };
        names.push(unique_name(name, |name| taken.insert(name.to_owned())));
    }
    names
}
