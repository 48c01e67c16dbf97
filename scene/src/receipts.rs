//! The outcomes of commands that may be sent again. They are part of the scene, so they last
//! exactly as the commands' effects do.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};

use crate::{Outcome, Refusal, Retry};

const KEPT_TICKS: i64 = 3600 * TICKS_PER_SECOND;

/// A player, or with none all admins.
type Caller = Option<String>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
pub(crate) struct Receipts {
    by_key: HashMap<String, Receipt>,
    piles: BTreeMap<Caller, Pile>,
    /// The callers, by when the oldest of each runs out.
    expiries: BTreeSet<(Tick, Caller)>,
    /// The players, by how many answers each has.
    players: BTreeSet<(usize, String)>,
    /// How many answers those have together.
    played: usize,
}

#[derive(Clone, Debug, Default)]
struct Pile {
    /// Oldest first.
    keys: VecDeque<String>,
    answers: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Receipt {
    digest: String,
    outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    player: Caller,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    /// The keys, with each caller's oldest first.
    order: Vec<String>,
    by_key: HashMap<String, Receipt>,
}

impl Receipts {
    /// The answer to a request whose key has been seen.
    pub fn find(&self, retry: &Retry) -> Option<Result<Outcome, Refusal>> {
        let Receipt { digest, outcome, .. } = self.by_key.get(&retry.key)?;
        Some(if *digest == retry.digest { Ok(outcome.clone()) } else { Err(Refusal::KeyReused) })
    }

    /// Admins keep `most` answers, and so do all players together. Of those, whoever has the most
    /// loses one first, so that nobody can push out another's few.
    pub fn keep(&mut self, Retry { key, digest, player }: Retry, outcome: Outcome, most: u64) {
        self.add(key, Receipt { digest, outcome, player });
        while self.piles.get(&None).is_some_and(|it| it.keys.len() > 1 && it.answers as u64 > most)
        {
            self.drop_oldest(&None);
        }
        while self.played as u64 > most
            && let Some(greediest) = self.players.last().map(|it| Some(it.1.clone()))
            && self.players.len() + self.piles[&greediest].keys.len() > 2
        {
            self.drop_oldest(&greediest);
        }
    }

    pub fn expire(&mut self, tick: Tick) {
        while let Some((_, caller)) = self.expiries.first().filter(|it| it.0 <= tick).cloned() {
            self.drop_oldest(&caller);
        }
    }

    pub fn next_expiry(&self) -> Tick {
        self.expiries.first().map_or(Tick::NEVER, |it| it.0)
    }

    pub fn shift(&mut self, ticks: i64) {
        let mut saved = Saved::from(std::mem::take(self));
        saved.by_key.values_mut().for_each(|receipt| receipt.outcome.shift(ticks));
        *self = saved.into();
    }

    fn add(&mut self, key: String, receipt: Receipt) {
        let (caller, mut pile) = (receipt.player.clone(), self.take_pile(&receipt.player));
        pile.keys.push_back(key.clone());
        pile.answers += answers(&receipt.outcome);
        self.by_key.insert(key, receipt);
        self.put_pile(caller, pile);
    }

    fn drop_oldest(&mut self, caller: &Caller) {
        let mut pile = self.take_pile(caller);
        let oldest = pile.keys.pop_front().and_then(|key| self.by_key.remove(&key));
        pile.answers -= oldest.map_or(0, |it| answers(&it.outcome));
        self.put_pile(caller.clone(), pile);
    }

    /// Takes a caller's pile out of all that lists it.
    fn take_pile(&mut self, caller: &Caller) -> Pile {
        let pile = self.piles.remove(caller).unwrap_or_default();
        self.expiry_of(&pile).map(|tick| self.expiries.remove(&(tick, caller.clone())));
        if let Some(player) = caller {
            self.players.remove(&(pile.answers, player.clone()));
            self.played -= pile.answers;
        }
        pile
    }

    fn put_pile(&mut self, caller: Caller, pile: Pile) {
        let Some(expiry) = self.expiry_of(&pile) else { return };
        if let Some(player) = &caller {
            self.players.insert((pile.answers, player.clone()));
            self.played += pile.answers;
        }
        self.expiries.insert((expiry, caller.clone()));
        self.piles.insert(caller, pile);
    }

    fn expiry_of(&self, pile: &Pile) -> Option<Tick> {
        Some(self.by_key.get(pile.keys.front()?)?.outcome.tick + KEPT_TICKS)
    }
}

impl From<Receipts> for Saved {
    fn from(Receipts { by_key, piles, .. }: Receipts) -> Saved {
        Saved { order: piles.into_values().flat_map(|pile| pile.keys).collect(), by_key }
    }
}

impl From<Saved> for Receipts {
    fn from(Saved { order, mut by_key }: Saved) -> Receipts {
        let mut receipts = Receipts::default();
        let kept = order.iter().filter_map(|key| by_key.remove_entry(key));
        kept.for_each(|(key, receipt)| receipts.add(key, receipt));
        receipts
    }
}

/// An outcome about many emitters takes the room of as many.
fn answers(outcome: &Outcome) -> usize {
    (outcome.emitters.len()
        + outcome.props.len()
        + outcome.parts.iter().map(answers).sum::<usize>())
    .max(1)
}
