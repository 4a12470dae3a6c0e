//! The page's side of the protocol. One worker holds the sources, and a pool of others helps with large files.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::future::{LocalBoxFuture, join};
use glam::DVec3;
use web_sys::Blob;

use super::connection::{Connection, version_mismatch};
use super::pool::Pool;
use super::protocol::{Attachment, Blobs, DropContents, Envelope, SaveRequest, WorkerRequest, WorkerResponse};
use crate::ui::notices::Notices;
use octant_data::error::Result;
use octant_data::{Dataset, Kind};
use octant_engine::analysis::Verdict;
use octant_engine::engine::{Backend, LoadRequest, SourceInfo, VerifyRequest};
use octant_engine::render::Viewpoint;
use octant_engine::resident::{PieceSurvey, Portion, SourceSurvey, SurveyTask, pieces_of};
use octant_engine::scene::{FileRef, Origin, Place, SourceSpec, ranges};
use octant_formats::NodeChoice;
use octant_gpu::Job;

/// Every request carries the surveys, so only the latest are kept.
const MAX_SURVEYS: usize = 32;

/// Receives a number that stands for the scan, and some of its points.
type PreviewListener = Box<dyn Fn(u64, Vec<DVec3>)>;

pub struct Client {
    main: Rc<Connection>,
    pool: Rc<Pool>,
    /// Every file that was dropped, by its hash. The files are kept, to be read again after undo or a lost GPU.
    files: RefCell<Blobs>,
    /// The sources that the worker may be holding.
    opened: RefCell<Vec<SourceSpec>>,
    /// The real spec of each source that was read under a provisional one, and that provisional spec.
    renamed: RefCell<Vec<(SourceSpec, SourceSpec)>>,
    /// The surveys that the pool has made, each with the key of its request.
    surveys: RefCell<Vec<(u64, SourceSurvey)>>,
    on_preview: RefCell<Option<PreviewListener>>,
}

/// Unwraps the response to a call, which must be of the variant `$kind`.
macro_rules! answer {
    ($call:expr, $kind:ident) => {
        match $call.await? {
            (WorkerResponse::$kind(response), _) => Ok(response),
            _ => Err(version_mismatch()),
        }
    };
}

/// Sends a request to the main worker, and unwraps the response.
macro_rules! ask {
    ($client:expr, $request:expr, $job:expr, $kind:ident) => {
        answer!($client.call($request, Blobs::new(), $job), $kind)
    };
}

impl Client {
    pub fn new(notices: Notices) -> Rc<Self> {
        Rc::new(Self {
            main: Connection::new(notices),
            pool: Pool::new(notices),
            files: RefCell::default(),
            opened: RefCell::default(),
            renamed: RefCell::default(),
            surveys: RefCell::default(),
            on_preview: RefCell::default(),
        })
    }

    /// Has `listener` called with a sample of each piece of a large scan, as soon as the piece has been read.
    pub fn set_preview_listener(&self, listener: PreviewListener) {
        self.on_preview.replace(Some(listener));
    }

    /// The dropped or restored file with this hash.
    pub fn file(&self, hash: &str) -> Option<Blob> {
        self.files.borrow().get(hash).cloned()
    }

    pub fn add_file(&self, hash: String, blob: Blob) {
        self.files.borrow_mut().insert(hash, blob);
    }

    /// A spec under which a scan can be read before its hash is known. It must not enter a scene.
    pub fn provisional_spec(&self, name: &str, blob: Blob) -> Result<SourceSpec> {
        let key = format!("unhashed {}", self.files.borrow().len());
        self.add_file(key.clone(), blob);
        self.main.start()?;
        self.pool.start()?;
        let file = FileRef { name: name.to_owned(), place: Place::Hash(key) };
        Ok(SourceSpec::of(Origin::File { file, companions: Vec::new() }))
    }

    /// Has the worker hold a source under its provisional spec for as long as the scene uses `real`.
    pub fn rename(&self, provisional: SourceSpec, real: SourceSpec) {
        self.renamed.borrow_mut().push((real, provisional));
    }

    fn envelope(&self, request: WorkerRequest, room_for_pieces: usize) -> Envelope {
        Envelope { request, surveys: self.surveys.borrow().clone(), room_for_pieces }
    }

