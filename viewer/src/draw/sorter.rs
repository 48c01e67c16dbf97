//! Sorts slots by depth, on the GPU. See `draw/depths.wgsl` and `draw/merge.wgsl`.

use std::collections::HashMap;

use sparkcast_sim::pages::PAGE_SLOTS;
use wgpu::{BufferUsages, ShaderStages};

use crate::gpu::{storage_binding, uniform_binding};
use crate::growing::{Growing, UNIFORM_STRIDE};
use crate::shader::Shader;
use crate::simulation::{Buffers, Occupancy, Simulation};
use crate::{Error, Gpu};

const ENTRY_BYTES: u64 = size_of::<[i32; 3]>() as u64;
const WORKGROUP_SIZE: u32 = 256;

pub(super) struct Sorter {
    gpu: Gpu,
    /// Each pass merges the first into the second, and then they change places.
    lists: [Growing; 2],
    uniforms: Growing,
    /// Made when a scene first has anything to sort.
    kernels: Option<Kernels>,
}

struct Kernels {
    depths_shader: Shader,
    /// Of the slots, the view and the run.
    depths_layouts: [wgpu::BindGroupLayout; 3],
    depths: HashMap<(Occupancy, bool), wgpu::ComputePipeline>,
    merge_layout: wgpu::BindGroupLayout,
    merge: wgpu::ComputePipeline,
}

impl Kernels {
    fn new(gpu: &Gpu) -> Kernels {
        let layout = |bindings: &[_]| gpu.group_layout(ShaderStages::COMPUTE, bindings);
        let [read, written] = [true, false].map(storage_binding);
        let merge_layout = layout(&[uniform_binding(true), read, written]);
        Kernels {
            depths_shader: Shader::new("depths", sparkcast_shaders::DEPTHS),
            depths_layouts: [
                Buffers::layout(gpu, ShaderStages::COMPUTE, true),
                layout(&[uniform_binding(false)]),
                layout(&[uniform_binding(true), written]),
            ],
            depths: HashMap::new(),
            merge: gpu.kernel(
                &Shader::new("merge", sparkcast_shaders::MERGE),
                &[&merge_layout],
                &[],
            ),
            merge_layout,
        }
    }
}

impl Sorter {
    pub fn new(gpu: &Gpu) -> Sorter {
        Sorter {
            gpu: gpu.clone(),
            lists: ["order", "next order"]
                .map(|label| Growing::new(gpu, label, BufferUsages::STORAGE)),
            uniforms: Growing::new(gpu, "sort passes", BufferUsages::UNIFORM),
            kernels: None,
        }
    }

    /// The slots of each sorted run in turn, the farthest first.
    pub fn order(&self) -> wgpu::BindingResource<'_> {
        self.lists[0].buffer.as_entire_binding()
    }

    pub fn sort(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        Simulation { buffers, plan, .. }: &Simulation,
        view: &wgpu::Buffer,
    ) -> Result<(), Error> {
        let runs = plan.runs.iter().filter(|run| run.material.is_sorted);
        let (mut uniforms, mut entries) = (Vec::new(), 0);
        for run in runs.clone() {
            let slots = run.pages.len() as u32 * PAGE_SLOTS;
            uniforms.push([entries, slots, run.pages.start]);
            entries += slots;
        }
        if entries == 0 {
            return Ok(());
        }
        let passes = entries.next_power_of_two().ilog2() as usize;
        uniforms.extend((0..passes).map(|pass| [1 << pass, entries, 0]));

        let gpu = &self.gpu;
        for list in &mut self.lists {
            list.reserve(gpu, u64::from(entries) * ENTRY_BYTES)?;
        }
        let uniform = self.uniforms.write_uniforms(gpu, uniforms.into_iter())?;
        let mut offsets = (0..).step_by(UNIFORM_STRIDE);
        let kernels = self.kernels.get_or_insert_with(|| Kernels::new(gpu));
        let [first, second] = self.lists.each_ref().map(|list| list.buffer.as_entire_binding());
        let layouts @ [slots_layout, view_layout, run_layout] = kernels.depths_layouts.each_ref();

        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &gpu.group(slots_layout, buffers.bindings()), &[]);
        pass.set_bind_group(1, &gpu.group(view_layout, [view.as_entire_binding()]), &[]);
        let listed = gpu.group(run_layout, [uniform.clone(), first.clone()]);
        for (run, offset) in runs.zip(&mut offsets) {
            let material = run.material;
            let make = || gpu.kernel(&kernels.depths_shader, &layouts, &material.placing());
            pass.set_pipeline(
                kernels
                    .depths
                    .entry((material.occupancy, material.is_anchored))
                    .or_insert_with(make),
            );
            pass.set_bind_group(2, &listed, &[offset]);
            pass.dispatch_workgroups(
                (run.pages.len() as u32 * PAGE_SLOTS).div_ceil(WORKGROUP_SIZE),
                1,
                1,
            );
        }
        drop(pass);

        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&kernels.merge);
        let ways = [[&first, &second], [&second, &first]].map(|[from, to]| {
            gpu.group(&kernels.merge_layout, [uniform.clone(), from.clone(), to.clone()])
        });
        for (way, offset) in ways.iter().cycle().zip(offsets).take(passes) {
            pass.set_bind_group(0, way, &[offset]);
            pass.dispatch_workgroups(entries.div_ceil(WORKGROUP_SIZE), 1, 1);
        }
        self.lists.rotate_left(passes % 2);
        Ok(())
    }
}
