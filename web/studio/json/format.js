// Writes JSON as a person would: what is short stays on one line.

import { isRecord } from "./pointer.js";

const WIDTH = 54;

/** @param {any} value @returns {string} */
function oneLine(value) {
  if (Array.isArray(value)) return `[${value.map(oneLine).join(", ")}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, it]) => `${JSON.stringify(key)}: ${oneLine(it)}`);
  return members.length ? `{ ${members.join(", ")} }` : "{}";
}

/** @param {any} value @param {string} indent @param {string} lead What precedes it on its line. @returns {string} */
function write(value, indent, lead) {
  const short = indent + lead + oneLine(value);
  const isPlain = typeof value !== "object" || value === null || !Object.keys(value).length;
  if (isPlain || (indent && short.length < WIDTH)) return short;
  const isList = Array.isArray(value);
  const lines = Object.entries(value).map(([key, it]) =>
    write(it, `${indent}  `, isList ? "" : `${JSON.stringify(key)}: `),
  );
  return `${indent}${lead}${isList ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${isList ? "]" : "}"}`;
}

/** @param {any} value */
export function formatJson(value) {
  return write(value, "", "");
}
