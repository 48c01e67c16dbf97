// Which particles a viewer keeps when it cannot afford them all. Identity alone decides.

import { STREAM_SUBSET, hashed } from "./random.js";
import { PER_TICK } from "./rates.js";

/** @import { Lineage } from '../timeline/program.js' */

/** The deepest subset, which every other one contains. */
export const MAX_HALVINGS = 12;

/** No layer or burst is thinned to fewer than this. */
const FEWEST_KEPT = 4;

/** @param {number} key @param {number} halvings */
export function isInSubset(key, halvings) {
  return !halvings || Math.clz32(hashed(key, STREAM_SUBSET)) >= halvings;
}

/**
 * How often a lineage's roots are halved, and then their descendants, a page's worth at a time.
 * @param {number} halvings @param {Lineage} lineage @param {number} roots Roughly how many there are at once.
 */
export function subsetOf(halvings, lineage, roots = crowdOf(lineage)) {
  /** @param {number} wanted @param {number} count */
  const within = (wanted, count) => Math.min(wanted, 31 - Math.clz32(Math.min(count / FEWEST_KEPT, 2 ** 30) | 1));
  const ofRoots = within(halvings, roots);
  return [ofRoots, within(halvings - ofRoots, lineage.last.look.facing?.type === "ribbon" ? 1 : lineage.fanout >> 6)];
}

/** Roughly how many roots a window has at once. @param {Lineage} lineage */
export function crowdOf({ layers: [{ emit, life }] }) {
  if (!emit) return 0;
  const timed = (emit.bursts ?? []).map((burst) => burst.count[1]);
  const eachTick = emit.rate[1] / PER_TICK + emit.per_tick[1] / 65536 + (emit.per_distance?.limit ?? 0);
  return Math.max(emit.burst[1], emit.population?.slots[1] ?? 0, ...timed) + Math.floor(eachTick * life[1]);
}
