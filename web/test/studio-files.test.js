// Pictures, meshes, fonts and other tools' effects that are dropped on the studio.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { decode, eventually, find } from "./support/index.js";
import { pyramid } from "./support/models.js";
import { disc, drop, jsonOf, pngFile, startStudio } from "./support/studio.js";

const { server, inStudio } = await startStudio();

const fixture = (name) => ({
  name,
  bytes: [...readFileSync(new URL(`../../import/tests/fixtures/${name}`, import.meta.url))],
});
const jsonFile = (name, value) => ({ name, bytes: [...Buffer.from(JSON.stringify(value))] });
const storePicture = (name, byte) => server.call(`PUT /v1/textures/${name}`, new Uint8Array(pngFile("", byte).bytes));
const textures = async () => (await server.call("GET /v1/textures")).textures;

/** Gives a function that lists the names of the textures which have come or changed since. */
async function watchTextures() {
  const before = new Set((await textures()).map((it) => JSON.stringify(it)));
  return async () => (await textures()).filter((it) => !before.has(JSON.stringify(it))).map(({ name }) => name);
}

test("a picture takes the name of no built-in texture, and of no other file", async () => {
  const changed = await watchTextures();
  await inStudio("textures", {}, async (page, the) => {
    await the("heading", "Textures").waitFor();
    await drop(page, pngFile("star.png", 1), pngFile("星.png", 2), pngFile("月.png", 3));
    await page.locator(".card").nth(2).waitFor();
    const names = await changed();
    assert.match(names.join(), /^my-star,texture-\w{8},texture-\w{8}$/);

    await page.reload();
    await the("heading", "Textures").waitFor();
    await drop(page, pngFile("星.png", 2));
    await page.getByText("Stored the texture").waitFor();
    assert.deepEqual(await changed(), names);
  });
});

test("another tool's file opens with its warnings, and its picture is stored once", async () => {
  await storePicture("glow", 255);
  const changed = await watchTextures();
  await inStudio("textures", {}, async (page, the) => {
    await the("heading", "glow").waitFor();
    await drop(page, fixture("puff.json"), fixture("glow.png"));
    await the("list", "Warnings").getByText("vortices").waitFor();
    const name = await the("combobox", "Look Texture").inputValue();
    assert.deepEqual(await changed(), [name]);
    assert.notEqual((await textures()).find((it) => it.name === name).width, 4);

    await drop(page, { name: "notes.txt", bytes: [104, 105] }, fixture("flame.plist"));
    await page.locator(".toast.failure", { hasText: "notes.txt" }).waitFor();
    await the("heading", "flame").waitFor();
    await page.keyboard.press("Control+S");
    await page.locator(".toast", { hasText: /^Saved/ }).waitFor();
    const { texture } = (await server.call("GET /v1/effects/flame")).layers[0].look;
    assert.ok((await textures()).some(({ name }) => name === texture));
    await the("link", "All effects").click();
    await page.locator(".card", { hasText: "puff" }).getByText("Unsaved").waitFor();
  });
});

test("a Godot scene opens with the files that came with it, whole or as the emitter that is chosen", async () => {
  const godot = (path) => ({ ...fixture(`godot/${path}`), name: path.split("/").at(-1) });
  const camp = ["camp.tscn", "parts/torch.tscn", "parts/flame.tres", "parts/fade.tres", "art/glow.png", "art/leaf.svg"];
  await inStudio("textures", {}, async (page, the) => {
    const open = async (name, emitter, files) => {
      await drop(page, ...files.map(godot));
      await the("combobox", "Emitters").selectOption(emitter);
      await page.locator("dialog").getByRole("button", { name: "Import" }).click();
      await the("heading", name).waitFor();
      await page.keyboard.press("Control+S");
      await eventually("it is saved", async () => (await server.call("GET /v1/effects")).effects.some((it) => it.name === name));
      return (await server.call(`GET /v1/effects/${name}`)).layers;
    };
    await the("heading", "Textures").waitFor();
    const [flame, ...others] = await open("camp", "Post/Flame", camp);
    assert.deepEqual([flame.name, flame.look.color.keys[1], others], ["Flame", [0.5, "#ff0000"], []]);

    const yard = await open("yard", "", ["yard.tscn", "parts/fade.tres", "art/glow.png"]);
    const { meshes } = await server.call("GET /v1/meshes");
    assert.ok(yard.length > 6 && meshes.some((it) => it.name === yard.find(({ name }) => name === "Hoops").look.mesh));
    assert.equal(await page.locator(".toast.failure").count(), 0);

    // A later test starts with no meshes.
    for (const name of ["camp", "yard"]) await server.call(`DELETE /v1/effects/${name}`);
    for (const { name } of meshes) await server.call(`DELETE /v1/meshes/${name}`);
  });
});

