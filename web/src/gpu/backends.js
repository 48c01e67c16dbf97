// Chooses a back end by trying it.

import { Gpu } from "./gpu.js";
import { passesSelfTest } from "./self-test.js";
import { openWebGl2 } from "./webgl2.js";
import { openWebGpu } from "./webgpu.js";

/** @import { Backend } from "../../sparkcast.js" */
/** @import { Device } from "./device.js" */

/**
 * @typedef {object} Choice
 * @property {Backend} backend
 * @property {Gpu} gpu
 * @property {boolean} hasPassed Whether it passed its self-test.
 * @property {string[]} problems What is wrong with it, and with any that was passed over.
 */

export const BACKENDS = {
  webgpu: { label: "WebGPU", open: openWebGpu },
  webgl2: { label: "WebGL2", open: openWebGl2 },
};

/**
 * Opens a device and tests it. One that computes wrongly is kept, and one that fails is destroyed.
 * @param {string} label @param {() => Promise<Device>} open
 * @returns {Promise<{gpu?: Gpu, problem?: string, lack?: string}>} `lack` says why there is no such device at all.
 */
export async function tryDevice(label, open) {
  let gpu;
  try {
    gpu = new Gpu(await open());
    return (await passesSelfTest(gpu)) ? { gpu } : { gpu, problem: `${label} computes wrongly` };
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    gpu?.destroy();
    return gpu ? { problem: `${label} failed: ${message}` } : { lack: message };
  }
}

/**
 * The first that passes its self-test, or else the last that runs. It rejects, saying why, if none does. The error's
 * `cause` is then the problems of those that the browser has.
 * @param {HTMLCanvasElement} canvas @param {Backend[]} names @returns {Promise<Choice>}
 */
export async function chooseBackend(canvas, names) {
  /** @type {string[][]} */
  const [lacks, problems] = [[], []];
  /** @type {Choice[]} */
  const wrong = [];
  /** @param {Choice} choice */
  const claims = ({ gpu }) => {
    try {
      gpu.device.claim?.();
      return true;
    } catch (error) {
      lacks.push(/** @type {Error} */ (error).message);
      gpu.destroy();
      return false;
    }
  };
  let chosen;
  for (const backend of names) {
    const { gpu, problem, lack } = await tryDevice(BACKENDS[backend].label, () => BACKENDS[backend].open(canvas));
    if (problem) problems.push(problem);
    if (lack) lacks.push(lack);
    const choice = gpu && { backend, gpu, hasPassed: !problem, problems };
    if (choice && problem) wrong.unshift(choice);
    else if (choice && claims(choice)) {
      chosen = choice;
      break;
    }
  }
  for (const choice of wrong) {
    if (chosen) choice.gpu.destroy();
    else if (claims(choice)) chosen = choice;
  }
  if (chosen) return chosen;
  throw new Error(`this browser cannot show particles: ${[...problems, ...lacks].join(", and ")}`, { cause: problems });
}
