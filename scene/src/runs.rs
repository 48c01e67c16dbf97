//! The shows that a scene is running, as the cues that are still to come.
//!
//! Logs and checkpoints hold these types as JSON, so a field that is added needs a default.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{Audience, TICKS_PER_SECOND, Tick};

use crate::repeat::time_of;
use crate::{Command, Repeat, RunView};

/// The label whose value is the id of the run that made an emitter.
pub const RUN_LABEL: &str = "run";
/// Longer than a show's last particles and their children live.
const LASTING: i64 = 3600 * TICKS_PER_SECOND;

/// A command, and when a show gives it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cue<Effect = Arc<Compiled>> {
    /// Ticks from the run's start.
    pub at: u32,
    /// What it asks.
    pub command: Command<Effect>,
}

impl<Effect> Cue<Effect> {
    pub(crate) fn map_effects<Other, Error, Cues: FromIterator<Cue<Other>>>(
        cues: impl IntoIterator<Item = Cue<Effect>>,
        convert: &mut impl FnMut(Effect) -> Result<Other, Error>,
    ) -> Result<Cues, Error> {
        let cue = |Cue { at, command }| Ok(Cue { at, command: command.map_effect(convert)? });
        cues.into_iter().map(cue).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run<Effect = Arc<Compiled>> {
    pub id: String,
    pub show: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub params: Map<String, Value>,
    pub start: Tick,
    #[serde(default, skip_serializing_if = "Audience::is_open")]
    pub audience: Audience,
    /// Those to come, and then those that it keeps for the next time.
    pub cues: VecDeque<Cue<Effect>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
    /// How many of `cues` have been given, and are kept for the next time.
    #[serde(default)]
    pub given: usize,
}

impl<Effect> Run<Effect> {
    pub fn map_effect<Other, Error>(
        self,
        convert: &mut impl FnMut(Effect) -> Result<Other, Error>,
    ) -> Result<Run<Other>, Error> {
        let Run { id, show, params, start, audience, cues, repeat, given } = self;
        Ok(Run {
            id,
            show,
            params,
            start,
            audience,
            cues: Cue::map_effects(cues, convert)?,
            repeat,
            given,
        })
    }

    /// As of a tick.
    pub fn view(&self, now: Tick) -> RunView {
        let end = self.start + self.length();
        let next = if now < self.start { Some(self.start) } else { self.next_start(now.max(end)) };
        RunView {
            id: self.id.clone(),
            show: self.show.clone(),
            params: self.params.clone(),
            start_tick: self.start,
            start_at: time_of(self.start),
            end_tick: end,
            end_at: time_of(end),
            cues_left: self.cues_left(),
            audience: self.audience.listed(),
            repeat: self.repeat.as_ref().map(|it| it.line.clone()),
            zone: self.repeat.as_ref().map(|it| it.zone.clone()),
            next: next.filter(|_| self.repeat.is_some()).map(time_of),
        }
    }

    pub fn cues_left(&self) -> usize {
        self.cues.len() - self.given
    }

    /// Takes the next cue. One that repeats keeps a copy.
    pub fn take_cue(&mut self) -> Option<Cue<Effect>>
    where
        Effect: Clone,
    {
        let cue = self.cues.pop_front()?;
        if self.repeat.is_some() {
            self.cues.push_back(cue.clone());
            self.given += 1;
        }
        Some(cue)
    }

    /// The same show at its next time, if it has one.
    pub fn again(mut self, now: Tick) -> Option<Run<Effect>> {
        self.start = self.next_start(now)?;
        self.cues.rotate_right(std::mem::take(&mut self.given));
        Some(self)
    }

    /// The tick from which to look for its next start. When a server has `resumed` after a long
    /// stop, a frequent show skips the repeats whose particles would be gone by then.
    pub fn resumption(&self, now: Tick, resumed: Tick) -> Tick {
        let recent = resumed - self.length() - LASTING;
        // No earlier time can then have been playing, and have had this one passed over.
        let is_sure = |start: Tick| self.next_start(start - self.length()) == Some(start);
        let comes_lately =
            || self.next_start(recent).is_some_and(|it| it <= resumed && is_sure(it));
        if now < recent && comes_lately() { recent } else { now }
    }

    fn length(&self) -> i64 {
        self.cues.iter().map(|it| it.at).max().unwrap_or(0).into()
    }

    /// A time that comes while it is still playing is passed over.
    fn next_start(&self, end: Tick) -> Option<Tick> {
        self.repeat.as_ref()?.next(end.max(self.start + 1))
    }

    fn appointment(&self) -> (Tick, String) {
        (self.start + self.cues.front().map_or(0, |it| it.at.into()), self.id.clone())
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Runs {
    by_id: BTreeMap<String, Run>,
    /// Each one's next cue.
    agenda: BTreeSet<(Tick, String)>,
    cues: usize,
}

impl Runs {
    /// In order of id.
    pub fn all(&self) -> impl Iterator<Item = &Run> {
        self.by_id.values()
    }

    pub fn get(&self, id: &str) -> Option<&Run> {
        self.by_id.get(id)
    }

    /// How many they hold.
    pub fn cues(&self) -> usize {
        self.cues
    }

    pub fn next_due(&self) -> Tick {
        self.agenda.first().map_or(Tick::NEVER, |&(tick, _)| tick)
    }

    pub fn add(&mut self, run: Run) {
        self.cues += run.cues.len();
        self.agenda.insert(run.appointment());
        self.by_id.insert(run.id.clone(), run);
    }

    pub fn take(&mut self, id: &str) -> Option<Run> {
        let run = self.by_id.remove(id)?;
        self.cues -= run.cues.len();
        self.agenda.remove(&run.appointment());
        Some(run)
    }

    /// Takes a run whose next cue has come by a tick.
    pub fn take_due(&mut self, tick: Tick) -> Option<Run> {
        let (_, id) = self.agenda.first().filter(|&&(due, _)| due <= tick)?.clone();
        self.take(&id)
    }
}
