//! Trunk's last step: replaces each `.wasm` with a `.wasm.lzma`, which `public/unpack.js` reads.

use std::io::{Error, Result, Write};
use std::{env, fs};

use lzma_rust2::{LzmaOptions, LzmaWriter};

/// The `.lzma` format, with the size in its header and no end marker.
fn pack(wasm: &[u8]) -> Result<Vec<u8>> {
    // Nothing in WebAssembly is aligned, so a byte's position (lp, pb) says nothing about it.
    let options = LzmaOptions { lc: 4, lp: 0, pb: 0, nice_len: 273, depth_limit: 512, ..LzmaOptions::with_preset(7) };
    let mut writer = LzmaWriter::new_use_header(Vec::new(), &options, Some(wasm.len() as u64))?;
    writer.write_all(wasm)?;
    writer.finish()
}

fn main() -> Result<()> {
    let folder = env::var_os("TRUNK_STAGING_DIR").ok_or_else(|| Error::other("TRUNK_STAGING_DIR is not set"))?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "wasm") {
            fs::write(path.with_extension("wasm.lzma"), pack(&fs::read(&path)?)?)?;
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
