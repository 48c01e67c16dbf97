// Meshes on the GPU.

/** @import { Mesh } from '../client/assets.js' */
/** @import { MeshBuffers } from './device.js' */
/** @import { Gpu } from './gpu.js' */

export class Meshes {
  /** As each came, and wound the other way. @type {WeakMap<Mesh, MeshBuffers[]>} */
  #made = new WeakMap();
  #gpu;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.#gpu = gpu;
  }

  /**
   * A picture that is a mirror image shows triangles wound the other way. Winding them back takes no other pipeline.
   * @param {Mesh} mesh @param {boolean} isMirrored
   */
  of(mesh, isMirrored) {
    const [pair, { vertices, indices }] = [this.#made.get(mesh) ?? [], mesh];
    this.#made.set(mesh, pair);
    const wound = () => (isMirrored ? indices.map((_, at) => indices[at + 2 - 2 * (at % 3)]) : indices);
    return (pair[+isMirrored] ??= this.#gpu.mesh({ vertices, indices: wound() }));
  }

  /** @param {Mesh} mesh */
  forget(mesh) {
    for (const buffers of this.#made.get(mesh) ?? []) this.#gpu.freeMesh(buffers);
    this.#made.delete(mesh);
  }
}