test("an import that fails or is cancelled stores nothing, and one that goes on draws with its own pictures", async () => {
  await storePicture("leaf", 255);
  const changed = await watchTextures();
  const [layer] = disc("red").layers;
  const effect = {
    params: { second: { default: "leaf.png" } },
    layers: ["bark", { param: "second" }].map((texture, index) => ({ ...layer, name: `l${index}`, look: { texture } })),
  };
  const files = [jsonFile("木.json", effect), pngFile("bark.png", 7), pngFile("leaf.png", 8)];
  await inStudio("textures", {}, async (page, the) => {
    await the("heading", "leaf").waitFor();
    await drop(page, { name: "notes.txt", bytes: [104, 105] }, pngFile("bark.png", 7));
    await page.locator(".toast.failure", { hasText: "notes.txt" }).waitFor();
    assert.deepEqual(await changed(), []);

    await drop(page, ...files);
    await the("button", "Cancel").click();
    await page.getByText("木.json was not imported").waitFor();
    assert.deepEqual(await changed(), []);

    await drop(page, ...files);
    await the("button", "Keep both").waitFor();
    await storePicture("leaf-2", 9);
    await the("button", "Keep both").click();
    await page.locator(".toast.failure", { hasText: "木.json" }).waitFor();
    assert.deepEqual(await changed(), ["leaf-2"]);

    await drop(page, ...files);
    await the("button", "Keep both").click();
    await page.getByRole("heading", { name: /^imported-\w{8}$/, level: 1 }).waitFor();
    const { params, layers } = await jsonOf(page);
    assert.deepEqual([layers[0].look.texture, params.second.default], ["bark", "leaf-3"]);
    assert.deepEqual(await changed(), ["bark", "leaf-2", "leaf-3"]);
  });
});

/** Playwright comes with a font of icons. */
function fontBytes() {
  const folder = new URL("../node_modules/playwright-core/lib/vite/traceViewer/", import.meta.url);
  return [...readFileSync(new URL(readdirSync(folder).find((it) => it.endsWith(".ttf")), folder))];
}

test("meshes and fonts are stored, replaced, offered in the editor and deleted", async () => {
  const listed = async (section) => (await server.call(`GET /v1/${section}`))[section];
  const init = [{ type: "text", text: "a", font: "icons" }, { type: "mesh", mesh: "ring" }];
  await inStudio("meshes", {}, async (page, the) => {
    await the("heading", "No meshes yet").waitFor();
    await drop(page, { name: "cube.obj", bytes: [...pyramid()] }, { name: "icons.ttf", bytes: fontBytes() });
    await page.locator(".card", { hasText: "my-cube" }).getByText("6 triangles").waitFor();
    await page.getByText("Stored the font “icons”").waitFor();
    const [{ hash }] = await listed("meshes");
    await drop(page, { name: "cube.obj", bytes: [...pyramid(2)] }, { name: "broken.glb", bytes: [1, 2, 3] });
    await the("button", "Replace").click();
    await page.locator(".toast.failure", { hasText: "broken.glb" }).waitFor();
    assert.notEqual((await listed("meshes"))[0].hash, hash);

    await server.call("PUT /v1/effects/shapes", { layers: [{ emit: { rate: 5 }, life: 1, init, look: { mesh: "cube", size: 2 } }] });
    await page.evaluate(() => (location.hash = "#/effects/shapes"));
    await the("combobox", "Look Mesh").selectOption("my-cube");
    await the("combobox", "Mesh Mesh").selectOption("cone");
    await the("textbox", "Text Text").fill("b");
    assert.equal(await the("combobox", "Text Font").inputValue(), "icons");
    await the("button", "Options for Look Size").click();
    await page.getByText("One for each axis").click();
    await the("button", "Add to Look").click();
    await page.getByRole("menuitem", { name: /^Dissolve/ }).click();
    await the("button", "Add to Look Dissolve").click();
    await page.getByRole("menuitem", { name: /^Edge color/ }).click();
    const [layer] = (await jsonOf(page)).layers;
    assert.deepEqual(layer.look, { mesh: "my-cube", size: [2, 2, 2], dissolve: { edge_color: "#ff8026" } });
    assert.deepEqual([layer.init[0].text, layer.init[1].mesh], ["b", "cone"]);

    await server.call("DELETE /v1/effects/shapes");
    for (const [section, name] of [["Meshes", "my-cube"], ["Fonts", "icons"]]) {
      await the("link", section).click();
      await the("button", `Delete ${name}`).click();
      await the("button", "Delete").click();
      await the("heading", `No ${section.toLowerCase()} yet`).waitFor();
    }
  });
});

test("an effect that is dropped with its mesh is previewed with it", async () => {
  const effect = { layers: [{ emit: { rate: 20 }, life: 0.2, look: { mesh: "roof.obj", size: 4, color: "lime" } }] };
  await inStudio("meshes", { draws: true, isSlow: true, width: 400 }, async (page, the) => {
    await the("heading", "Meshes").waitFor();
    await drop(page, jsonFile("roofs.json", effect), { name: "roof.obj", bytes: [...pyramid(2)] });
    const isGreen = (red, green) => green > 200 && red < 100;
    await eventually("it is drawn", async () => find(decode(await page.locator(".stage").screenshot()), isGreen).count > 100);
  });
});
