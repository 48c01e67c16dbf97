//! One emitter's life in its scene: its timers, and what they announce.

mod actions;
mod edit;
mod handover;
mod lease;
mod params;
mod saved;
mod steering;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{
    Audience, Edition, Emit, EmitterSerial, Event, Lineage, Seed, Tick, Timeline, Window, Windows,
};

use self::handover::handovers;
pub(crate) use self::params::Retuned;
pub(crate) use self::saved::SavedEmitter;
pub(crate) use self::steering::key;
use crate::budget::{Cost, Holdings, Ledger};
use crate::quota::Share;
use crate::scheduler::{ANNOUNCED_AHEAD, Cycle, Scheduler};
use crate::stream::Stream;
use crate::usage::Usage;
use crate::{
    About, Custody, EmitterId, EmitterSpec, EmitterState, EmitterView, Labels, Notice, NoticeKind,
};

#[derive(Clone, Debug)]
pub(crate) struct Emitter {
    pub serial: EmitterSerial,
    pub id: EmitterId,
    pub effect: Option<String>,
    pub overrides: Option<Arc<str>>,
    pub digest: Option<String>,
    pub labels: Arc<Labels>,
    pub custody: Custody,
    pub audience: Audience,
    /// When its lease last began.
    renewed: Tick,
    /// When its lease begins again because of an outage that is not in the log yet. It counts only
    /// if it is later than `renewed`.
    excused: Tick,
    /// What its owner's quota has of it.
    pub charged: Share,
    pub compiled: Arc<Compiled>,
    seed: Seed,
    scheduler: Scheduler,
    start: Tick,
    /// The tick of timer tick 0. A prewarm puts it before the start, and each pause moves it later.
    zero: Tick,
    paused_at: Option<Tick>,
    /// When it was made, resumed or edited. Its windows since then follow from `zero`.
    running_since: Tick,
    /// The tick of its last command.
    changed: Tick,
    /// Every window that begins before this has been announced.
    announced: Tick,
    /// Every notice before this has been given.
    reported: Tick,
    bursts: u32,
    /// When its present program's windows began.
    edited: Tick,
    /// The longest reach of any program that it has had, by which its history may be trimmed.
    pub longest_reach: i64,
    usage: Usage,
    holdings: Holdings,
    ending: Option<Ending>,
}

/// An emitter that has stopped for good.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Ending {
    /// The first tick on which none of its particles can be alive.
    gone: Tick,
    /// The `open` at which that tick has come. Until then the API shows an expired emitter.
    delisted: Tick,
    /// Since when the API has no longer shown it.
    removed: Option<Tick>,
}

impl Emitter {
    /// Announces a new emitter whose `cost` has been set aside.
    pub fn create(
        serial: EmitterSerial,
        id: EmitterId,
        spec: EmitterSpec,
        cost: Cost,
        tick: Tick,
        stream: &mut Stream,
    ) -> Emitter {
        let EmitterSpec { compiled, effect, overrides, seed, setup, labels, digest, .. } = spec;
        let start = spec.start.after(tick);
        let zero = start - i64::from(compiled.schedule.prewarm);
        stream.introduce(&compiled, spec.audience.clone());
        stream.publish(Event::Created {
            emitter: serial,
            id: id.0.clone(),
            program: compiled.hash.clone(),
            epoch: start,
            anchor: spec.anchor,
            audience: spec.audience.clone(),
            setup: Box::new(setup),
            tuning: compiled.tuning.clone(),
        });
        if let visible_within @ Some(_) = spec.visible_within {
            stream.publish(Event::Faded { emitter: serial, visible_within });
        }
        let mut emitter = Emitter {
            serial,
            id,
            effect,
            overrides,
            digest,
            labels: Arc::new(labels),
            custody: spec.custody,
            audience: spec.audience,
            renewed: tick,
            excused: Tick(0),
            charged: Share::default(),
            scheduler: Scheduler::new(&compiled.schedule, seed),
            longest_reach: compiled.reach(),
            compiled,
            seed,
            start,
            zero,
            paused_at: None,
            running_since: tick,
            changed: tick,
            announced: tick,
            reported: tick,
            bursts: 0,
            edited: zero,
            usage: Usage::at_first(&setup),
            holdings: Holdings::default(),
            ending: None,
        };
        emitter.holdings.hold(cost, Tick::NEVER);
        emitter.run_from(tick, stream);
        emitter.notify(NoticeKind::Created, tick, stream);
        emitter
    }

    pub fn cost(&self) -> Cost {
        self.holdings.total()
    }

    pub fn has_labels(&self, wanted: &[(String, String)]) -> bool {
        wanted.iter().all(|(key, value)| self.labels.get(key) == Some(value))
    }

    /// Since when the API has no longer shown it.
    pub fn removed(&self) -> Option<Tick> {
        self.ending?.removed
    }

