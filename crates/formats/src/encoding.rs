//! Decodes text with encoding_rs. A file that does not name its encoding is UTF-8 if it is valid as that, and is
//! otherwise in the encoding that chardetng finds for it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::events::Event;

use super::File;
use super::text::{is_binary, quoted};
use octant_data::error::{Error, Result, refuse};

/// How much non-ASCII text the detector is given. The detector is slow, and more text would not change its answer.
const MAX_SAMPLE_BYTES: usize = 64 << 10;
/// How much of a streamed file is searched for non-ASCII text.
const MAX_SEARCHED_BYTES: usize = 8 << 20;

/// Decodes a whole file, or a piece of text that stands alone. ASCII and UTF-8 are not copied.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| decode_as(bytes, detect(bytes)), Cow::Borrowed)
}

pub fn decode_as<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    encoding.decode_without_bom_handling(bytes).0
}

/// Decodes the lines or words of a streamed file, all in one encoding.
pub struct TextDecoder {
    file: File,
    /// Detected when the first piece turns up that is not UTF-8, so that other files are read only once.
    encoding: OnceCell<&'static Encoding>,
}

impl TextDecoder {
    pub fn new(file: &File) -> Self {
        Self { file: file.clone(), encoding: OnceCell::new() }
    }

    #[inline]
    pub fn decode<'a>(&self, piece: &'a [u8]) -> Cow<'a, str> {
        match str::from_utf8(piece) {
            Ok(text) if self.encoding.get().is_none() => Cow::Borrowed(text),
            _ => decode_as(piece, self.encoding.get_or_init(|| self.detect_with(piece))),
        }
    }

    #[cold]
    fn detect_with(&self, piece: &[u8]) -> &'static Encoding {
        // A failure to read is reported by the reader that is streaming the file.
        let mut text = self.file.head(MAX_SEARCHED_BYTES).unwrap_or_default();
        // Binary data may follow a header, and the last line may end within a character.
        text.truncate(text.iter().position(|&byte| byte < b'\t').unwrap_or(text.len()));
        text.truncate(text.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |at| at + 1));
        detect(&[&text, piece, b"\n"].concat())
    }
}

/// The encoding of text that is not valid UTF-8.
fn detect(bytes: &[u8]) -> &'static Encoding {
    if let Some(declared) = declared_in_xml(bytes) {
        return declared;
    }
    // The head of a UTF-8 file may end within a character.
    if str::from_utf8(bytes).is_err_and(|error| error.error_len().is_none() && !bytes[..error.valid_up_to()].is_ascii())
    {
        return UTF_8;
    }
    let sample = sampled_words(bytes).join(&b' ');
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(b" ", false);
    detector.feed(&sample, false);
    // A full sample may end within a character, so its stream is left open.
    if sample.len() < MAX_SAMPLE_BYTES {
        detector.feed(b" ", true);
    }
    detector.guess(None, Utf8Detection::Deny)
}

/// Whether a word's only bytes outside ASCII are lone signs such as those of `µm`, `m³` and `£5`. Such words say nothing
/// of a file's language, but the detector, which was trained on prose, scores their signs as Polish or Chinese letters.
fn is_unit_or_amount(word: &[u8]) -> bool {
    const MICRO_SIGN: u8 = 0xb5;
    word.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic()).all(|part| {
        let mut signs = part.iter().filter(|byte| !byte.is_ascii());
        let Some(&sign) = signs.next() else { return true };
        let is_power = matches!(part, [_, b'm' | b't' | b'n', _] if !part[2].is_ascii());
        let is_symbol = part.len() <= 2 || is_power || part[0] == MICRO_SIGN;
        (0xa0..=0xbf).contains(&sign) && is_symbol && signs.next().is_none()
    })
}

/// The first distinct words that tell of the text's language.
fn sampled_words(bytes: &[u8]) -> Vec<&[u8]> {
    let mut seen = HashSet::new();
    let mut remaining = MAX_SAMPLE_BYTES;
    // No encoding uses a byte below '0' within a character.
    let words = bytes
        .split(|&byte| byte < b'0')
        .filter(|word| !word.is_ascii() && !is_unit_or_amount(word) && seen.insert(*word));
    words
        .map_while(|word| {
            let taken = &word[..word.len().min(remaining)];
            remaining -= taken.len();
            (!taken.is_empty()).then_some(taken)
        })
        .collect()
}

