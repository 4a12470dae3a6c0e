//! Compresses and decompresses LAZ (LASzip; Isenburg 2013), one chunk at a time. The `laz` crate trusts every size that
//! it reads, so each size is checked here first.

use std::io::Cursor;
use std::ops::Range;

use laz::laszip::ChunkTable;
use laz::record::{
    LayeredPointRecordCompressor, LayeredPointRecordDecompressor, RecordCompressor, RecordDecompressor,
    SequentialPointRecordCompressor, SequentialPointRecordDecompressor,
};
use laz::{LazItem, LazItemRecordBuilder, LazItemType, LazVlr};

use super::header::LasHeader;
use super::layout::{FIRST_MODERN_FORMAT, end_of, standard_fields};
use super::vlr::LASZIP;
use crate::binary::{ByteOrder, read_unsigned};
use crate::file::File;
use crate::io_error::{read_error, write_error};
use crate::scan::records::number_at;
use crate::values::reserve;
use octant_data::error::{At, Error, Result, refuse};
use octant_data::grouped;

/// The limit on a record's length, because the decoder keeps several kilobytes of statistics for each byte of a record.
pub const MAX_RECORD_BYTES: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;
/// The compressor of early LASzip, which has one stream and no table of chunks.
const UNCHUNKED: u8 = 1;
/// No arithmetic coder's output starts with these bytes, and the decoder would index past its tables.
const IMPOSSIBLE_OPENING: [u8; 4] = [0xff; 4];
/// Erased flash memory reads as these bytes. Among coded GPS times they make the decoder recurse until the stack
/// overflows.
const ERASED: [u8; 8] = [0xff; 8];
const GPS_TIME_LAYER: usize = 8;
/// The LASzip record lists its items from this byte, each as a type, a size and a version of 16 bits.
const FIRST_ITEM: usize = 34;
const ITEM_BYTES: usize = 6;

/// A run of points that is compressed by itself.
pub struct LazChunk {
    pub bytes: Range<u64>,
    pub count: usize,
}

impl LazChunk {
    fn new(bytes: Range<u64>, count: u64) -> Result<Self> {
        let Ok(count) = usize::try_from(count) else {
            refuse!("header: {} points are more than can be read here", grouped(count));
        };
        Ok(Self { bytes, count })
    }
}

/// Decompresses the chunks of one file, on any thread.
pub struct LazDecoder {
    vlr: LazVlr,
    format: u8,
    record_length: usize,
    has_table: bool,
}

impl LazDecoder {
    pub fn new(header: &LasHeader) -> Result<Self> {
        let Some(description) = header.records.get(&LASZIP) else {
            refuse!("header: the points are marked as compressed, but there is no LASzip record");
        };
        let vlr = checked_description(description, header).at("LASzip record")?;
        Ok(Self {
            vlr,
            format: header.format,
            record_length: header.record_length,
            has_table: description[0] != UNCHUNKED,
        })
    }

    pub fn has_variable_chunks(&self) -> bool {
        self.has_table && self.vlr.uses_variable_size_chunks()
    }

    /// The offset of the table stands before the first chunk.
    pub fn bytes_before_chunks(&self) -> u64 {
        if self.has_table { 8 } else { 0 }
    }

    /// The chunks that have points.
    pub fn chunks(&self, file: &File, header: &LasHeader) -> Result<Vec<LazChunk>> {
        match header.count {
            0 => Ok(Vec::new()),
            _ if self.has_table => read_table(file, header, &self.vlr).at("table of chunks"),
            count => Ok(vec![LazChunk::new(header.points.clone(), count)?]),
        }
    }

    /// The records at the `wanted` places of a chunk.
    pub fn decompress(&self, chunk: &[u8], wanted: Range<usize>) -> Result<Vec<u8>> {
        let damaged = || Error::input("the compressed points are damaged or cut short");
        let mut decompressor = decompressor(chunk, self).ok_or_else(damaged)?;
        decompressor.set_fields_from(self.vlr.items()).map_err(Error::input).at("LASzip record")?;
        let mut records = Vec::new();
        let mut done = 0;
        while done < wanted.end {
            let is_wanted = done >= wanted.start;
            let stop = if is_wanted { wanted.end } else { wanted.start };
            // The room grows with what has been decoded, since the size of a chunk does not bound its count.
            let batch = (stop - done).min((BATCH_BYTES / self.record_length).max(records.len() / self.record_length));
            let start = records.len();
            reserve(&mut records, (batch * self.record_length) as u64)?;
            records.resize(start + batch * self.record_length, 0);
            decompressor.decompress_many(&mut records[start..]).map_err(|_| damaged())?;
            if !is_wanted {
                records.clear();
            }
            done += batch;
        }
        Ok(records)
    }
}

fn items_of(format: u8, record_length: usize) -> Result<Vec<LazItem>> {
    let extra = record_length - end_of(&standard_fields(format));
    LazItemRecordBuilder::default_for_point_format_id(format, extra as u16).map_err(Error::input)
}

fn checked_description(description: &[u8], header: &LasHeader) -> Result<LazVlr> {
    if header.record_length > MAX_RECORD_BYTES {
        refuse!("compressed records of over {MAX_RECORD_BYTES} bytes are not read; unpack the file with laszip");
    }
    let vlr = LazVlr::from_buffer(description).map_err(Error::input)?;
    let shape = |item: &LazItem| (item.item_type(), item.size());
    if !vlr.items().iter().map(shape).eq(items_of(header.format, header.record_length)?.iter().map(shape)) {
        refuse!("it does not describe point format {} with {} bytes", header.format, header.record_length);
    }
    Ok(vlr)
}

