// What both back ends bind, in the order of `BINDINGS` in build/shaders.rs.

/** @import { Input } from './device.js' */

/** Where `view`, `stage` and `dispatch` are in a draw's block of uniforms, in bytes. */
export const UNIFORM_OFFSETS = [0, 0, 256];
export const UNIFORM_BYTES = 256;
export const BLOCK_BYTES = 512;

/** The textures, which follow those. The sampler comes last. @type {Input[]} */
export const INPUTS = ["table", "records", "positions", "velocities", "list", "picture", "glow", "builtIn"];
export const FIRST_INPUT = 3;
/** Those before this one hold integers. */
export const PICTURE_INPUT = 5;

/** Two triangles for each slot of a page. */
export const QUAD_INDICES = Uint16Array.from(
  { length: 384 },
  (_, at) => 4 * Math.floor(at / 6) + [0, 1, 2, 2, 1, 3][at % 6],
);

/** A second mipmap would double what a texel costs one of these adapters. */
export const SOFTWARE_ADAPTER = /swiftshader|llvmpipe/i;

/** How much of each size's glow comes from the wider ones. It is the only blend constant. */
export const GLOW_SCATTER = 0.7;
