//! Poses a skinned glTF mesh by linear blend skinning, as section 3.7.3 of the glTF 2.0 specification defines it.

use glam::{DAffine3, DMat4, DVec3};
use serde_json::Value;

use super::document::{GltfDocument, list};
use crate::values::tabulate;
use octant_data::error::{Result, refuse};

/// The transform of each vertex of a primitive into the world. It replaces the transform of the mesh's node. `of_nodes`
/// holds the world transform of each node.
pub fn vertex_transforms(
    document: &GltfDocument,
    skin: &Value,
    attributes: &Value,
    of_nodes: &[DAffine3],
    vertex_count: usize,
) -> Result<Vec<DAffine3>> {
    let joints = joint_matrices(document, skin, of_nodes)?;
    let mut sums = tabulate(vertex_count, |_| DMat4::ZERO)?;
    for set in 0.. {
        let [indices, weights] = ["JOINTS", "WEIGHTS"].map(|name| &attributes[format!("{name}_{set}")]);
        if indices.is_null() || weights.is_null() {
            break;
        }
        let indices = document.numbers(indices)?;
        let weights = document.numbers(weights)?;
        let influences = indices.values.chunks(indices.width).zip(weights.values.chunks(weights.width));
        for (sum, (indices, weights)) in sums.iter_mut().zip(influences) {
            for (&index, &weight) in indices.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
                let Some(&joint) = joints.get(index as usize) else { refuse!("its skin has no joint {index}") };
                *sum += joint * weight;
            }
        }
    }
    // The last element is the sum of the weights, which quantisation leaves slightly off 1.
    tabulate(vertex_count, |vertex| match sums[vertex].w_axis.w {
        total if total > 0.0 => DAffine3::from_mat4(sums[vertex] / total),
        _ => DAffine3::IDENTITY,
    })
}

fn joint_matrices(document: &GltfDocument, skin: &Value, of_nodes: &[DAffine3]) -> Result<Vec<DMat4>> {
    let inverse_binds = match &skin["inverseBindMatrices"] {
        Value::Null => Vec::new(),
        reference => document.numbers(reference)?.values,
    };
    let mut matrices = Vec::new();
    for (index, node) in list(&skin["joints"]).iter().enumerate() {
        let inverse_bind = inverse_binds.as_chunks().0.get(index).map_or(DMat4::IDENTITY, DMat4::from_cols_array);
        matrices.push(DMat4::from(of_nodes[document.entry("nodes", node)?.0]) * inverse_bind);
    }
    Ok(matrices)
}

/// Replaces the first three numbers of each item by what `map` makes of them under that vertex's transform.
pub fn apply(transforms: &[DAffine3], values: &mut [f64], width: usize, map: fn(&DAffine3, DVec3) -> DVec3) {
    for (item, transform) in values.chunks_mut(width).zip(transforms) {
        map(transform, DVec3::from_slice(item)).write_to_slice(item);
    }
}
