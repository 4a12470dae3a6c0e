//! A scan's points in a spool, arranged so that the points of any cells can be read without the rest.
//!
//! Each piece of the scan is sorted by cell, as a run of an external sort is. One file then serves any number of tiles,
//! whatever order the scan was in.

use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec4};

use super::partition::Partition;
use super::placed::PlacedScan;
use super::workspace::Workspace;
use crate::resident::{Attribute, Column, Geometry, Meaning};
use crate::spatial::part_capacity;
use octant_data::error::Result;
use octant_data::{Array, Bounds, Points};
use octant_formats::{Spool, map_in_order};
use octant_gpu::{Gpu, Job, MISSING};

/// Smaller cells make a tile's margin cheaper to read, and larger cells make fewer reads.
const CELLS_IN_A_TILE: usize = 64;
const MIN_CELL_POINTS: usize = 64;
const POINTS_IN_A_JOB: usize = 1 << 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    /// The position before it is scaled to true shape.
    pub position: DVec3,
    pub row: u64,
    normal: Vec3,
    pub cell: u32,
}

/// Some of a store's points, on the host and on the GPU.
pub struct Cloud {
    pub entries: Vec<Entry>,
    pub geometry: Rc<Geometry>,
}

struct SortedPiece {
    start: u64,
    /// How many of the piece's entries come before each cell, and then their number.
    offsets: Vec<u32>,
}

pub struct TileStore {
    pub placed: PlacedScan,
    /// The cells, in true shape.
    pub partition: Partition,
    has_normals: bool,
    spool: Box<dyn Spool>,
    pieces: Vec<SortedPiece>,
}

pub fn normals_of(points: &Points) -> Option<&Array> {
    points.attributes.iter().find(|array| array.name == "normal" && matches!(array.components, 2 | 3))
}

impl TileStore {
    pub fn new(placed: &PlacedScan, has_normals: bool, workspace: &Workspace, job: &Job) -> Result<Self> {
        let sample = placed.sample(job)?.iter().map(|(position, row)| (position * placed.scale, *row)).collect();
        let cell_points = (workspace.tile_points / CELLS_IN_A_TILE).max(MIN_CELL_POINTS);
        let partition = Partition::new(sample, (placed.present as usize).div_ceil(cell_points));
        let mut store =
            Self { placed: placed.clone(), partition, has_normals, spool: workspace.spool()?, pieces: Vec::new() };
        for index in placed.piece_indices(job, "Making tiles") {
            store.add_piece(index?)?;
        }
        store.partition.finish();
        Ok(store)
    }

    /// How many of an entry's first bytes are stored.
    fn entry_bytes(&self) -> usize {
        if self.has_normals { std::mem::offset_of!(Entry, cell) } else { std::mem::offset_of!(Entry, normal) }
    }

    /// Sorts by counting, which keeps the order of the rows within a cell.
    fn add_piece(&mut self, index: usize) -> Result<()> {
        let points = self.placed.piece(index)?;
        let first_row = self.placed.scan.starts[index];
        let scale = self.placed.scale;
        let cells = cells_of(&points.position, first_row, scale, &self.partition)?;
        let placed = || (0..cells.len()).filter(|&point| points.position[point].is_finite());
        let mut offsets = vec![0u32; self.partition.cell_count() + 1];
        for point in placed() {
            offsets[cells[point] as usize + 1] += 1;
            self.partition.add(cells[point] as usize, points.position[point] * scale);
        }
        (1..offsets.len()).for_each(|cell| offsets[cell] += offsets[cell - 1]);

        let normals = normals_of(&points).filter(|_| self.has_normals);
        let width = self.entry_bytes();
        let mut bytes = vec![0; offsets[offsets.len() - 1] as usize * width];
        let mut next = offsets.clone();
        for point in placed() {
            let mut entry =
                Entry { position: points.position[point], row: first_row + point as u64, ..Entry::zeroed() };
            if let Some(normals) = normals {
                (0..normals.components).for_each(|axis| entry.normal[axis] = normals.get(point, axis) as f32);
            }
            let place = &mut next[cells[point] as usize];
            bytes[*place as usize * width..][..width].copy_from_slice(&bytemuck::bytes_of(&entry)[..width]);
            *place += 1;
        }
        self.pieces.push(SortedPiece { start: self.spool.size(), offsets });
        self.spool.append(&bytes)
    }

