// A device and all that lives on it. When the device is lost, another takes its place, and the particles are computed
// again from the timeline, as in a late join.

import { Simulation } from "../sim/simulation.js";
import { Gpu } from "./gpu.js";

/** @import { Device } from "./device.js" */
/** @import { Renderer } from "./renderer.js" */

/** @typedef {{gpu: Gpu, simulation: Simulation, renderer?: Renderer}} Held */

/** Between tries for a new device. */
function respite() {
  return new Promise((resolve) => setTimeout(resolve, 300));
}

export class Rig {
  /** Nothing while the device is lost. @type {Held | undefined} */
  held;
  #isDestroyed = false;
  #open;

  /** @param {() => Promise<Device>} open @param {Device} device */
  constructor(open, device) {
    this.#open = open;
    this.#adopt(device);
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
        await respite();
        continue;
      }
      const { gpu } = held;
      try {
        const job = start(held);
        if (job) return await job;
        if (!gpu.compiling.size && gpu.failure) throw gpu.failure;
        await Promise.race([gpu.compiling.size ? Promise.all(gpu.compiling) : respite(), gpu.device.lost]);
      } catch (error) {
        // The news of a loss can come after the first error that it causes.
        await Promise.race([gpu.device.lost, respite()]);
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

  /** @param {Device} device */
  #adopt(device) {
    const gpu = new Gpu(device);
    this.held = { gpu, simulation: new Simulation(gpu) };
    if (this.#isDestroyed) this.#drop();
    device.lost.then(() => this.#recover());
  }

  async #recover() {
    this.#drop();
    while (!this.held && !this.#isDestroyed) await this.#open().then((device) => this.#adopt(device), respite);
  }
}
