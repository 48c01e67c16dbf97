//! The built-in textures, drawn by code. They are white and premultiplied, so each is a coverage.

use half::f16;
use sparkcast_protocol::Texture;
use wgpu::util::{DeviceExt, TextureDataOrder};

use crate::bitmap::halve;
use crate::{Gpu, Size};

const SIDE: u32 = 128;
/// Down to 4 × 4. Smaller ones would show a particle as a square.
const LEVELS: u32 = 6;

/// Coverage from 0 to 1 at a point from -1 to 1 on both axes, in the order of `Texture::BUILT_IN`.
const SHAPES: [fn(f32, f32) -> f32; Texture::BUILT_IN.len()] =
    [dot, star, disc, ring, square, puff, clouds];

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

fn disc(x: f32, y: f32) -> f32 {
    smooth((0.98 - x.hypot(y)) / 0.04)
}

fn ring(x: f32, y: f32) -> f32 {
    let gap = (x.hypot(y) - 0.84) / 0.15;
    (1.0 - gap * gap).max(0.0).powi(3)
}

fn square(_: f32, _: f32) -> f32 {
    1.0
}

/// A soft disc that billows of three sizes have eaten into.
fn puff(x: f32, y: f32) -> f32 {
    let octaves = [(2.3, 0.55), (5.1, 0.3), (11.0, 0.15)];
    let billows: f32 = octaves
        .iter()
        .map(|(cells, share)| noise((x + 2.0) * cells, (y + 2.0) * cells, 64) * share)
        .sum();
    let depth = 1.0 - x.hypot(y);
    smooth(depth * 1.5 - 0.55 * (1.0 - billows)) * (0.45 + 0.55 * billows)
}

/// Billows of four sizes, which repeat without a seam and take all values about as often.
fn clouds(x: f32, y: f32) -> f32 {
    let octave = |(cells, share): (u64, f32)| {
        let [x, y] = [x, y].map(|it| (it + 1.0) / 2.0 * cells as f32);
        noise(x, y, cells) * share
    };
    smooth(
        [(4, 0.45), (8, 0.3), (16, 0.17), (32, 0.08)].map(octave).iter().sum::<f32>() * 1.7 - 0.35,
    )
}

/// From 0 to 1, with a value of its own at each whole point up to its period.
fn noise(x: f32, y: f32, period: u64) -> f32 {
    let corner = |right: u64, up: u64| {
        fastrand::Rng::with_seed(((x as u64 + right) % period) << 32 | ((y as u64 + up) % period))
            .f32()
    };
    let blend = |from: f32, to: f32, at: f32| from + (to - from) * smooth(at.fract());
    blend(blend(corner(0, 0), corner(1, 0), x), blend(corner(0, 1), corner(1, 1), x), y)
}

fn smooth(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Each mip level in turn, as half floats.
fn levels(shape: fn(f32, f32) -> f32) -> impl Iterator<Item = u16> {
    let coordinate = |texel: u32| (texel as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0;
    let coverage =
        |texel| [(shape(coordinate(texel % SIDE), coordinate(texel / SIDE)) * 65_535.0) as u16; 4];
    let first =
        (Size { width: SIDE, height: SIDE }, (0..SIDE * SIDE).map(coverage).collect::<Vec<_>>());
    let levels = std::iter::successors(Some(first), |(size, texels)| Some(halve(*size, texels, 1)));
    let texels = levels.take(LEVELS as usize).flat_map(|(_, texels)| texels);
    texels.map(|[coverage, ..]| f16::from_f32(f32::from(coverage) / 65_535.0).to_bits())
}

/// All of them, as an array with one channel.
pub(super) fn built_in(gpu: &Gpu) -> wgpu::TextureView {
    // On OpenGL, wgpu takes a multiple of six square layers for cube maps.
    const _: () = assert!(!SHAPES.len().is_multiple_of(6));
    // Eight bits would show steps in the faint edge where many particles add up.
    upload(gpu, SHAPES.len(), wgpu::TextureFormat::R16Float, SHAPES.into_iter().flat_map(levels))
}

/// One of them, as a stored picture would be.
pub(super) fn single(gpu: &Gpu, layer: u32) -> wgpu::TextureView {
    let texels = levels(SHAPES[layer as usize]).flat_map(|coverage| [coverage; 4]);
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
