// The GPU's copy of the table and the slots, and the shaders that advance and count them. Each is a pass over
// tiles: see `web/tiles.wgsl`.

import { PAGE_SLOTS } from "../sim/pages.js";
import { WORD } from "../sim/random.js";
import { LINE_WORDS, SHEET_WIDTH } from "../sim/sheet.js";

/** @import { Pool } from '../sim/pages.js' */
/** @import { Plan } from '../sim/plan.js' */
/** @import { Table } from '../sim/table.js' */
/** @import { Variant } from '../sim/variant.js' */
/** @import { Tally } from '../timeline/types.js' */
/** @import { Draw, Pass, Technique, Texture } from './device.js' */
/** @import { Gpu } from './gpu.js' */

/** The most in one submission, over all its slots, in the cheapest steps. GPUs have watchdogs, and phones are slow. */
export const MAX_COST = 2 ** 24;
/** Fewer would leave most of a GPU idle, so costly rounds get shorter before they get narrower. */
const BUSY_PAGES = 64;

/** @param {string} fragment @returns {Technique} */
export function kernelOf(fragment, outputs = 1) {
  return { vertex: "tiles_vertex", fragment, targets: Array(outputs).fill("rgba32sint") };
}

const ADVANCE = kernelOf("advance_fragment", 2);
const TALLY = kernelOf("tally_fragment");

/** The lines of a texture that so many tiles take. @param {number} tiles */
export function tileLines(tiles) {
  return Math.ceil(Math.max(tiles, 1) / (SHEET_WIDTH / 8)) * 8;
}

/**
 * A draw with a thread for each of `threads`. The fields are those of `Dispatch` in the shader.
 * @param {unknown} pipeline @param {Pick<Texture, 'height'>} target @param {number} threads
 * @param {Partial<Record<'row' | 'tile' | 'audit' | 'settled' | 'after' | 'until' | 'span', number>>} fields
 * @returns {Draw}
 */
export function dispatchOf(pipeline, { height }, threads, fields) {
  const { row = 0, tile = 0, audit = 0, settled = 0, after = 0, until = 0, span = 0 } = fields;
  const dispatch = [row, threads, tile, audit, settled, after, until, height, span];
  return { pipeline, indices: 6, instances: Math.ceil(threads / PAGE_SLOTS), dispatch };
}

/**
 * Runs a pass into a new texture of so many tiles, and reads that back.
 * @param {Gpu} gpu @param {Pass['inputs']} inputs @param {number} tiles @param {(target: Texture) => Draw[]} drawsInto
 */
export function readTiles(gpu, inputs, tiles, drawsInto) {
  const target = gpu.texture("rgba32sint", SHEET_WIDTH, tileLines(tiles));
  gpu.run({ targets: [target], clear: [0, 0, 0, 0], inputs, draws: drawsInto(target) });
  return gpu.device.read(target).finally(() => gpu.free(target));
}

