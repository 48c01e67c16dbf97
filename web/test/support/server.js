// Runs the real binary: `SPARKCAST_BIN`, or the workspace's debug build.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

function binary() {
  const path = process.env.SPARKCAST_BIN ?? fileURLToPath(new URL("../../../target/debug/sparkcast", import.meta.url));
  if (!existsSync(path)) throw new Error(`${path} is missing: run cargo build, or set SPARKCAST_BIN`);
  return path;
}

/** Runs a command with `--json`, and gives what it prints. */
export async function sparkcast(...args) {
  const { stdout } = await promisify(execFile)(binary(), [...args.map(String), "--json"]);
  return JSON.parse(stdout);
}

/** Starts a server on a free port and an empty folder. `flags` go to `sparkcast serve`. */
export async function startServer(...flags) {
  const server = new Server(await mkdtemp(join(tmpdir(), "sparkcast-")), flags);
  await server.start();
  return server;
}

class Server {
  /** Such as `http://127.0.0.1:40000`. */
  url = "http://127.0.0.1:0";

  constructor(folder, flags) {
    this.folder = folder;
    this.flags = flags;
    this.token = flags.includes("--token") ? flags[flags.indexOf("--token") + 1] : undefined;
  }

  /** After `kill`, starts it again on the same port and data. */
  async start() {
    const args = ["serve", "--listen", new URL(this.url).host, "--data", join(this.folder, "data"), ...this.flags];
    const child = spawn(binary(), args, { stdio: ["ignore", "pipe", "pipe"] });
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    const killAtExit = () => child.kill("SIGKILL");
    process.once("exit", killAtExit);
    this.child = child;
    this.exited = once(child, "exit").then(() => process.off("exit", killAtExit));
    const [line] = await Promise.race([once(createInterface(child.stdout), "line"), this.exited.then(() => [])]);
    if (!line) throw new Error(`the server did not start: ${log}`);
    this.url = line.match(/http:\/\/[^\s/]+/)[0];
  }

  async kill() {
    this.child.kill("SIGKILL");
    await this.exited;
  }

  /** Ends it, and removes its data. */
  async close() {
    await this.kill();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Sends "METHOD /path" as the admin, and gives the answer's JSON. A refusal throws. */
  async call(request, body) {
    const [method, path] = request.split(" ");
    const headers = this.token ? { authorization: `Bearer ${this.token}` } : {};
    const answer = await fetch(this.url + path, {
      method,
      headers,
      body: body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${request}: ${answer.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  /** The server's own `{tick, particles, checksum}`, once that tick is settled. */
  checksum(scene, tick) {
    return this.call(`GET /v1/scenes/${scene}/checksum?tick=${tick}`);
  }

  /** A scene's present tick. */
  async tick(scene) {
    return (await this.call(`GET /v1/scenes/${scene}`)).tick;
  }
}
