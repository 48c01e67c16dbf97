// The rows of a trigger's form. Unlike an effect's, most may be left blank.

import { Field, plainForm } from "../form/field.js";
import { rowOf } from "../form/rows.js";
import { h, newId } from "../ui/dom.js";

/** @import { Child } from '../ui/dom.js' */
/** @import { Subject } from '../form/field.js' */
/** @import { Draft } from './draft.js' */

/** A titled part of the page. @param {string} title @param {(Child | Child[])[]} content */
export function panel(title, ...content) {
  const id = newId();
  return h("section", { class: "panel", "aria-labelledby": id }, h("h2", { id }, title), ...content);
}

/** @param {(Child | Child[])[]} content */
export function hint(...content) {
  return h("p", { class: "hint" }, ...content);
}

/**
 * @param {string} label @param {string} pointer Into the trigger, so that a refusal finds the row.
 * @param {Child | Child[]} control @param {{note?: string | false, action?: Child}} [extras]
 */
export function row(label, pointer, control, { note, action } = {}) {
  const parts = [h("span", { class: "name" }, label), h("div", { class: "control" }, control), action || h("span")];
  return h("div", { class: "row", "data-pointer": pointer }, parts, !!note && hint(note));
}

/** @param {Record<string, any>} owner @param {string} key @param {unknown} value Undefined takes the key out. */
export function assign(owner, key, value) {
  if (value === undefined) delete owner[key];
  else owner[key] = value;
}

/**
 * @param {string} label @param {[value: string, text: string][]} options @param {string} chosen
 * @param {(value: string) => void} onChoose
 */
export function choice(label, options, chosen, onChoose) {
  const select = h(
    "select",
    { "aria-label": label, onchange: () => onChoose(select.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return select;
}

/** @param {string} label @param {boolean | undefined} isOn @param {(isOn: boolean) => void} onChange */
export function toggle(label, isOn, onChange) {
  const onchange = () => onChange(box.checked);
  const box = h("input", { type: "checkbox", role: "switch", checked: !!isOn, "aria-label": label, onchange });
  return box;
}

/**
 * It wraps, so that all of a long address shows, but takes no line break.
 * @param {string} label @param {unknown} value @param {string} placeholder
 * @param {(text: string | undefined) => void} onText Undefined if it is blank.
 */
export function textBox(label, value, placeholder, onText) {
  const box = h(
    "textarea",
    {
      class: "line",
      rows: 1,
      placeholder,
      spellcheck: "false",
      autocapitalize: "off",
      "aria-label": label,
      onkeydown: (/** @type {KeyboardEvent} */ event) =>
        event.key === "Enter" && !event.isComposing && event.preventDefault(),
      oninput: () => onText(box.value || undefined),
    },
    String(value ?? ""),
  );
  return box;
}

/**
 * What is no number is passed on as text, so that the server refuses it and it never counts as blank.
 * @param {string} label @param {unknown} value @param {string | number} placeholder
 * @param {(value: any) => void} onValue Undefined if it is blank.
 */
export function numberBox(label, value, placeholder, onValue) {
  function oninput() {
    const text = box.value.trim();
    onValue(text === "" ? undefined : Number.isFinite(Number(text)) ? Number(text) : text);
  }
  const box = h("input", { class: "amount", value: String(value ?? ""), placeholder, "aria-label": label, oninput });
  return box;
}

/**
 * A row with the control that the editor has for such a value.
 * @param {Draft} draft
 * @param {{label: string, fullLabel?: string, pointer: string, schema: any, subject?: Subject}} place
 * @param {() => any} read @param {(value: any) => void} write
 */
export function schemaRow(draft, { label, fullLabel = label, pointer, schema, subject }, read, write) {
  const form = plainForm(schema);
  const field = new Field(form, schema, read, (value, change) => {
    write(value);
    if (change.reshapes) draft.reshaped(change.pointer);
    else draft.changed();
  });
  return rowOf(Object.assign(field, { label, fullLabel, pointer, subject }));
}
