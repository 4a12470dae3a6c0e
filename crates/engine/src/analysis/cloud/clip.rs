//! Crop and Section: the points inside a box, or near a plane. Both test each point against slabs, which are pairs of
//! parallel planes.

use glam::{DMat3, DVec3};
use serde_json::json;

use super::choose::{self, SlabBounds};
use super::input::{POINTS_INFO, POINTS_PRESENTER, length_spec, points};
use super::patches::{PatchFrames, Patches};
use super::reference::{Sample, SelectionAudit};
use crate::analysis::automatic::tidy;
use crate::analysis::{Analysis, Context, Guide, Handle, Info, Motion, Outcome, Presenter, Verdict, VerifyInput};
use octant_data::Bounds;
use octant_data::error::{Result, refuse};
use octant_data::settings::{Settings, Slider, Spec, Type, filled_in, object, settings};

settings! {
    pub struct CropParams {
        /// The minimum corner of the box, before rotation. Automatic: the minimum corner of the cloud.
        low: Option<DVec3> = None, Spec::new("From", Type::Point);
        /// The maximum corner of the box, before rotation. Automatic: the maximum corner of the cloud.
        high: Option<DVec3> = None, Spec::new("To", Type::Point);
        /// The rotation of the box about its centre, anticlockwise as seen from +z.
        turn: f64 = 0.0, Spec::new("Rotation", Type::Number).unit("°").range(-360.0, 360.0).slider(Slider::Linear(-90.0, 90.0));
        /// Keep the points outside the box instead.
        invert: bool = false, Spec::new("Keep outside", Type::Flag);
    }
}

settings! {
    pub struct SectionParams {
        /// A point on the middle plane of the section. Automatic: the centre of the cloud.
        centre: Option<DVec3> = None, Spec::new("Centre", Type::Point);
        /// The normal of the section plane. Automatic: x or y, whichever gives the longer section.
        normal: Option<DVec3> = None, Spec::new("Normal", Type::Direction);
        /// The full thickness of the section. Automatic: a fortieth of the cloud's length.
        thickness: Option<f64> = None, length_spec("Thickness");
    }
}

impl CropParams {
    fn bounds(&self) -> Bounds {
        Bounds { min: self.low.unwrap_or_default(), max: self.high.unwrap_or_default() }
    }

    fn axes(&self) -> DMat3 {
        DMat3::from_rotation_z(self.turn.to_radians())
    }

    fn slabs(&self) -> [SlabBounds; 3] {
        let bounds = self.bounds();
        let axes = self.axes();
        // The shift is exactly 0 along an axis that is not rotated.
        let shift = axes.transpose() * bounds.centre() - bounds.centre();
        [0, 1, 2].map(|axis| (axes.col(axis), [bounds.min, bounds.max].map(|corner| corner[axis] + shift[axis])))
    }

    fn guide(self) -> Guide {
        let bounds = self.bounds();
        let turn = self.turn.to_radians();
        let turned = |point: DVec3| bounds.centre() + self.axes() * (point - bounds.centre());
        let labels = [["Low x face", "Low y face", "Bottom face"], ["High x face", "High y face", "Top face"]];
        let face = |number: usize| {
            let corner = number / 3;
            let axis = number % 3;
            let mut at = bounds.centre();
            at[axis] = [bounds.min, bounds.max][corner][axis];
            Handle::new(labels[corner][axis], turned(at), Motion::Face { corners: ["low", "high"], corner, axis, turn })
        };
        let faces = (0..6).filter(|number| bounds.size()[number % 3] > 0.0).map(face);
        let whole = Handle::new("Move the box", bounds.centre(), Motion::Move(&["low", "high"]));
        let outlines = bounds.edges().map(|edge| edge.map(turned).into()).collect();
        Guide { outlines, handles: faces.chain([whole]).collect(), ..Guide::default() }
    }
}

impl SectionParams {
    /// The automatic settings for a cloud whose bulk has these bounds.
    pub fn automatic(bounds: Bounds) -> Settings {
        let size = bounds.size();
        let length = if size == DVec3::ZERO { 1.0 } else { size.max_element() };
        object(json!({
            "centre": bounds.centre(),
            "normal": if size.x >= size.y { DVec3::Y } else { DVec3::X },
            "thickness": tidy(length / 40.0),
            "$bounds": bounds,
        }))
    }

    fn slab(&self) -> SlabBounds {
        let normal = self.normal.unwrap_or(DVec3::Y);
        let normal = (normal / normal.abs().max_element()).normalize();
        let middle = normal.dot(self.centre.unwrap_or_default());
        let thickness = self.thickness.unwrap_or_default();
        (normal, [middle - thickness / 2.0, middle + thickness / 2.0])
    }

    fn guide(settings: &Settings) -> Option<Guide> {
        let params: Self = filled_in(settings).ok()?;
        let cloud: Bounds = serde_json::from_value(settings.get("$bounds")?.clone()).ok()?;
        let centre = params.centre?;
        let normal = params.slab().0;
        let across = DVec3::Z.cross(normal).normalize_or(DVec3::X);
        let axes = DMat3::from_cols(across, normal.cross(across), normal);
        let mut slab = Bounds::around(cloud.corners().map(|corner| axes.transpose() * (corner - centre)))?;
        slab.min.z = -params.thickness? / 2.0;
        slab.max.z = params.thickness? / 2.0;
        let tip = centre + 0.15 * cloud.size().length() * normal;
        let edges = slab.edges().map(|edge| edge.map(|end| centre + axes * end).into());
        Some(Guide {
            outlines: edges.chain([vec![centre, tip]]).collect(),
            handles: vec![
                Handle::new("Slide the section", centre, Motion::Slide("centre", normal)),
                Handle::new("Turn the section", tip, Motion::Turn("normal", centre)),
            ],
            ..Guide::default()
        })
    }
}

