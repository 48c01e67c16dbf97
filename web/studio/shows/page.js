// One show: its preview and timeline, the chosen cue, its runs and its JSON, around one draft.

import { listEffects } from "../api.js";
import { effectSchema, readSaved } from "../editor/library.js";
import { openDraft, Workbench } from "../editor/workbench.js";
import { lineAt, spanOf } from "../json/parse.js";
import { counted } from "../names.js";
import { button } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, setText } from "../ui/dom.js";
import { tabList } from "../ui/tabs.js";
import { CueEditor } from "./cue-editor.js";
import { CueForm } from "./cue-form.js";
import { labelOf, lengthOf, MAX_CUES } from "./cues.js";
import { SHOWS } from "./library.js";
import { askToRun } from "./run-dialog.js";
import { AllRuns } from "./run-list.js";
import { Timeline } from "./timeline.js";
import { clockText } from "./times.js";

/** @import { Problem } from '../api.js' */
/** @import { Schema } from '../form/schema.js' */

const [CUE_TAB, RUNS_TAB, JSON_TAB] = [0, 1, 2];
/** In seconds: the longest preview that the server makes, and what the last particles get after the last cue. */
const [MAX_PREVIEW, AFTERGLOW] = [600, 6];
/** So many of a show's effects are read before it opens, so that their cues' forms come whole. */
const EFFECTS_READ_AHEAD = 12;

/** The index of the cue that a problem is in, or -1. @param {Problem | null} problem */
function cueOf(problem) {
  return Number(/^\/cues\/(\d+)/.exec(problem?.pointer ?? "")?.[1] ?? -1);
}

