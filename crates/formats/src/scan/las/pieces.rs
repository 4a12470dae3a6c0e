//! Reads any range of the points of a LAS or LAZ file without the rest.

use std::ops::Range;
use std::rc::Rc;

use glam::DVec3;

use super::compression::{LazChunk, LazDecoder};
use super::header::{self, LasHeader};
use super::layout::{self, LasRecordLayout};
use crate::binary::Available;
use crate::file::{File, Folder};
use crate::io_error::read_error;
use crate::parallel::map_in_order;
use crate::scan::columns::{is_colour, to_u8};
use crate::scan::records::{RecordField, cached_runs, number_at, reserve_items};
use crate::sidecar;
use crate::values::{product, reserve};
use octant_data::error::{At, Result, refuse};
use octant_data::{Array, Bounds, Frame, Points, Values, grouped};

const BLOCK_BYTES: usize = 1 << 20;
/// A chunk is always decoded from its start, so a file with longer chunks is read whole.
const MAX_CHUNK_POINTS: usize = 1 << 22;

type PieceTransform = Rc<dyn Fn(&mut Points)>;

/// A LAS or LAZ file, from which any range of points can be read without the rest.
#[derive(Clone)]
pub struct Pieces {
    file: File,
    header: LasHeader,
    layout: LasRecordLayout,
    compressed: Option<Rc<(LazDecoder, Vec<LazChunk>)>>,
    pub frame: Frame,
    count: usize,
    has_8_bit_colours: bool,
    /// The changes that are applied, in order, to each piece after it is read.
    changes: Vec<PieceTransform>,
    warnings: Vec<String>,
}

impl Pieces {
    /// Reads the header and the table of chunks, and no points. `None` unless the file is LAS, or LAZ in chunks.
    pub fn open(file: &File, folder: &dyn Folder) -> Result<Option<Pieces>> {
        if !header::has_signature(&file.head(header::LENGTH_IN_1_2)?) {
            return Ok(None);
        }
        let pieces = Pieces::new(file, folder)?;
        Ok(pieces.chunks().iter().all(|chunk| chunk.points.len() <= MAX_CHUNK_POINTS).then_some(pieces))
    }

