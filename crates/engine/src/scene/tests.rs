//! Tests of scenes: round trips through links, files and bundles, error messages, editing and undo.

use std::io::{Cursor, Write};

use base64::Engine;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::analysis;
use crate::examples::{self, GALLERY};
use crate::render::{Camera, Display, ViewOptions};
use octant_data::error::{ErrorKind, Result};
use octant_data::settings::{Declared, Settings, Spec, Type, normalise};
use octant_data::{Frame, Kind, Unit};
use octant_formats::{File, Options};

fn seeded() -> Config {
    Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn any_value(spec: &Spec) -> BoxedStrategy<Value> {
    let number = || prop::num::f64::NORMAL | prop::num::f64::POSITIVE | prop::num::f64::NEGATIVE | prop::num::f64::ZERO;
    match spec.kind {
        Type::Number if spec.dimension.takes_unit() => {
            prop_oneof![number().prop_map(Value::from), (0.0..100.0).prop_map(|feet| format!("{feet}ft").into())]
                .boxed()
        }
        Type::Number => prop_oneof![number(), 0.0..100.0].prop_map(Value::from).boxed(),
        Type::Count => (0..5000_u32).prop_map(Value::from).boxed(),
        Type::Flag => any::<bool>().prop_map(Value::from).boxed(),
        Type::Choice(options) => prop::sample::select(options).prop_map(|(name, _)| name.into()).boxed(),
        Type::Text | Type::VectorArray | Type::Attribute | Type::Column(_) => {
            any::<String>().prop_map(Value::from).boxed()
        }
        Type::Columns(_) => prop::collection::vec(any::<String>(), 2..4).prop_map(Value::from).boxed(),
        Type::Numbers => prop::collection::vec(number(), 0..4).prop_map(Value::from).boxed(),
        Type::Counts => prop::collection::vec(0..5000_u32, 0..4).prop_map(Value::from).boxed(),
        Type::Places(_) => {
            prop::collection::vec(prop::collection::vec(number(), 2..4), 0..3).prop_map(Value::from).boxed()
        }
        Type::Names(_) => prop::collection::vec(any::<String>(), 0..3).prop_map(Value::from).boxed(),
        Type::Records(headings) => {
            let row: Vec<_> = headings.iter().take(4).map(|heading| any_value(&heading.spec())).collect();
            prop::collection::vec(row, 0..3).prop_map(Value::from).boxed()
        }
        Type::Point | Type::Direction => prop::collection::vec(number(), 3).prop_map(Value::from).boxed(),
        Type::Interval => prop::collection::vec(number(), 2).prop_map(Value::from).boxed(),
        Type::Unit => prop::sample::select(&["m", "feet", "2.5 cm"][..]).prop_map(Value::from).boxed(),
        Type::Crs => prop::sample::select(&["27700", "epsg:4326", "None"][..]).prop_map(Value::from).boxed(),
        Type::Colour => "#[0-9a-f]{6}".prop_map(Value::from).boxed(),
    }
}

fn any_settings(specs: Vec<Spec>) -> impl Strategy<Value = Settings> {
    let values: Vec<_> = specs.iter().map(|spec| prop::option::of(any_value(spec))).collect();
    values.prop_map(move |values| {
        let allowed =
            specs.iter().zip(values).filter_map(|(spec, value)| Some((spec.key.to_owned(), spec.check(&value?).ok()?)));
        normalise(&specs, &allowed.collect()).unwrap()
    })
}

fn any_file() -> impl Strategy<Value = FileRef> {
    let place = prop_oneof![
        any::<String>().prop_map(Place::Path),
        any::<String>().prop_map(Place::Url),
        any::<Vec<u8>>().prop_map(|bytes| Place::Inline(bytes.into())),
        any::<String>().prop_map(|text| Place::Inline(text.as_bytes().into())),
        "[0-9a-f]{64}".prop_map(Place::Hash),
    ];
    (any::<String>(), place).prop_map(|(name, place)| FileRef { name, place })
}

fn any_scene() -> impl Strategy<Value = Scene> {
    let origin = prop_oneof![
        prop::sample::select(examples::names().collect::<Vec<_>>()).prop_map(|name| Origin::Example(name.into())),
        (any_file(), prop::collection::vec(any_file(), 0..3))
            .prop_map(|(file, companions)| Origin::File { file, companions }),
    ];
    let source = (
        origin,
        prop::option::of(prop::sample::select(&Kind::ALL[..])),
        any_settings(Options::specs()),
        any_settings(Display::specs()),
    );
    let layer = prop::sample::select(analysis::ALL).prop_flat_map(|analysis| {
        (
            Just(analysis),
            any_settings((analysis.specs)()),
            any_settings(Display::specs()),
            any::<(Option<String>, bool, usize)>(),
        )
    });
    let frame = (any::<Option<String>>(), any_settings(Camera::specs()), any_settings(ViewOptions::specs()));
    (prop::collection::vec(source, 1..4), prop::collection::vec(layer, 0..4), frame).prop_map(
        |(sources, layers, (title, camera, view))| {
            let mut scene = Scene { title, camera, view, ..Scene::default() };
            for (origin, kind, read, display) in sources {
                let id = scene.add_source(SourceSpec { kind, read, ..SourceSpec::of(origin) }).unwrap();
                scene.set(&Section::Display(id), display).unwrap();
            }
            for (analysis, params, display, (name, verify, pick)) in layers {
                let from = scene.ids().nth(pick % scene.ids().count()).unwrap().to_owned();
                let id = scene.add_layer(analysis, &from).unwrap();
                analysis
                    .inputs
                    .iter()
                    .filter(|input| !input.optional || pick % 2 == 0)
                    .for_each(|input| scene.connect(&id, input.name, Some(&from)));
                let layer = scene.layer_mut(&id).unwrap();
                layer.name = name;
                layer.params = params;
                layer.display = display;
                layer.verify = verify;
            }
            scene
        },
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_scene_survives_a_link_and_a_file(scene in any_scene()) {
        prop_assert_eq!(&link::read(&link::to("https://example.org/octant/#old", &scene)).unwrap(), &scene);
        prop_assert_eq!(&Scene::parse(scene.to_text().as_bytes()).unwrap(), &scene);
    }

    #[test]
    fn a_damaged_link_gets_a_message(scene in any_scene(), place in any::<prop::sample::Index>(), cut in any::<bool>()) {
        let mut fragment = link::fragment(&scene).into_bytes();
        let at = place.index(fragment.len() - 1);
        if cut {
            fragment.truncate(at);
        } else {
            fragment[at] = if fragment[at] == b'A' { b'Z' } else { b'A' };
        }
        // A few bits of a deflate stream are padding, so changing them does not damage the link.
        match link::read(&String::from_utf8(fragment).unwrap()) {
            Ok(read) => prop_assert!(!cut && read == scene),
            Err(error) => prop_assert!(error.kind == ErrorKind::Input && error.message.starts_with("the link")),
        }
    }

    #[test]
    fn removing_anything_leaves_a_valid_scene(mut scene in any_scene(), pick in any::<prop::sample::Index>()) {
        let id = scene.ids().nth(pick.index(scene.ids().count())).unwrap().to_owned();
        scene.remove(&id);
        prop_assert!(scene.ids().all(|other| other != id));
        prop_assert_eq!(Scene::from_json(&scene.to_json()).unwrap(), scene);
    }
}

#[test]
fn a_link_that_unpacks_without_end_is_refused() {
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&vec![b' '; 64 << 20]).unwrap();
    let bomb = format!("#v1.{}", base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(packer.finish().unwrap()));
    assert!(link::read(&bomb).unwrap_err().message.contains("too large"));
    assert!(link::read("#v2.abc").unwrap_err().message.contains("newer Octant"));
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let with_layer =
        |layer: Value| json!({ "version": 1, "sources": [{ "id": "wing", "path": "w.nrrd" }], "layers": [layer] });
    let lines = |key: &str, value: Value| {
        with_layer(json!({ "id": "a", "analysis": "streamlines", "inputs": { "field": "wing" }, key: value }))
    };
    let mistakes = [
        (json!({ "version": 1, "layer": [] }), r#"unknown key "layer"; did you mean "layers"?"#),
        (json!({ "version": 2, "novelty": 1 }), "the scene is of version 2, and this Octant reads up to 1; update it"),
        (
            json!({ "version": 1, "sources": [{ "id": "a" }] }),
            "sources[0]: exactly one of example, path, url, text, base64, sha256 is needed",
        ),
        (
            lines("params", json!({ "max_step": 5 })),
            r#"layers[0]: params: unknown key "max_step"; did you mean "max_steps"?"#,
        ),
        (lines("params", json!({ "step": -1 })), "layers[0]: params: step: expected a number above 0, found -1"),
        (
            lines("inputs", json!({ "field": "wnig" })),
            r#"layers[0]: inputs: field: unknown source or earlier layer "wnig"; did you mean "wing"?"#,
        ),
        (lines("inputs", json!({})), r#"layers[0]: inputs: "field" is missing"#),
        (lines("id", json!("wing")), r#"layers[0]: id: "wing" is used twice"#),
        (
            lines("id", json!("../a")),
            r#"layers[0]: id: expected 1 to 64 letters, digits, spaces, - or _, found "../a""#,
        ),
    ];
    for (json, message) in mistakes {
        assert_eq!(Scene::from_json(&json).unwrap_err().message, message);
    }
}

struct Files(Vec<(&'static str, Vec<u8>)>);

impl Store for Files {
    fn open(&self, file: &FileRef) -> Result<File> {
        let found = self.0.iter().find(|(path, _)| file.place == Place::Path((*path).into()));
        found.map(|(path, bytes)| File::from_bytes(*path, bytes.clone())).ok_or_else(|| file.missing())
    }
}

#[test]
fn a_detached_header_and_its_data_travel_in_a_bundle_and_by_hash() {
    let header = "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 3 20 20 20\nencoding: raw\ndata file: raw/f.bin\n";
    let files =
        Files(vec![("in/f.nhdr", header.into()), ("in/raw/f.bin", (0..24_000).map(|i| (i % 251) as u8).collect())]);
    let scene = Scene::from_json(&json!({ "version": 1, "sources": [{ "id": "f", "path": "in/f.nhdr" }] })).unwrap();
    let original = scene.sources[0].spec.read(&files).unwrap().dataset;

    let (SharedScene { scene: portable, .. }, by_hash) = scene.portable(&files).unwrap();
    assert!(matches!(
        portable.files().map(|file| &file.place).collect::<Vec<_>>()[..],
        [Place::Inline(_), Place::Hash(_)]
    ));
    assert_eq!(portable.sources[0].spec.read(&by_hash).unwrap().dataset, original);

    let mut zip = Cursor::new(Vec::new());
    bundle::write(&scene, &files, &mut zip).unwrap();
    let (unpacked, by_hash) = bundle::read(&File::from_bytes("b.octant", zip.into_inner())).unwrap();
    assert_eq!(unpacked, portable);
    assert_eq!(unpacked.sources[0].spec.read(&by_hash).unwrap().dataset, original);
}

#[test]
fn a_drag_undoes_as_one_step_and_the_camera_stays() {
    let mut scene = Scene::parse(GALLERY[0].scene.as_bytes()).unwrap();
    let mut history = History::default();
    let section = Section::Params(scene.layers[0].id.clone());
    for (count, is_dragged) in [(10, false), (11, true), (12, true), (13, true)] {
        history.record(&scene, is_dragged);
        scene.set(&section, [("count".into(), count.into())]).unwrap();
    }
    scene.set(&Section::Camera, [("azimuth".into(), 77.into())]).unwrap();
    let undone = history.undo(&scene).unwrap();
    assert_eq!((&undone.layers[0].params["count"], &undone.camera), (&json!(10), &scene.camera));
    assert_eq!(history.redo(&undone), Some(scene));
    assert!(history.can_undo() && !history.can_redo());
}

#[test]
fn the_gallery_opens_unasked_and_heavy_work_does_not() {
    for example in GALLERY {
        let mut scene = Scene::parse(example.scene.as_bytes()).unwrap();
        assert!(!scene.cautions().is_heavy && scene.cautions().urls.is_empty(), "{}", example.name);
        let Some(lines) = scene.layers.iter().rfind(|layer| layer.analysis.name == "streamlines") else { continue };
        let section = Section::Params(lines.id.clone());
        scene.set(&section, [("count".into(), 65_536.into()), ("max_steps".into(), 65_536.into())]).unwrap();
        assert!(scene.cautions().is_heavy);
    }
}

#[test]
fn sensors_without_a_unit_follow_an_images_pixel_size_whatever_the_size_of_their_file() {
    let source = |id: &str| json!({ "id": id, "name": id, "sha256": "0".repeat(64) });
    let layer = |id: &str, sensors: &str| {
        let coverage = analysis::named("coverage").unwrap();
        let inputs = json!({ (coverage.inputs[0].name): "image", (coverage.inputs[1].name): sensors });
        json!({ "id": id, "analysis": "coverage", "inputs": inputs, "params": { "range": 50 } })
    };
    let sources = ["image", "bare", "feet", "unused"].map(source);
    let layers = [layer("a", "bare"), layer("b", "bare"), layer("c", "feet")];
    let mut scene = Scene::from_json(&json!({ "version": 1, "sources": sources, "layers": layers })).unwrap();
    for (pixel_size, range) in [(Some(0.2), 10.0), (Some(1.0), 10.0), (Some(0.5), 10.0), (None, 20.0)] {
        let given = |scene: &Scene, id: &str| Unit::parse(&scene.source(id)?.spec.options().ok()?.unit?);
        let before = scene.clone();
        let frames = |id: &str| Some(Frame::in_unit(given(&before, id).or((id == "feet").then_some(Unit::FOOT))));
        scene
            .set_and_rescale(&Section::Read("image".into()), vec![("pixel_size", pixel_size.into())], &frames)
            .unwrap();
        assert_eq!(given(&scene, "bare").map(Unit::metres), pixel_size);
        assert_eq!([given(&scene, "feet"), given(&scene, "unused")], [None, None]);
        assert_eq!(scene.layers[0].params["range"].as_f64(), Some(range));
    }
}
