//! Parses and validates a scene's JSON. Every error names the key at fault.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::document::{Layer, MAX_ID_LENGTH, Scene, Source, VERSION};
use super::files::{FileRef, Origin, Place, SourceSpec};
use crate::analysis::{self, DynAnalysis};
use crate::examples;
use crate::render::{Camera, Display, ViewOptions};
use octant_data::Kind;
use octant_data::error::{At, Error, Result, refuse, unknown};
use octant_data::settings::{Declared, Settings, Spec, normalise};
use octant_formats::Options;

pub(super) const MAX_SCENE_BYTES: u64 = 16 << 20;
/// The keys that say where a file is.
pub(super) const PLACES: [&str; 5] = ["path", "url", "text", "base64", "sha256"];

/// A JSON object whose keys are all known.
struct Object<'a>(&'a Settings);

impl<'a> Object<'a> {
    fn new(value: &'a Value, known: &[&str]) -> Result<Self> {
        let Value::Object(object) = value else { return Err(mistyped("an object", value)) };
        match object.keys().find(|key| !known.contains(&key.as_str())) {
            Some(stray) => Err(unknown("key", stray, known.iter().copied())),
            None => Ok(Self(object)),
        }
    }

    fn get<T>(&self, key: &str, expected: &str, convert: impl Fn(&'a Value) -> Option<T>) -> Result<Option<T>> {
        let value = self.0.get(key).filter(|value| !value.is_null());
        value.map(|value| convert(value).ok_or_else(|| mistyped(expected, value).at(key))).transpose()
    }

    fn text(&self, key: &str) -> Result<Option<&'a str>> {
        self.get(key, "text", Value::as_str)
    }

    fn required_text(&self, key: &str) -> Result<&'a str> {
        self.text(key)?.ok_or_else(|| Error::input(format!("\"{key}\" is missing")))
    }

    /// Returns each item of a list, with its JSON path for error messages.
    fn list(&self, key: &'static str) -> Result<impl Iterator<Item = (&'a Value, String)> + use<'a>> {
        let items = self.get(key, "a list", Value::as_array)?.map_or(&[][..], Vec::as_slice);
        Ok(items.iter().enumerate().map(move |(index, item)| (item, format!("{key}[{index}]"))))
    }

    fn settings(&self, key: &str, specs: &[Spec]) -> Result<Settings> {
        self.get(key, "an object", Value::as_object)?
            .map_or(Ok(Settings::new()), |given| normalise(specs, given).at(key))
    }
}

fn mistyped(expected: &str, found: &Value) -> Error {
    Error::input(format!("expected {expected}, found {}", found.to_string().chars().take(60).collect::<String>()))
}

