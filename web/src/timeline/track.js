// What something is over time: its place, its rotation or another few integers.

/** @import { Key } from './types.js' */

/** After every real tick, with room for exact arithmetic. Its negative is before them all. */
export const NEVER = 2 ** 52;

/**
 * A key, with the value that it leaves, which may be partway along the key before.
 * @typedef {object} Leg
 * @property {number} tick
 * @property {number} glide
 * @property {number[]} from
 * @property {number[]} to
 * @property {number} travelled Before it.
 * @property {number} length
 * @property {number[][]} [derived] By how far along it they are.
 */

/**
 * How many of a list's first items pass a test, where none passes after one that fails.
 * @template T @param {T[]} items @param {(item: T) => boolean} test
 */
export function partitionPoint(items, test) {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The part of a change that a glide has made by a tick.
 * @param {Leg} leg @param {number} change @param {number} tick
 */
function glided({ tick: first, glide }, change, tick, round = Math.trunc) {
  const done = tick - first + 1;
  if (done >= glide) return change;
  // The whole product could pass 2^53.
  const rest = change % glide;
  return ((change - rest) / glide) * done + round((rest * done) / glide);
}

/** Rounded down. @param {number[]} from @param {number[]} to */
function exactDistance(from, to) {
  const square = to.reduce((sum, part, axis) => sum + BigInt(part - from[axis]) ** 2n, 0n);
  let root = BigInt(Math.ceil(Math.sqrt(Number(square))) + 1);
  while (root * root > square) root--;
  return Number(root);
}

/** The least and the most of each of their numbers. @param {number[][]} points */
export function hullOf(points) {
  const [low, high] = [[...points[0]], [...points[0]]];
  for (const point of points) {
    for (let at = 0; at < low.length; at++) {
      low[at] = Math.min(low[at], point[at]);
      high[at] = Math.max(high[at], point[at]);
    }
  }
  return [low, high];
}

/** A value and the keys that change it. */
export class Track {
  /** The first has always been. @type {Leg[]} */
  #legs;
  #round;

  /** @param {{start: Key['to'], travelled?: number, keys?: number[][]}} wire @param round What a glide does. */
  constructor({ start, travelled = 0, keys = [] }, round = Math.trunc) {
    this.#round = round;
    let to = [start].flat();
    let tick = 0;
    this.#legs = [{ tick: -NEVER, glide: 0, from: to, to, travelled, length: 0 }];
    for (const [ticks, glide, ...changes] of keys) {
      to = to.map((part, index) => part + changes[index]);
      this.push({ tick: (tick += ticks), glide, to });
    }
  }

  /** @param {number} tick */
  #leg(tick) {
    return this.#legs[Math.max(partitionPoint(this.#legs, (leg) => leg.tick <= tick) - 1, 0)];
  }

  /** Its integers at a tick. A position's have 24 fractional bits. @param {number} tick */
  at(tick) {
    const leg = this.#leg(tick);
    if (tick - leg.tick + 1 >= leg.glide) return leg.to;
    return leg.from.map((from, index) => from + glided(leg, leg.to[index] - from, tick, this.#round));
  }

  /**
   * What `derive` makes of them, worked out once. A track has one such function.
   * @param {number} tick @param {(value: number[]) => number[]} derive
   */
  derived(tick, derive) {
    const leg = this.#leg(tick);
    return ((leg.derived ??= [])[Math.min(tick - leg.tick, leg.glide)] ??= derive(this.at(tick)));
  }

  /** The distance that a position has glided by a tick. It wraps at `NEVER`. @param {number} tick */
  travelled(tick) {
    const leg = this.#leg(tick);
    return (leg.travelled + glided(leg, leg.length, tick)) % NEVER;
  }

  /** @param {number} tick */
  jumpsAt(tick) {
    const leg = this.#leg(tick);
    return leg.tick === tick && !leg.glide;
  }

  /** The first number of its start, and of each key before a tick. @param {number} until */
  corners(until) {
    return this.#legs.filter((leg) => leg.tick < until).map((leg) => leg.to[0]);
  }

  /** Its values at two ticks, and wherever it turns between them. @param {number} first @param {number} last */
  waypoints(first, last) {
    const [start, end] = [first, last].map((tick) => partitionPoint(this.#legs, (leg) => leg.tick <= tick));
    return [this.at(first), ...this.#legs.slice(start, end).map((leg) => leg.from), this.at(last)];
  }

  /** The ticks outside which it rests: none if it never moves. */
  motion() {
    const [first, last] = [this.#legs[1], this.#leg(NEVER)];
    return first ? [first.tick - 1, last.tick + Math.max(last.glide, 1)] : [];
  }

  /** Adds a key, in place of any at or after its tick. @param {Key} key */
  push({ tick, glide, to: value }) {
    const [from, to, travelled] = [this.at(tick - 1), [value].flat(), this.travelled(tick - 1)];
    const length = glide && to.length === 3 ? exactDistance(from, to) : 0;
    this.#legs.length = partitionPoint(this.#legs, (leg) => leg.tick < tick);
    this.#legs.push({ tick, glide, from, to, travelled, length });
  }

  /** Drops the keys that no tick from this one on depends on. @param {number} tick */
  trim(tick) {
    const begun = partitionPoint(this.#legs, (leg) => leg.tick < tick);
    if (begun < 2) return;
    const last = this.#legs[begun - 1];
    const hasArrived = last.tick + last.glide < tick;
    const [to, travelled] = hasArrived ? [last.to, this.travelled(tick - 1)] : [last.from, last.travelled];
    this.#legs.splice(0, hasArrived ? begun : begun - 1, {
      tick: -NEVER,
      glide: 0,
      from: to,
      to,
      travelled,
      length: 0,
    });
  }
}
