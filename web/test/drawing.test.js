// What reaches the pixels on both back ends: flipbook cells, colour spaces and transparency.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, test } from "node:test";
import { PNG } from "pngjs";
import { openViewer, pictureOf, snapshot, tallyAfterJoin } from "./engine/page.js";
import { BACKENDS, decode, find, startBrowser, startServer } from "./support/index.js";

/** A pixel to a unit. */
const SHOT = { width: 100, height: 100, ortho: 100 };
const SPACES = ["linear", "srgb"];

let server, browser, pages;
let scenes = 0;

before(async () => {
  [server, browser] = await Promise.all([startServer(), startBrowser()]);
  pages = await Promise.all(BACKENDS.map((backend) => openViewer(browser, server, backend)));
});

after(() => Promise.all([browser?.close(), server?.close()]));

const sprite = (look) => ({ emit: { burst: 1 }, life: 60, look });
const square = (size, color, color_space, more) => sprite({ size, color, color_space, texture: "square", ...more });
const at = ({ data }, x) => [...data.subarray((50 * 100 + 50 + x) * 4).subarray(0, 3)];

/** Plays some layers, and runs a check on each back end. Its `draw` gives the picture of a tick. */
async function showing(layers, check, stage = {}) {
  const scene = `scene-${scenes++}`;
  await server.call(`PUT /v1/scenes/${scene}`, stage);
  const { start_tick } = await server.call(`POST /v1/scenes/${scene}/emitters`, { effect: { layers } });
  await onEachBackEnd(scene, start_tick, check);
}

async function onEachBackEnd(scene, start_tick, check) {
  const { timeline } = await snapshot(pages[0], scene);
  for (const [index, page] of pages.entries()) {
    const draw = async (options = {}, tick = 0) => {
      await tallyAfterJoin(page, timeline, start_tick + tick);
      return pictureOf(page, { ...SHOT, scene, ...options });
    };
    await check(draw, BACKENDS[index], page);
    assert.deepEqual(page.problems.splice(0), [], BACKENDS[index]);
  }
}

/** Columns that are red, green and blue in turn. A pixel that lies across an edge is white. */
function stripes(width, columns) {
  const png = new PNG({ width, height: 40 });
  for (let pixel = 0; pixel < width * png.height; pixel++) {
    const x = pixel % width;
    const [first, last] = [x * columns, (x + 1) * columns - 1].map((edge) => Math.floor(edge / width));
    png.data.set([...[0, 1, 2].map((channel) => (first < last || first % 3 === channel ? 255 : 0)), 255], pixel * 4);
  }
  return PNG.sync.write(png);
}

/** The most that red, green and blue have anywhere. */
function peak({ data }) {
  return [0, 1, 2].map((channel) => Math.max(...data.filter((_, index) => index % 4 === channel)));
}

test("no cell of a flipbook shows its neighbours at any size", async () => {
  for (const [width, columns] of [
    [64, 2],
    [253, 3],
    [4106, 2],
  ]) {
    await server.call("PUT /v1/textures/stripes", stripes(width, columns));
    const layer = sprite({ size: 80, rotation: 20, texture: "stripes", flipbook: { columns, fps: 60 } });
    await showing([layer], async (draw, backend) => {
      for (let frame = 0; frame < columns; frame++) {
        for (const pixels of [80, 11, 3]) {
          const expected = [0, 0, 0].with(frame, 255);
          const picture = await draw({ ortho: 8000 / pixels }, frame);
          assert.deepEqual(peak(picture), expected, `${width} wide, frame ${frame}, ${pixels} pixels, ${backend}`);
        }
      }
    });
  }
});

test("each piece of a ribbon shows one cell", async () => {
  await server.call("PUT /v1/textures/stripes", stripes(99, 9));
  // Pieces are three frames apart.
  const bursts = Array.from({ length: 12 }, (_, index) => ({ at: index / 20, count: 1 }));
  const init = [{ position: [-45, 0] }, { velocity: [120, 0] }].map((it) => ({ type: "constant", ...it }));
  const look = { size: 10, facing: "ribbon", texture: "stripes", flipbook: { columns: 9, fps: 60 } };
  await showing([{ emit: { bursts }, life: 9, init, look }], async (draw, backend) => {
    const picture = await draw({}, 36);
    assert.deepEqual(peak(picture), [255, 0, 0], backend);
    assert.ok(find(picture, (red) => red === 255).count > 600, backend);
  });
});

