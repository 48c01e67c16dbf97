// Textures, meshes, pipelines and passes, on either back end.

import { SHEET_WIDTH } from "../sim/sheet.js";
import { BLOCK_BYTES, DEPTH_FORMAT, DEPTHS_INPUT, INPUTS, UNIFORM_OFFSETS, VERTEX_BYTES } from "./layout.js";
import { loadLevelShaders } from "./link.js";

/** @import { Switches } from '../sim/variant.js' */
/** @import { Device, Format, Geometry, MeshBuffers, Pass, Technique, Texture } from './device.js' */

/** @type {Switches} */
const NO_SWITCHES = {};
/** Beyond this many pipelines, each new one takes the place of one that has been idle for so many milliseconds. */
const KEPT_PIPELINES = 256;
const LONGEST_IDLE = 60000;

export class Gpu {
  /** The pipelines that are being compiled. None rejects. @type {Set<Promise<unknown>>} */
  compiling = new Set();
  /** Why one could not be. @type {unknown} */
  failure;
  /** Is told of that. @type {(error: Error) => void} */
  onFailure = () => {};
  /** @type {Map<Technique, Map<Switches, {pipeline?: unknown, used: number}>>} */
  #pipelines = new Map();
  /** Those that have yet to be drawn with. @type {Map<unknown, Technique>} */
  #unused = new Map();
  /** @type {Set<Texture>} */
  #textures = new Set();
  #madeTextures = 0;
  /** @type {Set<MeshBuffers>} */
  #meshes = new Set();
  /** For the inputs that a pass leaves out. */
  #blanks;
  #isDestroyed = false;

