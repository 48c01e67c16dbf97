// A field is one place in a JSON value: what the schema says of it, and how to read and change it.

import { childPointer } from "../json/pointer.js";
import { conform, kindOf, kindsOf } from "./kinds.js";
import { memberOf, Schema } from "./schema.js";

/**
 * What all fields of one value share.
 * @typedef {object} Form
 * @property {Schema} schema
 * @property {(subject: Subject) => string[]} names What a text of that subject could be.
 * @property {(name: string) => any} paramDefault
 * @property {((key: string, value: any) => string) | null} declareParam Gives the new parameter's name.
 * @property {Map<string, number>} chosenKeys Each curve's, so that it outlasts a rebuild.
 */

/**
 * @typedef {object} Change
 * @property {string} pointer Of the control that made it.
 * @property {boolean} reshapes Whether the controls must be built again.
 */

/** @typedef {'color' | 'texture' | 'mesh' | 'font' | 'layer' | 'param' | 'angle' | 'axis' | undefined} Subject */

/** For a value that is no part of an effect, and so has no parameters or layers to name. @param {any} schema @returns {Form} */
export function plainForm(schema) {
  return { schema: new Schema(schema), names: () => [], paramDefault() {}, declareParam: null, chosenKeys: new Map() };
}

/**
 * A schema has no types for these, but its keys and descriptions tell.
 * @param {string} description @param {string | number} [key] @returns {Subject}
 */
function subjectOf(description, key) {
  if (key === "layer" || key === "param" || key === "texture" || key === "mesh" || key === "font") return key;
  if (key === "mask") return "texture";
  if (key === "ramp" || /CSS colou?r/.test(description)) return "color";
  return /^Degrees|in degrees/.test(description) ? "angle" : undefined;
}

/** "per_second" as "Per second". @param {string} key */
export function titleOf(key) {
  const words = key
    .replaceAll("_", " ")
    .replace(/\b2d\b/, "2D")
    .replace(/\bfps\b/, "FPS");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export class Field {
  pointer = "";
  key = "";
  label = "";
  /** The labels that lead here, for a screen reader. */
  fullLabel = "";
  /** @type {Subject} */
  subject;
  /** What it is a member of. @type {Field | undefined} */
  parent;
  /** Only what is optional has it. @type {(() => void) | undefined} */
  remove;

  /**
   * @param {Form} form @param {any} node @param {() => any} read @param {(value: any, change: Change) => void} write
   */
  constructor(form, node, read, write) {
    this.form = form;
    this.node = node;
    this.read = read;
    this.write = write;
  }

  /** @returns {import('./schema.js').Rules} */
  get rules() {
    const rules = this.form.schema.rules(this.node, this.read());
    return rules.anyOf ? { ...kindOf(kindsOf(this.form.schema, this.node), this.read()).rules, ...rules } : rules;
  }

  /** @returns {string} */
  get description() {
    return this.rules.description ?? "";
  }

  /** The names that it could be besides those of stored things. @returns {string[]} */
  get examples() {
    // A mask's name, and a shape's mesh, take the built-in ones that the look's keys list.
    const key = { mask: "texture", mesh: "mesh" }[this.key];
    return this.rules.examples ?? (key && this.form.schema.root.$defs?.look.properties[key].examples) ?? [];
  }

  /** @param {any} value */
  set(value) {
    this.write(value, { pointer: this.pointer, reshapes: false });
  }

  /** @param {any} value @param {string} pointer The control to go to afterwards. */
  reshape(value, pointer = this.pointer) {
    this.write(value, { pointer, reshapes: true });
  }

  /** @type {import('./kinds.js').TextFor} */
  textFor = (node, key) => {
    const { description = "", examples } = this.form.schema.rules(node, 0);
    const subject = subjectOf(description, key) ?? this.subject;
    return subject === "color" ? "#ffffff" : (this.form.names(subject).at(-1) ?? examples?.[0] ?? "name");
  };

  /** A member of this object or array. @param {string | number} key @param {string} [label] */
  child(key, label = titleOf(String(key))) {
    /** @param {any} value @param {Change} change */
    const write = (value, change) => {
      const old = this.read();
      if (typeof key === "number") return this.write(Object.assign([...old], { [key]: value }), change);
      const next = { ...old, [key]: value };
      const isOwn = change.reshapes && change.pointer === child.pointer;
      this.write(isOwn ? conform(this.form.schema, this.node, next, this.textFor) : next, change);
    };
    const child = new Field(this.form, memberOf(this.rules, key), () => this.read()?.[key], write);
    child.parent = this;
    child.pointer = childPointer(this.pointer, key);
    child.key = typeof key === "number" ? this.key : key;
    child.label = label;
    child.fullLabel = `${this.fullLabel} ${label}`.trim();
    const isPart = typeof key === "number" || key === "from" || key === "to" || key === "keys";
    child.subject = subjectOf(child.description, key) ?? (isPart ? this.subject : undefined);
    return child;
  }

  /** Likewise, for one that may be taken out. @param {string | number} key @param {string} [label] */
  optionalChild(key, label) {
    const child = this.child(key, label);
    child.remove = () => {
      const kept = Object.entries(this.read()).filter(([it]) => it !== String(key));
      this.reshape(typeof key === "number" ? kept.map(([, it]) => it) : Object.fromEntries(kept));
    };
    return child;
  }
}
