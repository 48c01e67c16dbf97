//! The shaders, textures and meshes that batches are drawn with.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use godot::classes::image::Format;
use godot::classes::mesh::{ArrayCustomFormat, ArrayFormat, ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, Image, ImageTexture, Mesh, Shader, ShaderMaterial};
use godot::obj::{EngineBitfield, IndexEnum};
use godot::prelude::*;
use sparkcast_engine::{Bitmap, Corner, MeshPart, Style};
use sparkcast_protocol::{Blend, Mapping, to_linear, to_srgb};
use sparkcast_sim::draw::{Lighting, Opacity};

use super::packer::{
    Arrays, Texels, TextureKey, clockwise, has_own_mip, is_instanced, textures_of,
};

const ONCE: Mapping = [1.0, 1.0, 0.0, 0.0];

/// The kind of picture that Godot is drawing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Target {
    pub is_2d: bool,
    /// Whether its shaders give linear light. Otherwise they give sRGB values.
    pub is_linear: bool,
}

#[derive(Default)]
pub struct Resources {
    /// By their [`heading`]s.
    shaders: HashMap<String, Gd<Shader>>,
    pub textures: HashMap<TextureKey, (Weak<Bitmap>, Gd<ImageTexture>)>,
    /// By their ids, and whether their colours are linear.
    meshes: HashMap<(u32, bool), (Weak<MeshPart>, Gd<ArrayMesh>)>,
    /// For 3D and for 2D.
    quads: [Option<Gd<ArrayMesh>>; 2],
}

