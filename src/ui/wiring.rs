//! What a layer that is added by a click is connected to.

use leptos::prelude::*;

use super::app::app;
use super::report::Report;
use crate::analysis::{self, Analysis, Coordinates};
use crate::data::{Kind, grouped};
use crate::error::{Result, refuse};
use crate::scene::{Layer, Scene, Section};

/// Returns the new layer's id.
pub fn add_layer(scene: &mut Scene, analysis: &'static Analysis, first: &str) -> Result<String> {
    let is_beside = |layer: &&Layer| first_input(layer) == Some(first);
    let siblings: Vec<_> =
        scene.layers.iter().filter(is_beside).map(|layer| (layer.id.clone(), layer.analysis)).collect();
    let forerunner = siblings.iter().rfind(|(_, other)| analysis.habits.succeeds == Some(other.name));
    let id = match forerunner {
        Some((forerunner, _)) => scene.carry_on(forerunner, analysis)?,
        None => {
            let input = thinned_to_suit(scene, analysis, first)?;
            scene.add_layer(analysis, &input)?
        }
    };
    let redraws = |analysis: &Analysis| analysis.passes_points_on() || analysis.habits.redraws_input;
    for (rival, _) in siblings.iter().filter(|(_, other)| redraws(other) && redraws(analysis)).chain(forerunner) {
        scene.show(rival, false);
    }

    if analysis.habits.takes_a_table && forerunner.is_none() {
        let table = scene.sources.iter().map(|source| source.id.clone()).rfind(|id| kind_of(id) == Some(Kind::Table));
        scene.connect(&id, analysis.inputs[1].name, table.as_deref());
    }
    connect_the_rest(scene, &id, analysis, first)?;
    if analysis.coordinates == Coordinates::AsStored {
        // Its axes are not known until it is computed.
        hide_other_plots(scene, &id, Some(&[]));
    }
    Ok(id)
}

/// A view has one pair of axes, so showing a plot hides those of other tables, unless their axes are the same.
pub fn hide_other_plots(scene: &mut Scene, id: &str, axes: Option<&[String]>) {
    let Some(axes) = axes else { return };
    let reports = app().reports.read_untracked();
    let is_unrelated = |other: &&str| {
        let has_other_axes =
            reports.get(*other).and_then(|report| report.plot_axes.as_deref()).is_some_and(|own| own != axes);
        has_other_axes && source_of(scene, other) != source_of(scene, id)
    };
    for other in scene.ids().filter(is_unrelated).map(str::to_owned).collect::<Vec<_>>() {
        scene.show(&other, false);
    }
}

/// Whether a source or layer is a mesh, and these points lie mostly within its bounds.
pub fn is_scan_of(scan: &Report, mesh: &str) -> bool {
    let bounds = app().reports.read_untracked().get(mesh).and_then(|report| report.bounds);
    let Some((own, other)) = bounds.zip(scan.bounds) else { return false };
    let [own, other, both] = [own, other, own.union(other)].map(|bounds| bounds.size().length());
    scan.kind == Some(Kind::Points) && serves_as(mesh, Kind::Mesh) && both < 1.5 * own && other > 0.1 * own
}

/// The input itself, or a new step that leaves as many of its points as suit this GPU.
fn thinned_to_suit(scene: &mut Scene, analysis: &Analysis, input: &str) -> Result<String> {
    let (Some(counts), Some(report)) =
        (analysis.habits.most_points, app().reports.read_untracked().get(input).cloned())
    else {
        return Ok(input.to_owned());
    };
    let most = app().runner.engine()?.gpu.sized(counts);
    // The areas that points bring with them would no longer add up to their surface.
    let has_areas = report.quantities.iter().any(|(name, _)| name.eq_ignore_ascii_case("area"));
    let is_thinned = scene.layer(input).is_some_and(|layer| layer.analysis.habits.samples_input);
    if report.kind != Some(Kind::Points) || report.vertices <= most as usize || has_areas || is_thinned {
        return Ok(input.to_owned());
    }
    let thin = scene.add_layer(analysis::named("thin")?, input)?;
    scene.set(&Section::Params(thin.clone()), [("most".to_owned(), most.into())])?;
    app().warn(format!(
        "To suit this GPU, {} gets at most {} of the {} points. Change or remove Thin for more.",
        analysis.title,
        grouped(most.into()),
        grouped(report.vertices as u64)
    ));
    Ok(thin)
}

