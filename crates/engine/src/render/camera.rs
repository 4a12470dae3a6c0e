//! An orbit camera about a target, with z or y up. All its arithmetic is in f64, and shaders get only offsets from the
//! eye.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, Mat4, Vec2};
use serde::{Deserialize, Serialize};

use octant_data::Bounds;
use octant_data::settings::{Spec, Type, settings};
use octant_gpu::shader_struct;

/// Half the angle of view across the shorter side, in degrees.
const HALF_ANGLE: f64 = 15.0;
/// The fraction of the view that fitted data fills.
const FILL: f64 = 0.84;
/// The margin for a plot's scales, in pixels beside and below the plot.
const PLOT_MARGIN: DVec2 = DVec2::new(100.0, 64.0);
/// The distance to the near plane, as a fraction of the distance to the target.
const NEAR: f64 = 1e-3;

settings! {
    pub struct Camera {
        /// The point that the camera orbits. Automatic: the middle of the data.
        target: Option<DVec3> = None, Spec::new("Target", Type::Point);
        /// From the target. Automatic: so that all the data is in view.
        distance: Option<f64> = None, Spec::new("Distance", Type::Number).positive();
        /// About the upright axis. At 0 the camera looks along +y (-z if y is up), and at 90 along -x. Automatic: face on to flat data.
        azimuth: Option<f64> = None, Spec::new("Azimuth", Type::Number).unit("degrees");
        /// Above the horizon.
        elevation: Option<f64> = None, Spec::new("Elevation", Type::Number).unit("degrees").range(-90.0, 90.0);
        /// Whether y is up, rather than z. Automatic: for OBJ, glTF, and models that are centred on z = 0.
        y_up: Option<bool> = None, Spec::new("Y up", Type::Flag);
        /// Draw with no perspective.
        orthographic: bool = false, Spec::new("Orthographic", Type::Flag);
    }
}

shader_struct! {
    pub struct View { to_eye: Mat4, from_eye: Mat4, to_clip: Mat4, turn: Mat4, half_size: Vec2, pixel: f32, orthographic: u32, z_range: Vec2, _pad: Vec2 }
}

/// The area to draw in, in device pixels from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    pub size: DVec2,
    /// The corners of the area that no panel covers. The data is framed in this area.
    pub clear: [DVec2; 2],
    /// The number of device pixels in one nominal pixel of line width or font size.
    pub scale: f64,
}

impl Viewport {
    /// The viewport of a whole image. Line widths and font sizes grow with the image.
    pub fn image(size: DVec2) -> Self {
        Self { size, clear: [DVec2::ZERO, size], scale: (size.min_element() / 800.0).max(0.75) }
    }
}

/// A camera with all its automatic values resolved, together with its viewport.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewpoint {
    pub target: DVec3,
    pub distance: f64,
    pub azimuth: f64,
    pub elevation: f64,
    pub y_up: bool,
    pub orthographic: bool,
    pub viewport: Viewport,
    pub bounds: Bounds,
    /// The scale factor of each axis. Distances and sizes here are measured after scaling, and points before scaling.
    pub stretch: DVec3,
    /// Whether the camera looks straight down on a plan or a plot.
    pub is_2d: bool,
}

/// The properties of the visible data that decide the automatic camera.
#[derive(Clone, Copy, Default)]
pub struct SceneExtent {
    pub bounds: Option<Bounds>,
    pub stretch: Option<DVec3>,
    pub y_up: bool,
    pub is_2d: bool,
    pub is_room: bool,
}

