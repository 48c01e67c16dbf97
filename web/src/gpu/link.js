// Puts a shader together from the declarations that build/shaders.rs has listed.

import { SHADERS } from "../shaders.js";

/** @import { Formula } from '../shaders.js' */
/** @import { Switches } from '../sim/variant.js' */

/** Only declarations and switches have names that begin with a capital. */
const DECLARED_NAME = /\b[A-Z]\w*/g;

/** @param {Formula} formula @param {Switches} switches @returns {number} */
function evaluate(formula, switches) {
  if (typeof formula === "number") return formula;
  if (typeof formula === "string") return Number(switches[formula] ?? 0);
  const [a, b] = [evaluate(formula[1], switches), evaluate(formula[2], switches)];
  return Number({ "&": a & b, "|": a | b, "==": a === b, ">": a > b }[formula[0]]);
}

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
 * A declaration with its switches' values. Each `$` is a new variable, or with a number the one at that place among
 * those last mentioned.
 * @param {string} line @param {Switches} switches
 */
function written(line, switches) {
  /** @type {string[]} */
  const recent = [];
  return line
    .replace(/\$(\d*)/g, (_, place) => {
      const name = place ? recent.splice(-place, 1)[0] : "v" + recent.length;
      recent.push(name);
      return name;
    })
    .replace(/\bZ(\d+)/g, (_, index) => {
      const [formula, isBoolean] = SHADERS.switches[index];
      const value = evaluate(formula, switches);
      return isBoolean ? String(!!value) : value + "u";
    });
}

/** Every shader as one module, with nothing pruned. */
export function allWgsl() {
  return written(SHADERS.wgsl, {});
}

/** The name that an entry point has in the linker's code. @param {string} entry */
export function linkedName(entry) {
  return "Main_" + entry;
}

/**
 * Gives what makes the code of some entry points, with all that they need before them.
 * @param {'wgsl' | 'glsl'} language
 */
export function linker(language) {
  const lines = SHADERS[language].split("\n");
  const declarations = new Map(lines.map((line) => [line.match(DECLARED_NAME)?.[0], line]));
  /** @param {string[]} entries @param {Switches} switches */
  return (entries, switches) => {
    const seen = new Set();
    /** @param {string} name @returns {string} */
    const withNeeds = (name) => {
      if (seen.has(name)) return "";
      seen.add(name);
      const code = pruned(written(declarations.get(name) ?? "", switches));
      return (code.match(DECLARED_NAME) ?? []).map(withNeeds).join("") + code + "\n";
    };
    return entries.map(linkedName).map(withNeeds).join("");
  };
}
