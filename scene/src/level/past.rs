//! What a level's history takes up.
//!
//! It is kept for the longest chain of lives that reads it. The timeline cannot be measured instead, since a refusal
//! must follow from the log alone.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sparkcast_effect::Mould;
use sparkcast_protocol::{AssetHash, EmitterSerial, PropSerial, TICKS_PER_SECOND, Tick, Timeline};

use crate::Settings;

/// So many changes, and their bytes in a snapshot.
type Load = [u64; 2];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Past {
    /// The emitters that it remembers which have read the level, by how far back.
    readers: BTreeMap<i64, BTreeSet<EmitterSerial>>,
    /// By the tick up to which they matter, rounded up, and then by the player who made them or else by "".
    changes: BTreeMap<Tick, BTreeMap<String, Load>>,
    /// Their sums for each.
    totals: BTreeMap<String, Load>,
    /// The props that have moved, and until when.
    movers: BTreeMap<PropSerial, Tick>,
    /// The colliders of solids that have gone: until when they were there, and their bytes.
    colliders: BTreeMap<AssetHash, (Tick, u64)>,
}

impl Past {
    /// The longest chain of lives that reads the level.
    pub fn reach(&self) -> i64 {
        self.readers.last_key_value().map_or(0, |it| *it.0)
    }

    pub fn is_read_by(&self, emitter: EmitterSerial) -> bool {
        self.readers.values().any(|it| it.contains(&emitter))
    }

    pub fn add_reader(&mut self, emitter: EmitterSerial, reach: i64) {
        self.readers.entry(reach).or_default().insert(emitter);
    }

    pub fn drop_reader(&mut self, emitter: EmitterSerial) {
        self.readers.retain(|_, emitters| !(emitters.remove(&emitter) && emitters.is_empty()));
    }

    pub fn bytes(&self) -> u64 {
        self.totals.values().map(|it| it[1]).sum()
    }

    /// Those of one player, or of all.
    pub fn changes(&self, player: Option<&str>) -> u64 {
        match player {
            Some(player) => self.totals.get(player).map_or(0, |it| it[0]),
            None => self.totals.values().map(|it| it[0]).sum(),
        }
    }

    /// The most samples that a viewer needs to join, with a chain of lives and perhaps one more prop that moves.
    pub fn ticks(&self, reach: i64, mover: Option<PropSerial>) -> u64 {
        let movers =
            self.movers.len() + usize::from(mover.is_some_and(|it| !self.movers.contains_key(&it)));
        movers as u64 * (reach as u64 + 1)
    }

    pub fn colliders(&self) -> impl Iterator<Item = (&AssetHash, u64)> {
        self.colliders.iter().map(|(hash, it)| (hash, it.1))
    }

    /// Notes changes that matter up to a tick.
    pub fn note(&mut self, tick: Tick, player: Option<&str>, [count, bytes]: Load) {
        let (rounded, player) =
            (tick + (-tick.0).rem_euclid(TICKS_PER_SECOND), player.unwrap_or_default());
        for loads in [self.changes.entry(rounded).or_default(), &mut self.totals] {
            let load = loads.entry(player.to_owned()).or_default();
            *load = [load[0] + count, load[1] + bytes];
        }
    }

    pub fn note_mover(&mut self, prop: PropSerial, until: Tick) {
        self.movers.entry(prop).and_modify(|it| *it = until.max(*it)).or_insert(until);
    }

    pub fn note_collider(&mut self, Mould { hash, bytes, .. }: Mould, until: Tick) {
        self.colliders.insert(hash, (until, bytes));
    }

    /// The last tick whose changes no particle that can be asked for depends on, if it holds any of those.
    pub fn spent(&self, open: Tick) -> Option<Tick> {
        let horizon =
            open - Tick::at_micros(Settings::MAX_LEAD).0 - Timeline::HISTORY - self.reach() - 5;
        self.changes.range(..=horizon).next_back().map(|it| *it.0)
    }

    /// Drops the changes up to a tick, and gives their bytes.
    pub fn forget(&mut self, tick: Tick) -> u64 {
        let before = self.bytes();
        for (player, [count, bytes]) in
            self.changes.extract_if(..=tick, |_, _| true).flat_map(|it| it.1)
        {
            self.totals.entry(player).and_modify(|it| *it = [it[0] - count, it[1] - bytes]);
        }
        self.totals.retain(|_, load| *load != [0; 2]);
        self.movers.retain(|_, until| *until > tick);
        self.colliders.retain(|_, it| it.0 > tick);
        before - self.bytes()
    }

    pub fn shift(&mut self, ticks: i64) {
        self.changes = std::mem::take(&mut self.changes)
            .into_iter()
            .map(|(tick, it)| (tick + ticks, it))
            .collect();
        let ends = self.movers.values_mut().chain(self.colliders.values_mut().map(|it| &mut it.0));
        ends.for_each(|tick| *tick = *tick + ticks);
    }
}