  /** @param {Device} device */
  constructor(device) {
    this.device = device;
    this.#blanks = INPUTS.map((name, at) => {
      return this.texture(at < DEPTHS_INPUT ? "rgba32sint" : "rgba16float", 1, 1, 1, name === "builtIn" ? 2 : 1);
    });
  }

  /** @param {Format} format @param {number} width @param {number} height @returns {Texture} */
  texture(format, width, height, levels = 1, layers = 1) {
    const { maxSide } = this.device;
    if (Math.max(width, height) > maxSide) {
      throw new RangeError(`this takes a texture of ${width} by ${height}, and the GPU's limit is ${maxSide}`);
    }
    /** @type {Texture} */
    const texture = { id: this.#madeTextures++, format, width, height, levels, layers };
    texture.handle = this.device.allocate(texture);
    this.#textures.add(texture);
    return texture;
  }

  /** @param {Texture | undefined} texture */
  free(texture) {
    if (texture && this.#textures.delete(texture)) this.device.free(texture);
  }

  /** @param {Geometry} geometry */
  mesh(geometry) {
    const mesh = this.device.upload(geometry);
    this.#meshes.add(mesh);
    return mesh;
  }

  /** @param {MeshBuffers | undefined} mesh */
  freeMesh(mesh) {
    if (mesh && this.#meshes.delete(mesh)) mesh.free();
  }

  /**
   * A texture of this size: the given one, or else an empty one in its place.
   * @param {Texture | undefined} old @param {Format} format @param {number} width @param {number} height
   */
  sized(old, format, width, height) {
    if (old?.width === width && old.height === height) return old;
    const texture = this.texture(format, width, height);
    this.free(old);
    return texture;
  }

  /**
   * A texture of integers with at least so many lines: the given one, or else an empty one in its place.
   * @param {Texture | undefined} texture @param {number} lines
   */
  sheet(texture, lines) {
    if (texture && texture.height >= lines) return texture;
    const roomy = Math.min(Math.ceil(lines * 1.25), this.device.maxSide);
    return this.sized(texture, "rgba32sint", SHEET_WIDTH, Math.max(lines, roomy, 1));
  }

  /**
   * A pipeline, once it is ready. The first call starts compiling it. Both arguments are told apart by identity.
   * @param {Technique} technique
   */
  pipeline(technique, switches = NO_SWITCHES) {
    const known = this.#pipelines.get(technique) ?? new Map();
    this.#pipelines.set(technique, known);
    const held = known.get(switches) ?? { used: 0 };
    held.used = performance.now();
    if (!known.has(switches)) {
      this.#dropIdlePipelines();
      known.set(switches, held);
      /** @type {Promise<unknown>} */
      const done = this.#compile(technique, switches)
        .then((pipeline) => this.#unused.set((held.pipeline = pipeline), technique))
        .catch((cause) => this.onFailure((this.failure = new Error(`a shader did not compile: ${cause.message}`))))
        .then(() => this.compiling.delete(done));
      this.compiling.add(done);
    }
    return held.pipeline;
  }

  /** Likewise, but it starts nothing. @param {Technique} technique @param {Switches} switches */
  compiled(technique, switches) {
    return this.#pipelines.get(technique)?.get(switches)?.pipeline;
  }

  /** @param {Technique} technique @param {Switches} switches */
  async #compile(technique, switches) {
    if (switches.IS_IN_LEVEL) await loadLevelShaders(() => !this.#isDestroyed);
    return this.device.compile(technique, switches);
  }

  #dropIdlePipelines() {
    const all = [...this.#pipelines.values()].flatMap((known) => [...known].map(([key, it]) => ({ known, key, ...it })));
    for (const { known, key, pipeline, used } of all.sort((a, b) => b.used - a.used).slice(KEPT_PIPELINES - 1)) {
      if (!pipeline || performance.now() - used < LONGEST_IDLE) continue;
      known.delete(key);
      this.#unused.delete(pipeline);
      this.device.release?.(pipeline);
    }
  }

  /**
   * Draws once with each pipeline that is still unused, since many drivers compile only then. It waits for each, so
   * that frames come between them.
   */
  async warmUp() {
    for (const [pipeline, technique] of this.#unused) {
      // Every picture uses the canvas's.
      if (!pipeline || !technique.targets.length) continue;
      const targets = technique.targets.map((format) => this.texture(format, 8, 8));
      const depth = technique.depth && this.texture(DEPTH_FORMAT, 8, 8);
      const speck = { vertices: new Uint8Array(VERTEX_BYTES), indices: new Uint32Array(6) };
      const mesh = technique.isMesh ? this.mesh(speck) : undefined;
      const draws = [{ pipeline, indices: 6, instances: 1, mesh }];
      this.run({ targets, clear: [0, 0, 0, 0], depth, clearsDepth: true, inputs: {}, draws });
      const fence = this.texture("rgba32sint", 16, 1);
      this.run({ targets: [fence], clear: [0, 0, 0, 0], inputs: {}, draws: [] });
      await this.device.read(fence).finally(() => {
        for (const texture of [fence, depth, ...targets]) this.free(texture);
        this.freeMesh(mesh);
      });
    }
  }

  /** Submits a pass, without the draws whose pipelines are not ready. @param {Pass} pass */
  run(pass) {
    const draws = pass.draws.filter((draw) => draw.pipeline);
    for (const { pipeline } of draws) this.#unused.delete(pipeline);
    const uniforms = new Int32Array((Math.max(draws.length, 1) * BLOCK_BYTES) / 4);
    draws.forEach(({ view = [], dispatch = [], surface }, at) => {
      uniforms.set(view, (at * BLOCK_BYTES) / 4);
      uniforms.set(dispatch, (at * BLOCK_BYTES + UNIFORM_OFFSETS[2]) / 4);
      if (surface) uniforms.set(surface, (at * BLOCK_BYTES + UNIFORM_OFFSETS[3]) / 4);
    });
    this.device.run(
      { ...pass, draws },
      INPUTS.map((name, at) => pass.inputs[name] ?? this.#blanks[at]),
      uniforms,
    );
  }

  destroy() {
    this.#isDestroyed = true;
    for (const texture of this.#textures) this.free(texture);
    for (const mesh of this.#meshes) this.freeMesh(mesh);
    this.device.destroy();
  }
}
