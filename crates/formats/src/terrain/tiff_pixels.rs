//! Unpacks the strips or tiles of a TIFF, both called blocks here, into one array for each band.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use tiff::tags::Tag;

use super::tiff_coding::{BlockDecoder, TiffCoding, widen_bits};
use super::tiff_directory::TiffDirectory;
use crate::binary::Available;
use crate::inflate::check_expansion;
use crate::values::{product, tabulate};
use octant_data::error::{At, Error, Result, refuse};
use octant_data::{Values, grouped, with_numbers};

/// How the pixels lie in the file, checked against its size.
pub struct TiffTileLayout {
    pub columns: usize,
    pub rows: usize,
    pub bands: usize,
    /// The number of bands in a block: all bands, or 1 where each band has its own blocks.
    bands_in_block: usize,
    block_columns: usize,
    block_rows: usize,
    /// The size of one row of a block, once decompressed.
    row_bytes: usize,
    coding: TiffCoding,
    /// Where each block is stored; empty if it is left out.
    stored: Vec<Range<u64>>,
}

struct TiffBlock {
    first_band: usize,
    columns: Range<usize>,
    rows: Range<usize>,
}

impl TiffTileLayout {
    pub fn of(directory: &TiffDirectory) -> Result<Self> {
        let size = |tag: Tag, default: Option<u64>, what: &str| match directory.integer(tag)?.or(default) {
            Some(size @ 1..=0xffff_ffff) => Ok(size),
            _ => Err(Error::input(format!("tag {}: {what} is missing, 0 or too large", tag.to_u16()))),
        };
        let columns = size(Tag::ImageWidth, None, "the width")?;
        let rows = size(Tag::ImageLength, None, "the height")?;
        let bands = size(Tag::SamplesPerPixel, Some(1), "the number of bands")?;
        if bands > u16::MAX.into() {
            refuse!("header: {bands} bands are more than a TIFF can have");
        }
        let bands_in_block = if directory.integer(Tag::PlanarConfiguration)? == Some(2) { 1 } else { bands };
        let is_tiled = directory.integer(Tag::TileWidth)?.is_some();
        let block_columns = size(Tag::TileWidth, Some(columns), "the tile width")?;
        let block_rows = match is_tiled {
            true => size(Tag::TileLength, None, "the tile height")?.min(rows),
            false => size(Tag::RowsPerStrip, Some(rows), "the number of rows in a strip")?.min(rows),
        };
        let coding = TiffCoding::of(directory)?;
        let sample = coding.sample;

        let across = columns.div_ceil(block_columns);
        let stored = stored_blocks(directory, product(&[across, rows.div_ceil(block_rows), bands / bands_in_block])?)?;
        let unpacked = product(&[across, block_columns, rows, bands, sample.scalar.size()])?;
        let row_bytes = product(&[block_columns, bands_in_block, sample.bits as u64])?.div_ceil(8);
        if isize::try_from(unpacked).is_err() {
            refuse!("header: {columns} x {rows} cells in {bands} bands need more memory than is available here");
        }
        let layout = Self {
            columns: columns as usize,
            rows: rows as usize,
            bands: bands as usize,
            bands_in_block: bands_in_block as usize,
            block_columns: block_columns as usize,
            block_rows: block_rows as usize,
            row_bytes: row_bytes as usize,
            coding,
            stored,
        };
        layout.check_blocks(directory.file.size())?;
        check_expansion(directory.file.size(), unpacked)?;
        Ok(layout)
    }

    fn check_blocks(&self, file_size: u64) -> Result<()> {
        for (block, stored) in self.blocks().filter(|(_, stored)| !stored.is_empty()) {
            let held = stored.end - stored.start;
            let needed = (self.row_bytes * block.rows.len()) as u64;
            Available::Plain(file_size.saturating_sub(stored.start)).check(held).at(BlockLocation(stored))?;
            if needed > held.saturating_mul(self.coding.max_expansion()) {
                let [held, needed] = [held, needed].map(grouped);
                refuse!("{}: its {held} bytes cannot hold the {needed} that the header claims", BlockLocation(stored));
            }
        }
        Ok(())
    }

    fn blocks(&self) -> impl Iterator<Item = (TiffBlock, &Range<u64>)> {
        let across = self.columns.div_ceil(self.block_columns);
        let down = self.rows.div_ceil(self.block_rows);
        self.stored.iter().enumerate().map(move |(index, stored)| {
            let left = index % across * self.block_columns;
            let top = index / across % down * self.block_rows;
            let columns = left..self.columns.min(left + self.block_columns);
            let rows = top..self.rows.min(top + self.block_rows);
            (TiffBlock { first_band: index / across / down, columns, rows }, stored)
        })
    }

