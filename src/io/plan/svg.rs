//! SVG: its tree of elements, and where each one is drawn.

use std::collections::HashMap;

use glam::{DAffine3, DVec2, DVec3};
use quick_xml::events::{BytesStart, Event};
use svgtypes::{Align, AspectRatio, Length, LengthUnit, Transform, ViewBox};

use super::pen::Pen;
use super::{DEEPEST_NESTING, svg_shape, whole};
use crate::data::{Dataset, Frame, Plan, Unit};
use crate::error::{Error, Result, refuse};
use crate::io::File;
use crate::io::format::Reading;
use crate::io::text::{decode, line_after};

const PIXELS_PER_INCH: f64 = 96.0;
/// How much text `use` elements may add.
const MOST_REUSED_BYTES: u64 = 200_000_000;
const ADVICE: &str = "to keep any, make them visible paths in the program that drew them";

pub fn recognises(_: &File, head: &[u8]) -> bool {
    let mut reader = quick_xml::Reader::from_reader(head);
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => return tag.local_name().as_ref() == b"svg",
            Ok(Event::Text(text)) if !text.trim_ascii().is_empty() => return false,
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
}

pub fn read(reading: &mut Reading) -> Result<Dataset> {
    let bytes = whole(reading.file)?;
    let text = decode(&bytes);
    let document = Document::parse(&text)?;
    let Some(root) = document.elements.first().filter(|root| root.name == "svg") else {
        refuse!("it has no <svg> element at its root")
    };
    let mut weights = vec![None; document.elements.len()];
    if document.weigh(0, 0, &mut weights)? > MOST_REUSED_BYTES + text.len() as u64 {
        refuse!("its <use> elements expand to more than {} MB; save a part of it", MOST_REUSED_BYTES / 1_000_000);
    }
    let page = DVec2::from(["width", "height"].map(|side| root.length(side, 0.0).unwrap_or(0.0)));
    let (corner, size) = root.view_box().unwrap_or((DVec2::ZERO, page));
    // Mirrored about the middle of the canvas, which so keeps its coordinates.
    let y_up = scaled_and_moved(DVec2::new(1.0, -1.0), DVec2::new(0.0, 2.0 * corner.y + size.y));
    let mut plotter = Plotter { document: &document, pen: Pen::default(), has_clipping: false };
    plotter.plot(root, Context { to_plan: y_up, viewport: size, layer: "", is_visible: true, depth: 0 }, None)?;
    if plotter.has_clipping {
        reading.warnings.push("clip paths and masks are not applied, so the shapes under them are whole".to_owned());
    }
    if document.has_hiding_styles {
        reading.warnings.push("style sheets are not applied, so what they hide or move is read as it is".to_owned());
    }
    let plan = plotter.pen.finish(ADVICE, &mut reading.warnings)?;
    Ok(Dataset::Plan(Plan {
        frame: Frame::in_unit(metres_per_unit(root, page / size).and_then(Unit::of_metres)),
        ..plan
    }))
}

/// Only where the page has a size on paper.
fn metres_per_unit(root: &Element, pixels_per_unit: DVec2) -> Option<f64> {
    use LengthUnit::{Cm, In, Mm, Pc, Pt};
    let is_on_paper =
        |side| root.parsed::<Length>(side).is_some_and(|side| matches!(side.unit, Cm | In | Mm | Pc | Pt));
    let scales = ["width", "height"].into_iter().zip(pixels_per_unit.to_array()).filter(|(side, _)| is_on_paper(side));
    let pixels = scales.map(|(_, scale)| scale).filter(|scale| scale.is_finite() && *scale > 0.0).reduce(f64::min)?;
    Some(pixels / PIXELS_PER_INCH * 0.0254)
}

fn scaled_and_moved(scale: DVec2, shift: DVec2) -> DAffine3 {
    DAffine3::from_translation(shift.extend(0.0)) * DAffine3::from_scale(scale.extend(1.0))
}

pub struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    children: Vec<usize>,
    /// Where its tag starts in the text.
    offset: usize,
    tag_length: usize,
}

