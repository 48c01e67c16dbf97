// A trigger as it is being edited. The tab keeps unsaved changes, and the browser keeps the sample.

import { isRecord } from "../json/pointer.js";
import { tolerating } from "../storage.js";
import { settingsOf } from "./library.js";
import { fieldAt, fieldsOf } from "./sample.js";
import { STARTERS } from "./starters.js";

/** @import { Names, Settings, Trigger } from './library.js' */

const [DRAFTS, SAMPLE] = ["sparkcast.trigger-drafts", "sparkcast.trigger-sample."];

/** By `keyOf`. @type {Map<string, {base: Settings, value: Settings}>} */
const unsaved = new Map(tolerating(() => JSON.parse(sessionStorage.getItem(DRAFTS) ?? "")));

addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

/** @param {Names} names */
function keyOf({ scene, name }) {
  return `${scene}/${name}`;
}

function storeUnsaved() {
  tolerating(() => sessionStorage.setItem(DRAFTS, JSON.stringify([...unsaved])));
}

/** Whatever the order of their keys. @param {unknown} one @param {unknown} other */
export function areSame(one, other) {
  /** @param {string} _ @param {unknown} it */
  const sorted = (_, it) =>
    isRecord(it)
      ? Object.fromEntries(
          Object.keys(it)
            .sort()
            .map((key) => [key, it[key]]),
        )
      : it;
  return JSON.stringify(one, sorted) === JSON.stringify(other, sorted);
}

/** @param {Names} names */
export function hasDraft(names) {
  return unsaved.has(keyOf(names));
}

/** Those that this tab has changes to, as they were before. Someone may have deleted them. @returns {Trigger[]} */
export function draftedTriggers() {
  return [...unsaved].map(([key, { base }]) => {
    const [scene, name] = key.split("/");
    return { ...base, scene, name, url: "" };
  });
}

/** The one that was chosen in this browser, if any. @param {Names} names */
export function storedSample(names) {
  return tolerating(() => localStorage.getItem(SAMPLE + keyOf(names)));
}

/** @param {Names} names @param {string} text */
export function storeSample(names, text) {
  tolerating(() => localStorage.setItem(SAMPLE + keyOf(names), text));
}

/** A starter's sample that has all the fields that a trigger reads, or else "". @param {Settings} settings */
export function fittingSample({ params, when }) {
  const read = [...Object.values(params), ...when].flatMap(({ from }) => from ?? []);
  const fits = (/** @type {string} */ sample) => read.every((from) => fieldAt(fieldsOf(sample), from));
  return (read.length > 0 && STARTERS.find(({ sample }) => fits(sample))?.sample) || "";
}

/** Has a `change` event, and before it `reshape` if the controls must be built again. */
export class Draft extends EventTarget {
  /** The control to go to after a reshape. @type {string | undefined} */
  wanted;

  /** @param {Trigger} trigger @param {string} sample */
  constructor(trigger, sample) {
    super();
    const kept = unsaved.get(keyOf(trigger));
    this.names = { scene: trigger.scene, name: trigger.name };
    this.url = trigger.url;
    /** What the changes were made to. */
    this.base = kept?.base ?? settingsOf(trigger);
    this.value = kept?.value ?? settingsOf(trigger);
    this.sample = sample;
    this.fields = fieldsOf(sample);
  }

  get isDirty() {
    return !areSame(this.value, this.base);
  }

  /** Follows an edit of `value`. */
  changed() {
    if (this.isDirty) unsaved.set(keyOf(this.names), { base: this.base, value: this.value });
    else unsaved.delete(keyOf(this.names));
    storeUnsaved();
    this.dispatchEvent(new Event("change"));
  }

  /** Likewise, for one that calls for other controls. @param {string} [wanted] */
  reshaped(wanted) {
    this.wanted = wanted;
    this.dispatchEvent(new Event("reshape"));
    this.changed();
  }

  /**
   * Takes what the server has stored.
   * @param {Trigger} trigger @param {Settings} [sent] If the value is no longer this, it has been edited and stays.
   */
  rebase(trigger, sent = this.value) {
    this.url = trigger.url;
    this.base = settingsOf(trigger);
    if (!areSame(sent, this.value) || areSame(this.base, this.value)) return this.changed();
    this.discard();
  }

  discard() {
    this.value = structuredClone(this.base);
    this.reshaped();
  }

  /** @param {string} text */
  setSample(text) {
    [this.sample, this.fields] = [text, fieldsOf(text)];
    storeSample(this.names, text);
    this.reshaped();
  }

  /** For a trigger that has been deleted. */
  forget() {
    this.discard();
    tolerating(() => localStorage.removeItem(SAMPLE + keyOf(this.names)));
  }
}
