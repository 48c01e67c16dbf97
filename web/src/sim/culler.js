// Decides which editions are worth computing. A particle is a pure function, so one that is skipped is exactly right
// when a camera next needs it.

import { NEVER } from "../timeline/track.js";
import { anchoredRegion, extentOf } from "./extent.js";

/** @import { Sight } from '../sight.js' */
/** @import { Edition, EmitterHistory } from '../timeline/history.js' */
/** @import { Program } from '../timeline/timeline.js' */
/** @import { Extent } from './extent.js' */

/** One that was seen is kept for so many ticks, lest a camera that sways should catch it up again and again. */
const KEPT_HIDDEN = 35;
/** Meanwhile it need not be looked for on each of them. */
const LOOK_INTERVAL = 10;

/** Decides for one edition. */
export class Culler {
  /** @type {Extent | undefined} */
  #extent;
  #seen = -NEVER;
  /** The last tick that any of its particles can reach. */
  #ends = NEVER;
  /** Its emitter's `changes` when the extent and the end were worked out. */
  #changes = -1;

  /** @param {EmitterHistory} history @param {Edition} edition @param {Program} program */
  constructor(history, edition, program) {
    this.history = history;
    this.edition = edition;
    this.program = program;
  }

  /** Whether all of its particles are dead, and no more have been announced. @param {number} present */
  isSpent(present) {
    this.#update();
    return this.#ends < present;
  }

  /** @param {Sight[]} sights @param {number} present @param {number[][]} [anchor] The hull of its placements. */
  maySkip(sights, present, anchor) {
    const { history } = this;
    if (present < this.#seen) this.#seen = -NEVER;
    if (present < this.#seen + LOOK_INTERVAL) return false;
    this.#update();
    let extent = this.#extent;
    if (!extent || present < extent.from || present > extent.until) {
      extent = this.#extent = extentOf(history, this.edition, this.program, present);
    }
    const region = anchor ? anchoredRegion(extent.region, anchor) : extent.region;
    let isNeeded = !extent.isQuick;
    for (const sight of sights) isNeeded ||= sight.sees(region, history.visibleWithin);
    if (isNeeded) this.#seen = present;
    return present >= this.#seen + KEPT_HIDDEN;
  }

  #update() {
    if (this.#changes === this.history.changes) return;
    const { windows, bursts } = this.edition;
    this.#ends = Math.max(windows.at(-1)?.until ?? -NEVER, bursts.at(-1)?.tick ?? -NEVER) + this.program.reach;
    [this.#changes, this.#extent] = [this.history.changes, undefined];
  }
}
