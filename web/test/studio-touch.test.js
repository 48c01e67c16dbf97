// The studio's controls under a finger and a mouse.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "./support/index.js";
import { jsonOf, startStudio } from "./support/studio.js";

const { server, inStudio } = await startStudio();

const LAYER = {
  emit: { rate: 20 },
  life: [1, 1],
  look: { size: { from: 1, to: 2 }, color: { from: "#ff0000", to: "#0000ff" } },
};
// The modules make the controls long enough to scroll.
await server.call("PUT /v1/effects/touched", {
  layers: [{ ...LAYER, update: Array(4).fill({ type: "gravity", acceleration: [0, -1] }) }],
});

const layerOf = async (page) => (await jsonOf(page)).layers[0];

/** A point on a control, once that is in view. */
async function pointOn(control, across = 0.5) {
  await control.evaluate((it) => it.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await control.boundingBox();
  return [x + width * across, y + height / 2];
}

/** Moves a finger along each leg in turn. It rests before it is lifted, so that it flings nothing. */
async function swipe(page, [x, y], ...legs) {
  const session = await page.context().newCDPSession(page);
  let timestamp = Date.now() / 1000;
  const touch = (type, ...touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp });
  await touch("touchStart", { x, y });
  for (const [right, down] of legs) {
    for (let step = 0; step < 6; step++) await touch("touchMove", { x: (x += right / 6), y: (y += down / 6) });
  }
  timestamp += 1;
  await touch("touchEnd");
}

test("a swipe scrolls the controls and changes nothing, wherever it starts", async () => {
  await inStudio("effects/touched", { hasTouch: true }, async (page, the) => {
    const before = await jsonOf(page);
    const scrolled = () => page.locator(".controls-pane .scroller").evaluate((it) => it.scrollTop);
    for (const [control, down, across] of [
      [the("slider", "Emit Rate"), -60, 0.8],
      [the("slider", "Life low"), -60],
      [the("button", "Look Size key 1 at 0%"), 60],
      [the("button", "Look Color key 1 at 0%"), 60],
      [the("slider", "Look Color key 1 opacity"), 60],
    ]) {
      const [point, top] = [await pointOn(control, across), await scrolled()];
      await swipe(page, point, [12, down]);
      assert.deepEqual(await jsonOf(page), before, String(control));
      await eventually(`it scrolls from ${control}`, async () => (await scrolled()) !== top);
    }
  });
});

test("a finger that sets out sideways drags a control, and a tap sets a slider", async () => {
  await inStudio("effects/touched", { hasTouch: true }, async (page, the) => {
    await page.touchscreen.tap(...(await pointOn(the("slider", "Emit Rate"), 0.8)));
    const tapped = await eventually("the tap is taken", async () => {
      const { rate } = (await layerOf(page)).emit;
      return rate > 20 && rate;
    });
    await swipe(page, await pointOn(the("slider", "Emit Rate"), 0.8), [-48, 0]);
    await eventually("the slider follows", async () => (await layerOf(page)).emit.rate < tapped);
    await swipe(page, await pointOn(the("button", "Look Size key 1 at 0%")), [48, 0], [0, -18]);
    await eventually("the key follows", async () => {
      const [time, size] = (await layerOf(page)).look.size.keys?.[0] ?? [];
      return time > 0 && size > 1.2;
    });
  });
});

test("a mouse parts two thumbs that coincide, either way, and the keys then move the one that it took", async () => {
  await inStudio("effects/touched", {}, async (page, the) => {
    const low = the("slider", "Life low");
    for (const [right, end] of [
      [20, 1],
      [-20, 0],
    ]) {
      const share = await low.evaluate(({ value, min, max }) => (value - min) / (max - min));
      const [x, y] = await pointOn(low, share);
      await page.mouse.move(x, y);
      await page.mouse.down();
      await page.mouse.move(x + right, y, { steps: 2 });
      await page.mouse.up();
      const { life } = await layerOf(page);
      assert.deepEqual([Math.sign(life[end] - 1), life[1 - end]], [Math.sign(right), 1]);
      await page.keyboard.press("ArrowLeft");
      assert.ok((await layerOf(page)).life[end] < life[end]);
      for (const label of ["Life low", "Life high"]) await the("spinbutton", label).fill("1");
    }
  });
});
