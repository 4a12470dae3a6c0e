//! Reads sensors from the rows or lines of a file, and writes them back as rows.

use glam::DVec3;

use super::mast_height;
use super::sensor::{FIGURES, HEADINGS, MAX_SENSORS, SegmentMode, Sensor};
use octant_data::error::{At, Error, Result, refuse};
use octant_data::{
    Array, Bounds, Conversion, Dataset, Length, Plan, Points, TrueShape, Unit, Values, axis_name, to_decimals,
};

const ENDS: [&str; 3] = ["end_x", "end_y", "end_z"];
/// The columns that are saved beside x and y on a projected map, so that a sensor's site can be found in the field.
const IN_DEGREES: [&str; 2] = ["longitude", "latitude"];

/// The numeric fields of a sensor that are lengths, and the fields that are angles.
const LENGTHS: [&str; 2] = ["height", "range"];
const ANGLES: [&str; 4] = ["azimuth", "fov", "pitch", "vertical_fov"];

fn column<'a>(arrays: &'a [Array], name: &str) -> Option<&'a Array> {
    let others: &[&str] = match name {
        "azimuth" => &["heading", "bearing", "direction"],
        "range" => &["radius", "max range", "maximum range", "ir range", "detection range"],
        "height" => return height_column(arrays),
        "fov" => &["angle of view", "field of view", "hfov", "horizontal fov"],
        "vertical_fov" => &["vfov"],
        "power" => &["walls passed"],
        "name" => &["device", "site", "sensor", "camera", "tower", "label", "id"],
        _ => &[],
    };
    [name].iter().chain(others).find_map(|name| {
        arrays
            .iter()
            .find(|array| array.components < 2 + 2 * usize::from(*name == "end") && axis_name::is(&array.name, name))
    })
}

fn height_column(arrays: &[Array]) -> Option<&Array> {
    let heights = arrays.iter().filter(|array| array.components < 2 && mast_height::is_heading(&array.name));
    heights.min_by_key(|array| mast_height::rank(&array.name))
}

fn attributes(dataset: &Dataset) -> &[Array] {
    if let Dataset::Points(points) = dataset { &points.attributes } else { &[] }
}

/// The columns that do not affect what a sensor sees.
pub fn other_columns(dataset: &Dataset) -> impl Iterator<Item = &Array> {
    let known = HEADINGS.iter().map(|heading| heading.key).chain(ENDS).chain(IN_DEGREES).chain(["end", "weak"]);
    let taken: Vec<&str> =
        known.filter_map(|name| column(attributes(dataset), name)).map(|array| array.name.as_str()).collect();
    attributes(dataset).iter().filter(move |array| !taken.contains(&array.name.as_str()))
}

/// Warns of unused columns, since a misspelt heading would otherwise pass unnoticed.
pub fn remark_on_other_columns(dataset: &Dataset) -> Option<String> {
    let numbers: Vec<&str> =
        other_columns(dataset).filter(|array| !array.values.is_text()).map(|array| array.name.as_str()).collect();
    let figures = HEADINGS[FIGURES].iter().map(|heading| heading.key).collect::<Vec<_>>().join(", ");
    (!numbers.is_empty())
        .then(|| format!("these columns are not used: {}. Known ones include name, {figures}", numbers.join(", ")))
}

/// The unit of the table's lengths, if their headings state only one unit, and that unit is the metre or a foot.
pub fn only_unit(dataset: &Dataset) -> Option<Unit> {
    let mut units = LENGTHS.iter().filter_map(|name| axis_name::length_unit(&column(attributes(dataset), name)?.name));
    let first = units.next().filter(|unit| [Unit::METRE, Unit::FOOT, Unit::US_SURVEY_FOOT].contains(unit))?;
    units.all(|unit| unit == first).then_some(first)
}

