// A timeline and its particles on the GPU. The caller owns the loop, the clock and the canvas's size.

import { BACKENDS, chooseBackend, tryDevice } from "./gpu/backends.js";
import { openRelay } from "./gpu/relay.js";
import { Renderer } from "./gpu/renderer.js";
import { Rig } from "./gpu/rig.js";
import { surveyBounds, surveyPipeline } from "./gpu/survey.js";
import { DEFAULT_LIGHT } from "./gpu/view.js";
import { Sight } from "./sight.js";
import { AnchorPath } from "./sim/anchors.js";
import { Auditor } from "./sim/auditor.js";
import { Simulation } from "./sim/simulation.js";
import { MAX_HALVINGS } from "./sim/subset.js";
import { UNIT } from "./timeline/history.js";
import { Timeline } from "./timeline/timeline.js";

/** @import { Anchor, Backend } from "../sparkcast.js" */
/** @import { Bounds, Camera } from './camera.js' */
/** @import { Asset } from './client/assets.js' */
/** @import { Choice } from './gpu/backends.js' */
/** @import { Device } from "./gpu/device.js" */
/** @import { Held } from "./gpu/rig.js" */
/** @import { Demand } from "./sim/simulation.js" */
/** @import { Variant } from "./sim/variant.js" */
/** @import { Program } from "./timeline/timeline.js" */
/** @import { Light, Rewrite, Tally, Vector } from './timeline/types.js' */

/**
 * The part of a wall that the canvas shows, in the canvas's own pixels.
 * @typedef {object} Tile
 * @property {number} x From the wall's left edge to the canvas's.
 * @property {number} y From its top edge.
 * @property {number} width The whole wall's, bezels included.
 * @property {number} height
 */

/** Up to this many bytes, assets are kept after their last use: a short effect comes again. */
const KEPT_BYTES = 2 ** 26;
const MAX_PROBLEMS = 4;

/**
 * Starts a viewer on a canvas that has no context yet: on WebGPU where that passes its self-test, and else on
 * WebGL2. It rejects, saying why, if neither runs or the one asked for does not.
 * @param {HTMLCanvasElement} canvas @param {{backend?: Backend}} [options] @returns {Promise<Viewer>}
 */
export async function createViewer(canvas, { backend } = {}) {
  return new Viewer(canvas, await chooseBackend(canvas, backend ? [backend] : ["webgpu", "webgl2"]), !backend);
}

/** Reproduces a scene's particles, and draws them. It recovers from a lost device by itself. */
export class Viewer {
  /** What it knows. */
  timeline = new Timeline();
  /** What its host preloads, by the effects' names. @type {Map<string, Program>} */
  asked = new Map();
  /** A tick that is still to be shown: nothing that it needs is dropped, however far the scene goes on. */
  awaited = Infinity;
  /** The tick of the last `advance`. */
  tick = 0;
  /** What it draws with. */
  Renderer = Renderer;
  /** Whether its GPU is to come from a host that has not yet drawn. */
  awaitsHost = false;
  #behind = 0;
  #halvings = 0;
  /** Of the cameras since the last `advance`, if that was told of any. @type {Sight[] | undefined} */
  #sights;
  #auditor = new Auditor();
  /** @type {Map<string, AnchorPath>} */
  #anchors = new Map();
  /** By their paths. @type {Map<string, Asset>} */
  #assets = new Map();
  #hasMetMeshes = false;
  #rig;
  #gpuName;
  #canFallBack;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Omit<Choice, "gpu"> & {gpu?: Choice["gpu"]}} choice Without a GPU it starts as if that were lost.
   * @param {boolean} mayFallBack @param {() => Promise<Device>} open
   */
  constructor(canvas, { backend, gpu, hasPassed, problems }, mayFallBack, open = () => BACKENDS[backend].open(canvas)) {
    this.canvas = canvas;
    this.backend = backend;
    this.hasPassedSelfTest = hasPassed;
    /** What is wrong with its device, and with any that it has passed over. */
    this.problems = /** @type {string[]} */ ([]);
    this.#gpuName = gpu?.device.adapter;
    this.#canFallBack = mayFallBack && backend === "webgpu" && hasPassed;
    this.#rig = new Rig(open, gpu, (error) => this.distrust(`failed: ${error.message}`));
    for (const problem of problems) this.#note(problem);
  }

