// The browser's storage, which throws when it is full or when settings forbid it.

/** Null where it throws. @template T @param {() => T} use */
export function tolerating(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** An id that no other tab has. `crypto.randomUUID` is missing on plain http. */
export function randomId() {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
}
