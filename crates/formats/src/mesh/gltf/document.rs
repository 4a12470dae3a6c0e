//! A glTF file's JSON, and the numbers that its accessors point to.

use std::io::Read;

use serde_json::Value;

use crate::binary::{Available, ByteOrder, read_unsigned};
use crate::encoding::{self, open_data_uri};
use crate::file::{File, Folder};
use crate::format::{Companion, Role};
use crate::io_error::read_error;
use crate::text::quoted;
use crate::values::{Scalar, product, tabulate};
use octant_data::error::{At, Error, Result, refuse};
use octant_data::grouped;

const GLB_SIGNATURE: &[u8] = b"glTF";
/// An accessor with no data is all zeros. It may have this many items, or as many as the largest buffer has bytes.
const MAX_UNBACKED_ITEMS: u64 = 1 << 20;

pub struct GltfDocument {
    pub json: Value,
    /// A buffer may have failed to open, which matters only if the buffer holds geometry.
    buffers: Vec<Result<File>>,
}

/// The decoded numbers of an accessor, `width` for each item.
pub struct AccessorData {
    pub values: Vec<f64>,
    pub width: usize,
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Some exporters write integers as 3.0.
pub fn as_integer(value: &Value) -> Option<u64> {
    value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as u64)
}

pub fn companions(file: &File) -> Result<Vec<Companion>> {
    let (json, _) = unpack(file)?;
    let companion = |buffer: &Value| {
        let uri = buffer["uri"].as_str().filter(|uri| !uri.starts_with("data:"))?;
        let role = Role::Buffer { length: as_integer(&buffer["byteLength"]).unwrap_or(0) };
        Some(Companion { name: file_name(uri), is_optional: false, role })
    };
    Ok(list(&json["buffers"]).iter().filter_map(companion).collect())
}

/// The JSON, and the binary chunk of a GLB file.
pub fn unpack(file: &File) -> Result<(Value, Option<File>)> {
    let mut json = file.clone();
    let mut binary = None;
    if file.head(4)? == GLB_SIGNATURE {
        let mut reader = file.reader_at(4);
        let version = read_unsigned(&mut reader, 4, ByteOrder::Little).at("GLB header")?;
        let end = read_unsigned(&mut reader, 4, ByteOrder::Little).at("GLB header")?;
        if version != 2 {
            refuse!("GLB version {version} is not read; convert it to version 2 with gltf-pipeline");
        }
        Available::Plain(file.size()).check(end).at("GLB header")?;
        while reader.position + 8 <= end {
            let place = format!("chunk at byte {}", reader.position);
            let mut kind = [0; 4];
            let length = read_unsigned(&mut reader, 4, ByteOrder::Little)?;
            reader.read_exact(&mut kind).map_err(read_error)?;
            Available::Plain(reader.remaining()).check(length).at(place)?;
            let chunk = file.window(reader.position..reader.position + length);
            reader.position += length;
            match &kind {
                b"JSON" => json = chunk,
                b"BIN\0" => binary = binary.or(Some(chunk)),
                _ => {}
            }
        }
    }
    let parsed = serde_json::from_str(encoding::decode(&json.head(usize::MAX)?).trim_end_matches('\0'));
    Ok((parsed.map_err(|error| Error::input(format!("its JSON is damaged or cut short: {error}")))?, binary))
}

pub fn file_name(uri: &str) -> String {
    encoding::percent_decoded(uri.trim_start_matches("./"))
}

fn open_buffer(buffer: &Value, binary: Option<&File>, folder: &dyn Folder) -> Result<File> {
    let file = match buffer["uri"].as_str() {
        None => binary.cloned().ok_or_else(|| Error::input("it has no uri, and the file has no binary chunk"))?,
        Some(uri) if uri.starts_with("data:") => open_data_uri(uri)?,
        Some(uri) => folder.open(&file_name(uri))?,
    };
    Available::Plain(file.size()).check(as_integer(&buffer["byteLength"]).unwrap_or(0))?;
    Ok(file)
}

impl GltfDocument {
    pub fn open(file: &File, folder: &dyn Folder) -> Result<Self> {
        let (json, binary) = unpack(file)?;
        let buffers =
            list(&json["buffers"]).iter().map(|buffer| open_buffer(buffer, binary.as_ref(), folder)).collect();
        Ok(Self { json, buffers })
    }

    /// Follows a reference into one of the top-level lists.
    pub fn entry(&self, kind: &str, reference: &Value) -> Result<(usize, &Value)> {
        let entries = list(&self.json[kind]);
        match as_integer(reference).filter(|&index| index < entries.len() as u64) {
            Some(index) => Ok((index as usize, &entries[index as usize])),
            None => refuse!("\"{kind}\" has no entry {}", quoted(&reference.to_string())),
        }
    }

    pub fn count(&self, reference: &Value) -> Result<u64> {
        as_integer(&self.entry("accessors", reference)?.1["count"])
            .ok_or_else(|| Error::input("an accessor has no count"))
    }

