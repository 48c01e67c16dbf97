// Runs the game from a checkout. Your own project would `npm install sparkcast`, and have a server running already.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const [web, modules] = [join(here, "../.."), join(here, "node_modules")];
/** @param {string} cwd @param {string[]} args */
const npm = (cwd, ...args) => execFileSync("npm", [...args, "--loglevel=error"], { cwd, encoding: "utf8" });

console.log("Packing and installing sparkcast");
if (!existsSync(join(web, "node_modules/openapi-typescript"))) npm(web, "ci", "--ignore-scripts");
const packs = join(modules, ".packs");
mkdirSync(packs, { recursive: true });
const pack = npm(web, "pack", "--pack-destination", packs).trim().split("\n").at(-1) ?? "";
npm(here, "install", "--no-save", "--no-audit", "--prefer-offline", join(packs, pack));

const site = createServer();
await new Promise((resolve) => site.listen(Number(process.env.PORT ?? 5173), "127.0.0.1", () => resolve(undefined)));
const { port } = /** @type {import("node:net").AddressInfo} */ (site.address());
const origins = [`http://127.0.0.1:${port}`, `http://localhost:${port}`];

// The checkout's binary, on a free port and with a data folder that goes when it ends.
const { startServer } = await import(new URL("../../test/support/server.js", import.meta.url).href);
const token = process.env.SPARKCAST_TOKEN ?? randomUUID();
const sparkcast = await startServer("--token", token, "--allow-origin", origins.join());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => sparkcast.close().then(() => process.exit()));

// These need what has just been installed.
const { startGame } = await import("./backend.js");
// @ts-ignore Vite is not there until the first start.
const { createServer: createVite } = await import("vite");
const game = await startGame(sparkcast.url, token);
// Vite cannot tell that the package was packed anew, hence `force`.
const vite = await createVite({ root: here, server: { middlewareMode: true, hmr: { server: site } }, optimizeDeps: { force: true } });
site.on("request", (request, response) => (request.url?.startsWith("/game/") ? game : vite.middlewares)(request, response));
console.log(`Sparkcast is at ${sparkcast.url}\nOpen ${origins[0]} in two windows`);