impl Viewpoint {
    pub fn new(camera: &Camera, extent: SceneExtent, viewport: Viewport) -> Self {
        let stretch = extent.stretch.unwrap_or(DVec3::ONE);
        let bounds = extent.bounds.unwrap_or(Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE });
        let y_up = camera.y_up.unwrap_or(extent.y_up);
        let size = bounds.size() * stretch;
        let size = if y_up { DVec3::new(size.x, size.z, size.y) } else { size };
        let is_flat =
            extent.is_2d || size.min_element() < 0.05 * (size.element_sum() - size.min_element() - size.max_element());
        let (azimuth, elevation) = if is_flat {
            [(90.0, 0.0), (0.0, 0.0), (0.0, 90.0)][if extent.is_2d { 2 } else { size.min_position() }]
        } else if extent.is_room {
            (0.0, 3.0)
        } else {
            (32.0, 24.0)
        };
        let mut viewpoint = Self {
            target: camera.target.unwrap_or(bounds.centre()),
            distance: 1.0,
            azimuth: camera.azimuth.unwrap_or(azimuth),
            elevation: camera.elevation.unwrap_or(elevation),
            y_up,
            orthographic: camera.orthographic,
            viewport,
            bounds,
            stretch,
            is_2d: extent.is_2d
                && !y_up
                && camera.elevation.unwrap_or(elevation) == 90.0
                && camera.azimuth.unwrap_or(azimuth) == 0.0,
        };
        viewpoint.distance = camera.distance.unwrap_or_else(|| viewpoint.fitting_distance());
        viewpoint
    }

    fn fitting_distance(&self) -> f64 {
        let margin = if self.is_2d { PLOT_MARGIN * self.viewport.scale } else { DVec2::ZERO };
        let room = (FILL * self.clear_size() / 2.0).min(self.clear_size() / 2.0 - margin).max(self.clear_size() / 4.0);
        let needed = |corner: DVec3| {
            let seen = self.to_seen() * (corner - self.target);
            (self.focal_length() * seen.truncate().abs() / room).max_element()
                + if self.orthographic { 0.0 } else { seen.z }
        };
        let distance = self.bounds.corners().map(needed).into_iter().fold(0.0, f64::max);
        if distance > 0.0 { distance } else { self.target.length().max(1.0) }
    }

    pub fn camera(&self) -> Camera {
        Camera {
            target: Some(self.target),
            distance: Some(self.distance),
            azimuth: Some(self.azimuth),
            elevation: Some(self.elevation),
            y_up: Some(self.y_up),
            orthographic: self.orthographic,
        }
    }

    /// The camera's basis, whose columns point right, up and at the viewer.
    pub fn basis(&self) -> DMat3 {
        let upright = if self.y_up { DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y) } else { DMat3::IDENTITY };
        upright
            * DMat3::from_rotation_z(self.azimuth.to_radians())
            * DMat3::from_rotation_x((90.0 - self.elevation).to_radians())
    }

    /// The matrix from an offset in the user's coordinates to an offset to the right, up and towards the viewer.
    fn to_seen(self) -> DMat3 {
        self.basis().transpose() * DMat3::from_diagonal(self.stretch)
    }

    /// The length of the diagonal of the data's box.
    fn diagonal(&self) -> f64 {
        (self.bounds.size() * self.stretch).length()
    }

    fn clear_size(&self) -> DVec2 {
        (self.viewport.clear[1] - self.viewport.clear[0]).max(DVec2::ONE)
    }

    fn centre(&self) -> DVec2 {
        self.viewport.clear[0].midpoint(self.viewport.clear[1])
    }

    /// The focal length in pixels.
    fn focal_length(&self) -> f64 {
        self.clear_size().min_element() / 2.0 / HALF_ANGLE.to_radians().tan()
    }

    /// How far in front of the camera a point is, as a multiple of the distance to the target.
    pub fn depth(&self, point: DVec3) -> f64 {
        1.0 - (self.to_seen() * (point - self.target)).z / self.distance
    }

    /// The size of a pixel at a depth, in the user's units.
    pub fn pixel_size(&self, depth: f64) -> f64 {
        self.distance / self.focal_length() * if self.orthographic { 1.0 } else { depth }
    }

    /// The size of a nominal pixel at the nearest part of a box, along x. `None` if the box is surely out of view.
    pub fn finest_pixel_size(&self, bounds: Bounds) -> Option<f64> {
        let mut inside = DVec4::NEG_INFINITY;
        let depths = bounds.corners().map(|corner| {
            let seen = self.to_seen() * (corner - self.target);
            let depth = self.depth(corner);
            // These are the distances from the four sides of the view, in a form that also holds behind the camera.
            let low = DVec2::new(seen.x, -seen.y) + self.centre() * self.pixel_size(depth);
            let high = self.viewport.size * self.pixel_size(depth) - low;
            inside = inside.max(DVec4::new(low.x, low.y, high.x, high.y));
            depth
        });
        let is_in_front = self.orthographic || depths.iter().any(|&depth| depth > NEAR);
        let nearest = depths.into_iter().fold(f64::INFINITY, f64::min).max(NEAR);
        (is_in_front && inside.min_element() >= 0.0)
            .then(|| self.pixel_size(nearest) * self.viewport.scale / self.stretch.x)
    }

    /// The pixel at which a point is seen, unless it is behind the camera.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let seen = self.to_seen() * (point - self.target);
        let depth = self.depth(point);
        (self.orthographic || depth > NEAR)
            .then(|| self.centre() + DVec2::new(seen.x, -seen.y) / self.pixel_size(depth))
    }

    pub fn unproject(&self, pixel: DVec2, depth: f64) -> DVec3 {
        let offset = (pixel - self.centre()) * self.pixel_size(depth);
        self.target + self.basis() * DVec3::new(offset.x, -offset.y, (1.0 - depth) * self.distance) / self.stretch
    }

    pub fn orbited(self, degrees: DVec2) -> Self {
        let azimuth = (self.azimuth - degrees.x + 180.0).rem_euclid(360.0) - 180.0;
        Self { azimuth, elevation: (self.elevation + degrees.y).clamp(-90.0, 90.0), ..self }
    }

    /// Moves the camera so that the data follows a drag of this many pixels.
    pub fn panned(self, pixels: DVec2) -> Self {
        Self { target: self.unproject(self.centre() - pixels, 1.0), ..self }
    }

    /// Moves nearer by `factor`, and keeps the point under `pixel` in place.
    pub fn zoomed(self, factor: f64, pixel: Option<DVec2>) -> Self {
        let size = self.diagonal();
        let distance =
            if size > 0.0 { (self.distance / factor).clamp(1e-5 * size, 1e3 * size) } else { self.distance / factor };
        let fixed = self.unproject(pixel.unwrap_or(self.centre()), 1.0);
        Self { target: fixed.lerp(self.target, distance / self.distance), distance, ..self }
    }

    /// The uniforms for drawing vertices under `placement` into the tile of `size` at `corner` of the viewport.
    pub fn view(&self, placement: DAffine3, corner: DVec2, size: DVec2) -> View {
        let turn = self.to_seen();
        let translation = turn * (placement.translation - self.target) / self.distance - DVec3::Z;
        let to_eye = DAffine3::from_mat3_translation(turn * placement.matrix3 / self.distance, translation);
        let zoom = 2.0 * self.focal_length() / size;
        let shift = (2.0 * (self.centre() - corner) / size - 1.0) * DVec2::new(1.0, -1.0);
        let [z, w] = if self.orthographic {
            let reach =
                (self.diagonal() + (turn * (self.bounds.centre() - self.target)).length()) / self.distance + 1.0;
            [DVec4::Z * 0.5 / reach, DVec4::new(shift.x, shift.y, 0.5 + 0.5 / reach, 1.0)]
        } else {
            [DVec4::new(-shift.x, -shift.y, 0.0, -1.0), DVec4::Z * NEAR]
        };
        let depths = self.bounds.corners().map(|corner| -self.depth(corner) as f32);
        View {
            z_range: Vec2::new(
                depths.into_iter().fold(f32::MIN, f32::max),
                depths.into_iter().fold(f32::MAX, f32::min),
            ),
            _pad: Vec2::ZERO,
            to_eye: DMat4::from(to_eye).as_mat4(),
            from_eye: DMat4::from(to_eye.inverse()).as_mat4(),
            to_clip: DMat4::from_cols(DVec4::X * zoom.x, DVec4::Y * zoom.y, z, w).as_mat4(),
            turn: DMat4::from_mat3(turn).as_mat4(),
            half_size: (size / 2.0).as_vec2(),
            pixel: self.focal_length().recip() as f32,
            orthographic: self.orthographic.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn viewpoints() -> impl Iterator<Item = Viewpoint> {
        let viewport = Viewport {
            size: DVec2::new(900.0, 500.0),
            clear: [DVec2::new(200.0, 50.0), DVec2::new(850.0, 500.0)],
            scale: 1.0,
        };
        let boxes = [(DVec3::new(5e5, 5e6, 300.0), 10.0), (DVec3::ZERO, 1e-9), (DVec3::ZERO, 3e16)];
        boxes.into_iter().flat_map(move |(min, size)| {
            let bounds = Bounds { min, max: min + size * DVec3::new(3.0, 2.0, 1.0) };
            [false, true].map(|orthographic| {
                Viewpoint::new(
                    &Camera { orthographic, ..Camera::default() },
                    SceneExtent { bounds: Some(bounds), ..SceneExtent::default() },
                    viewport,
                )
            })
        })
    }

    #[test]
    fn data_of_any_size_is_framed_between_the_panels() {
        for viewpoint in viewpoints() {
            let pixels = viewpoint.bounds.corners().map(|corner| viewpoint.project(corner).unwrap());
            let [low, high] = viewpoint.viewport.clear;
            assert!(pixels.iter().all(|pixel| pixel.cmpgt(low).all() && pixel.cmplt(high).all()));
            assert!(pixels.iter().any(|pixel| pixel.distance(low.midpoint(high)) > 180.0));
        }
    }

    #[test]
    fn shaders_and_the_host_agree_on_where_a_point_is() {
        for viewpoint in viewpoints() {
            let point = viewpoint.bounds.max;
            let corner = DVec2::new(300.0, 100.0);
            let size = DVec2::new(256.0, 128.0);
            let view = viewpoint.view(DAffine3::from_translation(point), corner, size);
            let clip = (view.to_clip * view.to_eye).project_point3(glam::Vec3::ZERO).as_dvec3();
            let pixel = corner + DVec2::new(clip.x + 1.0, 1.0 - clip.y) * size / 2.0;
            assert!(pixel.distance(viewpoint.project(point).unwrap()) < 0.01 && (0.0..1.0).contains(&clip.z));
            assert!(
                viewpoint.unproject(pixel, viewpoint.depth(point)).distance(point) < 0.01 * viewpoint.pixel_size(1.0)
            );
        }
    }

    #[test]
    fn zooming_keeps_the_point_under_the_pointer() {
        for viewpoint in viewpoints() {
            let pixel = DVec2::new(300.0, 400.0);
            let seen = viewpoint.zoomed(3.0, Some(pixel)).project(viewpoint.unproject(pixel, 1.0)).unwrap();
            assert!(seen.distance(pixel) < 1e-3);
        }
    }
}
