//! Places that a game sets, and where each has lately been.

use std::collections::{HashMap, VecDeque};

use glam::{DQuat, DVec3};
use sparkcast_protocol::{Position, Row, Setup, TICKS_PER_SECOND, Tick, Timeline};

/// An emitter may be heard of this long after its first births.
const GRACE: i64 = 2 * TICKS_PER_SECOND;

/// Where the emitters that name an anchor are drawn, in the axes of the API. Their own positions count
/// from here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    pub(crate) position: DVec3,
    pub(crate) rotation: DQuat,
    pub(crate) scale: f64,
}

impl Anchor {
    /// Upright and unscaled.
    pub fn at(position: [f64; 3]) -> Anchor {
        let within = |axis: f64| {
            if axis.is_nan() { 0.0 } else { axis.clamp(-Position::LIMIT, Position::LIMIT) }
        };
        Anchor { position: position.map(within).into(), rotation: DQuat::IDENTITY, scale: 1.0 }
    }

    /// Turned about z, as an emitter's `rotation` in degrees is.
    pub fn turned(self, degrees: f64) -> Anchor {
        self.rotated(DQuat::from_rotation_z(degrees.to_radians()).to_array())
    }

    /// Turned by a quaternion, `[x, y, z, w]`.
    pub fn rotated(self, quaternion: [f64; 4]) -> Anchor {
        let unit = glam::DVec4::from(quaternion).try_normalize();
        Anchor { rotation: unit.map_or(DQuat::IDENTITY, DQuat::from_vec4), ..self }
    }

    /// With all lengths multiplied.
    pub fn scaled(self, scale: f64) -> Anchor {
        Anchor { scale: scale.max(*Setup::SCALES.start()).min(*Setup::SCALES.end()), ..self }
    }

    /// From the axes of a scene with `y_down` to those with y up, and back.
    #[doc(hidden)]
    pub fn flipped(self) -> Anchor {
        let [x, y, z, w] = self.rotation.to_array();
        let (position, rotation) =
            (self.position * DVec3::new(1.0, -1.0, 1.0), DQuat::from_xyzw(-x, y, -z, w));
        Anchor { position, rotation, ..self }
    }

    fn toward(self, other: Anchor, share: f64) -> Anchor {
        Anchor {
            position: self.position.lerp(other.position, share),
            rotation: self.rotation.slerp(other.rotation, share),
            scale: self.scale + (other.scale - self.scale) * share,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Placement {
    anchor: Anchor,
    /// How often it has jumped so far.
    jumps: i32,
}

/// One placement a tick. Before the first and after the last it rests.
pub struct Path {
    placed: Placement,
    pub first: Tick,
    past: VecDeque<Placement>,
    /// How many ticks of it particles can need.
    kept: i64,
}

impl Path {
    /// Three rows for each tick, which `draw/anchor.wgsl` reads.
    pub fn rows(&self, y_down: bool) -> impl ExactSizeIterator<Item = [Row; 3]> {
        self.past.iter().map(move |&Placement { anchor, jumps }| {
            let Anchor { position, rotation, scale } =
                if y_down { anchor.flipped() } else { anchor };
            let [[x, y, z, _], [fx, fy, fz, _]] = Position::from_units(position.into()).rows();
            let bits = |number: f64| (number as f32).to_bits() as i32;
            [[x, y, z, jumps], [fx, fy, fz, bits(scale)], rotation.to_array().map(bits)]
        })
    }

    fn placement(&self, tick: Tick) -> Placement {
        let index = (tick - self.first).min(self.past.len() as i64 - 1).max(0);
        self.past.get(index as usize).copied().unwrap_or(self.placed)
    }

    /// All that it has been, and is about to be, in the simulation's axes.
    pub(crate) fn placements(&self, y_down: bool) -> impl Iterator<Item = Anchor> {
        let all = self.past.iter().chain([&self.placed]);
        all.map(move |it| if y_down { it.anchor.flipped() } else { it.anchor })
    }

    /// How often it has jumped by a tick.
    pub(crate) fn jumps(&self, tick: Tick) -> i32 {
        self.placement(tick).jumps
    }

    /// Where it was `phase` 256ths of a tick before `tick`, in the simulation's axes.
    pub(crate) fn at(&self, tick: Tick, phase: u8, y_down: bool) -> Anchor {
        let (now, before) = (self.placement(tick), self.placement(tick - 1));
        let mut anchor = now.anchor;
        if now != before && now.jumps == before.jumps {
            anchor = Anchor {
                scale: anchor.scale,
                ..anchor.toward(before.anchor, f64::from(phase) / 256.0)
            };
        }
        if y_down { anchor.flipped() } else { anchor }
    }

    /// Has it come to its placement by `present`, from wherever it was at `last`.
    fn record(&mut self, last: Tick, present: Tick) {
        if self.past.back() == Some(&self.placed) {
            return;
        }
        let left = last.clamp(present - self.kept, present - 1);
        self.past.truncate((left - self.first + 1).max(0) as usize);
        let from = self.past.back().copied().unwrap_or(self.placed);
        if self.past.is_empty() || left - self.first > self.past.len() as i64 + self.kept {
            (self.first, self.past) = (left, [from].into());
        }
        self.past.resize((left - self.first + 1) as usize, from);
        let (to, ticks) = (self.placed, present - left);
        self.past.extend((1..ticks).map(|tick| match from.jumps == to.jumps {
            true => Placement {
                anchor: from.anchor.toward(to.anchor, tick as f64 / ticks as f64),
                ..to
            },
            false => from,
        }));
        self.past.push_back(to);
    }
}

#[derive(Default)]
pub struct Anchors(HashMap<String, Path>);

impl Anchors {
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.0.get(name)
    }

    /// Says whether that changed anything.
    pub fn place(&mut self, name: &str, anchor: Anchor, is_jump: bool) -> bool {
        let Some(Path { placed, .. }) = self.0.get_mut(name) else {
            let placed = Placement { anchor, jumps: 0 };
            self.0.insert(
                name.to_owned(),
                Path { placed, first: Tick::DAWN, past: VecDeque::new(), kept: GRACE },
            );
            return true;
        };
        let new = Placement { anchor, jumps: placed.jumps.wrapping_add(is_jump.into()) };
        std::mem::replace(placed, new) != new
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Has each come to its placement by `present`.
    pub fn advance(&mut self, timeline: &Timeline, last: Tick, present: Tick) {
        if present.0 / TICKS_PER_SECOND != last.0 / TICKS_PER_SECOND {
            self.trim(timeline, present);
        }
        self.0.values_mut().for_each(|path| path.record(last, present));
    }

    /// Drops the placements that no live particle was born at.
    fn trim(&mut self, timeline: &Timeline, present: Tick) {
        self.0.values_mut().for_each(|path| path.kept = GRACE);
        for history in timeline.emitters() {
            if let Some(path) = history.anchor.as_ref().and_then(|name| self.0.get_mut(name)) {
                path.kept = path.kept.max(timeline.reach(history) + GRACE);
            }
        }
        for path in self.0.values_mut() {
            let old =
                (present - path.kept - path.first).clamp(0, (path.past.len() as i64 - 1).max(0));
            path.past.drain(..old as usize);
            path.first = path.first + old;
        }
    }
}
