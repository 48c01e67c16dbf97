// Reads a JSON Schema far enough to say what may stand at a place, given what stands there now.

import { isRecord } from "../json/pointer.js";

/** @typedef {Record<string, any>} Rules A schema without `$ref`, `allOf` or `if`. */

/** @param {any} value @param {string} type */
function hasType(value, type) {
  if (type === "integer") return Number.isInteger(value);
  if (type === "object") return isRecord(value);
  return type === "array" ? Array.isArray(value) : typeof value === type;
}

/** Both of two schemas, either of which may be absent. @param {any} one @param {any} other */
function both(one, other) {
  if (one === false || other === false) return false;
  return one && other ? { allOf: [one, other] } : (one ?? other);
}

/** @param {Rules} near Its plain keywords win. @param {Rules} far @returns {Rules} */
function merge(near, far) {
  const merged = { ...far, ...near };
  if (near.required && far.required) merged.required = [...near.required, ...far.required];
  if (near.items && far.items) merged.items = both(near.items, far.items);
  for (const keyword of ["properties", "prefixItems"]) {
    if (!near[keyword] || !far[keyword]) continue;
    const keys = Object.keys({ ...near[keyword], ...far[keyword] });
    const entries = keys.map((key) => [key, both(near[keyword][key], far[keyword][key])]);
    merged[keyword] = keyword === "properties" ? Object.fromEntries(entries) : entries.map(([, it]) => it);
  }
  return merged;
}

/** The schema of a member of an object or an array. @param {Rules} rules @param {string | number} key */
export function memberOf(rules, key) {
  if (typeof key === "number") return rules.prefixItems?.[key] ?? rules.items ?? {};
  const isListed = Object.hasOwn(rules.properties ?? {}, key);
  return isListed ? rules.properties[key] : (rules.additionalProperties ?? {});
}

export class Schema {
  /** @param {Rules} root */
  constructor(root) {
    this.root = root;
  }

  /** All that `node` asks of `value`, in one object. @param {any} node @param {any} value @returns {Rules} */
  rules(node, value) {
    if (!isRecord(node)) return {};
    const { $ref, allOf = [], if: condition, then, else: otherwise, ...own } = node;
    const target = $ref && this.root.$defs?.[$ref.split("/").pop()];
    const branch = condition && (this.#meets(condition, value) ? then : otherwise);
    // Of alternatives, an object that is no parameter can be only one.
    const isOwnForm = (/** @type {any} */ it) => {
      const { properties } = this.rules(it, value);
      return properties && !properties.param;
    };
    const form = isRecord(value) && !value.param && own.anyOf?.find(isOwnForm);
    return [target, ...allOf, branch, form].reduce((rules, part) => merge(rules, this.rules(part, value)), own);
  }

  /** Whether an `if` holds. @param {any} node @param {any} value @returns {boolean} */
  #meets(node, value) {
    if (node === false) return false;
    const rules = this.rules(node, value);
    if (rules.type && ![rules.type].flat().some((type) => hasType(value, type))) return false;
    if ("const" in rules && rules.const !== value) return false;
    if (rules.enum && !rules.enum.includes(value)) return false;
    if (rules.anyOf && !rules.anyOf.some((/** @type {any} */ it) => this.#meets(it, value))) return false;
    if (!isRecord(value)) return true;
    const hasRequired = (rules.required ?? []).every((/** @type {string} */ key) => key in value);
    const properties = Object.entries(rules.properties ?? {});
    return hasRequired && properties.every(([key, it]) => !(key in value) || this.#meets(it, value[key]));
  }

  /** The keys that an object may have, in the schema's order. @param {any} node @param {any} value */
  keys(node, value) {
    const properties = Object.entries(this.rules(node, value).properties ?? {});
    return properties.filter(([, it]) => it !== false).map(([key]) => key);
  }

  /**
   * The value with its keys in the schema's order, since the server keeps them in the alphabet's.
   * @param {any} value @param {any} node @returns {any}
   */
  ordered(value, node = this.root) {
    const rules = this.rules(node, value);
    if (Array.isArray(value)) return value.map((it, index) => this.ordered(it, memberOf(rules, index)));
    if (!isRecord(value)) return value;
    const keys = new Set([...this.keys(node, value).filter((key) => key in value), ...Object.keys(value)]);
    return Object.fromEntries([...keys].map((key) => [key, this.ordered(value[key], memberOf(rules, key))]));
  }
}
