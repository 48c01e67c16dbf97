// What WebGPU and WebGL2 each provide. All work is a pass of instanced triangles into textures.

import type { Switches } from "../sim/variant.js";

export type Format = "rgba32sint" | "rgba16float" | "rgba8unorm" | "rgba8unorm-srgb";

/** The factors for a colour and for the one behind it. Alpha always covers. */
export type Blend = [GPUBlendFactor, GPUBlendFactor];

export interface Texture {
  width: number;
  height: number;
  format: Format;
  levels: number;
  /** More than 1 makes it an array. */
  layers: number;
  handle?: any;
}

/** What a pipeline is made of, other than its switches. */
export interface Technique {
  /** The entry points. */
  vertex: string;
  fragment: string;
  /** None for the canvas. */
  targets: Format[];
  blend?: Blend;
}

export interface Draw {
  pipeline: any;
  /** Of the indices of a page's quads: 3 for a triangle, 6 for one quad. */
  indices: number;
  instances: number;
  /** The words of `view` or `stage`, and those of `dispatch`. */
  view?: ArrayLike<number>;
  dispatch?: number[];
  /** In place of the pass's own. */
  picture?: Texture;
}

export interface Pass {
  /** None for the canvas. */
  targets: Texture[];
  level?: number;
  clear?: number[];
  inputs: Partial<Record<Input, Texture>>;
  draws: Draw[];
}

export type Input = "table" | "records" | "positions" | "velocities" | "list" | "picture" | "glow" | "builtIn";

export interface Device {
  adapter: string;
  /** The longest side of a texture. */
  maxSide: number;
  /** Whether the canvas's first row is its lowest. */
  isBottomUp: boolean;
  lightFormat: Format;
  lost: Promise<unknown>;
  /** Takes the canvas, which no other back end can have from then on. It comes before the first picture. */
  claim?(): void;
  /** Rejects if the browser cannot read some shader. */
  checkShaders?(): Promise<void>;
  /** Gives a texture's `handle`. */
  allocate(texture: Texture): unknown;
  free(texture: Texture): void;
  /** Replaces whole lines, from `y` on. */
  write(
    texture: Texture,
    data: Int32Array<ArrayBuffer> | Uint16Array<ArrayBuffer>,
    y: number,
    level?: number,
    layer?: number,
  ): void;
  copy(texture: Texture, bitmap: ImageBitmap): void;
  compile(technique: Technique, switches: Switches): Promise<unknown>;
  /** For a pipeline that is not collected as garbage. */
  release?(pipeline: any): void;
  /** `textures` has one for each `Input`, and `uniforms` a block for each draw. */
  run(pass: Pass, textures: Texture[], uniforms: Int32Array<ArrayBuffer>): void;
  /** The integers in a texture, as of this call. */
  read(texture: Texture): Promise<Int32Array>;
  destroy(): void;
}
