//! The k nearest points to each, and how many lie within a radius.

use std::rc::Rc;

use serde_json::json;

use super::reference::Sample;
use super::{OF_POINTS, POINTS, count_spec, length_spec, points, present, tidy};
use crate::analysis::audit::Audit;
use crate::analysis::distribution::Distribution;
use crate::analysis::{Analysis, Context, Evidence, Fact, Input, Outcome, Verdict};
use crate::data::settings::{Declared, object, settings};
use crate::error::{ErrorKind, Result};
use crate::gpu::shaders::analysis::cloud::{neighbours::LIST_NEIGHBOURS, within::COUNT_WITHIN};
use crate::gpu::{Bind, Buffer, Gpu, Job, MISSING, NONE};
use crate::resident::{Attribute, Geometry, Ledger, Part, Subject, take_rows};
use crate::spatial::{Batch, Cloud, MOST_NEIGHBOURS, Placed, Search};

const QUERIES: Input = Input {
    name: "queries",
    label: "Around",
    help: "The places to search from. Without it, the points themselves.",
    optional: true,
    ..POINTS
};

pub static NEAREST: Analysis = Analysis {
    name: "neighbours",
    title: "Neighbours",
    help: "The nearest points to each point, exactly. The colours show how far the last of them is.",
    inputs: &[POINTS, QUERIES],
    specs: Nearest::specs,
    run: |context| Box::pin(nearest(context)),
    verify: Some(verify_nearest),
    ..OF_POINTS
};

pub static WITHIN: Analysis = Analysis {
    name: "within",
    title: "Count nearby",
    help: "How many points lie within a radius of each point, itself included.",
    inputs: &[POINTS, QUERIES],
    specs: Within::specs,
    run: |context| Box::pin(within(context)),
    verify: Some(verify_within),
    ..OF_POINTS
};

settings! {
    struct Nearest {
        /// How many to find. With no queries, a point is its own first.
        k: u32 = 16, count_spec("Neighbours", 1, MOST_NEIGHBOURS);
    }
}

settings! {
    struct Within {
        /// Points at this distance count too. Automatic: one that usually holds about 30 on a surface.
        radius: Option<f64> = None, length_spec("Radius");
    }
}

/// A search, and the points that ask it.
pub(super) struct Enquiry<'a> {
    gpu: &'a Gpu,
    job: &'a Job,
    pub search: Rc<Search>,
    askers: &'a Rc<Geometry>,
    placed: Placed,
}

/// In the askers' order and the search's unit.
pub(super) struct Lists {
    pub indices: Vec<Buffer<u32>>,
    pub distances: Vec<Buffer<f32>>,
    /// The distance to the last of each list.
    pub reaches: Buffer<f32>,
}

impl<'a> Enquiry<'a> {
    pub fn new(context: &Context<'a>, among: &'a Rc<Geometry>, queries: Option<&'a Rc<Geometry>>) -> Result<Self> {
        let (search, placed) = match queries {
            Some(queries) => Search::between(context.gpu, among, &Cloud::of(queries))?,
            None => Search::of(context.gpu, among).map(|search| (search.clone(), search.points.clone()))?,
        };
        Ok(Self { gpu: context.gpu, job: context.job, search, askers: queries.unwrap_or(among), placed })
    }

    fn of_inputs(context: &'a Context<'a>) -> Result<Self> {
        let queries = context.input("queries").map(|_| points(context, "queries")).transpose()?;
        Self::new(context, points(context, "points")?, queries)
    }

    pub async fn lists(&self, k: u32) -> Result<Lists> {
        list_neighbours((self.gpu, self.job), &self.search, &Cloud::of(self.askers), &self.placed, k).await
    }

    pub async fn counts(&self, radius: f64) -> Result<Buffer<u32>> {
        let (counts, bound) = (Cloud::of(self.askers).results(self.gpu, NONE)?, self.search.bound(radius));
        let call =
            || self.gpu.kernel(&COUNT_WITHIN).constant("TALLIES", 1).uniform("bound", &bound).bind("counts", &counts);
        self.search.walk((self.gpu, self.job), "Counting neighbours", &self.placed, call).await?;
        Ok(counts)
    }
}

async fn list_neighbours(
    (gpu, job): (&Gpu, &Job),
    search: &Search,
    cloud: &Cloud<'_>,
    placed: &Placed,
    k: u32,
) -> Result<Lists> {
    let (count, width) = (cloud.count(), k as usize);
    let rows_each = gpu.capacity::<u32>() / width;
    let mut lists = Lists { indices: Vec::new(), distances: Vec::new(), reaches: cloud.results(gpu, MISSING)? };
    for first in (0..count).step_by(rows_each) {
        let words = rows_each.min(count - first) * width;
        lists.indices.push(if cloud.absent > 0 { gpu.filled(words, NONE) } else { gpu.buffer(words) }?);
        lists.distances.push(if cloud.absent > 0 { gpu.filled(words, MISSING) } else { gpu.buffer(words) }?);
    }
    let list = |batch: &Batch| {
        for (page, (indices, distances)) in lists.indices.iter().zip(&lists.distances).enumerate() {
            (gpu.kernel(&LIST_NEIGHBOURS).with(&batch.bindings).uniform("first_row", &((page * rows_each) as u32)))
                .bind("indices", indices)
                .bind("distances", distances)
                .bind("reaches", &lists.reaches)
                .run(batch.count * width)?;
        }
        Ok(())
    };
    search.nearest((gpu, job), placed, k, list).await.map_err(|error| match error.kind {
        ErrorKind::OutOfMemory => error.at("the lists do not fit on the GPU; lower k, or thin the cloud"),
        _ => error,
    })?;
    Ok(lists)
}

