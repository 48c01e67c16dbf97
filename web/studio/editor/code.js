// The JSON: a clear textarea over a coloured copy of its text, which wraps in the same places.

import { lineAt } from "../json/parse.js";
import { h, newId } from "../ui/dom.js";

const TOKENS = /("(?:[^"\\]|\\.)*"(?=\s*:))|("(?:[^"\\]|\\.)*")|(-?\d[\d.eE+-]*|true|false|null)|[^"\dtfn-]+|./g;

/** @param {string} text */
function colouredLine(text) {
  const parts = [...text.matchAll(TOKENS)].map(([part, key, string, literal]) => {
    const kind = key ? "key" : string ? "string" : literal && "literal";
    return kind ? h("span", { class: `json-${kind}` }, part) : part;
  });
  return h("div", {}, parts);
}

export class CodePane {
  /** @type {string[]} */
  #lines = [];

  /** @param {(text: string) => void} onText */
  constructor(onText) {
    this.copy = h("div", { class: "lines", "aria-hidden": "true" });
    this.fault = h("button", { type: "button", class: "code-fault", id: newId(), hidden: true });
    this.area = h("textarea", {
      "aria-label": "JSON",
      "aria-describedby": this.fault.id,
      spellcheck: "false",
      autocapitalize: "off",
      autocorrect: "off",
      oninput: () => onText(this.area.value),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#keepIndent(event),
    });
    this.scroller = h("div", { class: "scroller" }, h("div", { class: "code" }, this.copy, this.area));
    this.element = h("section", { class: "code-pane", "aria-label": "Definition" }, this.scroller, this.fault);
  }

  /** Shows a text, and marks where it begins to differ if that came from elsewhere. @param {string} text */
  show(text) {
    const [old, lines] = [this.#lines, text.split("\n")];
    const most = Math.min(old.length, lines.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === lines[head]) head++;
    while (head + tail < most && old.at(-1 - tail) === lines.at(-1 - tail)) tail++;
    const fresh = new DocumentFragment();
    for (const line of lines.slice(head, lines.length - tail)) fresh.append(colouredLine(line));
    for (const stale of [...this.copy.children].slice(head, old.length - tail)) stale.remove();
    this.copy.insertBefore(fresh, this.copy.children[head] ?? null);
    this.#lines = lines;
    const isTyped = this.area.value === text;
    this.#mark("changed", isTyped || !old.length ? 0 : head + 1);
    if (isTyped) return;
    this.area.value = text;
    const caret = lines.slice(0, old.length ? head + 1 : 0).join("\n").length;
    this.area.setSelectionRange(caret, caret);
  }

  /** @param {{reason: string, offset: number} | null} problem */
  showProblem(problem) {
    const line = problem ? lineAt(this.area.value, problem.offset) : 0;
    this.#mark("faulty", line);
    this.area.ariaInvalid = problem && "true";
    this.fault.hidden = !problem;
    this.fault.textContent = problem ? `Line ${line}: ${problem.reason}` : "";
    this.fault.onclick = problem && (() => this.goTo(problem.offset));
  }

  /** @param {number} offset */
  goTo(offset) {
    this.area.setSelectionRange(offset, offset);
    this.area.focus({ preventScroll: true });
    this.reveal(lineAt(this.area.value, offset));
  }

  /** @param {number} line */
  reveal(line) {
    const { scroller } = this;
    const top = /** @type {HTMLElement | undefined} */ (this.copy.children[line - 1])?.offsetTop ?? 0;
    const isInView = top >= scroller.scrollTop && top < scroller.scrollTop + scroller.clientHeight - 80;
    if (!isInView) scroller.scrollTop = top - scroller.clientHeight / 3;
  }

  /** @param {string} name A class that only one line has. @param {number} line Or 0 for none. */
  #mark(name, line) {
    this.copy.querySelector(`.${name}`)?.classList.remove(name);
    this.copy.children[line - 1]?.classList.add(name);
    if (line && (name === "changed" || document.activeElement !== this.area)) this.reveal(line);
  }

  /** @param {KeyboardEvent} event */
  #keepIndent(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    const before = this.area.value.slice(0, this.area.selectionStart);
    const line = before.slice(before.lastIndexOf("\n") + 1);
    const indent = " ".repeat(line.search(/[^ ]|$/) + (/[[{]\s*$/.test(line) ? 2 : 0));
    // Unlike setting the value, this keeps the caret in view.
    document.execCommand("insertText", false, `\n${indent}`);
  }
}