    /// Sends a request to the main worker, with all known files and the `extra` files.
    async fn call(&self, request: WorkerRequest, extra: Blobs, job: &Job) -> Result<(WorkerResponse, Blobs)> {
        let blobs = self.files.borrow().clone().into_iter().chain(extra).collect();
        self.main.call(self.envelope(request, self.pool.room_for_pieces()), blobs, job).await
    }

    /// Sends a request to the worker of the pool that reads the piece with this row.
    async fn call_pool(&self, row: usize, request: WorkerRequest) -> Result<(WorkerResponse, Blobs)> {
        let blobs = self.files.borrow().clone();
        self.pool.call(row, self.envelope(request, self.pool.room_in_each_reader()), blobs).await
    }

    fn is_pooled(&self, request: &LoadRequest) -> bool {
        let key = request.key();
        self.surveys.borrow().iter().any(|(known, _)| *known == key)
    }

    /// Has the pool survey the source, if it is a large scan among the page's files, or large COPC at a URL.
    async fn survey_in_pool(&self, request: &LoadRequest, job: &Job) -> Result<()> {
        let is_at_hand = request.spec.origin.files().iter().any(|file| match &file.place {
            Place::Url(url) => ranges::may_be_copc(url),
            place => matches!(place, Place::Hash(_)),
        });
        if !is_at_hand || self.is_pooled(request) {
            return Ok(());
        }
        let Some(count) = ask!(self, WorkerRequest::ScanSize(request.spec.clone()), job, ScanSize)? else {
            return Ok(());
        };
        let surveyed = &Cell::new(0);
        let run = |task: SurveyTask| -> LocalBoxFuture<Result<PieceSurvey>> {
            Box::pin(async move {
                let rows = task.rows.clone();
                let call = self.call_pool(rows.start, WorkerRequest::Survey(request.clone(), task));
                let mut piece = answer!(call, Survey)?;
                if let PieceSurvey::First { preview, .. } = &mut piece {
                    self.preview(request, std::mem::take(preview));
                }
                surveyed.update(|done| done + rows.len());
                job.progress("Reading", surveyed.get() as f64 / count as f64)?;
                Ok(piece)
            })
        };
        let glimpse = async {
            // From a URL, each run of points would cost a request of its own.
            if request.spec.origin.files().iter().any(|file| matches!(file.place, Place::Url(_))) {
                return;
            }
            // If this fails, the survey fails too, and says why.
            let positions = async { ask!(self, WorkerRequest::Glimpse(request.spec.clone()), &job.silent(), Glimpse) };
            self.preview(request, positions.await.unwrap_or_default());
        };
        let survey = join(glimpse, SourceSurvey::gather(pieces_of(count), true, &run)).await.1?;
        let mut surveys = self.surveys.borrow_mut();
        surveys.insert(0, (request.key(), survey));
        surveys.truncate(MAX_SURVEYS);
        Ok(())
    }

    fn preview(&self, request: &LoadRequest, positions: Vec<DVec3>) {
        if let (Some(listener), None) = (&*self.on_preview.borrow(), &request.conversion) {
            listener(request.key(), positions);
        }
    }

    /// Cancels the pending requests.
    pub fn interrupt(&self) {
        self.main.interrupt();
        self.pool.interrupt();
    }

    /// Whether the user has yet to drop this file.
    pub fn is_missing(&self, file: &FileRef) -> bool {
        match &file.place {
            Place::Path(_) => true,
            Place::Hash(hash) => !self.files.borrow().contains_key(hash),
            Place::Url(_) | Place::Inline(_) | Place::Workbook(_) => false,
        }
    }

    /// Finds the scene and the data files in a drop, and keeps the files.
    pub async fn classify(&self, files: &[(String, Blob)], job: &Job) -> Result<DropContents> {
        job.progress("Reading", 0.0)?;
        self.main.start()?;
        let hashes = self.pool.hash_large_files(files, job).await?;
        match self.call_with_drop(&|names| WorkerRequest::Classify(names, hashes.clone()), files, job).await? {
            WorkerResponse::Classified(contents) => Ok(contents),
            _ => Err(version_mismatch()),
        }
    }

