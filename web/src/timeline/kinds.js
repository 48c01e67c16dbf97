// The kinds of module. Both tables are written from kinds/src/lib.rs, by effect/src/modules/derived.rs.

/** @type {Record<string, {number: number}>} */
export const INIT_KINDS = {
  sphere: { number: 1 },
  box: { number: 2 },
  velocity: { number: 3 },
  velocity_2d: { number: 4 },
  radial_velocity: { number: 5 },
  constant_position: { number: 6 },
  constant_velocity: { number: 7 },
  transform_position: { number: 8 },
  transform_velocity: { number: 9 },
  line: { number: 10 },
  circle: { number: 11 },
  cone: { number: 12 },
  torus: { number: 13 },
  box_surface: { number: 14 },
  segments: { number: 15 },
  points: { number: 16 },
  headings: { number: 17 },
  inherit_velocity: { number: 18 },
  tether: { number: 19 },
  scatter: { number: 20 },
  patches: { number: 21 },
};

/** @type {Record<string, {number: number, cost: number, iterations: number, traits: string[]}>} */
// prettier-ignore
export const UPDATE_KINDS = {
  gravity: { number: 1, cost: 0, iterations: 0, traits: ["DampedVector"] },
  drag: { number: 2, cost: 4, iterations: 0, traits: [] },
  attract_to_emitter: { number: 3, cost: 4, iterations: 0, traits: ["DampedAmount", "ToEmitter"] },
  attract_to_target: { number: 4, cost: 4, iterations: 0, traits: ["DampedAmount", "ToTarget"] },
  attract_to_point: { number: 5, cost: 4, iterations: 0, traits: ["DampedAmount", "ToPoint", "Turned"] },
  speed_over_life: { number: 6, cost: 4, iterations: 0, traits: ["DampedVector", "Turned", "RecallsBirth"] },
  speed_limit: { number: 7, cost: 4, iterations: 0, traits: [] },
  vortex: { number: 8, cost: 4, iterations: 0, traits: ["DampedAmount", "Turned"] },
  home_on_emitter: { number: 9, cost: 200, iterations: 0, traits: ["DampedAmount", "ToEmitter", "Homing", "Shaped"] },
  home_on_target: { number: 10, cost: 200, iterations: 0, traits: ["DampedAmount", "ToTarget", "Homing", "Shaped"] },
  home_on_point: { number: 11, cost: 200, iterations: 0, traits: ["DampedAmount", "ToPoint", "Turned", "Homing", "Shaped"] },
  plane: { number: 12, cost: 64, iterations: 0, traits: ["Solid", "Shaped"] },
  ball: { number: 13, cost: 200, iterations: 0, traits: ["Solid", "Shaped"] },
  block: { number: 14, cost: 64, iterations: 0, traits: ["Solid", "Shaped"] },
  orbit: { number: 15, cost: 4, iterations: 0, traits: ["Turned"] },
  turbulence: { number: 16, cost: 40, iterations: 13, traits: ["DampedAmount", "Shaped"] },
  velocity_over_life: { number: 17, cost: 4, iterations: 0, traits: ["Shaped", "RecallsBirth"] },
  radius_over_life: { number: 18, cost: 4, iterations: 0, traits: ["RecallsBirth"] },
  assemble: { number: 19, cost: 12, iterations: 0, traits: ["RecallsBirth"] },
  wind: { number: 20, cost: 12, iterations: 0, traits: ["InLevel", "Shaped"] },
  forces: { number: 21, cost: 100, iterations: 1000, traits: ["DampedAmount", "InLevel", "Shaped"] },
  scene_solids: { number: 22, cost: 800, iterations: 8000, traits: ["InLevel", "Shaped"] },
};
