//! The octree of a Cloud Optimized Point Cloud (COPC 1.0, <https://copc.io>). Each node is one LAZ chunk, and adds
//! points to those of its ancestors. The nodes are listed in pages, and a page is read only when a node of it is needed.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use glam::{DVec3, IVec3};
use serde::{Deserialize, Serialize};

use super::header::LasHeader;
use super::vlr::COPC_INFO;
use crate::file::File;
use crate::scan::records::number_at;
use octant_data::Bounds;
use octant_data::error::{At, Result, refuse};

const INFO_BYTES: usize = 160;
const ENTRY_BYTES: usize = 32;
/// A cell's coordinates are 32-bit integers.
const MAX_LEVEL: i32 = 31;
/// The count of an entry that points to a page.
const POINTS_TO_PAGE: i32 = -1;
/// The number of points across the root node in the usual writers.
const USUAL_POINTS_ACROSS: f64 = 128.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VoxelKey {
    pub level: u32,
    cell: [i32; 3],
}

impl VoxelKey {
    pub fn children(self) -> impl Iterator<Item = Self> {
        let count = if self.level < MAX_LEVEL as u32 { 8 } else { 0 };
        (0..count).map(move |octant| Self {
            level: self.level + 1,
            cell: [0, 1, 2].map(|axis| 2 * self.cell[axis] + (octant >> axis & 1)),
        })
    }

    pub fn parent(self) -> Option<Self> {
        Some(Self { level: self.level.checked_sub(1)?, cell: self.cell.map(|coordinate| coordinate / 2) })
    }
}

/// The chunk of a node.
#[derive(Clone, Default)]
pub struct NodeChunk {
    pub bytes: Range<u64>,
    pub count: usize,
}

#[derive(Clone)]
enum Entry {
    Node(NodeChunk),
    /// The node and its descendants are listed in the page at these bytes.
    Page(Range<u64>),
}

pub struct Hierarchy {
    file: File,
    cube: Bounds,
    /// Rounding to the file's lattice may move a point this far out of its node.
    margin: DVec3,
    root_spacing: f64,
    entries: RefCell<HashMap<VoxelKey, Entry>>,
    /// The offsets of the pages that have been read, so that pages which point to each other are noticed.
    read_pages: RefCell<HashSet<u64>>,
}

impl Hierarchy {
    /// Reads no page yet. `None` if the header has no COPC record.
    pub fn new(file: &File, header: &LasHeader) -> Option<Self> {
        let info = header.records.get(&COPC_INFO).filter(|info| info.len() >= INFO_BYTES)?;
        let centre = DVec3::from_array(number_at(info, 0));
        let [half_size, spacing] = number_at::<[f64; 2]>(info, 24);
        let [offset, length] = number_at::<[u64; 2]>(info, 40);
        let cube = Bounds { min: centre - half_size, max: centre + half_size };
        let root_page = Entry::Page(offset..offset.saturating_add(length));
        (cube.size().is_finite() && half_size > 0.0).then(|| Self {
            file: file.clone(),
            cube,
            margin: header.lattice.scale.abs(),
            root_spacing: if spacing > 0.0 && spacing <= half_size {
                spacing
            } else {
                2.0 * half_size / USUAL_POINTS_ACROSS
            },
            entries: RefCell::new(HashMap::from([(VoxelKey::default(), root_page)])),
            read_pages: RefCell::default(),
        })
    }

    /// A box that holds the points of a node and of its descendants.
    pub fn bounds(&self, key: VoxelKey) -> Bounds {
        let side = self.cube.size() / f64::from(key.level).exp2();
        let corner = self.cube.min + IVec3::from(key.cell).as_dvec3() * side;
        Bounds { min: corner - self.margin, max: corner + side + self.margin }
    }

    /// The distance between the points, once the levels up to this one are read.
    pub fn spacing(&self, level: u32) -> f64 {
        self.root_spacing / f64::from(level).exp2()
    }

    /// The chunk of a node, or `None` if there is no such node. The node's parent must have been asked for.
    pub fn node(&self, key: VoxelKey) -> Result<Option<NodeChunk>> {
        loop {
            let entry = self.entries.borrow().get(&key).cloned();
            match entry {
                None => return Ok(None),
                Some(Entry::Node(chunk)) => return Ok(Some(chunk)),
                Some(Entry::Page(bytes)) => {
                    let start = bytes.start;
                    self.read_page(key, bytes).at(format!("byte {start}: COPC hierarchy"))?;
                }
            }
        }
    }

    fn read_page(&self, top: VoxelKey, bytes: Range<u64>) -> Result<()> {
        let offset = bytes.start;
        let is_whole = bytes.end <= self.file.size() && (bytes.end - offset).is_multiple_of(ENTRY_BYTES as u64);
        if !is_whole || self.read_pages.borrow().contains(&offset) {
            refuse!("the page is damaged, or the file is cut short");
        }
        let page = self.file.window(bytes).head(usize::MAX)?;
        let listed: Option<Vec<_>> = page.chunks_exact(ENTRY_BYTES).map(|entry| self.parse(entry)).collect();
        let Some(listed) = listed else { refuse!("a node is damaged, or the file is cut short") };
        self.read_pages.borrow_mut().insert(offset);
        let mut entries = self.entries.borrow_mut();
        entries.insert(top, Entry::Node(NodeChunk::default()));
        for (key, entry) in listed {
            entries.insert(key, entry);
            // Some writers leave out the nodes that have descendants but no points.
            let mut ancestor = key.parent();
            while let Some(missing) = ancestor.filter(|key| !entries.contains_key(key)) {
                entries.insert(missing, Entry::Node(NodeChunk::default()));
                ancestor = missing.parent();
            }
        }
        Ok(())
    }

    fn parse(&self, entry: &[u8]) -> Option<(VoxelKey, Entry)> {
        let [level, cell @ ..] = number_at::<[i32; 4]>(entry, 0);
        let offset = number_at::<u64>(entry, 16);
        let [length, count] = number_at::<[i32; 2]>(entry, 24);
        let is_in_cube = (0..=MAX_LEVEL).contains(&level) && cell.iter().all(|coordinate| coordinate >> level == 0);
        let key = is_in_cube.then_some(VoxelKey { level: level as u32, cell })?;
        if count == 0 {
            return Some((key, Entry::Node(NodeChunk::default())));
        }
        let end = offset.checked_add(u64::try_from(length).ok()?).filter(|&end| end <= self.file.size())?;
        match count {
            POINTS_TO_PAGE => Some((key, Entry::Page(offset..end))),
            _ => Some((key, Entry::Node(NodeChunk { bytes: offset..end, count: usize::try_from(count).ok()? }))),
        }
    }
}
