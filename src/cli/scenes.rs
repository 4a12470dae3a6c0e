//! The commands that take a scene, or make one.

use std::fs;
use std::path::{Path, PathBuf};

use clap::ArgMatches;

use super::arguments::{given, output_flag, text};
use super::budget::Budget;
use super::disk::Disk;
use super::files::{at_path, input_spec};
use super::guard::cannot_write;
use super::output::{Outputs, print, remark, require_folder};
use super::run::SceneRun;
use super::tiles::{Request, Run};
use octant_data::error::{Error, Result, refuse};
use octant_engine::analysis::{DynAnalysis, Finding};
use octant_engine::examples::GALLERY;
use octant_engine::render::Theme;
use octant_engine::scene::{Manifest, Place, Scene, Section, SourceSpec, bundle, link};
use octant_formats::{self as io, Writer};

const SUMMARY: &str = "summary.json";

fn load(matches: &ArgMatches) -> Result<(Scene, Disk)> {
    let operand = text(matches, "SCENE");
    let search = matches.get_one::<String>("files").map(PathBuf::from);
    if link::is_link(operand) {
        return Ok((link::read(operand)?, Disk { search: search.unwrap_or_default(), ..Disk::default() }));
    }
    let disk = Disk::default();
    let file = disk.open_path(Path::new(operand))?;
    if !bundle::is_scene(&file) && io::is_known(&file) {
        let mut scene = Scene::default();
        scene.add_source(SourceSpec::of(at_path(operand)))?;
        return Ok((scene, disk));
    }
    let (scene, by_hash) = bundle::read(&file)?;
    let folder = Path::new(operand).parent().map(Path::to_owned).unwrap_or_default();
    Ok((scene, Disk { search: search.unwrap_or(folder.clone()), folder, by_hash, inputs: disk.inputs }))
}

/// Like `load`, for a scene that will be acted on. A link may come from anyone, so it needs `--trust` to read files,
/// fetch URLs or start heavy work.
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
    let folder = Path::new(text(matches, "out"));
    let mut planned: Vec<PathBuf> = scene.layers.iter().map(|layer| layer_path(folder, &layer.id)).collect();
    planned.push(folder.join(SUMMARY));
    let verify_all = matches.get_flag("verify");
    let writer = Writer::for_name("layer.npz")?;
    let budget = Budget::of(matches);
    let request = Request { scene: &scene, disk: &disk, budget, verify_all, outputs: &planned, writer: Some(writer) };
    let run = request.run(SceneRun::compute(scene.clone(), disk.clone(), verify_all, &planned)).await?;
    if let Run::Whole(run) = &run {
        run.require_verified()?;
    }
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let new_folders: Vec<&Path> = folder.ancestors().take_while(is_missing).collect();
    fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, &cause))?;
    let saved = save_layers(&run, Outputs::new(&disk.inputs), folder, writer).await;
    if saved.is_err() {
        for folder in new_folders {
            fs::remove_dir(folder).ok();
        }
    }
    saved
}

fn layer_path(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{id}.npz"))
}

async fn save_layers(run: &Run, mut outputs: Outputs, folder: &Path, writer: &Writer) -> Result<()> {
    let summary = match run {
        Run::Whole(run) => {
            for id in run.results.layer_ids() {
                outputs.add_dataset(&layer_path(folder, id), &*run.dataset(id).await?, writer)?;
            }
            run.summary()
        }
        Run::Tiled(run) => {
            for id in &run.layer_ids {
                run.add_layer(&mut outputs, id, &layer_path(folder, id), writer)?;
            }
            run.summary.clone()
        }
    };
    outputs.add_bytes(&folder.join(SUMMARY), format!("{summary:#}\n").as_bytes())?;
    outputs.commit()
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
    require_folder(Path::new(out))?;
    let run = SceneRun::compute(scene, disk, false, &[out.into()]).await?;
    run.require_verified()?;
    let mut outputs = run.outputs();
    if is_png(out) {
        add_image(&mut outputs, &run, matches).await?;
    } else {
        add_chart(&mut outputs, &run, Path::new(out)).await?;
    }
    outputs.commit()
}

async fn add_chart(outputs: &mut Outputs, run: &SceneRun, path: &Path) -> Result<()> {
    let chart = run.chart().await?;
    let losses = outputs.add(path, |sink| io::write_chart(&chart, sink))?;
    losses.iter().for_each(|loss| remark("warning", loss));
    Ok(())
}

async fn add_image(outputs: &mut Outputs, run: &SceneRun, matches: &ArgMatches) -> Result<()> {
    let theme = if text(matches, "theme") == "dark" { Theme::Dark } else { Theme::Light };
    let png = run.png(matches.get_one("size").copied().unwrap_or_default(), theme).await?;
    outputs.add_bytes(Path::new(text(matches, "out")), &png)
}

