//! One array in the NPY format: a Python dictionary of its type and shape, then its bytes.
//!
//! `npyz` would replace only the few lines that parse the dictionary. It brings a parser of Python literals and big
//! integers for that, and takes whatever memory the header's length declares.

use std::io::{self, Read, Write};

use crate::binary::{self, Available, ByteOrder};
use crate::encoding;
use crate::text::quoted;
use crate::values::{Scalar, as_bytes, product, rearrange, tabulate};
use octant_data::Values;
use octant_data::error::{Error, Result, refuse};

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 20;
const MAX_AXES: usize = 64;

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// An array in C order: the last axis runs fastest.
pub struct Tensor {
    pub shape: Vec<usize>,
    pub values: Values,
}

pub struct NpyHeader {
    descr: String,
    is_fortran: bool,
    pub shape: Vec<u64>,
    /// For a structured array: the name of each field, and the header that the field would have by itself.
    pub fields: Vec<(String, NpyHeader)>,
}

pub enum Dtype {
    Number(Scalar),
    Half,
    /// Text of this many bytes.
    Bytes(usize),
    /// Text of this many UTF-32 units.
    Unicode(usize),
}

impl NpyHeader {
    pub fn read(source: &mut dyn Read, available: Available) -> Result<Self> {
        let opening = binary::read_bytes(source, available, 8)?;
        let length = match opening.strip_prefix(MAGIC) {
            Some([1, _]) => binary::read_unsigned(source, 2, ByteOrder::Little)?,
            Some([2 | 3, _]) => binary::read_unsigned(source, 4, ByteOrder::Little)?,
            _ => refuse!("byte 0: this is not an NPY array of version 1, 2 or 3"),
        };
        let bytes = binary::read_bytes(source, available, length.min(MAX_HEADER_BYTES))?;
        let dictionary = encoding::decode(&bytes).replace('"', "'");
        let header = Self::parse(&dictionary).filter(|_| length <= MAX_HEADER_BYTES);
        header.ok_or_else(|| Error::input(format!("byte 8: the header {} is damaged", quoted(&dictionary))))
    }

    fn parse(dictionary: &str) -> Option<Self> {
        let after = |key: &str| Some(dictionary.rsplit_once(key)?.1.trim_start().strip_prefix(':')?.trim_start());
        let descr = match after("'descr'")?.strip_prefix('\'') {
            Some(rest) => rest.split_once('\'')?.0,
            None => "structured",
        };
        let sizes = after("'shape'")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
        // Python 2 wrote long integers with an L.
        let shape = sizes.filter(|size| !size.is_empty()).map(|size| size.trim_end_matches('L').parse().ok());
        let shape = shape.collect::<Option<Vec<u64>>>().filter(|shape| shape.len() <= MAX_AXES)?;
        let is_fortran = after("'fortran_order'")?.starts_with("True");
        let fields = Self::fields(after("'descr'")?, &shape).unwrap_or_default();
        Some(Self { descr: descr.to_owned(), is_fortran, shape, fields })
    }

    /// Reads a list such as `[('x', '<f8'), ('y', '<f8')]`. None if a field is itself an array or a structure.
    fn fields(descr: &str, shape: &[u64]) -> Option<Vec<(String, NpyHeader)>> {
        let list = descr.strip_prefix("[('")?.split_once("')]")?.0;
        let field = |entry: &str| {
            let (name, descr) = entry.split_once("', '").filter(|(_, descr)| !descr.contains('\''))?;
            let header = Self { descr: descr.to_owned(), is_fortran: false, shape: shape.to_vec(), fields: Vec::new() };
            Some((name.to_owned(), header))
        };
        list.split("'), ('").map(field).collect()
    }

    /// The size of one item in bytes.
    pub fn item_size(&self) -> Result<u64> {
        match self.dtype()? {
            Dtype::Number(scalar) => Ok(scalar.size()),
            Dtype::Half => Ok(2),
            Dtype::Bytes(width) => Ok(width as u64),
            Dtype::Unicode(width) => product(&[4, width as u64]),
        }
    }

    pub fn dtype(&self) -> Result<Dtype> {
        let code = self.descr.trim_start_matches(['<', '>', '|', '=']);
        let width = |kind| code.strip_prefix(kind)?.parse().ok().filter(|&width: &usize| width > 0);
        Ok(Dtype::Number(match code {
            "b1" | "u1" => Scalar::U8,
            "i1" => Scalar::I8,
            "u2" => Scalar::U16,
            "i2" => Scalar::I16,
            "u4" => Scalar::U32,
            "i4" => Scalar::I32,
            "u8" => Scalar::U64,
            "i8" => Scalar::I64,
            "f2" => return Ok(Dtype::Half),
            "f4" => Scalar::F32,
            "f8" => Scalar::F64,
            _ => match width('S').map(Dtype::Bytes).or(width('U').map(Dtype::Unicode)) {
                Some(text) => return Ok(text),
                None => {
                    refuse!("the dtype {} is not read; save plain numbers, with .astype(float)", quoted(&self.descr))
                }
            },
        }))
    }

