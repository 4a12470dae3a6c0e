//! The nodes of all the COPC tiles of a scan, as one forest.

use serde::{Deserialize, Serialize};

use super::hierarchy::{Hierarchy, VoxelKey};
use super::segments::Segment;
use super::tile_set::{TileSet, in_tile};
use octant_data::Bounds;
use octant_data::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId {
    tile: usize,
    key: VoxelKey,
}

impl NodeId {
    pub(super) fn level(self) -> u32 {
        self.key.level
    }

    /// The nodes that may exist below this node.
    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        self.key.children().map(move |key| Self { key, ..self })
    }
}

impl TileSet {
    pub fn roots(&self) -> Vec<NodeId> {
        (0..self.tiles.len()).map(|tile| NodeId { tile, key: VoxelKey::default() }).collect()
    }

    fn hierarchy(&self, node: NodeId) -> Result<&Hierarchy> {
        let hierarchy = self.tiles.get(node.tile).and_then(|tile| tile.hierarchy.as_ref());
        hierarchy.ok_or_else(|| Error::input("the file changed while it was open"))
    }

    /// The cube of a node. This needs no page of the hierarchy.
    pub fn cube(&self, node: NodeId) -> Result<Bounds> {
        Ok(self.hierarchy(node)?.bounds(node.key))
    }

    /// The part of a node's cube within the bounds that its tile states. A cube over flat ground is mostly empty.
    pub fn occupied_box(&self, node: NodeId) -> Result<Bounds> {
        let cube = self.cube(node)?;
        Ok(self.tiles[node.tile].header.stated_bounds().and_then(|stated| stated.intersection(cube)).unwrap_or(cube))
    }

    /// The distance between the points of a node and its ancestors.
    pub fn spacing(&self, node: NodeId) -> Result<f64> {
        Ok(self.hierarchy(node)?.spacing(node.key.level))
    }

    /// `None` if there is no such node. The node's parent must have been asked for.
    pub fn segment(&self, node: NodeId) -> Result<Option<Segment>> {
        let chunk = in_tile(self.hierarchy(node)?.node(node.key), self.place(node.tile))?;
        Ok(chunk.map(|chunk| Segment { tile: node.tile, bytes: chunk.bytes, stored: chunk.count, is_clipped: false }))
    }

    /// Like [`Self::segment`], for a node whose ancestors may not have been asked for. `None` also if it has no points.
    pub fn listed_segment(&self, node: NodeId) -> Result<Option<Segment>> {
        if let Some(key) = node.key.parent() {
            self.listed_segment(NodeId { key, ..node })?;
        }
        let segment = self.segment(node)?;
        Ok(segment.filter(|segment| segment.stored > 0))
    }
}
