// The client without a browser, in virtual time.

import FakeTimers from "@sinonjs/fake-timers";
import assert from "node:assert/strict";
import { webcrypto } from "node:crypto";
import { beforeEach, describe, mock, test } from "node:test";
import { gzipSync } from "node:zlib";
import { parseAddress, streamUrl } from "../src/client/address.js";
import { Client } from "../src/client/client.js";
import { Inflater } from "../src/client/inflater.js";
import { microsAt } from "../src/client/playhead.js";
import { AssetFetcher, decodeAsset } from "../src/client/assets.js";

const FIRST_TICK = 108_000_000_000;
let now, sockets, events, replica, client, refusal;

/** The far end of a websocket, which a test plays. */
class FakeSocket {
  readyState = 0;
  heard = [];
  answersProbes = true;

  constructor(url) {
    Object.assign(this, { url, made: now });
    sockets.push(this);
  }

  send(text) {
    const message = JSON.parse(text);
    this.heard.push(message);
    if (message.type !== "probe" || !this.answersProbes) return;
    const time = microsAt(FIRST_TICK) + now * 1000;
    setTimeout(() => this.say({ type: "clock", sent: message.sent, time, settled: FIRST_TICK }), 0);
  }

  close() {
    this.readyState = 3;
  }

  accept() {
    this.readyState = 1;
    this.onopen();
    this.say({ type: "snapshot", settled: FIRST_TICK, timeline: {} });
  }

  say(message) {
    this.onmessage?.({ data: JSON.stringify(message) });
  }

  all(type) {
    return this.heard.filter((message) => message.type === type);
  }
}

async function pass(milliseconds) {
  for (const end = now + milliseconds; now < end;) {
    now += 10;
    timers.tick(10);
    await new Promise(setImmediate);
  }
}

const told = (type) => events.filter(([it]) => it === type).map(([, event]) => event);

// Node 18's own mock timers fail these tests.
const timers = FakeTimers.install({ toFake: ["setTimeout", "clearTimeout"] });
mock.method(performance, "now", () => now);
globalThis.crypto ??= webcrypto;
globalThis.WebSocket = FakeSocket;
globalThis.fetch = async () => (refusal ? Response.json(refusal, refusal) : Promise.reject(new TypeError("offline")));

beforeEach(() => {
  client?.socket.close();
  [now, sockets, events, refusal] = [0, [], [], undefined];
  replica = { tick: 0, timeline: { stage: {} }, load: mock.fn(), apply: mock.fn(), trim: mock.fn(), expectAudit: mock.fn() };
  client = new Client(parseAddress("http://host/view/hall?token=old", {}), (...event) => events.push(event));
  client.start(replica);
});

