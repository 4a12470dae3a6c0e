//! The draw calls for each kind of dataset.

use std::rc::Rc;

use glam::{DAffine3, DMat2, DVec2, DVec3, DVec4, UVec2, Vec4};

use super::camera::{View, Viewpoint};
use super::cloud::{Sheets, Splats};
use super::colour::Theme;
use super::display::Surface;
use super::drawable::{ColourValues, Drawable};
use super::paint::{Paint, UNCUT};
use super::translucency::{SortedTriangles, sort_triangles};
use crate::resident::{Geometry, Glyphs, Resident, ResidentField, ResidentTextures, Samples, Shape, Tubes};
use crate::spatial::Vertex;
use octant_data::Grid;
use octant_data::error::Result;
use octant_gpu::entry::Entry;
use octant_gpu::shaders::render::cloud::shade;
use octant_gpu::shaders::render::translucency::draw as translucent;
use octant_gpu::shaders::render::{boundary, discs, glyphs, lines, map, mesh, particles, pick, points, terrain, tubes};
use octant_gpu::{Bind, Bindings, Buffer, DrawCost, DrawMode, Drawing, Gpu, shader_struct};

/// This matches `SIDES * CORNERS_PER_SIDE` in `glyphs.wgsl`.
const ARROW_CORNERS: usize = 120;
/// This matches `MAX_SAMPLES` in `boundary.wgsl`.
const MAX_PEAK_SAMPLES: f64 = 400.0;
/// How many samples of a field, and how many shaded pixels, cost about as much as a vertex.
const SAMPLES_PER_VERTEX: f64 = 8.0;
const PIXELS_PER_VERTEX: f64 = 16.0;
/// Wider shapes mostly hide each other, or lie outside the view.
const MAX_COSTED_WIDTH: f64 = 100.0;

shader_struct! {
    struct Relief { to_slope: Vec4, every: u32, _pad: [u32; 3] }
}

shader_struct! {
    struct MapShape { cells: UVec2, per_sample: f32, _pad: u32 }
}

shader_struct! {
    struct Pattern { low: f32, per_unit: f32, stride: u32, has_wire: u32, has_textures: u32 }
}

shader_struct! {
    struct GlyphSize { fixed_length: f32, per_speed: f32, thickest: f32 }
}

/// A draw call that still needs a `View` for each tile.
pub struct DrawCall {
    placement: DAffine3,
    stages: [&'static Entry; 2],
    bindings: Bindings,
    vertices: usize,
    cost: DrawCost,
    /// The indices of the drawable and of its part that a pick finds here.
    pub owner: Option<(usize, usize)>,
    is_translucent: bool,
}

impl DrawCall {
    fn new(
        placement: DAffine3,
        stages: [&'static Entry; 2],
        bindings: Bindings,
        vertices: usize,
        owner: Option<(usize, usize)>,
    ) -> Self {
        Self { placement, stages, bindings, vertices, cost: DrawCost::PerVertex(1), owner, is_translucent: false }
    }

    fn is_splatted(&self) -> bool {
        std::ptr::eq(self.stages[0], &shade::COVER)
    }

    /// The fragment stage for picking, which writes identifiers in place of colours.
    pub fn identifier(&self) -> &'static Entry {
        if self.is_splatted() { &shade::IDENTIFY } else { &pick::IDENTIFY }
    }

    pub fn drawings(&self, view: impl Fn(DAffine3) -> View, sheets: &Sheets) -> Vec<Drawing> {
        let bindings = self.bindings.clone().uniform("view", &view(self.placement));
        let modes = [
            (&points::DOT_ONLY, DrawMode::Dots),
            (&mesh::TINT, DrawMode::Overlay),
            (&translucent::BLEND, DrawMode::Translucent),
        ];
        let special = modes.into_iter().find(|(stage, _)| self.stages.iter().any(|own| std::ptr::eq(*own, *stage)));
        let mode = special.map_or(DrawMode::Triangles, |(_, mode)| mode);
        let drawing =
            |bindings| Drawing { stages: self.stages, bindings, vertices: self.vertices as u32, mode, cost: self.cost };
        match self.is_splatted() {
            true => sheets.bindings.iter().map(|sheet| drawing(bindings.clone().with(sheet))).collect(),
            false => vec![drawing(bindings)],
        }
    }
}

/// The cost of squares of six vertices that are about `width` pixels across.
fn cost_of_squares(width: f64) -> DrawCost {
    DrawCost::PerVertex(1 + (width.min(MAX_COSTED_WIDTH).powi(2) / (6.0 * PIXELS_PER_VERTEX)) as u32)
}

/// The calls of one picture. Call `i` writes `i + 1` when it is picked.
pub struct DrawList<'a> {
    gpu: &'a Gpu,
    viewpoint: &'a Viewpoint,
    pub list: Vec<DrawCall>,
    pub splats: Splats<'a>,
    no_values: Buffer<f32>,
    no_textures: ResidentTextures,
    outlines: Vec<Buffer<Vertex>>,
    /// The parts of translucent meshes, each with its number of triangles. `list` holds these parts only for picking.
    translucent: Vec<(Bindings, usize)>,
    sorted_batches: Vec<SortedTriangles>,
}

