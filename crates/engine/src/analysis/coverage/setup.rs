//! Prepares a layer's inputs and settings, and computes the exact count and depth at its targets.

use std::rc::Rc;

use glam::{DVec2, DVec3};
use serde_json::json;

use super::obstacles::{ObstacleKind, Obstacles, QueryPoints, SensorTable};
use super::params::{DepthMode, Params};
use super::problem::CoverageProblem;
use super::region::{self, ScoredRegion};
use super::sensor::{MAX_SENSORS, Sensor};
use super::site::Site;
use super::stray_rows::StrayRows;
use super::tally::{Tally, Totals};
use super::targets::{self, Targets};
use super::viewpoints::Viewpoints;
use super::walls;
use crate::analysis::Context;
use octant_data::error::{Result, refuse};
use octant_data::settings::{Settings, object};
use octant_data::{Array, Bounds, round_number_below, to_decimals};
use octant_gpu::{Buffer, Gpu, Job};

/// A result packs a count, a depth and two flags, as in `site.wgsl`.
const COUNT_MASK: u32 = 0x3fff;
const DEPTH_SHIFT: u32 = 14;
const OUTSIDE_REGION: u32 = 1 << 30;
const UNSCORED: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Coverage,
    Placement,
}

/// Everything that is decided before any sight line is traced.
pub struct CoverageSetup {
    /// The settings, with automatic values filled in.
    pub params: Params,
    pub automatic: Settings,
    pub warnings: Vec<String>,
    pub site: Site,
    pub region: ScoredRegion,
    /// The sensors as given: first the input's, and then the list's.
    pub sensors: Vec<Sensor>,
    /// The test for sensors that lie too far away to take part.
    pub strays: StrayRows,
    /// How many of `sensors` come from the input.
    pub input_sensor_count: usize,
    /// The further columns of the input's table, which are saved with the sensors.
    pub other_columns: Vec<Array>,
    pub queries: Option<QueryPoints>,
    pub sites: Option<Vec<Sensor>>,
}

pub struct Evaluation {
    pub targets: Targets,
    pub results: Buffer<u32>,
    pub totals: Totals,
}

/// Unpacks a result. Returns `None` for a target that is not scored.
pub fn count_and_depth(result: u32) -> Option<[u32; 2]> {
    (result & UNSCORED == 0).then_some([result & COUNT_MASK, result >> DEPTH_SHIFT & COUNT_MASK])
}

pub fn is_in_region(result: u32) -> bool {
    result & OUTSIDE_REGION == 0
}

