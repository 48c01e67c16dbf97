//! Blurs the light into a glow. See `draw/bloom.wgsl`.

use wgpu::{
    BindingResource, BlendComponent, BlendFactor, BlendState, LoadOp, ShaderStages, TextureView,
};

use super::light_buffers::LightBuffer;
use super::{FILTERING, LIGHT_FORMAT, light_texture, linear_sampler, pipeline, texture_binding};
use crate::shader::Shader;
use crate::{Gpu, Size, Target};

/// The smallest size is about this high, so the glow's width follows the picture's and not its pixels.
const SMALLEST: u32 = 12;
/// How much of each size's glow comes from the wider ones.
const SCATTER: f64 = 0.7;

pub(super) struct Bloom {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    /// Mixes the blurred source into the target by the pass's blend constant.
    pipeline: wgpu::RenderPipeline,
}

impl Bloom {
    pub fn new(gpu: &Gpu) -> Bloom {
        let bindings = [texture_binding(wgpu::TextureViewDimension::D2), FILTERING];
        let layout = gpu.group_layout(ShaderStages::FRAGMENT, &bindings);
        let mix = BlendComponent {
            src_factor: BlendFactor::Constant,
            dst_factor: BlendFactor::OneMinusConstant,
            ..Default::default()
        };
        let target = (LIGHT_FORMAT.into(), Some(BlendState { color: mix, alpha: mix }));
        Bloom {
            gpu: gpu.clone(),
            sampler: linear_sampler(gpu),
            pipeline: pipeline(
                gpu,
                &Shader::new("bloom", sparkcast_shaders::BLOOM),
                &[&layout],
                &[],
                target,
            ),
            layout,
        }
    }

    /// The glow, at half the size and with as much light in all.
    pub fn blur<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        light_buffer: &'a LightBuffer,
    ) -> &'a TextureView {
        let (light, size) = (&light_buffer.light, light_buffer.size);
        let level = |halvings: u32| {
            let [width, height] =
                [size.width, size.height].map(|side| side.div_ceil(1 << halvings));
            light_texture(&self.gpu, Size { width, height })
        };
        let levels = light_buffer.levels.get_or_init(|| {
            (1..=(size.height * 3 / 2 / SMALLEST).max(2).ilog2()).map(level).collect()
        });
        for (source, target) in [light].into_iter().chain(levels).zip(levels) {
            self.step(encoder, source, target, LoadOp::Clear(wgpu::Color::TRANSPARENT), 1.0);
        }
        for [larger, smaller] in levels.array_windows().rev() {
            self.step(encoder, smaller, larger, LoadOp::Load, SCATTER);
        }
        &levels[0]
    }

    fn step(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        source: &TextureView,
        target: &TextureView,
        load: LoadOp<wgpu::Color>,
        share: f64,
    ) {
        let resources =
            [BindingResource::TextureView(source), BindingResource::Sampler(&self.sampler)];
        let mut pass = Target::new(target).begin(encoder, load);
        pass.set_pipeline(&self.pipeline);
        pass.set_blend_constant(wgpu::Color { r: share, g: share, b: share, a: share });
        pass.set_bind_group(0, &self.gpu.group(&self.layout, resources), &[]);
        pass.draw(0..3, 0..1);
    }
}
