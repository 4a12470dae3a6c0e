//! What Verify is given, and what it answers.

use glam::DVec3;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Fact;
use crate::data::settings::{Settings, filled_in};
use crate::data::{Dataset, TrueShape};
use crate::error::{Error, Result};
use crate::io::Stock;

pub struct Evidence {
    /// The analysis's first input, in the precision of its file.
    pub input: Stock,
    pub second: Option<Stock>,
    /// What the GPU measures each input's f32 coordinates from.
    pub centres: Vec<DVec3>,
    /// With their automatic values filled in.
    pub settings: Settings,
    /// Part of what the GPU computed.
    pub sample: Dataset,
    /// All of these are in true shape.
    pub shape: TrueShape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// Whether the GPU did what was asked, to within rounding. A coarse method can pass and still be far from exact.
    pub passed: bool,
    /// The main figure in a few words, for a legend.
    pub headline: String,
    pub facts: Vec<Fact>,
}

impl Verdict {
    /// Why it says nothing either way, if that is so.
    pub fn doubt(&self) -> Option<&'static str> {
        let is_empty = self.facts.iter().any(|fact| fact.key == "checked" && fact.value == 0);
        is_empty.then_some("Nothing could be checked: the result is empty, or ties decide every sampled point")
    }
}

impl Evidence {
    pub fn params<T: DeserializeOwned>(&self) -> Result<T> {
        filled_in(&self.settings)
    }

    /// One of the `$` facts among the settings.
    pub fn fact<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        serde_json::from_value(self.settings.get(key).cloned().unwrap_or_default()).map_err(Error::other)
    }
}
