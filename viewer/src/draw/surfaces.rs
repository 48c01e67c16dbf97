//! Binds what a run is drawn with: its textures, and the uniform of `draw/surface.wgsl`.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use sparkcast_protocol::{Mapping, Overlay, Texture, to_linear};
use sparkcast_sim::draw::Surface;
use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureView};

use super::light_buffers::LightBuffer;
use super::stored_assets::StoredAssets;
use super::{UNFILTERED, light_texture, texture_binding, textures};
use crate::gpu::{storage_binding, uniform_binding};
use crate::growing::{Growing, UNIFORM_STRIDE};
use crate::simulation::{Run, StoredTexture};
use crate::{Error, Gpu, Size};

const ONCE: Mapping = [1.0, 1.0, 0.0, 0.0];

/// `Surface` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    mappings: [Mapping; 3],
    edge_light: [f32; 3],
    edge: f32,
    softness: f32,
    soft: f32,
    frames: f32,
    padding: f32,
    ramp: [[u8; 4]; 32],
}

const _: () = assert!(size_of::<Uniform>() == 208);

impl Uniform {
    fn of(surface: &Surface, is_srgb: bool) -> Uniform {
        let Surface { mapping, mask, dissolve, soft, blended_frames, ramp, .. } = surface;
        let mut uniform = Uniform {
            soft: *soft,
            frames: blended_frames.unwrap_or(1).into(),
            ..Uniform::zeroed()
        };
        uniform.mappings = [
            *mapping,
            mask.as_ref().map(|it| it.mapping),
            dissolve.as_ref().map(|it| it.noise.mapping),
        ]
        .map(|it| it.unwrap_or(ONCE));
        if let Some(dissolve) = dissolve {
            let [red, green, blue, alpha] = dissolve.edge_color;
            let light = |value: f32| if is_srgb { value } else { to_linear(value.into()) as f32 };
            uniform.edge_light =
                [red, green, blue].map(|it| light(it) * alpha * dissolve.edge_brightness);
            (uniform.edge, uniform.softness) = (dissolve.edge, dissolve.softness);
        }
        for (step, color) in (0_u8..).zip(&mut uniform.ramp).filter(|_| !ramp.is_empty()) {
            *color = surface.ramp_at(f32::from(step) / 31.0).map(|it| (it * 255.0).round() as u8);
        }
        uniform
    }
}

pub(super) struct Surfaces {
    gpu: Gpu,
    pub layout: wgpu::BindGroupLayout,
    /// Bound where there is no texture.
    blank: TextureView,
    /// The built-in textures that are masks or noise, by their layers.
    overlays: HashMap<u32, TextureView>,
    /// The first is for the runs that have no surface.
    uniforms: Growing,
    /// Which of those each run of this picture has.
    places: Vec<usize>,
    /// What soft particles fade into in this picture.
    pub scene_depth: Option<Arc<LightBuffer>>,
    /// Those of this pass, by their textures and their uniform.
    pub groups: HashMap<([TextureView; 3], usize), wgpu::BindGroup>,
}

impl Surfaces {
    pub fn new(gpu: &Gpu) -> Surfaces {
        let view_dimension = wgpu::TextureViewDimension::D2;
        let depths = wgpu::BindingType::Texture {
            sample_type: UNFILTERED,
            view_dimension,
            multisampled: false,
        };
        let picture = texture_binding(view_dimension);
        let bindings =
            [picture, storage_binding(true), uniform_binding(false), picture, picture, depths];
        let stage = |place| if place == 1 { ShaderStages::VERTEX } else { ShaderStages::FRAGMENT };
        Surfaces {
            gpu: gpu.clone(),
            layout: gpu.mixed_layout((0..).map(stage).zip(bindings)),
            blank: light_texture(gpu, Size { width: 1, height: 1 }),
            overlays: HashMap::new(),
            uniforms: Growing::new(gpu, "surfaces", BufferUsages::UNIFORM),
            places: Vec::new(),
            scene_depth: None,
            groups: HashMap::new(),
        }
    }

    /// Starts on a picture.
    pub fn prepare<'a>(
        &mut self,
        runs: impl Iterator<Item = Option<&'a Run>>,
    ) -> Result<(), Error> {
        let (mut uniforms, mut known) = (vec![Uniform::zeroed()], HashMap::new());
        let mut place = |uniform: Uniform| {
            *known.entry(bytemuck::bytes_of(&uniform).to_vec()).or_insert_with(|| {
                uniforms.push(uniform);
                uniforms.len() - 1
            })
        };
        let places = runs.map(|run| {
            run.and_then(|run| Some(Uniform::of(run.surface.as_ref()?, run.material.is_srgb)))
                .map_or(0, &mut place)
        });
        (self.places, self.scene_depth) = (places.collect(), None);
        if uniforms.len() > 1 {
            self.uniforms.write_uniforms(&self.gpu, uniforms.into_iter())?;
        }
        Ok(())
    }

    /// A run's mask and its noise. A stored one is a dot or the built-in noise until it has arrived.
    pub fn overlays(&mut self, run: &Run, stored: &mut StoredAssets) -> [TextureView; 2] {
        let Some(surface) = &run.surface else { return [self.blank.clone(), self.blank.clone()] };
        let noise = surface.dissolve.as_ref().map(|it| &it.noise);
        [(surface.mask.as_ref(), Texture::Dot), (noise, Texture::Noise)].map(
            |(overlay, stand_in)| {
                let Some(Overlay { texture, .. }) = overlay else { return self.blank.clone() };
                let own = texture
                    .hash()
                    .map(|hash| StoredTexture { hash: hash.clone(), is_premultiplied: false });
                let layer = if own.is_some() { stand_in.layer() } else { texture.layer() };
                let built_in = || {
                    self.overlays
                        .entry(layer)
                        .or_insert_with(|| textures::single(&self.gpu, layer))
                        .clone()
                };
                own.and_then(|it| stored.view(&self.gpu, &it).cloned()).unwrap_or_else(built_in)
            },
        )
    }

    /// For the run at an index. `list` is the same for all of a picture.
    pub fn group(
        &mut self,
        (index, picture, [mask, noise]): (usize, Option<TextureView>, [TextureView; 2]),
        list: BindingResource,
    ) -> wgpu::BindGroup {
        let key =
            ([picture.unwrap_or_else(|| self.blank.clone()), mask, noise], self.places[index]);
        if let Some(group) = self.groups.get(&key) {
            return group.clone();
        }
        let group = self.bind(key.0.each_ref(), key.1, list);
        self.groups.entry(key).or_insert(group).clone()
    }

    /// With no texture and no surface.
    pub fn bare_group(&self, list: BindingResource) -> wgpu::BindGroup {
        self.bind([&self.blank; 3], 0, list)
    }

    fn bind(
        &self,
        textures: [&TextureView; 3],
        place: usize,
        list: BindingResource,
    ) -> wgpu::BindGroup {
        let [picture, mask, noise] = textures.map(BindingResource::TextureView);
        let start = (place * UNIFORM_STRIDE) as u64;
        let uniform = self.uniforms.part(start..start + size_of::<Uniform>() as u64);
        let depths = BindingResource::TextureView(
            self.scene_depth.as_ref().map_or(&self.blank, |it| &it.light),
        );
        self.gpu.group(&self.layout, [picture, list, uniform, mask, noise, depths])
    }
}
