// Draws particles as quads and as ribbons, into linear light. See `draw/sprites.wgsl`, `draw/ribbons.wgsl` and
// `web/sort.wgsl`.

import { PAGE_SLOTS } from '../sim/pages.js';
import { interned } from '../sim/variant.js';
import { dispatchOf, kernelOf, tileLines } from './kernels.js';
import { QUAD_INDICES } from './layout.js';
import { Paints } from './paints.js';
import { builtInTextures } from './textures.js';

/** @import { Simulation } from '../sim/simulation.js' */
/** @import { Switches, Variant } from '../sim/variant.js' */
/** @import { Blend, Technique, Texture } from './device.js' */
/** @import { Gpu } from './gpu.js' */

/** By the shader's `BLENDING`: over, multiply and screen. @type {Blend[]} */
const BLENDS = [['one', 'one-minus-src-alpha'], ['zero', 'src'], ['one', 'one-minus-src']];
const DEPTHS = kernelOf('sort_depths');
const MERGE = kernelOf('sort_merge');

export class Particles {
  #gpu;
  #builtIn;
  /** Of quads and of ribbons, each by blending. @type {Technique[][]} */
  #techniques;
  /** Each brush for a stored texture. @type {Map<Switches, Switches>} */
  #painted = new Map();
  /** Each pass of the sort merges the first into the second, and then they change places. @type {Texture[]} */
  #lists = [];

  /** @param {Gpu} gpu @param {Map<string, ImageBitmap>} bitmaps */
  constructor(gpu, bitmaps) {
    this.paints = new Paints(gpu, bitmaps);
    this.#gpu = gpu;
    this.#builtIn = builtInTextures(gpu);
    this.#techniques = ['sprites', 'ribbons'].map((name) => {
      const targets = [gpu.device.lightFormat];
      return BLENDS.map((blend) => ({ vertex: name + '_vertex', fragment: name + '_fragment', targets, blend }));
    });
  }

  /** What a variant is drawn with. There is no pipeline until all of it is ready. @param {Variant} variant */
  stroke(variant) {
    const [gpu, { brush }] = [this.#gpu, variant];
    const technique = this.#techniques[Number(brush.IS_RIBBON)][Number(brush.BLENDING)];
    const picture = this.paints.of(variant);
    if (!this.#painted.has(brush)) this.#painted.set(brush, interned({ ...brush, HAS_PICTURE: true }));
    const pipeline = gpu.pipeline(technique, picture ? this.#painted.get(brush) : brush);
    const sorters = brush.IS_SORTED ? [gpu.pipeline(DEPTHS, brush), gpu.pipeline(MERGE)] : [];
    return { pipeline: sorters.every(Boolean) && pipeline, picture };
  }

  /**
   * Draws every run in order, after clearing `light` to the background.
   * @param {Simulation} simulation @param {Texture} light @param {number[]} background
   * @param {(row: number) => Int32Array} view
   */
  draw({ kernels: { slots }, plan }, light, background, view) {
    let tiles = 0;
    const runs = plan.runs.flatMap(({ variant, row, pages }) => {
      const { pipeline, picture } = this.stroke(variant);
      if (!pipeline) return [];
      const tile = tiles;
      if (variant.brush.IS_SORTED) tiles += pages;
      const dispatch = dispatchOf(pipeline, light, pages * PAGE_SLOTS, { tile });
      return { ...dispatch, indices: QUAD_INDICES.length, view: view(row), picture, brush: variant.brush, tile };
    });
    if (tiles) {
      const gpu = this.#gpu;
      const lists = (this.#lists = [0, 1].map((at) => gpu.sheet(this.#lists[at], tileLines(tiles))));
      const depths = runs.filter(({ brush }) => brush.IS_SORTED).map(({ brush, instances, tile, view }) => {
        return { ...dispatchOf(gpu.pipeline(DEPTHS, brush), lists[0], instances * PAGE_SLOTS, { tile }), view };
      });
      gpu.run({ targets: [lists[0]], inputs: slots, draws: depths });
      for (let span = 1; span < tiles * PAGE_SLOTS; span *= 2) {
        const draws = [dispatchOf(gpu.pipeline(MERGE), lists[1], tiles * PAGE_SLOTS, { span })];
        gpu.run({ targets: [lists[1]], inputs: { list: lists[0] }, draws });
        lists.reverse();
      }
    }
    const inputs = { ...slots, list: this.#lists[0], builtIn: this.#builtIn };
    this.#gpu.run({ targets: [light], clear: background, inputs, draws: runs });
  }
}
