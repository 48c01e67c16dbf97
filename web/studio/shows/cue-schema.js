// The keys of a cue that its form has controls for. The references are into the effects' schema.

import { schemaOf } from "../scenes/params.js";
import { vectorSchema } from "../scenes/remote-form.js";
import { MAX_AT } from "./cues.js";

/** @param {Record<string, any>} rules */
function orParam(rules) {
  return { ...rules, $ref: "#/$defs/or_param", type: [rules.type, "object"].flat() };
}

/** @param {string} description @param {number} usual @param {number} [minimum] @param {number} [maximum] */
function number(description, usual, minimum, maximum) {
  return orParam({ description, type: "number", default: usual, minimum, maximum });
}

/** @param {string} description */
function point(description) {
  return { ...vectorSchema(description), items: orParam({ type: "number" }), default: [0, 0] };
}

const SETUP = {
  position: point("Where it is."),
  rotation: number("Degrees by which it is turned, anticlockwise.", 0),
  scale: number("Makes it larger or smaller.", 1, 0.001, 1000),
  intensity: number("Gives it more particles, or fewer.", 1, 0, 10),
  tint: orParam({ description: "A CSS colour that tints its particles.", type: "string", default: "#ffffff" }),
  target: point("Where its particles head, in an effect that has a target."),
};
const CHANGE = { glide: number("Seconds that the change takes. At 0 it jumps.", 1, 0, 600), ...SETUP };

/** By type, besides the time and what it is about. @type {Record<string, Record<string, any>>} */
export const CUE_KEYS = {
  spawn: SETUP,
  move: CHANGE,
  update: CHANGE,
  burst: {
    count: orParam({ description: "How many particles.", type: "integer", default: 100, minimum: 0 }),
    position: SETUP.position,
  },
};

/** Where the key alone would puzzle. @type {Record<string, string>} */
export const LABELS = {
  at: "Time (s)",
  glide: "Takes (s)",
  lifetime: "Lasts (s)",
  active: "On for (s)",
  sleep: "Pause (s)",
  cycles: "Times",
  delay: "Delay (s)",
  prewarm: "Head start (s)",
};

/** @param {string} type @param {Record<string, any>} declared The parameters of its effect. */
export function cueSchema(type, declared) {
  const params = Object.entries(declared).map(([name, it]) => [
    name,
    orParam({ ...schemaOf(it.default, it), default: it.default }),
  ]);
  const properties = {
    at: number("Seconds from the start of the show.", 0, 0, MAX_AT),
    effect: orParam({ type: "string" }),
    ...CUE_KEYS[type],
    schedule: { $ref: "#/$defs/schedule" },
    params: { type: "object", properties: Object.fromEntries(params) },
  };
  return { type: "object", properties };
}
