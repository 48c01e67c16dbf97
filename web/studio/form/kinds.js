// The kinds of value that a place takes, such as a number, a range or a curve, and ways between them.

import { isRecord } from "../json/pointer.js";
import { memberOf } from "./schema.js";

/** @import { Rules, Schema } from './schema.js' */

/**
 * @typedef {'number' | 'range' | 'text' | 'pair' | 'choice' | 'flag' | 'vector' | 'tuple' | 'curve' | 'param'
 *   | 'list' | 'group' | 'map' | 'fixed' | 'raw'} KindName
 * @typedef {{name: KindName, rules: Rules}} Kind
 */

const CORNERS = [
  [-1, 0],
  [0, 1],
  [1, 0],
];

/** Kinder first values than a schema can give, by a module's type. @type {Record<string, any>} */
const STARTERS = {
  gravity: { acceleration: [0, -9.8] },
  box: { size: [2, 2, 2] },
  line: { from: [-1, 0], to: [1, 0] },
  polyline: { points: CORNERS },
  points: { points: CORNERS },
  directions: { directions: CORNERS },
  torus: { tube_radius: 0.2 },
  orbit: { speed: 90 },
  velocity_over_life: { speed: { from: 4, to: 0 } },
  transform: {
    matrix: [
      [1, 0, 0],
      [0, 1, 0],
      [0, 0, 1],
    ],
  },
  collide: { position: [0, -2] },
  kill: { position: [0, -2] },
  text: { text: "Hello" },
  mesh: { mesh: "ring", size: 2 },
  assemble: { from_radius: 5 },
};

/** Likewise by key, where the schema's default is none or 0. @type {Record<string, any>} */
const KEY_STARTERS = {
  burst: 50,
  count: 50,
  rate: 50,
  ramp: ["#600000", "#ff8000", "#ffffc0"],
  plane: [0, 0, 1],
  max_speed: 100,
  span: [
    [0, 0.2],
    [0, 1],
  ],
};

/** @param {Schema} schema @param {Rules} rules @returns {KindName[]} */
function kindNames(schema, rules) {
  if ("const" in rules) return ["fixed"];
  if (rules.enum) return ["choice"];
  const types = [rules.type].flat();
  const isNumber = types.includes("number") || types.includes("integer");
  /** @type {(KindName | false)[]} */
  const names = [types.includes("boolean") && "flag", isNumber && "number", types.includes("string") && "text"];
  // Each of its parts means something else. An array that may also be one value is a draw between its ends.
  const isTuple = rules.type === "array" && rules.minItems === rules.maxItems && rules.maxItems <= 3;
  if (isTuple) names.push("tuple");
  else if (types.includes("array") && !rules.prefixItems) {
    const isNested = [schema.rules(rules.items, 0).type].flat()[0] === "array";
    if (rules.minItems === 2 && rules.maxItems === 2) names.push(isNumber ? "range" : "pair");
    else if (rules.minItems === 2 && rules.maxItems === 3) names.push("vector");
    else if (!isNested) names.push("list");
  }
  if (types.includes("object") && !rules.properties?.param) names.push(rules.properties ? "group" : "map");
  return names.filter((name) => name !== false);
}

/** @param {Schema} schema @param {Rules} rules @returns {Rules[]} */
function alternativesOf(schema, rules) {
  return rules.anyOf?.flatMap((/** @type {any} */ it) => alternativesOf(schema, schema.rules(it, 0))) ?? [rules];
}

/**
 * All kinds that may stand at a place, the plainest first.
 * @param {Schema} schema @param {any} node @returns {Kind[]}
 */
export function kindsOf(schema, node) {
  const plain = schema.rules(node, 0);
  const options = alternativesOf(schema, plain);
  const all = options.flatMap((rules) => kindNames(schema, rules).map((name) => ({ name, rules })));
  // Where a list is allowed, two values are one.
  const kinds = all.filter(({ name }) => name !== "pair" || !all.some((it) => it.name === "list"));
  const curved = schema.rules(node, { from: 0, to: 0 });
  if (curved.properties?.from && curved.properties.ease) kinds.push({ name: "curve", rules: curved });
  const withParam = options.find((rules) => rules.properties?.param);
  if (withParam) kinds.push({ name: "param", rules: withParam });
  return kinds;
}

/** @param {any} value */
function isCurve(value) {
  // The graph knows only these, and an ease by name. Any other curve is left to JSON, and so stays whole.
  const isKnown = (/** @type {string} */ key) => ["from", "to", "keys", "ease"].includes(key);
  if (!isRecord(value) || !Object.keys(value).every(isKnown) || Array.isArray(value.ease)) return false;
  if (!("keys" in value)) return "from" in value && "to" in value;
  const isKey = (/** @type {any} */ key) => Array.isArray(key) && key.length >= 2 && typeof key[0] === "number";
  return Array.isArray(value.keys) && value.keys.length > 0 && value.keys.every(isKey);
}

