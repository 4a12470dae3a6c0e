//! Tests of reading and writing the mesh formats: PLY, glTF, STL, OFF and OBJ.

use std::io::Cursor;

use base64::Engine;
use glam::{DVec3, dvec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use super::{READERS, WRITERS};
use crate::file::{File, Folder};
use crate::format::ReadContext;
use crate::options::Options;
use octant_data::error::{Error, Result};
use octant_data::{Array, Crs, Dataset, Frame, Lines, Mesh, Points, Unit, Values};

const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
    property uchar diffuse_red\nproperty uchar diffuse_green\nproperty uchar diffuse_blue\nelement face 2\n\
    property list uchar int vertex_index\nproperty short zone\nelement camera 1\nproperty float focal\nend_header\n\
    0 0 0 1 2 3\n1 0 0 4 5 6\n\n1 1 0 7 8 9\n0 1 0.5 1 1 1\n4 0 1 2 3 7\n3 3 2 1 -2\n35\n";
const OBJ: &str = "# A square\nmtllib my room.mtl\nv 0 0 0 1 0 0\nv 1 0 0\nV 1 1 \\\n 0\nv 0 1 0,5 # high\nvt 0 0\nvt 1 1\n\
    vn 0 0 1\ng floor\nusemtl Material #1\nf -4/1/1 -3/1/1 -2/1/1 -1/1/1\ng lamp\nusemtl glow\nf 1/2/1 2/2/1 4/2/1\n";
const OFF: &str = "CNOFF\n# counts\n4 2 0\n0 0 0 0 0 1 255 0 0 255\n1 0 0 0 0 1 0 9 0 255\n1 1 0 0 0 1 0 0 9 255\n\
    0 1 0 0 0 1 0 0 0 255\n4 0 1 2 3 0.5 0.25 1\n3 0 1 2\n";
const STL: &str = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nVERTEX 2 0 0\nvertex 0 3e0 0\nendloop\nendfacet\nendsolid a\n";
const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];

struct Companions;

impl Folder for Companions {
    fn open(&self, name: &str) -> Result<File> {
        let bytes = match name {
            "my room.mtl" => b"newmtl Material #1\nKd 0.5 # grey\nnewmtl Glow\nKe 17 12 4\nmap_Kd a.png\n".to_vec(),
            "my data.bin" => gltf_buffer(),
            _ => return Err(Error::input("no such file")),
        };
        Ok(File::from_bytes(name, bytes))
    }
}

fn read(extension: &str, bytes: impl AsRef<[u8]>) -> Result<(Dataset, String)> {
    let file = &File::from_bytes("test", bytes.as_ref().to_vec());
    let by_content = READERS.iter().find(|reader| (reader.recognises)(file, bytes.as_ref()));
    let reader = by_content.or(READERS.iter().find(|reader| reader.extensions.contains(&extension))).unwrap();
    (reader.companions)(file)?;
    let mut reading = ReadContext { file, folder: &Companions, options: &Options::default(), warnings: Vec::new() };
    Ok(((reader.read)(&mut reading)?, reading.warnings.join("; ")))
}

/// Reads a mesh with no file name, so that the format must be recognised by the content alone.
fn mesh(bytes: impl AsRef<[u8]>) -> (Mesh, String) {
    let (Dataset::Mesh(mesh), warnings) = read("", bytes).unwrap() else { panic!("not a mesh") };
    (mesh, warnings)
}

#[track_caller]
fn assert_refused(extension: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let error = read(extension, bytes).unwrap_err();
    assert!(error.is_bad_input() && error.message.contains(cause), "{error}");
}

fn write(extension: &str, dataset: &Dataset) -> (Vec<u8>, String) {
    let mut sink = Cursor::new(Vec::new());
    let writer = WRITERS.iter().find(|writer| writer.extensions[0] == extension).unwrap();
    let warnings = (writer.write)(dataset, &mut sink).unwrap();
    (sink.into_inner(), warnings.join("; "))
}

fn numbers(arrays: &[Array], name: &str) -> Vec<f64> {
    let values = &arrays.iter().find(|array| array.name == name).unwrap().values;
    (0..values.len()).map(|index| values.number(index)).collect()
}

