//! Reads glTF 2 and GLB, flattened to one mesh in world coordinates.
//!
//! The `gltf` crate holds node transforms in 32-bit floats, which round georeferenced models to decimetres. Its mesh
//! reader takes positions only as floats, so the accessors of quantized meshes would still be decoded here.

mod document;
mod scene;
mod skin;
mod textures;

pub use document::{as_integer, companions, recognises, unpack};
use glam::{DAffine3, DVec3};
use serde_json::Value;
pub use textures::{colour_images, image_files, named_files};

use self::document::{AccessorData, GltfDocument, list};
use self::scene::{MeshCopies, numbers_or};
use super::assemble::{IndexedPolylines, add_fan, add_strip, grey_material, grow, mesh_or_points, pad};
use super::colour::{CHANNELS, srgb_from_linear};
use crate::format::ReadContext;
use crate::text::quoted;
use crate::values::{push, tabulate};
use octant_data::error::{At, Result, refuse};
use octant_data::{Array, Dataset, Frame, Material, Mesh, Unit, Values, grouped};

/// Instancing lets a small file ask for any amount of geometry, so the total of vertices and corners is limited.
const MAX_VERTICES_AND_CORNERS: u64 = 1 << 29;
const MAX_ATTRIBUTES: usize = 64;
/// Parts of the names of extensions that are read, or that leave geometry as it is.
const HARMLESS_EXTENSIONS: [&str; 7] =
    ["material", "texture", "light", "technique", "xmp", "mesh_quantization", "gpu_instancing"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Topology {
    Points,
    Lines,
    Triangles,
}

struct Primitive<'a> {
    mesh: usize,
    json: &'a Value,
    copies: &'a [DAffine3],
    /// The node whose skin or morph weights apply, or null.
    posing_node: &'a Value,
}

#[derive(Default)]
struct GltfModel {
    mesh: Mesh,
    paths: IndexedPolylines,
    material_numbers: Vec<u32>,
    /// The name, width and values of each attribute. The values end with the last primitive that has the attribute.
    attributes: Vec<(String, usize, Vec<f32>)>,
    /// Where each primitive's vertices end, and the colour for vertices that have no colour of their own.
    plain_colours: Vec<(usize, DVec3)>,
}

pub fn read(input: &mut ReadContext) -> Result<Dataset> {
    let document = GltfDocument::open(input.file, input.folder)?;
    let warnings = &mut input.warnings;
    check_features(&document.json, warnings)?;
    let placements = scene::placements(&document)?;
    let mut primitives = Vec::new();
    for &MeshCopies { mesh, posing_node, transforms: ref copies } in &placements.copies {
        let posing_node = posing_node.map_or(&Value::Null, |node| &document.json["nodes"][node]);
        let listed = list(&document.json["meshes"][mesh]["primitives"]);
        let placed = listed.iter().map(|json| Primitive { mesh, json, copies, posing_node });
        primitives.extend(placed.filter(|primitive| !primitive.json["attributes"]["POSITION"].is_null()));
    }
    let Some(shape) = primitives.iter().map(Primitive::shape).max() else { refuse!("its scene holds no geometry") };
    let others = primitives.extract_if(.., |primitive| primitive.shape() != shape).count();
    if others > 0 {
        warnings
            .push(format!("primitives of points or lines beside the rest are left out: {}", grouped(others as u64)));
    }
    check_size(&document, &primitives)?;
    let mut model = GltfModel::default();
    let materials = list(&document.json["materials"]).iter().enumerate();
    model.mesh.materials = materials.map(|(index, json)| material(index, json)).collect();
    model.mesh.textures = textures::read(&document, &model.mesh.materials, input.folder, warnings)?;
    for primitive in &primitives {
        model.add(&document, primitive, &placements.of_nodes).at(format_args!("mesh {}", primitive.mesh))?;
    }
    model.finish(warnings)
}

