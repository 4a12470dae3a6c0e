//! Text DXF: its groups and sections, and the blocks that its entities insert.

use std::borrow::Cow;
use std::collections::HashMap;

use glam::{DAffine3, DVec3};

use super::dxf_entity::{self, Group, Record};
use super::pen::Pen;
use super::{DEEPEST_NESTING, text_lines, whole};
use crate::data::{Array, Dataset, Frame, Plan, Points, Unit, Values};
use crate::error::{Error, Result, refuse};
use crate::io::File;
use crate::io::format::Reading;
use crate::io::text::{decode, quoted};
use crate::io::values::push;

const BINARY: &[u8] = b"AutoCAD Binary DXF";
const COMMENT: i32 = 999;
/// How many groups inserting blocks may add. A line is about ten.
const MOST_INSERTED_GROUPS: u64 = 100_000_000;
const ADVICE: &str = "to keep any, explode them into lines in model space";
const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// The values of `$INSUNITS`, each with its length in metres.
#[rustfmt::skip]
pub const UNITS: [(u8, f64); 21] = [
    (1, 0.0254), (2, 0.3048), (3, 1609.344), (4, 1e-3), (5, 1e-2), (6, 1.0), (7, 1e3), (8, 2.54e-8), (9, 2.54e-5),
    (10, 0.9144), (11, 1e-10), (12, 1e-9), (13, 1e-6), (14, 0.1), (15, 10.0), (16, 100.0), (17, 1e9),
    (21, SURVEY_FOOT), (22, SURVEY_FOOT / 12.0), (23, SURVEY_FOOT * 3.0), (24, SURVEY_FOOT * 5280.0),
];

pub fn recognises(_: &File, head: &[u8]) -> bool {
    let text = decode(head);
    let first = groups(&text).next().and_then(Result::ok);
    let opens_section = first.is_some_and(|group| group.code == 0 && group.value.eq_ignore_ascii_case("SECTION"));
    opens_section || head.starts_with(BINARY) || is_dwg(head)
}

fn is_dwg(head: &[u8]) -> bool {
    matches!(head, [b'A', b'C', b'1', b'0', _, _, 0, ..])
}

pub fn read(reading: &mut Reading) -> Result<Dataset> {
    let bytes = whole(reading.file)?;
    if bytes.starts_with(BINARY) || is_dwg(&bytes) {
        refuse!("{} is not read; save it as ASCII DXF", if is_dwg(&bytes) { "DWG" } else { "binary DXF" });
    }
    let text = decode(&bytes);
    let groups = drawing_groups(&text)?;
    let drawing = Drawing::new(&groups);
    if drawing.weigh(&drawing.entities, 0, &mut HashMap::new())? > MOST_INSERTED_GROUPS + groups.len() as u64 {
        refuse!("its blocks expand to more than ten million entities or so; save a part of the drawing");
    }
    let mut plotter = Plotter { drawing: &drawing, pen: Pen::default(), points: Vec::new(), has_fitted_splines: false };
    plotter.plot(&drawing.entities, DAffine3::IDENTITY, "0", 0)?;
    let Plotter { mut pen, points, has_fitted_splines, .. } = plotter;
    if pen.is_blank() && !points.is_empty() {
        reading.warnings.extend(pen.omissions(ADVICE));
        let layers = Values::Text(points.iter().map(|(_, layer)| unescaped(layer).into_owned()).collect());
        let attributes = vec![Array::new(Plan::LAYER, 1, layers)];
        let position = points.iter().map(|&(position, _)| position).collect();
        return Ok(Dataset::Points(Points { position, attributes, ..Points::default() }));
    }
    points.iter().for_each(|_| pen.pass_over("POINT"));
    if has_fitted_splines {
        reading.warnings.push("splines with only fit points pass through them, but may stray in between".to_owned());
    }
    let mut plan = Plan {
        frame: Frame::in_unit(drawing.metres_per_unit.and_then(Unit::of_metres)),
        ..pen.finish(ADVICE, &mut reading.warnings)?
    };
    plan.layers.iter_mut().for_each(|name| *name = unescaped(name).into_owned());
    Ok(Dataset::Plan(plan))
}

