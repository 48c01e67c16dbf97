// Lays the pages out for one tick: by shader for the kernels, and in order for drawing. Ticks in the table count
// from that one.

import { boundLook, boundRows, valueAt } from "../timeline/params.js";
import { isThrottled } from "./pose.js";
import { Lane, POSE, movingTicks, sampledTicks } from "./rings.js";
import { LONG_AGO, floatBits, positionRows } from "./sheet.js";
import { MAX_HALVINGS, subsetOf } from "./subset.js";
import { surfaceOf } from "./surface.js";
import { SLOTS_DESCENDED, variantOf } from "./variant.js";

/** @import { EmitterHistory } from '../timeline/history.js' */
/** @import { Lineage } from '../timeline/program.js' */
/** @import { Group, Groups } from './groups.js' */
/** @import { LevelRows } from './level-rows.js' */
/** @import { Surface } from './surface.js' */
/** @import { Running, Table } from './table.js' */
/** @import { Switches, Variant } from './variant.js' */

/**
 * Pages that one pipeline advances together, whichever emitters they belong to.
 * @typedef {object} Batch
 * @property {Variant} variant
 * @property {number[]} words Its pages' rows.
 * @property {number} row Where those are in the table.
 * @property {number} after No slot needs this tick or an earlier one computed.
 */

/**
 * Pages that follow each other in drawing order and are drawn by one pipeline. It `isSolid` if neither its look nor
 * its emitters let light through it.
 * @typedef {{variant: Variant, row: number, pages: number, surface?: Surface, isSolid: boolean}} Run
 */

const EMPTY_ROW = [0, 0, 0, 0];

export class Plan {
  /** @type {Batch[]} */
  batches = [];
  /** @type {Run[]} */
  runs = [];
  /** Whether pages are missing or rough, since their shaders are being compiled. */
  isBehind = false;
  /** For each kernel, the batch that resumes and the one that starts from birth. @type {Map<Switches, Batch[]>} */
  #gathered = new Map();
  /** @type {number[]} */
  #drawn = [];
  /** The rows that are to name the level. @type {number[]} */
  #levelReaders = [];
  /** None of their particles needs this tick or an earlier one computed. */
  #levelAfter = 0;
  #table;
  #present;
  #isReady;

  /**
   * @param {Table} table @param {number} last @param {number} present
   * @param {(variant: Variant, toDraw?: boolean) => boolean} isReady
   *   Whether its shaders are. Asking starts compiling them.
   */
  constructor(table, last, present, isReady) {
    this.#table = table;
    this.#present = present;
    this.#isReady = isReady;
    /** The tick that settled slots were left at. */
    this.settledTick = this.#relative(last);
  }

