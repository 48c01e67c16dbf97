//! Tone-maps the light for the screen. See `draw/present.wgsl`.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use sparkcast_protocol::Stage;
use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureFormat};

use super::{FILTERING, background, linear_sampler, pipeline, texture_binding};
use crate::Gpu;
use crate::gpu::uniform_binding;
use crate::shader::Shader;

/// `Stage` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    background: [f32; 4],
    bloom: f32,
    tone_mapping: u32,
    padding: [u32; 2],
}

const _: () = assert!(size_of::<Uniform>() == 32);

pub(super) struct Present {
    gpu: Gpu,
    shader: Shader,
    layout: wgpu::BindGroupLayout,
    stage: wgpu::Buffer,
    sampler: wgpu::Sampler,
    /// By the target's format, and whether there is bloom.
    pipelines: HashMap<(TextureFormat, bool), wgpu::RenderPipeline>,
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
        pass: &mut wgpu::RenderPass,
        [light, glow]: [&wgpu::TextureView; 2],
        stage: Stage,
        format: TextureFormat,
    ) {
        let uniform = Uniform {
            background: background(stage).map(|channel| channel as f32),
            bloom: stage.bloom,
            tone_mapping: stage.tone_mapping as u32,
            padding: [0; 2],
        };
        self.gpu.queue.write_buffer(&self.stage, 0, bytemuck::bytes_of(&uniform));
        let has_bloom = stage.bloom > 0.0;
        pass.set_pipeline(self.pipelines.entry((format, has_bloom)).or_insert_with(|| {
            let constants =
                [("ENCODE_SRGB", f64::from(!format.is_srgb())), ("HAS_BLOOM", has_bloom.into())];
            pipeline(&self.gpu, &self.shader, &[&self.layout], &constants, format.into())
        }));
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
