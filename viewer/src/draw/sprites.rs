//! Draws each particle as a textured quad. See `draw/sprites.wgsl`.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use sparkcast_protocol::Position;
use sparkcast_sim::pages::PAGE_SLOTS;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, BufferUsages, ShaderStages};

use super::{FILTERING, LIGHT_FORMAT, linear_sampler, pipeline, texture_binding, textures};
use crate::gpu::{storage_binding, uniform_binding};
use crate::simulation::{Simulation, Slots, split};
use crate::{Camera, Gpu, Size};

const QUAD: [u16; 6] = [0, 1, 2, 2, 1, 3];

/// `View` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct View {
    clip_from_relative: [f32; 16],
    center_whole: [i32; 3],
    behind: f32,
    center_fraction: [i32; 3],
    first_page_row: u32,
    clip_per_unit: [f32; 2],
    pixels_per_unit: f32,
    padding: u32,
}

const _: () = assert!(size_of::<View>() == 112);

pub(super) struct Sprites {
    gpu: Gpu,
    shader: wgpu::ShaderModule,
    slots_layout: wgpu::BindGroupLayout,
    view_layout: wgpu::BindGroupLayout,
    view: wgpu::Buffer,
    view_group: wgpu::BindGroup,
    /// A quad for each slot of a page.
    indices: wgpu::Buffer,
    pipelines: HashMap<Slots, wgpu::RenderPipeline>,
}

impl Sprites {
    pub fn new(gpu: &Gpu) -> Sprites {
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
        let quad = |slot: u16| QUAD.map(|corner| slot * 4 + corner);
        let indices: Vec<_> = (0..PAGE_SLOTS as u16).flat_map(quad).collect();
        Sprites {
            gpu: gpu.clone(),
            shader: gpu.shader("sprites", sparkcast_shaders::SPRITES),
            slots_layout: gpu.group_layout(ShaderStages::VERTEX, &[storage_binding(true); 4]),
            view_group: gpu.group(&view_layout, resources),
            view_layout,
            view,
            indices: gpu.device.create_buffer_init(&BufferInitDescriptor {
                label: Some("quads"),
                contents: bytemuck::cast_slice(&indices),
                usage: BufferUsages::INDEX,
            }),
            pipelines: HashMap::new(),
        }
    }

    pub fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass,
        Simulation { buffers, plan, .. }: &Simulation,
        behind: f32,
        camera: &Camera,
        size: Size,
    ) {
        let (center_whole, center_fraction) = split(Position::from_units(camera.center.into()));
        let view = View {
            clip_from_relative: camera.clip_from_relative(size).as_mat4().to_cols_array(),
            center_whole,
            behind,
            center_fraction,
            first_page_row: plan.first_drawn_row,
            clip_per_unit: camera.clip_per_unit(size).as_vec2().into(),
            pixels_per_unit: (f64::from(size.height) / camera.height) as f32,
            padding: 0,
        };
        self.gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));
        pass.set_bind_group(0, &self.gpu.group(&self.slots_layout, buffers.bindings()), &[]);
        pass.set_bind_group(1, &self.view_group, &[]);
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        for run in &plan.runs {
            pass.set_pipeline(self.pipeline(run.slots));
            pass.draw_indexed(0..PAGE_SLOTS * QUAD.len() as u32, 0, run.pages.clone());
        }
    }

    fn pipeline(&mut self, slots: Slots) -> &wgpu::RenderPipeline {
        self.pipelines.entry(slots).or_insert_with(|| {
            let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            let target = wgpu::ColorTargetState { blend, ..LIGHT_FORMAT.into() };
            let groups = [&self.slots_layout, &self.view_layout];
            pipeline(&self.gpu, &self.shader, &groups, &[slots.constant()], target)
        })
    }
}
