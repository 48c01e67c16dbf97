//! A scene: its settings and emitters, moved on by the log's entries and by time.

mod checkpoint;
mod edits;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{EmitterSerial, Event, TICKS_PER_SECOND, Tick, Timeline};

pub use self::checkpoint::Checkpoint;
pub use self::edits::Subscriber;
use crate::budget::{Cost, Ledger, Usage, within};
use crate::emitter::Emitter;
use crate::receipts::Receipts;
use crate::stream::Stream;
use crate::{
    Action, Command, EmitterId, EmitterSpec, EmitterView, Entry, Notice, Outcome, Refusal, Retry,
    SceneLimits, Selector, Settings,
};

/// How long a scene that was made by its first emitter outlasts its last.
const IDLE_TICKS: i64 = 10 * 60 * TICKS_PER_SECOND;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Existence {
    #[default]
    Absent,
    /// Made by its first emitter. It goes once it has had none for a while.
    Implied,
    /// Made or adjusted by name. It stays until it is deleted.
    Declared,
}

/// The authority over one scene.
#[derive(Debug, Default)]
pub struct Scene {
    existence: Existence,
    settings: Settings,
    /// The present, as last told.
    now: Tick,
    /// The first tick on which an entry can still land.
    open: Tick,
    /// When the last emitter was removed.
    emptied: Tick,
    /// Each with the `open` at which it next needs attention.
    emitters: BTreeMap<EmitterSerial, (Emitter, Tick)>,
    /// The same, by that tick, so that sleeping emitters cost nothing.
    agenda: BTreeSet<(Tick, EmitterSerial)>,
    /// The emitters that the API shows.
    listed: BTreeMap<EmitterId, EmitterSerial>,
    serials_used: u64,
    ledger: Ledger,
    receipts: Receipts,
    stream: Stream,
}

impl Scene {
    pub(crate) fn declared(settings: Settings) -> Scene {
        Scene { existence: Existence::Declared, settings, ..Scene::default() }
    }

    /// Lets time pass, up to a Unix time in microseconds. No later entry may have an earlier stamp.
    pub fn advance(&mut self, micros: i64) {
        self.now = self.now.max(Tick::at_micros(micros));
        self.open = self.open.max(Tick::at_micros(micros + self.settings.lead));
        while let Some(&(due, serial)) = self.agenda.first()
            && due <= self.open
        {
            self.attend(serial);
        }
        self.receipts.expire(self.open);
        if self.idle_end() <= self.open {
            self.existence = Existence::Absent;
        }
    }

    /// Applies the log's next entry. A refusal changes nothing.
    pub fn apply(&mut self, entry: Entry) -> Result<Outcome, Refusal> {
        self.advance(entry.stamp);
        self.perform(entry.command)
    }

    fn perform(&mut self, command: Command) -> Result<Outcome, Refusal> {
        let existed = self.exists();
        let (is_new, emitters) = match command {
            Command::Limit(limits) => {
                self.ledger.limits = limits;
                (false, Vec::new())
            }
            Command::Once(retry, command) => {
                if let Some(outcome) = self.receipts.find(&retry) {
                    return outcome;
                }
                let outcome = self.perform(*command)?;
                self.receipts.keep(retry, outcome.clone(), self.ledger.limits.idempotency_keys);
                return Ok(outcome);
            }
            Command::Open(settings) => self.configure(settings).map(|()| (!existed, Vec::new()))?,
            Command::Create(id, spec) => self.create(id, *spec)?,
            _ if !existed => return Err(Refusal::NoScene),
            Command::Adjust(patch) => {
                self.configure(patch.onto(self.settings)).map(|()| (false, Vec::new()))?
            }
            Command::Close => (false, self.close()),
            Command::Change(id, action) => (false, vec![self.change(&id, action)?]),
            Command::Edit { effect, overrides, compiled, emitters } => {
                (false, self.edit(&effect, &overrides, &compiled, &emitters)?)
            }
            Command::Remove { selector, clear } => (false, self.remove_all(&selector, clear)?),
        };
        Ok(Outcome { tick: self.open, is_new, emitters })
    }

    /// Whether the API shows the scene. Viewers can follow one that does not exist.
    pub fn exists(&self) -> bool {
        self.existence != Existence::Absent
    }

    /// Its settings.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// The answer that a retry would get, if its key has been seen.
    pub fn receipt(&self, retry: &Retry) -> Option<Result<Outcome, Refusal>> {
        self.receipts.find(retry)
    }

