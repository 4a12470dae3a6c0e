//! Cloud-to-cloud (C2C) and cloud-to-mesh (C2M) distances: from each point to the nearest point of another cloud, or to
//! the surface of a mesh. `mesh/deviation` measures to meshes.

mod params;
pub mod summary;
mod verify;

pub use params::{Evidence, Params};

use std::rc::Rc;

use glam::{DVec3, Vec3, Vec4};
use serde_json::json;

use self::params::ESTIMATED_NORMAL;
use self::summary::{DistanceSummary, automatic_tolerance};
use super::input::{POINTS, POINTS_INFO, POINTS_PRESENTER, points, present};
use super::lists::NeighbourLists;
use super::patches::Patches;
use super::query::{NeighbourQuery, NeighbourRange};
use super::{normals, strays};
use crate::analysis::audit::named;
use crate::analysis::mesh::closure::Closure;
use crate::analysis::mesh::patches::{MeshPatches, context_with};
use crate::analysis::mesh::{deviation, mesh};
use crate::analysis::{
    Analysis, Context, Coordinates, Fact, Info, Input, Outcome, Presenter, Verdict, VerifyInput, ViewAdditions,
};
use crate::resident::{Attribute, Deferred, Geometry, Resident, RowOwner, SavedArray};
use crate::spatial::{Part, take_rows};
use octant_data::error::{At, Error, Result};
use octant_data::settings::object;
use octant_data::{Array, Dataset, Kind, Values};
use octant_gpu::shaders::analysis::cloud::side::APPLY_SIGNS;
use octant_gpu::{Bind, Buffer, Gpu, Job, MISSING, shader_struct};

pub const ESTIMATED_SIGNS: &str = "the other cloud has no normals, so the signs come from estimated ones";

const TO: Input = Input {
    name: "to",
    label: "To",
    help: "The mesh or cloud to compare with.",
    kinds: &[Kind::Points, Kind::Table, Kind::Mesh],
    optional: false,
};

shader_struct! {
    struct Frames { scale: Vec3, first: u32, shift: Vec3, _pad: u32, nearest_scale: Vec3, _end: u32 }
}

/// Measures the distance from each point to another cloud or to a mesh.
pub struct Distance;

impl Analysis for Distance {
    type Params = Params;
    type Evidence = Evidence;

    const INFO: Info = Info {
        name: "distance",
        title: "Compare",
        help: "The distance from each point to the surface of a mesh, or to the nearest point of another cloud.",
        inputs: &[Input { label: "From", ..POINTS }, TO],
        coordinates: Coordinates::DistancesOnly,
        ..POINTS_INFO
    };

    const PRESENTER: Presenter = Presenter { flag_for_a_mesh: Some("signed"), ..POINTS_PRESENTER };

    async fn run(context: &Context<'_>, params: Params) -> Result<(Outcome, Evidence)> {
        let gpu = context.gpu;
        let geometry = points(context, "points")?;
        let is_mesh = context.input("to").is_some_and(|to| to.kind() == Kind::Mesh);
        let mut warnings = Vec::new();
        let target = if is_mesh { Some(MeshTarget::of(context, geometry, params.signed).await?) } else { None };
        let oriented = match params.signed && !is_mesh {
            true => Some(with_normals(context, points(context, "to")?, &mut warnings).await?),
            false => None,
        };
        let Distances { values: distances, nearest, unit, patches } = match &target {
            Some(target) => target.measure(context, geometry).await?,
            None => to_cloud(context, geometry, oriented.as_deref()).await?,
        };
        let no_data = strays::NoDataRows::of(gpu, geometry).await?;
        let spread = no_data.distribution(gpu, &distances, unit).await?;
        let size = match context.input("to") {
            Some(Resident::Geometry(to)) if !is_mesh => patches.main(to).bulk_bounds().size().max_element(),
            _ => target.as_ref().map_or(0.0, |target| target.size),
        };
        let is_by_patch = target.as_ref().is_some_and(|target| target.is_by_patch);
        let closures = target.map_or(Vec::new(), |target| target.closures);
        let automatic = automatic_tolerance(size);
        let summary = DistanceSummary {
            distances: &spread,
            point_count: present(geometry) as u64,
            no_data_count: no_data.count(),
            tolerance: params.tolerance.unwrap_or(automatic),
            closure: closures
                .first()
                .map(|closure| Fact::new("mesh", "Negative is", json!(closure), closure.meaning())),
        };
        let (facts, note) = summary.report(context, &mut warnings).await?;
        let distance =
            Attribute::spread(gpu, "distance", &geometry.parts, &distances, unit)?.in_unit(context.shape.symbol(1));
        no_data.fit_legend(&distance, &spread, unit).await?;
        let result = geometry.with(
            vec![distance],
            vec![SavedArray::whole_numbers(if is_mesh { "triangle" } else { "nearest" }, &nearest, RowOwner::Point)],
        );
        let up = context.input("to").map_or(DVec3::Z, |to| to.presentation().up());
        let automatic = object(json!({ "tolerance": automatic }));
        let evidence = Evidence { closures, is_by_patch, up, frames: patches.frames() };
        let estimated = oriented.filter(|oriented| !points(context, "to").is_ok_and(|to| Rc::ptr_eq(to, oriented)));
        let claims = estimated.map(|oriented| {
            let estimate = EstimatedSigns { gpu: gpu.clone(), result: result.clone(), oriented };
            Deferred::new(Rc::new(estimate), |estimate| Box::pin(estimate.sample()))
        });
        let outcome = Outcome {
            facts,
            warnings,
            automatic,
            claims,
            view: ViewAdditions { note: Some(note), ..ViewAdditions::default() },
            ..Outcome::of(result)
        };
        Ok((outcome, evidence))
    }

