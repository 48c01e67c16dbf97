// What a pointer can lead: the emitters and targets that particles are drawn to or trail from.

import { UNIT } from "../src/timeline/history.js";
import { distanceBetween } from "./gestures.js";

/** @import { Layer } from "../src/timeline/types.js" */
/** @import { Viewer } from "../src/viewer.js" */

/** @typedef {{id: string, field: "position" | "target"}} Handle */

/** @param {{layers: Layer[]}} program @returns {Handle["field"] | undefined} */
function ledField({ layers }) {
  const follows = (/** @type {string} */ what) =>
    layers.some((layer) => layer.update.some(({ kind }) => kind.endsWith(what)));
  if (follows("_target")) return "target";
  if (follows("_emitter") || layers.some((layer) => layer.emit?.per_distance)) return "position";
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
    const isRunning = (history.current.windows.at(-1)?.until ?? tick) > tick;
    const field = isRunning && !barred.has(history.id) && ledField(timeline.programOf(history.current));
    if (!field) continue;
    const place = history[field].at(tick).map((part) => part / UNIT);
    const distance = distanceBetween(place, point);
    if (distance < least) [nearest, least] = [{ id: history.id, field }, distance];
  }
  return nearest;
}
