// The studio in Chromium, against a server with a token.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { test } from "node:test";
import { tunable } from "./engine/scenes.js";
import { decode, eventually, find, openPage, screenshot, slowScreen } from "./support/index.js";
import { outdatedUntilReload } from "./support/outdated.js";
import { disc, drop, jsonOf, pngFile, startStudio, TOKEN } from "./support/studio.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const { server, browser, inStudio } = await startStudio();

const isGreen = (r, g, b) => g > 200 && r < g - 80 && b < g - 80;
const isRed = (r, g, b) => isGreen(g, r, b);

/** What the clipboard holds, by pasting it. */
async function pasted(page) {
  await page.evaluate(() => document.body.appendChild(document.createElement("textarea")).focus());
  await page.keyboard.press("Control+V");
  return page.locator("body > textarea").evaluate((area) => (area.remove(), area.value));
}

test("an edit shows in the preview, and once saved on a second page", async () => {
  await server.call("PUT /v1/effects/a-disc", disc("red"));
  await server.call("PUT /v1/scenes/hall", { camera: { height: 10 }, public: true });
  await server.call("POST /v1/scenes/hall/emitters", { effect: "a-disc" });
  const screen = await openPage(browser, `${server.url}/view/hall`, {
    viewport: { width: 96, height: 54 },
    prepare: (page) => page.addInitScript(slowScreen),
  });
  await inStudio("effects/a-disc", { draws: true, isSlow: true, width: 400 }, async (page, the) => {
    await eventually("the screen is red", async () => find(await screenshot(screen), isRed).count > 100);
    await the("textbox", "Look Color").fill("lime");
    await eventually(
      "the preview is green",
      async () => find(decode(await page.locator(".stage").screenshot()), isGreen).count > 100,
    );
    assert.equal(find(await screenshot(screen), isGreen).count, 0);
    await the("button", "Save").click();
    await page.getByText("Saved, and changed 1 running emitter").waitFor();
    await eventually("the screen is green", async () => find(await screenshot(screen), isGreen).count > 100);
    await screen.close();

    await the("slider", "Time").press("Home");
    await page.getByText("0.00 s").waitFor();
    await the("link", "All effects").click();
    await the("searchbox", "Search the effects").fill("A-DI");
    const picture = page.locator(".card:visible .picture:has(img)");
    await eventually(
      "the gallery has drawn it",
      async () => find(decode(await picture.screenshot()), isGreen).count > 100,
    );
  });
});

test("a gradient shows transparent with the colour on each side of it", async () => {
  const keys = ["red", "transparent", "blue"].map((color, index) => [index / 2, color]);
  for (const [blend, expected] of [
    ["alpha", ["#ff000080", "#0000ff80"]],
    ["add_color", ["#80000080", "#00008080"]],
  ]) {
    await server.call("PUT /v1/effects/a-fade", { layers: [{ life: 1, look: { color: { keys }, blend } }] });
    await inStudio("effects/a-fade", {}, async (page) => {
      const stops = await page
        .locator(".gradient")
        .evaluate(({ style }) => style.getPropertyValue("--colors").split(","));
      assert.deepEqual([stops[25], stops[75]], expected);
    });
  }
  await server.call("DELETE /v1/effects/a-fade");
});

test("a click places an emitter, and a drag or the keys move it", async () => {
  // These fill the palette, whose pictures then need no other shaders.
  for (const name of ["a-disc", "a1", "a2", "a3", "a4"]) await server.call(`PUT /v1/effects/${name}`, disc("red"));
  await server.call("PUT /v1/scenes/board", { camera: { height: 10 }, y_down: true });
  await inStudio("scenes/board", { draws: true, width: 340 }, async (page, the) => {
    await page.getByText("Live", { exact: true }).waitFor();
    const { x, y, width, height } = await page.locator(".surface").boundingBox();
    const pixelsOf = ([across, down]) => [
      x + width / 2 + (across * height) / 10,
      y + height / 2 + (down * height) / 10,
    ];
    const emitters = async () => (await server.call("GET /v1/scenes/board/emitters")).emitters;
    const arrivesAt = (place) =>
      eventually(`it is at ${place}`, async () => {
        const [emitter] = await emitters();
        return emitter && Math.hypot(...place.map((part, axis) => part - emitter.position[axis])) < 0.1 && emitter;
      });

    await the("radio", "a1").check();
    await page.mouse.click(...pixelsOf([-3, 2]));
    const { effect, id } = await arrivesAt([-3, 2, 0]);
    assert.equal(effect, "a1");
    const handle = the("button", `Move a1 ${id.slice(-6)}`);
    await handle.hover();
    await page.mouse.down();
    await page.mouse.move(...pixelsOf([2, -1]), { steps: 3 });
    await page.mouse.up();
    await arrivesAt([2, -1, 0]);
    await handle.press("Shift+ArrowDown");
    await arrivesAt([2, -1 + 400 / height, 0]);
    assert.equal((await emitters()).length, 1);
    await handle.press("Delete");
    await page.getByText("Nothing here yet").waitFor();
  });
});

