//! One emitter's life in its scene: its timers, and what they announce.

mod actions;
mod saved;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{
    EmitterSerial, Event, Position, Seed, TICKS_PER_SECOND, Tick, Timeline, Window, Windows,
};

pub(crate) use self::saved::SavedEmitter;
use crate::budget::{Cost, Holdings, Ledger};
use crate::scheduler::{Cycle, Scheduler};
use crate::stream::Stream;
use crate::{EmitterId, EmitterSpec, Labels, Notice, NoticeKind, Start};

/// How far ahead windows are announced. A new batch goes out when half of that is left.
pub(crate) const ANNOUNCED_AHEAD: i64 = 2 * TICKS_PER_SECOND;

/// Where an emitter is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EmitterState {
    /// Before its start.
    Pending,
    /// In a window.
    Awake,
    /// Outside a window.
    Asleep,
    /// Its timers are frozen.
    Paused,
    /// It will never emit again.
    Expired,
}

/// An emitter as the API shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Emitter")]
pub struct EmitterView {
    /// Its name in the scene.
    pub id: EmitterId,
    /// The stored effect that it was made from, if any.
    pub effect: Option<String>,
    /// The source of its randomness.
    #[schemars(with = "u32")]
    pub seed: Seed,
    /// When its timers start.
    #[schemars(with = "i64")]
    pub start_tick: Tick,
    /// Its state at `tick`.
    pub state: EmitterState,
    /// Where it is, or is gliding to, in world units.
    pub position: [f64; 3],
    /// Likewise its target.
    pub target: [f64; 3],
    /// The caller's notes.
    pub labels: Arc<Labels>,
    /// The present, or the tick at which its last change takes effect if that is later.
    #[schemars(with = "i64")]
    pub tick: Tick,
}

#[derive(Debug)]
pub(crate) struct Emitter {
    pub serial: EmitterSerial,
    pub id: EmitterId,
    pub effect: Option<String>,
    pub digest: Option<String>,
    labels: Arc<Labels>,
    compiled: Arc<Compiled>,
    seed: Seed,
    scheduler: Scheduler,
    start: Tick,
    /// The tick of timer tick 0. Each pause moves it later.
    zero: Tick,
    paused_at: Option<Tick>,
    /// When it was made or last resumed. Its windows since then follow from `zero`.
    running_since: Tick,
    /// The tick of its last command.
    changed: Tick,
    /// Every window that begins before this has been announced.
    announced: Tick,
    /// Every notice before this has been given.
    reported: Tick,
    bursts: u32,
    /// Whether its position and its target have ever moved.
    has_moved: [bool; 2],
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
        let EmitterSpec { compiled, effect, seed, position, target, labels, start, digest } = spec;
        let hash = compiled.hash.clone();
        if !stream.timeline.has_program(&hash) {
            stream
                .publish(Event::Program { hash: hash.clone(), program: compiled.program.clone() });
        }
        let name = id.0.clone();
        stream.publish(Event::Created {
            emitter: serial,
            id: name,
            program: hash,
            position,
            target,
        });
        let start = match start {
            Start::In(ticks) => tick + i64::from(ticks),
            Start::At(wanted) => wanted.max(tick),
        };
        let mut emitter = Emitter {
            serial,
            id,
            effect,
            digest,
            labels: Arc::new(labels),
            scheduler: Scheduler::new(&compiled.schedule, seed),
            compiled,
            seed,
            start,
            zero: start,
            paused_at: None,
            running_since: tick,
            changed: tick,
            announced: tick,
            reported: tick,
            bursts: 0,
            has_moved: [false; 2],
            holdings: Holdings::default(),
            ending: None,
        };
        emitter.holdings.hold(cost, Tick::NEVER);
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

    pub fn view(&self, now: Tick, timeline: &Timeline) -> EmitterView {
        let tick = now.max(self.changed);
        let tracks = timeline.emitter(self.serial).map(|it| [&it.position, &it.target]);
        let places = tracks.map(|tracks| tracks.map(|track| track.destination()));
        let [position, target] = places.unwrap_or_default().map(Position::to_units);
        EmitterView {
            id: self.id.clone(),
            effect: self.effect.clone(),
            seed: self.seed,
            start_tick: self.start,
            state: self.state(tick),
            position,
            target,
            labels: self.labels.clone(),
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
        let mut due = Tick::NEVER;
        if self.is_running() {
            due = self.announce(open, stream).min(self.report(open, lead, stream));
        }
        ledger.release(self.holdings.lapse(open));
        let Some(Ending { gone, delisted, removed }) = self.ending else {
            return Some(due.min(self.holdings.next_lapse()));
        };
        if open < gone {
            return Some(gone.min(self.holdings.next_lapse()));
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
        } else if tick < self.zero {
            EmitterState::Pending
        } else if self.windows_from(tick).next().is_some_and(|window| window.from <= tick) {
            EmitterState::Awake
        } else {
            EmitterState::Asleep
        }
    }

    /// When it expires if it is not paused again.
    fn expiry(&self) -> Tick {
        self.scheduler.expiry().map_or(Tick::NEVER, |timer| self.zero + timer)
    }

    /// Its whole windows that are not over by `tick`, if it is not paused again.
    fn windows_from(&self, tick: Tick) -> impl Iterator<Item = Window> + use<'_> {
        self.scheduler.cycles_from(tick - self.zero).map(|Cycle { wakes, sleeps, seed }| Window {
            from: self.zero + wakes,
            until: (self.zero + sleeps).min(Tick::NEVER),
            seed,
            elapsed: 0,
        })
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
            let edges = self.windows_from(first - 1);
            let edges =
                edges.flat_map(|it| [(NoticeKind::Woke, it.from), (NoticeKind::Slept, it.until)]);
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
        let last_birth = stream.timeline.emitter(self.serial).and_then(|it| it.last_birth());
        last_birth.map_or(stop, |birth| stop.max(birth + self.compiled.reach()))
    }

    fn notify(&self, kind: NoticeKind, tick: Tick, stream: &mut Stream) {
        stream.notify(Notice { kind, tick, emitter: self.id.clone(), labels: self.labels.clone() });
    }
}
