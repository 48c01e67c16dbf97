// The uniform that `draw/view.wgsl` has as `View`.

import { cross3, dot3, eyeOf, flipPoint } from "../camera.js";
import { floatBits, positionRows } from "../sim/sheet.js";
import { UNIT } from "../timeline/history.js";

/** @import { Lens } from '../camera.js' */
/** @import { Light, Stage } from '../timeline/types.js' */

/** @typedef {{x: number, y: number, width: number, height: number}} Rectangle */

/**
 * @typedef {object} View
 * @property {boolean} isMirrored Whether its picture is a mirror image.
 * @property {(hasDepth: boolean) => (row: number) => Int32Array} words Gives a function that makes the uniform's words, from the row of a draw's first page.
 */

const FIRST_PAGE_ROW = 23;
/** With a depth buffer, a flat view reaches this many of its heights to each side of its centre. */
const FLAT_DEPTH = 256;

/** The way that the sun shines unless it is told, with y up. */
export const DEFAULT_DIRECTION = [0.45, -0.75, -0.5];
/** The wire leaves it out. @type {Light} */
export const DEFAULT_LIGHT = { direction: null, color: [1, 1, 1], ambient: [0.12743768, 0.12743768, 0.12743768] };

/** The way to the sun, its light and the ambient light, each with padding. @param {Partial<Stage>} stage */
function lightRows({ light: { direction, color, ambient } = DEFAULT_LIGHT, y_down = false }) {
  const way = direction ? flipPoint({ y_down }, direction) : DEFAULT_DIRECTION;
  return [way.map((part) => -part / Math.hypot(...way)), color, ambient].flatMap((row) => [...row, 0]);
}

/**
 * @param {Lens} lens
 * @param {Rectangle} part What is drawn of the lens's picture, from 0 to 1. A negative height turns it over.
 * @param {number} height The pixels that it is drawn into, from top to bottom.
 * @param {number} behind @param {Partial<Stage>} stage @returns {View}
 */
export function viewOf(lens, part, height, behind, stage = {}) {
  const { center, rows, near, axes, clipPerUnit } = lens;
  const [[x, y, w], [right, up, backward], { eye, isFlat }] = [rows, axes, eyeOf(lens)];
  const middle = [2 * part.x + part.width - 1, 1 - 2 * part.y - part.height];
  const scale = [clipPerUnit[0] / part.width, clipPerUnit[1] / part.height];
  /** @type {View['words']} */
  const words = (hasDepth) => {
    const slope = clipPerUnit[1] / (4 * FLAT_DEPTH);
    const z = lens.depthRow ?? (isFlat && hasDepth ? [...backward.map((it) => it * slope), 0.5] : [0, 0, 0, near]);
    const matrix = w.flatMap((depth, column) => {
      const [across, up] = [(x[column] - middle[0] * depth) / part.width, (y[column] - middle[1] * depth) / part.height];
      return [across, up, z[column], depth];
    });
    const depthTerms = [z, w].flatMap((row) => [dot3(row, eye) + row[3], -dot3(row, backward)]);
    const all = Int32Array.of(
      ...floatBits(matrix),
      ...positionRows(
        center.map((axis) => Math.round(axis * UNIT)),
        floatBits([behind])[0],
        0,
      ),
      ...floatBits([...backward, (Math.abs(scale[1]) * height) / 2, ...scale, 0, 0, ...eye, +isFlat]),
      ...floatBits([...right, isFlat ? 0 : near / depthTerms[3], ...up, +hasDepth, ...depthTerms, ...lightRows(stage)]),
    );
    return (row) => all.slice().fill(row, FIRST_PAGE_ROW, FIRST_PAGE_ROW + 1);
  };
  return { isMirrored: dot3(cross3(x, y), backward) < 0, words };
}
