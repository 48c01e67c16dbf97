// The controls for a choice, a flag, a text, and for anything else as JSON.

import { h, newId } from "../ui/dom.js";
import { titleOf } from "./field.js";

/** @import { Field } from './field.js' */

/** @param {Field} field @param {string[]} choices */
export function choiceControl(field, choices, title = titleOf) {
  const options = [...new Set([...choices, field.read()])].map((value) =>
    h("option", { value, selected: value === field.read() }, title(value)),
  );
  const select = h("select", { "aria-label": field.fullLabel, onchange: () => field.reshape(select.value) }, options);
  return h("div", { class: "control" }, select);
}

/** @param {Field} field */
export function flagControl(field) {
  const onchange = () => field.set(box.checked);
  const box = h("input", {
    type: "checkbox",
    role: "switch",
    checked: field.read(),
    "aria-label": field.fullLabel,
    onchange,
  });
  return h("div", { class: "control" }, box);
}

/** A choice where all that would do is known, and else free text. @param {Field} field */
export function textControl(field) {
  const known = [...field.examples, ...field.form.names(field.subject)];
  if (field.subject && known.length) return choiceControl(field, known, String);
  const list = h(
    "datalist",
    { id: newId() },
    known.map((value) => h("option", { value })),
  );
  const input = h("input", {
    value: field.read(),
    list: known.length > 0 && list.id,
    spellcheck: "false",
    autocapitalize: "off",
    "aria-label": field.fullLabel,
    oninput: () => field.set(input.value),
  });
  return h("div", { class: "control" }, input, list);
}

/** @param {Field} field */
export function rawControl(field) {
  function oninput() {
    let value;
    try {
      value = JSON.parse(input.value);
    } catch {
      return input.setCustomValidity("This is not JSON yet.");
    }
    input.setCustomValidity("");
    field.set(value);
  }
  const input = h("input", {
    class: "raw",
    value: JSON.stringify(field.read()),
    spellcheck: "false",
    "aria-label": `${field.fullLabel} as JSON`,
    oninput,
    onchange: () => input.reportValidity(),
  });
  return h("div", { class: "control" }, input);
}
