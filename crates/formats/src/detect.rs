//! Finds a file's reader: by its content, else by its extension, else as a table.

use encoding_rs::Encoding;

use super::file::extension;
use super::format::{ReadContext, Reader};
use super::{Companion, File, Folder, LoadedFile, Options};
use super::{archive, csv, encoding, inflate, mesh, nrrd, numpy, plan, scan, terrain, text, vtk, workbook};
use octant_data::Dataset;
use octant_data::error::{Error, ErrorKind, Result, refuse};

const HEAD_BYTES: usize = 4096;
/// The extensions of formats that are not read, each with advice on how to convert the file.
const UNSUPPORTED_FORMATS: [(&[&str], &str); 9] = [
    (&["numbers"], "save it as .xlsx or .csv"),
    (&["dwg", "dgn"], "save it as .dxf"),
    (&["shp", "gpkg", "kml", "kmz"], "convert it to GeoJSON, with ogr2ogr or QGIS"),
    (&["fbx", "dae", "3ds", "blend", "3mf", "usd", "usdz"], "export it as .glb, .obj or .ply, with Blender"),
    (&["step", "stp", "iges", "igs"], "export it as .stl, with FreeCAD"),
    (&["h5", "hdf5", "nc", "mat", "cgns", "vtkhdf"], "save its arrays as .npz, or export it from ParaView as .vtu"),
    (&["nii", "mha", "mhd", "dcm"], "save it as .nrrd, with 3D Slicer"),
    (&["7z", "rar", "tar", "tgz", "bz2", "xz", "zst"], "unpack it first"),
    (&["pdf"], "export it as .svg or .dxf, with Inkscape"),
];

/// The formats with the surest signatures come first.
const READERS: &[&[Reader]] = &[
    &[nrrd::READER],
    vtk::READERS,
    numpy::READERS,
    &[workbook::READER, csv::READER],
    scan::READERS,
    mesh::READERS,
    terrain::READERS,
    plan::READERS,
];

fn readers() -> impl Iterator<Item = &'static Reader> {
    READERS.iter().copied().flatten()
}

/// Reads any file but a plain zip.
pub fn read(file: &File, folder: &dyn Folder, options: &Options) -> Result<LoadedFile> {
    let file = &transcode_text(inflate::gunzip(file)?, encoding::chosen(options.encoding.as_deref())?)?;
    if file.size() == 0 {
        refuse!("the file is empty");
    }
    let reader = find_reader(file)?;
    let mut input = ReadContext { file, folder, options, warnings: Vec::new() };
    let dataset = match reader {
        Some(reader) if reader.name != csv::READER.name => (reader.read)(&mut input)?,
        _ => read_table(&mut input, reader.is_some())?,
    };
    let format = reader.map_or("", |reader| reader.name);
    let is_numpy = matches!(format, "NPY" | "NPZ");
    let reads = match &dataset {
        Dataset::Table(_) if format == workbook::READER.name => "workbook",
        Dataset::Table(_) => "table",
        Dataset::Points(_)
            if reader.is_some_and(|reader| reader.extensions.iter().any(|own| ["xyz", "pts"].contains(own))) =>
        {
            "list"
        }
        Dataset::Points(_) if format == "NPY" => "list",
        Dataset::Field(_) if is_numpy => "array",
        Dataset::Plan(plan) if !is_numpy && plan::is_scaled_by_pixel_size(plan, options) => "image",
        _ if matches!(format, "LAS" | "LAS tiles") => "scan",
        _ if matches!(format, "DXF" | "SVG" | "GeoJSON" | "OBJ") => "text",
        _ => "",
    };
    Ok(LoadedFile { dataset, warnings: input.warnings, reads, unit_doubt: None })
}

pub fn companions(file: &File) -> Result<Vec<Companion>> {
    let named_in = |file: File| {
        let file = transcode_text(file, None)?;
        find_reader(&file)?.map_or(Ok(Vec::new()), |reader| (reader.companions)(&file))
    };
    if !inflate::is_gzip(file)? {
        return named_in(file.clone());
    }
    // The start of the file nearly always names the companions, which saves unpacking the whole file twice.
    named_in(inflate::gunzip_head(file, nrrd::MAX_HEADER_BYTES)?).or_else(|_| named_in(inflate::gunzip(file)?))
}