fn survey(count: u32) -> Mesh {
    let position = (0..count).map(|i| dvec3(512_345.001 + f64::from(i), 5_432_109.123 + f64::from(i % 2), 0.1));
    let mut points = Points::new(position.collect());
    points.attributes = vec![Array::new("normal", 3, Values::F32((0..3 * count).map(|i| i as f32 / 7.0).collect()))];
    Mesh { points, triangles: (2..count).map(|i| [i - 2, i, i - 1]).collect(), ..Mesh::default() }
}

fn big_endian_ply(element: &str, lists: &[&[i32]]) -> Vec<u8> {
    let header = format!(
        "ply\nformat binary_big_endian 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
         element {element} {}\nproperty list ushort int vertex_indices\nend_header\n",
        lists.len()
    );
    let mut bytes = header.into_bytes();
    bytes.extend(CORNERS.as_flattened().iter().flat_map(|number| number.to_be_bytes()));
    for list in lists {
        bytes.extend(
            (list.len() as u16).to_be_bytes().into_iter().chain(list.iter().flat_map(|index| index.to_be_bytes())),
        );
    }
    bytes
}

/// Returns a glTF buffer that holds four corners, one sparse index with its position, and four colours.
fn gltf_buffer() -> Vec<u8> {
    let floats = |numbers: &[f32]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    [floats(CORNERS.as_flattened()), vec![3, 0, 0, 0], floats(&[1.0, 1.0, 5.0]), [255, 0, 55, 9].repeat(4)].concat()
}

fn gltf(uri: Value) -> Value {
    json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "buffers": [{"uri": uri, "byteLength": 80}],
        "nodes": [{"translation": [10, 0, 0], "children": [1, 2]}, {"mesh": 0}, {"mesh": 0, "scale": [-2, 1, 1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}, "mode": 5, "material": 0}]}],
        "materials": [{"name": "lamp", "emissiveFactor": [1, 0.5, 0]}],
        "bufferViews": [{"buffer": 0, "byteLength": 64}, {"buffer": 0, "byteOffset": 64, "byteLength": 16, "byteStride": 4}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4, "sparse": {"count": 1,
             "indices": {"bufferView": 0, "byteOffset": 48, "componentType": 5121}, "values": {"bufferView": 0, "byteOffset": 52}}},
            {"bufferView": 1, "componentType": 5121, "normalized": true, "type": "VEC3", "count": 4},
        ],
    })
}

fn glb(json: &Value) -> Vec<u8> {
    let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let chunks = [chunk(b"JSON", json.to_string().as_bytes()), chunk(b"BIN\0", &gltf_buffer())].concat();
    [&b"glTF\x02\0\0\0"[..], &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat()
}

#[test]
fn text_ply_keeps_the_attributes_of_split_faces() {
    let (mesh, warnings) = mesh(PLY);
    assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3], [3, 2, 1]]);
    assert_eq!(mesh.points.position[3], dvec3(0.0, 1.0, 0.5));
    assert_eq!(numbers(&mesh.points.attributes, "green"), [2.0, 5.0, 8.0, 1.0]);
    assert_eq!(numbers(&mesh.per_triangle, "zone"), [7.0, 7.0, -2.0]);
    assert!(warnings.contains("camera"));
}

#[test]
fn binary_ply_has_mixed_polygons_and_strips() {
    let (polygons, warnings) = mesh(big_endian_ply("face", &[&[0, 1, 2], &[0, 1, 3, 2], &[1], &[3, 2, 1]]));
    assert_eq!(polygons.triangles, [[0, 1, 2], [0, 1, 3], [0, 3, 2], [3, 2, 1]]);
    assert_eq!(polygons.points.position[3], dvec3(1.0, 1.0, 0.0));
    assert!(warnings.contains("fewer than three"));
    let (strips, _) = mesh(big_endian_ply("tristrips", &[&[0, 1, 2, 3, -1, 3, 1, 0]]));
    assert_eq!(strips.triangles, [[0, 1, 2], [1, 3, 2], [3, 1, 0]]);
}

#[test]
fn ply_without_faces_is_its_finite_points() {
    let text = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty int id\nend_header\n\
                1.0 2.0 7\nnan 0.0 8\n3.0 4.0 9\n";
    let (Dataset::Points(points), warnings) = read("", text).unwrap() else { panic!() };
    assert_eq!((points.dropped, points.planar, points.position[1]), (1, true, dvec3(3.0, 4.0, 0.0)));
    assert_eq!(numbers(&points.attributes, "id"), [7.0, 9.0]);
    assert!(warnings.contains("3 of 4 rows"));
    assert_refused("", text.replace("vertex 4", "vertex 1099511627776"), "cut short");
}

