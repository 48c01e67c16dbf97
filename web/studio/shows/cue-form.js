// The controls of the chosen cue. What they do not cover stays as it is written.

import { Field, titleOf } from "../form/field.js";
import { choiceControl } from "../form/inputs.js";
import { sample } from "../form/kinds.js";
import { markProblems, rebuildKeepingFocus } from "../form/marks.js";
import { rowOf } from "../form/rows.js";
import { isRecord } from "../json/pointer.js";
import { freeName } from "../names.js";
import { button, iconButton } from "../ui/buttons.js";
import { h, setChildren, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { CUE_KEYS, cueSchema, LABELS } from "./cue-schema.js";
import { isFollower, labelOf, listOf, withCue } from "./cues.js";
import { isEndless, scheduleFor, wayOf, WAYS, withEffect } from "./plays.js";

/** @import { Change, Form } from '../form/field.js' */
/** @import { Schema } from '../form/schema.js' */
/** @import { Cue } from './cues.js' */
/** @import { CueEditor } from './cue-editor.js' */
/** @import { Traits, Way } from './plays.js' */

/** @param {string} key */
function labelFor(key) {
  return LABELS[key] ?? titleOf(key);
}

/** @param {Field} field */
function keysOf(field) {
  return isRecord(field.read()) ? Object.keys(field.read()) : [];
}

/** The row of a key that shows its default while it is left out. @param {Field} parent @param {string} key */
function standingRow(parent, key, label = labelFor(key)) {
  const field = parent.child(key, label);
  field.read = () => parent.read()?.[key] ?? field.form.schema.rules(field.node, 0).default;
  return rowOf(field);
}

/** The rows of the keys that are given, and a menu of the others. @param {Field} parent @param {string[]} keys */
function optionalRows(parent, keys, owner = parent.label, label = labelFor) {
  const absent = keys.filter((key) => !keysOf(parent).includes(key));
  const items = () =>
    absent.map((key) => {
      const field = parent.child(key, label(key));
      const choose = () => field.reshape(sample(field.form.schema, field.node, field.textFor, key));
      return { label: field.label, hint: field.description, choose };
    });
  return {
    rows: keys.filter((key) => !absent.includes(key)).map((key) => rowOf(parent.optionalChild(key, label(key)))),
    add: absent.length > 0 && withMenu(iconButton("plus", `Add to ${owner}`), items),
  };
}

/** @param {Field} field @param {string[]} choices @param {(choice: string) => string} title */
function choiceRow(field, choices, title = String) {
  const name = h("span", { class: "name" }, field.label);
  return h(
    "div",
    { class: "row", "data-pointer": field.pointer },
    name,
    choiceControl(field, choices, title),
    h("span"),
  );
}

/** @param {string} title @param {string | null} pointer @param {{add: Node | false, rows: Node[]}} parts */
function section(title, pointer, { add, rows }) {
  const header = h("header", {}, h("span", { class: "name" }, title), add);
  return h("div", { class: "section", role: "group", "aria-label": title, "data-pointer": pointer }, header, rows);
}

/** Removing a last parameter leaves no empty object behind. @param {Record<string, any>} cue */
function withoutEmptyGroups(cue) {
  const isEmpty = (/** @type {string} */ key) => isRecord(cue[key]) && !Object.keys(cue[key]).length;
  return Object.fromEntries(
    Object.entries(cue).filter(([key]) => !(["params", "schedule"].includes(key) && isEmpty(key))),
  );
}

export class CueForm {
  element = h("div", { class: "form scroller cue-form" });
  /** Parameters of the show that go in with the next change. @type {Record<string, any> | null} */
  #newParams = null;
  /** @type {{pointer: string, reason: string} | null} */
  #problem = null;
  #warning = h("p", { class: "warning", role: "status" });

  /** @param {CueEditor} editor @param {Schema} schema The effects'. @param {(pointer: string) => void} showJson */
  constructor(editor, schema, showJson) {
    this.editor = editor;
    this.showJson = showJson;
    const params = () => editor.show.params ?? {};
    /** @type {Form} */
    this.form = {
      schema,
      names: (subject) => (subject === "param" ? Object.keys(params()) : []),
      paramDefault: (name) => params()[name]?.default,
      declareParam: (key, value) => {
        const name = freeName(key, Object.keys(params()));
        this.#newParams = { ...params(), [name]: { default: value } };
        return name;
      },
      chosenKeys: new Map(),
    };
  }

  /** @param {string} [pointer] Where the focus goes, if it is among the controls. */
  rebuild(pointer) {
    const { cue } = this.editor;
    const empty = () =>
      h("div", { class: "empty" }, h("h2", {}, "No cues yet"), h("p", {}, "Add one above the timeline."));
    rebuildKeepingFocus(this.element, () => setChildren(this.element, cue ? this.#build(cue) : empty()), pointer);
    this.#warn();
    this.showProblem(this.#problem);
  }

  /** @param {{pointer: string, reason: string} | null} problem */
  showProblem(problem) {
    this.#problem = problem;
    const isOwn = problem && `${problem.pointer}/`.startsWith(`/cues/${this.editor.chosen}/`);
    markProblems(this.element, isOwn ? [problem] : []);
  }

  focusProblem() {
    /** @type {HTMLElement | null | undefined} */
    const control = this.element.querySelector(".fault")?.parentElement?.querySelector("input, select, button");
    control?.focus();
  }

  /** @param {Cue} cue */
  #build(cue) {
    const { editor } = this;
    const start = cue.type === "spawn" ? cue : cue.start;
    const traits = start && editor.traitsOf(start.effect);
    const read = () => listOf(editor.show)[cue.index];
    const root = new Field(this.form, cueSchema(cue.type, traits?.params ?? {}), read, (value, change) =>
      this.#write(value, change),
    );
    root.pointer = `/cues/${cue.index}`;
    const [isSpawn, own] = [cue.type === "spawn", Object.keys(CUE_KEYS[cue.type] ?? {})];
    const hasParams = isSpawn || own.includes("glide");
    const standing = isSpawn ? ["position"] : own.filter((key) => key === "count");
    const setup = optionalRows(
      root,
      own.filter((key) => !standing.includes(key)),
      "this cue",
    );
    const known = [
      "at",
      "type",
      "id",
      ...own,
      ...(isSpawn ? ["effect", "schedule"] : []),
      ...(hasParams ? ["params"] : []),
    ];
    const others = keysOf(root).filter((key) => !known.includes(key));
    const parts = [
      this.#header(cue, start),
      isRecord(read()) && standingRow(root, "at"),
      isSpawn && this.#effectRow(root),
      isFollower(cue) && this.#emitterRow(root),
      this.#warning,
      own.length > 0 &&
        section("Setup", null, { ...setup, rows: [...standing.map((key) => standingRow(root, key)), ...setup.rows] }),
      isSpawn && this.#timing(root, traits),
      hasParams && this.#params(root.child("params", "Parameter"), traits, isSpawn),
      others.length > 0 &&
        h("p", { class: "hint" }, `This cue also has settings that only its JSON shows: ${others.join(", ")}.`),
      h(
        "div",
        { class: "cue-actions" },
        start && [
          button("Add a move", () => editor.addFollower("move"), { icon: "plus" }),
          button("Add a stop", () => editor.addFollower("stop"), { icon: "stop" }),
        ],
        others.length > 0 && button("Edit as JSON", () => this.showJson(root.pointer)),
      ),
    ];
    return h("div", { class: "section top", "data-pointer": root.pointer }, parts);
  }

  /** @param {Cue} cue @param {Cue | undefined} start */
  #header(cue, start) {
    const { editor } = this;
    const more = withMenu(iconButton("more", "Options for this cue"), () => [
      start && { label: "Name the emitter…", hint: "To tell it from others", choose: () => editor.rename(start) },
      start && { label: "Edit its effect", choose: () => (location.hash = `#/effects/${start.effect}`) },
      { label: "Edit as JSON", choose: () => this.showJson(`/cues/${cue.index}`) },
    ]);
    return h(
      "header",
      {},
      h("h2", {}, labelOf(cue)),
      iconButton("play", "Play from this cue", () => editor.onPlay(editor.cue?.at ?? 0)),
      iconButton("copy", "Duplicate this cue", () => editor.duplicate()),
      iconButton("trash", "Remove this cue", () => editor.remove()),
      more,
    );
  }

  /** @param {Field} root */
  #effectRow(root) {
    const [field, { editor }] = [root.child("effect"), this];
    if (isRecord(field.read())) return rowOf(field);
    field.write = async (effect, { pointer }) => {
      const chosen = editor.chosen;
      const traits = await editor.readTraits(effect).catch((error) => {
        this.rebuild();
        throw error;
      });
      if (editor.chosen === chosen) root.reshape(withEffect(root.read(), effect, traits), pointer);
    };
    field.read = () => String(root.read().effect ?? "");
    return choiceRow(field, editor.effects);
  }

  /** @param {Field} root */
  #emitterRow(root) {
    const field = root.child("id", "Emitter");
    const named = this.editor.cues.filter(({ type, id }) => type === "spawn" && id);
    const labels = new Map(named.map((it) => [it.id, labelOf(it)]));
    return typeof field.read() === "string" && choiceRow(field, [...labels.keys()], (id) => labels.get(id) ?? id);
  }

  /** @param {Field} root @param {Traits | undefined} traits */
  #timing(root, traits) {
    const schedule = root.child("schedule", "");
    const way = root.child("schedule", "Plays");
    way.read = () => wayOf(schedule.read());
    way.write = (/** @type {Way} */ chosen) =>
      traits && schedule.reshape(scheduleFor(chosen, traits, schedule.read() ?? {}));
    const keys = ["lifetime", "active", "sleep", ...(way.read() === "once" ? [] : ["cycles"]), "delay", "prewarm"];
    const { add, rows } = optionalRows(schedule, keys, "the timing");
    const choice = traits ? [choiceRow(way, Object.keys(WAYS), (it) => WAYS[/** @type {Way} */ (it)])] : [];
    return section("Timing", null, { add, rows: [...choice, ...rows] });
  }

  /**
   * A start shows them all, and a move only those that it changes.
   * @param {Field} field @param {Traits | undefined} traits @param {boolean} showsAll
   */
  #params(field, traits, showsAll) {
    const declared = Object.keys(traits?.params ?? {});
    const given = keysOf(field).filter((name) => !showsAll || !declared.includes(name));
    const standing = showsAll ? declared.map((name) => standingRow(field, name, titleOf(name))) : [];
    const { add, rows } = optionalRows(
      field,
      [...new Set([...(showsAll ? [] : declared), ...given])],
      "the parameters",
      titleOf,
    );
    return (
      (declared.length > 0 || given.length > 0) &&
      section("Parameters", field.pointer, { add, rows: [...standing, ...rows] })
    );
  }

  /** @param {any} written @param {Change} change */
  #write(written, { pointer, reshapes }) {
    const { editor } = this;
    if (!editor.cue) return;
    const show = withCue(editor.show, editor.cue, withoutEmptyGroups(written));
    editor.write(this.#newParams ? { ...show, params: this.#newParams } : show, "controls", reshapes ? null : pointer);
    this.#newParams = null;
    if (reshapes) this.rebuild(pointer);
    else this.#warn();
  }

  /** The server stores such a cue, and it would surprise only when the show runs. */
  #warn() {
    const { cue, show } = this.editor;
    const traits = cue?.type === "spawn" && this.editor.traitsOf(cue.effect);
    const isStopped = cue?.followers.some(({ type }) => type === "stop");
    const warning =
      (cue && isFollower(cue) && !cue.start && "Its emitter has not started by then, so this cue will do nothing.") ||
      (cue?.start && cue.start.end > cue.start.at && cue.at > cue.start.end && "Its emitter has ended by then.") ||
      (traits &&
        !isStopped &&
        isEndless(traits, show.cues[cue.index].schedule) &&
        "This goes on after the show, until someone stops it.");
    setText(this.#warning, warning || "");
  }
}
