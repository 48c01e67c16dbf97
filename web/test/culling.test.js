// Emitters that no camera can see are skipped, and nothing that is shown or counted tells.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { extentOf } from "../src/sim/extent.js";
import { Timeline } from "../src/timeline/timeline.js";
import { onEach, openViewer, snapshot } from "./engine/page.js";
import { BACKENDS, startBrowser, startServer } from "./support/index.js";

const SIZE = { width: 64, height: 36 };
const flat = (x, y = 0) => ({ center: [x, y, 0], height: 9, yaw: 0, pitch: 0, distance: Infinity });

const torch = (rate, look) => ({
  params: { size: { default: 0.3, min: 0, max: 9 } },
  layers: [
    {
      emit: { rate },
      life: 2,
      init: [{ type: "velocity_2d", speed: [0.9, 1] }],
      look: { size: { param: "size" }, texture: "square", rotation: 45, ...look },
    },
  ],
});

/** Each is 100 units to the right of the last. */
const EMITTERS = {
  plain: {},
  large: { params: { size: 6 } },
  stretched: { effect: torch(60, { stretch: 1 }) },
  scaled: { scale: 3 },
  moved: {},
  burst: {},
  anchored: { anchor: "hand", position: [3, 0] },
  faded: { visible_within: 3 },
};

let server, browser, pages, timeline, expected;

before(async () => {
  [server, browser] = await Promise.all([startServer(), startBrowser()]);
  pages = await Promise.all(BACKENDS.map((backend) => openViewer(browser, server, backend)));
  const path = "/v1/scenes/level/emitters";
  for (const [at, [id, fields]] of Object.entries(EMITTERS).entries()) {
    const effect = { ...(fields.effect ?? torch(60)), schedule: { prewarm: 3 } };
    await server.call(`PUT ${path}/${id}`, { seed: at, position: [100 * at, 0], ...fields, effect });
  }
  const [{ tick }] = await Promise.all([
    server.call(`PATCH ${path}/moved`, { position: [400, 500] }),
    server.call(`PATCH ${path}/scaled`, { scale: 0.1 }),
    server.call(`POST ${path}/burst/burst`, { count: 50, position: [500, 500] }),
  ]);
  expected = await server.checksum("level", tick + 30);
  ({ timeline } = await snapshot(pages[0], "level"));
  await onEach(pages, (page) => page.evaluate(install, [timeline, expected.tick, SIZE]));
});

after(() => Promise.all([browser?.close(), server?.close()]));

/** Runs in the page. */
async function install([timeline, tick, size]) {
  const { viewer, canvas } = window;
  Object.assign(canvas, size);
  viewer.setAnchor("hand", { position: [600, 0], rotation: 90, scale: 2 });
  window.join = (shots, other = timeline) => {
    viewer.load(other);
    viewer.advance(tick, 0.5, shots);
  };
  window.shoot = ({ camera, tile }) => {
    viewer.draw(camera, { tile });
    return canvas.toDataURL();
  };
  window.count = async () => (await viewer.tally()).particles;
  // It has never seen an emitter, so it must have compiled for them unseen.
  window.join([]);
  await viewer.settle();
}

const inBoth = (script, argument, check) =>
  onEach(pages, async (page, backend) => check(await page.evaluate(script, argument), backend));

test("a camera that it was not told of has its picture in that very frame", () =>
  inBoth(
    async (camera) => {
      const [none, first] = [await window.count(), window.shoot({ camera })];
      const some = await window.count();
      window.join();
      await window.viewer.settle();
      return [none, some, first === window.shoot({ camera })];
    },
    flat(0),
    (found, backend) => assert.deepEqual(found, [0, 120, true], backend),
  ));

