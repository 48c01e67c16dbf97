// Finds controls by pointer: to show a problem at one, and to keep the focus across a rebuild.

import { nearestPointer } from "../json/pointer.js";
import { h, newId } from "../ui/dom.js";

const FOCUSABLE = "input, select, button:enabled";

/** The row of a pointer, or of its closest ancestor that has one. @param {Element} root @param {string} pointer */
function rowAt(root, pointer) {
  const rows = new Map(
    [...root.querySelectorAll("[data-pointer]")].map((row) => [row.getAttribute("data-pointer"), row]),
  );
  return rows.get(nearestPointer(pointer, (it) => rows.has(it)));
}

/** @param {Element} root @param {string} pointer */
function focusRow(root, pointer) {
  const row = rowAt(root, pointer);
  /** @type {HTMLElement | null | undefined} */
  const control = row?.querySelector("input, select") ?? row?.querySelector(FOCUSABLE);
  control?.focus();
}

/**
 * Replaces the controls. If one had the focus its successor gets it, or else the row at `pointer`.
 * @param {Element} root @param {() => void} build @param {string} [pointer]
 */
export function rebuildKeepingFocus(root, build, pointer) {
  const focused = root.contains(document.activeElement) ? document.activeElement : null;
  const from = focused?.closest("[data-pointer]")?.getAttribute("data-pointer");
  const { scrollTop } = root;
  build();
  root.scrollTop = scrollTop;
  if (from == null) return;
  const stays = pointer === undefined || pointer === from || pointer === `${from}/param`;
  /** @type {HTMLElement[]} */
  const peers = stays ? [...(rowAt(root, from)?.querySelectorAll(/** @type {'input'} */ (FOCUSABLE)) ?? [])] : [];
  const successor = peers.find((it) => it.tagName === focused?.tagName && it.ariaLabel === focused.ariaLabel);
  if (successor) successor.focus();
  else focusRow(root, pointer ?? from);
}

/**
 * Shows problems below their controls, in place of the last ones.
 * @param {Element} root @param {{pointer: string, reason: string}[]} problems
 */
export function markProblems(root, problems) {
  for (const old of root.querySelectorAll(".fault")) old.remove();
  for (const old of root.querySelectorAll("[aria-invalid]")) {
    old.removeAttribute("aria-invalid");
    old.removeAttribute("aria-describedby");
  }
  for (const problem of problems) addMark(root, problem);
}

/** @param {Element} root @param {{pointer: string, reason: string}} problem */
function addMark(root, problem) {
  const row = rowAt(root, problem.pointer);
  if (!row) return;
  const fault = h("p", { class: "fault", id: newId() }, problem.reason);
  if (row.classList.contains("row")) row.append(fault);
  else row.insertBefore(fault, row.querySelector(":scope > header")?.nextSibling ?? row.firstChild);
  for (const input of row.querySelectorAll(":scope > .control :is(input, select)")) {
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-describedby", fault.id);
  }
}