#[test]
fn obj_has_materials_colours_and_corner_values() {
    let (mesh, warnings) = mesh(OBJ);
    assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3], [0, 1, 3]]);
    assert_eq!(mesh.points.position[2..], [dvec3(1.0, 1.0, 0.0), dvec3(0.0, 1.0, 0.5)]);
    assert_eq!(numbers(&mesh.points.attributes, "blue"), [0.0, 1.0, 1.0, 1.0]);
    assert_eq!(numbers(&mesh.points.attributes, "normal"), [0.0, 0.0, 1.0].repeat(4));
    assert_eq!(numbers(&mesh.per_triangle, "texcoord")[11..13], [0.0, 1.0]);
    assert_eq!(numbers(&mesh.per_triangle, "material"), [0.0, 0.0, 1.0]);
    assert_eq!((mesh.materials[0].albedo, mesh.materials[1].emission), (DVec3::splat(0.5), dvec3(17.0, 12.0, 4.0)));
    assert!(warnings.contains("textures"));
    assert!(self::mesh(OBJ.replace("my room", "lost")).1.contains("lost.mtl"));
}

#[test]
fn off_has_normals_and_colours() {
    let (mesh, _) = mesh(OFF);
    assert_eq!(mesh.points.attributes[1], Array::new("green", 1, Values::U8(vec![0, 9, 0, 0])));
    assert_eq!(numbers(&mesh.points.attributes, "normal")[..3], [0.0, 0.0, 1.0]);
    assert_eq!(numbers(&mesh.per_triangle, "green")[..2], [0.25, 0.25]);
    assert_eq!(self::mesh("OFF3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2").0.triangles, [[0, 1, 2]]);
}

#[test]
fn line_endings_change_nothing() {
    for text in [PLY, OBJ, OFF, STL] {
        assert_eq!(mesh(text.replace('\n', "\r\n")), mesh(text));
        assert_eq!(mesh(text.replace('\n', "\r")), mesh(text));
    }
}

#[test]
fn binary_stl_may_start_with_solid() {
    let (text, _) = mesh(STL);
    assert_eq!(text.points.position, [DVec3::ZERO, 2.0 * DVec3::X, 3.0 * DVec3::Y]);
    let (mut bytes, warnings) = write("stl", &Dataset::Mesh(text.clone()));
    bytes[..6].copy_from_slice(b"solid ");
    assert_eq!((mesh(&bytes).0, warnings), (text, String::new()));
    assert_refused("stl", &bytes[..120], "cut short");
    assert!(write("stl", &Dataset::Mesh(survey(5))).1.contains("single precision"));
}

#[test]
fn gltf_places_every_copy_wherever_its_buffer_is() {
    let (mesh, _) = mesh(glb(&gltf(Value::Null)));
    assert_eq!(mesh.triangles, [[0, 1, 2], [1, 3, 2], [4, 6, 5], [5, 6, 7]]);
    assert_eq!([mesh.points.position[3], mesh.points.position[7]], [dvec3(11.0, 1.0, 5.0), dvec3(8.0, 1.0, 5.0)]);
    assert!((numbers(&mesh.points.attributes, "blue")[7] - 0.502).abs() < 1e-3);
    assert_eq!(mesh.materials[0].emission, dvec3(1.0, 0.5, 0.0));
    let embedded = format!("data:;base64,{}", base64::engine::general_purpose::STANDARD.encode(gltf_buffer()));
    for uri in [&embedded, "my%20data.bin"] {
        assert_eq!(self::mesh(gltf(json!(uri)).to_string()).0, mesh);
    }
    let mut instanced = gltf(Value::Null);
    instanced["nodes"][1]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    assert_eq!(self::mesh(glb(&instanced)).0.points.position[15], dvec3(12.0, 2.0, 10.0));
}

#[test]
fn gltf_morph_targets_are_added_by_their_weights() {
    let mut json = gltf(Value::Null);
    json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}, {"POSITION": 1}]);
    json["meshes"][0]["weights"] = json!([0.5, 0]);
    let (mesh, warnings) = mesh(glb(&json));
    assert_eq!((mesh.points.position[3], warnings.len()), (dvec3(11.5, 1.5, 7.5), 0));
}

