//! Defines the command line. Each analysis's flags are generated from its inputs and parameters.

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use glam::UVec2;
use serde_json::Value;

use super::budget;
use octant_data::settings::{Declared, Settings, Spec, Type};
use octant_engine::analysis::{self, DynAnalysis, Input, Output};
use octant_engine::bench;
use octant_engine::examples::GALLERY;
use octant_formats::{self as io, Options};

/// The prefix of the flags that set reading options.
pub const READ: &str = "read_";

pub fn command() -> Command {
    let json = flag("json", "Print JSON");
    let subcommands = [
        Command::new("info")
            .about("Say what a file holds")
            .args([
                operand("FILE", "A data file"),
                json.clone(),
                flag("time", "Also say how many seconds reading took"),
            ])
            .args(read_flags()),
        Command::new("convert")
            .about("Save a file in another format, chosen by its extension")
            .args([
                operand("IN", "A data file"),
                operand("OUT", "").help(format!("The file to write: {}", io::endings(io::writers()))),
                memory(),
            ])
            .args(read_flags()),
        scene_command("run", "Compute a scene, and save each layer as .npz with a summary.json").args([
            out("DIR", "The folder to write to"),
            verify(),
            memory(),
        ]),
        scene_command("render", "Draw a scene as a PNG image, or its 2D view as an SVG figure")
            .arg(out("IMAGE", "The .png or .svg to write"))
            .args(image()),
        scene_command("verify", "Check a sample of each layer against the f64 reference").arg(json.clone()),
        scene_command("link", "Print the link to a scene")
            .arg(option("base", "URL", "Where the page is served").default_value("http://localhost:8080/")),
        scene_command("bundle", "Pack a scene and its files into one").arg(out("FILE.octant", "The bundle to write")),
        Command::new("example")
            .about("Print a scene of the gallery")
            .arg(operand("NAME", "Which one").value_parser(PossibleValuesParser::new(GALLERY.iter().map(|e| e.name)))),
        Command::new("bench").about("Time this GPU, checking each result").args([
            Arg::new("NAME").help(format!(
                "lab, for the ray lab; or one of these, or its first words: {}",
                bench::names().collect::<Vec<_>>().join(", ")
            )),
            option("runs", "N", "Timed runs to take the median of")
                .value_parser(value_parser!(u16).range(1..))
                .default_value("11"),
            option(
                "mesh",
                "FILE",
                "The mesh for the ray benchmarks and the lab [default: one of 1.1 million triangles]",
            ),
            option("subdivide", "N", "Split each of its triangles in four, so many times")
                .value_parser(value_parser!(u8).range(..=6))
                .requires("mesh"),
            option(
                "obstacles",
                "FILE",
                "A terrain for its benchmarks, a plan for placement, or a room to light --mesh in [default: examples]",
            )
            .action(ArgAction::Append),
            option("csv", "FILE", "Save the lab's table"),
            json,
        ]),
        Command::new("completions")
            .about("Print the script that completes this command in a shell")
            .arg(operand("SHELL", "Which shell").value_parser(value_parser!(clap_complete::Shell))),
        Command::new("schema").about("Print the scene's JSON Schema"),
    ];
    Command::new("octant")
        .version(env!("CARGO_PKG_VERSION"))
        .about("A geometry workbench on the GPU")
        .after_help("Exit status: 0 on success, 2 for bad input or usage, 1 for anything else.")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(analysis::ALL.iter().copied().map(analysis_command))
        .subcommands(subcommands)
}

/// The text of an argument that is required or has a default.
pub fn text<'a>(matches: &'a ArgMatches, name: &str) -> &'a str {
    matches.get_one::<String>(name).map_or("", String::as_str)
}

fn operand(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).required(true).help(help)
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

fn out(value: &'static str, help: &'static str) -> Arg {
    option("out", value, help).required(true)
}

fn verify() -> Arg {
    flag("verify", "Also check a sample of the result against the f64 reference")
}

fn memory() -> Arg {
    let help = "The memory budget, such as 2GB. A larger scan is taken tile by tile [default: half of the machine's]";
    option("memory", "SIZE", help).value_parser(budget::parse_size)
}

fn image() -> [Arg; 2] {
    let size = |text: &str| {
        let sides = text
            .split_once(['x', 'X'])
            .and_then(|(width, height)| Some(UVec2::new(width.parse().ok()?, height.parse().ok()?)));
        sides.ok_or("expected a width and a height, such as 1600x900")
    };
    [
        option("size", "WxH", "The image's size in pixels").value_parser(size).default_value("1600x900"),
        option("theme", "THEME", "The image's background").value_parser(["light", "dark"]).default_value("light"),
    ]
}

