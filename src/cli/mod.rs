//! The `octant` command. Results go to standard output; progress, warnings and errors to standard error.

mod arguments;
mod bench;
mod budget;
mod device;
mod disk;
mod fetch;
mod file_content;
mod files;
mod guard;
mod lettering;
pub mod library;
mod output;
mod progress;
mod run;
mod scenes;
mod spool;
mod staging;
mod tile_folder;
mod tiles;

use std::process::ExitCode;

use clap::ArgMatches;

use octant_data::error::Result;
use octant_engine::analysis;
use octant_engine::scene::schema;

const BAD_INPUT: u8 = 2;

pub fn main() -> ExitCode {
    device::quieten_mesa();
    env_logger::init_from_env(env_logger::Env::new().filter_or("OCTANT_LOG", "off"));
    staging::clean_up_on_signals();
    let matches = arguments::command().get_matches();
    let Some((name, matches)) = matches.subcommand() else { return ExitCode::from(BAD_INPUT) };
    let outcome = pollster::block_on(dispatch(name, matches));
    progress::hide();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::remark("error", &error.message);
            if error.is_bad_input() { ExitCode::from(BAD_INPUT) } else { ExitCode::FAILURE }
        }
    }
}

async fn dispatch(name: &str, matches: &ArgMatches) -> Result<()> {
    match name {
        "info" => files::info(matches),
        "convert" => files::convert(matches),
        "run" => scenes::run(matches).await,
        "render" => scenes::render(matches).await,
        "verify" => scenes::verify(matches).await,
        "link" => scenes::link(matches),
        "bundle" => scenes::bundle(matches),
        "example" => scenes::example(matches),
        "bench" => bench::run(matches).await,
        "completions" => completions(matches),
        "schema" => output::print(format!("{:#}", schema::scene())),
        name => scenes::one_layer(analysis::named(name)?, matches).await,
    }
}

fn completions(matches: &ArgMatches) -> Result<()> {
    let mut script = Vec::new();
    if let Some(shell) = matches.get_one::<clap_complete::Shell>("SHELL") {
        clap_complete::generate(*shell, &mut arguments::command(), "octant", &mut script);
    }
    output::print(String::from_utf8_lossy(&script))
}
