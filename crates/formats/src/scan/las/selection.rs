//! Chooses the points of a scan for a region and a budget.
//!
//! COPC gives the levels of its octree that fit the budget, and only the nodes that touch the region are read. Other
//! files have no levels, so every nth point is kept, and only whole tiles are skipped.

use std::fmt;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::octrees::NodeId;
use super::pieces::{Pieces, is_scan};
use super::refinement::NodeCache;
use super::region::Region;
use super::segments::{Segment, segments_of};
use super::tile_set::{TileSet, in_tile};
use crate::Options;
use crate::file::{File, Folder};
use octant_data::error::{At, Result};
use octant_data::{Bounds, grouped};

/// COPC that exceeds the page's budget opens with at most this many points, so that it shows at once.
const OVERVIEW_POINTS: u64 = 500_000;
/// A level of detail with more points is not refined in the view, which sends all its points to the GPU each time.
const MAX_REFINED_POINTS: usize = 2_000_000;
/// The nodes that a region touches may hold this many times its budget, since their points outside it are dropped.
const MAX_READ_PER_KEPT: u64 = 3;

/// What Octant itself asks of a scan, besides the user's reading options. It is no part of a scene.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ScanRequest {
    /// How many points the GPU is expected to hold. The option `max_points` overrides it.
    pub budget: Option<u64>,
    /// Only the points in this region are needed, but others may come with them.
    pub region: Region,
    /// If there are any, the view needs exactly these nodes.
    pub nodes: Vec<NodeId>,
}

impl ScanRequest {
    /// The page's budget for a region of a scan that exceeds `budget`. A region may have to be held in memory.
    pub const MAX_REGION_POINTS: u64 = 10_000_000;
}

/// Says that only some of the points were read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelOfDetail {
    pub points: u64,
    /// The finest level that was read, if the octree has finer levels.
    pub level: Option<u32>,
    /// One point in this many was kept.
    pub step: u64,
}

impl fmt::Display for LevelOfDetail {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let levels = self.level.map(|level| format!("the octree down to level {level}"));
        let thinning = (self.step > 1).then(|| format!("one point in {}", grouped(self.step)));
        f.write_str(&Vec::from_iter(thinning.into_iter().chain(levels)).join(" of "))
    }
}

/// The points that were chosen from a scan.
#[derive(Clone)]
pub struct ScanSelection {
    pub pieces: Pieces,
    /// The number of points in the files.
    pub total: u64,
    pub detail: Option<LevelOfDetail>,
    /// Set if the view may add finer nodes to a level of detail.
    pub nodes: Option<Rc<NodeCache>>,
    pub warnings: Vec<String>,
}

impl ScanSelection {
    /// `None` unless the file is LAS, LAZ or a list of tiles. Points are read only to clip them to a region.
    pub fn open(file: &File, folder: &dyn Folder, options: &Options, request: &ScanRequest) -> Result<Option<Self>> {
        is_scan(file)?.then(|| Self::new(file, folder, options, request)).transpose()
    }

