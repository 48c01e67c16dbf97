//! The built-in meshes, made by code.

use std::f32::consts::{GOLDEN_RATIO, PI, TAU};
use std::sync::LazyLock;

use glam::{Vec2, Vec3, vec2, vec3};
use sparkcast_protocol::Mesh;

use super::{Geometry, Vertex};

/// In the order of `Mesh::BUILT_IN`.
static ALL: LazyLock<[Geometry; Mesh::BUILT_IN.len()]> = LazyLock::new(|| {
    [cube(), sphere(), rock(), shard(), ring(), cylinder(), cone()].map(Geometry::fitted)
});

impl Geometry {
    /// That of a mesh which is not a stored one.
    pub fn built_in(mesh: &Mesh) -> Option<&'static Geometry> {
        Mesh::BUILT_IN.iter().position(|it| it.1 == *mesh).map(|index| &ALL[index])
    }

    /// Adds rows of so many corners, and two triangles between each four that have any area.
    fn with_grid(mut self, columns: u32, corners: impl IntoIterator<Item = Vertex>) -> Geometry {
        let first = self.vertices.len() as u32;
        self.vertices.extend(corners);
        let cells = (first..self.vertices.len() as u32 - columns)
            .filter(|it| !(it - first + 1).is_multiple_of(columns));
        let triangles = cells
            .flat_map(|it| [[it, it + columns, it + 1], [it + 1, it + columns, it + columns + 1]]);
        let has_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|it| Vec3::from(self.vertices[it as usize].position));
            (b - a).cross(c - a).length() > 1e-5
        };
        self.indices.extend(triangles.filter(has_area).flatten());
        self
    }

    /// Adds a profile turned about y. From the top, each point is a radius and a height, with its normal.
    fn with_lathe(self, sides: u32, profile: &[[Vec2; 2]]) -> Geometry {
        let corners = profile.iter().enumerate().flat_map(|(row, &[point, normal])| {
            (0..=sides).map(move |side| {
                let uv = [side as f32 / sides as f32, row as f32 / (profile.len() - 1) as f32];
                // The seam is at the back.
                let way = -around(uv[0] * TAU);
                let turned = |it: Vec2| vec3(it.x * way.y, it.y, it.x * way.x);
                Vertex::new(turned(point), turned(normal), uv)
            })
        });
        self.with_grid(sides + 1, corners)
    }

    /// Likewise a straight profile.
    fn with_band(self, top: Vec2, bottom: Vec2) -> Geometry {
        self.with_lathe(24, &[top, bottom].map(|it| [it, (bottom - top).perp()]))
    }
}

fn around(angle: f32) -> Vec2 {
    vec2(libm::cosf(angle), libm::sinf(angle))
}

/// Flat faces about the origin, each textured along the axis that it faces most.
fn faceted(triangles: impl Iterator<Item = [Vec3; 3]>) -> Geometry {
    let face = |[a, b, c]: [Vec3; 3]| {
        let corners = if (b - a).cross(c - a).dot(a) > 0.0 { [a, b, c] } else { [a, c, b] };
        let normal = (corners[1] - a).cross(corners[2] - a);
        let [across, down] = [[2, 1], [0, 2], [0, 1]][normal.abs().max_position()];
        corners.map(|it| Vertex::new(it, normal, [0.5 + it[across] / 2.0, 0.5 - it[down] / 2.0]))
    };
    let vertices = Vec::from_iter(triangles.flat_map(face));
    Geometry { indices: (0..vertices.len() as u32).collect(), vertices, picture: None }
}

fn cube() -> Geometry {
    Vec3::AXES.into_iter().flat_map(|it| [it, -it]).fold(Geometry::default(), |cube, normal| {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::Z * -normal.y };
        let corner = |[u, v]: [f32; 2]| {
            Vertex::new(
                normal / 2.0 + up.cross(normal) * (u - 0.5) + up * (0.5 - v),
                normal,
                [u, v],
            )
        };
        cube.with_grid(2, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner))
    })
}

fn sphere() -> Geometry {
    let point = |row: u8| [around(PI / 2.0 - f32::from(row) * PI / 16.0); 2];
    Geometry::default().with_lathe(32, &Vec::from_iter((0..=16).map(point)))
}

