//! The records and the columns that all the tiles of a scan share.
//!
//! If the tiles agree in their fields, scale and offset, these are the first tile's own. Otherwise each record is padded
//! to one length and ends with the number of its tile, and the columns are the union of the tiles' columns.

use std::collections::HashSet;
use std::mem::discriminant;
use std::sync::Arc;

use super::las_file::LasFile;
use super::layout::{FIRST_MODERN_FORMAT, end_of, standard_fields};
use crate::scan::records::{number_at, reserve_items};
use crate::text::{quoted, unique_name};
use crate::values::{append, reserve, tabulate};
use octant_data::error::{Result, refuse};
use octant_data::{Array, LasMetadata, Lattice, Points, Values, with_numbers};

pub const TILE_NUMBER_BYTES: usize = size_of::<u32>();
/// The fields that tell which optional groups of fields a point format has.
const OPTIONAL_FIELDS: [&str; 4] = ["gps_time", "red", "nir", "wavepacket_index"];
const STANDARD_TIME_BIT: u8 = 0x01;

pub struct CommonLayout {
    pub record_length: usize,
    pub lattice: Lattice,
    pub metadata: Arc<LasMetadata>,
    /// Set if the tiles differ.
    union: Option<ColumnUnion>,
}

struct ColumnUnion {
    /// The columns, with no rows.
    columns: Vec<Array>,
    /// For each tile, the index in `columns` of each of the tile's own columns.
    places: Vec<Vec<usize>>,
}

impl CommonLayout {
    /// There must be at least one tile.
    pub fn of(tiles: &[LasFile], warnings: &mut Vec<String>) -> Result<Self> {
        let first = &tiles[0].header;
        let kind_of_time = |tile: &LasFile| tile.header.metadata.header[6] & STANDARD_TIME_BIT;
        let timed = tiles.iter().filter(|tile| has_field(tile.header.format, "gps_time"));
        if timed.clone().map(kind_of_time).min() != timed.map(kind_of_time).max() {
            warnings.push("gps_time is the time of week in some tiles, and adjusted standard time in others".into());
        }
        let is_like_first = |LasFile { header, .. }: &LasFile| {
            (header.format, header.record_length, header.lattice) == (first.format, first.record_length, first.lattice)
                && header.metadata.extra_descriptors == first.metadata.extra_descriptors
        };
        if tiles.iter().all(is_like_first) {
            let metadata = first.metadata.clone();
            return Ok(Self { record_length: first.record_length, lattice: first.lattice, metadata, union: None });
        }
        let longest = tiles.iter().map(|tile| tile.header.record_length).max().unwrap_or(0);
        let finest =
            tiles.iter().fold(first.lattice.scale, |scale, tile| scale.abs().min(tile.header.lattice.scale.abs()));
        Ok(Self {
            record_length: longest + TILE_NUMBER_BYTES,
            lattice: Lattice { scale: finest, offset: first.lattice.offset },
            metadata: Arc::new(covering_metadata(tiles)),
            union: Some(ColumnUnion::of(tiles, warnings)?),
        })
    }

    /// Whether each record ends with the number of its tile.
    pub fn numbers_tiles(&self) -> bool {
        self.union.is_some()
    }

    pub fn empty_columns(&self, tiles: &[LasFile]) -> Points {
        match &self.union {
            Some(union) => Points { attributes: union.columns.clone(), ..Points::default() },
            None => tiles[0].empty_columns(),
        }
    }

    pub fn add_rows(&self, tiles: &[LasFile], mut records: &[u8], points: &mut Points) -> Result<()> {
        let length = self.record_length;
        let Some(union) = &self.union else {
            tiles[0].add_rows(records, length, points);
            return Ok(());
        };
        let tile_of = |record: &[u8]| number_at::<u32>(record, length - TILE_NUMBER_BYTES) as usize;
        while records.len() >= length {
            let number = tile_of(records);
            let Some(tile) = tiles.get(number) else { refuse!("the file changed while it was open") };
            let count = records.chunks_exact(length).take_while(|record| tile_of(record) == number).count();
            let (run, rest) = records.split_at(count * length);
            let mut own = tile.empty_columns();
            make_room(&mut own, count)?;
            tile.add_rows(run, length, &mut own);
            tile.finish_columns(&mut own)?;
            append_rows(points, own, &union.places[number])?;
            records = rest;
        }
        Ok(())
    }

    /// Completes the columns, once all the rows are added.
    pub fn finish_columns(&self, tiles: &[LasFile], points: &mut Points) -> Result<()> {
        if self.union.is_some() { Ok(()) } else { tiles[0].finish_columns(points) }
    }
}