    fn verify(input: &VerifyInput, params: Params, evidence: Evidence) -> Result<Verdict> {
        verify::verify(input, params, evidence)
    }
}

/// A result whose signs come from estimated normals, which Verify must see to check the signs.
struct EstimatedSigns {
    gpu: Gpu,
    result: Geometry,
    oriented: Rc<Geometry>,
}

impl EstimatedSigns {
    async fn sample(&self) -> Result<Dataset> {
        let gpu = &self.gpu;
        let job = Job::default();
        let mut sample = self.result.sample(gpu, &job).await?;
        if let Some(points) = sample.points_mut() {
            let nearest = named(&points.attributes, "nearest")?;
            let rows: Vec<u32> = (0..nearest.len()).map(|item| nearest.get(item, 0) as u32).collect();
            let pieces = normal_buffers(gpu, &job, &self.oriented).await?;
            let normals = gpu.read(&take_rows(gpu, &pieces, 4, &gpu.upload(&rows)?, 0..rows.len())?).await?;
            let normals = normals.chunks(4).flat_map(|normal| &normal[..3]).copied().collect();
            points.attributes.push(Array::new(ESTIMATED_NORMAL, 3, Values::F32(normals)));
        }
        Ok(sample)
    }
}

/// Four floats for each point, in one buffer for each part.
async fn normal_buffers(gpu: &Gpu, job: &Job, oriented: &Geometry) -> Result<Vec<Buffer<f32>>> {
    let normal = oriented.attribute("normal").ok_or_else(|| Error::other("there are no normals"))?;
    Ok(normal.columns(gpu, job, &oriented.parts).await?.iter().map(|column| column.values.clone()).collect())
}

struct Distances {
    values: Buffer<f32>,
    /// Each point's nearest point or triangle.
    nearest: Buffer<u32>,
    unit: f64,
    /// The patches that were measured in frames of their own.
    patches: Patches,
}

/// The mesh that distances are measured to.
struct MeshTarget {
    patches: Rc<MeshPatches>,
    /// Whether each patch is a solid or an open surface. The list is empty for unsigned distances.
    closures: Vec<Closure>,
    /// The longest side of the main patch.
    size: f64,
    is_by_patch: bool,
}

impl MeshTarget {
    async fn of(context: &Context<'_>, from: &Geometry, is_signed: bool) -> Result<Self> {
        let patches = MeshPatches::of(context, "to").await?;
        let meshes = patches.meshes(mesh(context, "to")?);
        let mut closures = Vec::new();
        for patch in meshes.iter().filter(|_| is_signed) {
            closures.push(Closure::of(&context_with(context, "to", patch), "to").await?);
        }
        let main = meshes[0].bulk_bounds();
        // The strays of a cloud that lies elsewhere may be the very points that are near the mesh.
        let is_elsewhere = from.bulk.is_some_and(|bulk| bulk.padded(1.0).intersection(main.padded(1.0)).is_none());
        let is_by_patch = !patches.0.is_empty() || from.patch_rounding.is_some() || is_elsewhere;
        Ok(Self { size: main.size().max_element(), patches, closures, is_by_patch })
    }