fn groups(text: &str) -> impl Iterator<Item = Result<Group<'_>>> {
    let mut lines = text_lines(text).map(str::trim).zip(1u32..);
    let next = move || {
        let (code, line) = lines.find(|(code, _)| !code.is_empty())?;
        let group = match (code.parse(), lines.next()) {
            (Ok(code), Some((value, line))) => Ok(Group { code, line, value }),
            (Ok(_), None) => Err("a group code has no value; the file is cut short".to_owned()),
            (Err(_), _) => Err(format!("expected a DXF group code, found {}", quoted(code))),
        };
        Some(group.map_err(|cause| Error::input(format!("line {line}: {cause}"))))
    };
    std::iter::from_fn(next).filter(|group| !matches!(group, Ok(Group { code: COMMENT, .. })))
}

/// Those up to the end of the drawing, which must be there.
fn drawing_groups(text: &str) -> Result<Vec<Group<'_>>> {
    let (mut all, mut has_entities) = (Vec::new(), false);
    for group in groups(text) {
        let group = group?;
        if group.is(0, "EOF") {
            return Ok(all);
        }
        has_entities |= group.is(2, "ENTITIES");
        push(&mut all, group)?;
    }
    match all.last() {
        None => refuse!("it holds no drawing"),
        // Small scripts often leave the EOF out.
        Some(last) if last.is(0, "ENDSEC") && has_entities => Ok(all),
        Some(last) => refuse!("line {}: the drawing has no end; the file is cut short", last.line),
    }
}

/// With each `\U+00E9` as its letter.
fn unescaped(name: &str) -> Cow<'_, str> {
    let Some((start, rest)) = name.split_once("\\U+") else { return name.into() };
    let letter = |part: &str| char::from_u32(u32::from_str_radix(part.get(..4)?, 16).ok()?);
    let parts = rest.split("\\U+").map(|part| match letter(part) {
        Some(letter) => format!("{letter}{}", &part[4..]),
        None => format!("\\U+{part}"),
    });
    std::iter::once(start.to_owned()).chain(parts).collect()
}

struct Block<'a> {
    header: Record<'a>,
    entities: Vec<Record<'a>>,
}

#[derive(Default)]
struct Drawing<'a> {
    metres_per_unit: Option<f64>,
    /// By name in upper case.
    blocks: HashMap<String, Block<'a>>,
    entities: Vec<Record<'a>>,
}

impl<'a> Drawing<'a> {
    fn new(groups: &'a [Group<'a>]) -> Self {
        let (mut drawing, mut section, mut block) = (Self::default(), String::new(), None);
        for record in groups.chunk_by(|_, next| next.code != 0).map(Record) {
            if record.is("SECTION") {
                section = record.text(2).to_ascii_uppercase();
                if let Some(pair) = record.0.windows(2).find(|pair| pair[0].is(9, "$INSUNITS")) {
                    let unit = UNITS.iter().find(|(code, _)| pair[1].value.parse() == Ok(*code));
                    drawing.metres_per_unit = unit.map(|&(_, metres)| metres);
                }
            } else if record.is("ENDSEC") {
                section.clear();
            } else if section == "ENTITIES" {
                drawing.entities.push(record);
            } else if record.is("BLOCK") {
                block = Some(Block { header: record, entities: Vec::new() });
            } else if record.is("ENDBLK") {
                drawing.blocks.extend(block.take().map(|block| (block.header.text(2).to_uppercase(), block)));
            } else if let Some(block) = &mut block {
                block.entities.push(record);
            }
        }
        drawing
    }

    fn block_of(&self, insert: Record) -> Option<&Block<'a>> {
        self.blocks.get(&insert.text(2).to_uppercase())
    }

    /// How many groups drawing these would visit. `known` has the answer for blocks, by their first line.
    fn weigh(&self, entities: &[Record], depth: usize, known: &mut HashMap<u32, u64>) -> Result<u64> {
        let mut total = 0u64;
        for &entity in entities {
            let mut weight = entity.0.len() as u64;
            if entity.is("INSERT")
                && let Some(block) = self.block_of(entity)
            {
                check_depth(entity, depth)?;
                let each = match known.get(&block.header.line()) {
                    Some(&each) => each,
                    None => self.weigh(&block.entities, depth + 1, known)?,
                };
                known.insert(block.header.line(), each);
                let [columns, rows] = array_size(entity)?;
                weight = weight.saturating_add(each).saturating_mul(u64::from(columns) * u64::from(rows));
            }
            total = total.saturating_add(weight);
        }
        Ok(total)
    }
}

