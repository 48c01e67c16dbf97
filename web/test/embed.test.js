// /sparkcast.js on a page of another origin, in Chromium.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { PNG } from "pngjs";
import {
  eventually,
  find,
  openPage,
  screenshot,
  slowScreen,
  startBrowser,
  startServer,
  startSite,
} from "./support/index.js";

const isGreen = (r, g, b) => r < 90 && g > 180 && b < 170;
const isFire = (r, g, b) => r > 200 && g < 80 && b < 80;
const isTrail = (r, g, b) => r > 200 && g < 80 && b > 200;
let server, site, browser;

before(async () => {
  [site, browser] = await Promise.all([startSite(), startBrowser()]);
  server = await startServer("--allow-origin", site.url);
  site.files["/host.css"] = "button { position: fixed; left: 70%; top: 25%; width: 60px; height: 30px }";
  site.files["/host.html"] = `<!doctype html>
    <link rel="stylesheet" href="host.css">
    <script type="module" src="${server.url}/sparkcast.js"></script>
    <button></button>
    <spark-cast src="${server.url}/view/host" camera='{"height": 9}'></spark-cast>`;
  site.policies["/host.html"] = [
    "default-src 'none'; style-src 'self'; require-trusted-types-for 'script'",
    `script-src ${server.url}; connect-src ${server.url} ws${server.url.slice(4)}`,
  ].join("; ");
});
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
after(() => Promise.all([browser?.close(), server?.close(), site?.close()]));

const open = (url, options) =>
  openPage(browser, url, { prepare: (page) => page.addInitScript(slowScreen), ...options });
const see = (page, test, isRight = () => true) =>
  eventually("it shows", async () => {
    const found = find(await screenshot(page), test);
    return found.count > 5 && (await isRight(found)) && found;
  });

async function openHost(url, options) {
  const page = await open(`${url}/host.html`, options);
  await page.evaluate(() => void (window.cast = document.querySelector("spark-cast").sparkcast));
  return page;
}

test("under a strict policy the element lets clicks through, and draws on a button at any size", async () => {
  const green = Object.assign(new PNG({ width: 1, height: 1 }), { data: Buffer.from([0, 255, 0, 255]) });
  await server.call("PUT /v1/textures/green", PNG.sync.write(green));
  const layer = { emit: { rate: 10 }, life: 0.5, events: ["died"], look: { size: 1, texture: "green" } };
  await server.call("PUT /v1/effects/mark", { layers: [layer] });
  await server.call("PUT /v1/scenes/host", { audit: 1.5 });
  const sizes = [
    { viewport: { width: 400, height: 200 } },
    { viewport: { width: 240, height: 320 }, deviceScaleFactor: 1.5 },
  ];
  const pages = await Promise.all(sizes.map((size) => openHost(site.url, size)));
  for (const page of pages) {
    await page.evaluate(() => {
      const { cast } = window;
      const button = document.querySelector("button");
      cast.setAnchor("button", button);
      button.onclick = () => cast.spawn("mark", { id: "mark", anchor: "button", tied: true });
      for (const type of ["particle", "audit"]) window[type] = new Promise((resolve) => cast.on(type, resolve));
    });
  }
  await pages[0].click("button");
  for (const [index, { viewport, deviceScaleFactor: ratio = 1 }] of sizes.entries()) {
    const middle = [0.7 * viewport.width + 30, 0.25 * viewport.height + 15];
    await see(pages[index], isGreen, ({ x, y }) => Math.hypot(x / ratio - middle[0], y / ratio - middle[1]) < 1.5);
    assert.deepEqual(pages[index].problems, []);
  }
  await pages[0].evaluate(() => (window.cast.paused = true));
  assert.equal((await pages[1].evaluate(() => window.particle)).emitter, "mark");
  assert.equal((await pages[1].evaluate(() => window.audit)).passed, true);

  await pages[1].emulateMedia({ reducedMotion: "reduce" });
  await eventually("it hides", async () => !find(await screenshot(pages[1]), isGreen).count);
  await pages[0].evaluate(() => document.querySelector("spark-cast").remove());
  await eventually("it leaves", async () => (await server.call("GET /v1/scenes/host")).viewers === 1);
  assert.equal(await pages[0].evaluate(() => window.cast.status.state), "closed");
});

