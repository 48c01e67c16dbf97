// What WebGPU and WebGL2 each provide. All work is a pass of instanced triangles into textures.

import type { Switches } from "../sim/variant.js";

export type Format = "rgba32sint" | "rgba16float" | "rgba8unorm" | "rgba8unorm-srgb" | "depth32float";

/** The factors for a colour and for the one behind it. Alpha always covers. */
export type Blend = [GPUBlendFactor, GPUBlendFactor];

export interface Texture {
  /** No other texture of its device has it. */
  id: number;
  width: number;
  height: number;
  format: Format;
  levels: number;
  /** More than 1 makes it an array. */
  layers: number;
  handle?: any;
}

/** Triangles, with their vertices as `ATTRIBUTES` has them. */
export interface Geometry {
  vertices: Uint8Array<ArrayBuffer>;
  indices: Uint32Array<ArrayBuffer>;
}

/** Those on the GPU. */
export interface MeshBuffers {
  indices: number;
  handle: any;
  free(): void;
}

/** What a pipeline is made of, other than its switches. */
export interface Technique {
  /** The entry points. */
  vertex: string;
  fragment: string;
  /** None for the canvas. */
  targets: Format[];
  blend?: Blend;
  /** It is for a pass with a depth buffer. Only where the device `bakesDepth` does one that just tests have to say so. */
  depth?: "test" | "write";
  /** Whether it takes a mesh's vertices. */
  isMesh?: boolean;
  /** Whether the backs of triangles are left out. */
  culls?: boolean;
  /** Whether its textures repeat. */
  repeats?: boolean;
}

export interface Draw {
  pipeline: any;
  /** How many of its mesh's, or else of those of a page's quads: 3 for a triangle, 6 for one quad. */
  indices: number;
  instances: number;
  mesh?: MeshBuffers;
  /** The words of `view` or `stage`, those of `dispatch`, and those of `surface`. */
  view?: ArrayLike<number>;
  dispatch?: number[];
  surface?: number[];
  /** In place of the pass's picture, mask and noise. */
  textures?: (Texture | undefined)[];
}

export interface Pass {
  /** None for the canvas. */
  targets: Texture[];
  level?: number;
  clear?: number[];
  /** What is behind its depths is not drawn. */
  depth?: Texture;
  clearsDepth?: boolean;
  /** Gets a copy of that at the end. */
  depthCopy?: Texture;
  inputs: Partial<Record<Input, Texture>>;
  draws: Draw[];
}

// prettier-ignore
export type Input =
  "table" | "records" | "positions" | "velocities" | "list" | "depths" | "glow" | "builtIn" | "picture" | "mask" | "noise";

/** What the WebGL2 back end needs in a context that belongs to a host. */
export interface Lender {
  /** Runs a job, and puts the host's state back. */
  borrow<T>(job: () => T): T;
  /** Binds the host's target, in place of the canvas. */
  aim(): void;
  /** Gives an entry point's shader as the host needs it. */
  adapt(glsl: string, entry: string, switches: Switches): string;
  /** Sets the uniforms which that added, once the program is in use. */
  use(program: WebGLProgram): void;
}

export interface Device {
  adapter: string;
  /** The longest side of a texture. */
  maxSide: number;
  /** Whether the canvas's first row is its lowest. */
  isBottomUp: boolean;
  /** Whether a pass with a depth buffer takes other pipelines than one without. */
  bakesDepth: boolean;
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
  upload(geometry: Geometry): MeshBuffers;
  compile(technique: Technique, switches: Switches): Promise<unknown>;
  /** For a pipeline that is not collected as garbage. */
  release?(pipeline: any): void;
  /** `textures` has one for each `Input`, and `uniforms` a block for each draw. */
  run(pass: Pass, textures: Texture[], uniforms: Int32Array<ArrayBuffer>): void;
  /** The integers in a texture, as of this call. */
  read(texture: Texture): Promise<Int32Array>;
  destroy(): void;
}