test("each parameter of a running emitter has a control, which changes it alone", async () => {
  const path = "/v1/scenes/knobs/emitters/it";
  await server.call("PUT /v1/effects/knobs", tunable(10));
  await server.call(`PUT ${path}`, { effect: "knobs" });
  await inStudio("scenes/knobs", {}, async (page, the) => {
    const becomes = (what, holds) => eventually(what, async () => holds(await server.call(`GET ${path}`)));
    await the("button", "knobs it").click();
    await the("slider", "Push").focus();
    await server.call(`PATCH ${path}`, { params: { whirl: 5 } });
    await the("slider", "Push").press("Home");
    await becomes("it is at its limit", ({ params }) => params.push === -20 && params.whirl === 5);
    await the("slider", "Count").press("ArrowRight");
    await becomes("a count has gone up by one", ({ params }) => params.count === 2);
    await page.getByLabel("Color picker").fill("#00ff00");
    await the("textbox", "Texture").fill("ring");
    await the("spinbutton", "Speed high").fill("4");
    await becomes("they have changed", ({ params }) => `${[params.color, params.texture, params.speed]}` === "#00ff00,ring,1,4");
    await the("spinbutton", "Push").fill("21");
    await page.locator('.params [data-pointer="/push"] .fault').waitFor();
    for (const distance of [30, null]) {
      await the("spinbutton", "Visible within").fill(String(distance ?? 0));
      await becomes(`it is visible within ${distance}`, (emitter) => emitter.visible_within === distance);
    }
  });
});

test("an expired emitter keeps its handle, and a deleted scene takes its triggers", async () => {
  const effect = { schedule: { lifetime: 0.1, cycles: 1 }, layers: [{ emit: { rate: 20 }, life: 300 }] };
  const path = "/v1/scenes/ended";
  await server.call(`PUT ${path}`, { camera: { height: 10 } });
  await server.call(`PUT ${path}/emitters/old`, { effect });
  const trigger = await server.call(`PUT ${path}/triggers/cheer`, { command: { type: "spawn", effect: "hit" } });
  const emitter = () => server.call(`GET ${path}/emitters/old`);
  await eventually("it has expired", async () => (await emitter()).state === "expired");
  await inStudio("scenes/ended", { draws: true, isSlow: true, width: 340 }, async (page, the) => {
    await page.getByText("Live", { exact: true }).waitFor();
    await the("button", "Move A definition old").press("ArrowRight");
    await eventually("it has moved", async () => (await emitter()).position[0] > 0);

    await the("button", "More actions").click();
    await the("menuitem", "Delete the scene").click();
    await page.getByText("Its emitters, solids, forces, triggers and settings go with it.").waitFor();
    await the("button", "Delete").click();
    await the("heading", "Scenes").waitFor();
    assert.equal((await fetch(server.url + trigger.url, { method: "POST" })).status, 404);
  });
});

test("a scene's page reloads for another simulation, but not under a dialog", async () => {
  await server.call("PUT /v1/scenes/upgraded", {});
  const prepare = (page) => page.addInitScript(outdatedUntilReload).then(() => page.clock.install({ time: 0 }));
  await inStudio("scenes", { draws: true, width: 340, prepare }, async (page, the) => {
    await page.clock.pauseAt(3_600_000);
    await page.getByRole("link", { name: "upgraded" }).click();
    await the("button", "Share").click();
    await page.getByText("The server has another version").waitFor();
    await page.clock.fastForward(60_000);
    await the("button", "Create the link").click();
    await the("button", "Copy the link").waitFor();
    await the("button", "Close").click();
    await Promise.all([page.waitForEvent("load"), page.clock.fastForward(60_000)]);
    await page.clock.resume();
    await page.getByText("Live", { exact: true }).waitFor();
  });
});

