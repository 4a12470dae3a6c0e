//! Reads the records of a sequence of segments. A segment is a chunk of a LAZ or a block of a LAS, and is read by itself.
//!
//! Chunks that lie close together are fetched with one read, which for a URL is one request, and are decompressed on all
//! the cores.

use std::ops::Range;

use super::common_layout::TILE_NUMBER_BYTES;
use super::compression::LazDecoder;
use super::las_file::position;
use super::region::Region;
use super::tile_set::{TileSet, in_tile};
use crate::io_error::read_error;
use crate::parallel::map_in_order;
use crate::values::reserve;
use octant_data::Lattice;
use octant_data::error::{At, Result, refuse};

const BLOCK_BYTES: usize = 1 << 20;
const MAX_JOINED_BYTES: u64 = 8 << 20;
/// Reading this many unwanted bytes costs less than another request.
const MAX_GAP_BYTES: u64 = 32 << 10;

#[derive(Clone)]
pub struct Segment {
    pub tile: usize,
    pub bytes: Range<u64>,
    /// The number of records in `bytes`.
    pub stored: usize,
    /// Whether only the records inside a region count.
    pub is_clipped: bool,
}

/// The records to take from a segment: every `step`th in a range of the records that count. A range that goes past the
/// end of a clipped segment stops there.
pub struct SegmentRead<'a> {
    pub segment: &'a Segment,
    pub wanted: Range<usize>,
    pub step: usize,
}

/// All the segments of a tile, in the file's order.
pub fn segments_of(set: &TileSet, tile: usize) -> Result<Vec<Segment>> {
    let own = &set.tiles[tile];
    let header = &own.header;
    let segment = |bytes, stored| Segment { tile, bytes, stored, is_clipped: false };
    if let Some(decoder) = &own.decoder {
        let chunks = in_tile(decoder.chunks(&own.file, header), set.place(tile))?;
        return Ok(chunks.into_iter().map(|chunk| segment(chunk.bytes, chunk.count)).collect());
    }
    let each = BLOCK_BYTES / header.record_length;
    let offset = |point: u64| header.points.start + point * header.record_length as u64;
    let block = |first: u64| {
        let end = header.count.min(first + each as u64);
        segment(offset(first)..offset(end), (end - first) as usize)
    };
    Ok((0..header.count).step_by(each).map(block).collect())
}

/// Calls `visit` once for each read, in order, with its records in the set's common layout.
pub fn read_segments(
    set: &TileSet,
    region: &Region,
    reads: &[SegmentRead],
    visit: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let is_compressed = |read: &SegmentRead| set.tiles[read.segment.tile].decoder.is_some();
    for run in reads.chunk_by(|one, next| is_compressed(one) == is_compressed(next)) {
        if is_compressed(&run[0]) {
            read_chunks(set, region, run, visit)?;
        } else {
            read_blocks(set, region, run, visit)?;
        }
    }
    Ok(())
}

fn read_blocks(
    set: &TileSet,
    region: &Region,
    reads: &[SegmentRead],
    visit: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut buffer = Vec::new();
    for read in reads {
        let picker = RecordPicker::new(set, region, read);
        let stored = picker.stored_range();
        let offset = read.segment.bytes.start + (stored.start * picker.length) as u64;
        buffer.resize(stored.len() * picker.length, 0);
        let content = &set.tiles[read.segment.tile].file.content;
        in_tile(content.read_at(offset, &mut buffer).map_err(read_error), picker.place)?;
        visit(picker.pick(&buffer)?.as_deref().unwrap_or(&buffer))?;
    }
    Ok(())
}

