//! Reads the inputs: the obstacles that block sight, and the sensors and targets among them.

use std::rc::Rc;

use glam::{DVec2, DVec3};

use super::layers::WallLayers;
use super::mesh_site::MeshSite;
use super::params::{Axis, Params};
use super::segment::Wall;
use super::sensor::Sensor;
use super::walls;
use super::{plan_choice, table};
use crate::analysis::Context;
use crate::resident::{Geometry, Intermediates, Presentation, Resident, ResidentField};
use octant_data::error::{At, Result, refuse};
use octant_data::{Array, Bounds, Dataset, Kind, Length, Plan, TrueShape, Unit, to_decimals};

pub enum ObstacleKind {
    /// An empty plan stands for open ground.
    Plan(Rc<Plan>),
    Image(Rc<ResidentField>),
    Terrain(Rc<ResidentField>),
    /// `None` stands for empty space.
    Mesh(Option<Rc<Geometry>>),
}

pub struct Obstacles {
    pub kind: ObstacleKind,
    /// The active walls, with the indices that `walls::standing` gives them.
    pub walls: Vec<(usize, Wall)>,
    /// The layers of a drawing that the walls are from.
    pub wall_layers: Vec<String>,
    /// Whether there is an input of obstacles.
    pub is_given: bool,
    /// The bounds, without the stray lines of a drawing or the far parts of a mesh.
    pub bounds: Option<Bounds>,
    pub stray_count: usize,
    /// The part of a mesh that is worked on, if other parts lie far from it.
    pub mesh_site: Option<MeshSite>,
    pub presentation: Presentation,
    pub intermediates: Intermediates,
}

const DEFAULT_MAST_HEIGHT: Length = Length::metres(2.0);

/// An input that lists targets.
pub struct QueryPoints {
    pub dataset: Rc<Dataset>,
    /// The dataset as its file has it, if the engine converted the coordinates. The result is saved in the file's
    /// coordinates.
    pub stored: Option<Rc<Dataset>>,
    pub positions: Vec<DVec3>,
}

/// An input of sensors.
#[derive(Default)]
pub struct SensorTable {
    pub sensors: Vec<Sensor>,
    /// The columns that Coverage does not use, with a row for each sensor.
    pub other_columns: Vec<Array>,
}

