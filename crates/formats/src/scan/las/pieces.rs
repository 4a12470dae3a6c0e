//! Reads any range of the points of a scan without the rest. The points are those of a sequence of segments, which may
//! come from several files, and may be clipped to a region and thinned.

use std::ops::Range;
use std::rc::Rc;

use super::common_layout::make_room;
use super::header;
use super::layout;
use super::region::Region;
use super::segments::{Segment, SegmentRead, read_segments, segments_of};
use super::tile_list;
use super::tile_set::TileSet;
use crate::Options;
use crate::file::{File, Folder};
use crate::scan::columns::{is_colour, to_u8};
use crate::values::reserve;
use octant_data::error::{Result, refuse};
use octant_data::{Array, Bounds, Frame, Points, Values, grouped};

/// A chunk is always decoded from its start, so a file with longer chunks is read whole.
const MAX_CHUNK_POINTS: usize = 1 << 22;
const COLOUR_SURVEY_POINTS: usize = 1 << 20;

type PieceTransform = Rc<dyn Fn(&mut Points)>;

/// Whether the file is LAS, LAZ or a list of tiles.
pub fn is_scan(file: &File) -> Result<bool> {
    let head = file.head(header::LENGTH_IN_1_2)?;
    Ok(header::has_signature(&head) || tile_list::has_signature(&head))
}

/// Points of LAS or LAZ files, of which any range can be read without the rest.
#[derive(Clone)]
pub struct Pieces {
    set: Rc<TileSet>,
    /// Each segment, with the numbers that its points have before thinning.
    segments: Rc<[(Segment, Range<u64>)]>,
    /// The region of the segments that are clipped.
    region: Region,
    /// One point in this many is kept.
    step: usize,
    count: usize,
    pub frame: Frame,
    has_8_bit_colours: bool,
    /// The changes that are applied, in order, to each piece after it is read.
    changes: Vec<PieceTransform>,
}

impl Pieces {
    /// All the points of a file. This reads the headers and the tables of chunks, and no points. `None` unless the file
    /// is LAS, LAZ in chunks, or a list of such tiles.
    pub fn open(file: &File, folder: &dyn Folder) -> Result<Option<Pieces>> {
        if !is_scan(file)? {
            return Ok(None);
        }
        let set = Rc::new(TileSet::open(file, folder, &Options::default())?);
        let mut segments = Vec::new();
        for tile in 0..set.tiles.len() {
            segments.extend(segments_of(&set, tile)?);
        }
        Ok(Some(Self::of_segments(&set, segments, &Region::default(), None)?).filter(Self::has_short_chunks))
    }

    /// The points of these segments, thinned to at most `budget`. The clipped segments are read to count their points.
    pub(super) fn of_segments(
        set: &Rc<TileSet>,
        segments: Vec<Segment>,
        region: &Region,
        budget: Option<u64>,
    ) -> Result<Self> {
        let clipped = segments.iter().filter(|segment| segment.is_clipped);
        let reads: Vec<_> =
            clipped.map(|segment| SegmentRead { segment, wanted: 0..segment.stored, step: 1 }).collect();
        let mut clipped_counts = Vec::new();
        read_segments(set, region, &reads, &mut |records| {
            clipped_counts.push(records.len() / set.layout.record_length);
            Ok(())
        })?;
        let mut clipped_counts = clipped_counts.into_iter();
        let mut total = 0;
        let mut numbered = Vec::new();
        for segment in segments {
            let count = if segment.is_clipped { clipped_counts.next().unwrap_or(0) } else { segment.stored } as u64;
            if count > 0 {
                numbered.push((segment, total..total + count));
                total += count;
            }
        }
        let step = budget.map_or(1, |budget| total.div_ceil(budget.max(1)).max(1));
        let (Ok(count), Ok(step)) = (usize::try_from(total.div_ceil(step)), usize::try_from(step)) else {
            refuse!("header: {} points are more than can be read here", grouped(total));
        };
        Ok(Self {
            set: set.clone(),
            segments: numbered.into(),
            region: region.clone(),
            step,
            count,
            frame: set.frame.clone(),
            has_8_bit_colours: false,
            changes: Vec::new(),
        })
    }

