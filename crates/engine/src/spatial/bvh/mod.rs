//! A mesh's bounding volume hierarchy (BVH), with ray casting and closest-point queries.
//!
//! Each part of the mesh has its own tree, and every query traverses the trees in turn, so no mesh is too large for a
//! binding.

mod build;
mod frame;
mod leaders;
#[cfg(test)]
mod tests;
mod votes;
mod winding;

pub use build::{Soup, Tree};
pub use frame::{FrameTransfer, MeshFrame};
use glam::{DVec3, UVec4, Vec3, Vec4};
pub use leaders::SideQuery;
pub use winding::Aim;

use super::crossing::Test;
use super::{Batches, Positions, Vertex};
use octant_data::error::{Result, refuse};
use octant_gpu::shaders::spatial::bvh::{cast, nearest};
use octant_gpu::{Bind, Bindings, Buffer, Call, Gpu, Job, NONE, shader_struct};

/// Up to this many rays are not worth sorting.
const MAX_UNSORTED_RAYS: usize = 2048;

shader_struct! {
    struct TraversalBatch { first: u32, count: u32, is_resumed: u32, tree: u32 }
}

shader_struct! {
    /// A ray's intersection with a mesh. For a miss, `triangle` is `NONE`. A ray with no origin or no direction also
    /// has `NONE`, and its `t` is missing.
    pub struct Hit { t: f32, u: f32, v: f32, triangle: u32 }
}

shader_struct! {
    /// The closest point on a mesh. `offset` leads from the closest point to the query point.
    pub struct Foot { offset: Vec3, triangle: u32 }
}

pub struct Bvh {
    pub frame: MeshFrame,
    pub trees: Vec<Tree>,
}

/// The pseudonormals at some points on the surface (Bærentzen and Aanæs, 2005).
pub struct Normals {
    /// The angle-weighted sum of the triangles' normals, and then the sum of the angles.
    pub sums: Buffer<Vec4>,
    /// The first triangle at each point, as `hit.wgsl` packs it. This triangle is used where the normals in the sum
    /// cancel.
    pub firsts: Buffer<UVec4>,
}

pub struct Rays<'a> {
    pub origins: &'a Buffer<Vertex>,
    pub transfer: FrameTransfer,
    /// The rays' directions, in the frame's units.
    pub directions: &'a Buffer<Vec4>,
    /// Whether consecutive rays may start far apart. Such rays are sorted by origin, which makes better use of the
    /// caches.
    pub are_scattered: bool,
}

#[derive(Clone, Copy)]
pub struct CastOptions {
    pub test: Test,
    pub cull: bool,
    /// Whether any hit will do, rather than only the nearest.
    pub any: bool,
    pub max_t: f64,
}

impl CastOptions {
    pub const NEAREST: Self = Self { test: Test::Watertight, cull: false, any: false, max_t: f64::INFINITY };
}

impl Bvh {
    /// Builds the trees. `Geometry::bvh` gives a cached BVH.
    pub async fn build(gpu: &Gpu, mesh: Positions<'_>) -> Result<Self> {
        let frame = MeshFrame::of(mesh);
        let mut trees = Vec::new();
        for soup in Soup::all(gpu, mesh, frame) {
            trees.push(Tree::build(gpu, soup?).await?);
        }
        trees.retain(|tree| tree.triangle_count() > 0);
        if trees.is_empty() {
            refuse!("the mesh has no triangles");
        }
        Ok(Self { frame, trees })
    }

    /// The number of triangles, not counting triangles that have a corner with no position.
    pub fn triangle_count(&self) -> usize {
        self.trees.iter().map(Tree::triangle_count).sum()
    }

