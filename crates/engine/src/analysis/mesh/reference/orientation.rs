//! The reference for consistent orientation, by union-find with parities. It shares no code with `mesh/orientation.rs`.

use std::collections::HashMap;

use glam::DVec3;

use super::{Surface, TriangleTree, unit_normal};

/// For each triangle: its parent, and whether it faces the other way than its parent.
struct ParityUnionFind(Vec<(usize, bool)>);

impl ParityUnionFind {
    fn root(&mut self, mut triangle: usize) -> (usize, bool) {
        let mut is_opposed = false;
        while self.0[triangle].0 != triangle {
            let (parent, to_parent) = self.0[triangle];
            let (grandparent, onwards) = self.0[parent];
            self.0[triangle] = (grandparent, to_parent != onwards);
            is_opposed ^= to_parent != onwards;
            triangle = grandparent;
        }
        (triangle, is_opposed)
    }
}

#[derive(Default)]
struct Piece {
    /// The area of the triangles that face as the first triangle does, and the area of the others.
    areas: [f64; 2],
    /// The signed volume if all triangles faced as the first triangle does.
    volume: f64,
    is_open: bool,
    is_one_sided: bool,
    is_mixed: bool,
}

impl Piece {
    /// The index in `areas` of the side that the whole piece should face.
    fn side(&self) -> usize {
        let fraction = |side: usize| self.areas[side] / (self.areas[0] + self.areas[1]);
        let inwards = usize::from(self.volume > 0.0);
        match self.is_open {
            true => usize::from(fraction(1) > 0.501),
            false if fraction(inwards) > 0.75 => inwards,
            false => 1 - inwards,
        }
    }
}

impl Surface {
    /// Flips each triangle that faces against its connected piece.
    pub fn orient(&mut self) {
        let (roots, pieces) = self.pieces();
        for (corners, (root, is_opposed)) in self.triangles.iter_mut().zip(roots) {
            let piece = &pieces[&root];
            if piece.is_mixed && !piece.is_one_sided && piece.side() != usize::from(is_opposed) {
                corners.swap(1, 2);
            }
        }
    }

    /// In a closed mesh, flips each piece that faces against the mesh as a whole, unless it is a cavity. Every place on a
    /// cavity is enclosed by the other pieces.
    pub fn turn_mirrored_pieces(&mut self) {
        let (roots, pieces) = self.pieces();
        let middle = self.bounds.centre();
        let volumes = self.triangles.iter().map(|[a, b, c]| (a - middle).dot((b - a).cross(c - a)));
        let (net, gross) = volumes
            .filter(|volume| volume.is_finite())
            .fold((0.0, 0.0), |(net, gross), volume| (net + volume, gross + volume.abs()));
        let facing = if net < -1e-6 * gross { -1.0 } else { 1.0 };
        let mut suspects: HashMap<usize, Vec<usize>> = HashMap::new();
        for (triangle, (root, _)) in roots.iter().enumerate() {
            if !pieces[root].is_open && facing * pieces[root].volume < 0.0 {
                suspects.entry(*root).or_default().push(triangle);
            }
        }
        if suspects.is_empty() {
            return;
        }
        let tree = TriangleTree::new(&self.triangles);
        let direction = DVec3::new(0.48, 0.6, 0.64);
        let sticks_out = |triangle: usize| {
            let corners = &self.triangles[triangle];
            let centroid = corners.iter().sum::<DVec3>() / 3.0;
            [centroid, corners[0], corners[1], corners[2]].into_iter().any(|place| {
                let height = 20.0 * self.rounding;
                let inset = ((centroid - place) / 2.0).clamp_length_max(20.0 * height);
                let within = place + inset + facing * height * unit_normal(corners);
                let winding: f64 = tree.crossings(within, direction).map(|crossing| crossing.cosine.signum()).sum();
                facing * winding < 0.0
            })
        };
        suspects.retain(|_, triangles| triangles.iter().any(|triangle| sticks_out(*triangle)));
        drop(tree);
        suspects.into_values().flatten().for_each(|triangle| self.triangles[triangle].swap(1, 2));
    }

    /// For each triangle, the first triangle of its piece and whether the two face opposite ways; and the pieces, by their
    /// first triangles.
    fn pieces(&self) -> (Vec<(usize, bool)>, HashMap<usize, Piece>) {
        let key = |corner: DVec3| (corner + 0.0).to_array().map(f64::to_bits);
        let mut users: HashMap<_, Vec<(usize, bool)>> = HashMap::new();
        for (triangle, &[a, b, c]) in self.triangles.iter().enumerate() {
            if a != b && b != c && c != a && (a + b + c).is_finite() {
                for [start, end] in [[a, b], [b, c], [c, a]].map(|ends| ends.map(key)) {
                    users.entry((start.min(end), start.max(end))).or_default().push((triangle, start < end));
                }
            }
        }
        let mut forest = ParityUnionFind((0..self.triangles.len()).map(|triangle| (triangle, false)).collect());
        let mut on_border = Vec::new();
        let mut in_conflict = Vec::new();
        for users in users.values() {
            let normal = |triangle: usize| unit_normal(&self.triangles[triangle]);
            match users[..] {
                [(one, direction), (other, other_direction)]
                    if direction != other_direction || normal(one).dot(normal(other)) <= 0.9999 =>
                {
                    let [(one, one_opposed), (other, other_opposed)] = [one, other].map(|own| forest.root(own));
                    let is_opposed = (direction == other_direction) ^ one_opposed ^ other_opposed;
                    if one != other {
                        forest.0[one.max(other)] = (one.min(other), is_opposed);
                    } else if is_opposed {
                        in_conflict.push(one);
                    }
                }
                _ => on_border.extend(users.iter().map(|(triangle, _)| *triangle)),
            }
        }

        let roots: Vec<(usize, bool)> = (0..self.triangles.len()).map(|triangle| forest.root(triangle)).collect();
        let mut pieces: HashMap<usize, Piece> = HashMap::new();
        for (corners, &(root, is_opposed)) in self.triangles.iter().zip(&roots) {
            let [a, b, c] = corners.map(|corner| corner - self.triangles[root][0]);
            let piece = pieces.entry(root).or_default();
            piece.areas[usize::from(is_opposed)] += (b - a).cross(c - a).length();
            piece.volume += a.dot(b.cross(c)) * if is_opposed { -1.0 } else { 1.0 };
            piece.is_mixed |= is_opposed;
        }
        on_border.into_iter().for_each(|own| pieces.entry(roots[own].0).or_default().is_open = true);
        in_conflict.into_iter().for_each(|own| pieces.entry(roots[own].0).or_default().is_one_sided = true);
        (roots, pieces)
    }
}
