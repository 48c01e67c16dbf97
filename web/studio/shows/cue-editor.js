// A show's draft as cues: which is chosen, and what the timeline and the form can do to them.

import { counted, NAME } from "../names.js";
import { askName } from "../ui/dialogs.js";
import { toast } from "../ui/toasts.js";
import {
  copiesOf,
  freeId,
  inOrder,
  listOf,
  MAX_CUES,
  readCues,
  tidy,
  withCue,
  withCues,
  withId,
  withoutCue,
} from "./cues.js";
import { textOfShow } from "./library.js";
import { readTraits, scheduleFor } from "./plays.js";

/** @import { Draft } from '../editor/draft.js' */
/** @import { Cue } from './cues.js' */
/** @import { Traits } from './plays.js' */

/** How far a new move goes, so that it can be seen. */
const FIRST_MOVE = 3;

export class CueEditor {
  /** @type {Cue[]} */
  cues = [];
  /** An index, or -1 while there are no cues. */
  chosen = -1;
  /** The playhead, in seconds. */
  time = 0;
  /** Called when more is known of the chosen cue's effect. */
  onTraits = () => {};
  /** @type {(seconds: number) => void} */
  onPlay = () => {};
  /** @type {Map<string, Traits>} */
  #traits = new Map();
  /** The cues as they were last written. @type {any[]} */
  #written = [];

  /** @param {Draft} draft @param {string[]} effects Those that a cue can start. */
  constructor(draft, effects) {
    this.draft = draft;
    this.effects = effects;
    this.follow("server");
  }

  get show() {
    return this.draft.value;
  }

  /** @returns {Cue | undefined} */
  get cue() {
    return this.cues[this.chosen];
  }

  /** Reads the draft again. After an undo it chooses the cue that changed. @param {string} source */
  follow(source) {
    const [before, written] = [this.#written, listOf(this.show)];
    [this.#written, this.cues] = [written, readCues(this.show)];
    const changed =
      source === "history"
        ? written.findIndex((it, index) => JSON.stringify(it) !== JSON.stringify(before[index]))
        : -1;
    if (changed >= 0) this.chosen = changed;
    if (!this.cue) this.chosen = this.chosen < 0 ? (inOrder(this.cues)[0]?.index ?? -1) : this.cues.length - 1;
  }

  /** @param {any} show @param {string} source @param {string | null} gesture */
  write(show, source = "timeline", gesture = null) {
    // That would overwrite the text.
    if (!this.draft.syntaxError) this.draft.setText(textOfShow(show), source, gesture);
  }

  /** @param {string} effect */
  async readTraits(effect) {
    const traits = this.#traits.get(effect) ?? (await readTraits(effect));
    this.#traits.set(effect, traits);
    return traits;
  }

  /** If they are not known yet, it asks for them. @param {string} effect */
  traitsOf(effect) {
    const traits = this.#traits.get(effect);
    const tell = () => (this.cue?.start ?? this.cue)?.effect === effect && this.onTraits();
    // The preview says when the server cannot be reached.
    if (!traits && NAME.test(effect)) this.readTraits(effect).then(tell, () => {});
    return traits;
  }

  /** @param {Cue} cue @param {number} at @param {string | null} gesture */
  move(cue, at, gesture) {
    if (at !== cue.at) this.write(withCue(this.show, cue, { ...this.show.cues[cue.index], at }), "timeline", gesture);
  }

  /** Starts the chosen cue's effect at the playhead. */
  async add() {
    const [at, wish] = [Number(this.time.toFixed(1)), (this.cue?.start ?? this.cue)?.effect];
    const effect = this.effects.find((it) => it === wish) ?? this.effects[0];
    const traits = await this.readTraits(effect);
    const schedule = scheduleFor(traits.isSteady ? "lasting" : "once", traits);
    this.#append(this.show, [{ at, type: "spawn", effect, position: [0, 0], schedule }]);
  }

  /** For the chosen cue's emitter: at the playhead, if it is there by then. @param {"move" | "stop"} type */
  addFollower(type) {
    const start = this.cue?.start ?? this.cue;
    if (!start) return;
    const id = start.id || freeId(this.cues, start.effect);
    const end = start.end > start.at ? start.end : Infinity;
    const earlier = [start, ...start.followers].filter((it) => it.at < end);
    const last = earlier.at(-1)?.at ?? start.at;
    const time = Number(this.time.toFixed(1));
    const at = time > start.at && time < end && time !== last ? time : tidy(Math.min(last + 1, (last + end) / 2));
    const places = earlier.filter((it) => it.at <= at).map(({ index }) => this.show.cues[index].position);
    const [x, ...rest] = places.findLast(Array.isArray) ?? [0, 0];
    const move = type === "move" && { glide: 1, position: [tidy((Number(x) || 0) + FIRST_MOVE), ...rest] };
    this.#append(start.id ? this.show : withId(this.show, start, id), [{ at, type, id, ...move }]);
  }

  duplicate() {
    if (this.cue) this.#append(this.show, copiesOf(this.show, this.cue));
  }

  /** The next in time is chosen after it. */
  remove(cue = this.cue) {
    if (!cue) return;
    const gone = [cue, ...cue.followers];
    const kept = this.cues.filter((it) => !gone.includes(it));
    const order = inOrder(kept);
    this.chosen = kept.indexOf(order.find((it) => it.at >= cue.at) ?? order[order.length - 1]);
    this.write(withoutCue(this.show, cue));
    if (cue.followers.length) toast(`Removed it, with ${counted(cue.followers.length, "later cue")} of its emitter`);
  }

  /** @param {Cue} start */
  async rename({ index, id, effect }) {
    const taken = this.cues.map((it) => it.id).filter((it) => it !== id);
    const name = await askName("Name the emitter", "Rename", id || freeId(this.cues, effect), taken);
    // An id in a show cannot have a hyphen.
    if (name) this.write(withId(this.show, this.cues[index], name.replaceAll("-", "_")));
  }

  /** @param {any} show @param {any[]} added */
  #append(show, added) {
    if (this.cues.length + added.length > MAX_CUES)
      return toast(`A show can have ${counted(MAX_CUES, "cue")} at most.`);
    this.chosen = this.cues.length;
    this.write(withCues(show, ...added));
  }
}