impl Scene {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let json =
            serde_json::from_slice(bytes).map_err(|cause| Error::input(format!("it is not valid JSON: {cause}")))?;
        Self::from_json(&json)
    }

    pub fn from_json(json: &Value) -> Result<Self> {
        // The version comes first: a newer scene will also have keys that are unknown here.
        match json.get("version").map(Value::as_f64) {
            Some(Some(version)) if version == VERSION as f64 => {}
            Some(Some(version)) if version > VERSION as f64 => {
                refuse!("the scene is of version {version}, and this Octant reads up to {VERSION}; update it")
            }
            _ => refuse!("a scene is an object with \"version\": {VERSION}"),
        }
        let object = Object::new(json, &["$schema", "version", "title", "sources", "layers", "camera", "view"])?;
        let mut scene = Self {
            title: object.text("title")?.map(str::to_owned),
            camera: object.settings("camera", &Camera::specs())?,
            view: object.settings("view", &ViewOptions::specs())?,
            ..Self::default()
        };
        for (json, place) in object.list("sources")? {
            let source = scene.read_source(json).at(place)?;
            scene.sources.push(source);
        }
        for (json, place) in object.list("layers")? {
            let layer = scene.read_layer(json).at(place)?;
            scene.layers.push(layer);
        }
        Ok(scene)
    }

    /// Reads an id. A layer's id becomes a file name, and the dot is reserved for naming a layer's extra outputs.
    fn read_id(&self, object: &Object, also_allowed: &str) -> Result<String> {
        self.check_item_limit()?;
        let id = object.required_text("id")?;
        let is_plain = id.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c) || also_allowed.contains(c));
        if id.is_empty() || id.chars().count() > MAX_ID_LENGTH || !is_plain {
            return Err(mistyped(&format!("1 to {MAX_ID_LENGTH} letters, digits, spaces, - or _"), &id.into()).at("id"));
        }
        if self.ids().any(|other| other == id) {
            refuse!("id: \"{id}\" is used twice");
        }
        Ok(id.to_owned())
    }

    fn read_source(&self, json: &Value) -> Result<Source> {
        let object = Object::new(
            json,
            &[&["id", "example", "name", "companions", "as", "read", "display"][..], &PLACES].concat(),
        )?;
        let id = self.read_id(&object, ".")?;
        let origin = match object.text("example")? {
            Some(_) if PLACES.iter().chain(&["name", "companions"]).any(|key| object.0.contains_key(*key)) => {
                refuse!("a source is an example or a file, not both")
            }
            Some(name) => Origin::Example(examples::check_name(name).at("example")?.to_owned()),
            None => {
                let companion =
                    |(json, place)| read_file(&Object::new(json, &[&["name"][..], &PLACES].concat())?).at(place);
                let companions = object.list("companions")?.map(companion).collect::<Result<_>>()?;
                Origin::File { file: read_file(&object)?, companions }
            }
        };
        let kind = |name| {
            let found = Kind::ALL.into_iter().find(|kind| kind.name() == name);
            found.ok_or_else(|| unknown("kind", name, Kind::ALL.map(Kind::name)).at("as"))
        };
        let spec = SourceSpec {
            kind: object.text("as")?.map(kind).transpose()?,
            read: object.settings("read", &Options::specs())?,
            ..SourceSpec::of(origin)
        };
        Ok(Source { id, spec, display: object.settings("display", &Display::specs())? })
    }

    fn read_layer(&self, json: &Value) -> Result<Layer> {
        let object = Object::new(json, &["id", "name", "analysis", "inputs", "params", "display", "verify", "sender"])?;
        let analysis = analysis::named(object.required_text("analysis")?)?;
        let no_inputs = Value::Object(Settings::new());
        Ok(Layer {
            id: self.read_id(&object, "")?,
            name: object.text("name")?.map(str::to_owned),
            inputs: self.read_inputs(analysis, object.0.get("inputs").unwrap_or(&no_inputs)).at("inputs")?,
            params: object.settings("params", &(analysis.specs)())?,
            sender: object.settings("sender", &(analysis.specs)())?,
            display: object.settings("display", &Display::specs())?,
            verify: object.get("verify", "true or false", Value::as_bool)?.unwrap_or(false),
            analysis,
        })
    }

    fn read_inputs(&self, analysis: &DynAnalysis, json: &Value) -> Result<Vec<(&'static str, String)>> {
        let object = Object::new(json, &analysis.inputs.iter().map(|input| input.name).collect::<Vec<_>>())?;
        let mut inputs = Vec::new();
        let known = self.references();
        for input in analysis.inputs {
            let id = if input.optional { object.text(input.name)? } else { Some(object.required_text(input.name)?) };
            match id {
                Some(id) if known.iter().any(|known| known == id) => inputs.push((input.name, id.to_owned())),
                Some(id) => {
                    return Err(unknown("source or earlier layer", id, known.iter().map(String::as_str)).at(input.name));
                }
                None => {}
            }
        }
        Ok(inputs)
    }
}

fn read_file(object: &Object) -> Result<FileRef> {
    let given: Vec<&str> = PLACES.into_iter().filter(|key| object.0.contains_key(*key)).collect();
    let [key] = given[..] else { refuse!("exactly one of example, {} is needed", PLACES.join(", ")) };
    let text = object.required_text(key)?;
    let place = match key {
        "path" => Place::Path(text.to_owned()),
        "url" => Place::Url(text.to_owned()),
        "text" => Place::Inline(text.as_bytes().into()),
        "base64" => Place::Inline(STANDARD.decode(text).map_err(|cause| Error::input(cause).at(key))?.into()),
        _ if text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
            Place::Hash(text.to_lowercase())
        }
        _ => return Err(mistyped("64 hexadecimal digits", &text.into()).at(key)),
    };
    let file = FileRef::at(place);
    Ok(FileRef { name: object.text("name")?.map_or(file.name, str::to_owned), place: file.place })
}
