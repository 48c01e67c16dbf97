//! Lends a scene's batches and textures, as triangles that any renderer takes.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use glam::{DMat3, DVec3, Vec2, Vec3, Vec4};
use sparkcast_engine::{Bitmap, Corner, Lens, Scene, Style, Triangles};
use sparkcast_protocol::{self as protocol, Mapping, to_linear};
use sparkcast_sim::draw::{Lighting, Opacity, premultiplied};

/// What a picture is seen from, in the axes of the scene's positions.
#[repr(C)]
pub struct Camera {
    pub position: [f64; 3],
    /// The way that it looks, and about the way to the top of its picture. All zeros looks along -z, with the top of
    /// the picture toward the scene's up.
    pub forward: [f64; 3],
    pub up: [f64; 3],
    /// Its field from bottom to top, in degrees. With 0 it has no perspective.
    pub fov: f64,
    /// With no perspective, how many units high its picture is.
    pub height: f64,
    /// The picture's width and height.
    pub pixels: [f64; 2],
    /// What the vertices count from. Far from the world's origin, give `position`, so that floats stay precise.
    pub origin: [f64; 3],
    /// Whether colours are to be linear light. Otherwise they are sRGB values.
    pub is_linear: bool,
    /// Whether the caller shades lit batches itself. Otherwise their colours have the scene's light in them.
    pub has_own_light: bool,
}

/// How a batch is blended. `c` and `a` are the colour and the alpha of its vertex times its texture, and `d` is what is
/// behind it. All colours have been multiplied by their alpha.
#[repr(i32)]
#[derive(Clone, Copy)]
pub enum Blend {
    /// c + d * (1 - a). Particles that add light have it too, with an alpha of 0.
    Over = 0,
    /// c * d + d * (1 - a)
    Multiply = 1,
    /// c + d * (1 - c)
    Screen = 2,
}

/// A triangle's corner.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: [f32; 3],
    /// From the texture's top left. A tiled or scrolling one repeats beyond 0 and 1.
    pub uv: [f32; 2],
    /// Red, green, blue and alpha. The first three have been multiplied by the alpha, and may be over 1.
    pub color: [f32; 4],
}

/// What lighting, a mask and a dissolve need of a corner.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Extra {
    pub normal: [f32; 3],
    pub mask_uv: [f32; 2],
    pub noise_uv: [f32; 2],
    /// How much of it is gone, from 0 to 1.
    pub dissolved: f32,
}

/// What one draw call draws. Both sides of each triangle show.
#[repr(C)]
pub struct Batch {
    pub vertices: *const Vertex,
    /// One for each vertex if it is lit or has a mask or a noise, and otherwise NULL.
    pub extras: *const Extra,
    pub vertex_count: usize,
    /// Three for each triangle.
    pub indices: *const u32,
    pub index_count: usize,
    /// NULL, or 32 colours of four floats, as sRGB and straight alpha. They take the place of the texture's brightness.
    pub ramp: *const f32,
    pub blend: Blend,
    /// An id for `sparkcast_texture`.
    pub texture: u32,
    /// Likewise, or 0. Its brightness multiplies the particle.
    pub mask: u32,
    /// Likewise. The particle is gone where its brightness is under `dissolved`.
    pub noise: u32,
    /// The share of the noise's range that glows before it goes, and the colour of that glow.
    pub edge: f32,
    pub edge_color: [f32; 3],
    /// The share of the noise's range over which it fades.
    pub softness: f32,
    /// The distance over which it is to fade into what is behind it, or 0.
    pub soft: f32,
    /// Whether it has meshes whose pixels hide what is behind them where their alpha is 1.
    pub writes_depth: bool,
    pub is_lit: bool,
}

/// Four bytes a pixel, row by row from the top: sRGB red, green and blue, and alpha. The colours have been multiplied by
/// the alpha, in linear light if the camera `is_linear`.
#[repr(C)]
pub struct Texture {
    pub width: u32,
    pub height: u32,
    pub pixels: *const u8,
}

