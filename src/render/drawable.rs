//! Settles how a dataset is coloured, and fetches what that takes, so that drawing a frame never has to wait.

use std::rc::Rc;

use glam::Vec3;
use serde_json::json;

use super::colour::{self, ColourMap};
use super::display::{Component, Display, Surface};
use super::legend::{Key, Legend};
use crate::data::settings::{Settings, object};
use crate::error::{Result, unknown};
use crate::gpu::{Gpu, Job};
use crate::resident::{Column, Geometry, Resident, ResidentField, Samples, Shape};

/// A source or layer to be shown.
#[derive(Clone)]
pub struct Item {
    pub id: String,
    pub name: String,
    pub resident: Resident,
    pub display: Display,
    /// Whether a layer takes it as an input.
    pub in_use: bool,
    /// Whether a computed surface is shown with it, against which glyphs in the same colours would vanish.
    pub beside_surface: bool,
    /// A remark for the legend.
    pub note: Option<String>,
}

pub struct Drawable {
    pub item: Item,
    pub(super) colouring: Option<Colouring>,
    pub(super) values: Values,
    /// For glyphs: their vectors, and the greatest length among those as stored.
    pub(super) vectors: Option<(Rc<[Column]>, f32)>,
    pub warnings: Vec<String>,
}

pub(super) enum Values {
    None,
    AtVertices(Rc<[Column]>),
    InField(Rc<Samples>),
}

pub(super) struct Colouring {
    quantity: String,
    is_vector: bool,
    pub map: ColourMap,
    pub range: [f64; 2],
    /// What `map` and `range` are if left automatic.
    automatic: (ColourMap, [f64; 2]),
    pub logarithmic: bool,
    /// Which of a vertex's floats is shown, and what it was divided by.
    pub offset: u32,
    pub scale: f64,
}

impl Drawable {
    pub async fn prepare(gpu: &Gpu, job: &Job, item: Item) -> Result<Self> {
        let mut drawable = Self { item, colouring: None, values: Values::None, vectors: None, warnings: Vec::new() };
        let quantity = drawable.quantity();
        match drawable.item.resident.clone() {
            Resident::Field(_) if drawable.surface() == Surface::Outline => {}
            Resident::Field(field) => drawable.prepare_field(gpu, job, &field, quantity).await?,
            Resident::Geometry(geometry) => drawable.prepare_geometry(gpu, job, &geometry, quantity).await?,
        }
        Ok(drawable)
    }

    fn quantity(&mut self) -> Option<usize> {
        let quantities = self.item.resident.quantities();
        let automatic = self.automatic_quantity();
        let Some(name) = self.item.display.colour_by.as_deref() else { return automatic };
        let found = quantities.iter().position(|(known, _)| *known == name);
        if found.is_none() && !name.is_empty() {
            let names = quantities.iter().map(|(name, _)| *name);
            self.warnings.push(unknown("array", name, names).at("colour_by").message);
        }
        found
    }

    fn automatic_quantity(&self) -> Option<usize> {
        match &self.item.resident {
            Resident::Field(field) => (!field.channels.is_empty()).then_some(0),
            Resident::Geometry(geometry) if self.item.beside_surface && matches!(geometry.shape, Shape::Glyphs(_)) => {
                None
            }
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
        let samples = field.samples(gpu, job, channel.unwrap_or(0)).await?;
        if let Some(channel) = channel.map(|channel| &field.channels[channel]) {
            let [least, most] = channel.range;
            let is_signed_part = channel.is_vector && self.item.display.component != Component::Length;
            let least = if is_signed_part { -most } else { least };
            let least_positive = if least > 0.0 { least } else { 1e-4 * most };
            self.colour(&channel.name, channel.is_vector, samples.scale, [least, most, least_positive]);
        }
        self.values = Values::InField(samples);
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
            let scale = columns.first().map_or(1.0, |column| column.scale);
            let extremes =
                attribute.extremes(gpu, &columns, self.offset(attribute.is_vector)).await?.unwrap_or_default();
            let extremes =
                [extremes.least, extremes.greatest, extremes.least_positive].map(|value| f64::from(value) * scale);
            self.colour(&attribute.name, attribute.is_vector, scale, extremes);
            self.values = Values::AtVertices(columns);
        }
        if let Shape::Glyphs(glyphs) = geometry.shape {
            let attribute = &geometry.attributes[glyphs.attribute];
            let columns = attribute.columns(gpu, job, &geometry.parts).await?;
            let longest = attribute.extremes(gpu, &columns, 3).await?.unwrap_or_default().greatest;
            self.vectors = Some((columns, longest));
        }
        Ok(())
    }

