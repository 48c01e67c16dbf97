// A preview has no scene. An effect that uses the scene's solids gets a floor in their place, and for its wind a breeze.

import { ENDLESS } from "../../src/sim/level-rows.js";
import { UNIT } from "../../src/timeline/history.js";
import { NEVER } from "../../src/timeline/track.js";

/** @import { Module } from '../../src/timeline/types.js' */
/** @import { Preview } from './source.js' */

/** As far below the emitter as the plane of a new `collide` module. */
const FLOOR_DEPTH = 2;
// prettier-ignore
const FLOOR = { rows: [[0, 22, 0, 0], [0, 2 ** 30, 0, 0]], reach: [ENDLESS, ENDLESS, ENDLESS] };
/** The breeze takes so many seconds to cross the effect. */
const CROSSING_SECONDS = 5;
/** A half, with 14 fractional bits. */
const GUSTS = 2 ** 13;

/** @param {Preview} preview @returns {Preview} */
export function withStandIns(preview) {
  const { timeline, bounds } = preview;
  /** @type {Module[]} */
  const modules = Object.values(timeline.programs).flatMap(({ layers }) => layers.flatMap((/** @type {any} */ it) => it.update));
  const [meeting, wind] = ["scene_solids", "wind"].map((kind) => modules.find((it) => it.kind === kind));
  if (!bounds || !(meeting || wind)) return preview;
  // The server measured it in still and empty air.
  const { low, high } = structuredClone(bounds);
  const level = { props: /** @type {object[]} */ ([]), winds: /** @type {object[]} */ ([]) };
  if (meeting) {
    low[1] = low[1] < 0 ? Math.max(low[1] / 2, -FLOOR_DEPTH) : -FLOOR_DEPTH;
    high[1] = Math.max(high[1], 0);
    const position = { start: [0, Math.round(low[1] * UNIT), 0] };
    level.props.push({ serial: 1, id: "floor", form: FLOOR, group: meeting.rows[3][0], from: -NEVER, position });
  }
  if (wind) {
    const speed = Math.max(high[0] - low[0], high[1] - low[1], 1) / CROSSING_SECONDS;
    high[0] += 2 * speed;
    level.winds.push({ tick: -NEVER, velocity: [Math.round((speed / 60) * UNIT), 0, 0], gusts: GUSTS, epoch: 0 });
  }
  const standIns = [meeting && "a floor", wind && "a breeze"].filter(Boolean).join(" and ");
  return { ...preview, timeline: { ...timeline, level }, bounds: { low, high }, standIns };
}
