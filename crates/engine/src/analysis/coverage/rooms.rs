//! Segments a plan into rooms, by a distance transform and region growing on a raster.
//!
//! The cells that are more than half a door's width from every wall form the cores of the rooms. The cores then grow
//! until they meet, which happens in the doorways.

use std::collections::VecDeque;

use glam::{DVec2, IVec2};

use super::segment::Wall;
use octant_data::error::Result;
use octant_data::{Bounds, rings};
use octant_gpu::Gpu;

const CELLS_ACROSS: f64 = 900.0;
const DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
/// A gap narrower than this fraction of the widest door is a flaw in the drawing, such as that beside a door's leaf.
const NARROWEST_DOOR: f64 = 0.2;
/// Doors are taken to be drawn open if rooms with doors make up this fraction of the area. The threshold is high
/// because, even with the doors drawn shut, half of a house may be joined by open doorways.
const OPEN_PLAN: f64 = 0.7;
const UNLABELLED: u32 = 0;
const OUTDOORS: u32 = 1;

pub struct Rooms {
    origin: DVec2,
    cell: f64,
    size: IVec2,
    /// For each cell, a bit for each of `DIRECTIONS` that a wall blocks.
    blocked: Vec<u8>,
    labels: Vec<u32>,
    /// Whether each label is indoors. Spaces too narrow to have a core, such as the inside of a double wall, have
    /// labels past the end of this list.
    is_indoors: Vec<bool>,
}

impl Rooms {
    pub async fn find(gpu: &Gpu, walls: &[Wall], bounds: Bounds, door: f64) -> Result<Self> {
        let longest = bounds.size().max_element();
        let door = door.min(longest);
        let cell = longest / CELLS_ACROSS;
        // The margin includes an irregular fraction of a cell, so that walls at round coordinates pass between the
        // cells' centres.
        let margin = door / 2.0 + 3.4137 * cell;
        let size = ((bounds.size().truncate() + 2.0 * margin) / cell).ceil().as_ivec2() + 1;
        let origin = bounds.min.truncate() - margin;
        let count = size.element_product() as usize;
        let mut rooms = Self {
            origin,
            cell,
            size,
            blocked: vec![0; count],
            labels: vec![UNLABELLED; count],
            is_indoors: Vec::new(),
        };
        walls.iter().for_each(|wall| rooms.rasterise(*wall));

        gpu.yield_to_page().await?;
        let clearances = rooms.clearances();
        let is_core = |cell: usize| f64::from(clearances[cell]) > door / 2.0 / rooms.cell + 0.5;
        let cores: Vec<bool> = (0..count).map(is_core).collect();
        gpu.yield_to_page().await?;
        let narrowest = NARROWEST_DOOR * door / 2.0 / rooms.cell + 0.5;
        let mut next_passage = OUTDOORS;
        rooms.label_all(&mut next_passage, |cell| f64::from(clearances[cell]) > narrowest);
        let passages = std::mem::replace(&mut rooms.labels, vec![UNLABELLED; count]);

        gpu.yield_to_page().await?;
        let mut next = OUTDOORS;
        rooms.label_all(&mut next, |cell| cores[cell]);
        let has_door = rooms.doors(next, &passages, next_passage);
        gpu.yield_to_page().await?;
        let labelled = (0..count).filter(|cell| cores[*cell]).collect();
        rooms.grow(labelled, |_| true);
        gpu.yield_to_page().await?;
        rooms.is_indoors = rooms.indoors(has_door);
        rooms.label_all(&mut next, |_| true);
        gpu.yield_to_page().await?;
        Ok(rooms)
    }

