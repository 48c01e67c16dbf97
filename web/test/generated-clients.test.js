// Clients that others' generators make of /openapi.json.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { symlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { after, before, test } from "node:test";
import { compile, makeProject, run, WEB } from "./support/project.js";
import { startServer } from "./support/server.js";

const PYTHON_TOOLS = resolve(WEB, "..", process.env.CARGO_TARGET_DIR ?? "target", "openapi-python-client/bin");

const TYPESCRIPT = `
  import createClient from "openapi-fetch";
  import type { components, paths } from "./api.js";

  export const solidOf = (event: components["schemas"]["Event"]) => event.type === "collided" && event.solid;
  const client = createClient<paths>({ baseUrl: "ROOT", headers: { authorization: "Bearer TOKEN" } });
  const { data, error } = await client.POST("/v1/scenes/{scene}/emitters", {
    params: { path: { scene: "typescript" } },
    body: { effect: "hit", position: [1, 2], rotation: 30, params: { count: 3 }, schedule: { sleep: [1, 2] } },
  });
  console.log(data ? data.id : error.detail);`;

const PYTHON = `
from api import AuthenticatedClient
from api.api.emitters import create_emitter
from api.models import CreateEmitterBody, CreateEmitterBodyParamsType0, CreateEmitterBodyScheduleType0

params = CreateEmitterBodyParamsType0()
params["count"] = 3
schedule = CreateEmitterBodyScheduleType0(sleep=[1, 2])
body = CreateEmitterBody(effect="hit", position=[1, 2], rotation=30, params=params, schedule=schedule)
client = AuthenticatedClient("ROOT", token="TOKEN", httpx_args={"trust_env": False})
print(create_emitter.sync("python", client=client, body=body).id)`;

let server, document;

before(async () => {
  server = await startServer("--token", "the-admin-token-of-this-test");
  document = await server.call("GET /openapi.json");
});
after(() => server?.close());

async function projectWith(context, name, source) {
  const project = await makeProject(context);
  await writeFile(join(project, "openapi.json"), JSON.stringify(document));
  await writeFile(join(project, name), source.replace("ROOT", server.url).replace("TOKEN", server.token));
  return project;
}

async function assertFired(scene, printed) {
  const { emitters } = await server.call(`GET /v1/scenes/${scene}/emitters`);
  const found = emitters.map(({ id, effect, position, rotation, params }) => [id, effect, position, rotation, params.count]);
  assert.deepEqual(found, [[printed.trim(), "hit", [1, 2, 0], 30, 3]]);
}

test("a client from openapi-typescript compiles, and fires an effect", async (context) => {
  const project = await projectWith(context, "fire.ts", TYPESCRIPT);
  await symlink(join(WEB, "node_modules"), join(project, "node_modules"));
  await run(project, "node_modules/.bin/openapi-typescript", "openapi.json", "--output", "api.d.ts");
  await compile(project, "--skipLibCheck --types node fire.ts");
  await assertFired("typescript", await run(project, process.execPath, "fire.js"));
});

test("openapi-python-client skips nothing, and its client fires an effect", async (context) => {
  assert.ok(existsSync(PYTHON_TOOLS), `${PYTHON_TOOLS} is missing: run scripts/test`);
  const project = await projectWith(context, "fire.py", PYTHON);
  // It has to be told which media types are plain bytes. Its hooks only tidy the code.
  const files = JSON.stringify(document.paths).match(/(?<=")(image\/|font\/|model\/|application\/(vnd|openmetrics))[^"]+/g);
  const content_type_overrides = Object.fromEntries(files.map((type) => [type, "application/octet-stream"]));
  await writeFile(join(project, "config.json"), JSON.stringify({ content_type_overrides, post_hooks: [] }));
  const flags = "--path openapi.json --config config.json --meta none --output-path api --fail-on-warning";
  await run(project, join(PYTHON_TOOLS, "openapi-python-client"), "generate", ...flags.split(" "));
  await assertFired("python", await run(project, join(PYTHON_TOOLS, "python"), "fire.py"));
});
