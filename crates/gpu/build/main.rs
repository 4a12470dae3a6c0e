//! Resolves the imports of every shader, validates the result, and writes the Rust code that describes each entry
//! point.
//!
//! `shaders/a/b.wgsl` with an entry point `c` becomes `octant_gpu::shaders::a::b::C`.

mod portability;
mod reflect;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The shaders are at the top of the workspace. A link brings them into the packaged crate, but Git for Windows checks
/// that link out as a file.
fn root() -> &'static Path {
    let link = Path::new("shaders");
    if link.is_dir() { link } else { Path::new("../../shaders") }
}

fn main() {
    println!("cargo::rerun-if-changed={}", root().display());
    if let Err(error) = generate() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

fn is_for_browser() -> bool {
    env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32")
}

fn generate() -> Result<()> {
    let mut layouts = Vec::new();
    let mut entries = Vec::new();
    let mut code = folder(&[], &mut layouts, &mut entries)?;
    writeln!(code, "pub static ENTRIES: &[&Entry] = &[{}];", entries.join(", "))?;
    writeln!(code, "pub static LAYOUTS: &[crate::layout::StructLayout] = &[{}];", layouts.join(", "))?;
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("shaders.rs"), code)?)
}

fn folder(path: &[String], layouts: &mut Vec<String>, entries: &mut Vec<String>) -> Result<String> {
    let listing = fs::read_dir(root().join(path.join("/")))?;
    let mut children = listing.map(|child| Ok(child?.path())).collect::<Result<Vec<_>>>()?;
    children.sort();
    let mut code = String::from("#[allow(unused_imports)] use crate::entry::*;\n");
    for child in children {
        let name = child.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let path = [path, std::slice::from_ref(&name)].concat();
        if child.is_dir() {
            writeln!(code, "pub mod {name} {{ {} }}", folder(&path, layouts, entries)?)?;
        } else if child.extension().is_some_and(|extension| extension == "wgsl") {
            let text = fs::read_to_string(&child)?;
            // A file with no entry point is a library, and is validated where it is imported.
            if ["@compute", "@vertex", "@fragment"].iter().any(|stage| text.contains(stage)) {
                let body = shader(&path, layouts, entries).map_err(|error| format!("{}: {error}", child.display()))?;
                writeln!(code, "pub mod {name} {{ use crate::entry::*; {body} }}")?;
            }
        }
    }
    Ok(code)
}

fn shader(path: &[String], layouts: &mut Vec<String>, entries: &mut Vec<String>) -> Result<String> {
    let source = resolve(path, false)?;
    let shader = reflect::Shader::parse(&source, false)?;
    // wgpu does not offer a browser's subgroups.
    let with_subgroups = Some(resolve(path, !is_for_browser())?).filter(|other| *other != source);
    let variant = with_subgroups.as_ref().map(|source| reflect::Shader::parse(source, true)).transpose()?;
    let mut code =
        format!("static SOURCE: Source = Source {{ plain: {source:?}, with_subgroups: {with_subgroups:?} }};\n");
    for (name, fields) in shader.entry_points() {
        let label = format!("{}:{name}", path.join("/"));
        let constant = name.to_uppercase();
        entries.push(format!("&{}::{constant}", path.join("::")));
        let mut unused = shader.unused_overrides(name);
        if let Some(variant) = &variant {
            unused.retain(|constant| variant.unused_overrides(name).contains(constant));
        }
        let fields = format!("{fields}, unused_overrides: &{unused:?}");
        writeln!(code, "pub static {constant}: Entry = Entry {{ label: {label:?}, source: &SOURCE, {fields} }};")?;
    }
    layouts.extend(shader.layouts());
    Ok(code)
}

/// `subgroups` decides the declarations marked `@if(subgroups)`.
fn resolve(path: &[String], subgroups: bool) -> Result<String> {
    let module = format!("package::{}", path.join("::")).parse()?;
    let mut compiler = wesl::Wesl::new(root());
    // Names are left as written, so that Rust can bind by them; a clash is a build error.
    compiler.set_mangler(wesl::ManglerKind::None).set_feature("subgroups", subgroups);
    let text = compiler.compile(&module)?.to_string();
    // Whitespace is stripped because the page downloads this text.
    Ok(text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
}
