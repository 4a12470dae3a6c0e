//! Selects the rows and queries by the settings, divides the rows into groups, and puts all of them on a lattice.

use glam::{DVec3, IVec3};

use super::far_rows::FarRows;
use super::lattice::ColumnLattice;
use super::params::Params;
use super::region::DepthRegion;
use super::sheet::{PlottedTable, categories, cell};
use crate::resident::Presentation;
use octant_data::error::{At, Error, Result, refuse};
use octant_data::settings::{Settings, object};
use octant_data::{Bounds, Dataset, Kind, grouped, short};

pub struct PlotData {
    pub is_3d: bool,
    pub logarithmic: [bool; 3],
    pub rows: PlottedTable,
    pub queries: Option<PlottedTable>,
    /// There is a single unnamed group unless `group_column` is given.
    pub groups: Vec<Group>,
    pub group_column: Option<usize>,
    pub lattice: ColumnLattice,
    pub far_rows: Option<FarRows>,
    /// The box around the rows as they are drawn.
    pub bounds: Bounds,
    pub warnings: Vec<String>,
    /// The number of rows before any was added.
    given_rows: usize,
    /// The size of the rows' bounds before any row was added, with 1 for a side of zero length.
    pub given_extent: DVec3,
    label: String,
}

pub struct Group {
    pub name: String,
    pub rows: Vec<u32>,
}

impl PlotData {
    pub fn new(input: &Dataset, queries: Option<&Dataset>, params: &Params) -> Result<Self> {
        let mut rows = PlottedTable::of(input)?;
        let own_axes = rows.axes.clone();
        if let Some(names) = &params.columns {
            let axes = names.iter().map(|name| rows.table.column(name)).collect::<Result<_>>().at("columns")?;
            rows.set_axes(axes);
        }
        let is_3d = rows.axes.len() == 3;
        let [log_x, log_y, log_z] = params.logarithmic();
        let logarithmic = [log_x, log_y, log_z && is_3d];
        let group_name = params.group.as_deref().filter(|name| !name.is_empty());
        let group_column = group_name.map(|name| rows.table.column(name)).transpose().at("group")?;
        let label = params.label.clone().unwrap_or_else(|| rows.likely_label());
        Some(&label).filter(|name| !name.is_empty()).map(|name| rows.column(name)).transpose().at("label")?;

        let mut warnings = Vec::new();
        let unlogged = rows.show(logarithmic).at("columns")?;
        let Some(bounds) = Bounds::around(rows.shown.iter().copied()) else {
            refuse!(
                "no row has {} in all of {}",
                if unlogged > 0 { "a number above 0" } else { "a number" },
                rows.names().join(", ")
            )
        };
        let given_rows = rows.shown.len();
        let given_extent = bounds.size().map(|side| if side > 0.0 { side } else { 1.0 });
        add_rows(&mut rows, params, logarithmic, group_column, given_extent, &mut warnings)?;
        let groups = groups(&mut rows, group_column)?;
        let idle = rows.shown.iter().filter(|at| at.is_nan()).count();
        warnings.extend((idle > 0).then(|| {
            let cause = if unlogged > 0 { "lack a value, or one above 0 for a logarithm" } else { "lack a value" };
            format!("{} of {} rows {cause}, and take no part", grouped(idle as u64), grouped(rows.shown.len() as u64))
        }));
        if queries.is_some() && group_column.is_some() {
            refuse!("queries cannot be given with a group; set group to \"\"");
        }
        let queries = queries
            .map(|queries| queried(queries, &rows, rows.axes == own_axes, logarithmic))
            .transpose()
            .at("queries")?;
        let bounds = Bounds::around(rows.shown.iter().copied()).unwrap_or(bounds);
        let lattice = ColumnLattice::default();
        let mut plot = Self {
            is_3d,
            logarithmic,
            rows,
            queries,
            groups,
            group_column,
            lattice,
            far_rows: None,
            bounds,
            warnings,
            given_rows,
            given_extent,
            label,
        };
        plot.place_on_lattice(params.across.map_or(1, |nodes| nodes - 1));
        if plot.far_rows.is_some() {
            plot.bounds = Bounds { min: plot.drawn(bounds.min), max: plot.drawn(bounds.max) };
            plot.given_extent = given_extent.min(plot.bounds.size().map(|side| if side > 0.0 { side } else { 1.0 }));
        }
        plot.warnings.extend(plot.rounding_remark());
        Ok(plot)
    }