pub async fn verify(matches: &ArgMatches) -> Result<()> {
    let (scene, disk) = load_trusted(matches)?;
    let run = SceneRun::compute(scene, disk, true, &[]).await?;
    if matches.get_flag("json") {
        print(run.summary().to_string())?;
    } else {
        for (id, verdict) in run.results.verdicts() {
            print(match &verdict.finding {
                Finding::Agrees => format!("{id}: agrees with the f64 reference"),
                Finding::Disagrees => format!("{id}: does not agree with the f64 reference"),
                Finding::CouldNotCheck(reason) => format!("{id}: could not check: {reason}"),
            })?;
            verdict.facts.iter().try_for_each(|fact| print(format!("  {:31} {}", fact.label, fact.text)))?;
        }
    }
    run.require_verified()
}

pub fn link(matches: &ArgMatches) -> Result<()> {
    let (scene, disk) = load_trusted(matches)?;
    let (shared, _) = scene.portable(&disk)?;
    report_manifest(&shared.manifest);
    print(shared.link(text(matches, "base")))
}

pub fn bundle(matches: &ArgMatches) -> Result<()> {
    let (scene, disk) = load_trusted(matches)?;
    let out = Path::new(text(matches, "out"));
    disk.check_outputs(&scene, &[out.to_owned()])?;
    let mut outputs = Outputs::new(&disk.inputs);
    let manifest = outputs.add(out, |sink| bundle::write(&scene, &disk, sink))?;
    outputs.commit()?;
    report_manifest(&manifest);
    Ok(())
}

fn report_manifest(manifest: &Manifest) {
    manifest.entries.iter().for_each(|entry| remark("note", &entry.to_string()));
    manifest.withheld.iter().for_each(|reason| remark("warning", reason));
    manifest.credential_warnings().iter().for_each(|warning| remark("warning", warning));
}

pub fn example(matches: &ArgMatches) -> Result<()> {
    let example = GALLERY.iter().find(|example| example.name == text(matches, "NAME"));
    print(example.ok_or_else(|| Error::input("there is no such example"))?.scene.trim_end())
}

pub async fn one_layer(analysis: &'static DynAnalysis, matches: &ArgMatches) -> Result<()> {
    let out = text(matches, "out");
    let writer = if is_png(out) { None } else { Some(Writer::for_name(out)?) };
    let mut scene = Scene::default();
    let id = scene.add_layer(analysis, "")?;
    let mut extra_outputs = Vec::new();
    for output in analysis.outputs {
        let Some(path) = matches.get_one::<String>(&output_flag(output)) else { continue };
        extra_outputs.push((format!("{id}.{}", output.name), path, Writer::for_name(path)?));
    }
    for input in analysis.inputs {
        let is_first = scene.sources.is_empty();
        let spec = matches.get_one::<String>(input.name).map(|path| input_spec(path, input.name, is_first, matches));
        let source = spec.map(|spec| scene.add_source(spec?)).transpose()?;
        scene.connect(&id, input.name, source.as_deref());
    }
    scene.show_covered(&id, false);
    scene.set(&Section::Params(id.clone()), given(&(analysis.specs)(), matches, ""))?;

    let planned: Vec<PathBuf> =
        extra_outputs.iter().map(|(_, path, _)| path.as_str()).chain([out]).map(PathBuf::from).collect();
    planned.iter().try_for_each(|path| require_folder(path))?;
    let verify_all = matches.get_flag("verify");
    let disk = Disk::default();
    let request =
        Request { scene: &scene, disk: &disk, budget: Budget::of(matches), verify_all, outputs: &planned, writer };
    let run = match request.run(SceneRun::of_flags(scene.clone(), disk.clone(), verify_all, &planned)).await? {
        Run::Whole(run) => run,
        Run::Tiled(run) => {
            let mut outputs = Outputs::new(&disk.inputs);
            run.add_layer(&mut outputs, &id, Path::new(out), Writer::for_name(out)?)?;
            outputs.commit()?;
            return print(format!("{:#}", run.summary["layers"][&id]));
        }
    };
    run.require_verified()?;
    let mut outputs = run.outputs();
    for (id, path, writer) in extra_outputs {
        outputs.add_dataset(Path::new(path), &*run.dataset(&id).await?, writer)?;
    }
    match writer {
        Some(_) if is_svg(out) && run.is_figure(&id) => add_chart(&mut outputs, &run, Path::new(out)).await?,
        Some(writer) => outputs.add_dataset(Path::new(out), &*run.dataset(&id).await?, writer)?,
        None => add_image(&mut outputs, &run, matches).await?,
    }
    outputs.commit()?;
    print(format!("{:#}", run.summary()["layers"][&id]))
}