impl Camera {
    /// `flip` goes from the scene's axes to those with y up.
    fn checked(&self, flip: DVec3) -> Result<sparkcast_engine::Camera, String> {
        let way = |given: [f64; 3], default| {
            if given == [0.0; 3] { default } else { DVec3::from(given) * flip }
        };
        let backward = -way(self.forward, DVec3::NEG_Z).normalize();
        let right = way(self.up, DVec3::Y).cross(backward).normalize();
        let [position, origin] = [self.position, self.origin].map(|it| DVec3::from(it) * flip);
        let is_size = |it: f64| it > 0.0 && it.is_finite();
        let rules = [
            (position.is_finite() && origin.is_finite(), "position and origin must be finite"),
            (right.is_finite(), "forward and up must be two different directions"),
            ((0.0..180.0).contains(&self.fov), "fov must be from 0 to under 180"),
            (self.fov > 0.0 || is_size(self.height), "with a fov of 0, height must be over 0"),
            (self.pixels.into_iter().all(is_size), "pixels must be over 0"),
        ];
        if let Some((_, rule)) = rules.into_iter().find(|it| !it.0) {
            return Err(format!("camera: {rule}"));
        }
        Ok(sparkcast_engine::Camera {
            position,
            axes: DMat3::from_cols(right, backward.cross(right), backward),
            lens: if self.fov > 0.0 {
                Lens::Perspective(self.fov)
            } else {
                Lens::Flat(self.height)
            },
            pixels: self.pixels.into(),
            origin,
            is_srgb: !self.is_linear,
            culls: true,
        })
    }
}

/// What a batch's pointers lead to.
#[derive(Default)]
struct Buffers {
    vertices: Vec<Vertex>,
    extras: Vec<Extra>,
    indices: Vec<u32>,
    ramp: Vec<[f32; 4]>,
}

/// An original, and its copy.
type Copied = (Weak<Bitmap>, Arc<Bitmap>);

#[derive(Default)]
pub(crate) struct Canvas {
    triangles: Triangles,
    buffers: Vec<Buffers>,
    batches: Vec<Batch>,
    /// The copies that are lent, by their originals' ids and whether they were multiplied in linear light.
    copies: HashMap<(u32, Option<bool>), Copied>,
}

impl Canvas {
    pub fn draw(&mut self, scene: &mut Scene, camera: &Camera) -> Result<&[Batch], String> {
        let flip = DVec3::from(scene.timeline().stage().flip([1.0; 3]));
        let picture = scene.draw(&camera.checked(flip)?, |_, _| 0);
        self.buffers.resize_with(picture.batches.len(), Buffers::default);
        self.batches.clear();
        for (batch, buffers) in picture.batches.iter().zip(&mut self.buffers) {
            let style = &batch.style;
            self.triangles.fill(&picture, batch);
            if !camera.has_own_light {
                self.triangles.shade(&picture, style.lighting);
            }
            if !camera.is_linear && !style.is_srgb {
                self.triangles
                    .corners
                    .iter_mut()
                    .for_each(|it| it.color.w = lifted(it.color, style.blend));
            }
            buffers.fill(style, &mut self.triangles, flip.as_vec3());
            let mut lend = |bitmap: &Arc<Bitmap>, is_premultiplied: bool| {
                let key = (bitmap.id, (!is_premultiplied).then_some(camera.is_linear));
                let copy = || match is_premultiplied {
                    true => bitmap.pixels.clone(),
                    false => bitmap.premultiplied(camera.is_linear),
                };
                self.copies
                    .entry(key)
                    .or_insert_with(|| (Arc::downgrade(bitmap), Bitmap::new(copy())))
                    .1
                    .id
            };
            let [mask, noise] =
                [&style.mask, &style.noise].map(|it| it.as_ref().map_or(0, |it| lend(it, false)));
            let textures = [lend(&style.texture, style.is_premultiplied), mask, noise];
            self.batches.push(buffers.batch(style, textures, camera.is_linear));
        }
        Ok(&self.batches)
    }

    pub fn texture(&self, id: u32) -> Result<Texture, String> {
        let bitmap = self.copies.values().map(|it| &it.1).find(|it| it.id == id);
        let bitmap = bitmap.ok_or_else(|| format!("there is no texture {id}"))?;
        Ok(Texture {
            width: bitmap.pixels.width(),
            height: bitmap.pixels.height(),
            pixels: bitmap.pixels.as_ptr(),
        })
    }

    pub fn take_released(&mut self) -> Vec<u32> {
        self.copies
            .extract_if(|_, it| it.0.strong_count() == 0)
            .map(|(_, (_, copy))| copy.id)
            .collect()
    }
}