impl<'a> DrawList<'a> {
    pub fn new(gpu: &'a Gpu, drawables: &[Drawable], viewpoint: &'a Viewpoint, theme: Theme) -> Result<Self> {
        let splats = Splats::new(gpu, viewpoint);
        let mut calls = Self {
            gpu,
            viewpoint,
            list: Vec::new(),
            splats,
            no_values: gpu.buffer(1)?,
            no_textures: ResidentTextures::placeholder(gpu)?,
            outlines: Vec::new(),
            translucent: Vec::new(),
            sorted_batches: Vec::new(),
        };
        let (fills, others): (Vec<_>, Vec<_>) =
            drawables.iter().enumerate().partition(|(_, drawable)| drawable.is_fill());
        for (index, drawable) in fills.into_iter().chain(others) {
            match &drawable.item.resident {
                Resident::Field(field) => calls.add_field(index, drawable, field, theme)?,
                Resident::Geometry(geometry) => calls.add_geometry(index, drawable, geometry, theme)?,
            }
        }
        Ok(calls)
    }

    /// Replaces the calls for translucent meshes by their sorted triangles, which are drawn last. A picture needs this,
    /// but a pick does not.
    pub fn with_sorted_translucency(mut self) -> Result<Self> {
        self.list.retain(|call| !call.is_translucent);
        self.sorted_batches = sort_triangles(self.gpu, &self.translucent)?;
        for SortedTriangles { lit_triangles, order } in &self.sorted_batches {
            let bindings = Bindings::default().bind("lit_triangles", lit_triangles).bind("order", order);
            self.list.push(DrawCall::new(
                DAffine3::IDENTITY,
                [&translucent::PLACE, &translucent::BLEND],
                bindings,
                3 * order.len(),
                None,
            ));
        }
        Ok(self)
    }

    fn painted(&self, paint: Paint, width: f64) -> Bindings {
        let paint =
            Paint { width: (width * self.viewpoint.viewport.scale) as f32, part: self.list.len() as u32 + 1, ..paint };
        Bindings::default().uniform("paint", &paint).bind("values", &self.no_values)
    }

    fn add_field(&mut self, index: usize, drawable: &Drawable, field: &ResidentField, theme: Theme) -> Result<()> {
        let placement = field.grid.index_to_world();
        if let ColourValues::InCells(values) = &drawable.values {
            let per_sample =
                field.ground.as_ref().map_or(1.0, |ground| ground.grid.spacing().x / field.grid.spacing().x);
            let shape = MapShape { cells: field.grid.dims.truncate(), per_sample: per_sample as f32, _pad: 0 };
            let bindings = self.painted(Paint::of(drawable, theme), 0.0).bind("values", values).uniform("map", &shape);
            match field.ground.as_ref().zip(drawable.relief.as_ref()) {
                Some((ground, relief)) => {
                    self.add_terrain(
                        index,
                        &ground.grid,
                        bindings.with(&relief.0.bindings),
                        relief,
                        &terrain::SHADE_MAP,
                    );
                }
                None => {
                    self.list.push(DrawCall::new(placement, [&map::PLACE, &map::SHADE], bindings, 6, Some((index, 0))))
                }
            }
            return Ok(());
        } else if let ColourValues::InField(samples) = &drawable.values {
            let bindings = self.painted(Paint::of(drawable, theme), 0.0).with(&samples.bindings);
            if let Some(relief) = &drawable.relief {
                self.add_terrain(index, &field.grid, bindings, relief, &terrain::SHADE);
                return Ok(());
            }
            let faces = DrawCall::new(placement, [&boundary::PLACE, &boundary::SHADE], bindings, 36, Some((index, 0)));
            self.list.push(match drawable.surface() {
                Surface::Peaks => {
                    let samples = field.grid.dims.as_dvec3().length().min(MAX_PEAK_SAMPLES);
                    let cost = DrawCost::PerPixel((samples / SAMPLES_PER_VERTEX).ceil() as u32);
                    // Peaks cannot be picked, because a pick finds the face rather than the peak behind it.
                    DrawCall { stages: [&boundary::PLACE, &boundary::SEE_THROUGH], cost, owner: None, ..faces }
                }
                _ => faces,
            });
        }
        let edges = field.grid.index_bounds().edges().zip(0..);
        let ends: Vec<_> =
            edges.flat_map(|(ends, line)| ends.map(|end| Vertex { position: end.as_vec3(), line })).collect();
        let outline = self.gpu.upload(&ends)?;
        let bindings = self.painted(Paint::solid(theme.faint_ink()), 1.0).bind("vertices", &outline);
        let stages = [&lines::EXPAND, &lines::PLAIN];
        self.list.push(DrawCall::new(placement, stages, bindings, 6 * (ends.len() - 1), None));
        self.outlines.push(outline);
        Ok(())
    }