/// Shows again what adding it hid.
pub fn remove(scene: &mut Scene, id: &str) {
    let shown = scene.layer(id).filter(|layer| !layer.display.contains_key("visible"));
    let hidden = shown.and_then(|layer| {
        let is_forerunner = |other: &&Layer| {
            layer.analysis.habits.succeeds == Some(other.analysis.name) && first_input(other) == first_input(layer)
        };
        let second = layer.inputs.get(1).filter(|_| layer.analysis.covers_input).map(|(_, from)| from);
        second.or(scene.layers.iter().rfind(is_forerunner).map(|other| &other.id)).cloned()
    });
    scene.remove(id);
    hidden.into_iter().for_each(|hidden| scene.show(&hidden, true));
}

/// Each is the latest other that fits. From another file is preferred, then the mesh that a scan is of, then the same kind.
fn connect_the_rest(scene: &mut Scene, id: &str, analysis: &Analysis, first: &str) -> Result<()> {
    for input in analysis.inputs[1..].iter().filter(|input| !input.optional) {
        let fits = |other: &String| other != first && input.kinds.iter().any(|kind| serves_as(other, *kind));
        let scan = app().reports.read_untracked().get(first).cloned().unwrap_or_default();
        let merit = |other: &String| {
            (
                source_of(scene, other) != source_of(scene, first),
                is_scan_of(&scan, other),
                kind_of(other) == kind_of(first),
            )
        };
        let Some(from) = scene.references().into_iter().filter(fits).max_by_key(merit) else {
            let wanted = if input.kinds == [Kind::Mesh] { "mesh" } else { "dataset" };
            refuse!("{} needs a second {wanted}: open another file first", analysis.title);
        };
        // A thinned copy lies wholly on what it was taken from, so it is the other way round that tells something.
        let is_taken_from = scene
            .layer(first)
            .is_some_and(|layer| layer.analysis.habits.samples_input && first_input(layer) == Some(&from));
        let [one, other] = if is_taken_from { [&from, first] } else { [first, &from] };
        scene.connect(id, analysis.inputs[0].name, Some(one));
        connect_second(scene, id, input.name, other)?;
    }
    Ok(())
}

/// With what follows from that: the flag for a mesh, and hiding what the layer stands in place of.
pub fn connect_second(scene: &mut Scene, id: &str, input: &'static str, from: &str) -> Result<()> {
    let Some(analysis) = scene.layer(id).map(|layer| layer.analysis) else { return Ok(()) };
    scene.connect(id, input, Some(from));
    scene.show_covered(id, false);
    if analysis.covers_input {
        scene.show(from, false);
    }
    let flag = analysis.habits.flag_for_a_mesh.filter(|_| serves_as(from, Kind::Mesh));
    scene.set(&Section::Params(id.to_owned()), flag.map(|flag| (flag.to_owned(), true.into())))
}

pub fn kind_of(id: &str) -> Option<Kind> {
    app().reports.read_untracked().get(id)?.kind
}

fn serves_as(id: &str, kind: Kind) -> bool {
    app().reports.read_untracked().get(id).is_some_and(|report| [report.kind, report.second_kind].contains(&Some(kind)))
}

fn first_input(layer: &Layer) -> Option<&str> {
    layer.input(layer.analysis.inputs[0].name)
}

/// Where the first inputs lead back to.
fn source_of<'a>(scene: &'a Scene, id: &'a str) -> &'a str {
    scene.layer(id).and_then(first_input).map_or(id, |input| source_of(scene, input))
}