class ShowPage {
  /** @type {Problem | null} */
  #problem = null;
  #tab = CUE_TAB;
  #summary = h("span", { class: "hint" });
  #beyond = h(
    "p",
    { class: "stage-caption", hidden: true },
    `The preview has only the first ${MAX_PREVIEW / 60} minutes.`,
  );

  /** @param {CueEditor} editor @param {Schema} schema @param {AbortSignal} signal */
  constructor(editor, schema, signal) {
    this.editor = editor;
    this.draft = editor.draft;
    const add = button("Add cue", () => this.#add(), { icon: "plus" });
    this.timeline = new Timeline(
      {
        choose: (index) => this.#choose(index),
        move: (cue, at, gesture) => editor.move(cue, at, gesture),
        remove: (cue) => editor.remove(cue),
        seek: (seconds) => player.seek(seconds * 60),
      },
      [add, this.#summary],
      signal,
    );
    this.form = new CueForm(editor, schema, (pointer) => this.#showJson(pointer));
    this.runs = new AllRuns(signal, this.draft.name);
    this.bench = new Workbench(this.draft, SHOWS, this, signal, {
      hasOwnLength: true,
      clockText: (seconds) => clockText(seconds, 2),
      onFrame: (seconds) => this.timeline.showTime((editor.time = seconds)),
    });
    const { player, preview, code } = this.bench;
    player.isOpenEnded = true;
    preview.stage.append(this.#beyond);
    editor.onTraits = () => this.form.rebuild();
    editor.onPlay = (seconds) => {
      player.seek(seconds * 60);
      if (player.time < player.ticks) player.play(true);
    };
    const run = button("Run or schedule…", () => this.#run(), { icon: "play" });
    this.panes = [
      this.form.element,
      h("div", { class: "scroller" }, this.runs.element, h("div", { class: "actions" }, run)),
      code.element,
    ];
    this.tabs = tabList("Show", ["Cue", "Runs", "JSON"], CUE_TAB, (index) => this.#showTab(index));
    this.runs.onRead = () => (this.tabs.tabs[RUNS_TAB].dataset.count = String(this.runs.runs.length));
    const side = h("aside", { class: "side" }, this.tabs.element, this.panes);
    const toolbar = this.bench.toolbar(button("Run…", () => this.#run(), { icon: "play" }));
    this.element = h("div", { class: "show-editor" }, toolbar, preview.element, this.timeline.element, side);
    this.bench.follow("server");
    this.#showTab(CUE_TAB);
    this.runs.refresh();
  }

  /** @param {string} source */
  follow(source) {
    const { editor, draft } = this;
    editor.follow(source);
    // They would overwrite text that does not parse.
    this.timeline.element.inert = this.form.element.inert = !!draft.syntaxError;
    this.timeline.show(editor.cues, editor.chosen);
    if (source !== "controls") this.form.rebuild();
    // Colouring thousands of lines is slow, so it waits until they are seen.
    if (this.#tab === JSON_TAB) this.bench.code.show(draft.text);
    const length = lengthOf(editor.cues);
    setText(this.#summary, `${counted(editor.cues.length, "cue")}, ${clockText(length)}`);
    this.#beyond.hidden = length <= MAX_PREVIEW;
  }

  seconds() {
    return Math.min(Math.ceil(lengthOf(this.editor.cues)) + AFTERGLOW, MAX_PREVIEW);
  }

  /** @param {Problem | null} problem */
  showProblem(problem) {
    this.#problem = problem;
    this.form.showProblem(problem);
    this.timeline.showFault(cueOf(problem));
  }

  /** @param {Problem} problem */
  describe(problem) {
    const cue = this.editor.cues[cueOf(problem)];
    if (cue) return `“${labelOf(cue)}” at ${clockText(cue.at)}: ${problem.reason}`;
    return problem.pointer === "/cues"
      ? `A show needs 1 to ${counted(MAX_CUES, "cue")}.`
      : `The show has an error: ${problem.reason}`;
  }

  revealProblem() {
    const index = cueOf(this.#problem);
    if (this.editor.cues[index] && this.#tab !== JSON_TAB) {
      this.#choose(index);
      return this.form.focusProblem();
    }
    this.tabs.choose(JSON_TAB);
    this.bench.code.fault.click();
  }

  /** @param {number} index */
  #showTab(index) {
    this.#tab = index;
    this.panes.forEach((pane, at) => (pane.hidden = at !== index));
    if (index !== JSON_TAB) return;
    this.bench.code.show(this.draft.text);
    this.bench.showState();
  }

  /** @param {string} pointer */
  #showJson(pointer) {
    this.tabs.choose(JSON_TAB);
    this.bench.code.goTo(spanOf(this.draft.spans, pointer).start);
  }

  /** The playhead rests, or it would take the timeline away from the cue. @param {number} index */
  #choose(index) {
    const { editor } = this;
    this.bench.player.play(false);
    if (this.#tab === RUNS_TAB) this.tabs.choose(CUE_TAB);
    if (index === editor.chosen) return;
    editor.chosen = index;
    this.timeline.show(editor.cues, index);
    this.form.rebuild();
    if (this.#tab === JSON_TAB)
      this.bench.code.reveal(lineAt(this.draft.text, spanOf(this.draft.spans, `/cues/${index}`).start));
  }

  async #add() {
    await this.editor.add();
    this.#choose(this.editor.chosen);
  }

  /** A scene plays the saved show. */
  async #run() {
    const { draft } = this;
    if (draft.isDirty) {
      const answers = { ...(draft.savedText && { "Use the saved one": "" }), "Save and go on": "primary" };
      const answer = await ask("Save your changes first?", "A scene plays the show as it is saved.", answers);
      if (answer === "Save and go on") await this.bench.save();
      if (answer !== "Use the saved one" && draft.isDirty) return;
    }
    if (this.bench.signal.aborted || !(await askToRun(draft.name))) return;
    await this.runs.refresh();
    this.tabs.choose(RUNS_TAB);
  }
}

/** @param {AbortSignal} signal @param {string} name */
export async function showPage(signal, name) {
  const [schema, saved, effects] = await Promise.all([effectSchema(), readSaved(name, SHOWS), listEffects()]);
  signal.throwIfAborted();
  const names = effects.toSorted((one, other) => Number(one.built_in) - Number(other.built_in)).map((it) => it.name);
  const editor = new CueEditor(openDraft(SHOWS, name, saved), names);
  const used = names.filter((effect) => editor.cues.some((it) => it.effect === effect));
  await Promise.all(used.slice(0, EFFECTS_READ_AHEAD).map((effect) => editor.readTraits(effect)));
  signal.throwIfAborted();
  return new ShowPage(editor, schema, signal).element;
}
