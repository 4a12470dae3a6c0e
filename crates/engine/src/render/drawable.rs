//! Decides how a dataset is coloured, and fetches the data for that in advance, so that drawing a frame never has to
//! wait.

use std::cell::Cell;
use std::rc::Rc;

use glam::{DVec3, Vec3};
use serde_json::json;

use super::cloud::RankedCloud;
use super::colour::{self, ColourMap, Theme};
use super::colouring::{self, Colouring, QuantityStats};
use super::display::{Component, Display, Surface};
use super::legend::{Key, Legend};
use super::translucency::LitTriangle;
use super::value_range::ValueRange;
use crate::resident::{
    Attribute, Column, Geometry, MATERIAL_COLOUR, Meaning, Resident, ResidentField, ResidentTextures, Samples, Shape,
};
use octant_data::error::{Result, unknown};
use octant_data::settings::{Settings, object};
use octant_data::{Kind, grouped};
use octant_gpu::{Buffer, Extremes, Gpu, Job};

const MAX_SQUARES_ACROSS: u32 = 1280;

/// A source or layer to be shown.
#[derive(Clone)]
pub struct Item {
    pub id: String,
    pub name: String,
    pub resident: Resident,
    pub display: Display,
    /// Whether a layer takes this item as an input.
    pub in_use: bool,
    /// Whether a computed surface is also shown, against which glyphs in the same colours would vanish.
    pub beside_surface: bool,
    /// Whether a layer's result lies inside this item. The item is then translucent, and picking ignores the item.
    pub is_faint: bool,
    /// Whether the item only illustrates a result. The view is not fitted to such an item, and picking ignores its
    /// lines.
    pub is_illustration: bool,
    /// Whether y is up in this item, or in the input that it was made from.
    pub y_up: bool,
    /// The range that the automatic colours use in place of the item's own, if it is of the quantity that is shown.
    pub held_range: Option<ValueRange>,
    /// A remark for the legend.
    pub note: Option<String>,
    /// Text labels and their positions, the most important first.
    pub labels: Vec<(DVec3, String)>,
}

impl Item {
    /// An item that belongs to no scene.
    pub fn alone(resident: Resident, display: Display) -> Self {
        Self {
            id: String::new(),
            name: String::new(),
            y_up: resident.presentation().y_up,
            resident,
            display,
            in_use: false,
            beside_surface: false,
            is_faint: false,
            is_illustration: false,
            held_range: None,
            note: None,
            labels: Vec::new(),
        }
    }
}

pub struct Drawable {
    pub item: Item,
    pub(super) colouring: Option<Colouring>,
    pub(crate) value_range: Option<ValueRange>,
    pub(super) values: ColourValues,
    /// For glyphs, their vectors and the greatest stored length among the vectors.
    pub(super) vectors: Option<(Rc<[Column]>, f32)>,
    /// For a terrain, its heights and the stride between the samples that are corners of its triangles.
    pub(super) relief: Option<(Rc<Samples>, u32)>,
    /// For a striped mesh: the values, and their range as stored.
    pub(super) stripes: Option<(Rc<[Column]>, Extremes)>,
    /// The textures of an opaque mesh that is shown in the colours of its materials.
    pub(super) textures: Option<Rc<ResidentTextures>>,
    /// The animation time in seconds.
    pub clock: Cell<f64>,
    /// The splatting data of a large point cloud.
    pub(super) cloud: Option<RankedCloud>,
    pub warnings: Vec<String>,
}

pub(super) enum ColourValues {
    None,
    AtVertices(Rc<[Column]>),
    InField(Rc<Samples>),
    /// The values of a flat map.
    InCells(Buffer<f32>),
}

impl Drawable {
    pub async fn prepare(gpu: &Gpu, job: &Job, item: Item) -> Result<Self> {
        let mut drawable = Self {
            item,
            colouring: None,
            value_range: None,
            values: ColourValues::None,
            vectors: None,
            relief: None,
            stripes: None,
            textures: None,
            clock: Cell::default(),
            cloud: None,
            warnings: Vec::new(),
        };
        let quantity = drawable.quantity();
        match drawable.item.resident.clone() {
            Resident::Field(_) if drawable.surface() == Surface::Outline => {}
            Resident::Field(field) => drawable.prepare_field(gpu, job, &field, quantity).await?,
            Resident::Geometry(geometry) => drawable.prepare_geometry(gpu, job, &geometry, quantity).await?,
        }
        Ok(drawable)
    }

    /// Draws other points of the same scan in the same colours.
    pub async fn with_points(&self, gpu: &Gpu, job: &Job, points: Resident) -> Result<Self> {
        let item = Item { resident: points, held_range: self.value_range.clone(), ..self.item.clone() };
        Self::prepare(gpu, job, item).await
    }