test("an error shows at its control and its line, and undo takes it back", async () => {
  await server.call("PUT /v1/effects/faulty", disc("red"));
  await inStudio("effects/faulty", {}, async (page, the) => {
    const [size, text] = [the("spinbutton", "Look Size"), the("textbox", "JSON")];
    await size.fill("-2");
    await page.locator('[data-pointer="/layers/0/look/size"] .fault', { hasText: "found -2" }).waitFor();
    assert.equal(await size.getAttribute("aria-invalid"), "true");
    assert.match(await page.locator(".lines .faulty").textContent(), /"size": -2/);
    await page.keyboard.press("Control+S");
    await page.getByText("Not saved").waitFor();
    assert.deepEqual(await server.call("GET /v1/effects/faulty"), disc("red"));

    await the("button", "Undo").click();
    await page.locator(".form .fault").waitFor({ state: "detached" });
    assert.deepEqual([await size.inputValue(), await jsonOf(page)], ["4", disc("red")]);
    await the("button", "Redo").click();
    assert.equal(await size.inputValue(), "-2");

    await text.fill('{"layers": [{"life": 1,\n"look": {"size": 7}}]}');
    assert.equal(await size.inputValue(), "7");
    await text.fill('{"layers": [{"life": 1\n"look": {"size": 8}}]}');
    await the("button", 'Line 1: expected "," or "}"').waitFor();
    assert.ok(await page.locator(".controls-pane").evaluate((pane) => pane.inert));
  });
});

