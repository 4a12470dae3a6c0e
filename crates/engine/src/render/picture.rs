//! Whole pictures: a frame for a window, or an image of any size, drawn in tiles.

use std::cell::RefCell;

use glam::{DAffine3, DVec2, UVec2};

use super::camera::{Camera, SceneExtent, Viewpoint, Viewport};
use super::cloud::{Detail, Sheets};
use super::colour::Theme;
use super::display::ViewOptions;
use super::drawable::{Drawable, Item};
use super::overlay::{LabelCache, Overlay, OverlayItems, TextRasteriser};
use super::shapes::DrawList;
use super::{axes, labels, legend_overlay};
use octant_data::error::{Error, ErrorKind, Result, refuse};
use octant_data::{Bounds, Kind};
use octant_gpu::{Canvas, DrawMode, Gpu, Job, Target, Texture};

const SAMPLES: u32 = 4;
const TILE: u32 = 2048;
const MAX_IMAGE_SIDE: u32 = 32_768;
const IMAGE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub struct Picture<'a> {
    pub drawables: &'a [Drawable],
    pub camera: Camera,
    pub options: ViewOptions,
    pub theme: Theme,
}

impl Picture<'_> {
    fn bounds(&self) -> Option<Bounds> {
        let items = self.drawables.iter().map(|drawable| &drawable.item).filter(|item| !item.is_illustration);
        items.filter_map(|item| item.resident.bounds_to_show()).reduce(Bounds::union)
    }

    /// The item that sets the scales: the last plot, or else the first source. Other items are taken to be in its
    /// coordinates.
    fn leading(&self) -> Option<&Item> {
        let mut items = self.drawables.iter().map(|drawable| &drawable.item);
        items.clone().rfind(|item| item.resident.presentation().is_plot).or(items.next())
    }

    /// Whether y is up in the picture. A scan takes the up axis of a model that surrounds it.
    fn has_y_up(&self, leading: &Item) -> bool {
        let is_scan = leading.resident.kind() == Kind::Points && !leading.resident.presentation().is_2d;
        let middle = leading.resident.bounds().filter(|_| is_scan).map(|bounds| bounds.centre());
        let surrounds_it = |item: &Item| {
            let pair = item.resident.bounds().zip(middle);
            pair.is_some_and(|(bounds, middle)| bounds.contains(middle))
        };
        leading.y_up || self.drawables.iter().any(|drawable| drawable.item.y_up && surrounds_it(&drawable.item))
    }

    pub fn viewpoint(&self, viewport: Viewport) -> Viewpoint {
        let presentations = || self.drawables.iter().map(|drawable| drawable.item.resident.presentation());
        let leading = self.leading();
        let stretch = leading.and_then(|leading| leading.resident.presentation().stretch);
        let y_up = leading.is_some_and(|leading| self.has_y_up(leading));
        let is_2d = presentations().all(|presentation| presentation.is_2d);
        Viewpoint::new(
            &self.camera,
            SceneExtent {
                bounds: self.bounds(),
                stretch,
                y_up,
                is_2d,
                is_room: presentations().any(|presentation| presentation.is_room),
            },
            viewport,
        )
    }
}

/// The multisampled colour and depth that a tile is drawn in.
#[derive(Clone)]
struct Attachments {
    size: UVec2,
    format: wgpu::TextureFormat,
    colour: Texture,
    depth: Texture,
}

impl Attachments {
    fn new(gpu: &Gpu, size: UVec2, format: wgpu::TextureFormat) -> Self {
        let colour = gpu.attachment(size, format, SAMPLES);
        let depth = gpu.attachment(size, Target::DEPTH, SAMPLES);
        Self { size, format, colour, depth }
    }
}

/// The draw calls and overlay marks that all tiles share.
struct PreparedFrame<'a> {
    viewpoint: &'a Viewpoint,
    theme: Theme,
    calls: DrawList<'a>,
    marks: OverlayItems,
}

pub struct Renderer {
    gpu: Gpu,
    label_cache: RefCell<LabelCache>,
    window: RefCell<Option<Attachments>>,
}

impl Renderer {
    pub fn new(gpu: &Gpu, rasteriser: TextRasteriser) -> Self {
        Self { gpu: gpu.clone(), label_cache: LabelCache::new(rasteriser).into(), window: None.into() }
    }

    /// The target that opaque shapes are drawn to, in a picture of this format.
    pub fn target(format: wgpu::TextureFormat) -> Target {
        Target { format, samples: SAMPLES, mode: DrawMode::Triangles }
    }

    /// Draws a frame for a window, which shows the legend itself. Returns the frame's detail, which is full if the
    /// device is fast enough. `texture` has the viewport's size and this `format`. It is called last, since a browser
    /// shows the texture as soon as anything is awaited.
    pub async fn frame(
        &self,
        job: &Job,
        picture: &Picture<'_>,
        viewport: Viewport,
        min_detail: Detail,
        format: wgpu::TextureFormat,
        texture: impl FnOnce() -> Result<wgpu::Texture>,
    ) -> Result<Detail> {
        const WORK: &str = "points in a frame";
        let viewpoint = picture.viewpoint(viewport);
        let mut prepared = self.prepare(picture, &viewpoint, false)?;
        let detail = if min_detail == Detail::Draft { prepared.calls.splats.fit_to_device(WORK) } else { Detail::Full };
        let sheets = prepared.calls.splats.draw(job, WORK, DVec2::ZERO, viewport.size).await?;
        let attachments = self.window_attachments(viewport.size.as_uvec2(), format);
        let resolved = || Ok(texture()?.create_view(&Default::default()));
        self.tile(job, &prepared, &sheets, UVec2::ZERO, &attachments, resolved).await?;
        self.gpu.submit();
        Ok(detail)
    }

