// The dialog that makes a trigger from a starting point.

import { freeName, NAME } from "../names.js";
import { button, oneAtATime } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { h, newId, setText } from "../ui/dom.js";
import { messageOf } from "../ui/toasts.js";
import { choice, hint } from "./controls.js";
import { storeSample } from "./draft.js";
import { createTrigger, listSceneNames, pageOf } from "./library.js";
import { ensureScene } from "./overlay.js";
import { settingsFrom, STARTERS } from "./starters.js";

/** @import { Trigger } from './library.js' */

/** @param {string} suggestedScene @param {Trigger[]} triggers Those that there are. */
export async function openNewTrigger(suggestedScene, triggers) {
  const scenes = (await listSceneNames()).map((value) => h("option", { value }));
  const known = h("datalist", { id: newId() }, scenes);
  const fault = h("p", { class: "fault", role: "alert", id: newId() });
  const attributes = { autocapitalize: "off", spellcheck: "false", "aria-describedby": fault.id };
  const scene = h("input", { ...attributes, value: suggestedScene, list: known.id });
  const name = h("input", attributes);
  const about = hint();
  const start = choice(
    "Start from",
    STARTERS.map(({ title }, index) => [String(index), title]),
    "0",
    () => {},
  );
  const starter = () => STARTERS[Number(start.value)];
  let suggested = "";

  /** The name follows the other choices, until it is one of the user's own. @param {Event} [event] */
  function oninput(event) {
    const taken = triggers.filter((it) => it.scene === scene.value.trim()).map((it) => it.name);
    if (event?.target !== name && name.value === suggested) name.value = suggested = freeName(starter().name, taken);
    setText(about, starter().hint);
    setText(fault, "");
    for (const input of [scene, name]) input.removeAttribute("aria-invalid");
  }

  /** @param {HTMLInputElement} input @param {string} reason */
  function refuse(input, reason) {
    setText(fault, reason);
    input.setAttribute("aria-invalid", "true");
    input.focus();
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const malformed = [scene, name].find((input) => !NAME.test(input.value.trim()));
    if (malformed) return refuse(malformed, "A name has 1 to 64 letters, digits, “-” and “_”.");
    const [names, chosen] = [{ scene: scene.value.trim(), name: name.value.trim() }, starter()];
    try {
      await ensureScene(names.scene);
      if (!(await createTrigger(names, settingsFrom(chosen)))) return refuse(name, `“${names.name}” is taken.`);
      storeSample(names, chosen.sample);
      location.hash = pageOf(names);
    } catch (error) {
      setText(fault, messageOf(error));
    }
  }

  oninput();
  const form = h(
    "form",
    { onsubmit: oneAtATime(onsubmit), oninput },
    h("label", { class: "stacked" }, "Start from", start),
    about,
    h(
      "div",
      { class: "choices" },
      h("label", { class: "stacked" }, "Scene", scene),
      h("label", { class: "stacked" }, "Name", name),
      known,
    ),
    fault,
    h(
      "footer",
      {},
      button("Cancel", () => dialog.close()),
      h("button", { class: "button primary" }, "Create"),
    ),
  );
  const dialog = openDialog("New trigger", form);
}
