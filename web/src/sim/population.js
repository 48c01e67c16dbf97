// Population slots. Each is reborn on a fixed period, and goes on after a pause or an edit when its occupant dies.

import { STREAM_FIRST_LIFE, STREAM_LIFE, drawWhole, hashed, spacedKey } from "./random.js";
import { CAUSE, diceOf, roll } from "./rates.js";

/** @import { Stint } from '../timeline/types.js' */

/** A first life from this on stands for a wait of that much more, in which the slot is empty. */
export const WAITING = 36001;

/** How many slots one copy of a population starts with, and each one's numbers. @param {Stint} stint @param {number} copy */
function rosterOf({ seed, layer, places, life, population: { slots, first_life } }, copy) {
  const dice = diceOf(hashed(seed, layer), copy);
  const slotsKey = roll(dice, CAUSE.slots, 0);
  /** @param {number} index */
  const slot = (index) => {
    const key = spacedKey(hashed(slotsKey, index), index, places);
    const period = drawWhole(life, hashed(~key, STREAM_LIFE));
    return [key, first_life ? drawWhole(first_life, hashed(~key, STREAM_FIRST_LIFE)) : period, period];
  };
  return { count: drawWhole(slots, roll(dice, CAUSE.slotCount, 0)), slot };
}

/**
 * The slots of one copy of a population, as they go on from what was in their places in some stints.
 * @param {Stint} own @param {Stint[]} stints @param {number} copy
 * @param {(key: number, firstLife: number, period: number) => void} settle
 */
export function eachSlot(own, stints, copy, settle) {
  const [roster, ...earlier] = [own, ...stints].map((stint) => rosterOf(stint, copy));
  for (let index = 0; index < roster.count; index++) {
    // When its occupant dies, from the start of each stint in turn.
    let death = -1;
    stints.forEach(({ ticks, idle }, at) => {
      if (index < earlier[at].count) {
        const [, firstLife, period] = earlier[at].slot(index);
        if (death < 0) death = firstLife;
        if (death < ticks) death += Math.ceil((ticks - death) / period) * period;
      }
      death -= ticks + idle;
    });
    const [key, firstLife, period] = roster.slot(index);
    settle(key, death < 0 ? firstLife : Math.min(WAITING + death, 65535), period);
  }
}