/// A declaration of UTF-8 or UTF-16 is ignored, since the bytes have already shown the declaration to be wrong.
fn declared_in_xml(bytes: &[u8]) -> Option<&'static Encoding> {
    let mut reader = quick_xml::Reader::from_reader(bytes.starts_with(b"<?xml").then_some(bytes)?);
    let Ok(Event::Decl(declaration)) = reader.read_event() else { return None };
    let encoding = Encoding::for_label_no_replacement(&declaration.encoding()?.ok()?)?;
    (encoding.output_encoding() != UTF_8).then_some(encoding)
}

/// Finds an encoding by its name, such as "Shift_JIS", or by its Windows code page, such as "cp932" or "ANSI_932".
pub fn named(name: &str) -> Option<&'static Encoding> {
    let name = name.trim().to_ascii_lowercase();
    let page = ["cp", "ansi_", "dos"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name);
    let label = match page {
        "932" => "shift_jis",
        "936" => "gbk",
        "949" => "euc-kr",
        "950" => "big5",
        "866" => "ibm866",
        "65001" => "utf-8",
        "latin-1" => "latin1",
        _ if page.parse::<u16>().is_ok() => &format!("windows-{page}"),
        _ => &name,
    };
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// The encoding that the option `encoding` names, if it is set.
pub fn chosen(option: Option<&str>) -> Result<Option<&'static Encoding>> {
    let Some(name) = option.filter(|name| !name.trim().is_empty()) else { return Ok(None) };
    match named(name) {
        None => refuse!("encoding: {} is not known; use a name such as utf-8, windows-1251 or shift_jis", quoted(name)),
        known => Ok(known),
    }
}

/// Drops a byte-order mark, and transcodes UTF-16 and text in a `chosen` encoding. Any other file stays as it is.
pub fn to_utf8(file: &File, chosen: Option<&'static Encoding>) -> Result<File> {
    let marked = Encoding::for_bom(&file.head(3)?);
    let Some((encoding, start)) = marked.or(chosen.map(|chosen| (chosen, 0))) else { return Ok(file.clone()) };
    let text = file.window(start as u64..file.size());
    if encoding == UTF_8 && chosen != Some(UTF_8) {
        return Ok(text);
    }
    let bytes = text.head(usize::MAX)?;
    let is_utf16 = encoding == UTF_16LE || encoding == UTF_16BE;
    if is_utf16 && !bytes.len().is_multiple_of(2) {
        refuse!("its UTF-16 text ends in the middle of a character; the file is cut short");
    }
    // Binary data after a header of text must stay as it is.
    if !is_utf16 && (bytes.contains(&0) || is_binary(&bytes)) {
        return Ok(text);
    }
    Ok(File::from_bytes(&file.name, decode_as(&bytes, encoding).into_owned().into_bytes()))
}

/// Drops a byte-order mark and transcodes UTF-16. Any other file stays as it is.
pub fn as_utf8(file: &File) -> Result<File> {
    to_utf8(file, None)
}

/// Turns "%20" back into a space, and so on.
pub fn percent_decoded(escaped: &str) -> String {
    decode(&Vec::from_iter(percent_encoding::percent_decode_str(escaped))).into_owned()
}

