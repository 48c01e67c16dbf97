//! Lays batches and textures out as Godot takes them. It runs on the worker.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use glam::{UVec2, Vec2, Vec3};
use godot::builtin::{Color, Vector2, Vector3};
use image::imageops::thumbnail;
use sparkcast_engine::{Batch, Bitmap, Picture, Style, Triangles};
use sparkcast_sim::draw::Detail;

use crate::axes::Axes;

/// A bitmap's id, and whether its colours are left as its file has them.
pub type TextureKey = (u32, bool);

pub struct Texels {
    pub key: TextureKey,
    /// The texture can go when this does.
    pub source: Weak<Bitmap>,
    pub size: [u32; 2],
    /// Each mip level in turn.
    pub levels: Vec<u8>,
}

/// A batch, in Godot's axes.
pub struct Packed {
    pub style: Style,
    /// Its lowest and its highest corner.
    pub bounds: [Vec3; 2],
    pub shape: Shape,
}

pub enum Shape {
    /// A MultiMesh's buffer, with colours and custom data.
    Instances(Vec<f32>),
    Triangles(Arrays),
}

/// Those of a mesh's surface.
#[derive(Default)]
pub struct Arrays {
    pub positions: Vec<Vector3>,
    pub normals: Vec<Vector3>,
    pub uvs: Vec<Vector2>,
    pub colors: Vec<Color>,
    /// The colours again, since a mesh's own stop at 1, and an instance's custom data.
    pub custom: [Vec<f32>; 2],
    /// Clockwise, as Godot's front faces are.
    pub indices: Vec<i32>,
}

/// A style's texture, its mask and its noise.
pub fn textures_of(style: &Style) -> [Option<(&Arc<Bitmap>, TextureKey)>; 3] {
    // An artist's material expects a texture as Godot's own are.
    let is_as_given = [style.is_premultiplied || style.mark != 0, false, false];
    let all = [Some(&style.texture), style.mask.as_ref(), style.noise.as_ref()];
    std::array::from_fn(|index| all[index].map(|it| (it, (it.id, is_as_given[index]))))
}

/// A MultiMesh in 2D cannot turn a mesh in depth.
pub fn is_instanced(style: &Style, is_2d: bool) -> bool {
    !(style.is_ribbon || is_2d && style.mesh.is_some())
}

/// Whether each of its cards has one mip level, which is worked out here. Each pixel then costs less.
pub fn has_own_mip(style: &Style, is_2d: bool) -> bool {
    is_2d && !style.is_ribbon && style.surface.is_none() && style.mark == 0
}

/// `INSTANCE_CUSTOM`. For an artist's material it is what Godot's own particles give.
#[inline]
fn custom(style: &Style, frame: u32, detail: &Detail, angle: impl Fn() -> f32) -> [f32; 4] {
    match style.mark {
        0 => [
            detail.seconds,
            detail.dissolved,
            frame as f32 + 0.99 * detail.next_frame,
            detail.noise_seed.into(),
        ],
        _ => [
            angle(),
            detail.progress,
            (frame as f32 + 0.5) / f32::from(style.grid[0] * style.grid[1]),
            1.0,
        ],
    }
}

#[derive(Default)]
pub struct Packer {
    triangles: Triangles,
    known: HashMap<TextureKey, Weak<Bitmap>>,
    textures: Vec<Texels>,
}

impl Packer {
    pub fn pack(&mut self, picture: &Picture, axes: Axes) -> Vec<Packed> {
        let scale = axes.pixels_per_unit as f32;
        let to_godot = if axes.is_2d { Vec3::new(scale, -scale, 0.0) } else { Vec3::ONE };
        let mut all = Vec::new();
        for layers in picture.batches.chunk_by(|one, next| one.emitter == next.emitter) {
            let (first, mut bounds) = (all.len(), [Vec3::MAX, Vec3::MIN]);
            let mut widen =
                |low: Vec3, high: Vec3| bounds = [bounds[0].min(low), bounds[1].max(high)];
            for batch in layers {
                self.prepare(&batch.style);
                let shape = match is_instanced(&batch.style, axes.is_2d) {
                    true => Shape::Instances(instances(picture, batch, to_godot, &mut widen)),
                    false => Shape::Triangles(self.arrays(picture, batch, to_godot, &mut widen)),
                };
                all.push(Packed { style: batch.style.clone(), bounds: [Vec3::ZERO; 2], shape });
            }
            // Godot sorts by the middle of these, and an emitter's layers must keep their order.
            all[first..].iter_mut().for_each(|it| it.bounds = bounds);
        }
        all.retain(
            |it| !matches!(&it.shape, Shape::Triangles(arrays) if arrays.indices.is_empty()),
        );
        all
    }

