// An effect or a show that is being edited. Its text is the truth, and the controls and the preview follow it.

import { formatJson } from "../json/format.js";
import { JsonError, parseJson } from "../json/parse.js";
import { randomId } from "../storage.js";
import { discardDrafts, draftToResume, removeDraft, storedDrafts, storeDraft } from "./draft-store.js";
import { UndoHistory } from "./history.js";

/** @import { Span } from '../json/parse.js' */
/** @import { Noun, StoredDraft } from './draft-store.js' */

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
  history = new UndoHistory("");
  /** What a save expects to replace. @type {string | null} */
  etag = null;
  /** @type {string[]} */
  warnings = [];
  /** The last text that had a preview. @type {string | undefined} */
  goodText;
  /** What this editor stores its work under. Until it changes something it has no id, and stores nothing. */
  #id = "";
  /** The stored draft that it opened with. @type {StoredDraft | undefined} */
  #origin;

  /**
   * @param {Noun} noun @param {string} name
   * @param {Saved | null} saved What the server has. Without it, there is a stored draft.
   */
  constructor(noun, name, saved) {
    this.noun = noun;
    this.name = name;
    this.savedText = saved?.text;
    this.etag = saved?.etag ?? null;
    this.#removeSavedDrafts();
    this.#open(draftToResume(name, saved, noun));
  }

  get text() {
    return this.history.text;
  }

  get isDirty() {
    return this.text !== this.savedText;
  }

  /** Whether it has unsaved changes that were made here. */
  get hasOwnChanges() {
    return this.isDirty && !!this.#id;
  }

  /** @param {string} text @param {string} source @param {string | null} gesture */
  setText(text, source, gesture = null) {
    const before = this.text;
    this.history.record(text, gesture, performance.now());
    this.#changed(source, before);
  }

  /** @param {any} value @param {string} source @param {string | null} gesture */
  setValue(value, source, gesture) {
    this.setText(formatJson(value), source, gesture);
  }

  /** @param {-1 | 1} direction */
  step(direction) {
    const before = this.text;
    this.history.step(direction);
    this.#changed("history", before);
  }

  /** @param {Saved} saved What the server now has. */
  rebase({ text, etag }) {
    this.savedText = text;
    this.etag = etag;
    this.#removeSavedDrafts();
    if (this.#id) this.#store();
  }

  /** @param {string} text One that the server has made a preview of. */
  markGood(text) {
    this.goodText = text;
    // Otherwise the next change stores it.
    if (this.#id && text !== this.text) this.#store();
  }

  /** Stops keeping its work, which has been saved under another name. */
  forget() {
    if (this.#id) removeDraft({ noun: this.noun, name: this.name, id: this.#id });
    if (this.#origin) discardDrafts([this.#origin]);
    [this.#id, this.#origin] = ["", undefined];
  }

  /** The stored drafts of the same name that differ from this one. */
  others() {
    return storedDrafts(this.name, this.noun).filter(({ id, text }) => !(id && id === this.#id) && text !== this.text);
  }

  /** Shows one of those. The work so far stays stored. @param {StoredDraft} other */
  switchTo(other) {
    this.leave();
    this.#open(other);
    this.onChange("store");
  }

  /** Lets the next editor carry its work on. Gives whether any is stored, as another tab may have saved it. */
  leave() {
    const own = storedDrafts(this.name, this.noun).find(({ id }) => id && id === this.#id);
    if (own) storeDraft({ ...own, isOpen: false });
    return !!own;
  }

  /** @param {StoredDraft | undefined} origin */
  #open(origin) {
    this.#id = "";
    this.#origin = origin;
    this.goodText = origin?.goodText ?? this.savedText;
    this.history = new UndoHistory(this.savedText ?? this.goodText ?? origin?.text ?? "");
    // The controls need a value, even if the draft does not parse.
    this.#parse();
    if (!origin) return;
    this.history.record(origin.text, null, 0);
    this.etag = origin.etag;
    this.warnings = origin.warnings ?? [];
    this.#parse();
  }

  /** The first change takes the place of the draft that it was made to, unless another tab is at work on that. */
  #store() {
    const { noun, name, text, etag, warnings } = this;
    const [id, origin] = [(this.#id ||= randomId()), this.#origin];
    const goodText = this.goodText === this.savedText ? undefined : this.goodText;
    if (!this.isDirty) removeDraft({ noun, name, id });
    else if (!storeDraft({ noun, name, id, text, goodText, etag, warnings, isOpen: true })) return;
    this.#origin = undefined;
    if (origin && !origin.isOpen) discardDrafts([origin]);
  }

  #removeSavedDrafts() {
    discardDrafts(storedDrafts(this.name, this.noun).filter(({ text }) => text === this.savedText));
  }

  /** @param {string} source @param {string} before The text that it had. */
  #changed(source, before) {
    this.#parse();
    if (this.text !== before) this.#store();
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