    /// Finds the companions of an open source in a drop, and keeps those files.
    pub async fn attach(&self, origin: &Origin, files: &[(String, Blob)], job: &Job) -> Result<Attachment> {
        match self.call_with_drop(&|names| WorkerRequest::Attach(origin.clone(), names), files, job).await? {
            WorkerResponse::Attached(attachment) => Ok(attachment),
            _ => Err(version_mismatch()),
        }
    }

    /// Sends the request that `request` makes from the names of the dropped files.
    async fn call_with_drop(
        &self,
        request: &dyn Fn(Vec<String>) -> WorkerRequest,
        files: &[(String, Blob)],
        job: &Job,
    ) -> Result<WorkerResponse> {
        job.progress("Reading", 0.0)?;
        let names = files.iter().map(|(name, _)| name.clone()).collect();
        let numbered = files.iter().enumerate().map(|(number, (_, blob))| (number.to_string(), blob.clone())).collect();
        let (response, blobs) = self.call(request(names), numbered, job).await?;
        self.files.borrow_mut().extend(blobs);
        Ok(response)
    }

    /// Returns the encoded file, and notes on the data that its format could not hold.
    pub async fn save(&self, request: SaveRequest, job: &Job) -> Result<(Blob, Vec<String>)> {
        job.progress("Saving", 0.0)?;
        let (WorkerResponse::Saved(losses), blobs) = self.call(WorkerRequest::Save(request), Blobs::new(), job).await?
        else {
            return Err(version_mismatch());
        };
        Ok((blobs.into_values().next().ok_or_else(version_mismatch)?, losses))
    }

    pub async fn nodes_in_view(&self, spec: SourceSpec, viewpoint: Viewpoint, budget: u64) -> Result<NodeChoice> {
        ask!(self, WorkerRequest::NodesInView(spec, viewpoint, budget), &Job::default(), Nodes)
    }

    /// The name and extension of each format that can hold `kind`. Formats that need no conversion come first.
    pub async fn formats(&self, kind: Kind) -> Result<Vec<(String, String)>> {
        ask!(self, WorkerRequest::Formats(kind), &Job::default(), Formats)
    }
}

impl Backend for Client {
    fn open(&self, request: LoadRequest, job: Job) -> LocalBoxFuture<'_, Result<SourceInfo>> {
        self.opened.borrow_mut().push(request.spec.clone());
        Box::pin(async move {
            self.survey_in_pool(&request, &job).await?;
            ask!(self, WorkerRequest::Open(request), &job, SourceInfo)
        })
    }

    fn portion(&self, request: LoadRequest, portion: Portion) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        // A single row is asked for by picking, and is not worth starting the pool for.
        let rows = portion.rows(request.capacity).filter(|rows| rows.len() > 1 && self.is_pooled(&request));
        let request = WorkerRequest::Portion(request, portion);
        Box::pin(async move {
            match rows {
                Some(rows) => answer!(self.call_pool(rows.start, request), Portion),
                None => ask!(self, request, &Job::default(), Portion),
            }
        })
    }

    fn portions_at_once(&self, request: &LoadRequest) -> usize {
        // With two, the main worker packs one portion while the page uploads another.
        if self.is_pooled(request) { self.pool.size() + 2 } else { 2 }
    }

    fn shown(&self, request: LoadRequest) -> LocalBoxFuture<'_, Result<Rc<Dataset>>> {
        Box::pin(async { ask!(self, WorkerRequest::Shown(request), &Job::default(), Shown) })
    }

    fn verify(&self, request: VerifyRequest) -> LocalBoxFuture<'_, Result<Verdict>> {
        Box::pin(async { ask!(self, WorkerRequest::Verify(request), &Job::default(), Verdict) })
    }

    fn keep_only(&self, mut specs: Vec<SourceSpec>) {
        self.renamed.borrow_mut().retain(|(real, _)| specs.contains(real));
        specs.extend(self.renamed.borrow().iter().map(|(_, provisional)| provisional.clone()));
        if self.opened.borrow().iter().any(|spec| !specs.contains(spec)) {
            self.opened.borrow_mut().retain(|spec| specs.contains(spec));
            if self.main.is_running() {
                self.main.send(&self.envelope(WorkerRequest::KeepOnly(specs), 0), &Blobs::new()).ok();
            }
        }
    }
}
