// The ways for a cue to play its effect, such as once or repeating, as the `schedule` that each takes.

import { readEffect } from "../api.js";
import { readLimits } from "../scenes/params.js";

/**
 * @typedef {object} Traits What a cue needs to know of an effect.
 * @property {Record<string, any>} params As they are declared.
 * @property {Record<string, any>} schedule
 * @property {boolean} isSteady Whether it flows without a pause, as a fire does, and so has no "once" of its own.
 */

/** In seconds. */
const [LIFETIME, PUFF, PAUSE] = [5, 1, 1];

export const WAYS = { once: "Once", repeating: "Repeating", lasting: "For a while", own: "As the effect does" };

/** @typedef {keyof typeof WAYS} Way */

/** @param {string} effect @returns {Promise<Traits>} */
export async function readTraits(effect) {
  const [stored, params] = await Promise.all([readEffect(effect), readLimits(effect)]);
  const { schedule = {}, layers = [] } = stored?.definition ?? {};
  const flows = layers.some((/** @type {any} */ { emit }) => (emit?.rate || emit?.per_distance) && !emit.duration);
  return { params, schedule, isSteady: flows && schedule.active == null && schedule.sleep == null };
}

/** @param {any} schedule A cue's. @returns {Way} */
export function wayOf(schedule) {
  if (schedule?.cycles === 1) return "once";
  if (schedule?.sleep != null) return "repeating";
  return schedule?.lifetime != null ? "lasting" : "own";
}

/** @param {Way} way @param {Traits} traits @param {any} old The cue's schedule so far. */
export function scheduleFor(way, traits, old = {}) {
  const { active, sleep, cycles, lifetime = LIFETIME, ...kept } = old;
  const window = traits.isSteady && { active: active ?? PUFF };
  if (way === "once") return { ...kept, ...window, cycles: 1 };
  if (way === "own") return kept;
  const count = way === "repeating" && cycles !== 1 && cycles !== undefined && { cycles };
  return {
    ...kept,
    lifetime,
    ...(way === "repeating" && { ...window, sleep: sleep ?? traits.schedule.sleep ?? PAUSE }),
    ...count,
  };
}

/** Whether only another cue, or a person, would end it. @param {Traits} traits @param {any} schedule A cue's. */
export function isEndless(traits, schedule) {
  const { lifetime, cycles, sleep, active } = { ...traits.schedule, ...schedule };
  return lifetime == null && (sleep != null ? cycles == null : traits.isSteady && active == null);
}

/**
 * A cue for another effect, without the parameters that this one lacks.
 * @param {any} cue @param {string} effect @param {Traits} traits
 */
export function withEffect(cue, effect, traits) {
  const params = Object.fromEntries(Object.entries(cue.params ?? {}).filter(([name]) => name in traits.params));
  const way = wayOf(cue.schedule);
  const schedule = way === "once" || way === "repeating" ? scheduleFor(way, traits, cue.schedule) : cue.schedule;
  return { ...cue, effect, params, ...(schedule && { schedule }) };
}
