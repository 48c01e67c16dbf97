// An effect that is being edited. Its text is the truth, and the controls and the preview follow it.

import { formatJson } from "../json/format.js";
import { JsonError, parseJson } from "../json/parse.js";
import { UndoHistory } from "./history.js";
import { shelve, shelved, unshelve } from "./shelf.js";

/** @import { Span } from '../json/parse.js' */

/** @typedef {{text: string, etag: string}} Saved */

export class Draft {
  /** What the text last parsed as. @type {any} */
  value;
  /** @type {Map<string, Span>} */
  spans = new Map();
  /** @type {JsonError | null} */
  syntaxError = null;
  /** Told where a change came from, so that its source need not show it again. @type {(source: string) => void} */
  onChange = () => {};
  /** The text that this editor last shelved. Another tab may have shelved its own since. @type {string | undefined} */
  #shelvedText;

  /** @param {string} name @param {Saved | null} saved What the server has. Without it, there is a shelved draft. */
  constructor(name, saved) {
    const kept = shelved(name);
    this.name = name;
    this.savedText = saved?.text;
    this.history = new UndoHistory(saved?.text ?? kept?.text ?? "");
    this.#parse();
    this.warnings = kept?.warnings ?? [];
    if (kept) this.history.record((this.#shelvedText = kept.text), null, 0);
    /** What a save expects to replace. */
    this.etag = kept && this.isDirty ? kept.etag : (saved?.etag ?? null);
    this.#parse();
    this.keep();
  }

  get text() {
    return this.history.text;
  }

  get isDirty() {
    return this.text !== this.savedText;
  }

  /** @param {string} text @param {string} source @param {string | null} gesture */
  setText(text, source, gesture = null) {
    this.history.record(text, gesture, performance.now());
    this.#changed(source);
  }

  /** @param {any} value @param {string} source @param {string | null} gesture */
  setValue(value, source, gesture) {
    this.setText(formatJson(value), source, gesture);
  }

  /** @param {-1 | 1} direction */
  step(direction) {
    this.history.step(direction);
    this.#changed("history");
  }

  /** @param {Saved} saved What the server now has. */
  rebase({ text, etag }) {
    this.savedText = text;
    this.etag = etag;
    this.keep();
  }

  keep() {
    const { name, text, etag, warnings } = this;
    if (this.isDirty) shelve(name, { text: (this.#shelvedText = text), etag, warnings });
    else if (shelved(name)?.text === this.#shelvedText) unshelve(name);
  }

  /** @param {string} source */
  #changed(source) {
    this.#parse();
    this.keep();
    this.onChange(source);
  }

  #parse() {
    try {
      ({ value: this.value, spans: this.spans } = parseJson(this.text));
      this.syntaxError = null;
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      this.syntaxError = error;
    }
  }
}
