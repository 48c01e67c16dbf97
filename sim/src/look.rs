//! What is derived when drawing. It uses floats, so it matches the shaders closely, not exactly.

use std::array;

use sparkcast_protocol::{ColorKey, Look, RangeKey, Span, TICKS_PER_SECOND, Tint};

use crate::Particle;
use crate::births::Birth;
use crate::life::{Identity, Source, descend};
use crate::pose::Pose;
use crate::random::{draw_whole, hash, stream};

/// How a particle looks on one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Appearance {
    /// Full width, in world units.
    pub size: f32,
    /// Full height.
    pub height: f32,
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

/// A particle's number on a curve of ranges, unless that has no keys.
fn number_at(
    (curve, is_summed): (&[RangeKey], bool),
    progress: f32,
    key: u32,
    stream: u32,
) -> Option<f32> {
    let ends = curve_at(curve.iter().map(|key| (key.0, key.1)), progress);
    let low = mix(ends[0], ends[1], chance(key, stream));
    let high = mix(ends[2], ends[3], chance(key, stream + 1));
    curve
        .first()
        .map(|_| if is_summed { low + high } else { mix(low, high, chance(key, stream + 2)) })
}

fn product(a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
    array::from_fn(|channel| a[channel] * b[channel])
}

fn color_at(look: &Look, key: u32, progress: f32) -> [f32; 4] {
    let on = |curve: &[ColorKey], at| curve_at(curve.iter().map(|key| (key.0, key.1)), at);
    let mut color = on(&look.color, progress);
    if !look.color_variance.is_empty() {
        let [first, last] = [0, 1].map(|end| {
            let (usual, variance) =
                (on(&look.color, end as f32), on(&look.color_variance, end as f32));
            let draw = |i: usize| chance(key, stream::VARIANCE + 4 * end + i as u32) * 2.0 - 1.0;
            array::from_fn::<_, 4, _>(|i| {
                (usual[i] + variance[i] * draw(i)).clamp(0.0, 1.0) - usual[i]
            })
        });
        color = array::from_fn(|i| (color[i] + mix(first[i], last[i], progress)).clamp(0.0, 1.0));
    } else if !look.other_color.is_empty() {
        let other = on(&look.other_color, progress);
        color = array::from_fn(|i| mix(color[i], other[i], chance(key, stream::COLOR)));
    }
    if let Some(last) = look.palette.len().checked_sub(1) {
        let choice = draw_whole(Span(0, last as u32), hash(key, stream::PALETTE));
        color = product(color, look.palette[choice as usize]);
    }
    color
}

/// What a particle's own colour is multiplied by: its emitter's tint, and what it inherits.
pub(crate) fn dye(source: &Source, root: Birth, ordinal: u32, tint: Tint) -> [f32; 4] {
    let (mut who, mut layer) = (Identity::from(root), &source.program.layers[source.lineage.root]);
    let mut inherited = [1.0; 4];
    for generation @ (link, child_layer, _) in source.line(ordinal) {
        let [red, green, blue, _] = product(inherited, color_at(&layer.look, who.key, 0.0));
        inherited = if link.child.inherit_color { [red, green, blue, 1.0] } else { [1.0; 4] };
        (who, layer) = (descend(who, generation).unwrap_or(who), child_layer);
    }
    product(inherited, tint.to_channels())
}

/// How a particle of a layer with this look is drawn, in a frame with this pose.
pub(crate) fn appearance(
    look: &Look,
    particle: &Particle,
    pose: &Pose,
    dye: [f32; 4],
) -> Appearance {
    let (key, age) = (particle.key, particle.age as f32 + f32::from(particle.phase) / 256.0);
    let progress = age / particle.life as f32;
    let number =
        |curve, which: usize, stream| number_at((curve, look.summed[which]), progress, key, stream);
    let size = number(&look.size, 0, stream::SIZE).unwrap_or(0.0);
    let alpha = number(&look.alpha, 2, stream::ALPHA).unwrap_or(1.0);

    let draw = |[low, high]: [f32; 2], stream| mix(low, high, chance(key, stream));
    let tick = 1.0 / TICKS_PER_SECOND as f32;
    let spinning = (age - particle.rested as f32).max(0.0);
    // The spin grows after each tick's turn, so the first tick turns by the spin alone.
    let growth =
        draw(look.spin_acceleration, stream::SPIN) * (spinning - 1.0).max(0.0) * tick / 2.0;
    let spun = (draw(look.spin, stream::SPIN) + growth) * spinning * tick;
    let turned = number(&look.turning, 4, stream::TURNING).unwrap_or(0.0);
    let [[_, across, _], [_, up, _], _] = pose.matrix;
    let (scale, roll) = (pose.scale() as f32, (-across as f32).atan2(up as f32).to_degrees());
    Appearance {
        size: size * scale,
        height: number(&look.height, 1, stream::SIZE).unwrap_or(size) * scale,
        rotation: draw(look.rotation, stream::ROTATION) + spun + turned + roll,
        color: product(product(color_at(look, key, progress), dye), [1.0, 1.0, 1.0, alpha]),
    }
}
