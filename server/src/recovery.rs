//! Reads the clock and the scenes back at the start.

use std::time::Duration;

use rusqlite::Connection;
use sparkcast_protocol::Tick;
use sparkcast_scene::Scene;

use crate::clock::{Clock, Mark, wall};
use crate::error::Cause;
use crate::store::{scene_log, settings};

/// A lead beyond this, in microseconds, is worth a warning.
const NOTABLE_LEAD: i64 = 1_000_000;

/// A scene as it was left.
pub(crate) struct Recovered {
    pub name: String,
    pub scene: Scene,
    /// How many entries follow its checkpoint.
    pub entries: usize,
}

/// The clock, no earlier than any that served this data before, unless `reset`.
pub(crate) fn clock(db: &mut Connection, reset: bool) -> Result<Clock, Cause> {
    let mark = settings::get::<Mark>(db, settings::CLOCK)?;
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
pub(crate) fn scenes(db: &Connection, now: i64) -> Result<Vec<Recovered>, Cause> {
    let recover = |name: &str| -> Result<Recovered, Cause> {
        let (checkpoint, entries) = scene_log::read(db, name)?;
        let (name, count) = (name.to_owned(), entries.len());
        Ok(Recovered { name, scene: Scene::restore(checkpoint, entries, now)?, entries: count })
    };
    let named =
        |name: &String| recover(name).map_err(|cause| format!("scene {name:?}: {cause}").into());
    scene_log::scene_names(db)?.iter().map(named).collect()
}

fn move_back(db: &mut Connection, from: i64, to: i64) -> Result<(), Cause> {
    let transaction = db.transaction()?;
    for Recovered { name, mut scene, .. } in scenes(&transaction, from)? {
        let mut checkpoint = scene.checkpoint();
        checkpoint.shift(Tick::at_micros(to) - Tick::at_micros(from) - 1);
        scene_log::replace(&transaction, &name, Some(&serde_json::to_string(&checkpoint)?))?;
    }
    settings::put(&transaction, settings::CLOCK, &Mark { time: to, ahead: 0 })?;
    Ok(transaction.commit()?)
}
