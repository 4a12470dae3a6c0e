//! Tells from a column's name whether it holds a coordinate.

/// The names of x and y, where they are lengths. ParaView writes the second pair.
pub const ACROSS: [[&str; 2]; 5] =
    [["x", "y"], ["Points:0", "Points:1"], ["easting", "northing"], ["east", "north"], ["e", "n"]];
pub const DEGREES: [[&str; 2]; 3] = [["longitude", "latitude"], ["long", "lat"], ["lon", "lat"]];
pub const UPWARDS: [&str; 8] = ["z", "Points:2", "elevation", "elev", "altitude", "alt", "height", "rl"];

/// A name without its unit, which may follow in brackets, and that unit. CloudCompare puts `//` before the first.
fn split(name: &str) -> (&str, Option<&str>) {
    let name = name.trim_start_matches(['/', '#', ' ']);
    match name.strip_suffix([')', ']']).and_then(|name| name.split_once(['(', '['])) {
        Some((stem, unit)) => (stem.trim_end(), Some(unit.trim())),
        None => (name, None),
    }
}

/// Whether `name` is `axis`, in any letter case, with any unit, and with spaces or underscores.
pub fn is(name: &str, axis: &str) -> bool {
    let plain = |letter: u8| if letter == b'_' { b' ' } else { letter.to_ascii_lowercase() };
    split(name).0.bytes().map(plain).eq(axis.bytes().map(plain))
}

/// Whether it is the name of a column that labels its rows.
pub fn is_of_labels(name: &str) -> bool {
    let mut words = name.split(|letter: char| !letter.is_alphanumeric());
    words.next_back().is_some_and(|word| {
        ["id", "name", "label", "code", "point", "pt", "station"].iter().any(|known| is(word, known))
    })
}

pub fn is_of_any_axis(name: &str) -> bool {
    ACROSS.iter().chain(&DEGREES).flatten().chain(&UPWARDS).any(|axis| is(name, axis))
}

/// Whether they are those of x, y and perhaps z, in that order.
pub fn are_coordinates(names: &[String]) -> bool {
    let [x, y, rest @ ..] = names else { return false };
    ACROSS.iter().any(|pair| is(x, pair[0]) && is(y, pair[1]))
        && rest.iter().all(|z| UPWARDS.iter().any(|axis| is(z, axis)))
}

/// Whether they are coordinates, and no two state different units.
pub fn share_a_unit(names: &[String]) -> bool {
    let mut units = names.iter().filter_map(|name| split(name).1);
    let first = units.next();
    are_coordinates(names) && units.all(|unit| Some(unit) == first)
}
