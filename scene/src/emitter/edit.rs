//! Gives a running emitter a new program. Particles that are already born keep theirs.

use std::sync::Arc;

use sparkcast_effect::Compiled;
use sparkcast_protocol::{Event, Tick, Timeline};

use super::{ANNOUNCED_AHEAD, Emitter};
use crate::budget::{Cost, Ledger};
use crate::scheduler::Scheduler;
use crate::stream::Stream;
use crate::usage::Usage;
use crate::{EmitterState, NoticeKind, Refusal, Update, snapshot_size};

impl Emitter {
    pub fn can_change(&self, tick: Tick) -> bool {
        self.state(tick) != EmitterState::Expired
    }

    /// Its timers go on from where they are, under the new schedule.
    pub fn edit(
        &mut self,
        compiled: Arc<Compiled>,
        tick: Tick,
        stream: &mut Stream,
        (ledger, budget): (&mut Ledger, u32),
    ) -> Result<(), Refusal> {
        let (ongoing, leftover) = self.cost_of_edition(&compiled, self.usage, tick);
        let program = (&compiled.hash, ledger.programs.size_of(&compiled));
        ledger.exchange_with_program(
            self.holdings.ongoing(),
            ongoing + leftover,
            program,
            budget,
        )?;
        ledger.programs.replace(&self.compiled, tick, self.longest_reach);
        self.begin_edition(compiled, (ongoing, leftover), tick, stream);
        Ok(())
    }

    /// The ongoing cost of running `next`, and the cost of the old edition's remaining particles.
    pub(super) fn cost_of_edition(
        &self,
        next: &Compiled,
        usage: Usage,
        tick: Tick,
    ) -> (Cost, Cost) {
        let leftover = Cost::of_leftovers(&self.compiled, usage, tick - self.edited)
            .with_bytes(snapshot_size::of_replacing(&self.compiled, next, self.longest_reach));
        let ongoing = Cost::of_emitter(next, usage).with_bytes(snapshot_size::of_emitter(
            next,
            &self.audience,
            self.longest_reach.max(next.reach()),
        ));
        // Editions of one program are all drawn from the same samples.
        match next.hash == self.compiled.hash && next.reach() >= self.compiled.reach() {
            true => (ongoing.with_tracks(usage, next.reach()), leftover),
            false => (ongoing, leftover.with_tracks(usage, self.compiled.reach())),
        }
    }

    pub(super) fn begin_edition(
        &mut self,
        compiled: Arc<Compiled>,
        (ongoing, leftover): (Cost, Cost),
        tick: Tick,
        stream: &mut Stream,
    ) {
        self.holdings.set_ongoing(ongoing);
        self.holdings.hold(leftover.with_bytes(0), tick + self.compiled.reach());
        if compiled.reach() > self.longest_reach {
            self.holdings.prolong_bytes(compiled.reach() - self.longest_reach);
            self.longest_reach = compiled.reach();
        }
        let until = snapshot_size::last_needed(tick, self.longest_reach);
        self.holdings.hold(leftover - leftover.with_bytes(0), until);

        let (emitter, program, is_step) =
            (self.serial, compiled.hash.clone(), compiled.hash == self.compiled.hash);
        let mut editions =
            stream.timeline.emitter(emitter).into_iter().flat_map(|it| it.editions());
        let is_known = editions.any(|it| it.program == program);
        drop(editions);
        let mut tuning = compiled.tuning.clone();
        tuning.values.retain(|_| !is_known);
        stream.introduce(&compiled, self.audience.clone());
        stream.publish(Event::Edited { emitter, tick, program, tuning });
        let is_rescheduled = compiled.schedule != self.compiled.schedule;
        let prewarm = |compiled: &Compiled| i64::from(compiled.schedule.prewarm);
        self.zero = self.zero + prewarm(&self.compiled) - prewarm(&compiled);
        self.edited = if tick <= self.start { self.zero } else { tick };
        self.scheduler = Scheduler::new(&compiled.schedule, self.seed);
        (self.compiled, self.changed) = (compiled, tick);
        if self.is_running() {
            self.run_from(tick, stream);
        }
        if !is_step {
            let all = (0..self.compiled.template.values.len()).filter(|_| is_known);
            self.tune(&Vec::from_iter(all), &Update::default(), tick, stream);
        }
        if !is_step || is_rescheduled {
            self.notify(NoticeKind::Edited, tick, stream);
        }
    }

    /// Drops the editions that no tick in the history needs. Returns when the next one can go.
    pub(super) fn drop_outlived(&self, open: Tick, stream: &mut Stream) -> Tick {
        let (emitter, timeline) = (self.serial, &stream.timeline);
        let replaced = timeline.emitter(emitter).into_iter().flat_map(|it| &it.replaced);
        let deaths: Vec<_> = replaced.map(|it| (it.edits, timeline.last_death(it))).collect();
        let (earliest, mut next) = (timeline.earliest(), Tick::NEVER);
        for (edits, death) in deaths {
            // Its births may have been trimmed away here, while a viewer still holds on to their ticks.
            let tick = if death == Tick::DAWN { earliest } else { death };
            match death + Timeline::HISTORY + ANNOUNCED_AHEAD {
                due if due <= open => stream.publish(Event::Outlived { emitter, edits, tick }),
                due => next = next.min(due),
            }
        }
        next
    }
}
