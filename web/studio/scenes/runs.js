// The list of a scene's shows that are running or scheduled.

import { call, Problem } from "../api.js";
import { counted } from "../names.js";
import { iconButton } from "../ui/buttons.js";
import { h, keyedList, setText } from "../ui/dom.js";
import { shortId } from "./emitters.js";
import { duration } from "./timers.js";

/** @typedef {{id: string, show: string, start_tick: number, cues_left: number, repeat: string | null}} Run As the API gives it. */

/** A run that starts within so many ticks counts as running. */
const IMMINENT = 60;

export class RunList {
  /** @type {Run[]} */
  running = [];
  /** @type {Run[]} */
  scheduled = [];
  element = h("ul", { class: "runs", "aria-label": "Shows", hidden: true });
  #tick = 0;
  #showRows = keyedList(
    this.element,
    (/** @type {Run} */ it) => `${it.id} ${it.show}`,
    (run) => this.#row(run),
  );

  /** @param {string} path Of the scene's runs. @param {() => Promise<void>} refresh */
  constructor(path, refresh) {
    this.path = path;
    this.refresh = refresh;
  }

  /** @param {Run[]} runs @param {number} tick The scene's. */
  show(runs, tick) {
    const sorted = runs.toSorted((one, other) => one.start_tick - other.start_tick);
    this.#tick = tick;
    this.running = sorted.filter((it) => it.start_tick <= tick + IMMINENT);
    this.scheduled = sorted.slice(this.running.length);
    this.#showRows(sorted);
    this.element.hidden = !runs.length;
  }

  async cancelRunning() {
    await this.refresh();
    for (const { id } of this.running) await this.#cancel(id, "?schedule=keep");
  }

  /** One that has just ended needs no cancelling. @param {string} id */
  async #cancel(id, query = "") {
    try {
      await call("DELETE", `${this.path}/${id}${query}`);
    } catch (error) {
      if (!(error instanceof Problem && error.status === 404)) throw error;
    }
  }

  /** @param {Run} run */
  #row({ id, show }) {
    const timer = h("span", { class: "timer" });
    const cancel = iconButton("stop", `Cancel the show ${show} ${shortId(id)}`, async () => {
      await this.#cancel(id);
      await this.refresh();
      if (document.activeElement === document.body) document.querySelector("main")?.focus();
    });
    const title = h("div", { class: "opener" }, h("strong", {}, show), h("code", {}, shortId(id)));
    const element = h("li", { class: "emitter run" }, h("header", {}, title, timer, cancel));
    /** @param {Run} run */
    const update = (run) => {
      const isRunning = this.running.includes(run);
      element.dataset.state = isRunning ? "awake" : "pending";
      const wait = duration(run.start_tick - this.#tick);
      const kind = run.repeat ? "Repeating show" : "Show";
      setText(timer, isRunning ? `${kind}, ${counted(run.cues_left, "cue")} left` : `${kind}, starts in ${wait}`);
    };
    return { element, update };
  }
}
