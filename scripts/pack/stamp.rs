//! Puts the build's hash in the names of its files, so that no cache can mix two builds, and lists the files for the
//! service worker.

use std::fs;
use std::io::Result;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

const INDEX: &str = "index.html";
const SERVICE_WORKER: &str = "service-worker.js";
/// The files that have `@build@` in their text. Trunk has recorded the digests of some others, which must not change.
const STAMPED: [&str; 4] = [INDEX, SERVICE_WORKER, "tables.js", "worker-start.js"];

/// A short hash of some bytes, for a file's name.
pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))[..16].to_owned()
}

/// Puts `hash` before the extensions. `built_file` in `src/ui/browser.rs` forms the same names.
pub fn hashed_name(path: &str, hash: &str) -> String {
    let (stem, extensions) = path.split_at(path.find('.').unwrap_or(path.len()));
    format!("{stem}-{hash}{extensions}")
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

/// Renames every file but the two whose addresses browsers remember, and returns the build's hash.
pub fn stamp(root: &Path) -> Result<String> {
    let replace = |name: &str, old: &str, new: &str| {
        fs::write(root.join(name), fs::read_to_string(root.join(name))?.replace(old, new))
    };
    let files = digests(root, "")?;
    let build = hash(format!("{files:?}"));
    STAMPED.iter().try_for_each(|name| replace(name, "@build@", &build))?;
    for (path, _) in files.iter().filter(|(path, _)| path != INDEX && path != SERVICE_WORKER) {
        let hashed = hashed_name(path, &build);
        fs::rename(root.join(path), root.join(&hashed))?;
        replace(INDEX, &format!("\"./{path}\""), &format!("\"./{hashed}\""))?;
    }
    let kept = digests(root, "")?.into_iter().filter(|(path, _)| path != SERVICE_WORKER);
    let entries: Vec<String> = kept.map(|(path, digest)| format!(r#"\"{path}\":\"{digest}\""#)).collect();
    replace(SERVICE_WORKER, "@digests@", &format!("{{{}}}", entries.join(",")))?;
    Ok(build)
}
