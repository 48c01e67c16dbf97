//! Gives a running emitter a new program. Particles that are already born keep theirs.

use std::sync::Arc;

use sparkcast_effect::Compiled;
use sparkcast_protocol::{Event, Tick, Timeline};

use super::{ANNOUNCED_AHEAD, Emitter};
use crate::budget::{Cost, Ledger};
use crate::scheduler::Scheduler;
use crate::stream::Stream;
use crate::{EmitterState, NoticeKind, Refusal};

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
        let before = self.holdings.standing();
        let standing = Cost::of_emitter(&compiled, self.usage);
        let leftover = Cost::of_leftovers(&self.compiled, self.usage, tick - self.edited)
            .with_tracks(self.usage, self.compiled.reach());
        ledger.exchange(before, standing + leftover, budget)?;
        self.holdings.stand(standing);
        self.holdings.hold(leftover, tick + self.compiled.reach());

        stream.introduce(&compiled);
        stream.publish(Event::Edited {
            emitter: self.serial,
            tick,
            program: compiled.hash.clone(),
        });
        let prewarm = |compiled: &Compiled| i64::from(compiled.schedule.prewarm);
        self.zero = self.zero + prewarm(&self.compiled) - prewarm(&compiled);
        self.edited = if tick <= self.start { self.zero } else { tick };
        self.scheduler = Scheduler::new(&compiled.schedule, self.seed);
        (self.compiled, self.changed) = (compiled, tick);
        if self.is_running() {
            self.run_from(tick, stream);
        }
        self.notify(NoticeKind::Edited, tick, stream);
        Ok(())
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
