// The browser's shaders have none of what real drivers get wrong, and glslang finds the GLSL valid.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { startServer } from "./support/index.js";

let server, SHADERS, link, glslOf, entries;

before(async () => {
  server = await startServer();
  await cp(new URL("../src", import.meta.url), server.folder, { recursive: true });
  await writeFile(join(server.folder, "package.json"), '{"type": "module"}');
  await writeFile(join(server.folder, "shaders.js"), await (await fetch(`${server.url}/web/src/shaders.js`)).text());
  const load = (path) => import(pathToFileURL(join(server.folder, path)));
  ({ SHADERS } = await load("shaders.js"));
  ({ glslOf } = await load("gpu/webgl2.js"));
  link = (await load("gpu/link.js")).linker("glsl");
  entries = [...SHADERS.glsl.matchAll(/void Main_(\w+)/g)].map(([, name]) => name);
});

after(() => server?.close());

/** GLSL ES converts no boolean by itself, so with these in place of `mix` none can select by one. */
const BLENDS = ["float", "vec2", "vec3", "vec4"]
  .flatMap((type) => [...new Set([type, "float"])].map((by) => `${type} blend(${type} a,${type} b,${by} c){return a;}`))
  .join("");

function validate(entry, switches, isSplit = false) {
  const input = glslOf(BLENDS + link([entry], switches).replaceAll("mix(", "blend("), entry, isSplit);
  const stage = entry.endsWith("_vertex") ? "vert" : "frag";
  const { error, status, stdout } = spawnSync("glslangValidator", ["--stdin", "-S", stage], { input });
  assert.ifError(error);
  assert.equal(status, 0, `${entry}: ${stdout}`);
  return input;
}

test("each entry point is valid GLSL with every switch off and on, and selects by no `mix`", () => {
  assert.ok(entries.length >= 15);
  for (const value of [0, 1, 2, 0x7fffffff]) {
    const switches = new Proxy({}, { get: () => value });
    for (const entry of entries) validate(entry, switches);
  }
});

test("for Direct3D the kernel has one output", () => {
  const outputs = (isSplit) => validate("advance_fragment", {}, isSplit).match(/\bout /g).length;
  assert.deepEqual([outputs(false), outputs(true)], [2, 1]);
});

test("the GLSL has no struct, no `?:`, and no function with more parameters than WebGL allows", () => {
  assert.doesNotMatch(SHADERS.glsl, /struct|\?/);
  const counts = [...SHADERS.glsl.matchAll(/^\w+ F\d+\(([^)]*)/gm)].map(([, list]) => list.split(",").length);
  assert.ok(counts.length > 100 && Math.max(...counts) <= 255, `${Math.max(...counts)}`);
});

test("the WGSL names no sampling of a flat value, which Chromium up to 127 cannot read", () => {
  assert.deepEqual(new Set(SHADERS.wgsl.match(/@interpolate\(flat[^)]*\)/g)), new Set(["@interpolate(flat)"]));
});

test("a kernel holds only the modules that it uses", () => {
  const size = (switches) => link(["advance_fragment"], { HAS_BIRTHS: true, MAX_UPDATES: 1, ...switches }).length;
  const plain = size({});
  for (const more of [{ HAS_INIT_TORUS: true }, { TURBULENCE: 1 }, { IS_SWEPT: true }, { IS_TRACED: true }])
    assert.ok(size(more) > plain + 300, JSON.stringify(more));
});
