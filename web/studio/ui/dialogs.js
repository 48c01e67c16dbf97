// Modal questions.

import { NAME } from "../names.js";
import { button, iconButton } from "./buttons.js";
import { h, newId } from "./dom.js";

/** @import { Child } from './dom.js' */

/**
 * Shows a dialog, which removes itself once it is closed.
 * @param {string} title @param {(Child | Child[])[]} content
 */
export function openDialog(title, ...content) {
  const id = newId();
  const dismiss = () => dialog.close();
  const dialog = h(
    "dialog",
    { "aria-labelledby": id },
    h("h2", { id }, title),
    ...content,
    iconButton("close", "Close", dismiss),
  );
  addEventListener("hashchange", dismiss);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", dismiss);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * Gives the label of the chosen answer, or "" for none.
 * @param {string} title @param {string} text @param {Record<string, string>} answers Each label's look.
 * @returns {Promise<string>}
 */
export function ask(title, text, answers) {
  const buttons = Object.entries(answers).map(([label, look]) => button(label, () => dialog.close(label), { look }));
  const dialog = openDialog(
    title,
    h("p", {}, text),
    h(
      "footer",
      {},
      button("Cancel", () => dialog.close()),
      buttons,
    ),
  );
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue)));
}

/**
 * Gives a name that is well formed and free, or "".
 * @param {string} title @param {string} action @param {string} suggestion @param {string[]} taken
 * @returns {Promise<string>}
 */
export function askName(title, action, suggestion, taken) {
  const fault = h("p", { class: "fault", role: "alert", id: newId() });
  const input = h("input", {
    value: suggestion,
    autocapitalize: "off",
    spellcheck: "false",
    "aria-describedby": fault.id,
  });

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const name = input.value.trim();
    if (NAME.test(name) && !taken.includes(name)) return dialog.close(name);
    fault.textContent = NAME.test(name) ? `“${name}” is taken.` : "A name has 1 to 64 letters, digits, “-” and “_”.";
    input.setAttribute("aria-invalid", "true");
    input.focus();
  }

  const footer = h(
    "footer",
    {},
    button("Cancel", () => dialog.close()),
    h("button", { class: "button primary" }, action),
  );
  const dialog = openDialog(
    title,
    h("form", { onsubmit }, h("label", { class: "stacked" }, "Name", input), fault, footer),
  );
  input.select();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue)));
}
