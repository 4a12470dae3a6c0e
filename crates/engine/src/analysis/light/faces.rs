//! Chooses the triangles of a mesh that are sampled, and finds their borders and the side that they face.

use std::collections::{HashMap, HashSet};

use foldhash::fast::FixedState;
use glam::DVec3;

use crate::analysis::mesh::orientation;
use octant_data::{Across, HalfEdges, Mesh};

/// Two triangles are coplanar if the cosine between their normals exceeds this.
const COPLANAR: f64 = 0.9999;

/// The triangles to sample. Triangles with no area are left out, and coincident triangles count once.
pub struct Faces<'a> {
    pub mesh: &'a Mesh,
    pub numbers: Vec<usize>,
    /// The adjacency among the chosen triangles, under their numbers in the mesh.
    edges: HalfEdges,
    /// Whether each triangle faces against its neighbours. It is empty if none does.
    flips: Vec<bool>,
    pub area: f64,
}

impl<'a> Faces<'a> {
    pub fn of(mesh: &'a Mesh) -> Self {
        Self::among(mesh, (0..mesh.triangles.len()).collect())
    }

    /// Takes only the triangles with these numbers.
    pub fn among(mesh: &'a Mesh, mut numbers: Vec<usize>) -> Self {
        let all = HalfEdges::new(mesh.points.position.clone(), &mesh.triangles);
        numbers.retain(|number| all.normal(*number).length_squared() > 0.0);
        drop_repeats(&all, &mut numbers);
        let chosen = (numbers.len() < mesh.triangles.len()).then(|| {
            let mut triangles = vec![[0; 3]; mesh.triangles.len()];
            numbers.iter().for_each(|number| triangles[*number] = all.triangles[*number]);
            HalfEdges::of_welded(all.positions.clone(), triangles)
        });
        let edges = chosen.as_ref().unwrap_or(&all);
        let is_mixed = (0..edges.across.len()).any(|edge| runs_with_its_twin(edges, edge));
        let flips = if is_mixed { orientation::flips(&all) } else { Vec::new() };
        let area = numbers.iter().map(|number| all.normal(*number).length() / 2.0).sum();
        Self { mesh, numbers, edges: chosen.unwrap_or(all), flips, area }
    }

    pub fn corners(&self, number: usize) -> [DVec3; 3] {
        self.edges.corners(number)
    }

    pub fn normal_and_area(&self, number: usize) -> (DVec3, f64) {
        let (normal, area) = (self.edges.normal(number) / 2.0).normalize_and_length();
        (if self.flips.get(number) == Some(&true) { -normal } else { normal }, area)
    }

    /// The ends of the triangle's edges that no other triangle shares.
    pub fn borders(&self, number: usize) -> impl Iterator<Item = [DVec3; 2]> {
        let alone = (3 * number..3 * number + 3).filter(|edge| self.edges.across[*edge] == Across::Nothing);
        alone.map(|edge| self.edges.ends(edge as u32).map(|end| self.edges.positions[end as usize]))
    }
}

fn runs_with_its_twin(mesh: &HalfEdges, edge: usize) -> bool {
    let starts = mesh.triangles.as_flattened();
    matches!(mesh.across[edge], Across::Twin(twin) if starts[twin as usize] == starts[edge])
}

/// Drops each triangle that repeats an earlier triangle. A quadrilateral that is given twice may also be split along
/// both diagonals, and coplanar triangles then run along its edges in the same direction.
fn drop_repeats(mesh: &HalfEdges, numbers: &mut Vec<usize>) {
    let mut met = HashSet::with_hasher(FixedState::default());
    let mut normals_at_edges: HashMap<[u32; 2], DVec3, _> = HashMap::with_hasher(FixedState::default());
    numbers.retain(|&number| {
        let is_sound = |edge: usize| mesh.across[edge] != Across::Unclear && !runs_with_its_twin(mesh, edge);
        if (3 * number..3 * number + 3).all(is_sound) {
            return true;
        }
        let [a, b, c] = mesh.triangles[number];
        if !met.insert([a, b, c].min([b, c, a]).min([c, a, b])) {
            return false;
        }
        let normal = mesh.normal(number).normalize();
        let edges = [[a, b], [b, c], [c, a]];
        let is_covered = |edge: &&[u32; 2]| normals_at_edges.get(*edge).is_some_and(|own| normal.dot(*own) > COPLANAR);
        let is_new = edges.iter().filter(is_covered).count() <= 1;
        if is_new {
            normals_at_edges.extend(edges.map(|edge| (edge, normal)));
        }
        is_new
    });
}
