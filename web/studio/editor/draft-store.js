// Unsaved work, kept in the browser until it is saved or discarded.
//
// Tabs share the storage and cannot lock it. So each editor writes under an id of its own, and an effect or a show
// may have several drafts.

import { tolerating } from "../storage.js";

/** The name follows, then a dot and the id. */
const PREFIXES = { effect: "sparkcast.draft.", show: "sparkcast.show-draft." };

/** @typedef {keyof typeof PREFIXES} Noun What a draft is of. */

/**
 * @typedef {object} StoredDraft
 * @property {Noun} noun
 * @property {string} name
 * @property {string} id
 * @property {string} text
 * @property {string | null} etag Of the saved version that it began as, or null if it is new.
 * @property {string} [goodText] The last version of it that had a preview, unless that is the saved one.
 * @property {string[]} [warnings] From the import that made it.
 * @property {number} [time] When it was last worked on, in Unix milliseconds.
 * @property {boolean} [isOpen] Whether the editor that wrote it may still be at work.
 */

/** What the shared storage would not take. The tab's own storage carries it across a reload, if it can. */
const overflow = new Map(entriesOf(() => sessionStorage));

addEventListener("beforeunload", (event) => hasOverflow() && event.preventDefault());

/** @param {() => Storage} storage @returns {[string, string][]} */
function entriesOf(storage) {
  const entries = tolerating(() => Object.entries(storage())) ?? [];
  return entries.filter(([key]) => Object.values(PREFIXES).some((prefix) => key.startsWith(prefix)));
}

/** @param {{noun: Noun, name: string, id: string}} draft */
function keyOf({ noun, name, id }) {
  return PREFIXES[noun] + name + (id && `.${id}`);
}

/** Whether closing this tab would lose a draft. */
export function hasOverflow() {
  return overflow.size > 0;
}

/**
 * Newest first.
 * @param {string} [wanted] A name. Without it, those of all. @param {Noun} noun @returns {StoredDraft[]}
 */
export function storedDrafts(wanted, noun = "effect") {
  const drafts = [...new Map([...entriesOf(() => localStorage), ...overflow])].flatMap(([key, json]) => {
    const [name, id = ""] = key.slice(PREFIXES[noun].length).split(".");
    const draft = key.startsWith(PREFIXES[noun]) && name === (wanted ?? name) && tolerating(() => JSON.parse(json));
    return typeof draft?.text === "string" ? [{ ...draft, noun, name, id }] : [];
  });
  return drafts.sort((one, other) => (other.time ?? 0) - (one.time ?? 0));
}

/**
 * The draft that an editor opens with. One that began before the last save would hide that save.
 * @param {string} name @param {{etag: string} | null} saved @param {Noun} [noun] @returns {StoredDraft | undefined}
 */
export function draftToResume(name, saved, noun) {
  return storedDrafts(name, noun).find(({ etag }) => !saved || etag === saved.etag);
}

/** Gives whether it will outlast the tab. @param {StoredDraft} draft */
export function storeDraft({ noun, name, id, ...draft }) {
  const [key, json] = [keyOf({ noun, name, id }), JSON.stringify({ ...draft, time: Date.now() })];
  try {
    localStorage.setItem(key, json);
    forgetOverflow(key);
    return true;
  } catch {
    overflow.set(key, json);
    tolerating(() => sessionStorage.setItem(key, json));
    return false;
  }
}

/** @param {{noun: Noun, name: string, id: string}} draft */
export function removeDraft(draft) {
  forgetOverflow(keyOf(draft));
  tolerating(() => localStorage.removeItem(keyOf(draft)));
}

/** Removes those that the user chose, but none that has changed since. @param {StoredDraft[]} chosen */
export function discardDrafts(chosen) {
  for (const draft of chosen) {
    const stored = storedDrafts(draft.name, draft.noun);
    if (stored.some(({ id, text }) => id === draft.id && text === draft.text)) removeDraft(draft);
  }
}

/** @param {string} key */
function forgetOverflow(key) {
  if (overflow.delete(key)) tolerating(() => sessionStorage.removeItem(key));
}