test("with the keyboard alone one signs in, and makes, edits, saves and deletes an effect", async () => {
  await inStudio("effects", { token: "" }, async (page, the) => {
    const { keyboard } = page;
    const press = async (...keys) => {
      for (const key of keys) await keyboard.press(key);
    };
    /** Presses Tab until the focus is there. */
    async function reach(role, name, key = "Tab") {
      await the(role, name).waitFor();
      await the(role, name).evaluate((target) => (window.target = target));
      for (let presses = 0; !(await page.evaluate(() => window.target === document.activeElement)); presses++) {
        assert.ok(presses < 80, `Tab never reaches ${name}`);
        await press(key);
      }
    }

    await the("heading", "Sign in").waitFor();
    await keyboard.type("wrong\n");
    await page.getByText("does not accept this token").waitFor();
    await keyboard.insertText(TOKEN);
    await press("Enter");
    await reach("button", "New effect");
    await press("Enter");
    await the("dialog", "New effect").waitFor();
    await keyboard.type("a b\n");
    await page.getByText("A name has 1 to 64").waitFor();
    await press("Control+A");
    await keyboard.type("A-typed\n");

    await reach("button", "Add a layer");
    await press("Enter", "ArrowLeft");
    await reach("slider", "Emit Rate");
    await press("ArrowRight");
    await reach("button", "Add to Update");
    await press("Enter", "d", "Enter", "ArrowRight");
    await reach("button", "Look Size key 2 at 100%");
    await press("Shift+ArrowLeft", "Control+S");
    await page.locator(".toast", { hasText: /^Saved/ }).waitFor();
    const [first, second] = (await server.call("GET /v1/effects/A-typed")).layers;
    assert.deepEqual([first.emit.rate, second.emit.rate, second.name], [405, 400, "sparks-2"]);
    assert.deepEqual(first.update[1], { type: "drag", per_second: 1.005 });
    assert.deepEqual(first.look.size, {
      keys: [
        [0, 0.18],
        [0.9, 0.04],
      ],
    });
    const unnamed = (await page.locator("main").ariaSnapshot()).match(
      /- (button|slider|spinbutton|textbox|combobox|link)(?! ")\b.*/g,
    );
    assert.equal(unnamed, null);

    await page.goBack();
    await reach("button", "Actions for A-typed");
    await press("Enter", "End", "Enter");
    await reach("button", "Delete");
    await press("Enter");
    await the("heading", "A-typed").waitFor({ state: "detached" });
    await assert.rejects(server.call("GET /v1/effects/A-typed"), /404/);
  });
});

test("a scene is run from its page, shared without the admin token, and copied as curl", async () => {
  await server.call("PUT /v1/scenes/show/emitters/torch", { effect: "campfire", position: [1, 2] });
  await inStudio("scenes/show", {}, async (page, the) => {
    const torch = () => server.call("GET /v1/scenes/show/emitters/torch");
    await the("button", "Pause campfire torch").click();
    await the("button", "Resume campfire torch").waitFor();
    assert.equal((await torch()).state, "paused");
    const burst = page.waitForResponse(/\/torch\/burst/);
    await the("button", "Burst campfire torch").click();
    assert.ok((await burst).ok());
    await the("button", "campfire torch").click();
    await the("spinbutton", "Scale").fill("2.5");
    await eventually("it has grown", async () => (await torch()).scale === 2.5);
    await the("switch", "Shared").check();
    await eventually("it is shared", async () => (await torch()).shared);

    await the("button", "More for campfire torch").click();
    await the("menuitem", "Copy as curl: start").click();
    const command = await pasted(page);
    assert.ok(!command.includes(TOKEN) && !page.url().includes(TOKEN));
    const copy = JSON.parse(
      execSync(`${command} --noproxy '*' -s`, { env: { ...process.env, SPARKCAST_TOKEN: TOKEN } }),
    );
    assert.deepEqual([copy.effect, copy.position], ["campfire", [1, 2, 0]]);
    await page.getByText("2 emitters").waitFor();

    await the("tab", "Settings").click();
    await the("combobox", "Camera").selectOption("2D");
    await the("combobox", "Fit").selectOption("cover");
    await eventually("it has a camera", async () => (await server.call("GET /v1/scenes/show")).camera?.fit === "cover");
    await the("textbox", "Preload").fill("hit wand");
    await eventually("it preloads", async () => (await server.call("GET /v1/scenes/show")).preload.length === 2);
    await the("textbox", "Light Ambient").fill("#102030");
    await eventually("it has that light", async () => (await server.call("GET /v1/scenes/show")).light.ambient === "#102030");
    await the("textbox", "Background").fill("blu");
    await page.locator('[data-pointer="/background"] .fault').waitFor();

    await the("button", "Share").click();
    await the("button", "Create the link").click();
    await the("button", "Copy the link").waitFor();
    const link = new URL(await the("textbox", "Link").inputValue());
    const statusOf = async (method, path) =>
      (await fetch(`${server.url}/v1/scenes/${path}${link.search}`, { method })).status;
    assert.ok(link.pathname === "/view/show" && !link.href.includes(TOKEN));
    assert.deepEqual(
      [await statusOf("GET", "show"), await statusOf("GET", "other"), await statusOf("DELETE", "show/emitters")],
      [200, 403, 403],
    );
    await the("img", "The link as a QR code").evaluate((image) => image.decode());
    await the("button", "Revoke this link").click();
    await the("button", "Create the link").waitFor();
    assert.equal(await statusOf("GET", "show"), 401);
  });
});

test("users' text stays text, a dropped picture becomes a texture, and an ended token asks for another", async () => {
  const { token, id } = await server.call("POST /v1/tokens", { scenes: ["*"], role: "admin" });
  await server.call("PUT /v1/scenes/words/emitters/one", { effect: "hit", labels: { "<b>": MARKUP } });
  await inStudio("scenes/words", { token }, async (page, the) => {
    await the("button", "hit one").click();
    await page.getByText(`<b>: ${MARKUP}`).waitFor();
    await page.evaluate(
      ([token, adapter]) => {
        const socket = new WebSocket(`ws://${location.host}/v1/scenes/words/stream?simulation=none&name=wall&token=${token}`);
        const report = { type: "report", tick: 1, frame_rate: 60, clock_error: 0, round_trip: 0, adapter };
        socket.onopen = () => socket.send(JSON.stringify(report));
      },
      [token, MARKUP],
    );
    await page.getByRole("tab", { name: "Viewers" }).click();
    await page.locator(".viewer", { hasText: "wall" }).getByText(MARKUP).waitFor();

    await page.evaluate(() => (location.hash = "#/effects/hit"));
    await the("textbox", "JSON").fill(JSON.stringify({ layers: [{ name: MARKUP, life: 1, [MARKUP]: MARKUP }] }));
    await the("tab", `${MARKUP} has an error`).waitFor();
    await drop(page, { ...pngFile(`${MARKUP}.png`), bytes: [1, 2, 3] }, pngFile("my logo.png", 255));
    await page.locator(".toast.failure", { hasText: MARKUP }).waitFor();
    await page.getByText("Stored the texture “my-logo”").waitFor();
    assert.equal(await page.locator('img[src="x"], b').count(), 0);

    await the("link", "Textures").click();
    await drop(page, pngFile("my logo.png", 128));
    await the("button", "Keep both").click();
    await the("heading", "my-logo-2").waitFor();
    await server.call(`DELETE /v1/tokens/${id}`);
    await page.evaluate(() => (location.hash = "#/effects"));
    await page.getByText("That token no longer works").waitFor();
  });
});
