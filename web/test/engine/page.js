// A viewer in real Chromium, driven with no client: the tests hand it snapshots, events and ticks.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { BACKENDS, decode, openPage, sparkcast } from "../support/index.js";

/** Runs in the page. */
async function install(backend) {
  const { createViewer } = await import("/web/src/viewer.js");
  const { fetchAsset } = await import("/web/src/client/assets.js");
  const cameras = await import("/web/src/camera.js");
  const canvas = document.createElement("canvas");
  const viewer = await createViewer(canvas, { backend });

  /** Gives a scene's messages, a list that grows, once the snapshot is in it. */
  const listen = (scene) =>
    new Promise((resolve, reject) => {
      const socket = new WebSocket(`ws://${location.host}/v1/scenes/${scene}/stream?simulation=none`);
      const messages = [];
      socket.onerror = reject;
      socket.onmessage = ({ data }) => resolve({ socket, messages }, messages.push(JSON.parse(data)));
    });

  async function fetchAssets(scene) {
    const address = { root: "", api: `/v1/scenes/${scene}` };
    for (const path of viewer.missingAssets()) viewer.addAsset(path, await fetchAsset(address, path));
  }

  /** A PNG file in base 64. `ortho` is the height of a flat view of the origin, in place of the scene's camera. */
  async function picture({ width, height, ortho, camera, scene, ...options }) {
    Object.assign(canvas, { width, height });
    await fetchAssets(scene);
    await viewer.settle();
    const size = options.tile ?? canvas;
    viewer.draw(
      camera ?? (ortho ? cameras.flatCamera([0, 0, 0], ortho) : cameras.sceneCamera(viewer.timeline.stage, size)),
      options,
    );
    return canvas.toDataURL().split(",")[1];
  }

  Object.assign(window, { createViewer, cameras, canvas, viewer, listen, fetchAssets, picture });
}

/** A page with `viewer`, `canvas`, `cameras`, `listen`, `fetchAssets` and `picture`. The GPU's complaints count as `problems`. */
export async function openViewer(browser, server, backend) {
  const page = await openPage(browser, `${server.url}/healthz`, { bypassCSP: true });
  page.on("console", (message) => {
    if (message.type() === "warning" && !message.text().includes("Performance")) page.problems.push(message.text());
  });
  await page.evaluate(install, backend);
  return page;
}

/** Runs a check on the page of each back end at once. Neither may have logged a complaint. */
export async function onEach(pages, check) {
  const one = async (page, index) => {
    await check(page, BACKENDS[index]);
    assert.deepEqual(page.problems.splice(0), [], BACKENDS[index]);
  };
  const results = await Promise.allSettled(pages.map(one));
  for (const { reason } of results) if (reason) throw reason;
}

/** What the native viewer draws. */
export async function nativePicture(server, scene, tick, { width, height }) {
  const [url, path] = [`${server.url}/view/${scene}`, join(server.folder, `${scene}.png`)];
  await sparkcast("view", url, "--headless", "--tick", tick, "--size", `${width}x${height}`, "--out", path);
  return decode(await readFile(path));
}

/** What `picture` draws there, decoded. */
export async function pictureOf(page, options) {
  return decode(Buffer.from(await page.evaluate((options) => window.picture(options), options), "base64"));
}

/** What a viewer that joins now is sent. */
export function snapshot(page, scene) {
  return page.evaluate(async (scene) => {
    const { socket, messages } = await window.listen(scene);
    socket.close();
    return messages[0];
  }, scene);
}

/** Loads a timeline, and gives the tally at a tick as the server words it. */
export function tallyAfterJoin(page, timeline, tick) {
  return page.evaluate(
    async ([timeline, tick]) => {
      window.viewer.load(timeline);
      window.viewer.advance(tick);
      return { tick, ...(await window.viewer.tally()) };
    },
    [timeline, tick],
  );
}

/** Steps through every `stride`th tick, with each event `delay` ticks after its own. Runs in the page. */
export async function follow([messages, ticks, stride, delay]) {
  const { viewer } = window;
  let due = 0;
  const events = messages
    .flatMap((message) => message.events ?? [])
    .map((event) => {
      due = Math.max(due, (event.key ?? event.burst ?? event.wind ?? event).tick ?? event.prop?.from ?? 0);
      return { event, due };
    });
  const [tallies, samples] = [[], []];
  const results = messages.filter(({ type }) => type === "checksum");
  viewer.load(messages[0].timeline);
  for (let tick = ticks[0] - 20; tick <= Math.max(...ticks, results[0].tick); tick++) {
    const isChecked = ticks.includes(tick);
    while (events[0]?.due <= tick - (isChecked ? 0 : delay)) viewer.apply(events.shift().event);
    for (const audit of messages)
      if (audit.type === "audit" && audit.tick === tick + 10) viewer.expectAudit(audit.tick, audit.halvings);
    if (tick % stride && !isChecked) continue;
    viewer.advance(tick);
    viewer.trim(tick);
    if (isChecked) tallies.push({ tick, ...(await viewer.tally()) });
    else if (viewer.isCatchingUp) await viewer.tally();
  }
  for (const { tick } of results) samples.push(await viewer.sample(tick));
  return { tallies, samples };
}
