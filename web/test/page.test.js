// The page /view/{scene}, in Chromium.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { eventually, find, openPage, screenshot, sparkcast, startBrowser, startServer } from "./support/index.js";
import { readVectors } from "./support/vectors.js";

const ADMIN = "the-admin-token";
const FLAT = { camera: { height: 9 }, background: "#000080" };
/** A unit is 20 pixels in a test's window. */
const SWARM = {
  layers: [
    {
      emit: { rate: 60 },
      life: 1,
      init: [{ type: "velocity_2d", speed: [1, 2] }],
      update: [{ type: "attract", to: "emitter", acceleration: 20 }],
      look: { size: 0.6, color: "red", texture: "square" },
    },
  ],
};

const isRed = (r, g, b, a) => r > 180 && g < 80 && b < 80 && a > 200;
const isShown = (r, g, b, a) => a > 0;
let server, browser;

before(async () => {
  [server, browser] = await Promise.all([startServer("--token", ADMIN), startBrowser()]);
  await server.call("PUT /v1/effects/red", SWARM);
});
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
after(() => Promise.all([browser?.close(), server?.close()]));

async function stage(scene, settings = FLAT) {
  await server.call(`PUT /v1/scenes/${scene}`, settings);
  await server.call(`PUT /v1/scenes/${scene}/emitters/red`, { effect: "red" });
}

const view = (scene, query = "", options = {}) =>
  openPage(browser, `${server.url}/view/${scene}?${query}&token=${ADMIN}`, options);
const seeRed = (page, isRight = () => true) =>
  eventually("red shows", async () => {
    const red = find(await screenshot(page), isRed);
    return red.count > 20 && isRight(red) && red;
  });
const reach = (page, state) => page.waitForFunction((state) => window.sparkcast.status.state === state, state);
const tallyOf = ({ tick, particles, checksum }) => ({ tick, particles, checksum });

async function assertAgrees(page, scene, tick) {
  const found = page.evaluate((tick) => window.sparkcast.checksumAt(tick), tick);
  const expected = tallyOf(await server.checksum(scene, tick));
  assert.ok(expected.particles > 0);
  assert.deepEqual(tallyOf(await found), expected);
  return expected;
}

test("a drag in one page gives the same checksum in another, on the server and in the native viewer", async () => {
  await stage("drag");
  const [first, second] = await Promise.all([view("drag", "backend=webgpu&name=first"), view("drag", "backend=webgl2")]);
  await Promise.all([seeRed(first), seeRed(second)]);
  await first.mouse.move(160, 90);
  await first.mouse.down();
  await first.mouse.move(240, 50, { steps: 6 });
  await first.mouse.up();
  await eventually("the emitter arrives", async () => {
    const [x, y] = (await server.call("GET /v1/scenes/drag/emitters/red")).position;
    return Math.hypot(x - 4, y - 2) < 0.01;
  });
  const tick = await server.tick("drag");
  const native = sparkcast("view", `${server.url}/view/drag?token=${ADMIN}`, "--headless", "--tick", tick);
  const [expected] = await Promise.all([first, second].map((page) => assertAgrees(page, "drag", tick)));
  assert.deepEqual(tallyOf(await native), expected);
  await seeRed(second, ({ x, y }) => Math.hypot(x - 240, y - 50) < 8);
  await eventually("it reports", async () => {
    const { viewers } = await server.call("GET /v1/scenes/drag/viewers");
    return viewers.some((it) => it.name === "first" && it.frame_rate > 0 && it.particles > 0 && it.adapter);
  });
  assert.deepEqual([...first.problems, ...second.problems], []);
});

test("on a phone a tap fires an effect where it lands, and two fingers zoom", async () => {
  await server.call("PUT /v1/scenes/phone", FLAT);
  const page = await view("phone", "effect=red", { viewport: { width: 200, height: 360 }, deviceScaleFactor: 2, hasTouch: true });
  await page.evaluate(() => window.sparkcast.ready);
  assert.equal(await page.evaluate(() => window.sparkcast.canvas.width), 400);
  await page.touchscreen.tap(60, 100);
  const fired = await eventually("it fires", async () => (await server.call("GET /v1/scenes/phone/emitters")).emitters[0]);
  assert.deepEqual([fired.effect, ...fired.position.map((part) => +part.toFixed(3))], ["red", -1, 2, 0]);

  const session = await page.context().newCDPSession(page);
  const touch = (type, ...xs) =>
    session.send("Input.dispatchTouchEvent", { type, touchPoints: xs.map((x, id) => ({ x, y: 180, id })) });
  const isUnitWide = (pixels) => Math.abs(window.sparkcast.toScreen([1, 0])[0] - 100 - pixels) < 1;
  await touch("touchStart", 80, 120);
  await touch("touchMove", 60, 140);
  await touch("touchEnd");
  await page.waitForFunction(isUnitWide, 80);
  await page.keyboard.press("f");
  await page.waitForFunction(isUnitWide, 40);
});

