// Short messages at the foot of the page.

import { iconButton } from "./buttons.js";
import { h } from "./dom.js";

const SHOWN_MS = 4000;
/** A failure whose cause goes at once still stays long enough to be read. */
const LEAST_FAILURE_MS = 2500;
const MOST = 3;

/** @type {HTMLElement | undefined} */
let container;

/** What `showFailure` has put up. @type {Map<Element, {error: unknown, until: number}>} */
const failures = new Map();

/** A failure stays until it is dismissed. @param {string} text */
export function toast(text, isFailure = false) {
  container ??= /** @type {HTMLElement} */ (document.getElementById("toasts"));
  // All outside a modal dialog is dimmed, and hidden from screen readers.
  const dialog = document.querySelector("dialog[open]");
  if (dialog && container.parentNode !== dialog) {
    dialog.append(container);
    dialog.addEventListener("close", () => document.body.append(container ?? ""));
  }
  const element = h("div", { class: isFailure ? "toast failure" : "toast" }, h("p", {}, text));
  if (isFailure) element.append(iconButton("close", "Dismiss", () => element.remove()));
  else setTimeout(() => element.remove(), SHOWN_MS);
  for (const old of [...container.children]) if (old.textContent === text) old.remove();
  if (container.children.length >= MOST) container.firstChild?.remove();
  container.append(element);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Says why an action failed, until that is dismissed or withdrawn. @param {unknown} error */
export function showFailure(error) {
  toast(messageOf(error), true);
  if (container?.lastElementChild) failures.set(container.lastElementChild, { error, until: performance.now() + LEAST_FAILURE_MS });
}

/** Takes down the failures that no longer apply. @param {(error: unknown) => boolean} isOver */
export function withdrawFailures(isOver = () => true) {
  for (const [element, { error, until }] of failures) {
    if (!isOver(error)) continue;
    setTimeout(() => element.remove(), until - performance.now());
    failures.delete(element);
  }
}
