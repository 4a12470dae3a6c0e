//! Decodes the pixels of PNG, JPEG, PGM and PPM files.
//!
//! The `png` and `zune-jpeg` crates decode the first two. `zune-ppm` does not read the text forms of the others.

use std::io::Cursor;

use glam::UVec2;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::File;
use crate::binary::Available;
use crate::scanner::Scanner;
use crate::values::{product, tabulate};
use octant_data::error::{Error, Result, refuse};
use octant_data::grouped;

/// How many bytes tell a PNG or a JPEG from any other file.
pub const SIGNATURE_BYTES: usize = 4;
const MAX_PIXELS: u64 = 1 << 28;

pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Grey, grey and alpha, RGB or RGBA.
    channels: usize,
    /// Row by row from the top.
    samples: Vec<u8>,
}

pub fn is_png(head: &[u8]) -> bool {
    head.starts_with(b"\x89PNG")
}

pub fn is_jpeg(head: &[u8]) -> bool {
    head.starts_with(&[0xff, 0xd8, 0xff])
}

pub fn is_netpbm(head: &[u8]) -> bool {
    let [b'P', b'2' | b'3' | b'5' | b'6', rest @ ..] = head else { return false };
    rest.first().is_some_and(u8::is_ascii_whitespace) && matches!(rest.trim_ascii_start(), [b'#' | b'0'..=b'9', ..])
}

pub fn is_picture(head: &[u8]) -> bool {
    is_png(head) || is_jpeg(head) || is_netpbm(head)
}

impl Picture {
    pub fn read(file: &File) -> Result<Self> {
        let bytes = file.read_all()?;
        match &bytes[..] {
            bytes if is_png(bytes) => read_png(bytes),
            bytes if is_jpeg(bytes) => read_jpeg(bytes).and_then(|(picture, orientation)| picture.upright(orientation)),
            bytes if is_netpbm(bytes) => read_netpbm(file, bytes),
            _ => refuse!("it is not a PNG, JPEG, PGM or PPM image; save it as one of those"),
        }
    }

    /// A picture whose pixels, row by row from the top, have the red, green, blue and alpha that `colour` gives.
    pub fn from_fn(width: usize, height: usize, colour: impl Fn(usize) -> [u8; 4]) -> Result<Self> {
        let pixels = tabulate(pixel_count(width as u64, height as u64)? as usize, colour)?;
        Ok(Self { width, height, channels: 4, samples: pixels.into_flattened() })
    }

    /// The width and the height of a PNG or JPEG image. None if its header is damaged.
    pub fn size_in_header(bytes: &[u8]) -> Option<UVec2> {
        if is_png(bytes) {
            return png::Decoder::new(Cursor::new(bytes)).read_header_info().ok().map(|info| info.size().into());
        }
        let mut decoder = jpeg_decoder(bytes);
        decoder.decode_headers().ok()?;
        decoder.dimensions().map(|(width, height)| UVec2::new(width as u32, height as u32))
    }

    /// A PNG or JPEG image as it is stored. Texture coordinates and world files take no notice of an EXIF orientation.
    pub fn read_as_stored(bytes: &[u8]) -> Result<Self> {
        if is_png(bytes) { read_png(bytes) } else { read_jpeg(bytes).map(|(picture, _)| picture) }
    }

    /// One value for each pixel, from its red, green, blue and alpha.
    pub fn map(&self, value: impl Fn([u8; 4]) -> u8) -> Result<Vec<u8>> {
        tabulate(self.width * self.height, |pixel| value(self.rgba(pixel)))
    }

    #[inline]
    pub fn rgba(&self, pixel: usize) -> [u8; 4] {
        let samples = &self.samples[pixel * self.channels..][..self.channels];
        let alpha = if self.channels.is_multiple_of(2) { samples[self.channels - 1] } else { u8::MAX };
        match *samples {
            [red, green, blue, ..] => [red, green, blue, alpha],
            _ => [samples[0], samples[0], samples[0], alpha],
        }
    }

