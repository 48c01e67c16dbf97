// The page /view/{scene}, in Chromium.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import {
  eventually,
  find,
  openPage,
  screenshot,
  slowScreen,
  sparkcast,
  startBrowser,
  startServer,
} from "./support/index.js";
import { outdatedUntilReload } from "./support/outdated.js";
import { readVectors } from "./support/vectors.js";

const ADMIN = "the-admin-token";
/** A unit is 20 pixels in a test's window. */
const FLAT = { camera: { height: 9 }, background: "#000080" };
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
after(() => Promise.all([browser?.close(), server?.close()]));

/** A test whose pages are closed after it. */
function check(name, body) {
  test(name, (context) => body(context).finally(() => Promise.all(browser.contexts().map((it) => it.close()))));
}

const view = (scene, query = "", { token = ADMIN, ...options } = {}) =>
  openPage(browser, `${server.url}/view/${scene}?${query}&token=${token}`, {
    prepare: (page) => page.addInitScript(slowScreen),
    ...options,
  });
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

check("a drag in one page gives the same checksum in another, on the server and in the native viewer", async () => {
  await server.call("PUT /v1/scenes/drag", FLAT);
  await server.call("PUT /v1/scenes/drag/emitters/red", { effect: "red" });
  const [first, second] = await Promise.all([
    view("drag", "backend=webgpu&name=first"),
    view("drag", "backend=webgl2"),
  ]);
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

check("a visitor drags what the host has shared, also after a refusal and past a nearer emitter", async () => {
  const path = "/v1/scenes/fair/emitters";
  await server.call("PUT /v1/scenes/fair", FLAT);
  await server.call(`PUT ${path}/kept`, { effect: "red" });
  await server.call(`PUT ${path}/swarm`, { effect: "red", position: [-4, 0] });
  const lamp = { layers: [{ emit: { rate: 5 }, life: 1 }] };
  await server.call(`PUT ${path}/lamp`, { effect: lamp, position: [5, 2], shared: true });
  const { token } = await server.call("POST /v1/tokens", { scenes: ["fair"], role: "play" });
  const page = await view("fair", "backend=webgl2", { token });
  await seeRed(page);
  async function drag(from, to) {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 3 });
    await page.mouse.up();
  }
  const arrives = (id, [x, y]) =>
    eventually(`${id} arrives`, async () => {
      const { position } = await server.call(`GET ${path}/${id}`);
      return Math.hypot(position[0] - x, position[1] - y) < 0.01;
    });

  await drag([80, 90], [80, 50]);
  await page.waitForFunction(() => window.sparkcast.toScreen([0, 2])[1] > 55);
  await page.keyboard.press("f");
  await page.waitForFunction(() => window.sparkcast.toScreen([0, 2])[1] < 51);
  await server.call(`PATCH ${path}/swarm`, { shared: true });
  await drag([150, 90], [120, 50]);
  await arrives("swarm", [-2, 2]);
  await drag([260, 50], [260, 110]);
  await arrives("lamp", [5, -1]);
  await arrives("kept", [0, 0]);
});

check("a tap fires one of the effects that the link allows", async () => {
  await server.call("PUT /v1/scenes/limited", FLAT);
  const { token } = await server.call("POST /v1/tokens", { scenes: ["limited"], role: "play", effects: ["red"] });
  const page = await view("limited", "backend=webgl2", { token });
  await page.evaluate(() => window.sparkcast.ready);
  await page.mouse.click(100, 60);
  // It fires once, and may be over before a slow machine has drawn it.
  const isThere = async () => (await server.call("GET /v1/scenes/limited/emitters")).emitters[0];
  assert.equal((await eventually("it fires", isThere)).effect, "red");
});

check("a page that was only tapped takes the camera that its scene is then given", async () => {
  await server.call("PUT /v1/scenes/tapped", {});
  const page = await view("tapped", "effect=red&backend=webgl2");
  await page.evaluate(() => window.sparkcast.ready);
  await page.mouse.click(100, 60);
  await page.getByRole("button", { name: "Reset the view" }).waitFor();
  await server.call("PATCH /v1/scenes/tapped", { camera: { center: [50, 0], height: 9 } });
  await page.waitForFunction(() => Math.abs(window.sparkcast.toScreen([51, 0])?.[0] - 180) < 1);
});

