//! Tests that the list of pipelines that the page compiles ahead still fits the shaders and the gallery.

use octant_engine::analysis::{self, potential::expansion};
use octant_engine::examples::GALLERY;
use octant_engine::render::Renderer;
use octant_gpu::Recipe;

const PIPELINES: &str = include_str!("../src/ui/pipelines.txt");

#[test]
fn every_listed_pipeline_and_use_exists() {
    let advice = "delete it from src/ui/pipelines.txt, or run e2e/bench/record-pipelines.mjs";
    let screen = Renderer::target(wgpu::TextureFormat::Bgra8Unorm);
    assert!(PIPELINES.lines().count() > 100);
    for (label, uses) in PIPELINES.lines().map(|line| line.split_once('\t').unwrap()) {
        let recipe = Recipe::parse(label, screen, expansion::of_order);
        assert_eq!(recipe.map(|recipe| recipe.to_string()).as_deref(), Some(label), "{advice}");
        for name in uses.split(' ') {
            let exists = match name.split_once(':') {
                Some(("layer", analysis)) => analysis::named(analysis).is_ok(),
                Some(_) => ["any:scan", "any:scene"].contains(&name),
                None => GALLERY.iter().any(|example| example.name == name),
            };
            assert!(exists, "{name}: {advice}");
        }
    }
}
