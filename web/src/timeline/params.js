// Parameters as data: how emitters that share a program differ. See protocol/src/params.rs.

/** @import { Edition } from './history.js' */
/** @import { Program } from './timeline.js' */
/** @import { Layer, Look, Step } from './types.js' */

const COLOR_PARTS = ["color", "other_color", "palette", "ramp", "edge_color"];

/** The wire leaves it out. */
export const NO_TILT = [
  [0, 0, 0, 0],
  [0, 0, 0, 0],
];

/** A program's layers as an edition with these steps runs them. @param {Layer[]} layers @param {Step[]} steps */
export function withSteps(layers, steps) {
  return layers.map((layer, index) => {
    const step = steps.find((it) => it.layer === index);
    return step ? { ...layer, ...step } : layer;
  });
}

/** The modules that read values, those of `init` first. @param {Layer} layer */
export function boundModules({ init, update }) {
  return [...init, ...update].filter((module) => module.bound);
}

/** One of an edition's values. @param {Program} program @param {Edition} edition @param {number} index @param {number} tick */
export function valueAt({ values }, { tracks }, index, tick) {
  return tracks.get(index)?.at(tick) ?? values[index] ?? [0, 0, 0, 0];
}

/** The tracks of the values that its looks read. @param {Program} program @param {Edition} edition */
export function lookTracks({ rowValues }, { tracks }) {
  const found = [];
  for (const [index, track] of tracks) if (index >= rowValues) found.push(track);
  return found;
}

/** The four rows of each module that reads values. @param {Program} program @param {Edition} edition @param {number} tick */
export function boundRows(program, edition, tick) {
  const words = [];
  for (const { rows, bound = [] } of program.bound) {
    const own = [0, 1, 2, 3].map((row) => rows[row] ?? [0, 0, 0, 0]);
    for (const [row, index] of bound) {
      for (const end of [0, 1]) own[row + end] = valueAt(program, edition, index + end, tick);
    }
    words.push(...own[0], ...own[1], ...own[2], ...own[3]);
  }
  return words;
}

/** A look with the numbers that values give it. @param {Look} look @param {(index: number) => number[]} value */
export function boundLook(look, value) {
  if (!look.bindings) return look;
  // A dissolve's parts are bound as if they were the look's own.
  const { dissolve } = look;
  /** @type {any} */
  const usual = { tilt: NO_TILT, ...look, dissolve: dissolve?.amount, edge_color: dissolve?.edge_color };
  const own = { ...usual };
  /** @type {(numbers: any) => any} */
  const copy = (numbers) => numbers?.map?.(copy) ?? numbers;
  for (const [part, place, base, terms] of look.bindings) {
    let sum = terms.reduce((sum, [at, weight]) => sum + value(at >> 2)[at & 3] * weight, base);
    if (COLOR_PARTS.includes(part)) sum = Math.max(0, Math.min(sum, 1));
    if (own[part] === usual[part]) own[part] = copy(usual[part]);
    const [field, key] = [own[part], own[part]?.[place >> 2]];
    if (part === "stretch") own.stretch = sum;
    else if (typeof key === "number") field[place] = sum;
    else if (key) (Array.isArray(key[1]) ? key[1] : key)[place & 3] = sum;
  }
  own.dissolve = dissolve && { ...dissolve, amount: own.dissolve, edge_color: own.edge_color };
  return /** @type {Look} */ (own);
}