check("a visitor gets plain words for a tap or a link that is refused", async () => {
  await server.call("PUT /v1/scenes/square", { ...FLAT, public: true });
  const page = await openPage(browser, `${server.url}/view/square?effect=red&backend=webgl2`, {
    prepare: (page) => page.addInitScript(slowScreen),
  });
  await page.evaluate(() => window.sparkcast.ready);
  await page.mouse.click(100, 60);
  await page.getByText("To play, ask its host for a link").waitFor();
  await server.call("PATCH /v1/scenes/square", { public: false });
  const { token } = await server.call("POST /v1/tokens", { scenes: ["another"], role: "view" });
  for (const [given, words] of [
    [token, "It is for another scene"],
    [token.slice(0, -9), "A part of it is missing"],
  ]) {
    await page.goto(`${server.url}/view/square?backend=webgl2&token=${given}`);
    await page.getByRole("alert").getByText(words).waitFor();
  }
});

check("a mistyped address leads to the scene, or to plain words", async () => {
  const page = await openPage(browser, `${server.url}/view/closed/?backend=webgl2`);
  assert.equal(page.url(), `${server.url}/view/closed?backend=webgl2`);
  await page.getByText("This scene is private").waitFor();
  for (const path of ["/view/", "/view/my%20hall"]) {
    await page.goto(server.url + path);
    await page.getByText("Something in this address is wrong").waitFor();
  }
  for (const path of ["/view", "/hall"]) {
    await page.goto(server.url + path);
    await page.getByText("There is nothing at this address").waitFor();
  }
});

