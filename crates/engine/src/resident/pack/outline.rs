//! The description of a source that precedes its data: its kind, its sizes, and how it is presented.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::geometry::GeometryOutline;
use octant_data::{Bounds, Channel, Frame, Grid, Kind, TrueShape};

/// The metadata of a source, which is known before any portion of its data is fetched.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    pub presentation: Presentation,
    pub body: Body,
}

impl Outline {
    /// Widens the bounds of a level of detail to those that its file states, so that they hold the points that were not
    /// read. Bounds that are far larger are wrong, or are set by strays.
    pub fn widen_to(&mut self, stated: Bounds) {
        if let Body::Geometry(geometry) = &mut self.body
            && let Some(own) = &mut geometry.bounds
            && own.union(stated).size().max_element() <= 2.0 * own.size().max_element()
        {
            *own = own.union(stated);
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Body {
    Field { grid: Grid, channels: Vec<Channel> },
    Geometry(Box<GeometryOutline>),
}

/// How a dataset is presented to the user, whatever geometry it is drawn as.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Presentation {
    pub kind: Kind,
    /// Whether the dataset is meant to be seen from above, and not rotated.
    pub is_2d: bool,
    /// Whether the dataset is meant to be looked into from the front.
    pub is_room: bool,
    /// Whether the dataset was modelled with y up, rather than z.
    pub y_up: bool,
    /// The scale factor of each axis on the screen, if the axes have different units.
    pub stretch: Option<DVec3>,
    pub axis_names: Option<Vec<String>>,
    /// Why a table's plotted columns cannot be taken as a position in space, if they cannot.
    pub position_doubt: Option<String>,
    /// The dataset's coordinate frame, and the scale that brings the dataset into true shape.
    pub true_shape: TrueShape,
    /// Whether the dataset is a plot that a layer made. The view then takes its scales from the plot.
    pub is_plot: bool,
    /// Whether each coordinate is the decimal logarithm of what its scale shows.
    pub logarithmic: [bool; 3],
    /// Whether each vertex of a mesh holds its normal in `line`, as three signed bytes.
    pub is_smooth: bool,
    /// The automatic values of the display settings with these names.
    pub opacity: Option<f64>,
    pub width: Option<f64>,
}

impl Presentation {
    pub fn of(kind: Kind) -> Self {
        Self {
            kind,
            is_2d: false,
            is_room: false,
            y_up: false,
            stretch: None,
            axis_names: None,
            position_doubt: None,
            true_shape: TrueShape::default(),
            is_plot: false,
            logarithmic: [false; 3],
            is_smooth: false,
            opacity: None,
            width: None,
        }
    }

    pub fn up(&self) -> DVec3 {
        if self.y_up { DVec3::Y } else { DVec3::Z }
    }

    pub fn frame(&self) -> &Frame {
        &self.true_shape.frame
    }

    /// Whether the view shows the dataset undistorted. Only a table whose columns have different units is distorted.
    pub fn is_in_proportion(&self) -> bool {
        self.stretch.is_none() || self.true_shape.scale != DVec3::ONE
    }

    /// Sets the frame, so that the view shows the dataset in true shape. The stretch of x is kept, since a stored
    /// camera's distance is measured in stretched units.
    pub(super) fn set_frame(&mut self, frame: &Frame, bounds: Option<Bounds>) {
        self.true_shape = TrueShape::new(frame.clone(), self.kind, bounds);
        let scale = self.true_shape.scale;
        if scale != DVec3::ONE {
            self.stretch = Some(scale / scale.x * self.stretch.map_or(1.0, |stretch| stretch.x));
        }
    }

    pub(super) fn set_terrain_frame(&mut self, frame: &Frame, bounds: Bounds) {
        self.set_frame(frame, Some(bounds));
        let scale = self.true_shape.scale;
        let mut stretch = if frame.is_geographic() { scale } else { scale / scale.x };
        // Values that dwarf the ground's extent are not heights, or are in a unit that the file does not state.
        let size = bounds.size() * stretch;
        let ground = size.truncate().max_element();
        if size.z > ground && ground > 0.0 {
            stretch.z *= 0.2 * ground / size.z;
        }
        self.stretch = Some(stretch).filter(|stretch| *stretch != DVec3::ONE);
    }
}
