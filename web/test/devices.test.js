// Viewers on devices that go wrong, which are imitated in Chromium by changing what reaches the GPU.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { assertClose } from "./engine/pictures.js";
import { decode, eventually, openPage, slowScreen, startBrowser, startServer } from "./support/index.js";

let server, browser;

before(async () => {
  [server, browser] = await Promise.all([startServer(), startBrowser()]);
  await server.call("PUT /v1/scenes/s", { camera: { height: 4.5 }, background: "#204080", bloom: 0 });
  const look = { texture: "square", color: "#ff000080", blend: "alpha", size: 1 };
  const layer = { emit: { burst: 1 }, life: 600, init: [{ type: "constant", position: [1, 1] }], look };
  await server.call("POST /v1/scenes/s/emitters", { effect: { layers: [layer] } });
});

after(() => Promise.all([browser?.close(), server?.close()]));

/** Runs in the page. Each list is a text in a shader, and what takes its place. */
function tamper({ wgsl, glsl }) {
  const [{ createShaderModule }, { shaderSource }] = [GPUDevice.prototype, WebGL2RenderingContext.prototype];
  GPUDevice.prototype.createShaderModule = function ({ code }) {
    return createShaderModule.call(this, { code: wgsl ? code.replace(new RegExp(wgsl[0]), wgsl[1]) : code });
  };
  WebGL2RenderingContext.prototype.shaderSource = function (shader, code) {
    shaderSource.call(this, shader, glsl ? code.replace(new RegExp(glsl[0]), glsl[1]) : code);
  };
}

/** One of the hash's factors. */
const MISCOUNT = [String(0x7feb352d), String(0x352d)];
/** In the shader that makes the final picture, which the start does not compile. */
const LATE_FAILURE = ["^(?![^]*_probe_)([^]*_present_)", "? $1"];

/** Shows the scene, and gives its entry in the list of viewers, its picture, and whether its checksum is right. */
async function view(name, script, argument) {
  const prepare = (page) => Promise.all([page.addInitScript(slowScreen), page.addInitScript(script, argument)]);
  const page = await openPage(browser, `${server.url}/view/s?name=${name}&effect=`, { prepare });
  const listed = await eventually("it reports", async () => {
    const { viewers } = await server.call("GET /v1/scenes/s/viewers");
    return viewers.find((it) => it.name === name && it.particles === 1);
  });
  const expected = await server.checksum("s", await server.tick("s"));
  const { checksum } = await page.evaluate((tick) => window.sparkcast.checksumAt(tick), expected.tick);
  await page.evaluate(() => (document.querySelector("#chrome").hidden = true));
  const picture = decode(await page.screenshot());
  const [told, notes] = await page.evaluate(() => [window.sparkcast.deviceProblem ?? null, window.notes]);
  await page.close();
  assert.equal(told, listed.device_problem);
  return { ...listed, picture, notes, isRight: checksum === expected.checksum };
}

let sound;

test("a sound device passes its self-test", async () => {
  sound = await view("sound", tamper, {});
  assert.match(sound.adapter, /WebGPU/);
  assert.deepEqual([sound.self_test_passed, sound.device_problem, sound.isRight], [true, null, true]);
});

for (const [fault, wgsl, problem] of [
  ["computes wrongly", MISCOUNT, /^WebGPU computes wrongly$/],
  ["cannot read a shader that the self-test does not use", ["dpdx", "dpdq"], /^WebGPU failed: .*dpdq/s],
  ["fails on a shader once it has the canvas", LATE_FAILURE, /did not compile/],
]) {
  test(`where WebGPU ${fault}, WebGL2 takes over`, async () => {
    const found = await view(fault.replaceAll(" ", "-"), tamper, { wgsl });
    assert.match(found.adapter, /WebGL2/);
    assert.match(found.device_problem, problem);
    assert.ok(found.self_test_passed && found.isRight);
    assertClose(found.picture, sound.picture, 0.01, fault);
  });
}

test("where both compute wrongly, it says so", async () => {
  const found = await view("wrong", tamper, { wgsl: MISCOUNT, glsl: MISCOUNT });
  assert.deepEqual(
    [found.self_test_passed, found.device_problem, found.isRight],
    [false, "WebGPU computes wrongly; WebGL2 computes wrongly", false],
  );
});

test("a WebGL2 that computes wrongly does not take over from a WebGPU that fails on one shader", async () => {
  const found = await view("kept", tamper, { wgsl: LATE_FAILURE, glsl: MISCOUNT });
  assert.match(found.adapter, /WebGPU/);
  assert.match(found.device_problem, /did not compile[^]*; WebGL2 computes wrongly$/);
});

test("on Direct3D it draws into one target at a time, and takes flat values from the first vertex", async () => {
  const found = await view("angle", () => {
    const { prototype } = WebGL2RenderingContext;
    const { getParameter, getExtension, drawBuffers } = prototype;
    const notes = (window.notes = { targets: 0 });
    delete Navigator.prototype.gpu;
    prototype.getParameter = function (name) {
      return name === 0x9246 ? "ANGLE (A card Direct3D11 vs_5_0 ps_5_0, D3D11)" : getParameter.call(this, name);
    };
    prototype.getExtension = function (name) {
      const provoking = { FIRST_VERTEX_CONVENTION_WEBGL: "first", provokingVertexWEBGL: (it) => (notes.vertex = it) };
      return name === "WEBGL_provoking_vertex" ? provoking : getExtension.call(this, name);
    };
    prototype.drawBuffers = function (buffers) {
      notes.targets = Math.max(notes.targets, buffers.length);
      drawBuffers.call(this, buffers);
    };
  });
  assert.deepEqual([found.notes, found.isRight, found.device_problem], [{ targets: 1, vertex: "first" }, true, null]);
  assertClose(found.picture, sound.picture, 0.01, "Direct3D");
});

test("the doctor's page tests each back end, and names what is wrong", async () => {
  const prepare = (page) => page.addInitScript(tamper, { glsl: MISCOUNT });
  const page = await openPage(browser, `${server.url}/doctor?only=beacon`, { prepare });
  await page.waitForSelector('[data-ok="false"]');
  const [head, webgpu, webgl2] = (await page.textContent("pre")).split("\n\n");
  assert.match(head, /^Sparkcast \d.*\n.*Chrome/);
  assert.match(webgpu, /\(WebGPU\)\nok +self-test\nok +\w{16} +beacon\nok +drawing$/);
  assert.match(webgl2, /\(WebGL2\)\nWRONG +self-test: .*\nWRONG +\w{16} +beacon: joined \w{16}/);
  await page.click("button");
  assert.match(await page.evaluate(() => String(getSelection())), /^Sparkcast[^]*beacon/);
  assert.deepEqual(page.problems, []);

  await page.addInitScript(tamper, { glsl: ["void main", "? void main"] });
  for (const [only, expected] of [
    ["beacon", /WRONG .*WebGL2 failed/],
    ["bacon", /"bacon" is none of beacon/],
  ]) {
    await page.goto(`${server.url}/doctor?only=${only}`);
    await page.waitForSelector('[data-ok="false"]');
    assert.match(await page.textContent("pre"), expected);
  }
});