    fn window_attachments(&self, size: UVec2, format: wgpu::TextureFormat) -> Attachments {
        let mut window = self.window.borrow_mut();
        window.take_if(|kept| (kept.size, kept.format) != (size, format));
        window.get_or_insert_with(|| Attachments::new(&self.gpu, size, format)).clone()
    }

    /// Renders an image as 8-bit RGB, row after row.
    pub async fn image(&self, job: &Job, picture: &Picture<'_>, size: UVec2) -> Result<Vec<u8>> {
        if size.min_element() == 0 || size.max_element() > MAX_IMAGE_SIDE {
            refuse!("an image's sides must be from 1 to {MAX_IMAGE_SIDE} pixels, not {} x {}", size.x, size.y);
        }
        let mut pixels = Vec::new();
        let bytes = 3 * size.x as usize * size.y as usize;
        let refused = |_| Error::new(ErrorKind::OutOfMemory, "there is not enough memory for an image of this size");
        pixels.try_reserve_exact(bytes).map_err(refused)?;
        pixels.resize(bytes, 0);

        let viewpoint = picture.viewpoint(Viewport::image(size.as_dvec2()));
        let prepared = self.prepare(picture, &viewpoint, picture.options.legend)?;
        let tile = size.min(UVec2::splat(TILE.min(self.gpu.limits.texture_2d)));
        let attachments = Attachments::new(&self.gpu, tile, IMAGE_FORMAT);
        let resolved = self.gpu.attachment(tile, IMAGE_FORMAT, 1);
        let tiles = (size + tile - 1) / tile;
        for number in 0..tiles.element_product() {
            job.progress("Drawing", f64::from(number) / f64::from(tiles.element_product()))?;
            let corner = UVec2::new(number % tiles.x, number / tiles.x) * tile;
            let sheets =
                prepared.calls.splats.draw(job, "points in a tile", corner.as_dvec2(), tile.as_dvec2()).await?;
            self.tile(job, &prepared, &sheets, corner, &attachments, || Ok(resolved.view.clone())).await?;
            let drawn = self.gpu.read_texture(&resolved).await?;
            let image_rows = pixels.chunks_mut(3 * size.x as usize).skip(corner.y as usize);
            for (image_row, tile_row) in image_rows.zip(drawn.chunks(4 * tile.x as usize)) {
                let pairs = image_row.chunks_mut(3).skip(corner.x as usize).zip(tile_row.chunks(4));
                pairs.for_each(|(rgb, rgba)| rgb.copy_from_slice(&rgba[..3]));
            }
        }
        Ok(pixels)
    }

    fn prepare<'a>(
        &'a self,
        picture: &Picture,
        viewpoint: &'a Viewpoint,
        with_legend: bool,
    ) -> Result<PreparedFrame<'a>> {
        let mut label_cache = self.label_cache.borrow_mut();
        let mut overlay = Overlay::new(&self.gpu, &mut label_cache, viewpoint.viewport, picture.theme);
        if let Some(leading) = picture.leading().filter(|_| picture.options.axes && picture.bounds().is_some()) {
            axes::draw(&mut overlay, viewpoint, leading.resident.presentation())?;
        }
        labels::draw(&mut overlay, viewpoint, picture.drawables.iter().flat_map(|drawable| &drawable.item.labels))?;
        if with_legend {
            legend_overlay::draw(
                &mut overlay,
                &picture.drawables.iter().filter_map(Drawable::legend).collect::<Vec<_>>(),
            )?;
        }
        let calls =
            DrawList::new(&self.gpu, picture.drawables, viewpoint, picture.theme)?.with_sorted_translucency()?;
        Ok(PreparedFrame { viewpoint, theme: picture.theme, calls, marks: overlay.finish() })
    }

    async fn tile(
        &self,
        job: &Job,
        prepared: &PreparedFrame<'_>,
        sheets: &Sheets,
        corner: UVec2,
        attachments: &Attachments,
        resolved: impl FnOnce() -> Result<wgpu::TextureView>,
    ) -> Result<()> {
        let corner = corner.as_dvec2();
        let size = attachments.size.as_dvec2();
        let view = |placement| prepared.viewpoint.view(placement, corner, size);
        let flat = view(DAffine3::IDENTITY);
        let drawings = prepared
            .calls
            .list
            .iter()
            .flat_map(|call| call.drawings(view, sheets))
            .chain(prepared.marks.drawings(&flat, corner));
        let target = Self::target(attachments.format);
        let canvas = Canvas {
            colour: &attachments.colour,
            depth: &attachments.depth,
            background: prepared.theme.background().extend(1.0),
        };
        self.gpu.draw(job, &canvas, target, &drawings.collect::<Vec<_>>(), || resolved().map(Some)).await
    }
}
