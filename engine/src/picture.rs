//! A scene's particles as one camera sees them, in as few draw calls as their order allows.

use std::ops::Range;
use std::sync::Arc;

use sparkcast_protocol::{Blend, EmitterSerial, Light, Texture};
use sparkcast_sim::draw::{
    Detail, DrawBatch, Drawing, Edge, Lighting, Opacity, Sprite, Surface, Viewpoint,
};

use crate::assets::{Assets, Bitmap, MeshPart};

/// So many batches keep their order. Each later one joins the last that is drawn alike, since an
/// engine's draw calls cost more than their particles would.
const ORDERED_BATCHES: usize = 128;

/// What a batch is drawn with.
#[derive(Clone, Debug, PartialEq)]
pub struct Style {
    pub texture: Arc<Bitmap>,
    /// Whether the texture's colours have been multiplied by its alpha.
    pub is_premultiplied: bool,
    /// The texture's columns and rows of frames.
    pub grid: [u16; 2],
    pub blend: Blend,
    /// Whether it is meant to blend as sRGB values, and not as linear light.
    pub is_srgb: bool,
    pub lighting: Lighting,
    /// The caller's, for a layer that it draws in its own way. Otherwise 0.
    pub mark: u32,
    pub is_ribbon: bool,
    /// What stands at each sprite, in place of a quad.
    pub mesh: Option<Arc<MeshPart>>,
    pub surface: Option<Arc<Surface>>,
    /// The textures of the surface's mask and its dissolve.
    pub mask: Option<Arc<Bitmap>>,
    pub noise: Option<Arc<Bitmap>>,
}

impl Style {
    /// One, or for a mesh one for each of its parts.
    pub(crate) fn all_of(batch: &DrawBatch, is_ribbon: bool, assets: &Assets) -> Vec<Style> {
        let surface = batch.surface.as_deref();
        let style = Style {
            texture: assets.texture(&batch.texture, Texture::Dot),
            is_premultiplied: batch.blend == Blend::Premultiplied
                && batch.texture.hash().is_some_and(|it| assets.0.contains_key(it)),
            grid: batch.grid,
            blend: batch.blend,
            is_srgb: batch.is_srgb,
            lighting: batch.lighting,
            mark: batch.mark,
            is_ribbon,
            mesh: None,
            surface: batch.surface.clone(),
            mask: surface
                .and_then(|it| Some(assets.texture(&it.mask.as_ref()?.texture, Texture::Dot))),
            noise: surface.and_then(|it| {
                Some(assets.texture(&it.dissolve.as_ref()?.noise.texture, Texture::Noise))
            }),
        };
        let Some(mesh) = surface.and_then(|it| it.mesh.as_ref()) else { return vec![style] };
        let of_part = |part: &Arc<MeshPart>| {
            let own = part.picture.clone().filter(|_| batch.texture == Texture::Square);
            Style {
                texture: own.unwrap_or(style.texture.clone()),
                mesh: Some(part.clone()),
                ..style.clone()
            }
        };
        assets.parts(mesh).iter().map(of_part).collect()
    }

    /// How much of it hides what is behind it.
    pub fn opacity(&self) -> Opacity {
        match (self.surface.as_ref().map(|it| it.opacity), &self.mesh) {
            (Some(Opacity::Wholly), Some(mesh)) if mesh.has_holes => Opacity::Partly,
            (opacity, _) => opacity.unwrap_or_default(),
        }
    }

    /// Whether the backs of its triangles are drawn.
    pub fn is_two_sided(&self) -> bool {
        self.opacity() == Opacity::Never || self.mesh.as_ref().is_none_or(|it| !it.is_closed)
    }

    /// The surface's ramp as 32 evenly spaced colours, in sRGB with straight alpha.
    pub fn ramp(&self) -> Option<[[f32; 4]; 32]> {
        let surface = self.surface.as_ref().filter(|it| !it.ramp.is_empty())?;
        Some(std::array::from_fn(|step| surface.ramp_at(step as f32 / 31.0)))
    }
}

/// What one draw call can draw.
pub struct Batch {
    pub style: Style,
    /// The first emitter that it has particles of.
    pub emitter: EmitterSerial,
    /// Ranges of the drawing's sprites, or for ribbons of its strips.
    stretches: Vec<Range<usize>>,
    has_details: bool,
}

impl Batch {
    pub(crate) fn all_of(drawing: &Drawing, assets: &Assets) -> Vec<Batch> {
        let mut batches = Vec::<Batch>::new();
        for drawn in &drawing.batches {
            let is_ribbon = !drawn.strips.is_empty();
            let stretch = if is_ribbon { &drawn.strips } else { &drawn.sprites };
            for style in Style::all_of(drawn, is_ribbon, assets) {
                let is_crowded = batches.len() >= ORDERED_BATCHES;
                match batches
                    .iter_mut()
                    .rev()
                    .take_while(|_| is_crowded)
                    .find(|it| it.style == style)
                {
                    Some(alike) => alike.stretches.push(stretch.clone()),
                    None => {
                        let stretches = vec![stretch.clone()];
                        batches.push(Batch {
                            style,
                            emitter: drawn.emitter,
                            stretches,
                            has_details: drawn.has_details(),
                        })
                    }
                }
            }
        }
        batches
    }

    /// How many sprites or ribbons it has.
    pub fn count(&self) -> usize {
        self.stretches.iter().map(Range::len).sum()
    }
}

pub struct Picture<'a> {
    /// In the order to draw them.
    pub batches: Vec<Batch>,
    pub view: Viewpoint,
    /// The scene's, with its direction toward the sun.
    pub(crate) light: (Light, [f32; 3]),
    pub(crate) drawing: &'a Drawing,
}

impl Picture<'_> {
    /// Whether its colours are sRGB values. Otherwise they are linear light.
    pub fn is_srgb(&self) -> bool {
        self.drawing.is_srgb == Some(true)
    }

    /// Visits a batch's quads or meshes. A batch with no surface and no mark has blank details.
    #[inline]
    pub fn each_sprite(&self, batch: &Batch, mut visit: impl FnMut(&Sprite, &Detail)) {
        let (Drawing { sprites, details, .. }, style) = (self.drawing, &batch.style);
        let blank = Detail::default();
        for index in batch.stretches.iter().filter(|_| !style.is_ribbon).cloned().flatten() {
            visit(&sprites[index], if batch.has_details { &details[index] } else { &blank });
        }
    }

    pub(crate) fn ribbons(&self, batch: &Batch) -> impl Iterator<Item = &[Edge]> {
        let strips = batch.stretches.iter().filter(|_| batch.style.is_ribbon).cloned().flatten();
        strips.map(|strip| &self.drawing.edges[self.drawing.strips[strip].clone()])
    }
}
