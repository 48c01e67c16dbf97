// Places that the viewer's caller sets, and where each has lately been.

import { UNIT } from "../timeline/history.js";
import { hullOf } from "../timeline/track.js";
import { LONG_AGO, floatBits, positionRows } from "./sheet.js";

/** @import { Anchor } from '../../sparkcast.js' */
/** @import { Table } from './table.js' */

/** An emitter may be heard of this many ticks after its first births. */
export const ANCHOR_GRACE = 120;

const FARTHEST = 4e6;

/** What is not a number counts as 0. @param {number} number @param {number} low @param {number} high */
function clamped(number, low, high) {
  return Math.max(low, Math.min(number || 0, high));
}

/** One placement a tick, each `[x, y, z, scale, a quaternion, its jumps so far]`. Outside them it rests. */
export class AnchorPath {
  /** How many ticks of it particles can need. */
  kept = ANCHOR_GRACE;
  #placed = [0, 0, 0, 1, 0, 0, 0, 1, 0];
  #first = 0;
  /** @type {number[][]} */
  #past = [];

  /** Says whether that changed anything. @param {Anchor} anchor */
  place({ position, rotation = 0, scale = 1, teleport = false }) {
    const half = (Number(rotation) * Math.PI) / 360;
    const turn = typeof rotation === "number" ? [0, 0, Math.sin(half), Math.cos(half)] : Array.from(rotation);
    const length = Math.hypot(...turn);
    const placed = [
      ...[0, 1, 2].map((axis) => clamped(position[axis], -FARTHEST, FARTHEST)),
      clamped(scale, 1e-3, 1e3),
      ...(length > 0 && length < Infinity ? turn.map((part) => part / length) : [0, 0, 0, 1]),
      this.#placed[8] + +teleport,
    ];
    const differs = placed.some((part, index) => part !== this.#placed[index]);
    if (differs) this.#placed = placed;
    return differs || !this.#past.length;
  }

  /**
   * Has it come to its placement by `present`, from wherever it was at `last`.
   * @param {number} last @param {number} present
   */
  record(last, present) {
    const [past, to] = [this.#past, this.#placed];
    const old = clamped(present - this.kept - this.#first, 0, past.length - 1);
    past.splice(0, old);
    this.#first += old;
    if (past.at(-1) === to) return;
    const left = clamped(last, present - this.kept, present - 1);
    past.length = clamped(left - this.#first + 1, 0, past.length);
    const from = past.at(-1) ?? to;
    if (!past.length || left - this.#first > past.length + this.kept) [this.#first, past.length] = [left, 0];
    while (this.#first + past.length <= left) past.push(from);
    // Of a quaternion and its negative, the nearer gives the short way round.
    const sign = [4, 5, 6, 7].reduce((sum, at) => sum + from[at] * to[at], 0) < 0 ? -1 : 1;
    for (let tick = left + 1; tick < present; tick++) {
      const share = from[8] === to[8] ? (tick - left) / (present - left) : 0;
      past.push(from.map((part, at) => part + (to[at] * (at >> 2 === 1 ? sign : 1) - part) * share));
    }
    past.push(to);
  }

  /** The least and the most of its `[x, y, z, scale]` in the world's axes. @param {boolean} isYDown */
  hull(isYDown) {
    return hullOf([this.#placed, ...this.#past].map(([x, y, z, scale]) => [x, isYDown ? -y : y, z, scale]));
  }

  /**
   * Writes the rows that `draw/anchor.wgsl` reads, and gives the one that names them.
   * @param {Table} table @param {number} present @param {boolean} isYDown
   */
  write(table, present, isYDown) {
    const [row, first, up] = [table.rows, Math.max(this.#first - present, LONG_AGO), isYDown ? -1 : 1];
    const floats = floatBits(this.#past.flatMap(([, , , scale, x, y, z, w]) => [scale, x * up, y, z * up, w]));
    this.#past.forEach(([x, y, z, , , , , , jumps], at) => {
      const [scale, ...turn] = floats.slice(at * 5, at * 5 + 5);
      table.push(
        positionRows(
          [x, y * up, z].map((part) => Math.round(part * UNIT)),
          jumps,
          scale,
        ).concat(turn),
      );
    });
    return [row, first, first + this.#past.length - 1, 0];
  }
}
