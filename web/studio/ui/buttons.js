// Icons, and the buttons that carry them.

import { h, svg } from "./dom.js";

/** Strokes on a grid of 24. */
const ICONS = {
  back: "M14.5 6l-6 6 6 6",
  burst: "M12 3v4M12 17v4M3 12h4M17 12h4M5.6 5.6l2.9 2.9M15.5 15.5l2.9 2.9M5.6 18.4l2.9-2.9M15.5 8.5l2.9-2.9",
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  dice: "M4.5 4.5h15v15h-15zM8.5 8.5h.7v.7h-.7zM11.7 11.7h.7v.7h-.7zM14.8 14.8h.7v.7h-.7z",
  frame: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  glow: "M12 8.5a3.5 3.5 0 100 7 3.5 3.5 0 000-7M12 3v1.5M12 19.5V21M3 12h1.5M19.5 12H21M5.6 5.6l1 1M17.4 17.4l1 1M5.6 18.4l1-1M17.4 6.6l1-1",
  minus: "M5 12h14",
  more: "M5 12a.6.6 0 101.2 0 .6.6 0 10-1.2 0M11.4 12a.6.6 0 101.2 0 .6.6 0 10-1.2 0M17.8 12a.6.6 0 101.2 0 .6.6 0 10-1.2 0",
  open: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  pause: "M8.5 5.5v13M15.5 5.5v13",
  play: "M7.5 5l11.5 7-11.5 7z",
  plus: "M12 5v14M5 12h14",
  redo: "M15 5l5 5-5 5M20 10H9.5a4.5 4.5 0 000 9H13",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13M15.5 15.5L20 20",
  share: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h2v2h-2zM20 14v2M14 20h2M19 19h1v1h-1z",
  stop: "M6.5 6.5h11v11h-11z",
  terminal: "M5 7l5 5-5 5M12.5 17.5H19",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 12.5h9l1-12.5",
  undo: "M9 5l-5 5 5 5M4 10h10.5a4.5 4.5 0 010 9H11",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4.5 15v4.5h15V15",
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/**
 * Has a double click act once. Its second click may land on another button, such as that of the row that has moved up,
 * so this watches the whole page.
 */
export function ignoreSecondClicks() {
  /** @param {MouseEvent} event */
  function onclick(event) {
    const pressed = event.target instanceof Element && event.target.closest("button, a, .menu-cover");
    if (event.detail < 2 || !pressed || pressed.hasAttribute("data-repeats")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", onclick, { capture: true });
}

/** Marks a button that people press quickly on purpose, such as Undo. @param {HTMLButtonElement} element */
export function repeatable(element) {
  element.toggleAttribute("data-repeats", true);
  return element;
}

/**
 * A listener that does nothing while its last call is still at work.
 * @template {Event} Heard @param {(event: Heard) => unknown} act @returns {(event: Heard) => void}
 */
export function oneAtATime(act) {
  let isBusy = false;
  return (event) => {
    if (isBusy) return event.preventDefault();
    const work = act(event);
    if (!(work instanceof Promise)) return;
    isBusy = true;
    work.finally(() => (isBusy = false));
  };
}

/**
 * @param {string} label @param {(event: MouseEvent) => void} onclick
 * @param {{icon?: IconName, look?: string}} [options] `look` is a class, such as `primary`.
 */
export function button(label, onclick, options = {}) {
  const attributes = { type: "button", class: `button ${options.look ?? ""}`, onclick: oneAtATime(onclick) };
  return h("button", attributes, options.icon && icon(options.icon), h("span", {}, label));
}

/** @param {IconName} name @param {string} label @param {(event: MouseEvent) => void} [onclick] */
export function iconButton(name, label, onclick) {
  const element = h("button", { type: "button", class: "icon-button", onclick: onclick && oneAtATime(onclick) });
  relabel(element, name, label);
  return element;
}

/** @param {HTMLElement} element An icon button. @param {IconName} name @param {string} label */
export function relabel(element, name, label) {
  if (element.title === label) return;
  element.title = label;
  element.setAttribute("aria-label", label);
  element.replaceChildren(icon(name));
}