test("a hidden page comes back with its particles at their true age, and frames a scene that has no camera", async () => {
  await server.call("PUT /v1/scenes/hidden", {});
  // Headless Chromium hides no tab, so this withholds frames as it would.
  const withholdFrames = () => {
    const request = requestAnimationFrame;
    window.requestAnimationFrame = (callback) => (window.isAway ? (window.resume = () => request(callback)) : request(callback));
  };
  const page = await view("hidden", "", { prepare: (page) => page.addInitScript(withholdFrames) });
  await page.evaluate(() => window.sparkcast.ready.then(() => (window.isAway = true)));
  const { tick } = await server.call("POST /v1/scenes/hidden/emitters", { effect: "red", position: [12, 0] });
  await server.checksum("hidden", tick + 90);
  const firstFrame = await page.evaluate(
    () =>
      new Promise((resolve) => {
        window.sparkcast.on("frame", resolve);
        window.isAway = false;
        window.resume();
      }),
  );
  assert.ok(firstFrame.tick >= tick + 80);
  assert.equal((await assertAgrees(page, "hidden", firstFrame.tick)).particles, 60);
  await seeRed(page, ({ x }) => Math.abs(x - 160) < 40);
});

test("with reduced motion it stands still until it is played", async () => {
  await stage("calm");
  await server.checksum("calm", (await server.tick("calm")) + 20);
  const page = await view("calm", "", { reducedMotion: "reduce" });
  await seeRed(page);
  await page.evaluate(() => {
    window.framesDrawn = 0;
    window.sparkcast.on("frame", () => window.framesDrawn++);
  });
  await server.checksum("calm", (await server.tick("calm")) + 20);
  assert.equal(await page.evaluate(() => window.framesDrawn), 0);
  await page.getByRole("button", { name: "Pause", pressed: true }).click();
  await page.waitForFunction(() => window.framesDrawn > 3);
});

test("a tile shows its own part of the wall", async () => {
  await server.call("PUT /v1/scenes/wall", FLAT);
  await server.call("POST /v1/scenes/wall/emitters", { effect: "red", position: [6, 2] });
  const page = await view("wall", "tile=2x1:1,0&bezel=40&offset=16");
  await seeRed(page, ({ x, y }) => Math.hypot(x - 100, y - 50) < 6);
});

test("it says what is wrong, as text, and a new token lets it in", async () => {
  await stage("private");
  const page = await view("private", "name=<b>x</b>");
  assert.match(await page.getByRole("alert").innerText(), /"<b>x<\/b>" is not a name/);
  await page.goto(`${server.url}/view/private?tile=2x2:2,0`);
  assert.match(await page.getByRole("alert").innerText(), /a tile within its wall/);
  await page.goto(`${server.url}/view/private`);
  await page.getByText("This scene is private").waitFor();
  const { token } = await server.call("POST /v1/tokens", { scenes: ["private"], role: "view" });
  await page.evaluate((token) => window.sparkcast.renew(token), token);
  await seeRed(page);
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.equal(await page.evaluate(() => window.sparkcast.stop("red").catch((error) => error.status)), 403);
  const joinedAs = async () => (await server.call("GET /v1/scenes/private/viewers")).viewers.map(({ id }) => id);
  const before = await joinedAs();
  await page.evaluate((token) => (window.sparkcast.renew(token), window.sparkcast.stop("red")), ADMIN);
  assert.deepEqual(await joinedAs(), before);
  await assert.rejects(
    page.evaluate(() => window.sparkcast.checksumAt(1)),
    /too long ago/,
  );
});

test("it comes back after a restart of the server, and an overlay shows nothing meanwhile", async () => {
  await stage("restart");
  await server.call("PUT /v1/scenes/overlay", FLAT);
  const [page, overlay] = await Promise.all([view("restart"), view("overlay", "transparent")]);
  await Promise.all([page, overlay].map((it) => reach(it, "live")));
  await server.kill();
  await page.getByText("Reconnecting").waitFor();
  await overlay.mouse.move(160, 150);
  await overlay.getByText("Reconnecting").waitFor({ state: "attached" });
  assert.equal(find(await screenshot(overlay), isShown).count, 0);

  await server.start();
  const { tick } = await server.call("PATCH /v1/scenes/restart/emitters/red", { position: [2, 0], glide: 0.2 });
  await assertAgrees(page, "restart", tick + 15);
  const trigger = await server.call("PUT /v1/scenes/overlay/triggers/cheer", { command: { type: "spawn", effect: "red" } });
  await fetch(server.url + trigger.url, { method: "POST" });
  await seeRed(overlay);
  assert.ok(find(await screenshot(overlay), isShown).count < (320 * 180) / 10);
});

test("it gives the checksums of the conformance vectors", async () => {
  let socket, time;
  const prepare = (page) =>
    page.routeWebSocket(/stream/, (route) => {
      socket = route;
      route.onMessage((text) => {
        const { type, sent } = JSON.parse(text);
        if (type === "probe" && time) route.send(JSON.stringify({ type: "clock", sent, ...time }));
      });
    });
  const page = await view("vectors", "transparent&paused", { prepare });
  await eventually("it connects", () => socket);
  for (const [name, lines] of readVectors()) {
    for (const line of lines) {
      if (line.type === "snapshot") time = { time: line.time, settled: line.settled };
      socket.send(JSON.stringify(line));
      if (line.type !== "expect") continue;
      time = { time: Math.floor((line.tick / 60) * 1e6), settled: line.tick };
      const found = await page.evaluate((tick) => window.sparkcast.checksumAt(tick), line.tick);
      assert.deepEqual(tallyOf(found), tallyOf(line), name);
    }
  }
});
