//! Draws a picture's runs in order, from both back ends.

use std::ops::Range;
use std::sync::Arc;

use sparkcast_protocol::Mesh;
use sparkcast_sim::draw::{Opacity, Surface};
use sparkcast_sim::pages::PAGE_SLOTS;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{AddressMode, BindingResource, BufferUsages, Face, ShaderStages, TextureView};

use super::depth::{DepthCopier, OWN_DEPTH};
use super::meshes::{MeshBuffers, Meshes};
use super::pipeline_key::PipelineKey;
use super::quads::{QUAD, Quads};
use super::sorter::Sorter;
use super::spaces::Section;
use super::splatter::{Glow, Splats, Splatter};
use super::stored_assets::StoredAssets;
use super::surfaces::Surfaces;
use super::view::View;
use super::{FILTERING, LIGHT_FORMAT, Subject, sampler, texture_binding, textures};
use crate::camera::Projection;
use crate::gpu::uniform_binding;
use crate::pipelines::Pipelines;
use crate::simulation::{Buffers, Material, Run, Simulation};
use crate::target::Formats;
use crate::{Error, Gpu, Target};

/// The passes and buffers that a picture needs besides its sections.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub opaque_pass: bool,
    /// A depth buffer, where its target has none.
    pub own_depth: bool,
    /// For soft particles.
    pub depth_copy: bool,
}

/// What one run is drawn with in one pass.
struct Bindings {
    key: PipelineKey,
    mesh: Option<MeshBuffers>,
    picture: Option<TextureView>,
    overlays: [TextureView; 2],
}

/// A pipeline to draw with once before it is needed. A driver may compile it, or its reading of a texture, only
/// as it draws.
struct WarmUp {
    key: PipelineKey,
    /// A run whose textures to bind meanwhile.
    run: Option<Run>,
    /// Whether it has been drawn once, with nothing to show.
    is_warm: bool,
}

