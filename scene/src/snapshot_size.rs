//! Upper bounds on what each thing adds to a snapshot's JSON.
//!
//! The timeline cannot be measured instead: how much of it is left depends on when it was last looked
//! at, and a refusal must follow from the log alone.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{Audience, Form, Handover, ProgramHash, TICKS_PER_SECOND, Tick, Timeline};

use crate::scheduler::ANNOUNCED_AHEAD;
use crate::{Action, Update};

/// The message around the timeline, with the stage and the last wind.
pub(crate) const HEAD: u64 = 1024 + WIND;
/// These three have the longest names and numbers, and empty lists.
const HISTORY: u64 = 800;
const EDITION: u64 = 144;
const VALUE_TRACK: u64 = 88;
pub(crate) const KEY: u64 = 88;
pub(crate) const WIND: u64 = 136;
/// With a glide of each track that it has taken over.
const PROP: u64 = 560 + 2 * KEY;
/// With one digit each for its gap and its length.
const WINDOW: u64 = 19;
/// One that goes on after a pause or an edit, or was cut short, has larger numbers.
const BROKEN_WINDOW: u64 = 64;
const BURST: u64 = 136;
const HANDOVER: u64 = 56 + 192 * Handover::MAX_STINTS as u64;
/// A program's hash, or its effect's name.
const NAME: u64 = 68;

/// The longest lead, in ticks. A scene decides that far ahead of the present, from which it trims.
const LEAD: i64 = 2 * TICKS_PER_SECOND;

/// An emitter for as long as it runs. `reach` is the longest of any program that it has had.
pub(crate) fn of_emitter(compiled: &Compiled, audience: &Audience, reach: i64) -> u64 {
    let audience = if audience.is_open() { 0 } else { NAME + of_json(audience) };
    // Each track may keep one long glide after its time, and a tint two.
    HISTORY + audience + 7 * KEY + of_values(compiled) + of_edition(compiled, reach)
}

/// What stays in the history for a while when one edition follows another.
pub(crate) fn of_replacing(old: &Compiled, new: &Compiled, reach: i64) -> u64 {
    // Coming back to a program sets all of its values.
    let values = if old.hash == new.hash { 0 } else { of_values(old) + of_values(new) };
    values + of_edition(old, reach)
}

fn of_values(compiled: &Compiled) -> u64 {
    NAME + compiled.template.values.len() as u64 * (VALUE_TRACK + KEY)
}

fn of_edition(compiled: &Compiled, reach: i64) -> u64 {
    let ticks = reach + 1 + Timeline::HISTORY + LEAD + ANNOUNCED_AHEAD;
    let windows = compiled.schedule.windows_within(ticks as u64);
    let steps: u64 = compiled.tuning.steps.iter().map(|step| of_json(step) + 1).sum();
    // Gaps and lengths each add up to those ticks at most, and a further digit takes ten.
    let digits = (ticks as u64 / 5).min(windows * 18);
    EDITION + steps + windows * WINDOW + digits + of_resuming(compiled)
}

/// What an action adds until it is trimmed away, if it changes so many values.
pub(crate) fn of_action(action: &Action, tuned: usize, compiled: &Compiled) -> u64 {
    match action {
        Action::Update(update) => {
            let Update { position, target, rotation, scale, intensity, tint, .. } = &**update;
            let moves = [position.is_some(), target.is_some(), rotation.is_some()];
            let others = [scale.is_some(), intensity.is_some(), tint.is_some(), tint.is_some()];
            (moves.into_iter().chain(others).map(u64::from).sum::<u64>() + tuned as u64) * KEY
        }
        Action::Burst { .. } => BURST,
        Action::Resume => of_resuming(compiled),
        Action::Pause => 0,
    }
}

fn of_resuming(compiled: &Compiled) -> u64 {
    let populations = compiled.program.layers.iter().filter_map(|layer| layer.population());
    2 * BROKEN_WINDOW + populations.count() as u64 * HANDOVER
}

pub(crate) fn of_program(compiled: &Compiled) -> u64 {
    NAME + of_json(&compiled.template.with_steps(&[]))
}

pub(crate) fn of_prop(form: &Form) -> u64 {
    PROP + of_json(form)
}

fn of_json(part: &impl Serialize) -> u64 {
    serde_json::to_vec(part).expect("a program has no map with non-string keys").len() as u64
}

/// When the last particle that depends on a change has gone, whatever the lead. It is rounded up, so
/// that an emitter that keeps moving has few of these.
pub(crate) fn last_needed(change: Tick, reach: i64) -> Tick {
    let (end, step) = (change + reach + LEAD + 2, (reach / 8).max(2 * TICKS_PER_SECOND));
    end + (-end.0).rem_euclid(step)
}

/// The programs in a snapshot, each of which is there once however many run it.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedPrograms {
    /// Each one's bytes, and its users: the emitters that run it, and its entries in `replaced`.
    held: HashMap<ProgramHash, (u64, u64)>,
    replaced: BTreeSet<Replaced>,
    bytes: u64,
}

/// A program that an edit has replaced, and that stays in the history until a tick.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Replaced {
    pub until: Tick,
    program: ProgramHash,
    bytes: u64,
}

impl SharedPrograms {
    pub fn restore<'a>(
        running: impl Iterator<Item = &'a Compiled>,
        replaced: Vec<Replaced>,
    ) -> Self {
        let mut programs = SharedPrograms::default();
        running.for_each(|it| programs.add(&it.hash, programs.size_of(it)));
        replaced.into_iter().for_each(|it| programs.keep(it));
        programs
    }

    pub fn replaced(&self) -> Vec<Replaced> {
        self.replaced.iter().cloned().collect()
    }

    /// A copy with the same total, which knows only some of them.
    pub fn only(&self, wanted: &[ProgramHash]) -> SharedPrograms {
        let held = wanted.iter().filter_map(|hash| Some((hash.clone(), *self.held.get(hash)?)));
        SharedPrograms { held: held.collect(), replaced: BTreeSet::new(), bytes: self.bytes }
    }

    /// Of them all.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn holds(&self, hash: &ProgramHash) -> bool {
        self.held.contains_key(hash)
    }

    pub fn size_of(&self, compiled: &Compiled) -> u64 {
        self.held.get(&compiled.hash).map_or_else(|| of_program(compiled), |it| it.0)
    }

    pub fn add(&mut self, hash: &ProgramHash, bytes: u64) {
        let (_, users) = self.held.entry(hash.clone()).or_insert((bytes, 0));
        self.bytes += if *users == 0 { bytes } else { 0 };
        *users += 1;
    }

    pub fn remove(&mut self, hash: &ProgramHash) {
        let Some((bytes, users)) = self.held.get_mut(hash) else { return };
        *users -= 1;
        if *users == 0 {
            self.bytes -= *bytes;
            self.held.remove(hash);
        }
    }

    /// Notes that one of its emitters runs another from this tick on.
    pub fn replace(&mut self, old: &Compiled, tick: Tick, reach: i64) {
        let until = last_needed(tick, reach) + Timeline::HISTORY;
        self.keep(Replaced { until, program: old.hash.clone(), bytes: self.size_of(old) });
        self.remove(&old.hash);
    }

    pub fn expire(&mut self, open: Tick) {
        while self.replaced.first().is_some_and(|it| it.until <= open) {
            self.replaced.pop_first().inspect(|it| self.remove(&it.program));
        }
    }

    fn keep(&mut self, replaced: Replaced) {
        if self.replaced.insert(replaced.clone()) {
            self.add(&replaced.program, replaced.bytes);
        }
    }
}
