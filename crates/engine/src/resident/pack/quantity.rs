//! The quantities that can colour a source's geometry, and how each vertex's value is read and packed.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::precision::{ExactValue, HeightDigits, Precision};
use octant_data::{Array, Channel, Material, Points, Values, power_of_two_near};
use octant_gpu::MISSING;

/// The name of the quantity that shows a mesh in the colours and textures of its materials.
pub const MATERIAL_COLOUR: &str = "material colour";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Meaning {
    Scalar,
    Vector,
    /// An 8-bit sRGB colour as one integer, with red in the lowest byte. f32 holds its 24 bits exactly.
    Colour,
    /// One of these names, stored as its index.
    Category(Vec<String>),
    /// An ASPRS class, stored as its number.
    Class,
    /// Integers from 0 up, either all named or all unnamed. The last name also covers all higher values.
    Steps(Vec<String>),
}

impl Meaning {
    pub fn of(channel: &Channel) -> Self {
        channel.steps.clone().map_or(if channel.is_vector { Meaning::Vector } else { Meaning::Scalar }, Meaning::Steps)
    }

    pub fn name_of_step(names: &[String], value: f64) -> String {
        names.get(value as usize).or(names.last()).cloned().unwrap_or(value.to_string())
    }

    /// Whether the quantity sorts items into a few groups, rather than naming each item.
    pub fn has_few_categories(&self) -> bool {
        matches!(self, Meaning::Category(names) if (2..=8).contains(&names.len()))
    }
}

/// Describes one quantity of a source. A number is stored as `(value - base) / scale`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Quantity {
    pub name: String,
    pub meaning: Meaning,
    pub base: f64,
    pub scale: f64,
    pub precision: Precision,
}

/// Whether a value belongs to a point, or to the triangle or line that it is part of.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueOwner {
    Point,
    Element,
}

enum ReadRule {
    Height,
    Component { array: usize, component: usize },
    LongIntegerText { array: usize },
    Vector { array: usize },
    Colour { arrays: [usize; 3] },
    Material { array: usize, colours: Vec<f32> },
    Category { array: usize, numbers: BTreeMap<String, usize> },
}

pub struct QuantityReader {
    pub name: String,
    pub owner: ValueOwner,
    rule: ReadRule,
    pub stats: ValueStats,
}

/// What is known of a quantity's values, or of those in some rows.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ValueStats {
    /// The range of the finite numbers, lengths or colour channels.
    range: [f64; 2],
    /// Whether all values are integers.
    is_whole: bool,
    /// Whether the array has the type f32.
    is_single: bool,
    height_digits: HeightDigits,
}

impl ValueStats {
    const NONE: Self = Self {
        range: [f64::INFINITY, f64::NEG_INFINITY],
        is_whole: true,
        is_single: false,
        height_digits: HeightDigits::NEW,
    };

    fn add(&mut self, value: f64) {
        if value.is_finite() {
            // Comparisons are several times faster in WebAssembly than `min` and `max`, which must handle NaN.
            if value < self.range[0] {
                self.range[0] = value;
            }
            if value > self.range[1] {
                self.range[1] = value;
            }
            self.is_whole = self.is_whole && value.trunc() == value;
        }
    }

    /// Adds all the values of an array. A scan's small integers take a loop of their own type, since they are most of
    /// its values.
    fn add_all(&mut self, values: &Values) {
        let extremes = match values {
            Values::U8(all) => integer_extremes(all),
            Values::I8(all) => integer_extremes(all),
            Values::U16(all) => integer_extremes(all),
            _ => return (0..values.len()).for_each(|index| self.add(values.number(index))),
        };
        extremes.into_iter().flatten().for_each(|extreme| self.add(extreme));
    }

    pub fn merge(&mut self, other: &Self) {
        self.range = [self.range[0].min(other.range[0]), self.range[1].max(other.range[1])];
        self.is_whole &= other.is_whole;
        self.is_single |= other.is_single;
        self.height_digits.merge(other.height_digits);
    }
}

fn integer_extremes<T: Copy + Into<i32>>(values: &[T]) -> Option<[f64; 2]> {
    let mut min = i32::MAX;
    let mut max = i32::MIN;
    for &value in values {
        min = min.min(value.into());
        max = max.max(value.into());
    }
    (min <= max).then(|| [min.into(), max.into()])
}

impl QuantityReader {
    fn new(name: impl Into<String>, owner: ValueOwner, rule: ReadRule) -> Self {
        Self { name: name.into(), owner, rule, stats: ValueStats::NONE }
    }

