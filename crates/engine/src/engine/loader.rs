//! The long CPU work behind a session: reading files, packing them for the GPU, and Verify.
//!
//! The command does this work on its own thread. The page sends it to a worker, so that the page never holds a whole
//! dataset.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use futures::future::{LocalBoxFuture, lazy};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::facts::{automatic_options, facts, level_of_detail};
use crate::analysis::{self, Fact, Verdict, VerifyInput};
use crate::render::Viewpoint;
use crate::resident::{Feed, KeptPieces, Outline, Packer, PieceSurvey, Portion, ScanAids, SourceSurvey, SurveyTask};
use crate::scene::{OpenedSource, SourceSpec, Store};
use octant_data::error::{At, Result};
use octant_data::settings::Settings;
use octant_data::{Conversion, Dataset, TrueShape};
use octant_formats::{Amendment, LoadedSource, NodeChoice};
use octant_gpu::Job;

pub trait Backend {
    fn open(&self, request: LoadRequest, job: Job) -> LocalBoxFuture<'_, Result<SourceInfo>>;

    fn portion(&self, request: LoadRequest, portion: Portion) -> LocalBoxFuture<'_, Result<Vec<u8>>>;

    /// How many portions of this source it pays to ask for at one time.
    fn portions_at_once(&self, _request: &LoadRequest) -> usize {
        1
    }

    /// Returns the source as it is drawn, in full precision.
    fn shown(&self, request: LoadRequest) -> LocalBoxFuture<'_, Result<Rc<Dataset>>>;

    fn verify(&self, request: VerifyRequest) -> LocalBoxFuture<'_, Result<Verdict>>;

    /// Releases every source that is not listed. A released source is read again if it is needed later.
    fn keep_only(&self, source_specs: Vec<SourceSpec>);
}

/// A request for a source, split into parts of at most `capacity` vertices.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LoadRequest {
    pub spec: SourceSpec,
    pub capacity: usize,
    /// Set when a layer or the view needs the source in another frame.
    pub conversion: Option<Conversion>,
}

impl LoadRequest {
    /// A short name for the request, which is the same in the page and in its workers.
    pub fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }
}

#[derive(Serialize, Deserialize)]
pub struct SourceInfo {
    pub outline: Outline,
    pub facts: Vec<Fact>,
    pub warnings: Vec<String>,
    /// The resolved values of the reading options, and the `$` facts that say which options apply.
    #[serde(with = "octant_data::as_json")]
    pub automatic: Settings,
}

#[derive(Serialize, Deserialize)]
pub struct VerifyRequest {
    pub analysis: String,
    pub inputs: Vec<DatasetRef>,
    pub centres: Vec<DVec3>,
    #[serde(with = "octant_data::as_json")]
    pub settings: Settings,
    pub sample: Dataset,
    #[serde(with = "octant_data::as_json")]
    pub evidence: serde_json::Value,
    pub shape: TrueShape,
    /// The factors that bring `inputs` into true shape.
    pub scale: DVec3,
}

/// A source or layer in full precision, in the form that is cheapest to send to the backend.
#[derive(Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "there is one at a time")]
pub enum DatasetRef {
    Whole(Rc<Dataset>),
    Source(LoadRequest, Option<Amendment>),
}

pub(super) struct SourceFeed {
    pub backend: Rc<dyn Backend>,
    pub request: LoadRequest,
}

impl Feed for SourceFeed {
    fn portion(&self, portion: Portion) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        self.backend.portion(self.request.clone(), portion)
    }

    fn portions_at_once(&self) -> usize {
        self.backend.portions_at_once(&self.request)
    }

    fn whole(&self) -> LocalBoxFuture<'_, Result<Rc<Dataset>>> {
        self.backend.shown(self.request.clone())
    }
}