test("skipping changes no picture as a view's edge leaves each emitter", () => {
  const places = [...Object.keys(EMITTERS).map((_, at) => [100 * at, 0]), [400, 500], [500, 500], [600, 6]];
  const shots = places.flatMap(([x, y]) => [
    ...[8, 9.5, 11, 13.5].map((away) => ({ camera: flat(x + away, y) })),
    { camera: { ...flat(x, y - 6), yaw: 0.4, pitch: -0.2, distance: 1.6 } },
    { camera: flat(x, y + 1), tile: { x: 64, y: 36, width: 128, height: 72 } },
  ]);
  return inBoth(
    (shots) => {
      window.join();
      const whole = shots.map(window.shoot);
      const wrong = shots.filter((shot, at) => (window.join([shot]), window.shoot(shot) !== whole[at]));
      return { wrong, kinds: new Set(whole).size };
    },
    shots,
    ({ wrong, kinds }, backend) => {
      assert.deepEqual(wrong, [], backend);
      assert.ok(kinds > shots.length / 2, `${kinds} pictures differ`);
    },
  );
});

test("it computes only what some camera may see", () => {
  const wall = { width: 128, height: 72, y: 0 };
  const cases = [
    [[{ camera: flat(0) }, { camera: flat(100) }], 240],
    [[{ camera: flat(12) }], 0],
    [[{ camera: { ...flat(0), center: [0, 0, -20], distance: 1.6 } }], 0],
    [[{ camera: flat(5), tile: { ...wall, x: 0 } }], 120],
    [[{ camera: flat(5), tile: { ...wall, x: 64 } }], 0],
    [[{ camera: flat(704) }], 120],
    [[{ camera: flat(707) }], 0],
  ];
  return inBoth(
    async (cases) => {
      const counts = [];
      for (const [shots] of cases) counts.push((window.join(shots), await window.count()));
      return counts;
    },
    cases,
    (counts, backend) => assert.deepEqual(counts, cases.map(([, count]) => count), backend),
  );
});

test("what was just hidden is kept for half a second", () =>
  inBoth(
    async ([camera, tick]) => {
      window.join([{ camera }]);
      const counts = [];
      for (const later of [24, 40]) counts.push((window.viewer.advance(tick + later, 0, []), await window.count()));
      return counts;
    },
    [flat(0), expected.tick],
    (counts, backend) => assert.deepEqual(counts, [120, 0], backend),
  ));

test("checksums, audits and framing still have what is skipped", () =>
  inBoth(
    async ([camera, tick]) => {
      const { viewer } = window;
      window.join([{ camera }]);
      const tally = { tick, ...(await viewer.tally(tick)) };
      const samples = [];
      for (const shots of [undefined, [{ camera }]]) {
        window.join(shots);
        viewer.expectAudit(tick + 2, 0);
        viewer.advance(tick + 3, 0, shots);
        samples.push(await viewer.sample(tick + 2));
      }
      return { tally, samples, count: await window.count(), bounds: await viewer.bounds() };
    },
    [flat(0), expected.tick],
    ({ tally, samples, count, bounds }, backend) => {
      assert.deepEqual([tally, samples[1], count], [expected, samples[0], 120], backend);
      assert.ok(samples[0].particles > 20 && bounds.high[0] > 700, backend);
    },
  ));

/** An effect's extent after some seconds, and the box that the server finds around its particles. */
async function measure(effect, seconds) {
  const { timeline: wire, bounds } = await server.call("POST /web/preview", { effect, seed: 7, seconds });
  const timeline = new Timeline(wire);
  const [history] = timeline.emitters.values();
  return { bounds, ...extentOf(history, history.current, timeline.programOf(history.current), seconds * 60) };
}

test("each gallery effect is within its extent, and a large one is never skipped", async () => {
  for (const { name } of (await server.call("GET /v1/effects")).effects) {
    const { bounds, region } = await measure(name, 2);
    assert.ok([...bounds.low, ...bounds.high].every((part) => Math.abs(part) <= region[6]), name);
  }
  assert.deepEqual([(await measure(torch(60), 0.1)).isQuick, (await measure(torch(50000), 0.1)).isQuick], [true, false]);
});
