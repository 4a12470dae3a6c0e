//! Decodes one strip or tile of a TIFF with the `tiff` crate.
//!
//! The crate decodes pictures: it refuses masks, palettes and 12-bit samples, inverts white-is-zero images and drops
//! bands after RGB. So each block is handed to it as a greyscale TIFF of one strip, whose samples come back as they are
//! stored. ZSTD is unpacked first by `ruzstd`, because the crate's decoder for it is written in C. JPEG goes to
//! `zune-jpeg`, with the tables that the blocks share.

use std::io::{Cursor, Read};

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use tiff::decoder::{Decoder, Limits};
use tiff::tags::{ByteOrder, CompressionMethod, Predictor, SampleFormat, Tag, Type};

use super::tiff_directory::TiffDirectory;
use crate::io_error::read_error;
use crate::picture::read_jpeg_rows;
use crate::values::{Scalar, reserve};
use octant_data::error::{Error, Result, refuse};

/// The window size of the highest compression level.
const MAX_ZSTD_WINDOW: u64 = 128 << 20;
const BLACK_IS_ZERO: u32 = 1;
pub const YCBCR: u64 = 6;
/// Where the data starts in the TIFF that is made of a block, after its header and tags.
const DATA_START: usize = 160;
const REWRITE: &str = "`gdal_translate -co COMPRESS=DEFLATE in.tif out.tif`";
const REWRITE_AS_FLOATS: &str = "`gdal_translate -ot Float32 -co NBITS=32 -b 1 in.tif out.tif`";

#[derive(Clone, Copy)]
pub struct TiffSampleType {
    pub bits: usize,
    /// The type that a sample is widened to.
    pub scalar: Scalar,
}

impl TiffSampleType {
    pub fn of(directory: &TiffDirectory) -> Result<Self> {
        let shared = |tag| match &directory.numbers(tag)?[..] {
            [] => Ok(1),
            [first, rest @ ..] if rest.iter().all(|other| other == first) => Ok(*first as usize),
            _ => refuse!("bands of different types are not read; save them with one type"),
        };
        let bits = shared(Tag::BitsPerSample)?;
        let scalar = match (shared(Tag::SampleFormat)?, bits) {
            (1 | 4, 1..=8) => Scalar::U8,
            (1 | 4, 9..=16) => Scalar::U16,
            (1 | 4, 17..=23 | 25..=32) => Scalar::U32,
            (1 | 4, 64) => Scalar::U64,
            (2, 8) => Scalar::I8,
            (2, 16) => Scalar::I16,
            (2, 32) => Scalar::I32,
            (2, 64) => Scalar::I64,
            (3, 16 | 32) => Scalar::F32,
            (3, 64) => Scalar::F64,
            (5 | 6, _) => refuse!("complex samples are not read; {REWRITE_AS_FLOATS} keeps their real part"),
            (format, _) => refuse!("samples of {bits} bits in format {format} are not read; use {REWRITE_AS_FLOATS}"),
        };
        if directory.integer(Tag::FillOrder)? == Some(2) {
            refuse!("bytes with their bits reversed (fill order 2) are not read; rewrite it with {REWRITE}");
        }
        Ok(Self { bits, scalar })
    }

    pub fn is_packed(self) -> bool {
        !self.bits.is_multiple_of(8)
    }

    pub fn is_half(self) -> bool {
        self.scalar == Scalar::F32 && self.bits == 16
    }
}

/// How the blocks of an image are coded.
#[derive(Clone, Copy)]
pub struct TiffCoding {
    pub sample: TiffSampleType,
    compression: CompressionMethod,
    predictor: Predictor,
    byte_order: ByteOrder,
    is_ycbcr: bool,
}

