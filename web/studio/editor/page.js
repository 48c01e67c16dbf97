// The editor: controls, preview and JSON around one draft.

import { Problem } from "../api.js";
import { assetEvents, listAllAssets } from "../assets.js";
import { lineAt, parseJson, spanOf } from "../json/parse.js";
import { Player } from "../preview/player.js";
import { requestPreview } from "../preview/source.js";
import { previewPane } from "../preview/pane.js";
import { currentRole } from "../session.js";
import { button, icon, iconButton, repeatable } from "../ui/buttons.js";
import { copy, copyAsCurl } from "../ui/clipboard.js";
import { h, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { tabList } from "../ui/tabs.js";
import { messageOf, toast } from "../ui/toasts.js";
import { CodePane } from "./code.js";
import { ControlsPane } from "./controls.js";
import { Draft } from "./draft.js";
import { hasOverflow, storedDrafts } from "./draft-store.js";
import { effectSchema, readSaved, save, saveAs, startEffect } from "./library.js";
import { otherDrafts } from "./other-drafts.js";

/** @import { Schema } from '../form/schema.js' */

/** How soon a server that could not be reached is asked again. */
const RETRY_MS = 1500;

/** @param {string[]} warnings An import's. */
function warningsBanner(warnings) {
  const list = h(
    "ul",
    { "aria-label": "Warnings", tabindex: 0 },
    warnings.map((text) => h("li", {}, text)),
  );
  const content = h("div", {}, h("strong", {}, "Not all of the file came across"), list);
  const element = h(
    "div",
    { class: "banner" },
    content,
    iconButton("close", "Dismiss", () => element.remove()),
  );
  return warnings.length > 0 && element;
}

class Editor {
  /** What the server last said of the text. @type {Problem | null} */
  #problem = null;
  #isAsking = false;
  #isStale = false;
  #isSaving = false;
  #retry = 0;
  #saveButton = button("Save", () => this.#save(), { look: "primary" });
  #state = h("span", { class: "badge", role: "status" });
  #undo = repeatable(iconButton("undo", "Undo", () => this.draft.step(-1)));
  #redo = repeatable(iconButton("redo", "Redo", () => this.draft.step(1)));
  #reason = h("p", { role: "alert" });
  #banner = h(
    "div",
    { class: "banner failure", hidden: true },
    this.#reason,
    button("Show", () => this.#revealProblem(), { look: "quiet" }),
  );

  /** @param {Draft} draft @param {Schema} schema @param {ControlsPane['assets']} assets @param {AbortSignal} signal */
  constructor(draft, schema, assets, signal) {
    this.draft = draft;
    this.signal = signal;
    this.code = new CodePane((text) => draft.setText(text, "code", "typing"));
    this.controls = new ControlsPane(draft, schema);
    this.controls.assets = assets;
    this.controls.onTab = (pointer) => this.code.reveal(lineAt(draft.text, spanOf(draft.spans, pointer).start));
    this.player = new Player(signal);
    this.preview = previewPane(this.player, () => this.#check());
    this.others = otherDrafts(draft, signal);
    const banners = [this.others.element, warningsBanner(draft.warnings), this.#banner];
    this.preview.stage.append(h("div", { class: "banners" }, banners));
    this.panes = tabList("Edit with", ["Controls", "JSON"], 0, (index) =>
      this.element.classList.toggle("shows-code", index === 1),
    );
    const parts = [this.#toolbar(), this.preview.element, this.panes.element, this.controls.element, this.code.element];
    this.element = h("div", { class: "editor" }, parts);
    draft.onChange = (source) => this.#follow(source);
    this.#listen();
    this.#follow("server");
  }

  #toolbar() {
    const { draft } = this;
    const isValid = () => !draft.syntaxError;
    const more = withMenu(iconButton("more", "More actions"), () => [
      { label: "Save as…", hint: "Under another name", choose: () => this.#save(saveAs) },
      isValid() && {
        label: "Copy as curl",
        hint: "Stores this version",
        choose: () => copyAsCurl("PUT", `/v1/effects/${draft.name}`, draft.value),
      },
      { label: "Copy the JSON", choose: () => copy(draft.text, "the JSON") },
      { label: "Duplicate", choose: () => startEffect("Duplicate", draft.name, draft.text) },
      draft.isDirty && !!draft.savedText && { label: "Discard changes", isDanger: true, choose: () => this.#discard() },
    ]);
    const back = h("a", { class: "icon-button", href: "#/effects", "aria-label": "All effects" }, icon("back"));
    const tools = h("div", { class: "tools" }, this.#undo, this.#redo, more, this.#saveButton);
    return h("header", { class: "toolbar" }, back, h("h1", {}, draft.name), this.#state, tools);
  }

  #listen() {
    const { draft, signal } = this;
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
      const key = event.key.toLowerCase();
      if (key === "s") this.#save();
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
    const onAssets = async () => {
      this.controls.assets = await listAllAssets();
      this.#follow("assets");
    };
    assetEvents.addEventListener("change", onAssets, { signal });
  }

  /** @param {string} source Where a change came from. */
  #follow(source) {
    this.code.show(this.draft.text);
    if (source !== "controls") this.controls.rebuild();
    this.#showState();
    this.#check();
  }

  #showState() {
    const { draft } = this;
    const { syntaxError, history } = draft;
    const problem = syntaxError ? null : this.#problem;
    setText(this.#state, this.#isSaving ? "Saving…" : draft.isDirty ? "Unsaved" : "Saved");
    this.#state.classList.toggle("warm", this.#isSaving || draft.isDirty);
    this.#saveButton.ariaDisabled = String(this.#isSaving);
    // Not `disabled`, which would drop the focus at the end of the history.
    this.#undo.ariaDisabled = String(!history.canUndo);
    this.#redo.ariaDisabled = String(!history.canRedo);
    this.others.show();
    const placed = problem?.status === 422 ? problem : null;
    this.controls.showProblem(placed);
    const inText = placed && { reason: placed.reason, offset: spanOf(draft.spans, placed.pointer).start };
    this.code.showProblem(syntaxError ? { reason: syntaxError.message, offset: syntaxError.offset } : inText);
    this.#banner.hidden = !syntaxError && !problem;
    this.#banner.classList.toggle("placed", !!(syntaxError || placed));
    setText(this.#reason, syntaxError ? `The JSON does not parse: ${syntaxError.message}` : (problem?.message ?? ""));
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
      if (!this.#isStale || !this.#problem) this.#showState();
      // A draft that opens with an error has no picture to keep yet.
      if (!this.player.ticks && draft.goodText && draft.goodText !== draft.text) await this.#play(draft.goodText);
    }
    this.#isAsking = false;
  }

  /** Shows the preview of a text that parses, or gives the reason why not. @param {string} text */
  async #play(text) {
    const { draft } = this;
    try {
      // Only an admin may send a definition.
      const effect = currentRole() === "admin" || text !== draft.savedText ? parseJson(text).value : draft.name;
      this.player.load(await requestPreview(effect, this.preview.settings));
      if (!this.signal.aborted) draft.markGood(text);
      return null;
    } catch (error) {
      const problem = error instanceof Problem ? error : new Problem(0, { detail: `No preview: ${messageOf(error)}` });
      if (problem.isPassing) this.#checkSoon();
      return problem;
    }
  }

  #checkSoon() {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#check(), RETRY_MS);
  }

  #revealProblem() {
    if (this.draft.syntaxError) this.panes.choose(1);
    if (this.draft.syntaxError || !this.controls.element.offsetParent) this.code.fault.click();
    else this.controls.revealProblem();
  }

  #discard() {
    this.draft.setText(this.draft.savedText ?? "", "server");
    toast("Discarded. Undo brings your changes back.");
  }

  /** @param {(draft: Draft) => Promise<void>} store */
  async #save(store = save) {
    if (this.draft.syntaxError) return this.#revealProblem();
    if (store === save && !this.draft.isDirty) return toast("There are no changes to save");
    if (this.#isSaving) return;
    this.#isSaving = true;
    this.#showState();
    try {
      await store(this.draft);
    } catch (error) {
      // Its answer takes the failure down again.
      if (error instanceof Problem && error.isPassing) this.#checkSoon();
      if (!(error instanceof Problem && error.status === 422)) throw error;
      this.#problem = error;
      this.#showState();
      this.#revealProblem();
      toast("Not saved: the effect has an error");
    } finally {
      this.#isSaving = false;
      this.#showState();
    }
  }
}

/** @param {AbortSignal} signal @param {string} name */
export async function editorPage(signal, name) {
  const [schema, saved, assets] = await Promise.all([effectSchema(), readSaved(name), listAllAssets()]);
  signal.throwIfAborted();
  if (!saved && !storedDrafts(name).length) throw new Problem(404, { detail: `There is no effect “${name}”.` });
  const draft = new Draft(name, saved);
  if (saved && draft.isDirty) toast("Your unsaved changes are back");
  return new Editor(draft, schema, assets, signal).element;
}
