// How shows are written out and saved.

import { formatJson } from "../json/format.js";
import { isRecord } from "../json/pointer.js";
import { toast } from "../ui/toasts.js";
import { updateRuns } from "./updates.js";

/** @import { Library } from '../editor/library.js' */

const FIRST_KEYS = ["at", "type", "id", "effect"];

export const FIRST_SHOW = {
  cues: [{ at: 0, type: "spawn", effect: "finale", position: [0, 0], schedule: { cycles: 1 } }],
};

/** The server keeps keys in the alphabet's order, so a saved show reads back the same. @param {any} value @returns {any} */
function ordered(value, first = FIRST_KEYS) {
  if (!isRecord(value)) return value;
  const keys = new Set([...first.filter((key) => key in value), ...Object.keys(value).sort()]);
  return Object.fromEntries([...keys].map((key) => [key, ordered(value[key], [])]));
}

/** A line for each cue, as there may be thousands. @param {any} show */
export function textOfShow(show) {
  if (!Array.isArray(show?.cues) || !show.cues.length) return formatJson(show);
  const { cues, ...rest } = show;
  const lines = cues.map((/** @type {any} */ cue) => `    ${formatJson(ordered(cue)).replace(/\n */g, " ")}`);
  const head = formatJson({ ...ordered(rest), cues: [] }).slice(0, -"]\n}".length);
  return `${head}\n${lines.join(",\n")}\n  ]\n}`;
}

/** @type {Library} */
export const SHOWS = {
  noun: "show",
  textOf: textOfShow,
  async onSaved({ name }) {
    toast("Saved");
    await updateRuns(name);
  },
};
