// The built-in textures, drawn by code as in viewer/src/draw/textures.rs. They are white and premultiplied, so
// each is a coverage.

import { BUILT_IN_TEXTURES } from "../timeline/look.js";

/** @import { Texture } from './device.js' */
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

/**
 * From 0 to 1, with a value of its own at each whole point up to its period.
 * @param {number} x @param {number} y @param {number} period
 */
function valueNoise(x, y, period) {
  const [right, higher] = [smoothly(x % 1), smoothly(y % 1)];
  /** @param {number} row */
  const along = (row) => noiseCorner(x | 0, row) * (1 - right) + noiseCorner(((x | 0) + 1) % period, row) * right;
  return along(y | 0) * (1 - higher) + along(((y | 0) + 1) % period) * higher;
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
    const billow = (/** @type {number} */ cells) => valueNoise((x + 2) * cells, (y + 2) * cells, 64);
    const billows = billow(2.3) * 0.55 + billow(5.1) * 0.3 + billow(11) * 0.15;
    return smoothly((1 - Math.hypot(x, y)) * 1.5 - 0.55 * (1 - billows)) * (0.45 + 0.55 * billows);
  },
  (x, y) => {
    const octave = (/** @type {number} */ cells) => valueNoise(((x + 1) / 2) * cells, ((y + 1) / 2) * cells, cells);
    return smoothly((octave(4) * 0.45 + octave(8) * 0.3 + octave(16) * 0.17 + octave(32) * 0.08) * 1.7 - 0.35);
  },
];

/** A shape is a place in `BUILT_IN_TEXTURES`. */
export class BuiltInTextures {
  #drawn = 0;
  /** @type {Texture[]} */
  #singles = [];
  #gpu;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.#gpu = gpu;
    this.array = gpu.texture("rgba16float", SHAPE_SIDE, SHAPE_SIDE, SHAPE_LEVELS, BUILT_IN_TEXTURES.length);
  }

  /** Has the array hold one. The noise comes last and takes longest, so it waits until it is wanted. @param {number} shape */
  include(shape) {
    const end = Math.max(shape + 1, SHAPES.length - 1);
    for (; this.#drawn < end; this.#drawn++) this.#draw(this.#drawn, this.array, this.#drawn);
  }

  /** One by itself, as a stored picture would be. @param {number} shape */
  single(shape) {
    this.#singles[shape] ??= this.#draw(shape, this.#gpu.texture("rgba16float", SHAPE_SIDE, SHAPE_SIDE, SHAPE_LEVELS), 0);
    return this.#singles[shape];
  }

  /** @param {number} shape @param {Texture} texture @param {number} layer */
  #draw(shape, texture, layer) {
    const coordinate = (/** @type {number} */ texel) => (texel * 2 + 1) / SHAPE_SIDE - 1;
    let coverage = new Float32Array(SHAPE_SIDE ** 2).map((_, at) => {
      return SHAPES[shape](coordinate(at % SHAPE_SIDE), coordinate(Math.floor(at / SHAPE_SIDE)));
    });
    for (let level = 0, side = SHAPE_SIDE; level < SHAPE_LEVELS; level++, side /= 2) {
      // This factor moves a float's exponent to where a half float has it.
      const bits = new Int32Array(coverage.map((share) => share * 2 ** -112).buffer);
      const halves = new Uint16Array(bits.length * 4).map((_, at) => (bits[at >> 2] + 4096) >> 13);
      this.#gpu.device.write(texture, halves, 0, level, layer);
      const whole = coverage;
      coverage = new Float32Array(whole.length / 4).map((_, at) => {
        const corner = at * 4 - (at % (side / 2)) * 2;
        return (whole[corner] + whole[corner + 1] + whole[corner + side] + whole[corner + side + 1]) / 4;
      });
    }
    return texture;
  }
}
