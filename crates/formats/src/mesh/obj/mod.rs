//! Reads Wavefront OBJ. Vertices keep their indices, so a vertex is not split where its faces disagree on a normal.
//!
//! `tobj` makes a separate mesh of each group and numbers its vertices afresh, so results would not refer to the file's
//! own vertices.

mod excerpt;
mod materials;
mod write;

use std::collections::{BTreeSet, HashMap};

pub use excerpt::{material_statements, stand_in_model};
use glam::DVec3;
pub use materials::{companions, image_files, named_files};
pub use write::write;
#[cfg(not(target_arch = "wasm32"))]
pub use write::write_with_library;

use super::assemble::{IndexedPolylines, add_face, mesh_or_points, pad, warn_of_short_faces};
use super::colour;
use super::rows::{TextRows, Words, number};
use crate::File;
use crate::encoding;
use crate::format::ReadContext;
use crate::text::quoted;
use crate::values::{push, tabulate};
use octant_data::error::{Result, refuse};
use octant_data::{Array, Dataset, Mesh, Triangulator, Values, grouped};

const NONE: u32 = u32::MAX;
const WHITE: [f32; 4] = [1.0; 4];
const MAX_UNKNOWN_NAMED: usize = 8;

#[derive(Default)]
struct ObjModel {
    mesh: Mesh,
    colours: Vec<[f32; 4]>,
    uvs: PerCorner<2>,
    normals: PerCorner<3>,
    paths: IndexedPolylines,
    materials: FaceLabels,
    groups: FaceLabels,
    objects: FaceLabels,
    libraries: Vec<String>,
    /// The vertices, texture coordinates and normals of the current row.
    corners: [Vec<u32>; 3],
    triangulator: Triangulator,
    /// Whether a polygon named a vertex that comes later in the file.
    looks_ahead: bool,
    /// All the positions of such a file, during its second reading.
    known_positions: Option<Vec<DVec3>>,
    short_faces: u64,
    ends_with_short_face: bool,
    has_free_form: bool,
    unknown: BTreeSet<String>,
}

/// Values that faces name corner by corner.
#[derive(Default)]
struct PerCorner<const N: usize> {
    values: Vec<[f32; N]>,
    /// The indices for each triangle. The list ends with the last triangle that names any value.
    triangles: Vec<[u32; 3]>,
}

/// Names that apply to the faces that follow them, numbered in the order of their first face.
#[derive(Default)]
struct FaceLabels {
    /// Each name, with the first triangle that it covers.
    changes: Vec<(usize, String)>,
}

pub fn recognises(_: &File, head: &[u8]) -> bool {
    let mut buffer = [0; 16];
    let mut rows = Words::rows_of(head).map(|mut row| match row.keyword(&mut buffer) {
        b"mtllib" | b"usemtl" | b"o" | b"g" | b"s" | b"vn" | b"vt" => None,
        keyword => Some(keyword == b"v" && row.point("").is_ok()),
    });
    rows.find_map(|is_vertex| is_vertex) == Some(true)
}

pub fn read(input: &mut ReadContext) -> Result<Dataset> {
    let mut model = ObjModel::read(input.file, None)?;
    // A polygon can be triangulated only once its corners are known.
    if model.looks_ahead {
        model = ObjModel::read(input.file, Some(model.mesh.points.position))?;
    }
    model.finish(input)
}

impl ObjModel {
    fn read(file: &File, known_positions: Option<Vec<DVec3>>) -> Result<Self> {
        let mut rows = TextRows::with_line_continuation(file);
        let mut model = Self { known_positions, ..Self::default() };
        model.read_rows(&mut rows).map_err(|error| rows.locate(error))?;
        Ok(model)
    }

    fn read_rows(&mut self, rows: &mut TextRows) -> Result<()> {
        while let Some(words) = rows.next()? {
            self.ends_with_short_face = false;
            self.read_row(words)?;
        }
        if self.ends_with_short_face && self.short_faces == 1 {
            refuse!("the last face has fewer than three corners; the file is cut short");
        }
        Ok(())
    }

