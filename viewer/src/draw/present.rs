//! Tone-maps the light for the screen. See `draw/present.wgsl`.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use sparkcast_protocol::Stage;
use wgpu::{BindingResource, BufferUsages, LoadOp, ShaderStages, TextureFormat};

use super::{FILTERING, background, linear_sampler, pipeline, texture_binding};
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
}

pub(super) struct Present {
    gpu: Gpu,
    shader: Shader,
    layout: wgpu::BindGroupLayout,
    stage: wgpu::Buffer,
    sampler: wgpu::Sampler,
    /// The last part of the key is whether there is bloom.
    pipelines: HashMap<(Formats, Finish, bool), wgpu::RenderPipeline>,
}

impl Present {
    pub fn new(gpu: &Gpu) -> Present {
        let texture = texture_binding(wgpu::TextureViewDimension::D2);
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Present {
            gpu: gpu.clone(),
            shader: Shader::new("present", sparkcast_shaders::PRESENT),
            layout: gpu.group_layout(
                ShaderStages::FRAGMENT,
                &[uniform_binding(false), texture, texture, FILTERING],
            ),
            stage: gpu.buffer("stage", size_of::<Uniform>() as u64, usage),
            sampler: linear_sampler(gpu),
            pipelines: HashMap::new(),
        }
    }

    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        &Developing { light, shift, glow, glow_part, stage }: &Developing,
        target: &Target,
    ) {
        let uniform = Uniform {
            background: background(stage).map(|channel| channel as f32),
            bloom: stage.bloom,
            tone_mapping: stage.tone_mapping as u32,
            shift,
            glow_part: glow_part.map(|share| share as f32),
        };
        self.gpu.queue.write_buffer(&self.stage, 0, bytemuck::bytes_of(&uniform));
        let (formats, finish, has_bloom) = (target.formats(), target.finish, stage.bloom > 0.0);
        let is_over = finish == Finish::Over;
        let load = if is_over { LoadOp::Load } else { LoadOp::Clear(wgpu::Color::TRANSPARENT) };
        let mut pass = target.begin(encoder, load);
        pass.set_pipeline(self.pipelines.entry((formats, finish, has_bloom)).or_insert_with(
            || {
                let constants = [
                    ("ENCODE_SRGB", f64::from(!holds_linear_light(formats.color))),
                    ("HAS_BLOOM", has_bloom.into()),
                    ("ALPHA", f64::from(finish as u32)),
                ];
                let blend = is_over.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
                pipeline(&self.gpu, &self.shader, &[&self.layout], &constants, (formats, blend))
            },
        ));
        let resources = [
            self.stage.as_entire_binding(),
            BindingResource::TextureView(light),
            BindingResource::TextureView(glow),
            BindingResource::Sampler(&self.sampler),
        ];
        pass.set_bind_group(0, &self.gpu.group(&self.layout, resources), &[]);
        pass.draw(0..3, 0..1);
    }
}

/// Whether a shader writes linear light to it. Other formats hold sRGB as it is given.
fn holds_linear_light(format: TextureFormat) -> bool {
    use TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
    format.is_srgb() || matches!(format, Rgba16Float | Rgba32Float | Rg11b10Ufloat)
}