impl CoverageSetup {
    pub async fn new(context: &Context<'_>, mut params: Params, purpose: Purpose) -> Result<Self> {
        let gpu = context.gpu;
        let mut obstacles = Obstacles::read(context, &mut params).await?;
        let [low, high] = obstacles.heights(&params);
        if obstacles.is_3d() {
            params.height.get_or_insert(if high > low {
                to_decimals(0.8 * (high - low), (high - low) / 50.0)
            } else {
                0.0
            });
        }
        let mut warnings = Vec::new();
        let table = obstacles.sensors(context, "sensors", &mut warnings).await?;
        let starters =
            if table.is_none() && purpose == Purpose::Coverage { starters(&obstacles, &params) } else { Vec::new() };
        let SensorTable { mut sensors, other_columns } = table.unwrap_or_default();
        let input_sensor_count = sensors.len();
        sensors.extend(params.list.get_or_insert(starters).iter().cloned());
        if sensors.len() > MAX_SENSORS {
            refuse!("list: there are {} sensors, and at most {MAX_SENSORS} can be taken", sensors.len());
        } else if let Some(row) =
            sensors[input_sensor_count..].iter().position(|sensor| sensor.path.len() % sensor.width() != 0)
        {
            refuse!(
                "list: row {}: path: expected two numbers for each corner, or three if the sensor has a z",
                row + 1
            );
        }
        let stand = |sensors: Vec<Sensor>| {
            sensors.into_iter().map(|sensor| obstacles.with_elevation(sensor, &params)).collect::<Vec<_>>()
        };
        let mut sensors = stand(sensors);
        let strays = StrayRows::among_sensors("sensors", &sensors, &obstacles)?;
        warnings.extend(strays.remark_on_sensors("sensors", &sensors));
        let mut sites = obstacles.sensors(context, "sites", &mut warnings).await?.map(|sites| stand(sites.sensors));
        if let Some(sites) = &mut sites {
            let strays = StrayRows::among_sensors("sites", sites, &obstacles)?;
            warnings.extend(strays.remark_on_sensors("sites", sites));
            sites.retain(|site| !strays.holds_sensor(site));
        }
        let queries_name = if purpose == Purpose::Coverage { "queries" } else { "region" };
        let mut queries = obstacles.targets(context, queries_name).await?;
        if let Some(QueryPoints { positions, .. }) = &mut queries {
            warnings.extend(StrayRows::among(queries_name, positions, &obstacles)?.unplace(queries_name, positions));
        }

        let near_sensors = sensors.iter().filter(|sensor| !strays.holds_sensor(sensor));
        let sensor_bounds = Bounds::around(near_sensors.chain(sites.iter().flatten()).flat_map(Sensor::corners));
        let query_bounds = queries.as_ref().and_then(|queries| Bounds::around(queries.positions.iter().copied()));
        let outline_bounds =
            Bounds::around(params.outline.iter().map(|spot| params.up_rotation() * spot.at().extend(low)));
        let mapped = match obstacles.bounds {
            Some(_) if purpose == Purpose::Placement => [outline_bounds, query_bounds],
            Some(_) => [outline_bounds, sensor_bounds],
            None => [outline_bounds.or(query_bounds), sensor_bounds],
        };
        if purpose == Purpose::Coverage
            && queries.is_none()
            && obstacles.name() == "plan"
            && obstacles.bounds.zip(sensor_bounds).is_some_and(|(plan, own)| plan.union(own) != plan)
        {
            warnings.push("a sensor stands beyond the plan, so the map is larger than that; a region keeps the percentages to what matters".into());
        }
        let others = [sensor_bounds, query_bounds, outline_bounds].into_iter().flatten().reduce(Bounds::union);
        obstacles.isolate_site(context, others).await?;
        let site =
            Site::new(gpu, context.job, obstacles, &params, mapped.into_iter().flatten().reduce(Bounds::union), others)
                .await?;

        if input_sensor_count == 0 && !sensors.is_empty() && !context.settings.contains_key("list") {
            let rooms =
                if site.obstacles.name() == "plan" { Some(region::rooms(gpu, &site, &params).await?) } else { None };
            let is_free =
                |at: DVec3| !site.is_in_wall(at) && rooms.as_ref().is_none_or(|rooms| rooms.holds(at.truncate()));
            sensors.iter_mut().for_each(|starter| find_room(starter, site.size() / 200.0, is_free));
            params.list = Some(sensors.clone());
        }
        let automatic = fill_in(gpu, &site, &mut params);
        let region = ScoredRegion::new(gpu, &site, &params).await?;
        Ok(Self {
            params,
            automatic,
            warnings,
            site,
            region,
            sensors,
            strays,
            input_sensor_count,
            other_columns,
            queries,
            sites,
        })
    }

    pub fn with_defaults(&self, sensors: &[Sensor]) -> Vec<Sensor> {
        sensors.iter().map(|sensor| sensor.clone().with_defaults(&self.params)).collect()
    }

    pub fn viewpoints(&self, gpu: &Gpu, sensors: &[Sensor]) -> Result<Viewpoints> {
        let sensors = self.strays.switched_off(&self.with_defaults(sensors));
        Viewpoints::new(gpu, &self.site, &sensors, self.params.spacing.unwrap_or(1.0))
    }

    pub fn is_in_space(&self) -> bool {
        self.site.obstacles.is_3d() && self.params.depth_mode == DepthMode::Space
    }

    /// The cells of the map. A draft has larger cells.
    pub async fn map(&self, context: &Context<'_>) -> Result<Targets> {
        let cell = self.params.cell.unwrap_or(1.0) * context.effort.powf(-0.5).log2().ceil().min(3.0).exp2();
        Targets::map(context.gpu, context.job, &self.site, &self.params, cell).await
    }

    /// The queries if there are any, and otherwise the cells of the map.
    pub async fn targets(&self, context: &Context<'_>) -> Result<Targets> {
        match &self.queries {
            Some(queries) => Targets::listed(context.gpu, &self.site, Rc::from(&queries.positions[..])),
            None => self.map(context).await,
        }
    }

