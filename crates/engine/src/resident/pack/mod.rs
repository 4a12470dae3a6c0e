//! The host side of a source, which holds the data, describes it, and packs portions of it in the GPU's layout. In the
//! page this code runs in the worker, so no more than one portion is ever copied.

mod feed;
mod field;
mod geometry;
mod kept_pieces;
mod outline;
mod precision;
mod quantity;
mod roles;
mod spread;
mod survey;
mod texture;

use std::rc::Rc;

pub use feed::{Feed, FieldValues, ITEMS_PER_PORTION, Portion, SizedImage};
use futures::future::{LocalBoxFuture, lazy};
pub use geometry::{GeometryForm, GeometryOutline, ScanAids};
use glam::DVec3;
pub use kept_pieces::KeptPieces;
pub use outline::{Body, Outline, Presentation};
pub use precision::{ExactValue, Precision};
pub use quantity::{MATERIAL_COLOUR, Meaning, Quantity};
pub use roles::Roles;
pub use spread::NO_DATA;
pub use survey::{PieceSurvey, SourceSurvey, SurveyTask, pieces_of};
pub use texture::{TextureCorner, TextureOutline};

pub(super) use self::field::{FieldPacker, HIDDEN_CELLS};
use self::geometry::GeometryPacker;
use octant_data::error::Result;
use octant_data::{Bounds, Conversion, Dataset, Kind, Table, axis_name};
use octant_formats::LoadedSource;

pub struct Packer {
    pub outline: Outline,
    pub warnings: Vec<String>,
    inner: PackerKind,
    /// The whole source, if only a part of it is drawn, such as a field's boundary or a drawing's visible lines.
    undrawn: Option<LoadedSource>,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each source")]
enum PackerKind {
    Field(FieldPacker),
    Geometry(GeometryPacker),
}

impl Packer {
    /// Prepares a source for upload. `capacity` is the maximum number of vertices in a part. `columns` names the
    /// columns of a table that give the position.
    pub fn new(source: &LoadedSource, capacity: usize, columns: Option<&str>) -> Result<Self> {
        Self::with_aids(source, capacity, columns, ScanAids::default())
    }

    pub fn with_aids(source: &LoadedSource, capacity: usize, columns: Option<&str>, aids: ScanAids) -> Result<Self> {
        let source = &source.without_hidden()?;
        let mut presentation = Presentation::of(source.kind());
        let mut warnings = Vec::new();
        let geometry = |shown: Dataset| {
            GeometryPacker::new(LoadedSource::Whole(Rc::new(shown)), capacity, ScanAids::default())
                .map(PackerKind::Geometry)
        };
        let field = || PackerKind::Field(FieldPacker(source.clone()));
        let mut inner = match source {
            LoadedSource::Field(_) => field(),
            LoadedSource::Points(_) => PackerKind::Geometry(GeometryPacker::new(source.clone(), capacity, aids)?),
            LoadedSource::Whole(dataset) => match &**dataset {
                Dataset::Field(grid) if grid.needs_listed_cells() => {
                    geometry(Dataset::Mesh(grid.to_cells()?.boundary()?))?
                }
                Dataset::Field(_) => field(),
                Dataset::Points(_) | Dataset::Mesh(_) | Dataset::Lines(_) => {
                    PackerKind::Geometry(GeometryPacker::new(source.clone(), capacity, ScanAids::default())?)
                }
                Dataset::Cells(cells) => match cells.boundary()? {
                    faceless if faceless.triangles.is_empty() => geometry(Dataset::Points(faceless.points))?,
                    boundary => geometry(Dataset::Mesh(boundary))?,
                },
                Dataset::Terrain(terrain) => {
                    presentation.set_terrain_frame(&terrain.frame, terrain.bounds());
                    field()
                }
                Dataset::Plan(plan) => {
                    presentation.is_2d = true;
                    if plan.image.is_some() { field() } else { geometry(Dataset::Lines(plan.to_lines()))? }
                }
                Dataset::Table(table) => geometry(scatter(table, columns, &mut presentation, &mut warnings)?)?,
            },
        };
        let mut undrawn = (presentation.kind == Kind::Field).then(|| source.clone());
        if let PackerKind::Geometry(GeometryPacker { source: LoadedSource::Whole(dataset), .. }) = &inner
            && let Dataset::Lines(lines) = &**dataset
            && let Some(visible) = lines.without_hidden()?
        {
            undrawn = Some(LoadedSource::Whole(dataset.clone()));
            inner = geometry(Dataset::Lines(visible))?;
        }
        let body = match &mut inner {
            PackerKind::Field(field) => field.body()?,
            PackerKind::Geometry(geometry) => {
                presentation.is_2d |= geometry.is_planar();
                let outline = GeometryOutline {
                    roles: Roles::of(source, &geometry.source),
                    ..geometry.outline(presentation.kind)
                };
                presentation.y_up =
                    outline.bulk.or(outline.bounds).is_some_and(|bounds| stands_along_y(source, &presentation, bounds));
                Body::Geometry(Box::new(outline))
            }
        };
        match (&inner, &body) {
            // A table's rows have a frame only now that they have a position.
            (PackerKind::Geometry(geometry), _) => {
                presentation.set_frame(geometry.source.frame(), geometry.spread.bulk.or(geometry.spread.bounds))
            }
            (_, Body::Field { grid, .. }) if presentation.kind != Kind::Terrain => {
                presentation.set_frame(source.frame(), Some(grid.bounds()));
            }
            _ => {}
        }
        Ok(Self { outline: Outline { presentation, body }, warnings, inner, undrawn })
    }

