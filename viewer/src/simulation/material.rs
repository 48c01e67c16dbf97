//! What it takes to draw a lineage, or a batch from the CPU.

use std::ops::Range;
use std::sync::Arc;

use sparkcast_protocol::{
    AssetHash, Band, Blend, EmitterSerial, Facing, InitKind, Kind, KindSet, Lineage, Look, Program,
    Texture,
};
use sparkcast_sim::draw::{DrawBatch, Surface};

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
    fn of(look: &Look) -> Deposit {
        use Texture::*;
        let is_splattable = matches!(look.texture, Dot | Star | Disc | Ring | Square)
            && matches!(look.facing, Facing::Camera | Facing::Velocity)
            && look.flipbook.is_none()
            && !look.is_extended();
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
    pub is_from_cpu: bool,
    pub shading: Shading,
    is_extended: bool,
    is_beam: bool,
    /// Whether a ribbon lies in a plane, and whether it has a span.
    band: [bool; 2],
    /// If it faces its shape's normal: its `init` list's kinds, and whether they read values.
    shapes: Option<(KindSet<InitKind>, bool)>,
}

/// Which parts of `draw/surface.wgsl` are in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shading {
    pub is_mesh: bool,
    /// Whether its texture is the plain square.
    pub is_bare: bool,
    pub has_surface: bool,
    has_mask: bool,
    has_ramp: bool,
    has_dissolve: bool,
    pub is_soft: bool,
    blends_frames: bool,
}

impl Shading {
    fn of(surface: &Surface, texture: &Texture) -> Shading {
        let Surface { mesh, mapping, mask, ramp, dissolve, soft, blended_frames, .. } = surface;
        let uses @ [has_mask, has_ramp, has_dissolve, is_soft, blends_frames] = [
            mask.is_some(),
            !ramp.is_empty(),
            dissolve.is_some(),
            *soft > 0.0,
            blended_frames.is_some(),
        ];
        let (is_mesh, has_surface) = (mesh.is_some(), mapping.is_some() || uses.contains(&true));
        let is_bare = *texture == Texture::Square;
        Shading {
            is_mesh,
            is_bare,
            has_surface,
            has_mask,
            has_ramp,
            has_dissolve,
            is_soft,
            blends_frames,
        }
    }

    /// Whether it can cut holes.
    pub fn cuts(self) -> bool {
        self.has_mask || self.has_ramp || self.has_dissolve || !self.is_bare
    }

    pub fn constants(self, has_picture: bool) -> [(&'static str, f64); 8] {
        [
            ("IS_MESH", self.is_mesh),
            ("IS_BARE", self.is_bare && !has_picture),
            ("HAS_SURFACE", self.has_surface),
            ("HAS_MASK", self.has_mask),
            ("HAS_RAMP", self.has_ramp),
            ("HAS_DISSOLVE", self.has_dissolve),
            ("IS_SOFT", self.is_soft),
            ("BLENDS_FRAMES", self.blends_frames),
        ]
        .map(|(name, is_on)| (name, is_on.into()))
    }
}

/// A stored texture, as one blend mode reads it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StoredTexture {
    pub hash: AssetHash,
    pub is_premultiplied: bool,
}

impl Material {
    /// The material of most quads from the CPU.
    pub fn usual() -> Material {
        Material { is_from_cpu: true, ..Material::default() }
    }

    /// For every shader that works out a particle's look.
    pub fn constants(self) -> Vec<(&'static str, f64)> {
        let flags = [
            ("IS_ELABORATE", self.is_elaborate),
            ("IS_EXTENDED", self.is_extended),
            ("IS_SRGB", self.is_srgb),
        ];
        self.placing().into_iter().chain(flags.map(|(name, is_on)| (name, is_on.into()))).collect()
    }

    /// For a shader that only finds where it is.
    pub fn placing(self) -> Vec<(&'static str, f64)> {
        [self.occupancy.constants(), vec![("IS_ANCHORED", self.is_anchored.into())]].concat()
    }

