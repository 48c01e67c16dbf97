//! How many births a layer has on one tick, and when within it.

use sparkcast_protocol::{Emit, EmitterHistory, ODOMETER_MASK, Rate, RateKey, Seed, Tick, Window};

use crate::random::{draw_whole, hash};

/// The streams that a layer's key is hashed with.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    Particles,
    Burst,
    PerTick,
    Rate,
    Rounding,
    Slots,
    SlotCount,
    TimedBurst,
    Shuffle,
}

/// The randomness of one layer in one window or burst.
#[derive(Clone, Copy)]
pub(crate) struct Dice(u32);

impl Dice {
    pub fn new(seed: Seed, layer: usize) -> Dice {
        Dice(hash(seed.0, layer as u32))
    }

    pub fn copy(self, copy: u32) -> Dice {
        if copy == 0 { self } else { Dice(hash(self.0, !copy)) }
    }

    pub fn roll(self, cause: Cause, own_tick: u64) -> u32 {
        hash(hash(self.0, cause as u32), own_tick as u32)
    }

    fn between(self, low: u64, high: u64, cause: Cause, own_tick: u64) -> u64 {
        low + ((u128::from(high - low) * u128::from(self.roll(cause, own_tick))) >> 32) as u64
    }
}

/// Evenly spaced births in a tick. Times have 32 fractional bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spread {
    pub count: u32,
    /// How many of their kind came before, or about as many.
    earlier: u32,
    /// How long before the tick the first was due.
    first: u64,
    gap: u64,
}

impl Spread {
    /// A birth each time that a sum passes a multiple of `one`, as it grows by `gain`.
    fn of(sum: u128, gain: u128, one: u128) -> Spread {
        let owed = sum % one;
        match (owed + gain) / one {
            0 => Spread::default(),
            count => Spread {
                count: count.try_into().unwrap_or(u32::MAX),
                earlier: (sum / one) as u32,
                first: (((owed + gain - one) << 32) / gain) as u64,
                gap: ((one << 32) / gain) as u64,
            },
        }
    }

    pub fn turn(self, n: u32) -> u32 {
        self.earlier.wrapping_add(n)
    }

    /// How many 256ths of a tick ago the `n`th was due.
    pub fn phase(self, n: u32) -> u8 {
        (self.first.saturating_sub(u64::from(n) * self.gap) >> 24) as u8
    }
}

/// How many of the layer's own ticks can have births, other than its population's.
pub(crate) fn busy_ticks(emit: &Emit) -> i64 {
    let is_steady = emit.rate.1 > 0 || emit.per_tick[1] > 0 || emit.per_distance.is_some();
    let last_burst = emit.bursts.last().map_or(0, |burst| burst.tick);
    if is_steady { Tick::NEVER.0 } else { i64::from(last_burst) + 1 }
}

/// The births that fall exactly on a tick.
pub(crate) fn at_once(emit: &Emit, dice: Dice, own_tick: u64) -> Spread {
    let [low, high] = emit.per_tick;
    let mut count = (dice.between(low, high, Cause::PerTick, own_tick) >> 16) as u32;
    if own_tick == 0 {
        count += draw_whole(emit.burst, dice.roll(Cause::Burst, 0));
    }
    if let Ok(index) = emit.bursts.binary_search_by_key(&own_tick, |burst| burst.tick.into()) {
        count += draw_whole(emit.bursts[index].count, dice.roll(Cause::TimedBurst, own_tick));
    }
    Spread { count, earlier: own_tick.wrapping_mul(high >> 16) as u32, ..Spread::default() }
}

