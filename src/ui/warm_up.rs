//! Compiles the pipelines that some work is known to need, all at once and before the work asks for them.
//!
//! `pipelines.txt` is recorded by `e2e/bench/record-pipelines.mjs`. Each line has a pipeline's label, a tab, and the uses
//! that need the pipeline. The list only saves time: a pipeline that it lacks is compiled when it is needed.

use octant_engine::analysis::potential::expansion;
use octant_gpu::{Gpu, Recipe, Target};

const PIPELINES: &str = include_str!("pipelines.txt");

#[derive(Clone, Copy, PartialEq)]
pub enum PipelineUse {
    /// The gallery's example of this name.
    Example(&'static str),
    /// Any layer of the analysis of this name.
    Layer(&'static str),
    /// Drawing a large scan.
    Scan,
    /// Drawing any scene.
    Scene,
}

pub fn compile_ahead(gpu: &Gpu, screen: Target, pipeline_use: PipelineUse) {
    let word = match pipeline_use {
        PipelineUse::Example(name) => name.to_owned(),
        // The other lists hold what a real GPU is likely to need, and a wrong guess costs a software GPU seconds.
        _ if gpu.is_software() => return,
        PipelineUse::Layer(analysis) => format!("layer:{analysis}"),
        PipelineUse::Scan => "any:scan".to_owned(),
        PipelineUse::Scene => "any:scene".to_owned(),
    };
    let lines = PIPELINES.lines().filter_map(|line| line.split_once('\t'));
    let labels = lines.filter(|(_, uses)| uses.split(' ').any(|own| own == word)).map(|(label, _)| label);
    for recipe in labels.filter_map(|label| Recipe::parse(label, screen, expansion::of_order)) {
        gpu.compile_ahead(recipe);
    }
}