    /// Reads the values that follow the header.
    pub fn tensor(&self, source: &mut dyn Read, available: Available) -> Result<Tensor> {
        // Sizes of zero count as 1 in this check, so that no part of an empty array's shape overflows later.
        let sizes: Vec<u64> = self.shape.iter().map(|&size| size.max(1)).collect();
        let count = product(&self.shape)?;
        if count == 0 && product(&sizes)? > u64::from(u32::MAX) {
            refuse!("the shape {} is too large", shape_text(&self.shape));
        }
        let order = if self.descr.starts_with('>') { ByteOrder::Big } else { ByteOrder::Little };
        let mut values = match self.dtype()? {
            Dtype::Number(scalar) => binary::read_values(source, available, scalar, order, count)?,
            Dtype::Half => {
                let mut halves = Vec::new();
                binary::read_onto(&mut halves, source, available, order, count)?;
                Values::F32(tabulate(halves.len(), |index| half::f16::from_bits(halves[index]).to_f32())?)
            }
            Dtype::Bytes(width) => {
                let bytes = binary::read_bytes(source, available, product(&[count, width as u64])?)?;
                strings(&bytes, width, |bytes| encoding::decode(bytes).into_owned())?
            }
            Dtype::Unicode(width) => {
                let mut units = Vec::new();
                binary::read_onto(&mut units, source, available, order, product(&[count, width as u64])?)?;
                let letter = |&unit: &u32| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER);
                strings(&units, width, |units| units.iter().map(letter).collect())?
            }
        };
        let shape: Vec<usize> = self.shape.iter().map(|&size| size as usize).collect();
        if self.is_fortran && shape.len() > 1 {
            rearrange(&mut values, count as usize, |index| {
                shape.iter().rev().fold((index, 0), |(rest, at), size| (rest / size, at * size + rest % size)).1
            })?;
        }
        Ok(Tensor { shape, values })
    }
}

fn strings<T>(units: &[T], width: usize, decode: impl Fn(&[T]) -> String) -> Result<Values> {
    let string = |index: usize| decode(&units[index * width..][..width]).trim_end_matches('\0').to_owned();
    tabulate(units.len() / width, string).map(Values::Text)
}

/// Formats a shape as Python prints a tuple.
pub fn shape_text(shape: &[impl ToString]) -> String {
    let sizes: Vec<String> = shape.iter().map(ToString::to_string).collect();
    format!("({}{})", sizes.join(", "), if sizes.len() == 1 { "," } else { "" })
}

/// An array that is ready to be written, without a copy of its numbers.
pub enum NpyBody<'a> {
    Numbers { code: &'static str, bytes: &'a [u8] },
    Text { width: usize, strings: &'a [String] },
}

impl<'a> NpyBody<'a> {
    pub fn of(values: &'a Values) -> Self {
        let code = match values {
            Values::U8(_) => "u1",
            Values::I8(_) => "i1",
            Values::U16(_) => "u2",
            Values::I16(_) => "i2",
            Values::U32(_) => "u4",
            Values::I32(_) => "i4",
            Values::U64(_) => "u8",
            Values::I64(_) => "i8",
            Values::F32(_) => "f4",
            Values::F64(_) => "f8",
            Values::Text(strings) => {
                let width = strings.iter().map(|string| string.chars().count()).fold(1, usize::max);
                return NpyBody::Text { width, strings };
            }
        };
        NpyBody::Numbers { code, bytes: as_bytes(values) }
    }

    pub fn size(&self) -> u64 {
        match self {
            NpyBody::Numbers { bytes, .. } => bytes.len() as u64,
            NpyBody::Text { width, strings } => 4 * *width as u64 * strings.len() as u64,
        }
    }

    /// Writes the header, and the values that the body holds. Further values may follow.
    pub fn write(&self, shape: &[usize], out: &mut impl Write) -> io::Result<()> {
        let order = if ByteOrder::NATIVE == ByteOrder::Big { '>' } else { '<' };
        let descr = match self {
            NpyBody::Numbers { code, .. } => format!("{order}{code}"),
            NpyBody::Text { width, .. } => format!("{order}U{width}"),
        };
        let dictionary = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {}, }}", shape_text(shape));
        // The data starts at a multiple of 64 bytes, after ten of preamble and a header that ends in a newline.
        let padded = (dictionary.len() + 11).next_multiple_of(64) - 11;
        out.write_all(&[MAGIC, &[1, 0], &(padded as u16 + 1).to_le_bytes()].concat())?;
        writeln!(out, "{dictionary:padded$}")?;
        match self {
            NpyBody::Numbers { bytes, .. } => out.write_all(bytes),
            NpyBody::Text { width, strings } => strings.iter().try_for_each(|string| {
                let units: Vec<u32> = string.chars().map(u32::from).chain(std::iter::repeat(0)).take(*width).collect();
                out.write_all(bytemuck::cast_slice(&units))
            }),
        }
    }
}
