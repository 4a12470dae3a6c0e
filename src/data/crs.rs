//! Coordinate reference systems. They are named and carried along; coordinates are never transformed.

use serde::{Deserialize, Serialize};

const MODEL: u16 = 1024;
const RASTER: u16 = 1025;
const GEOGRAPHIC_CODE: u16 = 2048;
const PROJECTED_CODE: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const LINEAR_UNIT: u16 = 3076;
const UNITS: [(u16, &str); 3] = [(9001, "metre"), (9002, "foot"), (9003, "US survey foot")];
const VERTICAL_CODE: u16 = 4096;
const PROJECTED_MODEL: u16 = 1;
const GEOGRAPHIC_MODEL: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const USER_DEFINED: u16 = 32767;
const IN_ASCII: u16 = 34737;
/// How ArcGIS and GDAL put WKT among the keys.
const WKT_CITATION: &str = "ESRI PE String = ";
/// GDAL reads no more.
const LONGEST_CITATION: usize = 2399;

/// Runs of EPSG codes that begin and end with a geographic system and hold no projected one.
#[rustfmt::skip]
const GEOGRAPHIC_CODES: &[(u16, u16)] = &[
    (3819, 3824), (3888, 3889), (3906, 3906), (4001, 4025), (4027, 4036), (4040, 4047), (4052, 4055), (4074, 4081),
    (4120, 4216), (4218, 4388), (4463, 4466), (4469, 4470), (4472, 4472), (4475, 4483), (4490, 4490), (4555, 4558),
    (4600, 4646), (4657, 4765), (4801, 4811), (4813, 4821), (4823, 4824), (4883, 5013), (5132, 5132), (5228, 5233),
    (5245, 5246), (5251, 5252), (5263, 5264), (5323, 5324), (5340, 5342), (5353, 5354), (5359, 5360), (5364, 5365),
    (5370, 5381), (5392, 5393), (5451, 5451), (5464, 5464), (5467, 5467), (5488, 5489), (5524, 5527), (5545, 5546),
    (5560, 5561), (5592, 5593), (5681, 5681), (5830, 5830), (5885, 5886), (6134, 6135), (6207, 6207), (6310, 6311),
    (6318, 6325), (6364, 6365), (6667, 6668), (6705, 6706), (6782, 6783), (6881, 6883), (6892, 6894), (6979, 6983),
    (6986, 6990), (7034, 7042), (7072, 7073), (7084, 7088), (7133, 7139), (7372, 7373), (7657, 7686), (7797, 7798),
    (7816, 7816), (7843, 7844), (7880, 7881), (7885, 7886), (7900, 7931), (8042, 8043), (8085, 8086), (8231, 8255),
    (8351, 8351), (8399, 8431), (8449, 8449), (8542, 8545), (8684, 8685), (8694, 8818), (8860, 8902), (8906, 8907),
    (8916, 8949), (8972, 9019), (9053, 9140), (9147, 9148), (9152, 9153), (9183, 9184), (9248, 9248), (9251, 9251),
    (9253, 9253), (9267, 9267), (9293, 9294), (9299, 9299), (9308, 9309), (9332, 9333), (9364, 9364), (9372, 9372),
    (9379, 9384), (9403, 9403), (9453, 9453), (9469, 9470), (9474, 9475), (9546, 9547), (9695, 9696), (9701, 9702),
    (9739, 9739), (9754, 9758), (9763, 9763), (9776, 9784), (9866, 9866), (9871, 9871), (9893, 9893), (9939, 9939),
    (9964, 9964), (9969, 9969), (9974, 9974), (9989, 10158), (10175, 10178), (10185, 10185), (10191, 10191),
    (10196, 10196), (10204, 10204), (10209, 10209), (10214, 10214), (10219, 10219), (10224, 10224), (10229, 10229),
    (10237, 10237), (10249, 10249), (10252, 10252), (10256, 10256), (10260, 10260), (10265, 10265), (10268, 10268),
    (10272, 10272), (10277, 10277), (10283, 10284), (10298, 10305), (10307, 10312), (10327, 10328), (10345, 10414),
    (10468, 10468), (10474, 10475), (10570, 10571), (10605, 10606), (10623, 10623), (10628, 10628), (10635, 10639),
    (10670, 10673), (10689, 10690), (10724, 10725), (10735, 10739), (10758, 10758), (10761, 10762), (10780, 10785),
    (10790, 10791), (10799, 10800), (10806, 10807), (10830, 10831), (10849, 10849), (10860, 10860), (10874, 10898),
    (10909, 10910), (10940, 10941), (10951, 10968), (11042, 11043), (20033, 20041), (20045, 20046),
];

/// A coordinate reference system, as far as its file names it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Crs {
    pub epsg: Option<u32>,
    pub wkt: Option<String>,
    /// GeoTIFF's keys, which LAS uses too. They are kept so that a system with no EPSG code survives saving.
    pub geo_keys: Option<GeoKeys>,
    /// Whether x and y are longitude and latitude in degrees.
    pub is_geographic: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GeoKeys {
    pub directory: Vec<u16>,
    pub doubles: Vec<f64>,
    pub ascii: String,
}