    /// Rotates and mirrors the picture according to an EXIF orientation.
    fn upright(self, orientation: u16) -> Result<Self> {
        if !(2..=8).contains(&orientation) {
            return Ok(self);
        }
        let is_transposed = orientation >= 5;
        let (width, height) = if is_transposed { (self.height, self.width) } else { (self.width, self.height) };
        let samples = tabulate(self.samples.len(), |sample| {
            let column = sample / self.channels % width;
            let row = sample / self.channels / width;
            let (x, y) = if is_transposed { (row, column) } else { (column, row) };
            let x = if matches!(orientation, 2 | 3 | 7 | 8) { self.width - 1 - x } else { x };
            let y = if matches!(orientation, 3 | 4 | 6 | 7) { self.height - 1 - y } else { y };
            self.samples[(y * self.width + x) * self.channels + sample % self.channels]
        })?;
        Ok(Self { width, height, channels: self.channels, samples })
    }
}

fn pixel_count(width: u64, height: u64) -> Result<u64> {
    match product(&[width, height])? {
        count @ 1..=MAX_PIXELS => Ok(count),
        _ => refuse!("its header says {width} x {height} pixels; from 1 to {} are read", grouped(MAX_PIXELS)),
    }
}

fn read_png(bytes: &[u8]) -> Result<Picture> {
    let damaged = |error| Error::input(format!("the PNG data is damaged or cut short ({error})"));
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (width, height) = reader.info().size();
    let pixels = pixel_count(width.into(), height.into())?;
    Available::Compressed(bytes.len() as u64).check(pixels * reader.info().bits_per_pixel() as u64 / 8)?;
    let channels = reader.output_color_type().0.samples();
    let mut samples = tabulate(pixels as usize * channels, |_| 0)?;
    reader.next_frame(&mut samples).map_err(damaged)?;
    reader.finish().map_err(damaged)?;
    Ok(Picture { width: width as usize, height: height as usize, channels, samples })
}

fn jpeg_decoder(bytes: &[u8]) -> JpegDecoder<ZCursor<&[u8]>> {
    let largest = usize::from(u16::MAX);
    let options = DecoderOptions::default().set_max_width(largest).set_max_height(largest);
    JpegDecoder::new_with_options(ZCursor::new(bytes), options.jpeg_set_out_colorspace(ColorSpace::RGB))
}

/// Returns the picture and its EXIF orientation.
fn read_jpeg(bytes: &[u8]) -> Result<(Picture, u16)> {
    /// Each block of 8 by 8 pixels takes at least a bit.
    const MAX_PIXELS_PER_BYTE: u64 = 512;
    let damaged =
        |error| Error::input(format!("the JPEG data is damaged, or of a rare kind ({error}); save it as PNG"));
    // The decoder would fill in what is missing.
    if !jpeg_scans(bytes).is_some_and(|scans| scans.windows(2).any(|pair| pair == [0xff, 0xd9])) {
        refuse!("byte {}: the JPEG data has no end; the file is cut short", bytes.len());
    }
    let mut decoder = jpeg_decoder(bytes);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let pixels = pixel_count(width as u64, height as u64)?;
    Available::Plain(bytes.len() as u64).check(pixels / MAX_PIXELS_PER_BYTE)?;
    let channels = decoder.output_colorspace().map_or(3, |space| space.num_components());
    let mut samples = tabulate(pixels as usize * channels, |_| 0)?;
    decoder.decode_into(&mut samples).map_err(damaged)?;
    let orientation = decoder.exif().and_then(|exif| exif_orientation(exif));
    Ok((Picture { width, height, channels, samples }, orientation.unwrap_or(1)))
}

