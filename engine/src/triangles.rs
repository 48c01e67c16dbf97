//! Any batch as plain triangles, for where an engine has no instancing.

use glam::{Mat3, Vec3, Vec4};
use sparkcast_effect::Vertex;
use sparkcast_protocol::{Blend, to_linear, to_srgb};
use sparkcast_sim::draw::{Detail, Edge, Lighting, Sprite};

use crate::{Batch, MeshPart, Picture, Style};

/// A triangle's corner.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub position: Vec3,
    /// On the side that the camera sees. For a rounded card it leans outward, and is shorter than 1.
    pub normal: Vec3,
    /// From the top left of its frame, before any tiling.
    pub uv: [f32; 2],
    /// As a [sprite's](Sprite::color).
    pub color: Vec4,
    pub frame: u32,
    pub detail: Detail,
}

/// Keep it between frames, and its memory is used again.
#[derive(Debug, Default)]
pub struct Triangles {
    pub corners: Vec<Corner>,
    /// A mesh's are anticlockwise as seen from outside.
    pub indices: Vec<u32>,
}

impl Triangles {
    /// Replaces them with a batch's. The backs of a mesh that shows only its outside are left out.
    pub fn fill(&mut self, picture: &Picture, batch: &Batch) {
        self.corners.clear();
        self.indices.clear();
        picture.each_sprite(batch, |sprite, detail| match &batch.style.mesh {
            Some(mesh) => self.add_mesh(picture, (&batch.style, mesh), sprite, detail),
            None => self.add_card(picture, batch.style.lighting, sprite, detail),
        });
        for pair in picture.ribbons(batch).flat_map(|edges| edges.array_windows()) {
            self.add_piece(picture, pair);
        }
    }

    /// Multiplies their colours by the scene's light, if they are lit.
    pub fn shade(&mut self, picture: &Picture, lighting: Lighting) {
        let (light, sunward) = picture.light;
        for corner in self.corners.iter_mut().filter(|_| lighting != Lighting::Unlit) {
            let facing = corner.normal.dot(sunward.into());
            let share = if lighting == Lighting::Rounded { 0.5 + 0.5 * facing } else { facing };
            let mut lit = Vec3::from(light.ambient) + Vec3::from(light.color) * share.max(0.0);
            if picture.is_srgb() {
                lit = lit.map(|it| to_srgb(it.into()) as f32);
            }
            corner.color *= lit.extend(1.0);
        }
    }

    fn add_quad(&mut self, corners: [Corner; 4]) {
        self.indices.extend([0, 2, 1, 1, 2, 3].map(|it| self.corners.len() as u32 + it));
        self.corners.extend(corners);
    }

    fn add_card(
        &mut self,
        picture: &Picture,
        lighting: Lighting,
        sprite: &Sprite,
        &detail: &Detail,
    ) {
        let [center, right, up] = [sprite.center, sprite.right, sprite.up].map(Vec3::from);
        let backward = Vec3::from(picture.view.axes.z_axis);
        self.add_quad([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|uv @ [u, v]| {
            let (across, above) = (right * (u - 0.5), up * (0.5 - v));
            let normal = match lighting {
                Lighting::Unlit => backward,
                Lighting::Rounded => {
                    rounded(across.normalize_or_zero() + above.normalize_or_zero(), backward)
                }
                Lighting::Flat => {
                    let normal = right.cross(up).normalize_or_zero();
                    normal * normal.dot(backward).signum()
                }
            };
            let (position, color) = (center + across + above, sprite.color.into());
            Corner { position, normal, uv, color, frame: sprite.frame, detail }
        }));
    }

    fn add_piece(&mut self, picture: &Picture, edges: &[Edge; 2]) {
        self.add_quad(std::array::from_fn(|corner| {
            let (Edge { ends, u, color, seconds, progress, dissolved, .. }, side) =
                (edges[corner % 2], corner / 2);
            let [position, other] = [ends[side], ends[1 - side]].map(Vec3::from);
            Corner {
                position,
                normal: rounded(
                    (position - other).normalize_or_zero(),
                    picture.view.axes.z_axis.into(),
                ),
                uv: [u, side as f32],
                color: color.into(),
                frame: edges[0].frame,
                detail: Detail { seconds, progress, dissolved, ..Detail::default() },
            }
        }));
    }

    fn add_mesh(
        &mut self,
        picture: &Picture,
        (style, mesh): (&Style, &MeshPart),
        sprite: &Sprite,
        &detail: &Detail,
    ) {
        let [x, y, z] = [sprite.right, sprite.up, detail.out].map(Vec3::from);
        // These keep a normal at right angles however the sizes differ, even where one is 0.
        let (axes, across) =
            (Mat3::from_cols(x, y, z), Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)));
        let (view, rim) = (&picture.view, style.surface.as_ref().map_or(0.0, |it| it.rim));
        let eyeward = |from: Vec3| match view.is_flat {
            true => view.axes.z_axis.into(),
            false => (Vec3::from(view.eye) - from).normalize_or_zero(),
        };
        let first = self.corners.len();
        self.corners.extend(mesh.vertices.iter().map(|vertex| {
            let position = Vec3::from(sprite.center) + axes * Vec3::from(vertex.position);
            let normal =
                (across * Vec4::from(vertex.normal.map(f32::from)).truncate()).normalize_or_zero();
            let own = Corner::color_of(vertex, picture.is_srgb());
            let share = own.w * (1.0 - normal.dot(eyeward(position)).abs()).max(1e-4).powf(rim);
            let weight = if matches!(style.blend, Blend::Premultiplied | Blend::AddColor) {
                share
            } else {
                1.0
            };
            let color = Vec4::from(sprite.color) * (own.truncate() * weight).extend(share);
            Corner { position, normal, uv: vertex.uv, color, frame: 0, detail }
        }));
        let is_seen = |triangle: &&[u32; 3]| {
            let [a, b, c] = triangle.map(|it| self.corners[first + it as usize].position);
            style.is_two_sided() || (b - a).cross(c - a).dot(eyeward(a)) > 0.0
        };
        self.indices
            .extend(mesh.triangles.iter().filter(is_seen).flatten().map(|it| first as u32 + it));
    }
}

impl Corner {
    /// A mesh's own colour, as sRGB values or as linear light.
    pub fn color_of(vertex: &Vertex, is_srgb: bool) -> Vec4 {
        let color = Vec4::from(vertex.color.map(f32::from)) / 255.0;
        match is_srgb || vertex.color == [255; 4] {
            true => color,
            false => color.truncate().map(|it| to_linear(it.into()) as f32).extend(color.w),
        }
    }
}

/// The normal of a card that stands for a ball or a tube, as `shine_rounded` in the viewer's shaders has it.
fn rounded(outward: Vec3, backward: Vec3) -> Vec3 {
    outward * 0.65 + backward * 0.39
}
