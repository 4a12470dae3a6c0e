//! One open LAS or LAZ file: its header, where its records lie, and how they become columns.

use glam::DVec3;

use super::compression::LazDecoder;
use super::header::LasHeader;
use super::hierarchy::Hierarchy;
use super::layout::LasRecordLayout;
use crate::binary::Available;
use crate::file::{File, Folder};
use crate::scan::records::{RecordField, cached_runs, number_at};
use crate::sidecar;
use crate::values::product;
use octant_data::error::{At, Result};
use octant_data::{Bounds, Frame, Lattice, Points, grouped};

pub struct LasFile {
    pub file: File,
    pub header: LasHeader,
    pub layout: LasRecordLayout,
    pub frame: Frame,
    /// Set for LAZ.
    pub decoder: Option<LazDecoder>,
    /// Set for COPC.
    pub hierarchy: Option<Hierarchy>,
    pub warnings: Vec<String>,
}

pub fn position(record: &[u8], lattice: &Lattice) -> DVec3 {
    DVec3::from(number_at::<[i32; 3]>(record, 0).map(f64::from)) * lattice.scale + lattice.offset
}

impl LasFile {
    /// Reads the header and the variable-length records, and no points.
    pub fn open(file: &File, folder: &dyn Folder) -> Result<Self> {
        let header = LasHeader::read(file)?;
        let mut warnings = header.warnings.clone();
        let layout = LasRecordLayout::of(&header.metadata, &mut warnings)?;
        let frame = match &header.metadata.frame {
            own if own.georeference().is_some() => own.clone(),
            own => {
                let beside = sidecar::read_prj(file, folder, &mut warnings)?;
                if beside.crs.is_some() {
                    Frame { z_unit: beside.z_unit.or(own.z_unit), ..beside }
                } else {
                    own.clone()
                }
            }
        };
        if !header.is_compressed {
            check_count(&header, &mut warnings)?;
        }
        let decoder = header.is_compressed.then(|| LazDecoder::new(&header)).transpose()?;
        // A program that knows nothing of COPC may keep its record, but writes chunks of one size.
        let may_be_copc = decoder.as_ref().is_some_and(LazDecoder::has_variable_chunks);
        let hierarchy = Hierarchy::new(file, &header).filter(|_| may_be_copc);
        Ok(Self { file: file.clone(), header, layout, frame, decoder, hierarchy, warnings })
    }

    /// The header's bounds, unless the first point shows that they are wrong.
    pub fn checked_bounds(&self) -> Result<Option<Bounds>> {
        let Some(stated) = self.header.stated_bounds() else { return Ok(None) };
        let step = self.header.lattice.scale.abs();
        let bounds = Bounds { min: stated.min - step, max: stated.max + step };
        let start = self.header.points.start + self.decoder.as_ref().map_or(0, LazDecoder::bytes_before_chunks);
        let first = self.file.window(start..start + 12).head(12)?;
        Ok((first.len() == 12 && bounds.contains(position(&first, &self.header.lattice))).then_some(bounds))
    }

    /// Points with the columns of this file, and no rows.
    pub fn empty_columns(&self) -> Points {
        Points { attributes: self.layout.fields().map(RecordField::empty_values).collect(), ..Points::default() }
    }

    /// Adds the stored numbers of records that are `stride` bytes apart.
    pub fn add_rows(&self, records: &[u8], stride: usize, points: &mut Points) {
        let lattice = self.header.lattice;
        for run in cached_runs(records, stride) {
            points.position.extend(run.chunks_exact(stride).map(|record| position(record, &lattice)));
            for (field, array) in self.layout.fields().zip(&mut points.attributes) {
                field.decode(run, stride, &mut array.values);
            }
        }
    }

    /// Turns the stored numbers of the extra fields into their values, once all the rows are added.
    pub fn finish_columns(&self, points: &mut Points) -> Result<()> {
        let mut extras = self.layout.extras.iter().zip(&mut points.attributes[self.layout.standard.len()..]);
        extras.try_for_each(|(extra, array)| extra.decode(array))
    }
}

fn check_count(header: &LasHeader, warnings: &mut Vec<String>) -> Result<()> {
    let available = header.points.end - header.points.start;
    let claimed = product(&[header.count, header.record_length as u64]);
    let place = format!("byte {}: {} points", header.points.start, grouped(header.count));
    claimed.and_then(|claimed| Available::Plain(available).check(claimed)).at(place)?;
    let uncounted = available / header.record_length as u64 - header.count;
    if uncounted > 0 {
        let [count, uncounted] = [header.count, uncounted].map(grouped);
        warnings.push(format!(
            "the header counts {count} points, and data the size of {uncounted} more is left out; \
             if those are points, mend the header with lasinfo -repair"
        ));
    }
    Ok(())
}