    fn offset(&self, is_vector: bool) -> u32 {
        if is_vector { (self.item.display.component as u32 + 3) % 4 } else { 0 }
    }

    fn colour(&mut self, quantity: &str, is_vector: bool, scale: f64, [least, most, least_positive]: [f64; 3]) {
        let display = &self.item.display;
        let logarithmic = display.logarithmic && display.range.map_or(most, |[low, _]| low) > 0.0;
        if display.logarithmic && !logarithmic {
            self.warnings.push("logarithmic colours need a range above 0, so these are linear".into());
        }
        let automatic = match (logarithmic, least < 0.0 && most > 0.0) {
            (true, _) => (ColourMap::Viridis, [least_positive.max(1e-6 * most).min(most), most]),
            (false, true) => (ColourMap::BlueRed, [-most.max(-least), most.max(-least)]),
            (false, false) => (ColourMap::Viridis, [least, most]),
        };
        self.colouring = Some(Colouring {
            quantity: quantity.to_owned(),
            map: display.colour_map.unwrap_or(automatic.0),
            range: display.range.unwrap_or(automatic.1),
            offset: self.offset(is_vector),
            is_vector,
            automatic,
            logarithmic,
            scale,
        });
    }

    pub(super) fn surface(&self) -> Surface {
        self.item.display.surface.unwrap_or(self.automatic_surface())
    }

    fn automatic_surface(&self) -> Surface {
        match &self.item.resident {
            _ if self.item.in_use => Surface::Outline,
            Resident::Field(field) if field.channels.first().is_some_and(|first| first.character.is_mostly_still()) => {
                Surface::Peaks
            }
            _ => Surface::Boundary,
        }
    }

    /// What it is drawn as, in the words of the display settings' conditions.
    fn shape(&self) -> &'static str {
        match &self.item.resident {
            Resident::Field(_) => "field",
            Resident::Geometry(geometry) => match geometry.shape {
                Shape::Points => "points",
                Shape::Glyphs(glyphs) if glyphs.arrows => "arrows",
                Shape::Glyphs(_) | Shape::Lines { .. } => "lines",
                Shape::Mesh => "mesh",
            },
        }
    }

    fn automatic_width(&self) -> f64 {
        if self.shape() == "points" { 6.0 } else { 2.5 }
    }

    pub(super) fn width(&self) -> f64 {
        self.item.display.width.unwrap_or(self.automatic_width())
    }

    fn automatic_colour(&self) -> Vec3 {
        colour::rgb(if matches!(self.shape(), "mesh" | "field") { 0xb9c0ca } else { 0xf08c3a })
    }

    pub(super) fn solid_colour(&self) -> Vec3 {
        self.item.display.colour.as_deref().and_then(colour::parse).unwrap_or(self.automatic_colour())
    }

    /// What the automatic display settings came to, and the facts that their conditions ask about.
    pub fn automatic(&self) -> Settings {
        let is_outline = self.shape() == "field" && self.surface() == Surface::Outline;
        let quantities = self.item.resident.quantities();
        object(json!({
            "$shape": self.shape(),
            "$colouring": match &self.colouring {
                Some(colouring) => if colouring.is_vector { "vector" } else { "scalar" },
                None => if is_outline { "none" } else { "solid" },
            },
            "surface": self.automatic_surface(),
            "colour_by": self.automatic_quantity().map_or("", |quantity| quantities[quantity].0),
            "colour_map": self.colouring.as_ref().map(|colouring| colouring.automatic.0),
            "range": self.colouring.as_ref().map(|colouring| colouring.automatic.1),
            "colour": colour::hex(self.automatic_colour()),
            "width": self.automatic_width(),
        }))
    }

    /// One colour needs no legend, unless there is something to say of it.
    pub fn legend(&self) -> Option<Legend> {
        let Item { id, name, note, display, resident, .. } = &self.item;
        if matches!(resident, Resident::Geometry(geometry) if geometry.parts.is_empty()) {
            return None;
        }
        let (title, key) = match &self.colouring {
            Some(Colouring { quantity, is_vector, map, range, logarithmic, .. }) => {
                let part = ["", " x", " y", " z"][if *is_vector { display.component as usize } else { 0 }];
                (format!("{name}: {quantity}{part}"), Key::Ramp { map: *map, range: *range, logarithmic: *logarithmic })
            }
            None if note.is_some() => (name.clone(), Key::Swatch(self.solid_colour())),
            None => return None,
        };
        Some(Legend { id: id.clone(), title, note: note.clone(), key })
    }
}