    /// The same points, with a change to each piece that is read.
    pub fn changed(&self, change: impl Fn(&mut Points) + 'static) -> Self {
        let mut changed = self.clone();
        changed.changes.push(Rc::new(change));
        changed
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// One point in this many is kept.
    pub(super) fn step(&self) -> usize {
        self.step
    }

    /// Whether all the records have the same fields, scale and offset.
    pub fn has_uniform_records(&self) -> bool {
        !self.set.layout.numbers_tiles()
    }

    /// What was guessed or left out.
    pub fn warnings(&self) -> &[String] {
        &self.set.warnings
    }

    pub fn is_compressed(&self) -> bool {
        self.set.tiles.iter().any(|tile| tile.decoder.is_some())
    }

    /// Whether a short range is much quicker to read than all the points.
    pub fn has_short_chunks(&self) -> bool {
        self.segments.iter().all(|(segment, _)| segment.stored <= MAX_CHUNK_POINTS)
    }

    /// Whether points had to be read to count those in a region, which makes opening slow.
    pub fn is_clipped(&self) -> bool {
        !self.region.is_everywhere()
    }

    /// The bounds that the headers state for all the points of the files, before any change. They may be wrong.
    pub fn stated_bounds(&self) -> Option<Bounds> {
        self.set.stated_bounds()
    }

    /// The number of bytes that [`Self::records`] gives for each point.
    pub fn record_length(&self) -> usize {
        self.set.layout.record_length
    }

    /// Divides all the points into consecutive ranges of about `points_each`, which end on the borders of chunks.
    pub fn split(&self, points_each: usize) -> Vec<Range<usize>> {
        let step = self.step as u64;
        let mut ranges = Vec::new();
        let mut start = 0;
        while start < self.count {
            let wanted = self.count.min(start.saturating_add(points_each.max(1)));
            let (segment, points) = &self.segments[self.segment_of((wanted as u64 - 1) * step)];
            let is_chunk = self.set.tiles[segment.tile].decoder.is_some();
            let end = if is_chunk { points.end.div_ceil(step) as usize } else { wanted };
            ranges.push(start..end);
            start = end;
        }
        ranges
    }

    /// Every range gives the same attributes, of the same types. Colours keep the 16 bits in which they are stored,
    /// unless [`Self::with_colour_depth`] has found that they use only 8.
    pub fn piece(&self, range: Range<usize>) -> Result<Points> {
        let count = range.len();
        let mut points = self.set.layout.empty_columns(&self.set.tiles);
        self.visit_records(range, &mut |records| {
            let done = points.position.len();
            let more = records.len() / self.record_length();
            if points.position.capacity() - done < more {
                make_room(&mut points, self.next_room(count, done, more))?;
            }
            self.set.layout.add_rows(&self.set.tiles, records, &mut points)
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

    /// The uncompressed records of a range, which are smaller than its decoded points. They are LAS's own records,
    /// unless the tiles differ in their fields, scale or offset.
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
        self.decode_runs(&[records])
    }

    pub(super) fn decode_runs(&self, runs: &[&[u8]]) -> Result<Points> {
        let mut points = self.set.layout.empty_columns(&self.set.tiles);
        make_room(&mut points, runs.iter().map(|records| records.len() / self.record_length()).sum())?;
        runs.iter().try_for_each(|records| self.set.layout.add_rows(&self.set.tiles, records, &mut points))?;
        self.finish(points)
    }

    /// The same points, with colours of the bit depth that [`Self::whole`] finds. This reads until it meets a colour
    /// above 255, so colours of 8 bits cost a pass over the file.
    pub fn with_colour_depth(&self) -> Result<Self> {
        if !self.has_colours() || self.has_8_bit_colours {
            return Ok(self.clone());
        }
        let unchanged = Self { changes: Vec::new(), ..self.clone() };
        for range in self.split(COLOUR_SURVEY_POINTS) {
            if !self.may_have_8_bit_colours(&unchanged.piece(range)?) {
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

    fn has_colours(&self) -> bool {
        layout::colours_start(header::point_format(&self.set.layout.metadata.header)).is_some()
    }

    fn may_have_8_bit_colours(&self, some: &Points) -> bool {
        let is_narrow =
            |array: &Array| matches!(&array.values, Values::U16(all) if all.iter().all(|&value| value < 256));
        self.has_colours() && some.attributes.iter().filter(|array| is_colour(array)).all(is_narrow)
    }

    /// For how many more points to make room. The size of compressed data does not bound the count that its header
    /// claims, so there the room grows with what has been decoded.
    fn next_room(&self, count: usize, done: usize, more: usize) -> usize {
        let trusted = if self.is_compressed() { done.max(more).saturating_mul(32) } else { usize::MAX };
        trusted.min(count - done)
    }

    /// The index of the segment that holds the point with this number before thinning.
    fn segment_of(&self, point: u64) -> usize {
        self.segments.partition_point(|(_, points)| points.end <= point)
    }

    /// Passes the records of a range to `visit` in order, one segment at a time.
    pub(super) fn visit_records(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if range.start > range.end || range.end > self.count {
            refuse!("points {} to {} are not among the file's {}", range.start, range.end, self.count);
        }
        if range.is_empty() {
            return Ok(());
        }
        let step = self.step as u64;
        let first = range.start as u64 * step;
        let last = (range.end as u64 - 1) * step;
        let mut reads = Vec::new();
        for (segment, points) in &self.segments[self.segment_of(first)..=self.segment_of(last)] {
            let start = first.max(points.start).next_multiple_of(step);
            let end = points.end.min(last + 1);
            if start < end {
                let wanted = (start - points.start) as usize..(end - points.start) as usize;
                reads.push(SegmentRead { segment, wanted, step: self.step });
            }
        }
        let mut found = 0;
        read_segments(&self.set, &self.region, &reads, &mut |records| {
            found += records.len() / self.record_length();
            visit(records)
        })?;
        if found != range.len() {
            refuse!("the file changed while it was open");
        }
        Ok(())
    }

    fn finish(&self, mut points: Points) -> Result<Points> {
        let layout = &self.set.layout;
        layout.finish_columns(&self.set.tiles, &mut points)?;
        points.frame = self.frame.clone();
        points.lattice = Some(layout.lattice);
        points.las = Some(layout.metadata.clone());
        if self.has_8_bit_colours {
            narrow_colours(&mut points)?;
        }
        self.changes.iter().for_each(|change| change(&mut points));
        Ok(points)
    }
}

fn narrow_colours(points: &mut Points) -> Result<()> {
    for array in points.attributes.iter_mut().filter(|array| is_colour(array)) {
        array.values = to_u8(&array.values)?;
    }
    Ok(())
}
