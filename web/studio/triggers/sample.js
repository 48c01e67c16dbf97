// A sample of what a service sends, and the fields in it.

import { childPointer, isRecord } from "../json/pointer.js";

/** @typedef {{from: string, values: unknown[]}} SampleField It has several values if it lies in a list. */

const [MOST_FIELDS, DEEPEST, LONGEST_SHOWN] = [500, 16, 60];

/** @param {string} text */
export function looksLikeJson(text) {
  return /^\s*[[{]/.test(text);
}

/** Undefined if it is neither JSON nor a form. @param {string} text @returns {unknown} */
export function parseSample(text) {
  if (looksLikeJson(text)) return parseOr(text, undefined);
  if (!/^([^\s=&]+=|$)/.test(text.trim())) return undefined;
  const form = Object.fromEntries(new URLSearchParams(text.trim()));
  // GitHub can send its JSON as the only field of a form, and the server then reads that.
  const payload = Object.keys(form).join() === "payload" && parseOr(form.payload, null);
  return isRecord(payload) ? payload : form;
}

/** @param {string} text @param {unknown} fallback */
function parseOr(text, fallback) {
  try {
    return JSON.parse(text);
  } catch {
    return fallback;
  }
}

/** As on the server, a pointer goes into lists with `*`, and into a text that holds JSON. @param {string} text */
export function fieldsOf(text) {
  /** @type {Map<string, unknown[]>} */
  const found = new Map();
  /** @param {unknown} given @param {string} from @param {number} depth */
  function walk(given, from, depth) {
    const value = typeof given === "string" && looksLikeJson(given) ? parseOr(given, given) : given;
    if (depth > DEEPEST) return;
    if (Array.isArray(value)) for (const item of value) walk(item, `${from}/*`, depth + 1);
    else if (isRecord(value))
      for (const key of Object.keys(value)) walk(value[key], childPointer(from, key), depth + 1);
    else if (found.has(from)) found.get(from)?.push(value);
    else if (found.size < MOST_FIELDS) found.set(from, [value]);
  }
  walk(parseSample(text) ?? {}, "", 0);
  const fields = [...found].map(([from, values]) => ({ from, values: values.filter((it) => it !== null) }));
  // An item of a list may have null where the others have fields.
  return fields.filter(({ from, values }) => values.length || !fields.some((it) => it.from.startsWith(`${from}/`)));
}

/** A form's field may be given by its name alone. @param {string} from */
export function asPointer(from) {
  return from.startsWith("/") ? from : childPointer("", from);
}

/** @param {SampleField[]} fields @param {string | undefined} from */
export function fieldAt(fields, from) {
  return from === undefined ? undefined : fields.find((it) => it.from === asPointer(from));
}

/** "/event/badges/*" as "event › badges › each". @param {string} from */
export function nameOfField(from) {
  const steps = asPointer(from).split("/").slice(1);
  return steps.map((step) => (step === "*" ? "each" : step.replaceAll("~1", "/").replaceAll("~0", "~"))).join(" › ");
}

/** A value in words, whole. @param {unknown} value @returns {string} */
export function wordsOf(value) {
  if (typeof value === "object" && value) return Object.values(value).map(wordsOf).join(", ") || "(empty)";
  return String(value ?? "") || "(empty)";
}

/** Likewise, but only the start of a long message. @param {unknown} value */
export function excerptOf(value) {
  const letters = [...wordsOf(value)];
  return letters.length > LONGEST_SHOWN ? `${letters.slice(0, LONGEST_SHOWN).join("")}…` : letters.join("");
}

/** Forms, and some services, send a number as text, such as "$1,250.50". @param {unknown} value */
export function isAmount(value) {
  return typeof value === "number" || (typeof value === "string" && /^\D{0,4}\d[\d.,\s]*\D{0,4}$/.test(value));
}
