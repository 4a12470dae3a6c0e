//! What Verify is given, and what it answers.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Fact;
use crate::data::settings::Settings;
use crate::data::{Dataset, Field};
use crate::error::{Error, Result};

pub struct Evidence {
    /// The analysis's first input, as its file holds it.
    pub input: Rc<Dataset>,
    /// With their automatic values filled in.
    pub settings: Settings,
    /// Part of what the GPU computed.
    pub sample: Dataset,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// Whether the GPU did what was asked, to within rounding. A coarse method can pass and still be far from exact.
    pub passed: bool,
    /// The main figure in a few words, for a legend.
    pub headline: String,
    pub facts: Vec<Fact>,
}

impl Evidence {
    pub fn field(&self) -> Result<&Field> {
        match &*self.input {
            Dataset::Field(field) => Ok(field),
            _ => Err(Error::other("Verify was not given a field")),
        }
    }
}
