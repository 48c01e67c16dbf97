//! The recent times in which this server could renew no lease.

use std::collections::VecDeque;

use sparkcast_protocol::Tick;
use sparkcast_scene::Outage;

/// Signs of life that are further apart than this, in microseconds, have an outage between them.
const LONGEST_GAP: i64 = 2_000_000;
const KEPT: usize = 32;

#[derive(Default)]
pub(crate) struct Outages {
    /// Oldest first.
    recent: VecDeque<Outage>,
    alive: Option<i64>,
}

impl Outages {
    pub fn recent(&self) -> Vec<Outage> {
        self.recent.iter().copied().collect()
    }

    pub fn last_alive(&self) -> i64 {
        self.alive.unwrap_or_default()
    }

    pub fn note_life(&mut self, time: i64) {
        if let Some(last) = self.alive.replace(time).filter(|last| time - last > LONGEST_GAP)
            && self.lasting().is_none()
        {
            self.set(true, last);
            self.set(false, time);
        }
    }

    /// Begins one or ends it.
    pub fn set(&mut self, is_out: bool, time: i64) {
        let tick = Tick::at_micros(time);
        match (self.lasting(), is_out) {
            (Some(outage), false) => outage.until = tick,
            (None, true) => self.recent.push_back(Outage { from: tick, until: Tick::NEVER }),
            _ => {}
        }
        self.recent.drain(..self.recent.len().saturating_sub(KEPT));
    }

    fn lasting(&mut self) -> Option<&mut Outage> {
        self.recent.back_mut().filter(|it| it.until == Tick::NEVER)
    }
}
