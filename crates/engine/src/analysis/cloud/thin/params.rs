//! The settings of Thin.

use crate::analysis::cloud::input::length_spec;
use octant_data::settings::{Slider, Spec, Type, choices, settings};

choices! { pub enum Method { Voxel = "voxel" "Voxel", Spacing = "spacing" "Minimum spacing" } }

settings! {
    pub struct Params {
        /// Keep the point nearest the centre of each voxel, or as many as fit with no two nearer than `spacing`.
        method: Method = Method::Voxel, Spec::new("Method", Method::CHOICE);
        /// The side of a voxel, or the minimum spacing. Voxel faces lie at multiples of it. Automatic: the spacing that `most` needs, else about twice the cloud's own spacing.
        spacing: Option<f64> = None, length_spec("Spacing");
        /// Choose the spacing so that at most this many points are kept, and usually over 90% of this number.
        most: Option<u32> = None, Spec::new("Max points", Type::Count).range(8.0, 1e9).slider(Slider::Logarithmic(1e3, 1e7));
    }
}

impl Params {
    pub fn warning(&self) -> Option<String> {
        (self.most.is_some() && self.spacing.is_some())
            .then(|| "`most` has no effect while `spacing` is set".to_owned())
    }
}
