// Unsaved work, kept in the browser until it is saved or discarded.

const PREFIX = "sparkcast.draft.";

/**
 * @typedef {object} Shelved
 * @property {string} text
 * @property {string | null} etag Of the stored effect that it began as, or null if it is new.
 * @property {string[]} [warnings] From the import that made it.
 */

/** What the browser's storage would not take. @type {Map<string, Shelved>} */
const overflow = new Map();

addEventListener("beforeunload", (event) => overflow.size && event.preventDefault());

/** @param {string} name @returns {Shelved | undefined} */
export function shelved(name) {
  try {
    const kept = overflow.get(name) ?? JSON.parse(localStorage.getItem(PREFIX + name) ?? "null");
    return typeof kept?.text === "string" ? kept : undefined;
  } catch {
    return undefined;
  }
}

/** @param {string} name @param {Shelved} draft */
export function shelve(name, draft) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(draft));
    overflow.delete(name);
  } catch {
    overflow.set(name, draft);
  }
}

/** @param {string} name */
export function unshelve(name) {
  overflow.delete(name);
  if (shelved(name)) localStorage.removeItem(PREFIX + name);
}

export function shelvedNames() {
  const names = new Set(overflow.keys());
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) names.add(key.slice(PREFIX.length));
  } catch {
    // Without storage, all of them are in the overflow.
  }
  return [...names].filter(shelved);
}