    pub fn height() -> Self {
        Self::new("z", ValueOwner::Point, ReadRule::Height)
    }

    pub fn is_height(&self) -> bool {
        matches!(self.rule, ReadRule::Height)
    }

    /// Readers for all the arrays. Colours come first, if there are any.
    pub fn all(arrays: &[Array], owner: ValueOwner, materials: &[Material]) -> Vec<Self> {
        let find = |name: &str| {
            arrays.iter().position(|array| {
                array.name.eq_ignore_ascii_case(name) && array.components == 1 && !array.values.is_text()
            })
        };
        let mut readers = Vec::new();
        if let [Some(red), Some(green), Some(blue)] = ["red", "green", "blue"].map(find) {
            readers.push(Self::new("colour", owner, ReadRule::Colour { arrays: [red, green, blue] }));
        }
        if let Some(array) = find("material").filter(|_| !materials.is_empty()) {
            let colour = |material: &Material| {
                packed((material.albedo + material.emission).map(|linear| linear.max(0.0).powf(1.0 / 2.2)))
            };
            readers.push(Self::new(
                MATERIAL_COLOUR,
                owner,
                ReadRule::Material { array, colours: materials.iter().map(colour).collect() },
            ));
        }
        for (array, Array { name, components, values }) in arrays.iter().enumerate() {
            match (values, components) {
                (_, 1) if values.is_long_integer_text() => {
                    readers.push(Self::new(name, owner, ReadRule::LongIntegerText { array }));
                }
                (Values::Text(words), _) => {
                    let numbers = words.iter().collect::<BTreeSet<_>>().into_iter().cloned().zip(0..).collect();
                    readers.push(Self::new(name, owner, ReadRule::Category { array, numbers }));
                }
                (_, 1) => readers.push(Self::new(name, owner, ReadRule::Component { array, component: 0 })),
                (_, 2 | 3) => readers.push(Self::new(name, owner, ReadRule::Vector { array })),
                _ => readers.extend((0..*components).map(|component| {
                    Self::new(format!("{name} {component}"), owner, ReadRule::Component { array, component })
                })),
            }
        }
        readers
    }

    fn numbers(&self, points: &Points, arrays: &[Array], item: usize) -> DVec3 {
        match self.rule {
            ReadRule::Height => DVec3::X * points.position[item].z,
            ReadRule::Component { array, component } => DVec3::new(arrays[array].get(item, component), 0.0, 0.0),
            ReadRule::LongIntegerText { array } => {
                DVec3::new(ExactValue::at(&arrays[array].values, item).nearest, 0.0, 0.0)
            }
            ReadRule::Material { array, .. } => DVec3::X * arrays[array].get(item, 0),
            ReadRule::Vector { array } => DVec3::from(
                [0, 1, 2].map(|axis| if axis < arrays[array].components { arrays[array].get(item, axis) } else { 0.0 }),
            ),
            ReadRule::Colour { arrays: channels } => DVec3::from(channels.map(|array| arrays[array].get(item, 0))),
            ReadRule::Category { .. } => DVec3::ZERO,
        }
    }

    /// The statistics of the first `count` items.
    pub fn survey(&self, points: &Points, arrays: &[Array], count: usize) -> ValueStats {
        let mut stats = ValueStats::NONE;
        if let ReadRule::Component { array, .. } = self.rule {
            stats.is_single = matches!(arrays[array].values, Values::F32(_));
        }
        let is_whole_array = |array: usize| arrays[array].components == 1 && arrays[array].len() == count;
        match self.rule {
            ReadRule::Height => {
                for height in points.position[..count].iter().map(|at| at.z).filter(|height| height.is_finite()) {
                    stats.add(height);
                    stats.height_digits.add(height);
                }
            }
            ReadRule::Component { array, .. } if is_whole_array(array) => stats.add_all(&arrays[array].values),
            // Of a colour, only the largest channel matters.
            ReadRule::Colour { arrays: channels } if channels.into_iter().all(is_whole_array) => {
                channels.into_iter().for_each(|array| stats.add_all(&arrays[array].values));
            }
            _ => {
                for numbers in (0..count).map(|item| self.numbers(points, arrays, item)) {
                    stats.add(match self.rule {
                        ReadRule::Vector { .. } => numbers.length(),
                        ReadRule::Colour { .. } => numbers.max_element(),
                        _ => numbers.x,
                    });
                }
            }
        }
        stats
    }

    /// Whether the quantity is a colour that shows something. A scan with no colours often stores black.
    pub fn has_colours(&self) -> bool {
        matches!(self.rule, ReadRule::Material { .. })
            || (matches!(self.rule, ReadRule::Colour { .. }) && self.stats.range[1] > 0.0)
    }

