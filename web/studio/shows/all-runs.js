// Reads the runs of every scene, which the API lists one scene at a time.

import { call, Problem } from "../api.js";
import { placeRuns } from "../scenes/runs.js";

/** @import { PlacedRun } from '../scenes/runs.js' */

/** A browser has six connections, and the preview needs one. */
const AT_ONCE = 4;

/** @returns {Promise<{name: string, tick: number}[]>} */
export async function listScenes() {
  const scenes = [];
  for (let query = ""; ;) {
    const page = await call("GET", `/v1/scenes${query}`);
    scenes.push(...page.scenes);
    if (!page.next) return scenes;
    query = `?after=${page.next}`;
  }
}

/** One that is not there has none. @param {string} scene @returns {Promise<import('../scenes/runs.js').Run[]>} */
export async function listRuns(scene) {
  try {
    return (await call("GET", `/v1/scenes/${scene}/runs`)).runs;
  } catch (error) {
    if (error instanceof Problem && error.status === 404) return [];
    throw error;
  }
}

/**
 * Soonest first.
 * @param {{name: string, tick: number}[]} scenes Just read. @param {string} [show] Without it, those of all shows.
 */
export async function readRuns(scenes, show) {
  const began = performance.now();
  /** @type {PlacedRun[]} */
  const runs = [];
  for (let first = 0; first < scenes.length; first += AT_ONCE) {
    const read = scenes.slice(first, first + AT_ONCE).map(async ({ name, tick }) => {
      return placeRuns(await listRuns(name), name, tick + ((performance.now() - began) * 60) / 1000);
    });
    runs.push(...(await Promise.all(read)).flat());
  }
  return runs.filter((it) => it.show === (show ?? it.show)).sort((one, other) => one.start_tick - other.start_tick);
}
