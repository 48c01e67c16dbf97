//! Picks a layer's fixed-point scales from how far and how fast its particles can go.

use sparkcast_protocol::{Layer, Row};

use crate::numbers::{Point, Range, TICK_RATE};

/// The farthest that a particle may get from its emitter, which leaves one fractional bit.
pub(crate) const MAX_DISTANCE: f64 = 500_000_000.0;

/// An attracted particle usually stays near, and could also chase a far emitter all its life. Room
/// for that would make a long life's orbits coarse, so it gets room for this many seconds of free
/// fall and stops at the edge.
const CHASE_SECONDS: f64 = 25.0;

/// Upper bounds for one layer, in units and seconds. Modules widen them in order.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bounds {
    /// From the place of birth, after the init modules so far.
    pub distance: f64,
    /// After the init modules so far.
    pub speed: f64,
    /// What it can get of its emitter's speed, after all the init modules.
    pub carried: f64,
    /// The sum of the accelerations, other than attractions.
    pub acceleration: f64,
    /// The sum of the attractions.
    pub attraction: f64,
    /// The sum of the changes of velocity that are spread over the life.
    pub speed_change: f64,
    /// The least that the drags add up to, a second.
    pub drag: f64,
    /// The farthest that a solid can put it.
    pub pushed: f64,
    /// Whether a solid can turn it.
    pub bounces: bool,
    /// The sum of the orbits' speeds, in radians a second.
    pub orbit: f64,
    /// The highest speed that the level can give it.
    pub level_speed: f64,
    /// The largest length that a module holds or passes through.
    pub largest_length: f64,
    /// The largest speed that a module holds or passes through.
    pub largest_speed: f64,
}

impl Bounds {
    /// Makes room for the distance and speed as they are now, since a later module may shrink them.
    pub fn mark(&mut self) {
        self.largest_length = self.largest_length.max(self.distance);
        self.largest_speed = self.largest_speed.max(self.speed);
    }

    /// Makes room for a length that a module holds.
    pub fn hold(&mut self, length: f64) {
        self.largest_length = self.largest_length.max(length);
    }

    /// The farthest and the fastest over a life of this many ticks.
    pub fn over_life(&self, ticks: u32) -> Extent {
        // One more tick: a birth moves by its phase, and velocity is updated before position.
        let seconds = f64::from(ticks + 1) / TICK_RATE;
        // Drag lets a velocity act for only so long. Applied in steps, it may be a tick longer.
        let memory = seconds.min(1.0 / self.drag + 1.0 / TICK_RATE);
        let gained = (self.acceleration + self.attraction) * memory;
        let fallen = seconds * memory.min(seconds / 2.0);
        let launched = self.speed + self.carried;
        let travelled = launched * memory
            + (self.speed_change + self.level_speed) * seconds
            + self.acceleration * fallen
            + self.attraction * fallen.min(CHASE_SECONDS * CHASE_SECONDS / 2.0);
        let reached = self.distance + self.pushed + travelled;
        // A bounce turns up to twice an orbit's speed into the particle's own.
        let flung = if self.bounces { 2.0 * self.orbit * reached } else { 0.0 };
        let distance = reached + flung * memory;
        let speed = launched + flung + self.speed_change + gained + self.orbit * distance;
        // A moving solid may meet it head on.
        let speed = speed + 2.0 * self.level_speed;
        Extent { distance: self.largest_length.max(distance), speed: self.largest_speed.max(speed) }
    }
}

/// How far from its origin and how fast a particle can be.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    pub distance: f64,
    pub speed: f64,
}

/// The fractional bits of a layer's positions and velocities.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scales {
    pub position_bits: u32,
    pub velocity_bits: u32,
}

impl Scales {
    /// The finest there are.
    pub const FINEST: Scales = Scales { position_bits: 30, velocity_bits: 60 };

    /// The finest scales, no finer than `self`, that keep everything below 2^30. The bit that is
    /// left lets two such numbers be added.
    pub fn fitting(self, extent: Extent) -> Scales {
        // The margin covers rounding, and directions that are a little longer than one.
        let bits = |largest: f64| (30 - libm::frexp((largest * 1.01).max(1e-30)).1).max(1) as u32;
        let velocity_bits = bits(extent.speed / TICK_RATE).min(self.velocity_bits);
        let position_bits = bits(extent.distance).min(self.position_bits).min(velocity_bits);
        Scales { position_bits, velocity_bits: velocity_bits.min(position_bits + 30) }
    }

    /// A distance as [`Layer::radius`] has it, with the same margin.
    pub fn share_of_reach(self, units: f64) -> u32 {
        libm::ldexp(units * 1.01, self.position_bits as i32 - 20).ceil() as u32
    }

    pub fn of(layer: &Layer) -> Scales {
        Scales { position_bits: layer.position_bits, velocity_bits: layer.velocity_bits }
    }

    /// The finest that hold what either holds.
    pub fn shared_with(self, other: Scales) -> Scales {
        Scales {
            position_bits: self.position_bits.min(other.position_bits),
            velocity_bits: self.velocity_bits.min(other.velocity_bits),
        }
    }

    pub fn length(self, units: Range) -> Range {
        units.times(libm::ldexp(1.0, self.position_bits as i32))
    }

    /// A row that holds a point, and then another number.
    pub fn point(self, point: Point, last: i32) -> Row {
        let [x, y, z] = point.map(|axis| self.length(Range::exactly(axis)).rounded()[0]);
        [x, y, z, last]
    }

    pub fn speed(self, per_second: Range) -> Range {
        per_second.times(libm::ldexp(1.0, self.velocity_bits as i32) / TICK_RATE)
    }

    pub fn acceleration(self, per_second_squared: Range) -> Range {
        self.speed(per_second_squared).times(1.0 / TICK_RATE)
    }
}

/// A factor with 30 fractional bits.
pub(crate) fn factor(range: Range) -> Range {
    range.times(f64::from(1 << 30))
}

/// An angle with 24 bits to a turn.
pub(crate) fn angle(degrees: Range) -> Range {
    Range::between(degrees.low / 360.0, degrees.high / 360.0).times(f64::from(1 << 24))
}

/// The two rows that most modules have: the low and the high ends of `[x, y, z, amount]`.
pub(crate) fn rows([x, y, z]: [Range; 3], amount: Range) -> Vec<Row> {
    let ends = [x, y, z, amount].map(Range::rounded);
    vec![ends.map(|[low, _]| low), ends.map(|[_, high]| high)]
}
