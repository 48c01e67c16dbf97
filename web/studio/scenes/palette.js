// The row below a stage, of what a click on it can place.

import { h, newId } from "../ui/dom.js";

/** @param {string} label @param {[name: string, picture: HTMLElement][]} items The first is chosen at first. */
export function palette(label, items) {
  const group = newId();
  const choices = items.map(([name, picture], index) => {
    const radio = h("input", { type: "radio", name: group, value: name, checked: index === 0 });
    return h("label", {}, radio, picture, h("span", {}, name));
  });
  const element = h("div", { class: "palette", role: "radiogroup", "aria-label": label }, choices);
  // A mouse has no sideways wheel.
  element.addEventListener("wheel", (event) => (element.scrollLeft += event.deltaY), { passive: true });
  return { element, chosen: () => /** @type {HTMLInputElement} */ (element.querySelector(":checked")).value };
}
