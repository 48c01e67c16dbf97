// The example game and its guide, started as their readers do, and played.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../rest/client.js";
import { eventually, openPage, slowScreen, startBrowser } from "./support/index.js";
import { run, WEB } from "./support/project.js";

const ARENA = join(WEB, "examples/arena");
const token = "the-admin-token-of-this-test";
const viewport = { width: 240, height: 160 };
/** Where each team's shots meet the middle wall, and where its marker starts. */
const FACE = { red: [0, 1, 0.5], blue: [0, 1, -0.5] };
const MARKER = { red: [0, 2.5, 6], blue: [0, 2.5, -6] };
const COLORS = {
  red: ([r, g, b]) => r > 200 && r > g + 30 && b > g,
  blue: ([r, , b]) => b > 200 && b > r + 30,
  green: ([r, g, b]) => g > r + 40 && g > b + 40,
  flame: ([r, g, b]) => r > 120 && r > g && g > b + 25,
};

let game, browser, site, sparkcast;

/** Runs a program in a process group of its own, since npm passes no signal on. */
function start(cwd, env, program, ...args) {
  const child = spawn(program, args, { cwd, env: { ...process.env, SPARKCAST_TOKEN: token, ...env }, detached: true });
  let [output, isOver] = ["", false];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const over = once(child, "close").then(() => (isOver = true));
  const end = () => isOver || process.kill(-child.pid);
  process.once("exit", end);
  const find = (pattern) => output.match(pattern) ?? (isOver && assert.fail(`${program} has ended: ${output}`));
  return { prints: (pattern) => eventually(`it prints ${pattern}`, () => find(pattern), 180_000), stop: () => (end(), over) };
}

before(async () => {
  game = start(ARENA, { PORT: "0" }, "npm", "start");
  [, sparkcast, site] = await game.prints(/Sparkcast is at (\S+)\nOpen (\S+) in/);
  browser = await startBrowser("webgl2");
});
after(() => Promise.all([browser?.close(), game?.stop()]));

const open = (url) => openPage(browser, url, { viewport, prepare: (page) => page.addInitScript(slowScreen) });

async function enter() {
  const page = await open(site);
  await page.waitForFunction(() => window.arena?.camera.position.y, null, { polling: 100, timeout: 120_000 });
  await page.evaluate(() => {
    // Frames are dear on a software GPU, so from here on there are only those that the test needs.
    Object.assign(window, { isAway: true, answers: [] });
    const { cast } = window.arena.effects;
    const { spawn } = cast;
    cast.spawn = async (...args) => window.answers.push(await spawn(...args));
  });
  return [(await page.textContent("#note")).match(/You are (\w+)/)[1], page];
}

const onScreen = (page, point) =>
  page.evaluate((point) => {
    const { camera } = window.arena;
    const { x, y } = camera.position.clone().fromArray(point).project(camera);
    return [((1 + x) / 2) * innerWidth, ((1 - y) / 2) * innerHeight];
  }, point);

const fireAt = async (page, point) => page.mouse.click(...(await onScreen(page, point)));

/** The pixels of a rectangle at one moment, `with` the walls' meshes and `without`. */
const look = (page, rectangle) =>
  page.evaluate((rectangle) => {
    const { renderer, scene, camera, walls } = window.arena;
    const pen = new OffscreenCanvas(innerWidth, innerHeight).getContext("2d", { willReadFrequently: true });
    const [without, withWalls] = [false, true].map((visible) => {
      walls.visible = visible;
      renderer.render(scene, camera);
      pen.drawImage(renderer.domElement, 0, 0);
      const { data } = pen.getImageData(...rectangle);
      return Array.from({ length: data.length / 4 }, (_, at) => [...data.subarray(4 * at, 4 * at + 3)]);
    });
    return { with: withWalls, without };
  }, rectangle);

async function lookAt(page, point) {
  const [x, y] = (await onScreen(page, point)).map(Math.round);
  return look(page, [x - 3, y - 3, 6, 6]);
}

