//! A file that has been read, and the user's corrections to its frame: the options `crs`, `unit` and `z_unit`.

use super::Options;
use octant_data::error::{At, Result, refuse};
use octant_data::{Crs, Dataset, Frame, Unit, UnitDoubt};

pub struct LoadedFile {
    pub dataset: Dataset,
    /// What was guessed or left out. Each warning begins with the file's name.
    pub warnings: Vec<String>,
    /// Which [`Options`] apply to this file: "table", "workbook", "list" (of points), "scan" (LAS), "array", "image", "text" (of any
    /// other kind) or "".
    pub reads: &'static str,
    pub unit_doubt: Option<UnitDoubt>,
}

impl LoadedFile {
    /// Puts a file's name before each warning.
    pub(crate) fn at(self, name: &str) -> Self {
        Self { warnings: self.warnings.iter().map(|warning| format!("{name}: {warning}")).collect(), ..self }
    }

    /// Applies the user's corrections to the frame. A unit that the user has set is never doubted.
    pub fn corrected(mut self, options: &Options) -> Result<Self> {
        options.correct(self.dataset.frame_mut())?;
        match &mut self.dataset {
            Dataset::Plan(plan) if options.unit.is_none() => self.unit_doubt = UnitDoubt::of(plan),
            // Without this, headings such as "lat" and "lon" would supply the CRS that was just taken away.
            Dataset::Table(table) if options.crs.as_deref() == Some(Crs::NONE) => {
                table.frame.crs = Some(Crs::default())
            }
            _ => {}
        }
        self.warnings.extend(self.unit_doubt.map(|doubt| doubt.warning()));
        Ok(self)
    }
}

impl Options {
    pub fn correct(&self, frame: &mut Frame) -> Result<()> {
        let unit = self.unit.as_deref().and_then(Unit::parse);
        match self.crs.as_deref() {
            None if unit.is_some() && frame.is_geographic() => frame.crs = None,
            None => {}
            Some(Crs::NONE) => frame.crs = None,
            Some(text) => {
                let named = Frame::of_crs(Some(Crs::parse(text).at("crs")?));
                if named.is_geographic() && unit.is_some() {
                    refuse!("unit: {} is in degrees, which are no length", named.title());
                }
                // A drawing in millimetres stays in millimetres when it is placed on a map.
                let own_unit = frame.unit.filter(|_| frame.georeference().is_none() && !named.is_geographic());
                *frame = Frame { unit: own_unit.or(named.unit), z_unit: named.z_unit.or(frame.z_unit), ..named };
            }
        }
        frame.unit = unit.or(frame.unit);
        frame.z_unit = self.z_unit.as_deref().and_then(Unit::parse).or(frame.z_unit);
        Ok(())
    }
}
