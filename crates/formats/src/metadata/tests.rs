//! Tests that a file without its comments and metadata reads as the same dataset, and holds none of them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use crate::plan::tests::jpeg;
use crate::tests::load;
use crate::{File, Options, inflate, png};

fn stripped(name: &str, bytes: &[u8]) -> Option<Vec<u8>> {
    let excerpt = super::stripped(&File::from_bytes(name, bytes.to_vec()), &Options::default()).unwrap()?;
    Some(excerpt.file.bytes().unwrap())
}

fn has_secret(bytes: &[u8]) -> bool {
    let unpacked = inflate::gunzip(&File::from_bytes("", bytes.to_vec())).unwrap().bytes().unwrap();
    String::from_utf8_lossy(&unpacked).replace('\0', "").contains("SECRET")
}

/// Every `SECRET` must go, and stripping a second time must change nothing.
#[track_caller]
fn check(name: &str, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let copy = stripped(name, bytes.as_ref()).unwrap();
    assert!(has_secret(bytes.as_ref()) && !has_secret(&copy), "{}", String::from_utf8_lossy(&copy));
    assert_eq!(load(name, &copy).unwrap().dataset, load(name, bytes).unwrap().dataset);
    assert_eq!(stripped(name, &copy), None);
    copy
}

fn png_with_text() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut bytes, 2, 1);
    encoder.set_color(::png::ColorType::Indexed);
    encoder.set_palette(vec![0, 0, 0, 90, 0, 0]);
    encoder.set_trns(vec![0, 255]);
    encoder.add_text_chunk("Author".into(), "SECRET".into()).unwrap();
    encoder.write_header().unwrap().write_image_data(&[0, 1]).unwrap();
    [&bytes[..], b"SECRET"].concat()
}

#[test]
fn meshes_of_any_size_and_encoding_lose_their_comments() {
    let rows = "v 0 0 1 # SECRET\r\n".repeat(20_000);
    let obj = format!("# SECRET\r\no Tür#1 # SECRET\n{rows}v 1 0 0\n  #SECRET \\\nv 0 1 \\\n0\nf 1 -2 -1\n#SECRET");
    assert!(String::from_utf8(check("a.obj", &obj)).unwrap().starts_with("\r\no Tür#1\nv 0 0 1\r\n"));
    let small = obj.replace(&rows, "v 0 0 1\n");
    check("a.obj", Vec::from_iter(format!("\u{feff}{small}").encode_utf16().flat_map(u16::to_le_bytes)));
    check("a.obj.gz", inflate::gzip(&File::from_bytes("", small.into())).unwrap().bytes().unwrap());
    check("a.off", "OFF\n# SECRET\n3 1 0\n0 0 0 # SECRET\n1 0 0\n0 1 0\n3 0 1 2\n");

    let ply = |format: &str, body: &str| {
        let properties = "property uchar x\nproperty uchar y\nproperty uchar z";
        format!(
            "ply\nformat {format} 1.0\ncomment SECRET\nobj_info SECRET\nelement vertex 2\n{properties}\nend_header\n{body}"
        )
    };
    check("a.ply", ply("binary_little_endian", "\n#\r\0\x01\x02"));
    check("a.ply", ply("ascii", "1 2 3 # SECRET\n# SECRET\n4 5 6\n"));

    let facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet";
    check("a.stl", format!("solid SECRET\n{facet}\nendsolid SECRET\n"));
    let mut stl = format!("{:80}", "solid SECRET COLOR=abcd SECRET").into_bytes();
    stl.extend([&[1, 0, 0, 0][..], &[0; 48], &[0, 0x80]].concat());
    check("a.stl", stl);
}

#[test]
fn fields_lose_their_titles_and_free_keys() {
    let nrrd = "NRRD0004|# SECRET|type: uchar|dimension: 3|PatientName:=SECRET|sizes: 2 2 1|encoding: raw||#a:=";
    check("a.nrrd", nrrd.replace('|', "\n"));
    check("a.nrrd", nrrd.replace('|', "\r\n"));
    let vtk = "# vtk DataFile Version 3.0|SECRET|ASCII|DATASET POLYDATA|POINTS 1 float|1 2 3|";
    check("a.vtk", vtk.replace('|', "\n"));
    check("a.vtk", vtk.replace('|', "\r\n"));
}

#[test]
fn a_map_of_any_size_and_encoding_keeps_only_its_keys() {
    let map = [b"# SECRET \xfc\n".repeat(3000), b"image: a.pgm\nauthor: SECRET\nresolution: 0.5\n".to_vec()].concat();
    assert_eq!(stripped("a.yaml", &map).unwrap(), b"image: a.pgm\nresolution: 0.5\n");
}

