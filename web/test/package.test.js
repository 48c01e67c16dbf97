// The joined modules, and the npm package as a project that installs it sees it.

import assert from "node:assert/strict";
import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { Linter } from "eslint";
import globals from "globals";
import { compile, makeProject, NODE_TYPES, run, WEB } from "./support/project.js";
import { startServer } from "./support/server.js";

const USE = `
  import * as sparkcast from "sparkcast";
  export async function use(button = document.body) {
    const cast = document.createElement("spark-cast").sparkcast ?? sparkcast.connect("/view/hall", { loop: false });
    cast.setAnchor("button", button);
    // @ts-expect-error
    cast.on("no such event", () => {});
    return (await cast.spawn("confetti", { position: cast.toWorld(0, 0) })).tick + 1;
  }
  console.log(Object.keys(sparkcast).join());`;

test("shortening names has left every variable declared", async (context) => {
  const server = await startServer();
  context.after(() => server.close());
  const config = { languageOptions: { globals: globals.browser }, rules: { "no-undef": "error" } };
  for (const path of ["/sparkcast.js", "/web/package.js", "/web/view/page.js"]) {
    const text = await (await fetch(server.url + path)).text();
    assert.ok(text.includes("checksumAt") && !text.includes("import "), path);
    assert.deepEqual(new Linter().verify(text, config), [], path);
  }
});

test("the package imports outside a browser, and its types are exact and match the server's", async (context) => {
  const project = await makeProject(context);
  const [{ filename, files }] = JSON.parse(
    await run(WEB, "npm", "pack", "--json", "--silent", "--pack-destination", project),
  );
  const paths = files.map(({ path }) => path);
  for (const path of ["README.md", "dist/LICENSE-MIT", "dist/sparkcast.js", "sparkcast.d.ts"]) assert.ok(paths.includes(path), path);
  assert.deepEqual(paths.filter((path) => /^(src|test|build|examples|studio)\//.test(path)), []);

  await writeFile(join(project, "use.js"), USE);
  await cp(join(WEB, "test/consumer"), project, { recursive: true });
  await run(project, "npm", "install", "--prefer-offline", "--no-audit", filename);
  assert.equal(await run(project, process.execPath, "use.js"), "connect,createClient\n");
  await compile(project, "--noEmit --checkJs --lib es2022,dom use.js");
  // A backend has no DOM.
  await compile(project, "--noEmit --lib es2022 exact.ts in-step.ts", ...NODE_TYPES);
});