impl Obstacles {
    /// Reads the obstacles, and fills in the automatic settings that depend on them.
    pub async fn read(context: &Context<'_>, params: &mut Params) -> Result<Self> {
        let given = context.input("obstacles");
        let Some(shown) = given
            .or(context.inputs.first().map(|(_, input)| input))
            .map(Resident::presentation)
            .cloned()
            .or_else(|| params.list.is_some().then(|| Presentation::of(Kind::Plan)))
        else {
            refuse!("it needs obstacles, or sensors");
        };
        let kind = match given {
            Some(Resident::Field(field)) if field.map().is_some() => {
                refuse!("obstacles: this is a map, and no terrain")
            }
            Some(Resident::Field(field)) if shown.kind == Kind::Terrain => ObstacleKind::Terrain(field.clone()),
            Some(Resident::Field(field)) => ObstacleKind::Image(field.clone()),
            Some(Resident::Geometry(mesh)) if shown.kind == Kind::Mesh => ObstacleKind::Mesh(Some(mesh.clone())),
            Some(Resident::Geometry(lines)) => ObstacleKind::Plan(
                match (lines.cache.intermediates.get(), &*lines.fetched(context.gpu, context.job).await?) {
                    (Some(known), _) => known,
                    (None, Dataset::Lines(drawing)) => lines.cache.intermediates.keep(Plan::from_lines(drawing)),
                    _ => refuse!("obstacles: expected a plan"),
                },
            ),
            None if is_in_space(context, params).await? => ObstacleKind::Mesh(None),
            None => ObstacleKind::Plan(Rc::default()),
        };
        let mut walls = Vec::new();
        let mut bounds = given.and_then(Resident::bounds);
        let mut wall_layers = Vec::new();
        let mut stray_count = 0;
        match &kind {
            ObstacleKind::Plan(plan) => {
                let layers = WallLayers::new(plan, params.layers.as_deref())?;
                wall_layers = layers.chosen_names();
                walls = walls::standing_on(plan, &layers, params);
                let drawn = params.walls.iter().flat_map(|wall| wall.ends()).map(|end| end.extend(0.0));
                (bounds, stray_count) = plan_choice::bounds_without_strays(
                    &layers.mapped_segments(),
                    &anchors(context, params),
                    context.shape.unit(),
                );
                bounds = bounds.into_iter().chain(Bounds::around(drawn)).reduce(Bounds::union);
            }
            ObstacleKind::Image(_) => {
                walls = walls::standing(&Plan::default(), &Params { layers: None, ..params.clone() })?
            }
            ObstacleKind::Terrain(_) => {
                params
                    .height
                    .get_or_insert(to_decimals(DEFAULT_MAST_HEIGHT.in_unit(context.shape.ground_unit()), 1e-6));
                params.curvature.get_or_insert(context.shape.frame.crs.is_some());
            }
            ObstacleKind::Mesh(_) => {
                params.up.get_or_insert(
                    if shown.y_up && given.is_some() && context.input("queries").or(context.input("region")).is_none() {
                        Axis::Y
                    } else {
                        Axis::Z
                    },
                );
            }
        }
        let mesh_site = match &kind {
            ObstacleKind::Mesh(Some(mesh)) => MeshSite::choose(context, params, mesh).await?,
            _ => None,
        };
        let intermediates = match given {
            Some(Resident::Field(field)) => field.cache.intermediates.clone(),
            Some(Resident::Geometry(geometry)) => geometry.cache.intermediates.clone(),
            None => Intermediates::default(),
        };
        if !matches!(kind, ObstacleKind::Mesh(_)) {
            params.up = None;
        }
        let stretch = shown.stretch.filter(|_| given.is_some());
        Ok(Self {
            kind,
            walls,
            wall_layers,
            is_given: given.is_some(),
            bounds: mesh_site.as_ref().map(|site| site.bounds).or(bounds),
            stray_count,
            mesh_site,
            presentation: Presentation { stretch, true_shape: context.shape.clone(), ..shown },
            intermediates,
        })
    }

    /// Replaces a mesh that has far parts with its site. `used` holds the sensors and the targets.
    pub async fn isolate_site(&mut self, context: &Context<'_>, used: Option<Bounds>) -> Result<()> {
        if let (Some(site), ObstacleKind::Mesh(Some(mesh))) = (&self.mesh_site, &mut self.kind) {
            *mesh = site.isolated(context, mesh, used).await?;
            self.intermediates = mesh.cache.intermediates.clone();
        }
        Ok(())
    }

    pub fn shape(&self) -> &TrueShape {
        &self.presentation.true_shape
    }

