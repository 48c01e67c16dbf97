// The places in a trigger's command that a call can fill, and what kind of value each takes.

import { call, listAssets, readEffect } from "../api.js";
import { effectSchema } from "../editor/library.js";
import { channelsOf } from "../form/colors.js";
import { titleOf } from "../form/field.js";
import { isRecord } from "../json/pointer.js";
import { schemaOf, wholeParams } from "../scenes/params.js";
import { nullOn } from "./library.js";

/** @import { Settings } from './library.js' */

/**
 * @typedef {object} Slot
 * @property {string} name
 * @property {string} label
 * @property {'parameter' | 'setup' | 'mention'} place
 *   In the command's `params`, in the command itself, or wherever else the command mentions it.
 * @property {'number' | 'text' | 'color' | 'texture'} kind
 * @property {any} usual Its value if nothing gives it one.
 * @property {Record<string, any>} schema For a fixed value's control.
 * @property {number} [min]
 * @property {number} [max]
 */

/** @typedef {{slots: Slot[], isEndless: boolean, hasTarget: boolean}} Playable An effect or a show. */

/** `min` and `max` are those of a new rule, since a stranger chooses the value. @type {Slot[]} */
const SETUP = [
  {
    name: "scale",
    kind: "number",
    usual: 1,
    min: 0.25,
    max: 4,
    schema: { type: "number", minimum: 0.001, maximum: 1000 },
  },
  {
    name: "intensity",
    kind: "number",
    usual: 1,
    min: 0.25,
    max: 4,
    schema: { type: "number", minimum: 0, maximum: 10 },
  },
  { name: "tint", kind: "color", usual: "white", schema: { type: "string" } },
].map((slot) => /** @type {Slot} */ ({ ...slot, label: titleOf(slot.name), place: "setup" }));

/** Each `{"param"}` in a value, with the key that it stands under. @param {any} value @returns {string[][]} */
export function mentionsIn(value, key = "") {
  if (Array.isArray(value)) return value.flatMap((it) => mentionsIn(it, key));
  if (!isRecord(value)) return [];
  if (typeof value.param === "string") return [[value.param, key]];
  return Object.entries(value).flatMap(([inner, it]) => mentionsIn(it, inner));
}

/** @param {unknown} usual @param {string[]} keys Under which it stands. @returns {Slot['kind']} */
function kindOf(usual, keys) {
  if (keys.some((key) => ["texture", "mask", "pictures"].includes(key))) return "texture";
  if (keys.includes("text")) return "text";
  if (typeof usual !== "string") return "number";
  return channelsOf(usual) ? "color" : "text";
}

/** Whether one cycle of it would never end. @param {any} effect */
function isEndless({ schedule = {}, layers }) {
  const goesOn = (/** @type {any} */ { emit }) =>
    emit &&
    !emit.duration &&
    !(Object.keys(emit).every((key) => ["burst", "bursts", "delay"].includes(key)) && (emit.burst ?? emit.bursts));
  return !["active", "sleep", "lifetime"].some((key) => key in schedule) && layers.some(goesOn);
}

/** Null if the command names none that is stored. @param {Settings['command']} command @returns {Promise<Playable | null>} */
export async function readPlayable({ type, effect, show }) {
  let definition = type === "spawn" && isRecord(effect) && effect.layers ? effect : null;
  if (type === "spawn" && typeof effect === "string") definition = (await readEffect(effect))?.definition;
  if (type === "run" && typeof show === "string") definition = await nullOn(404, call("GET", `/v1/shows/${show}`));
  if (!definition) return null;
  const [schema, textures] = await Promise.all([effectSchema(), listAssets("textures")]);
  const examples = [...schema.root.$defs.look.properties.texture.examples, ...textures.map(({ name }) => name)];
  const [mentions, wholes] = [mentionsIn(definition), type === "spawn" ? wholeParams(schema, definition) : []];
  const slots = Object.entries(definition.params ?? {}).map(([name, { default: usual, min, max }]) => {
    const kind = kindOf(
      usual,
      mentions.filter((it) => it[0] === name).map((it) => it[1]),
    );
    const own = {
      ...schemaOf(usual, { min, max, isWhole: wholes.includes(name) }),
      ...(kind === "texture" && { examples }),
    };
    return /** @type {Slot} */ ({ name, label: titleOf(name), place: "parameter", kind, usual, min, max, schema: own });
  });
  const hasTarget = JSON.stringify(definition).includes(':"target"');
  return { slots, isEndless: type === "spawn" && isEndless(definition), hasTarget };
}

/** What the command has in a slot: a value, a `{"param"}` or nothing. @param {Settings} settings @param {Slot} slot */
export function heldIn({ command }, { name, place }) {
  return place === "mention" ? { param: name } : (place === "setup" ? command : command.params)?.[name];
}

/** The name of the rule that fills a slot, if one does. @param {Settings} settings @param {Slot} slot @returns {string | undefined} */
export function ruleNameOf(settings, slot) {
  const isOwn = slot.place === "parameter" && Object.hasOwn(settings.params, slot.name);
  return heldIn(settings, slot)?.param ?? (isOwn ? slot.name : undefined);
}

/** @param {Settings} settings @param {Playable | null} playable */
export function slotsOf(settings, playable) {
  const slots = [...(playable?.slots ?? []), ...(settings.command.type === "spawn" ? SETUP : [])];
  const others = Object.entries(settings.params).filter(
    ([name]) => !slots.some((it) => ruleNameOf(settings, it) === name),
  );
  const mentioned = others.map(([name, rule]) => {
    const isNumber = typeof (rule.default ?? rule.times ?? rule.min ?? rule.max) === "number";
    const kind = isNumber ? "number" : rule.origins ? "texture" : "text";
    return /** @type {Slot} */ ({ name, label: titleOf(name), place: "mention", kind, usual: undefined, schema: {} });
  });
  return [...slots, ...mentioned];
}
