//! What is derived when drawing. It uses floats, so it matches the shaders closely, not exactly.

use glam::{Vec2, Vec3, Vec4};
use sparkcast_protocol::{
    ColorKey, Dissolve, Flipbook, Look, RangeKey, Span, TICKS_PER_SECOND, Tick, Tint,
};

use crate::Particle;
use crate::life::{Candidate, Identity, Source, descend};
use crate::pose::Pose;
use crate::random::{draw_whole, hash, stream};

/// In seconds.
pub(crate) const TICK: f32 = 1.0 / TICKS_PER_SECOND as f32;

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

/// A particle at a moment of its life.
#[derive(Clone, Copy)]
pub(crate) struct Age {
    pub key: u32,
    /// Since it was due.
    pub ticks: f32,
    /// As a fraction of its life.
    pub progress: f32,
    /// The ticks in which it has not lain still.
    pub moving: f32,
}

#[inline(always)]
pub(crate) fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

#[inline(always)]
pub(crate) fn chance(key: u32, stream: u32) -> f32 {
    (hash(key, stream) >> 8) as f32 / 16_777_216.0
}

/// Most ranges are one number, which needs no hash.
#[inline(always)]
fn draw([low, high]: [f32; 2], key: u32, stream: u32) -> f32 {
    if low == high { low } else { mix(low, high, chance(key, stream)) }
}

/// A curve's four numbers at a fraction of the life.
#[inline(always)]
fn curve_at<K>(keys: &[K], read: impl Fn(&K) -> (f32, [f32; 4]), progress: f32) -> Vec4 {
    let [first, between @ .., _] = keys else {
        return keys.first().map_or(Vec4::ZERO, |key| read(key).1.into());
    };
    let passed = between.partition_point(|key| read(key).0 < progress);
    let (start, from) = read(if passed == 0 { first } else { &keys[passed] });
    let (end, to) = read(&keys[passed + 1]);
    let share = ((progress - start) / (end - start).max(1e-6)).clamp(0.0, 1.0);
    Vec4::from(from) + (Vec4::from(to) - Vec4::from(from)) * share
}

#[inline(always)]
pub(crate) fn color_on(curve: &[ColorKey], progress: f32) -> Vec4 {
    curve_at(curve, |key| (key.0, key.1), progress)
}

#[inline(always)]
fn color_at(look: &Look, key: u32, progress: f32) -> Vec4 {
    let mut color = color_on(&look.color, progress);
    if !look.color_variance.is_empty() {
        let [first, last] = [0, 1].map(|end| deviation(look, key, end));
        color = (color + (first + (last - first) * progress)).saturate();
    } else if !look.other_color.is_empty() {
        color += (color_on(&look.other_color, progress) - color) * chance(key, stream::COLOR);
    }
    if let Some(last) = look.palette.len().checked_sub(1) {
        let choice = draw_whole(Span(0, last as u32), hash(key, stream::PALETTE));
        color *= Vec4::from(look.palette[choice as usize]);
    }
    color
}

/// How far a particle's own colour is from the usual one, at the start or the end of its life.
fn deviation(look: &Look, key: u32, end: u32) -> Vec4 {
    let draws = Vec4::from([0, 1, 2, 3].map(|i| chance(key, stream::VARIANCE + 4 * end + i)));
    let usual = color_on(&look.color, end as f32);
    (usual + color_on(&look.color_variance, end as f32) * (draws * 2.0 - 1.0)).saturate() - usual
}

/// What a particle's own colour is multiplied by for its ancestors' sake, with the values on a tick.
pub(crate) fn inherited_color(source: &Source, (root, ordinal): Candidate, tick: Tick) -> Vec3 {
    let (mut who, mut layer, mut inherited) = (Identity::from(root), source.layer(0), Vec3::ONE);
    for generation @ (link, child_layer, _) in source.line(ordinal) {
        inherited = match link.child.inherit_color {
            true => {
                inherited
                    * color_at(&source.values.look(&layer.look, tick), who.key, 0.0).truncate()
            }
            false => Vec3::ONE,
        };
        (who, layer) = (descend(who, generation).unwrap_or(who), child_layer);
    }
    inherited
}

impl Age {
    /// Its number on a curve of ranges, unless that has no keys.
    #[inline(always)]
    fn number(self, curve: &[RangeKey], is_summed: bool, stream: u32) -> Option<f32> {
        curve.first()?;
        let ends = curve_at(curve, |key| (key.0, key.1), self.progress);
        let low = draw([ends.x, ends.y], self.key, stream);
        let high = draw([ends.z, ends.w], self.key, stream + 1);
        Some(if is_summed { low + high } else { draw([low, high], self.key, stream + 2) })
    }

