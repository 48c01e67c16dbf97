// A live control for each parameter of a running emitter.

import { call, Problem, readEffect } from "../api.js";
import { effectSchema } from "../editor/library.js";
import { channelsOf } from "../form/colors.js";
import { kindsOf } from "../form/kinds.js";
import { memberOf } from "../form/schema.js";
import { h, setChildren } from "../ui/dom.js";
import { fixedObject, RemoteForm } from "./remote-form.js";

/** @import { Schema } from '../form/schema.js' */

/** In seconds. It joins the steps of a drag. */
const GLIDE = 0.1;

/**
 * The parameters that stand where a whole number must.
 * @param {Schema} schema @param {any} value @param {any} node @returns {string[]}
 */
export function wholeParams(schema, value, node = schema.root) {
  if (!value || typeof value !== "object") return [];
  if (typeof value.param === "string") {
    return kindsOf(schema, node).some(({ rules }) => [rules.type].flat().includes("integer")) ? [value.param] : [];
  }
  const rules = schema.rules(node, value);
  const members = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return members.flatMap(([key, member]) => wholeParams(schema, member, memberOf(rules, key)));
}

/** Only a stored effect's can be read. The server holds a value to them either way. @param {string | null} effect */
export async function readLimits(effect) {
  const [stored, schema] = effect ? await Promise.all([readEffect(effect), effectSchema()]).catch(() => []) : [];
  const limits = stored?.definition.params ?? {};
  for (const name of schema ? wholeParams(schema, stored?.definition) : []) limits[name].isWhole = true;
  return limits;
}

/** @param {unknown} value @param {{min?: number, max?: number, isWhole?: boolean}} [limits] */
export function schemaOf(value, { min: minimum, max: maximum, isWhole } = {}) {
  if (typeof value === "string") return { type: "string", description: channelsOf(value) ? "A CSS colour." : "" };
  return { type: [isWhole ? "integer" : "number", "array"], minItems: 2, maxItems: 2, minimum, maximum, spansLimits: true };
}

export class ParamsForm {
  element = h("div", { class: "params", role: "group", "aria-label": "Parameters", hidden: true });
  /** @type {RemoteForm | undefined} */
  #form;
  /** The names and types that the controls are for. An edit of the effect can change them. */
  #shape = "";
  #path;
  #effect;

  /** @param {string} path The emitter's. @param {string | null} effect */
  constructor(path, effect) {
    this.#path = path;
    this.#effect = effect;
  }

  /** @param {Record<string, unknown>} params */
  async show(params) {
    const entries = Object.entries(params);
    const shape = entries.map(([name, value]) => `${name} ${typeof value === "string"}`).join();
    if (shape === this.#shape) return this.#form?.show(params);
    [this.#shape, this.#form] = [shape, undefined];
    const limits = shape ? await readLimits(this.#effect) : {};
    if (shape !== this.#shape) return;
    const schemas = entries.map(([name, value]) => [name, schemaOf(value, limits[name])]);
    this.#form = new RemoteForm(fixedObject(Object.fromEntries(schemas)), (patch) => this.#send(patch));
    this.#form.show(params, true);
    setChildren(this.element, h("h3", {}, "Parameters"), this.#form.element);
    this.element.hidden = !shape;
  }

  /** @param {Record<string, unknown>} params */
  async #send(params) {
    try {
      await call("PATCH", this.#path, { params, glide: GLIDE });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      throw new Problem(error.status, { detail: error.reason, pointer: error.pointer.replace(/^\/params/, "") });
    }
  }
}
