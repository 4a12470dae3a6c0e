//! Decides whether a command works in a single pass or tile by tile, and runs it tile by tile.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use super::budget::Budget;
use super::disk::Disk;
use super::output::{Outputs, remark};
use super::run::SceneRun;
use super::{device, progress, spool};
use octant_data::error::{At, Error, ErrorKind, Result};
use octant_data::{Kind, grouped, short};
use octant_engine::engine::tiles::{self, Scan, TiledResults, Workspace, is_not_local, needs_whole_scan};
use octant_engine::engine::{Loader, Session};
use octant_engine::scene::{OpenedSource, Place, Scene, SourceSpec};
use octant_formats::{LoadedSource, Pieces, Writer};

/// The ways out of a result that does not fit, in a format that is written whole.
const STREAMED_FORMATS: &str = "save as .las, .laz, .copc.laz or .npz";

/// A scan that has been opened, but not read.
struct OpenScan {
    name: String,
    pieces: Pieces,
    source: OpenedSource,
}

/// What a command is asked to compute and to save.
pub struct Request<'a> {
    pub scene: &'a Scene,
    pub disk: &'a Disk,
    pub budget: Budget,
    pub verify_all: bool,
    pub outputs: &'a [PathBuf],
    /// The format of the layers, or `None` for a picture.
    pub writer: Option<&'static Writer>,
}

pub enum Run {
    Whole(SceneRun),
    Tiled(TiledRun),
}

pub struct TiledRun {
    pub summary: Value,
    pub layer_ids: Vec<String>,
    results: TiledResults,
    saver: ScanSaver,
}

struct ScanSaver {
    workspace: Workspace,
    point_bytes: u64,
}

impl OpenScan {
    /// `None` for other data. A file that fails to open is left for the single pass to report. Looking at a URL may
    /// download it, so that is done only under a budget that the user gave.
    fn of(spec: &SourceSpec, disk: &Disk, budget: Budget) -> Option<Self> {
        if !budget.is_given && spec.origin.files().iter().any(|file| matches!(file.place, Place::Url(_))) {
            return None;
        }
        let source = spec.open_scan(disk).ok()??;
        Some(Self { name: spec.origin.name().to_owned(), pieces: source.scan.as_ref()?.pieces.clone(), source })
    }

    fn describe(&self, budget: Budget) -> String {
        let size = |bytes: u64| match bytes as f64 / 1e6 {
            megabytes if megabytes < 1e3 => format!("{} MB", short(megabytes, 3)),
            megabytes => format!("{} GB", short(megabytes / 1e3, 3)),
        };
        let count = grouped(self.pieces.count() as u64);
        format!("{} has {count} points, too many for a memory budget of {}", self.name, size(budget.bytes))
    }

    /// Whether a single pass is worth trying even so, because only the estimate exceeds the default budget.
    fn may_fit(&self, budget: Budget) -> bool {
        !budget.is_given && self.pieces.count() as u64 * tiles::bytes_per_point(&self.pieces) <= 2 * budget.bytes
    }

    fn refusal(&self, budget: Budget, cause: &Error) -> Error {
        Error::input(format!("{}, and {cause}, or raise --memory", self.describe(budget)))
    }

    /// LAS stores colours as they were read. Other formats need their bit depth, which may take a pass to find.
    fn source_for(&self, writer: &Writer) -> Result<OpenedSource> {
        let is_las = matches!(writer.extensions[0], "las" | "laz" | "copc.laz");
        let pieces = if is_las { self.pieces.clone() } else { self.pieces.with_colour_depth().at(&self.name)? };
        Ok(OpenedSource { data: LoadedSource::Points(Rc::new(pieces)), ..self.source.clone() })
    }
}

fn written_whole(writer: &Writer) -> Error {
    needs_whole_scan(&format!("saving as {}", writer.name), STREAMED_FORMATS)
}