    /// The overrides that are true in the shader that lays it out.
    pub fn layout_flags(self) -> Vec<String> {
        let (kinds, is_bound) = self.shapes.unwrap_or((KindSet::EMPTY, false));
        let flags = [
            ("IS_SORTED", self.is_sorted),
            ("IS_BEAM", self.is_beam),
            ("HAS_PLANE_BAND", self.band[0]),
            ("HAS_SPAN_BAND", self.band[1]),
            ("FACES_NORMAL", self.shapes.is_some()),
            ("IS_BOUND", is_bound),
        ];
        let inits = kinds.iter().map(|kind| format!("HAS_INIT_{}", kind.name().to_uppercase()));
        flags.into_iter().filter(|it| it.1).map(|it| it.0.to_owned()).chain(inits).collect()
    }
}

/// Particles that follow each other in drawing order and are drawn alike.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub material: Material,
    pub stored_texture: Option<StoredTexture>,
    pub surface: Option<Arc<Surface>>,
    pub deposit: Deposit,
    pub shortcuts: Shortcuts,
    /// Counted from the plan's `first_drawn_row`. In a run of the CPU's, these are quads or meshes.
    pub pages: Range<u32>,
    /// The first emitter that it has particles of.
    pub emitter: EmitterSerial,
}

impl Run {
    /// An empty one, for what the CPU has worked out.
    pub fn of_batch(batch: &DrawBatch) -> Run {
        let &DrawBatch { blend, is_srgb, ref texture, grid, emitter, ref surface, .. } = batch;
        let blending = match blend {
            Blend::Multiply => Blending::Multiply,
            Blend::Screen => Blending::Screen,
            Blend::Premultiplied if is_srgb => Blending::Premultiplied,
            Blend::Alpha | Blend::Add | Blend::AddColor | Blend::Premultiplied => Blending::Over,
        };
        let shading = surface.as_ref().map_or_else(Shading::default, |it| Shading::of(it, texture));
        let (is_premultiplied, has_flipbook) = (blend == Blend::Premultiplied, grid != [1, 1]);
        let is_added = matches!(blend, Blend::Add | Blend::AddColor) && !is_srgb;
        Run {
            material: Material {
                blending,
                is_srgb,
                has_flipbook,
                is_from_cpu: true,
                shading,
                ..Material::default()
            },
            stored_texture: texture
                .hash()
                .map(|hash| StoredTexture { hash: hash.clone(), is_premultiplied }),
            surface: surface.clone(),
            deposit: if is_added { Deposit::Added } else { Deposit::Ordered },
            shortcuts: Shortcuts::default(),
            pages: 0..0,
            emitter,
        }
    }

    /// Likewise for a lineage on the GPU. `batch` is an empty one of its look.
    pub(super) fn of_lineage(
        (program, lineage): (&Program, &Lineage),
        batch: &DrawBatch,
        occupancy: Occupancy,
        is_anchored: bool,
    ) -> Run {
        let (layer, base) = (&program.layers[lineage.layer()], Run::of_batch(batch));
        let (look, is_ribbon) = (&layer.look, layer.look.facing == Facing::Ribbon);
        let curves = [&look.height, &look.alpha, &look.brightness, &look.turning];
        let is_elaborate = curves.iter().any(|curve| !curve.is_empty())
            || !(look.other_color.is_empty()
                && look.palette.is_empty()
                && look.color_variance.is_empty())
            || look.summed.contains(&true)
            || !(is_ribbon || look.facing == Facing::Camera)
            || look.flipbook.is_some()
            || lineage.links.iter().any(|link| link.child.inherit_color);
        let shapes = || (layer.init.iter().map(|it| it.kind).collect(), layer.is_bound());
        let material = Material {
            occupancy,
            is_ribbon,
            is_sorted: look.is_sorted && !is_ribbon,
            is_elaborate,
            is_anchored,
            is_from_cpu: false,
            is_extended: look.is_extended(),
            is_beam: is_ribbon && layer.is_tethered(),
            band: [
                matches!(look.band, Some(Band::Plane(_))),
                matches!(look.band, Some(Band::Span(_))),
            ],
            shapes: (look.facing == Facing::Normal).then(shapes),
            ..base.material
        };
        Run { material, deposit: Deposit::of(look), ..base }
    }

    /// Whether one draw call can serve both.
    pub fn is_drawn_like(&self, other: &Run) -> bool {
        (self.material, &self.stored_texture, &self.surface)
            == (other.material, &other.stored_texture, &other.surface)
    }
}
