// Turns a field into a row with the control that suits it, and an object or a list into rows.

import { isRecord } from "../json/pointer.js";
import { freeName } from "../names.js";
import { iconButton } from "../ui/buttons.js";
import { askName } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { channelsOf, colorControl } from "./colors.js";
import { curveControl } from "./curves.js";
import { titleOf } from "./field.js";
import { choiceControl, flagControl, rawControl, textControl } from "./inputs.js";
import { convert, kindOf, kindsOf, newModule, plainValue, sample } from "./kinds.js";
import { numberControl } from "./numbers.js";

/** @import { Field } from './field.js' */
/** @import { Kind } from './kinds.js' */
/** @import { MenuItem } from '../ui/menu.js' */

/** @type {Record<string, string>} */
const KIND_TITLES = {
  number: "One number",
  range: "Random in a range",
  text: "One value",
  pair: "Random between two",
  choice: "By name",
  flag: "On or off",
  vector: "A vector",
  tuple: "One for each axis",
  list: "A list",
  group: "With settings",
  curve: "A curve",
  param: "A parameter",
};

/** @param {Field} field @param {Kind} kind */
function becomeKind(field, kind) {
  const { form } = field;
  const old = field.read();
  const value = old?.param ? form.paramDefault(old.param) : old;
  if (kind.name === "param") field.reshape({ param: form.declareParam?.(field.key, plainValue(value)) });
  else field.reshape(convert(form.schema, field.node, value, kind, field.textFor));
}

/** @param {Field} field @param {Kind[]} kinds @param {Kind} kind @returns {MenuItem[]} */
function kindItems(field, kinds, kind) {
  const canBeParam = !!field.form.declareParam && !["vector", "tuple", "list", "group", "flag", "raw"].includes(kind.name);
  // Only a mesh has three sizes and angles.
  const fitsLook = (/** @type {Kind} */ it) => it.name !== "tuple" || it.rules.maxItems < 3 || field.parent?.read().mesh;
  const offered = kinds.filter((it) => it.name in KIND_TITLES && (it.name !== "param" || canBeParam) && fitsLook(it));
  const items = offered.map((it) => {
    const isChosen = it === kind;
    return { label: KIND_TITLES[it.name], isChosen, choose: () => isChosen || becomeKind(field, it) };
  });
  return items.length > 1 || kind.name === "raw" ? items : [];
}

/** A field's menu, or false if that would be empty. @param {Field} field @param {() => MenuItem[]} items */
function optionsButton(field, items = () => []) {
  const all = () => [...items(), field.remove && { label: "Remove", isDanger: true, choose: field.remove }];
  return all().some(Boolean) && withMenu(iconButton("more", `Options for ${field.fullLabel}`), all);
}

/**
 * The menu of the keys that an object lacks, or false if it has them all.
 * @param {Field} field @param {string[]} hidden
 */
export function addKeyButton(field, hidden = [], owner = field.fullLabel) {
  const { schema } = field.form;
  const absent = schema.keys(field.node, field.read()).filter((key) => !(key in field.read()) && !hidden.includes(key));
  const items = () =>
    absent.map((key) => {
      const child = field.child(key);
      const choose = () => child.reshape(sample(schema, child.node, child.textFor, key));
      return { label: child.label, hint: child.description, choose };
    });
  return absent.length > 0 && withMenu(iconButton("plus", `Add to ${owner}`), items);
}

/**
 * An object's members. Those that the schema does not know are there too, so that they can be removed.
 * @param {Field} field @param {string[]} hidden
 */
export function memberRows(field, hidden = []) {
  const { required = [] } = field.rules;
  const keys = new Set([...field.form.schema.keys(field.node, field.read()), ...Object.keys(field.read())]);
  const shown = [...keys].filter((key) => key in field.read() && !hidden.includes(key));
  const rows = shown.map((key) => rowOf(required.includes(key) ? field.child(key) : field.optionalChild(key)));
  // A row after a section would look like a part of it.
  const isSection = (/** @type {Node} */ row) => Number(row instanceof Element && row.matches(".section"));
  return rows.sort((one, other) => isSection(one) - isSection(other));
}

/** @param {Field} field @param {string} className @param {(Node | false)[]} buttons @param {(Node | false)[]} rows */
function section(field, className, buttons, rows) {
  const head = h("header", {}, h("span", { class: "name", title: field.description || null }, field.label), buttons);
  return h(
    "div",
    { class: className, role: "group", "aria-label": field.fullLabel, "data-pointer": field.pointer },
    head,
    rows,
  );
}

/** @param {Field} list @param {number} index @returns {MenuItem[]} */
export function reorderItems(list, index) {
  const items = list.read();
  const steps = [
    { label: "Move earlier", to: index - 1 },
    { label: "Move later", to: index + 1 },
  ];
  return steps
    .filter(({ to }) => to in items)
    .map(({ label, to }) => {
      return {
        label,
        choose: () => list.reshape(items.with(index, items[to]).with(to, items[index]), list.child(to).pointer),
      };
    });
}

