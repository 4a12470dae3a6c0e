//! What the terrain readers share: placement, no-data and the files that lie beside a raster.

use glam::{DAffine2, DMat3, DVec3};

use crate::data::{Array, Crs, Field, Frame, Grid, Terrain, Values, with_numbers};
use crate::error::{At, Result};
use crate::io::format::{Companion, Reading};
use crate::io::text;
use crate::io::values::tabulate;
use crate::io::{File, base_name};

pub const HEIGHT: &str = "height";
/// Programs round the largest f32 in many ways when they print it as the no-data value.
const NEARLY_LARGEST_F32: f64 = 3.4e38;
const LONGEST_COMPANION: usize = 1 << 16;

/// `centres` takes a column and a row to the centre of that cell.
pub fn grid([columns, rows]: [u64; 2], centres: DAffine2) -> Result<Grid> {
    let axes = DMat3::from_cols(centres.x_axis.extend(0.0), centres.y_axis.extend(0.0), DVec3::Z);
    Grid::new([columns, rows, 1], centres.translation.extend(0.0), axes)
}

/// Reorders the cells where needed, so that columns run east and rows run south.
pub fn terrain(mut grid: Grid, mut bands: Vec<Array>, crs: Option<Crs>) -> Terrain {
    let (columns, last) = (grid.dims.x as usize, grid.index_bounds().max);
    let runs_west = grid.axes.x_axis.x < 0.0;
    let runs_north = (grid.axes.determinant() > 0.0) != runs_west;
    for band in &mut bands {
        with_numbers!(&mut band.values, numbers => {
            if runs_north {
                numbers.reverse();
            }
            if runs_north != runs_west {
                numbers.chunks_exact_mut(columns).for_each(<[_]>::reverse);
            }
        }, _ => {});
    }
    for (axis, _) in [runs_west, runs_north].into_iter().enumerate().filter(|&(_, is_reversed)| is_reversed) {
        grid.origin += grid.axes.col(axis) * last[axis];
        *grid.axes.col_mut(axis) = DVec3::ZERO - grid.axes.col(axis);
    }
    Terrain {
        raster: Field {
            grid,
            point_arrays: bands,
            cell_arrays: Vec::new(),
            active_vectors: None,
            frame: Frame::default(),
        },
        frame: Frame::of_crs(crs),
    }
}

/// What a band's stored numbers stand for.
#[derive(Clone, Copy, PartialEq)]
pub struct Meaning {
    pub no_data: Option<f64>,
    pub scale: f64,
    pub offset: f64,
}

impl Meaning {
    pub const PLAIN: Self = Self { no_data: None, scale: 1.0, offset: 0.0 };

    pub fn is_scaled(self) -> bool {
        self.scale != 1.0 || self.offset != 0.0
    }

    /// Floats with NaN for no data: f32 where that loses nothing.
    pub fn apply(self, mut stored: Values) -> Result<Values> {
        let no_data = self.no_data.unwrap_or(f64::NAN);
        let no_data = if matches!(stored, Values::F32(_)) && no_data.abs() < NEARLY_LARGEST_F32 {
            f64::from(no_data as f32)
        } else {
            no_data
        };
        let extreme_side = if no_data.abs() >= NEARLY_LARGEST_F32 { no_data.signum() } else { 0.0 };
        let meant = |number: f64| {
            let is_missing = number == no_data || number * extreme_side >= NEARLY_LARGEST_F32 || number.is_infinite();
            if is_missing { f64::NAN } else { number * self.scale + self.offset }
        };
        let is_single = fits_f32(&stored) && !self.is_scaled();
        match &mut stored {
            Values::F32(numbers) if is_single => numbers.iter_mut().for_each(|n| *n = meant(f64::from(*n)) as f32),
            Values::F64(numbers) => numbers.iter_mut().for_each(|number| *number = meant(*number)),
            _ if is_single => stored = Values::F32(tabulate(stored.len(), |i| meant(stored.number(i)) as f32)?),
            _ => stored = Values::F64(tabulate(stored.len(), |i| meant(stored.number(i)))?),
        }
        Ok(stored)
    }
}

pub fn fits_f32(values: &Values) -> bool {
    matches!(values, Values::U8(_) | Values::I8(_) | Values::U16(_) | Values::I16(_) | Values::F32(_))
}

/// The optional file that has this one's name and another extension.
pub fn companion(file: &File, extension: &str) -> Companion {
    let name = base_name(&file.name);
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    Companion { name: format!("{stem}.{extension}"), is_optional: true }
}

/// The text of a companion, if it is at hand.
pub fn companion_text(reading: &Reading, companion: &Companion) -> Result<Option<String>> {
    match reading.folder.open(&companion.name) {
        Ok(file) => {
            let bytes = text::as_utf8(&file).and_then(|file| file.head(LONGEST_COMPANION)).at(&companion.name)?;
            Ok(Some(text::decode(&bytes).into_owned()))
        }
        Err(error) if error.is_bad_input() => Ok(None),
        Err(error) => Err(error),
    }
}