export class Kernels {
  /** The table, the records, and the slots as of the last advance. @type {Pass['inputs']} */
  slots = {};
  /** What the next round writes its positions and velocities into. @type {(Texture | undefined)[]} */
  #spare = [undefined, undefined];
  #gpu;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.#gpu = gpu;
  }

  /** The kernel that advances a variant, once it is ready. @param {Variant} variant */
  pipeline(variant) {
    return this.#gpu.pipeline(ADVANCE, variant.kernel);
  }

  /**
   * Sends what has changed, and brings every page of the plan to the table's present.
   * @param {Table} table @param {Pool} pool @param {Plan} plan
   */
  advance(table, pool, plan) {
    const tableLines = Math.ceil(table.rows / SHEET_WIDTH);
    this.#send("table", table.words, tableLines, (line) => table.changed[line] || (line + 1) * SHEET_WIDTH > table.kept);
    table.changed = [];
    this.#send("records", pool.records, pool.records.length / LINE_WORDS, (line) => pool.changed[line]);
    pool.changed = [];
    // Each round goes from one pair of textures to the other, so every batch takes an odd number.
    const rounds = plan.batches.map(({ after, variant, words }) => {
      const affordable = MAX_COST / (Math.min(words.length / 4, BUSY_PAGES) * PAGE_SLOTS * variant.stepCost);
      return Math.ceil(-after / Math.max(Math.min(variant.roundTicks, Math.floor(affordable)), 1)) | 1;
    });
    for (let round = 0; round < Math.max(0, ...rounds); round++)
      this.#round(plan, rounds, round, tileLines(pool.extent));
  }

  /**
   * Counts the live particles and sums their fingerprints: all, or with `audit` those of an audit with one halving
   * fewer. Null until its shaders are ready.
   * @param {Plan} plan @returns {Promise<Tally> | null}
   */
  tally({ batches }, audit = 0) {
    if (!this.canTally(batches)) return null;
    const tiles = batches.map(({ words }) => Math.ceil(words.length / 4 / PAGE_SLOTS));
    const sums = readTiles(
      this.#gpu,
      this.slots,
      tiles.reduce((a, b) => a + b, 0),
      (target) => {
        let tile = 0;
        return batches.map(({ variant, words, row }, at) => {
          const pipeline = this.#gpu.pipeline(TALLY, variant.occupancy);
          return dispatchOf(pipeline, target, words.length / 4, { row, audit, tile: (tile += tiles[at]) - tiles[at] });
        });
      },
    );
    return sums.then((words) => {
      let [low, high, particles] = [0, 0, 0];
      for (let at = 0; at < words.length; at += 4) {
        low += words[at] >>> 0;
        high += words[at + 1];
        particles += words[at + 2];
      }
      const halves = [high + Math.floor(low / WORD), low].map((half) => (half >>> 0).toString(16).padStart(8, "0"));
      return { particles, checksum: halves.join("") };
    });
  }

  /** Starts compiling what a tally needs, and says whether that is ready. @param {{variant: Variant}[]} batches */
  canTally(batches) {
    return batches.map(({ variant }) => this.#gpu.pipeline(TALLY, variant.occupancy)).every(Boolean);
  }

  /**
   * @param {'table' | 'records'} name @param {Int32Array<ArrayBuffer>} words @param {number} lines
   * @param {(line: number) => boolean} hasChanged
   */
  #send(name, words, lines, hasChanged) {
    const old = this.slots[name];
    const texture = (this.slots[name] = this.#gpu.sheet(old, lines));
    for (let first = 0, end = 0; first < lines; first = ++end) {
      while (end < lines && (texture !== old || hasChanged(end))) end++;
      if (end > first) this.#gpu.device.write(texture, words.subarray(first * LINE_WORDS, end * LINE_WORDS), first);
    }
  }

  /** @param {Plan} plan @param {number[]} rounds @param {number} round @param {number} lines */
  #round({ batches, settledTick: settled }, rounds, round, lines) {
    const [gpu, inputs] = [this.#gpu, this.slots];
    const targets = this.#spare.map((texture) => gpu.sheet(texture, lines));
    /** @type {Draw[]} */
    const draws = [];
    let cost = 0;
    batches.forEach(({ variant, words, row, after: start }, at) => {
      if (round >= rounds[at]) return;
      const [after, until] = [round, round + 1].map((done) => start - Math.ceil((start * done) / rounds[at]));
      const pageCost = PAGE_SLOTS * Math.max(until - after, 1) * variant.stepCost;
      const most = Math.ceil(MAX_COST / pageCost);
      for (let first = 0; first < words.length / 4; first += most) {
        const pages = Math.min(most, words.length / 4 - first);
        if (cost && cost + pages * pageCost > MAX_COST) {
          gpu.run({ targets, inputs, draws: draws.splice(0) });
          cost = 0;
        }
        const fields = { row: row + first, settled, after, until };
        draws.push(dispatchOf(this.pipeline(variant), targets[0], pages * PAGE_SLOTS, fields));
        cost += pages * pageCost;
      }
    });
    gpu.run({ targets, inputs, draws });
    this.#spare = [inputs.positions, inputs.velocities];
    [inputs.positions, inputs.velocities] = targets;
  }
}
