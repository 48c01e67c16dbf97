// A button's menu.

import { h } from "./dom.js";

/** @typedef {{label: string, hint?: string, isChosen?: boolean, isDanger?: boolean, choose: () => void}} MenuItem */

const EDGE = 8;

/** @param {HTMLElement} menu @param {DOMRect} anchor */
function place(menu, anchor) {
  const [below, above] = [innerHeight - anchor.bottom, anchor.top];
  const opensDown = below >= Math.min(menu.offsetHeight + 2 * EDGE, above);
  menu.style.maxHeight = `${(opensDown ? below : above) - 2 * EDGE}px`;
  menu.style.top = `${opensDown ? anchor.bottom + 4 : anchor.top - 4 - menu.offsetHeight}px`;
  menu.style.left = `${Math.max(EDGE, Math.min(anchor.right, innerWidth - EDGE) - menu.offsetWidth)}px`;
}

/** @param {HTMLElement} opener @param {MenuItem[]} items */
function openMenu(opener, items) {
  const buttons = items.map(({ label, hint, isChosen, isDanger, choose }) => {
    const attributes = {
      type: "button",
      role: isChosen === undefined ? "menuitem" : "menuitemradio",
      "aria-checked": isChosen?.toString(),
      "aria-label": label,
      "aria-description": hint,
      class: isDanger && "danger",
      tabindex: -1,
      onclick: () => {
        close();
        choose();
      },
    };
    return h("button", attributes, h("span", {}, label), hint && h("small", {}, hint));
  });
  const menu = h(
    "div",
    { class: "menu", role: "menu", "aria-label": opener.getAttribute("aria-label"), onkeydown },
    buttons,
  );
  const cover = h("div", { class: "menu-cover", onclick: close });

  function close() {
    menu.remove();
    cover.remove();
    removeEventListener("hashchange", close);
    opener.setAttribute("aria-expanded", "false");
    opener.focus();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const at = buttons.findIndex((it) => it === document.activeElement);
    const after = [...buttons.slice(at + 1), ...buttons];
    const next = { ArrowDown: after[0], ArrowUp: buttons.at(at - 1), Home: buttons[0], End: buttons.at(-1) }[event.key];
    const typed = after.find((it) => event.key.length === 1 && it.textContent?.toLowerCase().startsWith(event.key));
    event.stopPropagation();
    if (event.key === "Escape" || event.key === "Tab") close();
    else if (next ?? typed) (next ?? typed)?.focus();
    else return;
    event.preventDefault();
  }

  document.body.append(cover, menu);
  addEventListener("hashchange", close);
  opener.setAttribute("aria-expanded", "true");
  place(menu, opener.getBoundingClientRect());
  buttons[0]?.focus();
}

/** Has a button open a menu. @param {HTMLElement} opener @param {() => (MenuItem | false | undefined)[]} items */
export function withMenu(opener, items) {
  opener.setAttribute("aria-haspopup", "menu");
  opener.setAttribute("aria-expanded", "false");
  opener.addEventListener("click", () =>
    openMenu(
      opener,
      items().filter((item) => !!item),
    ),
  );
  return opener;
}
