// A scene's solids, forces and wind in Chromium, against the server's checksums and the native viewer's picture.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { LINE_WORDS } from "../src/sim/sheet.js";
import { follow, nativePicture, onEach, openViewer, pictureOf, snapshot, tallyAfterJoin } from "./engine/page.js";
import { assertClose } from "./engine/pictures.js";
import { BACKENDS, eventually, openPage, slowScreen, startBrowser, startServer, startSite } from "./support/index.js";
import { heightmap, terrain } from "./support/models.js";

const SCENE = "/v1/scenes/yard";
const SIZE = { width: 256, height: 144 };

/** It has one lineage with births of its own, since SwiftShader takes long over each kernel that meets solids. */
const HAIL = {
  schedule: { prewarm: 0.5 },
  layers: [
    {
      name: "stone",
      emit: { rate: 110 },
      life: [0.45, 0.55],
      init: [{ type: "box", size: [16, 2, 1] }, { type: "constant", velocity: [0, -4] }],
      update: [
        { type: "gravity", acceleration: [0, -25] },
        { type: "wind", per_second: [0.5, 2] },
        { type: "forces" },
        { type: "collide", with: "scene", bounce: [0, 0.6], friction: 0.2, particle_radius: 0.03 },
        { type: "kill", with: "scene", group: "hot" },
      ],
      on_collision: [{ layer: "mark", align: true }],
      events: ["collided"],
      look: { size: 0.15 },
    },
    {
      name: "mark",
      life: 0.3,
      init: [{ type: "constant", velocity: [0, 1, 0] }],
      look: { size: 0.7, texture: "square", color: "orange", facing: "normal" },
    },
  ],
};

const SOLIDS = {
  floor: { shape: "plane", normal: [0.05, 1, 0.1], position: [0, -2.5] },
  ball: { shape: "sphere", radius: 0.8, position: [-7, 0] },
  roof: { shape: "box", size: [2, 0.02, 3], position: [-5, 0], rotation: 30 },
  player: { shape: "capsule", radius: 0.5, height: 2, position: [-3, 0] },
  // prettier-ignore
  wedge: { shape: "polygon", points: [[-1, -1], [0, -0.2], [1, -1], [0.3, 1]], position: [-1, 0] },
  hills: { shape: "heightmap", texture: "hills", size: [3, 1, 3], position: [2, -1] },
  ground: { shape: "mesh", mesh: "terrain", position: [5.5, -0.5], rotation: [0.2, 0, 0.1, 0.9] },
  stove: { shape: "box", size: [1, 1], position: [8, 0], group: "hot" },
};

/** Three rounds of requests, each with the path after the scene's. */
const CHANGES = [
  [
    ["PATCH /solids/player", { position: [1, 1.5, 0.3], rotation: 200, glide: 0.8 }],
    ["PUT /forces/whirl", { kind: "vortex", radius: 4, acceleration: 40, axis: [0, 1, 1], position: [-4, 1] }],
    ["PATCH /solids/hills", { position: [2.5, -0.3], rotation: [0.1, 0.3, 0, 0.9], glide: 0.5 }],
  ],
  [
    ["POST /forces", { kind: "blast", radius: 5, speed: 12, position: [3, 0] }],
    ["PATCH ", { wind: [-6, 0.5, 1], gusts: 0.3 }],
    ["PATCH /forces/pull", { position: [-3, 2], glide: 1 }],
  ],
  [
    ["PATCH /solids/ball", { position: [-6, 1] }],
    ["PATCH /solids/roof", { size: [3, 0.3, 3] }],
    ["POST /emitters/hail/burst", { count: 40, position: [0, 1] }],
    ["DELETE /solids/wedge"],
  ],
];

let server, site, browser, pages;

const call = ([request, body]) => server.call(request.replace(" ", ` ${SCENE}`), body);
const fetchColliders = (page) => page.evaluate(() => window.fetchAssets("yard"));

before(async () => {
  [site, browser] = await Promise.all([startSite(), startBrowser()]);
  server = await startServer("--allow-origin", site.url);
  pages = await Promise.all(BACKENDS.map((backend) => openViewer(browser, server, backend)));
  await server.call("PUT /v1/textures/hills", heightmap());
  await server.call("PUT /v1/meshes/terrain", terrain(12));
  await call(["PUT ", { audit: 1, wind: [4, 0, 0], gusts: 0.8, camera: { position: [0, 8, 14], look_at: [0, 0, 0] } }]);
  for (const [id, solid] of Object.entries(SOLIDS)) await call([`PUT /solids/${id}`, solid]);
  await call(["PUT /forces/pull", { kind: "attractor", radius: 6, acceleration: 30, position: [4, 2] }]);
});

after(() => Promise.all([browser?.close(), server?.close(), site?.close()]));

