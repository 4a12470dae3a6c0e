//! The commands that take a scene, or make one.

use std::fs;
use std::path::{Path, PathBuf};

use clap::ArgMatches;

use super::arguments::{given, output_flag, text};
use super::disk::{self, Disk};
use super::files::{at_path, input_recipe};
use super::output::{self, cannot_write, print, remark, stage, stage_bytes, stage_dataset};
use super::session::Session;
use crate::analysis::{Analysis, Finding};
use crate::error::{Error, Result, refuse};
use crate::examples::GALLERY;
use crate::io::{self, Writer};
use crate::render::Theme;
use crate::scene::{Place, Recipe, Scene, Section, bundle, link};

fn load(matches: &ArgMatches) -> Result<(Scene, Disk)> {
    let (operand, search) = (text(matches, "SCENE"), matches.get_one::<String>("files").map(PathBuf::from));
    if link::is_link(operand) {
        return Ok((link::read(operand)?, Disk { search: search.unwrap_or_default(), ..Disk::default() }));
    }
    let file = disk::open(Path::new(operand))?;
    if !bundle::is_scene(&file) && io::is_known(&file) {
        let mut scene = Scene::default();
        scene.add_source(Recipe::of(at_path(operand)))?;
        return Ok((scene, Disk::default()));
    }
    let (scene, shelf) = bundle::read(&file)?;
    let folder = Path::new(operand).parent().map(Path::to_owned).unwrap_or_default();
    Ok((scene, Disk { search: search.unwrap_or(folder.clone()), folder, shelf }))
}

/// As `load`, for a scene that will be acted on. A link may come from anyone.
fn load_trusted(matches: &ArgMatches) -> Result<(Scene, Disk)> {
    let (scene, disk) = load(matches)?;
    if link::is_link(text(matches, "SCENE")) && !matches.get_flag("trust") {
        let cautions = scene.cautions();
        if let Some(path) =
            scene.files().find_map(|file| if let Place::Path(path) = &file.place { Some(path) } else { None })
        {
            refuse!("the link reads {path} on this machine; add --trust to allow that");
        }
        if !cautions.urls.is_empty() {
            refuse!("the link fetches {}; add --trust to allow that", cautions.urls.join(" and "));
        }
        if cautions.is_heavy {
            refuse!("the link asks for very heavy work; add --trust to start it");
        }
    }
    Ok((scene, disk))
}

pub async fn run(matches: &ArgMatches) -> Result<()> {
    let (scene, disk) = load_trusted(matches)?;
    let session = Session::compute(scene, disk, matches.get_flag("verify")).await?;
    session.require_verified()?;
    let folder = Path::new(text(matches, "out"));
    let is_new = !folder.exists();
    fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, &cause))?;
    let saved = save_layers(&session, folder).await;
    if saved.is_err() && is_new {
        fs::remove_dir(folder).ok();
    }
    saved
}

async fn save_layers(session: &Session, folder: &Path) -> Result<()> {
    let mut files = Vec::new();
    for id in session.results() {
        let dataset = session.dataset(id).await?;
        files.push(stage_dataset(&folder.join(format!("{id}.npz")), &dataset, Writer::for_name("layer.npz")?)?);
    }
    files.push(stage_bytes(&folder.join("summary.json"), format!("{:#}\n", session.summary()).as_bytes())?);
    files.into_iter().try_for_each(output::Staged::commit)
}

fn is_png(path: &str) -> bool {
    path.to_lowercase().ends_with(".png")
}

fn is_svg(path: &str) -> bool {
    path.to_lowercase().ends_with(".svg")
}

pub async fn render(matches: &ArgMatches) -> Result<()> {
    let out = text(matches, "out");
    if !is_png(out) && !is_svg(out) {
        refuse!("{out}: images are saved as PNG or SVG, so the name must end in .png or .svg");
    }
    let (scene, disk) = load_trusted(matches)?;
    let session = Session::compute(scene, disk, false).await?;
    if is_png(out) { save_image(&session, matches).await } else { save_chart(&session, Path::new(out)).await }
}

