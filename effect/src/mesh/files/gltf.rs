//! Reads the triangles and the base colours of a glTF file's default scene, at rest.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Display;

use glam::{DMat3, DMat4, DQuat, DVec3, DVec4, Vec2, Vec4};
use gltf::json::material::AlphaMode;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Node, Root};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use super::accessor::{Data, valid};
use super::faces::{Corner, Face, join};
use super::{Neighbours, Result, from_data_uri, text, to_data_uri};
use crate::{AssetError, AssetLimits};

/// Each takes up to some hundred bytes of memory, and may take three in the file.
const MAX_VALUES: usize = 400_000;
/// The extensions that a file may require: those that are read, and those that change no triangle.
const HARMLESS: [&str; 6] = [
    "KHR_materials_",
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_animation_pointer",
];
/// What an exporter's options call some of the others.
const KNOWN_AS: [(&str, &str); 4] = [
    ("draco", "Draco compression"),
    ("meshopt", "meshopt compression"),
    ("basisu", "KTX2 textures"),
    ("avif", "AVIF textures"),
];
const SPECULAR: &str = "KHR_materials_pbrSpecularGlossiness";

fn damaged(cause: impl Display) -> AssetError {
    format!("not a whole glTF file: {cause}").into()
}

fn parse(text: &str) -> Result<Value> {
    if text.bytes().filter(|it| b",[{".contains(it)).count() > MAX_VALUES {
        return Err(format!("a glTF file with over {MAX_VALUES} values in its JSON").into());
    }
    serde_json::from_str(text).map_err(damaged)
}

pub(super) fn read(file: &[u8], limits: AssetLimits) -> Result<super::Placed> {
    let (mut json, mut blob) = match file {
        // The crate subtracts its header from this length.
        [b'g', b'l', b'T', b'F', _, _, _, _, ..12, 0, 0, 0, ..] => {
            return Err(damaged("its length is wrong"));
        }
        [b'g', b'l', b'T', b'F', ..] => {
            let parts = gltf::Glb::from_slice(file).map_err(damaged)?;
            (parse(&text(&parts.json))?, parts.bin)
        }
        _ => (parse(&text(file))?, None),
    };
    check_support(&json)?;
    // They are not needed, and the crate refuses some that are valid.
    for key in ["animations", "cameras", "skins", "extensions"] {
        json.as_object_mut().map(|it| it.remove(key));
    }
    let root = Root::deserialize(&json).map_err(damaged)?;
    let buffers = root.buffers.iter().map(|buffer| match &buffer.uri {
        Some(uri) => from_data_uri(uri).map(Cow::Owned),
        None => Ok(blob.take().unwrap_or_default()),
    });
    let data = Data { buffers: buffers.collect::<Result<_>>()?, root };

    let (mut faces, mut count) = (Vec::new(), 0u64);
    for (mesh, matrix) in placed_meshes(&data.root)? {
        let absent = || damaged(format_args!("there is no mesh {mesh}"));
        for primitive in &data.root.meshes.get(mesh).ok_or_else(absent)?.primitives {
            let broken = || damaged(format_args!("mesh {mesh} names data that is not there"));
            let triangles = triangles_in(&data, primitive).ok_or_else(broken)?;
            // One with none takes its time too.
            count = count.saturating_add(triangles.max(1) as u64);
            limits.check_triangles(count)?;
            if triangles > 0 {
                add_faces(&mut faces, (&data, &json), (primitive, triangles), matrix)
                    .ok_or_else(broken)?;
            }
        }
    }
    let picture = |number: usize| {
        let image = data.root.images.get(number);
        match image.and_then(|it| it.uri.as_ref()) {
            Some(uri) => from_data_uri(uri),
            None => {
                let file = image.and_then(|it| data.view(it.buffer_view?));
                file.map(Vec::from)
                    .ok_or_else(|| damaged(format_args!("there is no image {number}")))
            }
        }
    };
    join(faces, picture, limits)
}

