// What a pointer may lead: the emitters and targets that particles are drawn to or trail from, and shared emitters.

import { UNIT } from "../src/timeline/history.js";
import { hasTrait, isTethered } from "../src/timeline/program.js";
import { distanceBetween } from "./gestures.js";

/** @import { Layer } from "../src/timeline/types.js" */
/** @import { Viewer } from "../src/viewer.js" */

/**
 * @typedef {object} Handle
 * @property {string} id
 * @property {"position" | "target"} field
 * @property {boolean} isFollowed Whether particles follow it. Any other is only for dragging if it is shared.
 */

/** Each costs a question to the server. */
const MOST_HANDLES = 8;

/** @param {{layers: Layer[]}} program @returns {Handle["field"] | undefined} */
function ledField({ layers }) {
  const follows = (/** @type {string} */ what) =>
    layers.some((layer) => layer.update.some((module) => hasTrait(module, what)));
  if (follows("ToTarget") || layers.some(isTethered)) return "target";
  if (follows("ToEmitter") || layers.some((layer) => layer.emit?.per_distance)) return "position";
}

/**
 * Nearest first.
 * @param {Viewer} viewer @param {number[]} point In the world's axes.
 * @param {number} reach How near one must be that no particles follow.
 * @returns {Handle[]}
 */
export function nearestHandles({ timeline, tick }, point, reach) {
  const handles = [...timeline.emitters.values()].flatMap((history) => {
    const isRunning = (history.current.windows.at(-1)?.until ?? tick) > tick;
    const led = isRunning ? ledField(timeline.programOf(history.current)) : undefined;
    const field = led ?? "position";
    const place = history[field].at(tick).map((part) => part / UNIT);
    const distance = distanceBetween(place, point);
    return led || distance <= reach ? [{ id: history.id, field, isFollowed: !!led, distance }] : [];
  });
  return handles.sort((one, other) => one.distance - other.distance).slice(0, MOST_HANDLES);
}