check("on a phone a tap fires an effect where it lands, and two fingers zoom", async () => {
  await server.call("PUT /v1/scenes/phone", FLAT);
  const page = await view("phone", "effect=red&backend=webgl2", {
    viewport: { width: 200, height: 360 },
    deviceScaleFactor: 2,
    hasTouch: true,
  });
  await page.evaluate(() => window.sparkcast.ready);
  assert.equal(await page.evaluate(() => document.querySelector("canvas").width), 400);
  await page.touchscreen.tap(60, 100);
  const fired = await eventually(
    "it fires",
    async () => (await server.call("GET /v1/scenes/phone/emitters")).emitters[0],
  );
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

check("a page on a scene that has no camera", async (context) => {
  await server.call("PUT /v1/scenes/hall", {});
  const { tick } = await server.call("PUT /v1/scenes/hall/emitters/red", { effect: "red", position: [12, 0] });
  await server.checksum("hall", tick + 20);
  const page = await view("hall", "", { reducedMotion: "reduce" });
  const pass = async (ticks) => (await server.checksum("hall", (await server.tick("hall")) + ticks)).tick;

  await context.test("frames what is there", () => seeRed(page, ({ x }) => Math.abs(x - 160) < 40));

  await context.test("stands still for reduced motion, until it is played", async () => {
    await page.evaluate(() => {
      window.drawn = [];
      window.sparkcast.on("frame", ({ tick }) => window.drawn.push(tick));
    });
    await pass(20);
    assert.deepEqual(await page.evaluate(() => window.drawn), []);
    await page.getByRole("button", { name: "Pause", pressed: true }).click();
    await page.waitForFunction(() => window.drawn.length > 2);
  });

  // Headless Chromium hides no tab, so its frames are withheld.
  await context.test("comes back from hiding with its particles at their true age", async () => {
    await page.evaluate(() => void Object.assign(window, { isAway: true, drawn: [] }));
    await server.call("POST /v1/scenes/hall/emitters", { effect: "red", position: [12, 1] });
    const present = await pass(70);
    await page.evaluate(() => (window.isAway = false));
    const first = await eventually("it draws", () => page.evaluate(() => window.drawn[0]));
    assert.ok(first >= present - 6, `${first} is before ${present}`);
    assert.equal((await assertAgrees(page, "hall", first)).particles, 120);
  });

  await context.test("comes back after a restart of the server, while an overlay shows nothing", async () => {
    await server.call("PUT /v1/scenes/overlay", FLAT);
    const overlay = await view("overlay", "transparent");
    await reach(overlay, "live");
    await server.kill();
    await page.getByText("Reconnecting").waitFor();
    await overlay.mouse.move(160, 150);
    await overlay.getByText("Reconnecting").waitFor({ state: "attached" });
    assert.equal(find(await screenshot(overlay), isShown).count, 0);
    await server.start();
    const { tick } = await server.call("POST /v1/scenes/hall/emitters", { effect: "red" });
    await assertAgrees(page, "hall", tick + 10);
  });
});

check("a transparent tile shows its own part of what a trigger fires, and no background", async () => {
  await server.call("PUT /v1/scenes/wall", FLAT);
  const page = await view("wall", "backend=webgl2&transparent&tile=2x1:1,0&bezel=40&offset=0.016");
  const command = { type: "spawn", effect: "red", position: [6, 2] };
  const trigger = await server.call("PUT /v1/scenes/wall/triggers/cheer", { command });
  await fetch(server.url + trigger.url, { method: "POST" });
  await seeRed(page, ({ x, y }) => Math.hypot(x - 100, y - 50) < 6);
  assert.ok(find(await screenshot(page), isShown).count < (320 * 180) / 10);
});

check("it says what is wrong, as text, and a new token lets it in", async () => {
  await server.call("PUT /v1/scenes/private", FLAT);
  const page = await view("private", "name=<b>x</b>");
  assert.match(await page.getByRole("alert").innerText(), /"<b>x<\/b>" is not a name/);
  await page.goto(`${server.url}/view/private?tile=2x2:2,0`);
  assert.match(await page.getByRole("alert").innerText(), /a tile within its wall/);
  await page.goto(`${server.url}/view/private`);
  await page.getByText("This scene is private").waitFor();
  const { token } = await server.call("POST /v1/tokens", { scenes: ["private"], role: "view" });
  await page.evaluate((token) => window.sparkcast.renew(token), token);
  await reach(page, "live");
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.equal(await page.evaluate(() => window.sparkcast.spawn("red").catch((error) => error.status)), 403);
  const joinedAs = async () => (await server.call("GET /v1/scenes/private/viewers")).viewers.map(({ id }) => id);
  const before = await joinedAs();
  await page.evaluate(
    (token) => (window.sparkcast.renew(token), window.sparkcast.spawn("red", { start_in: 60 })),
    ADMIN,
  );
  assert.deepEqual(await joinedAs(), before);
  await assert.rejects(
    page.evaluate(() => window.sparkcast.checksumAt(1)),
    /too long ago/,
  );
});

check("it reloads itself when the server has another simulation", async () => {
  await server.call("PUT /v1/scenes/upgraded", FLAT);
  const page = await view("upgraded", "backend=webgl2", { prepare: (page) => page.addInitScript(outdatedUntilReload) });
  await page.waitForFunction(() => window.sparkcast?.status.state === "live");
  assert.equal(await page.evaluate(() => performance.getEntriesByType("navigation")[0].type), "reload");
});

check("it gives the checksums of the conformance vectors", async () => {
  let socket, clock;
  let sent = 0;
  const tellTime = () => clock && socket.send(JSON.stringify({ type: "clock", sent, ...clock }));
  const prepare = (page) =>
    page.routeWebSocket(/stream/, (route) => {
      socket = route;
      route.onMessage((text) => {
        sent = JSON.parse(text).sent ?? sent;
        tellTime();
      });
    });
  const page = await view("vectors", "transparent&paused&backend=webgl2", { prepare });
  await eventually("it connects", () => socket);
  for (const [name, lines] of readVectors()) {
    for (const line of lines) {
      if (line.type === "snapshot") clock = { time: line.time, settled: line.settled };
      socket.send(JSON.stringify(line));
      if (line.type !== "expect") continue;
      clock = { time: Math.floor((line.tick / 60) * 1e6), settled: line.tick };
      tellTime();
      const found = await page.evaluate((tick) => window.sparkcast.checksumAt(tick), line.tick);
      assert.deepEqual(tallyOf(found), tallyOf(line), name);
    }
  }
});
