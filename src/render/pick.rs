//! What is under the pointer. The few pixels around it are drawn again with identities in place of colours.

use glam::{DVec2, DVec3, UVec2, Vec4};

use super::camera::Viewport;
use super::classes;
use super::picture::Picture;
use super::shapes::Calls;
use crate::data::{Kind, short};
use crate::error::Result;
use crate::gpu::{Canvas, Gpu, Job, Manner, Target};
use crate::resident::{Geometry, Meaning, Resident, ResidentField, Shape};

/// How far from the pointer a thin line is still found.
const REACH: f64 = 5.0;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

#[derive(Clone, Debug, PartialEq)]
pub struct Picked {
    /// Of the source or layer.
    pub name: String,
    pub position: DVec3,
    /// Each quantity's name, and its value in words.
    pub values: Vec<(String, String)>,
}

impl Picture<'_> {
    pub async fn pick(&self, gpu: &Gpu, viewport: Viewport, pixel: DVec2) -> Result<Option<Picked>> {
        let viewpoint = self.viewpoint(viewport);
        let reach = (REACH * viewport.scale).round();
        let (corner, side) = (pixel.floor() - reach, 2 * reach as u32 + 1);
        let calls = Calls::new(gpu, self.drawables, &viewpoint, self.theme)?;
        let size = DVec2::splat(side.into());
        let sheets = calls.splats.draw(&Job::default(), "picking points", corner, size).await?;
        let drawings = calls
            .list
            .iter()
            .filter(|call| call.owner.is_some_and(|(owner, _)| self.drawables[owner].item.is_pickable))
            .flat_map(|call| {
                let mut drawings = call.drawings(|placement| viewpoint.view(placement, corner, size), &sheets);
                drawings.iter_mut().for_each(|drawing| drawing.stages[1] = call.identifier());
                drawings
            });
        let [identities, depth] = [FORMAT, Target::DEPTH].map(|format| gpu.attachment(UVec2::splat(side), format, 1));
        let canvas = Canvas { colour: &identities.view, resolved: None, depth: &depth.view, background: Vec4::ZERO };
        gpu.draw(
            &canvas,
            Target { format: FORMAT, samples: 1, manner: Manner::Triangles },
            &drawings.collect::<Vec<_>>(),
        )?;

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
            Resident::Geometry(geometry) => on_geometry(gpu, geometry, part, vertex as usize, on_surface).await?,
        };
        Ok(Some(Picked { name: item.name.clone(), position, values }))
    }
}

type Reading = (DVec3, Vec<(String, String)>);

fn in_words(meaning: &Meaning, numbers: &[f64]) -> String {
    match (meaning, numbers) {
        (_, [first, ..]) if first.is_nan() => "none".into(),
        (Meaning::Category(names), [number]) => names.get(*number as usize).cloned().unwrap_or_default(),
        (Meaning::Class, [number]) => classes::name(*number as u8),
        (Meaning::Colour, [packed]) => format!("#{:06x}", (*packed as u32).swap_bytes() >> 8),
        // A count or a time of day needs all its whole digits.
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
                .map(|value| (channel.name.clone(), in_words(&Meaning::Scalar, &value))),
        );
    }
    Ok((if field.presentation.kind == Kind::Terrain { position } else { field.grid.to_world(index) }, values))
}

/// At a vertex; but a field's arrays can be read anywhere on a surface.
async fn on_geometry(gpu: &Gpu, geometry: &Geometry, part: usize, vertex: usize, on_surface: DVec3) -> Result<Reading> {
    let local = if matches!(geometry.shape, Shape::Mesh) && geometry.source.is_none() {
        geometry.placement.matrix3.inverse() * (on_surface - geometry.placement.translation)
    } else {
        gpu.read_range(&geometry.parts[part].vertices, vertex..vertex + 1).await?[0].position.as_dvec3()
    };
    let mut values = Vec::new();
    for attribute in &geometry.attributes {
        values.extend(
            attribute
                .at(gpu, part, vertex, local)
                .await?
                .map(|value| (attribute.name.clone(), in_words(&attribute.meaning, &value))),
        );
    }
    Ok((geometry.placement.transform_point3(local), values))
}
