//! A mesh's textures on the GPU, uploaded when they are first drawn.
//!
//! The mipmaps of all the images share one storage buffer, and `render/texture.wgsl` filters them. Texture objects
//! would need a draw for each run of triangles with one material, and a file may change material at every triangle.

use glam::{UVec2, Vec3};

use super::pack::{SizedImage, TextureCorner, TextureOutline};
use super::part_uploader::PartUploader;
use super::{Feed, Portion};
use crate::spatial::Part;
use octant_data::error::Result;
use octant_data::{Texture, mipmap_sizes};
use octant_gpu::{Bind, Bindings, Buffer, Gpu, Job, shader_struct};

/// This is 384 MiB, which holds one image of 8,192 pixels a side with its mipmaps.
const MAX_TEXELS: usize = 96 << 20;
const TEXELS_PER_PORTION: usize = 1 << 21;

shader_struct! {
    struct TextureMap {
        factor: Vec3, alpha_cutoff: f32, size: UVec2, wrap: UVec2, first_texel: u32, levels: u32, is_nearest: u32, _pad: u32,
    }
}

pub struct ResidentTextures {
    texels: Buffer<u32>,
    /// One texture map for each material.
    maps: Buffer<TextureMap>,
    /// One buffer for each part of the mesh.
    corners: Vec<Buffer<TextureCorner>>,
    pub warnings: Vec<String>,
}

impl ResidentTextures {
    /// The placeholder that a mesh with no textures binds.
    pub fn placeholder(gpu: &Gpu) -> Result<Self> {
        let maps = gpu.buffer::<TextureMap>(1)?;
        Ok(Self { texels: maps.clone().cast(), corners: vec![maps.clone().cast()], maps, warnings: Vec::new() })
    }

    pub fn bindings(&self, part: usize) -> Bindings {
        let shared = Bindings::default().bind("texels", &self.texels).bind("texture_maps", &self.maps);
        shared.bind("texture_corners", &self.corners[part])
    }

    pub(super) async fn upload(
        gpu: &Gpu,
        job: &Job,
        parts: &[Part],
        outline: &TextureOutline,
        feed: &dyn Feed,
    ) -> Result<Self> {
        let sizes = outline.images.iter().map(|(_, size)| *size).collect();
        let sizes = fitted(sizes, gpu.capacity::<u32>().min(MAX_TEXELS));
        let texels = gpu.buffer(sizes.iter().map(|size| texel_count(*size) as usize).sum())?;
        let mut warnings = Vec::new();
        // The offset of each image's first texel, unless the image could not be decoded.
        let mut starts = Vec::new();
        let mut start = 0;
        for (number, &size) in sizes.iter().enumerate() {
            match upload_image(gpu, job, feed, SizedImage { number, size }, &texels, start).await {
                Ok(()) => starts.push(Some(start)),
                Err(error) if error.is_bad_input() => {
                    let name = &outline.images[number].0;
                    warnings.push(format!("the texture \"{name}\" is not drawn: {error}"));
                    starts.push(None);
                }
                Err(error) => return Err(error),
            }
            start += texel_count(size) as usize;
        }
        let map = |texture: &Option<Texture>| {
            let texture = texture.as_ref()?;
            Some(TextureMap::new(texture, sizes[texture.image], starts[texture.image]?))
        };
        let maps: Vec<TextureMap> =
            outline.of_material.iter().map(|texture| map(texture).unwrap_or_default()).collect();

        let counts: Vec<usize> = parts.iter().map(|part| part.vertices.len()).collect();
        let portion = |part, vertices| Portion::TextureCorners { part, vertices };
        let corners = PartUploader { gpu, job, feed }.fetch(&counts, 1, &portion).await?;
        Ok(Self { texels, maps: gpu.upload(&maps)?, corners, warnings })
    }
}

impl TextureMap {
    fn new(texture: &Texture, size: UVec2, first_texel: usize) -> Self {
        Self {
            // If sRGB is approximated by a plain power, the product of encoded colours is the encoding of their
            // product.
            factor: texture.factor.as_vec3().max(Vec3::ZERO).powf(1.0 / 2.2),
            alpha_cutoff: texture.alpha_cutoff as f32,
            size,
            wrap: texture.wrap.map(|wrap| wrap as u32).into(),
            first_texel: first_texel as u32,
            levels: mipmap_sizes(size).count() as u32,
            is_nearest: texture.is_nearest.into(),
            _pad: 0,
        }
    }
}

async fn upload_image(
    gpu: &Gpu,
    job: &Job,
    feed: &dyn Feed,
    image: SizedImage,
    texels: &Buffer<u32>,
    start: usize,
) -> Result<()> {
    let count = texel_count(image.size) as usize;
    for first in (0..count).step_by(TEXELS_PER_PORTION) {
        job.progress("Uploading textures", (start + first) as f64 / texels.len() as f64)?;
        let bytes =
            feed.portion(Portion::Mipmaps { image, texels: first..count.min(first + TEXELS_PER_PORTION) }).await?;
        gpu.write(texels, start + first, &bytes);
        gpu.finish().await?;
    }
    Ok(())
}

/// The number of texels in an image and its mipmaps.
fn texel_count(size: UVec2) -> u64 {
    mipmap_sizes(size).map(|level| level.as_u64vec2().element_product()).sum()
}

/// Halves the largest images until all of them fit in `capacity` texels.
fn fitted(mut sizes: Vec<UVec2>, capacity: usize) -> Vec<UVec2> {
    loop {
        let counts = || sizes.iter().map(|size| texel_count(*size));
        let largest = counts().max().unwrap_or(0);
        if counts().fold(0, u64::saturating_add) <= capacity as u64 || largest <= 1 {
            return sizes;
        }
        for size in sizes.iter_mut().filter(|size| texel_count(**size) > largest / 2) {
            *size = (*size / 2).max(UVec2::ONE);
        }
    }
}