test("two pages play: a wall stops and hides shots, markers are a team's own, and hits count", async (context) => {
  const server = createClient(sparkcast, { token });
  const path = { scene: "arena" };
  // Audits would compile shaders of their own.
  await server.patch("/v1/scenes/{scene}", { path, body: { audit: 0 } });
  const pages = Object.fromEntries(await Promise.all([enter(), enter()]));
  const { red, blue } = pages;
  context.after(() => Promise.all([red.close(), blue.close()]));
  const hits = await server.events({ scenes: ["arena"], types: ["collided"] });
  context.after(hits.close);

  assert.equal((await server.get("/v1/scenes/{scene}", { path })).emitters, 2002);
  const stands = [0, 0, viewport.width, viewport.height / 2];
  await eventually("the torches burn", async () => (await look(red, stands)).with.filter(COLORS.flame).length > 500);

  for (const [team, rival] of [["red", "blue"], ["blue", "red"]]) {
    await eventually(`${team} sees its marker`, async () => (await lookAt(pages[team], MARKER[team])).with.some(COLORS.green));
    assert.ok(!(await lookAt(pages[team], MARKER[rival])).without.some(COLORS.green));
  }

  // They face each other through the wall. Sparks last only seconds, so a slow page needs more than one shot.
  for (const [team, rival] of [["red", "blue"], ["blue", "red"]]) {
    const shown = (page, key) =>
      eventually(`${team}'s sparks show`, async () => {
        await fireAt(pages[team], FACE[team]);
        await page.evaluate(() => window.arena.renderer.render(window.arena.scene, window.arena.camera));
        // By then a spark that had not stopped would be far beyond the wall.
        await sleep(700);
        const pixels = await lookAt(page, FACE[team]);
        return pixels[key].some(COLORS[team]) && pixels;
      });
    await shown(pages[team], "with");
    const behind = await shown(pages[rival], "without");
    assert.ok(!behind.with.some(COLORS[team]), `${rival} sees ${team}'s sparks through the wall`);
  }

  // Both walk to the same edge, where nothing is between them.
  for (const page of [red, blue]) await page.evaluate(() => (window.isAway = window.arena.effects.visible = false));
  await Promise.all([red.keyboard.down("d"), blue.keyboard.down("a")]);
  await eventually("both capsules are at the edge", async () => {
    const { solids } = await server.get("/v1/scenes/{scene}/solids", { path });
    return solids.filter(({ position }) => position[0] === 8).length === 2;
  });
  for (const page of [red, blue]) assert.equal(await page.textContent("#score"), "Red 0 : 0 Blue");
  await fireAt(red, [8, 1, -6]);
  for (const page of [red, blue]) {
    await eventually("the five sparks count", async () => (await page.textContent("#score")) === "Red 5 : 0 Blue");
  }
  const { value: hit } = await hits[Symbol.asyncIterator]().next();
  assert.deepEqual([hit.solid, Math.round(hit.position[0])], ["blue", 8]);

  for (const page of [red, blue]) {
    const answers = await page.evaluate(() => window.answers);
    assert.ok(answers.length > 0 && answers.every(({ predicted }) => predicted));
    assert.deepEqual(page.problems, []);
  }

  assert.equal((await fetch(`${site}/game/join`)).status, 409);
  assert.equal((await fetch(`${site}/game/move?key=wrong&x=5&z=0`, { method: "POST" })).status, 400);
  await blue.close();
  await eventually("blue has left", () => red.evaluate(() => !window.arena.players.blue.visible));
});

test("the example compiles against the routes' types, which only packing makes", () =>
  run(WEB, "node_modules/.bin/tsc", "--project", "tsconfig.node.json"));

test("the guide's code has under 60 lines, and counts a hit", async (context) => {
  const guide = await readFile(join(WEB, "../docs/arena.md"), "utf8");
  const [backend, main] = [...guide.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);
  assert.ok((backend + main).split("\n").length < 60);

  // There it has the example's packages, and its Vite.
  const project = await mkdtemp(join(ARENA, "guide-"));
  context.after(() => rm(project, { recursive: true }));
  const files = { "backend.js": backend, "main.js": main, "index.html": guide.match(/`(<body>.*?)`/)[1] };
  for (const [name, text] of Object.entries(files)) await writeFile(join(project, name), text);
  const running = start(project, { SPARKCAST_URL: sparkcast }, process.execPath, "backend.js");
  context.after(running.stop);
  const [, query] = await running.prints(/5173\/(\?z=6\S+)\n.*z=-6/);

  const page = await open(`${site}/${basename(project)}/${query}`);
  context.after(() => page.close());
  await page.waitForFunction(() => window.onclick, null, { polling: 100, timeout: 120_000 });
  await page.mouse.click(viewport.width / 2, viewport.height / 2);
  await running.prints(/blue is hit: 1/);
  assert.deepEqual(page.problems, []);
});