fn scene_command(name: &'static str, about: &'static str) -> Command {
    Command::new(name).about(about).args([
        operand("SCENE", "A .json scene, a .octant bundle, a link, or a data file to show as it is"),
        option(
            "files",
            "DIR",
            "Where to find files that the scene names by hash [default: beside it, or for a link here]",
        ),
        flag("trust", "Let a link fetch URLs and start very heavy work"),
    ])
}

pub fn output_flag(output: &Output) -> String {
    format!("out-{}", output.name)
}

fn analysis_command(analysis: &DynAnalysis) -> Command {
    let inputs = analysis.inputs.iter().map(|input| option(input.name, "FILE", input.help).required(!input.optional));
    let extra_output = |output| Arg::new(output_flag(output)).long(output_flag(output)).value_name("FILE");
    Command::new(analysis.name)
        .about(analysis.help.trim_end_matches('.'))
        .args(inputs)
        .args([
            out("FILE", "")
                .help(format!("A picture of the result (.png), or the result: {}", io::endings(io::writers()))),
            verify(),
            memory(),
        ])
        .args(analysis.outputs.iter().map(|output| extra_output(output).help(output.help)))
        .args(image())
        .next_help_heading("Parameters")
        .args((analysis.specs)().into_iter().map(|spec| parameter(spec, "")))
        .args(read_flags())
        .args(analysis.inputs.iter().flat_map(frame_flags))
}

/// The options that state a file's frame. As `--read-` flags they apply to a command's first input only.
pub fn frame_options() -> Vec<Spec> {
    Options::specs().into_iter().filter(|spec| matches!(spec.kind, Type::Crs | Type::Unit)).collect()
}

/// Flags such as `--sensors-crs`.
fn frame_flags(input: &Input) -> impl Iterator<Item = Arg> {
    frame_options().into_iter().map(|spec| {
        let help = format!("As --read-{}, for --{}", spec.key.replace('_', "-"), input.name);
        parameter(spec, &format!("{}_", input.name)).help(help).help_heading("Reading")
    })
}

fn read_flags() -> impl Iterator<Item = Arg> {
    Options::specs().into_iter().map(|spec| parameter(spec, READ).help_heading("Reading"))
}

/// The settings that were given as flags beginning with `prefix`.
pub fn given(specs: &[Spec], matches: &ArgMatches, prefix: &str) -> Settings {
    let value = |spec: &Spec| matches.get_one::<Value>(&format!("{prefix}{}", spec.key)).cloned();
    specs.iter().filter_map(|spec| Some((spec.key.to_owned(), value(spec)?))).collect()
}

fn parameter(spec: Spec, prefix: &str) -> Arg {
    let unit = if spec.unit.is_empty() { String::new() } else { format!(", in {}", spec.unit) };
    let default = match &spec.default {
        Value::Null => String::new(),
        Value::String(name) => format!("; default: {name}"),
        other => format!("; default: {other}"),
    };
    let help = format!("{} [{}{unit}{default}]", spec.help, spec.expects());
    let name = format!("{prefix}{}", spec.key);
    let arg = Arg::new(&name).long(name.replace('_', "-")).help(help);
    let arg = if name.contains('_') { arg.alias(name) } else { arg };
    let arg = match spec.kind {
        Type::Flag => arg.value_name("BOOL").num_args(0..=1).default_missing_value("true"),
        Type::Point | Type::Direction => arg.value_name("X,Y,Z").allow_hyphen_values(true),
        Type::Numbers | Type::Counts | Type::Columns(_) => arg.value_name("A,B,...").allow_hyphen_values(true),
        Type::Names(_) => arg.value_name("A,B,..."),
        Type::Places(_) => arg.value_name("X,Y;X,Y").allow_hyphen_values(true),
        Type::Records(_) => arg.value_name("ROW;ROW or JSON").allow_hyphen_values(true),
        Type::Number if spec.dimension.takes_unit() => arg.value_name("LENGTH").allow_hyphen_values(true),
        _ => arg.value_name("VALUE").allow_negative_numbers(true),
    };
    arg.value_parser(move |text: &str| spec.parse(text))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_flags_clash() {
        super::command().debug_assert();
    }
}
