//! A scene: its settings and emitters, moved on by the log's entries and by time.

mod alerts;
mod audiences;
mod checkpoint;
mod commands;
mod edits;
mod level;
mod outages;
mod preload;
mod props;
mod rehearsal;
mod reports;
mod shows;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{
    AssetHash, AssetKind, Audience, Clearance, EmitterSerial, Event, TICKS_PER_SECOND, Tick,
    Timeline,
};

pub use self::checkpoint::Checkpoint;
pub use self::edits::Subscriber;
pub use self::preload::Preload;
use crate::budget::Ledger;
use crate::emitter::Emitter;
use crate::index::Index;
use crate::level::Props;
use crate::queue::Queue;
use crate::quota::{Quotas, Share};
use crate::receipts::Receipts;
use crate::runs::Runs;
use crate::stream::Stream;
use crate::{
    EmitterId, EmitterView, Entry, Notice, Outage, Outcome, Refusal, Retry, SceneLimits, Settings,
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
    preload: Preload,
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
    index: Index,
    /// Those that have had a layer with `events`.
    reporters: BTreeSet<EmitterSerial>,
    /// In a rehearsal, how many listed emitters were left out.
    unrehearsed: usize,
    serials_used: u64,
    props: Arc<Props>,
    /// No later than the `open` at which the next prop ends by its lease or its duration.
    props_due: Tick,
    runs: Runs,
    queue: Queue,
    /// While it is restored, the tick that time jumps to. A node leaves it at 0, so that all number their emitters alike.
    resumed: Tick,
    /// When each trigger that has fired can fire again.
    cooldowns: BTreeMap<String, Tick>,
    /// The tick of its last entry's stamp.
    logged: Tick,
    /// The outages since then, which the log does not have yet.
    outages: Vec<Outage>,
    is_excusing: bool,
    quotas: Quotas,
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
        let (now, open) = (Tick::at_micros(micros), Tick::at_micros(micros + self.settings.lead));
        // Each cue finds the scene as it would if time had passed a tick at a time.
        while self.runs.next_due() <= open {
            let due = self.runs.next_due();
            self.pass_to(due - (open - now), due);
            self.give_cues();
        }
        self.pass_to(now, open);
    }

    /// Applies the log's next entry. A refusal changes nothing.
    pub fn apply(&mut self, entry: Entry) -> Result<Outcome, Refusal> {
        self.advance_to(&entry);
        self.perform(entry.command, None).inspect(|_| self.give_cues())
    }

    fn pass_to(&mut self, now: Tick, open: Tick) {
        (self.now, self.open) = (self.now.max(now), self.open.max(open));
        while let Some(&(due, serial)) = self.agenda.first()
            && due <= self.open
        {
            self.update_emitter(serial);
        }
        self.update_level();
        self.receipts.expire(self.open);
        self.ledger.programs.expire(self.open);
        if self.idle_end() <= self.open {
            self.existence = Existence::Absent;
            self.cooldowns.clear();
        }
    }

    /// Whether the API shows the scene. Viewers can follow one that does not exist.
    pub fn exists(&self) -> bool {
        self.existence != Existence::Absent
    }

    /// Whether it was made or adjusted by name, and so stays until it is deleted.
    pub fn is_declared(&self) -> bool {
        self.existence == Existence::Declared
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
        Some(Outcome::new(self.now(), false, vec![self.view(serial)]))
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
                .for_each(|it| self.update_emitter(it));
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

    /// The first tick whose particles can still be computed.
    pub fn earliest(&self) -> Tick {
        self.stream.timeline.earliest().max(self.now - Timeline::HISTORY)
    }

    /// How much of the budget is set aside.
    pub fn reserved_particles(&self) -> u64 {
        self.ledger.particles()
    }

    /// The most bytes that a snapshot of it can have.
    pub fn snapshot_bytes(&self) -> u64 {
        self.ledger.snapshot_bytes()
    }

    /// How many emitters the API shows.
    pub fn emitter_count(&self) -> usize {
        self.listed.len()
    }

    pub(crate) fn is_over(&self) -> bool {
        self.emitters.values().all(|it| it.0.is_gone(self.now, &self.stream.timeline))
    }

    /// One emitter.
    pub fn emitter(&self, id: &EmitterId) -> Result<EmitterView, Refusal> {
        self.serial_of(id).map(|serial| self.view(serial))
    }

    /// What [`Command::with_assets`] has to know of an emitter that is running and has parameters.
    pub fn font_user(&self, id: &EmitterId) -> Option<crate::FontUser> {
        self.emitters[&self.serial_of(id).ok()?].0.font_user()
    }

    /// The emitters with all of these labels, in order of id, from after `after`.
    pub fn emitters<'a>(
        &'a self,
        labels: &'a [(String, String)],
        after: Option<&EmitterId>,
        clearance: &'a Clearance,
    ) -> impl Iterator<Item = EmitterView> + use<'a> {
        let is_seen = |serial: &_| clearance.admits(&self.emitters[serial].0.audience);
        self.labelled(labels, after).filter(is_seen).map(|serial| self.view(serial))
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

    /// The textures and meshes of the particles that its viewers can be asked for, of its solids, and of its cues.
    pub fn assets<'a>(
        &'a mut self,
        clearance: &'a Clearance,
    ) -> impl Iterator<Item = (AssetKind, &'a AssetHash)> {
        self.timeline();
        self.stream
            .timeline
            .assets_for(clearance)
            .chain(self.level().sources())
            .chain(self.cued_assets(clearance))
    }

    /// The [`timeline`](Self::timeline), with only the emitters that have all of these labels and
    /// any given id.
    /// Those that were deleted count while their particles live.
    pub fn excerpt(
        &self,
        id: Option<&str>,
        labels: &[(String, String)],
        clearance: &Clearance,
    ) -> Timeline {
        let meant = self
            .matching(labels, None, None)
            .filter(|it| id.is_none_or(|id| it.id.0 == id) && clearance.admits(&it.audience));
        let mut excerpt = self.stream.timeline.excerpt(meant.map(|emitter| emitter.serial));
        excerpt.trim(self.now - Timeline::HISTORY);
        excerpt
    }

    /// Whether [`take_events`](Self::take_events) has any.
    pub fn has_events(&self) -> bool {
        self.stream.has_events()
    }

    /// The events since this was last called.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.take_addressed_events().into_iter().map(|it| it.1).collect()
    }

    /// Likewise, each after who it is for.
    pub fn take_addressed_events(&mut self) -> Vec<(Audience, Event)> {
        self.stream.take_events()
    }

    /// The notices whose ticks have come and are settled, since this was last called.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.take_notices_until(Tick::NEVER)
    }

    /// Likewise, but none after a tick.
    pub fn take_notices_until(&mut self, tick: Tick) -> Vec<Notice> {
        self.stream.take_notices(tick.min(self.now).min(self.settled()))
    }

    /// The time, in Unix microseconds, at which it next has something to do or to tell.
    pub fn next_due(&self) -> Option<i64> {
        let opening = |tick: Tick| tick.micros() - self.settings.lead;
        let due = self
            .agenda
            .first()
            .map_or(Tick::NEVER, |&(due, _)| due)
            .min(self.idle_end())
            .min(if self.props.all().next().is_some() { self.props_due } else { Tick::NEVER })
            .min(self.runs.next_due())
            .min(self.receipts.next_expiry());
        let work = (due < Tick::NEVER).then(|| opening(due));
        let notice = self.stream.next_notice().map(|tick| tick.micros().max(opening(tick + 1)));
        work.into_iter().chain(notice).min()
    }

    fn idle_end(&self) -> Tick {
        let is_idle = self.existence == Existence::Implied
            && self.listed.is_empty()
            && self.runs.cues() == 0
            && !self.has_alerts()
            && self.props.all().next().is_none();
        let end = || self.cooldowns.values().copied().fold(self.emptied + IDLE_TICKS, Tick::max);
        if is_idle { end() } else { Tick::NEVER }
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
        // Going through them in order finds a page of many sooner than sorting them would.
        let few =
            self.index.among(labels, None, None).filter(|it| it.len() <= self.listed.len() / 8);
        let all =
            few.is_none().then(|| self.listed.range::<EmitterId, _>((from, Bound::Unbounded)));
        let few = few.into_iter().flatten().map(|serial| &self.emitters[serial].0);
        let few = few.filter(|it| it.removed().is_none() && after.is_none_or(|id| it.id > *id));
        let few: BTreeMap<_, _> = few.map(|it| (&it.id, it.serial)).collect();
        let serials = few.into_values().chain(all.into_iter().flatten().map(|(_, &serial)| serial));
        serials.filter(|it| self.emitters[it].0.has_labels(labels))
    }

    /// Those that it remembers with all of these labels, and with this tie and owner if they are given.
    fn matching<'a>(
        &'a self,
        labels: &'a [(String, String)],
        tie: Option<&'a str>,
        owner: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Emitter> {
        let candidates = self.index.among(labels, tie, owner);
        let all = candidates.is_none().then(|| self.emitters.keys());
        let serials = candidates.into_iter().flatten().chain(all.into_iter().flatten());
        serials.map(|serial| &self.emitters[serial].0).filter(move |it| {
            let has = |wanted: Option<&str>, own: &Option<String>| {
                wanted.is_none() || wanted == own.as_deref()
            };
            it.has_labels(labels) && has(tie, &it.custody.tie) && has(owner, &it.custody.owner)
        })
    }

    fn view(&self, serial: EmitterSerial) -> EmitterView {
        self.emitters[&serial].0.view(self.now, &self.stream.timeline)
    }

    /// Brings one emitter up to date, and files it under when it is next due.
    fn update_emitter(&mut self, serial: EmitterSerial) {
        let Some((emitter, due)) = self.emitters.get_mut(&serial) else { return };
        self.agenda.remove(&(*due, serial));
        let lead = Tick::at_micros(self.settings.lead).0;
        emitter.excuse(&Scene::with_lead(&self.outages, &self.settings));
        self.is_excusing |= emitter.is_excused();
        let next = emitter.catch_up(self.open, lead, &mut self.stream, &mut self.ledger);
        self.stream.timeline.trim_emitter(serial, self.now - Timeline::HISTORY);
        if let Some(removed) = emitter.removed()
            && self.listed.get(&emitter.id) == Some(&serial)
        {
            self.listed.remove(&emitter.id);
            self.emptied = self.emptied.max(removed);
        }
        if let Some(owner) = &emitter.custody.owner {
            let share = Share::of(emitter, &self.ledger.programs);
            self.quotas.exchange(owner, &emitter.charged, &share);
            emitter.charged = share;
        }
        match next {
            Some(next) => {
                *due = next;
                self.agenda.insert((next, serial));
            }
            None => {
                self.index.remove(emitter);
                self.ledger.programs.remove(&emitter.compiled.hash);
                self.emitters.remove(&serial);
                self.reporters.remove(&serial);
                if self.props.past.is_read_by(serial) {
                    Arc::make_mut(&mut self.props).past.drop_reader(serial);
                }
            }
        }
    }
}