    fn place_on_lattice(&mut self, parts: u32) {
        let Bounds { min, max } = self.bounds;
        let is_within = |at: &DVec3| at.cmpge(min).all() && at.cmple(max).all();
        let within = |sheet: &PlottedTable| sheet.shown.iter().copied().filter(is_within).collect::<Vec<_>>();
        let rows = within(&self.rows);
        let queries = self.queries.as_ref().map_or(Vec::new(), within);
        let (mut lattice, mut places) = ColumnLattice::through(&rows, &queries, parts);
        let mut wide = Vec::new();
        if let Some((far_rows, placed)) = FarRows::place(&lattice, &rows, &queries, parts) {
            self.far_rows = Some(far_rows);
            lattice = placed.lattice;
            places = placed.places;
            wide = placed.wide;
        }
        let mut places = places.into_iter();
        let mut wide = wide.into_iter();
        for sheet in [&mut self.rows].into_iter().chain(&mut self.queries) {
            sheet.places = sheet.shown.iter().map(|at| is_within(at).then(|| places.next()).flatten()).collect();
            if self.far_rows.is_some() {
                sheet.wide = sheet.places.iter().map(|place| place.and_then(|_| wide.next())).collect();
            }
        }
        self.lattice = lattice;
    }

    /// A remark that gives the step to which each column was rounded. Returns `None` if no column was rounded.
    fn rounding_remark(&self) -> Option<String> {
        let lattice = self.far_rows.as_ref().map_or(self.lattice, |far_rows| far_rows.fine);
        let step = |(axis, name): (usize, String)| {
            format!("{}{name} to {}", if self.logarithmic[axis] { "log10 " } else { "" }, short(lattice.step[axis], 2))
        };
        let rounded = self.rows.names().into_iter().enumerate().filter(|(axis, _)| lattice.is_rounded[*axis]);
        let steps = rounded.map(step).collect::<Vec<_>>().join(", ");
        (!steps.is_empty())
            .then(|| format!("depth is exact after rounding each column to over a billion steps: {steps}"))
    }

    /// Where a position is drawn. Only a far row is moved, to the edge of the plot.
    pub fn drawn(&self, position: DVec3) -> DVec3 {
        self.far_rows.as_ref().map_or(position, |far_rows| far_rows.drawn(position))
    }

    pub fn all_drawn(&self, positions: &[DVec3]) -> Vec<DVec3> {
        positions.iter().map(|position| self.drawn(*position)).collect()
    }

    /// The position of a region's corner.
    pub fn corner_at(&self, corner: DVec3) -> DVec3 {
        let restored = self.far_rows.as_ref().and_then(|far_rows| far_rows.restored(corner));
        restored.unwrap_or_else(|| self.lattice.to_world(corner))
    }

    /// The area or the volume of a region, in the plot's units.
    pub fn measure(&self, region: &DepthRegion) -> f64 {
        let is_restored = |far_rows: &&FarRows| region.corners.iter().any(|at| far_rows.restored(*at).is_some());
        let Some(far_rows) = self.far_rows.as_ref().filter(is_restored).filter(|_| region.measure > 0.0) else {
            return self.lattice.measure(region.measure, self.is_3d);
        };
        // Measuring from among the near rows keeps a far corner from cancelling the other corners' digits.
        let corners: Vec<DVec3> =
            region.corners.iter().map(|at| self.corner_at(*at) - far_rows.near.centre()).collect();
        if self.is_3d {
            let cones = region.fans().map(|fan| fan.map(|corner| corners[corner as usize]));
            return cones.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>() / 6.0;
        }
        corners.iter().zip(corners.iter().cycle().skip(1)).map(|(from, to)| from.cross(*to).z).sum::<f64>() / 2.0
    }

    pub fn wide_places_of(&self, group: &Group) -> Vec<DVec3> {
        group.rows.iter().filter_map(|row| *self.rows.wide.get(*row as usize)?).collect()
    }

    pub fn places_of(&self, group: &Group) -> Vec<IVec3> {
        group.rows.iter().filter_map(|row| self.rows.places[*row as usize]).collect()
    }

    /// Converts a plotted position back to the columns' own units, with a number for each column.
    pub fn typed(&self, shown: DVec3) -> Vec<f64> {
        (0..self.rows.axes.len())
            .map(|axis| if self.logarithmic[axis] { 10f64.powf(shown[axis]) } else { shown[axis] })
            .collect()
    }

    pub fn has_labels(&self) -> bool {
        !self.label.is_empty()
    }

