// Draws particles as quads, ribbons and meshes, into linear light. See `draw/sprites.wgsl`, `draw/ribbons.wgsl`,
// `draw/meshes.wgsl`, `draw/decode.wgsl` and `web/sort.wgsl`.

import { PAGE_SLOTS } from "../sim/pages.js";
import { Brushes, SRGB_VALUES } from "./brushes.js";
import { dispatchOf, kernelOf, tileLines } from "./kernels.js";
import { DEPTH_FORMAT, QUAD_INDICES } from "./layout.js";

/** @import { Asset } from '../client/assets.js' */
/** @import { Simulation } from '../sim/simulation.js' */
/** @import { Switches, Variant } from '../sim/variant.js' */
/** @import { Draw, Format, Pass, Technique, Texture } from './device.js' */
/** @import { Gpu } from './gpu.js' */
/** @import { View } from './view.js' */

/**
 * A run's draw. `tile` is its first in the sorted list.
 * @typedef {Draw & {material: Switches, pages: number, tile: number, testsDepth: boolean}} Stroke
 */

const DEPTHS = kernelOf("sort_depths");
const MERGE = kernelOf("sort_merge");

/** Decoding on the background, decoding on earlier light, and encoding that light. */
const CONVERSIONS = [{}, { IS_ON_LIGHT: true }, { IS_ON_LIGHT: true, IS_ENCODING: true }];
/** Each change of colour space costs a pass over the whole picture. */
const MAX_CHANGES = 4;

export class Particles {
  #gpu;
  /** For each of `CONVERSIONS`. @type {Technique[]} */
  #converters;
  /** Each pass of the sort merges the first into the second, and then they change places. @type {Texture[]} */
  #lists = [];
  /** The sRGB values that go with each light that is drawn into. @type {Texture[]} */
  #encoded = [];
  /** A second texture for each light, since a pass cannot read what it writes. @type {Texture[]} */
  #spares = [];
  /** The depths of opaque meshes in each light, and a copy for soft particles to read. @type {Texture[][]} */
  #depths = [[], []];

