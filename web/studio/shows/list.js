// All shows, with unsaved and stored ones first, and the runs that are playing or scheduled.

import { call, Problem } from "../api.js";
import { discardDrafts, draftToResume, storedDrafts } from "../editor/draft-store.js";
import { readSaved, startNew } from "../editor/library.js";
import { counted } from "../names.js";
import { button, iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, keyedList } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { toast } from "../ui/toasts.js";
import { FIRST_SHOW, SHOWS, textOfShow } from "./library.js";
import { askToRun } from "./run-dialog.js";
import { AllRuns } from "./run-list.js";

/** @typedef {{name: string, built_in: boolean, cues: number, isStored: boolean, hasDraft: boolean}} Entry */

/** @returns {Promise<Entry[]>} */
async function listEntries() {
  /** @type {{shows: Entry[]}} */
  const { shows } = await call("GET", "/v1/shows");
  const drafts = [...new Set(storedDrafts(undefined, "show").map(({ name }) => name))];
  const unsaved = drafts.filter((name) => !shows.some((it) => it.name === name));
  const entries = [
    ...unsaved.map((name) => ({ name, built_in: false, cues: 0, isStored: false, hasDraft: true })),
    ...shows.map((it) => ({ ...it, isStored: true, hasDraft: drafts.includes(it.name) })),
  ];
  return entries.sort((one, other) => Number(one.built_in) - Number(other.built_in));
}

/** @param {Entry} entry @param {AllRuns} runs @param {() => Promise<void>} refresh */
function card({ name, built_in, cues, isStored, hasDraft }, runs, refresh) {
  async function duplicate() {
    const saved = await readSaved(name, SHOWS);
    const text = (draftToResume(name, saved, "show") ?? saved)?.text;
    if (text) await startNew("Duplicate", name, text, SHOWS);
    else toast(`“${name}” has been deleted`, true);
  }

  async function discard() {
    const drafts = storedDrafts(name, "show");
    if (!(await ask(`Discard your changes to “${name}”?`, "This cannot be undone.", { Discard: "danger" }))) return;
    discardDrafts(drafts);
    await refresh();
  }

  async function remove() {
    const hasRuns = runs.runs.some(({ show }) => show === name);
    const text = `This cannot be undone.${hasRuns ? " Where it is playing or scheduled, it goes on until you cancel it." : ""}`;
    if (!(await ask(`Delete “${name}”?`, text, { Delete: "danger" }))) return;
    await call("DELETE", `/v1/shows/${name}`).catch((error) => {
      if (!(error instanceof Problem && error.status === 404)) throw error;
    });
    await refresh();
  }

  const more = withMenu(iconButton("more", `Actions for ${name}`), () => [
    { label: "Duplicate", choose: duplicate },
    hasDraft && { label: "Discard changes", isDanger: true, choose: discard },
    isStored && !built_in && { label: "Delete", isDanger: true, choose: remove },
  ]);
  const run = isStored && iconButton("play", `Run or schedule ${name}`, () => askToRun(name).then(runs.refresh));
  const badge = h(
    "span",
    { class: hasDraft ? "badge warm" : "badge" },
    hasDraft ? "Unsaved" : built_in ? "Built in" : "Stored",
  );
  const size = h("p", { class: "hint" }, isStored ? counted(cues, "cue") : "Only in this browser");
  const link = h("a", { href: `#/shows/${name}` }, h("header", {}, h("h2", {}, name), badge), size);
  return {
    element: h("li", { class: "card scene-card show-card" }, link, h("div", { class: "tools" }, run, more)),
    update() {},
  };
}

/** @param {AbortSignal} signal */
export async function showListPage(signal) {
  const runs = new AllRuns(signal);
  const cards = h("ul", { class: "cards wide", "aria-label": "Shows" });
  const showEntries = keyedList(cards, JSON.stringify, (/** @type {Entry} */ entry) => card(entry, runs, refresh));

  async function refresh() {
    showEntries(await listEntries());
    document.querySelector("main")?.focus();
  }

  showEntries(await listEntries());
  runs.refresh();
  const start = () => startNew("New show", "untitled", textOfShow(FIRST_SHOW), SHOWS);
  const heading = h(
    "div",
    {},
    h("h1", {}, "Shows"),
    h("p", {}, "Line up effects in time, then run them now or on a schedule."),
  );
  const header = h("header", {}, heading, button("New show", start, { icon: "plus", look: "primary" }));
  return h("div", { class: "listing show-list" }, header, cards, h("h2", {}, "Playing and scheduled"), runs.element);
}
