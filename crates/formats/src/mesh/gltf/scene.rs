//! Walks a glTF scene graph to find the world transform of each mesh instance.

use glam::{DAffine3, DMat4, DQuat, DVec3};
use serde_json::Value;

use super::document::{GltfDocument, list};
use crate::values::{push, tabulate};
use octant_data::error::{At, Result, refuse};

const MAX_PLACEMENTS: usize = 1 << 22;

/// Consecutive copies of a mesh that have the same shape.
pub struct MeshCopies {
    pub mesh: usize,
    /// The node whose skin or morph weights shape these copies, if one does.
    pub posing_node: Option<usize>,
    pub transforms: Vec<DAffine3>,
}

pub struct Placements {
    /// In the order of the meshes.
    pub copies: Vec<MeshCopies>,
    /// The world transform of each node.
    pub of_nodes: Vec<DAffine3>,
}

/// A file with no nodes shows each mesh once.
pub fn placements(document: &GltfDocument) -> Result<Placements> {
    let nodes = list(&document.json["nodes"]);
    let mesh_count = list(&document.json["meshes"]).len();
    let mut of_nodes = vec![DAffine3::IDENTITY; nodes.len()];
    if nodes.is_empty() {
        let once = |mesh| MeshCopies { mesh, posing_node: None, transforms: vec![DAffine3::IDENTITY] };
        return Ok(Placements { copies: (0..mesh_count).map(once).collect(), of_nodes });
    }
    let mut of_meshes: Vec<Vec<MeshCopies>> = tabulate(mesh_count, |_| Vec::new())?;
    let mut total = 0;
    let mut pending: Vec<_> = roots(document)?.into_iter().rev().map(|root| (root, DAffine3::IDENTITY)).collect();
    let mut is_visited = vec![false; nodes.len()];
    while let Some((index, parent)) = pending.pop() {
        if std::mem::replace(&mut is_visited[index], true) {
            refuse!("node {index} is reached twice, but nodes must form a tree");
        }
        let node = &nodes[index];
        let world = parent * transform(node);
        of_nodes[index] = world;
        if !node["mesh"].is_null() {
            let (mesh, _) = document.entry("meshes", &node["mesh"])?;
            let posing_node = (!node["skin"].is_null() || node["weights"].is_array()).then_some(index);
            let runs = &mut of_meshes[mesh];
            let continued = runs.pop_if(|run| run.posing_node == posing_node);
            let mut run = continued.unwrap_or(MeshCopies { mesh, posing_node, transforms: Vec::new() });
            for instance in instances(document, node).at(format_args!("node {index}"))? {
                push(&mut run.transforms, world * instance)?;
                total += 1;
                if total > MAX_PLACEMENTS {
                    refuse!("the scene places more than {MAX_PLACEMENTS} copies of its meshes");
                }
            }
            runs.push(run);
        }
        for child in list(&node["children"]).iter().rev() {
            pending.push((document.entry("nodes", child)?.0, world));
        }
    }
    Ok(Placements { copies: of_meshes.into_iter().flatten().collect(), of_nodes })
}

fn roots(document: &GltfDocument) -> Result<Vec<usize>> {
    let json = &document.json;
    let scene = if json["scene"].is_null() { &json["scenes"][0] } else { document.entry("scenes", &json["scene"])?.1 };
    if !scene.is_null() {
        return list(&scene["nodes"]).iter().map(|node| Ok(document.entry("nodes", node)?.0)).collect();
    }
    let mut is_root = vec![true; list(&json["nodes"]).len()];
    for child in list(&json["nodes"]).iter().flat_map(|node| list(&node["children"])) {
        is_root[document.entry("nodes", child)?.0] = false;
    }
    Ok((0..is_root.len()).filter(|&node| is_root[node]).collect())
}

/// The first `N` numbers of a list, with defaults for any that are missing.
pub fn numbers_or<const N: usize>(value: &Value, defaults: [f64; N]) -> [f64; N] {
    std::array::from_fn(|index| value[index].as_f64().unwrap_or(defaults[index]))
}

fn transform(node: &Value) -> DAffine3 {
    if node["matrix"].is_array() {
        return DAffine3::from_mat4(DMat4::from_cols_array(&numbers_or(
            &node["matrix"],
            DMat4::IDENTITY.to_cols_array(),
        )));
    }
    let rotation = numbers_or(&node["rotation"], DQuat::IDENTITY.to_array());
    compose(numbers_or(&node["scale"], [1.0; 3]), rotation, numbers_or(&node["translation"], [0.0; 3]))
}

fn compose(scale: [f64; 3], rotation: [f64; 4], translation: [f64; 3]) -> DAffine3 {
    let rotation = glam::DVec4::from(rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(DVec3::from(scale), rotation, DVec3::from(translation))
}

fn instances(document: &GltfDocument, node: &Value) -> Result<Vec<DAffine3>> {
    let attributes = &node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
    let values = |name: &str| match &attributes[name] {
        Value::Null => Ok(Vec::new()),
        reference => document.numbers(reference).map(|numbers| numbers.values),
    };
    let scales = values("SCALE")?;
    let rotations = values("ROTATION")?;
    let translations = values("TRANSLATION")?;
    let scales = scales.as_chunks().0;
    let rotations = rotations.as_chunks().0;
    let translations = translations.as_chunks().0;
    tabulate(scales.len().max(rotations.len()).max(translations.len()).max(1), |copy| {
        let rotation = rotations.get(copy).copied().unwrap_or(DQuat::IDENTITY.to_array());
        compose(
            scales.get(copy).copied().unwrap_or([1.0; 3]),
            rotation,
            translations.get(copy).copied().unwrap_or_default(),
        )
    })
}
