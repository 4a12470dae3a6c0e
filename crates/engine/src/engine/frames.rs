//! Reconciles a layer's inputs: converts them to one frame, and then scales them to true shape, in which one unit is
//! the same length along every axis. No other code does this for an analysis.

use glam::DVec3;

use super::Session;
use super::computed::LayerInput;
use super::prepared::{PreparedInput, ReconciledInputs};
use crate::analysis::{Coordinates, DynAnalysis};
use octant_data::error::{At, Result, refuse};
use octant_data::{Bounds, Conversion, DatumShift, Frame, Kind, TrueShape, short};
use octant_gpu::Job;

/// Up to this relative error, one scale serves a whole dataset in degrees or in Web Mercator.
const TOLERATED_DISTORTION: f64 = 1e-3;

/// Returns the layer's frame: the leading input's frame, completed with what the other inputs state.
fn common_frame(leading: &LayerInput, inputs: &[LayerInput]) -> Result<Frame> {
    let fits_the_globe =
        |bounds: Bounds| bounds.min.abs().max(bounds.max.abs()).cmple(DVec3::new(360.0, 90.0, f64::MAX)).all();
    let could_be_degrees = matches!(leading.resident().kind(), Kind::Points | Kind::Table | Kind::Lines)
        && leading.frame().unit.is_none()
        && leading.resident().bounds().is_none_or(fits_the_globe);
    let mut frame = leading.frame().clone();
    for other in inputs {
        if other.frame().is_geographic() && frame.georeference().is_none() && !could_be_degrees {
            refuse!(
                "{} is in longitude and latitude, but {} names no coordinate system; set its CRS (--read-crs), or \
                 give x and y in its coordinates",
                other.name,
                leading.name
            );
        }
        frame = frame.sharing(other.frame());
    }
    Ok(frame)
}

/// Refuses to compare two surveys whose datums can be related accurately only by a shift grid or a geoid model.
fn check_datums(moved: &LayerInput, leading: &LayerInput, shift: DatumShift) -> Result<()> {
    let Some((from, to)) = moved.frame().crs.as_ref().zip(leading.frame().crs.as_ref()) else { return Ok(()) };
    let [one, other] = [&moved.name, &leading.name];
    let remedy = "transform one of them first, with PDAL or PROJ; if a file names the wrong system, correct its CRS";
    match (from.vertical_datum(), to.vertical_datum()) {
        _ if !moved.is_survey() || !leading.is_survey() => Ok(()),
        _ if shift > DatumShift::Neglected => refuse!(
            "{one} is in {} and {other} is in {}. Without a grid of shifts between these datums they would lie \
             metres apart: {remedy}",
            from.title(),
            to.title()
        ),
        (Some(own), Some(wanted)) if own != wanted => refuse!(
            "the heights of {one} are measured from EPSG:{own} and those of {other} from EPSG:{wanted}. \
             These vertical datums differ, and relating them needs a geoid model: {remedy}"
        ),
        _ => Ok(()),
    }
}

/// Chooses a layer's frame. Returns it with no inputs yet, and the conversion that each input needs.
pub(super) fn choose_frame(
    analysis: &DynAnalysis,
    leading: &LayerInput,
    inputs: &[LayerInput],
) -> Result<(ReconciledInputs, Vec<Option<Conversion>>)> {
    let frame = common_frame(leading, inputs)?;
    let own = leading.resident().presentation();
    let bounds = leading.resident().bounds();
    let (shape, stretch) = if frame == own.true_shape.frame {
        (own.true_shape.clone(), own.stretch)
    } else {
        let shape = TrueShape::new(frame.clone(), own.kind, bounds);
        let stretch = Some(shape.scale / shape.scale.x);
        (shape, stretch)
    };
    let mut reconciled = ReconciledInputs { scale: Some(shape.scale), shape, stretch, ..ReconciledInputs::default() };

    let mut conversions = Vec::new();
    let mut extent = bounds;
    for given in inputs {
        let conversion = Conversion::onto(given.frame(), given.movable_bounds(), &frame, bounds);
        let converter = conversion.as_ref().map(Conversion::prepare).transpose().at(&given.name)?;
        let shift = converter.as_ref().map_or(DatumShift::None, |converter| converter.datum_shift());
        check_datums(given, leading, shift)?;
        if let Some((conversion, converter)) = conversion.as_ref().zip(converter.as_ref()) {
            let description = format!("{}: {}", given.name, conversion.describe(converter));
            let is_too_coarse = shift == DatumShift::Unknown || shift != DatumShift::None && given.is_survey();
            reconciled.warnings.extend(is_too_coarse.then(|| description.clone()));
            reconciled.note("transformation", "Transformed", description);
        }
        let corners = given.resident().bounds().into_iter().flat_map(|bounds| bounds.corners());
        let corners = corners.map(|corner| converter.as_ref().map_or(corner, |it| it.convert(corner)));
        extent = Bounds::around(corners).into_iter().chain(extent).reduce(Bounds::union);
        conversions.push(conversion);
    }

    let distortion = extent.map_or(0.0, |extent| reconciled.shape.distortion(extent));
    // Neighbours on either side of the antimeridian are near each other only on the globe.
    let wraps = frame.angular_unit().zip(extent).is_some_and(|(unit, extent)| extent.size().x * unit.degrees > 180.0);
    let is_wide = distortion > TOLERATED_DISTORTION || wraps;
    if is_wide && analysis.coordinates == Coordinates::DistancesOnly {
        conversions = inputs.iter().map(|given| Some(Conversion::to_globe(&given.frame().sharing(&frame)))).collect();
        reconciled.scale = None;
        reconciled.note("ground_scale", "Measured", "in straight lines between places on the ellipsoid".into());
    } else if frame.is_distorted() {
        let text = if own.kind == Kind::Terrain {
            "on the ground, at each place's latitude".to_owned()
        } else {
            format!("on the ground at the middle latitude, and within {}% elsewhere", short(100.0 * distortion, 1))
        };
        if own.kind != Kind::Terrain && distortion > 0.01 {
            reconciled.warnings.push(format!("the data spans many degrees of latitude; lengths are measured {text}"));
        }
        reconciled.note("ground_scale", "Measured", text);
    }

    Ok((reconciled, conversions))
}

impl Session {
    pub(super) async fn reconcile(
        &self,
        analysis: &DynAnalysis,
        inputs: &[LayerInput],
        job: &Job,
    ) -> Result<ReconciledInputs> {
        let leading = inputs.iter().find(|given| Some(given.input) == analysis.result_on).or(inputs.first());
        let Some(leading) = leading.filter(|_| analysis.coordinates != Coordinates::AsStored) else {
            let unchanged = |given: &LayerInput| {
                let [stored, converted, working] = [(); 3].map(|()| given.resident().clone());
                PreparedInput { input: given.input, stored, converted, working }
            };
            return Ok(ReconciledInputs {
                inputs: inputs.iter().map(unchanged).collect(),
                ..ReconciledInputs::default()
            });
        };
        let (mut reconciled, conversions) = choose_frame(analysis, leading, inputs)?;
        for (given, conversion) in inputs.iter().zip(conversions) {
            let scale = reconciled.scale.unwrap_or(DVec3::ONE);
            let [converted, working] = self.prepare(&given.computed, conversion, scale, job).await.at(&given.name)?;
            reconciled.inputs.push(PreparedInput {
                input: given.input,
                stored: given.resident().clone(),
                converted,
                working,
            });
        }
        Ok(reconciled)
    }
}
