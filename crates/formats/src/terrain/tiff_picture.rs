//! Reads a TIFF that holds colours, such as an orthophoto or a scanned map, as a picture.

use tiff::tags::Tag;

use super::band::BandMetadata;
use super::tiff_coding::{TiffSampleType, YCBCR};
use super::tiff_directory::TiffDirectory;
use super::tiff_mask::TiffMasks;
use super::tiff_pixels::TiffTileLayout;
use crate::picture::Picture;
use crate::values::Scalar;
use octant_data::Values;
use octant_data::error::Result;

const RGB: u64 = 2;
const PALETTE: u64 = 3;
const CLEAR: [u8; 4] = [0; 4];

/// How the samples of a TIFF stand for colours.
pub struct TiffColours {
    /// The sample of a full channel, and of an opaque pixel.
    max_sample: f64,
    /// The red, green and blue of each index. None if the first three bands are red, green and blue.
    palette: Option<Vec<[u8; 3]>>,
}

impl TiffColours {
    /// None for a raster of measurements. Some programs label any three bands as RGB, and save a colour ramp with
    /// heights, so a picture must also have small unsigned samples with no unit and no scale.
    pub fn of(directory: &TiffDirectory, bands: &[BandMetadata]) -> Result<Option<Self>> {
        if bands[0].unit.is_some() || bands[0].is_scaled() {
            return Ok(None);
        }
        let TiffSampleType { bits, scalar } = TiffSampleType::of(directory)?;
        let palette = match (directory.integer(Tag::PhotometricInterpretation)?, scalar) {
            (Some(RGB | YCBCR), Scalar::U8 | Scalar::U16) if bands.len() >= 3 => None,
            (Some(PALETTE), Scalar::U8) => {
                // The map lists all reds, then all greens, then all blues, in 16 bits.
                let map = directory.numbers(Tag::ColorMap)?;
                let count = 1 << bits;
                if map.len() != 3 * count {
                    return Ok(None);
                }
                let colour = |index: usize| [0, 1, 2].map(|channel| (map[channel * count + index] / 256.0) as u8);
                Some((0..count).map(colour).collect())
            }
            _ => return Ok(None),
        };
        Ok(Some(Self { max_sample: f64::from((1u32 << bits) - 1), palette }))
    }

    /// Pixels that are masked or have no data are transparent.
    pub fn picture(
        &self,
        layout: &TiffTileLayout,
        bands: &[BandMetadata],
        stored: &[Values],
        masks: &TiffMasks,
    ) -> Result<Picture> {
        let colour_bands = if self.palette.is_some() { 1 } else { 3 };
        let alpha_band = (colour_bands..bands.len()).find(|&band| bands[band].is_alpha);
        let per_sample = 255.0 / self.max_sample;
        Picture::from_fn(layout.columns, layout.rows, |pixel| {
            let level = |band: usize| (stored[band].number(pixel) * per_sample + 0.5) as u8;
            let lacks_data = (0..colour_bands).all(|band| bands[band].no_data == Some(stored[band].number(pixel)));
            if lacks_data || masks.hides(pixel) {
                return CLEAR;
            }
            let [red, green, blue] = match &self.palette {
                Some(palette) => palette[stored[0].number(pixel) as usize],
                None => [0, 1, 2].map(level),
            };
            [red, green, blue, alpha_band.map_or(u8::MAX, level)]
        })
    }
}
