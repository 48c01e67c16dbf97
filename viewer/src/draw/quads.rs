//! Turns the CPU back end's batches into vertices for `draw/quads.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;
use sparkcast_protocol::{Blend, Texture};
use sparkcast_sim::draw::{DrawBatch, Drawing, Edge};
use wgpu::BufferUsages;

use super::Subject;
use crate::camera::Projection;
use crate::growing::Growing;
use crate::simulation::{Deposit, Material, Run, Shortcuts};
use crate::{Error, Gpu, Size};

pub(super) const QUAD: [u32; 6] = [0, 1, 2, 2, 1, 3];

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    clip: [f32; 4],
    /// As halves, and premultiplied.
    light: [u16; 4],
    uv: [u16; 2],
    /// The built-in texture's layer, the columns and rows of its frames, and the frame: 3, 7, 7 and 15 bits.
    cell: u32,
}

pub(super) const VERTICES: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float16x4, 2 => Unorm16x2, 3 => Uint32],
};

pub(super) struct Quads {
    drawing: Drawing,
    /// The first has no area.
    quads: Vec<[Vertex; 4]>,
    vertices: Growing,
    indices: Growing,
    indexed: u32,
}

impl Quads {
    pub fn new(gpu: &Gpu) -> Quads {
        Quads {
            drawing: Drawing::default(),
            quads: Vec::new(),
            vertices: Growing::new(gpu, "vertices", BufferUsages::VERTEX),
            indices: Growing::new(gpu, "indices", BufferUsages::INDEX),
            indexed: 0,
        }
    }

    /// Sends the CPU's particles as a camera sees them, and gives their runs.
    pub fn fill(
        &mut self,
        gpu: &Gpu,
        &Subject { timeline, simulation, behind, .. }: &Subject,
        (projection, size): (Projection, Size),
    ) -> Result<Vec<Run>, Error> {
        let (drawing, view) = (&mut self.drawing, projection.viewpoint(size, behind));
        drawing.breaks.clone_from(&simulation.places.gpu);
        drawing.fill(&simulation.cpu, timeline, &simulation.anchors, &view);
        self.quads.clear();
        self.quads.push(Default::default());
        let (mut runs, stretch) =
            (Vec::<Run>::new(), |it| drawing.breaks.partition_point(|&other| other < it));
        for batch @ &DrawBatch { blend, is_srgb, ref texture, grid, emitter, .. } in
            &drawing.batches
        {
            let (first, has_flipbook) = (self.quads.len() as u32, grid != [1, 1]);
            add(&mut self.quads, drawing, batch, projection.clip_from_relative.as_mat4());
            let (material, stored_texture) = Material::plain(blend, is_srgb, texture, has_flipbook);
            let is_added = matches!(blend, Blend::Add | Blend::AddColor) && !is_srgb;
            let deposit = if is_added { Deposit::Added } else { Deposit::Ordered };
            let (pages, shortcuts) = (first..self.quads.len() as u32, Shortcuts::default());
            match runs.last_mut() {
                Some(run)
                    if (run.material, &run.stored_texture, stretch(run.emitter))
                        == (material, &stored_texture, stretch(emitter)) =>
                {
                    run.pages.end = pages.end;
                    run.deposit = if run.deposit == deposit { deposit } else { Deposit::Ordered };
                }
                _ => {
                    runs.push(Run { material, stored_texture, deposit, shortcuts, pages, emitter })
                }
            }
        }
        self.vertices.write(gpu, bytemuck::cast_slice(&self.quads))?;
        if self.indexed < self.quads.len() as u32 {
            self.indexed = (self.quads.len() as u32).next_power_of_two();
            let indices = (0..self.indexed).map(|quad| QUAD.map(|corner| 4 * quad + corner));
            self.indices.write(gpu, bytemuck::cast_slice(&Vec::from_iter(indices)))?;
        }
        Ok(runs)
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, quads: std::ops::Range<u32>) {
        pass.set_vertex_buffer(0, self.vertices.buffer.slice(..));
        pass.set_index_buffer(self.indices.buffer.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(quads.start * 6..quads.end * 6, 0, 0..1);
    }
}

fn add(quads: &mut Vec<[Vertex; 4]>, drawing: &Drawing, batch: &DrawBatch, clip: glam::Mat4) {
    // A stored texture is a dot until it has arrived.
    let layer = Texture::BUILT_IN.iter().position(|it| it.1 == batch.texture).unwrap_or(0) as u32;
    let grid =
        layer | u32::from(batch.grid[0].min(127)) << 3 | u32::from(batch.grid[1].min(127)) << 10;
    let is_weighted = !matches!(batch.blend, Blend::Premultiplied | Blend::AddColor);
    let covers = f32::from(!matches!(batch.blend, Blend::Add | Blend::AddColor | Blend::Screen));
    let light = |color: [f32; 4]| {
        let (mut halves, weight) = ([f16::ZERO; 4], if is_weighted { color[3] } else { 1.0 });
        halves.convert_from_f32_slice(
            &(Vec4::from(color) * Vec3::splat(weight).extend(covers)).to_array(),
        );
        halves.map(f16::to_bits)
    };
    let place = |point: [f32; 3], w| clip * Vec3::from(point).extend(w);
    for sprite in &drawing.sprites[batch.sprites.clone()] {
        let (middle, right, up) =
            (place(sprite.center, 1.0), place(sprite.right, 0.0), place(sprite.up, 0.0));
        let reach = (right.abs() + up.abs()) / 2.0;
        if (middle.abs() - reach).cmpgt(Vec4::splat(middle.w + reach.w)).bitmask() & 3 != 0 {
            continue;
        }
        let (first, light, cell) =
            (middle + (up - right) / 2.0, light(sprite.color), grid | sprite.frame << 17);
        let corner = |clip: Vec4, uv| Vertex { clip: clip.into(), light, uv, cell };
        quads.push([
            corner(first, [0, 0]),
            corner(first + right, [u16::MAX, 0]),
            corner(first - up, [0, u16::MAX]),
            corner(first + right - up, [u16::MAX; 2]),
        ]);
    }
    for strip in &drawing.strips[batch.strips.clone()] {
        quads.extend(drawing.edges[strip.clone()].windows(2).map(|piece| {
            std::array::from_fn(|corner| {
                let (Edge { ends, u, color, .. }, side) = (piece[corner % 2], corner / 2);
                let uv = [(u * 65_535.0) as u16, side as u16 * u16::MAX];
                Vertex {
                    clip: place(ends[side], 1.0).into(),
                    light: light(color),
                    uv,
                    cell: grid | piece[0].frame << 17,
                }
            })
        }));
    }
}