test("a page whose origin is not listed is told so, and mistakes throw where they are made", async () => {
  const page = await openHost(site.otherUrl);
  const reason = await eventually("it is refused", () =>
    page.evaluate(() => window.cast.status.state === "refused" && window.cast.status.reason),
  );
  assert.ok(reason.endsWith(`--allow-origin ${site.otherUrl}`), reason);
  for (const [mistake, message] of [
    [() => window.cast.setCamera({ heigth: 3 }), /expected a camera/],
    [() => window.cast.setLight({ color: "no such colour" }), /expected a CSS colour/],
    [() => window.cast.setAnchor("a", { position: [0, NaN] }), /expected an element or/],
    [() => window.cast.on("connect", () => {}), /expected one of the events/],
    [() => window.cast.checksumAt("now"), /expected a tick/],
  ]) {
    await assert.rejects(page.evaluate(mistake), message);
  }
});

test("coordinates follow a resize before the next frame", async () => {
  const page = await openHost(site.url, { viewport: { width: 400, height: 180 } });
  const [world, screen] = await page.evaluate(() => {
    const { toWorld, toScreen } = window.cast;
    const { style } = document.querySelector("spark-cast");
    style.width = "200px";
    const world = toWorld(120, 90);
    style.width = "100px";
    return [world, toScreen([1, 0])];
  });
  assert.deepEqual(
    [world[0], screen[0]].map((it) => +it.toFixed(3)),
    [1, 70],
  );
});

test("a canvas with no size in CSS keeps its size, and a connection can be destroyed before it is ready", async () => {
  site.files["/bare.html"] = "<!doctype html><canvas width=100 height=50></canvas>";
  const page = await open(`${site.url}/bare.html`, { deviceScaleFactor: 2 });
  const outcome = await page.evaluate(async (root) => {
    const { connect } = await import(`${root}/sparkcast.js`);
    const brief = connect(`${root}/view/bare`);
    const unsent = brief.stop("a").catch(({ status }) => status);
    brief.destroy();
    const canvas = document.querySelector("canvas");
    const cast = connect(`${root}/view/bare`, { canvas, loop: false });
    await cast.ready;
    for (let frame = 0; frame < 3; frame++) cast.render();
    const ended = await brief.ready.catch(({ message }) => message);
    return [ended, await unsent, document.querySelectorAll("canvas").length, canvas.clientWidth, canvas.width];
  }, server.url);
  assert.deepEqual([outcome, page.problems], [["it has been destroyed", 0, 1, 100, 200], []]);
});

/** The code blocks in one language on a page of docs/, with this server in place of theirs. */
function blocksOf(name, language) {
  const text = readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), "utf8")
    .replaceAll("localhost:7878", new URL(server.url).host)
    .replaceAll("https://fx.example.com", server.url);
  return [...text.matchAll(/```(\w*)\n(.*?)```/gs)].filter((match) => match[1] === language).map((match) => match[2]);
}

/** Runs a block from its `curl` on, since the server is already there, and gives the answer. */
function curl(block) {
  const command = `${block.slice(block.indexOf("curl ")).trim()} --noproxy '*' --silent --show-error --fail`;
  return JSON.parse(execSync(command));
}

/** A page that gets no frames, and so compiles no shaders. */
const openUndrawn = (url) =>
  open(url, { prepare: (page) => page.addInitScript(`window.isAway = true; (${slowScreen})();`) });

