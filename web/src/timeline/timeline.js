// All that particles are computed from: programs, windows, bursts and tracks.

import { Edition, EmitterHistory, valueTrack } from "./history.js";
import { LEVEL, Level } from "./level.js";
import { assetsOf, canHide } from "./look.js";
import { boundModules, withSteps } from "./params.js";
import { lineagesOf } from "./program.js";
import { NEVER } from "./track.js";

/** @import { Lineage } from './program.js' */
/** @import { Layer, Module, Rewrite, Stage } from './types.js' */

/**
 * @typedef {object} Program
 * @property {Layer[]} layers None, like its lineages, if this version cannot run it.
 * @property {Lineage[]} lineages
 * @property {number} reach Its longest chain of lives, in ticks.
 * @property {number} levelReach The longest that reads the level, or 0.
 * @property {number[][]} values Those of an emitter that gives no parameters.
 * @property {number} rowValues How many of the first are rows of modules. Looks read the others.
 * @property {Module[]} bound The modules that read any.
 * @property {string[]} assets The paths of the textures and meshes that a viewer has to fetch for it.
 * @property {boolean} hides Whether it has meshes that can hide what is behind them.
 * @property {Map<string, Program>} stepped Its forms with editions' steps, by `stepsKey`.
 * @property {Program} [plain] For one with steps, the same program without them.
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

/** @param {{layers: Layer[], values?: number[][]}} wire @param {string} [problem] @returns {Program} */
export function readProgram({ layers, values = [] }, problem) {
  try {
    const [lineages, bound] = [lineagesOf(layers), layers.flatMap(boundModules)];
    const reach = Math.max(0, ...lineages.map((it) => it.reach));
    const levelReach = Math.max(0, ...lineages.map((it) => (it.isInLevel ? it.reach : 0)));
    const rowValues = 2 * bound.flatMap((module) => module.bound).length;
    const [assets, hides] = [layers.flatMap(({ look }) => assetsOf(look)), layers.some(({ look }) => canHide(look))];
    return { layers, lineages, reach, levelReach, values, rowValues, bound, assets, hides, stepped: new Map(), users: 0, problem };
  } catch (error) {
    return readProgram({ layers: [] }, /** @type {Error} */ (error).message);
  }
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
  constructor({ earliest = -NEVER, stage = {}, programs = {}, emitters = [], preload = {}, level = {} } = {}) {
    /** The first tick whose particles can still be computed. @type {number} */
    this.earliest = earliest;
    /** @type {Stage} */
    this.stage = { ...DEFAULT_STAGE, ...stage };
    this.level = new Level(level);
    for (const hash in programs) this.#load(hash, programs[hash]);
    for (const effect in preload) this.preload.set(effect, readProgram(preload[effect]));
    for (const wire of emitters) this.#add(new EmitterHistory(wire, (track) => track));
  }

  /** @param {Edition} edition @returns {Program} */
  programOf({ program, stepsKey }) {
    const plain = this.programs.get(program) ?? readProgram({ layers: [] }, "it has no program");
    return plain.stepped.get(stepsKey) ?? plain;
  }

  /** Whether it has a program that this version cannot run. */
  get isIncomplete() {
    return this.#allPrograms().some((it) => it.problem);
  }

  /** The longest chain of lives that reads the level, in ticks. */
  get levelReach() {
    return this.#allPrograms().reduce((most, it) => Math.max(most, it.levelReach), 0);
  }

  /** The longest chain of lives in any of an emitter's editions. @param {EmitterHistory} history */
  reach(history) {
    return Math.max(...history.editions.map((edition) => this.programOf(edition).reach));
  }

  /**
   * Takes in one event, and says what has to be computed again. Unknown ones, and those about unknown emitters,
   * are ignored.
   * @param {any} event @param awaited A tick whose particles are not to be dropped. @returns {Rewrite | null}
   */
  apply(event, awaited = NEVER) {
    const { type, emitter, tick } = event;
    if ((type === "outlived" || type === "forgotten") && tick > awaited) {
      for (const it of this.emitters.get(emitter)?.editions ?? []) it.isOutlived ||= it.edits === event.edits;
      return null;
    }
    if (type === "program") this.#load(event.hash, event.program);
    if (type === "preloaded" && event.program) this.preload.set(event.effect, readProgram(event.program));
    else if (type === "preloaded") this.preload.delete(event.effect);
    if (type === "staged") this.stage = { ...DEFAULT_STAGE, ...event.stage };
    if (type === "created") this.#add(new EmitterHistory(event, (start) => ({ start })));
    if (type === "outlived" || type === "forgotten") this.earliest = Math.max(this.earliest, tick);
    const history = this.emitters.get(emitter);
    const from = history ? this.#change(history, event) : this.level.apply(event);
    return from === undefined ? null : { emitter: emitter ?? LEVEL, from };
  }

  /** Drops what only earlier ticks depend on. @param {number} earliest */
  trim(earliest) {
    this.earliest = Math.max(this.earliest, earliest);
    // A birth looks one tick back, for the path that the emitter came along.
    for (const history of this.emitters.values()) history.trim(earliest - this.reach(history) - 1);
    // A solid's move on that tick looks one more back.
    this.level.trim(earliest - this.levelReach - 2);
  }

  #allPrograms() {
    return [...this.programs.values()].flatMap((plain) => [plain, ...plain.stepped.values()]);
  }

  /** @param {EmitterHistory} history @param {any} event @returns {number | undefined} The first tick affected. */
  #change(history, event) {
    const { current, editions } = history;
    const { type, tick, key, windows, burst, index } = event;
    history.changes++;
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
        history.begin(new Edition({ edits: current.edits + 1, program: event.program, steps: event.steps }), event.values);
        this.#use(history, history.current);
        return tick;
      case "cut":
        current.cut(tick);
        return tick;
      case "cleared":
        return (history.cleared = tick);
      case "tuned": {
        const { values, rowValues } = this.programOf(current);
        if (!values[index]) break;
        if (!current.tracks.has(index)) current.tracks.set(index, valueTrack({ start: values[index] }));
        current.tracks.get(index)?.push(key);
        return index < rowValues ? key.tick : undefined;
      }
      case "faded":
        history.visibleWithin = event.visible_within ?? 0;
        break;
      case "recast":
        history.standing = event.standing;
        break;
      case "handover":
        current.handovers.push(event.handover);
        break;
      case "veiled":
        current.veiledUntil = event.until;
        break;
      case "outlived": {
        const place = editions.findIndex((edition) => edition.edits === event.edits && edition !== current);
        if (place >= 0) this.#release(editions.splice(place, 1));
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
    let program = this.programOf(edition);
    if (edition.stepsKey && !program.plain && !program.problem) {
      const plain = program;
      program = { ...readProgram({ ...plain, layers: withSteps(plain.layers, edition.steps) }), plain };
      for (const it of program.lineages) it.original = plain.lineages.find(({ path }) => path === it.path) ?? it;
      plain.stepped.set(edition.stepsKey, program);
    }
    program.users++;
    if (program.plain) program.plain.users++;
    if (program.problem) console.warn(`Sparkcast leaves out the emitter "${id}": ${program.problem}`);
  }

  /** A program goes with its last user. @param {Edition[]} editions */
  #release(editions) {
    for (const edition of editions) {
      const program = this.programOf(edition);
      if (program.plain && !--program.users) program.plain.stepped.delete(edition.stepsKey);
      if (!--(program.plain ?? program).users) this.programs.delete(edition.program);
    }
  }
}