/// The name of the format that a file is read as. Only the start of a gzipped file is unpacked.
pub fn format_name(file: &File) -> Result<Option<&'static str>> {
    let start = if inflate::is_gzip(file)? { inflate::gunzip_head(file, 64 << 10)? } else { file.clone() };
    Ok(find_reader(&transcode_text(start, None)?)?.map(|reader| reader.name))
}

/// Whether some reader claims the file, or the file is a `.zip`. Notes and settings files do not count.
pub fn is_known(file: &File) -> bool {
    let claim = || -> Result<bool> {
        let file = transcode_text(
            if inflate::is_gzip(file)? { inflate::gunzip_head(file, 64 << 10)? } else { file.clone() },
            None,
        )?;
        let extension = extension(&file.name);
        Ok(match extension.as_str() {
            _ if recognised(&file)?.is_some() => true,
            // Programs give these extensions to all kinds of file.
            "txt" | "dat" => csv::opens_as_table(&file),
            "yaml" | "yml" => companions(&file).is_ok_and(|images| !images.is_empty()),
            "zip" => true,
            _ => by_extension(&file).is_some(),
        })
    };
    claim().unwrap_or_else(|_| by_extension(file).is_some())
}

/// Whether the file is an ordinary zip, and not a zip-based format such as NPZ or XLSX.
pub fn is_plain_zip(file: &File) -> Result<bool> {
    Ok(archive::is_zip(file) && advice(&extension(&file.name)).is_none() && recognised(file)?.is_none())
}

fn recognised(file: &File) -> Result<Option<&'static Reader>> {
    let head = file.head(HEAD_BYTES)?;
    Ok(readers().find(|reader| (reader.recognises)(file, &head)))
}

fn by_extension(file: &File) -> Option<&'static Reader> {
    let extension = extension(&file.name);
    readers().find(|reader| reader.extensions.contains(&extension.as_str()))
}

fn find_reader(file: &File) -> Result<Option<&'static Reader>> {
    // CloudCompare calls a list of points .asc, as ESRI does a grid. Many programs call tab-separated text .xls.
    let is_text_table = || matches!(extension(&file.name).as_str(), "asc" | "xls") && csv::opens_as_table(file);
    Ok(recognised(file)?.or_else(|| by_extension(file).filter(|_| !archive::is_zip(file) && !is_text_table())))
}

/// Transcodes a text file to UTF-8. Low heights in an HGT file, or the free header of an STL, only look like UTF-16, so
/// those files are not changed.
pub fn transcode_text(file: File, chosen: Option<&'static Encoding>) -> Result<File> {
    let is_data =
        extension(&file.name) == "hgt" || text::is_binary(&file.head(HEAD_BYTES)?) && recognised(&file)?.is_some();
    if is_data { Ok(file) } else { encoding::to_utf8(&file, chosen) }
}

fn read_table(input: &mut ReadContext, is_named_so: bool) -> Result<Dataset> {
    let head = input.file.head(HEAD_BYTES)?;
    let extension = extension(&input.file.name);
    if text::is_binary(&head) || matches!(head.trim_ascii_start(), [b'{' | b'<', ..]) {
        return Err(unrecognised(&extension));
    }
    let table = (csv::READER.read)(input);
    // A file that is not named as a table must parse without warnings, or a damaged header would pass for title rows.
    let is_doubtful =
        table.as_ref().map_or_else(|error| error.kind == ErrorKind::Input, |_| !input.warnings.is_empty());
    if is_doubtful && !is_named_so && !extension.is_empty() { Err(unrecognised(&extension)) } else { table }
}

fn advice(extension: &str) -> Option<&'static str> {
    UNSUPPORTED_FORMATS.iter().find(|(extensions, _)| extensions.contains(&extension)).map(|&(_, advice)| advice)
}

fn unrecognised(extension: &str) -> Error {
    if let Some(advice) = advice(extension) {
        return Error::input(format!(".{extension} files are not read; {advice}"));
    }
    let names: Vec<&str> = readers().map(|reader| reader.name).collect();
    Error::input(format!("this format is not read; those that are: {}. Name a table .csv or .txt", names.join(", ")))
}
