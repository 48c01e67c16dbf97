//! Finds a view of whatever is there.

use glam::DVec3;
use sparkcast_protocol::{Tick, Timeline};
use sparkcast_sim::Sighting;

use crate::camera::DISTANCE;
use crate::{Camera, Size};

const SAMPLE: usize = 4000;
/// The share of particles on each side that may stray out of the picture.
const STRAYS: f64 = 0.004;
/// A particle with less than this share of the highest alpha has faded from view.
const FAINT: f32 = 0.03;
const MARGIN: f64 = 1.12;
/// The height of the view of nothing.
const EMPTY_HEIGHT: f64 = 10.0;

/// A box around nearly all particles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    low: DVec3,
    high: DVec3,
}

impl Bounds {
    /// Around the particles alive at a tick, from a sample on the CPU. `None` if there are none.
    pub fn of(timeline: &Timeline, tick: Tick) -> Option<Bounds> {
        let extent = |Sighting { particle, appearance, .. }: &Sighting| {
            let radius = f64::from(appearance.size.max(appearance.height)) / 2.0;
            (DVec3::from(particle.position.to_units()), radius)
        };
        let mut sample = sparkcast_sim::sample(timeline, tick, SAMPLE);
        let most_opaque = sample.iter().map(|it| it.appearance.color[3]).fold(0.0, f32::max);
        sample.retain(|it| it.appearance.color[3] >= most_opaque * FAINT);
        let balls: Vec<_> = sample.iter().map(extent).collect();
        let edge = |axis: usize, side: f64| {
            let mut reaches: Vec<_> =
                balls.iter().map(|(at, radius)| at[axis] * side + radius).collect();
            let rank = (reaches.len() as f64 * STRAYS) as usize;
            *reaches.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1 * side
        };
        let corner = |side| DVec3::from([0, 1, 2].map(|axis| edge(axis, side)));
        (!balls.is_empty()).then(|| Bounds { low: corner(-1.0), high: corner(1.0) })
    }

    /// The box around both.
    pub fn union(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

impl Camera {
    /// A view from the front that holds `bounds`, or the origin if there are none.
    pub fn framing(bounds: Option<Bounds>, size: Size) -> Camera {
        let Some(Bounds { low, high }) = bounds else {
            return Camera::perspective([0.0; 3], EMPTY_HEIGHT);
        };
        let extent = high - low;
        let face = extent.y.max(extent.x / size.aspect());
        // Stepping back by half of the depth keeps the near side in view.
        let height = face * MARGIN + extent.z / 2.0 / DISTANCE;
        Camera::perspective(low.midpoint(high).into(), height.max(1e-4))
    }
}
