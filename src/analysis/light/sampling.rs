//! A mesh as discs. Each triangle is cut into pieces of equal area; those too small for one share it with their neighbours.

use std::collections::{HashMap, HashSet};
use std::f32::consts::PI;

use glam::{DVec3, Vec3};

use super::model::{Piece, Surfel, colours};
use crate::data::{Bounds, Mesh};
use crate::spatial::Cube;

/// An emitter has at least so many, unless it is one of a great many.
const FEWEST_ON_A_LAMP: f64 = 16.0;
const MOST_LAMPS: usize = 500;

/// The triangles that count: those with an area, and coincident ones once.
pub struct Faces<'a> {
    mesh: &'a Mesh,
    /// Along the Morton curve, so that neighbours follow each other.
    numbers: Vec<usize>,
    /// How many have each edge.
    edges: HashMap<[[u64; 3]; 2], u32>,
    pub area: f64,
}

fn key(corner: DVec3) -> [u64; 3] {
    (corner + 0.0).to_array().map(f64::to_bits)
}

fn edge_key(one: DVec3, other: DVec3) -> [[u64; 3]; 2] {
    [key(one).min(key(other)), key(one).max(key(other))]
}

fn corners(mesh: &Mesh, number: usize) -> [DVec3; 3] {
    mesh.triangles[number].map(|corner| mesh.points.position[corner as usize])
}

fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

impl<'a> Faces<'a> {
    pub fn of(mesh: &'a Mesh, bounds: Bounds) -> Self {
        let (mut met, mut edges, cube) = (HashSet::new(), HashMap::new(), Cube::around(bounds));
        let is_new = |number: &usize| {
            let mut keys = corners(mesh, *number).map(key);
            let least = (0..3).min_by_key(|corner| keys[*corner]).unwrap_or(0);
            keys.rotate_left(least);
            area_vector(corners(mesh, *number)).length() > 0.0 && met.insert(keys)
        };
        let mut numbers: Vec<usize> = (0..mesh.triangles.len()).filter(is_new).collect();
        drop_other_diagonals(mesh, &mut numbers);
        numbers.sort_by_cached_key(|number| cube.cell_at(corners(mesh, *number).iter().sum::<DVec3>() / 3.0, 10).key());
        for [a, b, c] in numbers.iter().map(|number| corners(mesh, *number)) {
            [(a, b), (b, c), (c, a)].into_iter().for_each(|(one, other)| *edges.entry(edge_key(one, other)).or_default() += 1);
        }
        Self { area: numbers.iter().map(|number| area_vector(corners(mesh, *number)).length()).sum(), mesh, numbers, edges }
    }

    /// Each stands for about `each` of area.
    pub fn sample(&self, each: f64) -> Piece {
        let (mesh, mut piece) = (self.mesh, Piece { names: self.mesh.materials.iter().map(|material| material.name.clone()).collect(), ..Piece::default() });
        let (at_corners, of_faces) = (colours(&mesh.points.attributes), colours(&mesh.per_triangle));
        let materials = mesh.per_triangle.iter().find(|array| array.name == "material");
        let material_of = |number: usize| materials.map_or(0, |materials| materials.get(number, 0) as usize);
        let emission = |number: usize| mesh.materials.get(material_of(number)).map_or(Vec3::ZERO, |material| PI * material.emission.as_vec3());
        let has_few_lamps = self.numbers.iter().filter(|number| emission(**number) != Vec3::ZERO).count() <= MOST_LAMPS;
        let mut owed = 0.5;
        for &number in &self.numbers {
            let ([a, b, c], material) = (corners(mesh, number), mesh.materials.get(material_of(number)));
            let (normal, area) = area_vector([a, b, c]).normalize_and_length();
            let is_lamp = has_few_lamps && emission(number) != Vec3::ZERO;
            let (count, each) = if is_lamp || area > 4.0 * each {
                let count = (area / each).round().max(if is_lamp { FEWEST_ON_A_LAMP } else { 0.0 });
                (count, area / count)
            } else {
                owed += area / each;
                (owed.floor(), each)
            };
            owed = owed.fract();
            let borders: Vec<_> = [(a, b), (b, c), (c, a)].into_iter().filter(|(one, other)| count > 0.0 && self.edges[&edge_key(*one, *other)] == 1).collect();
            for weights in cut([a, b, c], count as usize) {
                let position = a + weights.y * (b - a) + weights.z * (c - a);
                let mut cuts = borders.iter().map(|(one, other)| {
                    let outwards = (other - one).cross(normal).normalize();
                    outwards / outwards.dot(one - position)
                }).chain([DVec3::ZERO; 2]).collect::<Vec<_>>();
                cuts.sort_by(|one, other| other.length().total_cmp(&one.length()));
                let blended = at_corners.as_ref().map(|colours| (0..3).map(|corner| colours[mesh.triangles[number][corner] as usize] * weights[corner] as f32).sum());
                let albedo = blended.or(of_faces.as_ref().map(|colours| colours[number])).or(material.map(|material| material.albedo.as_vec3()));
                let material = material.map(|_| material_of(number) as u32);
                piece.surfels.push(Surfel { position, normal: normal.as_vec3(), area: each, albedo, emission: emission(number), material, cuts: Some([cuts[0].as_vec3(), cuts[1].as_vec3()]) });
                piece.origins.push((number as u32, weights.as_vec3()));
            }
        }
        piece
    }
}

/// A quadrilateral that is given twice may be split both ways. Two triangles then leave one edge in the same direction.
fn drop_other_diagonals(mesh: &Mesh, numbers: &mut Vec<usize>) {
    let mut sides: HashMap<[[u64; 3]; 2], DVec3> = HashMap::new();
    numbers.retain(|number| {
        let [a, b, c] = corners(mesh, *number);
        let (normal, edges) = (area_vector([a, b, c]).normalize(), [(a, b), (b, c), (c, a)].map(|(one, other)| [key(one), key(other)]));
        let is_repeat = edges.iter().filter(|edge| sides.get(*edge).is_some_and(|known| known.dot(normal) > 0.9999)).count() > 1;
        sides.extend(edges.into_iter().filter(|_| !is_repeat).map(|edge| (edge, normal)));
        !is_repeat
    });
}

/// The weights of the corners at the centre of each piece. The longest edge is cut, in proportion to the pieces on either side.
fn cut(corners: [DVec3; 3], count: usize) -> Vec<DVec3> {
    let (mut waiting, mut centres) = (vec![(DVec3::AXES, count)], Vec::with_capacity(count));
    let way = |weights: DVec3| weights.y * (corners[1] - corners[0]) + weights.z * (corners[2] - corners[0]);
    while let Some((mut piece, count)) = waiting.pop() {
        if count < 2 {
            centres.extend((count == 1).then(|| piece.iter().sum::<DVec3>() / 3.0));
            continue;
        }
        let longest = DVec3::from([0, 1, 2].map(|edge| way(piece[edge] - piece[(edge + 1) % 3]).length_squared())).max_position();
        piece.rotate_left(longest);
        let middle = piece[0].lerp(piece[1], (count / 2) as f64 / count as f64);
        waiting.extend([([piece[0], middle, piece[2]], count / 2), ([middle, piece[1], piece[2]], count - count / 2)]);
    }
    centres
}