fn read_chunks(
    set: &TileSet,
    region: &Region,
    reads: &[SegmentRead],
    visit: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut joined = Vec::new();
    let mut joined_start = 0;
    let mut joined_reads = 0..0;
    let mut jobs = reads.iter().enumerate().map(|(index, read)| -> Result<(RecordPicker, Vec<u8>)> {
        let Segment { tile, bytes, .. } = read.segment;
        let picker = RecordPicker::new(set, region, read);
        if !joined_reads.contains(&index) {
            joined_reads = index..index + joinable(&reads[index..]);
            joined_start = bytes.start;
            let end = reads[joined_reads.end - 1].segment.bytes.end;
            joined = in_tile(set.tiles[*tile].file.window(joined_start..end).head(usize::MAX), picker.place)?;
        }
        if joined_reads.len() == 1 {
            return Ok((picker, std::mem::take(&mut joined)));
        }
        Ok((picker, joined[(bytes.start - joined_start) as usize..(bytes.end - joined_start) as usize].to_vec()))
    });
    let decompress = |(picker, chunk): (RecordPicker, Vec<u8>)| picker.decompress(&chunk);
    map_in_order(&mut jobs, &decompress, &mut |records| visit(&records))
}

/// How many of these chunks, from the first on, are fetched with one read.
fn joinable(reads: &[SegmentRead]) -> usize {
    let start = reads[0].segment.bytes.start;
    let follows = |pair: &&[SegmentRead]| {
        let [one, next] = [pair[0].segment, pair[1].segment];
        let is_near = next.bytes.start.checked_sub(one.bytes.end).is_some_and(|gap| gap <= MAX_GAP_BYTES);
        one.tile == next.tile && is_near && next.bytes.end - start <= MAX_JOINED_BYTES
    };
    1 + reads.windows(2).take_while(follows).count()
}

/// Turns the bytes of one segment into the records that are wanted, on any thread.
struct RecordPicker<'a> {
    read: &'a SegmentRead<'a>,
    region: &'a Region,
    decoder: Option<&'a LazDecoder>,
    lattice: Lattice,
    length: usize,
    /// The length of a record in the common layout, if such a record ends with the number of its tile.
    numbered_length: Option<usize>,
    place: Option<&'a str>,
}

impl<'a> RecordPicker<'a> {
    fn new(set: &'a TileSet, region: &'a Region, read: &'a SegmentRead<'a>) -> Self {
        let tile = &set.tiles[read.segment.tile];
        Self {
            read,
            region,
            decoder: tile.decoder.as_ref(),
            lattice: tile.header.lattice,
            length: tile.header.record_length,
            numbered_length: set.layout.numbers_tiles().then_some(set.layout.record_length),
            place: set.place(read.segment.tile),
        }
    }

    /// The segment's records that `pick` needs.
    fn stored_range(&self) -> Range<usize> {
        if self.read.segment.is_clipped { 0..self.read.segment.stored } else { self.read.wanted.clone() }
    }

    fn decompress(&self, chunk: &[u8]) -> Result<Vec<u8>> {
        let Some(decoder) = self.decoder else { refuse!("the points are not compressed") };
        let stored = decoder.decompress(chunk, self.stored_range());
        let stored = in_tile(stored.at(format!("byte {}", self.read.segment.bytes.start)), self.place)?;
        Ok(self.pick(&stored)?.unwrap_or(stored))
    }

    /// `None` if the records are wanted as they are.
    fn pick(&self, stored: &[u8]) -> Result<Option<Vec<u8>>> {
        let SegmentRead { segment, wanted, step } = self.read;
        if !segment.is_clipped && *step == 1 && self.numbered_length.is_none() {
            return Ok(None);
        }
        let counts = |record: &&[u8]| !segment.is_clipped || self.region.contains(position(record, &self.lattice));
        let skipped = wanted.start - self.stored_range().start;
        let length = self.numbered_length.unwrap_or(self.length);
        let mut picked = Vec::new();
        reserve(&mut picked, wanted.len().div_ceil(*step) as u64 * length as u64)?;
        for record in stored.chunks_exact(self.length).filter(counts).skip(skipped).take(wanted.len()).step_by(*step) {
            picked.extend_from_slice(record);
            if self.numbered_length.is_some() {
                picked.resize(picked.len() + length - self.length - TILE_NUMBER_BYTES, 0);
                picked.extend((segment.tile as u32).to_le_bytes());
            }
        }
        Ok(Some(picked))
    }
}
