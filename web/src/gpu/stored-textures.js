// Stored textures on the GPU, with their mipmaps.

import { dispatchOf } from "./kernels.js";

/** @import { Asset } from '../client/assets.js' */
/** @import { Format, Technique, Texture } from './device.js' */
/** @import { Gpu } from './gpu.js' */

/** @type {Format} */
const STORED_FORMAT = "rgba8unorm-srgb";
/** @type {Technique} */
const MIPMAP = { vertex: "screen_vertex", fragment: "mipmap_fragment", targets: [STORED_FORMAT] };
const WEIGHTED = { IS_WEIGHTED: true };

/** A larger picture is halved until it fits. */
const MAX_STORED_SIDE = 2048;

export class StoredTextures {
  /** By their assets' paths: multiplied by its alpha, and as it came. @type {Map<string, Texture[]>} */
  #made = new Map();
  #gpu;
  #assets;

  /** @param {Gpu} gpu @param {Map<string, Asset>} assets */
  constructor(gpu, assets) {
    this.#gpu = gpu;
    this.#assets = assets;
  }

  /** An asset's picture, if it has one that is ready and that the GPU can hold. */
  of(path = "", isPremultiplied = false) {
    const bitmap = this.#assets.get(path)?.bitmap;
    if (!bitmap || Math.max(bitmap.width, bitmap.height) > this.#gpu.device.maxSide) return;
    const pair = this.#made.get(path) ?? [];
    this.#made.set(path, pair);
    const pipelines = [isPremultiplied ? undefined : WEIGHTED, undefined].map((it) => this.#gpu.pipeline(MIPMAP, it));
    if (pipelines.every(Boolean)) return (pair[+isPremultiplied] ??= this.#make(bitmap, pipelines));
  }

  /** @param {string} path */
  forget(path) {
    for (const texture of this.#made.get(path) ?? []) this.#gpu.free(texture);
    this.#made.delete(path);
  }

  /** @param {ImageBitmap} bitmap @param {unknown[]} pipelines For the first level, and for the others. */
  #make(bitmap, pipelines) {
    const gpu = this.#gpu;
    let picture = gpu.texture(STORED_FORMAT, bitmap.width, bitmap.height);
    gpu.device.copy(picture, bitmap);
    const longest = Math.max(bitmap.width, bitmap.height);
    let skipped = 0;
    while (longest >> skipped > MAX_STORED_SIDE) skipped++;
    const [width, height] = [bitmap.width >> skipped || 1, bitmap.height >> skipped || 1];
    const texture = gpu.texture(STORED_FORMAT, width, height, 32 - Math.clz32(longest >> skipped));
    for (let level = 0; level < texture.levels; level++) {
      // A texture cannot be both read and written, so each level is also drawn into one of its own.
      const next = gpu.texture(STORED_FORMAT, width >> level || 1, height >> level || 1);
      const draws = [{ ...dispatchOf(pipelines[level && 1], next, 1, { span: level ? 2 : 1 << skipped }), indices: 3 }];
      gpu.run({ targets: [texture], level, inputs: { picture }, draws });
      gpu.run({ targets: [next], inputs: { picture }, draws });
      gpu.free(picture);
      picture = next;
    }
    gpu.free(picture);
    return texture;
  }
}