pub(super) struct Particles {
    gpu: Gpu,
    quads: Quads,
    /// This picture's runs from both back ends, in order.
    pub runs: Arc<[Run]>,
    warm_ups: Vec<WarmUp>,
    /// Whether there have been opaque meshes. From then on it keeps to the pipelines for a depth buffer.
    has_met_meshes: bool,
    /// Of the last passes for light and for sRGB values.
    known_formats: [Option<Formats>; 2],
    pub surfaces: Surfaces,
    meshes: Meshes,
    sorter: Sorter,
    splatter: Splatter,
    /// What is splatted in this picture.
    glows: Vec<Glow>,
    textures: TextureView,
    /// Of the slots, the view and a run.
    layouts: [wgpu::BindGroupLayout; 3],
    view: wgpu::Buffer,
    /// With a sampler that stops at a texture's edge, and with one that repeats it.
    view_groups: [wgpu::BindGroup; 2],
    /// The side of a face that this picture's camera takes for the inside.
    back: Face,
    /// A quad for each slot of a page.
    indices: wgpu::Buffer,
    /// Of the pass that is being recorded.
    formats: Formats,
    pipelines: Pipelines<(PipelineKey, Formats), wgpu::RenderPipeline>,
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
        let (view, textures) =
            (gpu.buffer("view", size_of::<View>() as u64, usage), textures::built_in(gpu));
        let view_groups = [AddressMode::ClampToEdge, AddressMode::Repeat].map(|edges| {
            let (textures, sampler) =
                (BindingResource::TextureView(&textures), sampler(gpu, edges));
            gpu.group(
                &view_layout,
                [view.as_entire_binding(), textures, BindingResource::Sampler(&sampler)],
            )
        });
        let quad = |slot: u16| QUAD.map(|corner| slot * 4 + corner as u16);
        let indices: Vec<_> = (0..PAGE_SLOTS as u16).flat_map(quad).collect();
        let surfaces = Surfaces::new(gpu);
        Particles {
            gpu: gpu.clone(),
            quads: Quads::new(gpu),
            runs: Arc::default(),
            warm_ups: [false, true]
                .map(|it| WarmUp {
                    key: PipelineKey::of(Material::usual(), it),
                    run: None,
                    is_warm: false,
                })
                .into(),
            has_met_meshes: false,
            known_formats: [None; 2],
            layouts: [
                Buffers::layout(gpu, ShaderStages::VERTEX, true),
                view_layout,
                surfaces.layout.clone(),
            ],
            surfaces,
            meshes: Meshes::default(),
            sorter: Sorter::new(gpu),
            splatter: Splatter::new(gpu),
            glows: Vec::new(),
            formats: LIGHT_FORMAT.into(),
            view,
            view_groups,
            back: Face::Back,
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
        mut projection: Projection,
        target: &Target,
    ) -> Result<Needs, Error> {
        let (size, on_gpu) = (target.viewport.size, &simulation.plan.runs);
        let batches = self.quads.observe(subject, &projection.viewpoint(size, behind));
        let surfaces =
            batches.iter().map(|it| &it.surface).chain(on_gpu.iter().map(|it| &it.surface));
        let has = |wanted: fn(&Surface) -> bool| surfaces.clone().flatten().any(|it| wanted(it));
        let awaits = |wanted: fn(&PipelineKey) -> bool| {
            self.warm_ups.iter().any(|it| !it.is_warm && wanted(&it.key))
        };
        let has_opaque = has(|it| it.opacity != Opacity::Never) || awaits(|it| it.is_opaque);
        let has_soft = has(|it| it.soft > 0.0) || awaits(|it| it.material.shading.is_soft);
        // Splats know nothing of depth, samples or viewports.
        let is_plain =
            target.formats() == LIGHT_FORMAT.into() && size == target.size() && !has_opaque;
        let splats = if is_plain { splats } else { Splats::Never };
        self.has_met_meshes |= has_opaque;
        let own_depth = self.has_met_meshes
            && target.depth.is_none()
            && self.splatter.choose(on_gpu, splats, size)?.is_empty();
        if own_depth || has_opaque {
            projection = projection.with_depth(target.depth.map_or(OWN_DEPTH.1, |it| it.1));
        }
        let depth_copy =
            has_soft && (own_depth && has_opaque || DepthCopier::can_read(&self.gpu, target));
        let view = View::of(subject, projection, size, depth_copy);
        self.gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));
        self.back = if view.is_mirrored() { Face::Front } else { Face::Back };

        let mut runs = self.quads.fill(&self.gpu, &view)?;
        runs.extend_from_slice(on_gpu);
        // Sorted batches keep their order among themselves.
        runs.sort_by_key(|run| simulation.places.stretch_of(run.emitter));
        self.runs = runs.into();
        self.glows = self.splatter.choose(
            &self.runs,
            if own_depth { Splats::Never } else { splats },
            size,
        )?;
        let cold = self.warm_ups.iter().map(|it| it.run.as_ref().filter(|_| !it.is_warm));
        self.surfaces.prepare(self.runs.iter().map(Some).chain(cold))?;
        self.sorter.sort(encoder, simulation, &self.view)?;
        Ok(Needs { opaque_pass: has_opaque || own_depth, own_depth, depth_copy })
    }

    /// Draws a section's runs in order.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        (target, mut load): (&Target, wgpu::LoadOp<wgpu::Color>),
        Subject { simulation: Simulation { buffers, plan, .. }, stored_assets, .. }: &mut Subject,
        section @ Section { is_srgb, .. }: Section,
    ) {
        self.formats = target.formats();
        self.known_formats[usize::from(is_srgb)] = Some(self.formats);
        self.surfaces.groups.clear();
        let Range { start: mut next, end } = section.runs;
        let is_own = |glow: &&Glow| !is_srgb && section.runs.contains(&glow.runs.start);
        let glows: Vec<_> = self.glows.iter().filter(is_own).cloned().collect();
        let slots = self.gpu.group(&self.layouts[0], buffers.bindings());
        let sorted = self.runs[..next].iter().filter(|run| run.material.is_sorted);
        let mut sorted_pages = sorted.map(|run| run.pages.len() as u32).sum();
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
            self.warm_up(pass, (&section, stored_assets), plan.empty_page);
            let mut draw_runs =
                |particles: &mut Particles, pass: &mut wgpu::RenderPass, indices| {
                    particles.draw_runs(pass, (indices, &section), stored_assets, &mut sorted_pages)
                };
            if let Some(glow) = glow {
                draw_runs(self, pass, Vec::from_iter(next..glow.runs.start));
                self.splatter.resolve(pass);
                pass.set_bind_group(0, &slots, &[]);
                self.draw_leftovers(pass, glow);
                let others =
                    glow.runs.clone().filter(|&it| !self.splatter.takes(&self.runs[it])).collect();
                draw_runs(self, pass, others);
                next = glow.runs.end;
            }
            if index + 1 >= glows.len() {
                draw_runs(self, pass, Vec::from_iter(next..end));
            }
        }
    }

    fn warm_up(
        &mut self,
        pass: &mut wgpu::RenderPass,
        (section, stored_assets): (&Section, &mut StoredAssets),
        empty_page: u32,
    ) {
        for index in 0..self.warm_ups.len() {
            let WarmUp { key: key @ PipelineKey { material, is_opaque, .. }, is_warm, .. } =
                self.warm_ups[index];
            if is_warm || (material.is_srgb, is_opaque) != (section.is_srgb, section.is_opaque) {
                continue;
            }
            self.warm_ups[index].is_warm = true;
            let bindings = self.warm_ups[index]
                .run
                .clone()
                .and_then(|it| self.bindings_of(&it, is_opaque, stored_assets));
            let group = match bindings {
                Some(it) => self
                    .surfaces
                    .group((self.runs.len() + index, it.picture, it.overlays), self.sorter.order()),
                None => self.surfaces.bare_group(self.sorter.order()),
            };
            pass.set_bind_group(2, &group, &[]);
            let mesh =
                material.shading.is_mesh.then(|| self.meshes.get(&self.gpu, &Mesh::Cube)).flatten();
            // A sorted one would draw from the list.
            let (nothing, count) =
                (if material.is_from_cpu { 0 } else { empty_page }, u32::from(!material.is_sorted));
            self.draw_pages(pass, (key, mesh), nothing..nothing + count);
        }
    }

    /// `sorted_pages` counts how much of the sorted list has been drawn.
    fn draw_runs(
        &mut self,
        pass: &mut wgpu::RenderPass,
        (indices, section): (Vec<usize>, &Section),
        stored_assets: &mut StoredAssets,
        sorted_pages: &mut u32,
    ) {
        let all = self.runs.clone();
        let runs = indices.into_iter().map(|index| (index, &all[index]));
        let mut runs = runs.filter(|it| it.1.material.is_srgb == section.is_srgb).peekable();
        while let Some((index, run)) = runs.next() {
            let mut pages = run.pages.clone();
            while let Some((_, next)) =
                runs.next_if(|it| it.1.is_drawn_like(run) && it.1.pages.start == pages.end)
            {
                pages.end = next.pages.end;
            }
            if run.material.is_sorted {
                pages = *sorted_pages..*sorted_pages + pages.len() as u32;
                *sorted_pages = pages.end;
            }
            if let Some(Bindings { key, mesh, picture, overlays }) =
                self.bindings_of(run, section.is_opaque, stored_assets)
            {
                pass.set_bind_group(
                    2,
                    &self.surfaces.group((index, picture, overlays), self.sorter.order()),
                    &[],
                );
                self.draw_pages(pass, (key, mesh), pages);
            }
        }
    }

    /// `None` if the run has nothing to draw in this pass.
    fn bindings_of(
        &mut self,
        run: &Run,
        is_opaque: bool,
        stored_assets: &mut StoredAssets,
    ) -> Option<Bindings> {
        let mut picture =
            run.stored_texture.as_ref().and_then(|it| stored_assets.view(&self.gpu, it).cloned());
        let mut key = PipelineKey::of(run.material, picture.is_some());
        let mesh = match run.surface.as_ref().and_then(|it| it.mesh.as_ref()) {
            // Nothing is drawn for it until it has arrived.
            Some(Mesh::Stored(hash)) => Some(stored_assets.mesh(&self.gpu, hash)?),
            Some(mesh) => Some(self.meshes.get(&self.gpu, mesh)?),
            None if is_opaque => return None,
            None => None,
        };
        if let Some(mesh) = &mesh {
            key = key.of_mesh(run, mesh, is_opaque, self.back)?;
            picture = picture.or_else(|| mesh.picture.clone());
        }
        Some(Bindings { key, mesh, picture, overlays: self.surfaces.overlays(run, stored_assets) })
    }

    fn draw_pages(
        &mut self,
        pass: &mut wgpu::RenderPass,
        (key, mesh): (PipelineKey, Option<MeshBuffers>),
        pages: Range<u32>,
    ) {
        self.set_pipeline(pass, key);
        match (mesh, key.material.is_from_cpu) {
            (Some(mesh), true) => {
                self.quads.bind_instances(pass);
                mesh.draw(pass, pages)
            }
            (Some(mesh), false) => {
                mesh.draw(pass, pages.start * PAGE_SLOTS..pages.end * PAGE_SLOTS)
            }
            (None, true) => self.quads.draw(pass, pages),
            (None, false) => pass.draw_indexed(0..PAGE_SLOTS * QUAD.len() as u32, 0, pages),
        }
    }

    fn draw_leftovers(&mut self, pass: &mut wgpu::RenderPass, glow: &Glow) {
        for index in glow.stretches.clone() {
            let mut key = PipelineKey::of(self.splatter.stretches[index].material, false);
            key.is_left_over = true;
            self.set_pipeline(pass, key);
            let stretch = &self.splatter.stretches[index];
            pass.set_bind_group(
                2,
                &self.surfaces.bare_group(self.splatter.leftovers(stretch)),
                &[],
            );
            self.splatter.draw_leftovers(pass, stretch);
        }
    }

    fn set_pipeline(&mut self, pass: &mut wgpu::RenderPass, key: PipelineKey) {
        let (shading, formats) = (key.material.shading, self.formats);
        let make = || key.pipeline(&self.gpu, &self.layouts, formats);
        pass.set_pipeline(self.pipelines.get((key, formats), make));
        pass.set_bind_group(
            1,
            &self.view_groups[usize::from(shading.is_mesh || shading.has_surface)],
            &[],
        );
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
    }

    /// Has a run's pipelines compiled, and says whether they are. Where that cannot be done on the side, the
    /// next picture waits for them.
    pub fn request(&mut self, run: &Run, stored_assets: &mut StoredAssets) -> bool {
        let keys = [true, false]
            .map(|is_opaque| Some(self.bindings_of(run, is_opaque, stored_assets)?.key));
        if keys[0].is_some() && !std::mem::replace(&mut self.has_met_meshes, true) {
            self.warm_ups.iter_mut().for_each(|it| it.is_warm = false);
        }
        keys.into_iter().flatten().filter(|&key| !self.request_pipeline(key, run)).count() == 0
    }

    fn request_pipeline(&mut self, key: PipelineKey, run: &Run) -> bool {
        let known = self.known_formats[usize::from(key.material.is_srgb)];
        let Some(mut formats) = known.filter(|_| self.gpu.compiles_aside) else {
            if !self.warm_ups.iter().any(|it| it.key == key) {
                self.warm_ups.push(WarmUp { key, run: Some(run.clone()), is_warm: false });
            }
            return true;
        };
        formats.depth = formats.depth.or(self.has_met_meshes.then_some(OWN_DEPTH));
        let (gpu, layouts) = (self.gpu.clone(), self.layouts.clone());
        self.pipelines.request((key, formats), move || key.pipeline(&gpu, &layouts, formats))
    }
}
