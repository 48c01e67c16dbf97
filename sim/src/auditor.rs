//! Takes the samples that a server's audits ask for, from the very particles that are drawn.

use std::collections::BTreeMap;
use std::task::Poll;

use sparkcast_protocol::{Tick, Timeline};

use crate::division::LONGEST_STRIDE;

/// A server ends one audit before it announces the next, so more are never needed.
const MAX_KEPT: usize = 4;

enum Audit<T> {
    Expected { halvings: u32 },
    Taken(T),
}

/// An audit that cannot be trusted is dropped, and so never counts as failed.
pub struct Auditor<T>(BTreeMap<Tick, Audit<T>>);

impl<T> Default for Auditor<T> {
    fn default() -> Auditor<T> {
        Auditor(BTreeMap::new())
    }
}

impl<T> Auditor<T> {
    pub fn expect(&mut self, tick: Tick, halvings: u32) {
        if self.0.len() >= MAX_KEPT {
            self.0.pop_first();
        }
        self.0.insert(tick, Audit::Expected { halvings });
    }

    /// Drops the samples that a late event has outdated.
    pub fn rewrite(&mut self, from: Tick) {
        self.0.retain(|&tick, audit| tick < from || matches!(audit, Audit::Expected { .. }));
    }

    /// Takes out the audits whose ticks lie on the way to `present`, if they can be trusted. Each comes
    /// with its halvings.
    pub fn due(&mut self, timeline: &Timeline, last: Tick, present: Tick) -> Vec<(Tick, u32)> {
        let is_due = |&tick: &Tick, audit: &mut Audit<T>| {
            tick <= present && matches!(audit, Audit::Expected { .. })
        };
        let trusted = |(tick, audit)| {
            let Audit::Expected { halvings } = audit else { return None };
            let mut editions = timeline.emitters().flat_map(|history| history.editions());
            let is_in_stride = (present - LONGEST_STRIDE..=tick).contains(&last);
            (is_in_stride && editions.all(|it| timeline.program(it).is_some()))
                .then_some((tick, halvings))
        };
        self.0.extract_if(.., is_due).filter_map(trusted).collect()
    }

    pub fn keep(&mut self, tick: Tick, tally: T) {
        self.0.insert(tick, Audit::Taken(tally));
    }

    /// Takes out a tick's sample once it is ready.
    pub fn take(&mut self, tick: Tick, is_ready: impl Fn(&T) -> bool) -> Poll<Option<T>> {
        match self.0.remove(&tick) {
            None => Poll::Ready(None),
            Some(Audit::Taken(tally)) if is_ready(&tally) => Poll::Ready(Some(tally)),
            Some(waiting) => {
                self.0.insert(tick, waiting);
                Poll::Pending
            }
        }
    }
}
