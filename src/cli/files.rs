//! The commands that need no GPU: `info` and `convert`.

use std::path::Path;
use std::time::Instant;

use clap::ArgMatches;
use serde_json::Value;

use super::arguments::{READ, frame_options, given, text};
use super::budget::Budget;
use super::disk::Disk;
use super::output::{print, remark, require_folder, save_dataset};
use super::tiles::convert_in_pieces;
use octant_data::error::{At, Result};
use octant_data::settings::{Declared, normalise};
use octant_data::{Dataset, Kind, short};
use octant_engine::scene::{FileRef, Origin, Place, SourceSpec};
use octant_formats::{self as io, Options, Writer};

/// The file, folder of tiles or URL that an argument names.
pub fn at_path(path: &str) -> Origin {
    let is_url = ["http://", "https://"].iter().any(|scheme| path.starts_with(scheme));
    let place = if is_url { Place::Url(path.to_owned()) } else { Place::Path(path.to_owned()) };
    Origin::File { file: FileRef::at(place), companions: Vec::new() }
}

/// Describes the file at `path`, to be read as the `--read-` flags say.
pub fn source_spec(path: &str, matches: &ArgMatches) -> Result<SourceSpec> {
    let specs = Options::specs();
    Ok(SourceSpec { read: normalise(&specs, &given(&specs, matches, READ))?, ..SourceSpec::of(at_path(path)) })
}

/// Describes the file of an analysis's input. Later inputs with no frame share the first input's frame, so the
/// `--read-` flags for a frame apply only to the first.
pub fn input_spec(path: &str, input: &str, is_first: bool, matches: &ArgMatches) -> Result<SourceSpec> {
    let mut spec = source_spec(path, matches)?;
    let specs = frame_options();
    spec.read.retain(|key, _| is_first || specs.iter().all(|option| option.key != key));
    spec.read.extend(given(&specs, matches, &format!("{input}_")));
    Ok(spec)
}

/// Reads everything that the file stores, hidden cells included, so that `info` and `convert` lose nothing.
fn read(path: &str, matches: &ArgMatches, disk: &Disk) -> Result<Dataset> {
    let mut spec = source_spec(path, matches)?;
    spec.read.insert("hidden_cells".into(), true.into());
    let loaded = spec.read(disk)?;
    loaded.warnings.iter().for_each(|warning| remark("warning", warning));
    Ok(loaded.dataset)
}

pub fn info(matches: &ArgMatches) -> Result<()> {
    let start = Instant::now();
    let dataset = read(text(matches, "FILE"), matches, &Disk::default())?;
    let seconds = matches.get_flag("time").then(|| ("seconds".to_owned(), start.elapsed().as_secs_f64().into()));
    let mut description = io::describe(&dataset);
    description.extend(seconds);
    if matches.get_flag("json") {
        return print(Value::from(description).to_string());
    }
    description.iter().try_for_each(|(key, value)| print(format!("{key:<13} {}", plain_text(value))))
}

fn plain_text(value: &Value) -> String {
    let nested = |value: &Value| {
        if value.is_array() || value.is_object() { format!("({})", plain_text(value)) } else { plain_text(value) }
    };
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => short(number.as_f64().unwrap_or(f64::NAN), 10),
        Value::Array(items) => items.iter().map(nested).collect::<Vec<_>>().join(", "),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| format!("{key}: {}", nested(value))).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

pub fn convert(matches: &ArgMatches) -> Result<()> {
    let input = text(matches, "IN");
    let out = Path::new(text(matches, "OUT"));
    let disk = Disk::default();
    disk.inputs.record(Path::new(input));
    disk.inputs.check_outputs(&[out.to_owned()])?;
    let writer = Writer::for_name(text(matches, "OUT"))?;
    require_folder(out)?;
    if convert_in_pieces(&source_spec(input, matches)?, &disk, Budget::of(matches), out, writer)? {
        return Ok(());
    }
    let dataset = read(input, matches, &disk)?;
    // An ambiguous table position would otherwise be reported on writing, although the fault lies in the input.
    if let Dataset::Table(table) = &dataset
        && !writer.kinds.contains(&Kind::Table)
    {
        table.require_sure_position().at(input)?;
    }
    save_dataset(&disk.inputs, out, &dataset, writer)
}
