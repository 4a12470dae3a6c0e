//! The pass over a source that precedes packing: it finds where the points lie, and the range of each quantity.
//!
//! The pass is made piece by piece, and the pieces' results are merged in order. So the page can give the pieces of a
//! large scan to several workers, and get the same result as the command gets on one thread.

use std::ops::Range;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, TryStreamExt, stream};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::feed::ITEMS_PER_PORTION;
use super::quantity::ValueStats;
use super::spread::{Outskirts, PointSpread, PointSurvey};
use octant_data::error::{Error, Result};
use octant_data::{Bounds, bulk};

/// The most pieces that are being surveyed at one time.
const PIECES_AT_ONCE: usize = 64;

/// What the packer must know of all of a source before it packs any of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SourceSurvey {
    pub(super) spread: PointSpread,
    pub(super) values: Vec<ValueStats>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SurveyTask {
    pub rows: Range<usize>,
    /// Set for the second pass, which only a source with points far from the rest needs.
    pub(super) fences: Option<Fences>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Fences {
    /// The points outside this box are sampled.
    pub inner: Bounds,
    /// The points outside this box are strays. Only a cloud has strays.
    pub outer: Option<Bounds>,
}

#[derive(Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "there is one for half a million points")]
pub enum PieceSurvey {
    First {
        points: PointSurvey,
        values: Vec<ValueStats>,
        /// An even sample of the positions, to draw while the source loads.
        #[serde(with = "bulk")]
        preview: Vec<DVec3>,
    },
    Second {
        /// The box around the points within the outer fence.
        bulk: Option<Bounds>,
        outskirts: Outskirts,
    },
}

/// The pieces of a scan that is not held in memory. They match the portions in which it is uploaded.
pub fn pieces_of(count: usize) -> Vec<Range<usize>> {
    (0..count.max(1)).step_by(ITEMS_PER_PORTION).map(|first| first..count.min(first + ITEMS_PER_PORTION)).collect()
}

impl SourceSurvey {
    /// Surveys a source that consists of `pieces`. `run` does one task, wherever the source is held.
    pub async fn gather<'a>(
        pieces: Vec<Range<usize>>,
        is_cloud: bool,
        run: &dyn Fn(SurveyTask) -> LocalBoxFuture<'a, Result<PieceSurvey>>,
    ) -> Result<Self> {
        let run_all = |tasks: Vec<SurveyTask>| stream::iter(tasks).map(run).buffered(PIECES_AT_ONCE);
        let mixed_up = || Error::other("the survey of a source got the wrong reply");
        let mut whole = PointSurvey::of(&[], 0);
        let mut all_values: Option<Vec<ValueStats>> = None;
        let mut bounds_of_pieces = Vec::new();
        let mut replies = run_all(pieces.iter().map(|rows| SurveyTask { rows: rows.clone(), fences: None }).collect());
        while let Some(reply) = replies.try_next().await? {
            let PieceSurvey::First { points, values, .. } = reply else { return Err(mixed_up()) };
            whole.merge(&points);
            bounds_of_pieces.push(points.bounds());
            match &mut all_values {
                Some(all) => all.iter_mut().zip(&values).for_each(|(all, own)| all.merge(own)),
                None => all_values = Some(values),
            }
        }

        let mut all_bulk = None;
        let mut all_outskirts = Outskirts::default();
        if let Some(inner) = whole.inner_fence() {
            let fences = Fences { inner, outer: whole.fence().filter(|_| is_cloud) };
            let mut tasks = Vec::new();
            for (rows, bounds) in pieces.into_iter().zip(bounds_of_pieces) {
                if bounds.is_some_and(|bounds| inner.union(bounds) != inner) {
                    tasks.push(SurveyTask { rows, fences: Some(fences) });
                } else if fences.outer.is_some() {
                    all_bulk = bounds.into_iter().chain(all_bulk).reduce(Bounds::union);
                }
            }
            let mut replies = run_all(tasks);
            while let Some(reply) = replies.try_next().await? {
                let PieceSurvey::Second { bulk, outskirts } = reply else { return Err(mixed_up()) };
                all_bulk = bulk.into_iter().chain(all_bulk).reduce(Bounds::union);
                all_outskirts.merge(outskirts);
            }
        }
        Ok(Self { spread: whole.finish(all_bulk, all_outskirts), values: all_values.unwrap_or_default() })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;
    use std::rc::Rc;

    use futures::future::lazy;

    use super::super::{Body, KeptPieces, Packer, Portion, ScanAids};
    use super::*;
    use crate::spatial::Vertex;
    use octant_data::random::Random;
    use octant_data::{Array, Dataset, Points, Values};
    use octant_formats::{EmptyFolder, File, LoadedSource, Pieces, Writer};

    #[test]
    fn pieces_that_are_surveyed_apart_give_the_bounds_ranges_and_vertices_of_the_whole() {
        const COUNT: usize = 2 * ITEMS_PER_PORTION + 1000;
        const STRAY: usize = ITEMS_PER_PORTION + 5;
        let mut random = Random::seeded(3);
        let corner = DVec3::new(5e5, 4e5, 100.0);
        let mut position: Vec<DVec3> = (0..COUNT).map(|_| corner + (100.0 * random.point()).round()).collect();
        let bulk = Bounds::around(position.iter().copied());
        position[STRAY] = DVec3::ZERO;
        let mut intensity = vec![9; COUNT];
        intensity[COUNT - 1] = 40_000;
        let attributes = vec![Array::new("intensity", 1, Values::U16(intensity))];
        let points = Points { attributes, ..Points::new(position.clone()) };
        let mut bytes = Cursor::new(Vec::new());
        octant_formats::write(&Dataset::Points(points), Writer::for_name("a.las").unwrap(), &mut bytes).unwrap();
        let pieces = Pieces::open(&File::from_bytes("a.las", bytes.into_inner()), &EmptyFolder).unwrap().unwrap();
        let scan = LoadedSource::Points(Rc::new(pieces));

        // There is room for the first piece alone, so the others are read again.
        let kept = Rc::new(KeptPieces::with_room(60 * ITEMS_PER_PORTION));
        let run =
            |task| -> LocalBoxFuture<_> { Box::pin(lazy(|_| Packer::survey(scan.clone(), COUNT, kept.clone(), task))) };
        let survey = pollster::block_on(SourceSurvey::gather(pieces_of(COUNT), true, &run)).unwrap();
        let packer =
            Packer::with_aids(&scan, COUNT, None, ScanAids { survey: Some(survey), kept: kept.clone() }).unwrap();
        let Body::Geometry(outline) = &packer.outline.body else { panic!("not points") };
        assert_eq!(outline.bulk, bulk);
        assert_eq!(outline.bounds, Bounds::around(position.iter().copied()));
        let intensity = outline.quantities.iter().find(|quantity| quantity.name == "intensity").unwrap();
        assert_eq!(intensity.scale, octant_data::power_of_two_near(40_000.0));
        for rows in [7..90, STRAY + 1..STRAY + 90] {
            let packed = packer.pack(Portion::Vertices { part: 0, vertices: rows.clone() }).unwrap();
            let vertices: Vec<Vertex> = bytemuck::pod_collect_to_vec(&packed);
            let placed = vertices.iter().map(|vertex| outline.placement.transform_point3(vertex.position.as_dvec3()));
            assert!(placed.zip(&position[rows]).all(|(placed, exact)| placed.distance(*exact) < 1e-4));
        }
    }
}
