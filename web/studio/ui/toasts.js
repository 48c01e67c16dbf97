// Short messages at the foot of the page.

import { iconButton } from "./buttons.js";
import { h } from "./dom.js";

const SHOWN_MS = 4000;
const MOST = 3;

/** @type {HTMLElement | undefined} */
let shelf;

/** A failure stays until it is dismissed. @param {string} text */
export function toast(text, isFailure = false) {
  shelf ??= /** @type {HTMLElement} */ (document.getElementById("toasts"));
  // All outside a modal dialog is dimmed, and hidden from screen readers.
  const dialog = document.querySelector("dialog[open]");
  if (dialog && shelf.parentNode !== dialog) {
    dialog.append(shelf);
    dialog.addEventListener("close", () => document.body.append(shelf ?? ""));
  }
  const element = h("div", { class: isFailure ? "toast failure" : "toast" }, h("p", {}, text));
  if (isFailure) element.append(iconButton("close", "Dismiss", () => element.remove()));
  else setTimeout(() => element.remove(), SHOWN_MS);
  for (const old of [...shelf.children]) if (old.textContent === text) old.remove();
  if (shelf.children.length >= MOST) shelf.firstChild?.remove();
  shelf.append(element);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} error */
export function showFailure(error) {
  toast(messageOf(error), true);
}
