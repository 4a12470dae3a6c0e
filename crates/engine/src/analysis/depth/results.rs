//! Computes the depths, contours and bagplot that the settings ask for, for each group of rows.

use std::rc::Rc;

use glam::{DVec3, IVec3};

use super::bagplot::{Bag, hull_of_inliers, level_around};
use super::budget::TimeBudget;
use super::cache::DepthCache;
use super::carving::LEVELS_IN_A_SWEEP;
use super::params::Params;
use super::plot::PlotData;
use super::region::DepthRegion;
use super::sweep::Sweep;
use super::wide_depth;
use crate::analysis::Context;
use crate::resident::Intermediates;
use octant_data::error::Result;

/// The depth and the outlier flag of a row that is left out.
pub const EXCLUDED: i32 = -1;

pub struct DepthResults {
    pub groups: Vec<GroupResult>,
    /// The depth of each query if there are queries, and otherwise of each row.
    pub depths: Vec<i32>,
    pub outliers: Option<Vec<i32>>,
}

/// The results for one group of rows.
pub struct GroupResult {
    /// The contours in ascending order of depth, with `None` for an empty region.
    pub contours: Vec<(u32, Option<Rc<DepthRegion>>)>,
    /// The level that is filled.
    pub k: Option<u32>,
    /// The other levels, if they were chosen automatically.
    pub default_contours: Vec<u32>,
    pub deepest: Option<(u32, Rc<DepthRegion>)>,
    pub bagplot: Option<Bag>,
    pub hull: Option<Rc<DepthRegion>>,
    /// The indices of the outliers among all the rows.
    pub outlier_rows: Vec<usize>,
}

/// The latest caches for an input, with the rows that they were made from.
struct CachedGroups {
    of: (bool, Vec<Vec<IVec3>>),
    each: Vec<Rc<DepthCache>>,
}

/// Returns a cache for each group, reusing the caches in `intermediates` if the rows are unchanged.
pub fn caches(context: &Context<'_>, intermediates: &Intermediates, plot: &PlotData) -> Result<Vec<Rc<DepthCache>>> {
    let of = (plot.is_3d, plot.groups.iter().map(|group| plot.places_of(group)).collect::<Vec<_>>());
    if let Some(known) = intermediates.get::<CachedGroups>().filter(|known| known.of == of) {
        return Ok(known.each.clone());
    }
    let each =
        of.1.iter().map(|rows| DepthCache::new(context.gpu, rows, plot.is_3d).map(Rc::new)).collect::<Result<_>>()?;
    Ok(intermediates.keep(CachedGroups { of, each }).each.clone())
}

/// The queries, or else the rows, each with its depth among the wide positions of its group.
async fn wide_depths(
    budget: &TimeBudget<'_>,
    intermediates: &Intermediates,
    plot: &PlotData,
) -> Result<Rc<Vec<(usize, u32)>>> {
    let sheet = plot.queries.as_ref().unwrap_or(&plot.rows);
    let count = async {
        let mut found = Vec::new();
        for group in &plot.groups {
            let asked: Vec<usize> = match &plot.queries {
                Some(queries) => (0..queries.wide.len()).filter(|row| queries.wide[*row].is_some()).collect(),
                None => group.rows.iter().map(|row| *row as usize).collect(),
            };
            let queries: Option<Vec<DVec3>> =
                plot.queries.as_ref().map(|queries| queries.wide.iter().flatten().copied().collect());
            let rows = plot.wide_places_of(group);
            let depths = wide_depth::depths(budget, &rows, queries.as_deref(), plot.is_3d).await?;
            found.extend(asked.into_iter().zip(depths));
        }
        Ok(found)
    };
    let groups: Vec<Vec<u32>> = plot.groups.iter().map(|group| group.rows.clone()).collect();
    intermediates.keyed((plot.is_3d, groups, plot.rows.wide.clone(), sheet.wide.clone()), count).await
}

/// Whether the contours are chosen automatically. The deepest region is then found too.
fn has_default_contours(params: &Params, has_queries: bool) -> bool {
    params.contours.is_none() && !params.bagplot && !has_queries
}

/// Estimates how many sweeps about its own rows a group will take.
fn sweeps(cache: &DepthCache, params: &Params, has_queries: bool) -> f64 {
    let is_automatic = has_default_contours(params, has_queries);
    let listed = params.contours.as_ref().map_or(usize::from(is_automatic), Vec::len) + usize::from(params.k.is_some());
    let levels = if params.all_contours { cache.sites.depth_limit() as usize } else { listed };
    let for_contours = if cache.sites.is_3d { levels.div_ceil(LEVELS_IN_A_SWEEP) } else { levels.min(1) };
    let for_bagplot = usize::from(params.bagplot || is_automatic) * (1 + usize::from(cache.sites.is_3d));
    (usize::from(!has_queries || params.bagplot) + for_contours + for_bagplot) as f64
}

