//! Sorts point records into the octree of a COPC file, from the top down, by grid sampling as in Entwine and Potree.
//!
//! A node lays a grid over its cube, keeps the point nearest to the centre of each cell, and passes the others to its
//! children. Points keep their order within a node, which suits LAZ's prediction. A node that is too large for memory is
//! split between spools, with the same result.

use glam::{DVec3, IVec3, U64Vec3, UVec3};

use crate::parallel::map_in_order;
use crate::scan::records::number_at;
use crate::spool::{Scratch, Spool};
use octant_data::error::Result;
use octant_data::{Bounds, Lattice};

/// COPC stores a node's coordinates as signed 32-bit integers.
const MAX_LEVEL: u32 = 30;

#[derive(Clone, Copy)]
pub struct OctreeLimits {
    /// A node with no more points than this has no children.
    pub leaf_points: u64,
    /// A node's sampling grid has two to this power of cells along each side.
    pub grid_bits: u32,
}

impl OctreeLimits {
    pub const USUAL: Self = Self { leaf_points: 50_000, grid_bits: 7 };
}

/// Keys sort from coarse levels to fine ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeKey {
    pub level: u32,
    pub cell: [u32; 3],
}

impl NodeKey {
    fn child(self, octant: usize) -> Self {
        Self {
            level: self.level + 1,
            cell: std::array::from_fn(|axis| 2 * self.cell[axis] + (octant >> axis & 1) as u32),
        }
    }

    pub fn ancestor(self, level: u32) -> Self {
        Self { level, cell: self.cell.map(|coordinate| coordinate >> (self.level - level)) }
    }
}

pub struct SampledOctree {
    /// The lowest corner of the root's cube. It is that of the points too, as some readers assume.
    pub corner: DVec3,
    pub side: f64,
    lattice: Lattice,
    record_length: usize,
    limits: OctreeLimits,
}

/// Turns the records of a node into the bytes to store. It runs on any thread.
pub type Compress<'a> = &'a (dyn Fn(&[u8]) -> Result<Vec<u8>> + Sync);

pub struct FinishedNode {
    pub key: NodeKey,
    pub count: usize,
    pub chunk: Vec<u8>,
}

/// Receives records for the child in an octant.
type PassDown<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<()>;

impl SampledOctree {
    pub fn new(bounds: Bounds, lattice: Lattice, record_length: usize, limits: OctreeLimits) -> Self {
        let side = bounds.size().max_element().max(lattice.scale.abs().max_element());
        Self { corner: bounds.min, side, lattice, record_length, limits }
    }

    /// The distance between the points of the root.
    pub fn spacing(&self) -> f64 {
        self.side / f64::from(1 << self.limits.grid_bits)
    }

    /// Passes each node of the subtree at `key` to `take`, in no fixed order.
    pub fn build(
        &self,
        key: NodeKey,
        records: Box<dyn Spool>,
        scratch: Scratch,
        compress: Compress,
        take: &mut dyn FnMut(FinishedNode) -> Result<()>,
    ) -> Result<()> {
        if records.size() <= scratch.memory || self.is_leaf(key, records.size()) {
            return self.build_in_memory(key, records.into_bytes()?, compress, take);
        }
        let mut children = (0..8).map(|_| (scratch.new_spool)()).collect::<Result<Vec<_>>>()?;
        let sample = self.split(key, &*records, &mut |octant, records| children[octant].append(records))?;
        drop(records);
        take(self.finish(key, &sample, compress)?)?;
        drop(sample);
        for (octant, child) in children.into_iter().enumerate().filter(|(_, child)| child.size() > 0) {
            self.build(key.child(octant), child, scratch, compress, take)?;
        }
        Ok(())
    }

