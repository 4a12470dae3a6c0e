//! A cloud as consecutive pieces: a source that stays in its file, with the results of the steps that followed it.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use super::row_results::RowResults;
use super::workspace::Workspace;
use crate::resident::{Outline, Packer};
use octant_data::error::{Error, Result};
use octant_data::{Bounds, Conversion, Dataset, Points, Values};
use octant_formats::{LoadedSource, PieceSource, Spool};

struct Source {
    data: LoadedSource,
    ranges: Vec<Range<usize>>,
    /// For a compressed scan that is read several times: its records, and where those of each piece start.
    unpacked: Option<RefCell<UnpackedRecords>>,
    /// For a level of detail, the box around all the points of the files.
    unread: Option<Bounds>,
    outlines: RefCell<Vec<(Option<Conversion>, Outline)>>,
}

struct UnpackedRecords {
    spool: Box<dyn Spool>,
    starts: Vec<Option<u64>>,
}

#[derive(Clone)]
pub struct Scan {
    source: Rc<Source>,
    steps: Vec<Rc<RowResults>>,
    /// The first row of each piece, and then the number of rows.
    pub(super) starts: Rc<[u64]>,
}

impl Scan {
    /// A scan to read once. Points that are in memory already form one piece.
    pub fn new(data: LoadedSource, workspace: &Workspace) -> Self {
        Self::of_source(Source::new(data, workspace))
    }

    /// Like `new`, but compressed points are kept unpacked in a spool once they have been read.
    pub(super) fn for_many_passes(data: LoadedSource, unread: Option<Bounds>, workspace: &Workspace) -> Result<Self> {
        let mut source = Source { unread, ..Source::new(data, workspace) };
        if matches!(&source.data, LoadedSource::Points(pieces) if pieces.is_compressed()) {
            let starts = vec![None; source.ranges.len()];
            source.unpacked = Some(RefCell::new(UnpackedRecords { spool: workspace.spool()?, starts }));
        }
        Ok(Self::of_source(source))
    }

    fn of_source(source: Source) -> Self {
        let starts = [0].into_iter().chain(source.ranges.iter().map(|range| range.end as u64)).collect();
        Self { source: Rc::new(source), steps: Vec::new(), starts }
    }

    pub(super) fn followed_by(&self, step: RowResults) -> Self {
        let starts = step.result_starts();
        let steps = self.steps.iter().cloned().chain([Rc::new(step)]).collect();
        Self { source: self.source.clone(), steps, starts }
    }

    pub fn count(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    /// Whether some step has selected points. All that are left then have a position.
    pub(super) fn is_selection(&self) -> bool {
        self.steps.iter().any(|step| step.is_selection())
    }

    /// A piece as the next step takes it, in which withheld points have no position.
    pub(super) fn input_piece(&self, index: usize) -> Result<Points> {
        let mut points = self.amended_piece(index, false)?;
        points.hide_withheld();
        Ok(points)
    }

    /// Row numbers among the results are saved with their own step, but are not passed on.
    fn amended_piece(&self, index: usize, is_for_saving: bool) -> Result<Points> {
        let mut points = self.source.piece(index)?;
        for (number, step) in self.steps.iter().enumerate() {
            let mut amendment = step.read(index)?;
            if !is_for_saving || number + 1 < self.steps.len() {
                amendment.attributes.retain(|array| !matches!(array.values, Values::I32(_) | Values::I64(_)));
            }
            match amendment.apply(&LoadedSource::Whole(Rc::new(Dataset::Points(points))))? {
                Dataset::Points(amended) => points = amended,
                _ => return Err(not_points()),
            }
        }
        Ok(points)
    }

    /// The outline that the source would have if it were uploaded whole, with no attributes. It takes a pass over the
    /// source.
    pub(super) fn source_outline(&self, conversion: Option<&Conversion>) -> Result<Outline> {
        let Source { data, outlines, .. } = &*self.source;
        if let Some((_, known)) = outlines.borrow().iter().find(|(known, _)| known.as_ref() == conversion) {
            return Ok(known.clone());
        }
        let bare = match data {
            LoadedSource::Points(pieces) => LoadedSource::Points(Rc::new(pieces.changed(|points| {
                points.hide_withheld();
                points.attributes.clear();
            }))),
            whole => whole.clone(),
        };
        let converted = conversion.map_or(Ok(bare.clone()), |conversion| bare.converted(conversion))?;
        let mut outline = Packer::new(&converted, u32::MAX as usize, None)?.outline;
        if let Some(unread) = self.source.unread.filter(|_| conversion.is_none()) {
            outline.widen_to(unread);
        }
        if let Some((_, stored)) = outlines.borrow().first() {
            outline.presentation.y_up = stored.presentation.y_up;
        }
        outlines.borrow_mut().push((conversion.cloned(), outline.clone()));
        Ok(outline)
    }
}

impl PieceSource for Scan {
    fn piece_count(&self) -> usize {
        self.source.ranges.len()
    }

    fn piece(&self, index: usize) -> Result<Points> {
        self.amended_piece(index, true)
    }

    fn is_as_stored(&self) -> bool {
        matches!(&self.source.data, LoadedSource::Points(pieces) if pieces.has_uniform_records())
    }
}

fn not_points() -> Error {
    Error::other("a scan holds something other than points")
}

impl Source {
    fn new(data: LoadedSource, workspace: &Workspace) -> Self {
        let mut ranges = Vec::new();
        if let LoadedSource::Points(pieces) = &data {
            ranges = pieces.split(workspace.tile_points);
        }
        if ranges.is_empty() {
            ranges.push(0..data.point_count());
        }
        Self { data, ranges, unpacked: None, unread: None, outlines: RefCell::default() }
    }

    fn piece(&self, index: usize) -> Result<Points> {
        let range = self.ranges[index].clone();
        let LoadedSource::Points(pieces) = &self.data else {
            return self.data.whole()?.points().cloned().ok_or_else(not_points);
        };
        let Some(unpacked) = &self.unpacked else { return pieces.piece(range) };
        let UnpackedRecords { spool, starts } = &mut *unpacked.borrow_mut();
        let mut records;
        if let Some(start) = starts[index] {
            records = vec![0; range.len() * pieces.record_length()];
            spool.read_at(start, &mut records)?;
        } else {
            records = pieces.records(range)?;
            starts[index] = Some(spool.size());
            spool.append(&records)?;
        }
        pieces.decode(&records)
    }
}
