/** Made by build/shaders.rs when the crate builds. */
export const SHADERS: {
  /** A declaration on each line. */
  wgsl: string;
  glsl: string;
  /** Each entry point's short name, by its file's name and its own. */
  entries: Record<string, string>;
  /** An override, a test and the test's number. The code names them `Z0`, `Z1` and so on. */
  switches: [string, ">" | "==" | "&" | "u", number][];
};
