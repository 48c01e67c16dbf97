// Writes the table that `sim/table.wgsl` reads: rows of four integers that name each other by index.

import { INIT_KINDS, UPDATE_KINDS } from "../timeline/kinds.js";
import { isExtended, layerOf } from "../timeline/look.js";
import { NO_TILT, boundLook, lookTracks, valueAt } from "../timeline/params.js";
import { TRIGGERS, triggerOf } from "../timeline/program.js";
import { LINE_WORDS, floatBits, withRoom } from "./sheet.js";

/** @import { Edition } from '../timeline/history.js' */
/** @import { Lineage } from '../timeline/program.js' */
/** @import { Program } from '../timeline/timeline.js' */
/** @import { Curve, Layer, Look, Module } from '../timeline/types.js' */

/** @typedef {{program: Program, edition: Edition}} Running */

/**
 * Rows that stay from one tick to the next: a program's, or those in which some editions differ from it.
 * @typedef {object} Stored
 * @property {number[]} modules Where each layer's begin.
 * @property {number[]} layers Each one's row.
 * @property {number[][]} heads The first row of each lineage's sources.
 * @property {number} rows How many it takes.
 * @property {number} round The last restart that used it.
 * @property {number[][]} values What the edition's own tracks gave its looks.
 */

/** With this many unused rows more than used ones, all are written anew. */
const SPARE_ROWS = 4096;

/** The numbers that the shaders have for those that do more than face the camera. @type {Record<string, number>} */
export const FACINGS = { velocity: 1, tumble: 2, fixed: 3, normal: 4, contact: 4 };

/** @type {Record<string, number>} */
const BLEND_FLAGS = { add: 1 << 16, screen: 1 << 16, premultiplied: 1 << 17, add_color: 3 << 16 };

/** A byte for the kind of each update module, in two words. @param {Layer} layer */
export function updateList({ update }) {
  const words = [0, 0];
  update.forEach(({ kind }, at) => (words[at >> 2] |= UPDATE_KINDS[kind].number << (at * 8)));
  return words;
}

/** What rests of the level comes first, then the rings and then the programs. They all stay from one tick to the next. */
export class Table {
  words = new Int32Array(LINE_WORDS);
  rows = 0;
  /** How many rows are as they were last sent, but for the lines that have `changed`. */
  kept = 0;
  /** @type {boolean[]} */
  changed = [];
  /** @type {WeakMap<Program | Edition, Stored>} */
  #stored = new WeakMap();
  /** An edition's own look shares those that no value changes. @type {WeakMap<Curve, number>} */
  #curves = new WeakMap();
  #programRows = 0;
  /** How many of those the last restart used, and how many restarts there have been. */
  #usedRows = 0;
  #round = 0;
  #ringRows = 0;