    /// Whether it has stopped for good, and none of its particles can be alive on a tick.
    pub fn is_gone(&self, tick: Tick, timeline: &Timeline) -> bool {
        // `gone` takes the longest life to begin on a window's last tick, which may be seconds too late.
        let is_over = |edition: &Edition| {
            let Some((program, lineages)) = timeline.program(edition) else { return false };
            let Some(window) = edition.windows.last() else { return false };
            let has_died = |lineage: &Lineage| {
                let end = program.layers[lineage.root].emit.as_ref().and_then(Emit::end);
                let own =
                    end.map_or(Tick::NEVER, |it| window.from - window.elapsed + i64::from(it));
                own.min(window.until) - 1 + lineage.reach(program) <= tick
            };
            edition.bursts.is_empty() && lineages.iter().all(has_died)
        };
        let are_over =
            || timeline.emitter(self.serial).is_some_and(|it| it.editions().all(is_over));
        self.ending.is_some_and(|it| it.gone <= tick || are_over())
    }

    /// Whether its timers will never stop it.
    pub fn is_endless(&self) -> bool {
        self.ending.is_none() && (self.paused_at.is_some() || self.expiry() == Tick::NEVER)
    }

    pub fn view(&self, now: Tick, timeline: &Timeline) -> EmitterView {
        let tick = now.max(self.changed);
        let (history, is_tied) = (timeline.emitter(self.serial), self.custody.tie.is_some());
        let setup = history.map(|it| it.destination()).unwrap_or_default();
        let setup = if timeline.stage().y_down { setup.flipped() } else { setup };
        let tint = setup.tint.to_channels().map(|channel| (channel * 255.0).round() as u8);
        EmitterView {
            id: self.id.clone(),
            effect: self.effect.clone(),
            seed: self.seed,
            start_tick: self.start,
            state: self.state(tick),
            position: setup.position.to_units(),
            target: setup.target.to_units(),
            rotation: setup.rotation.into(),
            scale: setup.scale.to_number(),
            intensity: setup.intensity.to_number(),
            tint: format!("#{:08x}", u32::from_be_bytes(tint)),
            params: self.params(),
            warnings: self.compiled.warnings().to_vec(),
            visible_within: history.and_then(|history| history.visible_within),
            labels: self.labels.clone(),
            anchor: history.and_then(|history| history.anchor.clone()),
            audience: self.audience.listed(),
            owner: self.custody.owner.clone(),
            lease: self.custody.lease_seconds(),
            tied: is_tied,
            shared: self.custody.is_shared,
            tick,
        }
    }

    /// Does all that is due now that every tick before `open` is settled. `open` is `lead` ticks
    /// ahead of the present. Returns the `open` at which to call again, or nothing once the
    /// emitter has been forgotten.
    pub fn catch_up(
        &mut self,
        open: Tick,
        lead: i64,
        stream: &mut Stream,
        ledger: &mut Ledger,
    ) -> Option<Tick> {
        let mut due = self.drop_outlived(open, stream);
        if self.is_running() {
            let until = open.min(self.lease_end());
            due = due.min(self.announce(until, stream)).min(self.report(until, lead, stream));
        }
        due = due.min(self.lapse_if_due(open, stream));
        ledger.release(self.holdings.lapse(open));
        due = due.min(self.review_usage(open, &stream.timeline, ledger));
        let Some(Ending { gone, delisted, removed }) = self.ending else {
            return Some(due.min(self.holdings.next_lapse()));
        };
        if open < gone {
            return Some(gone.min(due).min(self.holdings.next_lapse()));
        }
        ledger.release(self.holdings.lapse_particles());
        if removed.is_none() {
            if open < delisted {
                return Some(delisted.min(self.holdings.next_lapse()));
            }
            self.ending = Some(Ending { gone, delisted, removed: Some(gone) });
            self.notify(NoticeKind::Removed, gone, stream);
        }

        let forgotten = gone + Timeline::HISTORY + ANNOUNCED_AHEAD;
        if open < forgotten {
            return Some(forgotten.min(self.holdings.next_lapse()));
        }
        ledger.release(self.holdings.lapse(Tick::NEVER));
        stream.publish(Event::Forgotten { emitter: self.serial, tick: gone });
        None
    }

    fn is_running(&self) -> bool {
        self.ending.is_none() && self.paused_at.is_none()
    }

    fn state(&self, tick: Tick) -> EmitterState {
        if self.removed().is_some() {
            EmitterState::Expired
        } else if self.paused_at.is_some() {
            EmitterState::Paused
        } else if self.expiry() <= tick {
            EmitterState::Expired
        } else if tick < self.start {
            EmitterState::Pending
        } else if self.windows_from(tick).next().is_some_and(|window| window.from <= tick) {
            EmitterState::Awake
        } else {
            EmitterState::Asleep
        }
    }

