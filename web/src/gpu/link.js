// Puts a shader together from the declarations that build/shaders.rs has listed.

import { SHADERS } from "../shaders.js";

/** @import { Formula } from '../shaders.js' */
/** @import { Switches } from '../sim/variant.js' */

/** Only declarations and switches have names that begin with a capital. */
const DECLARED_NAME = /\b[A-Z]\w*/g;

const [LEVEL_PATIENCE, LEVEL_RETRY] = [60000, 1000];

/**
 * Waits until it has the declarations that a kernel needs to read the level. It keeps trying while they are wanted.
 * @param {() => boolean} isWanted
 */
export async function loadLevelShaders(isWanted) {
  while (SHADERS.level && isWanted()) {
    const answer = await fetch(SHADERS.level, { signal: AbortSignal.timeout(LEVEL_PATIENCE) }).catch(() => {});
    // Its name has a hash of the shaders that it belongs to.
    if (answer?.status === 404) throw new Error("the server has another release, so load its module again");
    const level = answer?.ok && (await answer.json().catch(() => {}));
    if (!level) await new Promise((resolve) => setTimeout(resolve, LEVEL_RETRY));
    else if (SHADERS.level) {
      Object.assign(SHADERS, { wgsl: SHADERS.wgsl + level.wgsl, glsl: SHADERS.glsl + level.glsl, level: undefined });
    }
  }
}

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
  const dead = /if\(false\)\{/g;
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

/** By their names. @param {'wgsl' | 'glsl'} language */
function declarationsIn(language) {
  return new Map(SHADERS[language].split("\n").map((line) => [/\b[A-Z]\w*/.exec(line)?.[0], line]));
}

/** Every shader as one module. Only what calls the level's part is pruned, while that is missing. */
export function allWgsl() {
  const declarations = declarationsIn("wgsl");
  const codes = [...declarations.values()].map((line) => written(line, {}));
  return codes.map((code) => (code.match(DECLARED_NAME)?.every((name) => declarations.has(name)) ? code : pruned(code))).join("\n");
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
  /** @param {string[]} entries @param {Switches} switches */
  return (entries, switches) => {
    const [declarations, seen] = [declarationsIn(language), new Set()];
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