  /**
   * Adds an edition's pages, which count as settled from then on.
   * @param {Running & {history: EmitterHistory, lineages: Groups[]}} running
   * @param {number[][]} heads The first row of each lineage's sources.
   * @param {number[] | undefined} anchor The row of its placements.
   * @param {(Lane | undefined)[]} lanes Those of its tracks that are in the rings.
   */
  add(running, heads, anchor, lanes = []) {
    const [{ history, edition, program, lineages }, present] = [running, this.#present];
    let shared, values;
    for (const [index, groups] of lineages.entries()) {
      const { lineage } = groups;
      for (const group of groups.all()) {
        if (!group.pages.length) continue;
        shared ??= this.#tracks(history, program.reach, lanes);
        values ??= this.#values(running);
        const { burst, window, copy = 0 } = group;
        const origin = burst?.position
          ? [this.#table.push(positionRows(burst.position, 0, 0)), 0, 0, 0]
          : shared.emitter;
        let awake = EMPTY_ROW;
        if (window) {
          const last = Math.min(present, window.until - 1);
          const ticks = last - window.from;
          awake = [this.#relative(last), ticks / 65536, ticks & 65535, window.elapsed];
        }
        const [ofRoots, ofFamilies] = subsetOf(MAX_HALVINGS, lineage, burst?.count);
        const rest = [present - history.epoch, copy, lineage.layers[0].places ?? 0, ofRoots | (ofFamilies << 8)];
        const { emitter, goal, poses, tint } = shared;
        this.#table.push(values);
        const source = this.#table.push(heads[index]);
        for (const row of [origin, emitter, goal, awake, poses, rest, tint, anchor ?? EMPTY_ROW]) this.#table.push(row);
        if (lineage.isInLevel) {
          // The level of a prewarm's last tick stands in for all the earlier ones.
          this.#levelReaders.push(this.#table.push([0, burst ? LONG_AGO : this.#relative(edition.veiledUntil), 0, 0]));
        }
        if (history.visibleWithin) this.#table.words[(source + 8) * 4 + 3] = floatBits([history.visibleWithin])[0];
        // Only a population's births are thinned out in the shader.
        const isPosed = shared.isPosed || (!!window && (copy > 0 || isThrottled(history, present)));
        const variant = this.#choose(group, variantOf(lineage, !!window, isPosed, !!anchor));
        if (this.#addPages(lineage, variant, group, source)) this.#addRun(running, variant, group.pages.length);
      }
    }
  }

  /** Writes the level if any particle reads it, and the pages' rows. @param {LevelRows} level */
  finish(level) {
    if (this.#levelReaders.length) {
      const head = level.push(this.#table, this.#present + this.#levelAfter, this.#present);
      for (const row of this.#levelReaders) this.#table.words[row * 4] = head;
    }
    for (const batch of this.batches) batch.row = this.#table.push(batch.words);
    // A ribbon looks one page back and two ahead, and beyond the table's end lie stale rows.
    const first = this.#table.push(EMPTY_ROW.concat(this.#drawn, EMPTY_ROW, EMPTY_ROW)) + 1;
    for (const run of this.runs) run.row += first;
  }

  /** @param {number} tick */
  #relative(tick) {
    return Math.max(LONG_AGO, Math.min(tick - this.#present, 0));
  }

  /** Writes the rows that values give its modules, and gives the row that names them, if any. @param {Running} running */
  #values({ program, edition }) {
    if (!program.rowValues) return [];
    const tracks = [...edition.tracks].flatMap(([index, track]) => (index < program.rowValues ? track : []));
    const [first, last] = movingTicks(tracks, program.reach, this.#present);
    let row = 0;
    for (let tick = first; tick <= last; tick++) row = this.#table.push(boundRows(program, edition, tick));
    return [row, this.#relative(first), this.#relative(last), this.#table.rows - row];
  }

  /** @param {EmitterHistory} history @param {number} reach @param {(Lane | undefined)[]} lanes */
  #tracks(history, reach, lanes) {
    const table = this.#table;
    let isPosed = false;
    const [emitter, goal, poses] = [0, 1, POSE].map((kind) => {
      const lane = lanes[kind] ?? new Lane(history, kind);
      if (!lanes[kind]) {
        [lane.first, lane.last] = sampledTicks(history, kind, reach, this.#present);
        lane.fill((words) => table.push(words));
      }
      isPosed ||= lane.posed >= lane.first;
      const row = lanes[kind] ? lane.rowOf(lane.last) : table.rows - lane.stride;
      return [row, this.#relative(lane.first), this.#relative(lane.last), lane.stride];
    });
    const tint = history.tint.derived(this.#present, (channels) => floatBits(channels.map((it) => it / 65535)));
    return { emitter, goal, poses, tint, isPosed };
  }

  /**
   * When an emitter first turns, its particles go on as they were until the shaders for that are ready, and are
   * then computed again. Else they would blink.
   * @param {Group} group @param {Variant} wanted
   */
  #choose(group, wanted) {
    const old = group.variant ?? wanted;
    if (old !== wanted && old.material.IS_ANCHORED === wanted.material.IS_ANCHORED && !this.#isReady(wanted, true)) {
      this.isBehind = group.isRough = true;
      return old;
    }
    if (group.isRough) for (const page of group.pages) page.settled = 0;
    group.isRough = false;
    return (group.variant = wanted);
  }

  /**
   * Says whether it could.
   * @param {Lineage} lineage @param {Variant} variant @param {Group} group @param {number} source
   */
  #addPages({ reach, last, isFated, isInLevel }, variant, { pages }, source) {
    if (!this.#isReady(variant)) {
      this.isBehind = true;
      for (const page of pages) page.settled = 0;
      return false;
    }
    const pair = this.#gathered.get(variant.kernel) ?? [];
    this.#gathered.set(variant.kernel, pair);
    const isDescended = variant.occupancy.SLOTS === SLOTS_DESCENDED;
    for (const page of pages) {
      const { index, base, used, settled, firstOrdinal } = page;
      // A child that is born now replays its ancestors, unless its slot follows them.
      const mayBear = settled < used || (!isFated && page.ends - last.life[1] - this.#present > this.settledTick);
      const isFresh = !settled || (isDescended && mayBear);
      const batch = pair[+isFresh] ?? { variant, words: [], row: 0, after: 0 };
      if (!pair[+isFresh]) this.batches.push((pair[+isFresh] = batch));
      if (variant.roundTicks < batch.variant.roundTicks) batch.variant = variant;
      batch.after = Math.min(batch.after, Math.max(-reach, isFresh ? this.#relative(base - 1) : this.settledTick));
      if (isInLevel) {
        const needed = Math.max(-reach, settled ? this.settledTick : this.#relative(base - 1));
        this.#levelAfter = Math.min(this.#levelAfter, needed);
      }
      const counts = used | (settled << 7) | (firstOrdinal << 14);
      batch.words.push(index, source, this.#relative(base), counts);
      this.#drawn.push(index, source, this.#relative(base), counts);
      page.settled = used;
    }
    return true;
  }

  /**
   * Has the last pages drawn.
   * @param {Running & {history: EmitterHistory}} running @param {Variant} variant @param {number} pages
   */
  #addRun({ history, program, edition }, variant, pages) {
    const [run, { material, assetKey, look }, present] = [this.runs.at(-1), variant, this.#present];
    const value = (/** @type {number} */ index) => valueAt(program, edition, index, present);
    const surface = material.IS_MESH || material.HAS_SURFACE ? surfaceOf(boundLook(look, value)) : undefined;
    const isSolid = !!surface?.isSolid && !history.visibleWithin && history.tint.at(present)[3] === 65535;
    if (run?.variant.material === material && run.variant.assetKey === assetKey && run.surface?.key === surface?.key) {
      run.pages += pages;
      run.isSolid &&= isSolid;
    } else this.runs.push({ variant, row: this.#drawn.length / 4 - pages, pages, surface, isSolid });
  }
}
