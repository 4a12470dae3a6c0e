//! The messages between the page and its worker.
//!
//! A message is `{ id, body, blobs }`, and a portion's bytes are in `portion`. The body is postcard bytes. Both are transferred. The blobs are the files that
//! the body refers to, and are only handles. Each request carries every file, so the worker can be terminated at any
//! time without loss.
//!
//! Postcard needs little code for each type, but it is not self-describing. JSON values need `data::as_json`.

#![allow(clippy::large_enum_variant, reason = "a message is encoded as soon as it is made")]

use std::collections::HashMap;
use std::rc::Rc;

use glam::{DVec3, UVec2};
use js_sys::{Array, Reflect, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Blob;

use crate::ui::browser::{js_error, object, property};
use octant_data::error::{Error, Result};
use octant_data::{Dataset, Kind, bulk};
use octant_engine::analysis::Verdict;
use octant_engine::engine::{DatasetRef, LoadRequest, SourceInfo, VerifyRequest};
use octant_engine::render::Viewpoint;
use octant_engine::resident::{PieceSurvey, Portion, SourceSurvey, SurveyTask};
use octant_engine::scene::{Origin, SourceSpec};
use octant_formats::{Chart, NodeChoice};

/// Files by their SHA-256, unless the message documents another key.
pub type Blobs = HashMap<String, Blob>;

/// A request, with what the worker must know to answer it whether or not it has just been started.
#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub request: WorkerRequest,
    /// The surveys that the pool has made, each with the key of its `LoadRequest`.
    pub surveys: Vec<(u64, SourceSurvey)>,
    /// How many bytes of a scan's decoded points the worker may keep.
    pub room_for_pieces: usize,
}

#[derive(Serialize, Deserialize)]
pub enum WorkerRequest {
    /// Classifies dropped files with these names, and with these hashes where they are known. The key of each file's
    /// blob is its index in the list.
    Classify(Vec<String>, Vec<Option<String>>),
    /// Hashes the message's only blob.
    Hash {
        name: String,
        is_read_whole: bool,
    },
    /// Asks for the number of points in a source, if it is a scan that stays in its file.
    ScanSize(SourceSpec),
    /// Asks for a few points from all over such a scan.
    Glimpse(SourceSpec),
    Survey(LoadRequest, SurveyTask),
    /// Looks for the companions of an open source among dropped files, which are passed as for `Classify`.
    Attach(Origin, Vec<String>),
    Open(LoadRequest),
    Portion(LoadRequest, Portion),
    Shown(LoadRequest),
    /// Asks which nodes of a COPC source a viewpoint needs, within a budget of points.
    NodesInView(SourceSpec, Viewpoint, u64),
    Formats(Kind),
    Verify(VerifyRequest),
    Save(SaveRequest),
    KeepOnly(Vec<SourceSpec>),
}

#[derive(Serialize, Deserialize)]
pub enum SaveRequest {
    Image {
        size: UVec2,
        #[serde(with = "bulk")]
        rgb: Vec<u8>,
    },
    Chart(Chart),
    Bundle {
        scene: String,
    },
    Source {
        spec: SourceSpec,
        file_name: String,
    },
    Layer {
        dataset_ref: DatasetRef,
        file_name: String,
    },
}

#[derive(Serialize, Deserialize)]
pub enum WorkerResponse {
    Classified(DropContents),
    /// `None` if the file could not be read. Classifying it then says why.
    Hash(Option<String>),
    ScanSize(Option<usize>),
    Survey(PieceSurvey),
    Attached(Attachment),
    SourceInfo(SourceInfo),
    /// The bytes travel beside the body, which saves copying them twice on each side.
    Portion(#[serde(skip)] Vec<u8>),
    Glimpse(#[serde(with = "bulk")] Vec<DVec3>),
    Shown(Rc<Dataset>),
    Nodes(NodeChoice),
    /// Each format's name and extension.
    Formats(Vec<(String, String)>),
    Verdict(Verdict),
    /// Notes on the data that the format could not hold. The saved file is the message's only blob.
    Saved(Vec<String>),
    Done,
}

/// The scene and the data files that were found in a drop.
#[derive(Default, Serialize, Deserialize)]
pub struct DropContents {
    /// The scene as JSON.
    pub scene: Option<String>,
    pub origins: Vec<Origin>,
    /// The names of files in no known format that came with others.
    pub skipped: Vec<String>,
    /// The names of the pictures that came with a model, but colour none of its faces.
    pub unused: Vec<String>,
    pub errors: Vec<Error>,
}

/// What an open source takes from a drop. Dropped files are given by their paths in the drop.
#[derive(Serialize, Deserialize)]
pub struct Attachment {
    /// The source's files, with the new companions.
    pub origin: Origin,
    pub used: Vec<String>,
    /// The files that the source or its materials name, but that are of no use to it.
    pub unused: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum WorkerEvent {
    Ready,
    /// The fraction of a file that has been read.
    Progress(f64),
    /// The bytes of a URL that have arrived. `total` is 0 if the server does not say.
    Downloading {
        bytes: f64,
        total: f64,
    },
    Finished(Result<WorkerResponse>),
}

/// Returns a message, and the list of buffers to transfer with it.
pub fn encode(id: u32, body: &impl Serialize, blobs: &Blobs) -> Result<(JsValue, Array)> {
    let body = Uint8Array::from(&postcard::to_allocvec(body).map_err(Error::other)?[..]);
    let blobs: Array = blobs.iter().map(|(key, blob)| Array::of2(&key.into(), blob)).collect();
    let transfer = Array::of1(&body.buffer());
    Ok((object(&[("id", id.into()), ("body", body.into()), ("blobs", blobs.into())]).into(), transfer))
}

pub fn decode<T: DeserializeOwned>(message: &JsValue) -> (u32, Result<T>, Blobs) {
    let body = postcard::from_bytes(&bytes_in(message, "body")).map_err(Error::other);
    let pairs = Array::from(&property(message, "blobs")).to_vec().into_iter().map(JsCast::unchecked_into::<Array>);
    let blobs = pairs.filter_map(|pair| Some((pair.get(0).as_string()?, pair.get(1).dyn_into().ok()?))).collect();
    (property(message, "id").as_f64().unwrap_or(0.0) as u32, body, blobs)
}

/// Like `encode`, for an event of the worker.
pub fn encode_event(id: u32, event: &WorkerEvent, blobs: &Blobs) -> Result<(JsValue, Array)> {
    let (message, transfer) = encode(id, event, blobs)?;
    if let WorkerEvent::Finished(Ok(WorkerResponse::Portion(bytes))) = event {
        let bytes = Uint8Array::from(&bytes[..]);
        transfer.push(&bytes.buffer());
        Reflect::set(&message, &"portion".into(), &bytes).map_err(js_error)?;
    }
    Ok((message, transfer))
}

pub fn decode_event(message: &JsValue) -> (u32, Result<WorkerEvent>, Blobs) {
    let (id, mut event, blobs) = decode(message);
    if let Ok(WorkerEvent::Finished(Ok(WorkerResponse::Portion(bytes)))) = &mut event {
        *bytes = bytes_in(message, "portion");
    }
    (id, event, blobs)
}

fn bytes_in(message: &JsValue, name: &str) -> Vec<u8> {
    property(message, name).dyn_into::<Uint8Array>().map(|bytes| bytes.to_vec()).unwrap_or_default()
}
