// The built-in textures, drawn by code as in viewer/src/draw/textures.rs. They are white and premultiplied, so
// each is a coverage.

/** @import { Gpu } from './gpu.js' */

const SHAPE_SIDE = 128;
/** Down to 4 by 4. Smaller ones would show a particle as a square. */
const SHAPE_LEVELS = 6;

/** @param {number} share */
function smoothly(share) {
  share = Math.max(0, Math.min(share, 1));
  return share * share * (3 - 2 * share);
}

/** @param {number} x @param {number} y */
function softDot(x, y) {
  return Math.max(1 - x * x - y * y, 0) ** 3;
}

/** @param {number} along @param {number} across */
function starRay(along, across) {
  const left = 1 - Math.abs(along);
  return left * Math.exp(-((across / (0.02 + 0.11 * left * left)) ** 2));
}

/** @type {number[]} */
const noiseCorners = [];

/** The first number of the wyrand generator with this point as its seed. @param {number} x @param {number} y */
function noiseCorner(x, y) {
  const drawn = () => {
    const state = BigInt(x * 2 ** 32 + y) + 0x2d358dccaa6c78a5n;
    const product = state * (state ^ 0x8bb84b93962eacc9n);
    return Number(BigInt.asUintN(64, product ^ (product >> 64n))) / 2 ** 64;
  };
  return (noiseCorners[x * 64 + y] ??= drawn());
}

/** @param {number} x @param {number} y @param {number} cells */
function billow(x, y, cells) {
  const [across, up] = [(x + 2) * cells, (y + 2) * cells];
  const [right, higher] = [smoothly(across % 1), smoothly(up % 1)];
  /** @param {number} row */
  const along = (row) => noiseCorner(across | 0, row) * (1 - right) + noiseCorner((across | 0) + 1, row) * right;
  return along(up | 0) * (1 - higher) + along((up | 0) + 1) * higher;
}

/**
 * Coverage at a point from -1 to 1, in the order of `BUILT_IN_TEXTURES`.
 * @type {((x: number, y: number) => number)[]}
 */
const SHAPES = [
  softDot,
  (x, y) => Math.min(Math.max(starRay(x, y), starRay(y, x)) + 0.7 * softDot(x * 2.2, y * 2.2) + 0.1 * softDot(x, y), 1),
  (x, y) => smoothly((0.98 - Math.hypot(x, y)) / 0.04),
  (x, y) => softDot((Math.hypot(x, y) - 0.84) / 0.15, 0),
  () => 1,
  (x, y) => {
    const billows = billow(x, y, 2.3) * 0.55 + billow(x, y, 5.1) * 0.3 + billow(x, y, 11) * 0.15;
    return smoothly((1 - Math.hypot(x, y)) * 1.5 - 0.55 * (1 - billows)) * (0.45 + 0.55 * billows);
  },
];

/** @param {Gpu} gpu */
export function builtInTextures(gpu) {
  const texture = gpu.texture("rgba16float", SHAPE_SIDE, SHAPE_SIDE, SHAPE_LEVELS, SHAPES.length);
  SHAPES.forEach((shape, layer) => {
    let coverage = new Float32Array(SHAPE_SIDE ** 2).map((_, at) => {
      return shape(
        ((at % SHAPE_SIDE) * 2 + 1) / SHAPE_SIDE - 1,
        (Math.floor(at / SHAPE_SIDE) * 2 + 1) / SHAPE_SIDE - 1,
      );
    });
    for (let level = 0, side = SHAPE_SIDE; level < SHAPE_LEVELS; level++, side /= 2) {
      // This factor moves a float's exponent to where a half float has it.
      const bits = new Int32Array(coverage.map((share) => share * 2 ** -112).buffer);
      gpu.device.write(
        texture,
        new Uint16Array(bits.length * 4).map((_, at) => (bits[at >> 2] + 4096) >> 13),
        0,
        level,
        layer,
      );
      const whole = coverage;
      coverage = new Float32Array(whole.length / 4).map((_, at) => {
        const corner = at * 4 - (at % (side / 2)) * 2;
        return (whole[corner] + whole[corner + 1] + whole[corner + side] + whole[corner + side + 1]) / 4;
      });
    }
  });
  return texture;
}