#[test]
fn gltf_nodes_pose_their_meshes() {
    let mut json = gltf(Value::Null);
    json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    json["nodes"][1]["weights"] = json!([0.5]);
    let (morphed, warnings) = mesh(glb(&json));
    assert_eq!([3, 7].map(|vertex| morphed.points.position[vertex]), [dvec3(11.5, 1.5, 7.5), dvec3(8.0, 1.0, 5.0)]);
    assert!(warnings.is_empty());

    // Joint 0 has a weight of 3 and joint 1 a weight of 1. Both were bound at x = 1.
    let inverse_bind = glam::Mat4::from_translation(glam::Vec3::NEG_X).to_cols_array();
    let floats = [&[0.0, 1.0].repeat(4)[..], &[0.75, 0.25].repeat(4), &inverse_bind, &inverse_bind].concat();
    let data = base64::engine::general_purpose::STANDARD.encode(bytemuck::cast_slice::<f32, u8>(&floats));
    let accessor = |start: u8, kind: &str, count: u8| json!({"bufferView": 2, "byteOffset": start, "componentType": 5126, "type": kind, "count": count});
    let mut json = gltf(Value::Null);
    let mut add = |key: &str, entry: Value| json[key].as_array_mut().unwrap().push(entry);
    add("buffers", json!({"uri": format!("data:;base64,{data}")}));
    add("bufferViews", json!({"buffer": 1, "byteLength": 192}));
    for entry in [accessor(0, "VEC2", 4), accessor(32, "VEC2", 4), accessor(64, "MAT4", 2)] {
        add("accessors", entry);
    }
    json["meshes"][0]["primitives"][0]["attributes"] = json!({"POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3});
    json["skins"] = json!([{"joints": [0, 2], "inverseBindMatrices": 4}]);
    json["nodes"][1] = json!({"mesh": 0, "skin": 0, "translation": [99, 99, 99]});
    json["nodes"][2] = json!({"translation": [0, 8, 0]});
    assert_eq!(mesh(glb(&json)).0.points.position[3], dvec3(10.0, 3.0, 5.0));
}

#[test]
fn faults_are_named() {
    let changed = |change: fn(&mut Value)| {
        let mut json = gltf(Value::Null);
        change(&mut json);
        glb(&json)
    };
    assert_refused("", changed(|json| json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"])), "Draco");
    assert_refused(
        "",
        changed(|json| json["extensionsRequired"] = json!(["EXT_meshopt_compression"])),
        "meshopt compression",
    );
    assert_refused("", changed(|json| json["nodes"][1]["children"] = json!([0])), "tree");
    assert_refused("", changed(|json| json["accessors"][0]["count"] = json!(1000)), "accessor 0");
    assert_refused("", PLY.replace("3 3 2 1", "3 3 2 4"), "vertex 4");
    assert_refused("", PLY.replace("1 0 0 4", "1 x 0 4"), "line 17");
    assert_refused("", OBJ.replace("-4/", "-5/"), "line 13");
    assert_refused("", &OFF[..OFF.len() - 8], "cut short");
    assert_refused("", &STL[..STL.len() - 11], "endsolid");
    let binary = big_endian_ply("face", &[&[0, 1, 2], &[0, 1, 3, 2]]);
    (0..binary.len()).for_each(|length| assert_refused("ply", &binary[..length], ""));
}

#[test]
fn meshes_longer_than_a_block_survive() {
    let mut mesh = survey(12_000);
    let plain =
        Dataset::Mesh(Mesh { points: Points { is_y_up_by_convention: true, ..mesh.points.clone() }, ..mesh.clone() });
    assert!(read("", write("obj", &plain).0).unwrap() == (plain, String::new()));
    mesh.points.frame.crs =
        Some(Crs { epsg: Some(32632), wkt: Some("PROJCS[\"Gauß\",\n]".to_owned()), ..Crs::default() });
    mesh.per_triangle = vec![Array::new("pair", 2, Values::I16((0..2 * 11_998).collect()))];
    let full = Dataset::Mesh(mesh);
    assert!(write("obj", &full).1.contains("\"pair\", the coordinate reference system"));
    assert!(read("", write("ply", &full).0).unwrap() == (full, String::new()));
}

#[test]
fn points_and_lines_survive() {
    for extension in ["ply", "obj"] {
        let points = Points { is_y_up_by_convention: extension == "obj", ..survey(5).points };
        let lines = Lines { points: points.clone(), offsets: vec![0, 3, 5], per_line: Vec::new() };
        for dataset in [Dataset::Points(points), Dataset::Lines(lines)] {
            assert_eq!(read("", write(extension, &dataset).0).unwrap(), (dataset.clone(), String::new()));
        }
    }
}

#[test]
fn damaged_files_never_panic() {
    let binary = |extension| write(extension, &Dataset::Mesh(mesh(OBJ).0)).0;
    let lines = Dataset::Lines(Lines { points: survey(5).points, offsets: vec![0, 3, 5], per_line: Vec::new() });
    let files = [
        ("ply", PLY.into()),
        ("ply", binary("ply")),
        ("ply", write("ply", &lines).0),
        ("ply", big_endian_ply("tristrips", &[&[0, 1, 2, 3, -1, 3, 1, 0], &[0, 1, 2]])),
        ("obj", OBJ.into()),
        ("off", OFF.into()),
        ("stl", STL.into()),
        ("stl", binary("stl")),
        ("glb", glb(&gltf(Value::Null))),
    ];
    let byte = prop_oneof![any::<u8>(), proptest::sample::select(&b"0123456789-\n /\\"[..])];
    let cases = (0..files.len(), proptest::collection::vec((any::<usize>(), byte), 0..4), 0..3000usize);
    let config = Config { cases: 4000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&cases, |(file, changes, length)| {
        let (extension, mut bytes) = files[file].clone();
        let size = bytes.len();
        changes.into_iter().for_each(|(at, byte)| bytes[at % size] = byte);
        bytes.truncate(length);
        if let Ok((dataset, _)) = read(extension, bytes) {
            drop([write("ply", &dataset), write("obj", &dataset)]);
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_concave_face_has_its_own_area_in_every_format() {
    let corners = "2 1 0\n1 1 0\n1 2 0\n0 2 0\n0 0 0\n2 0 0\n";
    let rows = |keyword: &str| corners.lines().map(|row| format!("{keyword} {row}\n")).collect::<String>();
    let face = "f 1/1 2/2 3/3 4/4 5/5 6/6\n";
    let files = [
        format!("{}{}{face}", rows("v"), rows("vt")),
        format!("{face}{}{}", rows("v"), rows("vt")),
        format!("OFF\n6 1 0\n{corners}6 0 1 2 3 4 5\n"),
        format!(
            "ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n\
             element face 1\nproperty list uchar int vertex_indices\nend_header\n{corners}6 0 1 2 3 4 5\n"
        ),
        format!("solid\nfacet normal 0 0 1\nouter loop\n{}endloop\nendfacet\nendsolid\n", rows("vertex")),
    ];
    for (number, file) in files.iter().enumerate() {
        let (Dataset::Mesh(mesh), warnings) = read("obj", file).unwrap() else { panic!("not a mesh") };
        assert_eq!((mesh.area(), mesh.triangles.len(), &*warnings), (3.0, 4, ""), "{file}");
        if number < 2 {
            assert_eq!(numbers(&mesh.points.attributes, "uv")[..6], [2.0, 1.0, 1.0, 1.0, 1.0, 2.0]);
        }
    }
}

#[test]
fn ply_keeps_the_whole_frame_and_reads_a_lone_crs() {
    let crs = Crs { epsg: Some(32632), ..Crs::default() };
    let mut surveyed = survey(4);
    surveyed.points.frame = Frame::of_crs(Some(crs.clone()));
    surveyed.points.frame.unit = Unit::named("micron");
    surveyed.points.frame.z_unit = Some(Unit::US_SURVEY_FOOT);
    assert_eq!(mesh(write("ply", &Dataset::Mesh(surveyed.clone())).0).0, surveyed);

    let comment = format!("comment crs {}\nelement vertex", serde_json::to_string(&crs).unwrap());
    assert_eq!(mesh(PLY.replace("element vertex", &comment)).0.points.frame, Frame::of_crs(Some(crs)));
    assert_eq!(mesh(glb(&gltf(Value::Null))).0.points.frame.unit, Some(Unit::METRE));
}
