//! Goes back along a particle's last tick to the picture's moment.

use glam::{IVec3, Vec2, Vec3A};

use crate::fixed::Vector;
use crate::trace::{BENT, LENGTHS, MOMENTS, WAYS, is_slow, rested};
use crate::update::State;

/// In its layer's units, and in ticks.
#[derive(Clone, Copy)]
pub(super) struct Path {
    /// From there to where it is at the present.
    pub remainder: Vec3A,
    pub velocity: Vec3A,
    /// Along its velocity, or the way that it last went if it has stopped. It may have any length.
    pub heading: Vec3A,
    /// How long it has gone straight.
    pub straight: f32,
    /// How long it has moved at all.
    pub moving: f32,
}

#[inline(always)]
pub(super) fn to_units(v: Vector, unit: f32) -> Vec3A {
    IVec3::from(v).as_vec3a() * unit
}

/// The inverse of `way_of`.
pub(super) fn along_way(way: u32) -> Vec3A {
    let place = Vec2::new(((way - 1) / 243) as f32, ((way - 1) % 243) as f32) / 121.0 - 1.0;
    let z = 1.0 - place.abs().element_sum();
    Vec3A::from((place + place.signum() * z.min(0.0), z)).normalize()
}

impl Path {
    /// `lived` is the time from when it was due to the present.
    #[inline(always)]
    pub fn straight(velocity: Vec3A, lived: f32, behind: f32) -> Path {
        let (remainder, time) = (velocity * behind, lived - behind);
        Path { remainder, velocity, heading: velocity, straight: time, moving: time }
    }

    /// The same with what a trace tells. `unit` is that of a position.
    pub fn traced(mut self, state: State, unit: f32, lived: f32, behind: f32) -> Path {
        let (low, high) = (state.trace % WAYS, state.trace / WAYS);
        let bend = high.checked_sub(BENT);
        let mut straight = lived;
        if bend.is_some() || !is_slow(state.velocity) {
            straight = (bend.map_or(low, |it| it / LENGTHS) as f32 / MOMENTS as f32).min(lived);
        }
        self.remainder = self.velocity * behind.min(straight);
        self.straight = (straight - behind).max(0.0);
        let bend_ahead = bend.filter(|_| behind > straight);
        if low != 0 && (bend_ahead.is_some() || is_slow(state.velocity)) {
            self.heading = along_way(low);
            if let Some(code) = bend_ahead.map(|it| it % LENGTHS) {
                let exponent = (code / 32).max(1) - 1;
                let came = ((code - exponent * 32) as f32 + 0.5) * (1u64 << exponent) as f32 * unit;
                self.velocity = self.heading * came / (lived.min(1.0) - straight).max(1e-3);
                self.remainder += self.velocity * (behind - straight);
                self.straight = lived - behind;
            }
        }
        // One that has come to rest stays as it was at the end of that tick.
        let has_rested = rested(state.trace) != 0 && state.velocity == [0; 3];
        self.moving = if has_rested { lived } else { self.moving } - rested(state.trace) as f32;
        self
    }
}
