// What both back ends bind, in the order of `BINDINGS` in build/shaders.rs.

/** @import { Input } from './device.js' */

/** Where `view`, `stage`, `dispatch` and `surface` are in a draw's block of uniforms, in bytes. */
export const UNIFORM_OFFSETS = [0, 0, 256, 512];
export const UNIFORM_BYTES = 256;
export const BLOCK_BYTES = 768;

/** The textures, which follow those. The sampler comes last. @type {Input[]} */
// prettier-ignore
export const INPUTS = [
  "table", "records", "positions", "velocities", "list", "depths", "glow", "builtIn", "picture", "mask", "noise",
];
export const FIRST_INPUT = 4;
/** Those before this one hold integers. */
export const DEPTHS_INPUT = 5;
/** A draw may have its own in place of this one and those after it. */
export const PICTURE_INPUT = 8;

/** A mesh's vertex: its bytes, and the format and the offset of each attribute. */
export const VERTEX_BYTES = 32;
/** @type {[GPUVertexFormat, number][]} */
export const ATTRIBUTES = [
  ["float32x3", 0],
  ["snorm16x4", 12],
  ["float32x2", 20],
  ["unorm8x4", 28],
];

/** The nearer has the greater depth. */
export const DEPTH_FORMAT = "depth32float";

/** Two triangles for each slot of a page. */
export const QUAD_INDICES = Uint16Array.from(
  { length: 384 },
  (_, at) => 4 * Math.floor(at / 6) + [0, 1, 2, 2, 1, 3][at % 6],
);

/** A second mipmap would double what a texel costs one of these adapters. */
export const SOFTWARE_ADAPTER = /swiftshader|llvmpipe/i;

/** How much of each size's glow comes from the wider ones. It is the only blend constant. */
export const GLOW_SCATTER = 0.7;
