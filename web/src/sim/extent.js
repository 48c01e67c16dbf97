// Where an edition's particles can show, and whether computing them from their births fits in a frame.

import { MAX_COST } from "../gpu/kernels.js";
import { UNIT } from "../timeline/history.js";
import { boundLook, lookTracks, valueAt } from "../timeline/params.js";
import { isTethered } from "../timeline/program.js";
import { hullOf } from "../timeline/track.js";
import { crowdOf } from "./subset.js";
import { variantOf } from "./variant.js";

/** @import { Region } from '../sight.js' */
/** @import { Edition, EmitterHistory } from '../timeline/history.js' */
/** @import { Program } from '../timeline/timeline.js' */
/** @import { Curve, Layer, Look } from '../timeline/types.js' */

/**
 * It holds from the tick `from` to `until`, unless an event changes its emitter.
 * @typedef {{region: Region, isQuick: boolean, from: number, until: number}} Extent
 */

/** How far an extent looks ahead, in ticks. */
const EXTENT_TICKS = 32;
/** A frame has time to list this many. */
const MOST_CAUGHT_UP = 2 ** 15;
/** Fewer slots than this take a GPU no less time. */
const FEWEST_BUSY = 256;

/** @param {Curve} curve @param {boolean} [isSummed] */
function largestOn(curve, isSummed) {
  let largest = 0;
  for (const [, numbers] of curve) for (const number of numbers) largest = Math.max(largest, Math.abs(number));
  return isSummed ? 2 * largest : largest;
}

/** How far from a particle any part of it can be. @param {Look} look */
function cornerOf({ size, height, depth = [], summed = [], pivot = [], band, mesh }) {
  const width = largestOn(size, summed[0]);
  const sides = [width, height ? largestOn(height, summed[1]) : width, mesh ? largestOn(depth) || width : 0];
  if (!band?.span) return Math.hypot(...sides) / 2 + Math.max(...sides) * Math.hypot(...pivot);
  const [first, second] = band.span.map((point) => Math.hypot(...point));
  return second + (first + second) * width;
}

/** How far from its origin any part of a particle can be. @param {Layer} layer @param {Look} look */
function radiusOf({ radius, position_bits, velocity_bits, life, emit }, look) {
  const travel = (radius === undefined ? Math.sqrt(3) : radius / 1024) * 2 ** (30 - position_bits);
  const longest = Math.max(life[1], emit?.population?.first_life?.[1] ?? 0);
  // Perspective lengthens a tail toward the picture's edge.
  const tail = 2 * Math.sqrt(3) * 2 ** (30 - velocity_bits) * Math.min(Math.abs(look.stretch ?? 0) * 60, longest);
  return travel + cornerOf(look) + tail;
}

/** @param {number[][]} hull @param {number} radius @returns {Region} */
function regionAround([low, high], radius, unit = 1) {
  const half = [0, 1, 2].map((axis) => (high[axis] - low[axis]) / 2 / unit);
  return [...half.map((part, axis) => part + low[axis] / unit), ...half, radius];
}

/** @param {EmitterHistory} history @param {Edition} edition @param {Program} program @param {number} present @returns {Extent} */
export function extentOf(history, edition, program, present) {
  const isGliding = lookTracks(program, edition).some((track) => track.motion()[1] > present);
  // They end on different ticks, so that no frame works out all.
  const until = isGliding ? present : present + EXTENT_TICKS - (Math.abs(present + history.serial) % EXTENT_TICKS);
  // A birth lies on the way from the tick before.
  const first = present - program.reach - 1;
  const windows = edition.windows.filter((it) => it.until > first && it.from <= until);
  const bursts = edition.bursts.filter((it) => it.tick > first && it.tick <= until);
  const places = [...history.position.waypoints(first, until), ...bursts.flatMap((it) => (it.position ? [it.position] : []))];
  if (program.layers.some(isTethered)) places.push(...history.target.waypoints(first, until));
  const [scale, intensity] = [history.scale, history.intensity].map((it) => hullOf(it.waypoints(first, until))[1][0] / UNIT);
  const value = (/** @type {number} */ index) => valueAt(program, edition, index, present);
  const radii = program.layers.map((layer) => radiusOf(layer, boundLook(layer.look, value)));
  let [slots, cost] = [0, 0];
  for (const lineage of program.lineages) {
    let roots = crowdOf(lineage) * windows.length * Math.max(Math.ceil(intensity), 1);
    for (const { layer, count } of bursts) if (layer === undefined ? lineage.layers[0].emit : layer === lineage.root) roots += count;
    if (!roots) continue;
    slots += roots * lineage.fanout;
    cost += Math.max(roots * lineage.fanout, FEWEST_BUSY) * lineage.reach * variantOf(lineage, false, false, false).stepCost;
  }
  const isQuick = slots <= MOST_CAUGHT_UP && cost <= MAX_COST;
  const region = regionAround(hullOf(places), Math.max(0, ...radii) * scale, UNIT);
  return { region, isQuick, from: present, until };
}

/**
 * Where an anchor can put a region, however it turns.
 * @param {Region} region @param {number[][]} hull Of its placements, each `[x, y, z, scale]`.
 */
export function anchoredRegion(region, hull) {
  const reach = Math.hypot(...region.slice(0, 3)) + Math.hypot(...region.slice(3, 6)) + region[6];
  return regionAround(hull, reach * hull[1][3]);
}