/// How far a point usually is from its eighth neighbour: the median over a sample, without the heaps of duplicates.
pub(super) async fn usual_reach(context: &Context<'_>, geometry: &Geometry) -> Result<f64> {
    struct UsualReach(f64);
    const SAMPLES: usize = 512;

    if let Some(known) = geometry.memo.get::<UsualReach>() {
        return Ok(known.0);
    }
    let (gpu, cloud, count) = (context.gpu, Cloud::of(geometry), present(geometry));
    let places: Vec<u32> = (0..count as u32).step_by(count.div_ceil(SAMPLES)).collect();
    let order = [Search::of(gpu, geometry)?.points.order.clone()];
    let rows = take_rows(gpu, &order, 1, &gpu.upload(&places)?, 0..places.len())?;
    let parts = [Part::of(geometry.vertices_at(gpu, &rows, 0..places.len())?)];
    let sample = Cloud { parts: &parts, absent: 0, ..cloud };
    let (search, placed) = Search::between(gpu, geometry, &sample)?;
    let mut reaches =
        gpu.read(&list_neighbours((gpu, context.job), &search, &sample, &placed, 9).await?.reaches).await?;
    reaches.retain(|reach| *reach > 0.0);
    reaches.sort_by(f32::total_cmp);
    let median = reaches.get(reaches.len() / 2).map_or(0.01, |reach| f64::from(*reach));
    Ok(geometry.memo.keep(UsualReach(median * search.unit)).0)
}

async fn nearest(context: &Context<'_>) -> Result<Outcome> {
    let (enquiry, Nearest { k }) = (Enquiry::of_inputs(context)?, Nearest::read(context.settings)?);
    let (askers, unit, count) = (enquiry.askers, enquiry.search.unit, enquiry.search.points.count());
    let Lists { indices, distances, reaches } = enquiry.lists(k).await?;
    let ledger = |name, pages, unit| Ledger { name, width: k as usize, pages, unit, subject: Subject::List };
    let distances = distances.into_iter().map(Buffer::cast).collect();
    let ledgers = vec![ledger("index", indices, None), ledger("distance", distances, Some(unit))];
    let reach = Attribute::spread(context.gpu, "reach", &askers.parts, &reaches, unit)?;
    let too_few = (count < k as usize).then(|| format!("there are only {count} points, so each list ends in -1"));
    Ok(Outcome {
        facts: vec![
            Fact::count("points", "Points", present(askers) as u64),
            Fact::count("pairs", "Neighbours found", present(askers) as u64 * u64::from(k).min(count as u64)),
        ],
        warnings: too_few.into_iter().collect(),
        ..Outcome::of(askers.with(vec![reach], ledgers))
    })
}

async fn within(context: &Context<'_>) -> Result<Outcome> {
    let (gpu, enquiry, params) = (context.gpu, Enquiry::of_inputs(context)?, Within::read(context.settings)?);
    let automatic = tidy(2.0 * usual_reach(context, points(context, "points")?).await?);
    let counts = enquiry.counts(params.radius.unwrap_or(automatic)).await?;
    let (askers, floats) = (enquiry.askers, gpu.as_floats(&counts)?);
    let attribute = Attribute::spread(gpu, "count", &askers.parts, &floats, 1.0)?;
    Ok(Outcome {
        facts: Distribution::of(gpu, &floats, 1.0).await?.facts("Points within the radius").await?,
        automatic: object(json!({ "radius": automatic })),
        ..Outcome::of(askers.with(vec![attribute], vec![Ledger::whole_numbers("count", &counts, Subject::Point)]))
    })
}

/// Ties may fall either way, so distances are compared: those reported, and those of the points named.
fn verify_nearest(evidence: &Evidence) -> Result<Verdict> {
    let (sample, k) = (Sample::among_first(evidence)?, evidence.params::<Nearest>()?.k as usize);
    let (index, distance, mut audit) = (sample.rows.array("index")?, sample.rows.array("distance")?, Audit::default());
    for (item, row, query) in sample.queries() {
        let wanted = sample.nearest(query, k);
        let named: Vec<f64> = (0..k).map(|rank| index.get(item, rank)).collect();
        let error_at = |(rank, &(wanted, _)): (usize, &(f64, usize))| {
            let own = sample.among().get(named[rank] as i64 as usize).map_or(f64::INFINITY, |at| at.distance(query));
            (own - wanted).abs().max((distance.get(item, rank) - wanted).abs())
        };
        let error = wanted.iter().enumerate().map(error_at).fold(0.0, f64::max);
        let are_distinct = (0..wanted.len()).all(|rank| !named[..rank].contains(&named[rank]));
        let is_ordered = named[wanted.len()..].iter().all(|index| *index == -1.0)
            && (evidence.second.is_some() || named[0] == row as f64);
        audit.measured(
            error,
            error <= sample.rounding(query, wanted.last().map_or(0.0, |last| last.0)) && are_distinct && is_ordered,
        );
    }
    Ok(audit.verdict("in distance"))
}

fn verify_within(evidence: &Evidence) -> Result<Verdict> {
    let (sample, mut audit) = (Sample::among_first(evidence)?, Audit::default());
    let radius = evidence.params::<Within>()?.radius.unwrap_or_default();
    for (item, _, query) in sample.queries() {
        let [least, most] = sample.counts_within(query, radius);
        audit.judged((least..=most).contains(&(sample.rows.array("count")?.get(item, 0) as usize)));
    }
    Ok(audit.verdict(""))
}