    /// The answer to making an emitter again just as it was made, if this would be that.
    pub fn repetition(&self, id: &EmitterId, digest: &str) -> Option<Outcome> {
        let serial = self.made_by(id, Some(digest))?;
        Some(Outcome { tick: self.now(), is_new: false, emitters: vec![self.view(serial)] })
    }

    fn made_by(&self, id: &EmitterId, digest: Option<&str>) -> Option<EmitterSerial> {
        let is_same =
            |serial: &_| digest.is_some() && digest == self.emitters[serial].0.digest.as_deref();
        self.listed.get(id).copied().filter(is_same)
    }

    /// Its limits.
    pub fn limits(&self) -> SceneLimits {
        self.ledger.limits
    }

    /// Says whether anyone takes the notices. Waking and sleeping are only told while someone does.
    pub fn set_followed(&mut self, is_followed: bool) {
        if !is_followed {
            self.stream.followed_from = Tick::NEVER;
        } else if self.stream.followed_from == Tick::NEVER {
            self.stream.followed_from = self.now;
            self.emitters
                .keys()
                .copied()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|it| self.attend(it));
        }
    }

    /// The present.
    pub fn now(&self) -> Tick {
        self.now
    }

    /// The last tick on which no entry can land any more.
    pub fn settled(&self) -> Tick {
        self.open - 1
    }

    /// How much of the budget is set aside.
    pub fn reserved_particles(&self) -> u64 {
        self.ledger.particles()
    }

    /// How many emitters the API shows.
    pub fn emitter_count(&self) -> usize {
        self.listed.len()
    }

    /// One emitter.
    pub fn emitter(&self, id: &EmitterId) -> Result<EmitterView, Refusal> {
        self.serial_of(id).map(|serial| self.view(serial))
    }

    /// The emitters with all of these labels, in order of id, from after `after`.
    pub fn emitters<'a>(
        &'a self,
        labels: &'a [(String, String)],
        after: Option<&EmitterId>,
    ) -> impl Iterator<Item = EmitterView> + use<'a> {
        self.labelled(labels, after).map(|serial| self.view(serial))
    }

    /// An emitter that was made from this stored effect, if there is one.
    pub fn user_of(&self, effect: &str) -> Option<&EmitterId> {
        let uses = |serial| self.emitters[serial].0.effect.as_deref() == Some(effect);
        self.listed.iter().find_map(|(id, serial)| uses(serial).then_some(id))
    }

    /// What a viewer needs, with every event so far in it.
    pub fn timeline(&mut self) -> &Timeline {
        self.stream.timeline.trim(self.now - Timeline::HISTORY);
        &self.stream.timeline
    }

    /// Whether [`take_events`](Self::take_events) has any.
    pub fn has_events(&self) -> bool {
        self.stream.has_events()
    }

    /// The events since this was last called.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.stream.take_events()
    }

    /// The notices whose ticks have come and are settled, since this was last called.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.stream.take_notices(self.now.min(self.settled()))
    }

    /// The time, in Unix microseconds, at which it next has something to do or to tell.
    pub fn next_due(&self) -> Option<i64> {
        let opening = |tick: Tick| tick.micros() - self.settings.lead;
        let due = self
            .agenda
            .first()
            .map_or(Tick::NEVER, |&(due, _)| due)
            .min(self.idle_end())
            .min(self.receipts.next_expiry());
        let work = (due < Tick::NEVER).then(|| opening(due));
        let notice = self.stream.next_notice().map(|tick| tick.micros().max(opening(tick + 1)));
        work.into_iter().chain(notice).min()
    }

    fn idle_end(&self) -> Tick {
        let is_idle = self.existence == Existence::Implied && self.listed.is_empty();
        if is_idle { self.emptied + IDLE_TICKS } else { Tick::NEVER }
    }

    fn serial_of(&self, id: &EmitterId) -> Result<EmitterSerial, Refusal> {
        let absent =
            || if self.exists() { Refusal::NoEmitter(id.clone()) } else { Refusal::NoScene };
        self.listed.get(id).copied().ok_or_else(absent)
    }

    fn labelled<'a>(
        &'a self,
        labels: &'a [(String, String)],
        after: Option<&EmitterId>,
    ) -> impl Iterator<Item = EmitterSerial> + use<'a> {
        let from = after.map_or(Bound::Unbounded, Bound::Excluded);
        let serials = self.listed.range::<EmitterId, _>((from, Bound::Unbounded));
        serials.map(|(_, &serial)| serial).filter(|it| self.emitters[it].0.has_labels(labels))
    }

    fn view(&self, serial: EmitterSerial) -> EmitterView {
        self.emitters[&serial].0.view(self.now, &self.stream.timeline)
    }

    /// Brings one emitter up to date, and files it under when it is next due.
    fn attend(&mut self, serial: EmitterSerial) {
        let Some((emitter, due)) = self.emitters.get_mut(&serial) else { return };
        self.agenda.remove(&(*due, serial));
        let lead = Tick::at_micros(self.settings.lead).0;
        let next = emitter.catch_up(self.open, lead, &mut self.stream, &mut self.ledger);
        self.stream.timeline.trim_emitter(serial, self.now - Timeline::HISTORY);
        if let Some(removed) = emitter.removed()
            && self.listed.get(&emitter.id) == Some(&serial)
        {
            self.listed.remove(&emitter.id);
            self.emptied = self.emptied.max(removed);
        }
        match next {
            Some(next) => {
                *due = next;
                self.agenda.insert((next, serial));
            }
            None => drop(self.emitters.remove(&serial)),
        }
    }

    fn configure(&mut self, settings: Settings) -> Result<(), Refusal> {
        within("budget", self.ledger.particles(), settings.budget.into())?;
        if settings.stage != self.settings.stage {
            self.stream.publish(Event::Staged { stage: settings.stage });
        }
        (self.settings, self.existence) = (settings, Existence::Declared);
        Ok(())
    }

    fn close(&mut self) -> Vec<EmitterView> {
        // Also those already deleted, whose particles are living out.
        for serial in self.emitters.keys().copied().collect::<Vec<_>>() {
            self.remove(serial, true);
        }
        self.stream.publish(Event::Staged { stage: Settings::default().stage });
        (self.settings, self.existence) = (Settings::default(), Existence::Absent);
        self.receipts = Receipts::default();
        Vec::new()
    }

    fn create(
        &mut self,
        id: EmitterId,
        mut spec: EmitterSpec,
    ) -> Result<(bool, Vec<EmitterView>), Refusal> {
        let replaced = self.listed.get(&id).copied();
        if let Some(serial) = self.made_by(&id, spec.digest.as_deref()) {
            return Ok((false, vec![self.view(serial)]));
        }
        Emitter::check_labels(&spec.labels)?;
        if replaced.is_none() {
            within("emitters", self.listed.len() as u64 + 1, self.ledger.limits.emitters)?;
        }
        if self.settings.stage.y_down {
            spec.setup = spec.setup.flipped();
        }
        let cost = Cost::of_emitter(&spec.compiled, Usage::at_first(&spec.setup));
        self.ledger.reserve(cost, self.settings.budget)?;
        if let Some(serial) = replaced {
            self.remove(serial, false);
        }
        if !self.exists() {
            self.existence = Existence::Implied;
        }
        self.serials_used += 1;
        let serial = EmitterSerial(self.serials_used);
        let emitter = Emitter::create(serial, id.clone(), spec, cost, self.open, &mut self.stream);
        self.emitters.insert(serial, (emitter, Tick::NEVER));
        self.listed.insert(id, serial);
        self.attend(serial);
        Ok((replaced.is_none(), vec![self.view(serial)]))
    }

    fn change(&mut self, id: &EmitterId, action: Action) -> Result<EmitterView, Refusal> {
        let serial = self.serial_of(id)?;
        let action = if self.settings.stage.y_down { action.flipped() } else { action };
        if let Some((emitter, _)) = self.emitters.get_mut(&serial) {
            let mut reserve = |cost| self.ledger.reserve(cost, self.settings.budget);
            emitter.act(action, self.open, &mut self.stream, &mut reserve)?;
        }
        self.attend(serial);
        Ok(self.view(serial))
    }

    fn remove_all(
        &mut self,
        selector: &Selector,
        clear: bool,
    ) -> Result<Vec<EmitterView>, Refusal> {
        let serials = match selector {
            Selector::Id(id) => vec![self.serial_of(id)?],
            Selector::Labelled(labels) => self.labelled(labels, None).collect(),
        };
        if let (Selector::Labelled(labels), true) = (selector, clear) {
            let living_out = self
                .emitters
                .iter()
                .filter(|(_, (it, _))| it.removed().is_some() && it.has_labels(labels));
            for serial in living_out.map(|(&serial, _)| serial).collect::<Vec<_>>() {
                self.remove(serial, true);
            }
        }
        let remove = |serial| {
            self.remove(serial, clear);
            self.view(serial)
        };
        Ok(serials.into_iter().map(remove).collect())
    }

    fn remove(&mut self, serial: EmitterSerial, clear: bool) {
        if let Some((emitter, _)) = self.emitters.get_mut(&serial) {
            emitter.remove(self.open, clear, &mut self.stream);
        }
        self.attend(serial);
    }
}
