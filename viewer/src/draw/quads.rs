//! Turns the CPU back end's batches into vertices for `draw/quads.wgsl`, and instances for `draw/instances.wgsl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;
use sparkcast_sim::draw::{
    Detail, DrawBatch, Drawing, Edge, Lighting, Sprite, Viewpoint, premultiplied,
};
use wgpu::BufferUsages;

use super::Subject;
use super::view::View;
use crate::growing::Growing;
use crate::simulation::{Deposit, Run};
use crate::{Error, Gpu};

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
    attributes: &{
        let [clip, light, uv, cell] =
            wgpu::vertex_attr_array![0 => Float32x4, 1 => Float16x4, 2 => Unorm16x2, 3 => Uint32];
        [clip, light, uv, cell, wgpu::VertexAttribute { shader_location: 4, ..clip }]
    },
};

pub(super) const DETAILS: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<[f32; 4]>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![4 => Float32x4],
};

type Instance = [[f32; 4]; 6];

pub(super) const INSTANCES: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<Instance>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![
        4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Float32x4, 8 => Float32x4, 9 => Float32x4
    ],
};

/// The first of each list is for warming up: a few pixels with no light.
#[derive(Default)]
struct Lists {
    quads: Vec<[Vertex; 4]>,
    /// One for each quad, up to the last that has a surface.
    details: Vec<[[f32; 4]; 4]>,
    instances: Vec<Instance>,
}

pub(super) struct Quads {
    drawing: Drawing,
    lists: Lists,
    vertices: Growing,
    details: Growing,
    instances: Growing,
    indices: Growing,
    indexed: u32,
}

impl Quads {
    pub fn new(gpu: &Gpu) -> Quads {
        let [vertices, details, instances] = ["vertices", "details", "instances"]
            .map(|label| Growing::new(gpu, label, BufferUsages::VERTEX));
        let indices = Growing::new(gpu, "indices", BufferUsages::INDEX);
        Quads {
            drawing: Drawing::default(),
            lists: Lists::default(),
            vertices,
            details,
            instances,
            indices,
            indexed: 0,
        }
    }

    /// Works out the CPU's particles as a camera sees them.
    pub fn observe(
        &mut self,
        &Subject { timeline, simulation, .. }: &Subject,
        view: &Viewpoint,
    ) -> &[DrawBatch] {
        self.drawing.breaks.clone_from(&simulation.places.gpu);
        self.drawing.fill(&simulation.cpu, timeline, &simulation.anchors, view);
        &self.drawing.batches
    }

    /// Uploads what [`observe`](Self::observe) worked out, and gives its runs.
    pub fn fill(&mut self, gpu: &Gpu, view: &View) -> Result<Vec<Run>, Error> {
        let (drawing, lists) = (&self.drawing, &mut self.lists);
        let (quad, instance) = warm_up_shapes(view);
        lists.quads.splice(.., [quad]);
        lists.instances.splice(.., [instance]);
        lists.details.splice(.., [Default::default()]);
        let mut runs = Vec::<Run>::new();
        let stretch = |run: &Run| drawing.breaks.partition_point(|&it| it < run.emitter);
        for batch in &drawing.batches {
            let new = Run::of_batch(batch);
            let pages = match new.material.shading {
                it if it.is_mesh => lists.add_meshes(drawing, batch),
                it => lists.add_quads(drawing, batch, view, it.has_surface),
            };
            match runs.last_mut() {
                Some(run) if run.is_drawn_like(&new) && stretch(run) == stretch(&new) => {
                    run.pages.end = pages.end;
                    run.deposit =
                        if run.deposit == new.deposit { new.deposit } else { Deposit::Ordered };
                }
                _ => runs.push(Run { pages, ..new }),
            }
        }
        self.vertices.write(gpu, bytemuck::cast_slice(&lists.quads))?;
        self.details.write(gpu, bytemuck::cast_slice(&lists.details))?;
        self.instances.write(gpu, bytemuck::cast_slice(&lists.instances))?;
        if self.indexed < lists.quads.len() as u32 {
            self.indexed = (lists.quads.len() as u32).next_power_of_two();
            let indices = (0..self.indexed).map(|quad| QUAD.map(|corner| 4 * quad + corner));
            self.indices.write(gpu, bytemuck::cast_slice(&Vec::from_iter(indices)))?;
        }
        Ok(runs)
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, quads: Range<u32>) {
        pass.set_vertex_buffer(0, self.vertices.buffer.slice(..));
        pass.set_vertex_buffer(1, self.details.buffer.slice(..));
        pass.set_index_buffer(self.indices.buffer.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(quads.start * 6..quads.end * 6, 0, 0..1);
    }

    pub fn bind_instances(&self, pass: &mut wgpu::RenderPass) {
        pass.set_vertex_buffer(1, self.instances.buffer.slice(..));
    }
}

/// A tiny quad and a tiny mesh with no light, in the middle of the picture.
fn warm_up_shapes(view: &View) -> ([Vertex; 4], Instance) {
    const SIDE: f32 = 0.02;
    let corner = |[x, y]: [f32; 2]| Vertex {
        clip: [x, y, 0.5, 1.0],
        cell: 1 << 3 | 1 << 10,
        ..Vertex::default()
    };
    let [middle, beside] =
        [0.0, SIDE].map(|x| view.clip().inverse().project_point3(Vec3::new(x, 0.0, 0.5)));
    let [x, y, z] = Vec3::AXES.map(|axis| axis * middle.distance(beside));
    let instance = [middle, x, y, z, Vec3::ZERO, Vec3::ZERO].map(|it| it.extend(0.0).into());
    ([[0.0; 2], [SIDE, 0.0], [0.0, SIDE], [SIDE; 2]].map(corner), instance)
}

fn halves(light: Vec4) -> [u16; 4] {
    let mut halves = [f16::ZERO; 4];
    halves.convert_from_f32_slice(&light.to_array());
    halves.map(f16::to_bits)
}

/// As `Corner` in the shader has it.
fn packed(
    Detail { seconds, dissolved, noise_seed, next_frame, .. }: Detail,
    color: [f32; 4],
) -> [f32; 4] {
    [seconds, dissolved, color[3], f32::from(noise_seed) + 0.005 + 0.99 * next_frame]
}

/// The light at each of a lit card's corners.
#[inline(never)]
fn shine(view: &View, lighting: Lighting, sprite: &Sprite) -> [Vec3; 4] {
    let [right, up] = [sprite.right, sprite.up].map(|it| Vec3::from(it).normalize_or_zero());
    match lighting {
        Lighting::Rounded => {
            [up - right, up + right, -up - right, right - up].map(|it| view.shine_rounded(it))
        }
        _ => [view.shine(right.cross(up)); 4],
    }
}

impl Lists {
    fn add_meshes(&mut self, drawing: &Drawing, batch: &DrawBatch) -> Range<u32> {
        let (first, weighted) = (self.instances.len() as u32, premultiplied(batch.blend));
        let (layer, is_lit) =
            (batch.texture.layer() as f32, f32::from(batch.lighting != Lighting::Unlit));
        let rim = batch.surface.as_ref().map_or(0.0, |it| it.rim);
        self.instances.extend(batch.sprites.clone().map(|index| {
            let (Sprite { center, right, up, color, .. }, detail) =
                (drawing.sprites[index], drawing.details[index]);
            let [center, right, up, out] =
                [(center, layer), (right, is_lit), (up, rim), (detail.out, 0.0)]
                    .map(|([x, y, z], last)| [x, y, z, last]);
            [center, right, up, out, weighted(color).into(), packed(detail, color)]
        }));
        first..self.instances.len() as u32
    }