    /// The runs of a band's cells whose blocks the file leaves out.
    pub fn absent_cells(&self, band: usize) -> impl Iterator<Item = Range<usize>> {
        let first_band = band - band % self.bands_in_block;
        let absent = self.blocks().filter(move |(block, stored)| stored.is_empty() && block.first_band == first_band);
        absent.flat_map(move |(block, _)| block.rows.clone().map(move |row| self.cells(&block, row)))
    }

    fn cells(&self, block: &TiffBlock, row: usize) -> Range<usize> {
        row * self.columns + block.columns.start..row * self.columns + block.columns.end
    }

    /// Reads all bands. The cells of absent blocks are 0.
    pub fn read_bands(&self, directory: &TiffDirectory) -> Result<Vec<Values>> {
        let scalar = self.coding.sample.scalar;
        let mut bands = vec![scalar.empty_values(); self.bands];
        for band in &mut bands {
            with_numbers!(band, numbers => *numbers = zeros(self.columns * self.rows)?, _ => {});
        }
        // The buffer holds 64-bit words, so that its bytes are aligned for every type.
        let mut unpacked: Vec<u64> = zeros((self.row_bytes * self.block_rows).div_ceil(8))?;
        let wide_row_bytes = self.block_columns * self.bands_in_block * scalar.size() as usize;
        let mut wide_row: Vec<u64> = zeros(wide_row_bytes.div_ceil(8))?;
        let wide_row = &mut cast_slice_mut(&mut wide_row)[..wide_row_bytes];
        let mut reader = directory.file.reader_at(0);
        let jpeg_tables = directory.bytes(Tag::JPEGTables)?;
        let mut decoder = BlockDecoder::new(self.coding, self.row_bytes, self.bands_in_block, jpeg_tables);

        for (block, stored) in self.blocks().filter(|(_, stored)| !stored.is_empty()) {
            let unpacked = &mut cast_slice_mut(&mut unpacked)[..self.row_bytes * block.rows.len()];
            // No encoder doubles its input. Without this limit, blocks that all claim the whole file would take long to
            // read.
            let length = (stored.end - stored.start).min(2 * unpacked.len() as u64 + 4096);
            reader.position = stored.start;
            decoder.decode(&mut reader, length as usize, unpacked).at(BlockLocation(stored))?;
            for (row, bytes) in block.rows.clone().zip(unpacked.chunks_exact(self.row_bytes)) {
                let samples = self.widened(bytes, wide_row);
                for (index, band) in bands[block.first_band..][..self.bands_in_block].iter_mut().enumerate() {
                    let cells = self.cells(&block, row);
                    with_numbers!(band, numbers => pick(&mut numbers[cells], samples, index, self.bands_in_block), _ => {});
                }
            }
        }
        Ok(bands)
    }

    /// The row in the type of its band. Packed integers and 16-bit floats are widened into `wide_row`.
    fn widened<'a>(&self, row: &'a [u8], wide_row: &'a mut [u8]) -> &'a [u8] {
        let sample = self.coding.sample;
        if sample.is_packed() {
            widen_bits(row, sample.bits, wide_row, sample.scalar.size() as usize);
        } else if sample.is_half() {
            let finite = |bits: u16| {
                Some(half::f16::from_bits(bits).to_f32()).filter(|wide| wide.is_finite()).unwrap_or(f32::NAN)
            };
            cast_slice_mut(wide_row).iter_mut().zip(cast_slice(row)).for_each(|(wide, &half)| *wide = finite(half));
        } else {
            return row;
        }
        wide_row
    }
}

struct BlockLocation<'a>(&'a Range<u64>);

impl std::fmt::Display for BlockLocation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "the strip or tile at byte {}", self.0.start)
    }
}

fn stored_blocks(directory: &TiffDirectory, count: u64) -> Result<Vec<Range<u64>>> {
    let either = |tiles, strips| match directory.numbers(tiles)? {
        numbers if numbers.is_empty() => directory.numbers(strips),
        numbers => Ok(numbers),
    };
    let starts = either(Tag::TileOffsets, Tag::StripOffsets)?;
    let lengths = either(Tag::TileByteCounts, Tag::StripByteCounts)?;
    let listed = starts.len().min(lengths.len()) as u64;
    if listed < count {
        refuse!("header: its size needs {} strips or tiles but it lists {}", grouped(count), grouped(listed));
    }
    tabulate(count as usize, |block| starts[block] as u64..(starts[block] + lengths[block]) as u64)
}

fn zeros<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    tabulate(count, |_| T::zeroed())
}

/// Takes one band out of interleaved samples.
fn pick<T: Pod>(cells: &mut [T], samples: &[u8], band: usize, bands: usize) {
    let samples: &[T] = cast_slice(samples);
    if bands == 1 {
        cells.copy_from_slice(&samples[..cells.len()]);
    } else {
        cells.iter_mut().zip(samples.chunks_exact(bands)).for_each(|(cell, pixel)| *cell = pixel[band]);
    }
}
