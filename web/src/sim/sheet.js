// Rows of four integers, on their way into a texture.

/** Further back than any particle's ancestors, with room left for the shaders' arithmetic. */
export const LONG_AGO = -(2 ** 29);

/** In texels. */
export const SHEET_WIDTH = 1024;

/** The integers in one line of a texture. */
export const LINE_WORDS = SHEET_WIDTH * 4;

/** @param {Int32Array<ArrayBuffer>} words @param {number} length @returns {Int32Array<ArrayBuffer>} In whole lines. */
export function withRoom(words, length) {
  if (length <= words.length) return words;
  const larger = new Int32Array(Math.ceil((length * 1.25) / LINE_WORDS) * LINE_WORDS);
  larger.set(words);
  return larger;
}

const ONE_FLOAT = new Float32Array(1);
const ITS_BITS = new Int32Array(ONE_FLOAT.buffer);

/** The bits of floats. @param {number[]} numbers */
export function floatBits(numbers) {
  return numbers.map((number) => {
    ONE_FLOAT[0] = number;
    return ITS_BITS[0];
  });
}

/**
 * A position as the shaders hold it: a row of whole units and one of the fractions above them, each with a fourth
 * number.
 * @param {number[]} position With 24 fractional bits. @param {number} first @param {number} second
 */
export function positionRows([x, y, z], first, second) {
  const [unit, mask] = [2 ** 24, 0xffffff];
  return [
    Math.floor(x / unit),
    Math.floor(y / unit),
    Math.floor(z / unit),
    first,
    x & mask,
    y & mask,
    z & mask,
    second,
  ];
}
