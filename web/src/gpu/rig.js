// A device and all that lives on it. When the device is lost, another takes its place, and the particles are computed
// again from the timeline, as in a late join.

import { Simulation } from "../sim/simulation.js";
import { Gpu } from "./gpu.js";

/** @import { Device } from "./device.js" */
/** @import { Renderer } from "./renderer.js" */

/** @typedef {{gpu: Gpu, simulation: Simulation, renderer?: Renderer, rehearsal?: Simulation}} Held */

/** Between tries for a new device. */
function retryPause() {
  return new Promise((resolve) => setTimeout(resolve, 300));
}

export class Rig {
  /** Nothing while the device is lost. @type {Held | undefined} */
  held;
  #isDestroyed = false;
  #open;
  #onFailure;
  /** @type {Promise<void> | undefined} */
  #switching;

  /**
   * @param {() => Promise<Device>} open @param {Gpu | undefined} gpu The first, if there is one yet.
   * @param {(error: Error) => void} onFailure Is told of a shader that did not compile.
   */
  constructor(open, gpu, onFailure) {
    this.#open = open;
    this.#onFailure = onFailure;
    if (gpu) this.#adopt(gpu);
    else this.#recover();
  }

  /**
   * Goes on with another kind of device, once there is one. Until then, or if none comes, it keeps what it has.
   * @param {() => Promise<Device>} open @param {Promise<Gpu | undefined>} coming The first of that kind.
   */
  switchTo(open, coming) {
    this.#switching = coming.then((gpu) => {
      if (!gpu) return;
      this.#open = open;
      this.#adopt(gpu);
    });
  }

  /**
   * Starts a job again and again, until it has its shaders and no device is lost under it.
   * @template T @param {(held: Held) => Promise<T> | null} start Gives null while it lacks a shader.
   * @returns {Promise<T>}
   */
  async attempt(start) {
    while (!this.#isDestroyed) {
      const { held } = this;
      if (!held) {
        await retryPause();
        continue;
      }
      const { gpu } = held;
      try {
        const job = start(held);
        if (job) return await job;
        if (!gpu.compiling.size && gpu.failure) throw gpu.failure;
        await Promise.race([gpu.compiling.size ? Promise.all(gpu.compiling) : retryPause(), gpu.device.lost]);
      } catch (error) {
        // The news of a loss can come after the first error that it causes.
        await Promise.race([gpu.device.lost, retryPause()]);
        await this.#switching;
        if (this.held === held) throw error;
      }
    }
    throw new Error("the viewer is destroyed");
  }

  destroy() {
    this.#isDestroyed = true;
    this.#drop();
  }

  #drop() {
    this.held?.gpu.destroy();
    this.held = undefined;
  }

  /** @param {Gpu} gpu */
  #adopt(gpu) {
    const { device } = gpu;
    this.#drop();
    device.claim?.();
    gpu.onFailure = (error) => this.held?.gpu === gpu && this.#onFailure(error);
    this.held = { gpu, simulation: new Simulation(gpu) };
    if (this.#isDestroyed) this.#drop();
    device.lost.then(() => {
      if (this.held?.gpu === gpu) this.#recover();
    });
  }

  async #recover() {
    this.#drop();
    const adopt = (/** @type {Device} */ device) => this.#adopt(new Gpu(device));
    while (!this.held && !this.#isDestroyed) await this.#open().then(adopt, retryPause);
  }
}
