//! Tests that a stripped file reads as the same dataset, and holds nothing that is unused and unseen.

use std::path::Path;

use crate::plan::tests::dxf;
use crate::{EmptyFolder, File, Options, detect, sharing};

/// Checks the dataset, and that stripping a second time changes nothing.
fn stripped(name: &str, bytes: &[u8]) -> Vec<u8> {
    let file = |bytes: &[u8]| File::from_bytes(name, bytes.to_vec());
    let options = Options::default();
    let strip = |bytes: &[u8]| {
        sharing::used_part(&file(bytes), &options)
            .unwrap()
            .map_or(bytes.to_vec(), |excerpt| excerpt.file.bytes().unwrap())
    };
    let read = |bytes: &[u8]| detect::read(&file(bytes), &EmptyFolder, &options).unwrap().dataset;
    let copy = strip(bytes);
    assert!(read(&copy) == read(bytes), "{name}");
    assert_eq!(String::from_utf8_lossy(&strip(&copy)), String::from_utf8_lossy(&copy));
    copy
}

/// Every `SECRET` must go, and every `SHOWN` must stay.
fn check(name: &str, bytes: impl AsRef<[u8]>) {
    let copy = stripped(name, bytes.as_ref());
    let copy = String::from_utf8_lossy(&copy);
    assert!(!copy.contains("SECRET"), "{copy}");
    let shown = String::from_utf8_lossy(bytes.as_ref()).matches("SHOWN").count();
    assert_eq!(copy.matches("SHOWN").count(), shown, "{copy}");
}

const DRAWING: &str = "0 SECTION 2 HEADER 9 $LASTSAVEDBY 1 SECRET 9 $INSUNITS 70 1 9 $CUSTOMPROPERTY 1 SECRET 0 ENDSEC \
    0 SECTION 2 CLASSES 0 CLASS 1 SECRET 0 ENDSEC \
    0 SECTION 2 TABLES 0 LAYER 2 SECRET 0 LAYER 2 Draft 290 0 1001 AcAecLayerStandard 1000 SECRET \
    0 STYLE 3 SECRET 0 ENDSEC 0 SECTION 2 BLOCKS 0 BLOCK 2 SECRET 0 TEXT 1 SECRET 0 ENDBLK \
    0 BLOCK 2 *Paper_Space0 0 MTEXT 1 SECRET 0 ENDBLK 0 BLOCK 2 Xref 70 4 1 SECRET 0 ENDBLK \
    0 BLOCK 2 Door 4 SECRET 0 LINE 11 1 0 TEXT 1 SHOWN 0 ATTDEF 1 SECRET 3 SECRET 0 ENDBLK \
    0 BLOCK 2 Cut 0 LINE 11 9 0 TEXT 10 8 1 SECRET 0 ENDBLK 0 BLOCK 2 Title 0 LINE 21 3 0 TEXT 1 SECRET 0 ENDBLK \
    0 BLOCK 2 *D1 0 MTEXT 1 SHOWN 0 ENDBLK 0 BLOCK 2 *D2 0 MTEXT 1 SECRET 0 ENDBLK 0 ENDSEC \
    0 SECTION 2 ENTITIES 0 TEXT 8 WALLS 60 1 1 SECRET 0 LINE 8 walls 11 5 1001 SECRET 1000 SECRET \
    0 LINE 21 5 1001 OCTANT 1070 1 0 LINE 8 Draft 21 7 0 TEXT 8 Draft 1 SECRET 0 TEXT 67 1 1 SECRET \
    0 MTEXT 102 {APP 1 SECRET 102 } 3 SHOWN 1 SHOWN 0 INSERT 2 Xref 0 INSERT 2 Door 0 ATTRIB 2 SECRET 1 SHOWN 0 SEQEND \
    0 INSERT 67 1 2 Title 0 ATTRIB 1 SECRET 0 SEQEND 0 DIMENSION 2 *D1 0 DIMENSION 67 1 2 *D2 1 SECRET \
    0 INSERT 102 {ACAD_XDICTIONARY 360 A 102 } 2 Cut 0 OLE2FRAME 3 SECRET \
    0 MLINE 2 Wall 11 0 12 1 23 1 74 1 41 0 74 1 41 1 11 4 12 1 23 1 74 1 41 0 74 1 41 1 0 ENDSEC \
    0 SECTION 2 OBJECTS 0 DICTIONARY 5 A 3 SECRET 360 F 3 ACAD_FILTER 360 B 0 DICTIONARY 5 B 3 SPATIAL 360 C \
    0 SPATIAL_FILTER 5 C 10 -1 20 -1 10 2 20 2 0 MLINESTYLE 2 Wall 70 272 3 SECRET 0 XRECORD 5 F 1 SECRET \
    0 IMAGEDEF 1 SECRET 0 ENDSEC 0 EOF";

#[test]
fn a_dxf_keeps_only_what_is_read_or_shown() {
    let words: Vec<&str> = DRAWING.split_whitespace().collect();
    check("a.dxf", format!("999\nSECRET\n{}\nSECRET", words.join("\n")));

    let mut binary = b"AutoCAD Binary DXF\r\n\x1a\0".to_vec();
    for pair in words.chunks(2) {
        let code: u16 = pair[0].parse().unwrap();
        binary.extend(code.to_le_bytes());
        match code {
            10..=59 => binary.extend(pair[1].parse::<f64>().unwrap().to_le_bytes()),
            60..=79 | 1070 => binary.extend(pair[1].parse::<i16>().unwrap().to_le_bytes()),
            290 => binary.push(pair[1].parse().unwrap()),
            _ => binary.extend(pair[1].bytes().chain([0])),
        }
    }
    check("a.dxf", binary);
}