impl Crs {
    /// The EPSG code of longitude and latitude on WGS 84.
    pub const WGS_84: u32 = 4326;

    pub fn from_epsg(code: u32) -> Crs {
        let is_geographic = GEOGRAPHIC_CODES.iter().any(|&(first, last)| (first.into()..=last.into()).contains(&code));
        Crs { epsg: Some(code), is_geographic, ..Crs::default() }
    }

    pub fn from_geo_keys(keys: GeoKeys) -> Crs {
        let code = |key| keys.short(key).filter(|code| (1..USER_DEFINED).contains(code));
        let cited = keys.text(PROJECTED_CITATION).and_then(|text| text.strip_prefix(WKT_CITATION));
        let cited = cited.map(Crs::from_wkt).unwrap_or_default();
        let is_geographic = match code(MODEL) {
            Some(model) => model == GEOGRAPHIC_MODEL,
            None if cited.wkt.is_some() => cited.is_geographic,
            None => keys.short(GEOGRAPHIC_CODE).is_some() && keys.short(PROJECTED_CODE).is_none(),
        };
        let epsg = match (is_geographic, code(GEOGRAPHIC_CODE), code(VERTICAL_CODE)) {
            // The vertical key may hold the same system with ellipsoidal heights, which EPSG numbers just before it.
            (true, Some(flat), Some(with_heights)) if with_heights + 1 == flat => Some(with_heights),
            (true, flat, _) => flat,
            (false, ..) => code(PROJECTED_CODE),
        };
        Crs { epsg: epsg.map(u32::from).or(cited.epsg), wkt: cited.wkt, geo_keys: Some(keys), is_geographic }
    }

    /// Takes WKT 1, WKT 2 and ESRI's dialect. Of a compound system, the code is that of the horizontal part.
    pub fn from_wkt(wkt: &str) -> Crs {
        let wkt = wkt.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
        let capitals = wkt.to_ascii_uppercase();
        let (is_geographic, epsg) = horizontal_system(&capitals).unwrap_or_default();
        Crs { epsg, wkt: (!wkt.is_empty()).then(|| wkt.to_owned()), geo_keys: None, is_geographic }
    }

    /// Its code, else its name.
    pub fn label(&self) -> Option<String> {
        let name = || Some(nodes(self.wkt.as_ref()?).next()?.argument(0).to_owned());
        self.epsg.map(|code| format!("EPSG:{code}")).or_else(name)
    }

    /// Of x and y, where the file says.
    pub fn unit(&self) -> Option<String> {
        let of_keys = self.geo_keys.as_ref().and_then(|keys| keys.short(LINEAR_UNIT));
        let of_keys = UNITS.iter().find(|(code, _)| Some(*code) == of_keys).map(|(_, name)| *name);
        let of_wkt = || {
            let mut inside = nodes(self.wkt.as_ref()?).skip_while(|node| !node.keyword.starts_with("PROJ"));
            let depth = inside.next()?.depth;
            let mut own = inside.take_while(|node| node.depth > depth);
            own.find(|node| (node.keyword, node.depth) == ("UNIT", depth + 1)).map(|node| node.argument(0))
        };
        self.is_geographic.then_some("degree").or(of_keys).or_else(of_wkt).map(str::to_owned)
    }

    /// The keys that it was read from, else keys for its code, else keys that cite its WKT.
    pub fn to_geo_keys(&self) -> Option<GeoKeys> {
        if self.geo_keys.is_some() {
            return self.geo_keys.clone();
        }
        if let Some(code) = self.epsg.filter(|&code| code < USER_DEFINED.into()) {
            let (model, key) = if self.is_geographic {
                (GEOGRAPHIC_MODEL, GEOGRAPHIC_CODE)
            } else {
                (PROJECTED_MODEL, PROJECTED_CODE)
            };
            return Some(GeoKeys::default().with_entries(vec![[MODEL, 0, 1, model], [key, 0, 1, code as u16]]));
        }
        let ascii = format!("{WKT_CITATION}{}|", self.wkt.as_ref()?);
        let length = (ascii.len() <= LONGEST_CITATION).then_some(ascii.len() as u16)?;
        let entries = vec![[MODEL, 0, 1, USER_DEFINED], [PROJECTED_CITATION, IN_ASCII, length, 0]];
        Some(GeoKeys { ascii, ..GeoKeys::default() }.with_entries(entries))
    }
}

impl GeoKeys {
    /// Whether they say anything beyond what a pixel stands for.
    pub fn name_a_system(&self) -> bool {
        self.entries().iter().any(|entry| entry[0] > RASTER) || self.short(MODEL) == Some(GEOGRAPHIC_MODEL)
    }

