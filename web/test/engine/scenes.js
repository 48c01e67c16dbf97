// The effects and commands that the engine's tests play. Layers share their modules where they can, since
// SwiftShader takes seconds to compile each new combination.

import { PNG } from "pngjs";

const SCATTERED = [
  { type: "box", size: [2, 2, 2] },
  {
    type: "constant",
    velocity: [
      [-1, 1],
      [-1, 1],
      [-1, 1],
    ],
  },
];

/** Every kind of birth, in world and local space, with children. */
export function steered(rate) {
  const chasing = { life: [0.3, 0.8], init: SCATTERED, update: [{ type: "attract", acceleration: 9, to: "target" }] };
  const inheriting = [
    { type: "point", position: [0.5, 0] },
    { type: "inherit_velocity", share: 0.5 },
  ];
  const bursts = [{ at: 0.2, count: [5, 9] }];
  return {
    schedule: { active: [0.5, 0.9], sleep: [0.05, 0.1], prewarm: 1 },
    layers: [
      { ...chasing, name: "rate", emit: { rate, burst: [20, 30], bursts, per_tick: [0.5, 2.5] } },
      { ...chasing, emit: { rate: [100, 300], per_distance: 40, max_rate: 240, delay: 0.1, duration: 0.3 } },
      {
        ...chasing,
        emit: {
          rate: {
            keys: [
              [0, 0],
              [0.3, 700],
              [1, 50],
            ],
          },
        },
      },
      { ...chasing, emit: { population: [90, 110], first_life: [0.05, 0.3] } },
      { ...chasing, emit: { rate: 77.7 }, space: "local" },
      {
        life: 0.3,
        init: inheriting,
        emit: { population: 7, rate: 20 },
        on_death: [{ layer: "child", count: [50, 70] }],
      },
      { name: "child", life: [0.1, 0.4], init: [{ type: "circle", radius: 1, evenly: 7 }] },
    ],
  };
}

/** Requests, each with the path after the scene's. Every track jumps and glides. */
export const STEERING = [
  ["PATCH /emitters/a", { position: [4, 1, -2], target: [-3, 2], glide: 0.7 }],
  ["PATCH /emitters/a", { rotation: 400, scale: 2.5, intensity: 2.4, glide: 0.5 }],
  ["POST /emitters/a/burst", { count: 150, position: [1, 2, 3], layer: "rate" }],
  [
    "PUT /emitters/b",
    { effect: "steered", position: [-3999999.3, 123456.7], rotation: [0.3, -0.5, 0.1, 0.8], scale: 0.03 },
  ],
  ["POST /emitters/a/pause"],
  ["POST /emitters/a/burst", { count: 3 }],
  ["POST /emitters/a/resume"],
  ["PATCH /emitters/a", { position: [-2, 0], rotation: [0.5, 0.1, -0.7, 0.2], intensity: 0.6 }],
  ["PATCH /emitters/b", { position: [-3999990, 123450], rotation: [-0.6, 0.1, 0.2, 0.3], glide: 0.4 }],
  ["edit"],
  ["PATCH /emitters/a", { position: [0, 5], tint: "red", glide: 3 }],
  ["DELETE /emitters/b?particles=clear"],
];

/** Parameters of every kind: in modules, in looks, in births, and one that takes another program. */
export function tunable(rate) {
  const param = (name) => ({ param: name });
  const limited = (usual, min, max) => ({ default: usual, min, max });
  const update = [
    { type: "gravity", acceleration: [0, param("push")] },
    { type: "orbit", speed: param("whirl") },
  ];
  const init = [{ type: "velocity_2d", speed: param("speed") }];
  const look = { size: param("size"), color: { from: param("color"), to: "#20f" }, spin: param("whirl") };
  return {
    params: {
      push: limited(-2, -20, 20),
      whirl: limited(30, -200, 200),
      speed: limited([1, 2], 0, 9),
      rate: limited(rate, 0, 1000),
      life: limited(0.6, 0.1, 1),
      count: limited(1, 0, 4),
      size: limited([0.2, 0.3], 0, 2),
      color: { default: "orange" },
      texture: { default: "square" },
    },
    layers: [
      {
        emit: { rate: param("rate") },
        life: param("life"),
        init,
        update,
        look: { ...look, texture: param("texture") },
        on_death: [{ layer: "child", count: param("count"), inherit_color: true }],
      },
      { name: "child", life: 0.3, init, update, look: { size: 0.2 } },
    ],
  };
}

/** Patches for that. Values jump, glide and are interrupted, across editions that share a program and that do not. */
export const TUNING = [
  { params: { push: 7.3, speed: [0.3, 5] }, glide: 0.7 },
  { params: { push: -11, whirl: -170, color: "#0f8" }, glide: 0.3 },
  { params: { life: 0.4, count: 2, speed: 3 }, glide: 0.4 },
  { params: { texture: "disc", whirl: 90 } },
  { params: { texture: null, push: 3 }, visible_within: 9, glide: 0.2 },
  { params: { size: [0.5, 0.9], color: "#f28", speed: [2, 4] }, glide: 2 },
];

/** Four frames of other colours, none of them symmetric, and fading toward the right. */
export function flipbook() {
  const picture = new PNG({ width: 48, height: 40 });
  for (let at = 0; at < 48 * 40; at++) {
    const [x, y] = [at % 48, Math.floor(at / 48)];
    picture.data.set([x < 24 ? 255 : 40, y < 20 ? 220 : 30, (y % 20) * 12, 255 - (x % 24) * 10], at * 4);
  }
  return PNG.sync.write(picture);
}

/** A patch for each way of drawing that the gallery lacks. */
export function looks() {
  const patch = (index, look, rest) => ({
    life: 60,
    emit: { burst: 40 },
    init: [
      { type: "box", size: [1.5, 1.5, 1.5] },
      { type: "point", position: [(index % 4) * 2.6 - 3.9, index < 4 ? 1.3 : -1.3] },
    ],
    look: { size: [0.5, 0.9], rotation: [0, 360], palette: ["#f83", "#3af", "#cf6"], ...look },
    ...rest,
  });
  const frames = { texture: "frames", flipbook: { columns: 2, rows: 2, fps: 0, random_start: true } };
  // As the effects of 2D engines have them.
  const imported = {
    color_space: "srgb",
    color: "#a98",
    color_variance: { from: [0.4, 0.2, 0.4, 0], to: [0, 0, 0, 0] },
    size: { from: [0.3, 0.7], by: [-0.2, 0.2] },
  };
  const course = [
    { type: "radius_over_life", to: [1, 2] },
    { type: "velocity_over_life", speed: { from: [0, 1], to: 2 }, turn: [0, 360] },
  ];
  return {
    layers: [
      patch(0, frames),
      patch(1, { ...frames, blend: "premultiplied", alpha: 0.3 }),
      patch(2, { texture: "square", sort: "depth" }, { emit: { burst: 200 } }),
      patch(3, { texture: "disc", blend: "multiply" }),
      patch(4, { texture: "ring", blend: "screen" }),
      patch(5, { texture: "star", blend: "add", brightness: 6, height: 1.4, facing: [0, 0.6, 0.8] }),
      patch(6, { texture: "puff", sort: "depth" }),
      patch(7, { ...frames, ...imported, blend: "premultiplied" }, { update: course }),
      patch(7, { ...imported, blend: "add_color", brightness: 0.2 }, { update: course }),
    ],
  };
}