    fn arrays(
        &mut self,
        picture: &Picture,
        batch: &Batch,
        to_godot: Vec3,
        widen: &mut impl FnMut(Vec3, Vec3),
    ) -> Arrays {
        self.triangles.fill(picture, batch);
        if batch.style.mesh.is_some() {
            // Godot's lights in 2D know nothing of a mesh's faces.
            self.triangles.shade(picture, batch.style.lighting);
        }
        let mut arrays = Arrays::default();
        for corner in &self.triangles.corners {
            let position = corner.position * to_godot;
            let [red, green, blue, alpha] = corner.color.to_array();
            widen(position, position);
            arrays.positions.push(Vector3::from_array(position.into()));
            arrays.normals.push(Vector3::from_array(corner.normal.normalize_or(Vec3::Z).into()));
            arrays.uvs.push(Vector2::from_array(corner.uv));
            arrays.colors.push(Color::from_rgba(red, green, blue, alpha));
            arrays.custom[0].extend([red, green, blue, alpha]);
            arrays.custom[1].extend(custom(&batch.style, corner.frame, &corner.detail, || 0.0));
        }
        arrays.indices = clockwise(self.triangles.indices.as_chunks().0);
        arrays
    }

    /// Works out those of a style's textures that no frame has had.
    pub fn prepare(&mut self, style: &Style) {
        for (bitmap, key @ (_, is_as_given)) in textures_of(style).into_iter().flatten() {
            if self.known.contains_key(&key) {
                continue;
            }
            let first =
                if is_as_given { bitmap.pixels.clone() } else { bitmap.premultiplied(false) };
            let levels = std::iter::successors(Some(first), |it| {
                (it.dimensions() != (1, 1))
                    .then(|| thumbnail(it, (it.width() / 2).max(1), (it.height() / 2).max(1)))
            });
            let (source, levels) =
                (Arc::downgrade(bitmap), levels.flat_map(|it| it.into_raw()).collect());
            self.known.retain(|_, it| it.strong_count() > 0);
            self.known.insert(key, source.clone());
            self.textures.push(Texels {
                key,
                source,
                size: bitmap.pixels.dimensions().into(),
                levels,
            });
        }
    }

    pub fn take_textures(&mut self) -> Vec<Texels> {
        std::mem::take(&mut self.textures)
    }
}

pub fn clockwise(triangles: &[[u32; 3]]) -> Vec<i32> {
    triangles.iter().flat_map(|&[a, b, c]| [a, c, b].map(|it| it as i32)).collect()
}

/// How many numbers an instance has.
pub fn stride(is_2d: bool) -> usize {
    if is_2d { 16 } else { 20 }
}

fn instances(
    picture: &Picture,
    batch: &Batch,
    to_godot: Vec3,
    widen: &mut impl FnMut(Vec3, Vec3),
) -> Vec<f32> {
    let (style, is_2d) = (&batch.style, to_godot.z == 0.0);
    let mut buffer = Vec::with_capacity(batch.count() * stride(is_2d));
    let cell = Vec2::from(style.grid.map(f32::from)).recip()
        * UVec2::from(style.texture.pixels.dimensions()).as_vec2();
    // Two pixels are the finest that is drawn.
    let per_pixel = cell * picture.view.finest.0 / 2.0 * to_godot.x;
    // With under four texels a side, a level would show a card as a square.
    let (has_own_mip, last_mip) =
        (has_own_mip(style, is_2d), (cell.min_element() as u32 / 4).max(1).ilog2());
    picture.each_sprite(batch, |sprite, detail| {
        let [center, x, y] =
            [sprite.center, sprite.right, sprite.up].map(|it| Vec3::from(it) * to_godot);
        let z = match (&style.mesh, is_2d) {
            (Some(_), _) => detail.out.into(),
            (None, true) => Vec3::ZERO,
            (None, false) => x.cross(y).normalize_or_zero() * x.length(),
        };
        let reach = (x.abs() + y.abs() + Vec3::from(detail.out).abs()) / 2.0;
        widen(center - reach, center + reach);
        let angle = || {
            let on_screen = picture.view.axes.transpose_mul_vec3a(sprite.right.into());
            -on_screen.y.atan2(on_screen.x)
        };
        let rows =
            [[x.x, y.x, z.x, center.x], [x.y, y.y, z.y, center.y], [x.z, y.z, z.z, center.z]];
        buffer.extend_from_slice(rows[..if is_2d { 2 } else { 3 }].as_flattened());
        let mut custom = custom(style, sprite.frame, detail, angle);
        if has_own_mip {
            let footprint = (per_pixel * per_pixel
                / Vec2::new(x.length_squared(), y.length_squared()))
            .max_element();
            custom[0] = (((2.0 * footprint) as u32).max(1).ilog2() / 2).min(last_mip) as f32;
        }
        buffer.extend_from_slice([sprite.color, custom].as_flattened());
    });
    buffer
}
