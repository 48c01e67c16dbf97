// Live parameters and `visible_within`, against the server's checksums and the native viewer's picture.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Table } from "../src/sim/table.js";
import { Timeline } from "../src/timeline/timeline.js";
import { follow, nativePicture, onEach, openViewer, pictureOf, snapshot, tallyAfterJoin } from "./engine/page.js";
import { assertClose, difference } from "./engine/pictures.js";
import { TUNING, tunable } from "./engine/scenes.js";
import { BACKENDS, eventually, startBrowser, startServer } from "./support/index.js";

const SIZE = { width: 256, height: 144 };

let server, browser, pages;
/** All that a viewer was sent from the start, the server's checksums along the way, and a snapshot at the end. */
let messages, checksums, late, native;

before(async () => {
  [server, browser] = await Promise.all([startServer(), startBrowser()]);
  pages = await Promise.all(BACKENDS.map((backend) => openViewer(browser, server, backend)));
  const scene = "/v1/scenes/tuned";
  await server.call("PUT /v1/effects/tunable", tunable(200));
  await server.call(`PUT ${scene}`, { audit: 1.5, camera: { position: [1, 1, 7.5], fov: 50 } });
  await pages[0].evaluate(async () => (window.stream = await window.listen("tuned")));
  const start = (id, x, params) => server.call(`PUT ${scene}/emitters/${id}`, { effect: "tunable", seed: 1, position: [x, 0], params });
  await start("usual", -4, {});
  await start("own", 4, { color: "cyan", life: 0.3, push: 9 });
  const { start_tick } = await start("a", 0, { rate: 300 });
  checksums = [await server.checksum("tuned", start_tick + 10)];
  for (const patch of TUNING) {
    await server.call(`PATCH ${scene}/emitters/a`, patch);
    checksums.push(await server.checksum("tuned", (await server.tick("tuned")) + 13));
  }
  late = (await snapshot(pages[0], "tuned")).timeline;
  native = await nativePicture(server, "tuned", checksums.at(-1).tick, SIZE);
  messages = await eventually("an audit has ended", async () => {
    const all = await pages[0].evaluate(() => window.stream.messages);
    return all.some(({ type }) => type === "checksum") && all;
  });
});

after(() => Promise.all([browser?.close(), server?.close()]));

const ticks = () => checksums.map(({ tick }) => tick);

test("it agrees with the server tick by tick, and looks as it does natively", () =>
  onEach(pages, async (page, backend) => {
    assert.deepEqual((await page.evaluate(follow, [messages, ticks(), 1, 0])).tallies, checksums, backend);
    await page.evaluate((tick) => window.viewer.advance(tick), ticks().at(-1));
    assertClose(await pictureOf(page, SIZE), native, 0.03, backend);
  }));

test("it agrees when frames are rare and events come late", () =>
  onEach(pages, async (page, backend) => {
    assert.deepEqual((await page.evaluate(follow, [messages, ticks(), 5, 9])).tallies, checksums, backend);
  }));

test("it agrees after a late join", () =>
  onEach(pages, async (page, backend) => {
    for (const expected of checksums) assert.deepEqual(await tallyAfterJoin(page, late, expected.tick), expected, backend);
    assertClose(await pictureOf(page, SIZE), native, 0.03, backend);
  }));

test("a flat view fades particles from three quarters of the distance across its plane", () =>
  onEach(pages, async (page, backend) => {
    const pictureWithin = async (visible_within) => {
      const emitters = late.emitters.map((it) => ({ ...it, visible_within }));
      await tallyAfterJoin(page, { ...late, emitters }, ticks().at(-1));
      // Depth does not count. A unit is 16 pixels.
      return pictureOf(page, { ...SIZE, camera: { center: [0, 0, 50], height: 9, yaw: 0, pitch: 0, distance: Infinity } });
    };
    const [whole, faded] = [await pictureWithin(undefined), await pictureWithin(4)];
    assert.ok(difference(faded, whole) > 0.05, backend);
    for (let at = 0; at < whole.data.length; at += 4) {
      const distance = Math.hypot(((at / 4) % 256) - 128, at / 1024 - 72) / 16;
      if (distance < 2.2) assert.equal(faded.data[at], whole.data[at], backend);
      if (distance > 4.8) assert.equal(faded.data[at], 0, backend);
    }
  }));

test("emitters with a colour each write their rows once, and leave none behind", () => {
  const created = messages.flatMap(({ events }) => events ?? []).find(({ id }) => id === "own");
  const [timeline, table] = [new Timeline({ programs: late.programs }), new Table()];
  const [alive, written] = [[], []];
  let most = 0;
  for (let tick = 0; tick < 600; tick++) {
    for (const emitter of [3 * tick, 3 * tick + 1, 3 * tick + 2]) {
      timeline.apply({ ...created, emitter });
      const edition = timeline.emitters.get(emitter).current;
      alive.push({ edition, program: timeline.programOf(edition) });
    }
    table.restart(alive.slice(-90), tick);
    written.push(table.rows - table.kept);
    most = Math.max(most, table.rows);
  }
  const each = written[1] / 3;
  assert.ok(each > 0 && each < 40 && most < 5000 + 200 * each, `${each} rows each, and ${most} in all`);
  assert.ok(written.reduce((a, b) => a + b) < 1.5 * each * alive.length);
});
