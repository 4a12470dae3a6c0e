//! Replaces the file of a source. What the new file states about itself wins over the reading options of the earlier
//! file, and the layers keep their real positions and lengths.

use std::rc::Rc;

use glam::{DVec2, DVec3};
use leptos::prelude::*;

use super::app::{App, Change};
use super::report::Report;
use octant_data::error::Result;
use octant_data::settings::Declared;
use octant_data::{Dataset, Frame, Plan};
use octant_engine::engine::{Backend, Computed, LoadRequest};
use octant_engine::scene::{SourceSpec, unit_rescaling};
use octant_engine::spatial::part_capacity;
use octant_formats::Options;
use octant_gpu::Job;

const FRAME_OPTIONS: [&str; 3] = ["crs", "unit", "z_unit"];
/// A larger dataset is not copied from the worker to be compared.
const MAX_COMPARED_VERTICES: usize = 10_000_000;

/// Gives the source `id` the file of `incoming`, tells the user what else has changed, and returns the file's report.
pub async fn replace(app: App, id: &str, incoming: &SourceSpec, job: &Job) -> Result<Report> {
    let files = FileReader { app, job };
    let name = incoming.origin.name();
    let scene = app.scene.get_untracked();
    let earlier = scene.source(id).map_or(incoming, |source| &source.spec);
    let is_new_version = earlier.origin.name() == name;
    let spec = if is_new_version { files.with_inherited_options(earlier, incoming).await } else { incoming.clone() };

    let computed = app.runner.engine()?.source(&spec, job).await?;
    let report = Report::of(&computed);
    // An implausible unit is probably not the unit of the coordinates.
    let trusted_frame = |computed: &Computed| {
        if Report::of(computed).unit_doubt().is_some() { Frame::default() } else { frame_of(computed) }
    };
    let earlier_frame = files.read(earlier).await.map(|computed| trusted_frame(&computed)).unwrap_or_default();
    let rescaling = unit_rescaling(&earlier_frame, &trusted_frame(&computed));
    let changes_unit = rescaling.coordinates != DVec3::ONE || rescaling.lengths != 1.0;

    let mut earlier_walls = Vec::new();
    let mut walls = Vec::new();
    if scene.has_erased_walls(id) {
        earlier_walls = files.segments(earlier, rescaling.coordinates.x).await;
        walls = files.segments(&spec, 1.0).await;
    }
    // A cancelled reading must not be taken for a file that cannot be read.
    job.progress("Reading", 1.0)?;

    let unmatched_walls = app.edit(Change::Done, |scene| {
        // The source may have been replaced or removed while the files were read.
        let source = scene.sources.iter_mut().find(|source| source.id == id && source.spec == *earlier);
        let Some(source) = source else { return Ok(None) };
        source.spec = spec.clone();
        if changes_unit {
            scene.rescale_layers_on(id, &rescaling)?;
            scene.camera.clear();
        }
        if let Some(unit) = earlier_frame.unit.filter(|_| rescaling.coordinates.x != 1.0) {
            // An input that states no unit was taken to be in the earlier file's unit, and must stay in that unit.
            scene.set_unit_of_bare_inputs(id, &|input| app.source_frame(input), &|given| given.or(Some(unit)))?;
        }
        scene.match_erased_walls(id, &earlier_walls, &walls).map(Some)
    })?;
    let Some(unmatched_walls) = unmatched_walls else { return Ok(report) };

    app.notices.info(format!("{name} has replaced the earlier file."));
    let is_dropped = |key: &str| earlier.read.contains_key(key) && !spec.read.contains_key(key);
    let dropped: Vec<&str> =
        Options::specs().iter().filter(|spec| is_dropped(spec.key)).map(|spec| spec.label).collect();
    if is_new_version && !dropped.is_empty() {
        let labels = dropped.join(", ");
        app.notices.warn(format!("{name} differs from the earlier file, so these are automatic again: {labels}."));
    }
    if changes_unit && scene.is_in_use(id) {
        app.notices.info(format!("{name} is in another unit, so the layers' positions and lengths are converted."));
    }
    if unmatched_walls > 0 {
        app.notices.warn(format!("Erased walls that were not found in {name}: {unmatched_walls}. Check its walls."));
    }
    Ok(report)
}