fn check_features(json: &Value, warnings: &mut Vec<String>) -> Result<()> {
    if json["asset"]["version"].as_str().is_some_and(|version| version.starts_with('1')) || json["meshes"].is_object() {
        refuse!("glTF 1 is not read; convert it to version 2 with gltf-pipeline");
    }
    for name in list(&json["extensionsRequired"]).iter().filter_map(Value::as_str) {
        let compression =
            [("draco", "Draco"), ("meshopt", "meshopt")].into_iter().find(|(part, _)| name.contains(part));
        if let Some((_, compression)) = compression {
            refuse!(
                "{compression} compression ({name}) is not read; export without it, or run \"gltf-transform copy\" on the file"
            );
        }
        if !HARMLESS_EXTENSIONS.iter().any(|part| name.contains(part)) {
            refuse!("it requires the extension {}, which is not read; export it without", quoted(name));
        }
    }
    if list(&json["scenes"]).len() > 1 {
        warnings.push("it has several scenes, of which only the default one is read".to_owned());
    }
    Ok(())
}

fn check_size(document: &GltfDocument, primitives: &[Primitive]) -> Result<()> {
    let mut total = 0u64;
    for Primitive { json, copies, .. } in primitives {
        let vertices = document.count(&json["attributes"]["POSITION"])?;
        let corners = if json["indices"].is_null() { vertices } else { document.count(&json["indices"])? };
        total = total.saturating_add(vertices.saturating_add(corners).max(1).saturating_mul(copies.len() as u64));
    }
    if total > MAX_VERTICES_AND_CORNERS {
        let [total, limit] = [total, MAX_VERTICES_AND_CORNERS].map(grouped);
        refuse!("the scene claims {total} vertices and corners with all its copies; at most {limit} are read");
    }
    Ok(())
}

fn material(index: usize, json: &Value) -> Material {
    let extensions = &json["extensions"];
    let diffuse = numbers_or(&extensions["KHR_materials_pbrSpecularGlossiness"]["diffuseFactor"], [1.0; 3]);
    let strength = extensions["KHR_materials_emissive_strength"]["emissiveStrength"].as_f64().unwrap_or(1.0);
    // The factor of a texture is usually white, and alone would make the whole surface glow.
    let strength = if json["emissiveTexture"].is_null() { strength } else { 0.0 };
    Material {
        name: json["name"].as_str().map_or_else(|| format!("material {index}"), str::to_owned),
        albedo: numbers_or(&json["pbrMetallicRoughness"]["baseColorFactor"], diffuse).into(),
        emission: strength * DVec3::from(numbers_or(&json["emissiveFactor"], [0.0; 3])),
    }
}

