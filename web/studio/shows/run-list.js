// The runs that are playing or scheduled in any scene, kept current.

import { counted } from "../names.js";
import { poll } from "../scenes/polling.js";
import { cancelRun, runRow } from "../scenes/runs.js";
import { button, iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, keyedList, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { listScenes, readRuns } from "./all-runs.js";
import { hasTimeToCome, isOutdated, updateRuns } from "./updates.js";

/** @import { PlacedRun } from '../scenes/runs.js' */

/** Each scene costs a request, so many scenes are read less often. */
const REST_MS_PER_SCENE = 50;

export class AllRuns {
  /** @type {PlacedRun[]} */
  runs = [];
  onRead = () => {};
  #restUntil = 0;
  #again;
  #show;
  #list = h("ul", { class: "runs", "aria-label": "Runs" });
  #failure = h("p", { class: "fault", role: "alert" });
  #empty = h("p", { class: "hint", hidden: true }, "Nothing is playing or scheduled.");
  #count = h("span");
  #footer = h(
    "div",
    { class: "actions", hidden: true },
    this.#count,
    button("Stop all", () => this.#stopAll(), { look: "quiet" }),
  );
  element = h("div", { class: "all-runs" }, this.#failure, this.#list, this.#empty, this.#footer);
  #showRows = keyedList(
    this.#list,
    (/** @type {PlacedRun} */ it) => `${it.scene} ${it.id} ${it.show}`,
    (run) => this.#row(run),
  );

  /** @param {AbortSignal} signal @param {string} [show] Without it, those of all shows. */
  constructor(signal, show) {
    this.#show = show;
    this.#again = poll(
      () => this.#read(),
      (failure) => setText(this.#failure, failure),
      signal,
    );
  }

  refresh = () => {
    this.#restUntil = 0;
    return this.#again();
  };

  async #read() {
    if (performance.now() < this.#restUntil) return;
    const scenes = await listScenes();
    const rest = (this.#restUntil = performance.now() + scenes.length * REST_MS_PER_SCENE);
    this.runs = await readRuns(scenes, this.#show).catch((error) => {
      if (this.#restUntil === rest) this.#restUntil = 0;
      throw error;
    });
    this.#showRows(this.runs);
    const running = this.runs.filter(({ isRunning }) => isRunning).length;
    this.#empty.hidden = this.runs.length > 0;
    this.#footer.hidden = !running;
    setText(this.#count, `${running.toLocaleString("en")} playing`);
    this.onRead();
  }

  /** @param {PlacedRun} run */
  #row(run) {
    const { scene, show } = run;
    const link = (/** @type {string} */ section, /** @type {string} */ name) =>
      h("a", { href: `#/${section}/${name}` }, h("strong", {}, name));
    const title = this.#show
      ? [link("scenes", scene)]
      : [link("shows", show), h("span", {}, "in ", link("scenes", scene))];
    const row = runRow(`${show} in ${scene}`, title, this.refresh);
    const update = () => updateRuns(show, run).then(this.refresh);
    const more = withMenu(iconButton("more", `More for ${show} in ${scene}`), () => [
      hasTimeToCome(run) && {
        label: "Update",
        hint: "To the show and its effects as they are saved now",
        choose: update,
      },
      { label: "Open the scene", choose: () => (location.hash = `#/scenes/${scene}`) },
    ]);
    const note = h(
      "p",
      { class: "outdated" },
      h("span", {}, "It has an earlier version of the show."),
      button("Update", update),
    );
    row.element.firstElementChild?.append(more);
    row.element.append(note);
    return {
      element: row.element,
      update(/** @type {PlacedRun} */ next) {
        row.update((run = next));
        note.hidden = !isOutdated(run);
      },
    };
  }

  async #stopAll() {
    const running = () => this.runs.filter(({ isRunning }) => isRunning);
    const text = "Their particles live out. What is scheduled stays scheduled.";
    if (!(await ask(`Stop ${counted(running().length, "playing show")}?`, text, { "Stop all": "danger" }))) return;
    await this.refresh();
    for (const run of running()) await cancelRun(run, true);
    await this.refresh();
    document.querySelector("main")?.focus();
  }
}