test("a viewer has the server's checksums from the start, through late events, and after a late join", async () => {
  await pages[0].evaluate(async () => void (window.stream = await window.listen("yard")));
  const { start_tick } = await call(["PUT /emitters/hail", { effect: HAIL, seed: 3, position: [0, 2], rotation: 3, scale: 1.1 }]);
  const expected = [await server.checksum("yard", start_tick + 2)];
  for (const changes of CHANGES) {
    for (const change of changes) await call(change);
    expected.push(await server.checksum("yard", (await server.tick("yard")) + 20));
  }
  const { timeline } = await snapshot(pages[0], "yard");
  const last = await server.checksum("yard", expected.at(-1).tick + 10);
  const native = nativePicture(server, "yard", last.tick, SIZE);
  const messages = await eventually("an audit has ended", async () => {
    const heard = await pages[0].evaluate(() => window.stream.messages);
    return heard.some(({ type }) => type === "checksum") && heard.some((it) => it.tick > last.tick) && heard;
  });
  await pages[0].evaluate(() => window.stream.socket.close());
  const picture = await native;
  const ticks = expected.map(({ tick }) => tick);
  await onEach(pages, async (page, backend) => {
    await page.evaluate((timeline) => window.viewer.load(timeline), timeline);
    await fetchColliders(page);
    assert.deepEqual(await tallyAfterJoin(page, timeline, last.tick), last, backend);
    assertClose(await pictureOf(page, { ...SIZE, scene: "yard" }), picture, 0.06, backend);
    for (const [stride, delay] of [
      [1, 0],
      [7, 9],
    ]) {
      const { tallies } = await page.evaluate(follow, [messages, ticks, stride, delay]);
      assert.deepEqual(tallies, expected, `${backend}, every ${stride} ticks`);
    }
  });
});

test("a scene's only solid, and its only force, still act once they have rested for longer than a life", async () => {
  const props = { solids: SOLIDS.floor, forces: { kind: "attractor", radius: 9, acceleration: 30 } };
  for (const [scene, prop] of Object.entries(props)) {
    await server.call(`PUT /v1/scenes/${scene}/${scene}/only`, prop);
    const { start_tick } = await server.call(`POST /v1/scenes/${scene}/emitters`, { effect: HAIL, rotation: 3, scale: 1.1 });
    const expected = await server.checksum(scene, start_tick + 70);
    const { timeline } = await snapshot(pages[0], scene);
    await onEach(pages, async (page, backend) => assert.deepEqual(await tallyAfterJoin(page, timeline, expected.tick), expected, backend));
  }
});

test("until a collider of 100,000 triangles has come it says that it is catching up, and sits audits out", async () => {
  await server.call("PUT /v1/meshes/large", terrain(224));
  const { tick } = await call(["PUT /solids/large", { shape: "mesh", mesh: "large", scale: 2, position: [0, 0.5] }]);
  const expected = await server.checksum("yard", tick + 20);
  const { timeline } = await snapshot(pages[0], "yard");
  await onEach(pages, async (page, backend) => {
    const waiting = await page.evaluate(
      async ([timeline, tick]) => {
        const { viewer } = window;
        viewer.load(timeline);
        viewer.expectAudit(tick, 0);
        for (const next of [tick - 1, tick]) viewer.advance(next);
        await viewer.settle();
        window.tally = viewer.tally();
        return [viewer.isCatchingUp, await viewer.sample(tick), await viewer.bounds()];
      },
      [timeline, expected.tick],
    );
    assert.deepEqual(waiting, [true, null, null], backend);
    await fetchColliders(page);
    assert.deepEqual({ tick: expected.tick, ...(await page.evaluate(() => window.tally)) }, expected, backend);
    const words = await page.evaluate(() => [...window.viewer.timeline.level.colliders].map((it) => window.viewer.asset(it).collider.length));
    // Every WebGL2 has textures of 2,048 lines.
    assert.ok(Math.max(...words) / LINE_WORDS < 1500, `${words}`);
  });
});

test("the module on another site asks again for the level's shaders and colliders, and steers solids", async () => {
  site.files["/host.html"] = "<!doctype html>";
  site.policies["/host.html"] = `default-src 'none'; script-src ${server.url}; connect-src ${server.url} ws${server.url.slice(4)}`;
  const refused = [];
  const prepare = async (page) => {
    await page.addInitScript(slowScreen);
    for (const pattern of [/\/web\/level-/, /\/colliders\//]) {
      await page.route(pattern, (route) => (refused.push(pattern), route.abort()), { times: 1 });
    }
  };
  const page = await openPage(browser, `${site.url}/host.html`, { prepare });
  await server.call("PUT /v1/scenes/lawn/solids/ground", { shape: "mesh", mesh: "cube", position: [0, -9] });
  const update = [{ type: "collide", with: "scene", bounce: 1 }, { type: "forces" }];
  const init = [{ type: "constant", velocity: [0, -6] }];
  await server.call("PUT /v1/effects/drops", { layers: [{ emit: { rate: 10 }, life: 0.5, init, update, events: ["collided"] }] });
  const { hit, statuses, tick } = await page.evaluate(async (root) => {
    const cast = (await import(`${root}/sparkcast.js`)).connect(`${root}/view/lawn`, { camera: { height: 9 } });
    await cast.ready;
    const answers = [
      await cast.putSolid("lid", { shape: "box", size: [4, 1, 4], position: [9, 0] }),
      await cast.moveSolid("lid", { position: [0, -1.5], glide: 0 }),
      await cast.putForce({ kind: "attractor", radius: 1, acceleration: 5, position: [5, 0] }),
      await cast.spawn("drops"),
    ];
    const hit = await new Promise((resolve) => cast.on("particle", resolve));
    answers.push(await cast.removeSolid("lid"));
    const tick = answers.at(-1).tick + 5;
    window.found = cast.checksumAt(tick).then((found) => ({ ...found, adapter: cast.deviceProblem }));
    return { hit, statuses: answers.map(({ status }) => status), tick };
  }, server.url);
  const expected = await server.checksum("lawn", tick);
  assert.deepEqual(await page.evaluate(() => window.found), { ...expected, adapter: undefined });
  assert.deepEqual(statuses, [201, 200, 201, 201, 200]);
  assert.deepEqual([hit.solid, hit.normal.map(Math.round), hit.velocity.map(Math.round)], ["lid", [0, 1, 0], [0, -6, 0]]);
  assert.equal(refused.length, 2);
});
