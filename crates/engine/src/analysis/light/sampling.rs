//! Samples a mesh as discs of about equal area. A large triangle is cut into pieces of equal area. Triangles that are
//! too small or too thin for that are cut into finer fragments, which are then clustered.

use std::f32::consts::PI;

use glam::{DVec3, Vec3};

use super::clusters::{Fragment, cluster};
use super::faces::Faces;
use super::host_pacer::HostPacer;
use super::surfel::{Surfel, SurfelSet, colours};
use octant_data::Array;
use octant_data::error::Result;

/// An emitting triangle has at least this many samples, unless the mesh has more than `MAX_LAMPS` such triangles.
const MIN_SAMPLES_PER_LAMP: f64 = 16.0;
const MAX_LAMPS: usize = 500;
const FRAGMENTS_PER_CLUSTER: f64 = 5.0;

/// Appends the samples of a mesh to `set`. Each stands for an area of about `sample_area`. Their materials are numbered
/// as in the mesh.
pub async fn sample(faces: &Faces<'_>, sample_area: f64, set: &mut SurfelSet, pacer: &mut HostPacer<'_>) -> Result<()> {
    let surface = ColouredFaces::new(faces);
    let is_emitting = |number: usize| surface.emission(number) != Vec3::ZERO;
    let has_few_lamps = faces.numbers.iter().filter(|number| is_emitting(**number)).count() <= MAX_LAMPS;
    let mut fragments = Vec::new();
    let mut centres = Vec::new();
    for &number in &faces.numbers {
        let [a, b, c] = faces.corners(number);
        let (normal, area) = faces.normal_and_area(number);
        let longest =
            (a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)) / sample_area).sqrt();
        let is_lamp = has_few_lamps && is_emitting(number);
        let is_large = is_lamp || area > 4.0 * sample_area && area > 0.6 * longest * sample_area;
        let count = match is_large {
            true => (area / sample_area).round().max(if is_lamp { MIN_SAMPLES_PER_LAMP } else { 0.0 }),
            false => (FRAGMENTS_PER_CLUSTER * area / sample_area).max(1.5 * longest).ceil(),
        };
        centres.clear();
        cut(&[b - a, c - a], DVec3::AXES, count as usize, &mut centres);
        let places = centres.iter().map(|weights| (a + weights.y * (b - a) + weights.z * (c - a), weights.as_vec3()));
        if is_large {
            surface.add_surfels(number, normal, area / count, places, set);
        } else {
            let fragment = |(position, weights)| Fragment::new(position, normal, area / count, number as u32, weights);
            fragments.extend(places.map(fragment));
        }
        pacer.handled(centres.len()).await?;
    }

    let material_of = |fragment: &Fragment| surface.material_of(fragment.triangle as usize);
    if !fragments.is_sorted_by_key(material_of) {
        fragments.sort_by_key(material_of);
    }
    let mut rest = &mut fragments[..];
    while let Some(material) = rest.first().map(material_of) {
        let count = rest.partition_point(|fragment| material_of(fragment) == material);
        let (alike, later) = rest.split_at_mut(count);
        rest = later;
        for own in cluster(alike, sample_area, pacer).await? {
            surface.add_surfels(own.triangle as usize, own.normal(), own.area, [(own.position(), own.weights)], set);
            pacer.handled(1).await?;
        }
    }
    Ok(())
}

/// The faces of a mesh with its colours and materials.
struct ColouredFaces<'a> {
    faces: &'a Faces<'a>,
    at_vertices: Option<Vec<Vec3>>,
    of_triangles: Option<Vec<Vec3>>,
    materials: Option<&'a Array>,
}

impl<'a> ColouredFaces<'a> {
    fn new(faces: &'a Faces<'a>) -> Self {
        let mesh = faces.mesh;
        Self {
            faces,
            at_vertices: colours(&mesh.points.attributes),
            of_triangles: colours(&mesh.per_triangle),
            materials: mesh.per_triangle.iter().find(|array| array.name == "material"),
        }
    }

    fn material_of(&self, number: usize) -> usize {
        self.materials.map_or(0, |materials| materials.get(number, 0) as usize)
    }

    fn emission(&self, number: usize) -> Vec3 {
        let material = self.faces.mesh.materials.get(self.material_of(number));
        material.map_or(Vec3::ZERO, |material| PI * material.emission.as_vec3())
    }

    /// Adds surfels on one triangle. Each of `places` is a position and its barycentric weights.
    fn add_surfels(
        &self,
        number: usize,
        normal: DVec3,
        area: f64,
        places: impl IntoIterator<Item = (DVec3, Vec3)>,
        set: &mut SurfelSet,
    ) {
        let mesh = self.faces.mesh;
        let material = mesh.materials.get(self.material_of(number));
        let of_triangle = self.of_triangles.as_ref().map(|colours| colours[number]);
        let plain = Surfel {
            position: DVec3::ZERO,
            normal: normal.as_vec3(),
            area,
            albedo: of_triangle.or(material.map(|material| material.albedo.as_vec3())),
            emission: self.emission(number),
            material: material.map(|_| self.material_of(number) as u32),
            cuts: None,
        };
        let at_corners = self.at_vertices.as_ref().map(|all| mesh.triangles[number].map(|corner| all[corner as usize]));
        let border = |[start, end]: [DVec3; 2]| (start, (end - start).cross(normal).normalize());
        let borders: Vec<(DVec3, DVec3)> = self.faces.borders(number).map(border).collect();
        for (position, weights) in places {
            // A cut points outwards, and its length is the reciprocal of its distance. The two nearest cuts are kept.
            let mut cuts = [DVec3::ZERO; 2];
            for (start, outwards) in &borders {
                let mut cut = outwards / outwards.dot(start - position);
                for kept in &mut cuts {
                    if cut.length_squared() > kept.length_squared() {
                        std::mem::swap(kept, &mut cut);
                    }
                }
            }
            let blended = at_corners.map(|[a, b, c]| a * weights.x + b * weights.y + c * weights.z);
            let cuts = Some(cuts.map(|cut| cut.as_vec3()));
            set.surfels.push(Surfel { position, albedo: blended.or(plain.albedo), cuts, ..plain });
            set.origins.push((number as u32, weights));
        }
    }
}

/// Cuts a piece of a triangle into `count` pieces of equal area, and appends the barycentric weights of their centres.
/// `sides` lead from the triangle's first corner to the others, and `piece` has the weights of its own corners. Each cut
/// divides the longest edge in proportion to the number of pieces on either side.
fn cut(sides: &[DVec3; 2], piece: [DVec3; 3], count: usize, centres: &mut Vec<DVec3>) {
    let [a, b, c] = piece;
    if count < 2 {
        centres.extend((count == 1).then(|| (a + b + c) / 3.0));
        return;
    }
    let square = |weights: DVec3| (weights.y * sides[0] + weights.z * sides[1]).length_squared();
    let [start, end, apex] = match DVec3::new(square(a - b), square(b - c), square(c - a)).max_position() {
        0 => [a, b, c],
        1 => [b, c, a],
        _ => [c, a, b],
    };
    let middle = start.lerp(end, (count / 2) as f64 / count as f64);
    cut(sides, [middle, end, apex], count - count / 2, centres);
    cut(sides, [start, middle, apex], count / 2, centres);
}
