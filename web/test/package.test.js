// The joined modules, and the npm package as a project that installs it sees it.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Linter } from "eslint";
import globals from "globals";
import { startServer } from "./support/server.js";

const WEB = fileURLToPath(new URL("..", import.meta.url));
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

test("the package holds the joined module and its types, and imports outside a browser", async (context) => {
  const project = await mkdtemp(join(tmpdir(), "sparkcast-"));
  context.after(() => rm(project, { recursive: true }));
  const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;
  const [{ filename, files }] = JSON.parse(
    await run(WEB, "npm", "pack", "--json", "--silent", "--pack-destination", project),
  );
  const paths = files.map(({ path }) => path).filter((path) => !path.includes("LICENSE"));
  assert.deepEqual(paths.sort(), ["README.md", "dist/sparkcast.js", "package.json", "sparkcast.d.ts"]);

  await writeFile(join(project, "package.json"), '{"type": "module"}');
  await writeFile(join(project, "use.js"), USE);
  await run(project, "npm", "install", "--offline", "--no-audit", filename);
  assert.equal(await run(project, process.execPath, "use.js"), "connect\n");
  const strictly = "--checkJs --noEmit --strict --skipDefaultLibCheck --module nodenext --lib es2022,dom".split(" ");
  await run(project, process.execPath, join(WEB, "node_modules/typescript/bin/tsc"), ...strictly, "use.js");
});
