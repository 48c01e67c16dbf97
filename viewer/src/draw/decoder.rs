//! Converts between light and the values that sRGB layers are drawn into. See `draw/decode.wgsl`.

use std::collections::HashMap;

use wgpu::{BindingResource, Color, LoadOp, ShaderStages, TextureView};

use super::{pipeline, texture_binding};
use crate::shader::Shader;
use crate::target::Formats;
use crate::{Gpu, Target};

pub(super) const SRGB_VALUES: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// What is read.
#[derive(Clone, Copy)]
pub(super) enum Conversion<'a> {
    /// Light, to give the values that sRGB layers are then drawn on.
    Encode(&'a TextureView),
    /// Those values, and the light that they were made from, if any.
    Decode(&'a TextureView, Option<&'a TextureView>),
}

pub(super) struct Decoder {
    gpu: Gpu,
    shader: Shader,
    layout: wgpu::BindGroupLayout,
    /// The flags are `IS_ENCODING` and `IS_ON_LIGHT`.
    pipelines: HashMap<(Formats, bool, bool), wgpu::RenderPipeline>,
}

impl Decoder {
    pub fn new(gpu: &Gpu) -> Decoder {
        let texture = texture_binding(wgpu::TextureViewDimension::D2);
        Decoder {
            gpu: gpu.clone(),
            shader: Shader::new("decode", sparkcast_shaders::DECODE),
            layout: gpu.group_layout(ShaderStages::FRAGMENT, &[texture; 2]),
            pipelines: HashMap::new(),
        }
    }

    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        conversion: Conversion,
        (target, load): (&Target, LoadOp<Color>),
    ) {
        let (is_encoding, drawn, light) = match conversion {
            Conversion::Encode(light) => (true, light, Some(light)),
            Conversion::Decode(values, light) => (false, values, light),
        };
        let target = Target { depth: None, ..*target };
        let (formats, mut pass) = (target.formats(), target.begin(encoder, load));
        let key = (formats, is_encoding, light.is_some());
        pass.set_pipeline(self.pipelines.entry(key).or_insert_with(|| {
            let constants =
                [("IS_ENCODING", is_encoding.into()), ("IS_ON_LIGHT", light.is_some().into())];
            let over = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            pipeline(&self.gpu, &self.shader, &[&self.layout], &constants, (formats, over))
        }));
        let resources = [drawn, light.unwrap_or(drawn)].map(BindingResource::TextureView);
        pass.set_bind_group(0, &self.gpu.group(&self.layout, resources), &[]);
        pass.draw(0..3, 0..1);
    }
}
