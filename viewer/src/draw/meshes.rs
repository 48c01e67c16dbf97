//! Meshes on the GPU.

use std::collections::HashMap;
use std::ops::Range;

use sparkcast_effect::{Baked, Geometry, Vertex};
use sparkcast_protocol::Mesh;
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use crate::Gpu;

pub(super) const MESH_VERTICES: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Snorm16x4, 2 => Float32x2, 3 => Unorm8x4],
};

#[derive(Clone)]
pub(super) struct MeshBuffers {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    index_count: u32,
    pub is_closed: bool,
    /// Whether its own colours or picture can let light through.
    pub has_holes: bool,
    pub picture: Option<wgpu::TextureView>,
}

impl MeshBuffers {
    pub fn new(gpu: &Gpu, mesh: &Baked, picture: Option<wgpu::TextureView>) -> MeshBuffers {
        let &Baked { ref geometry, is_closed, has_holes } = mesh;
        let buffer = |contents, usage| {
            gpu.device.create_buffer_init(&BufferInitDescriptor {
                label: Some("mesh"),
                contents,
                usage,
            })
        };
        MeshBuffers {
            vertices: buffer(bytemuck::cast_slice(&geometry.vertices), BufferUsages::VERTEX),
            indices: buffer(bytemuck::cast_slice(&geometry.indices), BufferUsages::INDEX),
            index_count: geometry.indices.len() as u32,
            is_closed,
            has_holes,
            picture,
        }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, instances: Range<u32>) {
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..self.index_count, 0, instances);
    }
}

/// The built-in ones that have been drawn.
#[derive(Default)]
pub(super) struct Meshes(HashMap<Mesh, MeshBuffers>);

impl Meshes {
    pub fn get(&mut self, gpu: &Gpu, mesh: &Mesh) -> Option<MeshBuffers> {
        let geometry = Geometry::built_in(mesh)?;
        let baked = || Baked {
            geometry: geometry.clone(),
            is_closed: geometry.is_closed(),
            has_holes: geometry.has_holes(),
        };
        Some(
            self.0
                .entry(mesh.clone())
                .or_insert_with(|| MeshBuffers::new(gpu, &baked(), None))
                .clone(),
        )
    }
}
