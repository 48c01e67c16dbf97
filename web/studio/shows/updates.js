// A run keeps its show as it was when it was asked for. This gives scheduled runs the saved version.

import { call, Problem } from "../api.js";
import { counted } from "../names.js";
import { ask } from "../ui/dialogs.js";
import { messageOf, toast } from "../ui/toasts.js";
import { listScenes, readRuns } from "./all-runs.js";

/** @import { PlacedRun } from '../scenes/runs.js' */

/** The runs that this tab has left with an earlier version. @type {Set<string>} */
const outdated = new Set();

/** @param {PlacedRun} run */
function keyOf({ scene, id, show }) {
  return `${scene} ${id} ${show}`;
}

/** @param {PlacedRun} run */
export function isOutdated(run) {
  return outdated.has(keyOf(run));
}

/** @param {PlacedRun} run */
export function hasTimeToCome(run) {
  return run.repeat ? !!run.next : !run.isRunning;
}

/** After its last cue a run looks as if it were waiting, but a cancel would end all that it has left. @param {PlacedRun} run */
async function isOnStage({ isRunning, repeat, scene, id }) {
  if (isRunning || !repeat) return isRunning;
  const lists = ["emitters", "solids", "forces"].map(async (things) => {
    return (await call("GET", `/v1/scenes/${scene}/${things}?label=run:${id}&limit=1000`))[things];
  });
  return (await Promise.all(lists)).flat().some(({ state }) => state !== "expired");
}

/**
 * In one step, so that a refusal leaves the schedule as it was. Gives whether the run was still there.
 * @param {PlacedRun} run @param {Record<string, any>} declared The show's parameters.
 */
async function replace({ scene, id, show, params, audience, repeat, zone, next, start_at, isRunning }, declared) {
  const kept = Object.fromEntries(Object.entries(params ?? {}).filter(([name]) => name in declared));
  // One that is waiting may have been told to begin on a later day.
  const time = repeat ? { repeat, zone, start_at: isRunning ? undefined : next } : { start_at };
  const commands = [
    { scene, type: "cancel", id },
    { scene, type: "run", id, show, params: kept, audience, ...time },
  ];
  const [cancelled, begun] = (await call("POST", "/v1/commands", { atomic: true, commands })).answers;
  if (cancelled.status === 404) return false;
  const refused = [begun, cancelled].find(({ status, problem }) => problem && status !== 424);
  if (refused) throw new Problem(refused.status, refused.problem);
  return true;
}

/** @param {string} show @param {PlacedRun[]} runs */
function mayCutOff(show, runs) {
  const scenes = new Intl.ListFormat("en-GB").format([...new Set(runs.map(({ scene }) => `“${scene}”`))]);
  return ask(
    `“${show}” is playing in ${scenes}`,
    "Its schedule can take the saved version only if it stops now. If it plays on, it keeps the earlier version until you choose “Update” beside it.",
    { "Let it play": "", "Stop it and update": "danger" },
  ).then((answer) => answer === "Stop it and update");
}

/**
 * It asks before it cuts one off, and says how it went.
 * @param {string} show @param {PlacedRun} [only] Without it, all of the show's.
 */
export async function updateRuns(show, only) {
  let updated = 0;
  try {
    const scenes = (await listScenes()).filter(({ name }) => name === (only?.scene ?? name));
    const runs = (await readRuns(scenes, show)).filter((it) => hasTimeToCome(it) && it.id === (only?.id ?? it.id));
    if (!runs.length) return;
    if (!only) for (const run of runs) outdated.add(keyOf(run));
    const { params = {} } = await call("GET", `/v1/shows/${show}`);
    /** @param {PlacedRun} run */
    const update = async (run) => {
      try {
        if (await replace(run, params)) updated++;
        outdated.delete(keyOf(run));
      } catch (error) {
        const reason = error instanceof Problem ? error.reason : messageOf(error);
        toast(`“${show}” stays scheduled in “${run.scene}” as it was: ${reason}`, true);
      }
    };
    const playing = [];
    for (const run of runs) {
      if (await isOnStage(run)) playing.push(run);
      else await update(run);
    }
    if (playing.length && (await mayCutOff(show, playing))) for (const run of playing) await update(run);
  } catch (error) {
    toast(`Any scheduled runs of “${show}” may still have the earlier version. ${messageOf(error)}`, true);
  }
  if (updated) toast(`${counted(updated, "scheduled run")} will play the saved version`);
}
