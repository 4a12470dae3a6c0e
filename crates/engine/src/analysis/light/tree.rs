//! The octree over the discs of a model and of its lights.

use glam::{DAffine3, DVec3, Vec3, Vec4};

use super::model::Model;
use crate::resident::Disc;
use crate::spatial::octree::{Octree, OctreeDesign, Variant};
use crate::spatial::{Cube, DEEPEST_LEVEL, Part, Positions};
use octant_data::Bounds;
use octant_data::error::{At, Result};
use octant_gpu::shaders::analysis::light::tree as kernels;
use octant_gpu::{Bind, Bindings, Buffer, Gpu, LoopWatch, shader_struct};

shader_struct! {
    pub struct DiscGroup {
        centre: Vec3, radius: f32, axis: Vec3, cone: f32, thickness: f32, area: f32, importance: f32, level: u32,
        first: u32, end: u32, first_descendant: u32, is_solid: u32,
    }
}
shader_struct! { struct OccluderBounds { low: Vec3, first_descendant: u32, high: Vec3, is_solid: u32 } }
shader_struct! { struct ClassifyParams { low: Vec3, per_unit: f32 } }

/// The lamps that belong to a model lie within this distance of it, in the model's units.
const LAMP_RANGE: f32 = 4096.0;

pub struct DiscTree {
    /// The discs in Morton order. `order` holds each disc's original index, and `homes` its leaf.
    pub discs: Buffer<Disc>,
    pub order: Buffer<u32>,
    pub homes: Buffer<u32>,
    pub groups: Buffer<DiscGroup>,
    shells: Buffer<OccluderBounds>,
    pub parents: Buffer<u32>,
    pub deepest: u32,
}

impl DiscTree {
    /// The discs of `lights` are numbered after the model's.
    pub async fn build(gpu: &Gpu, model: &Model, lights: &[(Disc, f32)], leaf_size: u32) -> Result<Self> {
        let own = model.surfels.len();
        let watch = LoopWatch::new(gpu)?;
        let count = own + lights.len();
        let light_discs = lights.iter().map(|(disc, _)| *disc).collect::<Vec<_>>();
        let given = gpu.buffer::<Disc>(count).at("the points and the lamps")?;
        gpu.copy(&model.discs.discs, 0..own, &given, 0);
        gpu.write(&given, own, bytemuck::cast_slice(&light_discs));
        let of_lights = lights.iter().map(|(_, importance)| *importance);
        let importances: Vec<f32> = model.summary.importances.iter().copied().chain(of_lights).collect();
        let importances = gpu.upload(&importances)?;
        let vertices = gpu.buffer::<Vec4>(count)?;

        // Strays, and the lamps of other sites, go into the outermost cells, so that they cost the tree no resolution.
        let bounds = if model.has_only_strays() { model.bounds } else { model.extent };
        let corners = [bounds.min, bounds.max]
            .map(|corner| model.local(corner))
            .into_iter()
            .chain(light_discs.iter().map(|disc| disc.position).filter(|at| at.length() < LAMP_RANGE));
        let all = Cube::around(Bounds::around(corners.map(|corner| corner.as_dvec3())).unwrap_or(model.bounds));
        let shared = watch.bindings().bind("given", &given).bind("importances", &importances);
        let sorting = ClassifyParams { low: all.origin.as_vec3(), per_unit: all.size.recip() as f32 };
        gpu.kernel(&kernels::PART_BY_SORT)
            .with(&shared)
            .uniform("sorting", &sorting)
            .bind("vertices", &vertices)
            .run(count)?;
        let parts = [Part::of(vertices.cast())];
        let cube = Cube { origin: DVec3::ZERO, size: 4.0 };
        let cloud = Positions {
            parts: &parts,
            placement: DAffine3::IDENTITY,
            bounds: Bounds { min: DVec3::ZERO, max: DVec3::splat(4.0) },
            bulk: None,
            absent: 0,
        };
        let Octree { points, nodes, leaves, .. } = Octree::build(
            gpu,
            &cloud,
            cube,
            OctreeDesign { variant: Variant::Adaptive, max_level: DEEPEST_LEVEL, leaf_size },
        )
        .await?;

        let groups = gpu.buffer(nodes.count()).at("the tree; choose larger leaves")?;
        let shells = gpu.buffer(nodes.count())?;
        let deepest = gpu.read(&nodes.levels).await?.into_iter().fold(0, u32::max);
        let tree = Self {
            discs: gpu.buffer(count)?,
            order: points.order,
            homes: gpu.buffer(count)?,
            groups,
            shells,
            parents: nodes.parents.clone(),
            deepest,
        };
        let shared = shared.with(&nodes.bindings()).with(&tree.bindings()).bind("leaves", &leaves);
        gpu.kernel(&kernels::SORT_DISCS).with(&shared).run(count)?;
        gpu.kernel(&kernels::LINK_GROUPS).with(&shared).run(nodes.count())?;
        for level in (0..=deepest).rev() {
            gpu.kernel(&kernels::SUM_UP_GROUPS).with(&shared).uniform("level", &level).run(nodes.count())?;
        }
        watch.require_complete(gpu).await?;
        Ok(tree)
    }

    pub fn bindings(&self) -> Bindings {
        let of_discs =
            Bindings::default().bind("discs", &self.discs).bind("order", &self.order).bind("homes", &self.homes);
        of_discs.bind("groups", &self.groups).bind("shells", &self.shells).bind("parents", &self.parents)
    }
}
