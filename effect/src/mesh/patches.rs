//! A mesh's surface in few enough flat pieces for a program's table.
//!
//! A small mesh keeps its triangles. Those of a larger one are split into groups that lie close and face
//! alike, and each group becomes the parallelogram with its centre and its spread. Each piece is drawn
//! from as often as its triangles would be, so no part of the surface gains or loses particles.

use std::collections::BinaryHeap;

use glam::{DMat3, DVec3, Vec3};
use serde::{Deserialize, Serialize};
use sparkcast_protocol::Row;

use super::Geometry;

const MAX_PATCHES: usize = 2048;
/// In a mesh's largest extent.
const UNITS: f64 = 65_536.0;
/// In its whole area.
const SHARES: f64 = (1 << 24) as f64;

/// A corner and the two edges from it, its share of the area, and whether it is a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Patch([[i32; 3]; 3], u32, bool);

impl Patch {
    pub fn share(&self) -> u32 {
        self.1
    }

    /// Its farthest point from the origin, where the mesh's largest extent is 1.
    pub fn reach(&self) -> f64 {
        let [corner, first, second] = self.0.map(|it| DVec3::from(it.map(f64::from)) / UNITS);
        let ways = [DVec3::ZERO, first, second, if self.2 { first } else { first + second }];
        ways.map(|way| (corner + way).length()).into_iter().fold(0.0, f64::max)
    }

    /// As the simulation reads it, after those that take a share of `before`.
    pub fn rows(&self, before: i32) -> [Row; 3] {
        let row = |[x, y, z]: [i32; 3], last| [x, y, z, last];
        [row(self.0[0], before), row(self.0[1], self.2.into()), row(self.0[2], 0)]
    }
}

#[derive(Clone, Copy)]
struct Triangle {
    corners: [DVec3; 3],
    centre: DVec3,
    normal: DVec3,
    area: f64,
}

/// Triangles, with the mean of their points and those points' covariance.
struct Group {
    triangles: Vec<Triangle>,
    area: f64,
    centre: DVec3,
    spread: DMat3,
    normal: DVec3,
}

pub(crate) fn patches(geometry: &Geometry) -> Vec<Patch> {
    let triangle = |indices: &[u32; 3]| {
        let corners @ [a, b, c] =
            indices.map(|it| Vec3::from(geometry.vertices[it as usize].position).as_dvec3());
        let across = (b - a).cross(c - a);
        let (centre, area) = ((a + b + c) / 3.0, across.length() / 2.0);
        (area > 0.0).then(|| Triangle { corners, centre, normal: across / (2.0 * area), area })
    };
    let triangles = Vec::from_iter(geometry.indices.as_chunks().0.iter().filter_map(triangle));
    let total: f64 = triangles.iter().map(|it| it.area).sum();
    let patch = |(vectors, area, is_triangle): ([DVec3; 3], f64, bool)| {
        let vectors = vectors.map(|it| (it * UNITS).round().as_ivec3().into());
        Patch(vectors, (area / total * SHARES).ceil() as u32, is_triangle)
    };
    if triangles.len() <= MAX_PATCHES {
        return triangles.iter().map(|it| patch(it.piece())).collect();
    }
    let mut groups = vec![Group::of(triangles)];
    let mut worst = BinaryHeap::from([(groups[0].error(), 0)]);
    while groups.len() < MAX_PATCHES
        && let Some((1.., index)) = worst.pop()
    {
        let [first, second] = groups[index].halves();
        worst.extend([(first.error(), index), (second.error(), groups.len())]);
        groups[index] = first;
        groups.push(second);
    }
    groups.iter().map(|it| patch(it.piece())).collect()
}

fn squared(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

fn diagonal(matrix: &DMat3) -> DVec3 {
    DVec3::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z)
}

impl Triangle {
    fn piece(&self) -> ([DVec3; 3], f64, bool) {
        let [a, b, c] = self.corners;
        ([a, b - a, c - a], self.area, true)
    }
}

impl Group {
    fn of(triangles: Vec<Triangle>) -> Group {
        let area: f64 = triangles.iter().map(|it| it.area).sum();
        let centre = triangles.iter().map(|it| it.centre * it.area).sum::<DVec3>() / area;
        let normal = triangles.iter().map(|it| it.normal * it.area).sum::<DVec3>() / area;
        let moment = |it: &Triangle| {
            let own: DMat3 = it.corners.iter().map(|&corner| squared(corner - it.centre)).sum();
            (own / 12.0 + squared(it.centre - centre)) * (it.area / area)
        };
        Group { spread: triangles.iter().map(moment).sum(), triangles, area, centre, normal }
    }

    /// What splitting it would gain, as bits that sort as the number does.
    fn error(&self) -> u64 {
        let error = self.area * diagonal(&self.spread).element_sum();
        if self.triangles.len() > 1 { error.to_bits() } else { 0 }
    }

    /// Split where they differ most, in place or in direction. The two sides of a thin wall then part early.
    fn halves(&mut self) -> [Group; 2] {
        let size = diagonal(&self.spread).element_sum().sqrt();
        let traits = |it: &Triangle| [it.centre - self.centre, (it.normal - self.normal) * size];
        let mut triangles = std::mem::take(&mut self.triangles);
        let [place, direction] = [0, 1].map(|which| {
            triangles
                .iter()
                .map(|it| traits(it)[which] * traits(it)[which] * it.area)
                .sum::<DVec3>()
        });
        let which = usize::from(direction.max_element() > place.max_element());
        let axis = [place, direction][which].max_position();
        let (mut before, mut after): (Vec<_>, Vec<_>) =
            triangles.iter().partition(|it| traits(it)[which][axis] < 0.0);
        // A lopsided split, over and over, would take too long.
        if before.len().min(after.len()) * 16 < triangles.len() {
            triangles.sort_by(|a, b| traits(a)[which][axis].total_cmp(&traits(b)[which][axis]));
            after = triangles.split_off(triangles.len() / 2);
            before = triangles;
        }
        [before, after].map(Group::of)
    }

    fn piece(&self) -> ([DVec3; 3], f64, bool) {
        if let [only] = &self.triangles[..] {
            return only.piece();
        }
        // Two steps of Cholesky's method. A segment of length 1 has a variance of 1/12.
        let mut rest = self.spread;
        let [first, second] = [(); 2].map(|()| {
            let axis = diagonal(&rest).max_position();
            let deviation = rest.col(axis) / rest.col(axis)[axis].max(1e-24).sqrt();
            rest -= squared(deviation);
            deviation * 12f64.sqrt()
        });
        let second = if first.cross(second).dot(self.normal) < 0.0 { -second } else { second };
        ([self.centre - (first + second) / 2.0, first, second], self.area, false)
    }
}