fn check_depth(insert: Record, depth: usize) -> Result<()> {
    if depth >= DEEPEST_NESTING {
        let (line, name) = (insert.line(), quoted(insert.text(2)));
        refuse!("line {line}: the block {name} holds itself, or lies more than {DEEPEST_NESTING} blocks deep");
    }
    Ok(())
}

fn array_size(insert: Record) -> Result<[u32; 2]> {
    Ok([insert.integer(70)?.max(1), insert.integer(71)?.max(1)])
}

struct Plotter<'a> {
    drawing: &'a Drawing<'a>,
    pen: Pen,
    /// Each with its layer.
    points: Vec<(DVec3, &'a str)>,
    has_fitted_splines: bool,
}

impl<'a> Plotter<'a> {
    /// What stands on layer 0 of a block takes the layer of its INSERT, which is `inherited`.
    fn plot(&mut self, entities: &[Record<'a>], to_world: DAffine3, inherited: &'a str, depth: usize) -> Result<()> {
        let is_part = |record: &Record| ["VERTEX", "ATTRIB", "SEQEND"].iter().any(|kind| record.is(kind));
        // Every drawing has a viewport, which is no part of what it shows.
        for records in entities.chunk_by(|_, next| is_part(next)).filter(|records| !records[0].is("VIEWPORT")) {
            let entity = records[0];
            let layer = if matches!(entity.text(8), "" | "0") { inherited } else { entity.text(8) };
            if depth == 0 && entity.integer(67)? == 1 {
                self.pen.pass_over("in paper space");
            } else if entity.integer(60)? == 1 {
                self.pen.pass_over("invisible");
            } else if entity.is("INSERT") {
                records.iter().filter(|part| part.is("ATTRIB")).for_each(|_| self.pen.pass_over("ATTRIB"));
                self.insert(entity, to_world, layer, depth)?;
            } else if entity.is("POINT") {
                push(&mut self.points, (to_world.transform_point3(entity.point(10)?), layer))?;
            } else {
                self.has_fitted_splines |= entity.is("SPLINE") && entity.text(10).is_empty();
                self.pen.transform = to_world;
                self.pen.set_layer(layer);
                let place = |error: Error| error.at(format!("the {} at line {}", quoted(entity.kind()), entity.line()));
                dxf_entity::draw(&mut self.pen, entity, &records[1..]).map_err(place)?;
            }
        }
        Ok(())
    }

    fn insert(&mut self, insert: Record, to_world: DAffine3, layer: &'a str, depth: usize) -> Result<()> {
        const EXTERNAL: u32 = 4;
        check_depth(insert, depth)?;
        let Some(block) = self.drawing.block_of(insert) else {
            self.pen.pass_over("INSERT of a missing block");
            return Ok(());
        };
        if block.header.integer(70)? & EXTERNAL != 0 {
            self.pen.pass_over("INSERT of another file");
        }
        let scale = DVec3::new(insert.number(41, 1.0)?, insert.number(42, 1.0)?, insert.number(43, 1.0)?);
        let sized = DAffine3::from_scale(scale) * DAffine3::from_translation(-block.header.point(10)?);
        let turned = DAffine3::from_rotation_z(insert.number(50, 0.0)?.to_radians());
        let placed = to_world * insert.plane()? * DAffine3::from_translation(insert.point(10)?) * turned;
        let step = DVec3::new(insert.number(44, 0.0)?, insert.number(45, 0.0)?, 0.0);
        let [columns, rows] = array_size(insert)?;
        for row in 0..rows {
            for column in 0..columns {
                let shift = DAffine3::from_translation(step * DVec3::new(column.into(), row.into(), 0.0));
                self.plot(&block.entities, placed * shift * sized, layer, depth + 1)?;
            }
        }
        Ok(())
    }
}