    pub fn name_of(&self, row: usize) -> String {
        if row >= self.given_rows {
            return format!("added {}", row - self.given_rows + 1);
        }
        let label = self.has_labels().then(|| self.rows.column(&self.label).ok()).flatten();
        label.map(|column| cell(column, row)).filter(|name| !name.is_empty()).unwrap_or_else(|| (row + 1).to_string())
    }

    /// Each axis has its own scale, which stays fixed while an added row is dragged.
    pub fn presentation(&self, kind: Kind) -> Presentation {
        Presentation {
            is_2d: !self.is_3d,
            is_plot: true,
            stretch: Some(DVec3::new(if self.is_3d { 1.0 } else { 1.4 }, 1.0, 1.0) / self.given_extent),
            axis_names: Some(self.rows.names()),
            logarithmic: self.logarithmic,
            ..Presentation::of(kind)
        }
    }

    /// The values of the automatic settings, and the choices that the panel offers.
    pub fn automatic(&self) -> Settings {
        let rows = &self.rows;
        let middle: Vec<f64> = self
            .typed(self.bounds.min.lerp(self.bounds.max, 0.75))
            .iter()
            .map(|part| short(*part, 6).parse().unwrap_or(*part))
            .collect();
        object(serde_json::json!({
            "columns": rows.names(),
            "group": self.group_column.map_or("", |column| &rows.table.columns[column].name),
            "label": self.label,
            "$solid": self.is_3d,
            "$middle": middle,
            "$numbers": rows.names_where(|column| column.as_numbers().is_some()),
            "$categories": rows.names_where(|column| categories(column).is_some_and(|found| 3 * found.len() <= column.len())),
            "$names": rows.names_where(|_| true),
        }))
    }
}

fn add_rows(
    rows: &mut PlottedTable,
    params: &Params,
    logarithmic: [bool; 3],
    group: Option<usize>,
    extent: DVec3,
    warnings: &mut Vec<String>,
) -> Result<()> {
    for (index, numbers) in params.added.iter().enumerate() {
        if numbers.len() != rows.axes.len() {
            warnings.push(format!(
                "added row {} has {} numbers for {} columns, and is left out",
                index + 1,
                numbers.len(),
                rows.axes.len()
            ));
            continue;
        }
        let at = Params::shown(numbers, logarithmic);
        let gaps = rows
            .shown
            .iter()
            .map(|other| ((other - at) / extent).length())
            .enumerate()
            .filter(|(_, gap)| gap.is_finite());
        let nearest = gaps.min_by(|one, other| one.1.total_cmp(&other.1)).map(|(row, _)| row);
        rows.add_row(numbers, group.zip(nearest));
    }
    if params.added.is_empty() { Ok(()) } else { rows.show(logarithmic).map(drop) }
}

/// Divides the rows by category. A row with no category is left out.
fn groups(rows: &mut PlottedTable, column: Option<usize>) -> Result<Vec<Group>> {
    let everything = || Some([(String::new(), (0..rows.shown.len() as u32).collect())].into());
    let found = column.map_or_else(everything, |column| categories(&rows.table.columns[column]));
    let found = found.ok_or_else(|| Error::input("group: the column has over 64 different values"))?;
    let shown = std::mem::take(&mut rows.shown);
    let mut groups = Vec::new();
    rows.shown = vec![DVec3::NAN; shown.len()];
    for (name, mut own) in found {
        own.retain(|row| shown[*row as usize].is_finite());
        own.iter().for_each(|row| rows.shown[*row as usize] = shown[*row as usize]);
        groups.extend((!own.is_empty()).then_some(Group { name, rows: own }));
    }
    if groups.is_empty() {
        refuse!("group: the column is blank in every row that has numbers");
    }
    Ok(groups)
}

/// Reads the queries from the columns with the same names as the rows' columns. Failing that, it uses their position,
/// if the rows use theirs and both have the same dimension.
fn queried(queries: &Dataset, rows: &PlottedTable, is_position: bool, logarithmic: [bool; 3]) -> Result<PlottedTable> {
    let mut sheet = PlottedTable::of(queries)?;
    match rows.names().iter().map(|name| sheet.table.column(name)).collect() {
        Ok(axes) => sheet.set_axes(axes),
        Err(_) if is_position && sheet.axes.len() == rows.axes.len() => {}
        Err(error) => return Err(error),
    }
    sheet.show(logarithmic)?;
    Ok(sheet)
}
