//! Decides how points go into LAS: the point format, and a place in the record for each attribute.
//!
//! Points that were read from LAS get their source's format and extra fields again. Reading loses nothing that a field
//! holds, so encoding the attributes gives each record back byte for byte, with no second copy of the record in memory.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::column::LasColumn;
use super::compression::MAX_RECORD_BYTES;
use super::extra_bytes::{self, DESCRIPTOR_BYTES, Descriptor, ExtraField, MAX_NAME_BYTES, scalar_of, truncated};
use super::layout::{FIRST_MODERN_FORMAT, LasRecordLayout, colours_start, end_of, standard_fields};
use super::projection;
use super::standard::{StandardFieldCandidates, needs_exact_copy};
use crate::scan::columns::COLOURS;
use crate::scan::records::RecordField;
use crate::text::quoted;
use octant_data::{Array, Points};

const COPC_FORMATS: RangeInclusive<u8> = 6..=8;
const MAX_DESCRIPTORS: usize = u16::MAX as usize / DESCRIPTOR_BYTES;

pub struct LasWritePlan<'a> {
    pub format: u8,
    pub is_for_copc: bool,
    pub record_length: usize,
    pub standard: Vec<LasColumn<'a>>,
    pub extras: Vec<LasColumn<'a>>,
    pub descriptors: Vec<Descriptor>,
    /// The names of the source's extra fields that are not kept as they were.
    #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "the page writes no pieces"))]
    pub renewed: Vec<String>,
}

impl<'a> LasWritePlan<'a> {
    pub fn new(points: &'a Points, is_for_copc: bool, warnings: &mut Vec<String>) -> Self {
        Self::renewing(points, is_for_copc, &[], warnings)
    }

    /// Like `new`, but the attributes named in `renewed` get new fields even if their source's fields would hold them.
    pub fn renewing(points: &'a Points, is_for_copc: bool, renewed: &[String], warnings: &mut Vec<String>) -> Self {
        let source = points.las.as_ref().and_then(|las| LasRecordLayout::of(las, &mut Vec::new()).ok());
        let kept_format = source.as_ref().map(|layout| layout.format);
        let kept_format = kept_format.filter(|format| !is_for_copc || COPC_FORMATS.contains(format));
        // In another point format, an extra field may have the name of a standard one.
        let new_fields = if kept_format.is_none() { standard_fields(*COPC_FORMATS.end()) } else { Vec::new() };
        let is_free = |extra: &&ExtraField| {
            !renewed.contains(&extra.field.name) && new_fields.iter().all(|field| field.name != extra.field.name)
        };
        let source_extras = source.iter().flat_map(|layout| &layout.extras).filter(is_free);
        let inherited: Vec<_> =
            source_extras.filter_map(|extra| Some((extra, inherited_column(extra, points)?))).collect();
        let names = source.iter().flat_map(|layout| &layout.extras).map(|extra| extra.field.name.clone());
        let renewed = names.filter(|name| inherited.iter().all(|(extra, _)| extra.field.name != *name)).collect();
        let is_stored_copy = |array: &Array| {
            let mut copies = source.iter().flat_map(LasRecordLayout::stored_copies);
            copies.any(|field| field.name == array.name)
        };
        let is_inherited =
            |array: &Array| is_stored_copy(array) || inherited.iter().any(|(extra, _)| extra.field.name == array.name);
        let others = || points.attributes.iter().filter(|array| !is_inherited(array));

        let has_las_colours = source.as_ref().is_some_and(|layout| colours_start(layout.format).is_some());
        let candidates = StandardFieldCandidates::new(others(), has_las_colours);
        let format = kept_format.unwrap_or_else(|| choose_format(points, &candidates, is_for_copc));
        let fields = standard_fields(format);
        let standard = candidates.columns(&fields);
        let is_placed = |array: &Array| {
            standard.iter().any(|column| std::ptr::eq(column.array, array) && !needs_exact_copy(column))
        };
        let new: Vec<&Array> = others().filter(|array| !is_placed(array)).collect();

        let mut plan = Self {
            format,
            is_for_copc,
            record_length: end_of(&fields),
            standard,
            extras: Vec::new(),
            descriptors: Vec::new(),
            renewed,
        };
        plan.complete_returns(&fields);
        let mut taken: HashSet<String> = fields.iter().map(|field| field.name.clone()).collect();
        taken.extend(["X", "Y", "Z", "x", "y", "z"].map(String::from));
        for (extra, column) in &inherited {
            taken.insert(extra.field.name.clone());
            let descriptors = match &extra.descriptors[..] {
                [] if !new.is_empty() => extra_bytes::describe_plain_bytes(&extra.field),
                own => own.to_vec(),
            };
            plan.append(column.clone(), descriptors, warnings);
        }
        for array in new {
            plan.append_new(array, &mut taken, warnings);
        }
        plan
    }