    /// The same source in another frame. Its points keep their indices.
    pub fn converted(&self, conversion: &Conversion, capacity: usize, aids: ScanAids) -> Result<Self> {
        let mut packer = Self::with_aids(&self.source().converted(conversion)?, capacity, None, aids)?;
        let own = &self.outline.presentation;
        let converted = &mut packer.outline.presentation;
        converted.kind = own.kind;
        converted.y_up = own.y_up;
        Ok(packer)
    }

    /// Does one task of the survey of a scan that stays in its file.
    pub fn survey(scan: LoadedSource, capacity: usize, kept: Rc<KeptPieces>, task: SurveyTask) -> Result<PieceSurvey> {
        GeometryPacker::unsurveyed(scan, capacity, kept)?.survey(task)
    }

    pub fn pack(&self, portion: Portion) -> Result<Vec<u8>> {
        match &self.inner {
            PackerKind::Field(field) => field.pack(portion),
            PackerKind::Geometry(geometry) => geometry.pack(portion),
        }
    }

    /// The source as it is drawn, but including the cells of a field and the hidden lines of a drawing.
    pub fn source(&self) -> &LoadedSource {
        match &self.inner {
            PackerKind::Field(FieldPacker(source)) => source,
            PackerKind::Geometry(geometry) => self.undrawn.as_ref().unwrap_or(&geometry.source),
        }
    }
}

/// Guesses whether y is up. A model has y up if its format usually does, or if it is centred on the origin in z and
/// less so in y. A survey lies far from the origin, and has z up in any format.
fn stands_along_y(source: &LoadedSource, presentation: &Presentation, bounds: Bounds) -> bool {
    let is_custom = matches!(source, LoadedSource::Whole(dataset) if dataset.points().is_some_and(|points| points.is_y_up_by_convention));
    let is_model = matches!(presentation.kind, Kind::Mesh | Kind::Points) && !presentation.is_2d;
    let off_centre = (bounds.centre() / bounds.size()).abs();
    is_custom && bounds.centre().length() < 20.0 * bounds.size().length()
        || is_model && off_centre.z < 0.05 && (0.05..2.0).contains(&off_centre.y)
}

/// Turns a table into a scatter plot. If the columns are not coordinates in one unit, each axis is scaled separately.
fn scatter(
    table: &Table,
    columns: Option<&str>,
    presentation: &mut Presentation,
    warnings: &mut Vec<String>,
) -> Result<Dataset> {
    let points = table.to_points(columns)?;
    let names = table.position_names(columns)?;
    if !axis_name::share_a_unit(&names) {
        let size = points.bounds().map_or(DVec3::ONE, |bounds| bounds.size());
        presentation.stretch = Some(DVec3::new(1.4, 1.0, 1.0) / size.map(|side| if side > 0.0 { side } else { 1.0 }));
    }
    if columns.is_none() {
        presentation.position_doubt = table.require_sure_position().err().map(|doubt| doubt.to_string());
    }
    if columns.is_none() && !axis_name::are_coordinates(&names) {
        warnings.push(format!(
            "there are no columns x and y, so {} are the position; \"columns\" chooses others, or a third",
            names.join(" and ")
        ));
    }
    let are_plain = names
        .iter()
        .zip(["x", "y", "z"])
        .all(|(name, axis)| name.eq_ignore_ascii_case(axis) || name.starts_with("Points:"));
    presentation.axis_names = (!are_plain).then_some(names);
    match points.position.iter().filter(|position| !position.is_finite()).count() {
        0 => {}
        rows if !points.frame.is_geographic() && table.column("longitude").is_ok() => warnings.push(format!(
            "{rows} of {} rows have no x and y; only sensors are placed by longitude and latitude instead",
            table.rows()
        )),
        rows => warnings.push(format!("{rows} of {} rows have no position, and take no part", table.rows())),
    }
    Ok(Dataset::Points(points))
}

impl Feed for Packer {
    fn portion(&self, portion: Portion) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(lazy(|_| self.pack(portion)))
    }

    fn whole(&self) -> LocalBoxFuture<'_, Result<Rc<Dataset>>> {
        Box::pin(lazy(|_| self.source().whole()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use octant_data::Points;

    #[test]
    fn hidden_lines_are_kept_but_not_drawn() {
        use octant_data::{Array, Plan, Values, hidden};
        let segments = [1.0, 9.0].map(|x| [glam::DVec2::ZERO, glam::DVec2::new(x, 1.0)]).to_vec();
        let attributes = vec![Array::new(hidden::ATTRIBUTE, 1, Values::U8(vec![0, hidden::LAYER_OFF]))];
        let plan = Dataset::Plan(Plan { segments, attributes, ..Plan::default() });
        let packer = Packer::new(&LoadedSource::Whole(Rc::new(plan)), 64, None).unwrap();
        let Body::Geometry(drawn) = &packer.outline.body else { panic!("not lines") };
        assert_eq!((drawn.parts[0].vertices, drawn.bounds.unwrap().max.x), (2, 1.0));
        assert_eq!(packer.source().point_count(), 4);
    }

    #[test]
    fn a_model_has_y_up_by_custom_or_by_its_place_and_a_survey_never() {
        let y_up = |corner: [f64; 3], is_y_up_by_convention| {
            let points =
                Points { is_y_up_by_convention, ..Points::new(vec![corner.into(), DVec3::from(corner) + 2.0]) };
            Packer::new(&LoadedSource::Whole(Rc::new(Dataset::Points(points))), 64, None)
                .unwrap()
                .outline
                .presentation
                .y_up
        };
        assert!(y_up([-1.0, 0.0, -1.0], false) && y_up([0.0; 3], true));
        assert!(!y_up([0.0; 3], false) && !y_up([5e5, 5e6, -1.0], true));
    }
}