    fn read_row(&mut self, mut words: Words) -> Result<()> {
        let next_triangle = self.mesh.triangles.len();
        match words.keyword(&mut [0; 16]) {
            b"v" => self.read_vertex(words)?,
            b"f" | b"fo" => self.read_face(words)?,
            b"vn" => push(&mut self.normals.values, words.point("a normal")?.as_vec3().to_array())?,
            b"vt" => {
                let u = words.number("a texture coordinate")?;
                let v = if words.is_empty() { 0.0 } else { words.number("a texture coordinate")? };
                push(&mut self.uvs.values, [u, v])?;
            }
            b"l" => {
                self.read_corners(words)?;
                self.paths.add(&self.corners[0])?;
            }
            b"usemtl" => push(&mut self.materials.changes, (next_triangle, words.name()))?,
            b"g" => push(&mut self.groups.changes, (next_triangle, words.name()))?,
            b"o" => push(&mut self.objects.changes, (next_triangle, words.name()))?,
            b"mtllib" => self.libraries.extend(materials::library_names(words)),
            b"curv" | b"curv2" | b"surf" => self.has_free_form = true,
            b"p" | b"s" | b"vp" | b"mg" | b"cstype" | b"deg" | b"parm" | b"trim" | b"hole" | b"end" => {}
            keyword if self.unknown.len() < MAX_UNKNOWN_NAMED => {
                self.unknown.insert(quoted(&encoding::decode(keyword)));
            }
            _ => {}
        }
        Ok(())
    }

    fn read_vertex(&mut self, mut words: Words) -> Result<()> {
        let position = &mut self.mesh.points.position;
        push(position, words.point("a coordinate")?)?;
        // One further number is a weight, which only curves use.
        if words.count() >= 3 {
            pad(&mut self.colours, position.len() - 1, WHITE)?;
            push(&mut self.colours, words.point("a colour")?.as_vec3().extend(1.0).to_array())?;
        }
        Ok(())
    }

    fn read_face(&mut self, words: Words) -> Result<()> {
        self.read_corners(words)?;
        let [vertices, uvs, normals] = &self.corners;
        self.ends_with_short_face = vertices.len() < 3;
        self.short_faces += u64::from(self.ends_with_short_face);
        let positions = self.known_positions.as_ref().unwrap_or(&self.mesh.points.position);
        self.looks_ahead |= vertices.len() > 3 && vertices.iter().any(|&vertex| vertex as usize >= positions.len());
        let triangulation = self.triangulator.triangulate_in(vertices, positions);
        for (triangles, corners) in [(&mut self.uvs.triangles, uvs), (&mut self.normals.triangles, normals)] {
            if corners.len() == vertices.len() {
                pad(triangles, self.mesh.triangles.len(), [NONE; 3])?;
                add_face(triangles, triangulation, corners)?;
            }
        }
        add_face(&mut self.mesh.triangles, triangulation, vertices)
    }

    fn read_corners(&mut self, words: Words) -> Result<()> {
        let counts = [self.mesh.points.position.len(), self.uvs.values.len(), self.normals.values.len()];
        self.corners.iter_mut().for_each(Vec::clear);
        for word in words {
            for (kind, digits) in word.split(|&byte| byte == b'/').take(3).enumerate() {
                if kind > 0 && matches!(digits, b"" | b"0") {
                    continue;
                }
                push(&mut self.corners[kind], index(digits, counts[kind])?)?;
            }
        }
        Ok(())
    }

    fn finish(self, input: &mut ReadContext) -> Result<Dataset> {
        let ObjModel { mut mesh, mut colours, paths, .. } = self;
        let vertex_count = mesh.points.position.len();
        let triangle_count = mesh.triangles.len();
        mesh.points.is_y_up_by_convention = true;
        if self.has_free_form {
            let message = "free-form curves and surfaces are not read; export them as polygons";
            if triangle_count == 0 {
                refuse!("{message}");
            }
            input.warnings.push(message.to_owned());
        }
        if vertex_count == 0 {
            refuse!("it has no vertices (rows that start with \"v\"); it is cut short or of another format");
        }
        if !self.unknown.is_empty() {
            input
                .warnings
                .push(format!("rows that start with {} are left out", Vec::from_iter(self.unknown).join(", ")));
        }
        warn_of_short_faces(self.short_faces, &mut input.warnings);
        if !colours.is_empty() {
            pad(&mut colours, vertex_count, WHITE)?;
            mesh.points.attributes = colour::split(&colours, 3)?;
        }
        self.normals.attach(&mut mesh, ["normal", "corner_normal"], &mut input.warnings)?;
        self.uvs.attach(&mut mesh, ["uv", "texcoord"], &mut input.warnings)?;
        if !paths.starts.is_empty() {
            if triangle_count == 0 {
                return paths.into_lines(mesh.points, Vec::new(), &mut input.warnings);
            }
            input.warnings.push(format!("lines beside the faces are left out: {}", grouped(paths.starts.len() as u64)));
        }
        let (names, numbers) = self.materials.numbered(triangle_count)?;
        if names.iter().any(|name| !name.is_empty()) {
            (mesh.materials, mesh.textures) = materials::read(names, &self.libraries, input)?;
            mesh.per_triangle.push(Array::new("material", 1, Values::U32(numbers)));
        }
        for (name, labels) in [("group", self.groups), ("object", self.objects)] {
            let (names, numbers) = labels.numbered(triangle_count)?;
            if names.len() > 1 {
                mesh.per_triangle.push(Array::new(name, 1, Values::U32(numbers)));
            }
            if names.iter().any(|name| !name.is_empty()) {
                mesh.part_names.insert(name.to_owned(), names);
            }
        }
        mesh_or_points(mesh, &mut input.warnings)
    }
}

