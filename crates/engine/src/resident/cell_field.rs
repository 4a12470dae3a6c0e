//! Uploads a field on an unstructured or curvilinear mesh, with its cell locator.

use std::rc::Rc;

use glam::DVec3;

use super::pack::FieldPacker;
use super::{Geometry, Locator, Presentation, ResidentField, Samples};
use octant_data::error::{Result, refuse};
use octant_data::{Array, Dataset, Field, Frame, Kind, LinearCells};
use octant_formats::LoadedSource;
use octant_gpu::{Bind, Gpu, Job};

impl ResidentField {
    /// The field that `boundary` encloses. The field is cached with the boundary.
    pub async fn within(gpu: &Gpu, job: &Job, boundary: &Geometry) -> Result<Rc<Self>> {
        let make = async {
            let source = boundary.download(gpu, job).await?;
            let Some(field) = source.cell_field()? else { refuse!("it has no cells") };
            job.progress("Reading the cells", 0.0)?;
            let mut cells = LinearCells::of(&field)?;
            drop(field);
            gpu.yield_to_page().await?;
            let frame = cells.frame;
            let channels = cells.channels();
            gpu.yield_to_page().await?;
            let point_arrays = std::mem::take(&mut cells.values.point_arrays);
            let feed = FieldPacker(LoadedSource::Whole(Rc::new(Dataset::Field(Field {
                point_arrays,
                ..cells.values.clone()
            }))));
            let points = upload_points(gpu, job, &cells).await?;
            let bindings = points.bindings.clone().texture("cell_points", &points.texture);
            let locator = Locator::new(gpu, cells, source, bindings, points.scale)?;
            locator.build(gpu, job).await?;
            let mut field = Self::new(boundary.presentation.clone(), frame, channels, Rc::new(feed));
            field.locator = Some(Rc::new(locator));
            Ok(field)
        };
        boundary.cache.cell_field.get_or_make(make).await
    }
}

/// Uploads the cells' corner points as a vector field over the points, in the indices of the cells' frame.
async fn upload_points(gpu: &Gpu, job: &Job, cells: &LinearCells) -> Result<Rc<Samples>> {
    let places = cells
        .position
        .iter()
        .flat_map(|point| point.clamp(DVec3::ZERO, cells.frame.index_bounds().max).as_vec3().to_array());
    let point_arrays = vec![Array::new("position", 3, places.collect::<Vec<_>>().into())];
    let places = Field {
        grid: cells.values.grid,
        point_arrays,
        cell_arrays: Vec::new(),
        active_vectors: None,
        frame: Frame::default(),
    };
    ResidentField::holding(Rc::new(Dataset::Field(places)), Presentation::of(Kind::Field))?.samples(gpu, job, 0).await
}