    /// The attribute that fills a standard field.
    pub fn array_in(&self, field: &str) -> Option<&'a Array> {
        self.standard.iter().find(|column| column.field.name == field).map(|column| column.array)
    }

    /// Fills in an unknown number of returns, so that each return counts as the last. Other programs treat "return 2 of
    /// 0" as a fault.
    fn complete_returns(&mut self, fields: &[RecordField]) {
        if let Some(returns) = self.array_in("return_number")
            && self.array_in("number_of_returns").is_none()
            && let Some(field) = fields.iter().find(|field| field.name == "number_of_returns")
        {
            self.standard.push(LasColumn::new(field.clone(), returns, Vec::new()));
        }
    }

    fn append_new(&mut self, array: &'a Array, taken: &mut HashSet<String>, warnings: &mut Vec<String>) {
        let shown = quoted(&array.name);
        let Some(scalar) = scalar_of(&array.values) else {
            return warnings.push(format!("LAS holds no text, so {shown} is left out"));
        };
        let max_bytes = MAX_NAME_BYTES - extra_bytes::component_suffix(array.components - 1, array.components).len();
        let name = free_name(&array.name, max_bytes, taken);
        if name != array.name {
            let cause = match array.name.len() > max_bytes {
                true => "its name is too long",
                false => "LAS's own field of that name cannot hold it exactly",
            };
            warnings.push(format!("{shown} is saved as {}: {cause}", quoted(&name)));
        }
        let field = RecordField { components: array.components, ..RecordField::new(&name, 0, scalar) };
        let descriptors = extra_bytes::describe(&field);
        self.append(LasColumn::new(field, array, Vec::new()), descriptors, warnings);
    }

    fn append(&mut self, mut column: LasColumn<'a>, descriptors: Vec<Descriptor>, warnings: &mut Vec<String>) {
        column.field.start = self.record_length;
        if self.descriptors.len() + descriptors.len() > MAX_DESCRIPTORS || column.field.end() > MAX_RECORD_BYTES {
            let shown = quoted(&column.array.name);
            return warnings.push(format!("a LAS record has no room for {shown}, so it is left out"));
        }
        self.record_length = column.field.end();
        self.descriptors.extend(descriptors);
        self.extras.push(column);
    }
}

/// The attribute that was read from an extra field. None if the attribute is gone, or an analysis has replaced it with
/// values that the field cannot hold.
fn inherited_column<'a>(extra: &ExtraField, points: &'a Points) -> Option<LasColumn<'a>> {
    let field = &extra.field;
    let named = |name: &str| {
        let array = points.attributes.iter().find(|array| array.name == name)?;
        (array.components == field.components && !array.values.is_text()).then_some(array)
    };
    let array = named(&field.name)?;
    let stored = extra.stored_copy.as_ref().and_then(|copy| named(&copy.name));
    let column = match stored.filter(|stored| extra.gives(stored, array)) {
        Some(stored) => LasColumn::new(field.clone(), stored, Vec::new()),
        None => LasColumn::new(field.clone(), array, extra.scalings()).with_no_data_values(extra.no_data_values()),
    };
    column.is_lossless().then_some(column)
}

/// A name of at most `max_bytes` bytes that no other field has.
fn free_name(name: &str, max_bytes: usize, taken: &mut HashSet<String>) -> String {
    let suffixes = std::iter::once(String::new()).chain((2u32..).map(|number| format!("_{number}")));
    let mut candidates = suffixes.map(|suffix| format!("{}{suffix}", truncated(name, max_bytes - suffix.len())));
    candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
}

/// Chooses the point format. Formats from 6 on hold no GeoTIFF keys and no `scan_angle_rank`, so the older formats are
/// used where they fit better.
fn choose_format(points: &Points, candidates: &StandardFieldCandidates, is_for_copc: bool) -> u8 {
    let has = |field| candidates.named(field).is_some();
    let has_colours = COLOURS.into_iter().any(has);
    let legacy = u8::from(has("gps_time")) + 2 * u8::from(has_colours);
    let modern = FIRST_MODERN_FORMAT + if has("nir") { 2 } else { u8::from(has_colours) };
    let placed = |format| candidates.columns(&standard_fields(format)).len();
    let prefers_legacy = !is_for_copc && (has("scan_angle_rank") || projection::prefers_keys(&points.frame));
    if prefers_legacy && u32::try_from(points.position.len()).is_ok() && placed(legacy) >= placed(modern) {
        legacy
    } else {
        modern
    }
}
