//! Mesh files as tools export them, and damaged ones.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::Vec3;
use serde_json::{Value, json};
use sparkcast_effect::{Asset, AssetLimits, Baked, Geometry, pack_mesh};
use sparkcast_protocol::AssetKind;

const LIMITS: AssetLimits = AssetLimits { pixels: 64, triangles: 100 };

fn read(file: &[u8]) -> Result<Baked, String> {
    let (_, baked) = Asset::read(AssetKind::Mesh, file, LIMITS).map_err(|it| it.to_string())?;
    Baked::read(&baked.unwrap())
}

fn png(side: u32, color: [u8; 4]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(side, side, color.into())
        .write_to(&mut file, image::ImageFormat::Png)
        .unwrap();
    file.into_inner()
}

fn uri(file: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(file))
}

/// Each triangle's normal, twice as long as its area is.
fn faces(Geometry { vertices, indices, .. }: &Geometry) -> Vec<Vec3> {
    let corners = indices
        .as_chunks()
        .0
        .iter()
        .map(|it: &[u32; 3]| it.map(|at| Vec3::from(vertices[at as usize].position)));
    corners.map(|[a, b, c]| (b - a).cross(c - a)).collect()
}

/// Two squares that face +z: a red strip, and a larger, mirrored fan with a picture.
fn squares() -> (Value, Vec<u8>) {
    let corners = [0.0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0];
    let buffer = [bytemuck::cast_slice(&corners), &[0, 1, 3, 2][..]].concat();
    let attributes = json!({ "POSITION": 0, "TEXCOORD_0": 1 });
    let textured =
        |index| json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": index } } });
    let json = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1, 2], "translation": [9, 9, 9] }, { "mesh": 0 }, { "mesh": 1, "scale": [-3, 3, 3] }],
        "meshes": [
            { "primitives": [{ "attributes": attributes, "mode": 5, "material": 0 }, { "attributes": attributes, "mode": 1 }] },
            { "primitives": [{ "attributes": attributes, "mode": 6, "indices": 2, "material": 1 }] },
        ],
        "materials": [textured(0), textured(1)],
        "textures": [{ "source": 0 }, { "source": 1 }],
        "images": [{ "uri": uri(&png(2, [255, 0, 0, 255])) }, { "uri": uri(&png(4, [0, 0, 255, 255])) }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC2" },
            { "bufferView": 1, "componentType": 5121, "count": 4, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 48, "byteStride": 12 }, { "buffer": 0, "byteOffset": 48, "byteLength": 4 }],
        "buffers": [{ "byteLength": 52 }],
    });
    (json, buffer)
}

fn glb((json, buffer): &(Value, Vec<u8>)) -> Vec<u8> {
    let json = json.to_string().into_bytes();
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    gltf::Glb { header, json: json.into(), bin: Some(buffer.into()) }.to_vec().unwrap()
}

#[test]
fn a_gltf_scene_becomes_one_mesh_with_its_largest_picture() {
    let Baked { geometry, is_closed, has_holes } = read(&glb(&squares())).unwrap();
    assert!(!is_closed && !has_holes);
    assert_eq!(faces(&geometry), [0.0625, 0.0625, 0.5625, 0.5625].map(|it| Vec3::Z * it));
    assert_eq!(geometry.picture, Some(png(4, [0, 0, 255, 255])));
    let looks = Vec::from_iter(geometry.vertices.iter().map(|it| (it.normal, it.color)));
    let (small, large) =
        (([0, 0, 32_767, 0], [255, 0, 0, 255]), ([0, 0, 32_767, 32_767], [255; 4]));
    assert_eq!(looks, [[small; 4], [large; 4]].concat());

    let (mut json, buffer) = squares();
    json["buffers"][0]["uri"] = "two%20squares.bin".into();
    let loose = json.to_string().into_bytes();
    assert!(read(&loose).unwrap_err().contains("external file \"two%20squares.bin\""));
    let packed = pack_mesh(loose, |path| (path == "two squares.bin").then(|| buffer.clone()));
    assert_eq!(read(&packed).unwrap().geometry, geometry);
}

