//! Picking with an ID buffer: the few pixels around the pointer are drawn again with identities in place of colours.

use glam::{DVec2, DVec3, UVec2, Vec3, Vec4};

use super::camera::Viewport;
use super::classes;
use super::drawable::Item;
use super::picture::Picture;
use super::shapes::DrawList;
use crate::resident::{Geometry, Meaning, Resident, ResidentField};
use octant_data::error::Result;
use octant_data::{Kind, short};
use octant_gpu::{Canvas, DrawMode, Gpu, Job, Target};

/// The distance from the pointer, in pixels, within which a thin line can be picked.
const REACH: f64 = 5.0;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

#[derive(Clone, Debug, PartialEq)]
pub struct Picked {
    /// The name of the source or layer.
    pub name: String,
    pub position: DVec3,
    /// Whether the point is in a plot. If so, `values` ends with its coordinates, under their columns' names.
    pub is_in_plot: bool,
    /// Each quantity's name, and its value in words.
    pub values: Vec<(String, String)>,
}

impl Picture<'_> {
    pub async fn pick(&self, gpu: &Gpu, viewport: Viewport, pixel: DVec2) -> Result<Option<Picked>> {
        let viewpoint = self.viewpoint(viewport);
        let reach = (REACH * viewport.scale).round();
        let corner = pixel.floor() - reach;
        let side = 2 * reach as u32 + 1;
        let calls = DrawList::new(gpu, self.drawables, &viewpoint, self.theme)?;
        let size = DVec2::splat(side.into());
        let sheets = calls.splats.draw(&Job::default(), "picking points", corner, size).await?;
        let is_pickable = |item: &Item| {
            let is_line = matches!(item.resident.kind(), Kind::Lines | Kind::Plan);
            !(item.is_faint || item.is_illustration && (is_line || item.resident.presentation().is_plot))
        };
        let drawings = calls
            .list
            .iter()
            .filter(|call| call.owner.is_some_and(|(owner, _)| is_pickable(&self.drawables[owner].item)))
            .flat_map(|call| {
                let mut drawings = call.drawings(|placement| viewpoint.view(placement, corner, size), &sheets);
                for drawing in &mut drawings {
                    drawing.stages[1] = call.identifier();
                    drawing.mode = if drawing.mode == DrawMode::Dots { DrawMode::Dots } else { DrawMode::Triangles };
                }
                drawings
            });
        let [identities, depth] = [FORMAT, Target::DEPTH].map(|format| gpu.attachment(UVec2::splat(side), format, 1));
        let canvas = Canvas { colour: &identities, depth: &depth, background: Vec4::ZERO };
        let target = Target { format: FORMAT, samples: 1, mode: DrawMode::Triangles };
        gpu.draw(&Job::default(), &canvas, target, &drawings.collect::<Vec<_>>(), || Ok(None)).await?;

        let texels: Vec<[u32; 4]> = bytemuck::pod_collect_to_vec(&gpu.read_texture(&identities).await?);
        let centres = (0..).map(|number| corner + UVec2::new(number % side, number / side).as_dvec2() + 0.5);
        let hits = texels.into_iter().zip(centres).filter(|([call, ..], _)| *call > 0);
        let nearest = hits.min_by(|a, b| a.1.distance(pixel).total_cmp(&b.1.distance(pixel)));
        let Some(([call, vertex, eye_z, _], at)) = nearest else { return Ok(None) };
        let Some((drawable, part)) = calls.list.get(call as usize - 1).and_then(|call| call.owner) else {
            return Ok(None);
        };

        let item = &self.drawables[drawable].item;
        let on_surface = viewpoint.unproject(at, -f64::from(f32::from_bits(eye_z)));
        let (position, values) = match &item.resident {
            Resident::Field(field) => in_field(gpu, field, on_surface).await?,
            Resident::Geometry(mesh) if mesh.shape.is_mesh() && mesh.root().source.is_some() => {
                let before = viewpoint.unproject(at, viewpoint.depth(on_surface) - 0.01);
                let is_near = |corner| viewpoint.project(corner).is_some_and(|seen| seen.distance(pixel) <= reach);
                match on_mesh(gpu, mesh, [before, on_surface], is_near).await? {
                    Some(reading) => reading,
                    None => on_geometry(gpu, mesh, part, vertex as usize, on_surface).await?,
                }
            }
            Resident::Geometry(geometry) => on_geometry(gpu, geometry, part, vertex as usize, on_surface).await?,
        };
        let presentation = item.resident.presentation();
        let typed =
            |axis: usize| if presentation.logarithmic[axis] { 10f64.powf(position[axis]) } else { position[axis] };
        let columns = presentation.axis_names.iter().flatten().enumerate().filter(|_| presentation.is_plot);
        let columns = columns.map(|(axis, name)| (name.clone(), in_words(&Meaning::Scalar, &[typed(axis)])));
        let with_unit = |(name, value): (String, String)| match item.resident.unit_of(&name) {
            Some(unit) if value != NO_VALUE => (name, format!("{value} {unit}")),
            _ => (name, value),
        };
        let values = values.into_iter().map(with_unit).chain(columns).collect();
        Ok(Some(Picked { is_in_plot: presentation.is_plot, name: item.name.clone(), position, values }))
    }
}

