//! Reads a Wavefront OBJ file. Its materials count if they follow it in the same file.

use std::cell::Cell;

use earcut::Earcut;
use glam::{DVec3, Vec2, Vec3, Vec4};
use sparkcast_protocol::to_linear;

use super::faces::{Corner, Face, join};
use super::{Neighbours, Result, from_data_uri, to_data_uri};
use crate::AssetLimits;

/// A line's first word, and the rest.
fn statement(line: &str) -> (&str, &str) {
    let line = line.trim();
    line.split_once(char::is_whitespace)
        .map_or((line, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The words before a comment.
fn numbers(rest: &str) -> impl Iterator<Item = &str> {
    rest.split('#').take(1).flat_map(str::split_whitespace)
}

pub(super) fn read(text: &str, limits: AssetLimits) -> Result<super::Placed> {
    let (mut shapes, mut library, mut triangles) = (String::new(), String::new(), 0);
    let has_colors =
        text.lines().map(statement).any(|it| it.0 == "v" && numbers(it.1).count() >= 6);
    for (word, rest) in text.lines().map(statement) {
        match word {
            // The crate wants a colour for every vertex or for none, and takes no alpha.
            "v" if has_colors && numbers(rest).count() >= 3 => {
                let color =
                    numbers(rest).skip(3).filter(|_| numbers(rest).count() >= 6).chain(["1"; 3]);
                shapes.extend(
                    [word]
                        .into_iter()
                        .chain(numbers(rest).take(3))
                        .chain(color.take(3))
                        .flat_map(|it| [it, " "]),
                );
            }
            "v" | "vt" | "vn" | "f" | "o" | "g" => {
                shapes.extend([word].into_iter().chain(numbers(rest)).flat_map(|it| [it, " "]))
            }
            "mtllib" | "usemtl" if !rest.is_empty() => shapes.extend([word, " ", rest]),
            "newmtl" if rest.is_empty() => library.push_str("newmtl unnamed\n"),
            "newmtl" | "Kd" | "d" | "map_Kd" => library.extend([word, " ", rest, "\n"]),
            // The crate would take a chain of lines for a face.
            _ => {}
        }
        shapes.push('\n');
        if word == "f" || word == "newmtl" {
            triangles += numbers(rest).count().saturating_sub(2).max(1) as u64;
            limits.check_triangles(triangles)?;
        }
    }
    if !shapes.lines().any(|it| it.starts_with("v ")) {
        return Err("neither a glTF file nor an OBJ file with vertices".into());
    }
    let (mut unread, library) = (shapes.as_bytes(), Cell::new(library));
    let options = tobj::LoadOptions { single_index: true, ..Default::default() };
    let loaded = tobj::load_obj_buf(&mut unread, &options, |_| {
        tobj::load_mtl_buf(&mut library.take().as_bytes())
    });
    let (models, materials) = loaded.map_err(|error| match error {
        tobj::LoadError::FaceVertexOutOfBounds | tobj::LoadError::FaceTexCoordOutOfBounds | tobj::LoadError::FaceNormalOutOfBounds => {
            "not a whole OBJ file: a face names a vertex, a normal or a texture coordinate that is not there".to_owned()
        }
        _ => format!("not a whole OBJ file: line {}: {error}", shapes[..shapes.len() - unread.len()].lines().count()),
    })?;
    let materials =
        materials.map_err(|error| format!("an OBJ file with a damaged material: {error}"))?;

    let mut faces = Vec::new();
    for tobj::Model { mesh, .. } in &models {
        let material = mesh.material_id.and_then(|it| materials.get(it));
        let picture =
            mesh.material_id.filter(|_| material.is_some_and(|it| it.diffuse_texture.is_some()));
        let tint = material.and_then(|it| it.diffuse).map_or(Vec3::ONE, Vec3::from);
        let alpha = material.and_then(|it| it.dissolve).unwrap_or(1.0);
        let mut corners =
            mesh.indices.iter().map(|&index| corner(mesh, index as usize, tint.extend(alpha)));
        let sides = mesh.face_arities.iter().copied().chain(std::iter::repeat(3));
        let polygons = sides.map(|sides| Vec::from_iter(corners.by_ref().take(sides as usize)));
        for polygon in polygons.take_while(|it| !it.is_empty()) {
            faces.extend(triangulate(&polygon).into_iter().map(|corners| Face {
                corners,
                picture,
                is_opaque: false,
            }));
        }
    }
    join(
        faces,
        |number| from_data_uri(materials[number].diffuse_texture.as_deref().unwrap_or_default()),
        limits,
    )
}

fn corner(mesh: &tobj::Mesh, index: usize, tint: Vec4) -> Corner {
    // A list that only some vertices have is out of step with them.
    fn of<const N: usize>(list: &[f32], mesh: &tobj::Mesh, index: usize) -> Option<[f32; N]> {
        list.as_chunks()
            .0
            .get(index)
            .copied()
            .filter(|_| list.len() / N == mesh.positions.len() / 3)
    }
    let color =
        of::<3>(&mesh.vertex_color, mesh, index).map(|it| it.map(|it| to_linear(it.into()) as f32));
    Corner {
        position: of(&mesh.positions, mesh, index).map_or(Vec3::NAN, Vec3::from_array).as_dvec3(),
        normal: of(&mesh.normals, mesh, index).map(Vec3::from_array),
        uv: of(&mesh.texcoords, mesh, index).map(|[across, up]| Vec2::new(across, 1.0 - up)),
        color: tint * color.map_or(Vec3::ONE, Vec3::from).extend(1.0),
    }
}

/// A fan would spill out of one that is not convex.
fn triangulate(polygon: &[Corner]) -> Vec<[Corner; 3]> {
    let fan = || (2..polygon.len()).map(|it| [0, it - 1, it]);
    let across = |[a, b, c]: [usize; 3]| {
        (polygon[b].position - polygon[a].position).cross(polygon[c].position - polygon[a].position)
    };
    let (normal, mut triangles) = (fan().map(across).sum::<DVec3>(), Vec::from_iter(fan()));
    if normal.is_finite() && fan().any(|it| across(it).dot(normal) < 0.0) {
        let (axis, mut indices) = (normal.abs().max_position(), Vec::<usize>::new());
        let flat = polygon.iter().map(|it| [1, 2].map(|step| it.position[(axis + step) % 3]));
        Earcut::new().earcut(flat, &[], &mut indices);
        let outward = |&[a, b, c]: &[usize; 3]| {
            if across([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] }
        };
        triangles = indices.as_chunks().0.iter().map(outward).collect();
    }
    triangles.into_iter().map(|it| it.map(|at| polygon[at])).collect()
}

/// Followed by its materials, with the pictures of their colours in them, if it has any.
pub(super) fn pack(text: &str, find: Neighbours) -> Option<String> {
    let (_, library) = text.lines().map(statement).find(|it| it.0 == "mtllib")?;
    let (library, mut packed) = (find(library)?, format!("{text}\n"));
    for (word, rest) in super::text(&library).lines().map(statement) {
        // Options may come before the path, which may have spaces.
        let paths = [rest, rest.rsplit(' ').next().unwrap_or_default()];
        let picture = paths
            .into_iter()
            .filter(|_| word == "map_Kd")
            .find_map(|path| find(&path.replace('\\', "/")))
            .map(|it| to_data_uri(&it));
        packed.extend([word, " ", picture.as_deref().unwrap_or(rest), "\n"]);
    }
    Some(packed)
}
