// Preloading, and a compressed snapshot, in Chromium.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { PNG } from "pngjs";
import { BACKENDS, countCompiles, openPage, slowScreen, startBrowser, startServer } from "./support/index.js";

let server, browser;

before(async () => {
  [server, browser] = await Promise.all([startServer(), startBrowser()]);
  await server.call("PUT /v1/textures/rune", PNG.sync.write(new PNG({ width: 2, height: 2 })));
  await server.call("PUT /v1/effects/rune", { layers: [{ emit: { rate: 20 }, life: 1, look: { texture: "rune" } }] });
  // Its places make the snapshot large enough to be compressed.
  const init = [{ type: "sphere", radius: 1, evenly: 2000 }];
  await server.call("PUT /v1/effects/ball", { layers: [{ emit: { rate: 20 }, life: 1, init }] });
  const look = { mesh: "cube", lit: true, dissolve: { texture: "rune" } };
  await server.call("PUT /v1/effects/cubes", { layers: [{ emit: { rate: 20 }, life: 1, look }] });
});
after(() => Promise.all([browser?.close(), server?.close()]));

for (const backend of BACKENDS) {
  test(`on ${backend}, what the scene and the host preload compiles nothing when it fires`, async () => {
    await server.call(`PUT /v1/scenes/${backend}`, { preload: ["ball"] });
    let pieces = 0;
    const prepare = async (page) => {
      page.on("websocket", (it) => it.on("framereceived", ({ payload }) => (pieces += typeof payload !== "string")));
      await Promise.all([slowScreen, countCompiles].map((script) => page.addInitScript(script)));
    };
    const page = await openPage(browser, `${server.url}/view/${backend}?backend=${backend}`, { prepare });
    await page.waitForFunction(() => window.sparkcast);
    const found = await page.evaluate(async () => {
      const cast = window.sparkcast;
      let progress;
      cast.on("preload", (it) => (progress = it));
      const refusal = await cast.preload(["rume", "rune", "cubes"]).catch(({ status }) => status);
      await cast.preload();
      const before = window.compiles;
      await cast.spawn("ball", { rotation: 30 });
      await cast.spawn("cubes");
      const { tick } = await cast.spawn("rune");
      const { particles } = await cast.checksumAt(tick + 30);
      await new Promise((resolve) => cast.on("frame", (frame) => frame.tick > tick + 45 && resolve()));
      return { refusal, progress, hasParticles: particles > 10, hadCompiled: before > 0, compiles: window.compiles - before };
    });
    const progress = { ready: 3, total: 3 };
    assert.deepEqual(found, { refusal: 404, progress, hasParticles: true, hadCompiled: true, compiles: 0 });
    assert.ok(pieces >= 2);
    await page.close();
  });
}
