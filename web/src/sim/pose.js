// An emitter's rotation, scale and intensity on one tick, as `sim/pose.wgsl` reads them.

import { UNIT } from "../timeline/history.js";
import { quotient, shareOf } from "./random.js";

/** @import { EmitterHistory } from '../timeline/history.js' */

/** 1, with 30 fractional bits. */
const FIXED_ONE = 2 ** 30;

/** `a × b / FIXED_ONE`, with halves rounded away from zero. @param {number} a @param {number} b */
export function fixedProduct(a, b) {
  return Math.sign(a * b) * Math.ceil(shareOf(Math.abs(a) * 8, Math.abs(b)) / 2);
}

/** Of an angle in which 2^32 is a whole turn. @param {number} angle */
export function fixedSine(angle) {
  const withinHalf = angle & 0x7fffffff;
  const x = Math.min(withinHalf, 2 ** 31 - withinHalf);
  const square = fixedProduct(x, x);
  const terms = [162655, -5018418, 85566142, -693598253, 1686629698];
  const size = Math.min(
    fixedProduct(
      terms.reduce((sum, term) => term + fixedProduct(sum, square)),
      x,
    ),
    FIXED_ONE,
  );
  return (angle | 0) < 0 ? -size : size;
}

/** Its nine entries, row by row. @param {number[]} rotation */
export function rotationMatrix(rotation) {
  const [cosine, sine] = [fixedSine(rotation[4] + FIXED_ONE), fixedSine(rotation[4])];
  // Most turn about z alone, and big integers are slow.
  if (!rotation[0] && !rotation[1] && !rotation[2]) return [cosine, -sine, 0, sine, cosine, 0, 0, 0, FIXED_ONE];
  const [x, y, z, w] = rotation.map(BigInt);
  // Dividing by the squared length spares a square root.
  const square = x * x + y * y + z * z + w * w || 1n;
  const rows = [
    [square - 2n * (y * y + z * z), 2n * (x * y - z * w), 2n * (x * z + y * w)],
    [2n * (x * y + z * w), square - 2n * (x * x + z * z), 2n * (y * z - x * w)],
    [2n * (x * z - y * w), 2n * (y * z + x * w), square - 2n * (x * x + y * y)],
  ];
  return rows.flatMap((row) => {
    const [a, b, c] = row.map((entry) => Number((entry << 30n) / square));
    return [fixedProduct(a, cosine) + fixedProduct(b, sine), fixedProduct(b, cosine) - fixedProduct(a, sine), c];
  });
}

/** A mantissa from 1 up to 2, its reciprocal, and the exponent plus 32. @param {number[]} scale */
function scaleParts([scale]) {
  const size = Math.max(2 ** 14, Math.min(scale, 2 ** 34 - 1));
  const top = 35 - Math.clz32(size / 16);
  const mantissa = Math.floor(size * 2 ** (30 - top));
  return [mantissa, quotient(2 ** 60, mantissa), top + 8];
}

/** Its three rows. @param {EmitterHistory} history @param {number} tick */
export function poseAt({ rotation, scale, intensity }, tick) {
  const [a, b, c, d, e, f, g, h, i] = rotation.derived(tick, rotationMatrix);
  const [mantissa, reciprocal, exponent] = scale.derived(tick, scaleParts);
  const rest = exponent | (+rotation.jumpsAt(tick) << 7) | (intensity.at(tick)[0] & ~255);
  return [a, b, c, mantissa, d, e, f, reciprocal, g, h, i, rest];
}

/** Whether a pose neither turns nor scales anything. @param {number[]} pose */
export function isPlainPose(pose) {
  const isUpright = [0, 1, 2, 4, 5, 6, 8, 9, 10].every((at) => pose[at] === (at % 5 ? 0 : FIXED_ONE));
  return isUpright && pose[3] === FIXED_ONE && (pose[11] & 63) === 32;
}

/** Whether its intensity has been anything but 1. @param {EmitterHistory} history @param {number} present */
export function isThrottled({ intensity }, present) {
  return intensity.corners(present + 1).some((level) => level !== UNIT);
}
