// Parameters as data: how emitters that share a program differ. See protocol/src/params.rs.

/** @import { Edition } from './history.js' */
/** @import { Program } from './timeline.js' */
/** @import { Layer, Look, Step } from './types.js' */

const COLOR_PARTS = ["color", "other_color", "palette"];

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
  /** @type {any} */
  const own = { ...look };
  /** @type {(numbers: any) => any} */
  const copy = (numbers) => numbers?.map?.(copy) ?? numbers;
  for (const [part, place, base, terms] of look.bindings) {
    let sum = terms.reduce((sum, [at, weight]) => sum + value(at >> 2)[at & 3] * weight, base);
    if (COLOR_PARTS.includes(part)) sum = Math.max(0, Math.min(sum, 1));
    if (own[part] === look[part]) own[part] = copy(look[part]);
    const [field, key] = [own[part], own[part]?.[place >> 2]];
    if (part === "stretch") own.stretch = sum;
    else if (part === "palette" && key) key[place & 3] = sum;
    else if (key?.[1]) key[1][place & 3] = sum;
    else if (typeof key === "number") field[place] = sum;
  }
  return /** @type {Look} */ (own);
}