  /** The GPU's name. */
  get adapter() {
    return `${this.#gpuName ?? this.#rig.held?.gpu.device.adapter} (${BACKENDS[this.backend].label})`;
  }

  /** Notes what its back end does wrong, and says whether it will try the other. @param {string} fault */
  distrust(fault) {
    this.#note(`${BACKENDS[this.backend].label} ${fault}`);
    if (!this.#canFallBack) return false;
    this.#canFallBack = false;
    const open = () => openRelay(this.canvas);
    const coming = tryDevice(BACKENDS.webgl2.label, open).then(({ gpu, problem }) => {
      if (problem) this.#note(problem);
      if (!gpu || problem) return void gpu?.destroy();
      [this.backend, this.#gpuName] = ["webgl2", gpu.device.adapter];
      return gpu;
    });
    this.#rig.switchTo(open, coming);
    return true;
  }

  /** Whether the last `advance` or `draw` left particles out, since their shaders, a collider or the device are not ready. */
  get isCatchingUp() {
    const { held } = this.#rig;
    return !held || held.simulation.plan.isBehind || held.simulation.awaitsColliders || held.gpu.compiling.size > 0;
  }

  /** Changes when all pipelines have to be made anew. There is none while the device is lost. @returns {unknown} */
  get device() {
    const { held } = this.#rig;
    return held?.gpu.device.bakesDepth && this.#expectsDepth() ? held.gpu : held;
  }

  /** The programs that its scene and its host preload. */
  get preloads() {
    return [...this.timeline.preload.values(), ...this.asked.values()];
  }

  /** Starts compiling all that a variant's particles need, and says whether that is ready. @param {Variant} variant */
  compile(variant) {
    const [held, renderer] = [this.#rig.held, this.#renderer()];
    if (!held || !renderer) return false;
    const { gpu, simulation } = held;
    renderer.prepare(simulation, this.timeline.stage);
    const [isDrawable, { kernels }] = [renderer.particles.isReady(variant), simulation];
    return [isDrawable, kernels.pipeline(variant), kernels.canTally([{ variant }]), surveyPipeline(gpu, variant)].every(Boolean);
  }

  /** Waits until a variant's first frame would compile nothing. @param {Variant} variant */
  warmUp(variant) {
    return this.#rig.attempt(({ gpu }) => (this.compile(variant) && !gpu.compiling.size ? gpu.warmUp() : null));
  }

  /**
   * Computes and draws the start of another scene, out of sight. A driver may compile the reading of a texture only
   * when a particle first does it.
   * @param {Timeline} timeline
   */
  rehearse(timeline) {
    return this.#rig.attempt((held) => {
      const simulation = (held.rehearsal ??= new Simulation(held.gpu));
      simulation.reset();
      for (const tick of [1, 2]) simulation.advance(timeline, tick, new Map(), { halvings: 0 });
      if (simulation.plan.isBehind) return null;
      this.#renderer()?.rehearse(simulation);
      return simulation.kernels.tally(simulation.plan);
    });
  }

  /** Replaces all that it knows. @param {any} timeline A snapshot's, as parsed. It is not changed. */
  load(timeline) {
    this.timeline = new Timeline(timeline);
    this.#rig.held?.simulation.reset();
    this.#auditor = new Auditor();
  }

  /** Takes in an event, early or late, and says what it changed. @param {any} event @returns {Rewrite | null} */
  apply(event) {
    const rewrite = this.timeline.apply(event, this.awaited);
    if (rewrite) {
      this.#rig.held?.simulation.rewrite(this.timeline, rewrite);
      this.#auditor.rewrite(rewrite.from);
    } else if (["tinted", "tuned", "faded", "staged", "recast"].includes(event.type)) this.#refresh();
    return rewrite;
  }

  /**
   * Drops what only earlier ticks depend on. Nothing else does, so a preview can be scrubbed.
   * @param {number} earliest
   */
  trim(earliest) {
    this.timeline.trim(Math.min(earliest, this.awaited));
  }

  /**
   * Brings the particles to a tick, earlier or later. It waits neither for the GPU nor for shaders.
   * @param {number} tick @param {number} behind How far before the tick to draw, from 0 up to 1.
   * @param {{camera: Camera, tile?: Tile}[]} [views] What will be drawn. It then skips emitters that none can see.
   */
  advance(tick, behind = 0, views) {
    if (!Number.isSafeInteger(tick)) throw new RangeError(`a tick is a whole number, not ${tick}`);
    for (const path of this.#anchors.values()) path.record(this.tick, tick);
    [this.tick, this.#behind] = [tick, behind];
    this.#sights = views?.map(({ camera, tile }) => this.#sightOf(camera, tile));
    const simulation = this.#rig.held?.simulation;
    if (!simulation) return;
    this.#auditor.pass(simulation, this.timeline, tick, (due) => this.#seek(simulation, due, { isAudit: true, isCounted: true }));
    this.#seek(simulation, tick);
  }

  /** Waits for shaders and the device, and finishes the last `advance`. Use it before a still picture. */
  async settle() {
    await this.#attempt(({ gpu, simulation }) => {
      this.#renderer()?.prepare(simulation, this.timeline.stage);
      return gpu.compiling.size ? null : Promise.resolve();
    });
  }

  /**
   * Draws the particles as of the last `advance`, at the canvas's `width` and `height`.
   * @param {Camera} camera Of the whole wall, if there is a tile.
   * @param {{tile?: Tile, transparent?: boolean, light?: Partial<Light>}} [options]
   *   `transparent` leaves the background out, and what `light` has stands in for the scene's.
   */
  draw(camera, { tile, transparent, light } = {}) {
    const { width, height } = this.canvas;
    if (!this.#rig.held || !width || !height) return;
    const sight = this.#sightOf(camera, tile);
    if (this.#sights?.every(({ key }) => key !== sight.key)) this.#sights = [...this.#sights, sight];
    this.#seek(this.#rig.held.simulation, this.tick);
    const stage = { ...this.timeline.stage, ...(transparent && { background: [0, 0, 0, 0] }) };
    if (light) stage.light = { ...(stage.light ?? DEFAULT_LIGHT), ...light };
    const wall = tile ?? { x: 0, y: 0, width, height };
    this.#renderer()?.draw(this.#rig.held.simulation, this.#behind, stage, camera, this.canvas, wall);
  }

  /**
   * The count and checksum at a tick, by default that of the last `advance`. It waits for shaders and colliders, and
   * advances there itself, so the caller's loop may go on meanwhile. With a tick, nothing is thinned out or skipped.
   * @param {number} [tick] @returns {Promise<Tally>}
   */
  tally(tick) {
    return this.#attempt(
      ({ simulation }) => (simulation.awaitsColliders ? null : simulation.kernels.tally(simulation.plan)),
      tick,
      tick === undefined ? {} : { halvings: 0, sights: undefined, isCounted: true },
    );
  }

  /** Has it take a sample as its particles pass a tick. @param {number} tick @param {number} halvings */
  expectAudit(tick, halvings) {
    this.#auditor.expect(tick, halvings);
  }

  /**
   * That sample, once `advance` has passed the tick. Null if it could not take one that can be trusted.
   * @param {number} tick @returns {Promise<Tally | null>}
   */
  sample(tick) {
    return this.#auditor.sample(tick);
  }

  /** A box around nearly all particles as of the last `advance`, or null. @returns {Promise<Bounds | null>} */
  bounds() {
    const [first] = this.timeline.emitters.values();
    const center = /** @type {Vector} */ (first?.position.at(this.tick).map((axis) => axis / UNIT) ?? [0, 0, 0]);
    return this.#attempt(({ gpu, simulation }) => surveyBounds(gpu, simulation, center), undefined, { sights: undefined });
  }

  /** Places an anchor as of the next `advance`. @param {string} name @param {Anchor} anchor */
  setAnchor(name, anchor) {
    const path = this.#anchors.get(name) ?? new AnchorPath();
    this.#anchors.set(name, path);
    if (path.place(anchor)) this.#refresh();
  }

  /** @param {string} name */
  removeAnchor(name) {
    if (this.#anchors.delete(name)) this.#refresh();
  }

  /** The paths of the textures, meshes and colliders that the scene needs and it does not have. */
  missingAssets() {
    return [...this.#assetsInUse()].filter((path) => !this.#assets.has(path));
  }

  /** One that it has been given. @param {string} path */
  asset(path) {
    return this.#assets.get(path);
  }

  /** @param {Program} program */
  hasAssetsOf(program) {
    return program.assets.every((path) => this.#assets.has(path));
  }

  /**
   * Gives it an asset, which it keeps. Until then it draws a dot for a texture, and nothing for a mesh. Without a
   * collider it leaves out the emitters that read the level.
   * @param {string} path @param {Asset} asset
   */
  addAsset(path, asset) {
    const used = this.#assetsInUse();
    let bytes = 0;
    for (const [old, kept] of [...this.#assets].reverse()) {
      const { bitmap, mesh, collider } = kept;
      const size = (bitmap ? 4 * bitmap.width * bitmap.height : 0) + ((mesh?.vertices ?? collider)?.buffer.byteLength ?? 0);
      if (used.has(old) || (bytes += size) <= KEPT_BYTES) continue;
      this.#assets.delete(old);
      this.#rig.held?.renderer?.particles.brushes.forget(old, kept);
    }
    if (!this.#assets.has(path)) this.#assets.set(path, asset);
  }

  /** Keeps about one particle in 2 to this power, up to 12, chosen by identity. @param {number} halvings */
  thin(halvings) {
    this.#halvings = Math.min(halvings, MAX_HALVINGS);
  }

  /** Frees the GPU. */
  destroy() {
    this.#rig.destroy();
  }

  /** @param {string} problem */
  #note(problem) {
    if (this.problems.includes(problem) || this.problems.length >= MAX_PROBLEMS) return;
    this.problems.push(problem);
    console.warn(`Sparkcast: ${problem}`);
  }

  #refresh() {
    if (this.#rig.held) this.#rig.held.simulation.isStale = true;
  }

  /** Made when first needed: a checksum alone needs none. */
  #renderer() {
    const held = this.#rig.held;
    if (held && !held.renderer) {
      const { particles } = (held.renderer = new this.Renderer(held.gpu, this.#assets));
      held.simulation.isDrawable = (variant) => particles.isReady(variant);
    }
    if (held?.renderer) held.renderer.particles.brushes.expectsDepth = this.#expectsDepth();
    return held?.renderer;
  }

  /** Once it does it always will, or each mesh that came and went would change all pipelines. */
  #expectsDepth() {
    return (this.#hasMetMeshes ||= this.#programs().some((program) => program.hides));
  }

  #programs() {
    return [...this.timeline.programs.values(), ...this.preloads];
  }

  #assetsInUse() {
    return new Set([...this.timeline.level.colliders, ...this.#programs().flatMap((program) => program.assets)]);
  }

  /** A tile's glow comes from the whole wall's light. @param {Camera} camera @param {Tile} [tile] */
  #sightOf(camera, tile) {
    if (tile && !this.timeline.stage.bloom) return new Sight(camera, tile, this.canvas);
    const { width, height } = tile ?? this.canvas;
    return new Sight(camera, { x: 0, y: 0, width, height }, { width, height });
  }

  /** @param {Simulation} simulation @param {number} tick @param {Partial<Demand>} [demand] */
  #seek(simulation, tick, demand) {
    const usual = { halvings: this.#halvings, sights: this.#sights, assets: this.#assets };
    simulation.advance(this.timeline, tick, this.#anchors, { ...usual, ...demand });
  }

  /**
   * Brings the particles to a tick, and runs a job on them once it has its shaders.
   * @template T @param {(held: Held) => Promise<T> | null} start
   * @param {number} [tick] By default, that of the last `advance` at each try. @param {Partial<Demand>} [demand]
   */
  #attempt(start, tick, demand) {
    return this.#rig.attempt((held) => {
      this.#seek(held.simulation, tick ?? this.tick, demand);
      return held.simulation.plan.isBehind ? null : start(held);
    });
  }
}
