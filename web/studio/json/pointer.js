// JSON pointers (RFC 6901), which name a place in problems, in the text and among the controls.

/** @param {string} pointer @param {string | number} key */
export function childPointer(pointer, key) {
  return `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/**
 * The pointer itself or its closest ancestor that exists, which is at worst the root.
 * @param {string} pointer @param {(pointer: string) => boolean} exists
 */
export function nearestPointer(pointer, exists) {
  let nearest = pointer;
  while (nearest && !exists(nearest)) nearest = nearest.slice(0, Math.max(nearest.lastIndexOf("/"), 0));
  return nearest;
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
