// The studio's editor: saving, renaming, and going on after trouble.

import assert from "node:assert/strict";
import { test } from "node:test";
import { cutLink, disc, jsonOf, startStudio } from "./support/studio.js";

const { server, inStudio } = await startStudio();

const hasState = (page, state) => page.locator(".toolbar").getByText(state, { exact: true }).waitFor();
const isBuiltIn = async (name) => (await server.call("GET /v1/effects")).effects.find((it) => it.name === name).built_in;
const previewOf = (page, color) =>
  page.waitForResponse((it) => it.url().includes("/web/preview") && it.ok() && it.request().postData().includes(color));

test("a built-in effect is replaced only on request, and Save as leaves it alone", async () => {
  await inStudio("effects/hit", {}, async (page, the) => {
    await the("textbox", "JSON").fill(JSON.stringify(disc("blue")));
    await the("button", "Save").click();
    await the("button", "Save as…").click();
    await the("dialog", "Save as").getByLabel("Name").fill("mine");
    await page.keyboard.press("Enter");
    await the("heading", "mine").waitFor();
    await hasState(page, "Saved");
    assert.deepEqual([await server.call("GET /v1/effects/mine"), await isBuiltIn("hit")], [disc("blue"), true]);

    await the("button", "More actions").click();
    await the("menuitem", "Save as…").click();
    await the("dialog", "Save as").getByRole("button", { name: "Save" }).click();
    await the("heading", "mine-2").waitFor();

    await page.evaluate(() => (location.hash = "#/effects/hit"));
    await the("heading", "hit").waitFor();
    await hasState(page, "Saved");
    await the("textbox", "JSON").fill(JSON.stringify(disc("gold")));
    await the("button", "Save").click();
    await the("button", "Replace").click();
    await hasState(page, "Saved");
    assert.deepEqual([await server.call("GET /v1/effects/hit"), await isBuiltIn("hit")], [disc("gold"), false]);
  });
});

test("a renamed layer keeps its parents, a burst starts with particles, and Tab reaches each key's value", async () => {
  const keys = [0, 0.5, 1].map((time) => [time, 1]);
  const layers = [
    { name: "shell", emit: { rate: 1 }, life: 1, on_death: [{ layer: "a" }, { layer: "ab" }], look: { size: { keys } } },
    { name: "a", life: 1 },
    { name: "ab", life: 1 },
  ];
  await server.call("PUT /v1/effects/family", { layers });
  await inStudio("effects/family", {}, async (page, the) => {
    await the("button", "Add to Emit").click();
    await the("menuitem", "Burst").click();
    assert.equal((await jsonOf(page)).layers[0].emit.burst, 50);

    for (const [index, time] of [0, 50, 100].entries()) {
      await the("button", `Look Size key ${index + 1} at ${time}%`).press("Enter");
      for (let presses = index; presses < 4; presses++) await page.keyboard.press("Tab");
      await page.keyboard.type(String(index + 2));
    }
    assert.deepEqual((await jsonOf(page)).layers[0].look.size.keys.flat(), [0, 2, 0.5, 3, 1, 4]);

    await the("tab", "a").click();
    await the("textbox", "Name").press("End");
    // On its way it has the other layer's name.
    await page.keyboard.type("bc");
    assert.deepEqual((await jsonOf(page)).layers[0].on_death, [{ layer: "abc" }, { layer: "ab" }]);
  });
});

test("after a layer is renamed in the JSON, its parents follow on request", async () => {
  const layers = [
    { name: "shell", emit: { rate: 1 }, life: 1, on_death: [{ layer: "star" }] },
    { name: "star", life: 1 },
  ];
  await server.call("PUT /v1/effects/typed", { layers });
  await inStudio("effects/typed", {}, async (page, the) => {
    await the("textbox", "JSON").fill(JSON.stringify({ layers: layers.with(1, { name: "ember", life: 1 }) }));
    await the("button", "Use the new name").click();
    await page.locator(".banner.failure").waitFor({ state: "hidden" });
    assert.deepEqual((await jsonOf(page)).layers[0].on_death, [{ layer: "ember" }]);
  });
});

test("it goes on after a cut, shows a save in progress, and keeps its preview across a reload", async () => {
  await server.call("PUT /v1/effects/cut", disc("red"));
  await inStudio("effects/cut", { cutsLink: true }, async (page, the) => {
    await the("textbox", "Look Color").waitFor();
    const mend = await cutLink(page);
    await the("textbox", "Look Color").fill("teal");
    await the("button", "Save").click();
    const failures = [".banner.failure", ".toast.failure"].map((it) => page.locator(it, { hasText: "cannot be reached" }));
    for (const failure of failures) await failure.waitFor();
    await Promise.all([previewOf(page, "teal"), mend()]);
    for (const failure of failures) await failure.waitFor({ state: "hidden" });
    await hasState(page, "Unsaved");

    let hold;
    const held = new Promise((resolve) => (hold = resolve));
    await page.route(/\/v1\/effects\/cut/, hold);
    await the("button", "Save").click();
    const route = await held;
    await hasState(page, "Saving…");
    await route.continue();
    await hasState(page, "Saved");

    await page.unroute(/\/v1\/effects\/cut/);
    await Promise.all([previewOf(page, "lime"), the("textbox", "Look Color").fill("lime")]);
    await the("textbox", "JSON").fill('{"layers": [');
    await page.waitForFunction(() => Object.values(localStorage).some((it) => it.includes("lime")));
    await Promise.all([previewOf(page, "lime"), page.reload()]);
    await page.getByText("The JSON does not parse").waitFor();
  });
});