test("layers keep their order for four changes of colour space, and are then grouped", async () => {
  for (const first of [0, 1]) {
    const numbers = [0, 1, 2, 3, 4, 5, 6, 7];
    const layers = numbers.map((n) => square(90 - 10 * n, `rgb(${30 * (n + 1)} 0 0)`, SPACES[(first + n) % 2]));
    await showing(layers, async (draw, backend) => {
      const picture = await draw();
      const shown = numbers.map((n) => Math.round(at(picture, 42 - 5 * n)[0] / 30) - 1);
      assert.deepEqual(shown, [0, 1, 2, 3, 4, 4, 6, 6], backend);
    });
  }
});

test("an sRGB layer blends with the values of a linear one under it", () =>
  showing([square(60, "#646464", "linear"), square(20, "#323232", "srgb", { blend: "add" })], async (draw, backend) => {
    const picture = await draw();
    const greens = [0, 20, 40].map((x) => at(picture, x)[1]);
    assert.deepEqual(greens, [150, 100, 0], backend);
  }));

test("a transparent canvas on a black page is the picture on black", async () => {
  const layers = ["alpha", "add", "add", "alpha"].map((blend, n) => {
    return sprite({ size: 95 - 20 * n, color: "#ff904080", blend, color_space: SPACES[n % 2] });
  });
  const check = async (draw, backend, page) => {
    const expected = await draw();
    await page.evaluate(() => {
      document.body.replaceChildren(window.canvas);
      document.body.style = "margin: 0; background: black";
    });
    assert.ok(find(await draw({ transparent: true }), (...pixel) => pixel[3] < 128).count > 3000, backend);
    const { data } = decode(await page.screenshot({ clip: { x: 0, y: 0, width: 100, height: 100 } }));
    const error = Math.max(...data.map((byte, index) => Math.abs(byte - expected.data[index])));
    assert.ok(error <= 1, `${backend} is ${error} off`);
  };
  await showing(layers, check, { bloom: 0.5 });
});

/** An 8 × 8 GIF whose frames are each one of red, green, blue and white, for half a second. */
function blinkingGif(...colors) {
  const palette = [255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255];
  // A clear code before each pixel keeps the codes at three bits, so four pixels are three bytes.
  const four = (color) => [0, 8, 16].map((shift) => (((4 | (color << 3)) * 0o1010101) >> shift) & 255);
  const pixels = (color) => [...Array(16).fill(four(color)).flat(), 5];
  const frame = (color) => [0x21, 0xf9, 4, 0, 50, 0, 0, 0, 0x2c, 0, 0, 0, 0, 8, 0, 8, 0, 0, 2, 49, ...pixels(color), 0];
  return Buffer.from([...Buffer.from("GIF89a"), 8, 0, 8, 0, 0x81, 0, 0, ...palette, ...colors.flatMap(frame), 0x3b]);
}

test("each particle keeps to one of a trigger's pictures, and plays it", async (context) => {
  const cdn = createServer(({ url }, answer) => answer.end(url === "/red" ? blinkingGif(0) : blinkingGif(1, 2)));
  context.after(() => cdn.close());
  await once(cdn.listen(0, "127.0.0.1"), "listening");
  const [origin, places] = [`http://127.0.0.1:${cdn.address().port}`, Array.from({ length: 24 }, (_, n) => 4 * n - 46)];
  const row = { type: "points", points: places.map((x) => [x, 0]) };
  const layer = { ...sprite({ size: 4, texture: { param: "pictures" } }), emit: { burst: 24 }, init: [row] };
  await server.call("PUT /v1/effects/row", { params: { pictures: { default: "square" } }, layers: [layer] });
  const { url } = await server.call("PUT /v1/scenes/emotes/triggers/rain", {
    command: { type: "spawn", effect: "row", seed: 1 },
    params: { pictures: { from: "emotes", origins: [origin] } },
  });
  const { tick, warnings } = await server.call(`POST ${url}`, { emotes: [`${origin}/red`, `${origin}/blinking`] });
  assert.equal(warnings, undefined);
  await onEachBackEnd("emotes", tick, async (draw, backend) => {
    const [early, late] = [await draw({}, 15), await draw({}, 45)];
    const hue = (picture, x) => "rgb"[at(picture, x).findIndex((it) => it > 200)];
    const seen = new Set(places.map((x) => hue(early, x) + hue(late, x)));
    assert.deepEqual([...seen].sort(), ["bg", "gb", "rr"], backend);
  });
});