pub struct Loader<S> {
    pub store: S,
    opened: RefCell<HashMap<SourceSpec, OpenedSource>>,
    packers: RefCell<HashMap<LoadRequest, Rc<Packer>>>,
    kept_pieces: RefCell<HashMap<LoadRequest, Rc<KeptPieces>>>,
    /// How many bytes of decoded points may be kept for each scan that stays in its file.
    pub room_for_pieces: Cell<usize>,
    /// The surveys that were made elsewhere, each with the `key` of its request.
    pub surveys: RefCell<Vec<(u64, SourceSurvey)>>,
}

impl<S: Store> Loader<S> {
    pub fn new(store: S) -> Self {
        Self {
            store,
            opened: RefCell::default(),
            packers: RefCell::default(),
            kept_pieces: RefCell::default(),
            room_for_pieces: Cell::new(0),
            surveys: RefCell::default(),
        }
    }

    pub fn hold(&self, spec: &SourceSpec) -> Result<OpenedSource> {
        if let Some(opened) = self.opened.borrow().get(spec) {
            return Ok(opened.clone());
        }
        let opened = if spec.scan.nodes.is_empty() {
            spec.hold(&self.store)?
        } else {
            let mut overview = spec.clone();
            overview.scan.nodes.clear();
            self.hold(&overview)?.refined(&spec.scan.nodes).at(spec.origin.name())?
        };
        self.opened.borrow_mut().insert(spec.clone(), opened.clone());
        Ok(opened)
    }

    /// The nodes of a COPC source that this viewpoint needs, with at most `budget` points beyond the source's own.
    pub fn nodes_in_view(&self, spec: &SourceSpec, viewpoint: &Viewpoint, budget: u64) -> Result<NodeChoice> {
        let Some(nodes) = self.hold(spec)?.scan.and_then(|scan| scan.nodes) else { return Ok(NodeChoice::default()) };
        nodes.choose(&|bounds| viewpoint.finest_pixel_size(bounds), budget).at(spec.origin.name())
    }

    pub fn unpack(&self, dataset_ref: DatasetRef) -> Result<LoadedSource> {
        match dataset_ref {
            DatasetRef::Whole(dataset) => Ok(LoadedSource::Whole(dataset)),
            DatasetRef::Source(request, None) => Ok(self.packer(request)?.source().clone()),
            DatasetRef::Source(request, Some(amendment)) => {
                Ok(LoadedSource::Whole(Rc::new(amendment.apply(self.packer(request)?.source())?)))
            }
        }
    }

    /// The number of points in the source, if it is a scan that stays in its file.
    pub fn scan_size(&self, spec: &SourceSpec) -> Result<Option<usize>> {
        Ok(if let LoadedSource::Points(pieces) = self.hold(spec)?.data { Some(pieces.count()) } else { None })
    }

    /// A few points from all over such a scan, which take far less time to read than one piece of it.
    pub fn glimpse(&self, spec: &SourceSpec) -> Result<Vec<DVec3>> {
        const RUNS: usize = 48;
        const RUN_LENGTH: usize = 400;
        let LoadedSource::Points(pieces) = self.hold(spec)?.data else { return Ok(Vec::new()) };
        let mut positions = Vec::new();
        for rows in pieces.split(pieces.count() / RUNS) {
            let mut points = pieces.piece(rows.start..rows.end.min(rows.start + RUN_LENGTH))?;
            points.hide_withheld();
            positions.append(&mut points.position);
        }
        Ok(positions)
    }

    /// Does one task of the survey of such a scan.
    pub fn survey(&self, request: &LoadRequest, task: SurveyTask) -> Result<PieceSurvey> {
        let stored = self.hold(&request.spec)?.data;
        let scan = request.conversion.as_ref().map_or(Ok(stored.clone()), |conversion| stored.converted(conversion));
        let kept = self.aids(request).kept;
        scan.and_then(|scan| Packer::survey(scan, request.capacity, kept, task)).at(request.spec.origin.name())
    }

    fn aids(&self, request: &LoadRequest) -> ScanAids {
        let key = request.key();
        let survey = self.surveys.borrow().iter().find(|(known, _)| *known == key).map(|(_, survey)| survey.clone());
        let new = || Rc::new(KeptPieces::with_room(self.room_for_pieces.get()));
        ScanAids { survey, kept: self.kept_pieces.borrow_mut().entry(request.clone()).or_insert_with(new).clone() }
    }