impl TiffCoding {
    pub fn of(directory: &TiffDirectory) -> Result<Self> {
        use CompressionMethod::{Deflate, LZW, ZSTD};
        let compression = compression(directory)?;
        let sample = TiffSampleType::of(directory)?;
        // The other compression methods ignore the predictor tag.
        let is_predicted = matches!(compression, LZW | Deflate | ZSTD);
        let predictor = match directory.integer(Tag::Predictor)?.filter(|_| is_predicted) {
            None | Some(1) => Predictor::None,
            Some(2) if !sample.is_packed() => Predictor::Horizontal,
            Some(3) if matches!(sample.bits, 16 | 32 | 64) => Predictor::FloatingPoint,
            Some(other) => refuse!("predictor {other} on {} bits is not read; rewrite it with {REWRITE}", sample.bits),
        };
        let is_jpeg = compression == CompressionMethod::ModernJPEG;
        let is_ycbcr = directory.integer(Tag::PhotometricInterpretation)? == Some(YCBCR);
        if is_jpeg && sample.bits != 8 {
            refuse!("JPEG compression of {} bits is not read; rewrite the file with {REWRITE}", sample.bits);
        } else if is_ycbcr && !is_jpeg {
            refuse!("YCbCr is read only with JPEG compression; rewrite the file with {REWRITE}");
        }
        Ok(Self { sample, compression, predictor, byte_order: directory.byte_order(), is_ycbcr })
    }

    pub fn max_expansion(self) -> u64 {
        match self.compression {
            CompressionMethod::None => 1,
            CompressionMethod::PackBits => 64,
            CompressionMethod::Deflate => 1032,
            CompressionMethod::LZW => 2731,
            _ => 32768,
        }
    }
}

fn compression(directory: &TiffDirectory) -> Result<CompressionMethod> {
    let name = match directory.integer(Tag::Compression)?.unwrap_or(1) {
        1 => return Ok(CompressionMethod::None),
        5 => return Ok(CompressionMethod::LZW),
        7 => return Ok(CompressionMethod::ModernJPEG),
        8 | 32946 => return Ok(CompressionMethod::Deflate),
        32773 => return Ok(CompressionMethod::PackBits),
        34926 | 50000 => return Ok(CompressionMethod::ZSTD),
        2..=4 => "CCITT",
        6 => "old-style JPEG",
        34712 => "JPEG 2000",
        34887 => "LERC",
        34925 => "LZMA",
        34927 | 50001 => "WebP",
        50002 | 52546 => "JPEG XL",
        other => &format!("type {other}"),
    };
    refuse!("{name} compression is not read; rewrite the file with {REWRITE}")
}

/// Decodes strips or tiles, and keeps its buffers from one block to the next.
pub struct BlockDecoder {
    coding: TiffCoding,
    row_bytes: usize,
    bands: usize,
    tiff: Vec<u8>,
    zstd: FrameDecoder,
    /// A JPEG stream with the tables that the blocks share, and no image. Empty if each block has its own tables.
    jpeg_tables: Vec<u8>,
}

impl BlockDecoder {
    pub fn new(coding: TiffCoding, row_bytes: usize, bands: usize, jpeg_tables: Vec<u8>) -> Self {
        let mut zstd = FrameDecoder::new();
        zstd.set_max_window_size(MAX_ZSTD_WINDOW);
        Self { coding, row_bytes, bands, tiff: Vec::new(), zstd, jpeg_tables }
    }

    /// Fills `rows` from the next `length` bytes. Samples come in this machine's byte order, and packed samples stay
    /// packed.
    pub fn decode(&mut self, source: &mut impl Read, length: usize, rows: &mut [u8]) -> Result<()> {
        if self.coding.compression == CompressionMethod::None && self.coding.byte_order == ByteOrder::native() {
            return source.read_exact(rows).map_err(read_error);
        }
        let damaged = || Error::input("the compressed data is damaged or ends early");
        source.read_exact(data_of(&mut self.tiff, length)?).map_err(read_error)?;
        let mut compression = self.coding.compression;
        if compression == CompressionMethod::ModernJPEG {
            let block = &self.tiff[DATA_START..];
            // The tables lose their end marker, and the block its start marker.
            let stream = match self.jpeg_tables.strip_suffix(b"\xff\xd9") {
                Some(tables) => &[tables, block.get(2..).unwrap_or_default()].concat(),
                None => block,
            };
            return read_jpeg_rows(stream, self.coding.is_ycbcr, self.row_bytes, rows).ok_or_else(damaged);
        }
        if compression == CompressionMethod::ZSTD {
            let stream = StreamingDecoder::new_with_decoder(&self.tiff[DATA_START..], &mut self.zstd);
            stream.ok().and_then(|mut stream| stream.read_exact(rows).ok()).ok_or_else(damaged)?;
            data_of(&mut self.tiff, rows.len())?.copy_from_slice(rows);
            // The crate still undoes the predictor and the byte order.
            compression = CompressionMethod::None;
        }
        let header = self.header(compression, rows.len() / self.row_bytes);
        self.tiff[..header.len()].copy_from_slice(&header);
        // The sizes have been checked against the file already.
        let decoder = Decoder::new(Cursor::new(&self.tiff)).map(|decoder| decoder.with_limits(Limits::unlimited()));
        decoder.and_then(|mut decoder| decoder.read_chunk_bytes(0, rows)).map_err(|_| damaged())
    }

