//! Draws the simulation: particles into linear HDR light, then that light onto the target.

mod backdrop;
mod bloom;
mod decoder;
mod depth;
mod light_buffers;
mod meshes;
mod particles;
mod pipeline_key;
mod present;
mod quads;
mod sorter;
mod spaces;
mod splatter;
mod stored_assets;
mod surfaces;
mod textures;
mod view;

use std::sync::Arc;

use sparkcast_protocol::{Stage, Timeline, to_linear};
use sparkcast_sim::visibility::Frustum;
use wgpu::LoadOp;

use self::backdrop::Backdrops;
use self::bloom::Bloom;
use self::decoder::{Conversion, Decoder, SRGB_VALUES};
use self::depth::{DepthCopier, OWN_DEPTH};
use self::light_buffers::{LightBuffer, LightBuffers};
use self::particles::Particles;
use self::present::{Developing, Present, Underlay};
use self::spaces::Section;
pub use self::splatter::Splats;
pub(crate) use self::stored_assets::StoredAssets;
use crate::camera::Projection;
use crate::shader::Shader;
use crate::simulation::{Run, Simulation};
use crate::target::{Finish, Formats};
use crate::{Camera, Error, Gpu, Size, Target, Tile};

const LIGHT_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// The glow of a wall with more pixels is made from a smaller picture of it.
const MAX_WALL_PIXELS: u64 = 3840 * 2160;
const CLEAR: LoadOp<wgpu::Color> = LoadOp::Clear(wgpu::Color::TRANSPARENT);

/// What there is to draw.
pub(crate) struct Subject<'a> {
    pub timeline: &'a Timeline,
    pub simulation: &'a Simulation,
    pub stored_assets: &'a mut StoredAssets,
    /// How much of a tick the moment lies before the simulation's present.
    pub behind: f32,
    pub stage: Stage,
    pub splats: Splats,
}

/// A camera for one screen of a wall, which is often all of it.
#[derive(Clone, Copy)]
pub(crate) struct Views {
    whole: Projection,
    own: Projection,
    /// All whose light can reach the screen.
    pub frustum: Frustum,
}

impl Views {
    pub fn of(camera: &Camera, tile: Tile, target: &Target, stage: Stage) -> Views {
        let screen = target.viewport.size;
        let (wall, part) = (tile.wall(screen), tile.part(screen));
        let is_reversed =
            target.depth.is_some_and(|it| it.1 == wgpu::CompareFunction::GreaterEqual);
        let whole = camera.project(wall, stage.y_down, is_reversed);
        let own = if wall == screen { whole } else { whole.crop(part, wall) };
        let has_bloom = stage.bloom > 0.0 && target.finish != Finish::Linear;
        Views {
            whole,
            own,
            frustum: if has_bloom { whole.frustum(screen) } else { own.frustum(screen) },
        }
    }
}

pub(crate) struct Renderer {
    gpu: Gpu,
    particles: Particles,
    present: Present,
    /// Made when a scene first has bloom.
    bloom: Option<Bloom>,
    /// Made when a scene first has a layer that blends in sRGB.
    decoder: Option<Decoder>,
    light_buffers: LightBuffers,
    backdrops: Backdrops,
    depth_copier: DepthCopier,
    /// The depth buffer that `expose` last drew with, if the viewer made it.
    own_depth: Option<Arc<LightBuffer>>,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Renderer {
        let (particles, present) = (Particles::new(gpu), Present::new(gpu));
        Renderer {
            gpu: gpu.clone(),
            particles,
            present,
            bloom: None,
            decoder: None,
            light_buffers: LightBuffers::default(),
            backdrops: Backdrops::default(),
            depth_copier: DepthCopier::default(),
            own_depth: None,
        }
    }

    /// Gets ready to draw some runs, and says whether their pipelines are compiled.
    pub fn request(&mut self, runs: &[Run], stored_assets: &mut StoredAssets) -> bool {
        runs.iter().filter(|run| !self.particles.request(run, stored_assets)).count() == 0
    }

