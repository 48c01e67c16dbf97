//! Draws the simulation: particles into linear HDR light, then that light onto the target.

mod bloom;
mod paints;
mod particles;
mod present;
mod sorter;
mod splatter;
mod textures;

use sparkcast_protocol::Stage;

use self::bloom::Bloom;
pub(crate) use self::paints::Paints;
use self::particles::Particles;
use self::present::Present;
pub use self::splatter::Splats;
use crate::bitmap::to_linear;
use crate::shader::Shader;
use crate::simulation::Simulation;
use crate::{Camera, Error, Gpu, Size};

const LIGHT_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

pub(crate) struct Renderer {
    gpu: Gpu,
    particles: Particles,
    present: Present,
    /// Made when a scene first has any.
    bloom: Option<Bloom>,
    light: Option<wgpu::TextureView>,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Renderer {
        let (particles, present) = (Particles::new(gpu), Present::new(gpu));
        Renderer { gpu: gpu.clone(), particles, present, bloom: None, light: None }
    }

    /// Draws the moment that is `behind` of a tick before the simulation's present.
    pub fn draw(
        &mut self,
        (simulation, paints): (&Simulation, &mut Paints),
        behind: f32,
        (stage, splats): (Stage, Splats),
        camera: &Camera,
        target: &wgpu::Texture,
    ) -> Result<(), Error> {
        let size = Size { width: target.width(), height: target.height() };
        let kept = self.light.take().filter(|light| light.texture().size() == target.size());
        let light = &*self.light.insert(kept.unwrap_or_else(|| {
            let usage = wgpu::TextureUsages::TEXTURE_BINDING;
            render_target(&self.gpu, size, LIGHT_FORMAT, usage).create_view(&Default::default())
        }));
        let mut encoder = self.gpu.encoder();
        self.particles.prepare(&mut encoder, simulation, behind, camera, size)?;
        let [r, g, b, a] = background(stage);
        self.particles.draw(
            &mut encoder,
            (light, wgpu::Color { r, g, b, a }),
            (simulation, paints),
            splats,
        )?;
        let glow = match stage.bloom > 0.0 {
            true => {
                self.bloom.get_or_insert_with(|| Bloom::new(&self.gpu)).blur(&mut encoder, light)
            }
            false => light,
        };
        let view = target.create_view(&Default::default());
        self.present.draw(
            &mut cleared_pass(&mut encoder, &view),
            [light, glow],
            stage,
            target.format(),
        );
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.check()
    }
}

/// Linear and premultiplied.
fn background(stage: Stage) -> [f64; 4] {
    let [red, green, blue, alpha] = stage.background.map(|channel| f64::from(channel) / 255.0);
    [to_linear(red) * alpha, to_linear(green) * alpha, to_linear(blue) * alpha, alpha]
}

pub(crate) fn render_target(
    gpu: &Gpu,
    Size { width, height }: Size,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    })
}

pub(crate) fn render_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let color =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color)],
        ..Default::default()
    })
}

fn cleared_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    render_pass(encoder, view, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT))
}

/// A pipeline with no vertex buffers, whose entry points are `vertex` and `fragment`.
fn pipeline(
    gpu: &Gpu,
    shader: &Shader,
    groups: &[&wgpu::BindGroupLayout],
    constants: &[(&str, f64)],
    target: wgpu::ColorTargetState,
) -> wgpu::RenderPipeline {
    let module = &shader.with(gpu, constants);
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&gpu.pipeline_layout(groups)),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("vertex"),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some("fragment"),
            compilation_options: Default::default(),
            targets: &[Some(target)],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn texture_binding(view_dimension: wgpu::TextureViewDimension) -> wgpu::BindingType {
    let sample_type = wgpu::TextureSampleType::Float { filterable: true };
    wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

const FILTERING: wgpu::BindingType =
    wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

fn linear_sampler(gpu: &Gpu) -> wgpu::Sampler {
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        // A second level would double what a texel costs a software adapter.
        mipmap_filter: match gpu.is_software {
            true => wgpu::MipmapFilterMode::Nearest,
            false => wgpu::MipmapFilterMode::Linear,
        },
        ..Default::default()
    })
}