/** @param {Kind} kind @param {any} value */
function fits({ name, rules }, value) {
  const length = Array.isArray(value) ? value.length : -1;
  return {
    number: typeof value === "number",
    range: length === 2,
    text: typeof value === "string",
    pair: length === 2,
    choice: rules.enum?.includes(value),
    flag: typeof value === "boolean",
    vector: length === 2 || length === 3,
    tuple: length === rules.maxItems,
    curve: isCurve(value),
    param: typeof value?.param === "string",
    list: length >= 0,
    group: isRecord(value) && typeof value.param !== "string",
    map: isRecord(value),
    fixed: value === rules.const,
    raw: true,
  }[name];
}

/**
 * Which of them a value is. What fits none is edited as JSON.
 * @param {Kind[]} kinds @param {any} value @returns {Kind}
 */
export function kindOf(kinds, value) {
  return kinds.find((kind) => fits(kind, value)) ?? { name: "raw", rules: {} };
}

/** @param {number} value @param {Rules} rules */
export function withinLimits(value, { minimum = -Infinity, maximum = Infinity, type }) {
  return Math.min(Math.max([type].flat().includes("integer") ? Math.round(value) : value, minimum), maximum);
}

/** @typedef {(node: any, key?: string) => string} TextFor A fitting text, such as a layer's name. */

/**
 * @param {Schema} schema
 * @param {any} node
 * @param {Kind} kind
 * @param {TextFor} textFor
 * @param {string} [key]
 * @returns {any}
 */
function sampleOfKind(schema, node, { name, rules }, textFor, key) {
  if (name === "number") return withinLimits(1, rules);
  if (name === "text") return textFor(node, key);
  if (name === "choice") return rules.enum[0];
  if (name === "flag") return true;
  if (name === "vector") return key === "size" ? [1, 1, 1] : [0, 1, 0];
  if (name === "group") return conform(schema, node, {}, textFor);
  if (name === "map") return {};
  if (name === "fixed") return rules.const;
  const length = name === "list" || name === "tuple" ? (rules.minItems ?? 0) : 0;
  return Array.from({ length }, (_, index) => sample(schema, memberOf(rules, index), textFor));
}

/**
 * A first value for a place.
 * @param {Schema} schema @param {any} node @param {TextFor} textFor @param {string} [key]
 */
export function sample(schema, node, textFor, key) {
  const usual = schema.rules(node, 0).default;
  const given = (usual || KEY_STARTERS[key ?? ""]) ?? usual;
  const [kind = { name: "raw", rules: {} }] = kindsOf(schema, node);
  // Whoever adds a flag wants it the other way.
  if (typeof given === "boolean") return !given;
  return given ?? sampleOfKind(schema, node, kind, textFor, key);
}

/**
 * The object with the keys that its other keys require, and without those that they rule out.
 * @param {Schema} schema @param {any} node @param {Record<string, any>} value @param {TextFor} textFor
 */
export function conform(schema, node, value, textFor) {
  const rules = schema.rules(node, value);
  const whole = { ...value };
  for (const key of rules.required ?? []) whole[key] ??= sample(schema, memberOf(rules, key), textFor, key);
  // A key that has just been added may rule out others.
  const { properties } = schema.rules(node, whole);
  return Object.fromEntries(Object.entries(whole).filter(([key]) => properties?.[key] !== false));
}

/** A new module. @param {Schema} schema @param {any} node @param {string} type @param {TextFor} textFor */
export function newModule(schema, node, type, textFor) {
  return conform(schema, node, { type, ...STARTERS[type] }, textFor);
}

/** The one number or text that stands for a range, a pair or a curve. @param {any} value @returns {any} */
export function plainValue(value) {
  if (isRecord(value) && !value.param) return plainValue(value.keys?.[0]?.[1] ?? value.from ?? value.texture);
  if (!Array.isArray(value)) return value;
  const [low, high] = value.map(plainValue);
  return typeof low === "number" && typeof high === "number" ? Number(((low + high) / 2).toPrecision(6)) : low;
}

/**
 * The value as another kind, keeping what it can of it.
 * @param {Schema} schema @param {any} node @param {any} value @param {Kind} kind @param {TextFor} textFor
 */
export function convert(schema, node, value, kind, textFor) {
  const plain = plainValue(value);
  const kinds = kindsOf(schema, node);
  const first = kinds.find(({ name }) => name === "number" || name === "text") ?? kinds[0];
  const one = fits(first, plain) ? plain : sampleOfKind(schema, node, first, textFor);
  if (kind.name === "curve") return { from: one, to: one };
  if (kind.name === "pair") return [one, one];
  if (kind.name === "tuple" && typeof one === "number") return Array(kind.rules.maxItems).fill(one);
  if (kind.name === "group" && typeof plain === "string" && kind.rules.properties.texture) return { texture: plain };
  if (kind.name === "range") {
    const middle = typeof one === "number" ? one : 1;
    const reach = Math.abs(middle) / 4 || 1;
    return [middle - reach, middle + reach].map((end) => withinLimits(Number(end.toPrecision(6)), kind.rules));
  }
  if (!fits(kind, plain)) return sampleOfKind(schema, node, kind, textFor);
  return kind.name === "number" ? withinLimits(plain, kind.rules) : plain;
}
