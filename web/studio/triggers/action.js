// What a trigger does: which effect or show it plays, where and how often.

import { vectorSchema } from "../scenes/remote-form.js";
import { assign, choice, hint, numberBox, panel, row, schemaRow } from "./controls.js";
import { mentionsIn, readPlayable } from "./slots.js";

/** @import { Draft } from './draft.js' */
/** @import { Settings } from './library.js' */
/** @import { Playable } from './slots.js' */

/** @type {[string, string][]} */
const ACTIONS = [
  ["spawn", "Play an effect"],
  ["run", "Play a show"],
  ["skip", "Skip the alert"],
  ["clear_queue", "Clear the queue"],
];
/** In seconds, for an effect that has no end of its own. */
const LIFETIME = 5;

export class Action {
  /** What the command names. @type {Playable | null} */
  playable = null;
  /** What each action had, so that looking through the choices loses nothing. @type {Map<string, Partial<Settings>>} */
  #earlier = new Map();
  /** Likewise the values and the rules of other effects' and shows' parameters. */
  #setAside = { values: {}, rules: {} };
  #turn = 0;

  /** @param {Draft} draft @param {{effect: string[], show: string[]}} stored The names to choose from. */
  constructor(draft, stored) {
    this.draft = draft;
    this.stored = stored;
  }

  /** Reads what a command names. False if another choice has overtaken it. @param {Settings['command']} command */
  async read(command = this.draft.value.command) {
    const turn = ++this.#turn;
    const playable = await readPlayable(command).catch((error) => {
      // The choice goes back to what the trigger has.
      this.draft.reshaped();
      throw error;
    });
    if (turn === this.#turn) this.playable = playable;
    return turn === this.#turn;
  }

  /** @param {string} type */
  async #chooseAction(type) {
    const { command, params, queue, hold } = this.draft.value;
    const fresh = { spawn: { effect: "confetti", schedule: { cycles: 1 } }, run: { show: this.stored.show[0] } }[type];
    const next = this.#earlier.get(type) ?? {
      command: { type, ...fresh },
      params: {},
      ...(!fresh && { queue: false, hold: null }),
    };
    if (!(await this.read(next.command))) return;
    this.#earlier.set(command.type, { command, params, queue, hold });
    Object.assign(this.draft.value, next);
    this.draft.reshaped();
  }

  /** @param {'effect' | 'show'} key @param {string} name */
  async #choosePlayable(key, name) {
    const wasEndless = this.playable?.isEndless;
    if (!(await this.read({ ...this.draft.value.command, [key]: name }))) return;
    const { value } = this.draft;
    const { command } = value;
    const declared = this.playable?.slots.map((it) => it.name) ?? [];
    /** @template T @param {Record<string, T>} all @param {string[]} names */
    const only = (all, names) => Object.fromEntries(Object.entries(all).filter(([it]) => names.includes(it)));
    const [values, rules] = [
      { ...this.#setAside.values, ...command.params },
      { ...this.#setAside.rules, ...value.params },
    ];
    const kept = only(values, declared);
    command[key] = name;
    assign(command, "params", Object.keys(kept).length ? kept : undefined);
    value.params = only(rules, [...declared, ...mentionsIn(command).map(([it]) => it)]);
    /** @param {object} all @param {object} used */
    const rest = (all, used) => Object.fromEntries(Object.entries(all).filter(([it]) => !Object.hasOwn(used, it)));
    this.#setAside = { values: rest(values, kept), rules: rest(rules, value.params) };
    if (this.playable?.isEndless) this.#schedule().lifetime ??= LIFETIME;
    else if (wasEndless && command.schedule?.lifetime === LIFETIME) delete command.schedule.lifetime;
    this.draft.reshaped();
  }

  /** The command's own. Without one, a queued effect plays once, and giving it one must not change that. */
  #schedule() {
    const { command, queue } = this.draft.value;
    return (command.schedule ??= queue ? { cycles: 1 } : {});
  }

  /** @param {'effect' | 'show'} key @param {string} label */
  #playableRow(key, label) {
    const named = this.draft.value.command[key];
    const chosen = typeof named === "string" ? named : "";
    /** @type {[string, string][]} */
    const options = this.stored[key].map((name) => [name, name]);
    if (!this.stored[key].includes(chosen)) options.unshift([chosen, chosen || "Its own definition"]);
    return row(
      label,
      `/command/${key}`,
      choice(label, options, chosen, (name) => this.#choosePlayable(key, name)),
    );
  }

  #effectRows() {
    const { draft } = this;
    const { command, queue } = draft.value;
    const schedule = command.schedule ?? (queue ? { cycles: 1 } : {});
    // What a call fills, or a quaternion, has no slider and stays as it is.
    const isPlain = (/** @type {string} */ key) => !mentionsIn(command[key]).length;
    /** @param {string} key @param {string} label @param {any} schema @param {unknown} usual */
    const setupRow = (key, label, schema, usual) => {
      const place = {
        label,
        pointer: `/command/${key}`,
        schema,
        subject: key === "rotation" ? /** @type {const} */ ("angle") : undefined,
      };
      return (
        isPlain(key) &&
        schemaRow(
          draft,
          place,
          () => command[key] ?? usual,
          (value) => (command[key] = value),
        )
      );
    };
    /** @param {string} key @param {string} label @param {string} blank @param {string} unit */
    const scheduleRow = (key, label, blank, unit) => {
      const box = numberBox(label, schedule[key], blank, (value) => {
        assign(this.#schedule(), key, value);
        draft.changed();
      });
      return isPlain("schedule") && row(label, `/command/schedule/${key}`, [box, unit]);
    };
    return [
      this.#playableRow("effect", "Effect"),
      scheduleRow("cycles", "Times to play", "No limit", ""),
      scheduleRow("lifetime", "Stops after", "No limit", "seconds"),
      setupRow("position", "Position", vectorSchema("Where it plays."), [0, 0]),
      !Array.isArray(command.rotation) && setupRow("rotation", "Rotation", { type: "number" }, 0),
      (command.target || this.playable?.hasTarget) &&
        setupRow("target", "Target", vectorSchema("What it aims at."), [0, 0]),
    ];
  }

  panel() {
    const { type } = this.draft.value.command;
    const others = [...new Set([type, ...this.#earlier.keys()])].filter(
      (it) => !ACTIONS.some(([known]) => known === it),
    );
    /** @type {[string, string][]} */
    const custom = others.map((it) => [it, `Send the command “${it}”`]);
    return panel(
      "What it does",
      row(
        "Action",
        "/command/type",
        choice("Action", [...ACTIONS, ...custom], type, (it) => this.#chooseAction(it)),
      ),
      type === "spawn" && this.#effectRows(),
      type === "run" && this.#playableRow("show", "Show"),
      others.includes(type) && hint("The studio has no controls for this command, and keeps it as it is."),
    );
  }
}
