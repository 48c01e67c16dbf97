// The hashes that births are listed with. Words are signed here, which keeps them small integers.

/** @import { Span } from '../timeline/types.js' */

/** 2^32. */
export const WORD = 4294967296;

export const STREAM_LIFE = 0;
export const STREAM_PHASE = 3;
export const STREAM_FIRST_LIFE = 4;
export const STREAM_THINNING = 7;
export const STREAM_SUBSET = 32;

/** @param {number} x */
function scramble(x) {
  x = Math.imul(x ^ (x >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return x ^ (x >>> 16);
}

/** The `n`th random word of a key. @param {number} key @param {number} n */
export function hashed(key, n) {
  return scramble(key ^ scramble((n + 0x9e3779b9) | 0));
}

/** `size × random / 2^32`, rounded down, for a size below 2^53. @param {number} size @param {number} random */
export function shareOf(size, random) {
  const [high, low, word] = [Math.floor(size / WORD), size >>> 0, random >>> 0];
  return high * word + Math.floor(((low >>> 16) * word + Math.floor(((low & 65535) * word) / 65536)) / 65536);
}

/** @param {Span} span @param {number} random */
export function drawWhole(span, random) {
  return span[0] + shareOf(span[1] - span[0] + 1, random);
}

/**
 * A key like `key` whose remainder by `places` is that of `turn`.
 * @param {number} key @param {number} turn @param {number | undefined} places
 */
export function spacedKey(key, turn, places) {
  return places ? (key >>> 1) - ((key >>> 1) % places) + ((turn >>> 0) % places) : key;
}

/** `dividend / divisor` rounded down, exactly, even beyond 2^53. @param {number} dividend @param {number} divisor */
export function quotient(dividend, divisor) {
  return Math.round((dividend - (dividend % divisor)) / divisor);
}
