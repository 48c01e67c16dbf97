// Puts a shader together from the declarations that build/shaders.rs has listed.

import { SHADERS } from "../shaders.js";

/** @import { Switches } from '../sim/variant.js' */

/** Only declarations and switches have names that begin with a capital. */
const DECLARED_NAME = /\b[A-Z]\w{0,2}\b/g;

/**
 * Empties each block that is never run: a driver would inline all that it calls before it saw that.
 * @param {string} code
 */
function pruned(code) {
  const dead = /if[ (]false\)?\{/g;
  while (dead.exec(code)) {
    let end = dead.lastIndex;
    for (let depth = 1; depth; end++) depth += +(code[end] === "{") - +(code[end] === "}");
    code = code.slice(0, dead.lastIndex) + code.slice(end - 1);
  }
  return code;
}

/**
 * Gives what makes the code of some entry points, by their short names, with all that they need before them.
 * @param {'wgsl' | 'glsl'} language
 */
export function linker(language) {
  const lines = SHADERS[language].split("\n");
  const declarations = new Map(lines.map((line) => [line.match(/\b[A-Z]\w{0,2}(?=[({=;:])/)?.[0], line]));
  /** @param {string[]} entries @param {Switches} switches */
  return (entries, switches) => {
    /** @param {string} _ @param {string} index */
    const literal = (_, index) => {
      const [name, test, number] = SHADERS.switches[+index];
      const value = Number(switches[name] ?? 0);
      return String({ u: value + "u", ">": value > number, "==": value === number, "&": (value & number) !== 0 }[test]);
    };
    const seen = new Set();
    /** @param {string} name @returns {string} */
    const withNeeds = (name) => {
      if (seen.has(name)) return "";
      seen.add(name);
      const code = pruned((declarations.get(name) ?? "").replace(/\bZ(\d+)/g, literal));
      return (code.match(DECLARED_NAME) ?? []).map(withNeeds).join("") + code + "\n";
    };
    return entries.map(withNeeds).join("");
  };
}
