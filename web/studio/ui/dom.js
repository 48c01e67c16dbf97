// Builds elements. Text only ever becomes text nodes, so nothing that a user wrote is read as markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

/** @param {Element} element @param {Record<string, any>} attributes @param {(Child | Child[])[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  setChildren(element, ...children);
}

/** @param {Element} element @param {(Child | Child[])[]} children */
export function setChildren(element, ...children) {
  const present = children.flat().filter((child) => child !== false && child != null);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, any>} attributes `onclick` and the like are listeners.
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  fill(element, attributes, children);
  return element;
}

/** @param {string} tag @param {Record<string, any>} attributes @param {(Child | Child[])[]} children */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  fill(element, attributes, children);
  return element;
}

/**
 * Leaves equal text alone, so that a selection lasts and a screen reader stays quiet.
 * @param {Element} element @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Tells the style sheet how much text an input holds, so that it can make room. @param {HTMLInputElement} input */
export function fitToValue(input) {
  input.style.setProperty("--characters", String(input.value.length));
}

/**
 * Keeps an element for each item, in order, so that focus and selections survive a refresh.
 * @template Item
 * @param {Element} parent @param {(item: Item) => string} keyOf
 * @param {(item: Item) => {element: Element, update: (item: Item) => void}} create
 */
export function keyedList(parent, keyOf, create) {
  /** @type {Map<string, ReturnType<typeof create>>} */
  let rows = new Map();
  return (/** @type {Item[]} */ items) => {
    const old = rows;
    rows = new Map(items.map((item) => [keyOf(item), old.get(keyOf(item)) ?? create(item)]));
    for (const [key, row] of old) if (!rows.has(key)) row.element.remove();
    [...rows.values()].forEach(({ element, update }, index) => {
      if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
      update(items[index]);
    });
  };
}

export function prefersStillness() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

let lastId = 0;

export function newId() {
  return `id-${++lastId}`;
}