fn read_table(file: &File, header: &LasHeader, vlr: &LazVlr) -> Result<Vec<LazChunk>> {
    let number = |start, size| read_unsigned(&mut file.window(start..start + 8).reader(), size, ByteOrder::Little);
    let first = header.points.start + 8;
    let table = match number(header.points.start, 8)? {
        // A writer that could not seek has put the table's offset at the end of the file.
        u64::MAX => number(file.size() - 8, 8)?,
        table => table,
    };
    if !(first..=file.size() - 8).contains(&table) {
        refuse!("it should be at byte {table} of {}; the file is cut short or was never finished", file.size());
    }
    // Each chunk opens with one plain record; some writers close with an empty chunk.
    let stated = number(table + 4, 4)?;
    if stated > (table - first) / header.record_length as u64 + 1 || number(table + 8, 4) == Ok(u32::MAX.into()) {
        refuse!("byte {table}: it is damaged");
    }
    let entries = ChunkTable::read(&mut file.reader_at(table), vlr.uses_variable_size_chunks()).map_err(read_error)?;
    let mut chunks = Vec::new();
    let mut start = first;
    let mut left = header.count;
    for entry in &entries {
        if entry.byte_count > table - start {
            refuse!("the chunk at byte {start} runs past the points; the file is damaged");
        }
        let count = left.min(if vlr.uses_variable_size_chunks() { entry.point_count } else { vlr.chunk_size().into() });
        if count > 0 {
            chunks.push(LazChunk::new(start..start + entry.byte_count, count)?);
        }
        start += entry.byte_count;
        left -= count;
    }
    if left > 0 {
        refuse!("it lacks {} of the {} points that the header claims", grouped(left), grouped(header.count));
    }
    Ok(chunks)
}

type LazDecompressor<'a> = Box<dyn RecordDecompressor<Cursor<&'a [u8]>> + 'a>;

/// Creates the decompressor for a chunk. Returns `None` if the chunk is too short for the sizes that it states, or its
/// data would crash the decoder.
fn decompressor<'a>(chunk: &'a [u8], decoder: &LazDecoder) -> Option<LazDecompressor<'a>> {
    let items = decoder.vlr.items();
    let coded = chunk.get(decoder.record_length..)?;
    let is_sound = |stream: &[u8], has_times: bool| {
        !(stream.starts_with(&IMPOSSIBLE_OPENING) || has_times && stream.windows(ERASED.len()).any(|run| run == ERASED))
    };
    if decoder.format < FIRST_MODERN_FORMAT {
        let has_times = items.iter().any(|item| item.item_type() == LazItemType::GpsTime);
        return is_sound(coded, has_times)
            .then(|| Box::new(SequentialPointRecordDecompressor::new(Cursor::new(chunk))) as _);
    }
    let layers = items.iter().map(|item| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(count) => usize::from(count),
        _ => 1,
    });
    let (sizes, mut rest) = coded.get(4..)?.split_at_checked(4 * layers.sum::<usize>())?;
    for (index, size) in sizes.chunks_exact(4).enumerate() {
        let (layer, after) = rest.split_at_checked(number_at::<u32>(size, 0) as usize)?;
        rest = is_sound(layer, index == GPS_TIME_LAYER).then_some(after)?;
    }
    Some(Box::new(LayeredPointRecordDecompressor::new(Cursor::new(chunk))))
}

pub struct LazCompressor {
    vlr: LazVlr,
    is_layered: bool,
}

impl LazCompressor {
    pub fn new(format: u8, record_length: usize, has_variable_chunks: bool) -> Result<Self> {
        let builder = laz::LazVlrBuilder::new(items_of(format, record_length)?);
        let vlr = if has_variable_chunks { builder.with_variable_chunk_size() } else { builder }.build();
        Ok(Self { vlr, is_layered: format >= FIRST_MODERN_FORMAT })
    }

    /// How many records each chunk but the last must have.
    pub fn chunk_size(&self) -> usize {
        self.vlr.chunk_size() as usize
    }

    pub fn description(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.vlr.write_to(&mut bytes).map_err(write_error)?;
        // The crate calls its coding of wave packets version 2. LASzip knows the same coding only as version 1.
        for (item, entry) in self.vlr.items().iter().zip(bytes[FIRST_ITEM..].as_chunks_mut::<ITEM_BYTES>().0) {
            if item.item_type() == LazItemType::WavePacket13 {
                entry[ITEM_BYTES - 2..].copy_from_slice(&1u16.to_le_bytes());
            }
        }
        Ok(bytes)
    }

    pub fn chunk(&self, records: &[u8]) -> Result<Vec<u8>> {
        let mut compressor: Box<dyn RecordCompressor<Vec<u8>>> = match self.is_layered {
            true => Box::new(LayeredPointRecordCompressor::new(Vec::new())),
            false => Box::new(SequentialPointRecordCompressor::new(Vec::new())),
        };
        compressor.set_fields_from(self.vlr.items()).map_err(write_error)?;
        compressor.compress_many(records).and_then(|()| compressor.done()).map_err(write_error)?;
        Ok(compressor.box_into_inner())
    }

    pub fn table(&self, table: &ChunkTable) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        table.write_to(&mut bytes, &self.vlr).map_err(write_error)?;
        Ok(bytes)
    }
}
