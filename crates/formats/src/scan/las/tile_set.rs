//! The files of a scan: a single LAS or LAZ file, or the tiles of a list. Only their headers are read here.

use std::collections::HashSet;

use super::common_layout::CommonLayout;
use super::las_file::LasFile;
use super::tile_list;
use crate::Options;
use crate::file::{File, Folder, base_name};
use crate::format::Role;
use octant_data::error::{At, Result, refuse};
use octant_data::{Bounds, Conversion, Crs, Frame, grouped};

/// A warning that many tiles share is given for this many of them.
const MAX_TILE_WARNINGS: usize = 10;

pub struct TileSet {
    /// There is at least one tile.
    pub tiles: Vec<LasFile>,
    pub layout: CommonLayout,
    pub frame: Frame,
    pub warnings: Vec<String>,
    is_listed: bool,
}

/// The folder of one tile, as far as the list names its files.
struct TileFolder<'a> {
    beside_list: &'a dyn Folder,
    /// The tile's path up to its name.
    prefix: &'a str,
    listed: &'a HashSet<&'a str>,
}

impl Folder for TileFolder<'_> {
    fn open(&self, name: &str) -> Result<File> {
        let path = format!("{}{name}", self.prefix);
        if !self.listed.contains(path.as_str()) {
            refuse!("{path} is not in the list of tiles");
        }
        self.beside_list.open(&path)
    }
}

impl TileSet {
    pub fn open(file: &File, folder: &dyn Folder, options: &Options) -> Result<Self> {
        let is_listed = tile_list::is_tile_list(file);
        let tiles = if is_listed { open_listed(file, folder)? } else { vec![LasFile::open(file, folder)?] };
        let mut warnings = if is_listed { warnings_of(&tiles) } else { tiles[0].warnings.clone() };
        let frame = common_frame(&tiles, options, &mut warnings)?;
        let layout = CommonLayout::of(&tiles, &mut warnings)?;
        Ok(Self { tiles, layout, frame, warnings, is_listed })
    }

    /// The number of points that the headers state.
    pub fn count(&self) -> u64 {
        self.tiles.iter().fold(0, |sum, tile| sum.saturating_add(tile.header.count))
    }

    pub fn stated_bounds(&self) -> Option<Bounds> {
        let filled = self.tiles.iter().filter(|tile| tile.header.count > 0);
        let each: Option<Vec<Bounds>> = filled.map(|tile| tile.header.stated_bounds()).collect();
        each?.into_iter().reduce(Bounds::union)
    }

    /// Whether every tile is COPC.
    pub fn has_levels(&self) -> bool {
        self.tiles.iter().all(|tile| tile.hierarchy.is_some())
    }

    /// What an error in a tile starts with. The caller names the file that was opened, so a single file needs nothing.
    pub fn place(&self, tile: usize) -> Option<&str> {
        self.is_listed.then_some(&self.tiles[tile].file.name)
    }
}

/// Names the tile in which an error arose, given its [`TileSet::place`].
pub fn in_tile<T>(result: Result<T>, place: Option<&str>) -> Result<T> {
    match place {
        Some(name) => result.at(name),
        None => result,
    }
}

fn open_listed(list: &File, folder: &dyn Folder) -> Result<Vec<LasFile>> {
    let companions = tile_list::companions(list)?;
    let listed = companions.iter().map(|companion| companion.name.as_str()).collect();
    let mut tiles = Vec::new();
    for companion in companions.iter().filter(|companion| companion.role == Role::Tile) {
        let (prefix, name) = companion.name.split_at(companion.name.len() - base_name(&companion.name).len());
        let file = File { name: name.to_owned(), ..folder.open(&companion.name)? };
        tiles.push(LasFile::open(&file, &TileFolder { beside_list: folder, prefix, listed: &listed }).at(name)?);
    }
    Ok(tiles)
}

fn warnings_of(tiles: &[LasFile]) -> Vec<String> {
    let mut warnings = Vec::new();
    for tile in tiles {
        warnings.extend(tile.warnings.iter().map(|warning| format!("{}: {warning}", tile.file.name)));
    }
    if warnings.len() > MAX_TILE_WARNINGS {
        let more = warnings.split_off(MAX_TILE_WARNINGS).len();
        warnings.push(format!("its tiles have {} more warnings", grouped(more as u64)));
    }
    warnings
}

/// The frame that the tiles state. Tiles that contradict each other are refused, unless the user names the CRS.
fn common_frame(tiles: &[LasFile], options: &Options, warnings: &mut Vec<String>) -> Result<Frame> {
    let vertical_datum = |tile: &LasFile| tile.frame.crs.as_ref().and_then(Crs::vertical_datum);
    let completeness = |tile: &&LasFile| {
        let frame = &tile.frame;
        (frame.georeference().is_some(), vertical_datum(tile).is_some(), frame.z_unit.is_some(), frame.unit.is_some())
    };
    let leading = tiles.iter().rev().max_by_key(completeness).unwrap_or(&tiles[0]);
    let others = tiles.iter().filter(|tile| options.crs.is_none() && tile.frame != leading.frame);
    for tile in others.clone() {
        let [one, other] = [&leading.file.name, &tile.file.name];
        let remedy = "transform them to one system with PDAL, or open them one by one; if a tile names the wrong \
                      system, set the CRS";
        if Conversion::between(&tile.frame, &leading.frame).is_some() {
            let [own, others] = [&leading.frame, &tile.frame].map(|frame| match frame.height_unit() {
                Some(unit) => format!("{} with heights in {unit}", frame.title()),
                None => frame.title(),
            });
            refuse!("{one} is in {own}, but {other} is in {others}; {remedy}");
        }
        if vertical_datum(tile).is_some_and(|datum| Some(datum) != vertical_datum(leading)) {
            refuse!("the heights of {one} and {other} are measured from different vertical datums; {remedy}");
        }
    }
    if leading.frame.georeference().is_some()
        && let Some(tile) = others.clone().find(|tile| tile.frame.georeference().is_none())
    {
        let title = leading.frame.title();
        warnings.push(format!("tiles that name no CRS, such as {}, are taken to be in {title}", tile.file.name));
    }
    Ok(leading.frame.clone())
}
