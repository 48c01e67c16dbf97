//! Splats small additive particles. See `draw/splat.wgsl` and `draw/resolve.wgsl`.

use std::ops::Range;

use sparkcast_sim::pages::PAGE_SLOTS;
use wgpu::{BindingResource, BufferUsages, ShaderStages};

use super::{LIGHT_FORMAT, pipeline, texture_binding};
use crate::gpu::{storage_binding, uniform_binding};
use crate::growing::Growing;
use crate::pipelines::Pipelines;
use crate::shader::Shader;
use crate::simulation::{Buffers, Deposit, MAX_PAGES, Material, Run, Shortcuts};
use crate::{Error, Gpu, Size};

const PIXEL_BYTES: u64 = 16;
/// What comes before the planes.
const HEAD_BYTES: u64 = 64;
/// A page's leftovers, and as much for each list's head.
const LIST_BYTES: u64 = PAGE_SLOTS as u64 * 4;
/// A shorter run is not worth a dispatch and a draw of its own.
const FEWEST_PAGES: usize = 16;
const WORKGROUP_SIZE: u32 = 64;
/// Clearing and resolving this many pixels costs a software adapter what one splat saves.
const PIXELS_PER_SPLAT: u64 = 64;

/// Whether small additive particles are summed by a compute shader instead of drawn as quads. The
/// picture is the same but for rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Splats {
    /// Where it is known to be faster: for many particles, on a software adapter.
    #[default]
    Auto,
    /// Wherever it can be done.
    Always,
    /// Only quads are drawn.
    Never,
}

/// Pages that one dispatch splats, and whose leftovers one call draws.
pub(super) struct Stretch {
    pub material: Material,
    shortcuts: Shortcuts,
    pages: Range<u32>,
    /// Its `Leftovers`, in bytes.
    list: Range<u64>,
}

/// Additive runs that follow each other, and so can be drawn in any order.
#[derive(Clone)]
pub(super) struct Glow {
    /// Their indices in the plan.
    pub runs: Range<usize>,
    /// Those that are splatted.
    pub stretches: Range<usize>,
}

pub(super) struct Splatter {
    gpu: Gpu,
    pub stretches: Vec<Stretch>,
    fewest_pages: usize,
    sums: Growing,
    /// A copy of their head.
    used: wgpu::Buffer,
    leftovers: Growing,
    /// Each stretch's, and then the picture's size.
    uniforms: Growing,
    /// Made when a scene first has anything to splat.
    kernels: Option<Kernels>,
}

struct Kernels {
    shader: Shader,
    /// Of the slots, the view and the stretch.
    layouts: [wgpu::BindGroupLayout; 3],
    splats: Pipelines<(Material, Shortcuts), wgpu::ComputePipeline>,
    resolve_layout: wgpu::BindGroupLayout,
    resolve: wgpu::RenderPipeline,
}

impl Kernels {
    fn new(gpu: &Gpu) -> Kernels {
        let layout = |bindings: &[_]| gpu.group_layout(ShaderStages::COMPUTE, bindings);
        let [uniform, written] = [uniform_binding(false), storage_binding(false)];
        let textures = texture_binding(wgpu::TextureViewDimension::D2Array);
        let resolve_layout = gpu.mixed_layout([
            (ShaderStages::FRAGMENT, written),
            (ShaderStages::VERTEX_FRAGMENT, uniform),
            (ShaderStages::VERTEX_FRAGMENT, uniform),
        ]);
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let resolve = Shader::new("resolve", sparkcast_shaders::RESOLVE);
        let target = (LIGHT_FORMAT.into(), blend);
        Kernels {
            shader: Shader::new("splat", sparkcast_shaders::SPLAT),
            layouts: [
                Buffers::layout(gpu, ShaderStages::COMPUTE, true),
                layout(&[uniform, textures, written]),
                layout(&[uniform, written]),
            ],
            splats: Pipelines::new(),
            resolve: pipeline(gpu, &resolve, &[&resolve_layout], &[], target),
            resolve_layout,
        }
    }
}

impl Splatter {
    pub fn new(gpu: &Gpu) -> Splatter {
        Splatter {
            gpu: gpu.clone(),
            stretches: Vec::new(),
            fewest_pages: FEWEST_PAGES,
            sums: Growing::new(gpu, "sums", BufferUsages::STORAGE),
            used: gpu.buffer(
                "used sums",
                HEAD_BYTES,
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            ),
            leftovers: Growing::new(
                gpu,
                "leftovers",
                BufferUsages::STORAGE | BufferUsages::INDIRECT,
            ),
            uniforms: Growing::new(gpu, "stretches", BufferUsages::UNIFORM),
            kernels: None,
        }
    }

    /// Whether a run that is part of a glow is splatted.
    pub fn takes(&self, run: &Run) -> bool {
        run.deposit == Deposit::Splattable && run.pages.len() >= self.fewest_pages
    }

