// Meshes, light, soft edges, surfaces and beams against the native viewer and the server, on both back ends.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { PerspectiveCamera } from "three";
import { CELLS, gathering } from "./engine/looks.js";
import { nativePicture, onEach, openViewer, pictureOf, snapshot, tallyAfterJoin } from "./engine/page.js";
import { assertClose, crop, difference } from "./engine/pictures.js";
import { flipbook } from "./engine/scenes.js";
import { BACKENDS, decode, find, startBrowser, startServer } from "./support/index.js";
import { crossedSquares, pyramid } from "./support/models.js";

/** A cell's side in units and in pixels, and how many there are across. */
const [SIDE, PIXELS, COLUMNS] = [3, 120, 6];
/** Viewers differ in how they filter textures, and at the edges of triangles. */
const CLOSE = 0.03;

let server, browser, pages;

before(async () => {
  [server, browser] = await Promise.all([startServer(), startBrowser()]);
  pages = await Promise.all(BACKENDS.map((backend) => openViewer(browser, server, backend)));
  await server.call("PUT /v1/textures/frames", flipbook());
  await server.call("PUT /v1/meshes/cross", crossedSquares(flipbook()));
  await server.call("PUT /v1/meshes/pyramid", pyramid());
});

after(() => Promise.all([browser?.close(), server?.close()]));

/** Lays cells out in a new scene, and gives their rectangles and all that is known of it a second after their start. */
async function exhibit(scene, names, columns, stage) {
  const rows = Math.ceil(names.length / columns);
  const size = { width: columns * PIXELS, height: rows * PIXELS };
  await server.call(`PUT /v1/scenes/${scene}`, { background: "#123", camera: { height: rows * SIDE }, ...stage });
  const tick = (await server.tick(scene)) + 5 * 60;
  const cells = [];
  for (const [index, name] of names.entries()) {
    const [[layers, setup, params], column, row] = [CELLS[name], index % columns, Math.floor(index / columns)];
    const position = [(column + 0.5 - columns / 2) * SIDE, (rows / 2 - row - 0.5) * SIDE];
    const target = setup?.target?.map((part, axis) => part + position[axis]);
    const start_at = new Date((tick / 60 - 1) * 1000).toISOString();
    const emitter = { effect: { params, layers }, seed: 7, start_at, position, ...setup, target };
    await server.call(`POST /v1/scenes/${scene}/emitters`, emitter);
    cells.push({ name, rectangle: { x: column * PIXELS, y: row * PIXELS, width: PIXELS, height: PIXELS } });
  }
  const expected = await server.checksum(scene, tick);
  const { timeline } = await snapshot(pages[0], scene);
  return { cells, shot: { ...size, scene }, expected, timeline, native: await nativePicture(server, scene, tick, size) };
}

async function join(page, { timeline, expected }) {
  assert.deepEqual(await tallyAfterJoin(page, timeline, expected.tick), expected);
}

// It comes first, since a viewer that has met a mesh keeps its depth buffer.
test("cards take no depth buffer, and do not blink when the first mesh comes", async () => {
  const preview = async (layers) => (await server.call("POST /web/preview", { effect: { layers }, seed: 1, seconds: 1 })).timeline;
  const [layers] = CELLS["cards among meshes"];
  const [cards, both] = [await preview(layers.slice(0, 1)), await preview(layers)];
  await onEach(pages, async (page, backend) => {
    await page.evaluate(async () => {
      const { Gpu } = await import("/web/src/gpu/gpu.js");
      const { run } = Gpu.prototype;
      Gpu.prototype.run = function (pass) {
        window.hadDepth ||= !!pass.depth;
        run.call(this, pass);
      };
    });
    await tallyAfterJoin(page, cards, 30);
    await pictureOf(page, { width: PIXELS, height: PIXELS, ortho: SIDE });
    const [hadDepth, meanwhile] = await page.evaluate(
      ([both, height]) => {
        const { viewer, canvas, cameras, hadDepth } = window;
        viewer.load(both);
        viewer.draw(cameras.flatCamera([0, 0, 0], height));
        return [hadDepth, canvas.toDataURL().split(",")[1]];
      },
      [both, SIDE],
    );
    assert.equal(hadDepth, false, backend);
    assert.ok(find(decode(Buffer.from(meanwhile, "base64")), (red) => red > 200).count > 2000, backend);
  });
});

