//! What a batch is drawn with, beyond a texture and a blend mode.

use sparkcast_protocol::{Blend, ColorKey, Dissolve, Look, Mapping, Mesh, Overlay, Texture};

use crate::look::color_on;

/// Its fields are those of its [`Look`].
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "see there")]
pub struct Surface {
    pub mesh: Option<Mesh>,
    pub opacity: Opacity,
    pub rim: f32,
    pub soft: f32,
    pub mapping: Option<Mapping>,
    pub mask: Option<Overlay>,
    pub dissolve: Option<Dissolve>,
    pub ramp: Vec<ColorKey>,
    /// Those of a flipbook whose frames fade into each other.
    pub blended_frames: Option<u16>,
}

/// How much of a layer's meshes hides what is behind it, unless the mesh itself has holes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Opacity {
    /// None, and it is all drawn in its turn.
    #[default]
    Never,
    /// The pixels whose alpha is 1.
    Partly,
    /// All.
    Wholly,
}

impl Surface {
    /// `is_faded` says whether its emitter can lower its alpha.
    pub(super) fn of(look: &Look, is_faded: bool) -> Surface {
        let keys = look.color.iter().chain(&look.other_color).map(|key| &key.1);
        let is_solid = keys.chain(&look.palette).all(|color| color[3] >= 0.999)
            && look.alpha.is_empty()
            && look.color_variance.is_empty()
            && look.texture == Texture::Square
            && !(look.has_surface() || is_faded);
        let can_hide =
            look.mesh.is_some() && look.blend == Blend::Alpha && look.soft + look.rim == 0.0;
        Surface {
            mesh: look.mesh.clone(),
            opacity: match (can_hide, is_solid) {
                (false, _) => Opacity::Never,
                (true, false) => Opacity::Partly,
                (true, true) => Opacity::Wholly,
            },
            rim: look.rim,
            soft: look.soft,
            mapping: look.mapping,
            mask: look.mask.clone(),
            dissolve: look.dissolve.clone(),
            ramp: look.ramp.clone(),
            blended_frames: look.flipbook.filter(|it| it.is_blended).map(|it| it.frames),
        }
    }

    /// The ramp's colour for a brightness from 0 to 1, as sRGB and straight alpha.
    pub fn ramp_at(&self, brightness: f32) -> [f32; 4] {
        color_on(&self.ramp, brightness).into()
    }
}

/// How the scene's light shades a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lighting {
    /// It does not.
    Unlit,
    /// By its own normal.
    Flat,
    /// As a ball, or a ribbon as a tube.
    Rounded,
}

/// What a [`Surface`] needs of each particle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    /// A mesh's third axis, beside its sprite's `right` and `up`.
    pub out: [f32; 3],
    /// How long its textures have scrolled.
    pub seconds: f32,
    /// The share of its life that has passed.
    pub progress: f32,
    /// The dissolve's amount.
    pub dissolved: f32,
    /// Chooses its part of the noise.
    pub noise_seed: u8,
    /// How far it has faded into its flipbook's next frame.
    pub next_frame: f32,
}
