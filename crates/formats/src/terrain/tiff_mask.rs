//! The masks of a TIFF, which are 0 in each cell that has no data.

use super::band::{BandMetadata, blank};
use super::tiff_directory::{TiffDirectory, TiffImages, recognises};
use super::tiff_pixels::TiffTileLayout;
use crate::format::{Companion, ReadContext, Role};
use crate::{File, sidecar};
use octant_data::Values;
use octant_data::error::{At, Result, refuse};

pub fn companion(file: &File) -> Companion {
    sidecar::with_suffix(file, "msk", Role::Mask)
}

pub struct TiffMasks {
    /// The bands of a mask image. There is either one band for the whole raster, one for each of the raster's bands, or
    /// none.
    image: Vec<Values>,
    alpha: Option<Values>,
}

impl TiffMasks {
    /// Takes the file's own mask or else a `.msk` file, and any alpha band among the `stored` bands.
    pub fn read(
        input: &ReadContext,
        internal: Option<&TiffDirectory>,
        layout: &TiffTileLayout,
        bands: &[BandMetadata],
        stored: &[Values],
    ) -> Result<Self> {
        let image = match internal {
            Some(directory) => read_image(directory, layout).at("its mask")?,
            None => {
                let companion = companion(input.file);
                read_sidecar(input, &companion, layout).at(&companion.name)?
            }
        };
        let alpha = bands.iter().zip(stored).skip(1).find(|(band, _)| band.is_alpha);
        Ok(Self { image, alpha: alpha.map(|(_, values)| values.clone()) })
    }

    pub fn is_empty(&self) -> bool {
        self.image.is_empty() && self.alpha.is_none()
    }

    /// Whether the mask image leaves a cell out. An alpha band does not count.
    pub fn hides(&self, cell: usize) -> bool {
        self.image.first().is_some_and(|mask| mask.number(cell) == 0.0)
    }

    pub fn apply(&self, band: usize, floats: &mut Values) {
        for mask in self.image.get(band).or(self.image.first()).into_iter().chain(&self.alpha) {
            blank(floats, |cell, _| mask.number(cell) == 0.0);
        }
    }
}

fn read_sidecar(input: &ReadContext, companion: &Companion, raster: &TiffTileLayout) -> Result<Vec<Values>> {
    match companion.open(input.folder)? {
        Some(file) if recognises(&file.head(4)?) => read_image(&TiffImages::of(&file)?.main, raster),
        // Other programs use the same extension for files that are not GDAL's masks.
        _ => Ok(Vec::new()),
    }
}

fn read_image(directory: &TiffDirectory, raster: &TiffTileLayout) -> Result<Vec<Values>> {
    let mask = TiffTileLayout::of(directory)?;
    if [mask.columns, mask.rows] != [raster.columns, raster.rows] {
        refuse!("it has {} x {} cells, and the raster {} x {}", mask.columns, mask.rows, raster.columns, raster.rows);
    }
    mask.read_bands(directory)
}
