// The package's client for backends, against the real server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { after, before, test } from "node:test";
import { PNG } from "pngjs";
import { createClient } from "../rest/client.js";
import { startServer } from "./support/server.js";

const token = "the-admin-token-of-this-test";
const timeout = 60_000;
let server, client;

before(async () => {
  server = await startServer("--token", token);
  client = createClient(`${server.url}/`, { token });
});
after(() => server?.close());

/** A way to the server that a test can cut. */
async function startLink(context) {
  const sockets = [];
  const relay = createServer((near) => {
    if (link.isDown) return near.destroy();
    const far = connect(new URL(server.url).port, "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const cut = () => ((link.isDown = true), sockets.splice(0).forEach((socket) => socket.destroy()));
  const link = { url: `http://127.0.0.1:${relay.address().port}`, isDown: false, cut };
  context.after(() => (cut(), relay.close()));
  return link;
}

const next = async (events) => (await events[Symbol.asyncIterator]().next()).value;

test("routes take and give JSON and files", { timeout }, async () => {
  const path = { scene: "routes" };
  assert.equal((await client.put("/v1/scenes/{scene}", { path, body: { bloom: 2 } })).bloom, 2);
  await client.spawn("routes", "hit", { id: "red", params: { count: 3 }, labels: { team: "red", kind: "hit" } });
  await client.spawn("routes", "hit", { labels: { team: "blue", kind: "hit" } });
  const { emitters } = await client.get("/v1/scenes/{scene}/emitters", { path, query: { label: ["kind:hit", "team:red"] } });
  assert.deepEqual(emitters.map(({ id, params }) => [id, params.count]), [["red", 3]]);

  const [route, leaf] = ["/v1/textures/{name}", { path: { name: "leaf" } }];
  const picture = PNG.sync.write(new PNG({ width: 3, height: 2 }));
  assert.equal((await client.put(route, { ...leaf, body: picture })).width, 3);
  assert.deepEqual(await client.get(route, leaf), new Uint8Array(picture));
  assert.equal(await client.delete(route, leaf), undefined);
});

test("a refusal has its problem, and a failed link the status 0", { timeout }, async (context) => {
  const isUnknown = ({ status, problem }) => status === 422 && problem.pointer === "/effect";
  await assert.rejects(client.spawn("wrong", "fountian"), isUnknown);
  await assert.rejects(createClient(server.url).get("/v1/scenes"), { status: 401 });
  await assert.rejects(createClient(server.url).events(), { status: 401 });
  await assert.rejects(client.events({ types: ["colided"] }), { status: 400, message: /collided/ });
  await assert.rejects(client.events({ scenes: [] }), TypeError);
  await assert.rejects(client.get("/v1/scenes", { signal: AbortSignal.abort() }), { name: "AbortError" });
  for (const id of [undefined, "", ".."]) {
    await assert.rejects(client.delete("/v1/scenes/{scene}/emitters/{id}", { path: { scene: "routes", id } }), /path\.id/);
  }
  assert.throws(() => createClient("127.0.0.1:7878"), /expected a server's address/);
  const link = await startLink(context);
  link.cut();
  await assert.rejects(createClient(link.url).get("/healthz"), { status: 0 });
  await assert.rejects(createClient(link.url).events(), { status: 0 });
});

test("bulk commands are answered one by one, and can be atomic or retried", { timeout }, async () => {
  const spawn = { scene: "bulk", type: "spawn", effect: "campfire" };
  const commands = [spawn, { scene: "bulk", type: "pause", id: "nobody" }];
  const statuses = async (options) => (await client.send(commands, options)).map(({ status }) => status);
  assert.deepEqual(await statuses({ atomic: true }), [424, 404]);
  for (let round = 0; round < 2; round++) assert.deepEqual(await statuses({ idempotencyKey: "once" }), [201, 404]);
  assert.equal((await client.get("/v1/scenes/{scene}", { path: { scene: "bulk" } })).emitters, 1);
});

test("events resume after a break, also before the first, and none comes twice", { timeout }, async (context) => {
  const link = await startLink(context);
  const filter = { scenes: ["match-*"], types: ["created"] };
  const [events, witness] = [await createClient(link.url, { token }).events(filter), await client.events(filter)];
  context.after(() => (events.close(), witness.close()));
  for (const id of ["first", "second"]) {
    link.cut();
    await client.spawn("lobby", "campfire");
    await client.spawn("match-1", "campfire", { id, labels: { name: "Zoë" } });
    const event = await next(witness);
    assert.deepEqual([event.emitter, event.labels.name], [id, "Zoë"]);
    link.isDown = false;
    assert.deepEqual(await next(events), event);
  }

  const waiting = next(events);
  events.close();
  assert.equal(await waiting, undefined);
  await client.spawn("match-2", "campfire", { id: "third" });
  for await (const { emitter } of await client.events({ ...filter, after: events.lastEventId })) {
    assert.equal(emitter, "third");
    break;
  }
});

test("a stream goes on with a renewed token, and ends without one", { timeout }, async (context) => {
  const mint = () => client.post("/v1/tokens", { body: { scenes: ["renewed"], role: "view" } });
  const revoke = ({ id }) => client.delete("/v1/tokens/{id}", { path: { id } });
  const old = await mint();
  let [current, asked] = [old, 0];
  const events = await createClient(server.url, { token: async () => (asked++, current.token) }).events({ types: ["created"] });
  context.after(events.close);
  current = await mint();
  await revoke(old);
  while (asked < 2) {
    const { id } = await client.spawn("renewed", "hit", { schedule: { cycles: 1 } });
    assert.equal((await next(events)).emitter, id);
  }
  await revoke(current);
  await assert.rejects(next(events), { status: 401 });
});

test("a restart of the server is told as missed, and a signal ends the loop", { timeout }, async (context) => {
  const stop = new AbortController();
  context.after(() => stop.abort());
  const events = await client.events({ scenes: ["restarted"], types: ["created"], signal: stop.signal });
  const coming = next(events);
  await server.kill();
  await server.start();
  assert.equal((await coming).type, "missed");
  await createClient(server.url, { token }).spawn("restarted", "campfire", { id: "later" });
  assert.equal((await next(events)).emitter, "later");
  stop.abort();
  assert.equal(await next(events), undefined);
});