    async fn measure(&self, context: &Context<'_>, from: &Geometry) -> Result<Distances> {
        let (values, nearest, unit) = match self.is_by_patch {
            true => deviation::measure_by_patch(context, from, &self.patches, &self.closures).await?,
            false => strays::measure_to_mesh(context, from, self.closures.first().copied()).await?,
        };
        Ok(Distances { values, nearest, unit, patches: Patches::default() })
    }
}

/// `oriented` is `to` with normals, for signed distances.
async fn to_cloud(context: &Context<'_>, from: &Rc<Geometry>, oriented: Option<&Geometry>) -> Result<Distances> {
    let query = NeighbourQuery::new(context, points(context, "to")?, Some(from), NeighbourRange::Nearest(1)).await?;
    let NeighbourLists { indices, reaches, .. } = query.lists(1).await?;
    let mut distances =
        Distances { values: reaches, nearest: indices[0].clone(), unit: query.unit, patches: query.patches };
    if let Some(oriented) = oriented {
        apply_signs(context, from, oriented, &distances.nearest, &distances.values, distances.unit).await?;
        if !distances.patches.0.is_empty() {
            distances.values = with_signs_in_patches(context, oriented, &distances).await?;
        }
    }
    Ok(distances)
}

/// The distances, with the signs of the points in patches taken from their positions in f64.
async fn with_signs_in_patches(context: &Context<'_>, to: &Geometry, distances: &Distances) -> Result<Buffer<f32>> {
    let gpu = context.gpu;
    let mut values = gpu.read(&distances.values).await?;
    let nearest = gpu.read(&distances.nearest).await?;
    let mut normals = Vec::new();
    for buffer in normal_buffers(gpu, context.job, to).await? {
        normals.extend(gpu.read(&buffer.cast::<Vec4>()).await?);
    }
    for patch in &distances.patches.0 {
        let [Some(among), Some(query_points)] = &patch.members[..] else { continue };
        for (&row, position) in query_points.rows.iter().zip(query_points.positions()) {
            let value = &mut values[row as usize];
            let foot = nearest[row as usize];
            if let Some(place) = among.rows.binary_search(&foot).ok().filter(|_| *value != MISSING) {
                let height = (position - among.positions()[place]).dot(normals[foot as usize].truncate().as_dvec3());
                *value = if height < 0.0 { -value.abs() } else { value.abs() };
            }
        }
    }
    gpu.upload(&values)
}

async fn with_normals(context: &Context<'_>, to: &Rc<Geometry>, warnings: &mut Vec<String>) -> Result<Rc<Geometry>> {
    if to.attribute("normal").is_some_and(Attribute::is_vector) {
        return Ok(to.clone());
    }
    warnings.push(ESTIMATED_SIGNS.into());
    let (estimated, _) = normals::estimate(context, to, normals::Params::default()).await.at("to")?;
    match estimated.result {
        Resident::Geometry(geometry) => Ok(geometry),
        Resident::Field(_) => Err(Error::other("normals are no field")),
    }
}

/// Negates the distance of each point that lies behind the normal of its nearest point.
async fn apply_signs(
    context: &Context<'_>,
    from: &Geometry,
    to: &Geometry,
    nearest: &Buffer<u32>,
    distances: &Buffer<f32>,
    unit: f64,
) -> Result<()> {
    let gpu = context.gpu;
    let normals = normal_buffers(gpu, context.job, to).await?;
    let [scale, shift, nearest_scale] =
        [from.positions().scale(), from.placement.translation - to.placement.translation, to.positions().scale()]
            .map(|size| (size / unit).as_vec3());
    for (first, part) in Part::numbered(&from.parts) {
        let rows = first..first + part.vertices.len();
        let vertices = to.vertices_at(gpu, nearest, rows.clone())?;
        let normals = take_rows(gpu, &normals, 4, nearest, rows)?;
        let frames = Frames { scale, first: first as u32, shift, nearest_scale, ..Frames::default() };
        (gpu.kernel(&APPLY_SIGNS).uniform("frames", &frames).bind("vertices", &part.vertices))
            .bind("nearest", &vertices)
            .bind("normals", &normals.cast::<Vec4>())
            .bind("distances", distances)
            .run(part.vertices.len())?;
    }
    Ok(())
}