#[test]
fn an_obj_file_may_have_concave_faces_loose_edges_and_materials_beside_it() {
    let file = "\u{feff}mtllib l.mtl\r\no L\r\nv 2 1 0\r\nv 1 1 0\r\nv 1 2 0\r\nv 0 2 0 # top\r\nv 0 0 0\r\nv 2 0 0\r\n\
                usemtl green\r\nf 1 2 3 4 5 6\r\nl 1 3 5\r\n";
    let packed = pack_mesh(file.into(), |_| Some(b"newmtl green\nKd 0 1 0\nd 0.5".into()));
    let (bare, green) = (read(file.as_bytes()).unwrap(), read(&packed).unwrap());
    assert_eq!(faces(&bare.geometry).iter().map(|it| it.z.abs()).sum::<f32>(), 1.5);
    assert!(faces(&bare.geometry).iter().all(|it| it.z > 0.0));
    assert_eq!(
        [&bare, &green].map(|it| (it.geometry.vertices[0].color, it.has_holes)),
        [([255; 4], false), ([0, 255, 0, 128], true)]
    );
}

#[test]
fn only_some_of_an_obj_files_objects_may_have_colours_and_normals() {
    let file = "o plain\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n\
                o red\nv 0 0 1 1 0 0\nv 1 0 1 1 0 0\nv 0 1 1 1 0 0\nvn 0 1 0\nf 4//1 5//1 6//1";
    let vertices = read(file.as_bytes()).unwrap().geometry.vertices;
    let found = [0, 3].map(|at| (vertices[at].color, vertices[at].normal));
    assert_eq!(found, [([255; 4], [0, 0, 32_767, 0]), ([255, 0, 0, 255], [0, 32_767, 0, 0])]);
}

#[test]
fn what_is_unsupported_oversized_or_damaged_is_named() {
    let cases = [
        ("/extensionsRequired", json!(["KHR_draco_mesh_compression"]), "Draco"),
        ("/extensionsRequired", json!(["EXT_meshopt_compression"]), "meshopt compression"),
        ("/extensionsRequired", json!(["KHR_texture_basisu"]), "KTX2"),
        ("/nodes/0/children", json!([0]), "node 0"),
        ("/nodes/0/children", json!([]), "without triangles"),
        ("/accessors/0/count", json!(1u64 << 62), "not there"),
        ("/accessors/0/count", json!(3), "not there"),
        (
            "/accessors/2",
            json!({ "componentType": 5121, "count": 1u64 << 40, "type": "SCALAR" }),
            "over 100 triangles",
        ),
        ("/images/1/uri", uri(&png(9, [0; 4])).into(), "9x9"),
        ("/images/1/uri", uri(b"GIF").into(), "a picture that is not"),
    ];
    for (place, value, cause) in cases {
        let mut file = squares();
        file.0["extensionsRequired"] = json!([]);
        *file.0.pointer_mut(place).unwrap() = value;
        let error = read(&glb(&file)).unwrap_err();
        assert!(error.contains(cause), "{place}: {error}");
    }
    let others = [
        ("Kaydara FBX Binary", "FBX"),
        ("", "neither"),
        ("v 0 0 0\nv 1 0 0\nl 1 2", "points and lines"),
        ("v 0 0 0\n\nv 1 x 0\nv 0 1 0", "line 3"),
        ("v 0 0 0\nv 1 0 0\nf 1 2 3", "not there"),
        ("v 0 0 0\nv 1 0 0\nv 0 nan 0\nf 1 2 3", "not a number"),
    ];
    for (file, cause) in others {
        let error = read(file.as_bytes()).unwrap_err();
        assert!(error.contains(cause), "{file}: {error}");
    }
    let whole = glb(&squares());
    for at in 0..whole.len() {
        assert!(read(&whole[..at]).is_err());
        _ = read(&[&whole[..at], &[[0, b'9', 255][at % 3]], &whole[at + 1..]].concat());
    }
}
