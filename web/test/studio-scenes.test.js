// A scene's page in the studio: shows, refusals, double clicks, and room for what it says.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "./support/index.js";
import { cutLink, disc, startStudio } from "./support/studio.js";

const { server, inStudio } = await startStudio();

const listOf = async (scene, things) => (await server.call(`GET /v1/scenes/${scene}/${things}`))[things];
const idsOf = async (scene, things) => (await listOf(scene, things)).map(({ id }) => id).sort();

test("a double click acts once, and shows are listed, cancelled and stopped with the rest", async () => {
  await server.call("PUT /v1/scenes/gala", {});
  await server.call("PUT /v1/shows/slow", { cues: [{ at: 3000, type: "spawn", effect: "hit" }] });
  for (const run of [{ id: "one" }, { id: "two" }, { id: "three" }, { id: "later", start_in: 3600 }]) {
    await server.call("POST /v1/scenes/gala/runs", { show: "slow", ...run });
  }
  await server.call("PUT /v1/effects/a-disc", disc("red"));
  await inStudio("scenes/gala", {}, async (page, the) => {
    const changes = [];
    page.on("request", (it) => it.method() !== "GET" && it.url().includes("/v1/") && changes.push(it.method()));
    const shows = the("list", "Shows").getByRole("listitem");
    await shows.filter({ hasText: "later" }).getByText("starts in").waitFor();

    // The second click comes once the next row has moved up.
    await the("button", "Cancel the show slow one").click();
    await shows.filter({ hasText: "one" }).waitFor({ state: "detached" });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.locator(".surface").dblclick({ position: { x: 99, y: 99 } });
    await page.getByText("1 emitter", { exact: true }).waitFor();
    await page.getByRole("button", { name: /^Pause a-disc/ }).dblclick();
    await page.getByRole("button", { name: /^Resume a-disc/ }).waitFor();
    assert.deepEqual(changes, ["DELETE", "POST", "POST"]);
    assert.deepEqual(await idsOf("gala", "runs"), ["later", "three", "two"]);

    await the("button", "Stop all").click();
    await the("dialog", "Stop all emitters, and 2 running shows?").getByRole("button", { name: "Stop all" }).click();
    await page.getByText("Nothing here yet").waitFor();
    assert.deepEqual([await idsOf("gala", "runs"), await idsOf("gala", "emitters")], [["later"], []]);
  });
});

test("a refused value stays marked, a turn is not dropped unasked, and an error goes with its cause", async () => {
  const scene = () => server.call("GET /v1/scenes/strict");
  await server.call("PUT /v1/scenes/strict", { camera: { height: 10 } });
  await inStudio("scenes/strict", { cutsLink: true }, async (page, the) => {
    const faultAt = (key) => page.locator(`[data-pointer="/${key}"] .fault`);
    await the("tab", "Settings").click();
    await the("spinbutton", "Height").fill("-1");
    await faultAt("height").waitFor();
    await the("spinbutton", "Bloom").fill("2");
    await eventually("it blooms", async () => (await scene()).bloom === 2);
    await the("spinbutton", "Gusts").fill("7");
    await faultAt("gusts").waitFor();
    assert.equal(await the("spinbutton", "Height").getAttribute("aria-invalid"), "true");
    await the("spinbutton", "Gusts").fill("1");
    await faultAt("gusts").waitFor({ state: "detached" });
    await page.locator(".surface").press("Shift+ArrowLeft");
    await page.getByText("Not changed: Height").waitFor();
    assert.deepEqual([await the("spinbutton", "Height").inputValue(), await faultAt("height").count()], ["10", 0]);

    await the("button", "Give viewers this view").click();
    await the("button", "Make it 3D").click();
    await page.getByText("Viewers now have this view").waitFor();
    assert.ok((await scene()).camera.position[0] < -1);

    const mend = await cutLink(page);
    await page.locator(".surface").press("Enter");
    await the("spinbutton", "Bloom").fill("3");
    const failures = [page.locator(".toast.failure"), faultAt("bloom")];
    for (const failure of failures) await failure.waitFor();
    await mend();
    for (const failure of failures) await failure.waitFor({ state: "detached" });
    assert.equal(await the("spinbutton", "Bloom").inputValue(), "2");
  });
});

test("a token that may not change a scene is told so in plain words", async () => {
  const { token } = await server.call("POST /v1/tokens", { scenes: ["*"], role: "view" });
  await server.call("PUT /v1/scenes/watched", {});
  await inStudio("scenes/watched", { token }, async (page) => {
    await page.locator(".surface").press("Enter");
    await page.getByText("Your sign-in does not allow this. It needs the role “play” in the scene.").waitFor();
  });
});

/** The texts and values that are wider than their elements, or that reach beyond the window. */
function cutOff() {
  const parts = "h1, h2, strong, code, dd, [role=tab], .palette span, .name, .timer, .hex, [type=number], .toolbar button";
  const isCut = (it) =>
    it.scrollWidth > it.clientWidth + 1 || (it.getBoundingClientRect().right > innerWidth && !it.closest(".palette, .layer-bar"));
  return [...document.querySelectorAll(parts)].filter((it) => it.clientWidth && isCut(it)).map((it) => it.value || it.textContent);
}

test("at 320 pixels no name or number is cut off", async () => {
  const name = "a_very_long_name_for_the_grand_finale_of_the_evening";
  const look = { size: [0.0001234, 1234.567], color: "rgba(255, 200, 100, 0.5)" };
  await server.call(`PUT /v1/effects/${name}`, { layers: [{ name, emit: { rate: 123456 }, life: 0.0625, look }] });
  await server.call(`PUT /v1/scenes/${name}/emitters/${name}`, { effect: name, position: [-12345.5, 0.0625] });
  await inStudio(`scenes/${name}`, { width: 320 }, async (page, the) => {
    await the("button", `${name} ${name}`).click();
    await the("spinbutton", "Position x").waitFor();
    assert.deepEqual(await page.evaluate(cutOff), []);
    for (const [route, heading] of [
      ["scenes", "Scenes"],
      [`effects/${name}`, name],
      ["effects", "Effects"],
    ]) {
      await page.evaluate((route) => (location.hash = `#/${route}`), route);
      await page.getByRole("heading", { name: heading, level: 1 }).waitFor();
      assert.deepEqual(await page.evaluate(cutOff), [], route);
    }
  });
});
