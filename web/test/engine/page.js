// A viewer in real Chromium, driven with no client: the tests hand it snapshots, events and ticks.

import assert from "node:assert/strict";
import { decode, openPage } from "../support/index.js";

/** Runs in the page. */
async function install(backend) {
  const { createViewer } = await import("/web/src/viewer.js");
  const cameras = await import("/web/src/camera.js");
  const canvas = document.createElement("canvas");
  const viewer = await createViewer(canvas, { backend });

  /** Gives a scene's messages, a list that grows, once the snapshot is in it. */
  const listen = (scene) =>
    new Promise((resolve, reject) => {
      const socket = new WebSocket(`ws://${location.host}/v1/scenes/${scene}/stream`);
      const messages = [];
      socket.onerror = reject;
      socket.onmessage = ({ data }) => resolve({ socket, messages }, messages.push(JSON.parse(data)));
    });

  async function fetchTextures(scene) {
    for (const hash of viewer.missingTextures()) {
      const file = await (await fetch(`/v1/scenes/${scene}/textures/${hash}`)).blob();
      viewer.addTexture(
        hash,
        await createImageBitmap(file, { premultiplyAlpha: "none", colorSpaceConversion: "none" }),
      );
    }
  }

  /** A PNG file in base 64. `ortho` is the height of a flat view of the origin, in place of the scene's camera. */
  async function picture({ width, height, ortho, camera, scene, ...options }) {
    Object.assign(canvas, { width, height });
    await fetchTextures(scene);
    await viewer.settle();
    const size = options.tile ?? canvas;
    viewer.draw(
      camera ?? (ortho ? cameras.flatCamera([0, 0, 0], ortho) : cameras.sceneCamera(viewer.timeline.stage, size)),
      options,
    );
    return canvas.toDataURL().split(",")[1];
  }

  Object.assign(window, { createViewer, cameras, canvas, viewer, listen, picture });
}

/** A page with `viewer`, `canvas`, `cameras`, `listen` and `picture`. The GPU's complaints count as `problems`. */
export async function openViewer(browser, server, backend) {
  const page = await openPage(browser, `${server.url}/healthz`, { bypassCSP: true });
  page.on("console", (message) => {
    if (message.type() === "warning" && !message.text().includes("Performance")) page.problems.push(message.text());
  });
  await page.evaluate(install, backend);
  return page;
}

/** What `picture` draws there, decoded. */
export async function pictureOf(page, options) {
  return decode(Buffer.from(await page.evaluate((options) => window.picture(options), options), "base64"));
}

/**
 * How far a picture is from an expected one: their differences as a share of all that the expected one has on its
 * background, which is its first pixel. Colours count by their alpha.
 */
export function difference(picture, expected) {
  assert.deepEqual([picture.width, picture.height], [expected.width, expected.height]);
  const shown = ({ data }, at) => (at % 4 === 3 ? data[at] : (data[at] * data[at | 3]) / 255);
  let [apart, drawn] = [0, 0];
  for (let at = 0; at < expected.data.length; at++) {
    apart += Math.abs(shown(picture, at) - shown(expected, at));
    drawn += Math.abs(shown(expected, at) - shown(expected, at % 4));
  }
  assert.ok(drawn > 2000, "the expected picture is all but empty");
  return apart / drawn;
}

/** What a viewer that joins now is sent. */
export function snapshot(page, scene) {
  return page.evaluate(async (scene) => {
    const { socket, messages } = await window.listen(scene);
    socket.close();
    return messages[0];
  }, scene);
}
