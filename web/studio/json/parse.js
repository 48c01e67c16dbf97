// Strict JSON that remembers where each value is, so that a problem's pointer can name a line.

import { childPointer, nearestPointer } from "./pointer.js";

/** @typedef {{start: number, end: number}} Span Of a value, with its key if it has one. */

const SPACE = /[ \t\r\n]*/y;
const STRING = /"(?:[^"\\\n]|\\.)*"/y;
const LITERAL = /(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)(?![\w.])/y;
const DEEPEST = 32;

export class JsonError extends Error {
  /** @param {string} message @param {number} offset */
  constructor(message, offset) {
    super(message);
    this.offset = offset;
  }
}

/**
 * @param {string} text
 * @returns {{value: any, spans: Map<string, Span>}}
 * @throws {JsonError}
 */
export function parseJson(text) {
  /** @type {Map<string, Span>} */
  const spans = new Map();
  let at = 0;

  /** @param {RegExp} pattern */
  function take(pattern) {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0];
    at += found?.length ?? 0;
    return found;
  }

  /** @param {string} mark */
  function skip(mark) {
    take(SPACE);
    if (text[at] !== mark) return false;
    at += 1;
    return true;
  }

  /** @param {string} what */
  function expected(what, offset = at) {
    if (text[at] === "/") return new JsonError("comments cannot be stored", at);
    return new JsonError(`expected ${what}`, Math.min(offset, text.trimEnd().length));
  }

  /** @param {string} what */
  function scalar(what, pattern = text[at] === '"' ? STRING : LITERAL) {
    const start = at;
    const found = take(pattern);
    if (!found) throw expected(text[at] === '"' ? "a closing quote" : what);
    let value;
    try {
      value = JSON.parse(found);
    } catch {
      throw new JsonError("this text has a bad escape or a control character", start);
    }
    if (Math.abs(value) === Infinity && typeof value === "number") {
      throw new JsonError("this number is too large", start);
    }
    return value;
  }

  /** @param {string} closing @param {() => void} readOne */
  function sequence(closing, readOne) {
    if (skip(closing)) return;
    for (;;) {
      readOne();
      const end = at;
      if (skip(closing)) return;
      if (!skip(",")) throw expected(`"," or "${closing}"`, end);
      if (skip(closing)) throw new JsonError(`a comma cannot come before "${closing}"`, end);
    }
  }

  /** @param {string} pointer @param {number} depth @param {number} [keyStart] @returns {any} */
  function read(pointer, depth, keyStart) {
    take(SPACE);
    if (depth > DEEPEST) throw new JsonError("this is nested too deeply", at);
    const start = keyStart ?? at;
    let value;
    if (skip("[")) {
      /** @type {any[]} */
      const items = (value = []);
      sequence("]", () => items.push(read(childPointer(pointer, items.length), depth + 1)));
    } else if (skip("{")) {
      const entries = new Map();
      sequence("}", () => {
        const from = at;
        const key = scalar("a key in quotes", STRING);
        if (entries.has(key)) throw new JsonError(`${JSON.stringify(key)} is given twice`, from);
        if (!skip(":")) throw expected('":"');
        entries.set(key, read(childPointer(pointer, key), depth + 1, from));
      });
      value = Object.fromEntries(entries);
    } else {
      value = scalar("a value");
    }
    spans.set(pointer, { start, end: at });
    return value;
  }

  const value = read("", 0);
  take(SPACE);
  if (at < text.length) throw expected("nothing more");
  return { value, spans };
}

/**
 * Where a pointer's value is or, if it is missing, what should hold it.
 * @param {Map<string, Span>} spans @param {string} pointer @returns {Span}
 */
export function spanOf(spans, pointer) {
  return spans.get(nearestPointer(pointer, (it) => spans.has(it))) ?? { start: 0, end: 0 };
}

/** The line of an offset, from 1. @param {string} text @param {number} offset */
export function lineAt(text, offset) {
  return text.slice(0, offset).split("\n").length;
}
