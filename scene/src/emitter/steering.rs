//! Adds keys to an emitter's tracks, and keeps what it has set aside in step with them.

use sparkcast_protocol::{Event, Glides, Key, Tick, Timeline, Tint, Track};

use super::Emitter;
use super::actions::Reserve;
use super::params::Retuned;
use crate::budget::{Cost, Ledger};
use crate::stream::Stream;
use crate::usage::Usage;
use crate::{Refusal, Update, snapshot_size};

/// The longest that a move glides to bridge a gap. After a longer one the emitter had stood still.
const LONGEST_BRIDGE: i64 = 12;

pub(crate) fn key<V: Glides>(
    track: &Track<V>,
    to: Option<V>,
    tick: Tick,
    update: &Update,
) -> Option<Key<V>> {
    let gap = || track.last_key_before(tick).map_or(LONGEST_BRIDGE, |last| tick - last);
    let glide = if update.bridges_gap { gap().min(LONGEST_BRIDGE) as u32 } else { update.glide };
    // A glide would replace a jump on the same tick, and leave a trail along all of it.
    let is_after_jump = glide > 0 && track.jumps_at(tick);
    to.map(|to| Key { tick: tick + i64::from(is_after_jump), glide, to })
}

/// The keys for a change of tint. `transparent` glides with the colour at the glide's other end, and
/// changes colour by a jump, while nothing shows.
fn tint_keys(track: &Track<Tint>, key: Key<Tint>, tick: Tick) -> Vec<Key<Tint>> {
    let clear = |Tint([red, green, blue, _])| Tint([red, green, blue, 0]);
    let (from, jump) = (track.at(key.tick - 1), |tick, to| Key { tick, glide: 0, to });
    match (from == Tint::TRANSPARENT, key.to == Tint::TRANSPARENT) {
        (false, true) if key.glide > 0 => {
            vec![Key { to: clear(from), ..key }, jump(key.tick + i64::from(key.glide), key.to)]
        }
        (true, false) if key.glide > 0 => {
            vec![jump(tick, clear(key.to)), Key { tick: tick + 1, ..key }]
        }
        _ => vec![key],
    }
}

impl Emitter {
    /// Gives back what it set aside for changes that its particles have outlived. Returns when to
    /// look again.
    pub(super) fn review_usage(
        &mut self,
        open: Tick,
        timeline: &Timeline,
        ledger: &mut Ledger,
    ) -> Tick {
        let has_particles = self.ending.is_none_or(|it| open < it.gone);
        let Some(history) = timeline.emitter(self.serial).filter(|_| has_particles) else {
            return Tick::NEVER;
        };
        let values = timeline.values(history, &history.current);
        let usage = Usage::of((history, values), open, self.compiled.reach(), self.edited);
        let ongoing = self.cost_of(usage);
        ledger.replace(self.holdings.ongoing(), ongoing);
        self.holdings.set_ongoing(ongoing);
        self.usage = usage;
        usage.next_review(open)
    }

    /// What it would hold for as long as it runs.
    fn cost_of(&self, usage: Usage) -> Cost {
        let particles = match usage.at_rest() == self.usage.at_rest() {
            true => self.holdings.ongoing(),
            false => Cost::of_emitter(&self.compiled, usage),
        };
        let bytes = snapshot_size::of_emitter(&self.compiled, &self.audience, self.longest_reach);
        particles.with_tracks(usage, self.compiled.reach()).with_bytes(bytes)
    }

    pub(super) fn steer(
        &mut self,
        update: &Update,
        retuned: Option<Retuned>,
        tick: Tick,
        stream: &mut Stream,
        reserve: Reserve,
    ) -> Result<(), Refusal> {
        let emitter = self.serial;
        let Some(history) = stream.timeline.emitter(emitter) else { return Ok(()) };
        let next = retuned.as_ref().map_or(&self.compiled, |it| &it.compiled).clone();
        let tuned = if retuned.is_some() { self.changed_values(&next) } else { Vec::new() };
        let usage = self.usage.after(update).after_tuning(&tuned, &next.template);
        let is_edition = (&next.hash, &next.tuning.steps, next.schedule)
            != (&self.compiled.hash, &self.compiled.tuning.steps, self.compiled.schedule);
        // One that has expired makes no more particles, and the last ones still follow its values.
        if is_edition && !self.can_change(tick) {
            return Err(Refusal::Expired(self.id.clone()));
        }
        let before = self.holdings.ongoing();
        let (ongoing, leftover) = match is_edition {
            true => self.cost_of_edition(&next, usage, tick),
            false => (before + (self.cost_of(usage) - before), Cost::default()),
        };
        // A local layer's particles grow with their emitter, those of past bursts too.
        let is_local = || self.compiled.program.layers.iter().any(|layer| layer.is_local);
        let grown = match usage.area() > self.usage.area() && is_local() {
            true => self.holdings.growth(usage),
            false => Vec::new(),
        };
        reserve(ongoing + leftover + grown.iter().map(|it| it.1).sum(), before)?;
        self.holdings.set_ongoing(ongoing);
        grown.into_iter().for_each(|(until, cost)| self.holdings.hold(cost, until));
        self.usage = usage;

        let rotation = update.rotation.map(|to| to.near(history.rotation.at(tick)));
        let events = [
            key(&history.position, update.position, tick, update)
                .map(|key| Event::Moved { emitter, key }),
            key(&history.target, update.target, tick, update)
                .map(|key| Event::Aimed { emitter, key }),
            key(&history.rotation, rotation, tick, update)
                .map(|key| Event::Turned { emitter, key }),
            key(&history.scale, update.scale, tick, update)
                .map(|key| Event::Scaled { emitter, key }),
            key(&history.intensity, update.intensity, tick, update)
                .map(|key| Event::Throttled { emitter, key }),
        ];
        let tints = key(&history.tint, update.tint, tick, update)
            .map_or_else(Vec::new, |key| tint_keys(&history.tint, key, tick));
        let tinted = tints.into_iter().map(|key| Event::Tinted { emitter, key });
        events.into_iter().flatten().chain(tinted).for_each(|event| stream.publish(event));
        if let Some(distance) = update.visible_within {
            let visible_within = Some(distance).filter(|&it| it > 0.0);
            stream.publish(Event::Faded { emitter, visible_within });
        }

        self.overrides = retuned.map(|it| it.overrides).or(self.overrides.take());
        match is_edition {
            true => self.begin_edition(next, (ongoing, leftover), tick, stream),
            false => self.compiled = next,
        }
        self.tune(&tuned, update, tick, stream);
        Ok(())
    }
}