    pub fn numbers(&self, reference: &Value) -> Result<AccessorData> {
        let (index, accessor) = self.entry("accessors", reference)?;
        self.decode(accessor, self.count(reference)?).at(format_args!("accessor {index}"))
    }

    fn decode(&self, accessor: &Value, count: u64) -> Result<AccessorData> {
        let width = match accessor["type"].as_str() {
            Some("SCALAR") => 1,
            Some("VEC2") => 2,
            Some("VEC3") => 3,
            Some("VEC4") => 4,
            Some("MAT4") => 16,
            _ => refuse!("its type is not SCALAR, VEC2, VEC3, VEC4 or MAT4"),
        };
        let scalar = scalar_of(accessor)?;
        let mut values = if !accessor["bufferView"].is_null() {
            self.read(accessor, scalar, width, count)?
        } else if count <= self.buffers.iter().flatten().map(File::size).fold(MAX_UNBACKED_ITEMS, u64::max) {
            tabulate((count as usize).saturating_mul(width), |_| 0.0)?
        } else {
            refuse!("it claims {} items and has no data", grouped(count));
        };
        let sparse = &accessor["sparse"];
        if let Some(changed) = as_integer(&sparse["count"]) {
            let items = self.read(&sparse["indices"], scalar_of(&sparse["indices"])?, 1, changed)?;
            for (item, new) in
                items.into_iter().zip(self.read(&sparse["values"], scalar, width, changed)?.chunks(width))
            {
                let Some(old) = values.chunks_mut(width).nth(item as usize) else {
                    refuse!("sparse index {item} is past its end")
                };
                old.copy_from_slice(new);
            }
        }
        if accessor["normalized"] == true && scalar != Scalar::F32 {
            let bits = 8 * scalar.size() - u64::from(matches!(scalar, Scalar::I8 | Scalar::I16));
            values.iter_mut().for_each(|value| *value = (*value / ((1u64 << bits) - 1) as f64).max(-1.0));
        }
        Ok(AccessorData { values, width })
    }

    /// The bytes of a buffer view, and its stride, which is 0 if it states none.
    pub fn view(&self, reference: &Value) -> Result<(File, u64)> {
        let (_, view) = self.entry("bufferViews", reference)?;
        let (buffer, _) = self.entry("buffers", &view["buffer"])?;
        let buffer = self.buffers[buffer].clone().at(format_args!("buffer {buffer}"))?;
        let [start, length, stride] =
            ["byteOffset", "byteLength", "byteStride"].map(|key| as_integer(&view[key]).unwrap_or(0));
        Ok((buffer.window(start..start.saturating_add(length)), stride))
    }

    /// `source` names a buffer view, and an offset in it.
    fn read(&self, source: &Value, scalar: Scalar, width: usize, count: u64) -> Result<Vec<f64>> {
        let (view, stride) = self.view(&source["bufferView"])?;
        let offset = as_integer(&source["byteOffset"]).unwrap_or(0);
        let item_bytes = scalar.size() * width as u64;
        let stride = stride.max(item_bytes);
        if count == 0 {
            return Ok(Vec::new());
        }
        let end = product(&[count - 1, stride])?.saturating_add(item_bytes).saturating_add(offset);
        Available::Plain(view.size()).check(end)?;
        let bytes = view.window(offset..end).head(usize::MAX)?;
        let size = scalar.size() as usize;
        let stride = stride as usize;
        tabulate(count as usize * width, |index| {
            let b = &bytes[index / width * stride + index % width * size..];
            match scalar {
                Scalar::I8 => f64::from(b[0] as i8),
                Scalar::U8 => f64::from(b[0]),
                Scalar::I16 => f64::from(i16::from_le_bytes([b[0], b[1]])),
                Scalar::U16 => f64::from(u16::from_le_bytes([b[0], b[1]])),
                Scalar::U32 => f64::from(u32::from_le_bytes([b[0], b[1], b[2], b[3]])),
                _ => f64::from(f32::from_le_bytes([b[0], b[1], b[2], b[3]])),
            }
        })
    }
}

fn scalar_of(source: &Value) -> Result<Scalar> {
    Ok(match as_integer(&source["componentType"]) {
        Some(5120) => Scalar::I8,
        Some(5121) => Scalar::U8,
        Some(5122) => Scalar::I16,
        Some(5123) => Scalar::U16,
        Some(5125) => Scalar::U32,
        Some(5126) => Scalar::F32,
        _ => refuse!("its componentType is not one of glTF's"),
    })
}

pub fn recognises(_: &File, head: &[u8]) -> bool {
    let has = |key: &[u8]| head.windows(key.len()).any(|text| text == key);
    let has_own_key = || has(b"\"bufferView") || has(b"\"accessors\"") || has(b"\"asset\"") && has(b"\"scene");
    head.starts_with(GLB_SIGNATURE) || head.trim_ascii_start().starts_with(b"{") && has_own_key()
}
