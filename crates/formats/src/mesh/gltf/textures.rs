//! The base-colour textures of a glTF file's materials.

use std::collections::HashSet;

use glam::{DAffine2, DVec2};
use serde_json::Value;

use super::document::{GltfDocument, as_integer, file_name, list, recognises, unpack};
use super::scene::numbers_or;
use crate::encoding::open_data_uri;
use crate::file::extension;
use crate::mesh::images::{self, ImageLoader};
use crate::{File, Folder, inflate};
use octant_data::error::{Result, refuse};
use octant_data::{Material, Texture, Textures, Wrap};

// OpenGL's numbers for a sampler's settings.
const NEAREST: u64 = 9728;
const CLAMP_TO_EDGE: u64 = 33071;
const MIRRORED_REPEAT: u64 = 33648;
/// Blended materials are drawn opaque, except where they are nearly clear, as around a leaf.
const BLEND_CUTOFF: f64 = 0.1;

/// None for a file that is not glTF.
fn json_of(file: &File) -> Option<Value> {
    let is_named = matches!(extension(&file.name).as_str(), "gltf" | "glb");
    let is_gltf = is_named || file.head(4096).is_ok_and(|head| recognises(file, &head));
    let (json, _) = is_gltf.then(|| unpack(&inflate::gunzip(file).ok()?).ok()).flatten()?;
    Some(json)
}

/// Every image and buffer that is a separate file, used or not.
pub fn named_files(file: &File) -> Vec<String> {
    let Some(json) = json_of(file) else { return Vec::new() };
    let entries = list(&json["images"]).iter().chain(list(&json["buffers"]));
    entries.filter_map(|entry| entry["uri"].as_str()).filter(|uri| !uri.starts_with("data:")).map(file_name).collect()
}

/// The indices of the materials that some primitive has.
fn used_materials(json: &Value) -> HashSet<u64> {
    let primitives = list(&json["meshes"]).iter().flat_map(|mesh| list(&mesh["primitives"]));
    primitives.filter_map(|primitive| as_integer(&primitive["material"])).collect()
}

/// The directory and the name of each base-colour image that is used and is a separate file.
pub fn image_files(file: &File) -> Vec<(String, String)> {
    let Some(json) = json_of(file) else { return Vec::new() };
    let uri = |image: u64| json["images"][image as usize]["uri"].as_str().filter(|uri| !uri.starts_with("data:"));
    colour_images(&json).into_iter().filter_map(uri).map(|uri| (String::new(), file_name(uri))).collect()
}

/// The indices of the images that give some primitive its base colour.
pub fn colour_images(json: &Value) -> HashSet<u64> {
    let used = used_materials(json).into_iter().filter_map(|index| json["materials"].get(index as usize));
    let image = |material| as_integer(&entry(json, "textures", &texture_info(material)["index"])["source"]);
    used.filter_map(image).collect()
}

/// `materials` are the document's materials, in its order.
pub fn read(
    document: &GltfDocument,
    materials: &[Material],
    folder: &dyn Folder,
    warnings: &mut Vec<String>,
) -> Result<Textures> {
    let mut loader = ImageLoader::default();
    let mut of_material = Vec::new();
    let used = used_materials(&document.json);
    for ((json, material), index) in list(&document.json["materials"]).iter().zip(materials).zip(0u64..) {
        let info = if used.contains(&index) { texture_info(json) } else { &Value::Null };
        let texture = entry(&document.json, "textures", &info["index"]);
        let image = if info.is_null() { None } else { load(document, &texture["source"], folder, &mut loader)? };
        let sampler = entry(&document.json, "samplers", &texture["sampler"]);
        let transform = &info["extensions"]["KHR_texture_transform"];
        of_material.push(image.map(|image| Texture {
            image,
            coordinates: match as_integer(&transform["texCoord"]).or(as_integer(&info["texCoord"])) {
                None | Some(0) => "uv".to_owned(),
                Some(set) => format!("TEXCOORD_{set}"),
            },
            // The angle is counter-clockwise as the image is seen, with v running down.
            transform: DAffine2::from_scale_angle_translation(
                DVec2::from(numbers_or(&transform["scale"], [1.0; 2])),
                -transform["rotation"].as_f64().unwrap_or(0.0),
                DVec2::from(numbers_or(&transform["offset"], [0.0; 2])),
            ),
            factor: material.albedo,
            wrap: ["wrapS", "wrapT"].map(|key| wrap(&sampler[key])),
            is_nearest: as_integer(&sampler["magFilter"]) == Some(NEAREST),
            alpha_cutoff: match json["alphaMode"].as_str() {
                Some("MASK") => json["alphaCutoff"].as_f64().unwrap_or(0.5),
                Some("BLEND") => BLEND_CUTOFF,
                _ => 0.0,
            },
        }));
    }
    Ok(loader.finish(of_material, warnings))
}

/// Null if there is no such entry, so that a faulty texture does not prevent reading the geometry.
fn entry<'a>(json: &'a Value, kind: &str, reference: &Value) -> &'a Value {
    as_integer(reference).and_then(|index| json[kind].get(index as usize)).unwrap_or(&Value::Null)
}

fn texture_info(material: &Value) -> &Value {
    match &material["pbrMetallicRoughness"]["baseColorTexture"] {
        Value::Null => &material["extensions"]["KHR_materials_pbrSpecularGlossiness"]["diffuseTexture"],
        info => info,
    }
}

fn load(
    document: &GltfDocument,
    reference: &Value,
    folder: &dyn Folder,
    loader: &mut ImageLoader,
) -> Result<Option<usize>> {
    let image = entry(&document.json, "images", reference);
    let embedded = format!("image {reference}");
    match image["uri"].as_str() {
        Some(uri) if uri.starts_with("data:") => loader.load(&embedded, || open_data_uri(uri)),
        Some(uri) => {
            let name = file_name(uri);
            loader.load(&name, || images::find(folder, "", &name).map(|(_, file)| file))
        }
        // WebP and KTX images are named by extensions, in place of the texture's source.
        None if image.is_null() => loader.load("texture", || refuse!("it names no PNG or JPEG image")),
        None => loader.load(&embedded, || document.view(&image["bufferView"]).map(|(file, _)| file)),
    }
}

fn wrap(mode: &Value) -> Wrap {
    match as_integer(mode) {
        Some(CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}