    fn add_quads(
        &mut self,
        drawing: &Drawing,
        batch: &DrawBatch,
        view: &View,
        has_details: bool,
    ) -> Range<u32> {
        let (Lists { quads, details, .. }, [columns, rows]) =
            (self, batch.grid.map(|it| u32::from(it.min(127))));
        let (start, grid) = (quads.len(), batch.texture.layer() | columns << 3 | rows << 10);
        let (weighted, clip, is_lit) =
            (premultiplied(batch.blend), view.clip(), batch.lighting != Lighting::Unlit);
        let place = |point: [f32; 3], w| clip * Vec3::from(point).extend(w);
        if has_details {
            details.resize(start, Default::default());
        }
        for (index, sprite) in batch.sprites.clone().zip(&drawing.sprites[batch.sprites.clone()]) {
            let (middle, right, up) =
                (place(sprite.center, 1.0), place(sprite.right, 0.0), place(sprite.up, 0.0));
            let reach = (right.abs() + up.abs()) / 2.0;
            if (middle.abs() - reach).cmpgt(Vec4::splat(middle.w + reach.w)).bitmask() & 3 != 0 {
                continue;
            }
            let (first, light, cell) =
                (middle + (up - right) / 2.0, weighted(sprite.color), grid | sprite.frame << 17);
            let lights = match is_lit {
                true => {
                    shine(view, batch.lighting, sprite).map(|it| halves(light * it.extend(1.0)))
                }
                false => [halves(light); 4],
            };
            let corner = |number: usize, clip: Vec4, uv| Vertex {
                clip: clip.into(),
                light: lights[number],
                uv,
                cell,
            };
            quads.push([
                corner(0, first, [0, 0]),
                corner(1, first + right, [u16::MAX, 0]),
                corner(2, first - up, [0, u16::MAX]),
                corner(3, first + right - up, [u16::MAX; 2]),
            ]);
            if has_details {
                details.push([packed(drawing.details[index], sprite.color); 4]);
            }
        }
        for piece in drawing.strips[batch.strips.clone()]
            .iter()
            .flat_map(|it| drawing.edges[it.clone()].windows(2))
        {
            quads.push(std::array::from_fn(|corner| {
                let (Edge { ends, u, color, .. }, side) = (piece[corner % 2], corner / 2);
                let outward =
                    || (Vec3::from(ends[side]) - Vec3::from(ends[1 - side])).normalize_or_zero();
                let lit = if is_lit { view.shine_rounded(outward()) } else { Vec3::ONE };
                Vertex {
                    clip: place(ends[side], 1.0).into(),
                    light: halves(weighted(color) * lit.extend(1.0)),
                    uv: [(u * 65_535.0) as u16, side as u16 * u16::MAX],
                    cell: grid | piece[0].frame << 17,
                }
            }));
            details.extend(has_details.then(|| {
                [0, 1, 0, 1].map(|end| piece[end]).map(
                    |Edge { seconds, dissolved, color, .. }| {
                        packed(Detail { seconds, dissolved, ..Detail::default() }, color)
                    },
                )
            }));
        }
        start as u32..quads.len() as u32
    }
}
