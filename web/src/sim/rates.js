// How many births a layer has on one tick, and when within it.

import { NEVER } from "../timeline/track.js";
import { WORD, drawWhole, hashed, quotient, shareOf } from "./random.js";

/** @import { EmitterHistory, Window } from '../timeline/history.js' */
/** @import { Emit, Span } from '../timeline/types.js' */

/**
 * Evenly spaced births in a tick. Times have 32 fractional bits.
 * @typedef {object} Spread
 * @property {number} count
 * @property {number} earlier How many of their kind came before, or about as many.
 * @property {number} first How long before the tick the first was due.
 * @property {number} gap
 */

/** The streams that a layer's dice are hashed with. */
export const CAUSE = {
  particles: 0,
  burst: 1,
  perTick: 2,
  rate: 3,
  rounding: 4,
  slots: 5,
  slotCount: 6,
  timedBurst: 7,
  shuffle: 8,
};

/** The rate of one birth a tick. */
export const PER_TICK = 60e6;

/** @type {Spread} */
const NO_BIRTHS = { count: 0, earlier: 0, first: 0, gap: 0 };

/** A layer's dice in one copy of its window. @param {number} dice @param {number} copy */
export function diceOf(dice, copy) {
  return copy ? hashed(dice, ~copy) : dice;
}

/** @param {number} dice @param {number} cause @param {number} ownTick */
export function roll(dice, cause, ownTick) {
  return hashed(hashed(dice, cause), ownTick);
}

/** The births that fall exactly on a tick. @param {Emit} emit @param {number} dice @param {number} ownTick */
export function atOnce({ per_tick: [low, high], burst, bursts }, dice, ownTick) {
  let count = high && Math.floor((low + shareOf(high - low, roll(dice, CAUSE.perTick, ownTick))) / 65536);
  if (!ownTick) count += drawWhole(burst, roll(dice, CAUSE.burst, 0));
  const timed = bursts?.find((it) => it.tick === ownTick);
  if (timed) count += drawWhole(timed.count, roll(dice, CAUSE.timedBurst, ownTick));
  return { count, earlier: Math.imul(ownTick, high / 65536), first: 0, gap: 0 };
}

/**
 * The births that a rate spreads over a tick.
 * @param {Emit} emit @param {number} dice @param {Window} window @param {number} ownTick @returns {Spread}
 */
export function overTime({ rate: [low, high], rate_curve: curve }, dice, window, ownTick) {
  if (!high) return NO_BIRTHS;
  // The fraction of a birth that the last window left over is drawn, which keeps the mean.
  const drawn = shareOf(PER_TICK, roll(dice, CAUSE.rounding, 0));
  if (low < high) {
    const [sum, rate] = wandering(low, high, dice, ownTick);
    return wideSpread(BigInt(drawn) + sum, rate, BigInt(PER_TICK));
  }
  if (curve?.length) {
    const length = window.until - window.from + window.elapsed + window.unspent;
    const [before, after] = [ownTick, ownTick + 1].map(
      (tick) => (areaUnder(curve, length, tick) * BigInt(high)) >> 24n,
    );
    const gain = BigInt(Math.max(0, Math.min(Number(after - before), high)));
    return wideSpread(BigInt(drawn) + before, gain, BigInt(PER_TICK));
  }
  // The tick times the rate, in parts that each stay below 2^53.
  const small = (ownTick % PER_TICK) * (high % PER_TICK) + drawn;
  const large = Math.imul(ownTick, quotient(high, PER_TICK)) + quotient(ownTick, PER_TICK) * (high % PER_TICK);
  const sum = high + (small % PER_TICK);
  if (sum < PER_TICK) return NO_BIRTHS;
  const [first, gap] = [sum - PER_TICK, PER_TICK].map((part) => quotient(part * WORD, high));
  return { count: quotient(sum, PER_TICK), earlier: large + quotient(small, PER_TICK), first, gap };
}

/**
 * The sum of a ranged rate over the ticks before one, and the rate on that one. It is drawn for each spell of about
 * one gap, and the last four spells of a round mirror the first four, so that all rounds have one sum.
 * @param {number} low @param {number} high @param {number} dice @param {number} ownTick
 */
function wandering(low, high, dice, ownTick) {
  const ticks = Math.ceil((2 * PER_TICK) / (low + high));
  const [spell, round] = [quotient(ownTick, ticks) % 8, quotient(ownTick, 8 * ticks)];
  const shuffle = roll(dice, CAUSE.shuffle, round) & 3;
  /** @param {number} n */
  const rate = (n) => {
    const share = shareOf(high - low, roll(dice, CAUSE.rate, round * 4 + (n < 4 ? n : (n - 4) ^ shuffle)));
    return BigInt(n < 4 ? low + share : high - share);
  };
  let sum = BigInt(round * 4) * BigInt(low + high);
  for (let n = 0; n < spell; n++) sum += rate(n);
  return [sum * BigInt(ticks) + BigInt(ownTick % ticks) * rate(spell), rate(spell)];
}

/**
 * The births along the way that the emitter came in a tick.
 * @param {Emit} emit @param {EmitterHistory} history @param {number} tick @returns {Spread}
 */
export function overDistance({ per_distance: rate }, { position, scale }, tick) {
  if (!rate) return NO_BIRTHS;
  const before = position.travelled(tick - 1);
  const stride = (position.travelled(tick) - before + NEVER) % NEVER;
  if (!stride) return NO_BIRTHS;
  // In a larger effect they are further apart.
  const one = BigInt(Math.max(1, Math.min(scale.at(tick)[0], 2 ** 34))) * 1000000n;
  const spread = wideSpread(BigInt(before) * BigInt(rate.births), BigInt(stride) * BigInt(rate.births), one);
  const gap = Math.floor(WORD / rate.limit);
  return spread.count > rate.limit ? { ...spread, count: rate.limit, first: (rate.limit - 1) * gap, gap } : spread;
}

/**
 * A birth each time that a sum passes a multiple of `one`, as it grows by `gain`.
 * @param {bigint} sum @param {bigint} gain @param {bigint} one @returns {Spread}
 */
function wideSpread(sum, gain, one) {
  const due = (sum % one) + gain;
  if (due < one) return NO_BIRTHS;
  const [first, gap] = [due - one, one].map((part) => Number((part << 32n) / gain));
  return { count: Number(due / one), earlier: Number((sum / one) % BigInt(WORD)), first, gap };
}

/**
 * The area under a curve that spans `length` ticks, up to a tick, with 24 fractional bits.
 * @param {Span[]} curve @param {number} length @param {number} tick
 */
function areaUnder(curve, length, tick) {
  const [ticks, now] = [length, tick].map((count) => BigInt(Math.min(count, WORD - 1)));
  const points = curve.map(([at, level]) => [BigInt(at) * ticks, BigInt(level)]);
  let [doubled, start, from] = [0n, 0n, points[0][1]];
  for (const [end, to] of [...points, [1n << 64n, points[points.length - 1][1]]]) {
    const width = (now << 24n < end ? now << 24n : end) - start;
    if (width > 0n) doubled += (2n * from + ((to - from) * width) / (end - start)) * width;
    [start, from] = [end, to];
  }
  return doubled >> 25n;
}
