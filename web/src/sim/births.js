// Which root particles are born when. No tick's births depend on walking earlier ticks.

import { UNIT } from "../timeline/history.js";
import { NEVER, partitionPoint } from "../timeline/track.js";
import { WAITING, eachSlot } from "./population.js";
import {
  STREAM_LIFE,
  STREAM_PHASE,
  STREAM_THINNING,
  drawWhole,
  hashed,
  spacedKey,
} from "./random.js";
import { CAUSE, atOnce, diceOf, overDistance, overTime, roll } from "./rates.js";

/** @import { Edition, EmitterHistory, Window } from '../timeline/history.js' */
/** @import { Burst, Emit, Layer, Stint } from '../timeline/types.js' */

/**
 * Takes a birth: its tick, the hash of its identity, its life in ticks, and how many 256ths of a tick before its
 * tick it was due.
 * @typedef {(tick: number, key: number, life: number, phase: number) => unknown} Born
 */

/** How many times over an emitter with this intensity runs its windows, the last in part. @param {number} intensity */
function copiesAt(intensity) {
  return Math.max(1, Math.ceil(intensity / UNIT));
}

/** Whether an intensity keeps a birth in a copy. @param {number} key @param {number} intensity @param {number} copy */
function survives(key, intensity, copy) {
  const share = (intensity >> 8) - (copy << 16);
  return share > 65535 || hashed(key, STREAM_THINNING) >>> 16 < share;
}

/**
 * What a manual burst makes in the layer at `index` in its program, if it is meant.
 * @param {Burst} burst @param {number} index @param {Layer} layer @param {Born} born
 */
export function manualBirths({ tick, seed, count, layer: only }, index, layer, born) {
  if (only === undefined ? !layer.emit : only !== index) return;
  const tickKey = roll(hashed(seed, index), CAUSE.particles, 0);
  for (let n = 0; n < count; n++) {
    const key = spacedKey(hashed(tickKey, n), n, layer.places);
    born(tick, key, drawWhole(layer.life, hashed(key, STREAM_LIFE)), 0);
  }
}

/**
 * The births of the layer at `index`, for each window with a part in the ticks from `start` up to `end`.
 * @param {EmitterHistory} history @param {Edition} edition @param {number} index @param {Layer} layer
 * @param {number} start @param {number} end
 */
export function birthsDuring(history, { windows, handovers }, index, layer, start, end) {
  const { emit } = layer;
  const found = [];
  for (let at = partitionPoint(windows, (it) => it.until <= start); emit && windows[at]?.from < end; at++) {
    const whole = windows[at];
    const first = whole.from - whole.elapsed + (emit.delay ?? 0);
    const last = emit.duration === undefined ? Math.min(whole.until + whole.unspent, NEVER) : first + emit.duration;
    const [from, until] = [Math.max(whole.from, first), Math.min(whole.until, last)];
    const part = { from, until, seed: whole.seed, elapsed: from - first, unspent: last - until };
    const ticks = [Math.max(start, from), Math.min(end, until)];
    const stints = handovers.find((it) => it.from === whole.from && it.layer === index)?.stints;
    if (ticks[0] < ticks[1]) found.push(new Births(history, layer, emit, part, index, ticks, stints));
  }
  return found;
}

/** A layer's births in some ticks of one window. An intensity above 1 runs copies of it with other seeds. */
export class Births {
  #history;
  #layer;
  #emit;
  #index;
  #ticks;
  #stints;

  /**
   * @param {EmitterHistory} history @param {Layer} layer @param {Emit} emit
   * @param {Window} window The layer's part of it. @param {number} index The layer's. @param {number[]} ticks
   * @param {Stint[]} [stints] What its population did before, unless that was the same without a break.
   */
  constructor(history, layer, emit, window, index, ticks, stints) {
    this.window = window;
    this.#history = history;
    this.#layer = layer;
    this.#emit = emit;
    this.#index = index;
    this.#ticks = ticks;
    this.#stints = stints;
  }

  /** All but the population's, in order. @param {Born} born */
  scheduled(born) {
    const [{ window }, emit, history, { places, life }] = [this, this.#emit, this.#history, this.#layer];
    const zero = window.from - window.elapsed;
    const isSteady = emit.rate[1] || emit.per_tick[1] || emit.per_distance;
    const end = Math.min(this.#ticks[1], isSteady ? NEVER : zero + (emit.bursts?.at(-1)?.tick ?? 0) + 1);
    for (let tick = this.#ticks[0]; tick < end; tick++) {
      const [ownTick, intensity] = [tick - zero, history.intensity.at(tick)[0]];
      const alongPath = overDistance(emit, history, tick);
      for (let copy = 0; copy < copiesAt(intensity); copy++) {
        const dice = diceOf(hashed(window.seed, this.#index), copy);
        const tickKey = roll(dice, CAUSE.particles, ownTick);
        let index = 0;
        for (const spread of [atOnce(emit, dice, ownTick), overTime(emit, dice, window, ownTick), alongPath]) {
          for (let n = 0; n < spread.count; n++) {
            const key = spacedKey(hashed(tickKey, index++), spread.earlier + n, places);
            const phase = Math.max(spread.first - n * spread.gap, 0) >>> 24;
            if (survives(key, intensity, copy)) born(tick, key, drawWhole(life, hashed(key, STREAM_LIFE)), phase);
          }
        }
      }
    }
  }

  /** How many copies of the population can have births: none if the layer has no population. */
  populationCopies() {
    if (!this.#emit.population) return 0;
    return copiesAt(this.#history.intensity.corners(this.window.until).reduce((a, b) => Math.max(a, b)));
  }

  /**
   * The slots of one copy of the population.
   * @param {number} copy @param {(key: number, firstLife: number, period: number) => void} settle
   */
  slots(copy, settle) {
    const [{ seed, elapsed }, { places, life }] = [this.window, this.#layer];
    const population = /** @type {Stint['population']} */ (this.#emit.population);
    const own = { seed, layer: this.#index, places, life, population, ticks: elapsed, idle: 0 };
    eachSlot(own, this.#stints ?? (elapsed ? [own] : []), copy, settle);
  }

  /** The population's births, slot by slot and the latest first. @param {Born} born */
  reborn(born) {
    const { from, elapsed } = this.window;
    const [start, end] = this.#ticks;
    for (let copy = 0, copies = this.populationCopies(); copy < copies; copy++) {
      this.slots(copy, (slotKey, firstLife, period) => {
        for (let before = end; before > start;) {
          const afterFirst = before - 1 - from - (firstLife % WAITING);
          const isFirst = afterFirst < 0;
          before = isFirst ? from : before - 1 - (afterFirst % period);
          if (before < start || (isFirst && firstLife >= WAITING)) return;
          const key = spacedKey(hashed(slotKey, before - from + elapsed), slotKey, this.#layer.places);
          if (!survives(key, this.#history.intensity.at(before)[0], copy)) continue;
          born(before, key, isFirst ? firstLife : period, isFirst ? 0 : hashed(key, STREAM_PHASE) & 255);
        }
      });
    }
  }
}
