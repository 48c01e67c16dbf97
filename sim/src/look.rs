//! What is derived when drawing. It uses floats, so it matches the shaders closely, not exactly.

use std::array;

use sparkcast_protocol::{Look, TICKS_PER_SECOND};

use crate::Particle;
use crate::random::{hash, stream};

/// How a particle looks on one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Appearance {
    /// Full width, in world units.
    pub size: f32,
    /// Degrees anticlockwise.
    pub rotation: f32,
    /// sRGB and straight alpha, from 0 to 1.
    pub color: [f32; 4],
}

fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

fn chance(key: u32, stream: u32) -> f32 {
    (hash(key, stream) >> 8) as f32 / 16_777_216.0
}

/// A curve's four numbers at a fraction of the life.
fn curve_at(keys: impl Iterator<Item = (f32, [f32; 4])>, progress: f32) -> [f32; 4] {
    let value = keys.reduce(|(start, from), (end, to)| {
        let share = ((progress - start) / (end - start).max(1e-6)).clamp(0.0, 1.0);
        (end, array::from_fn(|i| mix(from[i], to[i], share)))
    });
    value.unwrap_or_default().1
}

/// How a particle of a layer with this look is drawn.
pub fn appearance(look: &Look, particle: &Particle) -> Appearance {
    let (key, age) = (particle.key, particle.age as f32);
    let progress = age / particle.life as f32;
    let sizes = curve_at(look.size.iter().map(|key| (key.0, key.1)), progress);
    let low = mix(sizes[0], sizes[1], chance(key, stream::SIZE));
    let high = mix(sizes[2], sizes[3], chance(key, stream::SIZE + 1));

    let draw = |[low, high]: [f32; 2], stream| mix(low, high, chance(key, stream));
    let tick = 1.0 / TICKS_PER_SECOND as f32;
    // The spin grows after each tick's turn, so the first tick turns by the spin alone.
    let growth = draw(look.spin_acceleration, stream::SPIN) * (age - 1.0).max(0.0) * tick / 2.0;
    let mean_spin = draw(look.spin, stream::SPIN) + growth;
    Appearance {
        size: mix(low, high, chance(key, stream::SIZE + 2)),
        rotation: draw(look.rotation, stream::ROTATION) + mean_spin * age * tick,
        color: curve_at(look.color.iter().map(|key| (key.0, key.1)), progress),
    }
}
