// All that particles are computed from: programs, windows, bursts and tracks.

import { Edition, EmitterHistory } from "./history.js";
import { lineagesOf } from "./program.js";
import { NEVER } from "./track.js";

/** @import { Lineage } from './program.js' */
/** @import { Layer, Rewrite, Stage } from './types.js' */

/**
 * @typedef {object} Program
 * @property {Layer[]} layers None, like its lineages, if this version cannot run it.
 * @property {Lineage[]} lineages
 * @property {number} reach Its longest chain of lives, in ticks.
 * @property {number} users
 * @property {string} [problem]
 */

/** @type {Stage} */
const DEFAULT_STAGE = { background: [0, 0, 0, 255], bloom: 0, tone_mapping: "soft", camera: null, y_down: false };

/** @type {Record<string, 'position' | 'target' | 'rotation' | 'scale' | 'intensity' | 'tint'>} */
const STEERED = {
  moved: "position",
  aimed: "target",
  turned: "rotation",
  scaled: "scale",
  throttled: "intensity",
  tinted: "tint",
};

/** @param {{layers: Layer[]}} wire @returns {Program} */
export function readProgram({ layers }) {
  try {
    const lineages = lineagesOf(layers);
    return { layers, lineages, reach: Math.max(0, ...lineages.map((it) => it.reach)), users: 0 };
  } catch (error) {
    return { layers: [], lineages: [], reach: 0, users: 0, problem: /** @type {Error} */ (error).message };
  }
}

/** The hashes of the stored textures that it draws with. @param {Program} program */
export function texturesOf({ layers }) {
  return layers.flatMap(({ look: { texture } }) => (typeof texture === "object" ? texture.stored : []));
}

/** A scene's recent past and announced future. */
export class Timeline {
  /** By hash. @type {Map<string, Program>} */
  programs = new Map();
  /** By serial, oldest first. @type {Map<number, EmitterHistory>} */
  emitters = new Map();
  /** What its scene wants viewers to get ready for, by the effects' names. @type {Map<string, Program>} */
  preload = new Map();

  /** @param {any} wire A snapshot's timeline, as parsed. It is not changed. */
  constructor({ earliest = -NEVER, stage = {}, programs = {}, emitters = [], preload = {} } = {}) {
    /** The first tick whose particles can still be computed. @type {number} */
    this.earliest = earliest;
    /** @type {Stage} */
    this.stage = { ...DEFAULT_STAGE, ...stage };
    for (const hash in programs) this.#load(hash, programs[hash]);
    for (const effect in preload) this.preload.set(effect, readProgram(preload[effect]));
    for (const wire of emitters) this.#add(new EmitterHistory(wire, (track) => track));
  }

  /** @param {Edition} edition @returns {Program} */
  programOf({ program }) {
    return this.programs.get(program) ?? { layers: [], lineages: [], reach: 0, users: 0, problem: "it has no program" };
  }

  /** The longest chain of lives in any of an emitter's editions. @param {EmitterHistory} history */
  reach(history) {
    return Math.max(...history.editions.map((edition) => this.programOf(edition).reach));
  }

  /**
   * Takes in one event, and says what has to be computed again. Unknown ones, and those about unknown emitters,
   * are ignored.
   * @param {any} event @returns {Rewrite | null}
   */
  apply(event) {
    const { type, emitter, tick } = event;
    if (type === "program") this.#load(event.hash, event.program);
    if (type === "preloaded" && event.program) this.preload.set(event.effect, readProgram(event.program));
    else if (type === "preloaded") this.preload.delete(event.effect);
    if (type === "staged") this.stage = { ...DEFAULT_STAGE, ...event.stage };
    if (type === "created") this.#add(new EmitterHistory(event, (start) => ({ start })));
    if (type === "outlived" || type === "forgotten") this.earliest = Math.max(this.earliest, tick);
    const history = this.emitters.get(emitter);
    const from = history && this.#change(history, event);
    return from === undefined ? null : { emitter, from };
  }

  /** Drops what only earlier ticks depend on. @param {number} earliest */
  trim(earliest) {
    this.earliest = Math.max(this.earliest, earliest);
    // A birth looks one tick back, for the path that the emitter came along.
    for (const history of this.emitters.values()) history.trim(earliest - this.reach(history) - 1);
  }

  /** @param {EmitterHistory} history @param {any} event @returns {number | undefined} The first tick affected. */
  #change(history, event) {
    const { current, editions } = history;
    const { type, tick, key, windows, burst } = event;
    if (Object.hasOwn(STEERED, type)) {
      history[STEERED[type]].push(key);
      // A tint is only drawn with.
      return type === "tinted" ? undefined : key.tick;
    }
    switch (type) {
      case "windows":
        current.extend(windows);
        return windows[0] && Math.max(windows[0][0], current.veiledUntil);
      case "burst":
        current.bursts.push(burst);
        return burst.tick;
      case "edited":
        current.cut(tick);
        editions.push(new Edition({ edits: current.edits + 1, program: event.program }));
        this.#use(history, history.current);
        return tick;
      case "cut":
        current.cut(tick);
        return tick;
      case "cleared":
        return (history.cleared = tick);
      case "faded":
        history.visibleWithin = event.visible_within ?? 0;
        break;
      case "handover":
        current.handovers.push(event.handover);
        break;
      case "veiled":
        current.veiledUntil = event.until;
        break;
      case "outlived": {
        const index = editions.findIndex((edition) => edition.edits === event.edits && edition !== current);
        if (index >= 0) this.#release(editions.splice(index, 1));
        break;
      }
      case "forgotten":
        this.emitters.delete(history.serial);
        this.#release(editions);
    }
  }

  /** @param {string} hash @param {{layers: Layer[]}} program */
  #load(hash, program) {
    if (!this.programs.has(hash)) this.programs.set(hash, readProgram(program));
  }

  /** @param {EmitterHistory} history */
  #add(history) {
    for (const edition of history.editions) this.#use(history, edition);
    this.emitters.set(history.serial, history);
  }

  /** @param {EmitterHistory} history @param {Edition} edition */
  #use({ id }, edition) {
    const program = this.programOf(edition);
    program.users++;
    if (program.problem) console.warn(`Sparkcast leaves out the emitter "${id}": ${program.problem}`);
  }

  /** A program goes with its last user. @param {Edition[]} editions */
  #release(editions) {
    for (const edition of editions) if (!--this.programOf(edition).users) this.programs.delete(edition.program);
  }
}
