// The names of effects, assets and scenes.

export const NAME = /^[A-Za-z0-9_-]{1,64}$/;

/** FNV-1a, since `crypto.subtle` is missing on plain http. @param {string} text */
function hashOf(text) {
  const hash = new TextEncoder().encode(text).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

/**
 * A name made from a file's. Where that loses more than a space, a hash keeps it apart from other files' names.
 * @param {string} fileName @param {string} fallback For one of which nothing is left.
 */
export function nameOfFile(fileName, fallback) {
  // Systems differ in how they compose an accented letter.
  const stem = fileName.replace(/\.[^.]*$/, "").normalize("NFC");
  const dashed = stem.replaceAll(" ", "-");
  if (NAME.test(dashed)) return dashed;
  const readable = stem
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w-]+/g, "-")
    .replace(/^-+|-+$/g, "");
  return `${(readable || fallback).slice(0, 55)}-${hashOf(stem)}`;
}

/** The name itself, or else the first with a number that is free. @param {string} name @param {string[]} taken */
export function freeName(name, taken) {
  let free = name;
  for (let number = 2; taken.includes(free); number++) {
    free = `${name.slice(0, 63 - String(number).length)}-${number}`;
  }
  return free;
}

/** "1 viewer", "2,000 viewers". @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
