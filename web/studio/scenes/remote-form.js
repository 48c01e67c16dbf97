// Controls for something on the server, which send each change as it is made.

import { Problem } from "../api.js";
import { Field } from "../form/field.js";
import { markProblem, rebuildKeepingFocus } from "../form/marks.js";
import { memberRows } from "../form/rows.js";
import { Schema } from "../form/schema.js";
import { h, setChildren } from "../ui/dom.js";
import { messageOf } from "../ui/toasts.js";

/** An answer that was asked for before a change may come after it. */
const SETTLING_MS = 1500;

export class RemoteForm {
  element = h("div", { class: "form" });
  /** @type {Record<string, any>} */
  value = {};
  /** @type {Record<string, any> | null} */
  #waiting = null;
  #isSending = false;
  #hasProblem = false;
  #sentAt = -Infinity;
  #send;

  /**
   * @param {Record<string, any>} schema Of an object. @param {(patch: Record<string, any>) => Promise<unknown>} send
   * @param {import('../form/field.js').Form['names']} names
   */
  constructor(schema, send, names = () => []) {
    this.#send = send;
    const form = {
      schema: new Schema(schema),
      names,
      paramDefault() {},
      declareParam: null,
      chosenKeys: new Map(),
    };
    this.root = new Field(
      form,
      schema,
      () => this.value,
      (value, { pointer, reshapes }) => {
        const changed = Object.keys(value).filter((key) => value[key] !== this.value[key]);
        this.value = value;
        if (reshapes) this.#build(pointer);
        this.change(Object.fromEntries(changed.map((key) => [key, value[key]])));
      },
    );
  }

  /**
   * Takes the server's value, unless that would pull a control from under the user.
   * @param {Record<string, any>} value
   */
  show(value, isForced = false) {
    const isFocused = this.element.contains(document.activeElement);
    const isBusy = this.#isSending || performance.now() - this.#sentAt < SETTLING_MS || this.element.matches(":active");
    const isTyping =
      isFocused && (this.#hasProblem || document.activeElement?.matches(".hex, [type=number], [type=color], input:not([type])"));
    if (!isForced && (isBusy || isTyping || JSON.stringify(value) === JSON.stringify(this.value))) return;
    this.value = value;
    this.#build();
  }

  /** Changes made during a request wait for it, and go as one. @param {Record<string, any>} patch */
  async change(patch) {
    this.#waiting = { ...this.#waiting, ...patch };
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.#waiting) {
      const sent = this.#waiting;
      this.#waiting = null;
      const problem = await this.#send(sent).then(
        () => null,
        (error) =>
          error instanceof Problem && error.pointer
            ? error
            : { pointer: `/${Object.keys(sent)[0]}`, reason: messageOf(error) },
      );
      this.#hasProblem = !!problem;
      markProblem(this.element, problem);
    }
    this.#isSending = false;
    this.#sentAt = performance.now();
  }

  /** @param {string} [pointer] */
  #build(pointer) {
    const build = () =>
      setChildren(this.element, h("div", { class: "section top", "data-pointer": "" }, memberRows(this.root)));
    rebuildKeepingFocus(this.element, build, pointer);
  }
}

/** The schema of an object that always has all of these. @param {Record<string, any>} properties */
export function fixedObject(properties) {
  return { type: "object", required: Object.keys(properties), properties };
}

/** @param {string} description */
export function vectorSchema(description) {
  return { description, type: "array", minItems: 2, maxItems: 3, items: { type: "number" } };
}
