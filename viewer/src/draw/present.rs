//! Tone-maps the particles' light over the background. See `draw/present.wgsl`.

use std::collections::HashMap;

use sparkcast_protocol::Stage;
use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureFormat};

use super::{pipeline, texture_binding};
use crate::Gpu;
use crate::gpu::uniform_binding;

pub(super) struct Present {
    gpu: Gpu,
    shader: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
    backdrop: wgpu::Buffer,
    pipelines: HashMap<TextureFormat, wgpu::RenderPipeline>,
}

impl Present {
    pub fn new(gpu: &Gpu) -> Present {
        let bindings = [uniform_binding(false), texture_binding(wgpu::TextureViewDimension::D2)];
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Present {
            gpu: gpu.clone(),
            shader: gpu.shader("present", sparkcast_shaders::PRESENT),
            layout: gpu.group_layout(ShaderStages::FRAGMENT, &bindings),
            backdrop: gpu.buffer("backdrop", size_of::<[f32; 4]>() as u64, usage),
            pipelines: HashMap::new(),
        }
    }

    pub fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass,
        light: &wgpu::TextureView,
        stage: Stage,
        format: TextureFormat,
    ) {
        let background = stage.background.map(|channel| f32::from(channel) / 255.0);
        self.gpu.queue.write_buffer(&self.backdrop, 0, bytemuck::bytes_of(&background));
        pass.set_pipeline(self.pipelines.entry(format).or_insert_with(|| {
            let constants = [("ENCODE_SRGB", f64::from(!format.is_srgb()))];
            pipeline(&self.gpu, &self.shader, &[&self.layout], &constants, format.into())
        }));
        let resources = [self.backdrop.as_entire_binding(), BindingResource::TextureView(light)];
        pass.set_bind_group(0, &self.gpu.group(&self.layout, resources), &[]);
        pass.draw(0..3, 0..1);
    }
}
