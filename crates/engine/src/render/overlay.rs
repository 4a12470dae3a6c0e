//! A 2D overlay on the picture: strokes, labels and colour bars.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{DVec2, UVec2, Vec2, Vec3, Vec4};

use super::camera::{View, Viewport};
use super::colour::{ColourMap, Theme};
use super::paint::Paint;
use octant_data::error::Result;
use octant_gpu::entry::Entry;
use octant_gpu::shaders::render::sprite::{FILL, LETTER, PLACE, RAMP};
use octant_gpu::{Bind, Bindings, Buffer, DrawCost, DrawMode, Drawing, Gpu, shader_struct};

const TYPE_SIZE: f64 = 12.0;
const MAX_KEPT_LABELS: usize = 512;
const MAX_LABEL_CHARS: usize = 80;

/// A line of text as one byte of coverage for each pixel.
pub struct Coverage {
    pub size: UVec2,
    pub pixels: Vec<u8>,
}

/// Rasterises text at a size in pixels. The page lets the browser do this, and so downloads no font.
pub type TextRasteriser = Box<dyn Fn(&str, f64) -> Coverage>;

shader_struct! {
    struct Sprite { colour: Vec4, corner: Vec2, across: Vec2, down: Vec2, _pad: Vec2 }
}

struct Label {
    size: DVec2,
    coverage: Buffer<u32>,
}

/// Labels that have been rasterised, by text and size.
pub struct LabelCache {
    rasteriser: TextRasteriser,
    labels: HashMap<(String, u64), Rc<Label>>,
}

impl LabelCache {
    pub fn new(rasteriser: TextRasteriser) -> Self {
        Self { rasteriser, labels: HashMap::new() }
    }
}

struct OverlayItem {
    /// The sprite's corner is still in the whole picture's pixels, which f32 holds exactly.
    sprite: Sprite,
    shade: &'static Entry,
    bindings: Bindings,
    /// Owns the buffer that `bindings` refers to.
    _label: Option<Rc<Label>>,
}

/// Overlay marks, positioned in the pixels of a whole picture. The picture may then be drawn in tiles.
pub struct Overlay<'a> {
    gpu: &'a Gpu,
    label_cache: &'a mut LabelCache,
    pub viewport: Viewport,
    pub theme: Theme,
    marks: Vec<OverlayItem>,
}

pub struct OverlayItems(Vec<OverlayItem>);

impl<'a> Overlay<'a> {
    pub fn new(gpu: &'a Gpu, label_cache: &'a mut LabelCache, viewport: Viewport, theme: Theme) -> Self {
        if label_cache.labels.len() > MAX_KEPT_LABELS {
            label_cache.labels.clear();
        }
        Self { gpu, label_cache, viewport, theme, marks: Vec::new() }
    }

    fn add(&mut self, shade: &'static Entry, colour: Vec4, [corner, across, down]: [DVec2; 3]) -> &mut OverlayItem {
        let sprite = Sprite {
            colour,
            corner: corner.as_vec2(),
            across: across.as_vec2(),
            down: down.as_vec2(),
            _pad: Vec2::ZERO,
        };
        self.marks.push(OverlayItem { sprite, shade, bindings: Bindings::default(), _label: None });
        let last = self.marks.len() - 1;
        &mut self.marks[last]
    }

    pub fn rectangle(&mut self, corner: DVec2, size: DVec2, colour: Vec4) {
        self.add(&FILL, colour, upright(corner, size));
    }

    pub fn ramp(&mut self, corner: DVec2, size: DVec2, map: ColourMap) {
        self.add(&RAMP, Vec4::ONE, upright(corner, size)).bindings =
            Bindings::default().uniform("paint", &Paint::ramp(map));
    }

    pub fn stroke(&mut self, from: DVec2, to: DVec2, width: f64, colour: Vec3) {
        let side = (to - from).normalize_or_zero().perp() * width * self.viewport.scale;
        self.add(&FILL, colour.extend(1.0), [from - side / 2.0, to - from, side]);
    }

    fn set(&mut self, text: &str) -> Result<Rc<Label>> {
        let mut shown: String = text.chars().take(MAX_LABEL_CHARS).collect();
        if shown.len() < text.len() {
            shown.push('…');
        }
        let size = TYPE_SIZE * self.viewport.scale;
        let key = (shown, size.to_bits());
        if let Some(label) = self.label_cache.labels.get(&key) {
            return Ok(label.clone());
        }
        let Coverage { size, mut pixels } = (self.label_cache.rasteriser)(&key.0, size);
        pixels.resize(pixels.len().next_multiple_of(4), 0);
        let coverage = self.gpu.upload(&bytemuck::pod_collect_to_vec(&pixels))?;
        Ok(self.label_cache.labels.entry(key).or_insert(Rc::new(Label { size: size.as_dvec2(), coverage })).clone())
    }

    pub fn measure(&mut self, text: &str) -> Result<DVec2> {
        Ok(self.set(text)?.size)
    }

    /// Adds a label. `anchor` is the point of the label that stands at `at`, from (0, 0) at the label's top left to (1,
    /// 1).
    pub fn label(&mut self, text: &str, at: DVec2, anchor: DVec2, colour: Vec3) -> Result<()> {
        let label = self.set(text)?;
        let mark = self.add(&LETTER, colour.extend(1.0), upright(at - anchor * label.size, label.size));
        mark.bindings = Bindings::default().bind("coverage", &label.coverage);
        mark._label = Some(label);
        Ok(())
    }

    pub fn finish(self) -> OverlayItems {
        OverlayItems(self.marks)
    }
}

/// An axis-aligned rectangle, snapped to whole pixels so that its edges are sharp.
fn upright(corner: DVec2, size: DVec2) -> [DVec2; 3] {
    [corner.round(), size.round() * DVec2::X, size.round() * DVec2::Y]
}

impl OverlayItems {
    pub fn drawings(&self, view: &View, tile_corner: DVec2) -> impl Iterator<Item = Drawing> {
        self.0.iter().map(move |mark| {
            let sprite = Sprite { corner: mark.sprite.corner - tile_corner.as_vec2(), ..mark.sprite };
            let bindings = mark.bindings.clone().uniform("view", view).uniform("sprite", &sprite);
            Drawing {
                stages: [&PLACE, mark.shade],
                bindings,
                vertices: 6,
                mode: DrawMode::Overlay,
                cost: DrawCost::PerVertex(1),
            }
        })
    }
}
