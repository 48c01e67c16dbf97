// What one camera can see.

import { eyeOf, lensOf } from "./camera.js";

/** @import { Camera, Size } from './camera.js' */
/** @import { Tile } from './viewer.js' */

/**
 * All points near a box: its middle, half of each side, and how near. It is flat, since a frame reads thousands.
 * @typedef {number[]} Region
 */

/** A tiny particle is drawn two pixels wide, and a huge wall's glow has larger pixels. */
const [SPARE_PIXELS, SPARE_SHARE] = [4, 0.001];

export class Sight {
  /** One after another, each `x, y, z, offset` in the world, with a unit normal that points inward. */
  #planes;
  #eye;
  /** Zero with perspective. */
  #depthAxis;

  /** @param {Camera} camera @param {Tile} wall @param {Size} size Of the part that starts at the wall's `x` and `y`. */
  constructor(camera, wall, { width, height }) {
    const lens = lensOf(camera, wall);
    const [{ center, rows, near }, { eye, isFlat }] = [lens, eyeOf(lens)];
    const [x, y, w] = rows;
    /** @param {number[]} row @param {number} start @param {number} length @param {number} whole */
    const sides = (row, start, length, whole) =>
      [1, -1].map((side) => {
        const spare = SPARE_PIXELS + SPARE_SHARE * whole;
        const edge = (2 * (side > 0 ? start - spare : start + length + spare)) / whole - 1;
        return row.map((part, at) => side * (part - edge * w[at]));
      });
    const planes = [
      ...sides(x, wall.x, width, wall.width),
      ...sides(y, wall.height - wall.y - height, height, wall.height),
      ...(isFlat ? [] : [[w[0], w[1], w[2], w[3] - near]]),
    ];
    this.#planes = planes.flatMap(([x, y, z, offset]) => {
      return [x, y, z, offset - x * center[0] - y * center[1] - z * center[2]].map((it) => it / Math.hypot(x, y, z));
    });
    this.#eye = eye.map((part, axis) => part + center[axis]);
    this.#depthAxis = isFlat ? lens.axes[2] : [0, 0, 0];
    /** The same for those that see the same. */
    this.key = `${this.#planes} ${this.#eye}`;
  }

  /**
   * Whether any of a region may show. It does if a number is NaN.
   * @param {Region} region @param {number} within The distance at which it has faded out, or 0.
   */
  sees(region, within) {
    const [planes, radius] = [this.#planes, region[6]];
    for (let at = 0; at < planes.length; at += 4) {
      let inside = planes[at + 3] + radius;
      for (let axis = 0; axis < 3; axis++) {
        inside += planes[at + axis] * region[axis] + Math.abs(planes[at + axis]) * region[3 + axis];
      }
      if (inside < 0) return false;
    }
    if (!within) return true;
    let [square, depth, corner] = [0, 0, 0];
    for (let axis = 0; axis < 3; axis++) {
      const way = region[axis] - this.#eye[axis];
      square += way * way;
      depth += way * this.#depthAxis[axis];
      corner += region[3 + axis] ** 2;
    }
    return !(square - depth * depth > (within + radius + Math.sqrt(corner)) ** 2);
  }
}