#[test]
fn pictures_keep_only_their_pixels_and_their_orientation() {
    check("a.png", png_with_text());
    assert_eq!(stripped("a.png", &png::encode(1, 1, &[9; 3]).unwrap()), None);
    check("a.pgm", "P5\n# SECRET\n2 # SECRET\n1\n255\n#a");
    for orientation in [1, 3, 6] {
        let mut bytes = jpeg(orientation);
        // The text joins the EXIF segment, and then follows as XMP, as a comment and after the end.
        let exif_end = 4 + usize::from(bytes[5]);
        bytes[5] += 6;
        bytes.splice(exif_end..exif_end, *b"SECRET\xff\xe1\0\x08SECRET\xff\xfe\0\x08SECRET");
        bytes.extend(b"SECRET");
        check("a.jpg", bytes);
    }
}

#[test]
fn a_tiff_loses_its_descriptive_tags() {
    use tiff::encoder::{TiffEncoder, colortype::Gray8};
    fn encode<K: tiff::encoder::TiffKind>(mut encoder: TiffEncoder<&mut std::io::Cursor<Vec<u8>>, K>) {
        let mut image = encoder.new_image::<Gray8>(2, 1).unwrap();
        image.encoder().write_tag(tiff::tags::Tag::Artist, "SECRET").unwrap();
        image.encoder().write_tag(tiff::tags::Tag::ImageDescription, "a long SECRET").unwrap();
        image.write_data(&[7, 8]).unwrap();
    }
    let [mut classic, mut big] = [(); 2].map(|()| std::io::Cursor::new(Vec::new()));
    encode(TiffEncoder::new(&mut classic).unwrap());
    encode(TiffEncoder::new_big(&mut big).unwrap());
    check("a.tif", classic.into_inner());
    check("a.tif", big.into_inner());
}

#[test]
fn an_aux_xml_keeps_only_what_is_read() {
    let xml = "<PAMDataset><SRS>EPSG:2263</SRS><!-- @ --><Metadata><MDI key='a'>@</MDI><Lineage path='@'/></Metadata>\
        <PAMRasterBand band='1'><Scale>2</Scale></PAMRasterBand></PAMDataset>";
    let wanted = "<PAMDataset><SRS>EPSG:2263</SRS><Metadata></Metadata>\
        <PAMRasterBand band='1'><Scale>2</Scale></PAMRasterBand></PAMDataset>";
    assert_eq!(stripped("a.tif.aux.xml", xml.as_bytes()).unwrap(), wanted.as_bytes());
}

#[test]
fn gltf_loses_its_remarks_and_those_of_its_images() {
    let corners: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let picture = png_with_text();
    let binary = [bytemuck::cast_slice(&corners), &b"SECRET"[..], &picture].concat();
    let view = |start: usize, length: usize| json!({ "buffer": 0, "byteOffset": start, "byteLength": length });
    let json = json!({
        "asset": { "version": "2.0", "copyright": "SECRET" }, "buffers": [{ "byteLength": binary.len() }],
        "bufferViews": [view(0, 36), view(36, 6), view(42, picture.len())],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 }],
        "meshes": [{ "name": "SECRET", "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "materials": [{
            "name": "wall", "extras": { "path": "SECRET" }, "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } },
        }],
        "textures": [{ "source": 1 }], "images": [{ "bufferView": 1 }, { "bufferView": 2 }, { "uri": "SECRET.png" }],
    });
    let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let chunks = [chunk(b"JSON", json.to_string().as_bytes()), chunk(b"BIN\0", &binary)].concat();
    let glb = [&b"glTF\x02\0\0\0"[..], &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat();
    let uri = |bytes: &[u8]| json!(format!("data:;base64,{}", STANDARD.encode(bytes)));
    let mut text = json;
    text["buffers"][0] = json!({ "uri": uri(&binary[..36]) });
    text["images"][1] = json!({ "uri": uri(&picture) });
    for (name, bytes) in [("a.glb", glb), ("a.gltf", text.to_string().into_bytes())] {
        let copy = stripped(name, &bytes).unwrap();
        assert!(!has_secret(&copy) && stripped(name, &copy).is_none());
        let [original, copy] = [bytes, copy].map(|bytes| match load(name, bytes).unwrap().dataset {
            octant_data::Dataset::Mesh(mesh) => mesh,
            other => panic!("not a mesh: {other:?}"),
        });
        assert_eq!((&copy.points, &copy.materials), (&original.points, &original.materials));
        let image = &copy.textures.images[0].encoded;
        assert!(!has_secret(image));
        assert_eq!(load("a.png", image).unwrap().dataset, load("a.png", &picture).unwrap().dataset);
    }
}