    pub fn draw(
        &mut self,
        mut subject: Subject,
        Views { whole, own, .. }: Views,
        tile: Tile,
        target: &Target,
    ) -> Result<(), Error> {
        self.light_buffers.age();
        let screen = target.viewport.size;
        let (wall, part) = (tile.wall(screen), tile.part(screen));
        if target.finish == Finish::Linear {
            return self.expose(&mut subject, own, target);
        } else if !target.has_background {
            subject.stage.background = [0; 4];
        }
        let (stage, has_bloom) = (subject.stage, subject.stage.bloom > 0.0);
        // The glow reaches across the whole wall, so each screen needs all of its light.
        let mut wide = None;
        if has_bloom && wall != screen {
            let size = self.reduced(wall);
            let light_buffer = self.light_buffers.take(&self.gpu, size, LIGHT_FORMAT.into());
            self.expose(&mut subject, whole, &Target::new(&light_buffer.light))?;
            wide = Some(light_buffer);
        }
        let (light_buffer, shift, exposed) = match &wide {
            Some(light_buffer) if light_buffer.size == wall && target.depth.is_none() => (
                light_buffer.clone(),
                [0, 1].map(|axis| part.corner[axis] as i32 - target.viewport.corner[axis] as i32),
                Target::new(&light_buffer.light),
            ),
            _ => {
                let light_buffer = self.light_buffers.take_for(&self.gpu, target, LIGHT_FORMAT);
                self.expose(&mut subject, own, &light_buffer.in_place_of(target))?;
                (light_buffer, [0, 0], *target)
            }
        };
        let (source, glow_part) = match &wide {
            Some(wide) => (wide, part.within(wall)),
            None => (&light_buffer, target.viewport.within(target.size())),
        };
        let mut encoder = self.gpu.encoder();
        let underlay = self.underlay(&mut encoder, &mut subject, &exposed, target);
        let glow = match has_bloom {
            true => {
                self.bloom.get_or_insert_with(|| Bloom::new(&self.gpu)).blur(&mut encoder, source)
            }
            false => &light_buffer.light,
        };
        let developing =
            Developing { light: &light_buffer.light, shift, glow, glow_part, stage, underlay };
        self.present.draw(&mut encoder, &developing, &Target { depth: None, ..*target });
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.check()
    }

    /// Draws the particles' light. It is a submission of its own, since the next one has another view.
    fn expose(
        &mut self,
        subject: &mut Subject,
        projection: Projection,
        target: &Target,
    ) -> Result<(), Error> {
        let mut encoder = self.gpu.encoder();
        let needs = self.particles.prepare(&mut encoder, subject, projection, target)?;
        self.own_depth = None;
        if needs.own_depth {
            let formats = Formats { samples: target.formats().samples, ..OWN_DEPTH.0.into() };
            self.own_depth = Some(self.light_buffers.take(&self.gpu, target.size(), formats));
        }
        let own_depth = self.own_depth.clone();
        let target = &with_own_depth(target, &own_depth);
        let mut sections = spaces::sections(&self.particles.runs);
        if needs.opaque_pass {
            sections.insert(
                0,
                Section { runs: 0..self.particles.runs.len(), is_srgb: false, is_opaque: true },
            );
        }
        let mut depth_copy = needs
            .depth_copy
            .then(|| self.light_buffers.take(&self.gpu, target.size(), OWN_DEPTH.0.into()));
        // A game's own light cannot be read, so sRGB layers are drawn on nothing and laid over it.
        let is_own = target.finish != Finish::Linear;
        // Nor can a pass read what it writes, so decoding moves the light between two textures.
        let moves = sections[1..].iter().filter(|section| is_own && section.is_srgb).count();
        let spare =
            (moves > 0).then(|| self.light_buffers.take_for(&self.gpu, target, LIGHT_FORMAT));
        let mut lights = [*target, spare.as_ref().map_or(*target, |it| it.in_place_of(target))];
        lights.rotate_left(moves % 2);
        for (index, section) in sections.into_iter().enumerate() {
            let background = (is_own && index == 0).then_some(subject.stage);
            if let Some((copy, (depths, _))) =
                depth_copy.take_if(|_| !section.is_opaque).zip(target.depth)
            {
                self.depth_copier.copy(&self.gpu, &mut encoder, depths, &copy.light);
                self.particles.surfaces.scene_depth = Some(copy);
            }
            if !section.is_srgb {
                let load = background.map_or(LoadOp::Load, |it| clear_to(background_light(it)));
                let depths = if needs.own_depth { LoadOp::Clear(0.0) } else { LoadOp::Load };
                let depth_ops = section
                    .is_opaque
                    .then_some(wgpu::Operations { load: depths, ..Default::default() });
                self.particles.draw(
                    &mut encoder,
                    (&Target { depth_ops, ..lights[0] }, load),
                    subject,
                    section,
                );
                continue;
            }
            let light_buffer = self.light_buffers.take_for(&self.gpu, target, SRGB_VALUES);
            let decoder = self.decoder.get_or_insert_with(|| Decoder::new(&self.gpu));
            let values = light_buffer.in_place_of(target);
            let mut load = background.map_or(CLEAR, |it| clear_to(background_values(it)));
            let under = (is_own && index > 0).then(|| lights[0].resolve.unwrap_or(lights[0].color));
            if let Some(under) = under {
                decoder.draw(&mut encoder, Conversion::Encode(under), (&values, CLEAR));
                load = LoadOp::Load;
                lights.reverse();
            }
            self.particles.draw(&mut encoder, (&values, load), subject, section);
            let onto = (&lights[0], if is_own { CLEAR } else { LoadOp::Load });
            decoder.draw(&mut encoder, Conversion::Decode(&light_buffer.light, under), onto);
        }
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.check()
    }