    pub fn name_a_vertical_system(&self) -> bool {
        self.short(VERTICAL_CODE).is_some()
    }

    /// Whether a raster's placement is that of the centres of its cells, rather than of their corners.
    pub fn pixel_is_point(&self) -> bool {
        self.short(RASTER) == Some(PIXEL_IS_POINT)
    }

    /// Each is a key, the tag that holds its value or 0, a count, and the value or its offset.
    fn entries(&self) -> &[[u16; 4]] {
        match self.directory.as_chunks::<4>().0 {
            [[.., count], entries @ ..] => &entries[..entries.len().min(usize::from(*count))],
            [] => &[],
        }
    }

    fn with_entries(self, entries: Vec<[u16; 4]>) -> Self {
        Self { directory: [&[1, 1, 0, entries.len() as u16], entries.as_flattened()].concat(), ..self }
    }

    fn short(&self, key: u16) -> Option<u16> {
        self.entries().iter().find(|entry| entry[..2] == [key, 0]).map(|entry| entry[3])
    }

    fn text(&self, key: u16) -> Option<&str> {
        let entry = self.entries().iter().find(|entry| entry[..2] == [key, IN_ASCII])?;
        let rest = self.ascii.get(usize::from(entry[3])..)?;
        rest.split('|').next()
    }
}

/// Whether the first horizontal system in upper-case WKT is geographic, and its code.
fn horizontal_system(wkt: &str) -> Option<(bool, Option<u32>)> {
    const PROJECTED: [&str; 3] = ["PROJCS", "PROJCRS", "PROJECTEDCRS"];
    const GEOGRAPHIC: [&str; 3] = ["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS"];
    const GEODETIC: [&str; 2] = ["GEODCRS", "GEODETICCRS"];
    let mut nodes = nodes(wkt)
        .skip_while(|node| ![&PROJECTED[..], &GEOGRAPHIC, &GEODETIC].iter().any(|kind| kind.contains(&node.keyword)));
    let system = nodes.next()?;
    let (mut is_geographic, mut epsg) = (GEOGRAPHIC.contains(&system.keyword), None);
    for child in nodes.take_while(|node| node.depth > system.depth).filter(|node| node.depth == system.depth + 1) {
        match (child.keyword, child.argument(0)) {
            ("AUTHORITY" | "ID", "EPSG") => epsg = epsg.or(child.argument(1).parse().ok()),
            ("CS", "ELLIPSOIDAL") => is_geographic = true,
            _ => {}
        }
    }
    Some((is_geographic, epsg.or_else(|| code_of_name(system.argument(0)))))
}

/// ESRI's WKT has no codes, so the commonest systems are known by name.
fn code_of_name(name: &str) -> Option<u32> {
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let Some((datum, zone)) = name.split_once("UTMZONE") else {
        return match name.strip_prefix("GCS").unwrap_or(&name) {
            "WGS1984" | "WGS84" => Some(Crs::WGS_84),
            "NORTHAMERICAN1983" | "NAD83" => Some(4269),
            "ETRS1989" | "ETRS89" => Some(4258),
            "BRITISHNATIONALGRID" => Some(27700),
            "WGS1984WEBMERCATORAUXILIARYSPHERE" => Some(3857),
            _ => None,
        };
    };
    let (number, hemisphere) = zone.split_at(zone.len().checked_sub(1)?);
    match (datum, number.parse().ok()?, hemisphere) {
        ("WGS1984" | "WGS84", zone @ 1..=60, "N") => Some(32600 + zone),
        ("WGS1984" | "WGS84", zone @ 1..=60, "S") => Some(32700 + zone),
        ("NAD1983" | "NAD83", zone @ 1..=23, "N") => Some(26900 + zone),
        ("ETRS1989" | "ETRS89", zone @ 28..=37, "N") => Some(25800 + zone),
        _ => None,
    }
}

/// `KEYWORD[...]` in WKT.
struct Node<'a> {
    keyword: &'a str,
    depth: usize,
    /// All that follows its opening bracket.
    rest: &'a str,
}

impl<'a> Node<'a> {
    fn argument(&self, index: usize) -> &'a str {
        self.rest.split([',', ']', ')']).nth(index).unwrap_or_default().trim().trim_matches('"')
    }
}

/// In the order in which they open.
fn nodes(wkt: &str) -> impl Iterator<Item = Node<'_>> {
    let (mut depth, mut is_quoted, mut start) = (0usize, false, 0);
    wkt.match_indices(['"', ',', '[', '(', ']', ')']).filter_map(move |(at, mark)| {
        let keyword = wkt[start..at].trim();
        start = at + 1;
        match mark {
            "\"" => is_quoted = !is_quoted,
            "]" | ")" if !is_quoted => depth = depth.saturating_sub(1),
            "[" | "(" if !is_quoted => {
                depth += 1;
                return Some(Node { keyword, depth, rest: &wkt[start..] });
            }
            _ => {}
        }
        None
    })
}