impl Request<'_> {
    /// `single_pass` is awaited only if the scans fit the budget, or if they cannot be taken tile by tile but may fit.
    pub async fn run(&self, single_pass: impl Future<Output = Result<SceneRun>>) -> Result<Run> {
        self.disk.check_outputs(self.scene, self.outputs)?;
        let open = |spec| OpenScan::of(spec, self.disk, self.budget);
        let scans: HashMap<&str, OpenScan> =
            self.scene.sources.iter().filter_map(|source| Some((&*source.id, open(&source.spec)?))).collect();
        let needed = |scan: &OpenScan| tiles::bytes_for_single_pass(&scan.pieces);
        let Some(largest) = scans.values().max_by_key(|scan| (needed(scan), &scan.name)) else {
            return single_pass.await.map(Run::Whole);
        };
        if scans.values().map(needed).fold(0, u64::saturating_add) <= self.budget.bytes {
            return match single_pass.await {
                Err(error) if error.kind == ErrorKind::OutOfMemory && self.require_local().is_ok() => {
                    let reason = format!("{} does not fit the GPU", largest.name);
                    self.run_in_tiles(&scans, largest, &reason).await.map(Run::Tiled)
                }
                outcome => outcome.map(Run::Whole),
            };
        }
        match self.run_in_tiles(&scans, largest, &largest.describe(self.budget)).await {
            Err(error) if is_not_local(&error) && largest.may_fit(self.budget) => single_pass.await.map(Run::Whole),
            // A Verify that could not check is a failure, and not bad input.
            Err(error) if is_not_local(&error) && self.wants_verify() => {
                Err(Error::other(format!("could not check: {}", largest.refusal(self.budget, &error))))
            }
            Err(error) if is_not_local(&error) => Err(largest.refusal(self.budget, &error)),
            outcome => outcome.map(Run::Tiled),
        }
    }

    fn wants_verify(&self) -> bool {
        self.verify_all || self.scene.layers.iter().any(|layer| layer.verify)
    }

    /// Returns the format of the layers.
    fn require_local(&self) -> Result<&'static Writer> {
        tiles::require_local(self.scene)?;
        if self.wants_verify() {
            return Err(needs_whole_scan("Verify", "verify a cropped part"));
        }
        let writer = self.writer.ok_or_else(|| needs_whole_scan("a picture", STREAMED_FORMATS))?;
        // The size of a selection is not known yet.
        let keeps_all = self.scene.layers.iter().all(|layer| matches!(layer.analysis.name, "normals" | "distance"));
        if keeps_all && !writer.streams() { Err(written_whole(writer)) } else { Ok(writer) }
    }

    async fn run_in_tiles(
        &self,
        scans: &HashMap<&str, OpenScan>,
        largest: &OpenScan,
        reason: &str,
    ) -> Result<TiledRun> {
        let scene = self.scene;
        let writer = self.require_local()?;
        // Opening has now found the companions.
        self.disk.inputs.check_outputs(self.outputs)?;
        remark("note", &format!("{reason}, so it is taken tile by tile"));
        let mut sources = HashMap::new();
        for source in &scene.sources {
            let is_input = |name| scene.layers.iter().any(|layer| layer.input(name) == Some(&*source.id));
            let scan = match scans.get(&*source.id) {
                Some(scan) if is_input("points") => scan.source_for(writer)?,
                Some(scan) => scan.source.clone(),
                None if is_input("points") => self.read_as_points(&source.spec, is_input("to"))?,
                None => continue,
            };
            sources.insert(source.id.clone(), scan);
        }
        let saver = ScanSaver::new(largest, self.budget, &self.outputs[0]);
        let session = Session::new(device::open().await?, Rc::new(Loader::new(self.disk.clone())));
        let results = session.compute_in_tiles(scene, &sources, &saver.workspace, &progress::job()).await?;
        let mut summary = results.evaluation.summary(scene);
        summary["device"] = session.gpu.name().into();
        for id in scene.ids() {
            let Some(computed) = results.evaluation.computed(id) else { continue };
            let prefix = scene.layer(id).map_or(String::new(), |_| format!("{id}: "));
            let remarks = scene.layer(id).into_iter().flat_map(|layer| computed.remarks_on_params(layer));
            for warning in remarks.chain(computed.outcome.warnings.clone()) {
                remark("warning", &format!("{prefix}{warning}"));
            }
        }
        let layer_ids = scene.layers.iter().map(|layer| layer.id.clone()).collect();
        Ok(TiledRun { summary, layer_ids, results, saver })
    }

    /// Reads a first input that is not a scan. A mesh that is also a second input must stay a mesh.
    fn read_as_points(&self, spec: &SourceSpec, is_also_second: bool) -> Result<OpenedSource> {
        let kind = if is_also_second { spec.kind } else { Some(Kind::Points) };
        let loaded = SourceSpec { kind, ..spec.clone() }.read(self.disk)?;
        if loaded.dataset.kind() != Kind::Points {
            return Err(needs_whole_scan(&format!("using {} in two ways", spec.origin.name()), "list it twice"));
        }
        Ok(OpenedSource::whole(loaded))
    }
}

impl ScanSaver {
    fn new(largest: &OpenScan, budget: Budget, output: &Path) -> Self {
        let output = output.to_owned();
        let point_bytes = tiles::bytes_per_point(&largest.pieces);
        let workspace = Workspace::new(budget.bytes, point_bytes, Rc::new(move || spool::beside(&output)));
        Self { workspace, point_bytes }
    }

    fn add(&self, outputs: &mut Outputs, path: &Path, scan: &Scan, writer: &Writer) -> Result<()> {
        if !writer.streams() && scan.count() * self.point_bytes > self.workspace.memory {
            let count = grouped(scan.count());
            return Err(Error::input(format!(
                "{count} points are left, and {}, or raise --memory",
                written_whole(writer)
            )));
        }
        let losses = outputs.add(path, |sink| writer.write_pieces(scan, self.workspace.scratch(), sink))?;
        losses.iter().for_each(|loss| remark("warning", loss));
        Ok(())
    }
}

impl TiledRun {
    pub fn add_layer(&self, outputs: &mut Outputs, id: &str, path: &Path, writer: &Writer) -> Result<()> {
        self.saver.add(outputs, path, &self.results.scans[id], writer)
    }
}

/// Converts a scan piece by piece, if it exceeds the budget. Returns whether it did.
pub fn convert_in_pieces(spec: &SourceSpec, disk: &Disk, budget: Budget, out: &Path, writer: &Writer) -> Result<bool> {
    // Saving holds the points, and COPC also their records.
    let needed = |scan: &OpenScan| scan.pieces.count() as u64 * 2 * tiles::bytes_per_point(&scan.pieces);
    let Some(scan) = OpenScan::of(spec, disk, budget).filter(|scan| needed(scan) > budget.bytes) else {
        return Ok(false);
    };
    if !writer.streams() {
        return if scan.may_fit(budget) { Ok(false) } else { Err(scan.refusal(budget, &written_whole(writer))) };
    }
    remark("note", &format!("{}, so it is taken piece by piece", scan.describe(budget)));
    let saver = ScanSaver::new(&scan, budget, out);
    let source = scan.source_for(writer)?;
    source.warnings.iter().for_each(|warning| remark("warning", warning));
    let mut outputs = Outputs::new(&disk.inputs);
    saver.add(&mut outputs, out, &Scan::new(source.data, &saver.workspace), writer)?;
    outputs.commit().map(|()| true)
}
