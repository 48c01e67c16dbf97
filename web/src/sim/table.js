// Writes the table that `sim/table.wgsl` reads: rows of four integers that name each other by index.

import { INIT_KINDS, UPDATE_KINDS } from "../timeline/kinds.js";
import { TRIGGERS, triggerOf } from "../timeline/program.js";
import { LINE_WORDS, floatBits, withRoom } from "./sheet.js";

/** @import { Lineage } from '../timeline/program.js' */
/** @import { Program } from '../timeline/timeline.js' */
/** @import { Curve, Layer, Look, Module } from '../timeline/types.js' */

/** In the order of their texture array. */
export const BUILT_IN_TEXTURES = ["dot", "star", "disc", "ring", "square", "puff"];

/** Each at one less than its number in the shaders. */
export const FACINGS = ["velocity", "tumble", "fixed"];

/** @type {Record<string, number>} */
const BLEND_FLAGS = { add: 1 << 16, screen: 1 << 16, premultiplied: 1 << 17, add_color: 3 << 16 };

/** A byte for the kind of each update module, in two words. @param {Layer} layer */
export function updateList({ update }) {
  const words = [0, 0];
  update.forEach(({ kind }, at) => (words[at >> 2] |= UPDATE_KINDS[kind].number << (at * 8)));
  return words;
}

/** The rings come first and then the programs. Both stay from one tick to the next. */
export class Table {
  words = new Int32Array(LINE_WORDS);
  rows = 0;
  /** How many rows are as they were last sent, but for the lines that have `changed`. */
  kept = 0;
  /** @type {boolean[]} */
  changed = [];
  /** The first row of each lineage's sources. @type {Map<Lineage, number[]>} */
  heads = new Map();
  /** @type {Set<Program>} */
  #programs = new Set();
  #programRows = 0;
  #ringRows = 0;

  /** Has the rings take up so many rows. @param {number} rows */
  reserve(rows) {
    if (rows === this.#ringRows) return;
    this.words = withRoom(this.words, (this.#ringRows = rows) * 4);
    this.#dropPrograms();
  }

  /** Changes rows of the rings, within one line. @param {number} row @param {number[]} words */
  write(row, words) {
    for (let at = 0; at < words.length; at++) this.words[row * 4 + at] = words[at];
    this.changed[Math.floor((row * 4) / LINE_WORDS)] = true;
  }

  #dropPrograms() {
    this.#programs.clear();
    this.heads.clear();
    this.#programRows = this.#ringRows;
  }

  /** Drops all but the rings and the programs, and has those be the given ones. @param {Program[]} programs */
  restart(programs) {
    if (this.#programs.size > 2 * programs.length) this.#dropPrograms();
    this.kept = this.rows = this.#programRows;
    for (const program of programs.filter((it) => !this.#programs.has(it))) {
      const layerRows = new Map(program.layers.map((layer) => [layer, this.#layer(layer)]));
      for (const lineage of program.lineages) this.heads.set(lineage, this.#lineage(lineage, layerRows));
      this.#programs.add(program);
    }
    this.#programRows = this.rows;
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

  /** @param {Layer} layer */
  #layer(layer) {
    const { init, update } = layer;
    const modules = this.push([...this.#modules(init, INIT_KINDS), ...this.#modules(update, UPDATE_KINDS)]);
    const head = [...layer.life, layer.position_bits, layer.velocity_bits, modules, init.length | (update.length << 8)];
    return this.push([...head, ...updateList(layer), ...this.#look(layer.look)]);
  }

  /** Writes their own tables, and gives their other rows. @param {Module[]} modules @param {typeof INIT_KINDS} kinds */
  #modules(modules, kinds) {
    return modules.flatMap(({ kind, rows, table = [] }) => {
      const head = [kinds[kind].number, this.push(table.flat()), table.length, 0];
      return head.concat([0, 1, 2, 3].flatMap((row) => rows[row] ?? [0, 0, 0, 0]));
    });
  }

  /** Writes its curves, and gives the rows that `draw/look.wgsl` reads. @param {Look} look */
  #look(look) {
    const { flipbook, facing, palette = [], summed = [] } = look;
    /** A marked curve adds its two draws, or is a variance. @param {Curve} keys */
    const curve = (keys = [], isMarked = false) => {
      return (this.push(floatBits(keys.flatMap(([at, to]) => [at, +isMarked, 0, 0, ...to]))) << 9) | keys.length;
    };
    const ranges = [look.size, look.height, look.alpha, look.brightness, look.turning];
    const [size, ...others] = ranges.map((keys, at) => curve(keys, summed[at]));
    // A stored texture is a dot until it has arrived.
    const texture = Math.max(
      0,
      BUILT_IN_TEXTURES.findIndex((name) => name === look.texture),
    );
    const frames = (flipbook?.frames || 1) | (flipbook?.random_start ? 1 << 16 : 0);
    return [
      ...[size, curve(look.color), curve(look.color_variance ?? look.other_color, !!look.color_variance)],
      (this.push(floatBits(palette.flat())) << 9) | palette.length,
      ...floatBits([...look.rotation, ...look.spin, ...look.spin_acceleration]),
      texture | BLEND_FLAGS[look.blend],
      ...floatBits([look.stretch ?? 0]),
      ...others,
      ...[flipbook?.columns || 1, flipbook?.rows || 1, frames],
      ...floatBits([flipbook?.fps ?? -1, ...(facing?.normal ?? [0, 0, 0])]),
      FACINGS.indexOf(facing?.type ?? "") + 1,
    ];
  }

  /** @param {Lineage} lineage @param {Map<Layer, number>} layerRows */
  #lineage({ layers, links, fanout }, layerRows) {
    const rows = layers.map((layer) => layerRows.get(layer) ?? 0);
    const first = this.push([rows[0], 0, fanout, 0, 1, 1, 0, 0, 0, 0, 0, 0]);
    let siblings = fanout;
    links.forEach((child, at) => {
      const [{ children, position_bits }, layer] = [layers[at], layers[at + 1]];
      const when = TRIGGERS.indexOf(triggerOf(child)) | (child.inherit_color ? 256 : 0);
      siblings /= child.count[1];
      this.push([rows[at + 1], children.indexOf(child), siblings, position_bits - layer.position_bits]);
      this.push([...child.count, ...child.inherit_velocity]);
      this.push([when, child.when?.interval ?? 0, layer.places ?? 0, 0]);
    });
    return [rows[links.length], first, links.length, fanout];
  }
}