impl Element {
    fn new(tag: &BytesStart, offset: usize) -> Result<Self> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| Error::input(format!("the XML is damaged ({error})")))?;
            // Entities that the file defines itself stay as they are written.
            let value = attribute.unescape_value().unwrap_or_else(|_| decode(&attribute.value));
            attributes.push((decode(attribute.key.local_name().as_ref()).into_owned(), value.trim().to_owned()));
        }
        let name = decode(tag.name().as_ref()).trim_start_matches("svg:").to_owned();
        Ok(Self { name, attributes, children: Vec::new(), offset, tag_length: tag.len() })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    fn parsed<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    /// From `style`, else from the attribute.
    fn property(&self, name: &str) -> Option<&str> {
        let declarations = self.get("style").unwrap_or_default().rsplit(';').filter_map(|part| part.split_once(':'));
        let mut matching = declarations.filter(|(key, _)| key.trim().eq_ignore_ascii_case(name));
        matching.next().map(|(_, value)| value.trim()).or_else(|| self.get(name))
    }

    /// In user units. A percentage is of `whole`.
    pub fn length(&self, name: &str, whole: f64) -> Option<f64> {
        let Length { number, unit } = self.parsed(name)?;
        let factor = match unit {
            LengthUnit::None | LengthUnit::Px => 1.0,
            LengthUnit::Em => 16.0,
            LengthUnit::Ex => 8.0,
            LengthUnit::In => PIXELS_PER_INCH,
            LengthUnit::Cm => PIXELS_PER_INCH / 2.54,
            LengthUnit::Mm => PIXELS_PER_INCH / 25.4,
            LengthUnit::Pt => PIXELS_PER_INCH / 72.0,
            LengthUnit::Pc => PIXELS_PER_INCH / 6.0,
            LengthUnit::Percent => whole / 100.0,
        };
        Some(number * factor)
    }

    pub fn pair(&self, x: &str, y: &str, viewport: DVec2) -> DVec2 {
        DVec2::new(self.length(x, viewport.x).unwrap_or(0.0), self.length(y, viewport.y).unwrap_or(0.0))
    }

    /// Its corner and its size.
    fn view_box(&self) -> Option<(DVec2, DVec2)> {
        self.parsed("viewBox").map(|ViewBox { x, y, w, h }| (DVec2::new(x, y), DVec2::new(w, h)))
    }

    /// None if it cannot be read.
    fn transform(&self) -> Option<DAffine3> {
        let Some(text) = self.property("transform").filter(|text| *text != "none") else {
            return Some(DAffine3::IDENTITY);
        };
        let Transform { a, b, c, d, e, f } = text.replace("px", "").replace("deg", "").parse().ok()?;
        Some(DAffine3::from_cols(DVec3::new(a, b, 0.0), DVec3::new(c, d, 0.0), DVec3::Z, DVec3::new(e, f, 0.0)))
    }
}

struct Document<'a> {
    text: &'a str,
    elements: Vec<Element>,
    by_id: HashMap<String, usize>,
    has_hiding_styles: bool,
}

impl<'a> Document<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let mut document = Self { text, elements: Vec::new(), by_id: HashMap::new(), has_hiding_styles: false };
        let (mut reader, mut open) = (quick_xml::Reader::from_str(text), Vec::<usize>::new());
        reader.config_mut().expand_empty_elements = true;
        loop {
            let offset = reader.buffer_position() as usize;
            let is_in_style = open.last().is_some_and(|&parent| document.elements[parent].name == "style");
            match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    let element = Element::new(&tag, offset).map_err(|error| document.locate(error, offset))?;
                    let index = document.elements.len();
                    if let Some(id) = element.get("id") {
                        document.by_id.entry(id.to_owned()).or_insert(index);
                    }
                    if let Some(&parent) = open.last() {
                        document.elements[parent].children.push(index);
                    }
                    document.elements.push(element);
                    open.push(index);
                }
                Ok(Event::End(_)) => drop(open.pop()),
                Ok(Event::Text(sheet)) if is_in_style => document.note_styles(&sheet),
                Ok(Event::CData(sheet)) if is_in_style => document.note_styles(&sheet),
                Ok(Event::Eof) if open.is_empty() => return Ok(document),
                Ok(Event::Eof) => {
                    return Err(document.locate(Error::input("an element has no end; the file is cut short"), offset));
                }
                Ok(_) => {}
                Err(error) => {
                    let error = Error::input(format!("the XML is damaged or cut short ({error})"));
                    return Err(document.locate(error, offset));
                }
            }
        }
    }

    fn note_styles(&mut self, sheet: &[u8]) {
        let sheet = decode(sheet);
        self.has_hiding_styles |= ["display", "visibility", "transform"].iter().any(|word| sheet.contains(word));
    }

    fn locate(&self, error: Error, offset: usize) -> Error {
        error.at(format!("line {}", line_after(self.text.as_bytes().get(..offset).unwrap_or_default())))
    }

    fn used_by(&self, element: &Element) -> Option<usize> {
        self.by_id.get(element.get("href").filter(|_| element.name == "use")?.strip_prefix('#')?).copied()
    }

    fn check_depth(&self, element: &Element, depth: usize) -> Result<()> {
        if depth > DEEPEST_NESTING {
            let cause = format!("an element uses itself, or lies more than {DEEPEST_NESTING} elements deep");
            return Err(self.locate(Error::input(cause), element.offset));
        }
        Ok(())
    }

    /// How much text drawing this element would visit.
    fn weigh(&self, index: usize, depth: usize, known: &mut [Option<u64>]) -> Result<u64> {
        if let Some(weight) = known[index] {
            return Ok(weight);
        }
        let element = &self.elements[index];
        self.check_depth(element, depth)?;
        let mut weight = element.tag_length as u64;
        for inner in element.children.iter().copied().chain(self.used_by(element)) {
            weight = weight.saturating_add(self.weigh(inner, depth + 1, known)?);
        }
        known[index] = Some(weight);
        Ok(weight)
    }
}