    pub(super) fn new(file: &File, folder: &dyn Folder, options: &Options, request: &ScanRequest) -> Result<Self> {
        let set = Rc::new(TileSet::open(file, folder, options)?);
        let total = set.count();
        let exact = Region::of_corners(options.region.as_deref().unwrap_or_default()).at("region")?;
        let region = exact.intersection(&request.region);
        let is_everywhere = region.is_everywhere();
        let automatic = request.budget.map(|budget| match total > budget && !is_everywhere {
            true => budget.min(ScanRequest::MAX_REGION_POINTS),
            false => budget,
        });
        let mut budget = options.max_points.or(automatic).filter(|&budget| budget < total);
        let mut warnings = set.warnings.clone();

        let mut chosen = Candidates::default();
        if set.has_levels() && (budget.is_some() || options.level.is_some() || !is_everywhere) {
            if options.max_points.is_none() && options.level.is_none() && is_everywhere {
                budget = budget.map(|budget| budget.min(OVERVIEW_POINTS));
            }
            chosen.add_levels(&set, &region, budget.unwrap_or(u64::MAX), options.level)?;
        } else {
            chosen.add_tiles(&set, &region)?;
            warnings.extend(options.level.map(|_| "only COPC has levels, so \"level\" has no effect".to_owned()));
        }

        // Clipping costs a pass over the points, so it is done only if it was asked for, or saves thinning them.
        let clips = !exact.is_everywhere() || budget.is_some_and(|budget| count(&chosen.segments) > budget);
        let clip = if clips { region } else { Region::default() };
        let pieces = Pieces::of_segments(&set, chosen.clipped_segments(&clip), &clip, budget)?;
        let detail = LevelOfDetail { points: pieces.count() as u64, level: chosen.level, step: pieces.step() as u64 };
        let detail = Some(detail).filter(|detail| detail.level.is_some() || detail.step > 1);
        if let Some(detail) = detail {
            let [points, total] = [detail.points, total].map(grouped);
            warnings.push(format!("only a level of detail is read: {points} of its {total} points ({detail})"));
        }
        let is_refinable = set.has_levels() && is_everywhere && options.level.is_none();
        let overview = detail.filter(|_| is_refinable && pieces.count() <= MAX_REFINED_POINTS);
        let nodes = overview.map(|detail| Rc::new(NodeCache::new(set, detail.level.filter(|_| detail.step == 1))));
        Ok(Self { pieces, total, detail, nodes, warnings })
    }
}

/// Segments that may have points in the region, each with a box that holds its points, if that is known.
type BoundedSegments = Vec<(Segment, Option<Bounds>)>;

fn count(segments: &BoundedSegments) -> u64 {
    segments.iter().map(|(segment, _)| segment.stored as u64).sum()
}

#[derive(Default)]
struct Candidates {
    segments: BoundedSegments,
    /// The finest level among the segments, if finer levels are left out.
    level: Option<u32>,
}

impl Candidates {
    fn add_tiles(&mut self, set: &TileSet, region: &Region) -> Result<()> {
        // A single file is never skipped, so nothing is gained by trusting its header.
        let needs_bounds = set.tiles.len() > 1 && !region.is_everywhere();
        for (number, tile) in set.tiles.iter().enumerate() {
            let bounds = if needs_bounds { in_tile(tile.checked_bounds(), set.place(number))? } else { None };
            if bounds.is_none_or(|bounds| region.may_touch(bounds)) {
                self.segments.extend(segments_of(set, number)?.into_iter().map(|segment| (segment, bounds)));
            }
        }
        Ok(())
    }

    /// Adds whole levels, so that the density is even. The first level that has points is added even if it exceeds the
    /// budget.
    fn add_levels(&mut self, set: &TileSet, region: &Region, budget: u64, max_level: Option<u32>) -> Result<()> {
        let mut nodes = set.roots();
        let mut read = 0;
        let mut inside = 0.0;
        'levels: while !nodes.is_empty() {
            let before = self.segments.len();
            let mut children = Vec::new();
            for node in nodes {
                let cube = set.cube(node)?;
                if !region.may_touch(cube) {
                    continue;
                }
                let Some(segment) = set.segment(node)? else { continue };
                children.extend(node.children());
                if segment.stored == 0 {
                    continue;
                }
                read += segment.stored as u64;
                inside += segment.stored as f64 * region.share_of(set.occupied_box(node)?);
                let fits = inside <= budget as f64 && read <= budget.saturating_mul(MAX_READ_PER_KEPT);
                if before > 0 && !fits || max_level.is_some_and(|max| node.level() > max) {
                    self.segments.truncate(before);
                    self.level = Some(node.level() - 1);
                    break 'levels;
                }
                self.segments.push((segment, Some(cube)));
            }
            nodes = children;
        }
        // In the file's order, neighbouring chunks are fetched together, and the points keep their order.
        self.segments.sort_unstable_by_key(|(segment, _)| (segment.tile, segment.bytes.start));
        Ok(())
    }

    fn clipped_segments(&self, clip: &Region) -> Vec<Segment> {
        let clipped = |(segment, bounds): &(Segment, Option<Bounds>)| {
            let is_inside = clip.is_everywhere() || bounds.is_some_and(|bounds| clip.encloses(bounds));
            Segment { is_clipped: !is_inside, ..segment.clone() }
        };
        self.segments.iter().map(clipped).collect()
    }
}