    fn number(&self, cell: IVec2) -> Option<usize> {
        (cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all()).then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    fn beside(&self, cell: usize, direction: IVec2) -> Option<usize> {
        self.number(IVec2::new(cell as i32 % self.size.x, cell as i32 / self.size.x) + direction)
    }

    fn rasterise(&mut self, wall: Wall) {
        let [start, end] = wall.map(|end| (end - self.origin) / self.cell);
        for (axis, other) in [(0, 1), (1, 0)] {
            let [low, high] = [start[other].min(end[other]), start[other].max(end[other])];
            for line in (low.ceil().max(0.0) as i32)..(high.ceil() as i32).min(self.size[other]) {
                let mut cell = IVec2::splat(line);
                cell[axis] = start.lerp(end, (f64::from(line) - start[other]) / (end[other] - start[other]))[axis]
                    .floor() as i32;
                for (cell, direction) in [(cell, axis), (cell + DIRECTIONS[axis], axis + 2)] {
                    self.number(cell).into_iter().for_each(|cell| self.blocked[cell] |= 1 << direction);
                }
            }
        }
    }

    /// Each cell's distance to the nearest wall, in cells, by a two-pass chamfer transform (Borgefors, 1986).
    fn clearances(&self) -> Vec<f32> {
        let mut clearances: Vec<f32> =
            self.blocked.iter().map(|blocked| if *blocked == 0 { f32::MAX } else { 0.5 }).collect();
        let width = self.size.x as usize;
        for _ in 0..2 {
            for cell in width + 1..clearances.len() {
                let [straight, diagonal] = [[1, width], [width + 1, width - 1]]
                    .map(|[one, other]| clearances[cell - one].min(clearances[cell - other]));
                clearances[cell] = clearances[cell].min(straight + 1.0).min(diagonal + std::f32::consts::SQRT_2);
            }
            clearances.reverse();
        }
        clearances
    }

    fn label_all(&mut self, next: &mut u32, is_open: impl Fn(usize) -> bool) {
        for cell in (0..self.labels.len()).filter(|cell| is_open(*cell)) {
            if self.labels[cell] == UNLABELLED {
                self.labels[cell] = *next;
                *next += 1;
                self.grow([cell].into(), &is_open);
            }
        }
    }

    fn grow(&mut self, mut front: VecDeque<usize>, is_open: impl Fn(usize) -> bool) {
        while let Some(cell) = front.pop_front() {
            for (bit, direction) in DIRECTIONS.into_iter().enumerate() {
                let next = self
                    .beside(cell, direction)
                    .filter(|next| self.blocked[cell] >> bit & 1 == 0 && self.labels[*next] == UNLABELLED);
                if let Some(next) = next.filter(|next| is_open(*next)) {
                    self.labels[next] = self.labels[cell];
                    front.push_back(next);
                }
            }
        }
    }

    /// For each core, whether it shares its passage with another core. A passage is an area connected by gaps at least
    /// as wide as the narrowest door.
    fn doors(&self, labels: u32, passages: &[u32], passage_count: u32) -> Vec<bool> {
        let mut passage_of = vec![UNLABELLED; labels as usize];
        for (label, passage) in self.labels.iter().zip(passages).filter(|(label, _)| **label != UNLABELLED) {
            passage_of[*label as usize] = *passage;
        }
        let mut cores_in = vec![0; passage_count as usize];
        passage_of.iter().for_each(|passage| cores_in[*passage as usize] += 1);
        let has_door = |(passage, label): (&u32, u32)| label > OUTDOORS && cores_in[*passage as usize] > 1;
        passage_of.iter().zip(0..).map(has_door).collect()
    }

    /// Decides which rooms are indoors. Where most rooms have doors, a room without a door is taken to be a void
    /// between rooms.
    fn indoors(&self, has_door: Vec<bool>) -> Vec<bool> {
        let mut areas = vec![0; has_door.len()];
        self.labels.iter().filter(|label| **label > OUTDOORS).for_each(|label| areas[*label as usize] += 1);
        let with_doors: usize =
            areas.iter().zip(&has_door).filter(|(_, has_door)| **has_door).map(|(area, _)| area).sum();
        if with_doors as f64 > OPEN_PLAN * areas.iter().sum::<usize>() as f64 {
            has_door
        } else {
            areas.iter().map(|area| *area > 0).collect()
        }
    }

    /// Whether a point is indoors. If the walls enclose nothing, every point is.
    pub fn holds(&self, point: DVec2) -> bool {
        self.is_indoors.get(self.label_at(point) as usize) == Some(&true) || !self.is_indoors.contains(&true)
    }

    pub fn label_at(&self, point: DVec2) -> u32 {
        self.number(((point - self.origin) / self.cell).round().as_ivec2()).map_or(OUTDOORS, |cell| self.labels[cell])
    }

    /// The outlines of the rooms that contain these points or, with no points, of everything indoors.
    pub fn outlines(&self, points: &[DVec2]) -> Vec<Vec<DVec2>> {
        let chosen: Vec<u32> = points.iter().map(|point| self.label_at(*point)).collect();
        let is_chosen = |cell: usize| match self.labels[cell] {
            label if chosen.is_empty() => self.is_indoors.get(label as usize) == Some(&true),
            label => chosen.contains(&label),
        };
        let placed = |ring: Vec<DVec2>| ring.into_iter().map(|corner| self.origin + corner * self.cell).collect();
        rings(self.size.as_uvec2(), &is_chosen).into_iter().map(placed).collect()
    }
}