    fn quantity(&mut self) -> Option<usize> {
        let quantities = self.item.resident.quantities();
        let automatic = self.automatic_quantity();
        let Some(name) = self.item.display.colour_by.as_deref() else { return automatic };
        let found = quantities.iter().position(|(known, _)| *known == name);
        if found.is_none() && !name.is_empty() {
            let names = quantities.iter().map(|(name, _)| *name);
            self.warnings.push(unknown("array", name, names).at("colour_by").to_string());
        }
        found
    }

    fn automatic_quantity(&self) -> Option<usize> {
        match &self.item.resident {
            Resident::Field(field) => (!field.channels.is_empty()).then_some(0),
            Resident::Geometry(geometry) if self.item.beside_surface && matches!(geometry.shape, Shape::Glyphs(_)) => {
                None
            }
            Resident::Geometry(geometry) if self.item.is_faint && geometry.presentation.kind == Kind::Field => None,
            Resident::Geometry(geometry) => geometry.main_attribute,
        }
    }

    async fn prepare_field(
        &mut self,
        gpu: &Gpu,
        job: &Job,
        field: &ResidentField,
        channel: Option<usize>,
    ) -> Result<()> {
        if field.channels.is_empty() {
            return Ok(());
        }
        self.values = match field.map().filter(|_| field.grid.dims.z == 1) {
            Some(values) => ColourValues::InCells(values(channel.unwrap_or(0), 0..field.grid.point_count())?),
            None => ColourValues::InField(field.samples(gpu, job, channel.unwrap_or(0)).await?),
        };
        if let Some(channel) = channel.map(|channel| &field.channels[channel]) {
            let [min, max] = channel.range;
            let is_signed_part = channel.is_vector && self.item.display.component != Component::Length;
            let min = if is_signed_part { -max } else { min };
            let min_positive = if min > 0.0 { min } else { 1e-4 * max };
            let meaning = &Meaning::of(channel);
            let usual_map = match field.presentation.kind {
                Kind::Terrain => Some(ColourMap::Earth),
                Kind::Plan => Some(ColourMap::Ink),
                _ => None,
            };
            let stats = QuantityStats {
                name: &channel.name,
                meaning,
                base: 0.0,
                scale: channel.scale(),
                min,
                max,
                min_positive,
                usual_map,
            };
            self.colouring = Some(Colouring::new(&stats, &self.item.display, &mut self.warnings));
        }
        let is_terrain = field.presentation.kind == Kind::Terrain && field.map().is_none();
        if let Some(field) = field.ground.as_deref().or(is_terrain.then_some(field)) {
            let every = (field.grid.dims.max_element() - 1).div_ceil(MAX_SQUARES_ACROSS).max(1);
            self.warnings.extend(
                (every > 1).then(|| {
                    format!("its shape is drawn from one sample in {every} each way; its shading uses them all")
                }),
            );
            self.relief = Some((field.samples(gpu, job, 0).await?, every));
        }
        Ok(())
    }

    async fn prepare_geometry(
        &mut self,
        gpu: &Gpu,
        job: &Job,
        geometry: &Geometry,
        attribute: Option<usize>,
    ) -> Result<()> {
        if let Some(attribute) = attribute.map(|attribute| &geometry.attributes[attribute]) {
            let columns = attribute.columns(gpu, job, &geometry.parts).await?;
            self.colouring = Some(self.colouring_by(gpu, geometry, attribute, &columns).await?);
            self.values = ColourValues::AtVertices(columns);
            if attribute.name == MATERIAL_COLOUR && geometry.shape.is_mesh() && self.opacity() >= 1.0 {
                self.textures = geometry.textures(gpu, job).await?;
                self.warnings.extend(self.textures.iter().flat_map(|textures| textures.warnings.clone()));
            }
        }
        if let Shape::Glyphs(glyphs) = geometry.shape {
            let attribute = &geometry.attributes[glyphs.attribute];
            let columns = attribute.columns(gpu, job, &geometry.parts).await?;
            let longest = attribute.extremes(gpu, &columns, 3).await?.unwrap_or_default().max;
            self.vectors = Some((columns, longest));
        }
        let name = &self.item.display.stripes;
        match geometry.attribute(name) {
            Some(attribute) if geometry.shape.is_mesh() => {
                let columns = attribute.columns(gpu, job, &geometry.parts).await?;
                let all = attribute.extremes(gpu, &columns, if attribute.is_vector() { 3 } else { 0 }).await?;
                self.stripes = all.map(|all| (columns, all));
            }
            None if !name.is_empty() => self.warnings.push(
                unknown("array", name, geometry.attributes.iter().map(|own| own.name.as_str()))
                    .at("stripes")
                    .to_string(),
            ),
            _ => {}
        }
        let corners = geometry.parts.iter().flat_map(|part| &part.triangles).map(Buffer::len);
        let capacity = gpu.capacity::<LitTriangle>();
        if self.opacity() < 1.0 && corners.sum::<usize>() / 3 > capacity {
            self.warnings.push(format!(
                "its triangles are sorted {} at a time, so some far ones may cover near ones",
                grouped(capacity as u64)
            ));
        }
        if geometry.shape.discs().is_none() {
            self.cloud = RankedCloud::prepare(gpu, job, geometry).await?;
        }
        Ok(())
    }

