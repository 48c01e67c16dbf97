// Solids, forces and wind in the studio.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, find, screenshot } from "./support/index.js";
import { disc, jsonOf, startStudio } from "./support/studio.js";
import { withStandIns } from "../studio/preview/stand-in.js";

const { server, inStudio } = await startStudio();

// These fill the palette, whose pictures then need no other shaders.
for (const name of ["a0", "a1", "a2", "a3", "a4"]) await server.call(`PUT /v1/effects/${name}`, disc("red"));

const isNear = (place, wanted, most = 0.1) => Math.hypot(...wanted.map((part, axis) => part - place[axis])) < most;

test("a solid is placed, dragged by a mouse and a finger, outlined where it glides, and deleted", async () => {
  const path = "/v1/scenes/board";
  await server.call(`PUT ${path}`, { camera: { height: 10 }, y_down: true });
  await inStudio("scenes/board", { draws: true, width: 340, hasTouch: true }, async (page, the) => {
    await page.getByText("Live", { exact: true }).waitFor();
    const { x, y, width, height } = await page.locator(".surface").boundingBox();
    const pixelsOf = ([across, down]) => [x + width / 2 + (across * height) / 10, y + height / 2 + (down * height) / 10];
    const arrivesAt = (place) =>
      eventually(`it is at ${place}`, async () => {
        const [solid] = (await server.call(`GET ${path}/solids`)).solids;
        return solid && isNear(solid.position, place) && solid;
      });

    await page.getByRole("tab", { name: "Level" }).click();
    await the("radio", "sphere").check();
    await page.touchscreen.tap(...pixelsOf([-3, 2]));
    const { shape, id, radius } = await arrivesAt([-3, 2, 0]);
    assert.deepEqual([shape, radius], ["sphere", 1]);
    const handle = the("button", `Move sphere ${id.slice(-6)}`);
    await handle.hover();
    await page.mouse.down();
    await page.mouse.move(...pixelsOf([2, -1]), { steps: 3 });
    await page.mouse.up();
    await arrivesAt([2, -1, 0]);
    const session = await page.context().newCDPSession(page);
    for (const [type, ...places] of [["touchStart", [2, -1]], ["touchMove", [1, 1]], ["touchMove", [0, 3]], ["touchEnd"]]) {
      await session.send("Input.dispatchTouchEvent", { type, touchPoints: places.map(pixelsOf).map(([x, y]) => ({ x, y })) });
    }
    await arrivesAt([0, 3, 0]);

    await server.call(`PATCH ${path}/solids/${id}`, { position: [-4, 0], radius: 2, glide: 0.3 });
    await eventually("its outline is there, at its size", async () => {
      const picture = await screenshot(page.locator(".outlines"));
      const drawn = find(picture, (r, g, b) => r > 120 && b < 0.7 * r);
      const [across, down] = pixelsOf([-4, 0]);
      return isNear([x + drawn.x, y + drawn.y], [across, down], 2) && drawn.count > 2 * Math.PI * 2 * (height / 10);
    });
    await handle.press("Delete");
    await page.getByText("No solids or forces yet").waitFor();
    assert.equal((await server.call(`GET ${path}`)).emitters, 0);
  });
});

test("in a new scene each variety can be placed, and its fields and the wind can be changed", async () => {
  const path = "/v1/scenes/fresh";
  await inStudio("scenes/fresh", {}, async (page, the) => {
    const becomes = (what, holds) => eventually(`${holds}`, async () => holds(await server.call(`GET ${path}${what}`)));
    const place = async (variety) => {
      await the("radio", variety).check();
      await page.locator(".surface").press("Enter");
      await page.locator('.opener[aria-expanded="true"]', { hasText: variety }).waitFor();
    };
    await page.getByRole("tab", { name: "Level" }).click();
    for (const variety of ["plane", "sphere", "polygon", "box", "attractor", "mesh"]) await place(variety);
    await the("combobox", "Mesh").selectOption("cone");
    await becomes("/solids", ({ solids }) => solids.some((it) => it.mesh === "cone"));
    await place("capsule");
    await the("spinbutton", "Height").fill("0.01");
    await page.locator('[data-pointer="/height"] .fault').waitFor();
    await the("spinbutton", "Height").fill("7");
    for (const group of ["players", null]) {
      await the("textbox", "Group").fill(group ?? "");
      await becomes("/solids", ({ solids }) => solids.some((it) => it.height === 7 && it.group === group));
    }
    await place("vortex");
    await the("combobox", "Falloff").selectOption("none");
    await becomes("/forces", ({ forces }) => forces.some((it) => it.falloff === "none"));
    await page.getByRole("button", { name: /^Delete attractor/ }).click();
    await becomes("/forces", ({ forces }) => forces.length === 1);

    await the("tab", "Settings").click();
    await the("spinbutton", "Wind x").fill("3");
    await the("spinbutton", "Gusts").fill("0.5");
    await becomes("", ({ wind, gusts }) => `${wind} ${gusts}` === "3,0,0 0.5");
  });
});

test("the editor offers the level's modules and keys, and the preview has stand-ins for the level", async () => {
  const update = [{ type: "gravity", acceleration: [0, -9] }, { type: "collide", position: [0, -2] }];
  const layers = [
    { emit: { rate: 9 }, life: 2, update, events: ["collided"], on_collision: [{ layer: "mark" }] },
    { name: "mark", life: 1 },
  ];
  await server.call("PUT /v1/effects/hail", { layers });
  await inStudio("effects/hail", {}, async (page, the) => {
    for (const [owner, item] of [
      ["Collide", "Group"],
      ["Update", "Wind"],
      ["Update", "Forces"],
      ["this layer", "Max speed"],
      ["this layer", "Report group"],
      ["On collision 1", "Align"],
    ]) {
      await the("button", `Add to ${owner}`).click();
      await the("menuitem", item).click();
    }
    const effect = await jsonOf(page);
    const [layer] = effect.layers;
    assert.deepEqual(layer.update.slice(1), [{ type: "collide", with: "scene", group: "name" }, { type: "wind" }, { type: "forces" }]);
    assert.deepEqual([layer.max_speed, layer.report_group, layer.on_collision[0].align], [100, "name", true]);

    const { timeline, bounds, standIns } = withStandIns(await server.call("POST /web/preview", { effect, seconds: 3 }));
    const meeting = Object.values(timeline.programs)[0].layers[0].update.find(({ kind }) => kind === "scene_solids");
    const { props, winds } = timeline.level;
    assert.deepEqual([standIns, bounds.low[1], props[0].group], ["a floor and a breeze", -2, meeting.rows[3][0]]);
    assert.ok(winds[0].velocity[0] > 0);
  });
});