/// The render modes and `#define`s that specialise `particle.gdshader` to a style.
fn heading(style: &Style, Target { is_2d, is_linear }: Target) -> String {
    let (surface, blend, opacity) = (style.surface.as_deref(), style.blend, style.opacity());
    let is_lit = style.lighting != Lighting::Unlit;
    let adds = matches!(blend, Blend::Add | Blend::AddColor);
    let weighs_itself = matches!(blend, Blend::Premultiplied | Blend::Screen);
    let modes = [
        ("blend_mix", blend == Blend::Alpha),
        ("blend_add", adds),
        ("blend_mul", blend == Blend::Multiply),
        ("blend_premul_alpha", weighs_itself),
        ("unshaded", !is_lit),
        ("specular_disabled", !is_2d && is_lit),
        ("cull_disabled", !is_2d && style.is_two_sided()),
        ("depth_prepass_alpha", !is_2d && opacity == Opacity::Partly),
        // Fog would colour the whole quad.
        ("fog_disabled", !is_2d && (blend == Blend::Multiply || weighs_itself && !is_linear)),
    ];
    let defines = [
        ("IS_2D", is_2d),
        ("IS_LINEAR", is_linear),
        ("IS_INSTANCED", is_instanced(style, is_2d)),
        ("LIFTS_FAINT", !is_linear && !style.is_srgb && blend != Blend::Multiply),
        ("HAS_OWN_MIP", has_own_mip(style, is_2d)),
        ("IS_WHITE", style.texture.is_built_in() && surface.is_none_or(|it| it.ramp.is_empty())),
        ("IS_MESH", style.mesh.is_some()),
        ("IS_OPAQUE", opacity == Opacity::Wholly),
        ("IS_ROUNDED", !is_2d && style.lighting == Lighting::Rounded),
        ("IS_SOFT", !is_2d && surface.is_some_and(|it| it.soft > 0.0)),
        ("HAS_RIM", !is_2d && surface.is_some_and(|it| it.rim > 0.0)),
        ("REPEATS", style.mesh.is_some() || surface.is_some_and(|it| it.mapping.is_some())),
        ("HAS_FLIPBOOK", style.grid != [1, 1]),
        ("BLENDS_FRAMES", surface.is_some_and(|it| it.blended_frames.is_some())),
        ("HAS_RAMP", surface.is_some_and(|it| !it.ramp.is_empty())),
        ("HAS_MASK", style.mask.is_some()),
        ("HAS_DISSOLVE", style.noise.is_some()),
        ("HAS_PREMULTIPLIED_TEXTURE", style.is_premultiplied),
        ("IGNORES_ALPHA", matches!(blend, Blend::Premultiplied | Blend::AddColor)),
        ("WEIGHS_ITSELF", weighs_itself),
        ("ADDS", adds),
        ("MULTIPLIES", blend == Blend::Multiply),
        ("SCREENS", blend == Blend::Screen),
    ];
    let chosen =
        |all: &[(&'static str, bool)]| Vec::from_iter(all.iter().filter(|it| it.1).map(|it| it.0));
    let (modes, defines) = (
        chosen(&modes).join(", "),
        chosen(&defines).into_iter().map(|it| format!("#define {it}\n")),
    );
    let kind = if is_2d { "canvas_item" } else { "spatial" };
    format!("shader_type {kind};\nrender_mode {modes};\n{}", String::from_iter(defines))
}

impl Resources {
    pub fn add_textures(&mut self, textures: Vec<Texels>) {
        self.textures.retain(|_, it| it.0.strong_count() > 0);
        self.meshes.retain(|_, it| it.0.strong_count() > 0);
        for Texels { key, source, size, levels } in textures {
            let ([width, height], levels) =
                (size.map(|it| it as i32), PackedByteArray::from(levels));
            let image =
                Image::create_from_data(width, height, size != [1, 1], Format::RGBA8, &levels);
            let texture = image.and_then(|it| ImageTexture::create_from_image(&it));
            self.textures.extend(texture.map(|it| (key, (source, it))));
        }
    }

    /// A style's texture, its mask and its noise.
    pub fn textures(&self, style: &Style) -> [Option<Gd<ImageTexture>>; 3] {
        textures_of(style).map(|it| Some(self.textures.get(&it?.1)?.1.clone()))
    }

    pub fn material(&mut self, style: &Style, target: Target) -> Gd<ShaderMaterial> {
        let shader = self.shaders.entry(heading(style, target)).or_insert_with_key(|heading| {
            let mut shader = Shader::new_gd();
            shader.set_code(&format!("{heading}{}", include_str!("particle.gdshader")));
            shader
        });
        let mut material = ShaderMaterial::new_gd();
        material.set_shader(&*shader);
        let mut set = |name: &str, value: Variant| material.set_shader_parameter(name, &value);
        for (name, texture) in ["picture", "mask", "noise"].into_iter().zip(self.textures(style)) {
            set(name, texture.to_variant());
        }
        set("grid", Vector2::from_array(style.grid.map(f32::from)).to_variant());
        let Some(surface) = &style.surface else { return material };
        let mappings = [
            ("mapping", surface.mapping),
            ("mask_mapping", surface.mask.as_ref().map(|it| it.mapping)),
            ("noise_mapping", surface.dissolve.as_ref().map(|it| it.noise.mapping)),
        ];
        mappings
            .into_iter()
            .for_each(|(name, it)| set(name, Vector4::from_array(it.unwrap_or(ONCE)).to_variant()));
        set("frames", f32::from(surface.blended_frames.unwrap_or(1)).to_variant());
        set("rim", surface.rim.to_variant());
        set("soft", surface.soft.to_variant());
        if let Some(ramp) = style.ramp() {
            set("ramp", PackedVector4Array::from(ramp.map(Vector4::from_array)).to_variant());
        }
        if let Some(dissolve) = &surface.dissolve {
            let [red, green, blue, alpha] = dissolve.edge_color;
            let light =
                |it: f32| to_linear(it.into()) * f64::from(alpha * dissolve.edge_brightness);
            let working = |it| if target.is_linear { light(it) } else { to_srgb(light(it)) } as f32;
            set("edge_light", Vector3::from_array([red, green, blue].map(working)).to_variant());
            set("edge", dissolve.edge.to_variant());
            set("softness", dissolve.softness.to_variant());
        }
        material
    }

    /// What stands at each of a style's instances.
    pub fn mesh(&mut self, style: &Style, Target { is_2d, is_linear }: Target) -> Gd<Mesh> {
        let made = |arrays: Arrays| {
            let mut mesh = ArrayMesh::new_gd();
            arrays.replace(&mut mesh, is_2d);
            mesh
        };
        let mesh = match &style.mesh {
            None => self.quads[usize::from(is_2d)].get_or_insert_with(|| made(Arrays::quad())),
            Some(part) => {
                let entry = self.meshes.entry((part.id, is_linear));
                &entry
                    .or_insert_with(|| (Arc::downgrade(part), made(Arrays::of(part, is_linear))))
                    .1
            }
        };
        mesh.clone().upcast()
    }
}

impl Arrays {
    /// A unit square about the origin.
    pub fn quad() -> Arrays {
        let uvs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(Vector2::from_array);
        Arrays {
            positions: uvs.map(|it| Vector3::new(it.x - 0.5, 0.5 - it.y, 0.0)).into(),
            normals: vec![Vector3::BACK; 4],
            uvs: uvs.into(),
            colors: vec![Color::WHITE; 4],
            custom: Default::default(),
            indices: vec![0, 1, 2, 2, 1, 3],
        }
    }

    fn of(MeshPart { vertices, triangles, .. }: &MeshPart, is_linear: bool) -> Arrays {
        let color = |[red, green, blue, alpha]: [f32; 4]| Color::from_rgba(red, green, blue, alpha);
        let normal = |[x, y, z, _]: [i16; 4]| {
            Vector3::from_array([x, y, z].map(|it| f32::from(it) / 32_767.0))
        };
        Arrays {
            positions: vertices.iter().map(|it| Vector3::from_array(it.position)).collect(),
            normals: vertices.iter().map(|it| normal(it.normal)).collect(),
            uvs: vertices.iter().map(|it| Vector2::from_array(it.uv)).collect(),
            colors: vertices
                .iter()
                .map(|it| color(Corner::color_of(it, !is_linear).into()))
                .collect(),
            custom: Default::default(),
            indices: clockwise(triangles),
        }
    }

    /// Makes them a mesh's one surface.
    pub fn replace(self, mesh: &mut Gd<ArrayMesh>, is_2d: bool) {
        let mut arrays = VarArray::new();
        arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
        let mut set = |kind: ArrayType, value: Variant| arrays.set(kind.to_index(), &value);
        if is_2d {
            let flat = self.positions.iter().map(|it| Vector2::new(it.x, it.y));
            set(ArrayType::VERTEX, PackedVector2Array::from_iter(flat).to_variant());
        } else {
            set(ArrayType::VERTEX, PackedVector3Array::from(self.positions).to_variant());
            set(ArrayType::NORMAL, PackedVector3Array::from(self.normals).to_variant());
        }
        set(ArrayType::TEX_UV, PackedVector2Array::from(self.uvs).to_variant());
        set(ArrayType::COLOR, PackedColorArray::from(self.colors).to_variant());
        set(ArrayType::INDEX, PackedInt32Array::from(self.indices).to_variant());
        let channels = [
            (ArrayType::CUSTOM0, ArrayFormat::CUSTOM0_SHIFT),
            (ArrayType::CUSTOM1, ArrayFormat::CUSTOM1_SHIFT),
        ];
        let mut flags = 0;
        for ((kind, shift), floats) in
            channels.into_iter().zip(self.custom).filter(|it| !it.1.is_empty())
        {
            set(kind, PackedFloat32Array::from(floats).to_variant());
            flags |= (ArrayCustomFormat::RGBA_FLOAT.ord() as u64) << shift.ord();
        }
        mesh.clear_surfaces();
        mesh.add_surface_from_arrays_ex(PrimitiveType::TRIANGLES, &arrays)
            .flags(ArrayFormat::from_ord(flags))
            .done();
    }
}
