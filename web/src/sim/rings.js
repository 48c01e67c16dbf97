// The samples of moving tracks, which stay at the start of the table from one frame to the next. A ring holds many
// tracks side by side, each in a lane, with a stretch of rows for each tick. So a frame works out one sample for each
// track, and sends a few lines for them all.

import { NEVER } from "../timeline/track.js";
import { isPlainPose, poseAt } from "./pose.js";
import { positionRows } from "./sheet.js";

/** @import { EmitterHistory } from '../timeline/history.js' */
/** @import { Timeline } from '../timeline/timeline.js' */
/** @import { Track } from '../timeline/track.js' */
/** @import { Table } from './table.js' */

/** `RING_MASK` in `sim/world.wgsl` is one less. */
const RING_ROWS = 65536;
const WIDEST_STRIDE = 8192;
/** Longer lives would leave a ring too few lanes, so their tracks are written anew on each frame. */
const LONGEST_REACH = 4095;
/** With more rings than this beyond those that the lanes need, all are packed again. */
const SPARE_RINGS = 4;
/** The kinds of lane are an emitter's position, its target, and this. */
export const POSE = 2;

/** One track's samples, or a pose's. */
export class Lane {
  /** The rows from one tick's sample to the next. */
  stride;
  /** Its ring's first row and its place within a tick, if it has been given those. */
  start = -1;
  /** The last tick that it has a sample for, and the last whose pose is turned or scaled. */
  written = -NEVER;
  posed = -NEVER;
  first = 0;
  last = 0;
  #jumps = 0;

  /** @param {EmitterHistory} history @param {number} kind */
  constructor(history, kind, stride = kind === POSE ? 3 : 2) {
    this.history = history;
    this.kind = kind;
    this.stride = stride;
  }

  /** Its width divides a ring's length, so that no sample wraps around. */
  get width() {
    return this.kind === POSE ? 4 : 2;
  }

  /** The same for lanes that can share a ring. */
  get format() {
    return this.stride * 8 + this.width;
  }

  /** @param {number} tick */
  rowOf(tick) {
    return (this.start & -RING_ROWS) + ((this.start + (tick & (RING_ROWS - 1)) * this.stride) % RING_ROWS);
  }

  /** Hands on each sample that it has yet to write. @param {(words: number[], tick: number) => void} write */
  fill(write) {
    const { history, kind } = this;
    const track = kind ? history.target : history.position;
    for (let tick = Math.max(this.written + 1, this.first); tick <= this.last; tick++) {
      const jumped = kind === POSE ? 0 : +track.jumpsAt(tick);
      const words = kind === POSE ? poseAt(history, tick) : positionRows(track.at(tick), jumped, (this.#jumps += jumped));
      if (kind === POSE && !isPlainPose(words)) this.posed = tick;
      write(words, tick);
    }
    this.written = this.last;
  }
}

/**
 * The first and the last tick within reach on which a kind of track moves, or twice the same.
 * @param {EmitterHistory} history @param {number} kind @param {number} reach @param {number} present
 */
export function sampledTicks({ position, target, rotation, scale, intensity }, kind, reach, present) {
  return movingTicks(kind === POSE ? [rotation, scale, intensity] : [kind ? target : position], reach, present);
}

/** Likewise for any tracks. @param {Track[]} tracks @param {number} reach @param {number} present */
export function movingTicks(tracks, reach, present) {
  let [first, last] = [present, present - reach];
  for (const track of tracks) {
    for (const edge of track.motion()) {
      first = Math.min(first, Math.max(edge, present - reach));
      last = Math.max(last, Math.min(edge, present));
    }
  }
  return [first, Math.max(last, first)];
}

/** With only three significant bits, lives of nearly one length share rings. @param {number} reach */
function strideFor(reach) {
  const widest = Math.min(RING_ROWS / (reach + 1), WIDEST_STRIDE);
  return widest & (-1 << (29 - Math.clz32(widest)));
}

export class Rings {
  /** Each emitter's, by kind. @type {Map<EmitterHistory, (Lane | undefined)[]>} */
  lanes = new Map();
  /** Where the first ring begins, and the last ends. */
  #start = 0;
  #rows = 0;
  /** The starts of the lanes that are not in use, by format. @type {Map<number, number[]>} */
  #free = new Map();

  /** For an emitter whose past has changed. @param {EmitterHistory} history */
  forget(history) {
    for (const lane of this.lanes.get(history) ?? []) if (lane) lane.written = lane.posed = -NEVER;
  }

  /**
   * Gives each moving track a lane, with samples up to the present.
   * @param {Timeline} timeline @param {EmitterHistory[]} shown @param {number} present @param {Table} table
   * @param {number} taken How many of the table's rows come before the rings.
   */
  advance(timeline, shown, present, table, taken) {
    const old = this.lanes;
    /** @type {Lane[]} */
    const moving = [];
    this.lanes = new Map();
    for (const history of shown) {
      const [reach, kept] = [timeline.reach(history), old.get(history) ?? []];
      const lanes = [0, 1, POSE].map((kind) => {
        const [first, last] = sampledTicks(history, kind, reach, present);
        if (first === last || reach > LONGEST_REACH) return undefined;
        const stride = strideFor(reach);
        let lane = kept[kind];
        if (lane?.stride === stride) kept[kind] = undefined;
        else lane = new Lane(history, kind, stride);
        [lane.first, lane.last] = [first, last];
        moving.push(lane);
        return lane;
      });
      if (lanes.some(Boolean)) this.lanes.set(history, lanes);
    }
    for (const lanes of old.values()) for (const lane of lanes) if (lane) this.#free.get(lane.format)?.push(lane.start);
    this.#pack(moving, Math.ceil(taken / RING_ROWS) * RING_ROWS);
    for (const lane of moving) if (lane.start < 0) lane.start = this.#open(lane);
    table.reserve(this.#rows);
    for (const lane of moving) lane.fill((words, tick) => table.write(lane.rowOf(tick), words));
  }

  /** Starts afresh if too many rings are left over, or they must begin elsewhere. @param {Lane[]} moving @param {number} start */
  #pack(moving, start) {
    const filled = moving.reduce((rings, { width, stride }) => rings + width / stride, 0);
    const formats = new Set(moving.map((lane) => lane.format));
    if (start === this.#start && (this.#rows - start) / RING_ROWS <= filled + formats.size + SPARE_RINGS) return;
    this.#rows = this.#start = start;
    this.#free.clear();
    for (const lane of moving) [lane.start, lane.written] = [-1, -NEVER];
  }

  /** @param {Lane} lane */
  #open({ format, stride, width }) {
    const free = this.#free.get(format) ?? [];
    this.#free.set(format, free);
    if (!free.length) {
      for (let place = stride - width; place >= 0; place -= width) free.push(this.#rows + place);
      this.#rows += RING_ROWS;
    }
    return /** @type {number} */ (free.pop());
  }
}