const NO_VALUE: &str = "none";

type Reading = (DVec3, Vec<(String, String)>);

fn in_words(meaning: &Meaning, numbers: &[f64]) -> String {
    match (meaning, numbers) {
        (_, [first, ..]) if first.is_nan() => NO_VALUE.into(),
        (Meaning::Category(names), [number]) => names.get(*number as usize).cloned().unwrap_or_default(),
        (Meaning::Steps(names), [number]) => Meaning::name_of_step(names, *number),
        (Meaning::Class, [number]) => classes::name(*number as u8),
        (Meaning::Colour, [packed]) => format!("#{:06x}", (*packed as u32).swap_bytes() >> 8),
        // A count or a time of day needs every digit before the decimal point.
        (_, [large]) if (100.0..1e13).contains(&large.abs()) => short(*large, large.abs().log10() as usize + 3),
        _ => numbers.iter().map(|number| short(*number, 4)).collect::<Vec<_>>().join(", "),
    }
}

async fn in_field(gpu: &Gpu, field: &ResidentField, position: DVec3) -> Result<Reading> {
    let index = field.grid.to_index(position).clamp(DVec3::ZERO, field.grid.index_bounds().max);
    let mut values = Vec::new();
    for (number, channel) in field.channels.iter().enumerate() {
        values.extend(
            field
                .value_at(gpu, number, index, true)
                .await?
                .map(|value| (channel.name.clone(), in_words(&Meaning::of(channel), &value))),
        );
    }
    if field.map().is_some() {
        let centre = field.grid.to_world(index.round());
        return Ok((if field.ground.is_some() { centre.with_z(position.z) } else { centre }, values));
    }
    Ok((if field.presentation.kind == Kind::Terrain { position } else { field.grid.to_world(index) }, values))
}

/// Casts a ray through two points. Returns the hit, or the hit triangle's nearest corner if that corner `is_near`. The
/// values are always the nearest corner's.
async fn on_mesh(
    gpu: &Gpu,
    mesh: &Geometry,
    [from, to]: [DVec3; 2],
    is_near: impl Fn(DVec3) -> bool,
) -> Result<Option<Reading>> {
    let Some(hit) = mesh.bvh(gpu).await?.hit(gpu, from, to - from).await?.filter(|hit| hit.t < 2.0) else {
        return Ok(None);
    };
    let mut corner = 3 * hit.triangle as usize + Vec3::new(1.0 - hit.u - hit.v, hit.u, hit.v).max_position();
    for (part, indices) in mesh.parts.iter().flat_map(|part| &part.triangles).enumerate() {
        if corner < indices.len() {
            let vertex = gpu.read_range(indices, corner..corner + 1).await?[0] as usize;
            let (at_corner, mut values) = on_geometry(gpu, mesh, part, vertex, to).await?;
            values.insert(0, ("triangle".into(), hit.triangle.to_string()));
            return Ok(Some((if is_near(at_corner) { at_corner } else { from.lerp(to, hit.t.into()) }, values)));
        }
        corner -= indices.len();
    }
    Ok(None)
}

/// Reads the values at a vertex, except that a field's arrays can be read anywhere on a surface.
async fn on_geometry(gpu: &Gpu, geometry: &Geometry, part: usize, vertex: usize, on_surface: DVec3) -> Result<Reading> {
    let local = if geometry.shape.is_mesh() && geometry.root().source.is_none() {
        geometry.placement.matrix3.inverse() * (on_surface - geometry.placement.translation)
    } else {
        gpu.read_range(&geometry.parts[part].vertices, vertex..vertex + 1).await?[0].position.as_dvec3()
    };
    let mut values = Vec::new();
    let has_colour = geometry.attributes.iter().any(|attribute| attribute.meaning == Meaning::Colour);
    let is_repeat = |name: &str| match name {
        "red" | "green" | "blue" | "z" => has_colour,
        _ => name == crate::resident::MATERIAL_COLOUR,
    };
    for attribute in geometry.attributes.iter().filter(|attribute| !is_repeat(&attribute.name)) {
        let Some(value) = attribute.at(gpu, part, vertex, local).await? else { continue };
        let material = geometry.shape.materials().get(value[0] as usize).filter(|_| attribute.name == "material");
        let words = material.map_or_else(|| in_words(&attribute.meaning, &value), |material| material.name.clone());
        values.push((attribute.name.clone(), words));
    }
    Ok((geometry.placement.transform_point3(local), values))
}