    /// Adds the points of `cells`, which must be in rising order. With a `region` in true shape, only the points in it.
    pub fn read(&self, cells: &[usize], region: Option<Bounds>, entries: &mut Vec<Entry>) -> Result<()> {
        let width = self.entry_bytes();
        let mut bytes = Vec::new();
        for SortedPiece { start, offsets } in &self.pieces {
            for adjacent in cells.chunk_by(|cell, next| cell + 1 == *next) {
                let first = offsets[adjacent[0]];
                bytes.resize((offsets[adjacent[0] + adjacent.len()] - first) as usize * width, 0);
                if bytes.is_empty() {
                    continue;
                }
                self.spool.read_at(start + u64::from(first) * width as u64, &mut bytes)?;
                let mut stored = bytes.chunks_exact(width);
                for &cell in adjacent {
                    for bytes in stored.by_ref().take((offsets[cell + 1] - offsets[cell]) as usize) {
                        let mut entry = Entry { cell: cell as u32, ..Entry::zeroed() };
                        bytemuck::bytes_of_mut(&mut entry)[..width].copy_from_slice(bytes);
                        if region.is_none_or(|region| region.contains(entry.position * self.placed.scale)) {
                            entries.push(entry);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Like `read`, for as many of the first `cells` as give at most `limit` points, or else one cell. Those cells are
    /// taken off the list.
    pub fn read_batch(
        &self,
        cells: &mut &[usize],
        region: Option<Bounds>,
        limit: usize,
        entries: &mut Vec<Entry>,
    ) -> Result<()> {
        let before = entries.len();
        while !cells.is_empty() {
            let mut total = entries.len() - before;
            let fitting = cells.iter().take_while(|&&cell| {
                total += self.partition.count_in(cell);
                total <= limit
            });
            let count = fitting.count().max(usize::from(entries.len() == before));
            if count == 0 {
                break;
            }
            self.read(&cells[..count], region, entries)?;
            *cells = &cells[count..];
        }
        Ok(())
    }

    pub fn upload(&self, gpu: &Gpu, entries: Vec<Entry>) -> Result<Cloud> {
        let mut geometry = self.placed.upload(gpu, entries.iter().map(|entry| entry.position).collect())?;
        if self.has_normals {
            let packed = |&Entry { normal, .. }: &Entry| match normal.is_finite() {
                true => normal.extend(normal.length()),
                false => Vec4::splat(MISSING),
            };
            let column = |entries: &[Entry]| {
                let values = gpu.upload(&entries.iter().map(packed).collect::<Vec<_>>())?.cast();
                Ok(Column { values, stride: 4, base: 0.0, scale: 1.0 })
            };
            let columns = entries.chunks(part_capacity(gpu)).map(column).collect::<Result<_>>()?;
            Rc::make_mut(&mut geometry).attributes.push(Attribute::stored("normal", Meaning::Vector, columns));
        }
        Ok(Cloud { entries, geometry })
    }
}

fn cells_of(positions: &[DVec3], first_row: u64, scale: DVec3, partition: &Partition) -> Result<Vec<u32>> {
    let locate = |(job, positions): (usize, &[DVec3])| {
        let rows = first_row + (job * POINTS_IN_A_JOB) as u64..;
        Ok(positions.iter().zip(rows).map(|(position, row)| partition.cell_of(position * scale, row) as u32).collect())
    };
    let mut cells = Vec::with_capacity(positions.len());
    map_in_order(&mut positions.chunks(POINTS_IN_A_JOB).enumerate().map(Ok), &locate, &mut |more: Vec<u32>| {
        cells.extend(more);
        Ok(())
    })?;
    Ok(cells)
}
