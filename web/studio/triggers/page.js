// One trigger: its address and a sample, its form, and a test beside the scene's picture and queue.

import { call, listEffects, Problem } from "../api.js";
import { markProblems, rebuildKeepingFocus } from "../form/marks.js";
import { poll } from "../scenes/polling.js";
import { Stage } from "../scenes/stage.js";
import { button, icon, iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, setChildren, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { toast } from "../ui/toasts.js";
import { Action } from "./action.js";
import { addressRow, reachHint } from "./address.js";
import { conditionsPanel } from "./conditions.js";
import { hint, panel } from "./controls.js";
import { areSame, Draft, draftedTriggers, fittingSample, storedSample } from "./draft.js";
import { nullOn, pathOf, settingsOf } from "./library.js";
import { openObsAddress } from "./overlay.js";
import { Queue } from "./queue.js";
import { sampleOfCall, samplePanel } from "./sample-panel.js";
import { callersPanel } from "./signature.js";
import { mentionsIn } from "./slots.js";
import { timingPanel } from "./timing.js";
import { sentence, Trial } from "./trial.js";
import { valuesPanel } from "./values.js";

/** @import { Trigger } from './library.js' */

class TriggerPage {
  #isSaving = false;
  /** Why the last save was refused, and what it sent. @type {{pointer: string, reason: string, sent: unknown} | null} */
  #refusal = null;
  #state = h("span", { class: "badge", role: "status" });
  #saveButton = button("Save", () => this.#saveIfChanged(), { look: "primary" });
  #testButton = button("Test", () => this.#test(false), { icon: "play", look: "primary" });
  #checkButton = button("Check only", () => this.#test(true));
  #form = h("div", { class: "form", "data-pointer": "" });
  #formHolder = h("div", { class: "settings" }, this.#form);
  #address = h("div");
  #failure = h("p", { class: "fault", role: "alert" });

  /** @param {Draft} draft @param {Action} action @param {AbortSignal} signal */
  constructor(draft, action, signal) {
    this.draft = draft;
    this.action = action;
    this.signal = signal;
    this.path = pathOf(draft.names);
    this.refresh = poll(
      () => this.#read(),
      (text) => setText(this.#failure, text),
      signal,
    );
    this.sample = samplePanel(draft);
    this.trial = new Trial(draft.names);
    this.queue = new Queue(draft.names.scene, this.refresh);
    this.stage = new Stage(draft.names.scene, signal);
    this.stage.onPlace = (position) => this.#place(position);
    // The page scrolls past it, so the wheel must not zoom.
    this.stage.element.addEventListener("wheel", (event) => event.stopPropagation(), { capture: true, passive: true });
    const address = panel(
      "Its address",
      this.#address,
      hint("Keep it secret: whoever has it can call the trigger."),
      reachHint(),
    );
    const buttons = h("div", { class: "buttons" }, this.#testButton, this.#checkButton);
    const advice = hint(
      "Test plays the sample on every screen, your stream too. Click the picture to place the effect.",
    );
    const columns = [
      h("div", { class: "incoming" }, this.#failure, address, this.sample.element),
      this.#formHolder,
      h(
        "div",
        { class: "playing" },
        panel("Try it", this.stage.element, buttons, this.trial.element, advice),
        this.queue.element,
      ),
    ];
    this.element = h(
      "div",
      { class: "trigger triggers" },
      this.#toolbar(),
      h("div", { class: "scroller" }, h("div", { class: "columns" }, columns)),
    );
    this.#listen();
    this.#build();
    this.#showState();
    this.#showAddress();
  }

  #toolbar() {
    const { draft } = this;
    const { scene, name } = draft.names;
    const more = withMenu(iconButton("more", "More actions"), () => [
      { label: "Address for OBS", hint: `Shows the scene “${scene}”`, choose: () => openObsAddress(scene) },
      { label: "Open the scene", choose: () => (location.hash = `#/scenes/${scene}`) },
      draft.isDirty && { label: "Discard changes", isDanger: true, choose: () => this.#discard() },
      { label: "Revoke the address", hint: "It gets a new one", isDanger: true, choose: () => this.#revoke() },
      { label: "Delete the trigger", isDanger: true, choose: () => this.#delete() },
    ]);
    const back = h("a", { class: "icon-button", href: "#/triggers", "aria-label": "All triggers" }, icon("back"));
    const title = h("h1", {}, h("span", {}, `${scene} / `), name);
    return h(
      "header",
      { class: "toolbar" },
      back,
      title,
      this.#state,
      h("div", { class: "tools" }, more, this.#saveButton),
    );
  }

  #listen() {
    const { draft, signal } = this;
    draft.addEventListener("reshape", () => this.#build());
    draft.addEventListener("change", () => {
      this.trial.clear();
      this.#showState();
    });
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      if (
        !(event.ctrlKey || event.metaKey) ||
        event.key.toLowerCase() !== "s" ||
        document.querySelector("dialog[open]")
      )
        return;
      event.preventDefault();
      this.#saveIfChanged();
    };
    addEventListener("keydown", onKey, { signal });
    signal.addEventListener(
      "abort",
      () => draft.isDirty && toast(`“${draft.names.name}” is not saved. This tab keeps your changes.`),
    );
  }

  #build() {
    const { draft, action } = this;
    const panels = () => [
      action.panel(),
      valuesPanel(draft, action.playable),
      conditionsPanel(draft),
      timingPanel(draft),
      callersPanel(draft),
    ];
    rebuildKeepingFocus(this.#formHolder, () => setChildren(this.#form, panels()), draft.wanted);
  }

  #showState() {
    const { isDirty, value } = this.draft;
    setText(this.#state, this.#isSaving ? "Saving…" : isDirty ? "Unsaved" : "Saved");
    this.#state.classList.toggle("warm", this.#isSaving || isDirty);
    this.#saveButton.ariaDisabled = String(this.#isSaving);
    setText(/** @type {Element} */ (this.#testButton.lastChild), isDirty ? "Save and test" : "Test");
    setText(/** @type {Element} */ (this.#checkButton.lastChild), isDirty ? "Save and check" : "Check only");
    if (!areSame(this.#refusal?.sent, value)) this.#refusal = null;
    markProblems(this.#formHolder, this.#refusal ? [this.#refusal] : []);
  }

  #showAddress() {
    if (this.#address.textContent?.endsWith(this.draft.url)) return;
    setChildren(
      this.#address,
      this.draft.url ? addressRow("the webhook’s address", this.draft.url) : hint("It has none until it is saved."),
    );
  }

  async #read() {
    const { draft } = this;
    const [trigger, last, scene] = await Promise.all([
      nullOn(404, call("GET", this.path)),
      nullOn(404, call("GET", `${this.path}/last-call`)),
      nullOn(404, call("GET", `/v1/scenes/${draft.names.scene}`)),
      this.queue.read(),
    ]);
    this.sample.showCall(last?.call ?? null);
    this.stage.follow(scene?.camera ?? null, []);
    this.queue.element.hidden = this.queue.isEmpty && !draft.base.queue;
    if (!trigger) throw new Error("Someone has deleted this trigger. Saving stores it again, with a new address.");
    // It may have been revoked elsewhere.
    draft.url = trigger.url;
    this.#showAddress();
  }

  /** @param {number[]} position */
  #place(position) {
    const { command } = this.draft.value;
    if (command.type !== "spawn" || mentionsIn(command.position).length) return;
    command.position = position[2] ? position : position.slice(0, 2);
    this.draft.reshaped();
    toast(`It will play at ${command.position.join(", ")}`);
  }

  async #discard() {
    if (!(await ask("Discard your changes?", "The trigger goes back to how it was saved.", { Discard: "danger" })))
      return;
    await this.#load(
      await call("GET", this.path).catch(() => ({ ...this.draft.base, ...this.draft.names, url: this.draft.url })),
    );
  }

  /** Shows a stored trigger in place of the draft. @param {Trigger} trigger */
  async #load(trigger) {
    await this.action.read(trigger.command);
    this.draft.rebase(trigger);
  }

  async #saveIfChanged() {
    if (this.draft.isDirty || this.#failure.textContent) await this.#save();
    else toast("There are no changes to save");
  }

  /** Gives whether it is stored. */
  async #save() {
    if (this.#isSaving) return false;
    const { draft } = this;
    const sent = structuredClone(draft.value);
    const unpicked = sent.when.findIndex(({ from }) => from === undefined);
    if (unpicked >= 0) return this.#refuse(`/when/${unpicked}/from`, "Choose a field, or remove this condition.", sent);
    this.#isSaving = true;
    this.#showState();
    try {
      if (!(await this.#mayReplace())) return false;
      draft.rebase(await call("PUT", this.path, sent), sent);
      toast("Saved");
      this.refresh();
      return true;
    } catch (error) {
      if (!(error instanceof Problem && (error.status === 422 || error.pointer))) throw error;
      return this.#refuse(error.pointer, sentence(error.reason), sent);
    } finally {
      this.#isSaving = false;
      this.#showState();
    }
  }

  /** Asks first if someone else has saved since the changes began. */
  async #mayReplace() {
    const theirs = await nullOn(404, call("GET", this.path));
    if (!theirs || areSame(settingsOf(theirs), this.draft.base)) return true;
    const answer = await ask(
      `Someone else has changed “${theirs.name}”`,
      "Saving would overwrite their version. Loading it drops your changes.",
      {
        "Load theirs": "",
        Overwrite: "danger",
      },
    );
    if (answer === "Load theirs") await this.#load(theirs);
    return answer === "Overwrite";
  }

  /** @param {string} pointer @param {string} reason @param {unknown} sent */
  #refuse(pointer, reason, sent) {
    this.#refusal = { pointer, reason, sent };
    this.#showState();
    this.#form.querySelector(".fault")?.scrollIntoView({ block: "center" });
    toast("Not saved: the trigger has an error");
    return false;
  }

  /** The server tests what it has stored. @param {boolean} isDry */
  async #test(isDry) {
    if (this.draft.isDirty && !(await this.#save())) return;
    await this.trial.run(this.draft.sample, isDry);
    await this.refresh();
  }

  async #revoke() {
    const question =
      "It stops working at once, and the trigger gets a new one. Give that to whatever should still call it.";
    if (!(await ask("Revoke this address?", question, { Revoke: "danger" }))) return;
    await call("POST", `${this.path}/revoke`);
    await this.refresh();
    toast("The old address no longer works");
  }

  async #delete() {
    if (!(await ask(`Delete “${this.draft.names.name}”?`, "Its address stops working.", { Delete: "danger" }))) return;
    await nullOn(404, call("DELETE", this.path));
    this.draft.forget();
    location.hash = "#/triggers";
  }
}

/** @param {AbortSignal} signal @param {string} scene @param {string} name */
export async function triggerPage(signal, scene, name) {
  const names = { scene, name };
  const [stored, last, effects, { shows }] = await Promise.all([
    nullOn(404, call("GET", pathOf(names))),
    nullOn(404, call("GET", `${pathOf(names)}/last-call`)),
    listEffects(),
    call("GET", "/v1/shows"),
  ]);
  /** @type {Trigger | undefined} */
  const trigger = stored ?? draftedTriggers().find((it) => it.scene === scene && it.name === name);
  if (!trigger) throw new Problem(404, { detail: `There is no trigger “${name}”.` });
  const draft = new Draft(trigger, storedSample(names) ?? sampleOfCall(last?.call) ?? fittingSample(trigger));
  const namesOf = (/** @type {{name: string}[]} */ all) => all.map((it) => it.name);
  const action = new Action(draft, { effect: namesOf(effects), show: namesOf(shows) });
  await action.read();
  signal.throwIfAborted();
  if (draft.isDirty) toast("Your unsaved changes are back");
  const page = new TriggerPage(draft, action, signal);
  page.sample.showCall(last?.call ?? null);
  page.refresh();
  return page.element;
}