    fn add_terrain(
        &mut self,
        index: usize,
        grid: &Grid,
        bindings: Bindings,
        relief: &(Rc<Samples>, u32),
        shade: &'static Entry,
    ) {
        let heights = &relief.0;
        let every = relief.1;
        let placement = DAffine3::from_cols(grid.axes.x_axis, grid.axes.y_axis, heights.scale * DVec3::Z, grid.origin);
        let on_ground = DMat2::from_diagonal(self.viewpoint.stretch.truncate()) * DMat2::from_mat3(grid.axes);
        let to_slope =
            DVec4::from((on_ground.inverse().transpose() * heights.scale * self.viewpoint.stretch.z).to_cols_array())
                .as_vec4();
        let bindings = bindings
            .texture("heights", &heights.texture)
            .uniform("relief", &Relief { to_slope, every, ..Relief::default() });
        let squares = (grid.dims.truncate() - 1).map(|cells| cells.div_ceil(every)).element_product() as usize;
        self.list.push(DrawCall::new(placement, [&terrain::PLACE, shade], bindings, 6 * squares, Some((index, 0))));
    }

    fn add_geometry(&mut self, index: usize, drawable: &Drawable, geometry: &Geometry, theme: Theme) -> Result<()> {
        let middle = geometry.bounds.filter(|_| drawable.item.display.open && geometry.shape.is_mesh());
        let paint = Paint {
            opacity: drawable.opacity() as f32,
            cut: middle.map_or(UNCUT, |bounds| -self.viewpoint.depth(bounds.centre()) as f32),
            // Higher values are drawn more opaque, so that inner nested surfaces show through outer surfaces.
            denser: if geometry.presentation.opacity.is_some() { 6.0 } else { 0.0 },
            is_smooth: geometry.presentation.is_smooth.into(),
            ..Paint::of(drawable, theme)
        };
        let is_translucent = paint.opacity < 1.0 && !drawable.is_fill();
        let surface = match paint.cut {
            _ if drawable.is_fill() => &mesh::TINT,
            UNCUT => &mesh::SHADE,
            _ => &mesh::SHADE_OPEN,
        };
        for (number, part) in geometry.parts.iter().enumerate() {
            let mut bindings = match &drawable.values {
                ColourValues::AtVertices(columns) => {
                    let column = &columns[number];
                    self.painted(Paint { stride: column.stride, ..paint }, drawable.width())
                        .bind("values", &column.values)
                }
                _ => self.painted(paint, drawable.width()),
            };
            if let Some(triangles) = &part.triangles {
                bindings = bindings.bind("triangles", triangles);
            }
            if let (Shape::Glyphs(glyphs), Some((vectors, longest))) = (&geometry.shape, &drawable.vectors) {
                bindings = bindings
                    .bind("vectors", &vectors[number].values)
                    .uniform("size", &self.glyph_size(glyphs, *longest));
            }
            if let Some(cloud) = &drawable.cloud {
                let shading = self.splats.add(&drawable.item.display, drawable.width(), geometry, cloud, number)?;
                bindings = bindings.uniform("shading", &shading);
            }
            let count = part.vertices.len();
            let discs = geometry.shape.discs();
            if let Some(discs) = &discs {
                bindings = bindings.bind("discs", &discs.discs).bind("neighbours", &discs.neighbours);
            }
            let tubes = geometry.shape.tubes();
            if let Some(tubes) = &tubes {
                bindings = bindings
                    .bind("rings", &tubes.rings[number])
                    .uniform("per_radius", &((tubes.radius / self.viewpoint.distance) as f32));
            }
            let has_pattern =
                drawable.item.display.wireframe || drawable.stripes.is_some() || drawable.textures.is_some();
            let is_patterned = has_pattern && !drawable.is_fill();
            if is_patterned {
                bindings = bindings.with(&self.pattern(drawable, number));
            }
            let corners = part.triangles.as_ref().map_or(0, Buffer::len);
            let (stages, vertices) = match geometry.shape {
                Shape::Lines { .. } if tubes.is_some() => {
                    ([&tubes::EXPAND_TUBE, &tubes::SHADE_TUBE], 6 * Tubes::SIDES * count.saturating_sub(1))
                }
                Shape::Mesh { .. } if is_patterned => ([&mesh::PLACE_PATTERNED, &mesh::SHADE_PATTERNED], corners),
                Shape::Cloud { .. } if discs.is_some() => ([&discs::SPREAD, &discs::BLEND], 18 * count),
                Shape::Cloud { .. } if drawable.cloud.is_some() => ([&shade::COVER, &shade::SHADE], 3),
                Shape::Cloud { .. } if drawable.width() <= 1.0 => ([&points::DOT_ONLY, &points::SHADE], count),
                Shape::Lines { .. } if geometry.presentation.is_2d => {
                    ([&lines::EXPAND, &lines::PLAIN], 6 * count.saturating_sub(1))
                }
                Shape::Cloud { .. } => ([&points::EXPAND, &points::SHADE], 6 * count),
                Shape::Lines { .. } => ([&lines::EXPAND, &lines::SHADE], 6 * count.saturating_sub(1)),
                Shape::Mesh { .. } => ([&mesh::PLACE, surface], corners),
                Shape::Glyphs(Glyphs { arrows: true, .. }) => {
                    ([&glyphs::EXPAND_ARROW, &glyphs::SHADE_ARROW], ARROW_CORNERS * count)
                }
                Shape::Glyphs(_) => ([&glyphs::EXPAND_LINE, &glyphs::SHADE_LINE], 6 * count),
            };
            let bindings = bindings.bind("vertices", &part.vertices);
            if is_translucent {
                let view = self.viewpoint.view(geometry.placement, DVec2::ZERO, self.viewpoint.viewport.size);
                self.translucent.push((bindings.clone().uniform("view", &view), vertices / 3));
            }
            let pixels_across = match &tubes {
                Some(tubes) => tubes.radius / self.viewpoint.pixel_size(1.0),
                None if geometry.shape.is_mesh() => 0.0,
                None => drawable.width() * self.viewpoint.viewport.scale,
            };
            self.list.push(DrawCall {
                is_translucent,
                cost: cost_of_squares(pixels_across),
                ..DrawCall::new(geometry.placement, stages, bindings.clone(), vertices, Some((index, number)))
            });
            if let Some(pulse) = geometry.shape.timing().filter(|_| drawable.is_moving()) {
                let times = &pulse.times[number];
                let width = ((5.0 + 1.5 * drawable.width()) * self.viewpoint.viewport.scale) as f32;
                let stride =
                    if let ColourValues::AtVertices(columns) = &drawable.values { columns[number].stride } else { 0 };
                let balls = bindings.uniform("paint", &Paint { width, stride, ..paint }).bind("times", &times.values);
                let balls = balls
                    .uniform("pulse", &DVec2::new(times.scale / pulse.period, drawable.clock.get().fract()).as_vec2());
                self.list.push(DrawCall::new(
                    geometry.placement,
                    [&particles::EXPAND_PARTICLE, &points::SHADE],
                    balls,
                    vertices,
                    None,
                ));
            }
        }
        Ok(())
    }

