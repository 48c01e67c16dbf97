// What a timeline knows of one emitter.

import { NEVER, Track, partitionPoint } from "./track.js";

/** @import { Burst, Handover, Step } from './types.js' */

/**
 * A stretch of ticks in which an emitter is awake.
 * @typedef {object} Window
 * @property {number} from
 * @property {number} until The first tick that is not awake, or `NEVER`.
 * @property {number} seed
 * @property {number} elapsed How many of its ticks had passed before `from`.
 * @property {number} unspent How many more it would have had if it had not been cut short.
 */

/** 1, with the 24 fractional bits of positions, scales and intensities. */
export const UNIT = 2 ** 24;

/** Values round down as they glide, which keeps a range's ends in order. @param {ConstructorParameters<typeof Track>[0]} wire */
export function valueTrack(wire) {
  return new Track(wire, Math.floor);
}

/** A program, and the births that an emitter has with it. */
export class Edition {
  /** @type {Window[]} */
  windows = [];
  /** Of the values that it has changed, by index. Editions with one program share them. @type {Map<number, Track>} */
  tracks = new Map();
  /** Whether the server has dropped it. */
  isOutlived = false;

  /**
   * @param {{edits?: number, program: string, windows?: number[][], bursts?: Burst[], handovers?: Handover[],
   *   veiled_until?: number, steps?: Step[]}} wire
   */
  constructor({ edits = 0, program, windows = [], bursts = [], handovers = [], veiled_until = -NEVER, steps = [] }) {
    this.edits = edits;
    this.program = program;
    this.steps = steps;
    /** The same for editions with the same steps. */
    this.stepsKey = steps.length ? JSON.stringify(steps) : "";
    this.bursts = [...bursts];
    this.handovers = [...handovers];
    /** Before this tick the particles of its windows do not exist. */
    this.veiledUntil = veiled_until;
    this.extend(windows);
  }

  /** @param {number[][]} windows As on the wire. */
  extend(windows) {
    let from = 0;
    for (const [gap, length, seed, elapsed, unspent = 0] of windows) {
      from += gap;
      this.windows.push({ from, until: length ? from + length : NEVER, seed, elapsed, unspent });
    }
  }

  /** Voids its windows from a tick on, and all of them if they have yet to show. @param {number} tick */
  cut(tick) {
    const { windows } = this;
    windows.length = this.veiledUntil < tick ? partitionPoint(windows, (window) => window.from < tick) : 0;
    this.handovers = this.handovers.filter((it) => it.from < tick);
    const last = windows.at(-1);
    if (last && last.until > tick) {
      if (last.until < NEVER) last.unspent += last.until - tick;
      last.until = tick;
    }
  }
}

/** One emitter's recent past and announced future. */
export class EmitterHistory {
  /** Goes up with each event about it. */
  changes = 0;
  /**
   * A viewer's own prediction is only drawn, and what the server made of that only counts in checksums.
   * @type {"early" | "confirmed" | undefined}
   */
  standing;

  /**
   * @param {any} wire A snapshot's history, or a `created` event.
   * @param {(given: any) => ConstructorParameters<typeof Track>[0]} asTrack
   */
  constructor(wire, asTrack) {
    /** @param {string} name @param {number | number[]} start */
    const track = (name, start) => new Track(name in wire ? asTrack(wire[name]) : { start });
    /** @type {number} */
    this.serial = wire.serial ?? wire.emitter;
    /** @type {string} */
    this.id = wire.id;
    /** What its own clock counts from. @type {number} */
    this.epoch = wire.epoch ?? 0;
    /** @type {string | undefined} */
    this.anchor = wire.anchor;
    /** From this tick on it has no particles. @type {number} */
    this.cleared = wire.cleared ?? NEVER;
    /** The distance from a camera at which it has faded out, or 0. @type {number} */
    this.visibleWithin = wire.visible_within ?? 0;
    /** Oldest first. */
    this.editions = /** @type {Edition[]} */ ([]);
    for (const edition of [...(wire.replaced ?? []), wire]) {
      // A snapshot lists them by program.
      const values = "serial" in wire ? new Map(wire.values).get(edition.program) : wire.values;
      this.begin(new Edition(edition), values, asTrack);
    }
    this.position = track("position", [0, 0, 0]);
    this.target = track("target", [0, 0, 0]);
    this.rotation = track("rotation", [0, 0, 0, 2 ** 30, 0]);
    this.scale = track("scale", UNIT);
    this.intensity = track("intensity", UNIT);
    this.tint = track("tint", [65535, 65535, 65535, 65535]);
  }

  /** What it runs now. */
  get current() {
    return this.editions[this.editions.length - 1];
  }

  /**
   * Adds an edition, which has these values unless another runs its program.
   * @param {Edition} edition @param {[number, any][]} values @param {(given: any) => any} asTrack
   */
  begin(edition, values = [], asTrack = (start) => ({ start })) {
    const twin = this.editions.find((it) => it.program === edition.program && !it.isOutlived);
    edition.tracks = twin?.tracks ?? new Map(values.map(([index, it]) => [index, valueTrack(asTrack(it))]));
    this.editions.push(edition);
  }

  /** Drops what no tick from this one on depends on. @param {number} tick */
  trim(tick) {
    for (const track of [this.position, this.target, this.rotation, this.scale, this.intensity, this.tint]) {
      track.trim(tick);
    }
    for (const edition of this.editions) {
      const { windows, bursts, handovers } = edition;
      for (const track of edition.tracks.values()) track.trim(tick);
      windows.splice(
        0,
        partitionPoint(windows, (window) => window.until <= tick),
      );
      bursts.splice(
        0,
        partitionPoint(bursts, (burst) => burst.tick < tick),
      );
      edition.handovers = handovers.filter((it) => it.from >= Math.min(windows[0]?.from ?? tick, tick));
    }
  }
}
