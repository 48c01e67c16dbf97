//! What it takes to draw a lineage.

use sparkcast_protocol::{Blend, Facing, Lineage, Program, Texture, TextureHash};

use super::variant::Occupancy;

/// How a colour meets the light behind it. The numbers are the shader's names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Blending {
    /// `alpha`, `add` and `premultiplied`.
    Over = 0,
    Multiply = 1,
    Screen = 2,
}

/// What a render pipeline is specialised to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Brush {
    pub occupancy: Occupancy,
    pub blending: Blending,
    pub is_ribbon: bool,
    pub is_sorted: bool,
    /// Whether the look has more than a size, a colour, a spin and a stretch.
    pub is_elaborate: bool,
}

/// A stored texture, as one blend mode reads it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Paint {
    pub hash: TextureHash,
    pub is_premultiplied: bool,
}

impl Brush {
    pub(super) fn of(
        program: &Program,
        lineage: &Lineage,
        occupancy: Occupancy,
    ) -> (Brush, Option<Paint>) {
        let look = &program.layers[lineage.layer()].look;
        let is_ribbon = look.facing == Facing::Ribbon;
        let curves = [&look.height, &look.alpha, &look.brightness, &look.turning];
        let is_elaborate = curves.iter().any(|curve| !curve.is_empty())
            || !(look.other_color.is_empty() && look.palette.is_empty())
            || !(is_ribbon || look.facing == Facing::Camera)
            || look.flipbook.is_some()
            || lineage.links.iter().any(|link| link.child.inherit_color);
        let blending = match look.blend {
            Blend::Multiply => Blending::Multiply,
            Blend::Screen => Blending::Screen,
            Blend::Alpha | Blend::Add | Blend::Premultiplied => Blending::Over,
        };
        let paint = match &look.texture {
            Texture::Stored(hash) => Some(Paint {
                hash: hash.clone(),
                is_premultiplied: look.blend == Blend::Premultiplied,
            }),
            _ => None,
        };
        let is_sorted = look.is_sorted && !is_ribbon;
        (Brush { occupancy, blending, is_ribbon, is_sorted, is_elaborate }, paint)
    }
}