/// The alpha that a layer of linear light gets where sRGB values are blended, as in the Godot plug-in's shader.
fn lifted(color: Vec4, blend: protocol::Blend) -> f32 {
    match blend {
        protocol::Blend::Add | protocol::Blend::Screen => color.w.powf(0.7),
        protocol::Blend::Alpha => color.w.powf(1.3 - 0.6 * color.truncate().max_element().min(1.0)),
        _ => color.w,
    }
}

fn mapped(corner: &Corner, [across, down, right, up]: Mapping) -> Vec2 {
    let scrolled = Vec2::new(right, up) * corner.detail.seconds;
    let tiling = Vec2::new(across, down);
    Vec2::select(
        tiling.cmpeq(Vec2::ZERO),
        Vec2::splat(0.5),
        Vec2::from(corner.uv) * tiling - scrolled,
    )
}

impl Buffers {
    fn fill(&mut self, style: &Style, triangles: &mut Triangles, flip: Vec3) {
        let (surface, grid) = (style.surface.as_deref(), Vec2::from(style.grid.map(f32::from)));
        let pixels = &style.texture.pixels;
        // Half a texel in, so that filtering takes nothing from the next frame or the opposite edge.
        let margin = (grid / Vec2::new(pixels.width() as f32, pixels.height() as f32) / 2.0)
            .min(Vec2::splat(0.5));
        let uv = |corner: &Corner| match surface.and_then(|it| it.mapping) {
            Some(mapping) => mapped(corner, mapping),
            None if style.mesh.is_some() => corner.uv.into(),
            None => {
                let columns = u32::from(style.grid[0]);
                let cell =
                    Vec2::new((corner.frame % columns) as f32, (corner.frame / columns) as f32);
                (cell + Vec2::from(corner.uv).clamp(margin, 1.0 - margin)) / grid
            }
        };
        let color = premultiplied(style.blend);
        self.vertices.clear();
        self.vertices.extend(triangles.corners.iter().map(|it| Vertex {
            position: (it.position * flip).into(),
            uv: uv(it).into(),
            color: color(it.color.into()).into(),
        }));
        self.extras.clear();
        if style.lighting != Lighting::Unlit || style.mask.is_some() || style.noise.is_some() {
            let mask = surface.and_then(|it| Some(it.mask.as_ref()?.mapping)).unwrap_or_default();
            let noise = surface
                .and_then(|it| Some(it.dissolve.as_ref()?.noise.mapping))
                .unwrap_or_default();
            self.extras.extend(triangles.corners.iter().map(|it| {
                let part =
                    (Vec2::new(0.754_877_7, 0.569_840_3) * f32::from(it.detail.noise_seed)).fract();
                Extra {
                    normal: (it.normal * flip).normalize_or_zero().into(),
                    mask_uv: mapped(it, mask).into(),
                    noise_uv: (mapped(it, noise) + part).into(),
                    dissolved: it.detail.dissolved,
                }
            }));
        }
        std::mem::swap(&mut self.indices, &mut triangles.indices);
        self.ramp = style.ramp().map(Vec::from).unwrap_or_default();
    }

    fn batch(&self, style: &Style, [texture, mask, noise]: [u32; 3], is_linear: bool) -> Batch {
        fn first<T>(list: &[T]) -> *const T {
            list.first().map_or(std::ptr::null(), |_| list.as_ptr())
        }
        let dissolve = style.surface.as_ref().and_then(|it| it.dissolve.as_ref());
        let light = |it: f32| if is_linear { to_linear(it.into()) as f32 } else { it };
        Batch {
            vertices: self.vertices.as_ptr(),
            extras: first(&self.extras),
            vertex_count: self.vertices.len(),
            indices: self.indices.as_ptr(),
            index_count: self.indices.len(),
            ramp: first(self.ramp.as_flattened()),
            blend: match style.blend {
                protocol::Blend::Multiply => Blend::Multiply,
                protocol::Blend::Screen => Blend::Screen,
                _ => Blend::Over,
            },
            texture,
            mask,
            noise,
            edge: dissolve.map_or(0.0, |it| it.edge),
            edge_color: dissolve.map_or([0.0; 3], |it| {
                [0, 1, 2].map(|channel| {
                    light(it.edge_color[channel]) * it.edge_color[3] * it.edge_brightness
                })
            }),
            softness: dissolve.map_or(0.0, |it| it.softness),
            soft: style.surface.as_ref().map_or(0.0, |it| it.soft),
            writes_depth: style.opacity() != Opacity::Never,
            is_lit: style.lighting != Lighting::Unlit,
        }
    }
}
