// The numbers of a look that are not in the table: the uniform that `draw/surface.wgsl` has as `Surface`.

import { toLinear } from "../color.js";
import { hasSurface } from "../timeline/look.js";
import { floatBits } from "./sheet.js";

/** @import { Curve, Look } from '../timeline/types.js' */

/**
 * @typedef {object} Surface
 * @property {number[]} words
 * @property {string} key The same for those with the same words.
 * @property {boolean} isSolid Whether nothing in the look lets light through.
 */

const FILLS_ONCE = [1, 1, 0, 0];
const RAMP_STEPS = 32;

/** @type {WeakMap<Look, Surface>} */
const surfacesByLook = new WeakMap();

/** The colour at a place, with a byte for each channel. @param {Curve} keys @param {number} place */
function packedColorAt(keys, place) {
  const next = keys.findIndex(([at]) => at >= place);
  const high = next < 0 ? keys.length - 1 : next;
  const [[start, from], [end, to]] = [keys[Math.max(high - 1, 0)], keys[high]];
  const share = Math.max(0, Math.min((place - start) / Math.max(end - start, 1e-6), 1));
  return from.reduce((word, part, at) => word | (Math.round((part + (to[at] - part) * share) * 255) << (8 * at)), 0);
}

/** @param {Look} look With its values. @returns {Surface} */
export function surfaceOf(look) {
  let surface = surfacesByLook.get(look);
  if (surface) return surface;
  const { mapping, mask, dissolve, ramp, soft = 0, flipbook, color, other_color = [], palette = [] } = look;
  const { edge = 0, edge_color = [0, 0, 0, 0], edge_brightness = 0, softness = 0, noise } = dissolve ?? {};
  const edgeLight = edge_color.slice(0, 3).map((it) => (look.is_srgb ? it : toLinear(it)) * edge_color[3] * edge_brightness);
  const mappings = [mapping, mask?.mapping, noise?.mapping].flatMap((it) => it ?? FILLS_ONCE);
  const words = floatBits([...mappings, ...edgeLight, edge, softness, soft, flipbook?.is_blended ? flipbook.frames : 1, 0]);
  for (let step = 0; ramp && step < RAMP_STEPS; step++) words.push(packedColorAt(ramp, step / (RAMP_STEPS - 1)));
  const colors = [...[...color, ...other_color].map(([, it]) => it), ...palette];
  const isPlain = look.texture === "square" && !look.alpha && !look.color_variance && !hasSurface(look);
  surface = { words, key: words.join(), isSolid: isPlain && colors.every((it) => it[3] >= 0.999) };
  surfacesByLook.set(look, surface);
  return surface;
}
