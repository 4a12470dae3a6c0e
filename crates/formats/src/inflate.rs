//! Packs and unpacks gzip (RFC 1952), and guards against decompression bombs.

use std::io::{self, BufRead, Read};

use flate2::Compression;
use flate2::bufread::{GzDecoder, GzEncoder};

use super::file::{File, extension};
use super::io_error::read_error;
use super::values::reserve;
use octant_data::error::{At, Result, refuse};
use octant_data::grouped;

const MAGIC: [u8; 2] = [0x1f, 0x8b];
const ALWAYS_ALLOWED: u64 = 512_000_000;
const ALLOWED_EXPANSION: u64 = 250;

/// Refuses data that expands by a suspiciously large factor, from `packed` bytes to `unpacked` bytes.
pub fn check_expansion(packed: u64, unpacked: u64) -> Result<()> {
    let limit = packed.saturating_mul(ALLOWED_EXPANSION).max(ALWAYS_ALLOWED);
    if unpacked > limit {
        let [packed, limit] = [packed, limit / 1_000_000].map(grouped);
        refuse!("its {packed} bytes unpack to more than {limit} MB; if that is meant, unpack it first");
    }
    Ok(())
}

/// The content of a gzip file. Any other file is returned unchanged.
pub fn gunzip(file: &File) -> Result<File> {
    if !is_gzip(file)? {
        return Ok(file.clone());
    }
    let mut gunzip = Gunzip::new(file.reader());
    let mut bytes = Vec::new();
    let mut chunk = vec![0; 1 << 18];
    loop {
        let length = gunzip.read(&mut chunk).map_err(read_error).at("gzip")?;
        if length == 0 {
            break;
        }
        let total = (bytes.len() + length) as u64;
        check_expansion(file.size(), total)?;
        if bytes.capacity() - bytes.len() < length {
            reserve(&mut bytes, total / 2 + length as u64)?;
        }
        bytes.extend_from_slice(&chunk[..length]);
    }
    Ok(File::from_bytes(inner_name(&file.name), bytes))
}

/// Packs a file with no name and no time in the header.
pub fn gzip(file: &File) -> Result<File> {
    let mut bytes = Vec::new();
    GzEncoder::new(file.reader(), Compression::new(2)).read_to_end(&mut bytes).map_err(read_error)?;
    Ok(File::from_bytes(&file.name, bytes))
}

pub fn is_gzip(file: &File) -> Result<bool> {
    Ok(file.head(2)? == MAGIC)
}

fn inner_name(name: &str) -> &str {
    if extension(name) == "gz" { &name[..name.len() - ".gz".len()] } else { name }
}

/// Up to `length` bytes from the start of [`gunzip`], without unpacking the rest.
pub fn gunzip_head(file: &File, length: u64) -> Result<File> {
    if !is_gzip(file)? {
        return Ok(file.window(0..length));
    }
    let mut bytes = Vec::new();
    // Damaged data ends this read early. The damage is reported when the whole file is read.
    let _ = Gunzip::new(file.reader()).take(length).read_to_end(&mut bytes);
    Ok(File::from_bytes(inner_name(&file.name), bytes))
}

/// Reads one gzip member after another and, as gzip itself does, ignores padding after the last.
pub struct Gunzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Gunzip<R> {
    pub fn new(source: R) -> Self {
        Self(Some(GzDecoder::new(source)))
    }
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(out)?;
            if length > 0 || out.is_empty() {
                return Ok(length);
            }
            let another_follows = member.get_mut().fill_buf()?.first() == Some(&MAGIC[0]);
            self.0 = self.0.take().filter(|_| another_follows).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}
