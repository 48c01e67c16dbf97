// The uniform that `draw/observe.wgsl` has as `View`.

import { eyeOf } from "../camera.js";
import { floatBits, positionRows } from "../sim/sheet.js";
import { UNIT } from "../timeline/history.js";

/** @import { Lens } from '../camera.js' */

/** @typedef {{x: number, y: number, width: number, height: number}} Rectangle */

const FIRST_PAGE_ROW = 23;

/**
 * Gives what makes the words for the pages from a row on.
 * @param {Lens} lens
 * @param {Rectangle} part What is drawn of the lens's picture, from 0 to 1. A negative height turns it over.
 * @param {number} height The pixels that it is drawn into, from top to bottom.
 * @param {number} behind
 */
export function viewOf(lens, part, height, behind) {
  const { center, rows, near, axes, clipPerUnit } = lens;
  const [[x, y, w], { eye, isFlat }] = [rows, eyeOf(lens)];
  const middle = [2 * part.x + part.width - 1, 1 - 2 * part.y - part.height];
  const matrix = w.flatMap((depth, column) => {
    const [across, up] = [(x[column] - middle[0] * depth) / part.width, (y[column] - middle[1] * depth) / part.height];
    return [across, up, column === 3 ? near : 0, depth];
  });
  const scale = [clipPerUnit[0] / part.width, clipPerUnit[1] / part.height];
  const words = Int32Array.of(
    ...floatBits(matrix),
    ...positionRows(
      center.map((axis) => Math.round(axis * UNIT)),
      floatBits([behind])[0],
      0,
    ),
    ...floatBits([...axes[2], (Math.abs(scale[1]) * height) / 2, ...scale, 0, 0, ...eye, +isFlat]),
  );
  /** @param {number} row */
  return (row) => words.slice().fill(row, FIRST_PAGE_ROW, FIRST_PAGE_ROW + 1);
}