    pub(super) fn new(file: &File, folder: &dyn Folder) -> Result<Self> {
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
        }
        let Ok(count) = usize::try_from(header.count) else {
            refuse!("header: {} points are more than can be read here", grouped(header.count));
        };
        let compressed = match header.is_compressed {
            true => {
                let decoder = LazDecoder::new(&header)?;
                let chunks = decoder.chunks(file, &header)?;
                Some(Rc::new((decoder, chunks)))
            }
            false => None,
        };
        Ok(Self {
            file: file.clone(),
            header,
            layout,
            compressed,
            frame,
            count,
            has_8_bit_colours: false,
            changes: Vec::new(),
            warnings,
        })
    }

    /// The same file, with a change to each piece that is read.
    pub fn changed(&self, change: impl Fn(&mut Points) + 'static) -> Self {
        let mut changed = self.clone();
        changed.changes.push(Rc::new(change));
        changed
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// What was guessed or left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub fn is_compressed(&self) -> bool {
        self.compressed.is_some()
    }

    /// The bounds that the header states, before any change. They may be wrong.
    pub fn stated_bounds(&self) -> Option<Bounds> {
        self.header.stated_bounds()
    }

    /// The number of bytes that [`Self::records`] gives for each point.
    pub fn record_length(&self) -> usize {
        self.header.record_length
    }

    /// Divides all the points into consecutive ranges of about `points_each`, which end on the borders of chunks.
    pub fn split(&self, points_each: usize) -> Vec<Range<usize>> {
        let chunks = self.chunks();
        let mut ranges = Vec::new();
        let mut start = 0;
        while start < self.count {
            let wanted = self.count.min(start.saturating_add(points_each.max(1)));
            let last = chunks.get(chunks.partition_point(|chunk| chunk.points.end < wanted));
            let end = last.map_or(wanted, |chunk| chunk.points.end);
            ranges.push(start..end);
            start = end;
        }
        ranges
    }

    /// Every range gives the same attributes, of the same types. Colours keep the 16 bits in which they are stored,
    /// unless [`Self::with_colour_depth`] has found that they use only 8.
    pub fn piece(&self, range: Range<usize>) -> Result<Points> {
        let count = range.len();
        let mut points = self.no_points();
        self.visit_records(range, &mut |records| {
            let done = points.position.len();
            let more = records.len() / self.record_length();
            if points.position.capacity() - done < more {
                make_room(&mut points, self.next_room(count, done, more))?;
            }
            self.add_columns(records, &mut points);
            Ok(())
        })?;
        self.finish(points)
    }

    /// All the points, with colours of the bit depth that their values show.
    pub fn whole(&self) -> Result<Points> {
        let mut points = self.piece(0..self.count)?;
        if self.may_have_8_bit_colours(&points) {
            narrow_colours(&mut points)?;
        }
        Ok(points)
    }

    /// The uncompressed records of a range, which are several times smaller than its decoded points.
    pub fn records(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let count = range.len();
        let length = self.record_length();
        let mut all = Vec::new();
        self.visit_records(range, &mut |records| {
            if all.capacity() - all.len() < records.len() {
                let room = self.next_room(count, all.len() / length, records.len() / length);
                reserve(&mut all, room as u64 * length as u64)?;
            }
            all.extend_from_slice(records);
            Ok(())
        })?;
        Ok(all)
    }

    /// The points of whole records from [`Self::records`], as [`Self::piece`] gives them.
    pub fn decode(&self, records: &[u8]) -> Result<Points> {
        let mut points = self.no_points();
        make_room(&mut points, records.len() / self.record_length())?;
        self.add_columns(records, &mut points);
        self.finish(points)
    }

    /// The same points, with colours of the bit depth that [`Self::whole`] finds. This reads until it meets a colour
    /// above 255, so colours of 8 bits cost a pass over the file.
    pub fn with_colour_depth(&self) -> Result<Self> {
        let Some(red) = layout::colours_start(self.header.format) else { return Ok(self.clone()) };
        let is_wide = |record: &[u8]| number_at::<[u16; 3]>(record, red).iter().any(|&value| value > 255);
        for range in self.split(BLOCK_BYTES) {
            if self.records(range)?.chunks_exact(self.record_length()).any(is_wide) {
                return Ok(self.clone());
            }
        }
        Ok(Self { has_8_bit_colours: true, ..self.clone() })
    }

    /// Gives the colours of `some` of these points the bit depth that [`Self::whole`] finds.
    pub fn settle_colour_depth(&self, some: &mut Points) -> Result<()> {
        if self.may_have_8_bit_colours(some) && self.with_colour_depth()?.has_8_bit_colours {
            narrow_colours(some)?;
        }
        Ok(())
    }

    fn may_have_8_bit_colours(&self, some: &Points) -> bool {
        let is_narrow =
            |array: &Array| matches!(&array.values, Values::U16(all) if all.iter().all(|&value| value < 256));
        let has_colours = layout::colours_start(self.header.format).is_some();
        has_colours && some.attributes.iter().filter(|array| is_colour(array)).all(is_narrow)
    }

    fn chunks(&self) -> &[LazChunk] {
        self.compressed.as_ref().map_or(&[], |compressed| &compressed.1)
    }

    /// For how many more points to make room. The size of compressed data does not bound the count that its header
    /// claims, so there the room grows with what has been decoded.
    fn next_room(&self, count: usize, done: usize, more: usize) -> usize {
        let trusted = if self.is_compressed() { done.max(more).saturating_mul(32) } else { usize::MAX };
        trusted.min(count - done)
    }

    /// Passes the records of a range to `visit` in order, in batches.
    fn visit_records(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if range.start > range.end || range.end > self.count {
            refuse!("points {} to {} are not among the file's {}", range.start, range.end, self.count);
        }
        if range.is_empty() {
            return Ok(());
        }
        let length = self.record_length();
        let Some((decoder, chunks)) = self.compressed.as_deref() else {
            let step = BLOCK_BYTES / length;
            let mut buffer = Vec::new();
            for start in range.clone().step_by(step) {
                buffer.resize(step.min(range.end - start) * length, 0);
                let offset = self.header.points.start + start as u64 * length as u64;
                self.file.content.read_at(offset, &mut buffer).map_err(read_error)?;
                visit(&buffer)?;
            }
            return Ok(());
        };
        let first = chunks.partition_point(|chunk| chunk.points.end <= range.start);
        let end = chunks.partition_point(|chunk| chunk.points.start < range.end);
        let mut jobs = chunks[first..end]
            .iter()
            .map(|chunk| self.file.window(chunk.bytes.clone()).head(usize::MAX).map(|bytes| (chunk, bytes)));
        let decompress = |(chunk, bytes): (&LazChunk, Vec<u8>)| {
            let wanted =
                range.start.saturating_sub(chunk.points.start)..range.end.min(chunk.points.end) - chunk.points.start;
            decoder.decompress(&bytes, wanted).at(format!("byte {}", chunk.bytes.start))
        };
        map_in_order(&mut jobs, &decompress, &mut |records| visit(&records))
    }

    fn no_points(&self) -> Points {
        Points {
            attributes: self.layout.fields().map(RecordField::empty_values).collect(),
            frame: self.frame.clone(),
            lattice: Some(self.header.lattice),
            las: Some(self.header.metadata.clone()),
            ..Points::default()
        }
    }

    fn add_columns(&self, records: &[u8], points: &mut Points) {
        let length = self.header.record_length;
        let lattice = self.header.lattice;
        let place =
            |record| DVec3::from(number_at::<[i32; 3]>(record, 0).map(f64::from)) * lattice.scale + lattice.offset;
        for run in cached_runs(records, length) {
            points.position.extend(run.chunks_exact(length).map(place));
            for (field, array) in self.layout.fields().zip(&mut points.attributes) {
                field.decode(run, length, &mut array.values);
            }
        }
    }

    fn finish(&self, mut points: Points) -> Result<Points> {
        for (extra, array) in self.layout.extras.iter().zip(&mut points.attributes[self.layout.standard.len()..]) {
            extra.decode(array)?;
        }
        if self.has_8_bit_colours {
            narrow_colours(&mut points)?;
        }
        self.changes.iter().for_each(|change| change(&mut points));
        Ok(points)
    }
}

fn make_room(points: &mut Points, more: usize) -> Result<()> {
    reserve(&mut points.position, more as u64)?;
    points.attributes.iter_mut().try_for_each(|array| reserve_items(array, more as u64))
}

fn narrow_colours(points: &mut Points) -> Result<()> {
    for array in points.attributes.iter_mut().filter(|array| is_colour(array)) {
        array.values = to_u8(&array.values)?;
    }
    Ok(())
}