    /// Full width and height, in its effect's units.
    #[inline(always)]
    pub fn size(self, look: &Look) -> Vec2 {
        let width = self.number(&look.size, look.summed[0], stream::SIZE).unwrap_or(0.0);
        Vec2::new(width, self.number(&look.height, look.summed[1], stream::SIZE).unwrap_or(width))
    }

    /// sRGB and straight alpha.
    #[inline(always)]
    pub fn color(self, look: &Look) -> Vec4 {
        color_at(look, self.key, self.progress)
    }

    #[inline(always)]
    pub fn alpha(self, look: &Look) -> f32 {
        self.number(&look.alpha, look.summed[2], stream::ALPHA).unwrap_or(1.0)
    }

    #[inline(always)]
    pub fn brightness(self, look: &Look) -> f32 {
        self.number(&look.brightness, look.summed[3], stream::BRIGHTNESS).unwrap_or(1.0)
    }

    /// Degrees anticlockwise.
    #[inline(always)]
    pub fn rotation(self, look: &Look) -> f32 {
        // The spin grows after each tick's turn, so the first tick turns by the spin alone.
        let growth = draw(look.spin_acceleration, self.key, stream::SPIN)
            * (self.moving - 1.0).max(0.0)
            * TICK
            / 2.0;
        let spun = (draw(look.spin, self.key, stream::SPIN) + growth) * self.moving * TICK;
        let turned = self.number(&look.turning, look.summed[4], stream::TURNING).unwrap_or(0.0);
        draw(look.rotation, self.key, stream::ROTATION) + spun + turned
    }

    /// A mesh's size along its z.
    pub fn depth(self, look: &Look) -> f32 {
        self.number(&look.depth, false, stream::SIZE).unwrap_or_else(|| self.size(look).x)
    }

    /// A mesh's degrees about x and about y.
    pub fn tilt(self, look: &Look) -> [f32; 2] {
        [0, 1].map(|axis| {
            let ([a, b, c, d], stream) = (look.tilt[axis], stream::TILT + 2 * axis as u32);
            draw([a, b], self.key, stream) + draw([c, d], self.key, stream + 1) * self.moving * TICK
        })
    }

    /// The dissolve's amount.
    pub fn dissolved(self, look: &Look) -> f32 {
        let amount = |it: &Dissolve| self.number(&it.amount, false, stream::DISSOLVE);
        look.dissolve.as_ref().and_then(amount).unwrap_or(0.0)
    }

    /// How many of a flipbook's frames it has played. One that plays once has nothing to fade its last into.
    pub fn played(self, Flipbook { frames, fps, .. }: Flipbook) -> f32 {
        let once = (self.progress * f32::from(frames)).min(f32::from(frames) - 1.0);
        fps.map_or(once, |fps| self.ticks * TICK * fps) + 1e-4
    }

    /// The one that it shows.
    pub fn frame(self, flipbook: Flipbook) -> u32 {
        let frames = u32::from(flipbook.frames.max(1));
        let first = if flipbook.random_start {
            draw_whole(Span(0, frames - 1), hash(self.key, stream::FRAME))
        } else {
            0
        };
        let step = 1 + u32::from(flipbook.skip);
        first.wrapping_add((self.played(flipbook) as u32).wrapping_mul(step)) % frames
    }
}

/// How a particle of a layer with this look is drawn, in a frame with this pose.
pub(crate) fn appearance(
    look: &Look,
    particle: &Particle,
    pose: &Pose,
    (inherited, tint): (Vec3, Tint),
) -> Appearance {
    let ticks = particle.age as f32 + f32::from(particle.phase) / 256.0;
    let moving = (ticks - particle.rested as f32).max(0.0);
    let age = Age { key: particle.key, ticks, progress: ticks / particle.life as f32, moving };
    let [[_, across, _], [_, up, _], _] = pose.matrix;
    let [size, height] = (age.size(look) * pose.scale() as f32).into();
    let dye = inherited.extend(1.0) * Vec4::from(tint.to_channels());
    Appearance {
        size,
        height,
        rotation: age.rotation(look) + (-across as f32).atan2(up as f32).to_degrees(),
        color: (age.color(look) * dye * Vec3::ONE.extend(age.alpha(look))).into(),
    }
}
