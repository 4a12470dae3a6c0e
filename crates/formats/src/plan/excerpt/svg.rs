//! Writes a new SVG from the elements and attributes that the reader uses.
//!
//! No text is copied. Octant draws none, and whether a viewer shows a text depends on its paint, its font, its place and
//! the shapes above and below it.
//!
//! The style sheet is applied and its results are written as attributes. Selectors would otherwise depend on the
//! elements and attributes that are left out.

use std::collections::BTreeSet;

use quick_xml::escape::escape;
use quick_xml::events::Event;
use svgtypes::FuncIRI;

use super::svg_usage::{self, ElementUsage, TEXT_PARTS};
use crate::plan::svg::HATCH_EDGE;
use crate::plan::svg_document::{SvgDocument, SvgElement};
use crate::plan::svg_style::{Cascade, Style};
use octant_data::error::{Error, Result, refuse};

#[rustfmt::skip]
const GEOMETRY: [&str; 24] = [
    "d", "points", "x", "y", "x1", "y1", "x2", "y2", "cx", "cy", "r", "rx", "ry", "width", "height", "viewBox",
    "preserveAspectRatio", "clipPathUnits", "maskUnits", "maskContentUnits", "dx", "dy", "textLength", HATCH_EDGE,
];
/// Stands in for a property's value that names another file or holds a comment. The reader treats the two alike.
const UNRESOLVED: &str = "url(#unresolved)";

pub fn stripped(text: &str) -> Result<String> {
    let document = SvgDocument::parse(text)?;
    if document.elements.is_empty() {
        refuse!("it has no <svg> element at its root");
    }
    let cascade = Cascade::new(&document);
    let usage = svg_usage::find(&document, &cascade)?;
    let mut copy = SvgCopy { document: &document, cascade, usage, text: String::new(), rules: BTreeSet::new() };
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut elements = document.elements.iter();
    // Each open element, with the place in the copy where its content starts.
    let mut open = Vec::<(&SvgElement, usize)>::new();
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event().map_err(|error| Error::input(format!("the XML is damaged ({error})")))? {
            Event::Start(_) => {
                if let Some(element) = elements.next() {
                    copy.start_tag(element)?;
                    open.push((element, copy.text.len()));
                }
            }
            Event::End(_) => {
                if let Some((element, content_start)) = open.pop() {
                    copy.end_tag(element, content_start);
                }
            }
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => {
                if let Some((element, _)) = open.last() {
                    copy.characters(element, text.get(start..reader.buffer_position() as usize).unwrap_or_default());
                }
            }
            Event::Eof => return Ok(copy.text),
            _ => {}
        }
    }
}

struct SvgCopy<'a> {
    document: &'a SvgDocument<'a>,
    cascade: Cascade<'a>,
    usage: Vec<ElementUsage>,
    text: String,
    /// The property and the value of each rule of the new style sheet.
    rules: BTreeSet<(&'static str, &'static str)>,
}

impl<'a> SvgCopy<'a> {
    /// An element that only holds a definition becomes `defs`. It keeps its style, which a mask's content inherits.
    fn name(&self, element: &'a SvgElement) -> &'a str {
        let usage = self.usage[element.index];
        match element.name.as_str() {
            _ if !usage.is_used => "defs",
            name if usage.is_text_part && !TEXT_PARTS.contains(&name) => "tspan",
            name => name,
        }
    }

    fn attribute(&mut self, name: &str, value: &str) {
        self.text.extend([" ", name, "=\"", &escape(value), "\""]);
    }

    fn start_tag(&mut self, element: &'a SvgElement) -> Result<()> {
        let usage = self.usage[element.index];
        if !usage.is_kept {
            return Ok(());
        }
        let name = self.name(element);
        self.text.extend(["<", name]);
        if element.index == 0 && element.get("xmlns").is_some() {
            self.attribute("xmlns", "http://www.w3.org/2000/svg");
        }
        let has_used_link = self.document.used_by(element).is_some()
            || usage.has_used_image && element.get("href").is_some_and(|uri| uri.starts_with("data:"));
        let names = [
            (usage.is_referenced || usage.label == Some("id")).then_some("id"),
            usage.label.filter(|&key| key != "id"),
            usage.label.and(Some("groupmode")),
            (usage.is_used && has_used_link).then_some("href"),
        ];
        for name in names.into_iter().flatten().chain(GEOMETRY.into_iter().filter(|_| usage.is_used)) {
            if let Some(value) = element.get(name) {
                self.attribute(name, value);
            }
        }
        // This keeps a `switch` from choosing a child that is there only as a definition.
        if let Some(parent) = element.parent.map(|parent| &self.document.elements[parent])
            && parent.name == "switch"
            && self.document.choice_of(parent) != Some(element.index)
        {
            self.attribute("requiredExtensions", "");
        }
        self.style(element)?;
        self.text.push('>');
        Ok(())
    }

    /// Segments are numbered by whether an attribute or the style sheet hides them. So where the style sheet decides
    /// `display` or `visibility`, a class of the new style sheet does too.
    fn style(&mut self, element: &'a SvgElement) -> Result<()> {
        let inline = Style::inline(element);
        let style = self.cascade.style(element)?.unwrap_or(inline);
        for (name, value) in style.with_hiding_of(&inline).declarations() {
            let is_external = value.contains("url(") && FuncIRI::from_str(value).is_err();
            self.attribute(name, if is_external || value.contains("/*") { UNRESOLVED } else { value });
        }
        let mut rules = Vec::new();
        if style.is_displayed() != inline.is_displayed() {
            rules.push(("display", if style.is_displayed() { "inline" } else { "none" }));
        }
        if style.is_visible() != inline.is_visible() {
            let value =
                style.is_visible().map_or("inherit", |is_visible| if is_visible { "visible" } else { "hidden" });
            rules.push(("visibility", value));
        }
        if !rules.is_empty() {
            let classes: Vec<String> = rules.iter().map(|(name, value)| format!("{name}-{value}")).collect();
            self.attribute("class", &classes.join(" "));
            self.rules.extend(rules);
        }
        Ok(())
    }

    fn characters(&mut self, element: &SvgElement, written: &str) {
        if self.usage[element.index].has_measured_text {
            self.text += &"x".repeat(written.len());
        }
    }

    fn end_tag(&mut self, element: &'a SvgElement, content_start: usize) {
        if !self.usage[element.index].is_kept {
            return;
        }
        if element.index == 0 && !self.rules.is_empty() {
            let rules = self.rules.iter().map(|(name, value)| format!(".{name}-{value}{{{name}:{value}}}"));
            self.text += &format!("<style>{}</style>", rules.collect::<String>());
        }
        if self.text.len() == content_start {
            self.text.insert(content_start - 1, '/');
        } else {
            let name = self.name(element);
            self.text.extend(["</", name, ">"]);
        }
    }
}
