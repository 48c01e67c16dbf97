//! The outcomes of commands that may be sent again. They are part of the scene, so they last
//! exactly as the commands' effects do.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};

use crate::{Outcome, Refusal, Retry};

const KEPT_TICKS: i64 = 3600 * TICKS_PER_SECOND;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Receipts {
    /// The keys, oldest first.
    order: VecDeque<String>,
    by_key: HashMap<String, Receipt>,
    /// How many more answers than receipts they hold.
    #[serde(default)]
    surplus: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Receipt {
    digest: String,
    outcome: Outcome,
}

impl Receipts {
    /// The answer to a request whose key has been seen.
    pub fn find(&self, retry: &Retry) -> Option<Result<Outcome, Refusal>> {
        let Receipt { digest, outcome } = self.by_key.get(&retry.key)?;
        Some(if *digest == retry.digest { Ok(outcome.clone()) } else { Err(Refusal::KeyReused) })
    }

    pub fn keep(&mut self, Retry { key, digest }: Retry, outcome: Outcome, most: u64) {
        self.surplus += answers(&outcome) - 1;
        self.order.push_back(key.clone());
        self.by_key.insert(key, Receipt { digest, outcome });
        while self.order.len() > 1 && (self.order.len() + self.surplus) as u64 > most {
            self.drop_oldest();
        }
    }

    pub fn expire(&mut self, tick: Tick) {
        while !self.order.is_empty() && self.next_expiry() <= tick {
            self.drop_oldest();
        }
    }

    pub fn next_expiry(&self) -> Tick {
        let oldest = self.order.front().and_then(|key| self.by_key.get(key));
        oldest.map_or(Tick::NEVER, |receipt| receipt.outcome.tick + KEPT_TICKS)
    }

    pub fn shift(&mut self, ticks: i64) {
        self.by_key.values_mut().for_each(|receipt| receipt.outcome.shift(ticks));
    }

    fn drop_oldest(&mut self) {
        let oldest = self.order.pop_front().and_then(|key| self.by_key.remove(&key));
        self.surplus = self.surplus.saturating_sub(oldest.map_or(0, |it| answers(&it.outcome) - 1));
    }
}

/// An outcome about many emitters takes the room of as many.
fn answers(outcome: &Outcome) -> usize {
    (outcome.emitters.len() + outcome.parts.iter().map(answers).sum::<usize>()).max(1)
}
