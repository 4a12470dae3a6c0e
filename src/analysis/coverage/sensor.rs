//! A sensor as the user gives it, and tables of them.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::params::{Params, SegmentMode};
use crate::data::settings::{Heading, Type};
use crate::data::{Array, Dataset, Plan, Points, Values, axis_name};
use crate::error::{At, Error, Result, refuse};

/// A count has 14 bits.
pub const MOST: usize = 16_000;
pub const MOST_POWER: f64 = 1e6;

pub const HEADINGS: &[Heading] = &[
    Heading::needed("x"),
    Heading::needed("y"),
    Heading::new("z", Type::Number),
    Heading::number("height", 0.0, 1e9),
    Heading::number("range", 0.0, f64::INFINITY),
    Heading::new("azimuth", Type::Number),
    Heading::number("fov", 0.0, 360.0),
    Heading::number("pitch", -90.0, 90.0),
    Heading::number("vertical_fov", 0.0, 360.0),
    Heading::number("power", 0.0, MOST_POWER),
    Heading::new("path", Type::Numbers),
    Heading::new("mode", SegmentMode::CHOICE),
    Heading::new("off", Type::Flag),
    Heading::new("name", Type::Text),
];
/// Where `Sensor::figures` stand among the headings.
const FIGURES: std::ops::Range<usize> = 3..10;
const ENDS: [&str; 3] = ["end_x", "end_y", "end_z"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sensor {
    pub x: f64,
    pub y: f64,
    pub z: Option<f64>,
    pub height: Option<f64>,
    pub range: Option<f64>,
    pub azimuth: Option<f64>,
    pub fov: Option<f64>,
    pub pitch: Option<f64>,
    pub vertical_fov: Option<f64>,
    pub power: Option<f64>,
    /// Further corners: three numbers each if it has a z, else two.
    pub path: Vec<f64>,
    pub mode: Option<SegmentMode>,
    pub off: bool,
    pub name: Option<String>,
}

impl Sensor {
    pub fn through(corners: &[DVec3], has_z: bool) -> Self {
        Self::default().moved(corners, has_z)
    }

    pub fn moved(self, corners: &[DVec3], has_z: bool) -> Self {
        let (first, width) = (corners[0], 2 + usize::from(has_z));
        let path = corners[1..].iter().flat_map(|corner| corner.to_array().into_iter().take(width)).collect();
        Self { x: first.x, y: first.y, z: has_z.then_some(first.z), path, ..self }
    }

    pub fn at(&self) -> DVec3 {
        DVec3::new(self.x, self.y, self.z.unwrap_or(0.0))
    }

    pub fn corners(&self) -> Vec<DVec3> {
        let corner = |parts: &[f64]| DVec3::new(parts[0], parts[1], parts.get(2).copied().unwrap_or(0.0));
        [self.at()].into_iter().chain(self.path.chunks_exact(self.width()).map(corner)).collect()
    }

    pub fn width(&self) -> usize {
        2 + usize::from(self.z.is_some())
    }

    pub fn is_path(&self) -> bool {
        self.corners().iter().any(|corner| *corner != self.at())
    }

    pub fn is_weak(&self) -> bool {
        self.mode == Some(SegmentMode::Weak)
    }

    /// Its corners, and points between them no further apart than `spacing` by `measure`.
    pub fn samples(&self, spacing: f64, measure: impl Fn(DVec3, DVec3) -> f64) -> Vec<DVec3> {
        let (corners, mut samples) = (self.corners(), vec![self.at()]);
        for edge in corners.windows(2) {
            let pieces = (measure(edge[0], edge[1]) / spacing - 1e-6).ceil().clamp(1.0, 2.0 * MOST as f64);
            samples.extend((1..=pieces as u32).map(|piece| edge[0].lerp(edge[1], f64::from(piece) / pieces)));
        }
        samples
    }

    pub fn title(&self, index: usize) -> String {
        self.name.clone().unwrap_or_else(|| (index + 1).to_string())
    }

    /// With the layer's values where it has none.
    pub fn completed(self, params: &Params) -> Self {
        Self {
            height: self.height.or(params.height),
            range: self.range.or(params.range),
            fov: self.fov.or((params.fov < 360.0).then_some(params.fov)),
            power: self.power.or((params.power > 0.0).then_some(params.power)),
            mode: self.mode.or(self.is_path().then_some(params.segment_mode)),
            ..self
        }
    }

    fn figures(&mut self) -> [&mut Option<f64>; 7] {
        let Self { height, range, azimuth, fov, pitch, vertical_fov, power, .. } = self;
        [height, range, azimuth, fov, pitch, vertical_fov, power]
    }
}

fn column<'a>(arrays: &'a [Array], name: &str) -> Option<&'a Array> {
    let others: &[&str] = match name {
        "azimuth" => &["heading", "bearing", "direction"],
        "range" => &["radius"],
        _ => &[],
    };
    [name].iter().chain(others).find_map(|name| {
        arrays
            .iter()
            .find(|array| array.components < 2 + 2 * usize::from(*name == "end") && axis_name::is(&array.name, name))
    })
}