impl DepthResults {
    pub async fn new(
        context: &Context<'_>,
        intermediates: &Intermediates,
        plot: &PlotData,
        params: &Params,
    ) -> Result<Self> {
        let caches = caches(context, intermediates, plot)?;
        let asked: Option<Vec<IVec3>> =
            plot.queries.as_ref().map(|queries| queries.places.iter().flatten().copied().collect());
        let work = |cache: &Rc<DepthCache>| {
            let of_queries = asked.as_ref().map_or(0.0, |asked| cache.sites.work(Some(asked.len())));
            let among_far_rows = plot.far_rows.as_ref().map_or(0.0, |_| cache.sites.work(asked.as_ref().map(Vec::len)));
            cache.sites.work(None) * sweeps(cache, params, asked.is_some()) + of_queries + among_far_rows
        };
        let budget = TimeBudget::new(context.gpu, context.job, params.max_seconds, caches.iter().map(work).sum());
        let mut groups = Vec::new();
        for (cache, group) in caches.iter().zip(&plot.groups) {
            groups.push(GroupResult::new(&budget, cache, &group.rows, params, asked.is_some()).await?);
        }
        let count = plot.queries.as_ref().unwrap_or(&plot.rows).shown.len();
        let mut depths = vec![EXCLUDED; count];
        let mut outliers = vec![EXCLUDED; count];
        if let Some(queries) = &plot.queries {
            let mut found = Sweep::depths(&budget, &caches[0].sites, asked.as_deref()).await?.into_iter();
            for (row, shown) in queries.shown.iter().enumerate().filter(|(_, shown)| shown.is_finite()) {
                let depth = queries.places[row].and_then(|_| found.next()).unwrap_or(0);
                let place = (shown - plot.lattice.origin) / plot.lattice.step;
                depths[row] = depth as i32;
                outliers[row] = groups[0].bagplot.as_ref().is_some_and(|bag| bag.flags(place, depth)).into();
            }
        } else {
            for ((cache, group), result) in caches.iter().zip(&plot.groups).zip(&groups) {
                for (&row, &depth) in group.rows.iter().zip(cache.depths(&budget).await?) {
                    depths[row as usize] = depth as i32;
                    outliers[row as usize] = 0;
                }
                result.outlier_rows.iter().for_each(|row| outliers[*row] = 1);
            }
        }
        if plot.far_rows.is_some() {
            for &(row, depth) in wide_depths(&budget, intermediates, plot).await?.iter() {
                depths[row] = depth as i32;
            }
        }
        Ok(Self { groups, depths, outliers: params.bagplot.then_some(outliers) })
    }
}

impl GroupResult {
    async fn new(
        budget: &TimeBudget<'_>,
        cache: &DepthCache,
        rows: &[u32],
        params: &Params,
        has_queries: bool,
    ) -> Result<Self> {
        let mut k = params.k;
        let mut default_contours = Vec::new();
        let is_automatic = has_default_contours(params, has_queries);
        if is_automatic {
            let depths = cache.depths(budget).await?;
            let holding = |fraction: f64| level_around(depths, (fraction * (depths.len() - 1) as f64) as usize).0;
            k = k.or(Some(holding(0.5)));
            default_contours
                .extend([1.0, 0.9, 0.75, 0.25, 0.1].map(holding).into_iter().filter(|_| !cache.sites.is_3d));
            default_contours.dedup();
        }
        let named: Vec<u32> = params.contours.as_ref().unwrap_or(&default_contours).iter().copied().chain(k).collect();
        let mut levels = named.clone();
        levels.extend((1..=cache.sites.depth_limit()).take_while(|_| params.all_contours));

        let mut bagplot = None;
        let mut deepest = None;
        let mut hull = None;
        let mut outlier_rows = Vec::new();
        if params.bagplot {
            let bag = bagplot.insert(Bag::new(budget, cache, params.share, params.factor, &levels).await?);
            let places = cache.sites.of_row.iter().map(|site| cache.sites.places[*site as usize].as_dvec3());
            let flags: Vec<bool> =
                places.zip(cache.depths(budget).await?).map(|(place, depth)| bag.flags(place, *depth)).collect();
            outlier_rows
                .extend(rows.iter().zip(&flags).filter(|(_, is_outlier)| **is_outlier).map(|(row, _)| *row as usize));
            deepest = Some((bag.max_depth, bag.deepest.clone()));
            hull = hull_of_inliers(budget, cache, &flags).await?;
        } else if is_automatic {
            deepest = Some(cache.deepest(budget, levels.clone()).await?);
        }
        cache.compute_regions(budget, levels.iter().copied()).await?;
        levels.sort_unstable();
        levels.dedup();
        let contours = levels.into_iter().map(|level| (level, cache.region(level)));
        let contours: Vec<_> = contours.filter(|(level, region)| region.is_some() || named.contains(level)).collect();
        if params.all_contours {
            deepest = contours.iter().rev().find_map(|(level, region)| Some((*level, region.clone()?)));
        }
        Ok(Self { contours, k, default_contours, deepest, bagplot, hull, outlier_rows })
    }
}
