//! Finds where a scene's particles are, for a camera to frame.

use sparkcast_protocol::{Tick, Timeline};

use crate::{Sighting, sample};

const SAMPLE: usize = 4000;
/// The share of particles on each side that may stray out of the picture.
const STRAYS: f64 = 0.004;
/// A particle with less than this share of the highest alpha has faded from view.
const FAINT: f32 = 0.03;

/// A box around nearly all particles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the least x, y and z.
    pub low: [f64; 3],
    /// The opposite one.
    pub high: [f64; 3],
}

impl Bounds {
    /// Around the particles alive at a tick, from a sample on the CPU. `None` if there are none.
    pub fn of(timeline: &Timeline, tick: Tick) -> Option<Bounds> {
        let extent = |Sighting { particle, appearance, .. }: &Sighting| {
            let radius = f64::from(appearance.size.max(appearance.height)) / 2.0;
            (particle.position.to_units(), radius)
        };
        let mut sample = sample(timeline, tick, SAMPLE);
        let most_opaque = sample.iter().map(|it| it.appearance.color[3]).fold(0.0, f32::max);
        sample.retain(|it| it.appearance.color[3] >= most_opaque * FAINT);
        let balls: Vec<_> = sample.iter().map(extent).collect();
        let edge = |axis: usize, side: f64| {
            let mut reaches: Vec<_> =
                balls.iter().map(|(at, radius)| at[axis] * side + radius).collect();
            let rank = (reaches.len() as f64 * STRAYS) as usize;
            *reaches.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1 * side
        };
        let corner = |side| [0, 1, 2].map(|axis| edge(axis, side));
        (!balls.is_empty()).then(|| Bounds { low: corner(-1.0), high: corner(1.0) })
    }

    /// The box around both.
    pub fn union(self, other: Bounds) -> Bounds {
        Bounds {
            low: [0, 1, 2].map(|axis| self.low[axis].min(other.low[axis])),
            high: [0, 1, 2].map(|axis| self.high[axis].max(other.high[axis])),
        }
    }
}
