//! Population slots. Each is reborn on a fixed period, so its present occupant is one division
//! away however old the window is.

use sparkcast_protocol::{Tick, Window};

use crate::births::{Birth, Slot};
use crate::random::{hash, spaced, stream};

/// The slot's last birth at or before `tick`, unless that was before the window's `from`.
pub(crate) fn latest_birth(slot: Slot, window: &Window, tick: Tick, places: u32) -> Option<Birth> {
    let own_tick = window.own_tick(tick);
    let after_first = own_tick.checked_sub(slot.first_life.into());
    let age = after_first.map_or(own_tick, |ticks| ticks % u64::from(slot.period));
    let key = spaced(hash(slot.key, (own_tick - age) as u32), slot.key, places);
    let (life, phase) = match after_first {
        Some(_) => (slot.period, hash(key, stream::PHASE) as u8),
        None => (slot.first_life, 0),
    };
    Some(Birth { tick: tick - age as i64, key, life, phase }).filter(|it| it.tick >= window.from)
}
