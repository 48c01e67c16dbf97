//! What it takes to draw a lineage.

use sparkcast_protocol::{Blend, Facing, Lineage, Look, Program, Texture, TextureHash};

use super::variant::Occupancy;

/// How a colour meets the light behind it. The numbers are the shader's names for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Blending {
    /// `alpha`, `add`, `add_color` and `premultiplied`.
    #[default]
    Over = 0,
    Multiply = 1,
    Screen = 2,
    /// As `Over`. In sRGB its texture has to be told apart.
    Premultiplied = 3,
}

/// What a layer's light does to the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Deposit {
    /// It depends on what was drawn before.
    Ordered,
    Added,
    /// Added, and `draw/splat.wgsl` can stand in for its small quads.
    Splattable,
}

impl Deposit {
    pub(super) fn of(look: &Look) -> Deposit {
        use Texture::*;
        let is_splattable = matches!(look.texture, Dot | Star | Disc | Ring | Square)
            && matches!(look.facing, Facing::Camera | Facing::Velocity)
            && look.flipbook.is_none();
        match look.blend {
            // Sorted runs that follow each other are sorted together, whatever their blending.
            _ if look.is_sorted || look.is_srgb => Deposit::Ordered,
            Blend::Add if is_splattable => Deposit::Splattable,
            Blend::Add | Blend::AddColor => Deposit::Added,
            _ => Deposit::Ordered,
        }
    }
}

/// What the splatting kernel need not work out. Only it is specialised to this, since it alone is
/// never compiled for a few particles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shortcuts {
    /// No emitter has moved within its particles' lives.
    is_still: bool,
    /// Nothing turns or stretches a quad.
    is_upright: bool,
}

impl Shortcuts {
    pub(super) fn of(look: &Look, material: Material, is_still: bool) -> Shortcuts {
        let is_upright = [look.rotation, look.spin, look.spin_acceleration] == [[0.0; 2]; 3]
            && look.turning.is_empty()
            && look.stretch == 0.0
            && look.facing == Facing::Camera
            && !(material.occupancy.is_posed || material.is_anchored);
        Shortcuts { is_still, is_upright }
    }

    pub(super) fn shared_with(self, other: Shortcuts) -> Shortcuts {
        Shortcuts {
            is_still: self.is_still && other.is_still,
            is_upright: self.is_upright && other.is_upright,
        }
    }

    pub fn constants(self) -> [(&'static str, f64); 2] {
        [("IS_STILL", self.is_still.into()), ("IS_UPRIGHT", self.is_upright.into())]
    }
}

/// What a render pipeline is specialised to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Material {
    pub occupancy: Occupancy,
    pub blending: Blending,
    pub is_ribbon: bool,
    pub is_sorted: bool,
    /// Whether the look has more than a size, a colour, a spin and a stretch.
    pub is_elaborate: bool,
    pub is_anchored: bool,
    pub is_srgb: bool,
    pub has_flipbook: bool,
    /// Whether the CPU has worked out its quads, so that only the blending and the texture matter.
    pub is_plain: bool,
}

/// A stored texture, as one blend mode reads it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StoredTexture {
    pub hash: TextureHash,
    pub is_premultiplied: bool,
}

impl Material {
    /// For every shader that works out a particle's look.
    pub fn constants(self) -> Vec<(&'static str, f64)> {
        [
            self.placing(),
            vec![("IS_ELABORATE", self.is_elaborate.into()), ("IS_SRGB", self.is_srgb.into())],
        ]
        .concat()
    }

    /// For a shader that only finds where it is.
    pub fn placing(self) -> Vec<(&'static str, f64)> {
        [self.occupancy.constants(), vec![("IS_ANCHORED", self.is_anchored.into())]].concat()
    }

    /// That of quads from the CPU.
    pub fn plain(
        blend: Blend,
        is_srgb: bool,
        texture: &Texture,
        has_flipbook: bool,
    ) -> (Material, Option<StoredTexture>) {
        let blending = match blend {
            Blend::Multiply => Blending::Multiply,
            Blend::Screen => Blending::Screen,
            Blend::Premultiplied if is_srgb => Blending::Premultiplied,
            Blend::Alpha | Blend::Add | Blend::AddColor | Blend::Premultiplied => Blending::Over,
        };
        let stored_texture = match texture {
            Texture::Stored(hash) => Some(StoredTexture {
                hash: hash.clone(),
                is_premultiplied: blend == Blend::Premultiplied,
            }),
            _ => None,
        };
        (
            Material { blending, is_srgb, has_flipbook, is_plain: true, ..Material::default() },
            stored_texture,
        )
    }

    pub(super) fn of(
        program: &Program,
        lineage: &Lineage,
        occupancy: Occupancy,
        is_anchored: bool,
    ) -> (Material, Option<StoredTexture>) {
        let look = &program.layers[lineage.layer()].look;
        let is_ribbon = look.facing == Facing::Ribbon;
        let curves = [&look.height, &look.alpha, &look.brightness, &look.turning];
        let is_elaborate = curves.iter().any(|curve| !curve.is_empty())
            || !(look.other_color.is_empty()
                && look.palette.is_empty()
                && look.color_variance.is_empty())
            || look.summed.contains(&true)
            || !(is_ribbon || look.facing == Facing::Camera)
            || look.flipbook.is_some()
            || lineage.links.iter().any(|link| link.child.inherit_color);
        let (Material { blending, .. }, stored_texture) =
            Material::plain(look.blend, look.is_srgb, &look.texture, false);
        let is_sorted = look.is_sorted && !is_ribbon;
        (
            Material {
                occupancy,
                blending,
                is_ribbon,
                is_sorted,
                is_elaborate,
                is_anchored,
                is_srgb: look.is_srgb,
                has_flipbook: look.flipbook.is_some(),
                is_plain: false,
            },
            stored_texture,
        )
    }
}
