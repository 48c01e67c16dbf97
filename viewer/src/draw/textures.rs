//! Puts the built-in textures on the GPU.

use half::f16;
use sparkcast_protocol::Texture;
use sparkcast_sim::draw::textures::{SIDE, coverage};
use wgpu::util::{DeviceExt, TextureDataOrder};

use crate::bitmap::halve;
use crate::{Gpu, Size};

const LAYERS: usize = Texture::BUILT_IN.len();
/// Down to 4 × 4. Smaller ones would show a particle as a square.
const LEVELS: u32 = 6;

/// Each mip level in turn, as half floats.
fn levels(layer: u32) -> impl Iterator<Item = u16> {
    let texels = coverage(layer).map(|it| [(it * 65_535.0) as u16; 4]);
    let first = (Size { width: SIDE, height: SIDE }, Vec::from_iter(texels));
    let levels = std::iter::successors(Some(first), |(size, texels)| Some(halve(*size, texels, 1)));
    let texels = levels.take(LEVELS as usize).flat_map(|(_, texels)| texels);
    texels.map(|[coverage, ..]| f16::from_f32(f32::from(coverage) / 65_535.0).to_bits())
}

/// All of them, as an array with one channel.
pub(super) fn built_in(gpu: &Gpu) -> wgpu::TextureView {
    // On OpenGL, wgpu takes a multiple of six square layers for cube maps.
    const _: () = assert!(!LAYERS.is_multiple_of(6));
    // Eight bits would show steps in the faint edge where many particles add up.
    upload(gpu, LAYERS, wgpu::TextureFormat::R16Float, (0..LAYERS as u32).flat_map(levels))
}

/// One of them, as a stored picture would be.
pub(super) fn single(gpu: &Gpu, layer: u32) -> wgpu::TextureView {
    let texels = levels(layer).flat_map(|coverage| [coverage; 4]);
    upload(gpu, 1, wgpu::TextureFormat::Rgba16Float, texels)
}

fn upload(
    gpu: &Gpu,
    layers: usize,
    format: wgpu::TextureFormat,
    texels: impl Iterator<Item = u16>,
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("built-in textures"),
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: layers as u32 },
        mip_level_count: LEVELS,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let (order, texels) = (TextureDataOrder::LayerMajor, Vec::from_iter(texels));
    let texture = gpu.device.create_texture_with_data(
        &gpu.queue,
        &descriptor,
        order,
        bytemuck::cast_slice(&texels),
    );
    texture.create_view(&Default::default())
}