  /** Has the level and the rings take up so many rows. @param {number} rows */
  reserve(rows) {
    if (rows === this.#ringRows) return;
    this.words = withRoom(this.words, (this.#ringRows = rows) * 4);
    this.#dropPrograms();
  }

  /** Sets rows before the rings, and gives the next one's index. @param {number} row @param {ArrayLike<number>} words */
  keep(row, words) {
    const end = row * 4 + words.length;
    (this.words = withRoom(this.words, end)).set(words, row * 4);
    for (let line = Math.floor((row * 4) / LINE_WORDS); line * LINE_WORDS < end; line++) this.changed[line] = true;
    return end / 4;
  }

  /** Changes rows of the rings, within one line. @param {number} row @param {number[]} words */
  write(row, words) {
    for (let at = 0; at < words.length; at++) this.words[row * 4 + at] = words[at];
    this.changed[Math.floor((row * 4) / LINE_WORDS)] = true;
  }

  #dropPrograms() {
    this.#stored = new WeakMap();
    this.#curves = new WeakMap();
    this.#programRows = this.#ringRows;
  }

  /**
   * Drops all but the rings and the programs, and has those hold the given editions. It gives each one's `heads`.
   * @param {Running[]} running @param {number} present
   */
  restart(running, present) {
    if (this.#programRows - this.#ringRows > 2 * this.#usedRows + SPARE_ROWS) this.#dropPrograms();
    this.kept = this.rows = this.#programRows;
    this.#usedRows = 0;
    this.#round++;
    const heads = running.map(({ program, edition }) => {
      const plain = program.plain ?? program;
      const usual = this.#program(plain, plain, (index) => plain.values[index]);
      const values = edition.tracks.size ? lookTracks(program, edition).map((track) => track.at(present)) : [];
      if (!values.length && program === plain) return usual.heads;
      const value = (/** @type {number} */ index) => valueAt(program, edition, index, present);
      return this.#program(values.length ? edition : program, program, value, values, usual).heads;
    });
    this.#programRows = this.rows;
    return heads;
  }

  /** Appends whole rows, and gives the first one's index. @param {ArrayLike<number>} words */
  push(words) {
    const first = this.rows;
    this.rows += words.length >> 2;
    const all = (this.words = withRoom(this.words, this.rows * 4));
    // For a short list this is several times faster than `set`.
    for (let at = 0; at < words.length; at++) all[first * 4 + at] = words[at];
    return first;
  }

  /**
   * Writes a program unless it is there, but for what it shares with the `usual` one.
   * @param {Program | Edition} owner @param {Program} program @param {(index: number) => number[]} value
   * @param {number[][]} values @param {Stored} [usual]
   */
  #program(owner, { layers, lineages, bound, plain }, value, values = [], usual) {
    let stored = this.#stored.get(owner);
    // A track at rest gives the same list each time.
    if (!stored || values.some((it, at) => it !== stored?.values[at])) {
      const first = this.rows;
      const modules =
        usual?.modules ??
        layers.map((it) => this.push([...this.#modules(it.init, INIT_KINDS, bound), ...this.#modules(it.update, UPDATE_KINDS, bound)]));
      const rows = layers.map((layer, at) => {
        const { init, update, look, life } = layer;
        if (usual && !(values.length && look.bindings) && life === (plain?.layers ?? layers)[at].life) return usual.layers[at];
        const head = [...life, layer.position_bits, layer.velocity_bits, modules[at], init.length | (update.length << 8)];
        return this.push([...head, ...updateList(layer), ...this.#look(boundLook(look, value))]);
      });
      const heads = lineages.map((lineage) => this.#lineage(lineage, rows));
      this.#stored.set(owner, (stored = { modules, layers: rows, heads, rows: this.rows - first, round: 0, values }));
    }
    if (stored.round !== this.#round) this.#usedRows += stored.rows;
    stored.round = this.#round;
    return stored;
  }

  /**
   * Writes their own tables, and gives their other rows.
   * @param {Module[]} modules @param {typeof INIT_KINDS} kinds @param {Module[]} bound The program's that read values.
   */
  #modules(modules, kinds, bound) {
    return modules.flatMap((module) => {
      const { kind, rows, table = [] } = module;
      const head = [kinds[kind].number, this.push(table.flat()), table.length, module.bound ? 4 * bound.indexOf(module) + 1 : 0];
      return head.concat([0, 1, 2, 3].flatMap((row) => rows[row] ?? [0, 0, 0, 0]));
    });
  }

  /** Writes its curves, and gives the rows that `draw/look.wgsl` reads. @param {Look} look */
  #look(look) {
    const { flipbook, facing, palette = [], summed = [] } = look;
    /** A marked curve adds its two draws, or is a variance. @param {Curve} keys */
    const curve = (keys = [], isMarked = false) => {
      let row = this.#curves.get(keys);
      if (row === undefined) {
        this.#curves.set(keys, (row = this.rows));
        for (const [at, to] of keys) this.push(floatBits([at, +isMarked, 0, 0, ...to]));
      }
      return (row << 9) | keys.length;
    };
    const ranges = [look.size, look.height, look.alpha, look.brightness, look.turning];
    const [size, ...others] = ranges.map((keys, at) => curve(keys, summed[at]));
    const frames = (flipbook?.frames || 1) | (flipbook?.random_start ? 1 << 16 : 0) | ((flipbook?.skip ?? 0) << 17);
    const rows = [
      ...[size, curve(look.color), curve(look.color_variance ?? look.other_color, !!look.color_variance)],
      (this.push(floatBits(palette.flat())) << 9) | palette.length,
      ...floatBits([...look.rotation, ...look.spin, ...look.spin_acceleration]),
      layerOf(look.texture) | BLEND_FLAGS[look.blend],
      ...floatBits([look.stretch ?? 0]),
      ...others,
      ...[flipbook?.columns || 1, flipbook?.rows || 1, frames],
      ...floatBits([flipbook?.fps ?? -1, ...(facing?.normal ?? [0, 0, 0])]),
      FACINGS[facing?.type ?? ""] ?? 0,
    ];
    if (!isExtended(look)) return rows;
    const { pivot = [0, 0, 0], band, tilt = NO_TILT, rim = 0 } = look;
    const points = band?.plane ? [band.plane, band.plane] : band?.span;
    return rows.concat(
      [...floatBits(pivot), +!!look.is_lit | (+!!look.is_mirrored << 1)],
      [curve(look.depth), curve(look.dissolve?.amount), ...floatBits([rim, 0])],
      floatBits(points?.flatMap((point) => [...point, 0]) ?? tilt.flat()),
    );
  }

  /** @param {Lineage} lineage @param {number[]} layerRows */
  #lineage({ root, layers, links, fanout }, layerRows) {
    const rows = [layerRows[root], ...links.map((child) => layerRows[child.layer])];
    const first = this.push([rows[0], 0, fanout, 0, 1, 1, 0, 0, 0, 0, 0, 0]);
    let siblings = fanout;
    links.forEach((child, at) => {
      const [{ children, position_bits }, layer] = [layers[at], layers[at + 1]];
      const when = TRIGGERS.indexOf(triggerOf(child)) | (child.inherit_color ? 256 : 0) | (child.is_aligned ? 512 : 0);
      siblings /= child.count[1];
      this.push([rows[at + 1], children.indexOf(child), siblings, position_bits - layer.position_bits]);
      this.push([...child.count, ...child.inherit_velocity]);
      this.push([when, child.when?.interval ?? 0, layer.places ?? 0, 0]);
    });
    return [rows[links.length], first, links.length, fanout];
  }
}