/// An OBJ index counts up from 1, or back from -1 for the last of `count`. A positive index may refer to a later row.
#[inline]
fn index(digits: &[u8], count: usize) -> Result<u32> {
    let stated: i64 = number(digits, "an index")?;
    match u32::try_from(if stated < 0 { count as i64 + stated } else { stated - 1 }) {
        Ok(index) => Ok(index),
        Err(_) => {
            refuse!("index {stated} names nothing: indices start at 1, and {} come before", grouped(count as u64))
        }
    }
}

impl<const N: usize> PerCorner<N> {
    /// Attaches the values per vertex under the first name, if the corners at each vertex agree. Otherwise attaches
    /// them per triangle under the second name.
    fn attach(mut self, mesh: &mut Mesh, names: [&str; 2], warnings: &mut Vec<String>) -> Result<()> {
        let vertex_count = mesh.points.position.len();
        if self.values.is_empty() {
            return Ok(());
        }
        if self.triangles.is_empty() {
            if self.values.len() == vertex_count {
                mesh.points.attributes.push(Array::new(names[0], N, Values::F32(self.values.into_flattened())));
            } else {
                warnings.push(format!("the \"{}\" values are left out: no face uses them", names[0]));
            }
            return Ok(());
        }
        if self.triangles.as_flattened().iter().any(|&index| index != NONE && index as usize >= self.values.len()) {
            warnings.push(format!("faces name \"{}\" values that the file lacks; those are NaN", names[0]));
        }
        pad(&mut self.triangles, mesh.triangles.len(), [NONE; 3])?;
        let value = |index: u32| self.values.get(index as usize).copied().unwrap_or([f32::NAN; N]);
        let corners = self.triangles.as_flattened();
        let mut of_vertex = tabulate(vertex_count, |_| NONE)?;
        let all_agree = mesh.triangles.as_flattened().iter().zip(corners).all(|(&vertex, &index)| {
            let earlier =
                of_vertex.get_mut(vertex as usize).filter(|_| index != NONE).map(|slot| std::mem::replace(slot, index));
            earlier.is_none_or(|earlier| earlier == NONE || earlier == index || value(earlier) == value(index))
        });
        let (arrays, name, width, indices) = match all_agree {
            true => (&mut mesh.points.attributes, names[0], N, &of_vertex[..]),
            false => (&mut mesh.per_triangle, names[1], 3 * N, corners),
        };
        let values = tabulate(indices.len(), |item| value(indices[item]))?;
        arrays.push(Array::new(name, width, Values::F32(values.into_flattened())));
        Ok(())
    }
}

impl FaceLabels {
    /// The names, and the index of each triangle's name. Faces before the first name have an empty name.
    fn numbered(self, triangle_count: usize) -> Result<(Vec<String>, Vec<u32>)> {
        let mut names = Vec::new();
        let mut numbers = Vec::new();
        let mut known = HashMap::new();
        if self.changes.is_empty() {
            return Ok((names, numbers));
        }
        let mut current = String::new();
        for (end, next) in self.changes.into_iter().chain([(triangle_count, String::new())]) {
            if end > numbers.len() {
                let number = *known.entry(current).or_insert_with_key(|name| {
                    names.push(name.clone());
                    names.len() as u32 - 1
                });
                pad(&mut numbers, end, number)?;
            }
            current = next;
        }
        Ok((names, numbers))
    }
}