test("the reference's element connects, and its module leads a wand", async () => {
  const [[element], [script]] = ["html", "js"].map((language) => blocksOf("browser", language));
  site.files["/reference.html"] = `<!doctype html>${element}<script type="module">let token; ${script}</script>`;
  await server.call("PUT /v1/scenes/arena", {});
  const page = await openUndrawn(`${site.url}/reference.html`);
  await eventually("both are ready", () =>
    page.evaluate(() => document.querySelector("spark-cast").sparkcast?.status.state === "live" && !!onpointermove),
  );
  await page.mouse.move(240, 50);
  await eventually("the wand arrives", async () => {
    const [wand] = (await server.call("GET /v1/scenes/arena/emitters")).emitters;
    return wand?.effect === "wand" && Math.hypot(wand.position[0] - 4, wand.position[1] - 2) < 0.01;
  });
  assert.deepEqual(page.problems, []);
});

test("the page in the guide throws confetti", async () => {
  [site.files["/guide.html"]] = blocksOf("confetti", "html");
  curl(blocksOf("confetti", "sh")[0]);
  const page = await open(`${site.url}/guide.html`);
  const isColored = (r, g, b) => Math.max(r, g, b) - Math.min(r, g, b) > 100;
  await eventually("confetti shows", async () => {
    await page.click("button");
    const { count, y } = find(await screenshot(page), (r, g, b, a) => a > 100 && isColored(r, g, b));
    return count > 100 && y < 115;
  });
  assert.deepEqual(page.problems, []);
});

async function openExample(name) {
  // Plain marks stand in for the gallery's effects: they compile quickly, and their middles are known.
  for (const [effect, color] of Object.entries({ campfire: "red", wand: "magenta" })) {
    const look = { size: 0.8, color, texture: "square" };
    await server.call(`PUT /v1/effects/${effect}`, { layers: [{ emit: { rate: 30 }, life: 0.1, look }] });
  }
  const page = await open(`${site.url}/examples/${name}.html?server=${server.url}`);
  await page.evaluate(async (name) => void (window.cast = (await import(`./${name}.js`)).cast), name);
  return page;
}

test("over three.js, particles stand where the host draws the origin and its mesh", async () => {
  const page = await openExample("three");
  await page.evaluate(() => (window.frameTime = 2000));
  // The camera is 11 away and 5 high, looks at a height of 1, and has a field of 45°.
  const below = Math.tan(Math.atan(5 / 11) - Math.atan(4 / 11)) / Math.tan(Math.PI / 8);
  await see(page, isFire, ({ x, y }) => Math.hypot(x - 160, y - 90 * (1 + below)) < 1.5);
  await page.evaluate(() => (window.cast.paused = true));
  const orb = await see(page, isGreen);
  await page.evaluate(() => (window.cast.paused = false));
  await see(page, isTrail, ({ x, y }) => Math.hypot(x - orb.x, y - orb.y) < 1.5);
  assert.deepEqual(page.problems, []);
});

test("in Pixi, the flames scroll with their posts, and a shot lands under the pointer", async () => {
  const page = await openExample("pixi");
  const isPost = (r, g, b) => r < 80 && g > 150 && g < 190 && b > 240;
  const places = [];
  await eventually("flames have stood on posts in two places", async () => {
    const picture = await screenshot(page);
    const [flames, posts] = [isFire, isPost].map((test) => find(picture, test));
    if (Math.abs(flames.x - posts.x) < 2 && flames.y < posts.y && flames.y > posts.y - 30) places.push(posts.x);
    return Math.max(...places) - Math.min(...places) > 20;
  });
  await page.mouse.click(160, 45);
  const findShot = async () =>
    (await server.call("GET /v1/scenes/pixi/emitters")).emitters.find((it) => it.effect === "hit");
  assert.ok(Math.abs((await eventually("it lands", findShot)).position[1] - 135) < 0.01);
  assert.deepEqual(page.problems, []);
});

test("the element preloads the effects that its attribute names", async () => {
  await server.call("PUT /v1/effects/spark", { layers: [{ emit: { rate: 10 }, life: 0.5 }] });
  const page = await openHost(site.url);
  const progress = await page.evaluate(() => {
    document.querySelector("spark-cast").setAttribute("preload", " spark ");
    return new Promise((resolve) => window.cast.on("preload", (it) => it.ready && resolve(it)));
  });
  assert.deepEqual(progress, { ready: 1, total: 1 });
});
