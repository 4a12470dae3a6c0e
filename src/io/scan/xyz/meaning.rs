//! What the columns of a point list stand for, by their names or else by their values.

use glam::DVec3;

use crate::data::{Array, Points, Values};
use crate::error::{Result, refuse, unknown};
use crate::io::scan::columns::{COLOURS, is_colour, is_whole_up_to, join_normal, make_names_unique, to_u8};
use crate::io::values::tabulate;

pub const NORMAL: [&str; 3] = ["nx", "ny", "nz"];
const AXIS_NAMES: [&[&str]; 3] = [
    &["x", "e", "east", "easting", "lon", "long", "longitude"],
    &["y", "n", "north", "northing", "lat", "latitude"],
    &["z", "h", "height", "elev", "elevation", "alt", "altitude"],
];

/// `chosen` names the columns of the position, if the user has.
pub fn to_points(mut columns: Vec<Array>, has_header: bool, chosen: Option<&str>) -> Result<Points> {
    let axes = position_columns(&columns, chosen)?;
    let coordinate = |row, axis: usize| axes.get(axis).map_or(0.0, |&column| columns[column].get(row, 0));
    let position = tabulate(columns[0].len(), |row| DVec3::from([0, 1, 2].map(|axis| coordinate(row, axis))))?;
    let mut indices = 0..;
    columns.retain(|_| indices.next().is_some_and(|index| !axes.contains(&index)));
    if has_header {
        rename(&mut columns, ["r", "g", "b"], COLOURS);
        rename(&mut columns, COLOURS, COLOURS);
        rename(&mut columns, ["normal_x", "normal_y", "normal_z"], NORMAL);
    } else {
        guess_names(&mut columns);
    }
    narrow_colours(&mut columns)?;
    join_normal(&mut columns, NORMAL)?;
    make_names_unique(&mut columns);
    Ok(Points { position, planar: axes.len() == 2, attributes: columns, ..Points::default() })
}

fn position_columns(columns: &[Array], chosen: Option<&str>) -> Result<Vec<usize>> {
    let numeric = || (0..columns.len()).filter(|&index| !columns[index].values.is_text());
    // A unit may follow the name, as in "X (m)".
    let stem = |index: usize| columns[index].name.split([' ', '(', '[']).next().unwrap_or_default();
    let axes: Vec<usize> = if let Some(chosen) = chosen {
        let named = |name: &str| {
            let found = numeric().find(|&index| columns[index].name.eq_ignore_ascii_case(name));
            let found = found.or(numeric().find(|index| name.parse() == Ok(index + 1)));
            found.ok_or_else(|| unknown("column", name, numeric().map(|index| columns[index].name.as_str())))
        };
        chosen.split(',').map(str::trim).map(named).collect::<Result<_>>()?
    } else {
        let named = |names: &[&str]| {
            names.iter().find_map(|name| numeric().find(|&index| stem(index).eq_ignore_ascii_case(name)))
        };
        match AXIS_NAMES.map(named) {
            [Some(x), Some(y), Some(z)] => vec![x, y, z],
            [Some(x), Some(y), None] => [x, y].into_iter().chain(numeric().find(|&index| index > x.max(y))).collect(),
            _ => numeric().take(3).collect(),
        }
    };
    if !(2..=3).contains(&axes.len()) {
        refuse!("a position needs two or three columns of numbers");
    }
    Ok(axes)
}

fn rename(columns: &mut [Array], from: [&str; 3], to: [&str; 3]) {
    let found = from.map(|name| columns.iter().position(|column| column.name.eq_ignore_ascii_case(name)));
    if let [Some(first), Some(second), Some(third)] = found {
        [first, second, third].into_iter().zip(to).for_each(|(index, name)| columns[index].name = name.to_owned());
    }
}

/// The usual orders are intensity, colour, normal, with any of them absent.
fn guess_names(columns: &mut [Array]) {
    let is_normal = |three: &[Array]| {
        let length = |row| DVec3::from([0, 1, 2].map(|axis| three[axis].get(row, 0))).length();
        let is_unit = |row| (length(row) - 1.0).abs() < 0.01;
        let rows = 0..three[0].len();
        !three.iter().any(|column| column.values.is_text())
            && rows.clone().any(is_unit)
            && rows.into_iter().all(|row| is_unit(row) || length(row) == 0.0 || length(row).is_nan())
    };
    let is_rgb = |three: &[Array]| three.iter().all(|column| is_whole_up_to(&column.values, 255.0));
    let mut is_named = vec![false; columns.len()];
    for (names, test) in [(NORMAL, &is_normal as &dyn Fn(&[Array]) -> bool), (COLOURS, &is_rgb)] {
        let fits = |&start: &usize| !is_named[start..start + 3].contains(&true) && test(&columns[start..start + 3]);
        let starts = [usize::from(columns.len() % 3 == 1), 0, 3, 4].into_iter();
        if let Some(start) = starts.filter(|start| start + 3 <= columns.len()).find(fits) {
            is_named[start..start + 3].fill(true);
            columns[start..].iter_mut().zip(names).for_each(|(column, name)| column.name = name.to_owned());
        }
    }
    if is_named.first() == Some(&false)
        && !is_named[1..].contains(&false)
        && columns[0].name == "column 4"
        && !columns[0].values.is_text()
    {
        columns[0].name = "intensity".to_owned();
    }
}

/// Colours from 0 to 1 stay as they are.
fn narrow_colours(columns: &mut [Array]) -> Result<()> {
    let all_up_to = |greatest| {
        columns.iter().filter(|column| is_colour(column)).all(|column| is_whole_up_to(&column.values, greatest))
    };
    let fits = [1.0, 255.0, 65535.0].map(all_up_to);
    for Array { values, .. } in columns.iter_mut().filter(|column| is_colour(column)) {
        match fits {
            [false, true, _] => *values = to_u8(values)?,
            [false, false, true] => *values = Values::U16(tabulate(values.len(), |row| values.number(row) as u16)?),
            _ => {}
        }
    }
    Ok(())
}
