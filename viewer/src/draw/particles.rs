//! Draws particles as quads and as ribbons. See `draw/sprites.wgsl` and `draw/ribbons.wgsl`.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use sparkcast_protocol::{Blend, Position, Texture};
use sparkcast_sim::pages::PAGE_SLOTS;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, BlendComponent, BlendFactor, BlendState, BufferUsages, ShaderStages};

use super::quads::{QUAD, Quads, VERTICES};
use super::sorter::Sorter;
use super::spaces::Section;
use super::splatter::{Glow, Splats, Splatter};
use super::stored_textures::StoredTextures;
use super::{
    FILTERING, LIGHT_FORMAT, Subject, light_texture, linear_sampler, pipeline_with,
    texture_binding, textures,
};
use crate::camera::Projection;
use crate::gpu::{storage_binding, uniform_binding};
use crate::pipelines::Pipelines;
use crate::shader::Shader;
use crate::simulation::{Blending, Buffers, Material, Run, Simulation, split};
use crate::target::Formats;
use crate::{Error, Gpu, Size, Target};

static SPRITES: Shader = Shader::new("sprites", sparkcast_shaders::SPRITES);
static RIBBONS: Shader = Shader::new("ribbons", sparkcast_shaders::RIBBONS);
static QUADS: Shader = Shader::new("quads", sparkcast_shaders::QUADS);

/// `View` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct View {
    clip_from_relative: [f32; 16],
    center_whole: [i32; 3],
    behind: f32,
    center_fraction: [i32; 3],
    first_page_row: u32,
    backward: [f32; 3],
    pixels_per_unit: f32,
    clip_per_unit: [f32; 2],
    pixels: [u32; 2],
    eye: [f32; 3],
    flatness: f32,
}

const _: () = assert!(size_of::<View>() == 144);

/// What a pipeline is specialised to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Stroke {
    material: Material,
    has_picture: bool,
    is_left_over: bool,
}

pub(super) struct Particles {
    gpu: Gpu,
    quads: Quads,
    /// Those of both back ends in this picture, in order.
    pub runs: Arc<[Run]>,
    /// Those that are to be drawn once with nothing to show, so that a driver finishes compiling them.
    cold: Vec<Stroke>,
    /// Of the last passes for light and for sRGB values.
    known_formats: [Option<Formats>; 2],
    run_layout: wgpu::BindGroupLayout,
    sorter: Sorter,
    splatter: Splatter,
    /// What is splatted in this picture.
    glows: Vec<Glow>,
    textures: wgpu::TextureView,
    /// Bound where there is no stored texture.
    blank: wgpu::TextureView,
    slots_layout: wgpu::BindGroupLayout,
    view_layout: wgpu::BindGroupLayout,
    view: wgpu::Buffer,
    view_group: wgpu::BindGroup,
    /// A quad for each slot of a page.
    indices: wgpu::Buffer,
    /// Of the pass that is being recorded.
    formats: Formats,
    is_srgb: bool,
    pipelines: Pipelines<(Stroke, Formats), wgpu::RenderPipeline>,
}

impl Particles {
    pub fn new(gpu: &Gpu) -> Particles {
        let bindings = [
            uniform_binding(false),
            texture_binding(wgpu::TextureViewDimension::D2Array),
            FILTERING,
        ];
        let view_layout = gpu.group_layout(ShaderStages::VERTEX_FRAGMENT, &bindings);
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let view = gpu.buffer("view", size_of::<View>() as u64, usage);
        let (textures, sampler) = (textures::built_in(gpu), linear_sampler(gpu));
        let resources = [
            view.as_entire_binding(),
            BindingResource::TextureView(&textures),
            BindingResource::Sampler(&sampler),
        ];
        let quad = |slot: u16| QUAD.map(|corner| slot * 4 + corner as u16);
        let indices: Vec<_> = (0..PAGE_SLOTS as u16).flat_map(quad).collect();
        let picture = texture_binding(wgpu::TextureViewDimension::D2);
        let stages =
            [(ShaderStages::FRAGMENT, picture), (ShaderStages::VERTEX, storage_binding(true))];
        let (usual, _) = Material::plain(Blend::Alpha, false, &Texture::Dot, false);
        Particles {
            gpu: gpu.clone(),
            quads: Quads::new(gpu),
            runs: Arc::default(),
            cold: [false, true]
                .map(|has_picture| Stroke { material: usual, has_picture, is_left_over: false })
                .into(),
            known_formats: [None; 2],
            run_layout: gpu.mixed_layout(stages),
            sorter: Sorter::new(gpu),
            splatter: Splatter::new(gpu),
            glows: Vec::new(),
            blank: light_texture(gpu, Size { width: 1, height: 1 }),
            formats: LIGHT_FORMAT.into(),
            is_srgb: false,
            slots_layout: Buffers::layout(gpu, ShaderStages::VERTEX, true),
            view_group: gpu.group(&view_layout, resources),
            view_layout,
            view,
            textures,
            indices: gpu.device.create_buffer_init(&BufferInitDescriptor {
                label: Some("quads"),
                contents: bytemuck::cast_slice(&indices),
                usage: BufferUsages::INDEX,
            }),
            pipelines: Pipelines::new(),
        }
    }

