// Reads a show's cues for the timeline, and changes them. A change keeps all that it is not about.
//
// New cues go at the end of the list, since a cue's place in it decides its particles.

import { titleOf } from "../form/field.js";
import { isRecord } from "../json/pointer.js";

/**
 * @typedef {object} Cue
 * @property {number} index In the show's list.
 * @property {number} at In seconds.
 * @property {boolean} isFixed Whether its time is not a plain number, as when a parameter gives it.
 * @property {string} type
 * @property {string} id
 * @property {string} effect
 * @property {number} end When its emitter is known to end, or else `at`.
 * @property {Cue[]} followers The later cues about the emitter that it starts, in order of time.
 * @property {Cue} [start] The cue that it follows.
 */

export const MAX_CUES = 2000;
/** In seconds. */
export const MAX_AT = 7 * 86_400;
const MAX_ID_LENGTH = 31;
const FOLLOWING = ["move", "update", "burst", "pause", "resume", "renew", "stop"];

/** The text may be any JSON at all. @param {any} show @returns {any[]} */
export function listOf(show) {
  return Array.isArray(show?.cues) ? show.cues : [];
}

/** Whether it is about an emitter that another cue should have started. @param {Cue} cue */
export function isFollower({ type, id }) {
  return !!id && FOLLOWING.includes(type);
}

/** With each parameter at its default. @param {any} show @returns {Cue[]} */
export function readCues(show) {
  const filled = (/** @type {any} */ value) => (isRecord(value) ? show.params?.[value.param]?.default : value);
  const number = (/** @type {any} */ value) =>
    Math.min(Math.max(Number([filled(value)].flat().at(-1)) || 0, 0), MAX_AT);
  const text = (/** @type {any} */ value) => String(filled(value) ?? "");
  /** How long its emitter lasts, or 0 if the schedule does not say. @param {any} schedule */
  const duration = (schedule) => {
    const once = schedule?.cycles === 1 && schedule.active ? number(schedule.delay) + number(schedule.active) : 0;
    const limits = [number(schedule?.lifetime), once].filter(Boolean);
    return limits.length ? Math.min(...limits) : 0;
  };
  /** @type {Cue[]} */
  const cues = listOf(show).map((cue, index) => ({
    index,
    at: number(cue?.at),
    isFixed: typeof cue?.at !== "number",
    type: text(cue?.type),
    id: text(cue?.id),
    effect: text(cue?.effect),
    end: number(cue?.at) + duration(cue?.schedule),
    followers: [],
  }));
  /** @type {Map<string, Cue>} */
  const starts = new Map();
  for (const cue of inOrder(cues)) {
    if (cue.type === "spawn") starts.set(cue.id, cue);
    const start = (cue.start = isFollower(cue) ? starts.get(cue.id) : undefined);
    start?.followers.push(cue);
    if (start && cue.type === "stop" && (start.end === start.at || cue.at < start.end)) start.end = cue.at;
  }
  return cues;
}

/** As they come. @param {Cue[]} cues */
export function inOrder(cues) {
  return cues.toSorted((one, other) => one.at - other.at);
}

/** When the last thing that the cues tell of happens. @param {Cue[]} cues */
export function lengthOf(cues) {
  return Math.max(0, ...cues.map(({ end }) => end));
}

/** @param {Cue} cue */
export function labelOf({ type, id, effect }) {
  if (type === "spawn") return id && id !== effect ? `${effect} · ${id}` : effect;
  return `${titleOf(type) || "Cue"} ${id}`.trim();
}

/** Sums of tenths would otherwise grow long tails. @param {number} seconds */
export function tidy(seconds) {
  return Number(seconds.toFixed(3));
}

/** @param {any} show @param {Cue[]} cues @param {(written: any) => any} change */
function changed(show, cues, change) {
  const indices = new Set(cues.map(({ index }) => index));
  return { ...show, cues: listOf(show).map((written, index) => (indices.has(index) ? change(written) : written)) };
}

/** @param {any} show @param {any[]} added */
export function withCues(show, ...added) {
  return { ...(isRecord(show) && show), cues: [...listOf(show), ...added] };
}

/** If its time changes, its followers keep their distance. @param {any} show @param {Cue} cue @param {any} written */
export function withCue(show, cue, written) {
  const shift = written?.at - listOf(show)[cue.index]?.at;
  const movable = shift ? cue.followers.filter(({ isFixed }) => !isFixed) : [];
  return changed(
    changed(show, movable, (it) => ({ ...it, at: tidy(it.at + shift) })),
    [cue],
    () => written,
  );
}

/** @param {any} show @param {Cue} cue @param {string} id */
export function withId(show, cue, id) {
  return changed(show, [cue, ...cue.followers], (it) => ({ ...it, id }));
}

/** Its followers go with it. @param {any} show @param {Cue} cue */
export function withoutCue(show, cue) {
  const gone = new Set([cue, ...cue.followers].map(({ index }) => index));
  return { ...show, cues: listOf(show).filter((_, index) => !gone.has(index)) };
}

/** An id in a show starts with a letter, and has no hyphen. @param {Cue[]} cues @param {string} wish */
export function freeId(cues, wish) {
  const stem =
    wish
      .replaceAll("-", "_")
      .replace(/^[^a-z]+|\d+$/gi, "")
      .slice(0, MAX_ID_LENGTH - 4) || "emitter";
  const taken = new Set(cues.map(({ id }) => id));
  let id = stem;
  for (let number = 2; taken.has(id); number++) id = stem + number;
  return id;
}

/** Copies of a cue and its followers. One that starts an emitter starts another. @param {any} show @param {Cue} cue */
export function copiesOf(show, cue) {
  const id = cue.type === "spawn" && cue.id && freeId(readCues(show), cue.id);
  return [cue, ...cue.followers].map(({ index }) => (id ? { ...show.cues[index], id } : show.cues[index]));
}