/// What the user may not expect of a table's columns.
pub fn remarks(dataset: &Dataset) -> Vec<String> {
    let Dataset::Points(Points { attributes, headings, .. }) = dataset else { return Vec::new() };
    let known = HEADINGS.iter().map(|heading| heading.key).chain(ENDS).chain(["end", "weak"]);
    let taken: Vec<&str> = known.filter_map(|name| column(attributes, name)).map(|array| array.name.as_str()).collect();
    let idle: Vec<&str> =
        attributes.iter().map(|array| array.name.as_str()).filter(|name| !taken.contains(name)).collect();
    let is_foreign = |name: &&str| {
        name.split(['(', '[', ')', ']']).nth(1).is_some_and(|unit| {
            ["km", "ft", "feet", "mi", "cm", "mm", "rad"].contains(&unit.trim().to_lowercase().as_str())
        })
    };
    let foreign = taken.iter().copied().chain(headings.iter().map(|(_, name)| name.as_str())).filter(is_foreign);
    let units = foreign
        .map(|name| format!("\"{name}\" is not converted: lengths are taken in the map's unit, and angles in degrees"));
    units.chain((!idle.is_empty()).then(|| format!("these columns are not used: {}", idle.join(", ")))).collect()
}

/// None for an empty cell.
fn number(arrays: &[Array], name: &str, row: usize) -> Result<Option<f64>> {
    let Some(array) = column(arrays, name) else { return Ok(None) };
    let value = match &array.values {
        Values::Text(words) => match words[row * array.components].trim().to_lowercase().as_str() {
            "" => f64::NAN,
            "true" | "yes" => 1.0,
            "false" | "no" => 0.0,
            word => word.parse().map_err(|_| Error::input(format!("{name}: \"{word}\" is not a number")))?,
        },
        _ => array.get(row, 0),
    };
    Ok(Some(value).filter(|value| !value.is_nan()))
}

fn described(mut sensor: Sensor, arrays: &[Array], row: usize) -> Result<Sensor> {
    if !sensor.corners().iter().all(|corner| corner.is_finite()) {
        refuse!("it has no position");
    }
    for (figure, heading) in sensor.figures().into_iter().zip(&HEADINGS[FIGURES]) {
        let is_unlimited = |value: &f64| heading.key == "range" && *value == f64::INFINITY;
        if let Some(value) = number(arrays, heading.key, row)?.filter(|value| !is_unlimited(value)) {
            if !value.is_finite() || !(heading.range[0]..=heading.range[1]).contains(&value) {
                refuse!("{}: expected {}, found {value}", heading.key, heading.spec().expects());
            }
            *figure = Some(value);
        }
    }
    sensor.mode =
        number(arrays, "weak", row)?.map(|weak| if weak == 0.0 { SegmentMode::Strong } else { SegmentMode::Weak });
    if let Some(Values::Text(modes)) = column(arrays, "mode").map(|modes| &modes.values) {
        let mode = HEADINGS[FIGURES.end + 1]
            .spec()
            .check(&Some(modes[row].to_lowercase()).filter(|mode| !mode.is_empty()).into())
            .at("mode")?;
        sensor.mode = serde_json::from_value::<Option<_>>(mode).ok().flatten().or(sensor.mode);
    }
    sensor.off = number(arrays, "off", row)?.is_some_and(|off| off != 0.0);
    let name = column(arrays, "name").map(|names| match &names.values {
        Values::Text(words) => words[row].clone(),
        _ => {
            Some(names.get(row, 0)).filter(|number| !number.is_nan()).map_or(String::new(), |number| number.to_string())
        }
    });
    Ok(Sensor { name: name.filter(|name| !name.is_empty()), ..sensor })
}