test("a scene's addresses follow from its page", () => {
  const address = parseAddress("https://[::1]:80/fx/view/hall/?a=b&token=x%2By", { name: "left" });
  assert.equal(streamUrl(address), "wss://[::1]:80/fx/v1/scenes/hall/stream?simulation=2&snapshot=gzip&token=x%2By&name=left");
  for (const wrong of ["hall", "http://host/hall", "http://host/view/", "http://host/view/a.b", "ws://host/view/a"]) {
    assert.throws(() => parseAddress(wrong, {}), /expected a scene's page|is not a name/, wrong);
  }
  assert.throws(() => parseAddress("http://host/view/a", { name: "a b" }), /"a b" is not a name/);
});

describe("the link", () => {
  test("probes 40 times in two seconds, and then once a second", async () => {
    sockets[0].accept();
    await pass(2000);
    assert.equal(sockets[0].all("probe").length, 40);
    await pass(10_000);
    assert.equal(sockets[0].all("probe").length, 50);
  });

  test("tries again for ever, ever more slowly up to two seconds, and says why", async () => {
    while (now < 120_000) {
      sockets.at(-1).onclose?.({});
      await pass(10);
    }
    const waits = sockets.slice(1).map(({ made }, index) => made - sockets[index].made);
    assert.ok(waits[0] <= 120 && waits.slice(5).every((wait) => wait >= 1000 && wait <= 2020), String(waits));
    assert.ok(waits.length >= 60 && new Set(waits.slice(5)).size > 10);
    refusal = { status: 401, detail: "the token has expired" };
    await pass(2020);
    sockets.at(-1).onclose({});
    await pass(2020);
    sockets.at(-1).accept();
    assert.deepEqual(told("status"), [
      { state: "lost", reason: "cannot reach the server" },
      { state: "refused", reason: "the token has expired" },
      { state: "live" },
    ]);
    assert.equal(told("connected").length, 1);
  });

  test("asks for the particles' events that it missed, and passes each on once", async () => {
    const died = (...ticks) => ({ type: "particles", events: ticks.map((tick) => ({ tick: FIRST_TICK + tick })) });
    sockets[0].accept();
    sockets[0].say(died(1, 2));
    sockets[0].onclose({});
    await pass(200);
    assert.ok(sockets[1].url.endsWith(`&reported=${FIRST_TICK + 2}`), sockets[1].url);
    sockets[1].accept();
    for (const message of [{ type: "missed" }, died(2, 3)]) sockets[1].say(message);
    await pass(3000);
    assert.deepEqual([told("particle").map(({ tick }) => tick - FIRST_TICK), told("missed").length], [[1, 2, 3], 1]);
  });

  test("waits for a snapshot that keeps coming in pieces, and takes what follows it afterwards", async () => {
    sockets[0].answersProbes = false;
    sockets[0].accept();
    const packed = Uint8Array.from(gzipSync(JSON.stringify({ type: "snapshot", timeline: { earliest: 7 } })));
    for (let at = 0; at < packed.length; at += 20) {
      sockets[0].onmessage({ data: packed.slice(at, at + 20).buffer });
      await pass(3000);
    }
    const loaded = new Promise((resolve) => (replica.apply = () => resolve(replica.load.mock.calls.at(-1).arguments)));
    sockets[0].onmessage({ data: new ArrayBuffer(0) });
    sockets[0].say({ type: "frame", events: [{}] });
    assert.deepEqual([await loaded, sockets.length], [[{ earliest: 7 }], 1]);
  });

  test("inflates no more than its bound", async () => {
    const inflater = new Inflater(999);
    await inflater.add(Uint8Array.from(gzipSync("a".repeat(1000))).buffer);
    await assert.rejects(inflater.add(new ArrayBuffer(0)), /too large/);
  });

  test("gives up on a silent server, but not because its own timers were held up", async () => {
    sockets[0].accept();
    await pass(3000);
    now += 60_000;
    await pass(3000);
    assert.equal(client.status.state, "live");
    sockets[0].answersProbes = false;
    await pass(7000);
    assert.deepEqual([client.status.reason, sockets.length], ["the server has gone silent", 2]);
  });

  test("ignores what it does not know, and joins anew after what is not JSON", async () => {
    sockets[0].accept();
    sockets[0].say({ type: "novelty" });
    assert.equal(client.status.state, "live");
    sockets[0].onmessage({ data: "{" });
    await pass(200);
    sockets[1].accept();
    assert.equal(replica.load.mock.callCount(), 2);
  });

  test("stays closed", async () => {
    sockets[0].onclose({});
    const waiting = client.socket.send({ type: "stop", id: "a" });
    client.socket.close();
    await pass(5000);
    assert.equal(sockets.length, 1);
    await assert.rejects(waiting, { status: 0 });
    await assert.rejects(client.socket.send({ type: "stop", id: "a" }), { status: 0 });
  });
});

describe("commands", () => {
  test("are answered or refused", async () => {
    const [first, second] = ["a", "b"].map((id) => client.socket.send({ type: "stop", id }));
    sockets[0].accept();
    const [a, b] = sockets[0].all("command").map(({ request }) => request);
    sockets[0].say({ type: "answer", request: a, status: 200, tick: 5, id: "a" });
    sockets[0].say({ type: "answer", request: b, status: 404, problem: { detail: "no such emitter" } });
    assert.deepEqual(await first, { status: 200, tick: 5, id: "a" });
    await assert.rejects(second, { status: 404, message: "no such emitter" });
  });

  test("go out after a cut only if they are fresh and unsent, or the last move of a field", async () => {
    const send = (type, id, fields) => client.socket.send({ type, id, ...fields });
    sockets[0].accept();
    const shot = send("burst", "a");
    const position = [1, 0];
    send("move", "a", { position, rotation: 10 });
    position[0] = 99;
    send("move", "a", { rotation: 20 });
    send("move", "b", { position });
    sockets[0].onclose({});
    const stale = send("stop", "b");
    await pass(6000);
    send("spawn", "c");
    sockets.at(-1).accept();
    assert.deepEqual(
      sockets
        .at(-1)
        .all("command")
        .map(({ command }) => command),
      [
        { type: "move", id: "a", position: [1, 0] },
        { type: "move", id: "a", rotation: 20 },
        { type: "spawn", id: "c" },
      ],
    );
    await assert.rejects(shot, { status: 0 });
    await assert.rejects(stale, { status: 0 });
  });

  test("keep the last move of a solid and of a force, whose ids are their own", async () => {
    const send = (type, id, x) => client.socket.send({ type, id, position: [x, 0] });
    sockets[0].accept();
    ["move", "move_solid", "move_solid", "move_force", "move_force"].forEach((type, x) => send(type, "a", x));
    for (const [id, last] of Object.entries({ b: "remove_solid", c: "solid", d: "force" })) {
      send("move_solid", id, 5);
      send(last, id, 6);
    }
    sockets[0].onclose({});
    await pass(1000);
    sockets.at(-1).accept();
    const sent = sockets.at(-1).all("command");
    assert.deepEqual(
      sent.map(({ command: { type, id, position } }) => `${type} ${id} ${position[0]}`),
      ["move a 0", "move_solid a 2", "move_force a 4", "move_solid d 5"],
    );
  });

  test("keep the last move of each parameter", async () => {
    const send = (type, id, params) => client.socket.send({ type, id, params });
    sockets[0].accept();
    send("move", "a", { push: 1 });
    send("move", "a", { push: 2, color: "red", size: 1 });
    send("move", "a", { push: 3 });
    send("update", "a", { size: 2 });
    send("move", "b", { push: 1 });
    send("update", "b", null);
    sockets[0].onclose({});
    await pass(1000);
    sockets.at(-1).accept();
    const sent = sockets.at(-1).all("command");
    assert.deepEqual(
      sent.map(({ command }) => command.params),
      [{ color: "red" }, { push: 3 }],
    );
  });
});

test("deaths are told when their tick comes and history is trimmed, with no frames at all", async () => {
  sockets[0].accept();
  sockets[0].say({ type: "particles", events: [{ tick: FIRST_TICK + 30 }, { tick: FIRST_TICK + 90 }] });
  await pass(1000);
  assert.deepEqual(told("particle"), [{ tick: FIRST_TICK + 30 }]);
  await pass(20_000);
  assert.equal(told("particle").length, 2);
  const kept = client.update().tick - replica.trim.mock.calls.at(-1).arguments[0];
  assert.ok(kept >= 720 && kept <= 840, String(kept));
});

test("an audit waits for its tick, and only a failed one asks for a snapshot", async () => {
  const samples = { 10: { particles: 2, checksum: "aa" }, 20: null, 30: { particles: 2, checksum: "bb" } };
  replica.sample = async (tick) => samples[tick];
  sockets[0].accept();
  for (const tick of [10, 20, 30]) sockets[0].say({ type: "checksum", tick, particles: 2, checksum: "aa" });
  await pass(100);
  assert.deepEqual(told("audit"), []);
  replica.tick = 30;
  await pass(100);
  assert.deepEqual(told("audit"), [
    { tick: 10, passed: true },
    { tick: 30, passed: false },
  ]);
  assert.deepEqual(sockets[0].all("desync"), [{ type: "desync", tick: 30 }]);
});

test("a viewer that stays wrong gets two snapshots, and as many on its other back end", async () => {
  let fallbacks = 1;
  replica.sample = async (tick) => ({ particles: 2, checksum: tick % 2 ? "aa" : "bb" });
  replica.distrust = mock.fn(() => fallbacks-- > 0);
  replica.tick = 100;
  sockets[0].accept();
  for (let tick = 2; tick < 40; tick++) {
    sockets[0].say({ type: "checksum", tick, particles: 2, checksum: "aa" });
    await pass(10);
  }
  assert.deepEqual(
    sockets[0].all("desync").map(({ tick }) => tick),
    [2, 4, 8, 10],
  );
  assert.match(replica.distrust.mock.calls[0].arguments[0], /keeps failing audits/);
});

test("a texture that is not the one named is refused, and asked for again after five seconds", async (context) => {
  const fetching = context.mock.method(globalThis, "fetch", async () => new Response("another file"));
  let warn;
  context.mock.method(console, "warn", (text) => warn(text));
  const fetcher = new AssetFetcher(parseAddress("http://host/view/hall", {}), assert.fail);
  const update = () => fetcher.update({ missingAssets: () => [`textures/${"00".repeat(16)}`] });
  for (const requests of [1, 2]) {
    const warning = new Promise((resolve) => (warn = resolve));
    update();
    update();
    assert.match(await warning, /the server sent another file/);
    now += 4990;
    update();
    assert.equal(fetching.mock.callCount(), requests);
    now += 10;
  }
});

test("a collider that is cut short, or is another's, is refused", async () => {
  const header = Buffer.from("SPCCab".padEnd(80, "\0"));
  const heightmap = Int32Array.of(2, 2, 0, 0, 1, 2, 0, 0);
  const decode = (hash, words) => decodeAsset(`colliders/${hash}`, new Blob([header, words]));
  assert.deepEqual(await decode("ab", heightmap), { collider: heightmap });
  await assert.rejects(decode("ab", heightmap.slice(0, 4)), /not a whole collider/);
  await assert.rejects(decode("a", heightmap), /another file/);
});

test("a mesh that is cut short, or is no mesh, is refused", async () => {
  const whole = new Uint8Array(20 + 32 + 12);
  whole.set([...Buffer.from("SPCM"), ...new Uint8Array(Uint32Array.of(1, 1, 3, 0).buffer)]);
  const decode = (bytes) => decodeAsset("built-in/cube", new Blob([bytes]));
  const { mesh } = await decode(whole);
  assert.deepEqual([mesh.isClosed, mesh.hasHoles, mesh.vertices.length, mesh.indices.length], [true, false, 32, 3]);
  for (const bytes of [whole.slice(0, -1), whole.slice(0, 9), "", whole.map((byte, at) => (at ? byte : 0))])
    await assert.rejects(decode(bytes), /not a whole mesh/);
});
