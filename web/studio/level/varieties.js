// The shapes of solid and the kinds of force: what a new one is like, and the fields that it has.

import { fixedObject, vectorSchema } from "../scenes/remote-form.js";

/**
 * @typedef {object} Variety
 * @property {"solid" | "force"} noun
 * @property {string} icon A path, 24 units square.
 * @property {Record<string, any>} fields The schema of each.
 * @property {(unit: number, up: number) => Record<string, any>} start A new one, about so large. `up` is 1 or -1.
 */

/** @param {string} description */
const length = (description) => ({ description, type: "number", minimum: 0, maximum: 1e6 });
/** @param {string} description */
const amount = (description) => ({ description, type: "number", minimum: -1e6, maximum: 1e6 });

const REACH = {
  radius: length("How far it reaches."),
  falloff: { description: "How it weakens toward its radius.", enum: ["linear", "none"] },
};

/** @type {Record<string, Variety>} */
export const VARIETIES = {
  box: {
    noun: "solid",
    icon: "M4 8.5h11.5V20H4zM4 8.5L8.5 4H20v11.5L15.5 20M15.5 8.5L20 4",
    fields: { size: vectorSchema("With no depth it is endless along z.") },
    start: (unit) => ({ size: [3 * unit, unit / 2, 3 * unit] }),
  },
  sphere: {
    noun: "solid",
    icon: "M4 12a8 8 0 1016 0 8 8 0 10-16 0a8 3 0 0016 0",
    fields: { radius: length("From its middle.") },
    start: (unit) => ({ radius: unit }),
  },
  capsule: {
    noun: "solid",
    icon: "M7.5 8a4.5 4.5 0 019 0v8a4.5 4.5 0 01-9 0z",
    fields: { radius: length("From its axis."), height: length("Along y, with both ends.") },
    start: (unit) => ({ radius: unit / 2, height: 2 * unit }),
  },
  plane: {
    noun: "solid",
    icon: "M2 18l5-6h15l-5 6zM12 15V5M9.5 7.5L12 5l2.5 2.5",
    fields: { normal: vectorSchema("The way that it faces.") },
    start: (_, up) => ({ normal: [0, up, 0] }),
  },
  polygon: {
    noun: "solid",
    icon: "M4 19V11l8-6 8 6v8z",
    fields: { points: { description: "Its corners. It is endless along z.", type: "array", items: { type: "array" } } },
    start: (unit, up) => ({
      points: [-2, 0, 2].map((x) => [x * unit, x ? 0 : up * unit]),
    }),
  },
  heightmap: {
    noun: "solid",
    icon: "M3 19v-5l5-7 4 6 3-3 6 6v3z",
    fields: {
      texture: { description: "A stored picture, in which white is high.", type: "string" },
      size: vectorSchema("Its width, the height of white, and its depth."),
    },
    start: (unit) => ({ size: [8 * unit, unit, 8 * unit] }),
  },
  mesh: {
    noun: "solid",
    icon: "M12 3l8 6-2 10H6L4 9zM12 3l-2 9-6-3M10 12l8 7M10 12l10-3M10 12l-4 7",
    fields: {
      mesh: { description: "A stored or a built-in mesh.", type: "string" },
      scale: { description: "Multiplies the units of its file.", type: "number", minimum: 1e-6, maximum: 1e6 },
    },
    start: (unit) => ({ mesh: "rock", scale: 2 * unit }),
  },
  attractor: {
    noun: "force",
    icon: "M12 2v6M9.5 5.5L12 8l2.5-2.5M12 22v-6M9.5 18.5L12 16l2.5 2.5M2 12h6M5.5 9.5L8 12l-2.5 2.5M22 12h-6M18.5 9.5L16 12l2.5 2.5",
    fields: { ...REACH, acceleration: amount("Toward it, in units a second squared.") },
    start: (unit) => ({ radius: 3 * unit, acceleration: 20 * unit }),
  },
  vortex: {
    noun: "force",
    icon: "M12 12a2 2 0 014 0 4 4 0 01-8 0 6 6 0 0112 0 8 8 0 01-16 0",
    fields: {
      ...REACH,
      acceleration: amount("Around it, in units a second squared."),
      axis: vectorSchema("What it goes anticlockwise around."),
    },
    start: (unit) => ({ radius: 3 * unit, acceleration: 20 * unit }),
  },
  blast: {
    noun: "force",
    icon: "M12 3v5M12 16v5M3 12h5M16 12h5M5.5 5.5L9 9M15 15l3.5 3.5M18.5 5.5L15 9M9 15l-3.5 3.5",
    fields: {
      ...REACH,
      speed: amount("What it adds outward in all, in units a second."),
      duration: { description: "The seconds that it lasts.", type: "number", minimum: 0, maximum: 10 },
    },
    start: (unit) => ({ radius: 4 * unit, speed: 10 * unit }),
  },
};

/** The key that names a variety in the API. */
export const CHOOSERS = { solid: "shape", force: "kind" };

/** What the API means by `null`. @param {number} up @returns {Record<string, any>} */
export function usualFields(up) {
  return { normal: [0, up, 0], scale: 1, falloff: "linear", axis: [0, 0, 1], duration: 0.1, group: "" };
}

/** All that can be changed of one. @param {string} variety */
export function schemaOf(variety) {
  return fixedObject({
    position: vectorSchema("Where it is."),
    rotation: { description: "Degrees about z.", type: "number" },
    ...VARIETIES[variety]?.fields,
    group: { description: "The name by which layers can choose it.", type: "string" },
  });
}