    /// When it expires if it is not paused again.
    fn expiry(&self) -> Tick {
        // A prewarm or an edit may have timers that ran out before they took effect.
        let earliest = self.start.max(self.running_since);
        self.scheduler.expiry().map_or(Tick::NEVER, |timer| earliest.max(self.zero + timer))
    }

    /// Its whole windows that are not over by `tick`, if it is not paused again.
    fn windows_from(&self, tick: Tick) -> impl Iterator<Item = Window> + use<'_> {
        self.scheduler.cycles_from(tick - self.zero).map(|Cycle { wakes, sleeps, seed }| Window {
            from: self.zero + wakes,
            until: (self.zero + sleeps).min(Tick::NEVER),
            seed,
            elapsed: 0,
            unspent: 0,
        })
    }

    /// Lets its timers give windows from `tick` on.
    fn run_from(&mut self, tick: Tick, stream: &mut Stream) {
        let emitter = self.serial;
        (self.running_since, self.announced, self.reported) = (tick, tick, tick);
        if tick <= self.start && self.zero < self.start {
            self.running_since = tick.min(self.zero);
            self.announced = self.running_since;
            stream.publish(Event::Veiled { emitter, until: self.start });
        } else if let Some(window) = self.windows_from(tick).next().filter(|it| it.from < tick) {
            // An interrupted window goes on where it stopped, so its burst does not fire again.
            let rest = Window { from: tick, elapsed: tick - window.from, ..window };
            let (timeline, program) = (&stream.timeline, &self.compiled.program);
            let found = timeline.emitter(emitter).map(|it| handovers(timeline, it, program, &rest));
            for handover in found.unwrap_or_default() {
                stream.publish(Event::Handover { emitter, handover });
            }
            stream.publish(Event::Windows { emitter, windows: Windows(vec![rest]) });
        }
    }

    /// Sends the next batch of windows if it is time. Returns when it next will be.
    fn announce(&mut self, open: Tick, stream: &mut Stream) -> Tick {
        let notice = ANNOUNCED_AHEAD / 2;
        if open + notice >= self.announced {
            // After a long stop, only what can still be seen or asked about is worked out.
            let oldest = open.min(self.expiry())
                - ANNOUNCED_AHEAD
                - Timeline::HISTORY
                - self.compiled.reach();
            let upcoming = self.windows_from(self.announced.max(oldest));
            let mut upcoming = upcoming.filter(|window| window.from >= self.announced).peekable();
            let mut batch = Vec::new();
            while let Some(window) = upcoming.next_if(|it| it.from < open + ANNOUNCED_AHEAD) {
                batch.push(window);
            }
            let next = upcoming.next().map_or(Tick::NEVER, |window| window.from);
            drop(upcoming);
            self.announced = next;
            if !batch.is_empty() {
                stream.publish(Event::Windows { emitter: self.serial, windows: Windows(batch) });
            }
        }
        if self.announced == Tick::NEVER { Tick::NEVER } else { self.announced - notice }
    }

    /// Gives the notices for the ticks before `open`. Returns the `open` that settles the next.
    fn report(&mut self, open: Tick, lead: i64, stream: &mut Stream) -> Tick {
        let expiry = self.expiry();
        if stream.followed_from < Tick::NEVER {
            let first = self.reported.max(stream.followed_from).max(open - Timeline::HISTORY);
            self.reported = open;
            let edges = self.windows_from((first - 1).max(self.start)).flat_map(|it| {
                [(NoticeKind::Woke, it.from.max(self.start)), (NoticeKind::Slept, it.until)]
            });
            for (kind, tick) in edges.filter(|&(_, tick)| first <= tick && tick < expiry) {
                if tick >= open {
                    return tick + 1;
                }
                self.notify(kind, tick, stream);
            }
        }
        if expiry >= open {
            return (expiry + 1).min(Tick::NEVER);
        }
        self.notify(NoticeKind::Expired, expiry, stream);
        let gone = self.last_death(expiry, stream);
        self.ending = Some(Ending { gone, delisted: gone + lead, removed: None });
        Tick::NEVER
    }

    /// When its particles are all gone, given that it makes none from `stop` on.
    fn last_death(&self, stop: Tick, stream: &Stream) -> Tick {
        let editions =
            stream.timeline.emitter(self.serial).into_iter().flat_map(|it| it.editions());
        editions.map(|edition| stream.timeline.last_death(edition)).fold(stop, Tick::max)
    }

    fn notify(&self, kind: NoticeKind, tick: Tick, stream: &mut Stream) {
        let about = About::Emitter { emitter: self.id.clone(), labels: self.labels.clone() };
        stream.notify(Notice { kind, tick, about, audience: self.audience.clone() });
    }
}