/// A table with x and y may also have longitude and latitude, as Octant's own tables do. Longitude and latitude are
/// used on a map in degrees, and on a projected map for a row with no x and y. Returns the table with its positions
/// resolved, and a warning if the two pairs disagree.
/// `map` is the extent of the obstacles in true shape, which decides between a longitude of -70 and one of 290.
pub fn reconciled(dataset: &Dataset, shape: &TrueShape, map: Option<Bounds>) -> Option<(Dataset, Option<String>)> {
    const AGREEMENT: Length = Length::metres(1.0);
    const GLOBE: DVec3 = DVec3::new(360.0, 90.0, 0.0);
    let Dataset::Points(points) = dataset else { return None };
    let [east, north] = [column(&points.attributes, IN_DEGREES[0])?, column(&points.attributes, IN_DEGREES[1])?];
    let from_degrees = Conversion::to_degrees(&shape.frame).inverse();
    let map = map.and_then(|map| Bounds::around([map.min / shape.scale, map.max / shape.scale]));
    let wrapped = Conversion::onto(&from_degrees.from, Some(Bounds { min: -GLOBE, max: GLOBE }), &shape.frame, map);
    let onto_map = wrapped.filter(|_| shape.frame.is_distorted()).unwrap_or(from_degrees).prepare().ok()?;
    let prefers_degrees = shape.frame.is_in_degrees() && column(&points.attributes, ENDS[0]).is_none();
    let mut points = points.clone();
    let mut first_at_odds = None;
    for (row, at) in points.position.iter_mut().enumerate() {
        let placed = (onto_map.convert(DVec3::new(east.get(row, 0), north.get(row, 0), 0.0)) * shape.scale).truncate();
        if !placed.is_finite() {
            continue;
        } else if prefers_degrees || !at.truncate().is_finite() {
            *at = placed.extend(if at.z.is_finite() { at.z } else { 0.0 });
        } else if placed.distance(at.truncate()) > AGREEMENT.in_unit(shape.ground_unit()) {
            first_at_odds = first_at_odds.or(Some(row + 1));
        }
    }
    let remark = |row| {
        format!(
            "x and y are used, but in row {row} longitude and latitude name another place; clear x and y to use those"
        )
    };
    Some((Dataset::Points(points), first_at_odds.map(remark)))
}

/// How a table's lengths are brought into the unit of the map.
#[derive(Clone, Copy)]
pub struct Lengths<'a> {
    pub shape: &'a TrueShape,
    /// The unit of a length that states no unit, which is the unit of the table's own x and y. `None` means the map's
    /// unit.
    pub bare_unit: Option<Unit>,
}

/// Returns `None` for an empty cell. A length is returned in the unit of `shape`, and an angle in degrees.
fn number(arrays: &[Array], name: &str, row: usize, lengths: Lengths) -> Result<Option<f64>> {
    let Some(array) = column(arrays, name) else { return Ok(None) };
    let is_length = LENGTHS.contains(&name);
    let value = match &array.values {
        Values::Text(words) => match words[row * array.components].trim().to_lowercase().as_str() {
            "" => f64::NAN,
            "true" | "yes" => 1.0,
            "false" | "no" => 0.0,
            word => match Length::parse(word).filter(|_| is_length) {
                Some(length) => return lengths.shape.resolve(length).map(Some).at(&array.name),
                None => word.parse().map_err(|_| Error::input(format!("{name}: \"{word}\" is not a number")))?,
            },
        },
        _ => array.get(row, 0),
    };
    match axis_name::length_unit(&array.name).or(lengths.bare_unit).filter(|_| is_length) {
        _ if value.is_nan() => Ok(None),
        Some(unit) => lengths.shape.resolve(Length { value, unit }).map(Some).at(&array.name),
        None if ANGLES.contains(&name) && axis_name::is_in_radians(&array.name) => {
            Ok(Some(value.to_degrees().min(360.0)))
        }
        None => Ok(Some(value)),
    }
}