    /// Only a plain target needs one. It blends values, which is right for sRGB layers alone.
    /// `exposed` has the size, viewport and depth that the light was last drawn with.
    fn underlay(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        subject: &mut Subject,
        exposed: &Target,
        target: &Target,
    ) -> Option<Underlay> {
        let runs = self.particles.runs.clone();
        let has = |is_srgb| runs.iter().any(|run| run.material.is_srgb == is_srgb);
        let is_plain = target.finish == Finish::Over && !target.holds_light();
        (is_plain && has(false)).then(|| Underlay {
            backdrop: self.backdrops.copy((&self.gpu, encoder), &mut self.light_buffers, target),
            srgb_layers: has(true).then(|| {
                let exposed = &with_own_depth(exposed, &self.own_depth);
                let values = self.light_buffers.take_for(&self.gpu, exposed, SRGB_VALUES);
                let all = Section { runs: 0..runs.len(), is_srgb: true, is_opaque: false };
                self.particles.draw(encoder, (&values.in_place_of(exposed), CLEAR), subject, all);
                values
            }),
        })
    }

    fn reduced(&self, Size { mut width, mut height }: Size) -> Size {
        let longest = self.gpu.device.limits().max_texture_dimension_2d;
        while u64::from(width) * u64::from(height) > MAX_WALL_PIXELS || width.max(height) > longest
        {
            (width, height) = (width.div_ceil(2), height.div_ceil(2));
        }
        Size { width, height }
    }
}

fn with_own_depth<'a>(target: &Target<'a>, own: &'a Option<Arc<LightBuffer>>) -> Target<'a> {
    own.as_ref().map_or(*target, |it| target.reversed_depth(&it.light))
}

fn clear_to([r, g, b, a]: [f64; 4]) -> LoadOp<wgpu::Color> {
    LoadOp::Clear(wgpu::Color { r, g, b, a })
}

/// sRGB and premultiplied: how it looks over black.
fn background_values(stage: Stage) -> [f64; 4] {
    let [red, green, blue, alpha] = stage.background.map(|channel| f64::from(channel) / 255.0);
    [red * alpha, green * alpha, blue * alpha, alpha]
}

fn background_light(stage: Stage) -> [f64; 4] {
    let [red, green, blue, alpha] = background_values(stage);
    [to_linear(red), to_linear(green), to_linear(blue), alpha]
}

pub(crate) fn render_target(
    gpu: &Gpu,
    Size { width, height }: Size,
    formats: Formats,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureView {
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: formats.samples,
        dimension: wgpu::TextureDimension::D2,
        format: formats.color,
        usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

fn light_texture(gpu: &Gpu, size: Size) -> wgpu::TextureView {
    render_target(gpu, size, LIGHT_FORMAT.into(), wgpu::TextureUsages::TEXTURE_BINDING)
}

/// How a pipeline takes its triangles.
#[derive(Default)]
struct Triangles<'a> {
    buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    cull_mode: Option<wgpu::Face>,
    writes_depth: bool,
}

/// A pipeline with no vertex buffers.
fn pipeline(
    gpu: &Gpu,
    shader: &Shader,
    groups: &[&wgpu::BindGroupLayout],
    constants: &[(&str, f64)],
    target: (Formats, Option<wgpu::BlendState>),
) -> wgpu::RenderPipeline {
    pipeline_with(gpu, (shader, Triangles::default()), groups, constants, target)
}

fn pipeline_with(
    gpu: &Gpu,
    (shader, Triangles { buffers, cull_mode, writes_depth }): (&Shader, Triangles),
    groups: &[&wgpu::BindGroupLayout],
    constants: &[(&str, f64)],
    (formats, blend): (Formats, Option<wgpu::BlendState>),
) -> wgpu::RenderPipeline {
    let module = &shader.with(gpu, constants);
    let targets = [Some(wgpu::ColorTargetState { blend, ..formats.color.into() })];
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&gpu.pipeline_layout(groups)),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &targets[..usize::from(formats.color.has_color_aspect())],
        }),
        primitive: wgpu::PrimitiveState { cull_mode, ..Default::default() },
        depth_stencil: formats.depth.map(|(format, compare)| wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(writes_depth),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: formats.samples, ..Default::default() },
        multiview_mask: None,
        cache: gpu.cache(),
    })
}

fn texture_binding(view_dimension: wgpu::TextureViewDimension) -> wgpu::BindingType {
    let sample_type = wgpu::TextureSampleType::Float { filterable: true };
    wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

const UNFILTERED: wgpu::TextureSampleType = wgpu::TextureSampleType::Float { filterable: false };
const FILTERING: wgpu::BindingType =
    wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

fn linear_sampler(gpu: &Gpu) -> wgpu::Sampler {
    sampler(gpu, wgpu::AddressMode::ClampToEdge)
}

fn sampler(gpu: &Gpu, edges: wgpu::AddressMode) -> wgpu::Sampler {
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: edges,
        address_mode_v: edges,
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