    fn packer(&self, request: LoadRequest) -> Result<Rc<Packer>> {
        if let Some(packer) = self.packers.borrow().get(&request) {
            return Ok(packer.clone());
        }
        let name = request.spec.origin.name();
        let aids = self.aids(&request);
        let packer = Rc::new(match &request.conversion {
            Some(conversion) => {
                // Each converted copy is as large as the source, so only the latest is kept.
                self.packers.borrow_mut().retain(|other, _| other.conversion.is_none() || other.spec != request.spec);
                let is_superseded = |other: &LoadRequest| other.conversion.is_some() && *other != request;
                self.kept_pieces.borrow_mut().retain(|other, _| !is_superseded(other));
                let stored = self.packer(LoadRequest { conversion: None, ..request.clone() })?;
                stored.converted(conversion, request.capacity, aids).at(name)?
            }
            None => {
                let opened = self.hold(&request.spec)?;
                let columns = request.spec.options()?.columns;
                let mut packer =
                    Packer::with_aids(&opened.data, request.capacity, columns.as_deref(), aids).at(name)?;
                if opened.unit_doubt.is_some() {
                    packer.outline.presentation.true_shape.frame.unit = None;
                }
                if let Some(stated) = opened.bounds_of_unread_points(&request.spec) {
                    packer.outline.widen_to(stated);
                }
                packer
            }
        });
        self.packers.borrow_mut().insert(request, packer.clone());
        Ok(packer)
    }
}

impl<S: Store> Backend for Loader<S> {
    fn open(&self, request: LoadRequest, _: Job) -> LocalBoxFuture<'_, Result<SourceInfo>> {
        Box::pin(lazy(move |_| {
            let opened = self.hold(&request.spec)?;
            let name = request.spec.origin.name().to_owned();
            let companions = request.spec.origin.companion_names(&self.store);
            let packer = self.packer(request.clone())?;
            let outline = packer.outline.clone();
            let mut warnings = opened.warnings.clone();
            warnings.extend(packer.warnings.iter().map(|warning| format!("{name}: {warning}")));
            let mut facts = facts(&opened.data, &outline.presentation);
            facts.extend(opened.scan.as_ref().and_then(level_of_detail));
            Ok(SourceInfo {
                automatic: automatic_options(&request.spec, &opened, &outline.presentation, &companions),
                outline,
                facts,
                warnings,
            })
        }))
    }

    fn portion(&self, request: LoadRequest, portion: Portion) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(lazy(move |_| self.packer(request.clone())?.pack(portion).at(request.spec.origin.name())))
    }

    fn shown(&self, request: LoadRequest) -> LocalBoxFuture<'_, Result<Rc<Dataset>>> {
        Box::pin(lazy(move |_| self.packer(request)?.source().whole()))
    }

    fn verify(&self, request: VerifyRequest) -> LocalBoxFuture<'_, Result<Verdict>> {
        let VerifyRequest { analysis, inputs, centres, settings, sample, evidence, shape, scale } = request;
        Box::pin(lazy(move |_| {
            let mut inputs =
                inputs.into_iter().map(|dataset_ref| self.unpack(dataset_ref)?.with_withheld_hidden().scaled(scale));
            let input = inputs.next().transpose()?.unwrap_or_else(LoadedSource::empty);
            analysis::verifier(&analysis)?(&VerifyInput {
                input,
                second: inputs.next().transpose()?,
                centres,
                settings,
                sample,
                evidence,
                shape,
            })
        }))
    }

    fn keep_only(&self, source_specs: Vec<SourceSpec>) {
        self.opened.borrow_mut().retain(|spec, _| source_specs.contains(spec));
        self.packers.borrow_mut().retain(|request, _| source_specs.contains(&request.spec));
        self.kept_pieces.borrow_mut().retain(|request, _| source_specs.contains(&request.spec));
    }
}