#[test]
fn a_dxf_keeps_its_encoding_so_that_the_user_can_still_choose_another() {
    let text = dxf("", "0 LINE 8 Küche 11 1").replace("made-up", "SECRET");
    let bytes = encoding_rs::WINDOWS_1252.encode(&text).0;
    check("a.dxf", &bytes);
    assert!(stripped("a.dxf", &bytes).contains(&0xfc));
}

#[test]
fn an_svg_keeps_only_what_is_read() {
    let drawing = r##"<?xml version="1.0"?><?editor SECRET?><!DOCTYPE svg [<!ENTITY a "SECRET">]>
        <svg xmlns="http://www.w3.org/2000/svg" inkscape:export-filename="SECRET" width="9cm" height="9cm"
            viewBox="0 0 9 9" stroke="red"><!-- SECRET --><metadata>SECRET</metadata><title>SECRET</title>
        <sodipodi:namedview id="SECRET"/><script>SECRET</script>SECRET
        <style>/* SECRET */ .SECRET{fill:red} desc + path{display:none} [data-k=SECRET]{visibility:hidden}</style>
        <defs><text id="u">SECRET</text><text id="v">SECRET</text><symbol id="SECRET"><path d="M0 0H1"/></symbol>
            <symbol id="s" viewBox="0 0 1 1"><desc>SECRET</desc><path d="M0 0H1"/></symbol>
            <clipPath id="c"><rect width="2" height="9"/><image href="SECRET"/></clipPath>
            <filter id="f"><feColorMatrix result="SECRET"/></filter>
            <g fill="white" id="SECRET2"><mask id="m"><rect width="3" height="9"/>
                <rect x="5" width="1" height="9" fill="black" filter="url(#f)"/><text y="900">SECRET</text></mask></g>
        </defs>
        <g inkscape:groupmode="layer" inkscape:label="A &amp; SHOWN" id="SECRET3"><g id="SECRET4">
            <desc>SECRET</desc><path d="M0 1H9"/><path d="M0 2H9" data-k="SECRET"/><path d="M0 3H9" display="none"/>
            <path d="M0 4H9" clip-path="url(#c)" style="fill:url(SECRET.svg#a);-inkscape-note:SECRET"/>
            <a href="SECRET"><path d="M0 5H9" mask="url(#m)" onclick="SECRET"/></a></g></g>
        <use xlink:href="#s" width="2" height="2"/><use href="#v"/><use href="SECRET.svg#a"/><image href="SECRET"/>
        <switch><foreignObject><p>SECRET</p></foreignObject><text>SECRET</text><text>SECRET</text></switch>
        <text x="900">SECRET</text><text fill="none" stroke="none">SECRET</text><text font-size="0">SECRET</text>
        <text>SECRET &lt;<title>SECRET</title><tspan opacity="0">SECRET</tspan></text>
        <g display="none"><flowRoot><flowPara>SECRET</flowPara></flowRoot></g></svg><!-- SECRET -->"##;
    check("a.svg", drawing);
}

#[test]
fn small_meshes_and_maps_lose_their_comments() {
    check("a.obj", "# SECRET\r\no SHOWN#1\nv 0 0 0 # SECRET\nv 1 0 0\n  #SECRET \\\nv 0 1 \\\n0\nf 1 2 3\n");
    let header = "ply\nformat binary_little_endian 1.0\ncomment SECRET\nobj_info SECRET\nelement vertex 2\n\
        property uchar x\nproperty uchar y\nproperty uchar z\nend_header\n";
    check("a.ply", format!("{header}\n#\r\0\x01\x02"));

    let map = "# SECRET\nimage: 'a #1.pgm' # SECRET\nauthor: SECRET\nresolution: 0.5\norigin:\n- -1\n- 2\n- 0\n";
    let excerpt = sharing::used_part(&File::from_bytes("a.yaml", map.into()), &Options::default()).unwrap().unwrap();
    assert_eq!(excerpt.file.bytes().unwrap(), b"image: \"a #1.pgm\"\nresolution: 0.5\norigin: [-1, 2, 0]\n");

    let model = File::from_bytes("a.obj", "usemtl a\nv 0 0 0\nf 1 1 1\n".into());
    let library = File::from_bytes("a.mtl", "newmtl a\nKd 1 0 0 # SECRET\n".into());
    let excerpt = crate::mesh::material_statements(&library, &model).unwrap().unwrap();
    assert_eq!(excerpt.file.bytes().unwrap(), b"newmtl a\nKd 1 0 0\n");
}

#[test]
#[ignore = "needs the sample files in ../shared/data"]
fn real_drawings_read_the_same_when_stripped() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/plan");
    for name in ["barnsbury_extended1.dxf", "gallery.dxf", "house.dxf", "home.svg"] {
        let bytes = std::fs::read(folder.join(name)).unwrap();
        assert!(stripped(name, &bytes).len() < bytes.len(), "{name}");
    }
}