test("each look is as it is natively", async () => {
  const shown = await exhibit("flat", Object.keys(CELLS), COLUMNS);
  await onEach(pages, async (page, backend) => {
    await join(page, shown);
    const picture = await pictureOf(page, shown.shot);
    for (const { name, rectangle } of shown.cells)
      assertClose(crop(picture, rectangle), crop(shown.native, rectangle), CLOSE, `${name} on ${backend}`);
  });
});

describe("meshes and soft cards in perspective, under a scene's light with y down", () => {
  const camera = { position: [2, -1.5, 5], fov: 70 };
  const light = { direction: [-1, 0.5, -0.4], color: "#fc8", ambient: "#346" };
  let shown;

  before(async () => {
    const names = ["lit meshes", "soft cards", "fading meshes", "lit cards"];
    shown = await exhibit("deep", names, 2, { camera, light, y_down: true });
  });

  test("are as they are natively", () =>
    onEach(pages, async (page, backend) => {
      await join(page, shown);
      assertClose(await pictureOf(page, shown.shot), shown.native, CLOSE, backend);
    }));

  test("are the same in a tile of a wall, and through a host's matrices that mirror them", () =>
    onEach(pages, async (page, backend) => {
      const whole = await pictureOf(page, shown.shot);
      const part = { x: PIXELS, y: 0, width: PIXELS, height: PIXELS };
      const tile = await pictureOf(page, { ...shown.shot, ...part, tile: { ...shown.shot, x: PIXELS, y: 0 } });
      assertClose(tile, crop(whole, part), 0.005, `tile on ${backend}`);

      const eye = new PerspectiveCamera(camera.fov, 1, 0.1, 100);
      eye.position.set(2, 1.5, 5);
      eye.lookAt(0, 0, 0);
      eye.updateMatrixWorld();
      const projection = eye.projectionMatrix.elements.with(0, -eye.projectionMatrix.elements[0]);
      const mirrored = await pictureOf(page, { ...shown.shot, camera: { view: eye.matrixWorldInverse.elements, projection } });
      const { width } = mirrored;
      const data = mirrored.data.map((_, at) => mirrored.data[at + 4 * (width - 1 - 2 * ((at >> 2) % width))]);
      // A mirror does not turn a card over, so only a part that has none is compared.
      const meshes = { x: 0, y: PIXELS, width: PIXELS, height: PIXELS };
      assertClose(crop({ ...mirrored, data }, meshes), crop(whole, meshes), 0.005, `mirror on ${backend}`);
    }));

  test("take a host's light in place of the scene's", () =>
    onEach(pages, async (page, backend) => {
      const read = (light) => page.evaluate(async (it) => (await import("/web/src/options.js")).readLight(it), light);
      const under = async (light) => pictureOf(page, { ...shown.shot, light: await read(light) });
      const usual = await pictureOf(page, shown.shot);
      assertClose(await under(light), usual, 0.001, backend);
      assert.ok(difference(await under({ direction: [1, 0] }), usual) > 0.2, backend);
      assert.ok(difference(await under({ color: [0, 0, 4] }), usual) > 0.2, backend);
      for (const wrong of [{ direction: [0, 0] }, { color: "nope" }, { ambient: [1, -1, 1] }, { sun: 1 }, "white"])
        await assert.rejects(read(wrong), /expected a/);
    }));
});

test("a line to a moving target, and assembling, have the server's checksums", async () => {
  const path = "/v1/scenes/gathering/emitters/a";
  await server.call(`PUT ${path}`, { effect: gathering(), seed: 3, position: [1, 2], target: [900.3, -4, 2] });
  const checksums = [];
  for (const patch of [{ target: [-3, 2.7], glide: 0.7 }, { position: [5, 1, -2], glide: 0.4 }, { target: [7, 7] }]) {
    const { tick } = await server.call(`PATCH ${path}`, patch);
    checksums.push(await server.checksum("gathering", tick + 20));
  }
  const { timeline } = await snapshot(pages[0], "gathering");
  await onEach(pages, async (page, backend) => {
    const tallies = await page.evaluate(
      async ([timeline, ticks]) => {
        window.viewer.load(timeline);
        const tallies = [];
        for (const tick of ticks) tallies.push({ tick, ...(await window.viewer.tally(tick)) });
        return tallies;
      },
      [timeline, checksums.map(({ tick }) => tick)],
    );
    assert.deepEqual(tallies, checksums, backend);
  });
});