    fn pattern(&self, drawable: &Drawable, part: usize) -> Bindings {
        let display = &drawable.item.display;
        let mut striped = &self.no_values;
        let has_textures = drawable.textures.is_some().into();
        let mut pattern = Pattern { has_wire: display.wireframe.into(), has_textures, ..Pattern::default() };
        if let Some((columns, all)) = drawable.stripes.as_ref().filter(|(_, all)| all.max > all.min) {
            let per_unit = display.stripe_count as f32 / (all.max - all.min);
            pattern = Pattern { low: all.min, per_unit, stride: columns[part].stride, ..pattern };
            striped = &columns[part].values;
        }
        let textures =
            drawable.textures.as_ref().map_or_else(|| self.no_textures.bindings(0), |own| own.bindings(part));
        textures.uniform("pattern", &pattern).bind("striped", striped)
    }

    fn glyph_size(&self, glyphs: &Glyphs, longest: f32) -> GlyphSize {
        let length = (glyphs.length / self.viewpoint.distance) as f32;
        let (fixed_length, per_speed) =
            if glyphs.equal_length { (length, 0.0) } else { (0.0, length / longest.max(1e-30)) };
        GlyphSize {
            fixed_length,
            per_speed,
            thickest: length.min((2.0 * glyphs.spacing / self.viewpoint.distance) as f32),
        }
    }
}
