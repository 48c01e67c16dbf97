// Chooses one of the sample's fields, each shown with its value.

import { button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { choice } from "./controls.js";
import { asPointer, excerptOf, fieldAt, nameOfField } from "./sample.js";

/** @import { SampleField } from './sample.js' */

const TYPED = "typed";

/** Gives a pointer, or "". @returns {Promise<string>} */
function askField() {
  const input = h("input", { required: true, autocapitalize: "off", spellcheck: "false" });
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const typed = input.value.trim();
    dialog.close(typed && typed.replace(/^\/?/, "/"));
  }
  const footer = h(
    "footer",
    {},
    button("Cancel", () => dialog.close()),
    h("button", { class: "button primary" }, "Use it"),
  );
  const dialog = openDialog(
    "A field that the sample lacks",
    h("p", {}, "Such as “amount”, or “event/user_name” for one inside another."),
    h("form", { onsubmit }, h("label", { class: "stacked" }, "Field", input), footer),
  );
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue)));
}

/**
 * @param {string} label @param {SampleField[]} fields
 * @param {{from?: string, other?: string}} chosen A field, or else one of `others`.
 * @param {[value: string, text: string][]} others Choices that are no field. Their values do not start with "/".
 * @param {(value: string) => void} onChoose With a field's pointer, or one of those values.
 */
export function fieldPicker(label, fields, { from, other = "" }, others, onChoose) {
  const current = from === undefined ? other : asPointer(from);
  const offered = fields.map((it) => [it.from, `${nameOfField(it.from)}: ${excerptOf(it.values)}`]);
  if (from !== undefined && !fieldAt(fields, from))
    offered.unshift([current, `${nameOfField(from)} (not in the sample)`]);
  const select = choice(label, others, current, async (value) => {
    if (value !== TYPED) return onChoose(value);
    select.value = current;
    const typed = await askField();
    if (typed) onChoose(typed);
  });
  const options = [...offered, [TYPED, "Another field…"]].map(([value, text]) => h("option", { value }, text));
  select.append(h("optgroup", { label: "From the call" }, options));
  select.value = current;
  return select;
}
