//! Tests of what links and bundles carry. Hidden sheets, hidden text, unused files and credentials must stay behind.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::credentials::credential_parameters;
use super::{Delivery, FileRef, FilesByHash, Origin, Place, Scene, SourceSpec, Store, bundle, link};
use super::{LinkCache, SharedScene, adopt_companion, adopt_dropped};
use octant_data::Dataset;
use octant_data::error::Result;
use octant_formats::archive::{self, Archive};
use octant_formats::{self as io, File, Folder, png};

const SECRET: &str = "NOT FOR THE CLIENT";
const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n";

/// Files by their paths. A path that goes up is outside the model's folder.
struct Files(Vec<(&'static str, Vec<u8>)>);

impl Store for Files {
    fn open(&self, file: &FileRef) -> Result<File> {
        let found = self.0.iter().find(|(path, _)| file.place == Place::Path((*path).into()));
        found.map(|(path, bytes)| File::from_bytes(*path, bytes.clone())).ok_or_else(|| file.missing())
    }

    fn is_elsewhere(&self, _: &FileRef, companion: &FileRef) -> bool {
        companion.name.starts_with("../")
    }
}

impl Files {
    /// A scene of the first file, with these further keys in its source.
    fn scene(&self, mut source: Value) -> Scene {
        source["id"] = "a".into();
        source["path"] = self.0[0].0.into();
        Scene::from_json(&json!({ "version": 1, "sources": [source] })).unwrap()
    }

    /// Shares the scene both as a link and as a bundle, checks that the two agree, and returns the scene that is
    /// received.
    fn received(&self, source: Value) -> Result<Scene> {
        let scene = self.scene(source);
        let mut zip = Cursor::new(Vec::new());
        let bundled = bundle::write(&scene, self, &mut zip);
        let linked = scene.portable(self);
        assert_eq!(bundled.is_ok(), linked.is_ok());
        let (SharedScene { scene: linked, manifest }, _) = linked?;
        assert!(manifest.entries.iter().all(|entry| entry.delivery == Delivery::InLink));
        let bundle = File::from_bytes("a.octant", zip.into_inner());
        assert!(!all_text(&bundle).contains(SECRET));
        assert_eq!(bundle::read(&bundle).unwrap().0.to_json(), linked.to_json());
        link::read(&link::fragment(&linked))
    }

    fn names_sent(&self) -> Result<Vec<String>> {
        Ok(self.received(json!({}))?.files().map(|file| file.name.clone()).collect())
    }
}

/// The scene as the page prepares it for a link.
fn shared(scene: &Scene) -> SharedScene {
    LinkCache::default().share(scene, &|_| None)
}

fn inline(name: &str, bytes: &[u8]) -> Value {
    json!({ "name": name, "base64": STANDARD.encode(bytes) })
}

/// A scene of one source, which is this file with these companions.
fn scene_of(mut file: Value, companions: &[Value]) -> Scene {
    file["id"] = "a".into();
    file["companions"] = companions.into();
    Scene::from_json(&json!({ "version": 1, "sources": [file] })).unwrap()
}

/// The content of every inline file.
fn inline_text(scene: &Scene) -> String {
    scene.files().filter_map(|file| file.open(&FilesByHash::new()).ok()).map(|file| all_text(&file)).collect()
}

fn all_text(file: &File) -> String {
    match Archive::open(file) {
        Ok(zip) => zip.names().iter().map(|name| all_text(&Folder::open(&zip, name).unwrap())).collect(),
        Err(_) => String::from_utf8_lossy(&file.bytes().unwrap()).into_owned(),
    }
}

fn zipped(parts: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let files: Vec<File> = parts.iter().map(|(name, bytes)| File::from_bytes(*name, bytes.clone())).collect();
    let mut zip = Cursor::new(Vec::new());
    archive::pack(&files, &mut zip).unwrap();
    zip.into_inner()
}

fn workbook() -> Vec<u8> {
    let sheets = r#"<workbook><sheet name="Prices" state="hidden" r:id="a"/><sheet name="R&amp;D" r:id="b"/>
        <sheet name="Spare" r:id="c"/></workbook>"#;
    let links = ["a", "b", "c"].map(|id| format!(r#"<Relationship Id="{id}" Type="x/worksheet" Target="{id}.xml"/>"#));
    let strings = [SECRET, "x", "y", "built", "a &lt; b"].map(|text| format!("<si><t>{text}</t></si>"));
    let towers = format!(
        r#"<worksheet><cols><col min="3" max="3" hidden="1"/></cols><sheetData>
        <row><c t="s"><v>1</v></c><c t="s"><v>2</v></c><c t="s"><v>3</v></c><c r="D1" t="s"><v>4</v></c></row>
        <row><c><f>'{SECRET}'!A1</f><v>0.1</v></c><c><v>2E-3</v></c><c s="1"><v>45351</v></c><c t="b"><v>1</v></c></row>
        <row hidden="1"><c><v>3</v></c><c><v>4</v></c><c s="1"><v>45352</v></c><c t="e"><v>#REF!</v></c></row>
        </sheetData></worksheet>"#
    );
    let root = r#"<Relationship Type="x/relationships/officeDocument" Target="xl/workbook.xml"/>"#;
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>"#;
    let element = |name: &str, content: &str| format!("<{name}>{content}</{name}>").into_bytes();
    zipped(&[
        ("_rels/.rels", element("Relationships", root)),
        ("xl/workbook.xml", sheets.into()),
        ("xl/_rels/workbook.xml.rels", element("Relationships", &links.concat())),
        ("xl/sharedStrings.xml", element("sst", &strings.concat())),
        ("xl/styles.xml", element("styleSheet", styles)),
        ("xl/a.xml", element("sheetData", r#"<row><c t="s"><v>0</v></c></row>"#)),
        ("xl/b.xml", towers.into()),
        ("xl/c.xml", element("sheetData", "<row><c><v>7</v></c><c><v>8</v></c></row>")),
        ("xl/comments1.xml", SECRET.into()),
        ("docProps/core.xml", SECRET.into()),
    ])
}

/// Returns the first source's table as text, because NaN is not equal to itself.
fn table(scene: &Scene, store: &dyn Store) -> String {
    let Dataset::Table(table) = scene.sources[0].spec.read(store).unwrap().dataset else { panic!("not a table") };
    format!("{table:?}")
}

#[test]
fn a_workbook_travels_as_its_chosen_sheet_and_gives_the_same_table() {
    let in_zip = zipped(&[("data/a.xlsx", workbook()), ("minutes.doc", SECRET.into())]);
    for files in [Files(vec![("a.xlsx", workbook())]), Files(vec![("a.zip", in_zip)])] {
        for source in [json!({}), json!({ "read": { "sheet": "spare" } })] {
            let received = files.received(source.clone()).unwrap();
            assert_eq!(table(&received, &FilesByHash::new()), table(&files.scene(source), &files));
            let sent = all_text(&received.files().next().unwrap().open(&files).unwrap());
            assert!(!sent.contains(SECRET) && !sent.contains("Prices"));
            assert_ne!(sent.contains("Spare"), sent.contains("a &lt; b"));
        }
    }
}

#[test]
fn hidden_cells_travel_only_when_they_are_read() {
    let files = Files(vec![("a.xlsx", workbook())]);
    for is_read in [false, true] {
        let source = json!({ "read": { "hidden_cells": is_read } });
        let received = files.received(source.clone()).unwrap();
        assert_eq!(table(&received, &FilesByHash::new()), table(&files.scene(source), &files));
        let sent = all_text(&received.files().next().unwrap().open(&files).unwrap());
        for hidden in ["built", "2024-02-29", "<v>3</v></c><c r=\"B3\""] {
            assert_eq!(sent.contains(hidden), is_read, "{hidden}");
        }
    }
}

#[test]
fn a_dropped_workbook_keeps_its_sheets_at_hand_and_out_of_the_link() {
    let file = adopt_dropped("a.xlsx".into(), File::from_bytes("a.xlsx", workbook()), &mut FilesByHash::new()).unwrap();
    let mut scene = Scene::default();
    scene.add_source(SourceSpec::of(Origin::File { file, companions: Vec::new() })).unwrap();
    for (sheet, part) in [("", "\"R&D\""), ("Spare", "\"Spare\"")] {
        scene.sources[0].spec.read.insert("sheet".into(), sheet.into());
        let received = link::read(&shared(&scene).link("")).unwrap();
        assert_eq!(table(&received, &FilesByHash::new()), table(&scene, &FilesByHash::new()));
        assert!(!all_text(&received.files().next().unwrap().open(&FilesByHash::new()).unwrap()).contains(SECRET));
        assert_eq!(shared(&scene).manifest.entries[0].part, Some(format!("only the values of sheet {part}")));
    }
    scene.sources[0].spec.read.insert("sheet".into(), "Mistyped".into());
    assert!(scene.to_json()["sources"][0]["sha256"].is_string());
    let withheld = shared(&scene);
    assert_eq!(withheld.scene.to_json(), scene.to_json());
    assert!(withheld.manifest.entries[0].to_string().contains("is left out") && !withheld.manifest.is_self_contained());
}

#[test]
fn only_real_materials_and_textures_go_with_a_model() {
    let image = png::encode(1, 1, &[9, 9, 9]).unwrap();
    let sent = |library: &'static str, content: String| {
        let model = format!("mtllib {library}\n{TRIANGLE}");
        let images = ["wall.png", "../textures/wall.png", "../Pictures/passport.png"].map(|name| (name, image.clone()));
        let files = [("a.obj", model.into()), (library, content.into())].into_iter().chain(images);
        Files(files.collect()).names_sent().unwrap()[1..].join(" ")
    };
    assert_eq!(sent("../notes.txt", SECRET.into()), "");
    assert_eq!(sent("notes.mtl", format!("# {SECRET}\n")), "");
    assert_eq!(sent("a.mtl", format!("newmtl m\nKd 1 0 0\n{SECRET}\nmap_Kd wall.png\n")), "a.mtl wall.png");
    assert_eq!(sent("../shared.mtl", "# Blender\nnewmtl m\nNs 10\nillum 2\n".into()), "../shared.mtl");
    assert_eq!(sent("a.mtl", "newmtl m\nmap_Kd ../textures/wall.png".into()), "a.mtl ../textures/wall.png");
    assert_eq!(sent("a.mtl", "newmtl m\nmap_Kd ../Pictures/passport.png".into()), "a.mtl");
}

#[test]
fn detached_data_goes_only_from_the_models_folder_and_at_the_right_size() {
    let numbers = |count: u8| Vec::from_iter(0..count);
    let files = |name: &'static str, extra: &str, data: Vec<u8>| {
        let header =
            format!("NRRD0004\ntype: uchar\ndimension: 3\nsizes: 3 3 2\nencoding: raw\n{extra}data file: {name}\n");
        Files(vec![("a.nhdr", header.into()), (name, data)])
    };
    assert_eq!(files("a.001", "", numbers(18)).names_sent().unwrap(), ["a.nhdr", "a.001"]);
    assert!(files("a.raw", "byte skip: 4\n", numbers(30)).names_sent().is_ok());
    for (files, cause) in [
        (files("notes.txt", "", SECRET.into()), "not binary data"),
        (files("keys.db", "", numbers(30)), "larger than the data"),
        (files("keys.bin", "byte skip: -1\n", numbers(200)), "larger than the data"),
        (files("../key.raw", "", numbers(18)), "outside the folder"),
    ] {
        assert!(files.names_sent().unwrap_err().message.contains(cause), "{cause}");
    }
    let listed = json!({ "companions": [{ "name": "../key.raw", "path": "../key.raw" }] });
    assert!(files("../key.raw", "", numbers(18)).received(listed).is_ok());
}

#[test]
fn other_companions_must_be_what_their_role_needs() {
    let grid = "ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n5\n";
    let with_prj = |prj: &str| Files(vec![("a.asc", grid.into()), ("a.prj", prj.into())]).names_sent().unwrap().len();
    assert_eq!([with_prj("EPSG:27700"), with_prj("PROJCS[\"a\"]"), with_prj(SECRET)], [2, 2, 1]);
    let map = "image: notes.txt\nresolution: 1\norigin: [0, 0, 0]\nfree_thresh: 0.2\noccupied_thresh: 0.6\n";
    let gltf =
        json!({ "asset": { "version": "2.0" }, "buffers": [{ "uri": "notes.txt", "byteLength": SECRET.len() }] });
    for main in [("a.yaml", map.into()), ("a.gltf", gltf.to_string().into())] {
        let error = Files(vec![main, ("notes.txt", SECRET.into())]).names_sent().unwrap_err();
        assert!(error.message.contains("notes.txt, which is not sent"), "{error}");
    }
    assert!(Files(vec![("id_rsa", SECRET.into())]).names_sent().is_err());
}

#[test]
fn a_dropped_file_that_does_not_fit_its_role_is_never_inline() {
    let adopted = |name: &str, model: &str| {
        let model = File::from_bytes(name, model.into());
        let companions = io::companions(&model).unwrap();
        let notes = File::from_bytes("notes.txt", SECRET.into());
        adopt_companion(&companions[0], notes, &model, &mut FilesByHash::new()).unwrap().map(|file| file.place)
    };
    assert_eq!(adopted("a.obj", &format!("mtllib notes.txt\n{TRIANGLE}")), None);
    let header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 3 3 2\nencoding: raw\ndata file: notes.txt\n";
    assert!(matches!(adopted("a.nhdr", header), Some(Place::Hash(_))));
}

#[test]
fn a_bundle_opens_whole_even_with_files_that_would_not_be_sent() {
    let source = json!({ "id": "a", "path": "a.xlsx", "read": { "sheet": "Spare" } });
    let scene = json!({ "version": 1, "sources": [source] }).to_string();
    let bundle = zipped(&[("scene.json", scene.into()), ("a.xlsx", workbook())]);
    let (scene, by_hash) = bundle::read(&File::from_bytes("a.octant", bundle)).unwrap();
    assert_eq!(scene.files().next().unwrap().open(&by_hash).unwrap().bytes().unwrap(), workbook());
}

#[test]
fn only_the_textures_of_faces_are_sent_but_every_named_file_is_known() {
    let image = png::encode(1, 1, &[9, 9, 9]).unwrap();
    let library = "newmtl m\nmap_Kd wall.png\nmap_Bump -bm 2 n.png\nnewmtl spare\nmap_Kd passport.png\n";
    let model = format!("mtllib a.mtl\nusemtl spare\n{TRIANGLE}");
    let images = ["wall.png", "n.png", "passport.png"].map(|name| (name, image.clone()));
    let files = Files([("a.obj", model.into()), ("a.mtl", library.into())].into_iter().chain(images).collect());
    assert_eq!(files.names_sent().unwrap(), ["a.obj", "a.mtl", "wall.png"]);

    let material = |index: u8| json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": index } } });
    let gltf = json!({
        "asset": { "version": "2.0" }, "meshes": [{ "primitives": [{ "material": 1 }] }],
        "materials": [material(0), material(1)], "textures": [{ "source": 0 }, { "source": 1 }],
        "images": [{ "uri": "passport.png" }, { "uri": "wall.png" }, { "uri": "n.png" }],
    })
    .to_string();
    let mut files = files;
    files.0[0] = ("a.gltf", gltf.clone().into());
    assert_eq!(files.names_sent().unwrap(), ["a.gltf", "wall.png"]);

    for file in [File::from_bytes("a.mtl", library.into()), File::from_bytes("a.gltf", gltf.into())] {
        let named = io::sharing::named_files(&file);
        assert!(["wall.png", "n.png", "passport.png"].iter().all(|name| named.contains(&name.to_string())));
    }
}

#[test]
fn a_portable_scene_has_no_user_name_or_password() {
    for (url, sent) in [
        ("https://bob:p@ss@example.invalid/a.csv?to=a@b", "https://example.invalid/a.csv?to=a@b"),
        ("https://bob:pass@example.invalid", "https://example.invalid"),
        ("https://example.invalid/@2x/a.csv", "https://example.invalid/@2x/a.csv"),
    ] {
        let scene = Scene::from_json(&json!({ "version": 1, "sources": [{ "id": "a", "url": url }] })).unwrap();
        let in_page = shared(&scene);
        let (SharedScene { scene, manifest }, _) = scene.portable(&FilesByHash::new()).unwrap();
        assert_eq!(in_page.scene, scene);
        assert_eq!(scene.to_json()["sources"][0], json!({ "id": "a", "url": sent }));
        assert_eq!(manifest.entries[0].to_string().contains("password are not sent"), url != sent);
    }
}

#[test]
fn a_drawing_travels_without_its_hidden_text_and_gives_the_same_plan() {
    let dxf = "0|SECTION|2|TABLES|0|LAYER|2|Safe|70|1|0|LAYER|2|Off|62|-7|0|ENDSEC|0|SECTION|2|BLOCKS|\
        0|BLOCK|2|Note|0|TEXT|1|@|0|ENDBLK|0|BLOCK|2|Tag|0|TEXT|1|Door|0|ENDBLK|0|ENDSEC|0|SECTION|2|ENTITIES|\
        0|MTEXT|8|Off|3|@|1|@|0|LINE|8|Safe|11|1|0|LINE|21|2|0|TEXT|60|1|1|@|0|INSERT|8|Safe|2|Note|0|ATTRIB|1|@|\
        0|SEQEND|0|INSERT|8|Safe|2|Tag|0|INSERT|2|Tag|0|ATTRIB|70|1|1|@|0|SEQEND|0|ENDSEC|0|EOF|";
    let svg = r##"<svg><style>.off{visibility:hidden}</style><defs><text id="t">@</text></defs>
        <g id="Safe" display="none"><path d="M0 0H1" stroke="red"><title>@</title></path><use href="#t"/></g>
        <image class="off" href="@"/><text y="-90">@<tspan opacity="0">@</tspan></text><g id="Door"><path d="M0 0V2" stroke="red"/></g></svg>"##;
    for (name, text) in [("a.dxf", dxf.replace('|', "\n")), ("a.svg", svg.to_owned())] {
        let bytes = text.replace('@', SECRET).into_bytes();
        let files = Files(vec![(name, bytes.clone())]);
        let plan = |scene: &Scene| scene.sources[0].spec.read(&files).unwrap().dataset;
        let file = adopt_dropped(name.into(), File::from_bytes(name, bytes), &mut FilesByHash::new()).unwrap();
        let mut dropped = Scene::default();
        dropped.add_source(SourceSpec::of(Origin::File { file, companions: Vec::new() })).unwrap();
        let opened = scene_of(inline(name, &files.0[0].1), &[]);
        let in_page = link::read(&shared(&opened).link("")).unwrap();
        let by_command = opened.portable(&files).unwrap().0.scene;
        for received in [files.received(json!({})).unwrap(), dropped, in_page, by_command] {
            let sent = received.to_text();
            assert!(!sent.contains(SECRET) && sent.contains("Door"), "{sent}");
            assert_eq!(plan(&received), plan(&files.scene(json!({}))));
            assert_eq!(
                shared(&received).manifest.entries[0].part.as_deref(),
                Some("with the lines of the hidden layer \"Safe\"")
            );
        }
    }
    let shown = File::from_bytes("a.svg", r#"<svg><path d="M0 0V2" stroke="red"/></svg>"#.into());
    assert!(io::sharing::used_part(&shown, &io::Options::default()).unwrap().is_none());
}

#[test]
fn a_workbook_or_zip_that_is_inline_in_an_opened_scene_is_stripped_for_its_link() {
    let in_zip = zipped(&[("a.xlsx", workbook()), ("minutes.doc", SECRET.into())]);
    let mut cache = LinkCache::default();
    for (name, bytes) in [("a.xlsx", workbook()), ("a.zip", in_zip)] {
        let mut scene = scene_of(inline(name, &bytes), &[]);
        for sheet in ["R&D", "R&D", "Spare"] {
            scene.sources[0].spec.read.insert("sheet".into(), sheet.into());
            let received = link::read(&cache.share(&scene, &|_| None).link("")).unwrap();
            assert!(inline_text(&scene).contains(SECRET) && !inline_text(&received).contains(SECRET));
            assert_eq!(table(&received, &FilesByHash::new()), table(&scene, &FilesByHash::new()));
            assert_eq!(shared(&received).scene, received);
        }
    }
}

#[test]
fn unused_materials_and_textures_stay_behind_on_every_path() {
    let image = png::encode(1, 1, &[9, 9, 9]).unwrap();
    let library = format!("# {SECRET}\nnewmtl {SECRET}\nmap_Kd passport.png\n\nnewmtl M\nKd 1 0 0\nmap_Kd wall.png\n");
    let model = format!("mtllib a.mtl b.mtl\n{TRIANGLE}");
    let files = Files(vec![
        ("a.obj", model.clone().into()),
        ("a.mtl", library.clone().into()),
        ("b.mtl", format!("newmtl {SECRET}\n").into()),
        ("wall.png", image.clone()),
        ("passport.png", image),
    ]);
    let listed: Vec<Value> = files.0.iter().map(|(name, bytes)| inline(name, bytes)).collect();
    let opened = scene_of(listed[0].clone(), &listed[1..]);
    let mesh = |scene: &Scene| scene.sources[0].spec.read(&files).unwrap();
    for received in [files.received(json!({})).unwrap(), shared(&opened).scene] {
        assert_eq!(Vec::from_iter(received.files().map(|file| &file.name)), ["a.obj", "a.mtl", "b.mtl", "wall.png"]);
        assert!(!inline_text(&received).contains(SECRET) && !inline_text(&received).contains("passport"));
        assert_eq!(mesh(&received).dataset, mesh(&opened).dataset);
        assert_eq!(mesh(&received).warnings, mesh(&opened).warnings);
        assert_eq!(link::read(&shared(&received).link("")).unwrap(), received);
    }

    // The page cannot open a large model while it makes a link, so the bundle's reader strips the materials.
    let scene = json!({ "version": 1, "sources": [{ "id": "a", "path": "a.obj" }] }).to_string();
    let large = model + &"v 0 0 0\n".repeat(3000);
    let bundle = zipped(&[("scene.json", scene.into()), ("a.obj", large.into()), ("a.mtl", library.into())]);
    let (unpacked, _) = bundle::read(&File::from_bytes("a.octant", bundle)).unwrap();
    assert_eq!(inline_text(&shared(&unpacked).scene), "newmtl M\nKd 1 0 0\nmap_Kd wall.png\n");

    // An older link holds the whole library beside a large model. Its unused materials go once the model has been read.
    let older = scene_of(json!({ "name": "a.obj", "sha256": "0".repeat(64) }), &listed[1..]);
    let mut cache = LinkCache::default();
    let unread = inline_text(&cache.share(&older, &|_| None).scene);
    assert!(!unread.contains("# NOT") && unread.contains("passport.png") && unread.contains("wall.png"));
    let read = cache.share(&older, &|_| Some(vec!["M".into()])).scene;
    assert_eq!(Vec::from_iter(read.files().map(|file| &file.name)), ["a.obj", "a.mtl", "b.mtl", "wall.png"]);
    assert!(!inline_text(&read).contains(SECRET) && inline_text(&read).contains("Kd 1 0 0"));

    let by_hash = json!({ "name": "a.mtl", "sha256": "0".repeat(64) });
    let with_large_library = scene_of(listed[0].clone(), &[by_hash, listed[3].clone()]);
    assert_eq!(shared(&with_large_library).scene, with_large_library);
}

#[test]
fn a_url_is_listed_as_it_travels_and_its_credentials_are_named() {
    for (query, names) in [
        ("?token=abc&format=csv", "token"),
        ("?X-Amz-Expires=60&X-Amz-Credential=a&X-Amz-Signature=b", "X-Amz-Credential X-Amz-Signature"),
        ("?sv=2024-05-04&sp=r&sig=a%3D", "sig"),
        ("?apiKey=1;AWSAccessKeyId=2#access_token=3", "apiKey AWSAccessKeyId access_token"),
        ("?code=4f9a1c77e02b4d6f8a3c5e71", "code"),
        ("?author=ann&design=2&keyword=tower&key=&file=survey_2024_north_field_v2.csv", ""),
        ("", ""),
    ] {
        let url = format!("https://example.invalid/a.csv{query}");
        assert_eq!(credential_parameters(&url).join(" "), names);
        let manifest = shared(&scene_of(json!({ "url": url }), &[])).manifest;
        assert_eq!(manifest.entries[0].to_string(), format!("a.csv is fetched from {url}"));
        assert_eq!(manifest.credential_warnings().len(), usize::from(!names.is_empty()));
    }
}
