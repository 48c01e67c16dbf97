// A colour: a picker, its opacity, and its text, which may be any CSS colour.

import { fitToValue, h } from "../ui/dom.js";
import { slider } from "../ui/slider.js";

/** @import { Field } from './field.js' */

/** @type {CanvasRenderingContext2D | null} */
let painter = null;

/**
 * Red, green, blue and alpha from 0 to 255, or null if it is no colour.
 * @param {unknown} text @returns {number[] | null}
 */
export function channelsOf(text) {
  if (typeof text !== "string" || !CSS.supports("color", text)) return null;
  painter ??= h("canvas", { width: 1, height: 1 }).getContext("2d", { willReadFrequently: true });
  if (!painter) return null;
  painter.fillStyle = text;
  // A clear pixel has lost its colour, so painting is the last resort.
  const clear = /^rgba\((.*)\)$/.exec(painter.fillStyle)?.[1].split(",").map(Number);
  if (clear) return clear.with(3, Math.round(clear[3] * 255));
  painter.clearRect(0, 0, 1, 1);
  painter.fillRect(0, 0, 1, 1);
  return [...painter.getImageData(0, 0, 1, 1).data];
}

/** Whether it is the keyword that takes the colour of what it is mixed with. @param {unknown} text */
export function isTransparent(text) {
  return typeof text === "string" && text.trim().toLowerCase() === "transparent";
}

/** @param {number[]} channels */
export function hexOf(channels) {
  const bytes = channels.map((it) => Math.round(Math.min(Math.max(it, 0), 255)));
  return `#${bytes
    .slice(0, bytes[3] === 255 ? 3 : 4)
    .map((it) => it.toString(16).padStart(2, "0"))
    .join("")}`;
}

/** @param {Field} field */
export function colorControl(field) {
  const pick = () => {
    text.value = hexOf((channelsOf(picker.value) ?? [0, 0, 0, 0]).with(3, opacity.valueAsNumber));
    change();
  };
  const change = () => {
    field.set(text.value);
    show();
  };
  const picker = h("input", { type: "color", "aria-label": `${field.fullLabel} picker`, oninput: pick });
  const opacity = h("input", { type: "range", max: 255, "aria-label": `${field.fullLabel} opacity`, oninput: pick });
  const text = h("input", {
    class: "hex",
    value: field.read(),
    spellcheck: "false",
    "aria-label": field.fullLabel,
    oninput: change,
  });
  const element = h("div", { class: "control" }, picker, slider([opacity], "opacity"), text);

  function show() {
    fitToValue(text);
    const channels = channelsOf(text.value);
    if (!channels) return;
    picker.value = hexOf(channels.slice(0, 3));
    opacity.value = String(channels[3]);
    opacity.setAttribute("aria-valuetext", `${Math.round(channels[3] / 2.55)}%`);
    element.style.setProperty("--color", picker.value);
  }

  show();
  return element;
}
