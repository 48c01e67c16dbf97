/** A number, an override's name, or an operator and its operands. */
export type Formula = number | string | ["&" | "|" | "==" | ">", Formula, Formula];

/** Made by build/shaders.rs when the crate builds. */
export const SHADERS: {
  /** A declaration on each line. */
  wgsl: string;
  glsl: string;
  /** How to work each out, and whether it is a boolean. The code names them `Z0`, `Z1` and so on. */
  switches: [Formula, boolean][];
  /** In `/sparkcast.js`, where to fetch the `wgsl` and the `glsl` that only kernels which read the level need. */
  level?: URL;
};