    /// Builds one level after another, with the nodes of a level on all cores.
    fn build_in_memory(
        &self,
        key: NodeKey,
        records: Vec<u8>,
        compress: Compress,
        take: &mut dyn FnMut(FinishedNode) -> Result<()>,
    ) -> Result<()> {
        let process = |(key, records): (NodeKey, Vec<u8>)| {
            let mut children: [Vec<u8>; 8] = Default::default();
            let sample = match self.is_leaf(key, records.size()) {
                true => records,
                false => {
                    self.split(key, &records, &mut |octant, records| Spool::append(&mut children[octant], records))?
                }
            };
            Ok((self.finish(key, &sample, compress)?, children))
        };
        let mut level = vec![(key, records)];
        while !level.is_empty() {
            let mut nodes = std::mem::take(&mut level).into_iter().map(Ok);
            map_in_order(&mut nodes, &process, &mut |(node, children)| {
                let children = children.into_iter().enumerate().filter(|(_, records)| !records.is_empty());
                level.extend(children.map(|(octant, records)| (node.key.child(octant), records)));
                take(node)
            })?;
        }
        Ok(())
    }

    fn finish(&self, key: NodeKey, records: &[u8], compress: Compress) -> Result<FinishedNode> {
        Ok(FinishedNode { key, count: records.len() / self.record_length, chunk: compress(records)? })
    }

    /// A cube that is smaller than a step of the lattice holds only coincident points, which no split would part.
    fn is_leaf(&self, key: NodeKey, bytes: u64) -> bool {
        bytes / self.record_length as u64 <= self.limits.leaf_points
            || key.level == MAX_LEVEL
            || self.side / f64::from(1 << key.level) < self.lattice.scale.abs().min_element()
    }

    /// The cell of a point in the grid of its node at this level, and its squared distance from the cell's centre.
    #[inline]
    fn locate(&self, record: &[u8], level: u32) -> (UVec3, f32) {
        let position = number_at::<IVec3>(record, 0).as_dvec3() * self.lattice.scale + self.lattice.offset;
        let cells = 1u64 << (level + self.limits.grid_bits);
        // Scaling by a power of two is exact, so all levels agree on which side of a border a point lies.
        let scaled = (position - self.corner) / self.side * cells as f64;
        let cell = scaled.as_u64vec3().min(U64Vec3::splat(cells - 1));
        let distance = (scaled - cell.as_dvec3() - 0.5).length_squared();
        (cell.as_uvec3() & ((1u32 << self.limits.grid_bits) - 1), distance as f32)
    }

    /// The rows of the points that a node keeps, in rising order.
    fn sampled_rows(&self, key: NodeKey, records: &dyn Spool) -> Result<Vec<u64>> {
        let bits = self.limits.grid_bits;
        // For each cell, its place in `nearest` plus one, or 0 while the cell is empty.
        let mut slots = vec![0u32; 1 << (3 * bits)];
        let mut nearest: Vec<(f32, u64)> = Vec::new();
        let mut row = 0;
        records.read_blocks(self.record_length, &mut |block| {
            for record in block.chunks_exact(self.record_length) {
                let (cell, distance) = self.locate(record, key.level);
                let slot = &mut slots[(cell.x + ((cell.y + (cell.z << bits)) << bits)) as usize];
                if *slot == 0 {
                    nearest.push((distance, row));
                    *slot = nearest.len() as u32;
                } else if distance < nearest[*slot as usize - 1].0 {
                    nearest[*slot as usize - 1] = (distance, row);
                }
                row += 1;
            }
            Ok(())
        })?;
        let mut rows: Vec<u64> = nearest.into_iter().map(|(_, row)| row).collect();
        rows.sort_unstable();
        Ok(rows)
    }

    /// Returns the records that the node keeps.
    fn split(&self, key: NodeKey, records: &dyn Spool, pass_down: PassDown) -> Result<Vec<u8>> {
        let mut sampled = self.sampled_rows(key, records)?.into_iter().peekable();
        let mut sample = Vec::new();
        let mut passed: [Vec<u8>; 8] = Default::default();
        let mut row = 0;
        records.read_blocks(self.record_length, &mut |block| {
            for record in block.chunks_exact(self.record_length) {
                if sampled.next_if_eq(&row).is_some() {
                    sample.extend_from_slice(record);
                } else {
                    let half = self.locate(record, key.level).0 >> (self.limits.grid_bits - 1);
                    passed[(half.x + 2 * half.y + 4 * half.z) as usize].extend_from_slice(record);
                }
                row += 1;
            }
            for (octant, records) in passed.iter_mut().enumerate() {
                pass_down(octant, records)?;
                records.clear();
            }
            Ok(())
        })?;
        Ok(sample)
    }
}
