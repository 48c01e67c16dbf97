//! An `ArrayMesh`, whose surfaces are saved as the buffers that Godot gives a GPU.
//!
//! `vertex_data` starts with the positions, and has the normals among them or, since Godot 4.2, after them.
//! `attribute_data` has each vertex's colour and then its texture coordinates.

use glam::{DVec2, DVec3};

use super::meshes::{Corner, Triangles};
use crate::Result;
use crate::godot::object::{Object, Property};
use crate::godot::project::{Found, Project};
use crate::godot::text::Value;

/// Bits of a surface's `format`.
const NORMALS: u64 = 1 << 1;
const COLORS: u64 = 1 << 3;
const UVS: u64 = 1 << 4;
const TWO_AXES: u64 = 1 << 25;
const COMPRESSED: u64 = 1 << 29;
const SPLIT: u64 = 1 << 35;
const TRIANGLE_LIST: f64 = 3.0;
const MAX_CORNERS: usize = 150_000;

fn surfaces(mesh: &Object) -> &[Value] {
    match mesh.get("_surfaces").map(|it| it.value) {
        Some(Value::List(surfaces)) => surfaces,
        _ => &[],
    }
}

/// That of the first surface which has one.
pub(super) fn material(mesh: &Object, project: &mut Project) -> Result<Option<Object>> {
    let mut all = surfaces(mesh).iter().filter_map(|it| it.get("material"));
    let (Some(value), Some(list)) = (all.next(), mesh.get("_surfaces")) else { return Ok(None) };
    if all.next().is_some() {
        mesh.warn("_surfaces", "all are drawn with the first one's material");
    }
    project.follow(mesh, "material", &Property { value, ..list })
}

pub(super) fn read(mesh: &Object) -> Found<Triangles> {
    let mut all = Triangles::default();
    for data in surfaces(mesh) {
        let Triangles { corners, indices } =
            surface(data).ok_or("not made of whole lists of triangles")?;
        all.indices.extend(indices.into_iter().map(|it| it + all.corners.len()));
        all.corners.extend(corners);
        if all.corners.len().max(all.indices.len()) > MAX_CORNERS {
            return Err(format!("a mesh of over {} triangles", MAX_CORNERS / 3));
        }
    }
    Ok(all)
}

/// Little-endian numbers at a place: floats, or else 16-bit shares.
fn numbers<const N: usize>(bytes: &[u8], at: usize, are_shares: bool) -> Option<[f64; N]> {
    let width = if are_shares { 2 } else { 4 };
    let bytes = bytes.get(at..at + N * width)?;
    Some(std::array::from_fn(|i| match bytes[i * width..][..width] {
        [a, b, c, d] => f32::from_le_bytes([a, b, c, d]).into(),
        ref share => f64::from(u16::from_le_bytes([share[0], share[1]])) / 65_535.0,
    }))
}

/// From its place on an unfolded octahedron.
fn direction(place: DVec2) -> DVec3 {
    let flat = place * 2.0 - 1.0;
    let z = 1.0 - flat.abs().element_sum();
    (flat + flat.signum() * z.min(0.0)).extend(z).normalize_or(DVec3::Y)
}

fn surface(data: &Value) -> Option<Triangles> {
    let number = |key| data.get(key).and_then(Value::number);
    let bytes = |key| data.get(key).and_then(Value::bytes).unwrap_or_default();
    let (format, count) = (number("format")? as u64, number("vertex_count")? as usize);
    let (vertices, attributes, has) =
        (bytes("vertex_data"), bytes("attribute_data"), |bit: u64| format & bit != 0);
    if number("primitive")? != TRIANGLE_LIST
        || has(TWO_AXES)
        || !(1..=vertices.len()).contains(&count)
    {
        return None;
    }
    let (whole, position_bytes) = (vertices.len() / count, if has(COMPRESSED) { 8 } else { 12 });
    // With a count far too high, the corners would fill a lot of memory before the bytes ran out.
    if whole < position_bytes {
        return None;
    }
    let stride = if has(SPLIT) { position_bytes } else { whole };
    let bounds = data.get("aabb")?.numbers().filter(|it| it.len() == 6)?;
    let uv_scale =
        data.get("uv_scale").and_then(Value::numbers).and_then(|it| it.first_chunk().copied());
    let uv_scale = uv_scale.map(DVec2::from).filter(|it| has(COMPRESSED) && *it != DVec2::ZERO);

    let corner = |index: usize| {
        let mut position = DVec3::from(numbers(&vertices, index * stride, has(COMPRESSED))?);
        if has(COMPRESSED) {
            position = DVec3::from_slice(bounds) + position * DVec3::from_slice(&bounds[3..]);
        }
        let normal_at = position_bytes * if has(SPLIT) { count } else { 1 }
            + index * if has(SPLIT) { whole.saturating_sub(position_bytes) } else { whole };
        // A compressed mesh has an axis and an angle there, and is drawn with flat faces.
        let normal =
            numbers(&vertices, normal_at, true).filter(|_| has(NORMALS) && !has(COMPRESSED));
        let uv_at = index * (attributes.len() / count) + 4 * usize::from(has(COLORS));
        let uv = numbers(&attributes, uv_at, has(COMPRESSED))
            .filter(|_| has(UVS))
            .map_or(DVec2::ZERO, DVec2::from);
        let uv = uv_scale.map_or(uv, |scale| (uv - 0.5) * scale);
        Some(Corner { position, normal: normal.map(|it| direction(it.into())), uv })
    };
    let listed = bytes("index_data");
    let index =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let mut indices: Vec<_> = match number("index_count").filter(|&it| it >= 1.0) {
        Some(length) => {
            listed.chunks_exact((listed.len() / length as usize).clamp(2, 4)).map(index).collect()
        }
        None => (0..count).collect(),
    };
    indices.truncate(indices.len() / 3 * 3);
    // Godot's faces are clockwise.
    indices.reverse();
    let corners = (0..count).map(corner).collect::<Option<_>>()?;
    indices.iter().all(|&it| it < count).then_some(Triangles { corners, indices })
}
