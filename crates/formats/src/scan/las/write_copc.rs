//! Writes the points and the hierarchy of a Cloud Optimized Point Cloud (COPC 1.0, <https://copc.io>): a LAZ 1.4 file in
//! which each chunk is a node of an octree. Coarse levels come first, so that a viewer's first requests are adjacent.

use std::collections::BTreeMap;

use super::compression::LazCompressor;
use super::vlr::VlrKey;
use super::write_octree::{NodeKey, SampledOctree};
use crate::format::Sink;
use crate::io_error::write_error;
use crate::spool::{Scratch, Spool};
use octant_data::error::{Result, refuse};
use octant_data::{LasRecord, grouped};

pub const INFO: VlrKey = ("copc", 1);
pub const INFO_BYTES: usize = 160;
const HIERARCHY: VlrKey = ("copc", 1000);
const EXTENDED_HEAD_BYTES: usize = 60;
/// A page of the hierarchy may start at every level that is a multiple of this.
const LEVELS_IN_A_PAGE: u32 = 4;
/// A subtree of fewer nodes stays in the page above it, since a request costs more than their entries.
const MIN_PAGE_NODES: usize = 64;
/// The point count of an entry that refers to a page.
const PAGE: i32 = -1;

/// A node's chunk, or a further page, in the hierarchy.
#[derive(Clone, Copy, Default)]
pub struct HierarchyEntry {
    key: NodeKey,
    offset: u64,
    pub bytes: i32,
    pub count: i32,
}

impl HierarchyEntry {
    fn append_to(&self, page: &mut Vec<u8>) {
        page.extend(self.key.level.to_le_bytes());
        page.extend_from_slice(bytemuck::bytes_of(&self.key.cell));
        page.extend(self.offset.to_le_bytes());
        page.extend_from_slice(bytemuck::bytes_of(&[self.bytes, self.count]));
    }
}

/// Writes a chunk for each node, and returns their entries in the order of the file.
pub fn write_nodes(
    octree: &SampledOctree,
    records: Box<dyn Spool>,
    compressor: &LazCompressor,
    scratch: Scratch,
    out: &mut dyn Sink,
) -> Result<Vec<HierarchyEntry>> {
    if records.size() == 0 {
        return Ok(Vec::new());
    }
    let mut chunks = (scratch.new_spool)()?;
    let mut spooled = BTreeMap::new();
    octree.build(NodeKey::default(), records, scratch, &|records| compressor.chunk(records), &mut |node| {
        let (Ok(bytes), Ok(count)) = (node.chunk.len().try_into(), node.count.try_into()) else {
            refuse!("{} points coincide, more than a node of COPC holds; save as .laz", grouped(node.count as u64));
        };
        spooled.insert(node.key, HierarchyEntry { key: node.key, offset: chunks.size(), bytes, count });
        chunks.append(&node.chunk)
    })?;
    let mut offset = out.stream_position().map_err(write_error)?;
    let mut entries = Vec::new();
    let mut chunk = Vec::new();
    for entry in spooled.into_values() {
        chunk.resize(entry.bytes as usize, 0);
        chunks.read_at(entry.offset, &mut chunk)?;
        out.write_all(&chunk).map_err(write_error)?;
        entries.push(HierarchyEntry { offset, ..entry });
        offset += chunk.len() as u64;
    }
    Ok(entries)
}

pub struct Hierarchy {
    pub record: LasRecord,
    root_page: HierarchyEntry,
}

impl Hierarchy {
    /// Lays out the pages in an extended record that will be written at the offset `start`.
    pub fn new(nodes: &[HierarchyEntry], start: u64) -> Self {
        let mut bytes = vec![0; EXTENDED_HEAD_BYTES];
        let empty_root = [HierarchyEntry::default()];
        let root_page = append_pages(if nodes.is_empty() { &empty_root } else { nodes }, start, &mut bytes);
        let length = (bytes.len() - EXTENDED_HEAD_BYTES) as u64;
        let (user, number) = HIERARCHY;
        bytes[2..2 + user.len()].copy_from_slice(user.as_bytes());
        bytes[18..20].copy_from_slice(&number.to_le_bytes());
        bytes[20..28].copy_from_slice(&length.to_le_bytes());
        Self { record: LasRecord { is_extended: true, bytes }, root_page }
    }

    /// The start of the info record's content, whose rest is reserved. `times` are the earliest and latest GPS time.
    pub fn info(&self, octree: &SampledOctree, times: [f64; 2]) -> Vec<u8> {
        let half = octree.side / 2.0;
        let centre = octree.corner + half;
        let cube = [centre.x, centre.y, centre.z, half, octree.spacing()];
        let root_page = [self.root_page.offset, self.root_page.bytes as u64];
        [bytemuck::bytes_of(&cube), bytemuck::bytes_of(&root_page), bytemuck::bytes_of(&times)].concat()
    }
}

/// Appends the pages of a subtree, whose root is the first node. Returns the entry that refers to its top page.
fn append_pages(nodes: &[HierarchyEntry], start: u64, record: &mut Vec<u8>) -> HierarchyEntry {
    let root = nodes[0].key;
    let next_level = root.level + LEVELS_IN_A_PAGE;
    let mut page = Vec::new();
    let mut subtrees = BTreeMap::<NodeKey, Vec<HierarchyEntry>>::new();
    for node in nodes {
        match node.key.level < next_level {
            true => node.append_to(&mut page),
            false => subtrees.entry(node.key.ancestor(next_level)).or_default().push(*node),
        }
    }
    for subtree in subtrees.values() {
        match subtree.len() < MIN_PAGE_NODES {
            true => subtree.iter().for_each(|node| node.append_to(&mut page)),
            false => append_pages(subtree, start, record).append_to(&mut page),
        }
    }
    let offset = start + record.len() as u64;
    record.extend_from_slice(&page);
    HierarchyEntry { key: root, offset, bytes: page.len() as i32, count: PAGE }
}