    pub fn quantity(&self) -> Quantity {
        let [low, high] = if self.stats.range[0] <= self.stats.range[1] { self.stats.range } else { [0.0; 2] };
        let size = low.abs().max(high.abs());
        let holds_classes =
            self.name.eq_ignore_ascii_case("classification") && self.stats.is_whole && low >= 0.0 && high <= 255.0;
        let (meaning, base, scale) = match &self.rule {
            ReadRule::Colour { .. } | ReadRule::Material { .. } => (Meaning::Colour, 0.0, 1.0),
            ReadRule::Category { numbers, .. } => (Meaning::Category(numbers.keys().cloned().collect()), 0.0, 1.0),
            ReadRule::Vector { .. } => (Meaning::Vector, 0.0, power_of_two_near(size)),
            ReadRule::Component { .. } if holds_classes => (Meaning::Class, 0.0, 1.0),
            // Some values, such as times of day, differ only in digits that f32 would lose.
            _ if high - low < 1e-3 * size => (Meaning::Scalar, low, power_of_two_near(high - low)),
            // If the scale came from a no-data value such as -3.4e38, the other heights would underflow.
            ReadRule::Height if size > 1e30 => (Meaning::Scalar, 0.0, power_of_two_near(size * 1e-15)),
            _ => (Meaning::Scalar, 0.0, power_of_two_near(size)),
        };
        let stored_size = (low - base).abs().max((high - base).abs());
        let precision = match self.rule {
            ReadRule::Height => self.stats.height_digits.precision(stored_size),
            // A 64-bit integer above 2^53 has already been rounded by its conversion to f64.
            ReadRule::Component { .. } => {
                Precision::of((self.stats.is_whole && size < 1e15).then_some(1.0), self.stats.is_single, stored_size)
            }
            ReadRule::LongIntegerText { .. } | ReadRule::Vector { .. } => Precision::Double,
            ReadRule::Colour { .. } | ReadRule::Material { .. } | ReadRule::Category { .. } => Precision::Steps(1.0),
        };
        Quantity { name: self.name.clone(), meaning, base, scale, precision }
    }

    /// One item's number, or its vector's length, as the source has it.
    pub fn exact(&self, points: &Points, arrays: &[Array], item: usize) -> ExactValue {
        match self.rule {
            ReadRule::Component { array, component } => {
                ExactValue::at(&arrays[array].values, item * arrays[array].components + component)
            }
            ReadRule::LongIntegerText { array } => ExactValue::at(&arrays[array].values, item),
            ReadRule::Vector { .. } => self.numbers(points, arrays, item).length().into(),
            _ => self.numbers(points, arrays, item).x.into(),
        }
    }

    /// Appends one item's floats. `quantity` must come from this reader.
    pub fn pack(&self, quantity: &Quantity, points: &Points, arrays: &[Array], item: usize, out: &mut Vec<f32>) {
        let numbers = self.numbers(points, arrays, item);
        let or_missing = |value: f64| if value.is_finite() { value as f32 } else { MISSING };
        match &self.rule {
            ReadRule::Vector { .. } => {
                let vector = numbers / quantity.scale;
                out.extend(if vector.is_finite() {
                    vector.extend(vector.length()).as_vec4().to_array()
                } else {
                    [MISSING; 4]
                });
            }
            // The values reveal their bit depth better than their type does: LAS often keeps 8 bits in a field of 16.
            ReadRule::Colour { .. } => out.push(packed(
                numbers / [1.0, 255.0].into_iter().find(|full| self.stats.range[1] <= *full).unwrap_or(65_535.0),
            )),
            ReadRule::Material { colours, .. } => out.push(colours.get(numbers.x as usize).copied().unwrap_or(MISSING)),
            ReadRule::Category { array, numbers } => {
                let Array { values: Values::Text(words), components, .. } = &arrays[*array] else {
                    return out.push(MISSING);
                };
                out.push(numbers.get(&words[item * components]).map_or(MISSING, |number| *number as f32));
            }
            ReadRule::Height | ReadRule::Component { .. } | ReadRule::LongIntegerText { .. } => {
                out.push(or_missing((numbers.x - quantity.base) / quantity.scale))
            }
        }
    }
}

fn packed(colour: DVec3) -> f32 {
    let [red, green, blue] = (255.0 * colour + 0.5).as_u8vec3().to_array();
    u32::from_le_bytes([red, green, blue, 0]) as f32
}
