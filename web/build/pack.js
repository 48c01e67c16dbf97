// Fills dist/ for `npm pack`. The joined module comes from a built binary, so the package is what it serves,
// but with the level's shaders in it: it may meet a server of another release.

import { copyFile, mkdir, writeFile } from "node:fs/promises";
import openapiTS, { astToString } from "openapi-typescript";
import { startServer } from "../test/support/server.js";

const dist = new URL("../dist/", import.meta.url);
const server = await startServer();
try {
  const answer = await fetch(`${server.url}/web/package.js`);
  if (!answer.ok) throw new Error(`the binary has no /web/package.js: ${answer.status}`);
  await mkdir(dist, { recursive: true });
  await writeFile(new URL("sparkcast.js", dist), await answer.text());
  for (const name of ["sparkcast-pixi.js", "sparkcast-three.js", "sparkcast-webgl2.js"]) {
    const module = await fetch(`${server.url}/${name}`);
    if (!module.ok) throw new Error(`the binary has no /${name}: ${module.status}`);
    await writeFile(new URL(name, dist), await module.text());
  }
  const document = await server.call("GET /openapi.json");
  const types = await openapiTS(document, { immutable: true, defaultNonNullable: false });
  await writeFile(new URL("openapi.d.ts", dist), astToString(types));
  for (const name of ["LICENSE-APACHE", "LICENSE-MIT"])
    await copyFile(new URL(`../../${name}`, dist), new URL(name, dist));
} finally {
  await server.close();
}