  /** @param {Gpu} gpu @param {Map<string, Asset>} assets */
  constructor(gpu, assets) {
    this.brushes = new Brushes(gpu, assets);
    this.#gpu = gpu;
    this.#converters = CONVERSIONS.map(({ IS_ENCODING }) => {
      const targets = [IS_ENCODING ? SRGB_VALUES : gpu.device.lightFormat];
      return { vertex: "screen_vertex", fragment: "decode_fragment", targets };
    });
  }

  /** Starts compiling what a variant is drawn with, and says whether it waits for nothing. @param {Variant} variant */
  isReady(variant) {
    return !!this.#brush(variant) || this.brushes.lacksMesh(variant);
  }

  /**
   * Sorts the particles, and gives the runs' draws: those of the opaque pass, and then the others.
   * @param {Simulation} simulation @param {Pick<Texture, 'width' | 'height'>} light @param {View} view
   */
  arrange({ kernels: { slots }, plan }, light, view) {
    const { brushes } = this;
    const runs = plan.runs.flatMap((run) => {
      const brush = this.#brush(run.variant);
      return brush ? { run, brush } : [];
    });
    const hasOpaque = runs.some(({ brush }) => brush.opaque);
    const wordsFrom = view.words(hasOpaque);
    /** @type {Stroke[][]} */
    const [opaque, strokes, sorted] = [[], [], []];
    let tiles = 0;
    for (const { run, brush } of runs) {
      const [{ variant, row, pages, surface, isSolid }, tile] = [run, tiles];
      const mesh = brush.mesh && brushes.meshes.of(brush.mesh, view.isMirrored);
      const stroke = {
        ...brush,
        dispatch: dispatchOf(brush.pipeline, light, pages * PAGE_SLOTS, { tile }).dispatch,
        indices: mesh?.indices ?? QUAD_INDICES.length,
        instances: mesh ? pages * PAGE_SLOTS : pages,
        view: wordsFrom(row),
        surface: surface?.words,
        material: variant.material,
        mesh,
        pages,
        tile,
      };
      if (brush.opaque) opaque.push({ ...stroke, pipeline: brush.opaque });
      if (!(brush.opaque && isSolid) || brush.mesh?.hasHoles) strokes.push(stroke);
      if (!stroke.material.IS_SORTED) continue;
      sorted.push(stroke);
      tiles += pages;
    }
    if (tiles) this.#sort(sorted, tiles, slots);
    /** @type {Pass['inputs']} */
    const inputs = { ...slots, list: this.#lists[0], builtIn: brushes.builtIn.array };
    return { opaque, strokes, inputs };
  }

  /**
   * Draws the background and the runs, and gives the texture that has their light: `light`, or one like it.
   * @param {Simulation} simulation @param {Texture} light @param {number} which Of the lights in one frame.
   * @param {number[][]} background As light, and as sRGB values. @param {View} view
   */
  draw(simulation, light, which, [background, encoded], view) {
    const [gpu, { opaque, strokes, inputs }] = [this.#gpu, this.arrange(simulation, light, view)];
    const hasOpaque = opaque.length > 0;
    const hasDepth = hasOpaque || (this.brushes.expectsDepth && gpu.device.bakesDepth);
    /** @param {Texture[]} kept @param {Format} format */
    const sized = (kept, format) => (kept[which] = gpu.sized(kept[which], format, light.width, light.height));
    const depth = hasDepth ? sized(this.#depths[0], DEPTH_FORMAT) : undefined;
    if (depth) {
      const isCopied = hasOpaque && strokes.some(({ material }) => material.IS_SOFT);
      const depthCopy = isCopied ? sized(this.#depths[1], DEPTH_FORMAT) : undefined;
      gpu.run({ targets: [light], clear: background, depth, clearsDepth: true, depthCopy, inputs, draws: opaque });
      inputs.depths = depthCopy;
    }
    // A run that would take one change too many joins the last section of its own colour space.
    /** @type {Stroke[][]} */
    const sections = [[]];
    let changes = 0;
    strokes.forEach((stroke, at) => {
      if (at && stroke.material.IS_SRGB !== strokes[at - 1].material.IS_SRGB) changes++;
      (sections[Math.min(changes, MAX_CHANGES - (changes % 2))] ??= []).push(stroke);
    });
    let shown = light;
    sections.forEach((draws, at) => {
      const isOnLight = at > 0 || hasOpaque;
      if (!draws[0]?.material.IS_SRGB)
        return this.#run({ targets: [shown], clear: isOnLight ? undefined : background, inputs }, draws, depth);
      const [decode, decodeOnLight, encode] = this.#conversions();
      // The shader's earlier light is bound in the glow's place.
      const [picture, glow] = [sized(this.#encoded, SRGB_VALUES), isOnLight ? shown : undefined];
      if (isOnLight) shown = shown === light ? sized(this.#spares, light.format) : light;
      const values = { targets: [picture], clear: encoded, inputs: { ...inputs, glow } };
      this.#run(values, isOnLight ? [encode, ...draws] : draws, depth);
      const decoding = isOnLight ? decodeOnLight : decode;
      gpu.run({ targets: [shown], clear: background, inputs: { picture, glow }, draws: [decoding] });
    });
    return shown;
  }

  /** There is none until sorting and converting are ready too. @param {Variant} variant */
  #brush(variant) {
    const [gpu, { material }, brush] = [this.#gpu, variant, this.brushes.of(variant)];
    const pipelines = material.IS_SORTED ? [gpu.pipeline(DEPTHS, material), gpu.pipeline(MERGE)] : [];
    if (material.IS_SRGB) pipelines.push(...this.#conversions().map((it) => it.pipeline));
    return pipelines.every(Boolean) ? brush : undefined;
  }

  /**
   * Draws in order. Those that cannot test depths take passes of their own, without the buffer.
   * @param {Omit<Pass, 'draws'>} pass @param {(Draw & {testsDepth?: boolean})[]} draws @param {Texture} [depth]
   */
  #run(pass, draws, depth) {
    const testsDepth = draws[0]?.testsDepth;
    const end = depth ? draws.findIndex((it) => !it.testsDepth !== !testsDepth) : -1;
    this.#gpu.run({ ...pass, depth: testsDepth ? depth : undefined, draws: end < 0 ? draws : draws.slice(0, end) });
    if (end > 0) this.#run({ ...pass, clear: undefined }, draws.slice(end), depth);
  }

  /** A draw for each of `CONVERSIONS`. */
  #conversions() {
    return this.#converters.map((it, at) => ({
      pipeline: this.#gpu.pipeline(it, CONVERSIONS[at]),
      indices: 3,
      instances: 1,
    }));
  }

  /** @param {Stroke[]} strokes @param {number} tiles @param {Pass['inputs']} slots */
  #sort(strokes, tiles, slots) {
    const gpu = this.#gpu;
    const lists = (this.#lists = [0, 1].map((at) => gpu.sheet(this.#lists[at], tileLines(tiles))));
    const depths = strokes.map(({ material, pages, tile, view }) => {
      return { ...dispatchOf(gpu.pipeline(DEPTHS, material), lists[0], pages * PAGE_SLOTS, { tile }), view };
    });
    gpu.run({ targets: [lists[0]], inputs: slots, draws: depths });
    for (let span = 1; span < tiles * PAGE_SLOTS; span *= 2) {
      const draws = [dispatchOf(gpu.pipeline(MERGE), lists[1], tiles * PAGE_SLOTS, { span })];
      gpu.run({ targets: [lists[1]], inputs: { list: lists[0] }, draws });
      lists.reverse();
    }
  }
}