    pub async fn evaluate(
        &self,
        gpu: &Gpu,
        job: &Job,
        viewpoints: &Viewpoints,
        targets: Targets,
    ) -> Result<Evaluation> {
        let problem =
            CoverageProblem { site: &self.site, viewpoints, targets: &targets, borders: self.region.borders() };
        let surveyed = problem.survey(gpu, job, async |survey| {
            let tally = Tally::new(survey, &self.params)?;
            for targets in survey.pages() {
                let page = survey.trace(targets).await?;
                survey.compute_depths(&page, self.is_in_space()).await?;
                tally.add(survey, &page).await?;
            }
            let totals = survey.end_with(tally.read(gpu, viewpoints.sensors)).await?;
            Ok((survey.results.clone(), totals))
        });
        let (results, totals) = surveyed.await?;
        Ok(Evaluation { targets, results, totals })
    }
}

/// Four sensors around the centre, so that a new layer shows something.
fn starters(obstacles: &Obstacles, params: &Params) -> Vec<Sensor> {
    let Some(bounds) = obstacles.bounds else { return Vec::new() };
    let centre = params.up_rotation().transpose() * bounds.centre();
    let size = (params.up_rotation().transpose() * bounds.size()).abs();
    let grain = size.truncate().max_element().max(f64::MIN_POSITIVE) / 500.0;
    let starter = |[x, y]: [f64; 2]| {
        let at = (centre + size * DVec3::new(x, y, 0.0)).map(|part| to_decimals(part, grain));
        obstacles.with_elevation(Sensor::through(&[at], false), params)
    };
    [[-0.19, -0.17], [0.21, -0.19], [0.17, 0.22], [-0.22, 0.18]].map(starter).into()
}

/// Moves a starter sensor along a spiral until it has free space around it.
fn find_room(starter: &mut Sensor, step: f64, is_free: impl Fn(DVec3) -> bool) {
    let spiral = |turn: u32| step * f64::from(turn).sqrt() * DVec2::from_angle(2.4 * f64::from(turn)).extend(0.0);
    let has_room = |at: &DVec3| (0..6).all(|turn| is_free(at + spiral(turn)));
    if let Some(at) =
        (1..4000).map(|turn| starter.at() + spiral(turn)).find(has_room).filter(|_| !has_room(&starter.at()))
    {
        (starter.x, starter.y) = (to_decimals(at.x, step / 10.0), to_decimals(at.y, step / 10.0));
    }
}

/// Fills in the automatic settings, and returns their values with the `$` keys that the panel reads.
fn fill_in(gpu: &Gpu, site: &Site, params: &mut Params) -> Settings {
    let size = site.size();
    let obstacles = &site.obstacles;
    let cell = targets::default_cell(gpu, site, params);
    // With a smaller offset, a wall mount might fall inside a pixel of its wall.
    let pixel = if site.is_raster() { 1.5 * (site.steps() * site.lattice.steps_per_unit).x } else { 0.0 };
    let standoff = round_number_below(size / 1000.0).max(pixel);
    let spacing = round_number_below(size / 80.0);
    let level = targets::default_level(site, params);
    let door = region::default_door(site);
    let [low, high] = obstacles.heights(params);
    let layers = if let ObstacleKind::Plan(plan) = &obstacles.kind { &plan.layers[..] } else { &[] };
    let automatic = json!({
        "cell": cell, "standoff": standoff, "spacing": spacing, "level": level, "door": door, "layers": obstacles.wall_layers,
        "axis": targets::slicing(site, params).0, "threshold": walls::default_threshold(params),
        "height": params.height, "curvature": params.curvature, "up": params.up, "list": params.list,
        "$site": obstacles.name(), "$layers": layers, "$has_layers": layers.len() > 1,
        "$has_rooms": params.indoors || !params.rooms.is_empty(), "$levels": targets::slicing(site, params).1,
        "$list_hidden": match obstacles.kind {
            ObstacleKind::Mesh(_) => &["height"][..],
            ObstacleKind::Terrain(_) => &["z", "pitch", "vertical_fov", "power"],
            _ => &["z", "height", "pitch", "vertical_fov"],
        },
        "$reach": [size / 100.0, size], "$heights": [0.0, if obstacles.is_terrain() { 100.0 / obstacles.shape().ground_unit().metres() } else { high - low }],
    });
    let Params { cell: own_cell, standoff: own_standoff, spacing: own_spacing, level: own_level, .. } = params;
    for (setting, default) in [(own_cell, cell), (own_standoff, standoff), (own_spacing, spacing), (own_level, level)] {
        setting.get_or_insert(default);
    }
    let mut automatic = object(automatic);
    automatic.retain(|_, value| !value.is_null());
    automatic
}
