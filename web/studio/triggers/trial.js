// Tests a saved trigger with a sample, and says what came of it.

import { Problem, send } from "../api.js";
import { titleOf } from "../form/field.js";
import { h, setChildren } from "../ui/dom.js";
import { messageOf } from "../ui/toasts.js";
import { pathOf } from "./library.js";
import { looksLikeJson, nameOfField, wordsOf } from "./sample.js";

/** @import { Names } from './library.js' */

/** @param {[label: string, value: unknown][]} entries */
export function valueList(entries) {
  const items = entries.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, wordsOf(value))));
  return h("dl", { class: "values" }, items);
}

/** What the server says, as a sentence that names a field as the pickers do. @param {string} text */
export function sentence(text) {
  const plain = text.replace(/(?<=condition on )\S+/, (from) => `“${nameOfField(from)}”`);
  return plain.charAt(0).toUpperCase() + plain.slice(1).replace(/[^.!?]$/, "$&.");
}

/** @param {{status: number, skipped?: string, warnings?: string[], params?: object}} answer @param {boolean} isDry */
function describe({ status, skipped, warnings = [], params = {} }, isDry) {
  const verdict = skipped ? "Skipped" : isDry ? "It would fire" : status === 202 ? "Queued" : "Fired";
  const values = Object.entries(params).map(
    ([name, value]) => /** @type {[string, unknown]} */ ([titleOf(name), value]),
  );
  return [
    h("p", {}, h("span", { class: `badge ${skipped ? "warm" : "good"}` }, verdict), skipped && ` ${sentence(skipped)}`),
    values.length > 0 && valueList(values),
    ...warnings.map((text) => h("p", { class: "warning" }, sentence(text))),
  ];
}

export class Trial {
  element = h("div", { class: "outcome", role: "status", "aria-label": "Outcome of the test" });
  #turn = 0;

  /** @param {Names} names */
  constructor(names) {
    this.path = `${pathOf(names)}/test`;
  }

  /** @param {string} sample @param {boolean} isDry Whether nothing is to play. */
  async run(sample, isDry = false) {
    this.clear();
    const turn = this.#turn;
    const body = new Blob([sample.trim()], {
      type: looksLikeJson(sample) ? "application/json" : "application/x-www-form-urlencoded",
    });
    const parts = await send("POST", `${this.path}${isDry ? "?dry_run=true" : ""}`, { body })
      .then(async (response) => describe(await response.json(), isDry))
      .catch((error) => [
        h(
          "p",
          { class: "fault" },
          `Not fired. ${sentence(error instanceof Problem ? error.reason : messageOf(error))}`,
        ),
      ]);
    if (turn === this.#turn) setChildren(this.element, parts);
  }

  /** For when the outcome is no longer that of what the page shows. */
  clear() {
    this.#turn++;
    this.element.replaceChildren();
  }
}