    /// Sets the camera, chooses what to splat, and sorts what is to be sorted.
    pub fn prepare(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        subject @ &Subject { simulation, behind, splats, .. }: &Subject,
        projection @ Projection {
            center,
            clip_from_relative,
            backward,
            clip_per_unit,
            eye,
            is_flat,
        }: Projection,
        target: &Target,
    ) -> Result<(), Error> {
        let size = target.viewport.size;
        // Splats know nothing of depth, samples or viewports.
        let is_plain = target.formats() == LIGHT_FORMAT.into() && size == target.size();
        let splats = if is_plain { splats } else { Splats::Never };
        let mut runs = self.quads.fill(&self.gpu, subject, (projection, size))?;
        runs.extend_from_slice(&simulation.plan.runs);
        // Sorted batches keep their order among themselves.
        runs.sort_by_key(|run| simulation.places.stretch_of(run.emitter));
        self.runs = runs.into();
        self.glows = self.splatter.choose(&self.runs, splats, size)?;
        let (center_whole, center_fraction) = split(Position::from_units(center.into()));
        let view = View {
            clip_from_relative: clip_from_relative.as_mat4().to_cols_array(),
            center_whole,
            behind,
            center_fraction,
            first_page_row: simulation.plan.first_drawn_row,
            backward: backward.as_vec3().into(),
            pixels_per_unit: (clip_per_unit.y * f64::from(size.height) / 2.0) as f32,
            clip_per_unit: clip_per_unit.as_vec2().into(),
            pixels: [size.width, size.height],
            eye: eye.as_vec3().into(),
            flatness: is_flat.into(),
        };
        self.gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));
        self.sorter.sort(encoder, simulation, &self.view)
    }

    /// Draws a section's runs in order.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        (target, mut load): (&Target, wgpu::LoadOp<wgpu::Color>),
        Subject { simulation: Simulation { buffers, plan, .. }, stored_textures, .. }: &mut Subject,
        Section { runs, is_srgb }: Section,
    ) {
        (self.formats, self.is_srgb) = (target.formats(), is_srgb);
        self.known_formats[usize::from(is_srgb)] = Some(self.formats);
        let all = self.runs.clone();
        let is_own = |glow: &&Glow| !is_srgb && runs.contains(&glow.runs.start);
        let glows: Vec<_> = self.glows.iter().filter(is_own).cloned().collect();
        let slots = self.gpu.group(&self.slots_layout, buffers.bindings());
        let sorted = all[..runs.start].iter().filter(|run| run.material.is_sorted);
        let (mut next, mut sorted_pages) =
            (runs.start, sorted.map(|run| run.pages.len() as u32).sum());
        // The glows share their sums, so each needs a pass of its own. It goes on up to the next.
        for index in 0..glows.len().max(1) {
            let glow = glows.get(index);
            if let Some(glow) = glow {
                let view =
                    [self.view.as_entire_binding(), BindingResource::TextureView(&self.textures)];
                self.splatter.splat(encoder, glow, buffers, view);
            }
            let pass = &mut target.begin(encoder, std::mem::replace(&mut load, wgpu::LoadOp::Load));
            pass.set_bind_group(0, &slots, &[]);
            pass.set_bind_group(1, &self.view_group, &[]);
            for stroke in
                Vec::from_iter(self.cold.extract_if(.., |it| it.material.is_srgb == is_srgb))
            {
                let resources = [BindingResource::TextureView(&self.blank), self.sorter.order()];
                pass.set_bind_group(2, &self.gpu.group(&self.run_layout, resources), &[]);
                let nothing = if stroke.material.is_plain { 0 } else { plan.empty_page };
                // A sorted one would draw from the list.
                let count = u32::from(!stroke.material.is_sorted);
                self.stroke(pass, stroke, nothing..nothing + count);
            }
            if let Some(glow) = glow {
                self.draw_runs(
                    pass,
                    all[next..glow.runs.start].iter(),
                    stored_textures,
                    &mut sorted_pages,
                );
                self.splatter.resolve(pass);
                pass.set_bind_group(0, &slots, &[]);
                self.draw_leftovers(pass, glow);
                let others: Vec<_> =
                    all[glow.runs.clone()].iter().filter(|run| !self.splatter.takes(run)).collect();
                self.draw_runs(pass, others.into_iter(), stored_textures, &mut sorted_pages);
                next = glow.runs.end;
            }
            if index + 1 >= glows.len() {
                self.draw_runs(
                    pass,
                    all[next..runs.end].iter(),
                    stored_textures,
                    &mut sorted_pages,
                );
            }
        }
    }

    /// `sorted_pages` counts how much of the sorted list has been drawn.
    fn draw_runs<'a>(
        &mut self,
        pass: &mut wgpu::RenderPass,
        runs: impl Iterator<Item = &'a Run>,
        stored_textures: &mut StoredTextures,
        sorted_pages: &mut u32,
    ) {
        let is_srgb = self.is_srgb;
        let (mut groups, mut runs) =
            (HashMap::new(), runs.filter(|run| run.material.is_srgb == is_srgb).peekable());
        while let Some(Run { material, stored_texture, pages, .. }) = runs.next() {
            let mut instances = pages.clone();
            while let Some(run) = runs.next_if(|it| {
                (&it.material, &it.stored_texture, it.pages.start)
                    == (material, stored_texture, instances.end)
            }) {
                instances.end = run.pages.end;
            }
            let picture = stored_texture
                .as_ref()
                .and_then(|stored_texture| stored_textures.view(&self.gpu, stored_texture));
            let group = groups.entry(stored_texture).or_insert_with(|| {
                let picture = BindingResource::TextureView(picture.unwrap_or(&self.blank));
                self.gpu.group(&self.run_layout, [picture, self.sorter.order()])
            });
            pass.set_bind_group(2, &*group, &[]);
            if material.is_sorted {
                instances = *sorted_pages..*sorted_pages + instances.len() as u32;
                *sorted_pages = instances.end;
            }
            let stroke =
                Stroke { material: *material, has_picture: picture.is_some(), is_left_over: false };
            self.stroke(pass, stroke, instances);
        }
    }

    fn stroke(&mut self, pass: &mut wgpu::RenderPass, stroke: Stroke, pages: Range<u32>) {
        self.choose(pass, stroke);
        match stroke.material.is_plain {
            true => self.quads.draw(pass, pages),
            false => pass.draw_indexed(0..PAGE_SLOTS * QUAD.len() as u32, 0, pages),
        }
    }

    fn draw_leftovers(&mut self, pass: &mut wgpu::RenderPass, glow: &Glow) {
        for index in glow.stretches.clone() {
            let material = self.splatter.stretches[index].material;
            self.choose(pass, Stroke { material, has_picture: false, is_left_over: true });
            let stretch = &self.splatter.stretches[index];
            let resources =
                [BindingResource::TextureView(&self.blank), self.splatter.leftovers(stretch)];
            pass.set_bind_group(2, &self.gpu.group(&self.run_layout, resources), &[]);
            self.splatter.draw_leftovers(pass, stretch);
        }
    }

    fn choose(&mut self, pass: &mut wgpu::RenderPass, stroke: Stroke) {
        let make = self.make(stroke, self.formats);
        pass.set_pipeline(self.pipelines.get((stroke, self.formats), make));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
    }

    /// Has a pipeline compiled, and says whether it is. Where that cannot be done on the side, the next
    /// picture waits for it.
    pub fn request(&mut self, material: Material, has_picture: bool) -> bool {
        let stroke = Stroke { material, has_picture, is_left_over: false };
        match self.known_formats[usize::from(material.is_srgb)].filter(|_| self.gpu.compiles_aside)
        {
            Some(formats) => self.pipelines.request((stroke, formats), self.make(stroke, formats)),
            None => {
                self.cold.extend((!self.cold.contains(&stroke)).then_some(stroke));
                true
            }
        }
    }

    fn make(
        &self,
        stroke: Stroke,
        formats: Formats,
    ) -> impl FnOnce() -> wgpu::RenderPipeline + use<> {
        let (Stroke { material, has_picture, is_left_over }, gpu) = (stroke, self.gpu.clone());
        let groups = [&self.slots_layout, &self.view_layout, &self.run_layout].map(Clone::clone);
        move || {
            let (shader, buffers, mut constants): (&Shader, &[_], _) = match material {
                Material { is_plain: true, is_srgb, .. } => {
                    (&QUADS, &[Some(VERTICES)], vec![("IS_SRGB", is_srgb.into())])
                }
                Material { is_ribbon: true, .. } => (&RIBBONS, &[], material.constants()),
                _ => (&SPRITES, &[], material.constants()),
            };
            constants.extend([
                ("HAS_PICTURE", has_picture.into()),
                ("HAS_FLIPBOOK", material.has_flipbook.into()),
                ("BLENDING", f64::from(material.blending as u32)),
            ]);
            constants.extend(material.is_sorted.then_some(("IS_SORTED", 1.0)));
            constants.extend(is_left_over.then_some(("IS_LEFT_OVER", 1.0)));
            let target = (formats, Some(blend_state(material.blending)));
            pipeline_with(&gpu, (shader, buffers), &groups.each_ref(), &constants, target)
        }
    }
}

fn blend_state(blending: Blending) -> BlendState {
    let (src_factor, dst_factor) = match blending {
        Blending::Over | Blending::Premultiplied => {
            (BlendFactor::One, BlendFactor::OneMinusSrcAlpha)
        }
        Blending::Multiply => (BlendFactor::Zero, BlendFactor::Src),
        Blending::Screen => (BlendFactor::One, BlendFactor::OneMinusSrc),
    };
    let color = BlendComponent { src_factor, dst_factor, ..BlendComponent::OVER };
    BlendState { color, alpha: BlendComponent::OVER }
}
