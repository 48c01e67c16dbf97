// Keeps a scene that has no camera in view, steadily. Times are seconds.

import { framingCamera, perspectiveCamera } from "./camera.js";

/** @import { Bounds, Size } from "./camera.js" */
/** @import { Vector } from "./timeline/types.js" */

const SURVEY_INTERVAL = 0.25;
/** The view holds what this many surveys found, so that it does not pump with a pulsing effect. */
const SURVEYS_KEPT = 80;
/** The time in which the camera goes most of the way. A burst starts as a point, so it closes in slowly. */
const EASING_OUT = 0.4;
const EASING_IN = 2.5;

export class Framer {
  camera = framingCamera(null, { width: 1, height: 1 });
  #hasLooked = false;
  /** @type {Bounds[]} */
  #found = [];
  #nextSurvey = 0;
  #steered = 0;
  #mayJump = false;

  /** A picture before that comes back would jump. */
  get isTakingFirstLook() {
    return !this.#hasLooked && this.#nextSurvey > 0;
  }

  /** Measures the particles, if that is due. @param {() => Promise<Bounds | null>} measure @param {number} now */
  async survey(measure, now) {
    if (now < this.#nextSurvey) return;
    this.#nextSurvey = Infinity;
    const bounds = await measure().catch(() => null);
    if (bounds) this.#found = [...this.#found, bounds].slice(-SURVEYS_KEPT);
    this.#mayJump = !this.#hasLooked && !!bounds;
    this.#hasLooked = true;
    this.#nextSurvey = now + SURVEY_INTERVAL;
  }

  /** Moves the camera on. @param {Size} size @param {number} now */
  steer(size, now) {
    const passed = Math.min(now - this.#steered, EASING_OUT);
    this.#steered = now;
    if (!this.#found.length) return;
    /** @param {"low" | "high"} side @param {(...reaches: number[]) => number} farthest */
    const corner = (side, farthest) =>
      /** @type {Vector} */ ([0, 1, 2].map((axis) => farthest(...this.#found.map((bounds) => bounds[side][axis]))));
    const wanted = framingCamera({ low: corner("low", Math.min), high: corner("high", Math.max) }, size);
    const { center, height } = this.camera;
    const share = (/** @type {number} */ easing) => (this.#mayJump ? 1 : 1 - Math.exp(-passed / easing));
    this.camera = perspectiveCamera(
      /** @type {Vector} */ (center.map((part, axis) => part + (wanted.center[axis] - part) * share(EASING_OUT))),
      height * (wanted.height / height) ** share(wanted.height > height ? EASING_OUT : EASING_IN),
    );
    this.#mayJump = false;
  }
}