    async fn colouring_by(
        &mut self,
        gpu: &Gpu,
        geometry: &Geometry,
        attribute: &Attribute,
        columns: &[Column],
    ) -> Result<Colouring> {
        let (base, scale) = columns.first().map_or((0.0, 1.0), |column| (column.base, column.scale));
        let name = &attribute.name;
        let meaning = &attribute.meaning;
        let display = &self.item.display;
        let offset = colouring::offset(meaning, display);
        let is_scan = geometry.shape.is_cloud() && geometry.presentation.kind == Kind::Points;
        let is_direction =
            is_scan && attribute.is_vector() && name == "normal" && display.component == Component::Length;
        let is_number = matches!(meaning, Meaning::Scalar | Meaning::Vector);
        let held = self.item.held_range.clone().filter(|held| is_number && held.is_of(attribute, offset));
        let range = match held {
            Some(held) => held,
            None => ValueRange::measure(gpu, geometry, attribute, columns, offset, is_direction).await?,
        };
        let ValueRange { shown: [min, max], all: [lowest, highest], min_positive, classes, .. } =
            self.value_range.insert(range).clone();
        let usual_map = match name.to_ascii_lowercase().as_str() {
            // The sign of a height has no meaning, so heights do not get a diverging map.
            "z" => Some(ColourMap::Viridis),
            "occlusion" => Some(ColourMap::Shade),
            "intensity" if is_scan => Some(ColourMap::Grey),
            _ => None,
        };
        let stats = QuantityStats { name, meaning, base, scale, min, max, min_positive, usual_map };
        let colouring = Colouring::new(&stats, display, &mut self.warnings);
        let [low, high] = colouring.range;
        let open = [lowest < min && lowest < low, highest > high].map(|is_cut| is_cut && display.range.is_none());
        Ok(Colouring { open, classes, is_direction, ..colouring })
    }

    pub(super) fn surface(&self) -> Surface {
        let is_frame = matches!(&self.item.resident, Resident::Field(field) if field.locator.is_some());
        self.item.display.surface.filter(|_| !is_frame).unwrap_or(self.automatic_surface())
    }

    fn automatic_surface(&self) -> Surface {
        match &self.item.resident {
            _ if self.item.resident.kind() != Kind::Field => Surface::Boundary,
            Resident::Field(field) if field.map().is_some() => {
                if field.grid.dims.z == 1 {
                    Surface::Boundary
                } else {
                    Surface::Outline
                }
            }
            _ if self.item.in_use => Surface::Outline,
            Resident::Field(field) if field.parent.is_some() => Surface::Outline,
            Resident::Field(field) if field.presentation.is_plot && !field.presentation.is_2d => Surface::Outline,
            Resident::Field(field) if field.channels.first().is_some_and(|first| first.character.is_mostly_still()) => {
                Surface::Peaks
            }
            _ => Surface::Boundary,
        }
    }

