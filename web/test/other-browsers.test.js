// Firefox and WebKit, against the doctor's checksums and a server's.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { eventually, startServer } from "./support/index.js";
import { startFirefox, startScreen, startWebKit } from "./support/other-browsers.js";

/** Between them they have most modules, children, and every kind of solid. */
const GOLDENS = ["children and forces", "shapes in a vortex", "solids and swirls", "local orbits"];

let server, screen;

before(async () => {
  [server, screen] = await Promise.all([startServer(), startScreen()]);
  await server.call("PUT /v1/scenes/s", { camera: { height: 9 } });
  await server.call("POST /v1/scenes/s/emitters", { effect: "campfire" });
});

after(() => Promise.all([server?.close(), screen?.close()]));

describe("another browser", { concurrency: true }, () => {
  for (const [name, start] of Object.entries({ Firefox: startFirefox, WebKit: startWebKit })) {
    test(`${name} passes the doctor's checks, and shows a scene with the server's checksum`, async (context) => {
      const browser = await start(screen.env);
      context.after(() => browser.close());
      await browser.visit(`${server.url}/doctor?${new URLSearchParams(GOLDENS.map((it) => ["only", it]))}`);
      const verdict = await eventually("it has a verdict", () => browser.evaluate("document.body.dataset.ok"), 400_000);
      const result = await browser.evaluate("document.querySelector('pre').textContent");
      context.diagnostic(result);
      assert.equal(verdict, "true", result);
      for (const golden of GOLDENS) assert.match(result, new RegExp(`^ok .* ${golden}$`, "m"));

      await browser.visit(`${server.url}/view/s?name=${name}`);
      const listed = await eventually("it reports", async () => {
        const { viewers } = await server.call("GET /v1/scenes/s/viewers");
        return viewers.find((it) => it.name === name && it.particles > 0);
      });
      assert.deepEqual([listed.self_test_passed, listed.device_problem], [true, null]);
      const expected = await server.checksum("s", await server.tick("s"));
      const { adapter, ...found } = await browser.evaluate(`sparkcast.checksumAt(${expected.tick})`);
      assert.deepEqual(found, expected, adapter);
    });
  }
});
