//! Trunk's last step: replaces each `.wasm` with a `.wasm.lzma`, which `public/unpack.js` reads, stamps the files
//! that must be of one build, and adds the manual.

mod manual;

use std::io::{Error, Result, Write};
use std::path::Path;
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use lzma_rust2::{LzmaOptions, LzmaWriter};
use sha2::{Digest, Sha256};

const SERVICE_WORKER: &str = "service-worker.js";

/// The `.lzma` format, with the size in its header and no end marker.
fn pack(wasm: &[u8]) -> Result<Vec<u8>> {
    // Nothing in WebAssembly is aligned, so a byte's position (lp, pb) says nothing about it.
    let options = LzmaOptions { lc: 4, lp: 0, pb: 0, nice_len: 273, depth_limit: 512, ..LzmaOptions::with_preset(7) };
    let mut writer = LzmaWriter::new_use_header(Vec::new(), &options, Some(wasm.len() as u64))?;
    writer.write_all(wasm)?;
    writer.finish()
}

/// Each file's path below the root, with its digest as `integrity` takes it.
fn digests(root: &Path, below: &str) -> Result<Vec<(String, String)>> {
    let mut all = Vec::new();
    for entry in fs::read_dir(root.join(below))? {
        let path = format!("{below}{}", entry?.file_name().to_string_lossy());
        if root.join(&path).is_dir() {
            all.extend(digests(root, &format!("{path}/"))?);
        } else {
            let digest = BASE64_STANDARD.encode(Sha256::digest(fs::read(root.join(&path))?));
            all.push((path, format!("sha256-{digest}")));
        }
    }
    all.sort();
    Ok(all)
}

fn stamp(root: &Path) -> Result<()> {
    let fill = |name: &str, blank: &str, text: &str| {
        fs::write(root.join(name), fs::read_to_string(root.join(name))?.replace(blank, text))
    };
    let build = format!("{:x}", Sha256::digest(format!("{:?}", digests(root, "")?)));
    ["index.html", "worker-start.js", SERVICE_WORKER]
        .iter()
        .try_for_each(|name| fill(name, "@build@", &build[..16]))?;
    let kept = digests(root, "")?.into_iter().filter(|(path, _)| path != SERVICE_WORKER);
    let entries: Vec<String> = kept.map(|(path, digest)| format!(r#"\"{path}\":\"{digest}\""#)).collect();
    fill(SERVICE_WORKER, "@digests@", &format!("{{{}}}", entries.join(",")))
}

fn main() -> Result<()> {
    let folder = env::var_os("TRUNK_STAGING_DIR").ok_or_else(|| Error::other("TRUNK_STAGING_DIR is not set"))?;
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "wasm") {
            fs::write(path.with_extension("wasm.lzma"), pack(&fs::read(&path)?)?)?;
            fs::remove_file(path)?;
        }
    }
    stamp(Path::new(&folder))?;
    // After the stamp, so that no visitor stores its pictures unasked.
    manual::publish(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), &Path::new(&folder).join("manual"))
}
