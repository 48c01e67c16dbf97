//! Tone-maps the light for the screen. See `draw/present.wgsl` and `draw/over.wgsl`.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use sparkcast_protocol::Stage;
use wgpu::{
    BindingResource, BlendComponent, BlendFactor, BlendState, BufferUsages, LoadOp, ShaderStages,
};

use super::light_buffers::LightBuffer;
use super::{CLEAR, FILTERING, background_light, linear_sampler, pipeline, texture_binding};
use crate::gpu::uniform_binding;
use crate::shader::Shader;
use crate::target::{Finish, Formats};
use crate::{Gpu, Target};

/// `Stage` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    background: [f32; 4],
    bloom: f32,
    tone_mapping: u32,
    shift: [i32; 2],
    glow_part: [f32; 4],
}

const _: () = assert!(size_of::<Uniform>() == 48);

/// Light and its glow, and where a target lies in them.
pub(super) struct Developing<'a> {
    pub light: &'a wgpu::TextureView,
    /// From a pixel of the target to its texel of the light.
    pub shift: [i32; 2],
    pub glow: &'a wgpu::TextureView,
    /// The viewport's corner and size, as shares of the glow.
    pub glow_part: [f64; 4],
    pub stage: Stage,
    pub underlay: Option<Underlay>,
}

/// What it takes to blend light over a target that blends sRGB values.
pub(super) struct Underlay {
    /// A copy of the target, where one can be made.
    pub backdrop: Option<Arc<LightBuffer>>,
    /// The layers that blend in sRGB, by themselves, where there are any.
    pub srgb_layers: Option<Arc<LightBuffer>>,
}

/// One draw over a game's picture. The numbers are the shader's names for them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Light = 0,
    Values = 1,
    Replace = 2,
    Dim = 3,
    Add = 4,
}

impl Step {
    fn blend(self) -> Option<BlendState> {
        let (src_factor, dst_factor) = match self {
            Step::Light | Step::Values => (BlendFactor::One, BlendFactor::OneMinusSrcAlpha),
            Step::Replace => return None,
            Step::Dim => (BlendFactor::Zero, BlendFactor::Src),
            Step::Add => (BlendFactor::One, BlendFactor::One),
        };
        let color = BlendComponent { src_factor, dst_factor, ..BlendComponent::OVER };
        Some(BlendState { color, alpha: color })
    }
}

/// What a pipeline is specialised to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    formats: Formats,
    finish: Finish,
    /// None for a picture of its own.
    step: Option<Step>,
    has_bloom: bool,
    has_srgb_layers: bool,
}

pub(super) struct Present {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    stage: wgpu::Buffer,
    sampler: wgpu::Sampler,
    pipelines: HashMap<Key, wgpu::RenderPipeline>,
}

impl Present {
    pub fn new(gpu: &Gpu) -> Present {
        let texture = texture_binding(wgpu::TextureViewDimension::D2);
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Present {
            gpu: gpu.clone(),
            layout: gpu.group_layout(
                ShaderStages::FRAGMENT,
                &[uniform_binding(false), texture, texture, FILTERING, texture, texture],
            ),
            stage: gpu.buffer("stage", size_of::<Uniform>() as u64, usage),
            sampler: linear_sampler(gpu),
            pipelines: HashMap::new(),
        }
    }

    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        &Developing { light, shift, glow, glow_part, stage, ref underlay }: &Developing,
        target: &Target,
    ) {
        let uniform = Uniform {
            background: background_light(stage).map(|channel| channel as f32),
            bloom: stage.bloom,
            tone_mapping: stage.tone_mapping as u32,
            shift,
            glow_part: glow_part.map(|share| share as f32),
        };
        self.gpu.queue.write_buffer(&self.stage, 0, bytemuck::bytes_of(&uniform));
        let steps: &[_] = match underlay {
            _ if target.finish != Finish::Over => &[None],
            None if target.holds_light() => &[Some(Step::Light)],
            None => &[Some(Step::Values)],
            Some(Underlay { backdrop: Some(_), .. }) => &[Some(Step::Replace)],
            Some(_) => &[Some(Step::Dim), Some(Step::Add)],
        };
        let [backdrop, srgb_layers] = underlay.as_ref().map_or([None; 2], |it| {
            [&it.backdrop, &it.srgb_layers]
                .map(|light_buffer| light_buffer.as_ref().map(|light_buffer| &light_buffer.light))
        });
        let resources = [
            self.stage.as_entire_binding(),
            BindingResource::TextureView(light),
            BindingResource::TextureView(glow),
            BindingResource::Sampler(&self.sampler),
            BindingResource::TextureView(backdrop.unwrap_or(light)),
            BindingResource::TextureView(srgb_layers.unwrap_or(light)),
        ];
        let load = if target.finish == Finish::Over { LoadOp::Load } else { CLEAR };
        let mut pass = target.begin(encoder, load);
        pass.set_bind_group(0, &self.gpu.group(&self.layout, resources), &[]);
        for &step in steps {
            let (formats, finish) = (target.formats(), target.finish);
            let (has_bloom, has_srgb_layers) = (stage.bloom > 0.0, srgb_layers.is_some());
            let key = Key { formats, finish, step, has_bloom, has_srgb_layers };
            pass.set_pipeline(self.pipeline(key, target.holds_light()));
            pass.draw(0..3, 0..1);
        }
    }

    fn pipeline(&mut self, key: Key, holds_light: bool) -> &wgpu::RenderPipeline {
        self.pipelines.entry(key).or_insert_with(|| {
            let (shader, [first, second]) = match key.step {
                None => (
                    Shader::new("present", sparkcast_shaders::PRESENT),
                    [
                        ("ENCODE_SRGB", (!holds_light).into()),
                        ("IS_STRAIGHT", (key.finish == Finish::Straight).into()),
                    ],
                ),
                Some(step) => (
                    Shader::new("over", sparkcast_shaders::OVER),
                    [
                        ("STEP", (step as u32).into()),
                        ("HAS_SRGB_LAYERS", key.has_srgb_layers.into()),
                    ],
                ),
            };
            let constants = [first, second, ("HAS_BLOOM", key.has_bloom.into())];
            let target = (key.formats, key.step.and_then(Step::blend));
            pipeline(&self.gpu, &shader, &[&self.layout], &constants, target)
        })
    }
}
