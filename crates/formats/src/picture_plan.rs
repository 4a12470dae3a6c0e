//! Makes a plan of a picture, whatever its format: on a map, or with its corner at the origin.

use glam::{DAffine2, DMat3, DVec2, DVec3};

use crate::format::ReadContext;
use crate::picture::Picture;
use crate::terrain::raster;
use octant_data::error::{At, Result};
use octant_data::{Array, Field, Frame, Grid, Plan, Unit, Values};

/// `centres` maps a column and a row to the centre of that pixel.
pub fn on_map(picture: &Picture, centres: DAffine2, frame: Frame) -> Result<Plan> {
    let grid = raster::grid([picture.width as u64, picture.height as u64], centres).at("placement")?;
    let arrays = vec![Array::new("darkness", 1, Values::U8(darkness(picture)?))];
    Ok(Plan { image: Some(raster::north_up(grid, arrays)), frame, ..Plan::default() })
}

/// The lower left corner is at the origin, and the option `pixel_size` gives the scale.
pub fn at_origin(picture: &Picture, input: &mut ReadContext) -> Result<Plan> {
    let pixel_size = input.options.pixel_size;
    if pixel_size.is_none() {
        input.warnings.push("an image has no scale, so each pixel is 1 wide; set pixel_size to give it one".to_owned());
    }
    let image = placed(picture, darkness(picture)?, pixel_size.unwrap_or(1.0), DVec2::ZERO, 0.0)?;
    Ok(Plan { image: Some(image), frame: Frame::in_unit(pixel_size.map(|_| Unit::METRE)), ..Plan::default() })
}

/// The complement of luma (ITU-R BT.601), for the image on white paper.
fn darkness(picture: &Picture) -> Result<Vec<u8>> {
    picture.map(|pixel| {
        let [red, green, blue, alpha] = pixel.map(u32::from);
        (((255_000 - 299 * red - 587 * green - 114 * blue) * alpha + 127_500) / 255_000) as u8
    })
}

/// `corner` is the outer corner at the lower left, about which `yaw` turns the image.
pub fn placed(picture: &Picture, darkness: Vec<u8>, pixel_size: f64, corner: DVec2, yaw: f64) -> Result<Field> {
    let right = DVec2::from_angle(yaw) * pixel_size;
    let origin = corner + right * 0.5 + right.perp() * (picture.height as f64 - 0.5);
    let axes = DMat3::from_cols(right.extend(0.0), (DVec2::ZERO - right.perp()).extend(0.0), DVec3::Z * pixel_size);
    let grid = Grid::new([picture.width as u64, picture.height as u64, 1], origin.extend(0.0), axes)?;
    let point_arrays = vec![Array::new("darkness", 1, Values::U8(darkness))];
    Ok(Field { grid, point_arrays, cell_arrays: Vec::new(), active_vectors: None, frame: Frame::default() })
}
