// Keeps the children that name a layer with that layer when its name changes.

import { parseJson, spanOf } from "../json/parse.js";
import { childPointer } from "../json/pointer.js";

/** @typedef {(string | number)[]} Path From the list of layers. */

/** A layer without a name goes by its index. @param {any[]} layers @returns {string[]} */
export function layerNames(layers) {
  return layers.map((layer, index) => (typeof layer?.name === "string" ? layer.name : `${index}`));
}

/** @param {any} value @param {string} name @param {Path} path @returns {Path[]} */
function referencesTo(value, name, path = []) {
  if (!value || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, member]) =>
    key === "layer" && member === name ? [path] : referencesTo(member, name, [...path, key]),
  );
}

/**
 * The text, with each reference to a layer that has been renamed since `before` mended in place. Both must parse.
 * @param {string} before @param {string} text
 */
export function withRenamesFollowed(before, text) {
  const { value, spans } = parseJson(text);
  const [old, names] = [parseJson(before).value, value].map((it) =>
    layerNames(Array.isArray(it?.layers) ? it.layers : []),
  );
  if (old.length !== names.length) return text;
  const edits = old.flatMap((name, index) => {
    const paths = names.includes(name) || old.includes(names[index]) ? [] : referencesTo(value.layers, name);
    return paths.map((path) => ({
      ...spanOf(spans, [...path, "layer"].reduce(childPointer, "/layers")),
      to: names[index],
    }));
  });
  return edits
    .sort((one, other) => other.start - one.start)
    .reduce((it, { start, end, to }) => `${it.slice(0, start)}"layer": ${JSON.stringify(to)}${it.slice(end)}`, text);
}

export class Renamer {
  /**
   * A name that is being typed may pass through another layer's, so the references are found once, at the start.
   * @type {{index: number, names: string, paths: Path[]} | undefined}
   */
  #last;

  /** For when the effect has changed in some other way. */
  reset() {
    this.#last = undefined;
  }

  /**
   * Gives `after`, with its references mended if the change renamed one layer.
   * @param {any[]} before @param {any[]} after It shares the layers that did not change. @returns {any[]}
   */
  follow(before, after) {
    const [last, old, names] = [this.#last, layerNames(before), layerNames(after)];
    const changed = after.flatMap((layer, index) => (layer === before[index] ? [] : [index]));
    const [index] = changed;
    this.reset();
    if (before.length !== after.length || changed.length !== 1 || old[index] === names[index]) return after;
    const isShared = old.indexOf(old[index]) !== old.lastIndexOf(old[index]);
    const goesOn = last?.index === index && last.names === JSON.stringify(old);
    const paths = goesOn ? last.paths : isShared ? [] : referencesTo(after, old[index]);
    this.#last = { index, names: JSON.stringify(names), paths };
    const layers = structuredClone(after);
    for (const path of paths) path.reduce((/** @type {any} */ it, key) => it[key], layers).layer = names[index];
    return layers;
  }
}
