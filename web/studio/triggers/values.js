// For each slot of a trigger: whether it is as usual, fixed, or taken from the call, and how.

import { childPointer } from "../json/pointer.js";
import { freeName } from "../names.js";
import { h } from "../ui/dom.js";
import { assign, hint, numberBox, panel, row, schemaRow, textBox } from "./controls.js";
import { fieldPicker } from "./picker.js";
import { fieldAt, isAmount, wordsOf } from "./sample.js";
import { heldIn, mentionsIn, ruleNameOf, slotsOf } from "./slots.js";

/** @import { Draft } from './draft.js' */
/** @import { Rule, Settings } from './library.js' */
/** @import { Playable, Slot } from './slots.js' */

/** @param {Settings} settings @param {Slot} slot @param {unknown} value Undefined empties it. */
function hold({ command }, { name, place }, value) {
  if (place === "setup") return assign(command, name, value);
  assign((command.params ??= {}), name, value);
  if (!Object.keys(command.params).length) delete command.params;
}

/** @param {unknown} address */
function originOf(address) {
  return /^https?:\/\/[^\s/?#{}]+(?=[/?#]|$)/.exec(String(address))?.[0];
}

/** @param {Draft} draft @param {Slot} slot @param {string} from @param {Slot[]} slots All of them. */
function takeFromCall({ value: settings, fields }, slot, from, slots) {
  let name = ruleNameOf(settings, slot);
  if (!name && slot.place === "setup") {
    const parameters = slots.filter((it) => it.place === "parameter").map((it) => it.name);
    name = freeName(slot.name, [...parameters, ...Object.keys(settings.params)]);
    const usual = heldIn(settings, slot) ?? slot.usual;
    const limits = slot.min && slot.max && { min: Math.min(slot.min, usual), max: Math.max(slot.max, usual) };
    settings.params[name] = { default: usual, ...limits };
    hold(settings, slot, { param: name });
  } else if (!name) {
    const fixed = heldIn(settings, slot);
    settings.params[slot.name] = fixed === undefined ? {} : { default: fixed };
    hold(settings, slot, undefined);
  }
  const rule = Object.assign((settings.params[name ?? slot.name] ??= {}), { from });
  const origin = slot.kind === "texture" && originOf(fieldAt(fields, from)?.values[0]);
  if (origin) rule.origins ??= [origin];
}

/** @param {Draft} draft @param {Slot} slot @param {unknown} value @param {Slot[]} slots */
function fix({ value: settings }, slot, value, slots) {
  const name = ruleNameOf(settings, slot);
  hold(settings, slot, value);
  const isShared = slots.some((it) => it !== slot && ruleNameOf(settings, it) === name);
  if (name && !isShared && !mentionsIn(settings.command).some(([it]) => it === name)) delete settings.params[name];
}

/** @param {Draft} draft @param {Slot} slot @param {Rule} rule @param {string} pointer The rule's. */
function ruleRows(draft, slot, rule, pointer) {
  /** @param {keyof Rule} key @param {string} label @param {typeof numberBox | typeof textBox} box @param {unknown} blank */
  const keyRow = (key, label, box, blank, note = "") => {
    const control = box(
      `${slot.label}: ${label}`,
      rule[key],
      String(blank ?? "None"),
      (/** @type {unknown} */ value) => {
        assign(rule, key, value);
        draft.changed();
      },
    );
    return row(label, `${pointer}/${key}`, control, { note });
  };
  const held = heldIn(draft.value, slot);
  const fallback = held?.param ? slot.usual : (held ?? slot.usual);
  const missing = keyRow("default", "If missing", slot.kind === "number" ? numberBox : textBox, fallback);
  if (slot.kind === "texture") return [...pictureRows(draft, slot, rule, pointer), missing];
  if (slot.kind === "color") return [missing];
  if (slot.kind === "text")
    return [keyRow("format", "Wording", textBox, "{}", "{} stands for the field, as in “Thanks, {}!”"), missing];
  const limits = slot.place === "parameter" ? slot : undefined;
  const amounts = [keyRow("times", "Times", numberBox, 1), keyRow("min", "At least", numberBox, limits?.min)];
  return [...amounts, keyRow("max", "At most", numberBox, limits?.max), missing];
}

/** @param {Draft} draft @param {Slot} slot @param {Rule} rule @param {string} pointer */
function pictureRows(draft, { label }, rule, pointer) {
  const sites = textBox(
    `${label}: Allowed sites`,
    rule.origins?.join(", "),
    "None: the field names a texture",
    (text) => {
      assign(rule, "origins", text?.match(/[^\s,]+/g) ?? undefined);
      draft.changed();
    },
  );
  const address = textBox(`${label}: Address`, rule.format, "{}", (format) => {
    // The sites follow the address, unless someone has chosen others.
    if (sites.value === (originOf(rule.format) ?? "")) {
      sites.value = originOf(format) ?? "";
      assign(rule, "origins", sites.value ? [sites.value] : undefined);
    }
    assign(rule, "format", format);
    draft.changed();
  });
  return [
    row("Address", `${pointer}/format`, address, { note: "Of each picture. {} stands for the field." }),
    row("Allowed sites", `${pointer}/origins`, sites, { note: "The server fetches pictures from these alone." }),
  ];
}

/** @param {Draft} draft @param {Slot} slot @param {Slot[]} slots */
function slotBlock(draft, slot, slots) {
  const settings = draft.value;
  const [held, ruleName] = [heldIn(settings, slot), ruleNameOf(settings, slot)];
  const rule = ruleName ? (settings.params[ruleName] ?? {}) : undefined;
  const inCommand = childPointer(slot.place === "setup" ? "/command" : "/command/params", slot.name);
  const inRules = childPointer("/params", ruleName ?? "");
  /** @type {[string, string][]} */
  const others =
    slot.place === "mention"
      ? []
      : [
          ["usual", `As usual: ${wordsOf(slot.usual)}`],
          ["fixed", "A value of my own"],
        ];
  if (rule && rule.from === undefined) others.push(["query", `“${ruleName}” in the address`]);
  const fits = (/** @type {import('./sample.js').SampleField} */ it) =>
    slot.kind !== "number" || it.values.every(isAmount) || it === fieldAt(draft.fields, rule?.from);
  const chosen = { from: rule?.from, other: rule ? "query" : held === undefined ? "usual" : "fixed" };
  const picker = fieldPicker(slot.label, draft.fields.filter(fits), chosen, others, (value) => {
    if (value.startsWith("/")) takeFromCall(draft, slot, value, slots);
    else fix(draft, slot, value === "fixed" ? (rule?.default ?? slot.usual) : undefined, slots);
    draft.reshaped();
  });
  const subject = slot.kind === "color" || slot.kind === "texture" ? slot.kind : undefined;
  const place = { label: "Value", fullLabel: `${slot.label}: Value`, pointer: inCommand, schema: slot.schema, subject };
  const fixedRow = () =>
    schemaRow(
      draft,
      place,
      () => heldIn(settings, slot),
      (value) => hold(settings, slot, value),
    );
  const below = rule ? ruleRows(draft, slot, rule, inRules) : held === undefined ? [] : [fixedRow()];
  // The picker's pointer is the same whatever it says, so that it keeps the focus. The wrappers catch refusals.
  const head = row(slot.label, `${inCommand}/param`, picker);
  const block = h("div", { "data-pointer": rule && inRules }, head, h("div", { class: "parts" }, below));
  return h("div", { class: "slot", "data-pointer": inCommand }, block);
}

/** @param {Draft} draft @param {Playable | null} playable */
export function valuesPanel(draft, playable) {
  const slots = slotsOf(draft.value, playable);
  const advice = draft.fields.length
    ? "Each can come from a field of the call."
    : "With a sample, each can come from a field of the call.";
  return (
    slots.length > 0 &&
    panel(
      "Its values",
      hint(advice),
      slots.map((slot) => slotBlock(draft, slot, slots)),
    )
  );
}