impl Primitive<'_> {
    fn mode(&self) -> u64 {
        as_integer(&self.json["mode"]).unwrap_or(4)
    }

    fn shape(&self) -> Topology {
        match self.mode() {
            0 => Topology::Points,
            1..=3 => Topology::Lines,
            _ => Topology::Triangles,
        }
    }

    fn corners(&self, document: &GltfDocument, vertex_count: usize) -> Result<Vec<u32>> {
        if self.json["indices"].is_null() {
            return tabulate(vertex_count, |vertex| vertex as u32);
        }
        let indices = document.numbers(&self.json["indices"])?.values;
        if let Some(index) = indices.iter().find(|index| !(0.0..vertex_count as f64).contains(index)) {
            refuse!("a primitive uses vertex {index}, counted from 0, but has only {}", grouped(vertex_count as u64));
        }
        tabulate(indices.len(), |corner| indices[corner] as u32)
    }

    /// An attribute with the morph targets added, each by the weight that its node or else its mesh gives it.
    fn morphed(&self, document: &GltfDocument, name: &str) -> Result<AccessorData> {
        let mut numbers = document.numbers(&self.json["attributes"][name])?;
        let weights = self.posing_node.get("weights").unwrap_or(&document.json["meshes"][self.mesh]["weights"]);
        let weights = list(weights).iter().map(|it| it.as_f64().unwrap_or(0.0));
        for (target, weight) in list(&self.json["targets"]).iter().zip(weights) {
            if weight == 0.0 || target[name].is_null() {
                continue;
            }
            let steps = document.numbers(&target[name])?;
            let items = numbers.values.chunks_mut(numbers.width).zip(steps.values.chunks(steps.width));
            for (value, step) in items.flat_map(|(values, steps)| values.iter_mut().zip(steps)) {
                *value += weight * step;
            }
        }
        Ok(numbers)
    }

    /// All attributes except the position, under the names that datasets use.
    fn attributes(&self, document: &GltfDocument, vertex_count: usize) -> Result<Vec<(String, AccessorData)>> {
        let mut attributes = Vec::new();
        let names = self.json["attributes"].as_object().into_iter().flat_map(|attributes| attributes.keys());
        for name in names.filter(|name| *name != "POSITION") {
            let numbers = self.morphed(document, name)?;
            if numbers.values.len() != vertex_count * numbers.width {
                refuse!("attribute {} is not as long as POSITION", quoted(name));
            }
            match (name.as_str(), numbers.width) {
                ("COLOR_0", width @ 3..) => {
                    for (channel, name) in CHANNELS.into_iter().enumerate().take(width) {
                        let encode = |linear| if name == "alpha" { linear } else { srgb_from_linear(linear) };
                        let values = tabulate(vertex_count, |vertex| encode(numbers.values[vertex * width + channel]))?;
                        attributes.push((name.to_owned(), AccessorData { values, width: 1 }));
                    }
                }
                ("NORMAL", 3) => attributes.push(("normal".to_owned(), numbers)),
                ("TEXCOORD_0", 2) => attributes.push(("uv".to_owned(), numbers)),
                _ => attributes.push((name.clone(), numbers)),
            }
        }
        Ok(attributes)
    }
}