    /// Chooses what to splat in this frame, and makes room for it.
    pub fn choose(&mut self, runs: &[Run], splats: Splats, size: Size) -> Result<Vec<Glow>, Error> {
        let pixels =
            u64::from(size.width.next_multiple_of(4)) * u64::from(size.height.next_multiple_of(4));
        let sums_bytes = HEAD_BYTES + pixels * PIXEL_BYTES;
        let fits = sums_bytes <= self.gpu.device.limits().max_storage_buffer_binding_size;
        let fewest_slots;
        (self.fewest_pages, fewest_slots) = match splats {
            Splats::Auto if fits && self.gpu.is_software => {
                (FEWEST_PAGES, pixels / PIXELS_PER_SPLAT)
            }
            Splats::Always if fits => (1, 0),
            _ => return Ok(Vec::new()),
        };
        let (mut glows, mut stretches, mut bytes, mut end) = (Vec::new(), Vec::new(), 0, 0);
        for alike in runs.chunk_by(|a, b| ![a.deposit, b.deposit].contains(&Deposit::Ordered)) {
            end += alike.len();
            let taken = alike.iter().filter(|run| self.takes(run));
            let slots = taken.clone().map(|run| run.pages.len() as u64).sum::<u64>()
                * u64::from(PAGE_SLOTS);
            if slots <= fewest_slots {
                continue;
            }
            let first = stretches.len();
            for Run { material, pages, shortcuts, .. } in taken {
                for start in pages.clone().step_by(MAX_PAGES as usize) {
                    let pages = start..pages.end.min(start + MAX_PAGES);
                    let list = bytes..bytes + (pages.len() as u64 + 1) * LIST_BYTES;
                    bytes = list.end;
                    stretches.push(Stretch {
                        material: *material,
                        shortcuts: *shortcuts,
                        pages,
                        list,
                    });
                }
            }
            glows.push(Glow { runs: end - alike.len()..end, stretches: first..stretches.len() });
        }
        self.stretches = stretches;
        if !glows.is_empty() {
            self.sums.reserve(&self.gpu, sums_bytes)?;
            self.leftovers.reserve(&self.gpu, bytes)?;
            let stretches = self.stretches.iter().map(|it| [it.pages.start, it.pages.len() as u32]);
            let uniforms: Vec<_> = stretches.chain([[size.width, size.height]]).collect();
            self.uniforms.write_uniforms(&self.gpu, uniforms.into_iter())?;
        }
        Ok(glows)
    }

    /// Sums a glow's small particles, and lists its others.
    pub fn splat(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        glow: &Glow,
        buffers: &Buffers,
        [view, textures]: [BindingResource; 2],
    ) {
        let (gpu, stretches) = (&self.gpu, &self.stretches[glow.stretches.clone()]);

        encoder.clear_buffer(&self.sums.buffer, 0, Some(HEAD_BYTES));
        for stretch in stretches {
            encoder.clear_buffer(&self.leftovers.buffer, stretch.list.start, Some(LIST_BYTES));
        }
        let Kernels { shader, layouts, splats, .. } =
            self.kernels.get_or_insert_with(|| Kernels::new(gpu));
        let layouts @ [slots_layout, view_layout, stretch_layout] = layouts.each_ref();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &gpu.group(slots_layout, buffers.bindings()), &[]);
        pass.set_bind_group(
            1,
            &gpu.group(view_layout, [view, textures, self.sums.buffer.as_entire_binding()]),
            &[],
        );
        for (index, Stretch { material, shortcuts, pages, list }) in
            glow.stretches.clone().zip(stretches)
        {
            let make = || {
                let threads = [("THREADS_PER_PAGE", gpu.threads_per_page(true).into())];
                gpu.kernel(
                    shader,
                    &layouts,
                    &[&material.constants()[..], &shortcuts.constants(), &threads].concat(),
                )
            };
            pass.set_pipeline(splats.get((*material, *shortcuts), make));
            let resources = [self.uniforms.uniform(index), self.leftovers.part(list.clone())];
            pass.set_bind_group(2, &gpu.group(stretch_layout, resources), &[]);
            pass.dispatch_workgroups(
                (pages.len() as u32 * gpu.threads_per_page(true)).div_ceil(WORKGROUP_SIZE),
                1,
                1,
            );
        }
        drop(pass);
        encoder.copy_buffer_to_buffer(&self.sums.buffer, 0, &self.used, 0, HEAD_BYTES);
    }

    /// Adds the last glow's sums to the picture.
    pub fn resolve(&self, pass: &mut wgpu::RenderPass) {
        let Some(Kernels { resolve, resolve_layout, .. }) = &self.kernels else { return };
        let resources = [
            self.sums.buffer.as_entire_binding(),
            self.uniforms.uniform(self.stretches.len()),
            self.used.as_entire_binding(),
        ];
        pass.set_pipeline(resolve);
        pass.set_bind_group(0, &self.gpu.group(resolve_layout, resources), &[]);
        pass.draw(0..6, 0..1);
    }

    pub fn leftovers(&self, stretch: &Stretch) -> BindingResource<'_> {
        self.leftovers.part(stretch.list.clone())
    }

    pub fn draw_leftovers(&self, pass: &mut wgpu::RenderPass, stretch: &Stretch) {
        pass.draw_indexed_indirect(&self.leftovers.buffer, stretch.list.start);
    }
}
