// Records the conformance vectors that are missing. The checksums are the server's, and the births are this
// client's, which tests/vectors.rs then holds against the server's own code.

import { existsSync, writeFileSync } from "node:fs";
import { SIMULATION } from "../../src/client/address.js";
import { Timeline } from "../../src/timeline/timeline.js";
import { TUNING, tunable } from "../engine/scenes.js";
import { eventually } from "./browser.js";
import { startServer } from "./server.js";
import { birthsDuring, VECTORS } from "./vectors.js";

const server = await startServer();

async function listen(scene) {
  const socket = new WebSocket(`ws${server.url.slice(4)}/v1/scenes/${scene}/stream?simulation=${SIMULATION}`);
  const lines = [];
  let [timeline, settled, from] = [];
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "snapshot") [timeline, from] = [new Timeline(message.timeline), message.settled - 30];
    if (message.type === "frame") message.events.forEach((event) => timeline.apply(event));
    settled = message.settled ?? settled;
    if (message.type !== "clock") lines.push(data);
  };
  await eventually("the snapshot comes", () => timeline);
  return {
    hear: (type) => eventually(type, () => lines.some((line) => line.includes(`"type":"${type}"`))),
    async expectIn(ticks) {
      const { tick, particles, checksum } = await server.checksum(scene, (await server.tick(scene)) + ticks);
      await eventually("it settles", () => socket.send('{"type":"probe","sent":0}') ?? settled >= tick);
      from = Math.max(from, tick - 60);
      const births = birthsDuring(timeline, from, tick);
      lines.push(JSON.stringify({ type: "expect", tick, particles, checksum, from, births }));
      from = tick + 1;
    },
    save(name) {
      const file = new URL(`${name}.jsonl`, VECTORS);
      if (!existsSync(file)) writeFileSync(file, `${lines.join("\n")}\n`);
      socket.close();
    },
  };
}

const SCATTER = [{ type: "velocity_2d", speed: [1, 3] }];
const FALL = [{ type: "gravity", acceleration: [0, -9] }];

async function recordEmission() {
  await server.call("PUT /v1/scenes/emission", { audit: 0 });
  const viewer = await listen("emission");
  const emits = [
    { rate: 17.5 },
    { rate: [5, 30] },
    { rate: { keys: [[0.1, 5], [0.4, 50], [0.9, 0]] } }, // prettier-ignore
    { burst: [2, 5], bursts: [{ at: 0.2, count: [1, 4] }], rate: 4 },
    { per_tick: [0.5, 2.5], delay: 0.1, duration: 0.1 },
    { per_distance: 4, max_rate: 120 },
    { population: [3, 5], first_life: [0.05, 0.3] },
  ];
  const layers = emits.map((emit) => ({ emit, life: [0.2, 0.5], init: SCATTER }));
  layers.push({ emit: { rate: 12, population: 2 }, life: 0.4, init: [{ type: "circle", radius: 1, evenly: 5 }] });
  const emitter = "/v1/scenes/emission/emitters/all";
  await server.call(`PUT ${emitter}`, { effect: { schedule: { active: 0.7, sleep: 0.2, cycles: 2 }, layers } });
  await server.call(`PATCH ${emitter}`, { position: [3, -1], scale: 0.7, glide: 0.4 });
  await viewer.expectIn(25);
  await server.call(`PATCH ${emitter}`, { position: [-2, 1], glide: 0.06 });
  await viewer.expectIn(15);
  await server.call(`PATCH ${emitter}`, { intensity: 1.6, glide: 0.5 });
  await viewer.expectIn(40);
  viewer.save("emission");
}

async function recordChildren() {
  await server.call("PUT /v1/scenes/children", { audit: 1.5 });
  const viewer = await listen("children");
  const floor = { type: "collide", shape: "plane", position: [0, -0.5], bounce: 0.5 };
  const parent = {
    emit: { rate: 6 },
    space: "local",
    life: [0.5, 0.8],
    init: SCATTER,
    update: [...FALL, floor],
    on_death: [{ layer: "spark", count: [1, 3], inherit_velocity: 0.5 }],
    on_collision: [{ layer: "spark", count: 2 }],
    on_path: [{ layer: "spark", rate: 7 }],
    events: ["died"],
  };
  const spark = {
    name: "spark",
    life: 0.4,
    init: SCATTER,
    update: [{ type: "kill", shape: "plane", position: [0, -0.7] }],
  };
  const emitter = "/v1/scenes/children/emitters/family";
  await server.call(`PUT ${emitter}`, { effect: { layers: [parent, spark] }, position: [1000.25, -3, 2] });
  await server.call(`PATCH ${emitter}`, { rotation: 40, glide: 1 });
  await viewer.expectIn(50);
  await viewer.hear("checksum");
  await viewer.expectIn(1);
  viewer.save("children");
}

async function recordEvents() {
  const scene = "/v1/scenes/events";
  const emitter = `${scene}/emitters/torch`;
  const effect = (rate) => ({
    schedule: { prewarm: 0.5, active: 3, sleep: 0.1 },
    layers: [
      { emit: { rate }, life: [0.6, 1], init: SCATTER, update: [{ type: "attract", to: "target", acceleration: 5 }] },
      { emit: { population: 3 }, life: [0.6, 1], init: SCATTER },
    ],
  });
  await server.call(`PUT ${scene}`, { audit: 0 });
  await server.call("PUT /v1/effects/torch", effect(12));
  const early = await listen("events");
  await server.call(`PATCH ${scene}`, { background: "navy", camera: { height: 8 } });
  await server.call(`PUT ${emitter}`, { effect: "torch", position: [1, 2], anchor: "hand" });
  await early.expectIn(10);
  const setup = { position: [-2, 0, 1], target: [3, 3], rotation: 100, scale: 1.5, intensity: 0.7, tint: "teal" };
  await server.call(`PATCH ${emitter}`, { ...setup, glide: 0.5 });
  await early.expectIn(10);
  await server.call(`POST ${emitter}/pause`);
  await server.call(`POST ${emitter}/burst`, { count: 3, position: [5, 5] });
  await server.call(`PATCH ${emitter}`, { position: [0, 1], rotation: [0.6, 0, 0, 0.8] });
  await early.expectIn(10);
  await server.call(`POST ${emitter}/resume`);
  await early.expectIn(10);
  await server.call("PUT /v1/effects/torch", effect(20));
  await server.call(`POST ${emitter}/burst`, { count: 2, layer: "0" });
  await early.expectIn(10);
  const late = await listen("events");
  await Promise.all([early.expectIn(10), late.expectIn(10)]);
  late.save("late-join");
  await early.hear("outlived");
  await early.expectIn(1);
  await server.call(`DELETE ${emitter}?particles=clear`);
  await early.expectIn(10);
  await early.hear("forgotten");
  await server.call(`PUT ${emitter}`, { effect: "torch" });
  await early.expectIn(10);
  early.save("events");
}

async function recordParams() {
  const emitter = "/v1/scenes/params/emitters/tuned";
  await server.call("PUT /v1/scenes/params", { audit: 0 });
  const early = await listen("params");
  await server.call(`PUT ${emitter}`, { effect: tunable(10), params: { rate: 25, push: 1.5, color: "teal" } });
  for (const patch of TUNING) {
    await early.expectIn(12);
    await server.call(`PATCH ${emitter}`, patch);
  }
  const late = await listen("params");
  await Promise.all([early.expectIn(20), late.expectIn(20)]);
  early.save("params");
  late.save("params-late-join");
}

await Promise.all([recordEmission(), recordChildren(), recordEvents(), recordParams()]).finally(() => server.close());
