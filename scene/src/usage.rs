//! What an emitter has lately been made to do that costs more than standing still.

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{
    EmitterHistory, Factor, Program, Setup, TICKS_PER_SECOND, Tick, Timeline, Values,
};

use crate::Update;

/// Usage is worked out as of the last multiple of this, so that it is the same however often a scene
/// is looked at.
const PERIOD: i64 = TICKS_PER_SECOND / 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Usage {
    /// How many more than one copy of its windows its live particles may be from.
    extra_copies: u32,
    /// Likewise over its whole history, for which viewers keep a population's pages.
    paged_copies: u32,
    /// By how much the square of their largest scale is over 1.
    extra_area: u64,
    /// Whether its position, its target and its pose have changed within their lives.
    is_moving: [bool; 3],
    /// How many values its modules read, if any of those has changed within their lives.
    moving_rows: u64,
    /// How many keys its tracks have, over its whole history.
    keys: u64,
}

/// The square of a scale, rounded up.
pub(crate) fn area_at(scale: Factor) -> u64 {
    ((scale.to_number() * scale.to_number()).ceil() as u64).max(1)
}

impl Usage {
    pub fn at_first(setup: &Setup) -> Usage {
        Usage::default().with(setup.intensity, setup.scale)
    }

    /// When every tick before `open` is settled, for the particles of a program that has run since
    /// `edited`, which live up to `reach` ticks.
    pub fn of(
        (history, values): (&EmitterHistory, Values),
        open: Tick,
        reach: i64,
        edited: Tick,
    ) -> Usage {
        let EmitterHistory { position, target, rotation, scale, intensity, tint, .. } = history;
        let reviewed = Tick(open.0 - open.0.rem_euclid(PERIOD));
        let born = edited.clamp(reviewed - reach, reviewed) - 1;
        // Nothing earlier can be relied on, since it may have been trimmed away.
        let kept = born - Timeline::HISTORY + PERIOD;
        let highest = |tick| intensity.corners_from(tick).max().unwrap_or_default();
        let keys = [
            position.keys_from(kept),
            target.keys_from(kept),
            rotation.keys_from(kept),
            scale.keys_from(kept),
            intensity.keys_from(kept),
            tint.keys_from(kept),
            history.values.iter().flat_map(|it| &it.1).map(|it| it.1.keys_from(kept)).sum(),
        ];
        let motions = [position.motion(), target.motion(), history.pose_motion()];
        let usage = Usage {
            paged_copies: highest(kept).copies() - 1,
            is_moving: motions.map(|motion| motion.is_some_and(|it| *it.end() > born)),
            moving_rows: values
                .motion()
                .filter(|it| *it.end() > born)
                .map_or(0, |_| values.rows as u64),
            keys: keys.iter().sum::<usize>() as u64,
            ..Usage::default()
        };
        usage.with(highest(born), scale.corners_from(born).max().unwrap_or_default())
    }

    /// When it may next be lower.
    pub fn next_review(self, open: Tick) -> Tick {
        let is_at_rest = self.keys + self.moving_rows == 0 && self.is_moving == [false; 3];
        let may_fall = !is_at_rest || self.paged_copies > self.extra_copies;
        if may_fall { Tick(open.0 - open.0.rem_euclid(PERIOD)) + PERIOD } else { Tick::NEVER }
    }

    pub fn after(self, update: &Update) -> Usage {
        let Update { position, target, rotation, scale, intensity, tint, .. } = update;
        let poses = [rotation.is_some(), scale.is_some(), intensity.is_some()];
        let moves = [position.is_some(), target.is_some(), poses.contains(&true)];
        let changes = [moves[0], moves[1], tint.is_some()].into_iter().chain(poses);
        let usage = Usage {
            is_moving: std::array::from_fn(|track| self.is_moving[track] || moves[track]),
            keys: self.keys + changes.map(u64::from).sum::<u64>(),
            ..self
        };
        usage.with(intensity.unwrap_or_default(), scale.unwrap_or_default())
    }

    /// After a key for each of some values of a program.
    pub fn after_tuning(self, indices: &[usize], program: &Program) -> Usage {
        let rows =
            indices.first().map(|&first| (first, program.row_values())).filter(|it| it.0 < it.1);
        let moving_rows = rows.map_or(self.moving_rows, |it| it.1 as u64);
        Usage { moving_rows, keys: self.keys + indices.len() as u64, ..self }
    }

    fn with(self, intensity: Factor, scale: Factor) -> Usage {
        let extra_copies = self.extra_copies.max(intensity.copies() - 1);
        Usage {
            extra_copies,
            paged_copies: self.paged_copies.max(extra_copies),
            extra_area: self.extra_area.max(area_at(scale) - 1),
            ..self
        }
    }

    /// The same with no motion, which is all that its particles' cost depends on.
    pub fn at_rest(self) -> Usage {
        Usage { is_moving: [false; 3], moving_rows: 0, keys: 0, ..self }
    }

    pub fn copies(self) -> u64 {
        u64::from(self.extra_copies) + 1
    }

    pub fn paged_copies(self) -> u64 {
        u64::from(self.paged_copies).max(self.copies() - 1) + 1
    }

    pub fn area(self) -> u64 {
        self.extra_area + 1
    }

    /// A viewer holds each key, and a sample of each moving track for every tick of a life. A pose
    /// takes the room of two places, and a value that of one at most.
    pub fn track_ticks(self, reach: i64) -> u64 {
        let [position, target, pose] = self.is_moving.map(u64::from);
        (position + target + 2 * pose + self.moving_rows) * (reach as u64 + 1) + self.keys
    }
}