    /// Runs a kernel that traverses with `spatial/bvh/walk.wgsl`, until each of `count` queries has traversed every
    /// tree.
    pub async fn walk<'a>(
        &self,
        gpu: &Gpu,
        job: &Job,
        activity: &'static str,
        count: usize,
        call: impl Fn() -> Call<'a>,
    ) -> Result<()> {
        // A suspended traversal needs five rows, and four levels of the stack are held in registers.
        let rows = self.trees.iter().map(|tree| tree.depth + 1).fold(5, usize::max);
        let mut batches = Batches::new(gpu, job, activity, count, 2, 4 * rows);
        while let Some(range) = batches.advance()? {
            let walks = gpu.scratch::<u32>(rows * range.len())?;
            for (Tree { nodes, corners, .. }, tree) in self.trees.iter().zip(0..) {
                let turn = |is_resumed: bool| TraversalBatch {
                    first: range.start as u32,
                    count: range.len() as u32,
                    is_resumed: is_resumed.into(),
                    tree,
                };
                let shared = Bindings::default().bind("nodes", nodes).bind("corners", corners).bind("walks", &walks);
                batches.finish(|is_resumed| call().with(&shared).uniform("turn", &turn(is_resumed))).await?;
            }
        }
        Ok(())
    }

    pub async fn cast(&self, gpu: &Gpu, job: &Job, rays: &Rays<'_>, casting: CastOptions) -> Result<Buffer<Hit>> {
        let hits = gpu.buffer(rays.origins.len())?;
        let shared = Bindings::default()
            .uniform("transfer", &rays.transfer)
            .bind("origins", rays.origins)
            .bind("directions", rays.directions);
        let sorted = if rays.are_scattered && hits.len() > MAX_UNSORTED_RAYS { hits.len() } else { 0 };
        let cells = gpu.buffer(sorted)?;
        let order = gpu.buffer(sorted)?;
        let reach = (self.frame.bounds.size().max_element() / self.frame.unit / 2.0).max(0.25) as f32;
        gpu.kernel(&cast::KEY_RAYS)
            .with(&shared)
            .uniform("reach", &reach)
            .bind("cells", &cells)
            .bind("order", &order)
            .run(sorted)?;
        let (_, order) = gpu.sort(cells, order, 24)?;
        let call = || {
            (gpu.kernel(&cast::CAST_RAYS).constant("TEST", casting.test as u32).constant("CULL", casting.cull.into()))
                .constant("ANY", casting.any.into())
                .constant("SORTED", (sorted > 0).into())
                .with(&shared)
                .uniform("max_t", &(casting.max_t.min(1e37) as f32))
                .bind("order", &order)
                .bind("hits", &hits)
        };
        self.walk(gpu, job, "Casting rays", hits.len(), call).await?;
        Ok(hits)
    }

    /// Finds each point's closest point on the mesh, and the site from which `normals_at` finds the normal there.
    pub async fn feet(
        &self,
        gpu: &Gpu,
        job: &Job,
        points: &Buffer<Vertex>,
        transfer: FrameTransfer,
    ) -> Result<(Buffer<Foot>, Buffer<Vertex>)> {
        let feet = gpu.buffer(points.len())?;
        let sites = gpu.buffer(points.len())?;
        let call = || {
            let call = gpu.kernel(&nearest::FIND_FEET).uniform("transfer", &transfer).bind("vertices", points);
            call.bind("feet", &feet).bind("found_sites", &sites)
        };
        self.walk(gpu, job, "Finding the surface", points.len(), call).await?;
        Ok((feet, sites))
    }

    /// Finds the pseudonormals at `sites`, which are points on the surface in the frame's coordinates.
    pub async fn normals_at(&self, gpu: &Gpu, job: &Job, sites: &Buffer<Vertex>) -> Result<Normals> {
        let normals = Normals { sums: gpu.buffer(sites.len())?, firsts: gpu.buffer(sites.len())? };
        let call = || {
            let call = gpu.kernel(&nearest::SUM_NORMALS).bind("sites", sites);
            call.bind("normals", &normals.sums).bind("firsts", &normals.firsts)
        };
        self.walk(gpu, job, "Finding sides", sites.len(), call).await?;
        Ok(normals)
    }

    /// The nearest hit of one ray that is given in the user's coordinates.
    pub async fn hit(&self, gpu: &Gpu, origin: DVec3, direction: DVec3) -> Result<Option<Hit>> {
        let origins = gpu.upload(&[Vertex::at(self.frame.local(origin).as_vec3())])?;
        let directions = gpu.upload(&[(direction / self.frame.unit).as_vec3().extend(0.0)])?;
        let rays =
            Rays { origins: &origins, transfer: FrameTransfer::NONE, directions: &directions, are_scattered: false };
        let hits = gpu.read(&self.cast(gpu, &Job::default(), &rays, CastOptions::NEAREST).await?).await?;
        Ok(hits.into_iter().find(|hit| hit.triangle != NONE))
    }
}