/** @param {Field} field @param {() => MenuItem[]} moreItems */
function listSection(field, moreItems) {
  const { schema } = field.form;
  const { items: node, minItems = 0, maxItems = Infinity } = field.rules;
  /** @type {any[]} */
  const items = field.read();
  /** @type {string[] | undefined} */
  const types = schema.rules(node, {}).properties?.type?.enum;
  const append = (/** @type {any} */ item) => field.reshape([...field.read(), item], field.child(items.length).pointer);
  const add = iconButton("plus", `Add to ${field.fullLabel}`);
  const typeItem = (/** @type {string} */ type) => ({
    label: titleOf(type),
    hint: schema.rules(node, { type }).properties.type.allOf?.at(-1).description,
    choose: () => append(newModule(schema, node, type, field.textFor)),
  });
  if (types) withMenu(add, () => types.map(typeItem));
  else add.addEventListener("click", () => append(sample(schema, node, field.textFor)));
  const rows = items.map((item, index) => {
    const isModule = types?.includes(item?.type);
    const label = isModule ? titleOf(item.type) : `${index + 1}`;
    const child = items.length > minItems ? field.optionalChild(index, label) : field.child(index, label);
    if (isModule) child.fullLabel = child.label;
    return rowOf(child, () => reorderItems(field, index));
  });
  return section(field, "section", [items.length < maxItems && add, optionsButton(field, moreItems)], rows);
}

/** @param {Field} field */
function mapSection(field) {
  const names = Object.keys(field.read());
  const add = iconButton("plus", `Add to ${field.fullLabel}`, async () => {
    const name = await askName(`Add to ${field.label}`, "Add", freeName("amount", names), names);
    if (name) field.child(name).reshape(sample(field.form.schema, field.child(name).node, field.textFor));
  });
  return section(
    field,
    "section",
    [add, optionsButton(field)],
    names.map((name) => rowOf(field.optionalChild(name, name))),
  );
}

/** The names of a tuple's parts, where a description has them as in "[across, down]". @param {string} description */
function partNames(description) {
  return /\[([a-z]+(?:, [a-z]+)+)\]/.exec(description)?.[1].split(", ") ?? ["1", "2", "3"];
}

/** @param {Field} field @param {Kind} kind @returns {{control: Node, below?: Node[]}} */
function controlOf(field, { name, rules }) {
  const value = field.read();
  /** @param {string[]} labels */
  const parts = (labels) => {
    const rows = labels.slice(0, value.length).map((label, index) => rowOf(field.child(index, label)));
    return { control: h("div", { class: "control" }), below: [h("div", { class: "parts" }, rows)] };
  };
  if (name === "number" || (name === "range" && value.every(Number.isFinite)))
    return { control: numberControl(field, rules) };
  if (name === "range") return parts(["Low", "High"]);
  if (name === "pair") return parts(["One", "Other"]);
  if (name === "tuple") return parts(partNames(field.description));
  if (name === "vector") field.subject = "axis";
  if (name === "vector") return parts(["x", "y", "z"]);
  if (name === "curve") return curveControl(field, rowOf);
  if (name === "choice") return { control: choiceControl(field, rules.enum) };
  if (name === "flag") return { control: flagControl(field) };
  if (name === "param")
    return {
      control: choiceControl(field.child("param", "parameter"), field.form.names("param"), (it) => `Parameter: ${it}`),
    };
  if (name !== "text") return { control: rawControl(field) };
  const isColor = field.subject === "color" || (field.key === "default" && channelsOf(value));
  return { control: isColor ? colorControl(field) : textControl(field) };
}

/** @param {Field} field @param {() => MenuItem[]} [moreItems] @returns {HTMLElement | DocumentFragment} */
export function rowOf(field, moreItems = () => []) {
  const value = field.read();
  const kinds = kindsOf(field.form.schema, field.node);
  const kind = kindOf(kinds, value);
  if (kind.name === "fixed") return new DocumentFragment();
  if (kind.name === "list") return listSection(field, () => kindItems(field, kinds, kind));
  if (kind.name === "map") return mapSection(field);
  if (kind.name === "group" && isRecord(value)) {
    const isModule = "const" in field.child("type").rules;
    const options = optionsButton(field, () => [...kindItems(field, kinds, kind), ...moreItems()]);
    return section(field, "section", [addKeyButton(field), options], memberRows(field, isModule ? ["type"] : []));
  }
  const depthItems = () => {
    if (kind.name !== "vector") return [];
    const isFlat = value.length === 2;
    return [
      {
        label: isFlat ? "Add z" : "Drop z",
        choose: () => field.reshape(isFlat ? [...field.read(), 0] : field.read().slice(0, 2)),
      },
    ];
  };
  const { control, below } = controlOf(field, kind);
  const name = h("span", { class: "name", title: field.description || null }, field.label);
  const options = optionsButton(field, () => [...kindItems(field, kinds, kind), ...depthItems(), ...moreItems()]);
  return h(
    "div",
    { class: `row ${kind.name}-row`, "data-pointer": field.pointer },
    name,
    control,
    options || h("span"),
    below,
  );
}