impl GltfModel {
    /// `of_nodes` holds the world transform of each node.
    fn add(&mut self, document: &GltfDocument, primitive: &Primitive, of_nodes: &[DAffine3]) -> Result<()> {
        let AccessorData { values: mut position, width: 3 } = primitive.morphed(document, "POSITION")? else {
            refuse!("POSITION is not of type VEC3");
        };
        let vertex_count = position.len() / 3;
        let corners = primitive.corners(document, vertex_count)?;
        let mut attributes = primitive.attributes(document, vertex_count)?;
        let mut copies = primitive.copies;
        if !primitive.posing_node["skin"].is_null() && !primitive.json["attributes"]["JOINTS_0"].is_null() {
            let (_, json) = document.entry("skins", &primitive.posing_node["skin"])?;
            let poses = skin::vertex_transforms(document, json, &primitive.json["attributes"], of_nodes, vertex_count)?;
            skin::apply(&poses, &mut position, 3, DAffine3::transform_point3);
            for (name, AccessorData { values, width }) in &mut attributes {
                match (name.as_str(), *width) {
                    ("normal", 3) => skin::apply(&poses, values, 3, |pose, it| pose.matrix3.inverse().transpose() * it),
                    ("TANGENT", 4) => skin::apply(&poses, values, 4, DAffine3::transform_vector3),
                    _ => {}
                }
            }
            copies = &[DAffine3::IDENTITY];
        }
        let position: &[[f64; 3]] = position.as_chunks().0;
        let material = match &primitive.json["material"] {
            Value::Null => list(&document.json["materials"]).len(),
            reference => document.entry("materials", reference)?.0,
        };
        for transform in copies {
            let first = self.mesh.points.position.len();
            let first_triangle = self.mesh.triangles.len();
            grow(&mut self.mesh.points.position, position.len())?;
            self.mesh.points.position.extend(position.iter().map(|&point| transform.transform_point3(point.into())));
            self.connect(primitive.mode(), tabulate(corners.len(), |corner| first as u32 + corners[corner])?)?;
            if transform.matrix3.determinant() < 0.0 {
                self.mesh.triangles[first_triangle..].iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
            attributes.iter().try_for_each(|(name, numbers)| self.add_attribute(name, numbers, first, transform))?;
        }
        let albedo = self.mesh.materials.get(material).map_or(DVec3::ONE, |material| material.albedo);
        push(&mut self.plain_colours, (self.mesh.points.position.len(), albedo))?;
        pad(&mut self.material_numbers, self.mesh.triangles.len(), material as u32)
    }

    fn connect(&mut self, mode: u64, mut corners: Vec<u32>) -> Result<()> {
        let triangles = &mut self.mesh.triangles;
        match mode {
            0 => Ok(()),
            1 => corners.chunks_exact(2).try_for_each(|ends| self.paths.add(ends)),
            2 | 3 => {
                corners.extend(corners.first().copied().filter(|_| mode == 2));
                self.paths.add(&corners)
            }
            4 if !corners.len().is_multiple_of(3) => refuse!("{} corners do not make whole triangles", corners.len()),
            4 => corners.as_chunks().0.iter().try_for_each(|&triangle| push(triangles, triangle)),
            5 => add_strip(triangles, &corners),
            6 => add_fan(triangles, &corners),
            _ => refuse!("primitive mode {mode} is not one of glTF's"),
        }
    }

    fn add_attribute(&mut self, name: &str, numbers: &AccessorData, first: usize, transform: &DAffine3) -> Result<()> {
        let index = self.attributes.iter().position(|(known, ..)| known == name).unwrap_or(self.attributes.len());
        if index == MAX_ATTRIBUTES {
            refuse!("there are more than {MAX_ATTRIBUTES} different attributes");
        } else if index == self.attributes.len() {
            self.attributes.push((name.to_owned(), numbers.width, Vec::new()));
        }
        let (_, width, values) = &mut self.attributes[index];
        if *width != numbers.width {
            refuse!("attribute {} changes its type between primitives", quoted(name));
        }
        pad(values, first * *width, f32::NAN)?;
        grow(values, numbers.values.len())?;
        let turn = match (name, *width) {
            ("normal", 3) => Some(transform.matrix3.inverse().transpose()),
            ("TANGENT", 4) => Some(transform.matrix3),
            _ => None,
        };
        for item in numbers.values.chunks(*width) {
            let turned = turn.map(|turn| (turn * DVec3::from_slice(item)).normalize_or_zero().to_array());
            let turned = turned.as_ref().map_or(&[][..], |turned| turned);
            values.extend(turned.iter().chain(&item[turned.len()..]).map(|&value| value as f32));
        }
        Ok(())
    }

    fn finish(mut self, warnings: &mut Vec<String>) -> Result<Dataset> {
        let mesh = &mut self.mesh;
        for (name, width, mut values) in self.attributes {
            pad(&mut values, mesh.points.position.len() * width, f32::NAN)?;
            if let Some(channel) = CHANNELS.iter().position(|channel| *channel == name) {
                let mut start = 0;
                for &(end, albedo) in &self.plain_colours {
                    let plain = srgb_from_linear(albedo.extend(1.0)[channel]) as f32;
                    values[start..end].iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = plain);
                    start = end;
                }
            }
            mesh.points.attributes.push(Array::new(name, width, Values::F32(values)));
        }
        mesh.points.is_y_up_by_convention = true;
        mesh.points.frame = Frame::in_unit(Some(Unit::METRE));
        if !self.paths.starts.is_empty() {
            return self.paths.into_lines(self.mesh.points, Vec::new(), warnings);
        }
        if !mesh.materials.is_empty() {
            if self.material_numbers.contains(&(mesh.materials.len() as u32)) {
                mesh.materials.push(grey_material("default".to_owned()));
            }
            mesh.per_triangle.push(Array::new("material", 1, Values::U32(self.material_numbers)));
        }
        mesh_or_points(self.mesh, warnings)
    }
}
