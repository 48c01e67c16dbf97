// Has a device compute words whose sum is known.

import { dispatchOf, kernelOf, readTiles } from "./kernels.js";

/** @import { Gpu } from './gpu.js' */

const PROBE = kernelOf("probe_fragment");
/** As in sim/src/probe.rs. */
const [PROBE_THREADS, PROBE_CHECKSUM] = [64, 0xb134690d];

/** Whether it computes rightly. It rejects if the device cannot run the shaders at all. @param {Gpu} gpu */
export async function passesSelfTest(gpu) {
  gpu.pipeline(PROBE);
  await Promise.all([...gpu.compiling, gpu.device.checkShaders?.()]);
  if (gpu.failure) throw gpu.failure;
  const words = await readTiles(gpu, {}, 1, (target) => [dispatchOf(gpu.pipeline(PROBE), target, PROBE_THREADS, {})]);
  return words.reduce((sum, word) => (sum + word) >>> 0, 0) === PROBE_CHECKSUM;
}
