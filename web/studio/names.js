// The names of effects, textures and scenes.

export const NAME = /^[A-Za-z0-9_-]{1,64}$/;

/** A name made from a file's. @param {string} fileName @param {string} fallback */
export function nameOfFile(fileName, fallback) {
  const stem = fileName
    .replace(/\.[^.]*$/, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "");
  return (
    stem
      .replace(/[^\w-]+/g, "-")
      .replace(/^-+|-+$/g, "")
      .slice(0, 64) || fallback
  );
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