fn described(mut sensor: Sensor, arrays: &[Array], row: usize, lengths: Lengths) -> Result<Sensor> {
    if !sensor.corners().iter().all(|corner| corner.is_finite()) {
        refuse!("it has no position");
    }
    for (figure, heading) in sensor.figures().into_iter().zip(&HEADINGS[FIGURES]) {
        let is_unlimited = |value: &f64| heading.key == "range" && *value == f64::INFINITY;
        if let Some(value) = number(arrays, heading.key, row, lengths)?.filter(|value| !is_unlimited(value)) {
            if !value.is_finite() || !(heading.range[0]..=heading.range[1]).contains(&value) {
                refuse!("{}: expected {}, found {value}", heading.key, heading.spec().expects());
            }
            *figure = Some(value);
        }
    }
    sensor.mode = number(arrays, "weak", row, lengths)?
        .map(|weak| if weak == 0.0 { SegmentMode::Strong } else { SegmentMode::Weak });
    if let Some(Values::Text(modes)) = column(arrays, "mode").map(|modes| &modes.values) {
        let mode = HEADINGS[FIGURES.end + 1]
            .spec()
            .check(&Some(modes[row].to_lowercase()).filter(|mode| !mode.is_empty()).into())
            .at("mode")?;
        sensor.mode = serde_json::from_value::<Option<_>>(mode).ok().flatten().or(sensor.mode);
    }
    sensor.off = number(arrays, "off", row, lengths)?.is_some_and(|off| off != 0.0);
    let name = column(arrays, "name").map(|names| match &names.values {
        Values::Text(words) => words[row].clone(),
        _ => {
            Some(names.get(row, 0)).filter(|number| !number.is_nan()).map_or(String::new(), |number| number.to_string())
        }
    });
    Ok(Sensor { name: name.filter(|name| !name.is_empty()), ..sensor })
}

