//! Turns the layers that blend in sRGB into light. See `draw/decode.wgsl`.

use std::collections::HashMap;

use wgpu::{BindingResource, Color, LoadOp, ShaderStages};

use super::{pipeline, texture_binding};
use crate::shader::Shader;
use crate::target::Formats;
use crate::{Gpu, Target};

pub(super) const SRGB_VALUES: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub(super) struct Decoder {
    gpu: Gpu,
    shader: Shader,
    layout: wgpu::BindGroupLayout,
    /// The flag is whether the picture is to have straight alpha.
    pipelines: HashMap<(Formats, bool), wgpu::RenderPipeline>,
}

impl Decoder {
    pub fn new(gpu: &Gpu) -> Decoder {
        let layout = gpu.group_layout(
            ShaderStages::FRAGMENT,
            &[texture_binding(wgpu::TextureViewDimension::D2)],
        );
        Decoder {
            gpu: gpu.clone(),
            shader: Shader::new("decode", sparkcast_shaders::DECODE),
            layout,
            pipelines: HashMap::new(),
        }
    }

    /// The sRGB values that decode to a background's light.
    pub fn encoded(light: Color, is_straight: bool) -> Color {
        let weight = if is_straight { light.a.max(1e-4) } else { 1.0 };
        let [r, g, b] = [light.r, light.g, light.b].map(|channel| match channel / weight {
            dark @ ..=0.003_130_8 => dark * 12.92 * weight,
            light => (1.055 * light.powf(1.0 / 2.4) - 0.055) * weight,
        });
        Color { r, g, b, a: light.a }
    }

    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        drawn: &wgpu::TextureView,
        (target, load): (&Target, LoadOp<Color>),
        is_straight: bool,
    ) {
        let target = Target { depth: None, ..*target };
        let (formats, mut pass) = (target.formats(), target.begin(encoder, load));
        pass.set_pipeline(self.pipelines.entry((formats, is_straight)).or_insert_with(|| {
            let over = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            pipeline(
                &self.gpu,
                &self.shader,
                &[&self.layout],
                &[("IS_STRAIGHT", is_straight.into())],
                (formats, over),
            )
        }));
        pass.set_bind_group(
            0,
            &self.gpu.group(&self.layout, [BindingResource::TextureView(drawn)]),
            &[],
        );
        pass.draw(0..3, 0..1);
    }
}