/// What an element inherits.
#[derive(Clone, Copy)]
struct Context<'a> {
    to_plan: DAffine3,
    viewport: DVec2,
    layer: &'a str,
    is_visible: bool,
    depth: usize,
}

impl Context<'_> {
    /// Enters a nested `svg` or a `symbol`, whose size the `use` that shows it may set.
    fn enter(&mut self, element: &Element, user: Option<&Element>) {
        let side = |name, whole| user.and_then(|user| user.length(name, whole)).or(element.length(name, whole));
        let [width, height] = self.viewport.to_array();
        let size = DVec2::new(side("width", width).unwrap_or(width), side("height", height).unwrap_or(height));
        let (corner, inner) = element.view_box().unwrap_or((DVec2::ZERO, size));
        let AspectRatio { align, slice, .. } = element.parsed("preserveAspectRatio").unwrap_or_default();
        let stretch = if size == inner { DVec2::ONE } else { size / inner };
        let even = DVec2::splat(if slice { stretch.max_element() } else { stretch.min_element() });
        let (scale, anchor) = match align {
            Align::None => (stretch, [0.0, 0.0]),
            Align::XMinYMin => (even, [0.0, 0.0]),
            Align::XMidYMin => (even, [0.5, 0.0]),
            Align::XMaxYMin => (even, [1.0, 0.0]),
            Align::XMinYMid => (even, [0.0, 0.5]),
            Align::XMidYMid => (even, [0.5, 0.5]),
            Align::XMaxYMid => (even, [1.0, 0.5]),
            Align::XMinYMax => (even, [0.0, 1.0]),
            Align::XMidYMax => (even, [0.5, 1.0]),
            Align::XMaxYMax => (even, [1.0, 1.0]),
        };
        let margin = (size - inner * scale) * DVec2::from(anchor);
        self.to_plan *= scaled_and_moved(scale, element.pair("x", "y", self.viewport) + margin - corner * scale);
        self.viewport = inner;
    }
}

struct Plotter<'a> {
    document: &'a Document<'a>,
    pen: Pen,
    has_clipping: bool,
}

impl<'a> Plotter<'a> {
    /// `user` is the `use` that shows this element, if one does.
    fn plot(&mut self, element: &'a Element, mut context: Context<'a>, user: Option<&Element>) -> Result<()> {
        let document = self.document;
        document.check_depth(element, context.depth)?;
        let name = element.name.as_str();
        let is_group = matches!(name, "svg" | "g" | "a" | "switch") || name == "symbol" && user.is_some();
        if matches!(name, "text" | "image" | "foreignObject" | "flowRoot") {
            self.pen.pass_over(&format!("<{name}>"));
        }
        if !is_group && name != "use" && !svg_shape::NAMES.contains(&name) {
            return Ok(());
        }
        if let Some(visibility) = element.property("visibility").filter(|value| *value != "inherit") {
            context.is_visible = !matches!(visibility, "hidden" | "collapse");
        }
        if element.property("display") == Some("none") || !context.is_visible && !is_group && name != "use" {
            self.pen.pass_over("hidden");
            return Ok(());
        }
        let Some(transform) = element.transform() else {
            self.pen.pass_over("with a faulty transform");
            return Ok(());
        };
        self.has_clipping |= ["clip-path", "mask"].iter().any(|key| element.property(key).is_some_and(|v| v != "none"));
        context.to_plan *= transform;
        context.depth += 1;
        match name {
            "svg" | "symbol" if context.depth > 1 => context.enter(element, user),
            "g" if context.layer.is_empty() || element.get("groupmode") == Some("layer") => {
                let label = ["label", "data-name", "id"].iter().find_map(|key| element.get(key));
                context.layer = label.unwrap_or(context.layer);
            }
            _ => {}
        }
        if is_group {
            let children = element.children.iter().map(|&child| &document.elements[child]);
            let is_choice = |child: &&Element| {
                child.get("requiredExtensions").is_none() && !matches!(&*child.name, "foreignObject" | "title" | "desc")
            };
            match name {
                "switch" => children.filter(is_choice).take(1).try_for_each(|child| self.plot(child, context, None)),
                _ => children.into_iter().try_for_each(|child| self.plot(child, context, None)),
            }
        } else if let Some(used) = document.used_by(element) {
            context.to_plan *= scaled_and_moved(DVec2::ONE, element.pair("x", "y", context.viewport));
            self.plot(&document.elements[used], context, Some(element))
        } else if name == "use" {
            self.pen.pass_over("<use> of something not in the file");
            Ok(())
        } else {
            self.pen.transform = context.to_plan;
            self.pen.set_layer(if context.layer.is_empty() { "ungrouped" } else { context.layer });
            svg_shape::draw(&mut self.pen, element, context.viewport).map_err(|e| document.locate(e, element.offset))
        }
    }
}
