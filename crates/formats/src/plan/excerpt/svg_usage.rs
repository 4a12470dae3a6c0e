//! Finds the elements of an SVG that the reader uses.

use std::collections::HashSet;

use crate::plan::svg_document::{SvgDocument, SvgElement};
use crate::plan::svg_shape;
use crate::plan::svg_style::{Cascade, Style};
use octant_data::error::Result;

/// The elements whose children are drawn. A `symbol` is drawn only through a `use`.
const GROUPS: [&str; 5] = ["svg", "g", "a", "switch", "symbol"];
const OTHER_GRAPHICS: [&str; 5] = ["use", "text", "flowRoot", "image", "foreignObject"];
pub const TEXT_PARTS: [&str; 6] = ["tspan", "textPath", "a", "flowDiv", "flowPara", "flowSpan"];

/// What is needed of one element.
#[derive(Clone, Copy, Default)]
pub struct ElementUsage {
    /// Whether the element is drawn, or is a clip path or a mask that is applied.
    pub is_used: bool,
    /// Whether the element or one of its descendants is needed.
    pub is_kept: bool,
    pub is_referenced: bool,
    /// The attribute that names the layer, if the element is a layer.
    pub label: Option<&'static str>,
    pub is_text_part: bool,
    /// Whether the element is text in a mask or a clip path, where the reader uses only the length of the text.
    pub has_measured_text: bool,
    /// Whether the reader decodes the element's image.
    pub has_used_image: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Surface {
    #[default]
    Canvas,
    ClipPath,
    Mask,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Inherited {
    is_in_layer: bool,
    is_in_text: bool,
    /// Whether the element counts towards a box that a transform depends on.
    is_measured: bool,
    surface: Surface,
}

/// The usage of each element, by its index.
pub fn find<'a>(document: &'a SvgDocument<'a>, cascade: &Cascade<'a>) -> Result<Vec<ElementUsage>> {
    let usage = vec![ElementUsage::default(); document.elements.len()];
    let mut search = UsageSearch { document, cascade, usage, visited: HashSet::new() };
    search.visit(0, Inherited::default(), 0)?;
    let mut usage = search.usage;
    // A child comes after its parent.
    for element in document.elements.iter().rev() {
        let own = &mut usage[element.index];
        own.is_kept |= own.is_used || own.is_referenced;
        if own.is_kept
            && let Some(parent) = element.parent
        {
            usage[parent].is_kept = true;
        }
    }
    Ok(usage)
}

fn is_graphic(element: &SvgElement) -> bool {
    [&GROUPS[..], &OTHER_GRAPHICS, &svg_shape::NAMES].iter().any(|names| names.contains(&element.name.as_str()))
}

struct UsageSearch<'a, 'c> {
    document: &'a SvgDocument<'a>,
    cascade: &'c Cascade<'a>,
    usage: Vec<ElementUsage>,
    /// Through `use`, an element can be reached in several states.
    visited: HashSet<(usize, Inherited)>,
}

impl UsageSearch<'_, '_> {
    fn visit(&mut self, index: usize, mut state: Inherited, depth: usize) -> Result<()> {
        if !self.visited.insert((index, state)) {
            return Ok(());
        }
        let document = self.document;
        let element = &document.elements[index];
        document.check_depth(element, depth)?;
        let name = element.name.as_str();
        let style = self.cascade.style(element)?.unwrap_or_else(|| Style::inline(element));
        let usage = &mut self.usage[index];
        usage.is_used = true;
        usage.is_text_part |= state.is_in_text;
        if let Some((key, label)) = element.layer_label(state.is_in_layer) {
            usage.label = Some(key);
            state.is_in_layer = !label.is_empty();
        }
        state.is_in_text |= matches!(name, "text" | "flowRoot");
        state.is_measured |= style.transform.is_some() && style.is_transformed_in_own_box();
        usage.has_measured_text |= state.is_in_text && state.surface != Surface::Canvas;
        if name == "image" {
            let has_size = ["width", "height"].iter().all(|side| element.length(side, 0.0).is_some());
            usage.has_used_image |= state.surface == Surface::Mask || state.is_measured && !has_size;
        }
        self.visit_content(element, state, depth + 1)?;
        self.visit_effects(&style, state, depth + 1)
    }

    fn visit_content(&mut self, element: &SvgElement, state: Inherited, depth: usize) -> Result<()> {
        let document = self.document;
        let name = element.name.as_str();
        for child in element.children.iter().map(|&child| &document.elements[child]) {
            let is_drawn = match name {
                _ if state.is_in_text => state.surface != Surface::Canvas || TEXT_PARTS.contains(&child.name.as_str()),
                _ if !is_graphic(child) || child.name == "symbol" => false,
                "switch" => document.choice_of(element) == Some(child.index),
                _ => GROUPS.contains(&name) || matches!(name, "mask" | "clipPath"),
            };
            if is_drawn {
                self.visit(child.index, state, depth)?;
            }
        }
        let Some(used) = document.used_by(element) else { return Ok(()) };
        self.usage[used].is_referenced = true;
        if is_graphic(&document.elements[used]) { self.visit(used, state, depth) } else { Ok(()) }
    }

    fn visit_effects(&mut self, style: &Style, outer: Inherited, depth: usize) -> Result<()> {
        let document = self.document;
        let linked = |id: Option<&str>| Some(&document.elements[*document.by_id.get(id?)?]);
        let effects = [(style.clip_id(), "clipPath", Surface::ClipPath), (style.mask_id(), "mask", Surface::Mask)];
        for (id, name, surface) in effects {
            if let Some(effect) = linked(id).filter(|effect| effect.name == name) {
                self.usage[effect.index].is_referenced = true;
                self.visit(effect.index, Inherited { surface, is_in_layer: true, ..Inherited::default() }, depth)?;
            }
        }
        // The reader asks only whether a filter in a mask has a colour matrix.
        if let Some(filter) = linked(style.filter_id()).filter(|_| outer.surface == Surface::Mask) {
            self.usage[filter.index].is_referenced = true;
            self.usage[filter.index].is_used |= filter.name == "filter";
            for &step in &filter.children {
                self.usage[step].is_used |= document.elements[step].name == "feColorMatrix";
            }
        }
        Ok(())
    }
}
