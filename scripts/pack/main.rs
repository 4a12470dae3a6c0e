//! Trunk's last step: splits and gzips the WebAssembly for `public/download.js`, puts the build's hash in the files'
//! names, and adds the manual.

mod manual;
mod sort_functions;
mod split_tables;
mod stamp;

use std::io::{Error, Result};
use std::path::Path;
use std::{env, fs};

use libdeflater::{CompressionLvl, Compressor};

// Not `.gz`: some servers would declare that as the reply's encoding, and the file would be decompressed twice.
const PROGRAM: &str = "page_bg.wasm.gzipped";
const TABLES: &str = "tables.bin.gzipped";

/// A published module is made as small as can be. A quick build keeps its names, for stack traces.
fn pack(wasm: &[u8]) -> Result<Vec<u8>> {
    if env::var("TRUNK_PROFILE").is_ok_and(|profile| profile == "release") {
        let sorted = sort_functions::sort_functions(wasm).map_err(|error| Error::other(error.to_string()))?;
        gzip(&sorted, CompressionLvl::best())
    } else {
        gzip(wasm, CompressionLvl::default())
    }
}

fn gzip(bytes: &[u8], level: CompressionLvl) -> Result<Vec<u8>> {
    let mut compressor = Compressor::new(level);
    let mut gzipped = vec![0; compressor.gzip_compress_bound(bytes.len())];
    let size = compressor.gzip_compress(bytes, &mut gzipped).map_err(Error::other)?;
    gzipped.truncate(size);
    Ok(gzipped)
}

fn main() -> Result<()> {
    let folder = env::var_os("TRUNK_STAGING_DIR").ok_or_else(|| Error::other("TRUNK_STAGING_DIR is not set"))?;
    let folder = Path::new(&folder);
    let module = folder.join("page_bg.wasm");
    let mut wasm = fs::read(&module)?;
    fs::remove_file(module)?;
    let tables = split_tables::split_tables(&mut wasm).map_err(|error| Error::other(error.to_string()))?;
    fs::write(folder.join(TABLES), gzip(&tables, CompressionLvl::best())?)?;
    fs::write(folder.join(PROGRAM), pack(&wasm)?)?;
    let build = stamp::stamp(folder)?;
    // After the stamp, so that no visitor stores its pictures unasked.
    manual::publish(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), &folder.join("manual"), &build)
}
