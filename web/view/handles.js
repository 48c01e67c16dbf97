// What a pointer can lead: the emitters and targets that particles are drawn to or trail from.

import { distanceBetween } from "./gestures.js";

/** @import { Viewer } from "../src/viewer.js" */

/** @typedef {{id: string, field: "position" | "target"}} Handle */

const POSITION_UNIT = 2 ** 24;

/** @param {any} program @returns {Handle["field"] | undefined} */
function ledField({ layers }) {
  const follows = (/** @type {string} */ what) =>
    layers.some((/** @type {any} */ layer) => layer.update?.some((/** @type {any} */ it) => it.kind.endsWith(what)));
  if (follows("_target")) return "target";
  if (follows("_emitter") || layers.some((/** @type {any} */ layer) => layer.emit?.per_distance)) return "position";
}

/**
 * @param {Viewer} viewer @param {number[]} point In the world's axes.
 * @param {Set<string>} barred The ids that the server has refused to move.
 */
export function nearestHandle({ timeline, tick }, point, barred) {
  /** @type {Handle | undefined} */
  let nearest;
  let least = Infinity;
  for (const history of timeline.emitters.values()) {
    const program = timeline.program(history.current);
    const field = program && history.current.lastBirth() >= tick && !barred.has(history.id) && ledField(program);
    if (!field) continue;
    const place = history[field].at(tick).map((part) => part / POSITION_UNIT);
    const distance = distanceBetween(place, point);
    if (distance < least) [nearest, least] = [{ id: history.id, field }, distance];
  }
  return nearest;
}
