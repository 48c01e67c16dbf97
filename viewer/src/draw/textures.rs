//! The built-in textures, drawn by code. They are white and premultiplied, so each is a coverage.

use half::f16;
use wgpu::util::{DeviceExt, TextureDataOrder};

use crate::Gpu;

const SIDE: u32 = 128;
/// Down to 4 × 4. Smaller ones would show a particle as a square.
const LEVELS: u32 = 6;

/// Coverage from 0 to 1 at a point from -1 to 1 on both axes, in the order of `Texture`.
const SHAPES: [fn(f32, f32) -> f32; 2] = [dot, star];

/// Solid in the middle, and fading to nothing at the edge with no visible rim.
fn dot(x: f32, y: f32) -> f32 {
    (1.0 - x * x - y * y).max(0.0).powi(3)
}

/// Four tapering rays over a bright core and a faint glow.
fn star(x: f32, y: f32) -> f32 {
    let ray = |along: f32, across: f32| {
        let left = (1.0 - along.abs()).max(0.0);
        left * (-(across / (0.02 + 0.11 * left * left)).powi(2)).exp()
    };
    (ray(x, y).max(ray(y, x)) + 0.7 * dot(x * 2.2, y * 2.2) + 0.1 * dot(x, y)).min(1.0)
}

/// One mip level. Each texel is the mean over its square.
fn level(shape: fn(f32, f32) -> f32, level: u32) -> impl Iterator<Item = u16> {
    let (side, samples) = (SIDE >> level, 1 << level);
    let coordinate = move |texel: u32, sample: u32| {
        ((texel * samples + sample) as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0
    };
    (0..side * side).flat_map(move |texel| {
        let at =
            |n| shape(coordinate(texel % side, n % samples), coordinate(texel / side, n / samples));
        let mean = (0..samples * samples).map(at).sum::<f32>() / (samples * samples) as f32;
        [f16::from_f32(mean).to_bits(); 4]
    })
}

pub(super) fn built_in(gpu: &Gpu) -> wgpu::TextureView {
    let levels = |shape| (0..LEVELS).flat_map(move |index| level(shape, index));
    let texels: Vec<u16> = SHAPES.into_iter().flat_map(levels).collect();
    let descriptor = wgpu::TextureDescriptor {
        label: Some("built-in textures"),
        size: wgpu::Extent3d {
            width: SIDE,
            height: SIDE,
            depth_or_array_layers: SHAPES.len() as u32,
        },
        mip_level_count: LEVELS,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        // Eight bits would show steps in the faint edge where many particles add up.
        format: wgpu::TextureFormat::Rgba16Float,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let (order, bytes) = (TextureDataOrder::LayerMajor, bytemuck::cast_slice(&texels));
    let texture = gpu.device.create_texture_with_data(&gpu.queue, &descriptor, order, bytes);
    texture.create_view(&Default::default())
}