fn of_points(points: &Points, lengths: Lengths) -> Result<Vec<Sensor>> {
    // A table's third coordinate may be its column of heights.
    let is_height = points.headings.get(2).is_some_and(|(_, name)| mast_height::is_heading(name));
    let mut arrays = points.attributes.clone();
    // A bare height is a length like any other, though it was scaled as the map's elevations are.
    let scaled_by = if points.frame.height_unit().is_none() { lengths.shape.scale.z } else { 1.0 };
    let heights = || points.position.iter().map(|at| at.z / scaled_by).collect::<Vec<_>>();
    // Heights that the engine has converted are in the map's unit already.
    let converted_to = lengths.bare_unit.and(lengths.shape.unit());
    let heading = converted_to.map_or("height".to_owned(), |unit| format!("height ({unit})"));
    arrays.extend(is_height.then(|| Array::new(&heading, 1, heights().into())));
    let has_z = !points.planar && !is_height;
    let mut sensors = Vec::<Sensor>::new();
    for (row, at) in points.position.iter().enumerate() {
        let read = || {
            let at = if has_z { *at } else { at.with_z(0.0) };
            let part = |axis: usize| match column(&arrays, "end") {
                Some(ends) => Ok((axis < ends.components).then(|| ends.get(row, axis)).filter(|part| !part.is_nan())),
                None => number(&arrays, ENDS[axis], row, lengths),
            };
            let corners = match (part(0)?, part(1)?) {
                (Some(x), Some(y)) => vec![at, DVec3::new(x, y, part(2)?.filter(|_| has_z).unwrap_or(at.z))],
                (None, None) => vec![at],
                _ => refuse!("its end needs both an x and a y"),
            };
            described(Sensor::through(&corners, has_z), &arrays, row, lengths)
        };
        let sensor = read().at(format!("row {}", row + 1))?;
        let path_of = |row| number(&arrays, "path", row, lengths).ok().flatten();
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
pub fn read(dataset: &Dataset, lengths: Lengths) -> Result<Vec<Sensor>> {
    if let Dataset::Lines(lines) = dataset
        && let Some(visible) = lines.without_hidden()?
    {
        return read(&Dataset::Lines(visible), lengths);
    }
    let count = match dataset {
        Dataset::Lines(lines) => lines.offsets.len().saturating_sub(1),
        _ => dataset.points().map_or(0, |points| points.position.len()),
    };
    if count > MAX_SENSORS {
        refuse!("there are {count}, and at most {MAX_SENSORS} can be taken");
    }
    match dataset {
        Dataset::Points(points) => of_points(points, lengths),
        Dataset::Plan(plan @ Plan { image: None, .. }) => read(&Dataset::Lines(plan.to_lines()), lengths),
        Dataset::Lines(lines) => (lines.offsets.windows(2).enumerate().filter(|(_, ends)| ends[0] < ends[1]))
            .map(|(line, ends)| {
                let corners = &lines.points.position[ends[0] as usize..ends[1] as usize];
                described(Sensor::through(corners, !lines.points.planar), &lines.per_line, line, lengths)
                    .at(format!("line {}", line + 1))
            })
            .collect(),
        _ => refuse!("expected points or lines"),
    }
}

/// Writes sensors in the form that `read` takes: a row for each viewpoint, and for each edge of a path. `other_columns`
/// belong to the first sensors.
pub fn to_points(sensors: &[Sensor], other_columns: &[Array], shape: &TrueShape) -> Points {
    let mut rows = Vec::new();
    for (index, sensor) in sensors.iter().enumerate() {
        let corners = sensor.corners();
        let edges = (0..corners.len().max(2) - 1).map(|edge| (corners[edge], corners.get(edge + 1).copied()));
        rows.extend(edges.map(|(start, end)| (index, start, end)));
    }
    let planar = sensors.iter().all(|sensor| sensor.z.is_none());
    let mut attributes = Vec::new();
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
    let is_projected = shape.frame.crs.is_some() && !shape.frame.is_in_degrees();
    if let Some(Ok(to_degrees)) = is_projected.then(|| Conversion::to_degrees(&shape.frame).prepare()) {
        let degrees: Vec<_> = rows.iter().map(|(_, start, _)| to_degrees.convert(*start / shape.scale)).collect();
        for (axis, name) in IN_DEGREES.into_iter().enumerate() {
            let values: Vec<f64> = degrees.iter().map(|target| to_decimals(target[axis], 1.5e-7)).collect();
            attributes.push(Array::new(name, 1, values.into()));
        }
    }
    attributes.extend(other_columns.iter().map(|column| padded(column, rows.iter().map(|(index, ..)| *index))));
    Points { planar, attributes, ..Points::new(rows.iter().map(|(_, start, _)| *start).collect()) }
}

/// Selects rows of a column, with an empty cell for each row that the column lacks.
fn padded(column: &Array, rows: impl Iterator<Item = usize>) -> Array {
    let cells = rows.flat_map(|row| row * column.components..(row + 1) * column.components);
    let values = match &column.values {
        Values::Text(words) => Values::Text(cells.map(|cell| words.get(cell).cloned().unwrap_or_default()).collect()),
        numbers => {
            Values::F64(cells.map(|cell| if cell < numbers.len() { numbers.number(cell) } else { f64::NAN }).collect())
        }
    };
    Array::new(&column.name, column.components, values)
}

#[cfg(test)]
mod tests {
    use super::*;
    use octant_data::{Crs, Frame, Kind};

    #[test]
    fn degrees_stand_in_for_x_and_y_and_are_held_against_them() {
        let map = |code| TrueShape::new(Frame::of_crs(Some(Crs::from_epsg(code))), Kind::Terrain, None);
        let at = DVec3::new(336_423.239, 4_807_217.318, 0.0);
        let saved = to_points(&[Sensor::through(&[at], false)], &[], &map(32612));
        let meant = |position: DVec3, shape: &TrueShape| {
            let table = Dataset::Points(Points { position: vec![position], ..saved.clone() });
            let (table, remark) = reconciled(&table, shape, None).unwrap();
            (read(&table, Lengths { shape, bare_unit: None }).unwrap()[0].at(), remark)
        };
        assert_eq!(meant(at, &map(32612)), (at, None));
        assert!(meant(DVec3::NAN, &map(32612)).0.distance(at) < 0.01);
        assert!(meant(at + 5.0 * DVec3::X, &map(32612)).1.unwrap().contains("row 1"));
        assert_eq!(meant(at, &map(4326)).0, DVec3::new(-113.02, 43.4, 0.0) * map(4326).scale);

        let eastern =
            Bounds::around([DVec3::new(240.0, 40.0, 0.0), DVec3::new(250.0, 45.0, 0.0)].map(|at| at * map(4326).scale));
        let (table, _) = reconciled(&Dataset::Points(saved.clone()), &map(4326), eastern).unwrap();
        assert!((table.points().unwrap().position[0].x / map(4326).scale.x - 246.98).abs() < 1e-9);
    }
}
