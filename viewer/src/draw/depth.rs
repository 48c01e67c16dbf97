//! A depth buffer for meshes where the game has none, and a copy of either for soft particles to read.

use std::sync::LazyLock;

use wgpu::{CompareFunction, ShaderStages, TextureFormat, TextureUsages, TextureView};

use super::{Triangles, UNFILTERED, pipeline_with};
use crate::shader::Shader;
use crate::target::Formats;
use crate::{Gpu, Target};

pub(super) const OWN_DEPTH: (TextureFormat, CompareFunction) =
    (TextureFormat::Depth32Float, CompareFunction::GreaterEqual);

/// For one sample, and for several.
static COPIES: LazyLock<[Shader; 2]> = LazyLock::new(|| {
    [sparkcast_shaders::COPY_DEPTH, sparkcast_shaders::copy_multisampled_depth().leak()]
        .map(|source| Shader::new("copy depth", source))
});

/// One for each of `COPIES`, made on first use.
#[derive(Default)]
pub(super) struct DepthCopier([Option<(wgpu::BindGroupLayout, wgpu::RenderPipeline)>; 2]);

impl DepthCopier {
    /// Whether a target has a depth buffer that a shader can read.
    pub fn can_read(gpu: &Gpu, target: &Target) -> bool {
        target.depth.map(|it| it.0.texture()).is_some_and(|depths| {
            let is_gl = gpu.device.adapter_info().backend == wgpu::Backend::Gl;
            depths.usage().contains(TextureUsages::TEXTURE_BINDING)
                && depths.depth_or_array_layers() == 1
                && !(is_gl && depths.sample_count() > 1)
        })
    }

    /// Copies depths into another depth buffer, since OpenGL need not be able to draw floats as colours.
    pub fn copy(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        from: &TextureView,
        to: &TextureView,
    ) {
        let multisampled = from.texture().sample_count() > 1;
        let (layout, pipeline) = self.0[usize::from(multisampled)].get_or_insert_with(|| {
            let view_dimension = wgpu::TextureViewDimension::D2;
            let depths = wgpu::BindingType::Texture {
                sample_type: UNFILTERED,
                view_dimension,
                multisampled,
            };
            let layout = gpu.group_layout(ShaderStages::FRAGMENT, &[depths]);
            let shader = &COPIES[usize::from(multisampled)];
            let formats = Formats {
                depth: Some((OWN_DEPTH.0, CompareFunction::Always)),
                ..OWN_DEPTH.0.into()
            };
            let triangles = Triangles { writes_depth: true, ..Triangles::default() };
            let pipeline =
                pipeline_with(gpu, (shader, triangles), &[&layout], &[], (formats, None));
            (layout, pipeline)
        });
        let aspect = wgpu::TextureAspect::DepthOnly;
        let depths = from
            .texture()
            .create_view(&wgpu::TextureViewDescriptor { aspect, ..Default::default() });
        let depth_ops = Some(wgpu::Operations::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: to,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(
            0,
            &gpu.group(layout, [wgpu::BindingResource::TextureView(&depths)]),
            &[],
        );
        pass.draw(0..3, 0..1);
    }
}