async fn save_chart(session: &Session, path: &Path) -> Result<()> {
    session.require_verified()?;
    let chart = session.chart().await?;
    let warn = |losses: Vec<String>| losses.iter().for_each(|loss| remark("warning", loss));
    stage(path, |sink| io::write_chart(&chart, sink).map(warn))?.commit()
}

async fn save_image(session: &Session, matches: &ArgMatches) -> Result<()> {
    session.require_verified()?;
    let theme = if text(matches, "theme") == "dark" { Theme::Dark } else { Theme::Light };
    let png = session.png(matches.get_one("size").copied().unwrap_or_default(), theme).await?;
    stage_bytes(Path::new(text(matches, "out")), &png)?.commit()
}

pub async fn verify(matches: &ArgMatches) -> Result<()> {
    let (scene, disk) = load_trusted(matches)?;
    let session = Session::compute(scene, disk, true).await?;
    if matches.get_flag("json") {
        print(session.summary().to_string())?;
    } else {
        for (id, verdict) in session.verdicts() {
            print(match &verdict.finding {
                Finding::Agrees => format!("{id}: agrees with the f64 reference"),
                Finding::Disagrees => format!("{id}: does not agree with the f64 reference"),
                Finding::CouldNotCheck(reason) => format!("{id}: could not check: {reason}"),
            })?;
            verdict.facts.iter().try_for_each(|fact| print(format!("  {:31} {}", fact.label, fact.text)))?;
        }
    }
    session.require_verified()
}

pub fn link(matches: &ArgMatches) -> Result<()> {
    let (scene, disk) = load_trusted(matches)?;
    let (scene, _) = scene.portable(&disk)?;
    for file in scene.files().filter(|file| matches!(file.place, Place::Hash(_))) {
        remark("note", &format!("{} is too large for a link, and whoever opens it is asked for the file", file.name));
    }
    print(link::to(text(matches, "base"), &scene))
}

pub fn bundle(matches: &ArgMatches) -> Result<()> {
    let (scene, disk) = load_trusted(matches)?;
    stage(Path::new(text(matches, "out")), |sink| bundle::write(&scene, &disk, sink))?.commit()
}

pub fn example(matches: &ArgMatches) -> Result<()> {
    let exhibit = GALLERY.iter().find(|exhibit| exhibit.name == text(matches, "NAME"));
    print(exhibit.ok_or_else(|| Error::input("there is no such example"))?.scene.trim_end())
}

pub async fn one_layer(analysis: &'static Analysis, matches: &ArgMatches) -> Result<()> {
    let out = text(matches, "out");
    let writer = if is_png(out) { None } else { Some(Writer::for_name(out)?) };
    let mut scene = Scene::default();
    let id = scene.add_layer(analysis, "")?;
    let mut further = Vec::new();
    for output in analysis.outputs {
        let Some(path) = matches.get_one::<String>(&output_flag(output)) else { continue };
        further.push((format!("{id}.{}", output.name), path, Writer::for_name(path)?));
    }
    for input in analysis.inputs {
        for out in further.iter().map(|(_, path, _)| path.as_str()).chain([out]) {
            output::refuse_to_overwrite(text(matches, input.name), out)?;
        }
        let is_first = scene.sources.is_empty();
        let recipe =
            matches.get_one::<String>(input.name).map(|path| input_recipe(path, input.name, is_first, matches));
        let source = recipe.map(|recipe| scene.add_source(recipe?)).transpose()?;
        scene.connect(&id, input.name, source.as_deref());
    }
    scene.show_covered(&id, false);
    scene.set(&Section::Params(id.clone()), given(&(analysis.specs)(), matches, ""))?;

    let session = Session::compute(scene, Disk::default(), matches.get_flag("verify")).await?;
    session.require_verified()?;
    let mut files = Vec::new();
    for (id, path, writer) in further {
        files.push(stage_dataset(Path::new(path), &*session.dataset(&id).await?, writer)?);
    }
    match writer {
        Some(_) if is_svg(out) && session.is_figure(&id) => save_chart(&session, Path::new(out)).await?,
        Some(writer) => stage_dataset(Path::new(out), &*session.dataset(&id).await?, writer)?.commit()?,
        None => save_image(&session, matches).await?,
    }
    files.into_iter().try_for_each(output::Staged::commit)?;
    print(format!("{:#}", session.summary()["layers"][&id]))
}
