//! The long CPU work behind the engine: reading files, streaming them, and Verify.
//! The command does it in place; the page has a worker do it, so that the page never holds a whole field.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use futures::future::{LocalBoxFuture, lazy};
use serde::{Deserialize, Serialize};

use crate::analysis::{self, Evidence, Fact, Verdict};
use crate::data::settings::Settings;
use crate::data::{Channel, Dataset, Grid, short};
use crate::error::{Error, Result};
use crate::gpu::Job;
use crate::resident::texels;
use crate::scene::{Recipe, Store};

pub trait Backend {
    fn open(&self, recipe: Recipe, job: Job) -> LocalBoxFuture<'_, Result<Opened>>;

    /// Part of a field's channel, as `resident::texels` packs it.
    fn texels(
        self: Rc<Self>,
        recipe: Recipe,
        channel: usize,
        scale: f64,
        points: Range<usize>,
    ) -> LocalBoxFuture<'static, Result<Vec<u8>>>;

    fn verify(&self, question: Question) -> LocalBoxFuture<'_, Result<Verdict>>;

    /// Lets go of every other source. One that is needed again is read again.
    fn keep_only(&self, recipes: Vec<Recipe>);
}

#[derive(Serialize, Deserialize)]
pub struct Opened {
    pub contents: Contents,
    pub facts: Vec<Fact>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Contents {
    /// Its values follow on request.
    Field {
        grid: Grid,
        channels: Vec<Channel>,
    },
    Whole(Rc<Dataset>),
}

#[derive(Serialize, Deserialize)]
pub struct Question {
    pub analysis: String,
    pub input: Recipe,
    pub settings: Settings,
    pub sample: Dataset,
}

#[derive(Clone)]
struct Held {
    dataset: Rc<Dataset>,
    warnings: Vec<String>,
}

pub struct Workshop<S> {
    pub store: S,
    held: RefCell<HashMap<Recipe, Held>>,
}

impl<S: Store> Workshop<S> {
    pub fn new(store: S) -> Self {
        Self { store, held: RefCell::default() }
    }

    fn hold(&self, recipe: &Recipe) -> Result<Held> {
        if let Some(held) = self.held.borrow().get(recipe) {
            return Ok(held.clone());
        }
        let loaded = recipe.read(&self.store)?;
        let held = Held { dataset: Rc::new(loaded.dataset), warnings: loaded.warnings };
        self.held.borrow_mut().insert(recipe.clone(), held.clone());
        Ok(held)
    }

    pub fn dataset(&self, recipe: &Recipe) -> Result<Rc<Dataset>> {
        Ok(self.hold(recipe)?.dataset)
    }
}

impl<S: Store + 'static> Backend for Workshop<S> {
    fn open(&self, recipe: Recipe, _: Job) -> LocalBoxFuture<'_, Result<Opened>> {
        Box::pin(lazy(move |_| {
            let Held { dataset, warnings } = self.hold(&recipe)?;
            let contents = match &*dataset {
                Dataset::Field(field) => Contents::Field { grid: field.grid, channels: field.describe_channels() },
                _ => Contents::Whole(dataset.clone()),
            };
            Ok(Opened { contents, facts: facts(&dataset), warnings })
        }))
    }

    fn texels(
        self: Rc<Self>,
        recipe: Recipe,
        channel: usize,
        scale: f64,
        points: Range<usize>,
    ) -> LocalBoxFuture<'static, Result<Vec<u8>>> {
        Box::pin(lazy(move |_| match &*self.dataset(&recipe)? {
            Dataset::Field(field) if channel < field.channels().len() && points.end <= field.grid.point_count() => {
                Ok(texels(&field.channels()[channel], scale, points))
            }
            _ => Err(Error::input(format!("{} changed while it was open", recipe.origin.name()))),
        }))
    }

    fn verify(&self, question: Question) -> LocalBoxFuture<'_, Result<Verdict>> {
        let Question { analysis, input, settings, sample } = question;
        Box::pin(lazy(move |_| {
            (analysis::named(&analysis)?.verify)(&Evidence { input: self.dataset(&input)?, settings, sample })
        }))
    }

    fn keep_only(&self, recipes: Vec<Recipe>) {
        self.held.borrow_mut().retain(|recipe, _| recipes.contains(recipe));
    }
}

fn facts(dataset: &Dataset) -> Vec<Fact> {
    let count = |key, label, count: usize| Fact::count(key, label, count as u64);
    let triple = |key: &str, label: &str, numbers: [f64; 3], digits, joint| {
        let text = numbers.map(|number| short(number, digits)).join(joint);
        Fact { key: key.into(), label: label.into(), value: numbers.into(), text }
    };
    match dataset {
        Dataset::Field(field) => vec![
            Fact {
                value: field.grid.dims.to_array().into(),
                ..triple("dims", "Grid", field.grid.dims.as_dvec3().into(), 10, " × ")
            },
            triple("spacing", "Spacing", field.grid.spacing().into(), 4, ", "),
            triple("origin", "Origin", field.grid.origin.into(), 7, ", "),
        ],
        Dataset::Points(points) => vec![count("points", "Points", points.position.len())],
        Dataset::Table(table) => vec![count("points", "Rows", table.rows())],
        Dataset::Mesh(mesh) => {
            vec![
                count("points", "Vertices", mesh.points.position.len()),
                count("triangles", "Triangles", mesh.triangles.len()),
            ]
        }
        Dataset::Lines(lines) => {
            vec![
                count("lines", "Lines", lines.offsets.len().saturating_sub(1)),
                count("points", "Vertices", lines.points.position.len()),
            ]
        }
    }
}
