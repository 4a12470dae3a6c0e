//! Points on the GPU, and their order along a curve through the cells of an octree.

use glam::{DAffine3, DVec3, Vec3};

use super::Cube;
use crate::data::{Bounds, grouped};
use crate::error::{Error, ErrorKind, Result};
use crate::gpu::shaders::spatial::keys::MAKE_KEYS;
use crate::gpu::{Bind, Bindings, Buffer, Gpu, WideKeys, shader_struct};
use crate::resident::{Geometry, Part};

/// The deepest level whose keys fit 32 bits.
const NARROW_DEPTH: u32 = 10;

shader_struct! {
    struct Ruling { corner: Vec3, depth: u32, cells_per_unit: Vec3, first: u32, anchor: Vec3, _pad: u32 }
}

/// Points are numbered through all of `parts`.
#[derive(Clone, Copy)]
pub struct Cloud<'a> {
    pub parts: &'a [Part],
    /// It scales each axis and moves, but does not turn.
    pub placement: DAffine3,
    pub bounds: Bounds,
    /// How many points have no position.
    pub absent: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Curve {
    Morton,
    /// It passes each cell's children in an order that never jumps, so any run of points along it lies close together.
    Hilbert,
}

/// The points that have a position, along a curve. Those in one cell keep their order.
#[derive(Clone)]
pub struct Sorted {
    /// Of the cells at level `depth`. The high half is empty where all fit the low.
    pub keys: WideKeys,
    pub depth: u32,
    /// Each one's number in the cloud.
    pub order: Buffer<u32>,
}

impl Sorted {
    /// What `spatial/sorted.wgsl` reads, and `order`.
    pub fn bindings(&self) -> Bindings {
        let [low, high] = &self.keys;
        let keys = Bindings::default().uniform("depth", &self.depth).bind("low_keys", low).bind("high_keys", high);
        keys.bind("order", &self.order)
    }
}

impl<'a> Cloud<'a> {
    pub fn of(geometry: &'a Geometry) -> Self {
        let bounds = geometry.bounds.unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO });
        Self { parts: &geometry.parts, placement: geometry.placement, bounds, absent: geometry.absent }
    }

    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.vertices.len()).sum()
    }

    /// The user's units in one of the vertices', for each axis.
    pub fn scale(&self) -> DVec3 {
        self.placement.matrix3 * DVec3::ONE
    }

    /// A position in the vertices' coordinates.
    pub fn local(&self, position: DVec3) -> DVec3 {
        (position - self.placement.translation) / self.scale()
    }

    /// Room for one number for each point.
    pub fn array<T: bytemuck::Pod>(&self, gpu: &Gpu) -> Result<Buffer<T>> {
        gpu.buffer(self.count()).map_err(|_| {
            let [count, most] = [self.count(), gpu.capacity::<T>()].map(|count| grouped(count as u64));
            Error::new(ErrorKind::OutOfMemory, format!("there are {count} points, and this GPU can work on {most}"))
        })
    }

    /// The same, for results that go to the points with a position. The others have `blank`.
    pub fn results<T: bytemuck::Pod>(&self, gpu: &Gpu, blank: T) -> Result<Buffer<T>> {
        if self.absent > 0 { gpu.filled(self.count(), blank) } else { self.array(gpu) }
    }

    /// Sorts by the cells of `cube` at level `depth`.
    pub fn sorted(&self, gpu: &Gpu, cube: Cube, depth: u32, curve: Curve) -> Result<Sorted> {
        let (low, order) = (self.array(gpu)?, self.array(gpu)?);
        let high = gpu.buffer(if depth > NARROW_DEPTH { self.count() } else { 0 })?;
        // Counting from the cell where coordinates are finest, a stray that makes the cube huge costs no digits.
        let anchor = cube.cell_at(self.placement.translation, depth);
        let (corner, anchor) = (self.local(cube.bounds_of(anchor).min).as_vec3(), anchor.at.as_vec3());
        let cells_per_unit = (self.scale() / cube.side(depth)).as_vec3();
        for (first, part) in Part::numbered(self.parts) {
            (gpu.kernel(&MAKE_KEYS).constant("HILBERT", (curve == Curve::Hilbert).into()))
                .uniform("ruling", &Ruling { corner, depth, cells_per_unit, first: first as u32, anchor, _pad: 0 })
                .bind("vertices", &part.vertices)
                .bind("low_keys", &low)
                .bind("high_keys", &high)
                .bind("order", &order)
                .run(part.vertices.len())?;
        }
        // One more bit sends the absent to the end.
        let (keys, order) = gpu.sort_wide([low, high], order, 3 * depth + u32::from(self.absent > 0))?;
        let present = |buffer: Buffer<u32>| buffer.truncated(self.count() - self.absent);
        Ok(Sorted { keys: keys.map(present), depth, order: present(order) })
    }
}
