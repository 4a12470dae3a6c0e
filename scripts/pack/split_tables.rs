//! Cuts the tables of the EPSG registry out of a WebAssembly module's data, so that they are downloaded only when they
//! are needed. Zeros take their place, and `src/ui/tables.rs` puts them back.

use std::error::Error;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use wasmparser::{DataKind, Operator, Parser, Payload};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// `crates/data/build.rs` puts this before the size and the bytes of its definitions.
const MARK: &[u8] = b"<deferred table>";

/// Blanks the tables in `wasm`, and returns a record for each: its address and its length as little-endian `u32`, then
/// its bytes.
pub fn split_tables(wasm: &mut [u8]) -> Result<Vec<u8>> {
    let mut records = Vec::new();
    for table in [find(wasm, &proj_core_database()?)?, marked_table(wasm)?] {
        records.extend(address_of(wasm, &table)?.to_le_bytes());
        records.extend((table.len() as u32).to_le_bytes());
        records.extend(&wasm[table.clone()]);
        wasm[table].fill(0);
    }
    Ok(records)
}

fn find(wasm: &[u8], bytes: &[u8]) -> Result<Range<usize>> {
    let start = memchr::memmem::find(wasm, bytes).ok_or("the module lacks a table of the EPSG registry")?;
    Ok(start..start + bytes.len())
}

fn marked_table(wasm: &[u8]) -> Result<Range<usize>> {
    let size_at = find(wasm, MARK)?.end;
    let start = size_at + size_of::<u32>();
    Ok(start..start + u32::from_le_bytes(wasm[size_at..start].try_into()?) as usize)
}

/// The file that the crate `proj-core` embeds.
fn proj_core_database() -> Result<Vec<u8>> {
    let arguments = ["--format-version=1", "--locked", "--offline", "--filter-platform=wasm32-unknown-unknown"];
    let output = Command::new(env!("CARGO")).arg("metadata").args(arguments).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "proj-core");
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).ok_or("proj-core is not in use")?;
    Ok(fs::read(Path::new(manifest).with_file_name("data").join("epsg.bin"))?)
}

/// The place in memory at which these bytes of the file are loaded.
fn address_of(wasm: &[u8], table: &Range<usize>) -> Result<u32> {
    for payload in Parser::new(0).parse_all(wasm) {
        let Payload::DataSection(segments) = payload? else { continue };
        for segment in segments {
            let segment = segment?;
            let start = segment.range.end - segment.data.len();
            if let DataKind::Active { offset_expr, .. } = segment.kind
                && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
                && start <= table.start
                && table.end <= segment.range.end
            {
                return Ok(value as u32 + (table.start - start) as u32);
            }
        }
    }
    Err("a table of the EPSG registry is not in a data segment".into())
}