pub fn open_data_uri(uri: &str) -> Result<File> {
    let Some((_, encoded)) = uri.split_once(";base64,") else { refuse!("its data URI is not in base64") };
    let bytes = STANDARD_NO_PAD.decode(encoded.trim_end_matches('='));
    Ok(File::from_bytes("", bytes.map_err(|error| Error::input(format!("its base64 is damaged ({error})")))?))
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1253};

    use super::*;
    use crate::{EmptyFolder, Options, read_as_stored};
    use octant_data::{Dataset, Values};

    fn table_of(cell: &str, rows: usize) -> String {
        format!("name,x,y\n{}", format!("{cell},1,2\n").repeat(rows))
    }

    #[test]
    fn one_western_word_is_enough_however_often_it_is_repeated() {
        let cells = ["Küche", "20 °C", "45°12'", "m²", "Größe", "café", "5 €", "Estação", "Århus"];
        for text in cells.iter().flat_map(|cell| [table_of(cell, 1), table_of(cell, 500), cell.to_string()]) {
            assert_eq!(decode(&WINDOWS_1252.encode(&text).0), text);
        }
    }

    #[test]
    fn units_and_amounts_are_no_evidence_of_another_language() {
        let signs = ["X (µm)", "x_µm", "µmol", "£1200", "Price (£)", "m³", "km³/s", "µg/m³", "±5", "¥500", "®"];
        let others = [(WINDOWS_1252, "a"), (WINDOWS_1252, "Größe"), (WINDOWS_1250, "Wrocław"), (WINDOWS_1251, "Стена")];
        for (sign, (encoding, word)) in signs.iter().flat_map(|sign| others.map(|other| (sign, other))) {
            let text = table_of(&format!("{word} {sign}"), 3);
            let (bytes, _, has_unmappable) = encoding.encode(&text);
            assert!(has_unmappable || decode(&bytes) == text, "{text}");
        }
        let loaded = crate::tests::load("a.csv", b"X (\xb5m),Y (\xb5m),price\n1,2,\xa31200\n").unwrap();
        let Dataset::Table(table) = &loaded.dataset else { panic!("not a table") };
        let points = table.to_points(None).unwrap();
        assert_eq!(points.frame.unit.map(|unit| unit.metres()), Some(1e-6));
        assert_eq!(points.attributes[0].values, Values::F64(vec![1200.0]));
        assert!(loaded.warnings.is_empty());
    }

    #[test]
    fn western_tables_keep_their_names() {
        for names in [
            "Tromsø,Bodø,Lillestrøm,Gjøvik,Ålesund,Bærum",
            "Forlì,Cantù,Città,Cefalù,Nardò",
            "Höhe (m),Fläche m²,Volumen m³,Temperatur °C,Tür Süd,Straße,µg/m³",
            "Entrée,Pièce,Hôtel de ville,Façade,naïve,Œuvre",
            "Cámara,Baño,Salón,Almacén,Nº 1,São João",
        ] {
            assert_eq!(decode(&WINDOWS_1252.encode(names).0), names);
        }
    }

    #[test]
    fn other_scripts_are_detected() {
        let cases = [
            (SHIFT_JIS, "東京タワー"),
            (SHIFT_JIS, "ドア"),
            (GBK, "北京市朝阳区"),
            (BIG5, "臺北市信義區"),
            (EUC_KR, "서울특별시"),
            (WINDOWS_1251, "Камера у входа"),
            (WINDOWS_1253, "Κάμερα εισόδου"),
            (WINDOWS_1250, "Łeba"),
            (WINDOWS_1250, "Łuk"),
            (GBK, "北京"),
            (WINDOWS_1250, "Łódź, wejście główne, Świętokrzyska"),
        ];
        for (encoding, cell) in cases {
            let text = table_of(cell, 1);
            assert_eq!(decode(&encoding.encode(&text).0), text);
        }
    }

    #[test]
    fn utf8_is_not_copied_and_may_be_cut_short() {
        assert!(matches!(decode("Küche".as_bytes()), Cow::Borrowed("Küche")));
        assert_eq!(decode(&"Küche 東".as_bytes()[..9]), "Küche \u{fffd}");
    }

    #[test]
    fn a_streamed_file_has_one_encoding() {
        let bytes = WINDOWS_1251.encode("я\nКамера у входа\n").0.into_owned();
        assert_eq!(TextDecoder::new(&File::from_bytes("a.xyz", bytes.clone())).decode(&bytes[..1]), "я");
    }

    #[test]
    fn an_xml_declaration_names_the_encoding() {
        let text = r#"<?xml version="1.0" encoding="windows-1251"?><g id="я"/>"#;
        assert_eq!(decode(&WINDOWS_1251.encode(text).0), text);
    }

    #[test]
    fn the_option_overrides_detection() {
        let file = File::from_bytes("a.csv", WINDOWS_1251.encode(&table_of("я", 2)).0.into_owned());
        let read = |name: &str| {
            read_as_stored(&file, &EmptyFolder, &Options { encoding: Some(name.to_owned()), ..Options::default() })
        };
        for name in ["windows-1251", "CP1251", "1251"] {
            let Dataset::Table(table) = read(name).unwrap().dataset else { panic!("not a table") };
            assert_eq!(table.columns[0].values, Values::Text(vec!["я".to_owned(); 2]));
        }
        assert!(read("klingon").is_err_and(|error| error.to_string().contains("\"klingon\" is not known")));
    }
}
