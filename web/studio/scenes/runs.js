// The list of a scene's shows that are running or scheduled.

import { call, Problem } from "../api.js";
import { counted } from "../names.js";
import { describeSchedule } from "../shows/times.js";
import { iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, keyedList, setText } from "../ui/dom.js";
import { shortId } from "./emitters.js";
import { duration } from "./timers.js";

/**
 * @typedef {object} Run As the API gives it.
 * @property {string} id
 * @property {string} show
 * @property {number} start_tick
 * @property {string} start_at
 * @property {number} cues_left
 * @property {string | null} repeat
 * @property {string | null} zone
 * @property {string | null} next
 * @property {Record<string, unknown> | null} params
 * @property {string[] | null} audience
 */

/** @typedef {Run & {scene: string, wait: number, isRunning: boolean}} PlacedRun `wait` is the ticks until it starts. */

/** A run that starts within so many ticks counts as running. */
const IMMINENT = 60;
const TICKS_PER_DAY = 60 * 86_400;

/** Soonest first. @param {Run[]} runs @param {string} scene @param {number} tick The scene's. @returns {PlacedRun[]} */
export function placeRuns(runs, scene, tick) {
  return runs
    .map((run) => ({ ...run, scene, wait: run.start_tick - tick, isRunning: run.start_tick <= tick + IMMINENT }))
    .sort((one, other) => one.wait - other.wait);
}

/** One that has just ended needs no cancelling. @param {PlacedRun} run @param {boolean} keepsSchedule */
export async function cancelRun({ scene, id }, keepsSchedule) {
  try {
    await call("DELETE", `/v1/scenes/${scene}/runs/${id}${keepsSchedule ? "?schedule=keep" : ""}`);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 404)) throw error;
  }
}

/** A schedule that repeats is not lost to one stray click. @param {PlacedRun} run */
async function askAndCancel(run) {
  if (!run.repeat) return cancelRun(run, false);
  const answers = { ...(run.isRunning && { "Stop this time only": "" }), "End the schedule": "danger" };
  const answer = await ask(`End the schedule of “${run.show}”?`, describeSchedule(run), answers);
  if (answer) await cancelRun(run, answer !== "End the schedule");
}

/** @param {string} name For its button. @param {HTMLElement[]} title @param {() => Promise<void>} refresh */
export function runRow(name, title, refresh) {
  /** @type {PlacedRun} */
  let shown;
  const [timer, schedule] = [h("span"), h("span")];
  const cancel = iconButton("stop", `Cancel the show ${name}`, async () => {
    await askAndCancel(shown);
    await refresh();
    if (document.activeElement === document.body) document.querySelector("main")?.focus();
  });
  const header = h("header", {}, h("div", { class: "opener" }, title), cancel);
  const element = h("li", { class: "emitter run" }, header, h("p", { class: "when" }, schedule, " ", timer));
  /** @param {PlacedRun} run */
  function update(run) {
    shown = run;
    element.dataset.state = run.isRunning ? "awake" : "pending";
    setText(schedule, run.isRunning && !run.repeat ? "" : describeSchedule(run));
    const wait = run.wait < TICKS_PER_DAY ? `It starts in ${duration(run.wait)}.` : "";
    setText(timer, run.isRunning ? `Playing, with ${counted(run.cues_left, "cue")} left.` : wait);
  }
  return { element, update };
}

export class RunList {
  /** @type {PlacedRun[]} */
  running = [];
  /** @type {PlacedRun[]} */
  scheduled = [];
  element = h("ul", { class: "runs", "aria-label": "Shows", hidden: true });
  #showRows = keyedList(
    this.element,
    (/** @type {PlacedRun} */ it) => `${it.id} ${it.show}`,
    ({ id, show }) => {
      const title = [h("a", { href: `#/shows/${show}` }, h("strong", {}, show)), h("code", {}, shortId(id))];
      return runRow(`${show} ${shortId(id)}`, title, this.refresh);
    },
  );

  /** @param {string} scene @param {() => Promise<void>} refresh */
  constructor(scene, refresh) {
    this.scene = scene;
    this.refresh = refresh;
  }

  /** @param {Run[]} runs @param {number} tick The scene's. */
  show(runs, tick) {
    const placed = placeRuns(runs, this.scene, tick);
    this.running = placed.filter(({ isRunning }) => isRunning);
    this.scheduled = placed.slice(this.running.length);
    this.#showRows(placed);
    this.element.hidden = !runs.length;
  }

  async cancelRunning() {
    await this.refresh();
    for (const run of this.running) await cancelRun(run, true);
  }
}