    /// The kind of obstacles, as the panel's `$site` key names it.
    pub fn name(&self) -> &'static str {
        match self.kind {
            ObstacleKind::Plan(_) => "plan",
            ObstacleKind::Image(_) => "image",
            ObstacleKind::Terrain(_) => "terrain",
            ObstacleKind::Mesh(_) => "mesh",
        }
    }

    pub fn is_3d(&self) -> bool {
        matches!(self.kind, ObstacleKind::Mesh(_))
    }

    pub fn is_terrain(&self) -> bool {
        matches!(self.kind, ObstacleKind::Terrain(_))
    }

    /// The lowest and highest coordinates of the obstacles along the up axis.
    pub fn heights(&self, params: &Params) -> [f64; 2] {
        let up = params.up_rotation().z_axis;
        self.bounds.map_or([0.0; 2], |bounds| [bounds.min.dot(up), bounds.max.dot(up)])
    }

    /// Gives the sensor a z if the obstacles are a mesh, and otherwise removes its z.
    pub fn with_elevation(&self, sensor: Sensor, params: &Params) -> Sensor {
        let mut corners = sensor.corners();
        if self.is_3d() && sensor.z.is_none() {
            let level = self.heights(params)[0] + sensor.height.or(params.height).unwrap_or(0.0);
            corners.iter_mut().for_each(|corner| *corner = params.up_rotation() * corner.with_z(level));
        }
        sensor.moved(&corners, self.is_3d())
    }

    /// Whether obstacles that state no unit could be in this unit. An image's pixels never are, and a building must
    /// come out at a plausible size.
    fn could_be_in(&self, unit: Unit) -> bool {
        const LARGEST_BUILDING: f64 = 400.0;
        match self.kind {
            ObstacleKind::Image(_) => false,
            ObstacleKind::Terrain(_) => true,
            _ => self.bounds.is_none_or(|bounds| bounds.size().max_element() * unit.metres() < LARGEST_BUILDING),
        }
    }

    pub async fn sensors(
        &self,
        context: &Context<'_>,
        name: &str,
        warnings: &mut Vec<String>,
    ) -> Result<Option<SensorTable>> {
        let Some(input) = context.input(name) else { return Ok(None) };
        let Resident::Geometry(input) = input else {
            refuse!("{name}: expected points or lines, but this is an image")
        };
        let dataset = input.fetched(context.gpu, context.job).await?;
        let (meant, at_odds) = table::reconciled(&dataset, self.shape(), self.bounds).unzip();
        // An input with no frame shares the other input's frame, so obstacles with no unit take the unit of the table's
        // lengths.
        let shared_unit =
            table::only_unit(&dataset).filter(|unit| self.shape().unit().is_none() && self.could_be_in(*unit));
        let shape = shared_unit.map_or(self.shape().clone(), TrueShape::in_unit);
        let own_unit = context.stored_input(name).and_then(|stored| stored.presentation().true_shape.own_unit());
        let lengths = table::Lengths { shape: &shape, bare_unit: own_unit };
        let sensors = table::read(meant.as_ref().unwrap_or(&dataset), lengths).at(name)?;
        let other_columns =
            table::other_columns(&dataset).filter(|column| column.len() == sensors.len()).cloned().collect();
        let has_idle_z =
            self.is_terrain() && sensors.iter().any(|sensor| sensor.at().z != 0.0 && sensor.height.is_none());
        let idle_z = has_idle_z.then(|| "z is not used on a terrain; give `height`, above the ground".to_owned());
        warnings.extend(
            table::remark_on_other_columns(&dataset)
                .into_iter()
                .chain(idle_z)
                .chain(at_odds.flatten())
                .map(|remark| format!("{name}: {remark}")),
        );
        Ok(Some(SensorTable { sensors, other_columns }))
    }

    pub async fn targets(&self, context: &Context<'_>, name: &str) -> Result<Option<QueryPoints>> {
        let Some(Resident::Geometry(input)) = context.input(name) else { return Ok(None) };
        let dataset = input.fetched(context.gpu, context.job).await?;
        let stored = match context.stored_input(name) {
            Some(Resident::Geometry(stored)) => Some(stored.download(context.gpu, context.job).await?),
            _ => None,
        };
        let target = |at: &DVec3| if self.is_3d() { *at } else { at.with_z(0.0) };
        let positions = dataset.points().iter().flat_map(|points| &points.position).map(target).collect();
        Ok(Some(QueryPoints { dataset, stored, positions }))
    }
}

/// Where the user has put sensors, targets or a region. An input is represented by the corners of its bounds.
fn anchors(context: &Context<'_>, params: &Params) -> Vec<DVec2> {
    let inputs = context.inputs.iter().filter(|(name, _)| *name != "obstacles");
    let corners = inputs.filter_map(|(_, input)| input.bounds()).flat_map(|bounds| [bounds.min, bounds.max]);
    let sensors = params.list.iter().flatten().map(Sensor::at);
    let spots = params.outline.iter().chain(&params.rooms).map(|spot| spot.at());
    corners.chain(sensors).map(DVec3::truncate).chain(spots).collect()
}

/// Decides between 2D and 3D when there are no obstacles, by whether any sensor or target has a height.
async fn is_in_space(context: &Context<'_>, params: &Params) -> Result<bool> {
    let mut has_height = params.list.iter().flatten().any(|sensor| sensor.at().z != 0.0);
    for (_, input) in &context.inputs {
        if let Resident::Geometry(input) = input {
            let dataset = input.fetched(context.gpu, context.job).await?;
            has_height |= dataset.points().is_some_and(|points| points.position.iter().any(|at| at.z.abs() > 0.0));
        }
    }
    Ok(has_height)
}