/// A ball of 80 faces, with slices cut off all around.
fn rock() -> Geometry {
    let corners = Vec::from_iter((0..12).map(|index: usize| {
        let [short, long] = [1, 2].map(|bit| if index & bit == 0 { 1.0 } else { -1.0 });
        let mut corner = [0.0, short, long * GOLDEN_RATIO];
        corner.rotate_left(index / 4);
        Vec3::from(corner).normalize()
    }));
    let triples = (0..12).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
    let is_face = |[a, b, c]: &[Vec3; 3]| a.dot(*b).min(b.dot(*c)).min(c.dot(*a)) > 0.0;
    let faces = triples.map(|it| it.map(|corner| corners[corner])).filter(is_face);
    let quarters = faces.flat_map(|[a, b, c]| {
        let [x, y, z] = [b + c, c + a, a + b].map(Vec3::normalize);
        [[a, z, y], [b, x, z], [c, y, x], [x, y, z]]
    });
    let cut = |point: Vec3, slice: u8| {
        let (number, height) = (f32::from(slice), (f32::from(slice) - 6.0) / 6.5);
        let normal = (around(number * 2.4) * (1.0 - height * height).sqrt()).extend(height);
        point - normal * (point.dot(normal) - 0.55 - 0.3 * (number * GOLDEN_RATIO).fract()).max(0.0)
    };
    faceted(quarters.map(|face| face.map(|it| (0..13).fold(it, cut) * vec3(1.0, 0.75, 0.85))))
}

/// A crystal with five uneven sides, which points up.
fn shard() -> Geometry {
    let girdle = [
        (0.0, 0.3, -0.1),
        (1.2, 0.2, -0.4),
        (2.5, 0.32, -0.25),
        (3.7, 0.18, 0.0),
        (5.0, 0.24, -0.35),
    ];
    let point = |index: usize| {
        let (angle, radius, height) = girdle[index % girdle.len()];
        vec3(around(angle).x * radius, height, around(angle).y * radius)
    };
    let tips = [vec3(0.04, 1.0, 0.0), vec3(-0.03, -1.0, 0.02)];
    faceted((0..girdle.len()).flat_map(|side| tips.map(|tip| [tip, point(side), point(side + 1)])))
}

/// Flat in the xy plane, as a card is. A texture runs around it, anticlockwise, with its top inside.
fn ring() -> Geometry {
    let corners = [(0.3, 0.0), (0.5, 1.0)].into_iter().flat_map(|(radius, v)| {
        (0..=48_u8)
            .map(|side| f32::from(side) / 48.0)
            .map(move |u| Vertex::new((around(u * TAU) * radius).extend(0.0), Vec3::Z, [u, v]))
    });
    Geometry::default().with_grid(49, corners)
}

fn cylinder() -> Geometry {
    let outline = [vec2(0.0, 0.5), vec2(0.5, 0.5), vec2(0.5, -0.5), vec2(0.0, -0.5)];
    outline.windows(2).fold(Geometry::default(), |so_far, it| so_far.with_band(it[0], it[1]))
}

/// Its tip is up.
fn cone() -> Geometry {
    let rim = vec2(0.5, -0.5);
    Geometry::default().with_band(vec2(0.0, 0.5), rim).with_band(rim, vec2(0.0, -0.5))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_is_one_unit_across_and_its_triangles_face_the_way_of_their_normals() {
        let volumes = [1.0, PI / 6.0, f32::NAN, f32::NAN, 0.0, PI / 4.0, PI / 12.0];
        for (((name, _), mesh), expected) in Mesh::BUILT_IN.iter().zip(&*ALL).zip(volumes) {
            let reach = mesh.vertices.iter().flat_map(|it| it.position).fold(0.0, f32::max);
            assert!((reach - 0.5).abs() < 1e-6, "{name} reaches {reach}");
            assert_eq!(mesh.is_closed(), *name != "ring", "{name}");
            let mut volume = 0.0;
            for triangle in mesh.indices.as_chunks::<3>().0 {
                let corners = triangle.map(|it| mesh.vertices[it as usize]);
                let [a, b, c] = corners.map(|it| Vec3::from(it.position));
                let [x, y, z, _] = corners[0].normal.map(f32::from);
                let agreement = (b - a).cross(c - a).normalize().dot(vec3(x, y, z).normalize());
                assert!(agreement > 0.9, "{name} has a face at {agreement} to its normal");
                volume += a.dot(b.cross(c)) / 6.0;
            }
            let is_right = (volume - expected).abs() <= expected * 0.02;
            assert!(is_right || expected.is_nan() && volume > 0.0, "{name} holds {volume}");
        }
    }
}
