// Writes a level as the rows that `sim/level.wgsl` reads. sim/src/level/rows.rs says how they are laid out.
//
// Most props never move. They stay at the start of the table, after the colliders, so a frame writes only the others.

import { NEVER, hullOf } from "../timeline/track.js";
import { fixedProduct, fixedSine, rotationMatrix } from "./pose.js";
import { movingTicks } from "./rings.js";
import { LONG_AGO, positionRows } from "./sheet.js";
import { writeTree } from "./tree.js";

/** @import { Asset } from '../client/assets.js' */
/** @import { Level, Prop } from '../timeline/level.js' */
/** @import { Form, Wind } from '../timeline/types.js' */
/** @import { Table } from './table.js' */
/** @import { Leaf } from './tree.js' */

/** A reach that has no end. */
export const ENDLESS = 2 ** 31 - 1;
/** The first kind of form that is a force's. */
export const FORM_ATTRACTOR = 3;
const SAMPLE_ROWS = 7;
/** The turns in a tick of the three waves that gusts are made of. */
const GUST_WAVES = [13506187, 34087042, 86244323];

/** How far the air goes on a tick. @param {Wind[]} winds @param {number} tick */
function windAt(winds, tick) {
  const wind = winds.filter((it) => it.tick <= tick).pop();
  if (!wind) return [0, 0, 0];
  const [slow, middle, quick] = GUST_WAVES.map((turn) => fixedSine(Math.imul(tick - wind.epoch, turn)) >> 16);
  const gust = (wind.gusts * ((2 * slow + middle + quick) >> 2)) >> 14;
  // The whole product could pass 2^53.
  return wind.velocity.map((part) => part + Math.floor(part / 16384) * gust + (((part & 16383) * gust) >> 14));
}

/** The corners of the box around a form. @param {Form} form @param {number[]} place @param {number[][]} turn */
function formBox({ reach }, place, turn) {
  return [-1, 1].map((side) =>
    turn.map((row, axis) => {
      if (row.some((entry, own) => entry && reach[own] === ENDLESS)) return side * ENDLESS;
      const half = row.reduce((sum, entry, own) => sum + fixedProduct(Math.abs(entry), reach[own]), 3);
      return (Math.floor(place[axis] / 65536) + side * half) | 0;
    }),
  );
}

export class LevelRows {
  /** Those that stay in the table. @type {Prop[]} */
  #resting = [];
  /** The row at which each collider begins, by its path. @type {Map<string | undefined, number>} */
  #starts = new Map();
  /** The nodes of the resting solids, and of the resting forces. @type {number[][]} */
  #trees = [[], []];
  /** @type {Prop[]} */
  #others = [];
  /** @type {Wind[]} */
  #winds = [];
  #colliderRows = 0;
  /** How many it keeps at the start of the table. */
  rows = 0;

  /**
   * Brings those up to date. No tick before `first` will be asked for.
   * @param {Table} table @param {Level} level @param {Map<string, Asset>} assets They include its colliders.
   * @param {number} first
   */
  keep(table, { props, colliders, winds }, assets, first) {
    /** @type {Prop[]} */
    const resting = [];
    [this.#others, this.#winds] = [[], winds];
    for (const prop of props.values()) {
      const settled = Math.max(prop.from, ...prop.position.motion(), ...prop.rotation.motion());
      (settled < first && prop.until === NEVER ? resting : this.#others).push(prop);
    }
    const paths = [...colliders];
    const hasSame = paths.length === this.#starts.size && paths.every((path) => this.#starts.has(path));
    if (!hasSame) {
      this.#starts.clear();
      this.#colliderRows = 0;
      for (const path of paths) {
        this.#starts.set(path, this.#colliderRows);
        this.#colliderRows = table.keep(this.#colliderRows, assets.get(path)?.collider ?? []);
      }
    } else if (resting.length === this.#resting.length && resting.every((it, at) => it === this.#resting[at])) return;
    /** @type {number[]} */
    const words = [];
    this.#resting = resting;
    // The shader takes a sample in row 0 for none.
    const base = this.#colliderRows || Math.min(resting.length, 1);
    this.#trees = this.#write(resting, first, first, base, words);
    this.rows = table.keep(base, words);
  }

  /**
   * Appends the rest, which is right for the ticks after `first`, and gives its head's row.
   * @param {Table} table @param {number} first @param {number} present
   */
  push(table, first, present) {
    const wind = this.#winds.at(-1);
    const isSteady = !wind || (wind.tick <= first && !wind.gusts);
    const firstWind = isSteady ? present : first;
    let lastWind = 0;
    for (let tick = firstWind; tick <= present; tick++) lastWind = table.push(positionRows(windAt(this.#winds, tick), 0, 0));
    /** @type {number[]} */
    const words = [];
    const trees = this.#write(this.#others, first, present, table.rows, words);
    table.push(words);
    const ranges = trees.flatMap((tree, kind) => [table.push(this.#trees[kind]), table.push(tree) + tree.length / 4]);
    return table.push([...ranges, lastWind, firstWind - present, 0, 0]);
  }

  /**
   * Writes props into words that are to stand after `base` rows, and gives the trees of the solids and of the forces.
   * @param {Prop[]} props @param {number} first @param {number} present @param {number} base @param {number[]} words
   */
  #write(props, first, present, base, words) {
    const relative = (/** @type {number} */ tick) => Math.max(LONG_AGO, Math.min(tick - present, 1));
    /** @type {Leaf[][]} */
    const leaves = [[], []];
    for (const { serial, form, group, from, until, position, rotation, collider } of props) {
      const [start, end] = [Math.max(from, first), Math.min(until - 1, present)];
      if (start > end) continue;
      const ticks = movingTicks([position, rotation], end - start, end);
      /** @type {number[][]} */
      const corners = [];
      let before;
      for (let tick = ticks[0]; tick <= ticks[1]; tick++) {
        const [place, matrix] = [position.at(tick), rotation.derived(tick, rotationMatrix)];
        const turn = [0, 3, 6].map((at) => matrix.slice(at, at + 3));
        const stand = [...positionRows(place, 0, 0), ...turn.flatMap((row) => [...row, 0])];
        const hasJumped = position.jumpsAt(tick) || rotation.jumpsAt(tick);
        const hasGlided = !hasJumped && !!before?.some((word, at) => word !== stand[at]);
        corners.push(...formBox(form, place, turn));
        const [low, high] = hullOf(corners.slice(hasGlided ? -4 : -2));
        words.push(...low, +hasGlided, ...high, 0, ...stand);
        before = stand;
      }
      const item = base + words.length / 4;
      // One that has always been there reads the same on every later tick.
      const life = [from < first ? LONG_AGO : relative(from), relative(until)];
      words.push(item - SAMPLE_ROWS, ...ticks.map(relative), serial, ...life, group, this.#starts.get(collider) ?? 0);
      words.push(...form.rows.flat());
      leaves[+(form.rows[0][0] >= FORM_ATTRACTOR)].push({ box: hullOf(corners), item });
    }
    return leaves.map((ofKind) => {
      /** @type {number[]} */
      const tree = [];
      writeTree(ofKind, tree);
      return tree;
    });
  }
}