/// Keeps the points inside a box.
pub struct Crop;

impl Analysis for Crop {
    type Params = CropParams;
    type Evidence = PatchFrames;

    const INFO: Info =
        Info { name: "crop", title: "Crop", help: "The points inside a box. Drag its faces.", ..POINTS_INFO };

    const PRESENTER: Presenter = Presenter {
        guide: |settings| filled_in(settings).map_or(Guide::default(), CropParams::guide),
        ..POINTS_PRESENTER
    };

    fn region(params: &CropParams) -> Option<Vec<SlabBounds>> {
        (!params.invert).then(|| params.slabs().into())
    }

    async fn run(context: &Context<'_>, mut params: CropParams) -> Result<(Outcome, PatchFrames)> {
        let gpu = context.gpu;
        let geometry = points(context, "points")?;
        let Bounds { min, max } = geometry.positions().bounds;
        if let (Some(low), Some(high)) = (params.low, params.high)
            && let Some(axis) = (0..3).find(|&axis| low[axis] > high[axis])
        {
            refuse!("low: its {} is {}, above that of high, {}", ["x", "y", "z"][axis], low[axis], high[axis]);
        }
        params.low = params.low.or(Some(min));
        params.high = params.high.or(Some(max));
        let patches = Patches::of(context, geometry).await?;
        let flags = patches
            .per_point(gpu, geometry, async |points| choose::inside(gpu, points, &params.slabs(), params.invert))
            .await?;
        let automatic = object(json!({ "low": min, "high": max }));
        Ok((Outcome { automatic, ..choose::keep(gpu, geometry, flags).await? }, patches.frames()))
    }

    fn verify(input: &VerifyInput, params: CropParams, frames: PatchFrames) -> Result<Verdict> {
        verify_slabs(input, frames, &params.slabs(), params.invert)
    }
}

/// Keeps the points near a plane.
pub struct Section;

impl Analysis for Section {
    type Params = SectionParams;
    type Evidence = PatchFrames;

    const INFO: Info = Info {
        name: "section",
        title: "Section",
        help: "A thin slice of the cloud. Drag it through, and turn it.",
        ..POINTS_INFO
    };

    const PRESENTER: Presenter =
        Presenter { guide: |settings| SectionParams::guide(settings).unwrap_or_default(), ..POINTS_PRESENTER };

    fn region(params: &SectionParams) -> Option<Vec<SlabBounds>> {
        Some(vec![params.slab()])
    }

    async fn run(context: &Context<'_>, _params: SectionParams) -> Result<(Outcome, PatchFrames)> {
        let gpu = context.gpu;
        let geometry = points(context, "points")?;
        let patches = Patches::of(context, geometry).await?;
        let automatic = SectionParams::automatic(patches.main(geometry).bulk_bounds());
        // The slab needs the automatic values too, so the parameters are parsed again with those values filled in.
        let params: SectionParams =
            filled_in(&automatic.clone().into_iter().chain(context.settings.clone()).collect())?;
        let flags = patches
            .per_point(gpu, geometry, async |points| choose::inside(gpu, points, &[params.slab()], false))
            .await?;
        Ok((Outcome { automatic, ..choose::keep(gpu, geometry, flags).await? }, patches.frames()))
    }

    fn verify(input: &VerifyInput, params: SectionParams, frames: PatchFrames) -> Result<Verdict> {
        verify_slabs(input, frames, &[params.slab()], false)
    }
}

/// Checks every point. A point on the wrong side of a face is excused if it lies within f32 rounding of that face.
fn verify_slabs(input: &VerifyInput, frames: PatchFrames, slabs: &[SlabBounds], invert: bool) -> Result<Verdict> {
    let sample = Sample::among_first(input, frames)?;
    let mut audit = SelectionAudit::default();
    for (&position, is_kept) in sample.among().iter().zip(sample.kept()?) {
        if !position.is_finite() {
            if is_kept {
                audit.add(true, false, false);
            }
            continue;
        }
        let rounding = sample.rounding_by_axis(position, 0.0);
        let mut is_inside = true;
        let mut may_be_inside = true;
        let mut may_be_outside = false;
        for (across, [low, high]) in slabs {
            let along = across.dot(position);
            let depth = (along - low).min(high - along);
            // A decimal that is typed for a face, and the same decimal in a file, may differ in their last bits.
            let on_face = 8.0 * f64::EPSILON * across.abs().dot(position.abs());
            let margin = across.abs().dot(rounding) + on_face;
            is_inside &= depth >= -on_face;
            may_be_inside &= depth >= -margin;
            may_be_outside |= depth <= margin;
        }
        audit.add(is_kept != invert, is_inside, may_be_inside && may_be_outside);
    }
    Ok(audit.verdict())
}