fn of_points(points: &Points) -> Result<Vec<Sensor>> {
    // A table's third coordinate may be its column of heights.
    let is_height = points.headings.get(2).is_some_and(|(_, name)| axis_name::is(name, "height"));
    let mut arrays = points.attributes.clone();
    arrays.extend(
        is_height.then(|| Array::new("height", 1, points.position.iter().map(|at| at.z).collect::<Vec<_>>().into())),
    );
    let (has_z, mut sensors) = (!points.planar && !is_height, Vec::<Sensor>::new());
    for (row, at) in points.position.iter().enumerate() {
        let read = || {
            let at = if has_z { *at } else { at.with_z(0.0) };
            let part = |axis: usize| match column(&arrays, "end") {
                Some(ends) => Ok((axis < ends.components).then(|| ends.get(row, axis)).filter(|part| !part.is_nan())),
                None => number(&arrays, ENDS[axis], row),
            };
            let corners = match (part(0)?, part(1)?) {
                (Some(x), Some(y)) => vec![at, DVec3::new(x, y, part(2)?.filter(|_| has_z).unwrap_or(at.z))],
                (None, None) => vec![at],
                _ => refuse!("its end needs both an x and a y"),
            };
            described(Sensor::through(&corners, has_z), &arrays, row)
        };
        let sensor = read().at(format!("row {}", row + 1))?;
        let path_of = |row| number(&arrays, "path", row).ok().flatten();
        match sensors.last_mut() {
            Some(last)
                if path_of(row).is_some()
                    && path_of(row) == path_of(row - 1)
                    && last.corners().last() == Some(&sensor.at()) =>
            {
                last.path.extend(sensor.path);
            }
            _ => sensors.push(sensor),
        }
    }
    Ok(sensors)
}

/// Points are viewpoints, or view segments if they have an end. Each line is one sensor.
pub fn read(dataset: &Dataset) -> Result<Vec<Sensor>> {
    let count = match dataset {
        Dataset::Lines(lines) => lines.offsets.len().saturating_sub(1),
        _ => dataset.points().map_or(0, |points| points.position.len()),
    };
    if count > MOST {
        refuse!("there are {count}, and at most {MOST} can be taken");
    }
    match dataset {
        Dataset::Points(points) => of_points(points),
        Dataset::Plan(plan @ Plan { image: None, .. }) => read(&Dataset::Lines(plan.to_lines())),
        Dataset::Lines(lines) => (lines.offsets.windows(2).enumerate().filter(|(_, ends)| ends[0] < ends[1]))
            .map(|(line, ends)| {
                let corners = &lines.points.position[ends[0] as usize..ends[1] as usize];
                described(Sensor::through(corners, !lines.points.planar), &lines.per_line, line)
                    .at(format!("line {}", line + 1))
            })
            .collect(),
        _ => refuse!("expected points or lines"),
    }
}

/// As `read` takes them: a row for each viewpoint, and for each edge of a path.
pub fn to_points(sensors: &[Sensor]) -> Points {
    let mut rows = Vec::new();
    for (index, sensor) in sensors.iter().enumerate() {
        let corners = sensor.corners();
        let edges = (0..corners.len().max(2) - 1).map(|edge| (corners[edge], corners.get(edge + 1).copied()));
        rows.extend(edges.map(|(start, end)| (index, start, end)));
    }
    let (planar, mut attributes) = (sensors.iter().all(|sensor| sensor.z.is_none()), Vec::new());
    if sensors.iter().any(|sensor| sensor.name.is_some()) {
        let names = rows.iter().map(|(index, ..)| sensors[*index].name.clone().unwrap_or_default());
        attributes.push(Array::new("name", 1, Values::Text(names.collect())));
    }
    let mut add = |name: &str, value: &dyn Fn(usize, Option<DVec3>) -> Option<f64>| {
        let values: Vec<f64> = rows.iter().map(|(index, _, end)| value(*index, *end).unwrap_or(f64::NAN)).collect();
        attributes.extend(values.iter().any(|value| !value.is_nan()).then(|| Array::new(name, 1, values.into())));
    };
    for (figure, heading) in HEADINGS[FIGURES].iter().enumerate() {
        add(heading.key, &|index, _| *sensors[index].clone().figures()[figure]);
    }
    for (axis, name) in ENDS.into_iter().enumerate().take(if planar { 2 } else { 3 }) {
        add(name, &|_, end| Some(end?[axis]));
    }
    add("path", &|index, _| (sensors[index].corners().len() > 2).then_some(index as f64 + 1.0));
    add("weak", &|index, _| sensors[index].mode.map(|mode| f64::from(mode == SegmentMode::Weak)));
    add("off", &|index, _| sensors[index].off.then_some(1.0));
    Points { planar, attributes, ..Points::new(rows.iter().map(|(_, start, _)| *start).collect()) }
}
