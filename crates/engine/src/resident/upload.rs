//! Uploads a source to the GPU, one portion at a time. Attribute values follow only when they are shown.

use std::rc::Rc;

use super::dataset::Resident;
use super::pack::{Body, Feed, GeometryForm, GeometryOutline, Outline, Portion, Presentation};
use super::part_uploader::PartUploader;
use super::{Attribute, Geometry, ResidentField, Shape};
use crate::spatial::{Part, part_capacity};
use octant_data::error::Result;
use octant_gpu::{Gpu, Job};

impl Resident {
    pub async fn upload(gpu: &Gpu, job: &Job, outline: Outline, feed: Rc<dyn Feed>) -> Result<Self> {
        let Outline { presentation, body } = outline;
        Ok(match body {
            Body::Field { grid, channels } => {
                Resident::Field(Rc::new(ResidentField::new(presentation, grid, channels, feed)))
            }
            Body::Geometry(outline) => {
                Resident::Geometry(Rc::new(geometry(gpu, job, presentation, *outline, feed).await?))
            }
        })
    }

    /// Uploads a dataset that this process holds, without going through an engine.
    pub async fn holding(gpu: &Gpu, dataset: Rc<octant_data::Dataset>) -> Result<Self> {
        let packer = super::Packer::new(&octant_formats::LoadedSource::Whole(dataset), part_capacity(gpu), None)?;
        Self::upload(gpu, &Job::default(), packer.outline.clone(), Rc::new(packer)).await
    }
}

async fn geometry(
    gpu: &Gpu,
    job: &Job,
    presentation: Presentation,
    outline: GeometryOutline,
    feed: Rc<dyn Feed>,
) -> Result<Geometry> {
    let GeometryOutline {
        form,
        placement,
        bounds,
        bulk,
        is_single_precision,
        patch_rounding,
        absent,
        parts: sizes,
        quantities,
        main_quantity,
        materials,
        textures,
        roles,
    } = outline;
    let uploader = PartUploader { gpu, job, feed: &*feed };
    let counts: Vec<usize> = sizes.iter().map(|size| size.vertices).collect();
    let vertices = uploader.fetch(&counts, 1, &|part, vertices| Portion::Vertices { part, vertices }).await?;
    let mut parts = Vec::new();
    for (vertices, size) in vertices.into_iter().zip(&sizes) {
        parts.push(Part { repeated: size.repeated, ..Part::of(vertices) });
    }
    if form == GeometryForm::Mesh {
        let counts: Vec<usize> = sizes.iter().map(|size| size.indices).collect();
        let triangles = uploader.fetch(&counts, 1, &|part, indices| Portion::Indices { part, indices }).await?;
        parts.iter_mut().zip(triangles).for_each(|(part, triangles)| part.triangles = Some(triangles));
    }
    let shape = match form {
        GeometryForm::Points => Shape::cloud(),
        GeometryForm::Mesh => {
            let textures = (!textures.images.is_empty()).then(|| Rc::new(textures));
            Shape::Mesh { materials: materials.into(), textures }
        }
        // The source has the offsets and the arrays, and is asked for them when they are needed.
        GeometryForm::Lines => Shape::lines(vec![0], Vec::new()),
    };
    let attributes =
        quantities.into_iter().enumerate().map(|(index, quantity)| Attribute::fed(&feed, index, quantity)).collect();
    let main_attribute = main_quantity;
    let source = Some(feed);
    Ok(Geometry {
        presentation,
        bounds,
        bulk,
        is_single_precision,
        patch_rounding,
        absent,
        attributes,
        main_attribute,
        source,
        roles,
        ..Geometry::new(shape, placement, parts)
    })
}
