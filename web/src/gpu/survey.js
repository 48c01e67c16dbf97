// Finds a box around nearly all particles, from a sample that is read back. See `web/survey.wgsl`.

import { flatCamera, lensOf } from "../camera.js";
import { PAGE_SLOTS } from "../sim/pages.js";
import { interned } from "../sim/variant.js";
import { dispatchOf, kernelOf, readTiles } from "./kernels.js";
import { viewOf } from "./view.js";

/** @import { Bounds } from '../camera.js' */
/** @import { Simulation } from '../sim/simulation.js' */
/** @import { Variant } from '../sim/variant.js' */
/** @import { Vector } from '../timeline/types.js' */
/** @import { Gpu } from './gpu.js' */

const SURVEY = kernelOf("survey_fragment");
const SURVEYED_SLOTS = 8192;
/** The share of particles on each side that may stray out of the box. */
const STRAYS = 0.004;
/** A particle with less than this share of the highest alpha has faded from view. */
const FAINT = 0.03;
const ALPHA_BITS = 4095;

/** Once it is ready. @param {Gpu} gpu @param {Variant} variant */
export function surveyPipeline(gpu, { occupancy, material }) {
  return gpu.pipeline(SURVEY, interned({ ...occupancy, IS_ANCHORED: material.IS_ANCHORED, IS_ELABORATE: true }));
}

/**
 * Null until its shaders are ready.
 * @param {Gpu} gpu @param {Simulation} simulation @param {Vector} center Near the particles, since it reads floats.
 * @returns {Promise<Bounds | null> | null}
 */
export function surveyBounds(gpu, { kernels, plan: { runs } }, center) {
  const pipelines = runs.map(({ variant }) => surveyPipeline(gpu, variant));
  if (!pipelines.every(Boolean)) return null;
  const whole = { x: 0, y: 0, width: 1, height: 1 };
  const view = viewOf(lensOf(flatCamera(center, 1), whole), whole, 1, 0).words(false);
  // An odd stride does not fall in step with pages.
  const span = Math.ceil(runs.reduce((sum, run) => sum + run.pages * PAGE_SLOTS, 0) / SURVEYED_SLOTS) | 1;
  const sample = readTiles(gpu, kernels.slots, SURVEYED_SLOTS / PAGE_SLOTS + runs.length, (target) => {
    let tile = 0;
    return runs.map(({ row, pages }, at) => {
      const draw = dispatchOf(pipelines[at], target, Math.ceil((pages * PAGE_SLOTS) / span), { tile, span });
      tile += draw.instances;
      return { ...draw, view: view(row) };
    });
  });
  return sample.then((words) => boxAround(words, center));
}

/** @param {Int32Array} words @param {Vector} center @returns {Bounds | null} */
function boxAround(words, center) {
  const floats = new Float32Array(words.buffer);
  const live = [];
  for (let at = 0; at < words.length; at += 4) if (words[at + 3]) live.push(at);
  if (!live.length) return null;
  /** @param {number} at */
  const alpha = (at) => (words[at + 3] & ALPHA_BITS) - 1;
  const least = live.reduce((most, at) => Math.max(most, alpha(at)), 0) * FAINT;
  const seen = live.filter((at) => alpha(at) >= least);
  const [low, high] = [-1, 1].map((side) => {
    const corner = center.map((middle, axis) => {
      const reaches = Float32Array.from(seen, (at) => -(floats[at + axis] * side + floats[at + 3])).sort();
      return middle - reaches[Math.floor(seen.length * STRAYS)] * side;
    });
    return /** @type {Vector} */ (corner);
  });
  return { low, high };
}
