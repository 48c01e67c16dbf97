//! Population slots. Each is reborn on a fixed period, so its present occupant is one division
//! away however old the window is.

use sparkcast_protocol::{Layer, Stint, Tick, Window};

use crate::births::Birth;
use crate::random::{draw_whole, hash, spaced, stream};
use crate::rates::{Cause, Dice};

/// In a record, a first life from this on stands for a wait of that much more.
const WAITING: u16 = Layer::MAX_LIFE as u16 + 1;

/// A place in a population.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Hashed with the tick within the window, it gives an occupant's key.
    pub key: u32,
    index: u32,
    copy: u32,
    /// The life of its first occupant, in ticks.
    first_life: u16,
    /// Whether that one is of an earlier window, and so not this one's to show.
    waits: bool,
    /// The life of each later one.
    period: u16,
}

impl Slot {
    /// As the shaders read it.
    pub fn record(self) -> [u32; 2] {
        let first = self.first_life + if self.waits { WAITING } else { 0 };
        [self.key, u32::from(first) | u32::from(self.period) << 16]
    }

    /// The slot as it goes on from what was in its place in some stints.
    pub(crate) fn after(self, earlier: &[Roster]) -> Slot {
        // When its occupant dies, from the start of each stint in turn.
        let mut death = -1i64;
        for roster @ Roster { stint, .. } in earlier {
            if self.index < roster.count {
                let Slot { first_life, period, .. } = roster.slot(self.index);
                death = if death < 0 { first_life.into() } else { death };
                let rest = death.saturating_sub(stint.ticks);
                death = if rest < 0 { rest.rem_euclid(period.max(1).into()) } else { rest };
            } else {
                death = death.saturating_sub(stint.ticks);
            }
            death = death.saturating_sub(stint.idle);
        }
        match death {
            ..0 => self,
            wait => Slot {
                first_life: wait.min((u16::MAX - WAITING).into()) as u16,
                waits: true,
                ..self
            },
        }
    }
}

/// The slots of one copy of a population, as it starts.
#[derive(Clone, Copy)]
pub(crate) struct Roster {
    stint: Stint,
    copy: u32,
    key: u32,
    pub count: u32,
}

impl Roster {
    pub fn new(stint: Stint, copy: u32) -> Roster {
        let dice = Dice::new(stint.seed, stint.layer).copy(copy);
        let count = draw_whole(stint.population.slots, dice.roll(Cause::SlotCount, 0));
        Roster { stint, copy, key: dice.roll(Cause::Slots, 0), count }
    }

    pub fn slot(&self, index: u32) -> Slot {
        let Stint { places, life, population, .. } = self.stint;
        let key = spaced(hash(self.key, index), index, places);
        // Not `key` itself, whose streams are the keys of its occupants.
        let draw = |span, stream| draw_whole(span, hash(!key, stream)) as u16;
        let period = draw(life, stream::LIFE);
        let first_life = population.first_life.map_or(period, |it| draw(it, stream::FIRST_LIFE));
        Slot { key, index, copy: self.copy, first_life, waits: false, period }
    }
}

/// The slot's births in a window before a tick, the latest first.
pub(crate) fn births_before(
    slot: Slot,
    window: Window,
    end: Tick,
    places: u32,
) -> impl Iterator<Item = Birth> {
    let mut end = end.min(window.until);
    std::iter::from_fn(move || {
        let birth = (end > window.from).then(|| latest_birth(slot, &window, end - 1, places))??;
        end = birth.tick;
        Some(birth)
    })
}

/// The slot's last birth in a window, at or before `tick`.
fn latest_birth(slot: Slot, window: &Window, tick: Tick, places: u32) -> Option<Birth> {
    let ticks = (tick - window.from).max(0) as u64;
    let after_first = ticks.checked_sub(slot.first_life.into());
    let age = after_first.map_or(ticks, |ticks| ticks % u64::from(slot.period));
    let born = tick - age as i64;
    let key = spaced(hash(slot.key, window.own_tick(born) as u32), slot.key, places);
    let (life, phase) = match after_first {
        Some(_) => (slot.period, hash(key, stream::PHASE) as u8),
        None if slot.waits => return None,
        None => (slot.first_life, 0),
    };
    Some(Birth { tick: born, key, life, phase, series: 2 * slot.copy + 1, index: slot.index })
}
