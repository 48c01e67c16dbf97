// What the editors of effects and of shows share: a draft with its toolbar, JSON and preview, checked by the server.

import { Problem } from "../api.js";
import { spanOf } from "../json/parse.js";
import { previewPane } from "../preview/pane.js";
import { Player } from "../preview/player.js";
import { requestPreview } from "../preview/source.js";
import { currentRole } from "../session.js";
import { button, icon, iconButton, repeatable } from "../ui/buttons.js";
import { copy, copyAsCurl } from "../ui/clipboard.js";
import { h, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { messageOf, toast } from "../ui/toasts.js";
import { CodePane } from "./code.js";
import { Draft } from "./draft.js";
import { hasOverflow, storedDrafts } from "./draft-store.js";
import { save, saveAs, startNew } from "./library.js";
import { otherDrafts } from "./other-drafts.js";

/** @import { PaneOptions } from '../preview/pane.js' */
/** @import { Saved } from './draft.js' */
/** @import { Library } from './library.js' */

/**
 * The page's own part.
 * @typedef {object} Controls
 * @property {(source: string) => void} follow Shows a change of the draft, given where that came from.
 * @property {(problem: Problem | null) => void} showProblem One that has a place in the draft.
 * @property {() => void} revealProblem Goes to that place, or to a syntax error.
 * @property {(problem: Problem) => string} [describe] In place of the server's words.
 * @property {() => number} [seconds] How long a preview to ask for, in place of the user's choice.
 */

/** How soon a server that could not be reached is asked again. */
const RETRY_MS = 1500;

/** @param {Library} library @param {string} name @param {Saved | null} saved */
export function openDraft({ noun }, name, saved) {
  if (!saved && !storedDrafts(name, noun).length) throw new Problem(404, { detail: `There is no ${noun} “${name}”.` });
  const draft = new Draft(noun, name, saved);
  if (saved && draft.isDirty) toast("Your unsaved changes are back");
  return draft;
}

export class Workbench {
  /** What the server last said of the text. @type {Problem | null} */
  #problem = null;
  #isAsking = false;
  #isStale = false;
  #isSaving = false;
  #retry = 0;
  #saveButton = button("Save", () => this.save(), { look: "primary" });
  #state = h("span", { class: "badge", role: "status" });
  #undo = repeatable(iconButton("undo", "Undo", () => this.draft.step(-1)));
  #redo = repeatable(iconButton("redo", "Redo", () => this.draft.step(1)));
  #reason = h("p", { role: "alert" });
  /** Over the preview, with the draft's error. */
  banner = h(
    "div",
    { class: "banner failure", hidden: true },
    this.#reason,
    button("Show", () => this.controls.revealProblem(), { look: "quiet" }),
  );

  /**
   * It shows nothing until `follow` is called.
   * @param {Draft} draft @param {Library} library @param {Controls} controls @param {AbortSignal} signal
   * @param {PaneOptions} [paneOptions]
   */
  constructor(draft, library, controls, signal, paneOptions) {
    this.draft = draft;
    this.library = library;
    this.controls = controls;
    this.signal = signal;
    this.code = new CodePane((text) => draft.setText(text, "code", "typing"));
    this.player = new Player(signal);
    this.preview = previewPane(this.player, () => this.#check(), paneOptions);
    this.others = otherDrafts(draft, signal);
    this.preview.stage.append(h("div", { class: "banners" }, this.others.element, this.banner));
    draft.onChange = (source) => this.follow(source);
    this.#listen();
  }

  /** @param {HTMLElement[]} actions The page's own. */
  toolbar(...actions) {
    const { draft, library } = this;
    const section = `${draft.noun}s`;
    const more = withMenu(iconButton("more", "More actions"), () => [
      { label: "Save as…", hint: "Under another name", choose: () => this.save(saveAs) },
      !draft.syntaxError && {
        label: "Copy as curl",
        hint: "Stores this version",
        choose: () => copyAsCurl("PUT", `/v1/${section}/${draft.name}`, draft.value),
      },
      { label: "Copy the JSON", choose: () => copy(draft.text, "the JSON") },
      { label: "Duplicate", choose: () => startNew("Duplicate", draft.name, draft.text, library) },
      draft.isDirty && !!draft.savedText && { label: "Discard changes", isDanger: true, choose: () => this.#discard() },
    ]);
    const back = h("a", { class: "icon-button", href: `#/${section}`, "aria-label": `All ${section}` }, icon("back"));
    const tools = h("div", { class: "tools" }, this.#undo, this.#redo, more, actions, this.#saveButton);
    return h("header", { class: "toolbar" }, back, h("h1", {}, draft.name), this.#state, tools);
  }

  /** @param {string} source Where a change came from. */
  follow(source) {
    this.controls.follow(source);
    this.showState();
    this.#check();
  }

  showState() {
    const { draft } = this;
    const { syntaxError, history } = draft;
    const problem = syntaxError ? null : this.#problem;
    setText(this.#state, !draft.isDirty ? "Saved" : this.#isSaving ? "Saving…" : "Unsaved");
    this.#state.classList.toggle("warm", draft.isDirty);
    this.#saveButton.ariaDisabled = String(this.#isSaving);
    // Not `disabled`, which would drop the focus at the end of the history.
    this.#undo.ariaDisabled = String(!history.canUndo);
    this.#redo.ariaDisabled = String(!history.canRedo);
    this.others.show();
    const placed = problem?.status === 422 ? problem : null;
    this.controls.showProblem(placed);
    const inText = placed && { reason: placed.reason, offset: spanOf(draft.spans, placed.pointer).start };
    this.code.showProblem(syntaxError ? { reason: syntaxError.message, offset: syntaxError.offset } : inText);
    this.banner.hidden = !syntaxError && !problem;
    this.banner.classList.toggle("placed", !!(syntaxError || placed));
    const words = (placed && this.controls.describe?.(placed)) ?? problem?.message ?? "";
    setText(this.#reason, syntaxError ? `The JSON does not parse: ${syntaxError.message}` : words);
  }

  /** @param {(draft: Draft, library: Library) => Promise<void>} store */
  async save(store = save) {
    if (this.draft.syntaxError) return this.controls.revealProblem();
    if (store === save && !this.draft.isDirty) return toast("There are no changes to save");
    if (this.#isSaving) return;
    this.#isSaving = true;
    this.showState();
    try {
      await store(this.draft, this.library);
    } catch (error) {
      // Its answer takes the failure down again.
      if (error instanceof Problem && error.isPassing) this.#checkSoon();
      if (!(error instanceof Problem && error.status === 422)) throw error;
      this.#problem = error;
      this.showState();
      this.controls.revealProblem();
      toast(`Not saved: the ${this.draft.noun} has an error`);
    } finally {
      this.#isSaving = false;
      this.showState();
    }
  }

  #listen() {
    const { draft, signal } = this;
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
      const key = event.key.toLowerCase();
      if (key === "s") this.save();
      else if (key === "z" || key === "y") draft.step(key === "y" || event.shiftKey ? 1 : -1);
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKey, { signal });
    addEventListener("pagehide", () => draft.leave(), { signal });
    addEventListener("beforeunload", (event) => draft.hasOwnChanges && event.preventDefault(), { signal });
    signal.addEventListener("abort", () => {
      if (!draft.leave()) return;
      const keeper = hasOverflow() ? "The browser’s storage is full, so only this tab" : "This browser";
      toast(`“${draft.name}” is not saved. ${keeper} keeps your changes.`, hasOverflow());
    });
  }

  /** Has the server check the draft and make its preview. Changes during a request wait for it, and go as one. */
  async #check() {
    this.#isStale = true;
    if (this.#isAsking) return;
    this.#isAsking = true;
    const { draft } = this;
    while (this.#isStale && !this.signal.aborted) {
      this.#isStale = false;
      clearTimeout(this.#retry);
      this.#problem = draft.syntaxError ? null : await this.#play(draft.text);
      if (!this.#isStale || !this.#problem) this.showState();
      // A draft that opens with an error has no picture to keep yet.
      if (!this.player.ticks && draft.goodText && draft.goodText !== draft.text) await this.#play(draft.goodText);
    }
    this.#isAsking = false;
  }

  /** Shows the preview of a text that parses, or gives the reason why not. @param {string} text */
  async #play(text) {
    const { draft } = this;
    const { seed, seconds } = this.preview.settings;
    try {
      // Only an admin may send an effect's definition.
      const goesByName = draft.noun === "effect" && currentRole() !== "admin" && text === draft.savedText;
      const subject = goesByName ? draft.name : JSON.parse(text);
      this.player.load(
        await requestPreview(subject, { seed, seconds: this.controls.seconds?.() ?? seconds }, draft.noun),
      );
      if (!this.signal.aborted) draft.markGood(text);
      return null;
    } catch (error) {
      const problem = error instanceof Problem ? error : new Problem(0, { detail: `No preview: ${messageOf(error)}` });
      if (problem.isPassing) this.#checkSoon();
      return problem.status === 403 ? new Problem(403, { detail: `No preview. ${problem.message}` }) : problem;
    }
  }

  #checkSoon() {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#check(), RETRY_MS);
  }

  #discard() {
    this.draft.setText(this.draft.savedText ?? "", "server");
    toast("Discarded. Undo brings your changes back.");
  }
}
