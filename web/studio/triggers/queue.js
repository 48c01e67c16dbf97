// A scene's queue: the alert that is playing, and those that wait.

import { call } from "../api.js";
import { titleOf } from "../form/field.js";
import { counted } from "../names.js";
import { button, iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, keyedList, setText } from "../ui/dom.js";
import { hint, panel } from "./controls.js";
import { nullOn } from "./library.js";
import { wordsOf } from "./sample.js";

/** @typedef {{id: string, trigger: string, params: Record<string, unknown>, queued_at: string}} Alert As the API gives it. */

/** "Text: Ada · Count: 500". @param {Alert} alert */
function describe({ params }) {
  const words = (/** @type {unknown} */ it) =>
    Array.isArray(it) && typeof it[0] === "string" ? counted(it.length, "picture") : wordsOf(it);
  return Object.entries(params)
    .map(([name, value]) => `${titleOf(name)}: ${words(value)}`)
    .join(" · ");
}

export class Queue {
  isEmpty = true;
  #list = h("ul", { class: "alerts", "aria-label": "Alerts", tabindex: -1 });
  #count = hint();
  #clearer = button("Clear the queue", () => this.#clear(), { look: "quiet" });
  element = panel("Queue", this.#list, h("div", { class: "buttons spread" }, this.#count, this.#clearer));
  /** An alert gets a new row when its turn comes, so that a click on Remove never becomes one on Skip. */
  #showRows = keyedList(
    this.#list,
    (/** @type {[Alert, boolean]} */ [alert, isPlaying]) => `${alert.id} ${isPlaying}`,
    ([alert, isPlaying]) => this.#row(alert, isPlaying),
  );

  /** @param {string} scene @param {() => Promise<void>} refresh Has `read` called. */
  constructor(scene, refresh) {
    this.path = `/v1/scenes/${scene}/queue`;
    this.refresh = refresh;
    this.#show(null, []);
  }

  async read() {
    const queue = await nullOn(404, call("GET", this.path));
    this.#show(queue?.playing, queue?.waiting ?? []);
  }

  /** @param {Alert | null} playing @param {Alert[]} waiting */
  #show(playing, waiting) {
    const alerts = playing ? [playing, ...waiting] : waiting;
    this.#showRows(alerts.map((alert) => [alert, alert === playing]));
    this.isEmpty = this.#clearer.hidden = !alerts.length;
    setText(
      this.#count,
      this.isEmpty ? "No alert is playing or waiting." : `${counted(waiting.length, "alert")} waiting`,
    );
  }

  /** @param {Alert} alert @param {boolean} isPlaying */
  #row(alert, isPlaying) {
    const what = describe(alert);
    // By its id, since the next may have begun by the time of the click.
    const end = async () => {
      await nullOn(404, call("DELETE", `${this.path}/${alert.id}`));
      await this.refresh();
      if (document.activeElement === document.body) this.#list.focus({ preventScroll: true });
    };
    const state = isPlaying ? "playing" : `waiting since ${new Date(alert.queued_at).toLocaleTimeString()}`;
    const words = h(
      "div",
      { class: "opener" },
      h("strong", {}, what || alert.trigger),
      h("small", {}, `${alert.trigger}, ${state}`),
    );
    const action = isPlaying ? button("Skip", end) : iconButton("close", `Remove ${what || alert.trigger}`, end);
    return { element: h("li", { "data-state": isPlaying ? "awake" : "pending" }, words, action), update() {} };
  }

  async #clear() {
    if (
      !(await ask("Clear the queue?", "The alert that is playing ends, and those that wait are dropped.", {
        Clear: "danger",
      }))
    )
      return;
    await nullOn(404, call("DELETE", this.path));
    await this.refresh();
    this.#list.focus({ preventScroll: true });
  }
}