fn check_support(json: &Value) -> Result<()> {
    let unsupported =
        |what: &str| Err(format!("a glTF file with {what}, which is not supported").into());
    if json["asset"]["version"].as_str().is_some_and(|it| !it.starts_with("2.")) {
        return unsupported("another version than 2");
    }
    let mut required =
        json["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let Some(name) = required.find(|name| !HARMLESS.iter().any(|it| name.starts_with(it))) else {
        return Ok(());
    };
    let known = KNOWN_AS.iter().find(|it| name.contains(it.0)).map_or("an extension", |it| it.1);
    unsupported(&format!("{known} ({})", String::from_iter(name.escape_debug().take(100))))
}

/// The number of each mesh that a node shows, and where it stands.
fn placed_meshes(root: &Root) -> Result<Vec<(usize, DMat4)>> {
    let Some(scene) = root.scenes.get(root.scene.map_or(0, |it| it.value())) else {
        return Ok((0..root.meshes.len()).map(|mesh| (mesh, DMat4::IDENTITY)).collect());
    };
    let (mut placed, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pending =
        Vec::from_iter(scene.nodes.iter().rev().map(|it| (it.value(), DMat4::IDENTITY)));
    while let Some((number, parent)) = pending.pop() {
        let node = root.nodes.get(number).filter(|_| seen.insert(number));
        let node = node
            .ok_or_else(|| damaged(format_args!("node {number} is missing, or has two parents")))?;
        let matrix = parent * matrix_of(node);
        placed.extend(node.mesh.map(|it| (it.value(), matrix)));
        pending.extend(node.children.iter().flatten().rev().map(|it| (it.value(), matrix)));
    }
    Ok(placed)
}

fn matrix_of(node: &Node) -> DMat4 {
    if let Some(columns) = node.matrix {
        return DMat4::from_cols_array(&columns.map(f64::from));
    }
    let vector =
        |given: Option<[f32; 3]>, usual| DVec3::from(given.unwrap_or([usual; 3]).map(f64::from));
    let turn = node.rotation.and_then(|it| DVec4::from(it.0.map(f64::from)).try_normalize());
    let turn = turn.map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DMat4::from_scale_rotation_translation(
        vector(node.scale, 1.0),
        turn,
        vector(node.translation, 0.0),
    )
}

/// Points and lines have none.
fn triangles_in(data: &Data, primitive: &Primitive) -> Option<usize> {
    let Some(&positions) = primitive.attributes.get(&Checked::Valid(Semantic::Positions)) else {
        return Some(0);
    };
    let corners = data.accessor(primitive.indices.unwrap_or(positions))?.count;
    Some(match valid(&primitive.mode)? {
        Mode::Triangles => corners / 3,
        Mode::TriangleStrip | Mode::TriangleFan => corners.saturating_sub(2),
        _ => 0,
    })
}

fn add_faces(
    faces: &mut Vec<Face>,
    (data, json): (&Data, &Value),
    (primitive, triangles): (&Primitive, usize),
    matrix: DMat4,
) -> Option<()> {
    let material = primitive.material.map_or(&Value::Null, |it| &json["materials"][it.value()]);
    let base = BaseColor::of(material, json);
    let alpha_mode = primitive.material.and_then(|it| valid(&data.root.get(it)?.alpha_mode));
    let is_opaque = matches!(alpha_mode, None | Some(AlphaMode::Opaque));

    let optional = |index: Option<_>| index.map_or(Some(None), |it| data.accessor(it).map(Some));
    let attribute =
        |semantic| optional(primitive.attributes.get(&Checked::Valid(semantic)).copied());
    let (indices, positions) = (optional(primitive.indices)?, attribute(Semantic::Positions)??);
    let (normals, colors) = (attribute(Semantic::Normals)?, attribute(Semantic::Colors(0))?);
    let uvs = attribute(Semantic::TexCoords(base.uv_set))?;
    // The cofactors turn normals as the inverse's transpose does, also where there is no inverse.
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = DMat3::from_mat4(matrix);
    let is_mirrored = matrix.determinant() < 0.0;
    let for_normals =
        DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if is_mirrored { -1.0 } else { 1.0 };
    let corner = |at: usize| {
        let index = indices.as_ref().map_or(Some(at), |it| Some(it.get(at)?[0] as usize))?;
        let [normal, uv, color] =
            [&normals, &uvs, &colors].map(|it| it.as_ref()?.get(index).map(DVec4::from));
        Some(Corner {
            position: (matrix * DVec4::from(positions.get(index)?).with_w(1.0)).truncate(),
            normal: normal.map(|it| (for_normals * it.truncate()).normalize_or_zero().as_vec3()),
            uv: uv.map(|it| base.mapped(it.truncate().truncate().as_vec2())),
            color: base.factor * color.map_or(Vec4::ONE, |it| it.as_vec4()),
        })
    };
    for n in 0..triangles {
        let [a, b, c] = match valid(&primitive.mode)? {
            Mode::TriangleStrip => [n, n + 1 + n % 2, n + 2 - n % 2],
            Mode::TriangleFan => [n + 1, n + 2, 0],
            _ => [3 * n, 3 * n + 1, 3 * n + 2],
        };
        let [b, c] = if is_mirrored { [c, b] } else { [b, c] };
        faces.push(Face {
            corners: [corner(a)?, corner(b)?, corner(c)?],
            picture: base.image,
            is_opaque,
        });
    }
    Some(())
}

/// What is used of a material.
struct BaseColor {
    factor: Vec4,
    image: Option<usize>,
    uv_set: u32,
    /// The scale, the turn and the offset of its picture.
    mapping: [Vec2; 3],
}

impl BaseColor {
    fn of(material: &Value, json: &Value) -> BaseColor {
        let (factor, usage) =
            match (&material["extensions"][SPECULAR], &material["pbrMetallicRoughness"]) {
                (old @ Value::Object(_), _) => (&old["diffuseFactor"], &old["diffuseTexture"]),
                (_, usual) => (&usual["baseColorFactor"], &usual["baseColorTexture"]),
            };
        let texture =
            usage["index"].as_u64().map_or(&Value::Null, |it| &json["textures"][it as usize]);
        let webp = &texture["extensions"]["EXT_texture_webp"];
        let transform = &usage["extensions"]["KHR_texture_transform"];
        let pair = |key: &str, usual| {
            Deserialize::deserialize(&transform[key]).map_or(usual, Vec2::from_array)
        };
        let (sine, cosine) = libm::sincosf(transform["rotation"].as_f64().unwrap_or(0.0) as f32);
        BaseColor {
            factor: Deserialize::deserialize(factor).map_or(Vec4::ONE, Vec4::from_array),
            image: texture["source"].as_u64().or(webp["source"].as_u64()).map(|it| it as usize),
            uv_set: transform["texCoord"].as_u64().or(usage["texCoord"].as_u64()).unwrap_or(0)
                as u32,
            mapping: [
                pair("scale", Vec2::ONE),
                Vec2::new(cosine, -sine),
                pair("offset", Vec2::ZERO),
            ],
        }
    }

    fn mapped(&self, uv: Vec2) -> Vec2 {
        let [scale, turn, offset] = self.mapping;
        turn.rotate(uv * scale) + offset
    }
}

/// With its buffers and the pictures of its base colours in it, if any were outside.
pub(super) fn pack(text: &str, find: Neighbours) -> Option<String> {
    let (mut json, mut is_changed) = (parse(text).ok()?, false);
    let materials = json["materials"].as_array().into_iter().flatten();
    let images = materials
        .filter_map(|it| BaseColor::of(it, &json).image)
        .map(|it| format!("/images/{it}/uri"));
    let buffers = (0..json["buffers"].as_array()?.len()).map(|it| format!("/buffers/{it}/uri"));
    for place in BTreeSet::from_iter(images.chain(buffers)) {
        if let Some(Value::String(uri)) = json.pointer_mut(&place)
            && !uri.starts_with("data:")
            && let Some(file) = find(&percent_decode_str(uri).decode_utf8_lossy())
        {
            (*uri, is_changed) = (to_data_uri(&file), true);
        }
    }
    is_changed.then(|| json.to_string())
}
