// A shooter sees their own shot at once, over a link with 200 ms of delay each way.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { BACKENDS, openPage, startBrowser, startServer, startSite } from "./support/index.js";

const DELAY = 200;
const SHOT = { params: { count: 20 }, schedule: { cycles: 1 }, position: [1, 2], rotation: 30, scale: 1.5, tint: "lime" };

let server, site, browser;

before(async () => {
  [site, browser] = await Promise.all([startSite(), startBrowser()]);
  server = await startServer("--allow-origin", site.url);
  site.files["/game.html"] = '<!doctype html><canvas style="width: 64px; height: 64px"></canvas>';
  const layer = { emit: { burst: { param: "count" } }, life: 30, init: [{ type: "circle", radius: 3 }], look: { size: 1 } };
  const params = { count: { default: 9, min: 1, max: 50 } };
  await server.call("PUT /v1/effects/flash", { params, schedule: { sleep: [1, 2] }, layers: [layer] });
});
after(() => Promise.all([browser?.close(), server?.close(), site?.close()]));

const slowLink = (page) =>
  page.routeWebSocket(/stream/, (near) => {
    const far = near.connectToServer();
    near.onMessage((message) => setTimeout(() => far.send(message), DELAY));
    far.onMessage((message) => setTimeout(() => near.send(message), DELAY));
  });

/** Gives the page a `cast`, and `picture()`, which draws a frame and gives its green. */
async function join([root, scene, backend, shot]) {
  const canvas = document.querySelector("canvas");
  const options = { canvas, backend, loop: false, camera: { height: 16 } };
  const cast = (window.cast = (await import(`${root}/sparkcast.js`)).connect(`${root}/view/${scene}`, options));
  await cast.preload([{ effect: "flash", ...shot }]);
  const pen = new OffscreenCanvas(64, 64).getContext("2d");
  window.picture = () => {
    cast.render();
    pen.drawImage(canvas, 0, 0);
    return [...pen.getImageData(0, 0, 64, 64).data.filter((_, at) => at % 4 === 1)];
  };
  window.picture();
}

for (const backend of BACKENDS) {
  test(`on ${backend}, the next frame has what the others will see, once, and a refused shot fades`, async () => {
    await server.call(`PUT /v1/scenes/${backend}`, { y_down: true, preload: ["flash"] });
    const page = await openPage(browser, `${site.url}/game.html`, { prepare: slowLink });
    await page.evaluate(join, [server.url, backend, backend, SHOT]);
    const { early, answer, counted, later } = await page.evaluate(async (shot) => {
      const answering = window.cast.spawn("flash", { ...shot, predict: true });
      const early = window.picture();
      const answer = await answering;
      const counted = await window.cast.checksumAt(answer.tick + 5);
      return { early, answer, counted, later: window.picture() };
    }, SHOT);
    assert.ok(answer.predicted && Math.max(...early) > 100);
    assert.deepEqual(later, early);
    assert.equal(counted.particles, 20);
    assert.equal(counted.checksum, (await server.checksum(backend, counted.tick)).checksum);

    const refusal = await page.evaluate(async () => {
      const answering = window.cast.spawn("flash", { schedule: { cycles: 1 }, lease: -1, predict: true });
      const shown = window.picture();
      const status = await answering.catch((error) => error.status);
      await new Promise((resolve) => setTimeout(resolve, 300));
      const { predicted } = await window.cast.spawn("flash", { predict: true, position: [99, 0] });
      return { shown, status, predicted, faded: window.picture() };
    });
    assert.deepEqual([refusal.status, refusal.predicted, refusal.faded], [422, false, early]);
    assert.notDeepEqual(refusal.shown, early);

    await page.evaluate(() => window.cast.destroy());
    await page.reload();
    await page.evaluate(join, [server.url, backend, backend, SHOT]);
    assert.deepEqual(await page.evaluate(() => window.picture()), early);
    await page.close();
  });
}