/// Fills `rows` with the first rows of a JPEG stream in a TIFF, which must have `row_bytes` in a row. The TIFF, and not the
/// stream, says whether the samples are YCbCr. Those become RGB, and any others stay as they are stored.
pub fn read_jpeg_rows(stream: &[u8], is_ycbcr: bool, row_bytes: usize, rows: &mut [u8]) -> Option<()> {
    let mut decoder = jpeg_decoder(stream);
    decoder.decode_headers().ok()?;
    if !is_ycbcr {
        let options = decoder.options().jpeg_set_out_colorspace(decoder.input_colorspace()?);
        decoder = JpegDecoder::new_with_options(ZCursor::new(stream), options);
        decoder.decode_headers().ok()?;
    }
    let (width, height) = decoder.dimensions()?;
    pixel_count(width as u64, height as u64).ok()?;
    if decoder.output_buffer_size()? != row_bytes.checked_mul(height)? {
        return None;
    }
    rows.copy_from_slice(decoder.decode().ok()?.get(..rows.len())?);
    Some(())
}

/// The data after the header. The header is skipped because a thumbnail in it may have its own end marker.
fn jpeg_scans(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = bytes.get(2..)?;
    loop {
        rest = match *rest {
            [0xff, 0xda, ..] => return Some(rest),
            [0xff, 0xc0..=0xfe, high, low, ..] => rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..)?,
            _ => rest.get(1..)?,
        };
    }
}

pub fn exif_orientation(exif: &[u8]) -> Option<u16> {
    const ORIENTATION: u16 = 0x112;
    let is_big = exif.starts_with(b"MM");
    let short = |at: usize| {
        let pair = *exif.get(at..)?.first_chunk()?;
        Some(if is_big { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) })
    };
    // EXIF data is under 64 KB, so the low 16 bits of an offset are the whole offset.
    let directory = usize::from(short(if is_big { 6 } else { 4 })?);
    let mut entries = (0..usize::from(short(directory)?)).map(|entry| directory + 2 + 12 * entry);
    short(entries.find(|&entry| short(entry) == Some(ORIENTATION))? + 8)
}

fn read_netpbm(file: &File, bytes: &[u8]) -> Result<Picture> {
    let mut rest = &bytes[2..];
    let [width, height, white] = [header_number(&mut rest)?, header_number(&mut rest)?, header_number(&mut rest)?];
    if !(1..=u16::MAX.into()).contains(&white) {
        refuse!("its header gives white as {white}, which is not from 1 to 65,535");
    }
    let channels = if matches!(bytes[1], b'3' | b'6') { 3 } else { 1 };
    let count = pixel_count(width, height)? as usize * channels;
    let scaled = |level: u16| ((u32::from(level) * 255 + white as u32 / 2) / white as u32).min(255) as u8;
    let samples = if matches!(bytes[1], b'2' | b'3') {
        let mut scanner = Scanner::over(file, (bytes.len() - rest.len()) as u64..file.size());
        let mut levels = Vec::new();
        scanner.read_onto(&mut levels, count as u64).map_err(|error| scanner.locate(error))?;
        levels.into_iter().map(scaled).collect()
    } else {
        let size = if white > 255 { 2 } else { 1 };
        // One byte ends the header, or two bytes if the line ending is CRLF.
        let data = rest.strip_prefix(b"\r\n").filter(|data| data.len() == count * size).or(rest.get(1..));
        let data = data.unwrap_or_default();
        Available::Plain(data.len() as u64).check((count * size) as u64)?;
        let level =
            |at: usize| if size == 1 { data[at].into() } else { u16::from_be_bytes([data[2 * at], data[2 * at + 1]]) };
        tabulate(count, |at| scaled(level(at)))?
    };
    Ok(Picture { width: width as usize, height: height as usize, channels, samples })
}

fn header_number(rest: &mut &[u8]) -> Result<u64> {
    *rest = rest.trim_ascii_start();
    while rest.starts_with(b"#") {
        let comment = rest.iter().take_while(|byte| !matches!(byte, b'\r' | b'\n')).count();
        *rest = rest[comment..].trim_ascii_start();
    }
    let digits;
    (digits, *rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
    number.ok_or_else(|| Error::input("its header lacks the width, the height or the level of white"))
}
