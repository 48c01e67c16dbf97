//! Reads glTF and OBJ files. Each format gives loose triangles, which `faces` joins into a [`Geometry`].

mod accessor;
mod faces;
mod gltf;
mod obj;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Geometry;
use crate::{AssetError, AssetLimits};

type Result<T> = std::result::Result<T, AssetError>;
/// A mesh, and where it was in its file.
type Placed = (Geometry, super::Corners);
/// Gives the file at a path that a mesh names.
type Neighbours<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

const BINARY: &str = "model/gltf-binary";
const JSON: &str = "model/gltf+json";
const OBJ: &str = "model/obj";
/// How the files of some other formats begin.
const OTHERS: [(&[u8], &str); 7] = [
    (b"Kaydara FBX", "an FBX"),
    (b"; FBX", "an FBX"),
    (b"BLENDER", "a Blender"),
    (b"ply", "a PLY"),
    (b"solid ", "an STL"),
    (b"PXR-USDC", "a USD"),
    (b"PK\x03\x04", "a zip"),
];

pub(crate) fn media_type(file: &[u8]) -> &'static str {
    match file {
        [b'g', b'l', b'T', b'F', ..] => BINARY,
        _ if Geometry::is_baked(file) => Geometry::MEDIA_TYPE,
        _ if text(&file[..file.len().min(1024)]).trim_start().starts_with('{') => JSON,
        _ => OBJ,
    }
}

pub(crate) fn read(file: &[u8], limits: AssetLimits) -> Result<Placed> {
    if let Some((_, format)) = OTHERS.iter().find(|it| file.starts_with(it.0)) {
        return Err(
            format!("{format} file, which is not supported; export it as glTF or OBJ").into()
        );
    }
    match media_type(file) {
        BINARY | JSON => gltf::read(file, limits),
        _ => obj::read(&text(file), limits),
    }
}

/// A .gltf or an .obj file with the files that it needs put into it, so that it can be stored alone. What
/// cannot be found or read is left as it is, for the reader to name.
pub fn pack_mesh(file: Vec<u8>, mut find: impl FnMut(&str) -> Option<Vec<u8>>) -> Vec<u8> {
    let packed = match media_type(&file) {
        JSON => gltf::pack(&text(&file), &mut find),
        OBJ => obj::pack(&text(&file), &mut find),
        _ => None,
    };
    packed.map_or(file, String::into_bytes)
}

fn text(file: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(file).0
}

fn to_data_uri(file: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(file))
}

fn from_data_uri(uri: &str) -> Result<Vec<u8>> {
    match uri.strip_prefix("data:").and_then(|it| it.split_once(";base64,")) {
        Some((_, data)) => BASE64_STANDARD.decode(data).map_err(|error| format!("a mesh with damaged base64: {error}").into()),
        None => Err(format!(
            "a mesh that needs the external file {:?}; export it as one .glb file, or use `sparkcast push` with that file beside it",
            String::from_iter(uri.chars().take(200))
        )
        .into()),
    }
}
