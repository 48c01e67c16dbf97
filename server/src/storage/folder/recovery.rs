//! Reads the clock and the scenes back at the start.

use std::time::Duration;

use rusqlite::Connection;
use sparkcast_protocol::Tick;
use sparkcast_scene::Scene;

use super::{scene_log, settings};
use crate::base::{Cause, Clock, Mark, wall};

/// A lead beyond this, in microseconds, is worth a warning.
const NOTABLE_LEAD: i64 = 1_000_000;

const DAY: i64 = 86_400_000_000;
/// A start that is longer than this after the last is more likely a wrong date.
const LONGEST_REST: i64 = 366 * DAY;

#[derive(Default)]
pub(crate) struct Recovery {
    pub whole: Vec<Recovered>,
    /// The names of the others, each with why it cannot be read.
    pub damaged: Vec<(String, Cause)>,
}

/// A scene as it was left.
pub(crate) struct Recovered {
    pub name: String,
    pub scene: Scene,
    /// How many entries follow its checkpoint.
    pub entries: usize,
}

/// The clock, no earlier than any that served this data before, unless `reset`.
pub(crate) fn clock(db: &mut Connection, reset: bool, is_trusted: bool) -> Result<Clock, Cause> {
    let unreadable = |cause: &Cause| tracing::error!(cause, "the time of the last run is damaged");
    let mark = settings::get::<Mark>(db, settings::CLOCK).inspect_err(unreadable).unwrap_or(None);
    let rest = mark.map_or(0, |mark| wall() - mark.time);
    if rest > LONGEST_REST && !is_trusted && !scene_log::scene_names(db)?.is_empty() {
        return Err(format!(
            "by this machine's clock it was last served {} days ago, and emitters whose time has run out \
             would end for good; correct the date, or if it is right start once with --trust-clock",
            rest / DAY
        ).into());
    }
    std::thread::sleep(Duration::from_micros(mark.map_or(0, |mark| mark.wait(wall())) as u64));
    let wall = wall();
    let resumed = mark.map_or(wall, |mark| mark.resume(wall));
    let seconds = (resumed - wall) / 1_000_000;
    // A run that dies before its first mark has still served these ticks. A full disk is no
    // reason not to start.
    _ = settings::put(db, settings::CLOCK, &Mark { time: resumed, ahead: resumed - wall });
    if resumed - wall < NOTABLE_LEAD {
        Ok(Clock::start_at(resumed))
    } else if reset {
        move_back(db, resumed, wall)?;
        tracing::info!(seconds, "the scenes were moved back to the wall clock");
        Ok(Clock::start_at(wall))
    } else {
        tracing::warn!(
            seconds,
            "this data was last served at a later time, so ticks run ahead of the wall clock; \
             if the wall clock is right, start once with --reset-clock"
        );
        Ok(Clock::start_at(resumed))
    }
}

/// Every scene, with its timers brought up to `now`.
pub(crate) fn scenes(db: &Connection, now: i64) -> Result<Recovery, Cause> {
    let recover = |name: &str| -> Result<Recovered, Cause> {
        let (checkpoint, entries) = scene_log::read(db, name)?;
        let (name, count) = (name.to_owned(), entries.len());
        Ok(Recovered { name, scene: Scene::restore(checkpoint, entries, now)?, entries: count })
    };
    let mut recovery = Recovery::default();
    for name in scene_log::scene_names(db)? {
        match recover(&name) {
            Ok(scene) => recovery.whole.push(scene),
            Err(cause) => recovery.damaged.push((name, cause)),
        }
    }
    Ok(recovery)
}

fn move_back(db: &mut Connection, from: i64, to: i64) -> Result<(), Cause> {
    let transaction = db.transaction()?;
    for Recovered { name, mut scene, .. } in scenes(&transaction, from)?.whole {
        let mut checkpoint = scene.checkpoint();
        checkpoint.shift(Tick::at_micros(to) - Tick::at_micros(from) - 1);
        scene_log::replace(&transaction, &name, Some(&serde_json::to_string(&checkpoint)?))?;
    }
    settings::put(&transaction, settings::CLOCK, &Mark { time: to, ahead: 0 })?;
    Ok(transaction.commit()?)
}