fn frame_of(computed: &Computed) -> Frame {
    computed.outcome.result.presentation().frame().clone()
}

fn without(spec: &SourceSpec, keys: &[&str]) -> SourceSpec {
    let mut spec = spec.clone();
    spec.read.retain(|key, _| !keys.contains(&key.as_str()));
    spec
}

/// Reads files to compare them. A file that cannot be read gives nothing.
struct FileReader<'a> {
    app: App,
    job: &'a Job,
}

impl FileReader<'_> {
    async fn read(&self, spec: &SourceSpec) -> Option<Rc<Computed>> {
        self.app.runner.engine().ok()?.source(spec, self.job).await.ok()
    }

    async fn dataset(&self, spec: &SourceSpec) -> Option<Rc<Dataset>> {
        self.read(spec).await.filter(|computed| Report::of(computed).vertices <= MAX_COMPARED_VERTICES)?;
        let engine = self.app.runner.engine().ok()?;
        let capacity = part_capacity(&engine.gpu);
        self.app.worker.shown(LoadRequest { spec: engine.within_budget(spec), capacity, conversion: None }).await.ok()
    }

    /// The headings of the columns that are the position.
    async fn position_headings(&self, spec: &SourceSpec) -> Option<Vec<String>> {
        let dataset = self.dataset(spec).await?;
        Some(dataset.points()?.headings.iter().map(|(_, heading)| heading.to_lowercase()).collect())
    }

    /// The segments of a plan as Coverage numbers them, multiplied by `factor`.
    async fn segments(&self, spec: &SourceSpec, factor: f64) -> Vec<[DVec2; 2]> {
        let dataset = self.dataset(spec).await;
        let Some(Dataset::Lines(lines)) = dataset.as_deref() else { return Vec::new() };
        Plan::from_lines(lines).segments.iter().map(|ends| ends.map(|end| end * factor)).collect()
    }

    /// Whether the option `columns` picks the same headings in both files, and corrects the same automatic choice.
    async fn have_same_headings(&self, earlier: &SourceSpec, new: &SourceSpec) -> bool {
        let chosen = self.position_headings(new).await;
        if chosen.is_none() || chosen != self.position_headings(earlier).await {
            return false;
        }
        let earlier_automatic = self.position_headings(&without(earlier, &["columns"])).await;
        let automatic = self.position_headings(&without(new, &["columns"])).await;
        earlier_automatic.zip(automatic).is_none_or(|(before, now)| before == now)
    }

    /// Adds to `incoming` the reading options of `earlier`, except where the two files state different things.
    async fn with_inherited_options(&self, earlier: &SourceSpec, incoming: &SourceSpec) -> SourceSpec {
        let is_inherited = |key: &str| earlier.read.contains_key(key) && !incoming.read.contains_key(key);
        let uncorrected = without(earlier, &FRAME_OPTIONS);
        let mut spec = SourceSpec { origin: incoming.origin.clone(), ..uncorrected.clone() };
        spec.read.extend(incoming.read.clone());

        // The earlier file's numbers were ambiguous, and the new file's numbers show their decimal mark.
        if is_inherited("decimal")
            && self.read(&without(&uncorrected, &["decimal"])).await.is_none()
            && self.read(&without(&spec, &["decimal"])).await.is_some()
        {
            spec.read.remove("decimal");
        }
        if is_inherited("columns") && !self.have_same_headings(&uncorrected, &spec).await {
            spec.read.remove("columns");
        }
        if self.read(&spec).await.is_none() {
            spec = incoming.clone();
        }

        if FRAME_OPTIONS.into_iter().any(is_inherited) {
            let before = self.read(&uncorrected).await.map(|computed| frame_of(&computed)).unwrap_or_default();
            let now = self.read(&spec).await.map(|computed| frame_of(&computed)).unwrap_or_default();
            // A CRS implies a unit, and a unit implies a height unit, so one difference ends the later options too.
            let are_same = [before.crs == now.crs, before.unit == now.unit, before.z_unit == now.z_unit];
            for (key, _) in FRAME_OPTIONS.into_iter().zip(are_same).take_while(|(_, is_same)| *is_same) {
                spec.read.extend(earlier.read.get(key).map(|value| (key.to_owned(), value.clone())));
            }
        }
        spec
    }
}
