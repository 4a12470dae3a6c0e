//! Chooses the COPC nodes for a view by their screen-space error, as Potree does (Schütz, 2016), and holds their records,
//! so that a node is fetched and decompressed only once while the camera moves about it.

use std::cell::{Cell, RefCell};
use std::collections::{BinaryHeap, HashMap};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::octrees::NodeId;
use super::pieces::Pieces;
use super::region::Region;
use super::tile_set::TileSet;
use octant_data::error::{Result, refuse};
use octant_data::{Bounds, Points};

/// A node is wanted while the points of its ancestors are more than this many pixels apart.
const MAX_PIXELS_APART: f64 = 1.5;
/// A round adds this many points, or as many as are already there if that is more, so the first detail comes soon and
/// there are few rounds.
const MIN_ROUND_POINTS: u64 = 500_000;
/// The records that are held, as a multiple of those in view.
const HELD_PER_SHOWN: usize = 2;
const MIN_HELD_BYTES: usize = 64 << 20;

/// The nodes to show, in ascending order.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NodeChoice {
    /// Empty if the view needs nothing beyond the level of detail that the source has.
    pub nodes: Vec<NodeId>,
    /// Whether asking again, once these nodes are read, gives more.
    pub has_more: bool,
}

struct HeldNode {
    records: Vec<u8>,
    last_use: u64,
}

pub struct NodeCache {
    set: Rc<TileSet>,
    /// The levels down to this one are the source's own points, and are always shown. `None` if even the roots had to be
    /// thinned.
    overview_level: Option<u32>,
    held: RefCell<HashMap<NodeId, HeldNode>>,
    uses: Cell<u64>,
}

impl NodeCache {
    pub(super) fn new(set: Rc<TileSet>, overview_level: Option<u32>) -> Self {
        Self { set, overview_level, held: RefCell::default(), uses: Cell::new(0) }
    }

    /// Chooses the overview, and up to `budget` more points where they are furthest apart on the screen. `pixel_size`
    /// gives the size of a pixel at the nearest part of a box, or `None` if the box is out of view.
    pub fn choose(&self, pixel_size: &dyn Fn(Bounds) -> Option<f64>, budget: u64) -> Result<NodeChoice> {
        let set = &self.set;
        let held = self.held.borrow();
        let is_overview = |node: NodeId| self.overview_level.is_some_and(|level| node.level() <= level);
        // The bits of positive floats are ordered as the floats are.
        let mut queue: BinaryHeap<(u64, NodeId)> = BinaryHeap::new();
        let offer = |queue: &mut BinaryHeap<(u64, NodeId)>, node: NodeId| -> Result<()> {
            let parent_spacing = 2.0 * set.spacing(node)?;
            let error = match is_overview(node) {
                true => f64::INFINITY,
                false => pixel_size(set.occupied_box(node)?).map_or(0.0, |size| parent_spacing / size),
            };
            queue.extend((error > MAX_PIXELS_APART).then_some((error.to_bits(), node)));
            Ok(())
        };
        set.roots().into_iter().try_for_each(|root| offer(&mut queue, root))?;

        let mut choice = NodeChoice::default();
        let mut added = 0;
        let mut missing = 0;
        while let Some((_, node)) = queue.pop() {
            let Some(segment) = set.segment(node)? else { continue };
            let count = segment.stored as u64;
            if !is_overview(node) {
                if added + count > budget {
                    // Without the roots that are in view, the thinned overview shows more of the scan.
                    if node.level() == 0 {
                        return Ok(NodeChoice::default());
                    }
                    break;
                }
                let is_held = count == 0 || held.contains_key(&node);
                if !is_held && node.level() > 0 && missing >= MIN_ROUND_POINTS.max(added - missing) {
                    choice.has_more = true;
                    continue;
                }
                added += count;
                missing += if is_held { 0 } else { count };
            }
            choice.nodes.extend((count > 0).then_some(node));
            node.children().try_for_each(|child| offer(&mut queue, child))?;
        }
        if added == 0 {
            choice.nodes.clear();
        }
        choice.nodes.sort_unstable();
        Ok(choice)
    }

    /// The points of these nodes. Only the nodes that are not held are read.
    pub fn points(&self, nodes: &[NodeId]) -> Result<Points> {
        let mut held = self.held.borrow_mut();
        let mut missing = Vec::new();
        for &node in nodes.iter().filter(|node| !held.contains_key(node)) {
            let Some(segment) = self.set.listed_segment(node)? else { refuse!("the file changed while it was open") };
            missing.push((node, segment));
        }
        missing.sort_unstable_by_key(|(_, segment)| (segment.tile, segment.bytes.start));
        let (missing_nodes, segments): (Vec<_>, Vec<_>) = missing.into_iter().unzip();
        let pieces = Pieces::of_segments(&self.set, segments, &Region::default(), None)?;
        let mut missing_nodes = missing_nodes.into_iter();
        pieces.visit_records(0..pieces.count(), &mut |records| {
            held.extend(missing_nodes.next().map(|node| (node, HeldNode { records: records.to_vec(), last_use: 0 })));
            Ok(())
        })?;

        self.uses.update(|uses| uses + 1);
        let mut shown_bytes = 0;
        for node in nodes {
            if let Some(own) = held.get_mut(node) {
                own.last_use = self.uses.get();
                shown_bytes += own.records.len();
            }
        }
        drop_least_recent(&mut held, MIN_HELD_BYTES.max(HELD_PER_SHOWN * shown_bytes));
        let runs: Vec<&[u8]> = nodes.iter().filter_map(|node| Some(held.get(node)?.records.as_slice())).collect();
        pieces.decode_runs(&runs)
    }
}

fn drop_least_recent(held: &mut HashMap<NodeId, HeldNode>, max_bytes: usize) {
    let mut by_age: BinaryHeap<(u64, NodeId)> = held.iter().map(|(node, own)| (own.last_use, *node)).collect();
    let mut bytes = 0;
    while let Some((_, node)) = by_age.pop() {
        bytes += held[&node].records.len();
        if bytes > max_bytes {
            held.remove(&node);
        }
    }
}