    /// The header and tags that make a TIFF of the block. Packed samples are declared as the bytes that hold them.
    fn header(&self, compression: CompressionMethod, rows: usize) -> Vec<u8> {
        let TiffCoding { sample, predictor, byte_order, .. } = self.coding;
        let bits = if sample.is_packed() { 8 } else { sample.bits };
        let bands = if sample.is_packed() { 1 } else { self.bands };
        let format = if predictor == Predictor::FloatingPoint { SampleFormat::IEEEFP } else { SampleFormat::Uint };
        let tags = [
            (Tag::ImageWidth, (self.row_bytes / (bits / 8) / bands) as u32),
            (Tag::ImageLength, rows as u32),
            (Tag::BitsPerSample, bits as u32),
            (Tag::Compression, compression.to_u16().into()),
            (Tag::PhotometricInterpretation, BLACK_IS_ZERO),
            (Tag::StripOffsets, DATA_START as u32),
            (Tag::SamplesPerPixel, bands as u32),
            (Tag::StripByteCounts, (self.tiff.len() - DATA_START) as u32),
            (Tag::Predictor, predictor.to_u16().into()),
            (Tag::SampleFormat, format.to_u16().into()),
        ];
        let is_big = byte_order == ByteOrder::BigEndian;
        let short = if is_big { u16::to_be_bytes } else { u16::to_le_bytes };
        let long = if is_big { u32::to_be_bytes } else { u32::to_le_bytes };
        let mut header = if is_big { b"MM\0*\0\0\0\x08" } else { b"II*\0\x08\0\0\0" }.to_vec();
        header.extend(short(tags.len() as u16));
        for (tag, value) in tags {
            header.extend([short(tag.to_u16()), short(Type::LONG.to_u16())].as_flattened());
            header.extend([long(1), long(value)].as_flattened());
        }
        header.resize(DATA_START, 0);
        header
    }
}

/// Makes room for `length` bytes after the header.
fn data_of(tiff: &mut Vec<u8>, length: usize) -> Result<&mut [u8]> {
    if u32::try_from(length).is_err() {
        refuse!("strips and tiles of over 4 GB are not read; rewrite the file with {REWRITE}");
    }
    reserve(tiff, (DATA_START + length).saturating_sub(tiff.len()) as u64)?;
    tiff.resize(DATA_START + length, 0);
    Ok(&mut tiff[DATA_START..])
}

/// Samples of `bits` bits, packed from the high end of each byte, become integers of `size` bytes.
pub fn widen_bits(packed: &[u8], bits: usize, out: &mut [u8], size: usize) {
    let mut bytes = packed.iter();
    let mut window = 0u64;
    let mut held = 0;
    for sample in out.chunks_exact_mut(size) {
        while held < bits {
            window = window << 8 | u64::from(*bytes.next().unwrap_or(&0));
            held += 8;
        }
        held -= bits;
        sample.copy_from_slice(&(window >> held & ((1 << bits) - 1)).to_le_bytes()[..size]);
        if cfg!(target_endian = "big") {
            sample.reverse();
        }
    }
}
