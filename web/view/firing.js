// What a tap or a number key fires. The native window has a twin, and `tests/fixtures/firing.json` holds both.

/** @import { Vector } from "../src/timeline/types.js" */

export const NUMBERED_EFFECTS = "beacon embers fireworks fountain halo swarm explosion galaxy portal".split(" ");

const FIRED_SECONDS = 3;
/** Gallery effects are made for a view of about this many units, and are scaled to suit others. */
const USUAL_HEIGHT = 12;

/** The new emitter's fields. @param {Vector} position @param {number} height The view's, in units. */
export function firedFields(position, height) {
  const scale = Math.min(Math.max(height / USUAL_HEIGHT, 0.001), 1000);
  return { position, scale, schedule: { lifetime: FIRED_SECONDS, cycles: 1 } };
}