    /// The shape that is drawn, as the conditions of the display settings name it.
    fn shape(&self) -> &'static str {
        match &self.item.resident {
            Resident::Field(field)
                if field.presentation.kind == Kind::Field && (field.map().is_none() || field.grid.dims.z > 1) =>
            {
                "field"
            }
            Resident::Field(_) => "raster",
            Resident::Geometry(geometry) => match geometry.shape {
                Shape::Cloud { .. } if geometry.shape.discs().is_some() => "discs",
                Shape::Cloud { .. } if self.cloud.is_some() && !geometry.presentation.is_2d => "cloud",
                Shape::Cloud { .. } => "points",
                Shape::Glyphs(glyphs) if glyphs.arrows => "arrows",
                Shape::Lines { .. } if geometry.shape.tubes().is_some() => "tubes",
                Shape::Lines { .. } if geometry.shape.timing().is_some() => "flow",
                Shape::Glyphs(_) | Shape::Lines { .. } => "lines",
                Shape::Mesh { .. } => "mesh",
            },
        }
    }

    /// Whether each frame differs from the last.
    pub fn is_moving(&self) -> bool {
        self.item.display.particles && self.shape() == "flow"
    }

    fn automatic_width(&self) -> f64 {
        if let Some(width) = self.item.resident.presentation().width {
            return width;
        }
        match &self.item.resident {
            Resident::Geometry(geometry) if geometry.shape.is_cloud() => {
                // The width makes points that are spread over a surface roughly close the gaps. It is rounded to half
                // pixels.
                ((2400.0 / (geometry.vertex_count() as f64).sqrt()).round() / 2.0).clamp(1.0, 7.0)
            }
            resident if resident.kind() == Kind::Plan || self.is_moving() => 1.25,
            _ => 2.5,
        }
    }

    pub(super) fn width(&self) -> f64 {
        self.item.display.width.unwrap_or(self.automatic_width())
    }

    fn automatic_opacity(&self) -> f64 {
        let faint = if self.item.resident.kind() == Kind::Field { 0.08 } else { 0.16 };
        self.item.resident.presentation().opacity.unwrap_or(if self.item.is_faint { faint } else { 1.0 })
    }

    pub(super) fn opacity(&self) -> f64 {
        if self.shape() == "mesh" { self.item.display.opacity.unwrap_or(self.automatic_opacity()) } else { 1.0 }
    }

    /// Whether this is a filled area of a 2D plot, which is drawn under everything else.
    pub(super) fn is_fill(&self) -> bool {
        let presentation = self.item.resident.presentation();
        presentation.is_plot && presentation.is_2d && self.shape() == "mesh"
    }

    fn automatic_colour(&self, theme: Theme) -> Vec3 {
        colour::rgb(match (self.shape(), self.item.resident.kind()) {
            ("mesh" | "field" | "raster", _) => 0xc3c9d2,
            (_, Kind::Table) if self.item.resident.presentation().is_plot => return theme.ink(),
            (_, Kind::Plan) if self.item.is_illustration => return theme.ink(),
            (_, Kind::Plan | Kind::Table) => 0x4e86c6,
            _ => 0xf08c3a,
        })
    }

    pub(super) fn solid_colour(&self) -> Vec3 {
        self.solid_colour_on(Theme::Light)
    }

    pub(super) fn solid_colour_on(&self, theme: Theme) -> Vec3 {
        self.item.display.colour.as_deref().and_then(colour::parse).unwrap_or(self.automatic_colour(theme))
    }

    /// The values of the automatic display settings, and the facts that the settings' conditions refer to.
    pub fn automatic(&self) -> Settings {
        let is_outline = self.shape() == "field" && self.surface() == Surface::Outline;
        let quantities = self.item.resident.quantities();
        object(json!({
            "$shape": self.shape(),
            "$arrays": quantities.iter().map(|(name, _)| *name).collect::<Vec<_>>(),
            "$is_striped": self.stripes.is_some(),
            "$colouring": match &self.colouring {
                Some(colouring) => colouring.kind(),
                None => if is_outline { "none" } else { "solid" },
            },
            "surface": self.automatic_surface(),
            "colour_by": self.automatic_quantity().map_or("", |quantity| quantities[quantity].0),
            "colour_map": self.colouring.as_ref().map(|colouring| colouring.automatic.0),
            "range": self.colouring.as_ref().map(|colouring| colouring.automatic.1),
            "colour": colour::hex(self.automatic_colour(Theme::Light)),
            "width": self.automatic_width(),
            "opacity": self.automatic_opacity(),
        }))
    }

    /// The legend entry, if any. A solid colour needs no legend, unless the item has a note.
    pub fn legend(&self) -> Option<Legend> {
        let Item { id, name, note, display, resident, .. } = &self.item;
        if matches!(resident, Resident::Geometry(geometry) if geometry.parts.is_empty()) {
            return None;
        }
        let (title, key) = match &self.colouring {
            // An image's greys are literal colours, and need no legend.
            Some(_) if self.shape() == "raster" && self.item.resident.kind() == Kind::Plan => return None,
            Some(colouring) => {
                let (quantity, key) = colouring.key(display.component)?;
                let unit = resident.unit_of(&quantity).map_or(String::new(), |unit| format!(" ({unit})"));
                (format!("{name}: {quantity}{unit}"), key)
            }
            None => (String::new(), Key::Swatches(vec![(format!("{name}: {}", note.as_ref()?), self.solid_colour())])),
        };
        Some(Legend { id: id.clone(), title, note: note.clone().filter(|_| self.colouring.is_some()), key })
    }
}
