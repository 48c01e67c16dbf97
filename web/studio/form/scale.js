// What a slider spans. A schema's limits are mostly far too wide for one, so it follows the value.

/** @import { Rules } from './schema.js' */

/** The next of 1, 2, 5, 10, 20 and so on. @param {number} value */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return Number((power * ([1, 2, 5].find((it) => it * power >= value) ?? 10)).toPrecision(1));
}

/**
 * @param {Rules} rules @param {number[]} values What it must hold, with room to grow.
 * @param {'angle' | 'axis' | string} [subject] Only an axis reaches below zero before its value does.
 * @returns {{min: number, max: number, step: number}}
 */
export function sliderScale({ minimum = -Infinity, maximum = Infinity, type, spansLimits }, values, subject) {
  const isWhole = [type].flat().includes("integer");
  const largest = Math.max(...values.map(Math.abs));
  let reach = largest ? roundUp(largest * 1.4) : 10;
  if (subject === "angle" && largest <= 360) reach = 360;
  if (subject === "axis") reach = Math.max(reach, 5);
  if (isWhole) reach = Math.max(reach, 10);
  if (maximum - minimum <= 2 || (spansLimits && maximum - minimum < Infinity)) reach = Infinity;
  const isSigned = subject === "axis" || reach === Infinity || values.some((it) => it <= 0);
  const [min, max] = [Math.max(minimum, isSigned ? -reach : 0), Math.min(maximum, reach)];
  const step = max > min ? roundUp((max - min) / 400) : 1;
  if (isWhole) return { min, max, step: 1 };
  // Steps count from the low end, which a limit such as 0.0001 would put off the round numbers.
  return { min: Number((Math.ceil(min / step - 1e-9) * step).toPrecision(6)), max, step };
}
