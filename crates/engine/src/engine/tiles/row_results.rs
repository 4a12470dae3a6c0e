//! The result of a step for the rows of its input. Tiles give their rows in any order, and each piece of the input reads
//! its own rows back in order.

use std::rc::Rc;

use super::workspace::Workspace;
use octant_data::error::{Error, Result};
use octant_data::{Array, Values, with_numbers};
use octant_formats::{Amendment, Numbers, Spool};

/// In the spool, the rows within one piece, followed by their values for one array after another.
struct Segment {
    start: u64,
    count: usize,
}

pub struct RowResults {
    /// The first row of each piece of the input, and then the number of rows.
    starts: Rc<[u64]>,
    /// The arrays, with no rows. A selection has none, and its rows are the rows that it keeps.
    columns: Vec<Array>,
    spool: Box<dyn Spool>,
    segments: Vec<Vec<Segment>>,
}

fn bytes_of(values: &Values) -> &[u8] {
    with_numbers!(values, numbers => bytemuck::cast_slice(numbers), _ => &[])
}

/// The values of rows that have no position.
fn blank(like: &Values, count: usize) -> Values {
    match like {
        Values::F32(_) => Values::F32(vec![f32::NAN; count]),
        Values::I32(_) => Values::I32(vec![-1; count]),
        Values::I64(_) => Values::I64(vec![-1; count]),
        _ => Values::F64(vec![f64::NAN; count]),
    }
}

impl RowResults {
    pub fn new(starts: Rc<[u64]>, workspace: &Workspace) -> Result<Self> {
        let segments = (1..starts.len()).map(|_| Vec::new()).collect();
        Ok(Self { starts, columns: Vec::new(), spool: workspace.spool()?, segments })
    }

    /// Adds rows, each of which may be added only once. It is quickest if the rows of a piece come together.
    pub fn add(&mut self, rows: &[u64], arrays: &[Array]) -> Result<()> {
        let columns: Vec<Array> = arrays.iter().map(|array| array.select(&[])).collect::<Result<_>>()?;
        if !self.columns.is_empty() && self.columns != columns {
            return Err(Error::other("the tiles gave results of different types"));
        }
        self.columns = columns;
        let mut first = 0;
        while first < rows.len() {
            let piece = self.starts.partition_point(|&start| start <= rows[first]) - 1;
            let own = self.starts[piece]..self.starts[piece + 1];
            let within = rows[first..].iter().take_while(|row| own.contains(row));
            let within: Vec<u32> = within.map(|row| (row - own.start) as u32).collect();
            self.segments[piece].push(Segment { start: self.spool.size(), count: within.len() });
            self.spool.append(bytemuck::cast_slice(&within))?;
            for bytes in arrays.iter().map(|array| bytes_of(&array.values)) {
                let width = bytes.len() / rows.len();
                self.spool.append(&bytes[first * width..][..within.len() * width])?;
            }
            first += within.len();
        }
        Ok(())
    }

    pub fn is_selection(&self) -> bool {
        self.columns.is_empty()
    }

    /// Like the `starts` of the input, for the result.
    pub fn result_starts(&self) -> Rc<[u64]> {
        if !self.is_selection() {
            return self.starts.clone();
        }
        let mut starts = vec![0];
        for segments in &self.segments {
            starts.push(starts[starts.len() - 1] + segments.iter().map(|segment| segment.count as u64).sum::<u64>());
        }
        starts.into()
    }

    /// The number of rows that have been added.
    pub fn count(&self) -> u64 {
        self.segments.iter().flatten().map(|segment| segment.count as u64).sum()
    }

    /// The changes to one piece of the input.
    pub fn read(&self, piece: usize) -> Result<Amendment> {
        let count = (self.starts[piece + 1] - self.starts[piece]) as usize;
        let blank_like = |like: &Array| Array { values: blank(&like.values, count * like.components), ..like.clone() };
        let mut attributes: Vec<Array> = self.columns.iter().map(blank_like).collect();
        let mut is_listed = vec![false; count];
        let mut bytes = Vec::new();
        for segment in &self.segments[piece] {
            let mut rows = vec![0u32; segment.count];
            self.spool.read_at(segment.start, bytemuck::cast_slice_mut(&mut rows))?;
            rows.iter().for_each(|&row| is_listed[row as usize] = true);
            let mut start = segment.start + size_of_val(&rows[..]) as u64;
            for array in &mut attributes {
                let all: &mut [u8] =
                    with_numbers!(&mut array.values, numbers => bytemuck::cast_slice_mut(numbers), _ => &mut []);
                let width = all.len() / count;
                bytes.resize(width * rows.len(), 0);
                self.spool.read_at(start, &mut bytes)?;
                start += bytes.len() as u64;
                for (&row, value) in rows.iter().zip(bytes.chunks_exact(width)) {
                    all[row as usize * width..][..width].copy_from_slice(value);
                }
            }
        }
        let kept = self.is_selection().then(|| (0..count as u32).filter(|&row| is_listed[row as usize]).collect());
        Ok(Amendment { kept: kept.map(Numbers), attributes, ..Amendment::default() })
    }
}