/// The births that a rate spreads over a tick.
pub(crate) fn over_time(emit: &Emit, dice: Dice, window: &Window, own_tick: u64) -> Spread {
    let (Rate(low, high), one) = (emit.rate, u128::from(Rate::PER_TICK));
    // A window cannot know the fraction of a birth that the last one left. Drawing it keeps the mean.
    let drawn = u128::from(dice.between(0, Rate::PER_TICK, Cause::Rounding, 0));
    if high == 0 {
        Spread::default()
    } else if low < high {
        let (sum, rate) = wandering(emit.rate, dice, own_tick);
        Spread::of(drawn + sum, rate.into(), one)
    } else if emit.rate_curve.is_empty() {
        Spread::of(drawn + u128::from(own_tick) * u128::from(high), high.into(), one)
    } else {
        let sum =
            |tick| (area(&emit.rate_curve, window.full_length(), tick) * u128::from(high)) >> 24;
        let (before, after) = (sum(own_tick), sum(own_tick + 1));
        Spread::of(drawn + before, after.saturating_sub(before).min(high.into()), one)
    }
}

/// The sum of a ranged rate over the ticks before one, and the rate on that one.
///
/// The rate is drawn for each spell of about one gap, so every gap is one that the range allows. The
/// second half of each round of spells mirrors the draws of the first, in another order. All rounds
/// then have one sum, and no tick depends on walking the earlier ones.
fn wandering(Rate(low, high): Rate, dice: Dice, own_tick: u64) -> (u128, u64) {
    const HALF: u64 = 4;
    let ticks = (2 * Rate::PER_TICK).div_ceil(low + high);
    let (spell, round) = (own_tick / ticks % (2 * HALF), own_tick / ticks / (2 * HALF));
    let shuffle = u64::from(dice.roll(Cause::Shuffle, round)) % HALF;
    let rate = |spell: u64| match spell.checked_sub(HALF) {
        None => dice.between(low, high, Cause::Rate, round * HALF + spell),
        Some(n) => low + high - dice.between(low, high, Cause::Rate, round * HALF + (n ^ shuffle)),
    };
    let rounds = u128::from(round * HALF) * u128::from(low + high);
    let spells = rounds + u128::from((0..spell).map(rate).sum::<u64>());
    let now = rate(spell);
    (spells * u128::from(ticks) + u128::from(own_tick % ticks * now), now)
}

/// The area under a curve that spans `length` ticks, up to a tick, with 24 fractional bits.
fn area(curve: &[RateKey], length: u64, tick: u64) -> u128 {
    let [length, tick] = [length, tick].map(|ticks| i128::from(ticks.min(u32::MAX.into())));
    let points = curve.iter().map(|key| (i128::from(key.0) * length, i128::from(key.1)));
    let level = |key: Option<&RateKey>| key.map_or(0, |key| i128::from(key.1));
    let (now, mut doubled, mut last) = (tick << 24, 0, (0, level(curve.first())));
    for next in points.chain([(i128::from(u64::MAX), level(curve.last()))]) {
        let ((start, from), (end, to)) = (std::mem::replace(&mut last, next), next);
        let width = now.min(end) - start;
        if width > 0 {
            doubled += (2 * from + (to - from) * width / (end - start)) * width;
        }
    }
    (doubled >> 25) as u128
}

/// The births along the way that the emitter came in a tick.
pub(crate) fn over_distance(emit: &Emit, history: &EmitterHistory, tick: Tick) -> Spread {
    let Some(per_distance) = emit.per_distance else { return Spread::default() };
    let [before, after] = [tick - 1, tick].map(|it| history.position.travelled(it) & ODOMETER_MASK);
    let births = |distance: i64| distance as u128 * u128::from(per_distance.births);
    // In a larger effect they are further apart.
    let one = history.scale.at(tick).0.clamp(1, 1 << 34) as u128 * u128::from(Rate::PER_SECOND);
    let spread = Spread::of(births(before), births((after - before) & ODOMETER_MASK), one);
    match per_distance.limit {
        limit if spread.count <= limit => spread,
        count => {
            let gap = (1 << 32) / u64::from(count.max(1));
            Spread { count, first: u64::from(count.saturating_sub(1)) * gap, gap, ..spread }
        }
    }
}