impl ColumnUnion {
    /// A column becomes f64 if its type differs between tiles, or if it is an extra field that some tiles lack. Fields
    /// of one name that f64 cannot unite stay apart.
    fn of(tiles: &[LasFile], warnings: &mut Vec<String>) -> Result<Self> {
        let mut columns: Vec<Array> = Vec::new();
        let mut is_standard = Vec::new();
        let mut places = Vec::new();
        for tile in tiles {
            let mut own = tile.empty_columns();
            tile.finish_columns(&mut own)?;
            let mut own_places = Vec::new();
            for (index, array) in own.attributes.into_iter().enumerate() {
                let place = columns.iter().position(|column| can_unite(column, &array)).unwrap_or(columns.len());
                match columns.get_mut(place) {
                    Some(column) if discriminant(&column.values) == discriminant(&array.values) => {}
                    Some(column) => column.values = Values::F64(Vec::new()),
                    None => {
                        columns.push(array);
                        is_standard.push(index < tile.layout.standard.len());
                    }
                }
                own_places.push(place);
            }
            places.push(own_places);
        }
        let mut taken = HashSet::new();
        let mut partial = Vec::new();
        for (place, column) in columns.iter_mut().enumerate() {
            column.name = unique_name(&column.name, |name| taken.insert(name.to_owned()));
            if places.iter().any(|own| !own.contains(&place)) {
                partial.push(quoted(&column.name));
                if !is_standard[place] && !is_long_integer(&column.values) {
                    column.values = Values::F64(Vec::new());
                }
            }
        }
        if !partial.is_empty() {
            warnings
                .push(format!("some tiles lack {}, which there is 0, or NaN in an extra field", partial.join(", ")));
        }
        Ok(Self { columns, places })
    }
}

fn is_long_integer(values: &Values) -> bool {
    matches!(values, Values::U64(_) | Values::I64(_))
}

fn can_unite(one: &Array, other: &Array) -> bool {
    let fit_f64 = !is_long_integer(&one.values) && !is_long_integer(&other.values);
    let is_same_field = one.name == other.name && one.components == other.components;
    is_same_field && (fit_f64 || discriminant(&one.values) == discriminant(&other.values))
}

fn append_rows(points: &mut Points, own: Points, places: &[usize]) -> Result<()> {
    points.position.extend(own.position);
    for (Array { values, .. }, &place) in own.attributes.into_iter().zip(places) {
        let column = &mut points.attributes[place].values;
        if discriminant(&*column) == discriminant(&values) {
            append(column, values)?;
        } else {
            append(column, Values::F64(tabulate(values.len(), |index| values.number(index))?))?;
        }
    }
    for column in &mut points.attributes {
        let length = points.position.len() * column.components;
        match &mut column.values {
            Values::F64(numbers) if column.name != "gps_time" => numbers.resize(length, f64::NAN),
            values => with_numbers!(values, numbers => numbers.resize(length, Default::default()), _ => {}),
        }
    }
    Ok(())
}

pub fn make_room(points: &mut Points, more: usize) -> Result<()> {
    reserve(&mut points.position, more as u64)?;
    points.attributes.iter_mut().try_for_each(|array| reserve_items(array, more as u64))
}

fn has_field(format: u8, name: &str) -> bool {
    standard_fields(format).iter().any(|field| field.name == name)
}

/// The metadata with which the tiles are saved as one file: that of the richest tile, with the smallest point format
/// that has the fields of every tile.
fn covering_metadata(tiles: &[LasFile]) -> LasMetadata {
    let richness = |LasFile { header, .. }: &&LasFile| {
        let is_timed = has_field(header.format, "gps_time");
        (header.format >= FIRST_MODERN_FORMAT, is_timed, header.record_length)
    };
    let richest = &tiles.iter().rev().max_by_key(richness).unwrap_or(&tiles[0]).header;
    let formats: HashSet<u8> = tiles.iter().map(|tile| tile.header.format).collect();
    let covers = |format: &u8| {
        let is_needed = |name: &&str| formats.iter().any(|&own| has_field(own, name));
        OPTIONAL_FIELDS.into_iter().filter(is_needed).all(|name| has_field(*format, name))
    };
    let smallest = if richest.format >= FIRST_MODERN_FORMAT { FIRST_MODERN_FORMAT } else { 0 };
    let format = (smallest..=10).find(covers).unwrap_or(richest.format);
    let extra_bytes = richest.record_length - end_of(&standard_fields(richest.format));
    let length = u16::try_from(end_of(&standard_fields(format)) + extra_bytes).unwrap_or(u16::MAX);
    let mut metadata = LasMetadata::clone(&richest.metadata);
    metadata.header[25] = tiles.iter().map(|tile| tile.header.metadata.header[25]).max().unwrap_or(0);
    metadata.header[104] = format;
    metadata.header[105..107].copy_from_slice(&length.to_le_bytes());
    metadata
}
