//! The built-in textures, drawn by code. They are white, so each is a coverage.

use sparkcast_protocol::Texture;

/// In texels.
pub const SIDE: u32 = 128;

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

/// The texels of the one with a [layer](Texture::layer), row by row.
pub fn coverage(layer: u32) -> impl Iterator<Item = f32> {
    let coordinate = |texel: u32| (texel as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0;
    let shape = SHAPES[layer as usize];
    (0..SIDE * SIDE).map(move |texel| shape(coordinate(texel % SIDE), coordinate(texel / SIDE)))
}
