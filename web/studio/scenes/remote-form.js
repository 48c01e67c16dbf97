// Controls for something on the server, which send each change as it is made.

import { Problem } from "../api.js";
import { Field, titleOf } from "../form/field.js";
import { markProblems, rebuildKeepingFocus } from "../form/marks.js";
import { memberRows } from "../form/rows.js";
import { Schema } from "../form/schema.js";
import { childPointer } from "../json/pointer.js";
import { h, setChildren } from "../ui/dom.js";
import { messageOf, toast } from "../ui/toasts.js";

/** An answer that was asked for before a change may come after it. */
const SETTLING_MS = 1500;

/** @typedef {{pointer: string, reason: string, isPassing: boolean}} Refusal */

export class RemoteForm {
  element = h("div", { class: "form" });
  /** @type {Record<string, any>} */
  value = {};
  /** @type {Record<string, any> | null} */
  #waiting = null;
  #isSending = false;
  /** Why the server lacks a value that a control shows, by key. @type {Map<string, Refusal>} */
  #refusals = new Map();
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
        if (changed.length) this.#change(Object.fromEntries(changed.map((key) => [key, value[key]])));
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
    const refusals = [...this.#refusals.values()];
    // A value that only failed to arrive leaves the user nothing to mend.
    const isEditing = refusals.length
      ? refusals.some((it) => !it.isPassing)
      : document.activeElement?.matches(".hex, [type=number], [type=color], input:not([type])");
    const isSame = !refusals.length && JSON.stringify(value) === JSON.stringify(this.value);
    if (!isForced && (isBusy || (isFocused && isEditing) || isSame)) return;
    const undone = [...this.#refusals.keys()].filter((key) => JSON.stringify(value[key]) !== JSON.stringify(this.value[key]));
    if (undone.length) toast(`Not changed: ${undone.map(titleOf).join(", ")}`);
    this.#refusals.clear();
    this.value = value;
    this.#build();
  }

  /** Changes made during a request wait for it, and go as one. @param {Record<string, any>} patch */
  async #change(patch) {
    this.#waiting = { ...this.#waiting, ...patch };
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.#waiting) {
      const sent = this.#waiting;
      this.#waiting = null;
      try {
        await this.#send(sent);
        for (const key of Object.keys(sent)) this.#refusals.delete(key);
      } catch (error) {
        this.#refuse(sent, error instanceof Problem ? error : new Problem(400, { detail: messageOf(error) }));
      }
      markProblems(this.element, [...this.#refusals.values()]);
    }
    this.#isSending = false;
    this.#sentAt = performance.now();
  }

  /**
   * A patch is refused whole. If one key is to blame, the others go again.
   * @param {Record<string, any>} sent @param {Problem} problem
   */
  #refuse(sent, { pointer, reason, isPassing }) {
    const blamed = Object.keys(sent).find((key) => `${pointer}/`.startsWith(`${childPointer("", key)}/`));
    for (const [key, value] of Object.entries(sent)) {
      if (blamed && key !== blamed) this.#waiting = { [key]: value, ...this.#waiting };
      else this.#refusals.set(key, { pointer: blamed ? pointer : childPointer("", key), reason, isPassing });
    }
  }

  /** @param {string} [pointer] */
  #build(pointer) {
    const build = () =>
      setChildren(this.element, h("div", { class: "section top", "data-pointer": "" }, memberRows(this.root)));
    rebuildKeepingFocus(this.element, build, pointer);
    markProblems(this.element, [...this.#refusals.values()]);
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
