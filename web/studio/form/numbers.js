// Sliders: one thumb for a number, and two for a range.

import { fitToValue, h } from "../ui/dom.js";
import { slider } from "../ui/slider.js";
import { sliderScale } from "./scale.js";

/** @import { Field } from './field.js' */
/** @import { Rules } from './schema.js' */

/**
 * What is typed is passed on as it is, so that the server can say what is wrong with it.
 * @param {string} label @param {(value: number) => void} onValue
 */
function numberBox(label, onValue) {
  const oninput = () => Number.isFinite(box.valueAsNumber) && onValue(box.valueAsNumber);
  const box = h("input", { type: "number", step: "any", "aria-label": label, oninput });
  return box;
}

/** @param {Field} field It holds a number or two. @param {Rules} rules */
export function numberControl(field, rules) {
  const isRange = Array.isArray(field.read());
  const labels = isRange ? ["low", "high"].map((end) => `${field.fullLabel} ${end}`) : [field.fullLabel];
  /** @returns {number[]} */
  const values = () => [field.read()].flat();
  /** @param {number[]} next */
  const set = (next) => field.set(isRange ? next : next[0]);

  const sliders = labels.map((label, index) => {
    const oninput = () => {
      const value = sliders[index].valueAsNumber;
      // One end pushes the other along, so they never cross.
      set(values().map((old, at) => (at === index ? value : at < index ? Math.min(old, value) : Math.max(old, value))));
      show();
    };
    return h("input", { type: "range", "aria-label": label, oninput, onchange: widen });
  });
  const boxes = labels.map((label, index) =>
    numberBox(label, (value) => {
      set(values().with(index, value));
      rescale(boxes[index]);
    }),
  );
  const track = slider(sliders);

  /** @param {HTMLElement} [typedIn] */
  function show(typedIn) {
    const [min, max] = [Number(sliders[0].min), Number(sliders[0].max)];
    values().forEach((value, index) => {
      sliders[index].value = String(value);
      if (boxes[index] !== typedIn) boxes[index].value = String(Number.isInteger(value) ? value : Number(value.toPrecision(7)));
      fitToValue(boxes[index]);
    });
    const shares = (isRange ? values() : [0, ...values()]).map((it) =>
      Math.min(Math.max((it - min) / (max - min), 0), 1),
    );
    track.style.setProperty("--from", String(Math.min(...shares)));
    track.style.setProperty("--to", String(Math.max(...shares)));
  }

  /** @param {HTMLElement} [typedIn] @param {number[]} more What else it must go on holding. */
  function rescale(typedIn, more = []) {
    const scale = sliderScale(rules, [...values(), ...more], field.subject);
    for (const input of sliders) Object.assign(input, scale);
    show(typedIn);
  }

  /** A thumb that is left at an end gets more room there, where the limits have any. */
  function widen() {
    const [min, max] = [Number(sliders[0].min), Number(sliders[0].max)];
    if (values().every((it) => it > min && it < max)) return;
    rescale(undefined, [max / 2]);
  }

  for (const box of boxes) box.addEventListener("blur", () => box.value === "" && box.isConnected && show());
  rescale();
  return h("div", { class: "control" }, track, boxes);
}
