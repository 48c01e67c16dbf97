// Draws particles as quads and as ribbons, into linear light. See `draw/sprites.wgsl`, `draw/ribbons.wgsl`,
// `draw/decode.wgsl` and `web/sort.wgsl`.

import { PAGE_SLOTS } from "../sim/pages.js";
import { interned } from "../sim/variant.js";
import { dispatchOf, kernelOf, tileLines } from "./kernels.js";
import { QUAD_INDICES } from "./layout.js";
import { StoredTextures } from "./stored-textures.js";
import { builtInTextures } from "./textures.js";

/** @import { Simulation } from '../sim/simulation.js' */
/** @import { Switches, Variant } from '../sim/variant.js' */
/** @import { Blend, Draw, Format, Pass, Technique, Texture } from './device.js' */
/** @import { Gpu } from './gpu.js' */

/** @typedef {Draw & {material: Switches, tile: number}} Stroke `tile` is its first in the sorted list. */

/** @type {Blend} */
const OVER = ["one", "one-minus-src-alpha"];
/** By the shader's `BLENDING`. @type {Blend[]} */
const BLENDS = [OVER, ["zero", "src"], ["one", "one-minus-src"], OVER];
/** For the layers that blend as sRGB values. @type {Format} */
const SRGB_VALUES = "rgba8unorm";
const DEPTHS = kernelOf("sort_depths");
const MERGE = kernelOf("sort_merge");

/** Decoding on the background, decoding on earlier light, and encoding that light. */
const CONVERSIONS = [{}, { IS_ON_LIGHT: true }, { IS_ON_LIGHT: true, IS_ENCODING: true }];
/** Each change of colour space costs a pass over the whole picture. */
const MAX_CHANGES = 4;

export class Particles {
  #gpu;
  #builtIn;
  /** For each of `CONVERSIONS`. @type {Technique[]} */
  #converters;
  /**
   * For each material, its technique and its switches for a stored texture.
   * @type {Map<Switches, [Technique, Switches]>}
   */
  #brushes = new Map();
  /** Each pass of the sort merges the first into the second, and then they change places. @type {Texture[]} */
  #lists = [];
  /** The sRGB values that go with each light that is drawn into. @type {Texture[]} */
  #encoded = [];
  /** A second texture for each light, since a pass cannot read what it writes. @type {Texture[]} */
  #spares = [];

  /** @param {Gpu} gpu @param {Map<string, ImageBitmap>} bitmaps */
  constructor(gpu, bitmaps) {
    this.storedTextures = new StoredTextures(gpu, bitmaps);
    this.#gpu = gpu;
    this.#builtIn = builtInTextures(gpu);
    this.#converters = CONVERSIONS.map(({ IS_ENCODING }) => {
      const targets = [IS_ENCODING ? SRGB_VALUES : gpu.device.lightFormat];
      return { vertex: "screen_vertex", fragment: "decode_fragment", targets };
    });
  }

  /** What a variant is drawn with. There is no pipeline until all of it is ready. @param {Variant} variant */
  tools(variant) {
    const [gpu, { material }] = [this.#gpu, variant];
    let known = this.#brushes.get(material);
    if (!known) {
      const [name, blend] = [material.IS_RIBBON ? "ribbons" : "sprites", BLENDS[Number(material.BLENDING)]];
      const targets = [material.IS_SRGB ? SRGB_VALUES : gpu.device.lightFormat];
      const technique = { vertex: name + "_vertex", fragment: "particles_fragment", targets, blend };
      this.#brushes.set(material, (known = [technique, interned({ ...material, HAS_PICTURE: true })]));
    }
    const picture = this.storedTextures.of(variant);
    const pipelines = [(picture && gpu.pipeline(known[0], known[1])) ?? gpu.pipeline(known[0], material)];
    if (material.IS_SORTED) pipelines.push(gpu.pipeline(DEPTHS, material), gpu.pipeline(MERGE));
    if (material.IS_SRGB) pipelines.push(...this.#conversions().map((it) => it.pipeline));
    return { pipeline: pipelines.every(Boolean) && pipelines[0], picture };
  }

  /**
   * Draws the background and the runs, and gives the texture that has their light: `light`, or one like it.
   * @param {Simulation} simulation @param {Texture} light @param {number} which Of the lights in one frame.
   * @param {number[][]} background As light, and as sRGB values. @param {(row: number) => Int32Array} view
   */
  draw({ kernels: { slots }, plan }, light, which, [background, encoded], view) {
    const gpu = this.#gpu;
    let tiles = 0;
    /** @type {Stroke[]} */
    const strokes = plan.runs.flatMap(({ variant, row, pages }) => {
      const [{ pipeline, picture }, { material }, tile] = [this.tools(variant), variant, tiles];
      if (!pipeline) return [];
      if (material.IS_SORTED) tiles += pages;
      const draw = dispatchOf(pipeline, light, pages * PAGE_SLOTS, { tile });
      return { ...draw, indices: QUAD_INDICES.length, view: view(row), picture, material, tile };
    });
    if (tiles)
      this.#sort(
        strokes.filter(({ material }) => material.IS_SORTED),
        tiles,
        slots,
      );
    /** @type {Pass['inputs']} */
    const inputs = { ...slots, list: this.#lists[0], builtIn: this.#builtIn };
    // A run that would take one change too many joins the last section of its own colour space.
    /** @type {Stroke[][]} */
    const sections = [[]];
    let changes = 0;
    strokes.forEach((stroke, at) => {
      if (at && stroke.material.IS_SRGB !== strokes[at - 1].material.IS_SRGB) changes++;
      (sections[Math.min(changes, MAX_CHANGES - (changes % 2))] ??= []).push(stroke);
    });
    /** @param {Texture[]} kept @param {Format} format */
    const sized = (kept, format) => (kept[which] = gpu.sized(kept[which], format, light.width, light.height));
    let shown = light;
    sections.forEach((draws, at) => {
      if (!draws[0]?.material.IS_SRGB)
        return gpu.run({ targets: [shown], clear: at ? undefined : background, inputs, draws });
      const [decode, decodeOnLight, encode] = this.#conversions();
      // The shader's earlier light is bound in the glow's place.
      const [picture, glow] = [sized(this.#encoded, SRGB_VALUES), at ? shown : undefined];
      if (at) shown = shown === light ? sized(this.#spares, light.format) : light;
      gpu.run({
        targets: [picture],
        clear: encoded,
        inputs: { ...inputs, glow },
        draws: at ? [encode, ...draws] : draws,
      });
      gpu.run({ targets: [shown], clear: background, inputs: { picture, glow }, draws: [at ? decodeOnLight : decode] });
    });
    return shown;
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
    const depths = strokes.map(({ material, instances, tile, view }) => {
      return { ...dispatchOf(gpu.pipeline(DEPTHS, material), lists[0], instances * PAGE_SLOTS, { tile }), view };
    });
    gpu.run({ targets: [lists[0]], inputs: slots, draws: depths });
    for (let span = 1; span < tiles * PAGE_SLOTS; span *= 2) {
      const draws = [dispatchOf(gpu.pipeline(MERGE), lists[1], tiles * PAGE_SLOTS, { span })];
      gpu.run({ targets: [lists[1]], inputs: { list: lists[0] }, draws });
      lists.reverse();
    }
  }
}
